"""`n_communities`, `min_size` and `max_size`."""

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import random_graph
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc
from nx_spatialcomm.detect.constraints import balance

GRAPHS = {
    "lattice": nx.grid_2d_graph(12, 12),
    "karate": nx.karate_club_graph(),
    "clique": nx.complete_graph(24),
    "path": nx.path_graph(60),
    "hubs": nx.barabasi_albert_graph(120, 3, seed=1),
}
each_graph = pytest.mark.parametrize("G", GRAPHS.values(), ids=GRAPHS)


def sizes_of_connected(G, communities):
    assert nx.community.is_partition(G, communities)
    attractive = nx.empty_graph(G)
    attractive.add_edges_from((u, v) for u, v, w in G.edges(data="weight", default=1) if w > 0)
    assert all(nx.is_connected(attractive.subgraph(community)) for community in communities)
    return list(map(len, communities))


@each_graph
@pytest.mark.parametrize("model", ["absolute", "constant", "modularity"])
def test_the_number_is_exact(G, model):
    for k in (1, 2, 3, 7, len(G) // 2, len(G)):
        found = sc.potts_communities(G, n_communities=k, model=model, seed=k)
        assert len(sizes_of_connected(G, found)) == k


@each_graph
@pytest.mark.parametrize("resolution", [0, 0.02, 3])
def test_sizes_are_within_bounds(G, resolution):
    for least, most in [(5, None), (None, 6), (None, 1), (4, 7)]:
        found = sc.potts_communities(G, resolution, min_size=least, max_size=most, seed=1)
        sizes = sizes_of_connected(G, found)
        assert sizes == sorted(sizes, reverse=True)
        assert (least or 1) <= sizes[-1] <= sizes[0] <= (most or len(G))


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(0, 8), st.sampled_from(["absolute", "constant"]))
def test_signed_graphs_are_held_together_by_attraction(seed, extra, model):
    G = nx.Graph(random_graph(seed, 40))
    pieces = len(sc.potts_communities(G, 0))
    found = sc.potts_communities(G, n_communities=min(pieces + extra, 40), model=model, seed=seed)
    assert len(sizes_of_connected(G, found)) == min(pieces + extra, 40)
    assert sizes_of_connected(G, sc.potts_communities(G, 0.01, model=model, max_size=5))[0] <= 5


@pytest.mark.parametrize("bound", ["min_size", "max_size"])
def test_a_lattice_is_cut_into_equal_parts(bound):
    G = GRAPHS["lattice"]
    found = sc.potts_communities(G, n_communities=4, seed=1, **{bound: 36})
    assert sizes_of_connected(G, found) == [36] * 4
    assert nx.community.modularity(G, found) > 0.55  # quadrants have 0.66


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_number_gives_the_planted_communities(seed):
    A = sc.generators.polycrystal(3000, 8, seed=seed, create_using=csr_array)
    found = sc.potts_communities(A, n_communities=len(set(A.grain)), seed=seed)
    assert adjusted_rand_score(A.grain, found) > 0.98
    G = sc.generators.nested_hierarchy(seed=seed)
    for name, k in zip(G.nodes[0], (5, 16), strict=True):
        found = sc.potts_communities(G, n_communities=k, seed=seed)
        # Now and then a node draws more links to another group, which costs 0.05 bits.
        assert sc.compare_partitions(found, dict(G.nodes(data=name))).vi < 0.12


def test_a_shed_leaf_does_not_count_as_a_community():
    found = sc.potts_communities(GRAPHS["karate"], n_communities=3, weight=None, seed=1)
    assert len(found[-1]) > 2


def test_bounds_that_hold_already_change_nothing():
    G = nx.ring_of_cliques(6, 5)
    assert sc.potts_communities(G, min_size=5, max_size=5) == sc.potts_communities(G)


def test_a_small_community_joins_where_it_costs_least():
    G = nx.disjoint_union_all([nx.complete_graph(n) for n in (6, 6, 3)])
    G.add_edges_from([(12, 0), (13, 6), (14, 7)])
    assert sc.potts_communities(G, 1, min_size=4) == [set(range(6, 15)), set(range(6))]


def test_rattlers_stay_apart_and_are_not_counted():
    G = nx.disjoint_union(nx.ring_of_cliques(4, 5), nx.empty_graph(3))
    with pytest.raises(ValueError, match=r"4 pieces\. Give min_size"):
        sc.potts_communities(G, n_communities=2)
    found = sc.potts_communities(G, n_communities=4, min_size=2)
    assert list(map(len, found)) == [5, 5, 5, 5, 1, 1, 1]


def test_igraph_quality_is_the_energy_of_the_bounded_partition():
    g = igraph.Graph.Lattice([8, 8])
    found = sc.potts_communities(g, 0.01, max_size=9, seed=1)
    assert np.max(found.sizes()) <= 9
    assert found.quality == pytest.approx(sc.potts_energy(g, found, 0.01))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_size": 5, "max_size": 4}, "above max_size"),
        ({"n_communities": 11}, "at most 10"),
        ({"n_communities": 0}, "at least 1"),
        ({"n_communities": 3, "min_size": 4}, "at most 2 with min_size=4"),
        ({"n_communities": 3, "max_size": 3}, "at least 4 with max_size=3"),
        ({"min_size": 11}, "only 10 nodes"),
        ({"min_size": 6, "max_size": 7}, "cannot be shared"),
        ({"resolution": 1, "min_size": 2, "max_size": 5}, "found no connected"),
        ({"n_communities": 2, "resolution": 1}, "each set the scale"),
        ({"max_size": 2, "temperature": 1}, "cannot be combined"),
        ({"min_size": 2, "fixed": {0: 0}}, "cannot be combined"),
    ],
)
def test_a_contradictory_request_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        sc.potts_communities(nx.star_graph(9), **options)


def test_a_peninsula_of_a_graph_with_hubs_is_not_one_of_two_communities():
    halves = [nx.barabasi_albert_graph(150, 3, seed=seed) for seed in range(2)]
    G = nx.disjoint_union_all([*halves, nx.complete_graph(8)])
    G.add_edges_from([(0, 300), *((v, 150 + 7 * v % 150) for v in range(0, 150, 2))])
    found = sc.choose_level(G, n_communities=2, seed=1)
    assert len(found.communities[1]) > 130
    assert found.agreement > 0.8


def test_the_least_hostile_pieces_share_a_community():
    rng, G = np.random.default_rng(1), nx.disjoint_union_all([nx.complete_graph(3)] * 30)
    for u, v in rng.integers(90, size=(300, 2)).tolist():
        if u // 3 != v // 3:
            G.add_edge(u, v, weight=-0.1 if (u < 45) == (v < 45) else -1)
    found = sc.potts_communities(G, n_communities=2, seed=1)
    assert sorted(map(sorted, found)) == [list(range(45)), list(range(45, 90))]
    for number in (1, 7, 29):
        assert len(sc.potts_communities(G, n_communities=number, seed=1)) == number


def test_a_hopeless_request_around_a_hub_takes_few_attempts(monkeypatch):
    attempts, spare_nodes = [], balance._spare_nodes
    monkeypatch.setattr(balance, "_spare_nodes", lambda *a: attempts.append(1) or spare_nodes(*a))
    with pytest.raises(ValueError, match="found no connected"):
        sc.potts_communities(nx.star_graph(3000), 0.1, min_size=10, max_size=30)
    assert len(attempts) < 60
