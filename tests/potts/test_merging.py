"""The merging of regions, which images, grains and features share."""

import numpy as np
import pytest

from nx_spatialcomm.potts.merging import Regions, merge_in_rounds


def chain(values, sizes):
    sums = np.column_stack([sizes, np.multiply(values, sizes)]).astype(float)
    first = np.arange(len(sums) - 1, dtype=np.int32)
    return Regions(sums, first, first + 1, np.ones((len(first), 1)))


def closeness(regions, tolerance):
    means = regions.sums[:, 1] / regions.sizes
    return tolerance - abs(means[regions.first] - means[regions.second])


@pytest.mark.parametrize("seed", range(5))
def test_merged_sums_are_those_of_a_dense_product(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(30, size=(2, 80), dtype=np.int32)
    regions = Regions(rng.random((30, 3)), first, second, rng.random((80, 2)))
    labels = rng.permutation(np.arange(30, dtype=np.int32) % 7)
    merged, member = regions.merged(labels), np.eye(7)[labels]
    assert np.allclose(merged.sums, member.T @ regions.sums)
    between = member[first].T * regions.lengths @ member[second]
    found = np.zeros((7, 7))
    found[merged.first, merged.second] = merged.lengths
    assert np.allclose(found, np.triu(between + between.T, 1))


@pytest.mark.parametrize("seed", range(5))
def test_merging_ends_with_no_border_that_attracts(seed):
    rng = np.random.default_rng(seed)
    regions = chain(rng.random(300), rng.integers(1, 9, 300))
    merged, labels = merge_in_rounds(regions, closeness, [0.05, 0.2], seed)
    assert 1 < len(merged.sums) < 300
    assert (closeness(merged, 0.2) <= 0).all()
    assert np.allclose(merged.sums, regions.merged(labels).sums)


def test_a_sliver_does_not_join_its_two_neighbours():
    _, labels = merge_in_rounds(chain([0, 0.4, 1], [50, 1, 50]), closeness, [0.7], 0)
    assert labels[0] == labels[1] != labels[2]


def test_regions_without_borders_stay():
    merged, labels = merge_in_rounds(chain([1], [1]), closeness, [1], 0)
    assert (len(merged.sums), labels.tolist()) == (1, [0])
