from collections import Counter
from functools import cache, partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import (
    all_energies,
    all_partitions,
    assert_local_minimum,
    dense_energy,
    labels_of,
    modularity_energies,
    pair_energies,
    random_graph,
    triangular_sites,
)
from scipy.sparse import block_diag, csr_array, random_array, triu
from scipy.sparse.csgraph import connected_components
from scipy.stats import chisquare

import nx_spatialcomm as sc
from nx_spatialcomm import convert
from nx_spatialcomm.core import tasks
from nx_spatialcomm.core.partition import largest_first
from nx_spatialcomm.potts.hamiltonian import absolute_potts, newman_girvan
from nx_spatialcomm.potts.schedule import Schedule
from nx_spatialcomm.potts.solver import Mode, Problem, layout_of, search

seeds = st.integers(0, 2**32)
kinds = st.sampled_from(["plain", "weighted", "signed"])
gammas = st.sampled_from([0, 0.003, 0.05, 1 / 3, 1, 20])
classes = st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])


@cache
def diluted_lattice(side):
    """In shuffled order. The solver splits a side of 170 into two blocks, and 480 into eight."""
    rng = np.random.default_rng(0)
    sites = rng.permutation(triangular_sites(side, side))[: int(0.9 * side**2)]
    return sc.contact_graph(sites, 0.5, create_using=csr_array)


@given(seeds, st.integers(1, 150), kinds, gammas, classes, st.sampled_from([0, 0.3, 1]))
def test_results_are_connected_local_minima(seed, n, kind, gamma, cls, missing):
    G = random_graph(seed, n, kind, cls)
    found = sc.potts_communities(G, gamma, missing_weight=missing, effort=seed % 3 + 1, seed=seed)
    assert_local_minimum(pair_energies(G, gamma, missing), labels_of(found, G))


def test_a_node_joins_a_community_that_has_shrunk_to_one():
    U = triu(random_array((30, 30), density=8 / 30, rng=np.random.default_rng(307)), 1)
    energies = pair_energies(nx.Graph(U + U.T), 10)
    for seed in range(20):
        assert_local_minimum(energies, sc.potts_communities(U + U.T, 10, seed=seed))


def test_thousands_of_graphs_above_the_small_sizes_end_at_local_minima():
    rng = np.random.default_rng(0)
    for seed in range(2000):
        n, gamma = Schedule().small_nodes + rng.integers(5, 20), [10, 1, 0.3, 0.03][seed % 4]
        weights = np.zeros((n, n))
        weights[*rng.integers(n, size=(2, 4 * n))] = rng.random(4 * n) - 0.3 * (seed % 3 == 0)
        weights += weights.T
        np.fill_diagonal(weights, 0)
        labels = sc.potts_communities(csr_array(weights), gamma, seed=seed)
        energies = np.where(weights > 0, -weights, gamma * np.where(weights, -weights, 1))
        np.fill_diagonal(energies, 0)
        assert_local_minimum(energies, labels)


