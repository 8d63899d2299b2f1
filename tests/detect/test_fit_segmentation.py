"""Fitting a segmentation model, and the networks' arithmetic."""

import dataclasses
from itertools import islice, product

import numpy as np
import pytest
from benchmarks import specimens
from scipy import ndimage
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.detect.segmentation import edges, model, network
from nx_spatialcomm.detect.segmentation.fitting import borders, copies, descent


def test_a_layer_equals_scipys_correlation():
    rng = np.random.default_rng(0)
    values, context, matrix = (rng.random(shape, "f") for shape in [(2, 5, 7, 3), (2, 4), (32, 6)])
    found = network.Pass(iter([matrix]), context).layer(values, 6, 3, relu=False)
    for sample, output in np.ndindex(2, 6):
        kernel = matrix[:27, output].reshape(3, 3, 3)
        expected = ndimage.correlate(values[sample], kernel, mode="constant")[..., 1]
        expected += context[sample] @ matrix[27:31, output] + matrix[31, output]
        assert np.allclose(found[sample, ..., output], expected, atol=1e-5)


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    shapes = (2, 32, 64, edges.INPUTS), (2, 3), *[(2, 32, 64, edges.OUTPUTS)] * 2
    batch = descent.Batch(*(rng.random(shape, "f") for shape in shapes))
    weights = descent.random_weights(rng, edges.u_net, batch)

    def loss(index, change):
        changed = (matrix + change if i == index else matrix for i, matrix in enumerate(weights))
        odds = edges.u_net(network.Pass(changed, batch.context), batch.inputs).astype(float)
        return np.sum(batch.stakes * (np.logaddexp(0, odds) - odds * batch.targets))

    for index, gradient in enumerate(descent.gradients(edges.u_net, weights, batch)):
        step = 0.003 * gradient / np.linalg.norm(gradient)
        slope = (loss(index, step) - loss(index, -step)) / 2
        assert slope == pytest.approx(np.sum(gradient * step), rel=0.05)


def drawn(images, truths, weights, count):
    labelled = [
        copies.Labelled.of("", *pair, None, None) for pair in zip(images, truths, strict=True)
    ]
    rng = np.random.default_rng(0)
    return list(islice(copies.varied_copies(rng, labelled, np.array(weights), (3000, 9000)), count))


@pytest.mark.parametrize("shape", [(90, 120), (12, 50, 40)])
def test_labels_follow_the_pixels_through_warping_and_pasting(shape, monkeypatch):
    monkeypatch.setattr(copies, "_degraded", lambda rng, layers, truth: layers)
    truth = specimens.voronoi(np.random.default_rng(0), 12, shape)
    shades = np.random.default_rng(0).permutation(12)
    made = drawn([shades[truth]], [truth], [1], 60)
    for filtered, (labels,) in made:
        lightness = filtered.grid.picture.channels[0]
        numbers, which = np.unique(labels, return_inverse=True)
        misfit = abs(lightness - ndimage.median(lightness, labels, numbers)[which])
        assert np.quantile(misfit, 0.6) < 0.04
    assert any(labels.max() > truth.max() for _, labels in made)


def test_images_are_shown_as_often_as_their_weights_ask():
    images = [np.eye(8), np.eye(8)[None].repeat(8, axis=0)]
    made = drawn(images, images, [3, 1], 40)
    assert sum(truths.ndim == 4 for _, truths in made) == 10


def test_a_border_is_real_by_the_pairs_of_pixels_across_it():
    rng = np.random.default_rng(0)
    superpixels, truth = rng.integers(5, size=30), rng.integers(-1, 4, size=30)
    first, second = np.triu_indices(5, 1)
    found = borders._reality(first, second, borders._overlaps(superpixels, truth))
    for *ends, real in zip(first, second, found, strict=True):
        pairs = product(*(truth[(superpixels == end) & (truth >= 0)] for end in ends))
        together = np.mean([a == b for a, b in pairs])
        assert real == pytest.approx(max(1 - together / borders._TOGETHER, 0))


def scratched(seed):
    """Grains crossed by bright scratches, which look like borders and are none."""
    rng = np.random.default_rng(seed)
    image, truth = specimens.etched(rng, 8, (96, 96))
    return image + 0.4 * (specimens.etched(rng, 25, (96, 96))[0] < 0.38), truth


def test_a_fit_learns_what_the_labels_mean_and_is_saved_whole(tmp_path):
    images, truths = zip(*map(scratched, range(4)), strict=True)
    truths[0][:30] = -1
    sc.save(tmp_path / "model.npz", sc.fit_segmentation(images, truths, effort=0.08, seed=1))
    fitted = sc.load(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 1_000_000
    image, truth = scratched(9)
    before, after = (
        adjusted_rand_score(truth.ravel(), sc.segment_image(image, model=each, seed=1).ravel())
        for each in (None, fitted)
    )
    assert before < 0.7 < 0.85 < after


def test_one_seed_gives_one_model_which_the_default_file_holds_exactly(tmp_path, monkeypatch):
    image, truth = specimens.etched(np.random.default_rng(0), 6, (8, 32, 32))
    first, second = (
        sc.fit_segmentation([image], [[truth, truth]], start="random", effort=0.004, seed=1)
        for _ in range(2)
    )
    monkeypatch.setattr(model, "DEFAULT", tmp_path / "default.npz")
    model.write_default(second)
    np.testing.assert_equal(vars(model.default_model.__wrapped__()), vars(first))


def test_refusals_name_the_cause():
    image, truth = np.eye(8), np.eye(8, dtype=int)
    for arguments, cause in [
        (([], []), "not 0 and 0"),
        (([image], [truth] * 2), "not 1 and 2"),
        (([image] * 2, [truth, truth[1:]]), r"image 1 has shape \(8, 8\), but its labels"),
        (([image], [truth / 2]), "whole numbers"),
        (([image], [truth - 2]), "no pixel of image 0 has a known region"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sc.fit_segmentation(*arguments)
    for weights, cause in ([1, 1], "each of the 1 images, not 2"), ([0], "a weight must be"):
        with pytest.raises(ValueError, match=cause):
            sc.fit_segmentation([image], [truth], weights=weights)
    with pytest.raises(ValueError, match="start must be"):
        sc.fit_segmentation([image], [truth], start="model.npz")
    with pytest.raises(TypeError, match="fit_segmentation or load"):
        sc.segment_image(image, model="model.npz")
    with pytest.raises(ValueError, match="fit it again"):
        dataclasses.replace(model.default_model(), design=0)
