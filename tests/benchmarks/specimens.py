"""Micrographs with known regions, on which `segment_image` is scored. None is used in the fit.

Each function takes a random generator, and returns an image and its true labels.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.segmentation import find_boundaries


def nearest_sites(sites, shape):
    """Return each pixel's distances to its two nearest sites, and the nearest one."""
    distances, which = KDTree(sites).query(np.indices(shape).reshape(len(shape), -1).T, 2)
    return *distances.T.reshape(2, *shape), which[:, 0].reshape(shape)


def voronoi(rng, grains, shape):
    return nearest_sites(rng.random((grains, len(shape))) * shape, shape)[2]


def photographed(rng, scene, noise, blur=0.7, lighting=0.4):
    """Blur a scene, let its lighting fall by a share `lighting` towards one corner, add noise."""
    squares = sum(
        np.square(np.indices(scene.shape)[axis] / n) for axis, n in enumerate(scene.shape)
    )
    lit = ndimage.gaussian_filter(scene, blur) * (1 - lighting * squares / scene.ndim)
    return lit + rng.normal(0, noise, scene.shape)


def etched(rng, grains=200, shape=(512, 512)):
    truth = voronoi(rng, grains, shape)
    return photographed(rng, np.where(find_boundaries(truth), 0.3, 0.8), 0.04), truth


def grey_levels(rng, grains=200, shape=(512, 512)):
    truth = voronoi(rng, grains, shape)
    return photographed(rng, rng.uniform(0.1, 0.9, grains)[truth], 0.02, 0.5, 0), truth


def nuclei(rng):
    y, x = np.indices((512, 512))
    inside = np.hypot(y % 32 - 16, x % 32 - 16) < 7
    return photographed(rng, 0.1 + 0.7 * inside, 0.05), ndimage.label(inside)[0]


def noisy_disc(rng, noise=0.8):
    truth = np.hypot(*np.indices((96, 96)) - 48) < 28
    return truth + rng.normal(0, noise, truth.shape), truth.astype(int)


def twins(rng):
    """Annealed brass: grains crossed by straight lamellae, each of its own shade."""
    grains = voronoi(rng, 30, (384, 384))
    angles, widths = rng.uniform(0, np.pi, 30)[grains], rng.uniform(8, 30, 30)[grains]
    y, x = np.indices(grains.shape)
    bands = np.floor((x * np.cos(angles) + y * np.sin(angles)) / widths).astype(int)
    truth = np.unique(1000 * grains + bands, return_inverse=True)[1]
    shades = rng.uniform(0.2, 0.6, 30)[grains] + 0.25 * (bands % 2)
    return photographed(rng, shades, 0.02, lighting=0.2), truth


def spinodal(rng):
    """Two phases that interlock, from the Cahn-Hilliard equation."""
    field = rng.normal(0, 0.1, (256, 256))
    k2 = np.add.outer(np.fft.fftfreq(256) ** 2, np.fft.rfftfreq(256) ** 2) * (2 * np.pi) ** 2
    for _ in range(300):
        driven = np.fft.rfft2(field) * (1 + 4 * k2) - 2 * k2 * np.fft.rfft2(field**3 - field)
        field = np.fft.irfft2(driven / (1 + 4 * k2 + 2 * k2**2))
    truth = ndimage.label(field > 0)[0] - ndimage.label(field <= 0)[0]
    return photographed(rng, 0.5 + 0.25 * field, 0.04, lighting=0.2), truth - truth.min()


def plant_cells(rng):
    """Staggered rows of oblong cells with fluorescent walls, counted photon by photon."""
    y, x = np.indices((384, 384))
    rows = np.searchsorted(np.cumsum(rng.integers(10, 22, 40)), y + 4 * np.sin(x / 40))
    columns = (x + rng.integers(60, size=41)[rows]) // rng.integers(25, 60, 41)[rows]
    truth = np.unique(100 * rows + columns, return_inverse=True)[1]
    return rng.poisson(photographed(rng, 8 + 60.0 * find_boundaries(truth), 0, 1)), truth


def fibres(rng):
    """A composite in section: fibres with a dark core, nearly touching, in a mottled resin."""
    rows, columns = np.indices((15, 13)).reshape(2, -1)
    sites = np.column_stack([26 * rows, 30 * columns + 15 * (rows % 2)]) + rng.normal(
        0, 1, (195, 2)
    )
    distances, _, which = nearest_sites(sites, (360, 360))
    resin = 0.3 + 0.2 * ndimage.gaussian_filter(rng.normal(size=which.shape), 3)
    scene = np.where(distances < 11, 0.65 + 0.15 * distances / 11, resin)
    return photographed(rng, scene, 0.03), np.where(distances < 11, which + 1, 0)


def relief(rng):
    """Thermal grooves lit from one side, so that each boundary is a bright and a dark line."""
    truth = voronoi(rng, 150, (384, 384))
    depth = ndimage.gaussian_filter(1.0 * find_boundaries(truth), 1)
    return photographed(rng, 0.6 - 0.15 * depth + 0.8 * np.gradient(depth, axis=1), 0.015), truth
