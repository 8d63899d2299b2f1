"""Choose the resolutions of a scan: a range from one community to cliques, then finer steps."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Labels
from ..core.partition import community_count
from ..potts import solver
from ..potts.hamiltonian import Hamiltonian, Terms
from .persistence import Similarities
from .point import AGREED, Point

#: The factor between resolutions while a range is sought, and the most such steps.
STEP, MOST_STEPS = 4.0, 24
#: The resolutions of an automatic scan, before each refinement adds up to a quarter as many.
GRID = 36
#: The rounds in which steps are halved where it matters.
REFINEMENTS = 2


class Span(NamedTuple):
    """Landmarks on the axis of resolutions, which scale with the weights."""

    #: Where one community breaks even.
    balance: float
    #: Cliques that form early last for ever. By here, that has shown as a plateau.
    fine: float

    def ends_at(self, resolution: float, terms: Terms) -> bool:
        """Whether nothing is left to part, given the terms of the partition at `resolution`."""
        return resolution >= self.fine and resolution * terms.repulsion <= 1e-9 * terms.attraction


def span_of(model: Hamiltonian) -> Span | None:
    """Return the landmarks of a model, or None if every resolution has the same answer."""
    attraction = total_attraction(model)
    repulsion = model.terms(np.zeros(model.node_count, np.int32)).repulsion
    pair_cost = model.missing * float(model.masses.mean()) ** 2 if attraction else 0.0
    if not attraction or repulsion <= 1e-12 * pair_cost:
        return None
    mean_attraction = 2 * attraction / len(model.indices)
    # With each node's pair with itself, modularity breaks even at exactly 1.
    repulsion += model.missing * float(np.square(model.masses).mean()) * model.node_count / 2
    return Span(attraction / repulsion, 3 * mean_attraction / pair_cost if pair_cost else 0.0)


def total_attraction(model: Hamiltonian) -> float:
    """Return the sum of the positive a_ij."""
    return float(np.broadcast_to(model.attraction.clip(0), len(model.indices)).sum()) / 2


def automatic_range(model: Hamiltonian, seed: int, workers: int | None) -> Floats:
    """Step down until nothing more can merge, and up until nothing within communities repels."""
    span = span_of(model)
    if span is None:
        return np.ones(1)

    def solve(resolution: float) -> Labels:
        return solver.search(solver.Problem(model, resolution), seed, workers=workers).labels

    def only_cliques(gamma: float) -> bool:
        return gamma >= span.fine and span.ends_at(gamma, model.terms(solve(gamma)))

    components = community_count(solve(0.0))
    down = _steps_until(lambda k: community_count(solve(span.balance / STEP**k)) <= components)
    up = _steps_until(lambda k: only_cliques(span.balance * STEP**k))
    # One solve can miss a split that barely pays, so go half a step further down.
    return span.balance * STEP ** np.linspace(-down - 0.5, up, GRID)


def _steps_until(reached: Callable[[int], bool]) -> int:
    return next((steps for steps in range(1, MOST_STEPS) if reached(steps)), MOST_STEPS)


def finer_steps(points: list[Point], peak: int, similarity: Similarities) -> list[float]:
    """Return midpoints on either side of the `peak`, and where an agreed partition changes."""
    wanted = []
    for i, (left, right) in enumerate(pairwise(points)):
        agreement = np.fmax(left.measures["agreement"], right.measures["agreement"])
        if peak in (i, i + 1):
            wanted.append((math.inf, i))
        elif agreement >= AGREED and (change := 1 - similarity(left, right)) > 0:
            wanted.append((min(change, 0.05) * math.log(right.resolution / left.resolution), i))
    chosen = sorted(i for _, i in sorted(wanted, reverse=True)[: GRID // 4])
    return [midpoint(points[i].resolution, points[i + 1].resolution) for i in chosen]


def midpoint(low: float, high: float) -> float:
    """Return the middle of two resolutions on a logarithmic axis."""
    return low * math.sqrt(high / low)
