"""Fit the default model of `segment_image`, and write it where the package loads it from.

python tests/benchmarks/fit_default.py
"""

import labelled
from micrographs import micrograph

import nx_spatialcomm as sc
from nx_spatialcomm.detect.segmentation.model import write_default

#: How many times each real image is listed, so that kinds with few images still count.
REPEATS = {"membranes": 55, "metal": 11, "superalloy": 25, "nuclei": 24, "photographs": 15}
GENERATED, EFFORT = 1100, 36


def examples():
    pairs = list(map(micrograph, range(GENERATED)))
    for kind, repeats in REPEATS.items():
        pairs += labelled.samples(kind, "fit") * repeats
    return zip(*pairs, strict=True)


if __name__ == "__main__":
    write_default(sc.fit_segmentation(*examples(), start="random", effort=EFFORT, seed=0))
