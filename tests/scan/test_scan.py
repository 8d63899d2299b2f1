import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import combinations
from multiprocessing import get_context

import networkx as nx
import numpy as np
import pytest
from distributed import Client, LocalCluster
from oracles import assert_local_minimum, pair_energies
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import normalized_mutual_info_score

import nx_spatialcomm as sc
from nx_spatialcomm._kernels.labels import Overlaps
from nx_spatialcomm.core import tasks
from nx_spatialcomm.core.information import replica_statistics
from nx_spatialcomm.scan.ensemble import Ensemble

HIERARCHIES = [
    {},
    {"groups": [[20] * 3] * 4, "densities": (0.04, 0.3, 0.9)},
    {"groups": [[12, 25], [18, 14, 20, 16], [30, 15, 22]], "densities": (0.02, 0.25, 0.85)},
    {"groups": [[[12] * 3] * 3] * 3, "densities": (0.01, 0.1, 0.4, 1.0)},
]


@pytest.fixture(scope="module")
def crystal():
    return sc.generators.polycrystal(1500, 5, seed=1, create_using=csr_array)


def assert_same_table(a, b):
    assert a.to_pandas().equals(b.to_pandas())


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("shape", HIERARCHIES)
def test_levels_are_exactly_those_of_a_hierarchy(shape, seed):
    G = sc.generators.nested_hierarchy(**shape, seed=seed)
    levels = sc.resolution_scan(G, seed=seed).levels()
    assert len(levels) == len(G.nodes[0])
    for name, level in zip(G.nodes[0], levels, strict=True):
        planted = dict(G.nodes(data=name))
        # Now and then a node draws more links to another group, and belongs there.
        ours, theirs = (
            sc.potts_energy(G, p, level.resolution) for p in (level.communities, planted)
        )
        assert sc.compare_partitions(planted, level.communities).vi <= 0.1 * (ours < theirs - 1e-9)
        assert level.resolution_range[0] <= level.resolution <= level.resolution_range[1]


@pytest.mark.parametrize(("n", "density"), [(256, 0.18), (300, 0.03), (100, 0.1), (1000, 0.01)])
def test_a_random_graph_has_no_level(n, density):
    assert sc.resolution_scan(nx.gnp_random_graph(n, density, seed=n), seed=1).levels() == []


def test_the_automatic_range_runs_from_one_community_to_cliques(crystal):
    scan = sc.resolution_scan(crystal, seed=1)
    assert (np.diff(scan.resolutions) > 0).all()
    assert scan["n_communities"][0] == connected_components(crystal)[0]
    assert np.bincount(scan.at(scan.resolutions[-1]).communities).max() == 3
    assert scan.default_ranking == "geometric_modularity"


def test_columns_describe_partitions_that_no_other_resolution_beats():
    G = sc.generators.hexagonal_lattice(12, 12, vacancies=0.15, seed=1)
    scan = sc.resolution_scan(G, np.geomspace(1e-3, 1, 12), seed=1)
    partitions = [scan.at(gamma).communities for gamma in scan.resolutions]
    for i, (gamma, own) in enumerate(zip(scan.resolutions, partitions, strict=True)):
        assert scan["n_communities"][i] == len(own)
        assert scan["modularity"][i] == pytest.approx(nx.community.modularity(G, own))
        assert scan["geometric_modularity"][i] == pytest.approx(sc.geometric_modularity(G, own))
        assert scan["coverage"][i] == pytest.approx(nx.community.partition_quality(G, own)[0])
        lowest = min(sc.potts_energy(G, other, gamma) for other in partitions)
        assert scan["energy"][i] == pytest.approx(lowest)
        labels = np.array([next(k for k, c in enumerate(own) if v in c) for v in G])
        assert_local_minimum(pair_energies(G, gamma), labels)


