"""Agreement with the Berkeley group's human segmentations, beside scikit-image."""

import numpy as np
from harness import DATA, duration, table, timed
from scipy.io import loadmat
from skimage import graph, io, segmentation
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc


def normalised_cut(image):
    superpixels = segmentation.slic(image, n_segments=400, compactness=30, start_label=1)
    regions = graph.rag_mean_color(image, superpixels, mode="similarity")
    return graph.cut_normalized(superpixels, regions, rng=0)


METHODS = {
    "`segment_image`": lambda image: sc.segment_image(image, seed=0),
    "SLIC and normalised cut": normalised_cut,
    "`felzenszwalb(500, 0.8, 200)`": lambda image: segmentation.felzenszwalb(image, 500, 0.8, 200),
}


def score(method, path):
    image = io.imread(path)
    seconds, labels = timed(lambda: method(image).ravel(), repeats=1)
    people = loadmat(path.with_suffix(".mat"))["groundTruth"][0]
    truths = [person[0, 0]["Segmentation"].ravel() for person in people]
    rand = np.mean([adjusted_rand_score(truth, labels) for truth in truths])
    return rand, np.mean([sc.compare_partitions(truth, labels).vi for truth in truths]), seconds


def run():
    paths = sorted((DATA / "bsds").glob("*.jpg"))
    if not paths:
        return None
    rows = []
    for name, method in METHODS.items():
        rand, vi, seconds = np.mean([score(method, path) for path in paths], axis=0)
        scores = {"Adjusted Rand index": f"{rand:.3f}", "VI (bits)": f"{vi:.2f}"}
        rows.append({"Method": name, **scores, "Time per image": duration(seconds)})
    return table(rows)
