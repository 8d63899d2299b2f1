"""Large graphs: threads, growth with size, and whole scans."""

import tempfile
from functools import partial
from pathlib import Path

import igraph
import numpy as np
import peers
from harness import DATA, duration, in_new_process, peak_bytes, table, timed
from inputs import ALL, contacts, diluted
from scipy.sparse import csr_array, load_npz, save_npz
from solves import depth

import nx_spatialcomm as sc

GAMMA = 0.01
SCANNED = np.geomspace(1e-5, 1, 40)
scan = partial(sc.resolution_scan, resolutions=SCANNED, seed=0)


def threads():
    rows = []
    for name in ("diluted lattice", "3D packing", "DEM packing*"):
        A = ALL[name](1_000_000)
        (one, alone), (two, shared) = (
            timed(partial(sc.potts_communities, A, GAMMA, seed=0, workers=w)) for w in (1, 2)
        )
        times = {"One thread": duration(one), "Two": duration(two), "Ratio": f"{one / two:.2f}×"}
        rows.append({"Graph": name, **times, "Identical": np.array_equal(alone, shared)})
    return table(rows)


def measured(call, A, repeats=1):
    """Return a call's time, and the peak memory of a process that has only loaded `A` before."""
    with tempfile.TemporaryDirectory() as folder:
        save_npz(path := Path(folder, "graph.npz"), A, compressed=False)
        return in_new_process(_load_and_run, call, path, repeats)


def _load_and_run(call, path, repeats):
    at_start, A = peak_bytes(), load_npz(path)
    return timed(lambda: call(A) is None, repeats)[0], peak_bytes() - at_start


def against_igraph(A, solve, seconds):
    theirs, rival = timed(peers.igraph_leiden(peers.as_igraph(A), GAMMA), 1)
    return f"{theirs / seconds:.1f}×, {depth(A, solve(A), rival, GAMMA):.2%} lower"


def growth():
    rows = []
    for nodes in (10**5, 10**6, 10**7, 4 * 10**7):
        A = diluted(nodes)
        solve, edges = partial(sc.potts_communities, resolution=GAMMA, seed=0), A.nnz // 2
        seconds, memory = measured(solve, A, repeats=1 if nodes > 10**7 else 3)
        rows.append(
            {
                "Nodes": f"{nodes:,}",
                "Edges": f"{edges:,}",
                "Time": duration(seconds),
                "Peak memory": f"{memory / 1e9:.2f} GB",
                "Per edge": f"{1e9 * seconds / edges:.0f} ns, {memory / edges:.0f} bytes",
                "Against igraph": against_igraph(A, solve, seconds) if nodes <= 10**7 else "",
            }
        )
    return table(rows)


def igraph_scan(g):
    for gamma in SCANNED:
        replicas = [g.community_leiden("CPM", resolution=gamma / (1 + gamma)) for _ in range(8)]
        for i, a in enumerate(replicas):
            for b in replicas[:i]:
                igraph.compare_communities(a, b, "nmi")


def scans():
    path = DATA / "granular/packing7428.csv"
    if path.exists():
        packing = sc.contact_graph(sc.read_particles(path), create_using=csr_array)
    else:
        packing = sc.generators.centripetal_packing(seed=1, create_using=csr_array)
    g = peers.as_igraph(packing)
    theirs, _ = timed(partial(igraph_scan, g), 2)
    seconds, _ = timed(partial(scan, packing))
    row = {"Graph": "7,428 discs", "Time": duration(seconds), "igraph": duration(theirs)}
    return table([row | {"Faster by": f"{theirs / seconds:.1f}×"}])


def large_scan():
    A = contacts(np.random.default_rng(0).random((200_000, 3)), 0.0502)
    seconds, memory = measured(scan, A)
    row = {"Graph": f"200,000 nodes, {A.nnz // 2:,} edges", "Time": duration(seconds)}
    return table([row | {"Peak memory": f"{memory / 1e9:.2f} GB"}])
