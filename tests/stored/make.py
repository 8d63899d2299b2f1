"""Write this folder's files with the version that is to be remembered: `python make.py`.

Version 0.1.0 writes its pickle, and 0.2.0 the file of format 1, and the choices of its own rule.
"""

import pickle
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
from scipy.sparse import csr_array

import nx_spatialcomm as sc


def results():
    G = nx.relabel_nodes(nx.ring_of_cliques(4, 4), lambda node: f"n{node}")
    A = sc.generators.jammed_packing(30, [0.5, 0.7] * 15, seed=1, create_using=csr_array)
    graphs = {"networkx": G, "igraph": igraph.Graph.from_networkx(G), "sparse": A}
    scans = {kind: sc.resolution_scan(g, [0.05, 0.3, 1, 2], seed=1) for kind, g in graphs.items()}
    return {
        "scans": scans,
        "levels": {kind: scan.best() for kind, scan in scans.items()},
        "columns": {kind: {name: scan[name] for name in scan} for kind, scan in scans.items()},
        "diagram": sc.phase_diagram(G, [0.5], [0, 9], replicas=2, trials=1, seed=1),
        "matrix": A,
        "particles": sc.Particles(np.eye(2), ids=np.array([4, 9]), box=sc.Box([2, 3])),
        "comparison": sc.compare_partitions([0, 0, 1, 1], [0, 1, 0, 1]),
    }


def choices():
    """Return scans, each with the resolutions of its best partition and of its levels."""
    hidden = nx.disjoint_union(nx.complete_graph(8), nx.gnp_random_graph(80, 0.08, seed=1))
    hidden.add_edges_from((i % 8, 8 + 5 * i) for i in range(12))
    graphs = nx.karate_club_graph(), nx.florentine_families_graph(), nx.grid_2d_graph(7, 7), hidden
    scans = [sc.resolution_scan(G, np.geomspace(0.02, 4, 12), replicas=4, seed=1) for G in graphs]
    return [
        (scan, scan.best(warn=False).resolution, [level.resolution for level in scan.levels()])
        for scan in scans
    ]


if __name__ == "__main__":
    folder = Path(__file__).parent
    if hasattr(sc, "save"):
        tracks = sc.track_communities([[{1, 2}, {3, 4}], [{1, 2, 3, 4}]])
        sc.save(folder / "format-1.npz", results() | {"tracks": tracks})
        sc.save(folder / "choices-0.2.npz", choices())
        (folder / "choices-0.2.pickle").write_bytes(pickle.dumps(choices()))
    else:
        (folder / "results-0.1.pickle").write_bytes(pickle.dumps(results()))
