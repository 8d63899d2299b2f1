"""Grains of compounds, of several phases, and of curved sheets."""

import networkx as nx
import numpy as np
import pytest
from benchmarks import structures
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

ase_build = pytest.importorskip("ase.build")

TRIANGULAR = np.array([[1, 0], [0.5, 0.75**0.5]])
#: Each has a cell, and its sites as fractions of that and a height.
PLANE = {
    "triangular": (TRIANGULAR, [(0, 0, 0)]),
    "dense": (0.7 * TRIANGULAR, [(0, 0, 0)]),
    "sparse": (1.4 * TRIANGULAR, [(0, 0, 0)]),
    "square": (np.eye(2), [(0, 0, 0)]),
    "rectangular": (np.diag([1, 1.2]), [(0, 0, 0)]),
    "kagome": (2 * TRIANGULAR, [(0, 0, 0), (0.5, 0, 0), (0, 0.5, 0)]),
    "honeycomb": (3**0.5 * TRIANGULAR, [(0, 0, 0), (1 / 3, 1 / 3, 0)]),
    "sandwich": (1.3 * TRIANGULAR, [(0, 0, 0), (1 / 3, 1 / 3, 0.65), (1 / 3, 1 / 3, -0.65)]),
}


def count(labels):
    return np.count_nonzero(np.bincount(labels) > 1)


def assert_found(labels, planted, core):
    assert count(labels) == planted.max() + 1
    assert adjusted_rand_score(planted[core], labels[core]) > 0.99


def quadrants(names, degrees=(3, 20, 41, 93), side=22):
    """Four square grains with a height for each site, their labels, and their cores."""
    parts = []
    for grain, (right, up) in enumerate([(-1, -1), (1, -1), (1, 1), (-1, 1)]):
        cell, motif = map(np.array, PLANE[names[grain % len(names)]])
        cells = np.indices((100, 100)).reshape(2, -1).T - 50
        sites = np.c_[
            (cells[:, None] + motif[:, :2]).reshape(-1, 2) @ cell, np.tile(motif[:, 2], 10_000)
        ]
        sites = Rotation.from_euler("z", degrees[grain], degrees=True).apply(sites)
        inwards = sites[:, :2] * (right, up)
        parts.append(sites[(inwards > 0.3).all(axis=1) & (inwards < side).all(axis=1)])
    sites = np.concatenate(parts)
    sites += np.random.default_rng(0).normal(0, 0.03, sites.shape)
    return sites, np.repeat(range(4), list(map(len, parts))), abs(sites[:, :2]).min(axis=1) > 4


def tube(n, m, length=60):
    cell = ase_build.nanotube(n, m)
    sites = cell.repeat((1, 1, int(length / cell.cell[2, 2]) + 1)).positions
    sites = sites[sites[:, 2] < length]
    return sites + np.random.default_rng(0).normal(0, 0.04, sites.shape)


@pytest.mark.parametrize("name", ["rutile", "GaN", "graphite", "gallium", "spinel"])
@pytest.mark.parametrize("species", [None, 0])
def test_structures_with_and_without_species(name, species):
    atoms, planted, core = structures.polycrystal(name, 5000, 2)
    assert_found(sc.grain_communities(atoms, species=species, seed=0), planted, core)


@pytest.mark.parametrize("name", ["4H SiC", "garnet"])
def test_long_cells(name):
    atoms, planted, core = structures.polycrystal(name, 10_000, 2)
    assert_found(sc.grain_communities(atoms, seed=0), planted, core)


@pytest.mark.parametrize("name", ["rutile", "GaN", "graphite"])
def test_a_perfect_crystal_is_one_grain(name):
    assert not sc.grain_communities(structures.unit_cell(name).repeat(4), seed=0).any()


def test_a_metal_beside_a_compound():
    atoms, planted, core = structures.polycrystal(["Al", "Al", "Al", "SrTiO3"], 6000)
    assert_found(sc.grain_communities(atoms, seed=0), planted, core)


@pytest.mark.parametrize(
    ("degrees", "min_angle", "expected"), [(2, None, 1), (5, None, 2), (14, 18, 1)]
)
def test_low_angles_in_a_compound(degrees, min_angle, expected):
    turns = Rotation.from_rotvec(np.outer([0, degrees], [1, 2, 2]) / 3, degrees=True)
    atoms, *_ = structures.polycrystal("rutile", 5000, 2, turns=turns)
    assert count(sc.grain_communities(atoms, min_angle=min_angle, seed=0)) == expected


def test_species_tell_the_variants_of_an_ordered_alloy_apart():
    turns = Rotation.from_euler("zx", [[45, 0], [45, 90]], degrees=True)
    atoms, planted, core = structures.polycrystal("FePt", 4000, 2, turns=turns)
    assert_found(sc.grain_communities(atoms, seed=0), planted, core)
    assert count(sc.grain_communities(atoms, species=0, seed=0)) == 1


