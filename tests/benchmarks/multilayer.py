"""Communities across layers: energy and time beside leidenalg, on the same problem."""

import igraph
import networkx as nx
import numpy as np
from harness import duration, table, timed
from scipy.sparse import csr_array, triu

import nx_spatialcomm as sc


def drifting_groups(nodes, layers, seed=0):
    """Groups of 50, with 30% of the edges between them. A tenth of the nodes change each layer."""
    rng = np.random.default_rng(seed)
    groups, graphs, planted = np.arange(nodes) // 50, [], []
    for _ in range(layers):
        groups = np.where(rng.random(nodes) < 0.1, rng.permutation(groups), groups)
        order, sizes = np.argsort(groups), np.bincount(groups)
        first = rng.integers(nodes, size=5 * nodes)
        within = (np.cumsum(sizes) - sizes)[groups[first]] + rng.integers(sizes[groups[first]])
        second = np.where(rng.random(len(first)) < 0.3, rng.permutation(first), order[within])
        A = triu(csr_array((np.ones(len(first)), np.sort([first, second], 0)), (nodes, nodes)), 1)
        graphs.append(csr_array(A + A.T > 0, dtype=float))
        planted.append(groups)
    return graphs, planted


def diffusing_discs(nodes, layers, seed=0):
    rng, side = np.random.default_rng(seed), np.sqrt(nodes / 2.5)
    paths = side * rng.random((nodes, 2)) + rng.normal(0, 0.1, (layers, nodes, 2)).cumsum(axis=0)
    return [sc.contact_graph(p, 0.5, box=[side] * 2, create_using=csr_array) for p in paths], None


def as_igraph(A):
    g = igraph.Graph(A.shape[0], np.column_stack(triu(A).tocoo().coords))
    g.vs["id"], g.es["weight"] = range(A.shape[0]), 1.0
    return g


def leidenalg_layers(graphs, model, gamma, coupling, ordered):
    """Return the optimiser's call. Its layers are built before the clock starts."""
    import leidenalg

    count = len(graphs)
    slices = igraph.Graph.Tree(count, 1) if ordered else igraph.Graph.Full(count)
    slices.vs["slice"], slices.es["weight"] = list(map(as_igraph, graphs)), coupling
    layers, between, _ = leidenalg.slices_to_layers(slices)
    constant, options = leidenalg.CPMVertexPartition, {"weights": "weight"}
    kind = leidenalg.RBConfigurationVertexPartition if model == "modularity" else constant
    sizes = {"node_sizes": "node_size"} if kind is constant else {}

    def optimise():
        parts = [kind(g, resolution_parameter=gamma, **options, **sizes) for g in layers]
        parts.append(constant(between, resolution_parameter=0, node_sizes="node_size", **options))
        optimiser = leidenalg.Optimiser()
        optimiser.set_rng_seed(0)
        optimiser.optimise_partition_multiplex(parts)
        return np.reshape(parts[0].membership, (count, -1))

    return optimise


def energy(graphs, labels, model, gamma, coupling, ordered):
    within = sum(
        sc.potts_energy(A, c, gamma, model=model) for A, c in zip(graphs, labels, strict=True)
    )
    pairs = [(s, t) for t in range(len(graphs)) for s in range(t) if t - s == 1 or not ordered]
    return within - coupling * sum(np.count_nonzero(labels[s] == labels[t]) for s, t in pairs)


CASES = [
    ("Drifting groups", drifting_groups, 200, 3, ("modularity", 1, 1, True)),
    ("Drifting groups", drifting_groups, 1000, 10, ("modularity", 1, 1, True)),
    ("Drifting groups", drifting_groups, 10_000, 10, ("modularity", 1, 1, True)),
    ("The same, ω = 5", drifting_groups, 1000, 10, ("modularity", 1, 5, True)),
    ("The same, all to all", drifting_groups, 1000, 10, ("modularity", 1, 0.2, False)),
    ("Diffusing discs", diffusing_discs, 1000, 20, ("constant", 0.05, 0.25, True)),
    ("The same, ω = 2", diffusing_discs, 1000, 20, ("constant", 0.05, 2, True)),
]


def against_leidenalg():
    rows = []
    for name, make, nodes, layers, settings in CASES:
        model, gamma, coupling, ordered = settings
        graphs, _ = make(nodes, layers)
        options = {"model": model, "coupling": coupling, "ordered": ordered, "seed": 0}
        theirs, their_labels = timed(leidenalg_layers(graphs, *settings), 1)
        row = {"Layers": name, "Nodes × layers": f"{nodes:,} × {layers}"}
        row["leidenalg"] = duration(theirs)
        for library, convert in [
            ("NetworkX", nx.Graph),
            ("igraph", as_igraph),
            ("SciPy", csr_array),
        ]:
            given = list(map(convert, graphs))
            seconds, labels = timed(
                lambda g=given, r=gamma, o=options: sc.multilayer_communities(g, r, **o)
            )
            row[f"Sooner, from {library}"] = f"{theirs / seconds:.1f}×"
        ratio = energy(graphs, labels, *settings) / energy(graphs, their_labels, *settings)
        rows.append(row | {"Energy lower by": f"{ratio - 1:.2%}"})
    return table(rows)


BENCHMARKS = {"multilayer": against_leidenalg}