@pytest.mark.parametrize("seed", range(24))
def test_many_blocks_give_one_local_minimum_on_signed_and_directed_graphs(seed):
    """The schedule makes 32 to 128 blocks of a small graph, and uses every seam between them."""
    rng, directed = np.random.default_rng(seed), seed % 3 == 0
    G = nx.DiGraph() if directed else nx.Graph()
    G.add_nodes_from(range(500))
    for u, step in rng.integers((500, 12), size=(2500, 2)).tolist():
        G.add_edge(u, (u + step) % 500, weight=rng.exponential() - 0.4 * (not directed))
    graph, gamma = convert.wrap(G).graph(), [0, 0.003, 0.1, 2][seed % 4]
    model = newman_girvan(graph) if directed else absolute_potts(graph, 1.0)
    schedule = Schedule(
        shared_entries=1 + seed % 8,
        shared_tier_entries=0,
        block_entries=1,
        shared_visits=0,
        patient_sweeps=1 + seed % 2,
    )
    problem = Problem(model, gamma, 1 + seed // 16, schedule=schedule)
    alone, shared = (
        tasks.run(lambda team: problem.solve(seed, team), work=np.inf, workers=workers)
        for workers in (1, 3)
    )
    assert np.array_equal(alone.labels, shared.labels)
    assert alone.energy == shared.energy == pytest.approx(model.terms(alone.labels).energy(gamma))
    energies = (modularity_energies if directed else pair_energies)(G, gamma)
    assert_local_minimum(energies, alone.labels)


@given(seeds, st.integers(2, 200), kinds, gammas)
def test_settling_goes_downhill_to_a_local_minimum(seed, n, kind, gamma):
    G = random_graph(seed, n, kind)
    start = np.random.default_rng(seed).integers(n // 9 + 1, size=n, dtype=np.int32)
    problem = Problem(absolute_potts(convert.wrap(G).graph(), 1.0), gamma, mode=Mode.SETTLE)
    labels, energy = search(problem, seed, initial=start)
    assert energy <= dense_energy(pair_energies(G, gamma), start) + 1e-9
    assert_local_minimum(pair_energies(G, gamma), labels)


@given(seeds, st.integers(2, 150), kinds, gammas, st.sampled_from([0, 0.5]), st.booleans(), classes)
def test_predicted_changes_add_up_to_the_energy(seed, n, kind, gamma, temperature, modularity, cls):
    """Moves, splits, merges and heat-bath steps, on the graph and on every contraction of it."""
    graph = convert.wrap(random_graph(seed, n, kind, cls)).graph()
    model = newman_girvan(graph) if modularity else absolute_potts(graph, 1.0)
    start = np.random.default_rng(seed).integers(min(n, 4), size=n, dtype=np.int32)
    problem = Problem(model, gamma, 2, temperature)
    for initial in (None, start):
        labels, energy = tasks.run(lambda team, i=initial: problem.solve(seed, team, i), work=0)
        assert energy == pytest.approx(model.terms(labels).energy(gamma), abs=1e-7)


@given(seeds, st.integers(2, 60), kinds, gammas, st.booleans(), classes)
def test_contraction_preserves_energy(seed, n, kind, gamma, modularity, cls):
    rng = np.random.default_rng(seed)
    graph = convert.wrap(random_graph(seed, n, kind, cls)).graph()
    model = newman_girvan(graph) if modularity else absolute_potts(graph, 0.7)
    clusters = largest_first(rng.integers(n // 2, size=n, dtype=np.int32))
    coarse = rng.integers(clusters.max() // 2 + 1, size=clusters.max() + 1, dtype=np.int32)
    change = model.terms(coarse[clusters]).energy(gamma) - model.terms(clusters).energy(gamma)
    assert model.contract(clusters).terms(coarse).energy(gamma) == pytest.approx(change, abs=1e-9)


@pytest.mark.filterwarnings("ignore:every pair of nodes attracts")
@pytest.mark.parametrize("n", range(2, 10))
def test_reaches_the_exhaustive_optimum_however_the_graph_is_padded(n):
    partitions = all_partitions(n)
    paddings = [nx.Graph(), nx.empty_graph(40), nx.cycle_graph(150), nx.caveman_graph(40, 3)]
    for seed in range(90):
        G = random_graph(seed, n, ["plain", "weighted", "signed"][seed % 3])
        gamma = [0.05, 0.2, 0.5, 1, 3][seed % 5]
        energies = pair_energies(G, gamma)
        padded = nx.disjoint_union(G, paddings[seed % 4])
        labels = labels_of(sc.potts_communities(padded, gamma, seed=seed), padded)[:n]
        lowest = all_energies(energies, partitions).min()
        assert dense_energy(energies, labels) == pytest.approx(lowest, abs=1e-9)


def test_a_small_component_gets_the_search_that_it_would_get_alone():
    misses = 0
    for seed in range(100):
        G = nx.connected_watts_strogatz_graph(14, 4, 0.6, seed=seed)
        model = absolute_potts(convert.wrap(G).graph(), 1.0)
        lowest = search(Problem(model, 0.4, schedule=Schedule(exhaustive_nodes=14)), seed).energy
        padded = nx.disjoint_union(G, nx.cycle_graph(200))
        labels = labels_of(sc.potts_communities(padded, 0.4, seed=seed), padded)[:14]
        misses += dense_energy(pair_energies(G, 0.4), labels) > lowest + 1e-9
    assert misses <= 3


def test_seeds_break_the_ties_of_an_exhaustive_search():
    found = {sc.potts_communities(nx.cycle_graph(9), 0.5, seed=seed)[0].pop() for seed in range(20)}
    assert len(found) > 1


@pytest.mark.parametrize(("side", "gamma"), [(170, 1e-4), (170, 0.05), (170, 1), (480, 0.01)])
def test_blocks_give_one_local_minimum_on_any_number_of_threads(side, gamma):
    A = diluted_lattice(side)
    labels, *others = (sc.potts_communities(A, gamma, seed=5, workers=w) for w in (1, 2, 7))
    assert all(np.array_equal(labels, other) for other in others)

    n, sizes = len(labels), np.bincount(labels)
    members = csr_array((np.ones(n), (np.arange(n), labels)))
    links = (A @ members).tocoo()
    own = links.col == labels[links.row]
    value = (1 + gamma) * links.data - gamma * (sizes[links.col] - own)
    stay = np.bincount(links.row[own], value[own], n)
    assert stay.min() >= 0
    assert (value - stay[links.row]).max() < 1e-9
    between = (members.T @ links).tocoo()
    gain = (1 + gamma) * between.data - gamma * sizes[between.row] * sizes[between.col]
    assert gain[between.row != between.col].max() < 1e-9
    edges = A.tocoo()
    inside = labels[edges.row] == labels[edges.col]
    kept = csr_array((edges.data[inside], (edges.row[inside], edges.col[inside])), A.shape)
    assert connected_components(kept)[0] == len(sizes)


def test_effort_lowers_the_energy_towards_the_lattice_bound():
    A, gamma = sc.contact_graph(triangular_sites(60, 60), 0.5, create_using=csr_array), 0.05
    n = np.arange(1, 500)
    contacts = np.floor(3 * n - np.sqrt(12 * n - 3))
    bound = 3600 * ((gamma * n * (n - 1) / 2 - (1 + gamma) * contacts) / n).min()
    quick, slow = (
        sc.potts_energy(A, sc.potts_communities(A, gamma, effort=effort, seed=1), gamma)
        for effort in (1, 32)
    )
    assert bound <= slow < quick
    assert slow < 0.985 * bound


def mean_energy(model, gamma, **constants):
    problem = Problem(model, gamma, schedule=Schedule(**constants))
    return np.mean([search(problem, seed).energy for seed in range(8)])


def test_a_graph_with_hubs_gets_a_second_cycle_from_its_finest_tier():
    model = newman_girvan(convert.wrap(nx.powerlaw_cluster_graph(700, 4, 0.8, seed=0)).graph())
    assert mean_energy(model, 1) < 1.0005 * mean_energy(model, 1, hub_variance=np.inf)


@pytest.mark.parametrize(
    ("sizes", "degrees", "without"),
    [
        ((20, 150), (8, 8), {"easing": 0, "faint_mixing": 1}),
        ((50, 100), (7, 9), {"faint_mixing": 1}),
        ((50, 100), (7, 9), {"widest_front": 1}),
    ],
)
def test_groups_in_noise_are_not_left_joined(sizes, degrees, without):
    densities = np.divide(degrees, [sizes[1], np.prod(sizes)])
    A = sc.generators.planted_partition(*sizes, *densities, seed=1, create_using=csr_array)
    model = newman_girvan(convert.wrap(A).graph())
    assert mean_energy(model, 1) < 1.002 * mean_energy(model, 1, **without)


def test_tight_clusters_lower_the_energy_of_random_points():
    points = np.random.default_rng(0).random((4000, 3))
    A = sc.contact_graph(points, cutoff=0.085, create_using=csr_array)
    model = absolute_potts(convert.wrap(A).graph(), 1.0)
    assert mean_energy(model, 0.1) < 1.001 * mean_energy(model, 0.1, forming_pressure=0)


@cache
def noisy_groups():
    """Degrees near 50, most of them from noise, in shuffled order."""
    A = sc.generators.planted_partition(200, 20, 0.95, 0.008, seed=0, create_using=csr_array)
    order = np.random.default_rng(0).permutation(4000)
    return csr_array(A)[order][:, order].sorted_indices().astype(bool), A.group[order]


@pytest.mark.parametrize("extra", [nx.empty_graph(3), nx.path_graph(2), nx.path_graph(7)])
@pytest.mark.parametrize("weighted", [False, True])
def test_rows_read_in_place_give_the_planted_groups_on_any_threads(extra, weighted):
    A, groups = noisy_groups()
    A = csr_array(block_diag([A, nx.to_scipy_sparse_array(extra)]), dtype=float)
    if weighted:
        A.data += (A.tocoo().row + A.indices) % 5 / 10
    before = A.indices.copy()
    labels, shared = (sc.potts_communities(A, 0.5, seed=0, workers=w) for w in (1, 3))
    assert np.array_equal(labels, shared)
    assert np.array_equal(largest_first(labels[:4000]), largest_first(groups.astype(np.int32)))
    assert np.array_equal(A.indices, before)
    alone = sc.potts_energy(extra, sc.potts_communities(extra, 0.5, seed=0), 0.5)
    assert sc.potts_energy(A[4000:, 4000:], labels[4000:], 0.5) <= alone


@pytest.mark.parametrize("mode", Mode)
def test_a_layout_changes_no_result_even_if_it_is_another_model_s(mode):
    sources = diluted_lattice(60), random_graph(0, 900, "signed"), noisy_groups()[0], nx.Graph()
    models = [absolute_potts(convert.wrap(G).graph(), 1.0) for G in sources]
    for model in models:
        problem = Problem(model, 0.05, mode=mode)
        expected = search(problem, 0).labels
        for layout in (layout_of(model), layout_of(models[0])):
            assert np.array_equal(search(problem._replace(layout=layout), 0).labels, expected)


@pytest.mark.parametrize("kind", ["plain", "signed"])
@pytest.mark.parametrize("gamma", [0.03, 0.4])
def test_shared_bounds_on_long_rows_leave_a_local_minimum(kind, gamma):
    G, rng = nx.random_partition_graph([20] * 15, 0.7, 0.06, seed=0), np.random.default_rng(0)
    if kind == "signed":
        nx.set_edge_attributes(G, {edge: rng.normal(1, 1) for edge in G.edges}, "weight")
    schedule = Schedule(shared_entries=1, shared_tier_entries=0, block_entries=1, narrowest_front=0)
    problem = Problem(absolute_potts(convert.wrap(G).graph(), 1.0), gamma, schedule=schedule)
    labels, energy = search(problem, 0)
    assert energy == pytest.approx(dense_energy(pair_energies(G, gamma), labels))
    assert_local_minimum(pair_energies(G, gamma), labels)


def test_coupled_trials_beat_the_best_independent_one():
    A = diluted_lattice(60)
    single, best, coupled = (
        sc.potts_energy(A, sc.potts_communities(A, 0.02, seed=1, **options), 0.02)
        for options in ({}, {"trials": 6}, {"trials": 6, "coupled": True})
    )
    assert coupled < best <= single


def test_ties_terminate_on_every_atlas_graph():
    for G in nx.graph_atlas_g()[1:]:
        nx.set_edge_attributes(G, 0.1, "weight")
        found = sc.potts_communities(G, 1 / 3, seed=0)
        assert_local_minimum(pair_energies(G, 1 / 3), labels_of(found, G))


@given(seeds, gammas, st.sampled_from([float, np.float32]))
def test_weights_over_24_decades(seed, gamma, number):
    G, rng = random_graph(seed, 40, "plain"), np.random.default_rng(seed)
    nx.set_edge_attributes(G, {e: number(10 ** rng.uniform(-12, 12)) for e in G.edges}, "weight")
    found = sc.potts_communities(G, gamma, seed=seed)
    assert_local_minimum(pair_energies(G, gamma), labels_of(found, G))


def test_a_community_with_thousands_of_neighbours_still_merges():
    """Two cliques that no single node would leave, each with more neighbours than a small table."""
    G = nx.disjoint_union(nx.complete_graph(6), nx.complete_graph(6))
    G.add_edges_from((u, u + 6) for u in range(6))
    G.add_edges_from(((leaf % 12, leaf) for leaf in range(12, 3012)), weight=-1)
    start = np.append(np.repeat([0, 1], 6), np.arange(2, 3002)).astype(np.int32)
    problem = Problem(absolute_potts(convert.wrap(G).graph(), 1.0), 0.1, mode=Mode.SETTLE)
    assert np.bincount(search(problem, 0, initial=start).labels)[0] == 12


def test_sizes_even_out_along_a_path():
    n = 60_000
    path = csr_array((np.ones(n - 1), (np.arange(n - 1), np.arange(1, n))), shape=(n, n))
    labels = sc.potts_communities(path + path.T, 1e-6, seed=0)
    along = np.diff(np.flatnonzero(np.diff(labels, prepend=-1, append=-1)))
    assert len(along) == labels.max() + 1 > 20
    assert abs(np.diff(along)).max() <= 1


@pytest.mark.parametrize("kind", ["plain", "weighted", "signed"])
@pytest.mark.parametrize("gamma", [0.05, 0.4, 2])
def test_overlaps_are_exact_around_hubs(kind, gamma):
    G, rng = random_graph(1, 300, kind), np.random.default_rng(0)
    for hub, degree in enumerate((299, 200, 80)):
        weights = np.ones(degree) if kind == "plain" else rng.normal(1, 1, degree)
        ends = rng.permutation(300)[:degree].tolist()
        G.add_weighted_edges_from(zip([hub] * degree, ends, weights, strict=True))
    disjoint, energies = sc.potts_communities(G, 3, seed=0), pair_energies(G, gamma)
    for core, cover in zip(disjoint, sc.overlapping_communities(G, disjoint, gamma), strict=True):
        within = energies[:, list(cover)].sum(axis=1)
        assert core <= cover
        assert within[list(cover - core)].max(initial=0) < 1e-9
        assert within[list(G.nodes - cover)].min(initial=0) > -1e-9


def test_workers_reach_the_threads(monkeypatch):
    asked, count = [], tasks.worker_count
    monkeypatch.setattr(tasks, "worker_count", lambda given: asked.append(given) or count(given))
    monkeypatch.setattr(tasks, "_WORTH_A_THREAD", 0)
    A = diluted_lattice(12)
    H = sc.BackendGraph(A)
    for call in (
        partial(sc.BackendGraph, A),
        partial(sc.overlapping_communities, A, np.arange(A.shape[0]), 1),
        partial(nx.community.louvain_communities, H, max_level=1),
        partial(nx.community.leiden_communities, H),
    ):
        asked.clear()
        call(workers=3)
        assert set(asked) - {1} == {3}


def test_long_ring_and_huge_star():
    n = 200_000
    ring = csr_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    assert sc.potts_communities(ring + ring.T, 1e-12, seed=0).max() == 0
    star = csr_array((np.ones(n), (np.zeros(n, int), np.arange(1, n + 1))), shape=(n + 1, n + 1))
    assert np.bincount(sc.potts_communities(star + star.T, 0.0101, seed=0))[0] == 101


@pytest.mark.parametrize("temperature", [0.6, 2.0])
def test_heat_bath_agrees_with_exact_enumeration(temperature):
    G = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3, {"weight": 0.5}), (1, 3, {"weight": -1})])
    G.add_node(4)
    partitions = all_partitions(5)
    boltzmann = np.exp(-all_energies(pair_energies(G, 0.4), partitions) / temperature)
    A, draws = nx.to_scipy_sparse_array(G), 3000
    seen = Counter(
        sc.potts_communities(A, 0.4, temperature=temperature, seed=seed).tobytes()
        for seed in range(draws)
    )
    counts = [seen[largest_first(row.astype(np.int32)).tobytes()] for row in partitions]
    assert chisquare(counts, draws * boltzmann / boltzmann.sum()).pvalue > 1e-3
