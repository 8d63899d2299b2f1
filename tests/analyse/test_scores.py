import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    GRAPH_TYPES,
    as_type,
    dense_energy,
    dense_geometric_modularity,
    pair_energies,
    random_graph,
)
from scipy.spatial.transform import Rotation
from sklearn import metrics

import nx_spatialcomm as sc

seeds = st.integers(0, 2**32)
WORKED_POSITIONS = [(0, 0), (1, 0), (0.5, 0.866), (2, 0), (1.52, 0.88), (3, 0)]


def placed_graph(seed, dimensions):
    rng = np.random.default_rng(seed)
    G = random_graph(seed, 40)
    G.remove_edges_from(list(nx.selfloop_edges(G)))
    return (
        G,
        rng.uniform(0, 4, (40, dimensions)),
        rng.uniform(0.2, 0.8, 40),
        rng.integers(5, size=40),
    )


@pytest.mark.parametrize("kind", GRAPH_TYPES)
@pytest.mark.parametrize(
    ("labels", "modularity", "energy"),
    [([0, 0, 0, 1, 2, 1], 1 / 2, -4), ([0] * 6, 7 / 30, 0), ([0, 0, 0, 0, 1, 2], 9 / 10, -3)],
)
def test_worked_case(kind, labels, modularity, energy):
    G = nx.empty_graph(6)
    G.add_edges_from([(0, 1), (0, 2), (1, 2), (1, 3), (3, 5)])
    G = as_type(G, kind)
    Q = sc.geometric_modularity(G, labels, pos=WORKED_POSITIONS, radius=0.5)
    assert pytest.approx(modularity) == Q
    assert sc.potts_energy(G, labels, 0.5) == pytest.approx(energy)


@given(seeds, st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]))
def test_energy_equals_the_dense_formula_for_every_graph_type(seed, cls):
    G = random_graph(seed, 25, create_using=cls)
    labels = np.random.default_rng(seed).integers(4, size=25)
    expected = dense_energy(pair_energies(G, 0.3, 0.7), labels)
    for kind in GRAPH_TYPES:
        energy = sc.potts_energy(as_type(G, kind), labels, 0.3, missing_weight=0.7)
        assert energy == pytest.approx(expected)


def test_energy_is_the_constant_potts_model_of_igraph():
    g, gamma = igraph.Graph.Famous("Zachary"), 0.25
    found = g.community_leiden("CPM", resolution=gamma / (1 + gamma))
    inside = g.ecount() - sum(found.crossing())
    pairs = sum(size * (size - 1) / 2 for size in found.sizes())
    assert sc.potts_energy(g, found, gamma) == pytest.approx(gamma * pairs - (1 + gamma) * inside)


@given(seeds, st.sampled_from([2, 3]), st.sampled_from([None, 4.0]), st.sampled_from(GRAPH_TYPES))
def test_geometric_modularity_equals_the_dense_formula(seed, dimensions, side, kind):
    G, positions, radii, labels = placed_graph(seed, dimensions)
    box = side and [side] * dimensions
    vectors = np.array([positions[u] - positions[v] for u, v in G.edges])
    median = np.median(np.linalg.norm(vectors - (side or 0) * np.rint(vectors / 4), axis=1))
    for options, limits in [
        ({"radius": radii}, 1.05 * np.add.outer(radii, radii)),
        ({"cutoff": 1.3}, 1.3),
        ({}, 1.05 * median),
    ]:
        Q = sc.geometric_modularity(as_type(G, kind), labels, pos=positions, box=box, **options)
        assert pytest.approx(dense_geometric_modularity(G, positions, limits, labels, side)) == Q


@given(seeds, st.sampled_from([1e-10, 1, 1e7]))
def test_scores_ignore_names_rotation_translation_and_units(seed, unit):
    G, positions, radii, labels = placed_graph(seed, 3)
    order = np.random.default_rng(seed).permutation(40)
    H = nx.empty_graph([f"n{v}" for v in order])
    H.add_weighted_edges_from((f"n{u}", f"n{v}", w) for u, v, w in G.edges(data="weight"))
    moved = unit * (Rotation.random(random_state=seed % 2**32).apply(positions) + 17)
    renamed = {f"n{v}": "abcde"[labels[v]] for v in G}
    assert sc.potts_energy(H, renamed, 0.2) == pytest.approx(sc.potts_energy(G, labels, 0.2))
    assert sc.geometric_modularity(
        H, renamed, pos=moved[order], radius=unit * radii[order]
    ) == pytest.approx(sc.geometric_modularity(G, labels, pos=positions, radius=radii))


def test_a_pair_exactly_at_the_cutoff_is_not_near():
    G, line = nx.path_graph(4), [[0, 0], [1, 0], [2, 0], [3, 0]]
    G.add_edge(1, 3)
    at, below = (sc.geometric_modularity(G, [0] * 4, pos=line, cutoff=c) for c in (2, 1.5))
    assert at == below > sc.geometric_modularity(G, [0] * 4, pos=line, cutoff=2.001)


def test_geometry_comes_in_every_documented_form():
    G, positions, radii, labels = placed_graph(1, 2)
    expected = sc.geometric_modularity(G, labels, pos=positions, radius=radii)
    for v in G:
        x, y = positions[v].tolist()
        G.nodes[v].update(x=repr(x), y=repr(y), radius=radii[v], at=(x, y), east=x, north=y)
    for pos in (None, "at", ("east", "north"), dict(enumerate(positions))):
        assert sc.geometric_modularity(G, labels, pos=pos) == expected
    layout = igraph.Layout(positions.tolist())
    assert sc.geometric_modularity(as_type(G, "igraph"), labels, pos=layout) == expected


@given(seeds, st.integers(1, 60), st.integers(1, 9), st.integers(1, 9))
def test_information_agrees_with_scikit_learn(seed, n, first_count, second_count):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(first_count, size=n), rng.integers(second_count, size=n)
    bits = [metrics.mutual_info_score(x, y) / np.log(2) for x, y in [(a, b), (a, a), (b, b)]]
    found = sc.compare_partitions(a, dict(enumerate(b)))
    assert [found.mutual_information, *found.entropies] == pytest.approx(bits, abs=1e-9)
    assert found.vi == pytest.approx(bits[1] + bits[2] - 2 * bits[0], abs=1e-9)
    assert found.nmi == pytest.approx(metrics.normalized_mutual_info_score(a, b), abs=1e-9)


def test_community_table_across_periodic_boundaries():
    G = sc.contact_graph([[9.5, 9.5], [0.5, 9.5], [0.5, 0.5], [5, 5]], 0.5, box=[10, 10])
    nx.set_edge_attributes(G, {(0, 1): 2.0, (1, 2): 4.0}, "force")
    table = sc.community_table(G, [{0, 1, 2}, {3}])
    expected = [3, 1 / 6, 10 - 1 / 6, 2 / 3, 4 / 3, 3]
    names = ["size", "x", "y", "radius_of_gyration", "mean_coordination", "mean_force"]
    assert table.loc[0, names].tolist() == pytest.approx(expected)
    assert np.isnan(table.loc[1, "mean_force"])
