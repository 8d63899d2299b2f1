"""Slow, plain versions of the formulas, and small graphs to try them on."""

from itertools import combinations

import igraph
import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

GRAPH_TYPES = ["networkx", "igraph", "scipy"]


def as_type(G, kind):
    if kind == "igraph":
        return igraph.Graph.from_networkx(G)
    return nx.to_scipy_sparse_array(G) if kind == "scipy" else G


def labels_of(partition, G):
    if hasattr(partition, "membership"):
        return np.array(partition.membership)
    if isinstance(partition, np.ndarray):
        return partition
    label = {node: i for i, community in enumerate(partition) for node in community}
    return np.array([label[node] for node in G])


def pair_energies(G, gamma, missing=1.0):
    """The energy that each pair adds by being in one community, as a symmetric matrix."""
    weights = nx.to_numpy_array(G, nonedge=np.nan)
    energies = np.where(weights > 0, -weights, gamma * abs(weights))
    energies[np.isnan(weights)] = gamma * missing
    np.fill_diagonal(energies, 0)
    return (energies + energies.T) / 2


def modularity_energies(G, gamma):
    """The same for modularity, in Leicht and Newman's form."""
    A = nx.to_numpy_array(G)
    energies = gamma * np.outer(A.sum(axis=1), A.sum(axis=0)) / A.sum() - A
    np.fill_diagonal(energies, 0)
    return (energies + energies.T) / 2


def dense_energy(energies, labels):
    return energies[np.equal.outer(labels, labels)].sum() / 2


def dense_geometric_modularity(G, positions, limits, labels, box=None):
    adjacency = nx.to_numpy_array(G, weight=None) > 0
    degrees = adjacency.sum(axis=1)
    vectors = positions[:, None] - positions[None]
    if box is not None:
        vectors -= np.rint(vectors / box) * box
    s = np.add.outer(degrees, degrees) / 2 - degrees.mean()
    J = np.where(adjacency, s, -abs(s) * (np.linalg.norm(vectors, axis=-1) < limits))
    return np.triu(J * (2 * np.equal.outer(labels, labels) - 1), 1).sum() / G.number_of_edges()


def all_partitions(n):
    rows = np.zeros((1, 1), int)
    for _ in range(n - 1):
        rows = np.array([[*row, label] for row in rows.tolist() for label in range(max(row) + 2)])
    return rows


def all_energies(energies, partitions):
    pairs = combinations(range(len(energies)), 2)
    return sum(energies[i, j] * (partitions[:, i] == partitions[:, j]) for i, j in pairs)


def assert_local_minimum(energies, labels, free=None):
    """No node can move, no two communities can merge, and attraction connects each community."""
    slack = 1e-12 * abs(energies).sum(axis=1).max()
    members = np.equal.outer(labels, np.unique(labels))
    within = energies @ members
    gain = within[members] - np.minimum(within.min(axis=1), 0)
    assert gain[slice(None) if free is None else free].max(initial=0) <= slack
    if free is None:
        between = members.T @ within
        np.fill_diagonal(between, 0)
        assert between.min() >= -slack * len(labels)
        attracted = csr_array((energies < 0) & np.equal.outer(labels, labels))
        assert connected_components(attracted, directed=False)[0] == members.shape[1]


def random_graph(seed, n, kind="signed", create_using=nx.Graph):
    rng = np.random.default_rng(seed)
    G = create_using()
    G.add_nodes_from(range(n))
    for u, v in rng.integers(n, size=(int(n * rng.uniform(0.5, min(n / 2, 5) + 1)), 2)).tolist():
        weight = {"plain": 1, "weighted": rng.exponential(), "signed": rng.normal(0.5, 1)}[kind]
        G.add_edge(u, v, weight=weight)
    return G


def triangular_sites(rows, columns):
    i, j = np.mgrid[:rows, :columns]
    return np.column_stack([(j + 0.5 * (i % 2)).ravel(), (i * np.sqrt(3) / 2).ravel()])


EARTH_RADIUS = 6371.0088


def great_circles(degrees):
    """The haversine formula, for all pairs."""
    lon, lat = np.radians(degrees).T
    across = np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon[:, None] - lon) / 2) ** 2
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(np.sin((lat[:, None] - lat) / 2) ** 2 + across))
