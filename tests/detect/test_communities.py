import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    GRAPH_TYPES,
    all_energies,
    all_partitions,
    as_type,
    assert_local_minimum,
    dense_energy,
    labels_of,
    modularity_energies,
    pair_energies,
    random_graph,
)
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

seeds = st.integers(0, 2**32)


def test_karate_club_has_a_few_communities_by_default():
    for seed in range(5):
        for weight in ("weight", None):
            found = sc.potts_communities(nx.karate_club_graph(), weight=weight, seed=seed)
            assert 2 <= len(found) <= 6


def test_karate_club_reaches_its_best_known_energy():
    G = nx.karate_club_graph()
    for trials, least in [(1, 95), (3, 100)]:
        found = (sc.potts_communities(G, 0.1, trials=trials, seed=seed) for seed in range(100))
        assert sum(sc.potts_energy(G, partition, 0.1) < -188.499 for partition in found) >= least


def test_seeds_differ():
    G = nx.cycle_graph(30)
    assert len({str(sc.potts_communities(G, 0.1, seed=seed)) for seed in range(20)}) > 1


def test_a_hostile_pair_is_kept_apart():
    G = nx.Graph([(0, 1), (1, 2), (0, 2, {"weight": -5})])
    clustering = sc.potts_communities(as_type(nx.Graph(nx.to_numpy_array(G)), "igraph"), 1)
    assert clustering.membership[0] != clustering.membership[2]
    assert "2 clusters" in str(clustering)
    assert clustering.quality == sc.potts_energy(G, clustering.membership, 1) == -1


@given(seeds, st.sampled_from([0.01, 0.3]))
def test_a_start_is_never_made_worse(seed, gamma):
    G = random_graph(seed, 80)
    start = sc.potts_communities(G, gamma, effort=3, seed=seed)
    again = sc.potts_communities(G, gamma, initial=start, seed=seed + 1)
    assert sc.potts_energy(G, again, gamma) <= sc.potts_energy(G, start, gamma) + 1e-9
    assert_local_minimum(pair_energies(G, gamma), labels_of(again, G))


@pytest.mark.parametrize("gamma", [0, 0.1])
def test_separate_triangles_come_apart(gamma):
    G = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    assert sc.potts_communities(G, gamma, initial=[0] * 6) == [{0, 1, 2}, {3, 4, 5}]


@given(seeds, st.sampled_from(GRAPH_TYPES), st.booleans())
def test_fixed_nodes_keep_their_company(seed, kind, as_dict):
    G, start = random_graph(seed, 40), np.random.default_rng(seed).integers(3, size=40)
    options = {"initial": start, "fixed": range(8)}
    if as_dict:
        options = {"fixed": dict(enumerate(start[:8]))}
    labels = labels_of(sc.potts_communities(as_type(G, kind), 0.2, seed=seed, **options), G)
    assert sc.compare_partitions(labels[:8], start[:8]).vi == 0
    assert_local_minimum(pair_energies(G, 0.2), labels, free=slice(8, None))


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_the_unit_of_weight_changes_nothing(scale):
    A = nx.to_scipy_sparse_array(nx.karate_club_graph())
    scaled = sc.potts_communities(A * scale, 0.3, missing_weight=scale, seed=1)
    assert np.array_equal(scaled, sc.potts_communities(A, 0.3, seed=1))
    assert np.array_equal(sc.potts_communities(A * scale, seed=1), sc.potts_communities(A, seed=1))


@pytest.mark.parametrize(("seed", "grains"), [(1, 12), (2, 25)])
def test_polycrystal_grains_are_found(seed, grains):
    A = sc.generators.polycrystal(9000, grains, seed=seed, create_using=csr_array)
    assert adjusted_rand_score(A.grain, sc.potts_communities(A, seed=seed)) > 0.99
    found = sc.geometric_communities(A, min_size=10, seed=seed)
    assert adjusted_rand_score(A.grain, found) > 0.99


