"""One solve beside igraph's Leiden and the other Potts solvers, through each interface."""

import timeit
from functools import cache, partial

import igraph
import networkx as nx
import numpy as np
import peers
from harness import FIGURES, duration, spread, table, timed
from inputs import ALL, RESOLUTIONS, SPATIAL, diluted, path, triangular
from matplotlib import pyplot

import nx_spatialcomm as sc

NODES = 100_000
STABLE_NODES = 30_000
EFFORTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


def ours(G, gamma, **options):
    return partial(sc.potts_communities, G, gamma, seed=0, **options)


def depth(A, found, rival, gamma):
    """How much lower the energy of `found` is than that of `rival`, as a share."""
    energy, rival_energy = (sc.potts_energy(A, partition, gamma) for partition in (found, rival))
    return (rival_energy - energy) / abs(rival_energy)


@cache
def graphs(name, nodes):
    A = ALL[name](nodes)
    return A, peers.as_igraph(A)


def default_solve():
    rows, overall = [], []
    for name in ALL:
        A, g = graphs(name, NODES)
        cases = []
        for gamma in RESOLUTIONS:
            theirs, rival = timed(peers.igraph_leiden(g, gamma), 2)
            seconds, found = timed(ours(A, gamma))
            ratios = theirs / seconds, theirs / timed(ours(g, gamma))[0]
            cases.append((seconds, *ratios, depth(A, found, rival, gamma)))
        rows.append(_default_row(name, f"{g.ecount():,}", cases))
        overall += cases if name in SPATIAL else []
    return table([*rows, _default_row("**all spatial**", "", overall)])


def _default_row(name, edges, cases):
    seconds, csr, from_igraph, lower = np.transpose(cases)
    return {
        "Graph": name,
        "Edges": edges,
        "Time from CSR": duration(np.median(seconds)),
        "From CSR": spread(csr),
        "From igraph": spread(from_igraph),
        "Energy lower by": spread(lower, "{:.2%}"),
    }


def from_networkx():
    """igraph's time includes its own conversion."""
    rows, gamma = [], 0.002
    for name in ("diluted lattice", "3D packing", "DEM packing", "Lennard-Jones"):
        A, g = graphs(name, NODES)
        weighted = "weight" in g.edge_attributes()
        G = nx.from_scipy_sparse_array(A) if weighted else nx.empty_graph(g.vcount())
        G.add_edges_from(() if weighted else g.get_edgelist())
        G.graph["missing_weight"] = A.missing_weight if weighted else 1.0
        calls = partial(igraph.Graph.from_networkx, G), peers.igraph_leiden(g, gamma)
        theirs, seconds = sum(timed(call, 1)[0] for call in calls), timed(ours(G, gamma))[0]
        rows.append(
            {"Graph": name, "Time": duration(seconds), "Faster by": f"{theirs / seconds:.1f}×"}
        )
    return table(rows)


def hub_energy():
    """The graph with hubs, over several seeds of ours."""
    (A, g), rows = graphs("hubs (not spatial)", NODES), []
    for gamma in (1e-5, 1e-4, 5e-4, 2e-3, 0.01, 0.05, 1):
        theirs, rival = timed(peers.igraph_leiden(g, gamma), 1)
        runs = [timed(partial(ours(A, gamma), seed=seed), 1) for seed in range(4)]
        lower = [depth(A, found, rival, gamma) for _, found in runs]
        rows.append(
            {
                "γ": f"{gamma:g}",
                "Faster by": spread([theirs / seconds for seconds, _ in runs]),
                "Energy lower by": spread(lower, "{:.3%}"),
            }
        )
    return table(rows)