@pytest.mark.filterwarnings("ignore:replicas disagree")  # on the seams, which are exact ties
def test_geometric_modularity_picks_the_stencil_cells_that_newman_girvan_merges():
    A = sc.generators.stencil_lattice(create_using=csr_array)
    scan = sc.resolution_scan(A, replicas=2, seed=1)
    inside = A.seam == 0
    assert scan.best().n_communities == 144
    assert sc.compare_partitions(scan.best().communities[inside], A.cell[inside]).vi == 0
    assert scan["geometric_modularity"].max() == pytest.approx(0.3178, abs=1e-4)
    assert scan.best("modularity").n_communities < 72


def test_snapshots_are_replicas_whatever_their_node_order():
    frames = [sc.generators.planted_partition(4, 16, 0.8, 0.05, seed=seed) for seed in range(4)]
    scan = sc.resolution_scan(frames, seed=1)
    (level,) = scan.levels()
    assert sc.compare_partitions(level.communities, np.arange(64) // 16).vi == 0
    backwards = nx.empty_graph(range(63, -1, -1))
    backwards.add_edges_from(frames[3].edges)
    assert_same_table(sc.resolution_scan([*frames[:3], backwards], seed=1), scan)
    backwards.remove_node(9)
    with pytest.raises(ValueError, match="node 9"):
        sc.resolution_scan([frames[0], backwards])


def test_missing_weight_scales_the_resolution():
    G = nx.gnp_random_graph(60, 0.1, seed=1)
    for call in (
        lambda gamma, **b: sc.resolution_scan(G, [gamma], seed=1, **b)["energy"].item(),
        lambda gamma, **b: sc.phase_diagram(G, [gamma], [0], seed=1, **b)["energy"].item(),
        lambda gamma, **b: sc.node_confidence(G, gamma, seed=1, **b),
    ):
        assert call(0.125, missing_weight=4) == call(0.5) != call(0.125)
    plain, scaled = (sc.resolution_scan(G, missing_weight=b, seed=1) for b in (1, 4))
    assert 4 * scaled.resolutions == pytest.approx(plain.resolutions)


@pytest.mark.parametrize("options", [{"effort": 8}, {"trials": 8}])
def test_more_work_lowers_the_energies_of_a_scan(options):
    G = sc.generators.hexagonal_lattice(25, 25, create_using=csr_array)
    plain, harder = (
        sum(
            sc.resolution_scan(G, [0.03, 0.1, 0.3], replicas=1, seed=seed, **more)["energy"].sum()
            for seed in range(5)
        )
        for more in ({}, options)
    )
    assert harder < plain


def test_statistics_are_over_all_pairs_of_replicas():
    replicas = np.random.default_rng(1).integers(4, size=(5, 30), dtype=np.int32)
    pairs = [normalized_mutual_info_score(a, b) for a, b in combinations(replicas, 2)]
    statistics = replica_statistics(list(replicas))
    assert statistics["nmi"] == pytest.approx(np.mean(pairs))
    assert statistics["nmi_std"] == pytest.approx(np.std(pairs))


def test_best_matches_are_those_of_the_jaccard_index():
    a, b = np.random.default_rng(1).integers(5, size=(2, 60), dtype=np.int32)
    table = [
        [np.sum((a == i) & (b == j)) / np.sum((a == i) | (b == j)) for j in range(5)]
        for i in range(5)
    ]
    jaccard, match = Overlaps(a).best_matches(b)
    assert jaccard == pytest.approx(np.max(table, axis=1))
    assert jaccard == pytest.approx(np.array(table)[range(5), match])


def test_coupling_lowers_energies_and_leaves_agreement_alone(crystal):
    plain, coupled = (sc.resolution_scan(crystal, [0.02], coupled=c, seed=1) for c in (False, True))
    assert coupled["energy"] < plain["energy"]
    assert coupled["nmi"] == plain["nmi"]


def test_noise_lowers_agreement_and_susceptibility_peaks_in_between():
    diagrams = []
    for noise in (0.02, 0.17, 0.19, 0.21, 0.5):
        G = sc.generators.planted_partition(8, 32, 0.5, noise, seed=1)
        density = max((0.5 + noise) / 2, 0.3) if noise < 0.5 else 0.6
        diagrams.append(sc.phase_diagram(G, [density / (1 - density)], [0], seed=1))
    nmi, chi, phase = (
        [d[name].item() for d in diagrams] for name in ("nmi", "susceptibility", "phase")
    )
    assert nmi[0] > 0.99 > nmi[2] > nmi[-1]
    assert max(chi[1:-1]) > 2 * max(chi[0], chi[-1])
    assert (phase[0], phase[-1]) == ("easy", "unsolvable")


def test_tables_print_and_export():
    scan = sc.resolution_scan(nx.ring_of_cliques(6, 5), seed=1)
    assert "level: <6 communities" in repr(scan)
    assert scan._repr_html_().count("<tr>") == len(scan.resolutions) + 1
    assert scan.to_pandas()["vi_std"].tolist() == scan["vi_std"].tolist()
    with pytest.raises(ValueError, match="needs positions"):
        scan.best("geometric_modularity")


def test_progress_bar(capsys):
    sc.resolution_scan(nx.path_graph(5), [0.1, 1], progress=True)
    assert "resolutions" in capsys.readouterr().err


def test_threads_and_processes_give_one_scan(crystal):
    expected = sc.resolution_scan(crystal, seed=5, workers=1)
    assert_same_table(sc.resolution_scan(crystal, seed=5, workers=2), expected)
    for pool in (ThreadPoolExecutor(3), ProcessPoolExecutor(2, get_context("spawn"))):
        with pool:
            assert_same_table(sc.resolution_scan(crystal, seed=5, executor=pool), expected)


def test_the_graph_travels_once_for_each_worker(crystal):
    class Counting(ThreadPoolExecutor):
        sent = 0

        def submit(self, function, *arguments):
            parcels = [item for item in arguments if isinstance(item, list)]
            self.sent += sum(isinstance(item, Ensemble) for parcel in parcels for item in parcel)
            return super().submit(function, *arguments)

    with Counting(2) as pool:
        sc.resolution_scan(crystal, replicas=2, executor=pool)
    assert pool.sent == 2


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as c,
    ):
        yield c


