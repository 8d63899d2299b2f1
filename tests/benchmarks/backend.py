"""Ordinary modularity through the NetworkX backend, beside NetworkX itself and NetworKit."""

import timeit
from functools import partial

import networkx as nx
import numpy as np
import peers
from harness import duration, table, timed
from inputs import ALL

import nx_spatialcomm as sc

louvain = partial(nx.community.louvain_communities, seed=0)
NAMES = ("diluted lattice", "3D packing", "DEM packing", "hubs (not spatial)")


def compared(name, graph, ours, theirs):
    modularities = [nx.community.modularity(graph, found) for _, found in (ours, theirs)]
    return {
        "Graph": name,
        "Nodes": f"{len(graph):,}",
        "Time": duration(ours[0]),
        "Faster by": f"{theirs[0] / ours[0]:.1f}×",
        "Modularity": f"{modularities[0]:.4f}",
        "The peer's": f"{modularities[1]:.4f}",
    }


def against_networkx():
    rows = []
    for name in NAMES:
        G = nx.from_scipy_sparse_array(ALL[name](20_000), edge_attribute=None)
        ours = timed(partial(louvain, G, backend="spatialcomm"))
        rows.append(compared(name, sc.BackendGraph(G), ours, timed(partial(louvain, G), 1)))
    return table(rows)


def directed():
    """Each edge keeps one direction, chosen at random, or a third of the time both."""
    rows = []
    for name in NAMES:
        A = ALL[name](20_000).tocoo()
        upper = np.column_stack([A.row, A.col])[A.row < A.col]
        kind = np.random.default_rng(0).integers(3, size=len(upper))
        G = nx.empty_graph(A.shape[0], nx.DiGraph)
        G.add_edges_from(np.concatenate([upper[kind != 0], upper[kind != 1, ::-1]]).tolist())
        ours = timed(partial(louvain, G, backend="spatialcomm"))
        rows.append(compared(name, G, ours, timed(partial(louvain, G), 1)))
    return table(rows)


def small_graphs():
    rows = []
    for name, G in {
        "triangle": nx.complete_graph(3),
        "directed triangle": nx.cycle_graph(3, nx.DiGraph),
        "Petersen": nx.petersen_graph(),
        "path of 13": nx.path_graph(13),
        "path of 29": nx.path_graph(29),
        "karate club": nx.karate_club_graph(),
    }.items():
        ours, theirs = (
            min(timeit.repeat(partial(louvain, G, backend=backend), number=50)) / 50
            for backend in ("spatialcomm", "networkx")
        )
        rows.append({"Graph": name, "Time": duration(ours), "NetworkX's": duration(theirs)})
    return table(rows)


def against_networkit():
    rows = []
    for name, nodes in [*((name, 100_000) for name in NAMES), (NAMES[0], 1_000_000)]:
        A = ALL[name](nodes)
        graph = sc.BackendGraph(A)
        runs = [timed(method, 2) for method in peers.networkit_methods(A).values()]
        seconds, partition = min(runs, key=lambda run: run[0])
        ours = timed(partial(louvain, graph))
        rows.append(compared(name, graph, ours, (seconds, partition.getVector())))
    return table(rows)


BENCHMARKS = {
    "networkx": against_networkx,
    "directed": directed,
    "backend-small": small_graphs,
    "networkit": against_networkit,
}
