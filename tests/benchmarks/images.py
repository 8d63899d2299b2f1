"""The time and the memory that `segment_image` and `fit_segmentation` take."""

from functools import partial

import numpy as np
import specimens
from harness import duration, in_new_process, peak_bytes, table, timed

import nx_spatialcomm as sc


def ours(image):
    return sc.segment_image(image, seed=0)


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


def fit_cost():
    """The time of a fit at the default effort, which hardly depends on the number of images."""
    image, truth = specimens.etched(np.random.default_rng(0))
    fit = partial(sc.fit_segmentation, [image] * 3, [truth] * 3, seed=0)
    return f"A fit to three images of 512 × 512 takes {duration(timed(fit, repeats=1)[0])}.\n"


BENCHMARKS = {"image-cost": lambda: f"{cost()}\n{fit_cost()}"}
