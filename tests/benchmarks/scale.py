"""Large graphs: threads, growth with size, and whole scans."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import peers
from harness import duration, in_new_process, peak_bytes, table, timed
from inputs import ALL, contacts, diluted, diluted_sites
from scipy.sparse import csr_array, load_npz, save_npz
from solves import depth

import nx_spatialcomm as sc

GAMMA = 0.01
SCANNED = np.geomspace(1e-5, 1, 40)
scan = partial(sc.resolution_scan, resolutions=SCANNED, seed=0)


def threads():
    rows = []
    for name in ("diluted lattice", "3D packing", "DEM packing"):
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
    for gamma in np.repeat(SCANNED, 8):
        g.community_leiden("CPM", resolution=gamma / (1 + gamma))


def scans():
    packings = {
        f"DEM packing, seed {seed}": sc.generators.centripetal_packing(
            seed=seed, create_using=csr_array
        )
        for seed in (1, 2)
    }
    rows = []
    for name, packing in packings.items():
        theirs, _ = timed(partial(igraph_scan, peers.as_igraph(packing)), 1)
        seconds, _ = timed(partial(scan, packing))
        rows.append(
            {
                "Graph": name,
                "Time": duration(seconds),
                "igraph, with no statistics": duration(theirs),
                "Faster by": f"{theirs / seconds:.1f}×",
            }
        )
    return table(rows)


def frames():
    """A scan of snapshots, which are compared in pairs."""
    sites, rng = diluted_sites(1000), np.random.default_rng(0)
    graphs = [
        sc.contact_graph(
            sites + rng.normal(0, 0.04, sites.shape), cutoff=1.08, create_using=csr_array
        )
        for _ in range(300)
    ]
    rows = []
    for count in (30, 100, 300):
        seconds, _ = timed(partial(sc.resolution_scan, graphs[:count], SCANNED[::4], seed=0))
        pairs = f"{count * (count - 1) // 2:,}"
        rows.append({"Frames": count, "Pairs": pairs, "Time": duration(seconds)})
    return table(rows)


def large_scan():
    A = contacts(np.random.default_rng(0).random((200_000, 3)), 0.0502)
    seconds, memory = measured(scan, A)
    row = {"Graph": f"200,000 nodes, {A.nnz // 2:,} edges", "Time": duration(seconds)}
    return table([row | {"Peak memory": f"{memory / 1e9:.2f} GB"}])


BENCHMARKS = {
    "threads": threads,
    "growth": growth,
    "scans": scans,
    "frames": frames,
    "large-scan": large_scan,
}
