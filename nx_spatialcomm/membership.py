"""Softer answers than a partition: who else a node could belong with, and how sure its place is."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from . import checks, convert, tasks
from ._kernels.overlaps import extend_communities
from ._kernels.team import Team
from .hamiltonian import absolute_potts
from .partition import members
from .solver import Problem


def overlapping_communities(
    G: Any,
    communities: Any,
    resolution: float,
    *,
    weight: Any = "weight",
    missing_weight: float | None = None,
) -> list[set[Hashable]]:
    """Add each node to every other community in which its Potts energy is negative.

    The disjoint partition stays. Added nodes whose energy turns positive are dropped again, until
    nothing changes.

    Parameters
    ----------
    G : NetworkX graph, igraph.Graph or SciPy sparse matrix
    communities : partition
    resolution, weight, missing_weight
        As in :func:`potts_energy`.

    Returns
    -------
    list of sets
        One for each community, in the partition's order, for every type of graph.

    Examples
    --------
    >>> bow_tie = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4)])
    >>> overlapping_communities(bow_tie, [{0, 1, 2}, {3, 4}], resolution=1)
    [{0, 1, 2}, {2, 3, 4}]
    """
    gamma = checks.non_negative("resolution", resolution)
    source = convert.wrap(G)
    model = absolute_potts(source.graph(weight), source.missing_weight(missing_weight))
    groups = [nodes for nodes in members(convert.read_labels(source, communities)) if len(nodes)]
    coupling = model.attraction - gamma * model.repulsion
    extended = tasks.run(
        lambda team: extend_communities(
            model.indptr, model.indices, coupling, gamma * model.background, groups, team
        ),
        work=10 * model.size,
        workers=1,
    )
    return [{source.nodes[node] for node in nodes} for nodes in extended]


def node_confidence(
    G: Any,
    resolution: float,
    *,
    replicas: int = 8,
    weight: Any = "weight",
    missing_weight: float | None = None,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Any:
    """Measure how consistently independent solves put each node with, or apart from, neighbours.

    If a share p of the replicas puts a linked pair together, its consistency is ``|2p − 1|``. A
    node's confidence is the mean over its links, weighted by their attraction.

    Parameters
    ----------
    G : NetworkX graph, igraph.Graph or SciPy sparse matrix
    resolution : float
    replicas : int
        The number of independent solves.
    weight, missing_weight, effort, seed, workers
        As in :func:`potts_communities`.

    Returns
    -------
    dict, list or ndarray
        For NetworkX, igraph and SciPy: from 0 (a coin toss) to 1 (unanimous) for each node.

    Examples
    --------
    >>> node_confidence(nx.barbell_graph(3, 0), resolution=0.5, seed=1)[0]
    1.0
    """
    gamma = checks.non_negative("resolution", resolution)
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    replicas = checks.integer("replicas", replicas, minimum=2)
    checks.within_limit("solves", replicas, "so many replicas")
    checks.within_limit("stored labels", replicas * len(source.nodes), "so many replicas")
    graph = source.graph(weight)
    model = absolute_potts(graph, source.missing_weight(missing_weight))
    problem = Problem(model, gamma, checks.integer("effort", effort))

    def replica(index: int, team: Team) -> Any:
        return problem.solve(tasks.child_seed(seed, index), team).labels

    rows, together = graph.rows(), np.zeros(len(graph.indices))
    for labels in tasks.run_each(replica, range(replicas), work=problem.work, workers=workers):
        together += labels[rows] == labels[graph.indices]
    doubt = graph.row_sums((1 - abs(2 * together / replicas - 1)) * model.attraction)
    strengths = graph.row_sums(model.attraction)
    return source.per_node(np.maximum(1 - doubt / np.where(strengths, strengths, 1), 0))
