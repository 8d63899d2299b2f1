"""Overlapping communities: who else a node could belong with."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import convert
from .._kernels.overlaps import HUB_DEGREE, extend_communities
from ..analyse.quality import potts_energy
from ..convert.types import GraphLike, PartitionLike, Weight
from ..core import checks, tasks
from ..core.arrays import Offsets, Values
from ..core.docstrings import shares_parameters
from ..core.partition import members
from ..potts.models import Model, build


@shares_parameters(potts_energy)
def overlapping_communities(
    G: GraphLike,
    communities: PartitionLike,
    resolution: float,
    *,
    model: Model = "absolute",
    weight: Weight = "weight",
    missing_weight: float | None = None,
    workers: int | None = None,
) -> list[set[Any]]:
    """Add each node to every other community in which its Potts energy is negative.

    A node v joins a community C if E = −Σ_{u ∈ C} J_uv < 0, where J_uv is what the pair gains by
    being together in the model. The disjoint partition stays. Added nodes whose energy turns
    positive are dropped again, until nothing changes.

    Parameters
    ----------
    G, communities, resolution, model, weight, missing_weight, workers

    Returns
    -------
    list of sets
        One for each community, in the partition's order, for every type of graph.

    See Also
    --------
    choose_level : A partition, with the resolution and the model to give here.
    node_confidence : How sure each node's place is.

    References
    ----------
    Z. Nussinov, P. Ronhovde, D. Hu et al., arXiv:1503.01626 (2015).

    Examples
    --------
    >>> bow_tie = nx.Graph([(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 4)])
    >>> overlapping_communities(bow_tie, [{0, 1, 2}, {3, 4}], resolution=1)
    [{0, 1, 2}, {2, 3, 4}]
    """
    gamma = checks.non_negative("resolution", resolution)
    source = convert.wrap(G, workers)
    energy = build(model, convert.Frame(source, source.graph(weight)), missing_weight)
    groups = [nodes for nodes in members(convert.read_labels(source, communities)) if len(nodes)]
    coupling = energy.attraction - gamma * energy.repulsion
    masses = np.broadcast_to(energy.masses, energy.node_count).copy()
    skews = np.zeros_like(masses) if energy.skews is None else energy.skews
    least = (masses - abs(skews))[np.diff(energy.indptr) > 0].min(initial=masses.max(initial=0))
    rows = energy.indptr, energy.indices, coupling, _hub_entries_ranked(energy.indptr, coupling)
    extended = tasks.run(
        lambda team: extend_communities(
            *rows, masses, skews, gamma * energy.missing, least, groups, team
        ),
        work=10 * energy.size,
        workers=1,
    )
    return [{source.nodes[node] for node in nodes} for nodes in extended]


def _hub_entries_ranked(indptr: Offsets, coupling: Values) -> Offsets:
    """List the stored entries, with those of each hub by falling coupling."""
    entries, degrees = np.arange(indptr[-1]), np.diff(indptr)
    if len(coupling) > 1:
        for hub in np.flatnonzero(degrees > HUB_DEGREE):
            row = slice(indptr[hub], indptr[hub + 1])
            entries[row] = row.start + np.argsort(-coupling[row], kind="stable")
    return entries