def test_geometric_communities_reach_the_exhaustive_maximum():
    partitions = all_partitions(7)
    for seed in range(5):
        G = sc.contact_graph(np.random.default_rng(seed).uniform(0, 2.2, (7, 2)), 0.5)
        best = max(sc.geometric_modularity(G, row, cutoff=1.5) for row in partitions)
        found = sc.geometric_communities(G, cutoff=1.5, seed=seed)
        assert sc.geometric_modularity(G, found, cutoff=1.5) == pytest.approx(best)


def test_a_perfect_crystal_is_one_community():
    assert len(sc.geometric_communities(sc.generators.hexagonal_lattice(8, 8, periodic=True))) == 1
    assert len(sc.geometric_communities(sc.generators.fcc_lattice(3, periodic=True))) == 1


def test_force_chains_minimise_their_energy():
    partitions = all_partitions(8)
    for seed in range(10):
        G = nx.gnp_random_graph(8, 0.5, seed)
        forces = np.random.default_rng(seed).exponential(size=G.number_of_edges())
        nx.set_edge_attributes(G, dict(zip(G.edges, forces, strict=True)), "force")
        energies = forces.mean() * nx.to_numpy_array(G) - nx.to_numpy_array(G, weight="force")
        found = dense_energy(energies, labels_of(sc.force_chains(G, seed=seed), G))
        assert found == pytest.approx(all_energies(energies, partitions).min())


@given(seeds)
def test_overlaps_hold_exactly_the_nodes_that_gain(seed):
    G = random_graph(seed, 30)
    disjoint, energies = sc.potts_communities(G, 0.2, seed=seed), pair_energies(G, 0.2)
    for core, cover in zip(disjoint, sc.overlapping_communities(G, disjoint, 0.2), strict=True):
        within = energies[:, list(cover)].sum(axis=1)
        assert core <= cover
        assert all(within[v] < 1e-9 for v in cover - core)
        assert all(within[v] > -1e-9 for v in G.nodes - cover)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_overlaps_under_modularity_hold_exactly_the_nodes_that_gain(kind):
    G = kind(nx.scale_free_graph(400, seed=1))
    G.remove_edges_from(list(nx.selfloop_edges(G)))
    disjoint, energies = sc.potts_communities(G, 2, model="modularity"), modularity_energies(G, 1)
    covers = sc.overlapping_communities(G, disjoint, 1, model="modularity")
    assert sum(map(len, covers)) > len(G)
    for core, cover in zip(disjoint, covers, strict=True):
        within = energies[:, list(cover)].sum(axis=1)
        assert within[list(cover - core)].max(initial=0) < 1e-9
        assert within[list(G.nodes - cover)].min(initial=0) > -1e-9


def test_the_resolution_of_chains_hardly_depends_on_the_seed(real_data):
    spheres = sc.read_particles(real_data / "granular/liggghts_compress4000.liggghts")
    G = sc.read_contacts(real_data / "granular/liggghts_pair4000.txt", spheres)
    assert np.ptp([sc.chain_resolution(G, seed=seed) for seed in range(4)]) < 0.15


def test_confidence_is_low_only_for_a_node_that_could_go_either_way():
    G = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(5))
    G.add_edges_from((10, v) for v in (0, 1, 2, 5, 6, 7))
    confidence = sc.node_confidence(G, 0.5, replicas=64, seed=1)
    assert confidence[10] < 0.5
    assert confidence[4] == confidence[9] == 1


def test_confidence_weighs_each_link_by_its_attraction():
    G = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(5))
    nx.set_edge_attributes(G, 3, "weight")
    G.add_edges_from((10, v) for v in (0, 1, 2, 5, 6, 7))
    confidence = sc.node_confidence(G, 0.5, replicas=64, seed=1)
    # Of node 0's strength of 13, only its link to the node in between is in doubt.
    assert 1 - confidence[0] == pytest.approx((1 - confidence[10]) / 13)
    assert confidence[10] < 0.5
    assert sc.node_confidence(G, 0.5, weight=None, seed=1) != sc.node_confidence(G, 0.5, seed=1)
    assert sc.node_confidence(G, 1.1, model="constant", replicas=64, seed=1)[10] == 1
