"""Varied copies of a labelled image, so that the networks cannot know it by its noise or scale."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, sparse

from ....builders.images.features import (
    ChannelAxis,
    checked_spacing,
    fills,
    read_picture,
    visible_layers,
)
from ....builders.images.filters import Pixels, blurred
from ....core.arrays import Flags, Floats, Labels
from ..edges import Filtered
from ..grids import Value, resampled
from ..scale import grids_to_own_scale

#: How often a copy is changed in each way.
_WARPED, _CROWDED, _TONED, _BLURRED, _NOISY = 0.7, 0.4, 0.6, 0.1, 0.25
_INVERTED, _GREY, _STAINED, _RECOLOURED, _OUTSHONE = 0.2, 0.1, 0.15, 0.4, 0.1
#: After this many copies of an image, it is warped and crowded half as often as that.
_WEAR = 12
#: A window in a volume has wide slices, and so may have as few as this.
_THINNEST = 7
#: The ranges of the zoom, of the stretch along one axis, and of the tone's exponent.
_ZOOMS, _STRETCHES, _TONES = (0.6, 1.6), (0.8, 1.25), (0.7, 1.4)
#: The most noise, as a share of the range, and the contrast that a few regions may gain.
_LOUDEST, _GAINS = 0.09, (2, 15)
#: A region that is laid over a copy covers at most this share of it, and of any of its regions.
_COVERED = 0.3


class Labelled(NamedTuple):
    """Values from 0 to 1 with channels first, and a stack of true labels: −1 if unknown."""

    layers: Pixels
    inside: Flags
    truths: Labels
    spacing: Floats

    @classmethod
    def of(
        cls,
        name: str,
        image: ArrayLike,
        labels: ArrayLike,
        channel_axis: ChannelAxis,
        spacing: ArrayLike | None,
    ) -> "Labelled":
        layers, inside = visible_layers(image, None, channel_axis)
        inside, given = inside & ~fills(layers, inside), np.asarray(labels)
        if inside.shape not in (given.shape, given.shape[1:]):
            raise ValueError(f"{name} has shape {inside.shape}, but its labels have {given.shape}")
        if given.dtype.kind not in "biuf" or not np.array_equal(given, np.floor(given * 1.0)):
            raise ValueError(f"the labels of {name} must be whole numbers")
        numbers = np.searchsorted(np.unique(given), given).astype(np.int32)
        truths = np.where(given < 0, -1, numbers).reshape(-1, *inside.shape)
        if not (inside & (truths[0] >= 0)).any():
            raise ValueError(f"no pixel of {name} has a known region")
        low, high = (float(end(layers[:, inside])) for end in (np.min, np.max))
        scaled = np.where(inside, (layers.astype(float) - low) / (high - low or 1), 0).astype("f")
        return cls(scaled, inside, truths, checked_spacing(spacing, inside.shape))


class Copy(NamedTuple):
    """A window in a labelled image."""

    layers: Pixels
    inside: Flags
    truths: Labels


def varied_copies(
    rng: np.random.Generator, images: list[Labelled], weights: Floats, pixels: tuple[int, int]
) -> Iterator[tuple[Filtered, Labels]]:
    """Yield copies for ever, each at its own scale and with its true labels there.

    An image comes up at even intervals, as often as its weight asks. A window in it has at most a
    number of `pixels` from that range.
    """
    turns = rng.random(len(images))
    while True:
        index = (turns / weights).argmin()
        # Warping and pasting cost some truth, so they wait until an image may be known by heart.
        worn = turns[index] / (turns[index] + _WEAR)
        yield _varied(rng, images[index], _between(rng, *pixels), worn)
        turns[index] += 1


def _varied(
    rng: np.random.Generator, image: Labelled, most: float, worn: float
) -> tuple[Filtered, Labels]:
    dimensions = image.inside.ndim
    warp = _warp(rng, dimensions) if rng.random() < worn * _WARPED else np.eye(dimensions)
    shape = _window(np.divide(image.inside.shape, np.linalg.norm(warp, axis=1)), most)
    copy = _framed(rng, image, warp, shape)
    if rng.random() < worn * _CROWDED:
        copy = _crowded(rng, copy, _framed(rng, image, warp, shape))
    layers = _degraded(rng, _coloured(rng, copy.layers), copy.truths[0])
    grid = grids_to_own_scale(read_picture(layers, copy.inside, 0), image.spacing)[-1]
    return Filtered.of(grid), resampled(copy.truths, grid.picture.mask.shape)


def _warp(rng: np.random.Generator, dimensions: int) -> Floats:
    """Return the matrix from a copy's axes to the image's. A volume turns within its slices."""
    matrix, angle = np.eye(dimensions), rng.uniform(-np.pi, np.pi) / 4
    matrix[-2:, -2:] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    matrix[-2:] *= _between(rng, *_STRETCHES) ** np.array([[1], [-1]])
    return matrix / _between(rng, *_ZOOMS)


def _window(shape: Floats, most: float) -> tuple[int, ...]:
    sides = np.minimum(shape, _THINNEST)
    sides[-2:] = np.minimum(shape[-2:], np.sqrt(most / sides[:-2].prod()))
    sides[:-2] = np.minimum(shape[:-2], most / sides[-2:].prod())
    return tuple(np.ceil(sides).astype(int))


def _framed(
    rng: np.random.Generator, image: Labelled, warp: Floats, shape: tuple[int, ...]
) -> Copy:
    """Cut a window round a pixel whose region is known. Beyond its rim the image is mirrored."""
    warp = warp * rng.choice([-1, 1], len(shape))
    known = np.flatnonzero((image.truths[0] >= 0) & image.inside)
    pixel = np.array(np.unravel_index(rng.choice(known), image.inside.shape))
    # That pixel lies as far across the window as across the image, so little lies beyond the rim.
    across = np.linalg.solve(warp, pixel - np.subtract(image.inside.shape, 1) / 2)
    across *= np.linalg.norm(warp, axis=1) * shape / image.inside.shape
    place = np.rint(across + np.subtract(shape, 1) / 2).clip(0, np.subtract(shape, 1))

    def warped(grids: NDArray[Value], order: Literal[0, 1]) -> NDArray[Value]:
        offset = pixel - warp @ place
        return np.stack(
            [
                ndimage.affine_transform(g, warp, offset, shape, None, order, "reflect")
                for g in grids
            ]
        )

    inside, layers = warped(image.inside[None], 0)[0], warped(image.layers, 1)
    return Copy(layers, inside, np.where(inside, warped(image.truths, 0), -1))


def _crowded(rng: np.random.Generator, copy: Copy, other: Copy) -> Copy:
    """Lay some regions of another window over a copy (Ghiasi et al., CVPR 2021, 2918), so that
    objects touch more often, and meet other backgrounds."""
    upper, lower = (each.truths[0].ravel() + 1 for each in (other, copy))
    shared = sparse.coo_array((np.ones(len(upper)), (upper, lower))).tocsr()
    hidden = (shared / shared.sum(axis=0).clip(1)).max(axis=1).toarray()
    chosen = (hidden < _COVERED) & (rng.random(len(hidden)) < rng.uniform(0.3, 1))
    covered = chosen[other.truths[0] + 1] & (other.truths >= 0).all(axis=0)
    opacity = blurred(covered[None].astype(np.float32), rng.uniform(0.4, 1.2))
    layers = copy.layers + opacity * (other.layers - copy.layers)
    truths = np.where(covered, other.truths + copy.truths.max() + 1, copy.truths)
    return Copy(layers.clip(0, 1), copy.inside, truths)


def _coloured(rng: np.random.Generator, layers: Pixels) -> Pixels:
    if len(layers) > 1 and rng.random() < _GREY:
        layers = layers.mean(axis=0, keepdims=True)
    elif len(layers) == 1 and rng.random() < _STAINED:
        layers = np.multiply.outer(0.3 + 0.7 * rng.random(3, np.float32), layers[0])
    if rng.random() < _RECOLOURED:
        layers = rng.permutation(layers)
    if rng.random() < _TONED:
        tones = _between(rng, *_TONES) * rng.uniform(0.85, 1.15, len(layers))
        layers = np.stack([layer**tone for layer, tone in zip(layers, tones.tolist(), strict=True)])
    return layers


def _degraded(rng: np.random.Generator, layers: Pixels, truth: Labels) -> Pixels:
    if rng.random() < _BLURRED:
        layers = blurred(layers, rng.uniform(0.4, 1.2))
    if rng.random() < _NOISY:
        noise = _between(rng, _LOUDEST / 25, _LOUDEST) * float(np.ptp(layers))
        layers = layers + noise * rng.standard_normal(layers.shape, np.float32)
    if rng.random() < _OUTSHONE:
        layers = _outshone(rng, layers, truth)
    return 1 - layers if rng.random() < _INVERTED else layers


def _outshone(rng: np.random.Generator, layers: Pixels, truth: Labels) -> Pixels:
    """Raise the contrast of a few small regions, beside which the others are then dim."""
    sizes = np.bincount(truth.ravel() + 1)
    chosen = (rng.random(len(sizes)) < 0.15) & (sizes < 0.03 * truth.size)
    gains = blurred(chosen[truth + 1][None].astype(np.float32), 1) * _between(rng, *_GAINS)
    medians = np.median(layers, axis=range(1, layers.ndim), keepdims=True)
    outshone: Pixels = layers + gains * (blurred(layers, 1) - medians)
    return outshone


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
