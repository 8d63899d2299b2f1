import math
from functools import partial

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm import generators

SMALL = {
    "packing": lambda **options: generators.centripetal_packing(40, seed=1, **options),
    "jammed": lambda **options: generators.jammed_packing(40, seed=1, **options),
    "hexagonal": lambda **options: generators.hexagonal_lattice(4, 4, periodic=True, **options),
    "flows": lambda **options: generators.gravity_flows(40, seed=1, **options),
    "stencil": lambda **options: generators.stencil_lattice(4, (3, 6), **options),
    "polycrystal": lambda **options: generators.polycrystal(
        300, 3, dimensions=3, seed=1, **options
    ),
}


@pytest.mark.parametrize("make", SMALL.values(), ids=SMALL)
def test_every_graph_type_and_file_holds_the_same_sample(make, tmp_path):
    G = make()
    nx.write_gml(G, tmp_path / "G.gml")
    nx.write_graphml(G, tmp_path / "G.graphml")
    others = [make(create_using=igraph.Graph), make(create_using=csr_array)]
    others += [nx.read_gml(tmp_path / "G.gml"), nx.read_graphml(tmp_path / "G.graphml")]
    labels = np.arange(len(G)) % 3
    for other in others:
        assert sc.geometric_modularity(other, labels) == sc.geometric_modularity(G, labels)
        energies = (sc.potts_energy(graph, labels, 1) for graph in (G, other))
        assert len(set(energies)) == 1


@pytest.mark.parametrize(
    ("make", "degree"),
    [
        (partial(generators.hexagonal_lattice, 6, 5, radius=0.01), 6),
        (partial(generators.square_lattice, 3, 7), 4),
        (partial(generators.fcc_lattice, 2), 12),
    ],
)
def test_periodic_lattices_are_regular(make, degree):
    assert {k for _, k in make(periodic=True).degree} == {degree}


def test_forces_are_the_same_in_every_graph_type():
    graphs = [SMALL["packing"](create_using=kind) for kind in (None, igraph.Graph, csr_array)]
    tables = [sc.community_table(G, sc.force_chains(G, seed=1)) for G in graphs]
    assert tables[0]["mean_force"][0] > 0
    assert all(np.allclose(table, tables[0], equal_nan=True) for table in tables)


def test_open_lattices_and_vacancies():
    assert nx.is_isomorphic(generators.square_lattice(3, 4), nx.grid_2d_graph(3, 4))
    assert len(generators.hexagonal_lattice(10, 10, vacancies=0.13, seed=1)) == 87


def test_the_stencil_lacks_every_other_site_of_every_sixth_line():
    sites = {(data["row"], data["column"]) for data in generators.stencil_lattice(3).nodes.values()}
    removed = {(line, along) for line in range(0, 18, 6) for along in range(0, 18, 2)}
    assert sites == set(np.ndindex(18, 18)) - removed - {site[::-1] for site in removed}


def test_each_coarser_seam_is_one_line_wider():
    A = generators.stencil_lattice(8, (3, 6, 12), create_using=csr_array)
    assert set(range(2, 16)) - set(A.row[A.column == 4]) == {3, 5, 6, 9, 11, 12, 13, 15}


def test_a_stencil_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="36,000,000,000,000 nodes"):
        generators.stencil_lattice(10**6)


