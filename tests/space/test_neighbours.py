from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

import nx_spatialcomm as sc
from nx_spatialcomm import Box
from nx_spatialcomm.generators.crystals import CRYSTALS
from nx_spatialcomm.space.nearest import nearest_neighbours
from nx_spatialcomm.space.neighbours import neighbour_pairs


def nearest_distances(positions, box, images=3):
    vectors = positions[:, None] - positions[None]
    if box is None:
        return np.linalg.norm(vectors, axis=-1)
    vectors -= (np.rint(vectors @ np.linalg.inv(box.cell)) * box.periodic) @ box.cell
    steps = product(*[range(-images, images + 1) if wraps else [0] for wraps in box.periodic])
    return np.min(
        [np.linalg.norm(vectors + np.array(s) @ box.cell, axis=-1) for s in steps], axis=0
    )


def assert_matches_brute_force(positions, reach, box=None):
    distances = nearest_distances(positions, box)
    reaches = np.broadcast_to(reach, len(positions))
    expected = np.argwhere(np.triu(distances <= reaches[:, None] + reaches, 1))
    first, second, found = neighbour_pairs(positions, reach, box)
    assert sorted(np.sort([first, second], axis=0).T.tolist()) == expected.tolist()
    np.testing.assert_allclose(found, distances[first, second], rtol=1e-6)


def random_box(rng, dimensions, tilt):
    lengths = rng.uniform(1, 2, dimensions)
    cell = np.diag(lengths) + np.tril(rng.choice([-tilt, tilt], (dimensions,) * 2), -1) * lengths
    return Box(cell, rng.random(dimensions) < 0.7, rng.normal(size=dimensions))


@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 3]),
    st.sampled_from([0, 0.2, 0.5]),
    st.sampled_from([0.05, 0.2, 0.45, 0.8]),
    st.booleans(),
)
def test_equals_brute_force_in_any_box(seed, dimensions, tilt, reach, mixed):
    rng = np.random.default_rng(seed)
    box = random_box(rng, dimensions, tilt)
    fractions = rng.random((30, dimensions)) + rng.integers(-3, 4, (30, dimensions)) * box.periodic
    positions = fractions @ box.cell + box.origin
    assert_matches_brute_force(positions, reach * rng.random(30) if mixed else reach, box)


