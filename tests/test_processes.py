"""Behaviour that shows only in a process of its own: signals, forks, memory caps and imports."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")
PRELUDE = """
import networkx as nx, numpy as np, nx_spatialcomm as sc
from scipy.sparse import csr_array
def lattice(side):
    return sc.generators.hexagonal_lattice(side, side, create_using=csr_array)
def cap_memory(spare):
    import resource
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
"""


def printed(program, prelude=PRELUDE, **environment):
    command = [sys.executable, "-P", "-c", prelude + dedent(program)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_hash_seed_changes_nothing():
    program = """
        G = nx.relabel_nodes(nx.cycle_graph(60), str)
        print([sorted(community) for community in sc.potts_communities(G, 0.1, seed=1)])
    """
    assert printed(program, PYTHONHASHSEED="1") == printed(program, PYTHONHASHSEED="2")


def test_importing_networkx_loads_none_of_the_package_and_importing_it_patches_nothing():
    program = """
        import sys, networkx as nx
        print(sorted(name for name in sys.modules if name.startswith(("nx_spatialcomm", "numpy"))))
        import igraph, nx_spatialcomm as sc
        sc.potts_communities, sc.register
        print(hasattr(nx.community, "potts_communities"), hasattr(igraph.Graph, "community_potts"))
    """
    assert printed(program, "") == ["['nx_spatialcomm', 'nx_spatialcomm.backend']", "False False"]


def test_the_main_job_needs_no_extra_and_a_missing_one_is_named():
    program = """
        import sys
        sys.modules.update(dict.fromkeys(["igraph", "matplotlib", "pandas", "skimage", "ase"]))
        sc.register()
        G = sc.generators.polycrystal(600, 2, seed=1)
        print(len(found := sc.potts_communities(G, seed=1)))
        try:
            sc.draw_communities(G, found)
        except ImportError as error:
            print(error)
    """
    count, message = printed(program)
    assert count == "2"
    assert "pip install" in message
    assert "'plot'" in message


@linux_only
def test_ctrl_c_ends_calls_that_would_run_for_hours():
    program = """
        import os, signal, threading
        A = lattice(200)
        for call in (
            lambda: sc.potts_communities(A, 0.01, effort=10**6),
            lambda: sc.potts_communities(nx.path_graph(15), 0.1, effort=10**9),
            lambda: sc.potts_communities(A, 0.01, effort=10**5, temperature=1),
            lambda: sc.resolution_scan(A, [0.1, 0.2, 0.3], effort=10**6),
            lambda: sc.generators.centripetal_packing(200_000),
        ):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                call()
            except KeyboardInterrupt:
                print(len(sc.potts_communities(nx.barbell_graph(4, 0), 0.5)))
    """
    assert printed(program) == ["2"] * 5


@linux_only
def test_a_forked_child_can_use_threads():
    program = """
        import multiprocessing
        A = lattice(200)
        def solve(seed):
            return sc.potts_communities(A, 0.05, seed=seed, workers=2)
        here = solve(1)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(np.array_equal(pool.apply(solve, [1]), here))
    """
    assert printed(program) == ["True"]


@linux_only
def test_input_past_a_limit_is_refused_before_it_allocates(tmp_path):
    dump = tmp_path / "huge.dump"
    dump.write_text("ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1000000000000\n")
    program = f"""
        points, A = np.random.default_rng(0).random((1_000_000, 3)), lattice(300)
        sc.segment_image(np.eye(9)), sc.pair_correlation, sc.read_particles
        cap_memory(10**9)
        for call in (
            lambda: sc.read_particles({str(dump)!r}),
            lambda: sc.contact_graph(points, cutoff=2),
            lambda: sc.contact_graph(points, radii=5, box=[1, 1, 1]),
            lambda: sc.contact_graph(points, cutoff=0.2),
            lambda: sc.potential_graph(points),
            lambda: sc.pair_correlation(points, cutoff=0.49),
            lambda: sc.geometric_modularity(A, np.zeros(90_000, int), cutoff=1e6),
            lambda: sc.image_graph(np.broadcast_to(0, (10**5, 10**5))),
            lambda: sc.image_graph(np.zeros((1000, 1000)), reach=500),
            lambda: sc.segment_image(np.zeros((2000, 2000)), features="fourier", block=1000),
            lambda: sc.resolution_scan(A, range(1, 10**10)),
            lambda: sc.resolution_scan(A, replicas=10**9),
            lambda: sc.phase_diagram(A, range(1, 10**4), range(10**4)),
            lambda: sc.potts_communities(A, 1, trials=10**12),
            lambda: sc.generators.hexagonal_lattice(10**6, 10**6),
            lambda: sc.generators.centripetal_packing(10**12),
            lambda: sc.generators.planted_partition(100, 10**5),
        ):
            try:
                call()
            except ValueError as error:
                print("the limit is" in str(error))
    """
    assert printed(program) == ["True"] * 17


@linux_only
def test_running_out_of_memory_is_a_memory_error():
    program = """
        A = lattice(700)
        sc.potts_communities(lattice(9), 0.05)
        outcomes = set()
        for megabytes in [*range(0, 120, 6), 2000]:
            cap_memory(megabytes * 10**6)
            try:
                outcomes.add(type(sc.potts_communities(A, 0.05)).__name__)
            except MemoryError:
                outcomes.add("MemoryError")
        print(sorted(outcomes))
    """
    assert printed(program) == ["['MemoryError', 'ndarray']"]


def test_calls_from_several_threads_equal_serial_calls():
    A = sc.generators.polycrystal(12_000, 6, seed=1, create_using=csr_array)

    def analyse(seed):
        labels = sc.potts_communities(A, 0.01, seed=seed)
        return [
            *labels,
            *sc.geometric_communities(A, seed=seed),
            sc.geometric_modularity(A, labels),
        ]

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(analyse, range(8))), list(map(analyse, range(8))))
