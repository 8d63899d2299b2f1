"""Find a given number of communities."""

from collections.abc import Callable
from functools import cache, partial
from heapq import heappop, heappush

import numpy as np

from ...core import tasks
from ...core.arrays import Labels, Offsets
from ...core.information import agreement
from ...core.partition import community_count, largest_first
from ...potts import solver
from ...potts.hamiltonian import Hamiltonian
from ...potts.models import Model
from ...potts.solver import Problem
from ...scan.point import AGREED
from ...scan.resolutions import MOST_STEPS, STEP, midpoint, span_of
from .bounds import bounded
from .sizes import Sizes

_BISECTIONS = 5
#: The resolutions from which communities are merged down to the number.
_CANDIDATES = 4


def with_number(
    energy: Hamiltonian,
    model: Model,
    modularity: Callable[[Labels], float],
    sizes: Sizes,
    search: Callable[[Problem, int], Labels],
    seed: int,
    workers: int | None,
) -> tuple[Labels, float, float]:
    """Return the partition, its resolution, and its agreement with a second solve."""

    def solve(gamma: float, seed: int) -> Labels:
        problem = Problem(energy, gamma)
        return bounded(problem, search(problem, seed), sizes, seed, workers)

    def with_agreement(labels: Labels, gamma: float) -> tuple[Labels, float, float]:
        return labels, gamma, agreement(labels, solve(gamma, tasks.child_seed(seed, 1)))

    onset, span = _resolution_for(energy, sizes, seed, workers), span_of(energy)
    first = with_agreement(solve(onset, seed), onset)
    if span is None or onset >= span.balance or (model != "modularity" and first[2] >= AGREED):
        return first
    # The first parts to come off may be mere peninsulas. Those of a higher γ, merged, are not.
    gammas = np.geomspace(onset, span.balance, _CANDIDATES)[1:].tolist()
    found = {onset: first[0]} | {gamma: solve(gamma, seed) for gamma in gammas}
    best = max(found, key=lambda gamma: modularity(found[gamma]))
    return first if best == onset else with_agreement(found[best], best)


def in_factions(signs: Hamiltonian, number: int, seed: int, workers: int | None) -> Labels:
    """Group the communities of a signed graph into `number`, with the least hostility inside.

    Each joins the faction that is least hostile to it, the most bound to those placed coming first.
    Then they change sides for as long as that pays.
    """
    labels = solver.search(Problem(signs, 0.0), seed, workers=workers).labels
    coarse, count = signs.contract(labels), community_count(labels)
    weights = np.broadcast_to(coarse.attraction, len(coarse.indices))
    factions, members = np.full(count, -1), np.zeros(number, int)

    def place(v: int) -> bool:
        """Put `v` where it gains most; on a tie, leave it, or else fill the smallest faction."""
        row, own = slice(*coarse.indptr[v : v + 2]), factions[v]
        gains = np.bincount(factions[coarse.indices[row]] + 1, weights[row], number + 1)[1:]
        best = int(np.lexsort((members, -gains))[0])
        if own >= 0 and (members[own] == 1 or gains[best] <= gains[own] + 1e-12 * -gains.sum()):
            return False
        members[best] += 1
        members[own] -= own >= 0
        factions[v] = best
        return True

    ties, order = np.zeros(count), []
    waiting = [(0.0, v) for v in range(count)]
    while waiting:
        if factions[v := heappop(waiting)[1]] < 0:
            place(v)
            order.append(v)
            row = slice(*coarse.indptr[v : v + 2])
            ties[others := coarse.indices[row]] -= abs(weights[row])
            for other in others[factions[others] < 0].tolist():
                heappush(waiting, (ties[other], other))
    while sum(map(place, order)):
        pass
    return largest_first(factions[labels].astype(np.int32))


def _resolution_for(model: Hamiltonian, sizes: Sizes, seed: int, workers: int | None) -> float:
    """Return the middle of the range in which a search with `seed` gives the number asked for.

    If the number is skipped, return where there are first more.
    """
    span, number = span_of(model), sizes.number or 1
    if span is None:
        return 1.0
    nodes, stray = np.bincount(sizes.pieces), sizes.worthwhile
    counted_nodes = nodes[nodes >= sizes.least].sum()
    small_pieces = np.count_nonzero((sizes.least <= nodes) & (nodes < stray))

    @cache
    def solve(gamma: float) -> tuple[Offsets, bool]:
        labels = solver.search(Problem(model, gamma), seed, workers=workers).labels
        return np.bincount(labels), span.ends_at(gamma, model.terms(labels))

    def reaches(wanted: int, gamma: float) -> bool:
        found, finest = solve(gamma)
        too_fine = found[0] * wanted < counted_nodes  # for so few to be left
        return bool(np.count_nonzero(found >= stray) + small_pieces >= wanted or too_fine or finest)

    floor = span.balance / model.node_count
    low, high = (_onset(partial(reaches, k), span.balance, floor) for k in (number, number + 1))
    middle = midpoint(low, high)
    return middle if reaches(number, middle) else max(low, high)


def _onset(holds: Callable[[float], bool], gamma: float, floor: float) -> float:
    """Return about the lowest resolution, down to `floor`, at which something `holds`."""
    at_start = holds(gamma)
    step = 1 / STEP if at_start else STEP
    for _ in range(MOST_STEPS):
        if gamma < floor or holds(gamma * step) != at_start:
            break
        gamma *= step
    low, high = sorted([gamma, gamma * step])
    for _ in range(_BISECTIONS):
        middle = midpoint(low, high)
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
