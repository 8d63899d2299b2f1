"""`segment_image` at its defaults, beside scikit-image's methods tuned for each kind of image."""

from functools import partial
from itertools import product

import labelled
import numpy as np
import specimens
from harness import table
from scipy import ndimage
from skimage import color, exposure, feature, filters, morphology, segmentation
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import nx_spatialcomm as sc

METHOD = """## Images

The real images were split once, before any work on the model: of every five specimens, three to
fit, one to tune on and one to test. The method was chosen on the tuning part, and the default model
is then fitted to both. The figures are means over the test part. It is not wholly unseen: earlier
models were scored on it, and the dither was set with one of its photographs in view, which is worth
0.07 of their mean. The photographs are from a separate folder of BSDS500, and are scored against
each person's segmentation. The eight membrane images are slices of one stack, so those left out
resemble those of the fit.

The score is the adjusted Rand index over all pixels. For nuclei it is F1: a region matches a
nucleus if their intersection over union is above 0.5, and every region but the largest counts as a
claim. Ours is at its defaults. The peer is the best, on up to three images of the fit, of 26
settings of scikit-image's watershed, Felzenszwalb's method, and a blur with Otsu's threshold.

{}
Each generated kind is the mean of three images, and its peer is tuned on the corner of a fourth.
The fit has a generator of its own, which draws all of these kinds in other ways.

{}
The regions were drawn for the ISBI 2012 challenge (membranes), for MLOgraphy++ (metal), for NASA's
MicroNet (superalloy), for the 2018 Data Science Bowl (nuclei), and by the Berkeley group (Arbeláez,
Maire, Fowlkes and Malik, IEEE TPAMI 33, 898, 2011).
"""
GENERATED = {
    **{f"Etched, {n:,} grains": partial(specimens.etched, grains=n) for n in (50, 200, 3000)},
    **{
        f"Grey levels, {n:,} grains": partial(specimens.grey_levels, grains=n)
        for n in (50, 200, 3000)
    },
    "256 nuclei": specimens.nuclei,
    "Disc in noise": specimens.noisy_disc,
    "Twinned grains": specimens.twins,
    "Spinodal phases": specimens.spinodal,
    "Plant cells": specimens.plant_cells,
    "Fibres": specimens.fibres,
    "Grooves in relief": specimens.relief,
}


def smoothed(image, sigma):
    return ndimage.gaussian_filter(color.rgb2gray(image) if image.ndim == 3 else image, sigma)


def watershed(image, relief, sigma, depth):
    smooth = smoothed(image, sigma)
    heights = filters.sobel(smooth) if relief == "slope" else relief * smooth
    filled = morphology.reconstruction(heights + depth, heights, "erosion")
    return segmentation.watershed(heights, ndimage.label(morphology.local_minima(filled))[0])


def felzenszwalb(image, scale, sigma, least):
    return segmentation.felzenszwalb(image, scale, sigma, least)


def otsu(image, sigma, apart):
    """Take the bright parts as cells that grow to meet; or, given how far `apart` objects are, take
    the rarer shade as objects and part them at their necks."""
    smooth = smoothed(image, sigma)
    bright = smooth > filters.threshold_otsu(smooth)
    if not apart:
        return segmentation.expand_labels(ndimage.label(bright)[0], max(image.shape))
    objects = bright if bright.mean() < 0.5 else ~bright
    depths = ndimage.gaussian_filter(ndimage.distance_transform_edt(objects), 1)
    peaks = feature.peak_local_max(depths, apart, exclude_border=False)
    markers = np.zeros(objects.shape, int)
    markers[tuple(peaks.T)] = 1 + np.arange(len(peaks))
    return segmentation.watershed(-depths, markers, mask=objects)


PEERS = [
    *product([watershed], [1, -1], [0.7, 2], [0.04, 0.12]),
    *product([watershed], ["slope"], [0.7, 2.5], [0.005, 0.015, 0.04]),
    *product([felzenszwalb], [100, 300], [0.3, 1], [20]),
    *product([felzenszwalb], [300], [0.8, 2], [200]),
    *product([otsu], [1, 2], [0, 5, 10]),
]


def peer(setting, image):
    method, *arguments = setting
    return method(exposure.rescale_intensity(1.0 * image, out_range=(0, 1)), *arguments)


def f1(truth, labels):
    shared = contingency_matrix(truth, labels)
    unions = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    matches = np.delete(2 * shared > unions, shared.sum(axis=0).argmax(), axis=1)[1:]
    return 2 * matches.sum() / sum(matches.shape)


def mean_score(score, method, samples):
    results = [(method(image).ravel(), truths) for image, truths in samples]
    return np.mean(
        [np.mean([score(t.ravel(), found) for t in truths]) for found, truths in results]
    )


def row(name, trials, samples, score=adjusted_rand_score):
    best = max(PEERS, key=lambda setting: mean_score(score, partial(peer, setting), trials))
    return {
        "Kind": name,
        "`segment_image`": f"{mean_score(score, partial(sc.segment_image, seed=0), samples):.3f}",
        "Best peer": f"{mean_score(score, partial(peer, best), samples):.3f}",
        "Which": best[0].__name__.capitalize(),
    }


def real_rows():
    for kind in labelled.FOLDERS:
        trials, samples = labelled.samples(kind, "fit")[:3], labelled.samples(kind, "test")
        score = f1 if kind == "nuclei" else adjusted_rand_score
        yield row(f"{kind.capitalize()} ({len(samples)})", trials, samples, score)


def generated_rows():
    for kind, draw in GENERATED.items():
        (image, truth), *drawn = (draw(np.random.default_rng(seed)) for seed in range(100, 104))
        trial = image[:256, :256], [truth[:256, :256]]
        yield row(kind, [trial], [(image, [truth]) for image, truth in drawn])


def section():
    return METHOD.format(table(list(real_rows())), table(list(generated_rows())))