def hard_shapes():
    """Tenfold growth of graphs on which a plain method takes quadratic time."""

    def along_a_path(n):
        return partial(sc.potts_communities, path(n), 1e-7)

    def around_a_hub(n, gamma):
        """A ring of 5-cliques, and one node linked to all."""
        G = nx.ring_of_cliques(n // 5, 5)
        G.add_edges_from((n, node) for node in range(n))
        A, labels = nx.to_scipy_sparse_array(G), np.arange(n + 1) // 5
        return lambda seed: sc.overlapping_communities(A, labels, gamma)

    rows = []
    for name, make, n in [
        ("A path at γ = 1e-7", along_a_path, 50_000),
        ("Overlaps around a hub, γ = 1", partial(around_a_hub, gamma=1), 5000),
        ("Overlaps around a hub, γ = 0.1", partial(around_a_hub, gamma=0.1), 5000),
    ]:
        small, large = (
            np.median([timed(partial(call, seed=seed), 1)[0] for seed in range(7)])
            for call in (make(n), make(10 * n))
        )
        row = {"Case": name, "Nodes": f"{n:,}", "Time": duration(small)}
        rows.append(row | {"Ten times as many": f"{duration(large)} ({large / small:.1f}×)"})
    return table(rows)


def other_solvers():
    rows, gamma = [], 0.002
    # graspologic-native refuses negative weights.
    for name in ("diluted lattice", "3D packing", "DEM packing", "hubs (not spatial)"):
        A, g = graphs(name, NODES)
        seconds, found = timed(ours(A, gamma))
        row = {"Graph": name}
        for peer, call in [
            ("leidenalg", peers.leidenalg_leiden(g, gamma)),
            ("graspologic-native", peers.graspologic_leiden(A, gamma)),
        ]:
            theirs, rival = timed(call, 1)
            row[peer] = f"{theirs / seconds:.1f}×, {depth(A, found, rival, gamma):.2%} lower"
        rows.append(row)
    return table(rows)


def time_to_stable():
    rows = []
    for name in SPATIAL:
        A, g = graphs(name, STABLE_NODES)
        row = {"Graph": name}
        for gamma in (1e-4, 1e-3, 0.05, 1):
            theirs, rival = timed(peers.igraph_leiden(g, gamma, iterations=-1), 1)
            for effort in EFFORTS:
                seconds, found = timed(ours(A, gamma, effort=effort), 2)
                if (lower := depth(A, found, rival, gamma)) >= -1e-12:
                    row[f"γ = {gamma:g}"] = f"{theirs / seconds:.1f}× (effort {effort})"
                    break
            else:
                row[f"γ = {gamma:g}"] = f"not reached: {-lower:.3%} short"
        rows.append(row)
    return table(rows)


def lattice_bound():
    """Also draws energy against time."""
    A, gamma, sizes = triangular(200**2), 0.05, np.arange(1, 500)
    g, contacts = peers.as_igraph(A), np.floor(3 * sizes - np.sqrt(12 * sizes - 3))
    bound = 200**2 * ((gamma * sizes * (sizes - 1) / 2 - (1 + gamma) * contacts) / sizes).min()
    calls = {
        "nx-spatialcomm": {f"effort {e}": ours(A, gamma, effort=e) for e in (1, 2, 4, 16, 64)},
        "igraph": {
            f"{n} iterations" if n > 0 else "until stable": peers.igraph_leiden(g, gamma, n)
            for n in (2, 8, -1)
        },
        "leidenalg": {"default": peers.leidenalg_leiden(g, gamma)},
        "graspologic-native": {"default": peers.graspologic_leiden(A, gamma)},
    }
    rows, (figure, ax) = [], pyplot.subplots(figsize=(6.5, 4), layout="constrained")
    for solver, settings in calls.items():
        points = []
        for setting, call in settings.items():
            seconds, found = timed(call, 1)
            gap = 1 - sc.potts_energy(A, found, gamma) / bound
            points.append((seconds, 100 * gap))
            row = {"Solver": solver, "Setting": setting, "Time": duration(seconds)}
            rows.append(row | {"Above the bound": f"{gap:.2%}"})
        ax.semilogx(*np.transpose(points), "o-", label=solver)
    ax.set(xlabel="seconds", ylabel="energy above the proven bound (%)", ylim=(0, None))
    ax.legend()
    figure.savefig(FIGURES / "energy-against-time.png", dpi=110)
    return table(rows)


def small_graphs():
    weighted = igraph.Graph.from_networkx(nx.karate_club_graph())
    weighted["missing_weight"] = 1.0
    cases = {"karate club": igraph.Graph.Famous("Zachary"), "karate club, weighted": weighted}
    cases |= {f"lattice of {n:,}": peers.as_igraph(diluted(n)) for n in (50, 100, 1000)}
    rows = []
    for name, g in cases.items():
        calls = [(peers.igraph_leiden(g, gamma), ours(g, gamma)) for gamma in RESOLUTIONS]
        theirs, seconds = np.transpose(
            [[min(timeit.repeat(call, number=50)) / 50 for call in pair] for pair in calls]
        )
        time = duration(np.median(seconds))
        rows.append(
            {"Graph": name, "Time": time, "Against igraph": spread(theirs / seconds, "{:.2f}×")}
        )
    return table(rows)


BENCHMARKS = {
    "default-solve": default_solve,
    "from-networkx": from_networkx,
    "hubs": hub_energy,
    "hard-shapes": hard_shapes,
    "other-solvers": other_solvers,
    "time-to-stable": time_to_stable,
    "lattice-bound": lattice_bound,
    "small-graphs": small_graphs,
}
