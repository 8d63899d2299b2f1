"""Warm starts, and the graph of a whole trajectory."""

from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc

KINDS = [nx.Graph, igraph.Graph, csr_array]


def cliques(*groups):
    return nx.compose_all([nx.empty_graph(12), *map(nx.complete_graph, groups)])


def liquid(seed, kind=csr_array, order=slice(None)):
    """Random points in a box, which can be tiled in many nearly equal ways."""
    positions = np.random.default_rng(seed).random((300, 2)) * 10
    particles = sc.Particles(positions[order], ids=np.arange(1, 301)[order], box=sc.Box([10, 10]))
    return sc.contact_graph(particles, 0.5, create_using=kind)


def shuffled_copies(kind, count):
    return [liquid(0, kind, np.random.default_rng(t).permutation(300)) for t in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_identical_frames_live_throughout(seed):
    frames = [liquid(seed)] * 10
    tracks = sc.track_communities(
        frames, sc.potts_communities, resolution=0.3, seed=seed, warm_start=True
    )
    G = sc.space_time_graph(frames, create_using=csr_array)
    lives = sc.cluster_lifetimes(G, sc.potts_communities(G, 0.3, seed=seed))
    assert set(tracks.lifetimes) == set(lives.lifetime) == {10}
    assert len(lives) == pytest.approx(len(tracks.lifetimes), rel=0.2)
    assert len(lives) > 15


def test_unrelated_frames_share_no_clusters():
    G = sc.space_time_graph([liquid(seed) for seed in range(6)], create_using=csr_array)
    assert sc.cluster_lifetimes(G, sc.potts_communities(G, 0.3, seed=1)).lifetime.mean() < 1.1


def test_inertia_stops_equal_tilings_from_flickering():
    G = sc.generators.hexagonal_lattice(20, 20, periodic=True, create_using=csr_array)
    start = sc.potts_communities(G, 0.05, seed=0)

    def changes(**options):
        found = (sc.potts_communities(G, 0.05, initial=start, seed=s, **options) for s in range(12))
        return sum(sc.compare_partitions(start, labels).vi for labels in found)

    assert changes() < changes(inertia=0) / 3
    frames = [G[order][:, order] for order in (np.arange(400), np.arange(400)[::-1])]
    frames[0].ids, frames[1].ids = np.arange(400), np.arange(400)[::-1]
    cold, warm = (
        sc.track_communities(frames, sc.potts_communities, resolution=0.05, warm_start=w, seed=1)
        for w in (False, True)
    )
    assert len(warm.events) == 0 < len(cold.events)


def test_large_domains_still_merge_and_split_from_a_warm_start():
    whole = nx.grid_2d_graph(24, 12)
    cracked = nx.restricted_view(whole, [], [((11, y), (12, y)) for y in range(1, 12)])
    frames = [cracked] * 2 + [whole] * 2 + [cracked] * 2
    tracks = sc.track_communities(
        frames, sc.potts_communities, resolution=2e-4, warm_start=True, seed=1
    )
    assert tracks.events[["frame", "kind"]].to_numpy().tolist() == [[2, "merge"], [4, "split"]]


@pytest.mark.parametrize("kind", KINDS)
def test_initial_may_lack_new_nodes_and_name_lost_ones(kind):
    def ring(ids):
        angles = np.array(ids) * np.pi / 15
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        return sc.contact_graph(
            sc.Particles(points, ids=np.array(ids) + 100), 0.11, create_using=kind
        )

    G = ring([*range(29, 0, -1)])
    for shift in range(3):  # the ring has three equal tilings by triples
        last = {100 + node: (node + shift) % 30 // 3 for node in range(30) if node != 13 - shift}
        found = sc.potts_communities(G, 0.4, initial=last, seed=1)
        (labels,) = sc.track_communities([found], nodes=[G]).labels
        labels = dict(zip(G.ids, labels, strict=True)) if kind is csr_array else labels
        assert labels[118 - shift] == labels[120 - shift] != labels[121 - shift]
    with pytest.raises(ValueError, match="shares no node"):
        sc.potts_communities(G, 0.4, initial={"stranger": 0})


@pytest.mark.parametrize("kind", KINDS)
def test_the_graph_matches_ids_and_keeps_its_geometry(kind):
    frames = shuffled_copies(kind, 3)
    G = sc.space_time_graph(frames)
    assert G.number_of_edges() == 3 * liquid(0).nnz // 2 + 2 * 300
    assert sc.Box(G.graph["box"]) == sc.Box([10, 10])
    for (a, s), (b, t) in G.edges:
        assert s == t or (a == b and G.nodes[a, s]["x"] == G.nodes[b, t]["x"])
    assert G.nodes[1, 2]["radius"] == 0.5
    everything = np.zeros(900, int)
    history = sc.space_time_graph(frames, create_using=kind)
    assert sc.community_table(history, everything).mean_coordination[0] == pytest.approx(
        liquid(0).nnz / 300
    )


def test_atoms_may_come_and_go():
    frames = [nx.complete_graph(nodes) for nodes in ("abcd", "bcde", "", "abc")]
    G = sc.space_time_graph(frames)
    assert {u for u, v in G.edges if u[1] != v[1]} == {("b", 0), ("c", 0), ("d", 0)}
    assert sc.cluster_lifetimes(G, sc.potts_communities(G, 0.5)).lifetime.tolist() == [4]


@pytest.mark.parametrize("seed", range(6))
def test_the_solve_is_a_local_minimum_of_the_multislice_energy(seed):
    rng, gamma = np.random.default_rng(seed), 0.4
    frames = [nx.gnm_random_graph(8, 12, seed=10 * seed + t) for t in range(4)]
    for frame in frames:
        nx.set_edge_attributes(frame, {e: rng.normal(1, 1) for e in frame.edges}, "weight")
    G = sc.space_time_graph(frames, coupling=0.7)

    def energy(labels):
        total = 0
        for u, v in combinations(G, 2):
            if labels[u] == labels[v] and G.has_edge(u, v):
                total -= G[u][v]["weight"] * (1 if G[u][v]["weight"] > 0 else gamma)
            elif labels[u] == labels[v] and u[1] == v[1]:
                total += gamma
        return total

    found = sc.potts_communities(G, gamma, seed=seed)
    labels = {node: label for label, nodes in enumerate(found) for node in nodes}
    assert sc.potts_energy(G, found, gamma) == pytest.approx(lowest := energy(labels))
    for node in G:
        for label in {-1, *(labels[other] for other in G[node])}:
            assert energy(labels | {node: label}) > lowest - 1e-9


def test_lifetimes_of_clusters_that_regroup():
    early = cliques(range(4), range(4, 8), range(8, 12))
    late = cliques(range(4), range(4, 12, 2), range(5, 12, 2))
    G = sc.space_time_graph([early] * 18 + [late] * 12)
    table = sc.cluster_lifetimes(G, sc.potts_communities(G, 0.5, seed=1))
    assert table["mean_size"].tolist() == [4] * 5
    lives = table[["first_frame", "last_frame", "lifetime"]].to_numpy().tolist()
    assert lives == [[0, 29, 30], [0, 17, 18], [0, 17, 18], [18, 29, 12], [18, 29, 12]]
    assert set(sc.cluster_lifetimes(G, sc.potts_communities(G, seed=1)).mean_size) == {4}
    with pytest.raises(ValueError, match="space-time graph"):
        sc.resolution_scan(G)


def test_a_strong_coupling_smooths_over_a_passing_change():
    usual, odd = cliques(range(6), range(6, 12)), cliques(range(5), range(5, 12))
    for coupling, stays in [(None, False), (10, True)]:
        G = sc.space_time_graph([usual, usual, odd, usual], coupling)
        found = sc.potts_communities(G, 0.5, seed=1)
        assert any({(0, 2), (5, 2)} <= nodes for nodes in found) == stays


def test_the_box_is_that_of_the_first_frame():
    frames = [sc.contact_graph(np.eye(2), 0.5, box=[side, side]) for side in (5, 6)]
    assert sc.Box(sc.space_time_graph(frames).graph["box"]) == sc.Box([5, 5])