@given(st.integers(0, 2**32), st.sampled_from([2, 3]), st.sampled_from([0, 0.5, 1.3]))
def test_minimum_image_is_the_nearest(seed, dimensions, tilt):
    rng = np.random.default_rng(seed)
    box = random_box(rng, dimensions, tilt)
    positions = rng.random((8, dimensions)) @ box.cell
    shortest = box.minimum_image(positions[:, None] - positions[None])
    expected = nearest_distances(positions, box, images=5)
    np.testing.assert_allclose(np.linalg.norm(shortest, axis=-1), expected, atol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("oddity", ["giant", "far", "tiny units", "points", "needle", "dense spot"])
def test_awkward_samples(dimensions, oddity):
    positions = np.random.default_rng(1).random((600, dimensions))
    reach = np.full(600, 0.04)
    if oddity == "giant":
        reach[5] *= 100
    elif oddity == "far":
        positions[5] = -1e9
    elif oddity == "tiny units":
        positions, reach = positions * 1e-10, reach * 1e-10
    elif oddity == "points":
        reach[:300], positions[1] = 0, positions[0]
    elif oddity == "needle":
        positions[:, 0] *= 40
    else:
        positions[:400] *= 0.01
    assert_matches_brute_force(positions, reach)


def test_a_hair_outside_the_box():
    positions = np.array([[-1e-17, 0.5], [0.95, 0.5], [0.05, 0.5], [1.0, 0.55], [0.5, 0.5]])
    assert_matches_brute_force(positions, 0.04, Box([1, 1]))


def test_many_particles_equal_a_kd_tree_on_any_number_of_threads():
    positions = np.random.default_rng(2).random((200_000, 3))
    expected = cKDTree(positions, boxsize=1).query_pairs(0.02, output_type="ndarray")
    for workers in (1, 2):
        first, second = np.sort(neighbour_pairs(positions, 0.01, Box([1, 1, 1]), workers)[:2], 0)
        keys = np.sort(first.astype(np.int64) * 200_000 + second)
        assert np.array_equal(keys, np.sort(expected[:, 0] * 200_000 + expected[:, 1]))


def test_refuses_too_many_pairs():
    with pytest.raises(ValueError, match="the limit is 500,000,000"):
        neighbour_pairs(np.random.default_rng(0).random((100_000, 2)), 1.0)


def test_refuses_a_cutoff_far_past_a_tilted_box():
    with pytest.raises(ValueError, match="the limit is 4 times"):
        neighbour_pairs(np.zeros((2, 2)), 10.0, Box([[1, 0], [0.5, 1]]))


def test_one_huge_particle_in_a_periodic_box():
    positions, reach = np.random.default_rng(3).random((8000, 3)), np.full(8000, 0.01)
    reach[7] = 0.6
    first, second, _ = neighbour_pairs(positions, reach, Box([1, 1, 1]))
    tree = cKDTree(positions, boxsize=1)
    expected = tree.query_pairs(0.02) | {
        (min(i, 7), max(i, 7)) for i in tree.query_ball_point(positions[7], 0.61) if i != 7
    }
    assert sorted(map(tuple, np.sort([first, second], axis=0).T)) == sorted(expected)


@given(st.integers(0, 2**32), st.sampled_from([2, 3]), st.sampled_from([1, 4, 20]), st.booleans())
def test_k_nearest_equal_brute_force(seed, dimensions, k, boxed):
    rng = np.random.default_rng(seed)
    box = random_box(rng, dimensions, 0.3) if boxed else None
    positions = rng.random((25, dimensions)) ** 3
    closest = np.argsort(nearest_distances(positions, box), axis=1)[:, 1 : k + 1]
    expected = {frozenset((i, j)) for i, row in enumerate(closest) for j in row}
    assert set(map(frozenset, sc.neighbour_graph(positions, k=k, box=box).edges)) == expected


@pytest.mark.parametrize("scale", [1e-10, 1.0])
@pytest.mark.parametrize("noise", [0, 0.04])
@pytest.mark.parametrize(
    ("lattice", "count"),
    [("triangular", 6), ("square", 4), ("fcc", 12), ("hcp", 12), ("bcc", 14), ("diamond", 4)],
)
@pytest.mark.parametrize("radius", [3.2, 8])
def test_first_shell_of_a_crystallite(lattice, count, noise, scale, radius):
    sites = CRYSTALS[lattice].ball(radius)
    G = sc.neighbour_graph(scale * np.random.default_rng(0).normal(sites, noise))
    inner = np.flatnonzero(np.linalg.norm(sites, axis=1) < radius - 1.2)
    # One stretched bond miscounts two particles, which is many in a small crystallite.
    assert sum(G.degree[i] != count for i in inner) <= (max(2, 0.03 * len(inner)) if noise else 0)


def test_first_shell_in_a_tilted_box():
    cell = np.array([[1, 0], [0.5, 0.75**0.5]])
    G = sc.neighbour_graph(np.indices((7, 7)).reshape(2, -1).T @ cell, box=7 * cell)
    assert {degree for _, degree in G.degree} == {6}
    assert 1 < G.graph["cutoff"] < 3**0.5


def test_first_shell_of_a_crystal_in_its_vapour():
    sites = CRYSTALS["triangular"].ball(10)
    vapour = np.random.default_rng(0).uniform(-150, 150, (4 * len(sites), 2))
    assert 1 < sc.neighbour_graph(np.concatenate([sites, vapour])).graph["cutoff"] < 3**0.5


def test_first_shell_counts_from_surfaces():
    sites = CRYSTALS["triangular"].ball(20)
    sites = sites[np.linalg.norm(sites, axis=1) > 8.5]
    particles = sc.Particles(np.r_[[[0, 0]], sites], np.r_[8, np.full(len(sites), 0.5)])
    G, distances = sc.neighbour_graph(particles), np.linalg.norm(particles.positions, axis=1)
    assert set(np.flatnonzero(distances < 8.8)) - {0} <= set(G[0])
    assert distances[list(G[0])].max() < 9
    assert max(degree for node, degree in G.degree if node) <= 7


def test_neighbours_across_the_date_line():
    places = [(179.9, 0), (-179.9, 0), (170, 0), (169, 0)]
    G = sc.neighbour_graph(places, k=1, box="geographic")
    assert sorted(G.edges) == [(0, 1), (2, 3)]
    with pytest.raises(ValueError, match="needs at least 5 particles"):
        sc.neighbour_graph(places, k=4)


@given(st.integers(0, 2**32), st.sampled_from([2, 3]), st.sampled_from([0, 0.5, 2.3]))
def test_the_nearest_of_some_equal_brute_force(seed, dimensions, tilt):
    rng = np.random.default_rng(seed)
    box = random_box(rng, dimensions, tilt)
    positions, which = rng.random((70, dimensions)) ** 4, rng.integers(0, 70, 9, np.int32)
    positions[:35:2] = positions[1]
    distances = np.linalg.norm(box.minimum_image(positions[which, None] - positions), axis=-1)
    found = nearest_neighbours(positions, 40, box, which)
    assert found.distances == pytest.approx(np.sort(distances)[:, 1:41])
    assert found.distances == pytest.approx(np.take_along_axis(distances, found.indices, 1))
    assert all(len({i, *row}) == 41 for i, row in zip(which, found.indices, strict=True))


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_shell_of_clustered_points_follows_their_density(dimensions):
    rng = np.random.default_rng(0)
    positions = rng.normal(size=(5000, dimensions)) * rng.lognormal(0, 2, (5000, 1))
    A = sc.neighbour_graph(positions, create_using=csr_array)
    assert not hasattr(A, "cutoff")
    outwards = np.diff(A.indptr)[np.argsort(np.linalg.norm(positions, axis=1))]
    assert outwards.reshape(5, -1).mean(axis=1) == pytest.approx(6 * (dimensions - 1), rel=0.25)
    assert outwards.max() < 36


@pytest.mark.parametrize(("lattice", "count"), [("square", 4), ("fcc", 12), ("diamond", 4)])
@pytest.mark.parametrize("scale", [0.3, 3])
def test_two_solids_of_different_spacing_each_have_their_shell(lattice, count, scale):
    radius = 14 if lattice == "square" else 6
    sites = CRYSTALS[lattice].ball(radius)
    A = sc.neighbour_graph(np.r_[sites, scale * sites + 100], create_using=csr_array)
    inner = np.tile(np.linalg.norm(sites, axis=1) < radius - 2, 2)
    assert set(np.diff(A.indptr)[inner]) == {count}


def test_rows_at_one_place_are_not_all_joined_to_each_other():
    sites = CRYSTALS["fcc"].ball(8)
    centre = np.linalg.norm(sites, axis=1).argmin()
    A = sc.neighbour_graph(np.r_[sites, np.tile(sites[centre], (400, 1))], create_using=csr_array)
    degrees = np.diff(A.indptr)
    assert set(degrees[len(sites) :]) == {13}
    assert set(degrees[: len(sites)][np.linalg.norm(sites, axis=1) < 6]) == {12, 412}