@pytest.mark.parametrize(("name", "host"), [("Al", "Al"), ("SrTiO3", "Sr")])
def test_species_at_random_do_no_harm(name, host):
    atoms, planted, core = structures.polycrystal(name, 4000, 2)
    solute = (atoms.types == host) & (np.random.default_rng(0).random(len(atoms)) < 0.4)
    labels = sc.grain_communities(atoms, species=np.where(solute, "X", atoms.types), seed=0)
    assert_found(labels, planted, core)


def test_one_species_may_be_molten():
    atoms, planted, core = structures.polycrystal("SrTiO3", 6000, 2)
    molten = atoms.types == "O"
    atoms.positions[molten] += np.random.default_rng(0).normal(0, 1, (molten.sum(), 3))
    assert_found(sc.grain_communities(atoms, seed=0), planted, core)


def test_a_compound_in_its_melt():
    atoms = structures.unit_cell("rutile").repeat((10, 10, 15))
    radii = np.linalg.norm(atoms.positions - atoms.positions.mean(axis=0), axis=1)
    noise = np.where(radii < 12, 0.07, 0.9)[:, None]
    atoms.positions += noise * np.random.default_rng(0).normal(size=(len(atoms), 3))
    labels = sc.grain_communities(atoms, seed=0)
    assert count(labels) == 1
    assert not labels[radii < 8].any()
    assert labels[radii > 16].all()


def test_ways_to_give_species():
    atoms, *_ = structures.polycrystal("FePt", 1500, 2)
    labels = sc.grain_communities(atoms, seed=0)
    bare = sc.Particles(atoms.positions, box=atoms.box, columns={"element": atoms.types})
    assert np.array_equal(sc.grain_communities(bare, species="element", seed=0), labels)
    G = nx.empty_graph(len(atoms))
    nx.set_node_attributes(G, dict(enumerate(atoms.types)), "element")
    for species in ("element", dict(G.nodes(data="element")), atoms.types):
        found = sc.grain_communities(G, species=species, pos=atoms.positions, box=atoms.box, seed=0)
        assert found[0] == set(np.flatnonzero(labels == 0))
    with pytest.raises(ValueError, match="no column 'kind'"):
        sc.grain_communities(bare, species="kind")
    with pytest.raises(ValueError, match="2 species for"):
        sc.grain_communities(bare, species=[1, 2])


@pytest.mark.parametrize(
    "names",
    [["triangular", other] for other in ("square", "dense", "sparse")]
    + [["rectangular"], ["kagome"]],
)
def test_phases_in_2d(names):
    sites, planted, core = quadrants(names)  # the last is at right angles to the first
    assert_found(sc.grain_communities(sites[:, :2], seed=0), planted, core)


@pytest.mark.parametrize("name", ["honeycomb", "kagome", "sandwich"])
@pytest.mark.parametrize("shape", ["rolled", "wavy"])
def test_curved_sheets(name, shape):
    sites, planted, core = quadrants([name])
    x, y, z = sites.T
    if shape == "rolled":
        sites = np.c_[(12 + z) * np.cos(x / 12), (12 + z) * np.sin(x / 12), y]
    else:
        sites = np.c_[x, y, z + 2 * np.sin(x / 6) * np.cos(y / 7)]
    assert_found(sc.grain_communities(sites, seed=0), planted, core)


@pytest.mark.parametrize("chirality", [(5, 5), (9, 0), (12, 5)])
def test_a_nanotube_is_one_grain(chirality):
    assert not sc.grain_communities(Rotation.random(rng=0).apply(tube(*chirality)), seed=0).any()


@pytest.mark.parametrize(("other", "shift"), [((17, 0), 60.5), ((26, 0), 0)])
def test_tubes_end_to_end_or_one_within_the_other(other, shift):
    first, second = tube(10, 10), tube(*other) + np.array([0, 0, shift])
    planted = np.repeat([0, 1], [len(first), len(second)])
    sites = np.r_[first, second]
    assert_found(sc.grain_communities(sites, seed=0), planted, abs(sites[:, 2] - 60) > 4)


def test_a_layer_whose_cell_is_turned():
    sheet = ase_build.graphene(vacuum=10).repeat((12, 12, 1))
    sheet.rotate(90, "x", rotate_cell=True)
    assert not sc.grain_communities(sheet, seed=0).any()


@pytest.mark.parametrize("name", ["ice", "graphene_300K"])
def test_simulated_crystals(real_data, name):
    sample = np.load(real_data / "crystals" / f"{name}.npz")
    labels = sc.grain_communities(sample["positions"], box=sample["box"], seed=0)
    assert_found(labels, sample["labels"], sample["core"])
