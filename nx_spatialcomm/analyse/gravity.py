"""Score a partition against a gravity model, see the model's decay, and test against chance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from .. import convert
from ..convert.flows import read_flows, read_importance
from ..convert.types import BoxLike, GraphLike, NodeValues, PartitionLike, Weight
from ..core import checks, tasks
from ..core.arrays import Floats
from ..core.docstrings import shares_parameters
from ..core.graph import Edges
from ..potts.balance import balanced
from ..potts.chance import Shuffler
from ..potts.decay import Decay, DecayFunction
from ..potts.gravity import Gravity
from ..space.geometry import Geometry

FITTED, STRENGTH = "fitted", "strength"
GRAVITY_PARAMETERS = """
G : NetworkX graph, igraph.Graph or SciPy sparse matrix
    Flows between places, directed or not.
resolution : float
    γ. Higher values favour smaller communities.
weight : str or None
    The edge attribute that holds the flow A. If no edge has a ``weight``, an attribute ``flow`` is
    taken. With None, every edge weighs 1.
importance : "fitted", "strength", str, dict, array or pair of str
    N. By default it is fitted, so that each node is expected to have the strength that it has.
    With "strength" or None it is the strength itself, as in the published model: on a directed
    graph, outward for i and inward for j. It may also be values, or the name of a node attribute
    such as a population. On a directed graph, two names give those of origins and destinations.
decay : callable, optional
    f, which takes an array of distances. It is scaled so that the expected flows add up to W.
    By default it is fitted: see :func:`distance_decay`.
pos : str, tuple of str, dict, array or GeoDataFrame, optional
    The positions of the nodes. By default the node attributes ``lon`` and ``lat``, or ``pos``, or
    ``x``, ``y`` and ``z``. Geographic distances are in kilometres.
"""
#: Q varies less from draw to draw the larger the graph, so large graphs need fewer draws.
_LEAST_DRAWS, _MOST_DRAWS, _DRAWN_LINKS = 5, 20, 500_000
_SIGNIFICANT_Z = 3.0
#: The null model is fitted to noisy flows, so the level of chance is itself in doubt, by this much
#: and this share of itself. Otherwise the slightest misfit on a large graph is many deviations.
_DOUBT, _RELATIVE_DOUBT = 0.005, 0.04


class Observations(NamedTuple):
    """The checked arguments that every gravity function shares."""

    flows: Edges
    geometry: Geometry
    masses: Floats | None
    decay: DecayFunction | None
    workers: int | None
    #: Where the masses come from, as `Significance.importance` has it.
    importance: str

    @classmethod
    def of(
        cls,
        source: convert.Source,
        weight: Weight,
        importance: NodeValues | None,
        decay: DecayFunction | None,
        pos: NodeValues | None,
        box: BoxLike | None,
    ) -> Observations:
        if decay is not None and not callable(decay):
            raise TypeError(f"decay must be a function of distance, not {decay!r}")
        flows = read_flows(source, weight)
        # Radii play no part, so an attribute of that name may hold anything.
        geometry = convert.read_geometry(source, pos=pos, radius=0, box=box)
        importance = STRENGTH if importance is None else importance
        if isinstance(importance, str) and importance in (FITTED, STRENGTH):
            return cls(flows, geometry, None, decay, source.workers, importance)
        masses = read_importance(source, importance, flows.directed)
        return cls(flows, geometry, masses, decay, source.workers, _described(importance))

    def fit(self) -> Gravity:
        flows, geometry, masses, decay, workers, importance = self
        model = Gravity.fit(flows, geometry, masses, decay, workers)
        if importance != FITTED or not model.total:
            return model
        # The seed is fixed, so that a partition has one score.
        masses = balanced(model, model.sample(0), decay is None).masses
        return Gravity.fit(flows, geometry, masses, decay, workers)


def _described(importance: NodeValues) -> str:
    names = importance if isinstance(importance, tuple) else (importance,)
    return " and ".join(map(repr, names)) if all(isinstance(n, str) for n in names) else "given"


@shares_parameters(GRAVITY_PARAMETERS)
def gravity_modularity(
    G: GraphLike,
    communities: PartitionLike,
    resolution: float = 1,
    *,
    weight: Weight = "weight",
    importance: NodeValues | None = FITTED,
    decay: DecayFunction | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> float:
    """Return the share of the flow that stays within communities, less what distance explains.

    Q = (1/W) Σ (A_ij − γ N_i N_j f(d_ij)) over the pairs i ≠ j within a community. W is the total
    flow, N a node's importance, and f the decay of flow with distance. Self-loops play no part,
    and parallel edges add up. At γ = 1, one community scores 0, as does a graph with no flow.

    Parameters
    ----------
    G, communities, resolution, weight, importance, decay, pos, box, workers

    Returns
    -------
    float
        Q, which is at most 1.

    See Also
    --------
    gravity_communities : Finds the partition of highest Q.
    gravity_significance : Compares Q with chance.

    References
    ----------
    P. Expert, T. S. Evans, V. D. Blondel and R. Lambiotte, PNAS 108, 7663 (2011).

    Examples
    --------
    >>> G = nx.Graph([("a", "c"), ("b", "d")])
    >>> square = {"a": (0, 0), "b": (1, 0), "c": (0, 1), "d": (1, 1)}
    >>> gravity_modularity(G, [{"a", "c"}, {"b", "d"}], pos=square)
    0.5
    """
    resolution, source = checks.non_negative("resolution", resolution), convert.wrap(G, workers)
    labels = convert.read_labels(source, communities)
    model = Observations.of(source, weight, importance, decay, pos, box).fit()
    return model.modularity(labels, resolution)


@shares_parameters(GRAVITY_PARAMETERS)
def distance_decay(
    G: GraphLike,
    *,
    weight: Weight = "weight",
    importance: NodeValues | None = FITTED,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> Decay:
    """Return the decay of flow with distance that the gravity functions fit.

    In each bin of distance, it is Σ A_ij / Σ N_i N_j over all pairs, linked or not. There are four
    bins to a doubling of distance, up to the longest edge, merged where they hold few edges.

    Parameters
    ----------
    G, weight, importance, pos, box, workers

    Returns
    -------
    Decay
        A step function of distance, which can be called and plotted.

    Examples
    --------
    >>> f = distance_decay(sc.generators.gravity_flows(300, seed=1))
    >>> bool(f(1.0) > 10 * f(10.0))
    True
    """
    observed = Observations.of(convert.wrap(G, workers), weight, importance, None, pos, box)
    return cast(Decay, observed.fit().decay)


@dataclass(frozen=True)
class Significance:
    """How a partition's gravity modularity compares with chance. It prints as one line.

    Attributes
    ----------
    modularity : float
        The partition's Q.
    chance_mean, chance_std : float
        The mean and standard deviation of the best Q found on graphs drawn from the null model.
    importance : str
        The null model: "fitted", "strength", the quoted name of an attribute, or "given" for
        values. The verdict holds for that model only.
    """

    modularity: float
    chance_mean: float
    chance_std: float
    importance: str = STRENGTH

    @property
    def z_score(self) -> float:
        """How many deviations Q lies above chance: those of the draws, and of the model's fit."""
        doubt = _DOUBT + _RELATIVE_DOUBT * abs(self.chance_mean)
        return (self.modularity - self.chance_mean) / float(np.hypot(self.chance_std, doubt))

    @property
    def significant(self) -> bool:
        """Whether the z-score is above 3."""
        return self.z_score > _SIGNIFICANT_Z

    def __str__(self) -> str:
        verdict = "" if self.significant else ": no communities beyond what distance explains"
        return (
            f"gravity modularity {self.modularity:.3f}, against {self.chance_mean:.3f} "
            f"by chance (z = {self.z_score:.1f}, importance {self.importance}){verdict}"
        )


