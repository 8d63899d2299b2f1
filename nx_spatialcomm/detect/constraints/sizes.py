"""Check a request for a number of communities or for bounds on their sizes, and find its scale."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ...core import checks
from ...core.arrays import Flags, Labels, Offsets
from ...potts import solver
from ...potts.hamiltonian import Hamiltonian
from ...potts.solver import Problem
from ...scan.resolutions import MOST_STEPS, STEP, midpoint, span_of
from .balance import attractive_links, connected_pieces

#: Where a number of communities is asked for, one below this share of their mean size is a stray.
_STRAY = 0.02
_BISECTIONS = 5


class Sizes(NamedTuple):
    """A request that a graph can meet, as far as counting tells."""

    number: int | None
    least: int
    most: int
    #: The connected piece of the graph that each node is in.
    pieces: Labels

    @property
    def worthwhile(self) -> float:
        """The size of a community that counts, while there are enough. Hubs shed ones and twos."""
        mean = len(self.pieces) / self.number if self.number else 0
        return max(self.least, _STRAY * mean, min(mean / 3, 3))

    @property
    def exempt(self) -> Flags:
        """Flag the nodes of pieces below the least size. Each stays apart, and is not counted."""
        return (np.bincount(self.pieces) < self.least)[self.pieces]


def read_sizes(model: Hamiltonian, count: int | None, least: int | None, most: int | None) -> Sizes:
    """Check `n_communities`, `min_size` and `max_size` against each other and against the graph."""
    count = None if count is None else checks.integer("n_communities", count)
    least = 1 if least is None else checks.integer("min_size", least)
    most = max(model.node_count, least) if most is None else checks.integer("max_size", most)
    if least > most:
        raise ValueError(f"min_size={least} is above max_size={most}")
    if least > model.node_count > 0:
        raise ValueError(f"min_size={least}, but the graph has only {model.node_count:,} nodes")
    pieces = connected_pieces(attractive_links(model))
    nodes = np.bincount(pieces)
    nodes = nodes[nodes >= least]
    fewest, room = -(-nodes // most), nodes // least
    for size in nodes[fewest > room][:1]:
        raise ValueError(
            f"{size:,} connected nodes cannot be shared among communities of "
            f"min_size={least} to max_size={most}"
        )
    if count is None or fewest.sum() <= count <= room.sum():
        return Sizes(count, least, most, pieces)
    if count > room.sum():
        reason = f"{nodes.sum():,} nodes make at most {room.sum():,} with min_size={least}"
    elif count >= len(nodes):
        reason = f"{nodes.sum():,} nodes need at least {fewest.sum():,} with max_size={most}"
    else:
        reason = (
            f"no attractive edge joins the graph's {len(nodes):,} pieces. "
            "Give min_size to leave smaller pieces out of the count"
        )
    raise ValueError(f"n_communities={count}, but {reason}")


def resolution_for(model: Hamiltonian, sizes: Sizes, seed: int, workers: int | None) -> float:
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
