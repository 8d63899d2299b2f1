"""The call with no resolution: its time beside igraph, and what each constant of `scan/` buys."""

import sys
import warnings
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import igraph
import networkx as nx
import numpy as np
from harness import DATA, duration, table, timed
from inputs import ALL, diluted
from scipy.sparse import csr_array, load_npz, triu
from scores.networks import TUNING, mean_ari, planted, recorded

import nx_spatialcomm as sc
from nx_spatialcomm.potts.solver import Problem

#: Each constant, with a lower and a higher value.
CHANGES = {
    "STEEPNESS": (2, 12),
    "LEAST_WIDTH": (0.25, 1),
    "AGREED": (0.7, 0.95),
    "ISLAND": (0.01, 0.6),
    "HUBS": (0.05, 1),
    "STEP": (2, 16),
    "REFINEMENTS": (1, 3),
    "NEAR_PEAK": (0.5, 1),
    "RIVALS": (1, 8),
    "GRID": (12,),
    "_LEAST_STRENGTH": (3, 30),
    "_GAP": (1, 9),
}


def timed_graphs():
    for nodes in (1000, 5000, 50_000):
        crystal = sc.generators.polycrystal(
            nodes, nodes // 1000 + 4, seed=2, create_using=csr_array
        )
        yield "polycrystal", crystal
        yield "diluted lattice", diluted(nodes)
    yield "3D random points", ALL["3D random points"](5000)
    yield "hubs", ALL["hubs (not spatial)"](20_000)
    if DATA.is_dir():
        discs = sc.read_particles(DATA / "granular/packing7428.csv")
        yield "DEM packing", sc.contact_graph(discs, create_using=csr_array)
        yield from ((name, A) for name, (A, _) in recorded("networking polblogs cora").items())
        yield "astro-ph", csr_array(load_npz(DATA / "dimacs/astro-ph.npz"))


def default_call():
    """The whole call through each interface, in runs of igraph's Leiden for modularity."""
    rows = []
    for name, A in timed_graphs():
        g = igraph.Graph(A.shape[0], np.column_stack(triu(A).tocoo().coords))
        theirs, _ = timed(partial(g.community_leiden, "modularity"), 5)
        placed = {key: getattr(A, key, None) for key in ("pos", "radius", "cutoff", "box")}
        row = {"Graph": name, "Nodes": f"{A.shape[0]:,}", "One run of Leiden": duration(theirs)}
        for kind, G in {"SciPy": A, "igraph": g, "NetworkX": nx.Graph(A)}.items():
            with warnings.catch_warnings(action="ignore", category=sc.UnstablePartitionWarning):
                ours, _ = timed(partial(sc.potts_communities, G, seed=0, **placed))
            row[f"Ours from {kind}"] = f"{ours / theirs:.1f} runs"
        rows.append(row)
    return table(rows)


def known_levels():
    """Return graphs, each with a test of the levels that a scan finds in it."""
    noise = nx.gnp_random_graph(300, 0.03, seed=1)
    hidden = nx.disjoint_union(nx.complete_graph(12), noise)
    hidden.add_edges_from((i % 12, 12 + 7 * i) for i in range(40))

    def number(expected):
        return lambda levels: len(levels) == expected

    return [
        (sc.generators.nested_hierarchy(seed=1), number(2)),
        (sc.generators.planted_partition(16, 32, 0.5, 0.13, seed=1), number(1)),
        (hidden, number(1)),
        (noise, number(0)),
        (nx.grid_2d_graph(16, 16), number(0)),
        (
            nx.random_geometric_graph(1000, 0.05, seed=1),
            lambda levels: not any(level.standing for level in levels),
        ),
    ]


def constants():
    """Change each alone, and score the default call and the levels of a scan."""
    if not DATA.is_dir():
        return ""
    sets, levels = {"Real": recorded(TUNING), "Planted": planted()}, known_levels()

    def row(name, value):
        with ExitStack() as stack:
            for path, module in list(sys.modules.items()):
                if path.startswith(("nx_spatialcomm.scan.", "nx_spatialcomm.potts.models")):
                    stack.enter_context(patch.object(module, name, value, create=True))
            right = sum(holds(sc.resolution_scan(G, seed=1).levels()) for G, holds in levels)
            solve = stack.enter_context(patch.object(Problem, "solve", autospec=True))
            solve.side_effect = original
            scores = {
                kind: np.mean([mean_ari(partial(find, A), t, range(3)) for A, t in graphs.values()])
                for kind, graphs in sets.items()
            }
        calls = 3 * sum(map(len, sets.values()))
        cells = {kind: f"{score:.3f}" for kind, score in scores.items()}
        costs = {
            "Solves": f"{solve.call_count / calls:.1f}",
            "Levels right": f"{right} of {len(levels)}",
        }
        return {"Change": f"`{name}` = {value}" if value else "none"} | cells | costs

    def find(A, seed):
        return sc.potts_communities(A, seed=seed)

    original = Problem.solve
    changes = [(name, value) for name, values in CHANGES.items() for value in values]
    return table([row("UNCHANGED", None), *(row(*change) for change in changes)])


BENCHMARKS = {"default-call": default_call, "scan-constants": constants}