@shares_parameters(GRAVITY_PARAMETERS)
def gravity_significance(
    G: GraphLike,
    communities: PartitionLike,
    resolution: float = 1,
    *,
    weight: Weight = "weight",
    importance: NodeValues | None = FITTED,
    decay: DecayFunction | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    draws: int | None = None,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Significance:
    """Test whether a partition is better than those found where distance explains everything.

    A search finds some Q > 0 in any noise. So graphs are drawn from the null model, on the same
    places, and each is fitted and searched in turn. A draw moves each flow to a random pair of
    nodes that expects as much as its own pair, so the weights may have any unit and any scatter.
    Give the `importance` that found the partition: under another, it is not the best partition,
    and may score below chance.

    Parameters
    ----------
    G, communities, resolution, weight, importance, decay, pos, box
    draws : int, optional
        The number of graphs, each of which costs a search. By default 20, falling to 5 on graphs
        of 100,000 edges.
    effort : int
        How long to search each graph. Give the effort that found the partition.
    seed, workers

    Returns
    -------
    Significance
        Q, its mean and spread by chance, the z-score, the verdict and the model.

    See Also
    --------
    gravity_communities : Finds the partition.

    Examples
    --------
    >>> G = sc.generators.gravity_flows(100, mixing=1, seed=1)  # the groups make no difference
    >>> gravity_significance(G, nx.get_node_attributes(G, "group"), seed=1).significant
    False
    """
    resolution, source = checks.non_negative("resolution", resolution), convert.wrap(G, workers)
    effort, seed = checks.integer("effort", effort), tasks.root_seed(seed)
    labels = convert.read_labels(source, communities)
    observed = Observations.of(source, weight, importance, decay, pos, box)
    if draws is None:
        draws = min(max(_DRAWN_LINKS // (len(observed.flows.first) + 1), _LEAST_DRAWS), _MOST_DRAWS)
    checks.within_limit("solves", checks.integer("draws", draws, 2), "so many draws")
    model = observed.fit()
    if not model.total:
        return Significance(0.0, 0.0, 0.0, observed.importance)
    pairs = model.sample(seed)
    # Flows drawn with strengths for importances would show the effect of distance twice.
    truth = balanced(model, pairs, decay is None) if observed.importance == STRENGTH else model
    null = Shuffler.of(truth, pairs, observed.flows.directed)

    def best_by_chance(seed: int) -> float:
        drawn = observed._replace(flows=null.draw(np.random.default_rng(seed))).fit()
        return drawn.modularity(drawn.communities(resolution, effort, seed), resolution)

    scores = [best_by_chance(tasks.child_seed(seed, draw)) for draw in range(draws)]
    mean, deviation = float(np.mean(scores)), float(np.std(scores, ddof=1))
    return Significance(model.modularity(labels, resolution), mean, deviation, observed.importance)
