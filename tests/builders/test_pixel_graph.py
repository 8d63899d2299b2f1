"""The graph of an image: what its features, block and channels do, and what is found in it."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc


def weights(image, **options):
    return sc.image_graph(image, contrast=0.1, create_using=csr_array, **options).toarray()


def test_colour_parts_what_intensity_cannot():
    red, green = [200, 60, 60], [40, 130, 60]  # about equally light
    image = np.array([[red, red, green, green, [0] * 3, [255] * 3]] * 5, np.uint8)
    assert weights(image, features="colour")[1, 2] < 0 < weights(image, features="intensity")[1, 2]


def test_a_block_averages_a_fine_pattern_away():
    image = np.indices((12, 12)).sum(axis=0) % 2
    image[:, :2], image[:, -2:] = 0, 1
    middle = 6 * 12 + 5
    assert weights(image)[middle, middle + 1] < 0 < weights(image, block=2)[middle, middle + 1]


def test_the_channels_may_be_on_any_axis_or_none():
    image = np.random.default_rng(0).random((6, 7, 3))
    first = np.moveaxis(image, -1, 0)
    assert weights(first, channel_axis=0) == pytest.approx(weights(image))
    assert len(weights(image, channel_axis=None)) == image.size
    assert np.array_equal(
        sc.segment_image(first, channel_axis=0, seed=1), sc.segment_image(image, seed=1)
    )


def test_a_stored_array_may_have_its_channels_named(tmp_path):
    np.save(tmp_path / "stack.npy", np.zeros((6, 7, 3)))
    assert sc.read_image(tmp_path / "stack.npy", channel_axis=None)["channel_axis"] is None
    assert sc.read_image(tmp_path / "stack.npy")["channel_axis"] is not None


@pytest.mark.parametrize(("side", "seed"), [(48, 0), (48, 1), (48, 2), (150, 0)])
def test_the_default_call_keeps_a_uniform_background_whole(side, seed):
    disc = np.hypot(*np.indices((side, side)) - side / 2) < 0.3 * side
    image = np.random.default_rng(seed).normal(disc, 0.05)
    labels = sc.potts_communities(sc.image_graph(image, create_using=csr_array), seed=seed)
    assert adjusted_rand_score(disc.ravel(), labels) > 0.95
