"""Ordinary modularity on real graphs, beside igraph, NetworKit and VieClus."""

import random
import time
from functools import partial

import networkx as nx
import numpy as np
import peers
from harness import DATA, duration, table, timed
from scipy.sparse import csr_array, load_npz

import nx_spatialcomm as sc

#: Those marked * played no part in choosing the constants of the default solve.
DIMACS = "celegans_metabolic hep-th astro-ph power* airfoil1*"
NETWORKS = "cora polblogs eu-core* databases* networking* news_5cl1*"
SEEDS = range(21)
VIECLUS_SECONDS = 15

ours = partial(sc.potts_communities, resolution=1, model="modularity")


def dimacs_graphs():
    for name in DIMACS.split():
        yield name, csr_array(load_npz(DATA / "dimacs" / f"{name.rstrip('*')}.npz"), dtype=float)


def network_graphs():
    for name in NETWORKS.split():
        G = nx.Graph(nx.read_graphml(DATA / "networks" / f"{name.rstrip('*')}.graphml.gz"))
        yield name, nx.to_scipy_sparse_array(G, weight=None, dtype=float)


def medians(call, g):
    """Return the median time and modularity of `call(seed)`, which gives labels."""
    times, modularities = [], []
    for seed in SEEDS:
        random.seed(seed)
        start = time.perf_counter()
        labels = call(seed)
        times.append(time.perf_counter() - start)
        modularities.append(g.modularity(np.unique(labels, return_inverse=True)[1].tolist()))
    return np.median(times), np.median(modularities)


def default_row(name, A):
    g = peers.as_igraph(A)
    seconds, modularity = medians(lambda seed: ours(A, seed=seed), g)
    from_igraph, _ = medians(lambda seed: ours(g, seed=seed).membership, g)
    theirs, rival = medians(lambda _: g.community_leiden("modularity").membership, g)
    row = {
        "Graph": name,
        "Edges": f"{g.ecount():,}",
        "Time from CSR": duration(seconds),
        "Modularity": f"{modularity:.4f}",
        "igraph's Leiden": f"{theirs / seconds:.1f}×, {rival:.4f}",
        "The same, from igraph": f"{theirs / from_igraph:.1f}×",
    }
    for peer, method in peers.networkit_methods(A).items():
        theirs, rival = medians(lambda _, method=method: method().getVector(), g)
        row[peer] = f"{theirs / seconds:.1f}×, {rival:.4f}"
    return row


def default_solves():
    if not DATA.is_dir():
        return None
    return table([default_row(*graph) for graph in (*dimacs_graphs(), *network_graphs())])


def deep_solves():
    if not DATA.is_dir():
        return None
    rows = []
    for name, A in dimacs_graphs():
        g = peers.as_igraph(A)
        seconds, labels = timed(partial(ours, A, effort=8, trials=16, coupled=True, seed=0), 1)
        theirs, rival = timed(peers.vieclus_search(A, VIECLUS_SECONDS), 1)
        rows.append(
            {
                "Graph": name,
                "Time": duration(seconds),
                "Modularity": f"{g.modularity(labels.tolist()):.5f}",
                "VieClus's time": duration(theirs),
                "Its modularity": f"{g.modularity(rival):.5f}",
            }
        )
    return table(rows)


BENCHMARKS = {"real-graphs": default_solves}
ON_REQUEST = {"vieclus": deep_solves}
