import numpy as np
import pytest
from benchmarks import structures

from nx_spatialcomm.space.geometry import Box, Geometry
from nx_spatialcomm.space.neighbours import neighbour_pairs
from nx_spatialcomm.space.order.bonds import Shells
from nx_spatialcomm.space.translations import Sites

BOXES = [None, Box([9, 8, 7], origin=-2), Box([[9, 0, 0], [4, 8, 0], [1, 2, 7]], [1, 1, 0])]


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("outlier", [0, 1e7])
def test_the_particles_around_one_are_those_of_brute_force(box, outlier):
    points = np.random.default_rng(0).random((600, 3)) * 8
    points[-1, 2] += outlier  # which scatters the grid's cells over its table
    sites = Sites.of(points, box, None, 0.4)
    for row in range(20):
        vectors = Geometry(points, box=box).displacements(np.full(600, row), np.arange(600))
        expected = np.flatnonzero(np.linalg.norm(vectors, axis=1) <= 3)
        rows, found = sites.around(row, 3)
        assert sorted(rows) == expected.tolist()
        np.testing.assert_allclose(found, vectors[rows], atol=1e-7)


@pytest.mark.parametrize("box", [*BOXES, Box([16, 16, 1.9])])
@pytest.mark.parametrize("spread", [0, 0.2, 2])
def test_shells_are_those_of_the_general_search(box, spread):
    rng = np.random.default_rng(0)
    points, reach = rng.random((700, 3)) * 8, 0.5 + spread * rng.random(700) ** 50
    points[:, :2] *= 1 if box in BOXES else 2
    shells = Shells.within(Geometry(points, box=box), reach, None, 1)
    graph, rows = shells.graph(1), shells.sites.rows
    first, second, _ = neighbour_pairs(points, reach, box)
    expected = sorted(zip(np.r_[first, second], np.r_[second, first], strict=True))
    assert sorted(zip(rows[graph.rows()], rows[graph.indices], strict=True)) == expected
    assert (np.diff(graph.rows().astype(int) * 700 + graph.indices) > 0).all()


@pytest.mark.parametrize(
    ("name", "cells"), [("rutile", 1), ("SrTiO3", 1), ("GaN", 1), ("calcite", 3), ("spinel", 4)]
)
def test_the_basis_is_primitive(name, cells):
    cell = structures.unit_cell(name)
    atoms = cell.repeat(np.ceil(30 / cell.cell.lengths()).astype(int))
    atoms.rattle(0.05)
    sites = Sites.of(atoms.positions, Box(atoms.cell[:]), atoms.numbers.astype(np.int32))
    assert sites.lattice_at(0).volume == pytest.approx(cell.get_volume() / cells, rel=0.02)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_gas_has_no_lattice(dimensions):
    sites = Sites.of(np.random.default_rng(0).random((2000, dimensions)), Box([1] * dimensions))
    assert not any(map(sites.lattice_at, range(30)))
