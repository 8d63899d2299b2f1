"""The rule that chooses among points, on points that are written out by hand."""

import math

import numpy as np
import pytest

from nx_spatialcomm.potts.hamiltonian import Terms
from nx_spatialcomm.scan.choice import choose
from nx_spatialcomm.scan.persistence import Similarities, measure_persistence
from nx_spatialcomm.scan.point import Point


def point(sizes, modularity=0.5, persistence=0.0, resolution=1.0, **more):
    measures = {"modularity": modularity, "persistence": persistence}
    measures |= {"agreement": 1.0, "coverage": 0.9} | more
    labels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return Point(resolution, labels, Terms(0, 0), measures, np.ones(len(sizes)))


def chosen(*points, by=None, material=None):
    return choose(list(points), Similarities(), by, material).point


HALVES, QUARTERS, TILES = [60] * 2, [30] * 4, [10] * 12


def test_persistence_is_the_integral_of_the_similarity():
    points = [point(s, resolution=2.0**i) for i, s in enumerate([HALVES, HALVES, HALVES, QUARTERS])]
    measure_persistence(points, Similarities())
    # A half has a Jaccard index of 1/2 with a quarter.
    expected = math.log(2) * (2 + (1 + 0.5**6) / 2)
    assert points[1].measures["persistence"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("modularity", "persistence", "winner"),
    [(0.7, 0.1, 1), (0.7, 0.5, 0), (0.35, 1.3, 1), (0.35, 4, 0)],
)
def test_the_further_below_the_peak_the_longer_a_level_must_last(modularity, persistence, winner):
    assert chosen(point(HALVES, modularity, persistence), point(TILES, 0.8, 0.1)) == winner


@pytest.mark.parametrize(
    ("pieces", "inside", "winner"),
    # A lattice keeps tiles of 10 nodes for a persistence of 0.82.
    [([80, 40], 0.1, 0), ([80, 40], 0.7, 0), ([80, 40], 0.9, 1), ([114, 6], 0.1, 1)],
)
def test_large_pieces_are_the_answer_unless_something_inside_lasts(pieces, inside, winner):
    apart = point(pieces, 0.65, 3, coverage=1.0, geometric_modularity=0.1)
    tiles = point(TILES, 0.8, inside, geometric_modularity=0.2)
    assert chosen(apart, tiles) == chosen(apart, tiles, material="crystal") == winner
    assert chosen(apart, tiles, by="geometric_modularity") == 1


def test_a_level_is_shown_by_its_middle_with_no_node_shed():
    merged = point([20] + [10] * 10, 0.8, 1.95)
    assert chosen(merged, point(TILES, 0.7, 1.9), point([10] * 11 + [9, 1], 0.7, 2.0)) == 1
