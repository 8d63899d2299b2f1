"""Choose the model and the scale of a graph's communities."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from .. import convert
from ..convert.layers import refuse_space_time
from ..convert.types import BoxLike, GraphLike, NodeValues, Weight
from ..core import tasks
from ..core.arrays import Flags, Labels
from ..core.docstrings import shares_parameters
from ..core.graph import Graph
from ..core.partition import community_count
from ..potts import models, solver
from ..potts.hamiltonian import ferromagnet
from ..potts.models import Model
from ..potts.modularity import NewmanGirvan
from ..scan.ensemble import make_ensemble
from ..scan.levels import around
from ..scan.overloads import returns_level
from ..scan.point import Point
from ..scan.result import Level, make_level, warn_if_unstable
from ..scan.scores import Scorer
from ..scan.search import search_level

FACTIONS = "the least hostile pieces, merged"


@returns_level
@shares_parameters()
def choose_level(
    G: GraphLike,
    *,
    model: Model | None = None,
    n_communities: int | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    by: str | None = None,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    effort: int = 1,
    trials: int = 1,
    coupled: bool = False,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Level:
    """Find communities as ``potts_communities(G)`` does, and say what was chosen and why.

    The graph is solved at about a dozen resolutions γ, and the partition of highest merit is kept:

        merit = q²/2 + P min(q/0.8, 1)²,  P = ∫ s⁶ d ln γ

    Here q is its modularity, as a share of the highest, and s is its similarity to the partition
    found at γ, so that the persistence P says how long it lasts. Contacts between particles are
    ranked by geometric modularity instead.

    Parameters
    ----------
    G
    model : {"absolute", "constant", "modularity"}, optional
        The absolute Potts model, the constant one (CPM), or Newman and Girvan's. By default
        "modularity" if the graph has hubs or most of its pairs attract, and otherwise "absolute".
    n_communities : int, optional
        Return exactly this many.
    min_size, max_size : int, optional
        Bounds on the number of nodes in a community. A connected piece of the graph below
        `min_size`, such as a rattler, stays apart and is not counted in `n_communities`.
    by : {"geometric_modularity", "modularity", "replicas"}, optional
        Take the peak of one of the modularities, or with "replicas" the highest merit.
    weight, missing_weight, effort
    trials : int
        Keep the best of this many independent solves.
    coupled : bool
        Recombine the trials, which reaches energies lower than the best of them.
    seed, workers, pos, radius, cutoff, box

    Returns
    -------
    Level
        The ``communities``, with their ``resolution`` and ``model``, the ``reason`` for the choice,
        and the ``agreement`` of two independent solves. With a number of communities or bounds on
        their sizes, stabilities are not measured, and are NaN.

    Warns
    -----
    UnstablePartitionWarning
        If the scale was left to this function, and independent solves disagree at the one chosen.

    See Also
    --------
    resolution_scan : Every level, with many replicas at each resolution.

    Examples
    --------
    >>> G = nx.les_miserables_graph()
    >>> level = choose_level(G, seed=1)
    >>> level.model, level.n_communities, level.reason
    ('modularity', 5, 'chosen by modularity and persistence')
    >>> energy = sc.potts_energy(G, level.communities, level.resolution, model=level.model)
    """
    refuse_two_scales(n_communities=n_communities, by=by)
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    refuse_space_time(source, "choose_level")
    frame = convert.Frame(source, source.graph(weight))
    if model is None:
        frame = models.without_zeros(frame, missing_weight)
    geometry = {"pos": pos, "radius": radius, "cutoff": cutoff, "box": box}
    scorer = Scorer([frame], geometry, workers, by, lean=True)
    # Isolated nodes are set aside, unless they are rattlers, which geometric modularity counts.
    core, linked = frame, frame.graph.degrees > 0
    if linked.any() and not linked.all() and not scorer.geometric:
        core = frame._replace(graph=_without_isolated(frame.graph, linked))
        scorer.score_on([core.graph])
    model = model or models.default_model(core, missing_weight, True, scorer.contacts)
    ensemble = make_ensemble([core], model, missing_weight, 1, trials, effort, coupled, seed)

    if n_communities is None:
        points, (chosen, _, reason) = search_level(ensemble, scorer, by, workers)
        _, first, last, stability, _ = around(points, chosen, range(len(points)))
        warn_if_unstable(points[chosen], scorer.advice)
        point = points[chosen] if core is frame else _with_isolated(points[chosen], linked)
        ends = points[first].resolution, points[last].resolution
        if min_size is None and max_size is None:
            return make_level(point, source, model, ends, stability, reason)

    from .constraints import bounds, number, sizes  # they need SciPy, which is slow to import

    def search(problem: solver.Problem, seed: int) -> Labels:
        harder = problem._replace(effort=effort)
        return solver.search(harder, seed, trials=trials, coupled=coupled, workers=workers).labels

    energy = ensemble.mean if core is frame else models.build(model, frame, missing_weight)
    request = sizes.read_sizes(energy, n_communities, min_size, max_size, frame.graph.signed)
    if n_communities is None:
        gamma, agreement = point.resolution, point.agreement
        labels = bounds.bounded(solver.Problem(energy, gamma), point.labels, request, seed, workers)
    elif request.groups_pieces:
        labels = number.in_factions(ferromagnet(frame.graph), n_communities, seed, workers)
        gamma, agreement, reason = 0.0, math.nan, FACTIONS
    else:
        modularity = NewmanGirvan(models.without_unit_diagonal(frame.graph))
        labels, gamma, agreement = number.with_number(
            energy, model, modularity, request, search, seed, workers
        )
        reason = "chosen by number of communities"
    unknown = np.full(community_count(labels), math.nan)
    point = Point(gamma, labels, energy.terms(labels), {"agreement": agreement}, unknown, unknown)
    return make_level(point, source, model, (gamma, gamma), math.nan, reason)


def refuse_two_scales(**scales: object) -> None:
    """Raise if more than one of the keywords is given."""
    if len(given := [name for name, value in scales.items() if value is not None]) > 1:
        raise ValueError(f"{given[0]} and {given[1]} each set the scale, so give only one")


def _without_isolated(graph: Graph, linked: Flags) -> Graph:
    places = np.cumsum(linked, dtype=np.int32) - 1
    return graph._replace(
        indptr=graph.indptr[np.append(linked, True)],
        indices=places[graph.indices],
        loops=None if graph.loops is None else graph.loops[linked],
        arcs=graph.arcs and graph.arcs._replace(skew=graph.arcs.skew[linked]),
    )


def _with_isolated(point: Point, linked: Flags) -> Point:
    """Give each node that was set aside a community of its own."""
    labels = len(point.support) + np.cumsum(~linked, dtype=np.int32) - 1
    labels[linked] = point.labels
    stability = np.append(point.stability, np.ones(len(linked) - len(point.labels)))
    return replace(point, labels=labels, stability=stability)
