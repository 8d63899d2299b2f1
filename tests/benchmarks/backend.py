"""Ordinary modularity through the NetworkX backend, beside NetworkX itself and NetworKit."""

from functools import partial

import networkx as nx
import peers
from harness import duration, table, timed
from inputs import ALL

import nx_spatialcomm as sc

louvain = partial(nx.community.louvain_communities, seed=0)
NAMES = ("diluted lattice", "3D packing", "DEM packing*", "hubs (not spatial)")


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
