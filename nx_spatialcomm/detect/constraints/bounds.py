"""Bring a partition to a number of communities, or within bounds on their sizes.

Communities that are too large are solved again under rising pressure. Then adjacent ones merge, at
least cost in energy. Whatever is still out of bounds trades nodes with its neighbours.
"""

import numpy as np

from ...core import tasks
from ...core.arrays import Floats, Labels, Nodes, Offsets
from ...core.partition import common_refinement, largest_first
from ...potts import solver
from ...potts.hamiltonian import Hamiltonian
from ...potts.merging import lowest_of_each
from ...potts.solver import Problem
from .balance import attractive_links, balanced
from .sizes import Sizes


def bounded(
    problem: Problem, labels: Labels, sizes: Sizes, seed: int, workers: int | None
) -> Labels:
    """Return a partition near `labels` that meets the request, in connected communities."""
    model, gamma = problem.model, problem.resolution
    # The same energy at γ = 1, with no negative a_ij, so that a sum of them shows any attraction.
    attraction = model.attraction.clip(0)
    model = model._replace(
        attraction=attraction,
        repulsion=gamma * model.repulsion + (attraction - model.attraction),
        missing=gamma * model.missing,
    )
    count = sizes.number and sizes.number + len(np.unique(sizes.pieces[sizes.exempt]))
    labels = _split(model, labels, sizes.most, count or 0, seed, workers)
    labels = _merge(model, labels, sizes, count)
    found = np.bincount(labels)[labels][~sizes.exempt]
    if ((found < sizes.least) | (found > sizes.most)).any():
        labels = balanced(attractive_links(model), labels, sizes.least, sizes.most, seed)
    return largest_first(labels)


def _split(
    model: Hamiltonian, labels: Labels, most: int, count: int, seed: int, workers: int | None
) -> Labels:
    """Break up communities above `most` nodes, and the largest while there are under `count`.

    Raising γ would leave a clique of the absolute model whole. So the couplings stay as they are,
    and only the cost of every pair rises.
    """
    pressed = Hamiltonian(*model[:2], model.attraction - model.repulsion, missing=1.0)
    pressure = model.missing * float(model.masses.mean()) ** 2 if len(labels) else 0.0
    while True:
        found = np.bincount(labels)
        large = found > most
        if len(found) < count and not large.any():
            large = found > max(found.max() // 2, 1)
        if not large.any():
            return labels
        # Under less than this, not even a chain of so many nodes would break.
        pressure = max(2 * pressure, float(model.attraction.mean() / found.max() ** 2))
        apart = np.where(large[labels], labels, -1 - np.arange(len(labels), dtype=np.int32))
        seed = tasks.child_seed(seed, 0)
        parts = solver.search(Problem(pressed.within(apart), pressure), seed, workers=workers)
        labels = common_refinement(labels, parts.labels * large[labels])


def _merge(model: Hamiltonian, labels: Labels, sizes: Sizes, count: int | None) -> Labels:
    """Merge adjacent communities in rounds, down to `count` if there is one, the cheapest first."""
    coarse, found = model.contract(labels), np.bincount(labels)
    nodes = np.bincount(sizes.pieces)
    piece = np.empty(len(found), np.int32)
    piece[labels] = sizes.pieces
    merged = np.arange(len(found), dtype=np.int32)
    while (excess := len(found) - (count or 1)) > 0:
        first, second, costs = _borders(coarse)
        union, held = found[first] + found[second], np.bincount(piece)
        fits, too_many = union <= sizes.most, np.full(len(union), count is not None)
        # How many communities each piece can lose, and how many it must.
        spare, crowding = held + nodes // -sizes.most, held - np.maximum(nodes // sizes.least, 1)
        smaller = np.minimum(found[first], found[second])
        reasons = [
            (fits & (smaller < sizes.least), costs, spare),
            # Past the greatest size, by as little as can be. Balancing will shed the surplus.
            (crowding[piece[first]] > 0, np.where(fits, 0.0, union), crowding),
            (fits & (smaller < sizes.worthwhile), costs, spare),
            (fits & (too_many | (costs < 0)), costs, spare),
            (too_many & (spare[piece[first]] > 0), union, spare),
        ]
        due = next((reason for reason in reasons if reason[0].any()), None)
        if due is None:
            break
        wanted, order, quota = due
        # Costs change as communities grow, so the last few merges each get a round.
        most_merges = excess // 4 + 1 if count else excess
        borders = first[wanted], second[wanted], order[wanted]
        most = sizes.most if fits[wanted].any() else len(labels)
        groups = _one_round(*borders, found, most, piece, quota, most_merges)
        coarse, merged = coarse.contract(groups), groups[merged]
        found = np.bincount(groups, found).astype(int)
        piece = piece[np.unique(groups, return_index=True)[1]]
    return merged[labels]


def _borders(coarse: Hamiltonian) -> tuple[Nodes, Nodes, Floats]:
    """Return the pairs of nodes with some attraction, and the cost of putting each together."""
    attraction, repulsion = coarse.pairs()
    i, j = attraction.first, attraction.second
    pairs = coarse.masses[i] * coarse.masses[j]
    if coarse.skews is not None:
        pairs -= coarse.skews[i] * coarse.skews[j]
    costs = repulsion.weights + coarse.missing * pairs - attraction.weights
    linked = np.broadcast_to(attraction.weights > 0, len(i))
    return i[linked], j[linked], costs[linked]


def _one_round(
    first: Nodes,
    second: Nodes,
    costs: Floats,
    found: Offsets,
    most: int,
    piece: Labels,
    quota: Offsets,
    most_merges: int,
) -> Labels:
    """Let the smaller side of each border join its cheapest partner, within its piece's `quota`.

    A partner takes more than one only while that leaves its size, and so the costs, about the same.
    """
    smaller = np.where(found[first] < found[second], first, second)
    larger = first + second - smaller
    chosen = lowest_of_each(smaller, costs)
    chosen = chosen[np.argsort(costs[chosen], kind="stable")[:most_merges]]
    groups, gained = np.arange(len(found)), np.zeros_like(found)
    for mover, host in zip(smaller[chosen].tolist(), larger[chosen].tolist(), strict=True):
        if gained[mover] or groups[host] != host or quota[piece[host]] <= 0:
            continue
        gain = gained[host] + found[mover]
        if not gained[host] or gain <= min(found[host] // 2, most - found[host]):
            groups[mover], gained[host] = host, gain
            quota[piece[host]] -= 1
    return np.unique(groups, return_inverse=True)[1].astype(np.int32)