def test_dask_gives_the_same_scans_and_diagrams(crystal, client):
    frames = [sc.generators.planted_partition(3, 10, seed=seed) for seed in range(3)]
    for call in (
        lambda **where: sc.resolution_scan(crystal, seed=5, **where),
        lambda **where: sc.resolution_scan(frames, seed=5, **where),
        lambda **where: sc.phase_diagram(frames[0], [0.1, 1], [0, 1], seed=5, **where),
    ):
        assert_same_table(call(executor=client), call())


def interrupt_a_long_scan(crystal, executor):
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sc.resolution_scan(crystal, [0.1, 0.2, 0.3], effort=10**4, executor=executor)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_frees_the_workers_of_any_executor(crystal, client):
    for pool in (ThreadPoolExecutor(1), ProcessPoolExecutor(1, get_context("spawn"))):
        with pool:
            expected = sc.resolution_scan(crystal, [0.1], seed=1, executor=pool)
            interrupt_a_long_scan(crystal, pool)
            assert pool.submit(int).result(timeout=20) == 0
            assert_same_table(sc.resolution_scan(crystal, [0.1], seed=1, executor=pool), expected)
    interrupt_a_long_scan(crystal, client)
    for worker in client.nthreads():
        assert client.submit(int, workers=[worker], pure=False).result(timeout=20) == 0


def test_a_dask_worker_can_be_lost_mid_scan(crystal, client, monkeypatch):
    gammas = np.geomspace(1e-4, 1, 30)
    expected = sc.resolution_scan(crystal, gammas, effort=4, seed=5)
    processes, finished = client.run(os.getpid), []
    victim = min(processes.values())

    def advance(count):
        finished.append(count)
        if len(finished) == 3:
            threading.Thread(target=os.kill, args=(victim, 9)).start()

    monkeypatch.setattr(tasks, "progress_bar", contextmanager(lambda *_: (yield advance)))
    assert_same_table(
        sc.resolution_scan(crystal, gammas, effort=4, seed=5, executor=client), expected
    )
    assert victim not in client.run(os.getpid, on_error="ignore").values()
