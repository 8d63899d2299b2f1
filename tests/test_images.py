import math
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from skimage import data
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

Y, X = np.mgrid[:96, :96]
DISC = (X - 48) ** 2 + (Y - 48) ** 2 < 28**2


def noisy(image, level):
    return image + np.random.default_rng(0).normal(0, level, image.shape)


def match(truth, image, **options):
    return adjusted_rand_score(truth.ravel(), sc.segment_image(image, seed=1, **options).ravel())


@pytest.mark.parametrize("shape", [(4, 5), (3, 2, 5), (1, 6)])
def test_weights_equal_the_formula(shape):
    image = np.random.default_rng(0).integers(3, size=shape)
    image.flat[:4] = 0, 0, 2, 2
    G = sc.image_graph(image, reach=2, decay=3, contrast=0.6, background=-0.2, channel_axis=None)
    expected = {}
    for (i, a), (j, b) in combinations(enumerate(np.ndindex(shape)), 2):
        if (r := math.dist(a, b)) <= 2:
            alike = math.exp(-(((image[a] - image[b]) / 2 / 0.6) ** 2))
            expected[i, j] = -0.2 - (1 - 2 * alike) * math.exp((1 - r) / 3)
    assert {(u, v): w for u, v, w in G.edges(data="weight")} == pytest.approx(expected)
    assert G.graph["missing_weight"] == 0.2


def test_the_default_call_on_an_image_graph_finds_the_disc():
    A = sc.image_graph(noisy(DISC, 0.05)[::2, ::2], create_using=csr_array)
    assert adjusted_rand_score(DISC[::2, ::2].ravel(), sc.potts_communities(A, seed=1)) > 0.95


@pytest.mark.parametrize(
    "image",
    [
        DISC,
        noisy(DISC, 0.3),
        (1e-9 * noisy(DISC, 0.1)).astype(np.float32),
        (1000 + 50 * noisy(DISC, 0.1)).astype(np.uint16),
        (100 * noisy(DISC - 0.5, 0.1)).astype(np.int8),
        noisy(np.where(DISC[..., None], [200, 60, 60], [60, 130, 60]), 8).astype(np.uint8),
        np.dstack([DISC, DISC, ~DISC, DISC | True]) * 255,
    ],
)
def test_any_type_and_range(image):
    assert match(DISC, image) > 0.97


def test_volumes_blocks_and_temperature():
    ball = np.square(np.indices((32, 32, 32)) - 16).sum(axis=0) < 100
    assert match(ball, noisy(ball, 0.2)) > 0.97
    assert match(DISC, noisy(DISC, 0.8)) > 0.85
    assert match(DISC, noisy(DISC, 1), block=7) > 0.85
    assert match(DISC, noisy(DISC, 0.2), temperature=0.2) > 0.95


def test_separate_objects_are_separate_regions():
    pores = (X % 16 - 8) ** 2 + (Y % 16 - 8) ** 2 < 25
    assert sc.segment_image(noisy(pores, 0.1), seed=1).max() == 37
    assert sc.segment_image(data.coins(), seed=1).max() in range(24, 28)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (50, 50)])
def test_a_featureless_image_is_one_region(shape):
    assert (sc.segment_image(np.ones(shape)) == 1).all()
    assert (sc.segment_image(np.ones(shape), features="fourier") == 1).all()


def test_noise_is_one_region():
    assert sc.segment_image(noisy(0 * X, 1), seed=1).max() == 1


def test_masked_pixels_are_zero_and_play_no_part():
    mask = X < 60
    labels = sc.segment_image(np.where(mask, noisy(DISC, 0.1), np.nan), mask=mask, seed=1)
    assert np.array_equal(labels > 0, mask)
    assert adjusted_rand_score(DISC[mask], labels[mask]) > 0.97
    assert len(sc.image_graph(DISC[:9, :70], mask=mask[:9, :70])) == 540
    with pytest.raises(ValueError, match=r"pixel \(0, 60\)"):
        sc.segment_image(np.where(mask, 0, np.nan))


def test_fourier_weights_part_textures_that_intensity_cannot():
    image = noisy(np.sin(np.where(DISC, X, Y) * np.pi / 2 + 0.3), 0.2)
    assert match(DISC, image, features="fourier") > 0.9
    assert match(DISC, image, features="intensity") < 0.2
