"""`segment_image` at its defaults, beside scikit-image's methods tuned for each kind of image."""

from functools import partial
from itertools import product

import numpy as np
import specimens
from fit_borders import true_regions
from harness import DATA, duration, in_new_process, peak_bytes, table, timed
from scipy import ndimage
from skimage import color, exposure, filters, io, morphology, segmentation
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

#: The fit has seen nothing of the kinds with a star, and the others only from its own generator.
KINDS = {
    **{f"Etched, {n:,} grains": partial(specimens.etched, grains=n) for n in (50, 200, 3000)},
    **{
        f"Grey levels, {n:,} grains": partial(specimens.grey_levels, grains=n)
        for n in (50, 200, 3000)
    },
    "256 nuclei": specimens.nuclei,
    "Disc in noise": specimens.noisy_disc,
    "Twinned grains*": specimens.twins,
    "Spinodal phases*": specimens.spinodal,
    "Plant cells*": specimens.plant_cells,
    "Fibres*": specimens.fibres,
    "Grooves in relief*": specimens.relief,
}


def watershed(image, relief, sigma, depth):
    smooth = ndimage.gaussian_filter(color.rgb2gray(image) if image.ndim == 3 else image, sigma)
    heights = filters.sobel(smooth) if relief == "slope" else relief * smooth
    filled = morphology.reconstruction(heights + depth, heights, "erosion")
    return segmentation.watershed(heights, ndimage.label(morphology.local_minima(filled))[0])


def felzenszwalb(image, scale, sigma, least):
    return segmentation.felzenszwalb(image, scale, sigma, least)


def slic(image, count, compactness):
    axis, unit = (-1, 100) if image.ndim == 3 else (None, 1)
    return segmentation.slic(image, count, unit * compactness, sigma=1, channel_axis=axis)


PEERS = {
    "Watershed": (
        watershed,
        [
            *product([1, -1], [0.7, 2], [0.04, 0.12]),
            *product(["slope"], [0.7, 2.5], [0.005, 0.015, 0.04]),
        ],
    ),
    "Felzenszwalb": (
        felzenszwalb,
        [*product([30, 100, 300, 1000], [0.3, 1], [20]), (500, 0.8, 200), (300, 2, 200)],
    ),
    "SLIC": (slic, list(product([8, 60, 250, 3000], [0.1, 0.4]))),
}


def ours(image):
    return sc.segment_image(image, seed=0)


def scores(method, samples):
    """Return the mean adjusted Rand index, VI and time over (image, truths) samples."""
    rows = []
    for image, truths in samples:
        seconds, labels = timed(partial(method, image), repeats=1)
        pairs = [(truth.ravel(), labels.ravel()) for truth in truths]
        rand = np.mean([adjusted_rand_score(*pair) for pair in pairs])
        rows.append((rand, np.mean([sc.compare_partitions(*pair).vi for pair in pairs]), seconds))
    return np.mean(rows, axis=0)


def tuned(peer, settings, samples):
    """Return the peer with the setting that scores best on `samples`."""

    def method(setting, image):
        return peer(exposure.rescale_intensity(1.0 * image, out_range=(0, 1)), *setting)

    return max((partial(method, each) for each in settings), key=lambda m: scores(m, samples)[0])


def micrographs():
    """Each peer is tuned on one image of a kind, and all are scored on three others."""
    rows = []
    for kind, draw in KINDS.items():
        drawn = [draw(np.random.default_rng(seed)) for seed in range(100, 104)]
        trial, *samples = [(image, [truth]) for image, truth in drawn]
        methods = {name: tuned(*peer, [trial]) for name, peer in PEERS.items()}
        cells = {}
        for name, method in {"`segment_image`": ours, **methods}.items():
            cells[name] = f"{scores(method, samples)[0]:.3f}"
        rows.append({"Micrograph": kind.replace("*", r"\*"), **cells})
    return table(rows)


def run():
    """Peers are tuned on eight photographs of the fit. All are scored on 14 other photographs."""
    trials, samples = (
        [(io.imread(path), true_regions(path)) for path in sorted((DATA / folder).glob("*.jpg"))]
        for folder in ("bsds-train", "bsds")
    )
    if not samples:
        return None
    methods = {name: tuned(*peer, trials[::5]) for name, peer in PEERS.items()}
    rows = []
    for name, method in {"`segment_image`": ours, **methods}.items():
        rand, vi, _ = scores(method, samples)
        rows.append(
            {"Method": name, "Adjusted Rand index": f"{rand:.3f}", "VI (bits)": f"{vi:.2f}"}
        )
    return table(rows)


def cost_of(shape, colours):
    tile = specimens.etched(
        np.random.default_rng(0), 100, (250, 250) if len(shape) == 2 else (50,) * 3
    )[0]
    image = np.tile((200 * tile).clip(0).astype(np.uint8), np.floor_divide(shape, tile.shape))
    image = np.stack([image, image // 2, image // 3], axis=-1) if colours else image
    ours(image[:50, :50])  # imports
    before = peak_bytes()
    seconds, _ = timed(partial(ours, image), repeats=1)
    return seconds, (peak_bytes() - before) / np.prod(shape)


def cost():
    """The time of a whole call, and the rise in the process's peak memory."""
    rows = []
    for shape, colours in (
        ((500, 500), False),
        ((2000, 2000), False),
        ((2000, 2000), True),
        ((150,) * 3, False),
    ):
        seconds, memory = in_new_process(cost_of, shape, colours)
        name = " × ".join(map(str, shape)) + (", colour" if colours else ", grey")
        rows.append({"Image": name, "Time": duration(seconds), "Bytes a pixel": f"{memory:.0f}"})
    return table(rows)


BENCHMARKS = {
    "images": run,
    "micrographs": micrographs,
    "image-cost": cost,
}
