"""Random scenes with known regions, of kinds that the default fit would take for textures."""

import numpy as np
from micrographs import (
    between,
    cells,
    compressed,
    eight_bits,
    field,
    imaged,
    lone,
    micrograph,
    particles,
    shades,
)
from scipy import ndimage
from skimage import measure


def staged(seed, photograph, truths):
    """Set a micrograph in a photograph, as a specimen is set in its apparatus."""
    rng, truth = np.random.default_rng(seed), np.zeros(1)
    while truth.ndim != 2 or truth.max() < 12 or len(truth) < 110:
        image, truth = micrograph(rng.integers(2**32, 2**33), barred=0)
    sides = np.minimum(np.multiply(truth.shape, rng.uniform(1.1, 1.8, 2)), truths[0].shape)
    view = window(rng, truths[0].shape, sides.astype(int))
    scene, truths = photograph[view] / 255, truths[:, *view].astype(np.int32)
    if image.ndim == 2 and rng.random() < 0.6:
        scene = scene.mean(axis=2, keepdims=True)
    specimen = np.atleast_3d(image - np.median(image)) / np.ptp(image)
    place = window(rng, scene.shape, truth.shape)
    scene[place] = rng.uniform(0.2, 0.9) + between(rng, 0.15, 0.9) * specimen
    truths[:, *place] = truths.max() + 1 + truth
    scene = ndimage.gaussian_filter(scene, (*[rng.uniform(0, 0.8)] * 2, 0))
    return scene.squeeze().astype(np.float32), truths


def backdrop(seed):
    """Objects before a smooth sky or lamp, which rounding and JPEG turn into plateaus."""
    rng = np.random.default_rng(seed)
    shape, channels = (int(between(rng, 120, 320)),) * 2, rng.choice([1, 3, 3])
    draw = rng.choice([particles, lone])
    scene, truth, _ = draw(rng, shape, shape[0] / rng.uniform(2, 7), channels)
    scene += between(rng, 0.003, 0.06) * field(rng, shape, between(rng, 0.7, 4))
    level = np.median(scene[:, truth == 0], axis=1)[:, None, None]
    glows = [field(rng, shape, shape[0] / rng.uniform(2, 12)) for _ in range(2)]
    sky = level + between(rng, 0.004, 0.07) * (
        glows[0] + shades(rng, channels, 1)[:, None] * glows[1]
    )
    scene = ndimage.gaussian_filter(np.where(truth, scene, sky), (0, 0.7, 0.7))
    pixels = eight_bits(scene + rng.normal(0, between(rng, 0.0005, 0.007), scene.shape))
    pixels = compressed(pixels, int(rng.integers(60, 96))) if rng.random() < 0.8 else pixels
    return np.moveaxis(pixels, 0, -1).squeeze(), measure.label(truth + 1, connectivity=1)


def lattice(seed):
    """Small objects in rows, as in a colloidal crystal or an array of pillars."""
    rng = np.random.default_rng(seed)
    shape = (int(between(rng, 80, 200)),) * 2 if rng.random() < 0.65 else (24, 60, 60)
    pitch = between(rng, 3.5 * len(shape), 22)
    places = np.moveaxis(np.indices(shape), 0, -1) + rng.integers(100, 200, len(shape))
    if rng.random() < 0.5:
        places = places @ np.linalg.qr(rng.normal(size=(len(shape),) * 2))[0]
    else:
        pitch = round(pitch)
    places = places + 0.5
    places[..., -1] += rng.choice([0, pitch / 2]) * (places[..., -2] // pitch % 2)
    squares, offsets = np.divmod(places, pitch)
    own = np.unique(squares @ 1000.0 ** np.arange(len(shape)), return_inverse=True)[1]
    radius = max(pitch * rng.uniform(0.15, 0.42), len(shape) - 0.5)
    jitter = rng.choice([0, 1]) * min(pitch / 2 - radius, 0.1 * pitch)
    offsets -= pitch / 2 + rng.uniform(-jitter, jitter, (own.max() + 1, len(shape)))[own]
    present = rng.random(own.max() + 1) < rng.choice([0.85, 1, 1])
    inside = present[own] & (np.linalg.norm(offsets, rng.choice([2, 2, 3, 6]), -1) < radius)
    truth = measure.label(inside * (own + 1) + 1, connectivity=1)
    scene = 0.1 + 0.6 * inside if rng.random() < 0.6 else 0.8 - 0.6 * inside
    if len(shape) == 3:  # a confocal microscope blurs most along its axis
        scene = ndimage.gaussian_filter(scene, rng.uniform(0, radius / 4) * np.array([1.6, 1, 1]))
    return imaged(rng, scene[None], truth, 0.6, pitch)[0], truth


def mottled(seed):
    """Grains whose shades vary nearly as much within as between them."""
    rng = np.random.default_rng(seed)
    shape, spacing = (int(between(rng, 140, 280)),) * 2, between(rng, 18, 60)
    scene, truth, contrast = cells(rng, shape, spacing, 1)
    if np.bincount(truth.ravel()).max() < 0.3 * truth.size:
        scene += rng.uniform(0.15, 0.5) * contrast * field(rng, shape, between(rng, 1, 5))
    scene = ndimage.gaussian_filter(scene[0], between(rng, 0.5, 2))
    scene += between(rng, 0.03, 0.3) * contrast * rng.normal(size=shape)
    return scene, measure.label(truth + 1, connectivity=1)


def window(rng, shape, sides):
    starts = rng.integers(np.subtract(shape[:2], sides) + 1)
    return tuple(map(slice, starts, starts + sides))
