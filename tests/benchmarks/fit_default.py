"""Fit the default model of `segment_image`, and write it where the package loads it from.

    python tests/benchmarks/fit_default.py [PART ...]

It uses the real images of the parts `fit` and `tuning`. To try out a change, name `fit` alone, and
score the model on `tuning`.
"""

import sys

import labelled
import numpy as np
from micrographs import micrograph
from scenes import backdrop, lattice, mottled, staged

import nx_spatialcomm as sc
from nx_spatialcomm.detect.segmentation.model import write_default

#: The share of the fit, in per cent, that goes to each kind of real image.
SHARES = {"membranes": 7, "metal": 12, "superalloy": 2, "nuclei": 23, "photographs": 16}
EFFORT = 100


def examples(parts):
    """Yield each image with its labels and its weight."""
    real = {
        kind: [pair for part in parts for pair in labelled.samples(kind, part)] for kind in SHARES
    }
    settings = real["photographs"]
    yield from generated(micrograph, 3000, share=27)
    yield from generated(lattice, 400, share=4)
    yield from generated(mottled, 300, share=3)
    yield from generated(backdrop, 200, share=3)
    yield from generated(lambda seed: staged(seed, *settings[seed % len(settings)]), 450, share=6)
    for kind, pairs in real.items():
        # An image with more regions has more to teach.
        lessons = np.array([len(np.unique(truths[0])) ** 0.4 for _, truths in pairs])
        for pair, lesson in zip(pairs, lessons, strict=True):
            yield *pair, SHARES[kind] * lesson / lessons.sum()


def generated(draw, count, share):
    return ((*draw(seed), share / count) for seed in range(count))


if __name__ == "__main__":
    images, labels, weights = zip(*examples(sys.argv[1:] or ["fit", "tuning"]), strict=True)
    write_default(
        sc.fit_segmentation(images, labels, weights=weights, start="random", effort=EFFORT, seed=0)
    )