def test_blocks_score_best_where_their_edges_meet_the_seams():
    A = generators.stencil_lattice(12, (6, 12, 24), create_using=csr_array)
    Q = {
        side: sc.geometric_modularity(A, A.row // side * 100 + A.column // side)
        for side in range(4, 27)
    }
    assert all(Q[side] > max(Q[side - 1], Q[side + 1]) for side in (6, 12, 24))


def test_planted_densities():
    A = generators.planted_partition(4, 200, 0.3, 0.05, seed=1, create_using=csr_array)
    same = np.equal.outer(A.group, A.group)
    links = A.toarray()
    assert links[same].sum() / (same.sum() - 800) == pytest.approx(0.3, abs=0.006)
    assert links[~same].mean() == pytest.approx(0.05, abs=0.002)


def test_the_jammed_box_has_the_packing_fraction():
    radii = np.array([0.5, 0.7] * 40)
    G = generators.jammed_packing(80, radii, 0.88, seed=1)
    assert math.pi * (radii**2).sum() / sc.Box(G.graph["box"]).volume == pytest.approx(0.88)
    with pytest.raises(ValueError, match="do not jam"):
        generators.jammed_packing(80, radii, 0.5, seed=1)


@pytest.mark.parametrize(("groups", "mixing", "exponent"), [(3, 0.2, 2), (5, 0.6, 0), (2, 0, 4)])
def test_gravity_flows_are_poisson_about_their_formula(groups, mixing, exponent):
    A = sc.generators.gravity_flows(
        600, groups, mixing, 40, exponent=exponent, seed=1, create_using=csr_array
    )
    d, same = np.linalg.norm(A.pos[:, None] - A.pos, axis=-1), A.group[:, None] == A.group
    means = np.outer(A.population, A.population) * (1 + d) ** -exponent * np.where(same, 1, mixing)
    means *= (d > 0) * 600 * 40 / means[d > 0].sum()
    trips = A.toarray()
    assert np.bincount(A.group).tolist() == [600 // groups] * groups
    for part in (same, ~same, d < 2, d > 10):
        expected = means[part].sum()
        assert abs(trips[part].sum() - expected) <= 5 * np.sqrt(2 * expected)
    assert A.nnz == pytest.approx(-np.expm1(-means).sum(), rel=0.04)


LATTICES = {
    "hexagonal": partial(generators.hexagonal_lattice, 4, 8),
    "square": partial(generators.square_lattice, 4, 8),
    "fcc": partial(generators.fcc_lattice, 2),
}
SIZED = LATTICES | {
    "stencil": partial(generators.stencil_lattice, 2),
    "polycrystal": partial(generators.polycrystal, 100, 2, seed=1),
}


@pytest.mark.parametrize("make", LATTICES.values(), ids=LATTICES)
def test_vacancies_are_a_share_of_the_sites(make):
    assert (len(make()), len(make(vacancies=0.25, seed=1))) == (32, 24)


@pytest.mark.parametrize("make", SIZED.values(), ids=SIZED)
def test_the_radius_scales_the_sample(make):
    unit, large = (make(radius=radius, create_using=csr_array) for radius in (0.5, 2))
    assert large.pos == pytest.approx(4 * unit.pos)
    assert np.all(large.radius == 2)
    assert (large != unit).nnz == 0


def test_unequal_grains_differ_tenfold():
    def spread(unequal, seed):
        A = generators.polycrystal(1000, 12, unequal=unequal, seed=seed, create_using=csr_array)
        sizes = np.unique(A.grain, return_counts=True)[1]
        return sizes.max() / sizes.min()

    even, uneven = (np.median([spread(u, seed) for seed in range(9)]) for u in (False, True))
    assert even < 10 < uneven


@pytest.mark.parametrize(
    ("options", "dimensions", "neighbours"),
    [
        ({}, 2, 6),
        ({"dimensions": 3}, 3, 12),
        ({"lattice": "square"}, 2, 4),
        ({"lattice": "diamond"}, 3, 4),
    ],
)
def test_a_polycrystal_has_the_lattice_that_is_asked_for(options, dimensions, neighbours):
    A = generators.polycrystal(300, 1, seed=1, create_using=csr_array, **options)
    assert (A.pos.shape, A.sum(axis=0).max()) == ((300, dimensions), neighbours)


def test_noise_is_the_spread_of_each_coordinate_in_diameters():
    still, hot = (
        generators.polycrystal(1000, 2, noise=noise, radius=2, seed=1, create_using=csr_array).pos
        for noise in (0, 0.03)
    )
    assert np.std(hot - still) == pytest.approx(0.03 * 4, rel=0.1)


@pytest.mark.parametrize("period", [4, (3, 6)])
def test_the_stencils_cells_are_numbered_row_by_row(period):
    A = generators.stencil_lattice(4, period, create_using=csr_array)
    for name, side in zip(["cell", "cell1"], np.ravel(period), strict=False):
        per_row = 4 * np.min(period) // side
        assert np.array_equal(getattr(A, name), A.row // side * per_row + A.column // side)
