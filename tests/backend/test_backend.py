import os
import random
import subprocess
import sys
from functools import partial
from itertools import pairwise

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    all_energies,
    all_partitions,
    assert_local_minimum,
    labels_of,
    modularity_energies,
    random_graph,
)

import nx_spatialcomm as sc

community = nx.community
seeds = st.integers(0, 2**31)
OURS = {"backend": "spatialcomm"}


def test_networkx_own_tests_pass(tmp_path):
    environment = {"NETWORKX_TEST_BACKEND": "spatialcomm", "NETWORKX_FALLBACK_TO_NX": "True"}
    command = [sys.executable, "-m", "pytest", "-q", "--pyargs", "networkx.algorithms.community"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


@given(
    seeds,
    st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
    st.sampled_from(["weight", None, "absent"]),
)
def test_modularity_equals_networkx(seed, cls, weight):
    G = random_graph(seed, 20, "weighted", cls)
    groups = [set(range(7)), set(range(7, 9)), set(range(9, 20))]
    expected = community.modularity(G, groups, weight, 0.7)
    assert community.modularity(G, iter(groups), weight, 0.7, **OURS) == pytest.approx(expected)


@given(seeds)
def test_levels_nest_improve_and_end_at_the_result(seed):
    G = nx.random_geometric_graph(120, 0.14, seed=seed)
    levels = list(community.louvain_partitions(G, seed=seed, **OURS))
    assert levels[-1] == community.louvain_communities(G, seed=seed, **OURS)
    assert levels[0] == community.louvain_communities(G, threshold=1, seed=seed, **OURS)
    for fine, coarse in pairwise(levels):
        assert all(any(part <= whole for whole in coarse) for part in fine)
        assert community.modularity(G, fine) < community.modularity(G, coarse)
    assert all(nx.is_connected(G.subgraph(part)) for level in levels for part in level)


@pytest.mark.parametrize("cls", [nx.Graph, nx.DiGraph])
def test_modularity_is_no_lower_than_networkx(cls):
    G = cls(list(sc.generators.hexagonal_lattice(50, 50, vacancies=0.1, seed=1).edges))
    ours, theirs = (community.louvain_communities(G, seed=1, **where) for where in (OURS, {}))
    assert community.modularity(G, ours) >= community.modularity(G, theirs)


@pytest.mark.filterwarnings("error")
def test_an_edit_in_place_is_seen_even_after_a_failure():
    G = nx.barbell_graph(4, 0)
    assert len(community.louvain_communities(G, seed=1, **OURS)) == 2
    G[3][4]["weight"] = np.nan
    with pytest.raises(ValueError, match=r"edge \(3, 4\)"):
        community.louvain_communities(G, **OURS)
    G[3][4]["weight"] = 9
    assert {3, 4} in community.louvain_communities(G, seed=1, **OURS)


def test_what_cannot_be_done_exactly_is_declined_with_the_reason():
    hostile = nx.Graph([(0, 1, {"weight": -1}), (1, 2)])
    looped = [(0, 0, {"weight": -1}), (0, 1), (1, 2)]
    for call, reason in [
        (partial(community.louvain_communities, hostile), "weights of at least 0"),
        (partial(community.louvain_partitions, nx.path_graph(3), resolution=-1), "resolution"),
        (partial(community.modularity, nx.Graph(looped), [{0, 1}, {2}]), "weights"),
        (partial(community.modularity, nx.DiGraph(looped), [{0, 1}, {2}]), "weights"),
        (partial(community.leiden_communities, nx.path_graph(3), theta=1), "theta"),
    ]:
        with pytest.raises(NotImplementedError) as declined:
            call(**OURS)
        assert reason in str(declined.value.__cause__)
    with pytest.raises(community.quality.NotAPartition):
        community.modularity(nx.path_graph(3), [{0, 1}], **OURS)


@pytest.mark.parametrize("kind", [int, np.random.RandomState, np.random.default_rng, random.Random])
def test_every_kind_of_seed_fixes_the_result(kind):
    ring = partial(community.louvain_communities, nx.cycle_graph(60), **OURS)
    assert ring(seed=kind(1)) == ring(seed=kind(1))
    assert any(ring(seed=kind(1)) != ring(seed=kind(other)) for other in range(2, 6))


@given(
    seeds,
    st.integers(13, 200),
    st.sampled_from([0.3, 1, 4]),
    st.sampled_from(["plain", "weighted"]),
)
def test_directed_results_are_local_maxima_of_modularity(seed, n, resolution, kind):
    G = random_graph(seed, n, kind, nx.MultiDiGraph)
    found = community.louvain_communities(G, resolution=resolution, seed=seed, **OURS)
    assert_local_minimum(modularity_energies(G, resolution), labels_of(found, G))


def test_directed_modularity_reaches_the_exhaustive_optimum():
    partitions = all_partitions(6)
    for seed in range(20):
        G = random_graph(seed, 6, "weighted", nx.DiGraph)
        best = partitions[all_energies(modularity_energies(G, 1), partitions).argmin()]
        expected = community.modularity(G, nx.utils.groups(dict(enumerate(best))).values())
        found = community.louvain_communities(G, seed=seed, **OURS)
        assert community.modularity(G, found) == pytest.approx(expected)


def test_the_backend_graph_is_dispatched_unasked():
    G = nx.karate_club_graph()
    for weight in ("weight", None):
        expected = community.louvain_communities(G, weight, seed=1, **OURS)
        for original in (G, nx.to_scipy_sparse_array(G), igraph.Graph.from_networkx(G)):
            H = sc.BackendGraph(original)
            assert community.louvain_communities(H, weight, seed=1) == expected


def test_register_adds_functions_and_methods_in_each_style():
    sc.register()
    G = nx.karate_club_graph()
    g = igraph.Graph.from_networkx(G)
    assert community.potts_communities is sc.potts_communities
    for weights, weight in [(None, None), ("weight", "weight"), (g.es["weight"], "weight")]:
        found = g.community_potts(0.3, weights=weights, seed=1)
        expected = sc.potts_communities(G, 0.3, weight=weight, seed=1)
        assert list(map(set, found)) == expected
        assert g.potts_energy(found, 0.3, weights=weights) == pytest.approx(found.quality)
    crystal = sc.generators.polycrystal(500, 2, seed=1, create_using=igraph.Graph)
    grains = crystal.community_geometric(seed=1)
    assert crystal.geometric_modularity(grains) == grains.quality > 0
    pixels = sc.image_graph([[0, 0, 1, 1]] * 2, create_using=igraph.Graph)
    assert len(pixels.community_potts(1)) == 2
