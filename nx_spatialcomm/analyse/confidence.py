"""How sure each node's place in a partition is."""

from __future__ import annotations

import numpy as np

from .. import convert
from .._kernels.team import Team
from ..convert.layers import refuse_space_time
from ..convert.overloads import returns_node_values
from ..convert.types import GraphLike, PerNode, Weight
from ..core import checks, tasks
from ..core.arrays import Labels
from ..core.docstrings import shares_parameters
from ..potts.models import Model, build
from ..potts.solver import Problem
from .quality import potts_energy


@returns_node_values
@shares_parameters(potts_energy)
def node_confidence(
    G: GraphLike,
    resolution: float,
    *,
    model: Model = "absolute",
    replicas: int = 8,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> PerNode:
    """Measure how consistently independent solves put each node with, or apart from, neighbours.

    If a share p of the replicas puts a linked pair together, its consistency is ``|2p − 1|``. A
    node's confidence is the mean over its links, weighted by their attraction.

    Parameters
    ----------
    G, resolution, model
    replicas : int
        The number of independent solves.
    weight, missing_weight, effort, seed, workers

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
    refuse_space_time(source, "node_confidence")
    graph = source.graph(weight)
    energy = build(model, convert.Frame(source, graph), missing_weight)
    problem = Problem(energy, gamma, checks.integer("effort", effort))

    def replica(index: int, team: Team) -> Labels:
        return problem.solve(tasks.child_seed(seed, index), team).labels

    rows, together = graph.rows(), np.zeros(len(graph.indices))
    for labels in tasks.run_each(replica, range(replicas), work=problem.work, workers=workers):
        together += labels[rows] == labels[graph.indices]
    doubt = graph.row_sums((1 - abs(2 * together / replicas - 1)) * graph.attraction)
    strengths = graph.row_sums(graph.attraction)
    confidence = np.maximum(1 - doubt / np.where(strengths, strengths, 1), 0)
    return source.per_node(confidence)
