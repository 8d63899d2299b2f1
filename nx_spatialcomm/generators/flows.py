"""Trips between places, with groups planted regardless of position."""

from __future__ import annotations

import numpy as np

from .. import convert
from ..convert.types import Built
from ..core import checks, tasks
from ..core.docstrings import shares_parameters
from ..potts.decay import log_edges
from ..space.geometry import Geometry
from ..space.shells import sample_pairs
from .sampling import PARAMETERS, generator, probability

#: Pairs to consider for each trip within a group, so that no pair's chance falls short of its due.
_CANDIDATES = 3
_STEEPEST = 6


@shares_parameters(PARAMETERS)
def gravity_flows(
    n: int = 1000,
    groups: int = 3,
    mixing: float = 0.2,
    trips: float = 30,
    *,
    exponent: float = 2,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return random trips between `n` places, whose groups have nothing to do with position.

    The places are scattered over a square, one to a unit of area. The number of trips between two
    is Poisson, with a mean in proportion to their populations and to (1 + d)^−exponent.

    Parameters
    ----------
    n : int
        The number of places.
    groups : int
        The number of groups that they belong to.
    mixing : float
        The rate of trips between groups, over that within them. At 1, distance explains all.
    trips : float
        The mean number of trips that start or end at a place.
    exponent : float
        From 0, where distance is no obstacle, to 6.
    seed, create_using

    Returns
    -------
    graph
        Nodes carry ``x``, ``y``, ``population`` (log-normal) and ``group``. An edge's ``weight``
        counts the trips in both directions.

    Examples
    --------
    >>> G = gravity_flows(200, seed=1)
    >>> sorted(G.nodes[0])
    ['group', 'population', 'x', 'y']
    """
    n, groups = checks.integer("n", n, 2), checks.integer("groups", groups)
    mixing, trips = probability("mixing", mixing), checks.positive("trips", trips)
    if checks.non_negative("exponent", exponent) > _STEEPEST:
        raise ValueError(f"exponent must be at most {_STEEPEST}, not {exponent!r}")
    checks.within_limit("nodes", n, "this graph")
    candidates = _CANDIDATES * trips / (mixing + (1 - mixing) / groups)
    checks.within_limit("pairs", n * min(candidates, n) / 2, "this graph")
    rng = generator(seed)
    places = Geometry(np.sqrt(n) * rng.random((n, 2)))
    population = np.ceil(rng.lognormal(np.log(1000), 0.5, n))
    group = rng.permutation(n) % groups
    edges = log_edges(0.1, np.sqrt(2 * n))
    counts = candidates * population / population.mean()
    heights = (1 + edges[:-1]) ** -exponent
    first, second, chances = sample_pairs(
        places, population, edges, heights, counts, tasks.root_seed(rng)
    )
    means = (
        population[first] * population[second] * (1 + places.distances(first, second)) ** -exponent
    )
    means[group[first] != group[second]] *= mixing
    means *= n * trips / 2 / ((means / chances).sum() or 1)
    # A candidate stands in for the pairs that were passed over, by having a first trip more often.
    some = -np.expm1(-means)
    hit = np.flatnonzero(rng.random(len(means)) * chances < some)
    after_first_trip = means[hit] + np.log1p(-rng.random(len(hit)) * some[hit])
    return convert.build_graph(
        n,
        first[hit],
        second[hit],
        node_data={"pos": places.positions, "population": population.astype(int), "group": group},
        edge_data={"weight": 1 + rng.poisson(after_first_trip.clip(min=0))},
        create_using=create_using,
    )
