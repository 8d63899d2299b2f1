"""Merge adjacent regions, by Potts passes on signed weights that follow the regions as they grow.

A region may be of pixels, particles or places. All that is known of it here is a row of sums.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from ..core.arrays import Flags, Floats, Labels, Nodes, Offsets
from ..core.graph import Edges, from_edges
from ..core.partition import community_count
from . import solver
from .hamiltonian import ferromagnet

Stage = TypeVar("Stage")


class Regions(NamedTuple):
    """Sums over each region and over each border, which simply add when regions merge."""

    #: A row for each region: its size, then any other sums.
    sums: Floats
    first: Nodes
    second: Nodes
    #: A row for each border between `first` and `second`: its length, then any other sums.
    borders: Floats

    @property
    def sizes(self) -> Floats:
        return self.sums[:, 0]

    @property
    def lengths(self) -> Floats:
        return self.borders[:, 0]

    def around(self, values: Floats) -> Floats:
        """Add up, for each region, the `values` of its borders."""
        first, second = (
            np.bincount(end, values, len(self.sums)) for end in (self.first, self.second)
        )
        return np.add(first, second, dtype=np.float64)

    def merged(self, labels: Labels) -> "Regions":
        """Make one region of those that share a label, and one border, with first < second, of
        those between the same two. Labels have no gaps."""
        ends = labels[self.first], labels[self.second]
        between = ends[0] != ends[1]
        first, second, which = distinct_borders(ends[0][between], ends[1][between])
        return Regions(self.totals(labels), first, second, _added(self.borders, between, which))

    def totals(self, labels: Labels) -> Floats:
        """Add up the sums of the regions that share a label."""
        return _added(self.sums, np.ones(len(labels), bool), labels)


def distinct_borders(first: Nodes, second: Nodes) -> tuple[Nodes, Nodes, Offsets]:
    """Return the lower and the higher end of each distinct pair, and which one each pair is."""
    keys = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    keys, which = np.unique(keys, return_inverse=True)
    return (keys >> 32).astype(np.int32), keys.astype(np.int32), which


def merge_in_rounds(
    regions: Regions,
    affinities: Callable[[Regions, Stage], Floats],
    stages: Sequence[Stage],
    seed: int,
) -> tuple[Regions, Labels]:
    """Return the merged regions, and for each original region the one that it became part of.

    ``affinities(regions, stage)`` gives each border a finite number: above 0 to merge its two
    sides, and below 0 to keep them apart. Each stage gets one round, and the last as many as still
    merge anything. With the strictest stage first, doubtful borders are judged between larger
    regions.
    """
    labels = np.arange(len(regions.sums), dtype=np.int32)
    index, last = 0, len(stages) - 1
    while len(regions.first):
        groups = _one_round(regions, affinities(regions, stages[min(index, last)]), seed)
        if community_count(groups) < len(groups):
            regions, labels = regions.merged(groups), groups[labels]
        elif index >= last:
            break
        index += 1
    return regions, labels


def lowest_of_each(owners: Nodes, values: Floats) -> Offsets:
    """Return, for each owner in ascending order, where its lowest value first stands."""
    lowest = np.full(community_count(owners), np.inf)
    np.minimum.at(lowest, owners, values)
    places = np.flatnonzero(values == lowest[owners])
    return places[np.unique(owners[places], return_index=True)[1]]


def _one_round(regions: Regions, affinities: Floats, seed: int) -> Labels:
    """Group the regions by a Potts pass, in which a border weighs its length times its affinity.

    A region is drawn to one larger neighbour only. Otherwise a sliver between two regions would
    pull them together.
    """
    i, j, sizes = regions.first, regions.second, regions.sizes
    attracted = np.flatnonzero(affinities > 0)
    if not len(attracted):
        return np.arange(len(sizes), dtype=np.int32)
    smaller = np.where(sizes[i[attracted]] < sizes[j[attracted]], i[attracted], j[attracted])
    favourites = attracted[lowest_of_each(smaller, -affinities[attracted])]
    drawn = np.zeros(len(sizes), bool)
    drawn[i[favourites]] = drawn[j[favourites]] = True
    kept = (affinities < 0) & drawn[i] & drawn[j]
    kept[favourites] = True
    edges = Edges(len(sizes), i[kept], j[kept], regions.lengths[kept] * affinities[kept])
    problem = solver.Problem(ferromagnet(from_edges(edges)), 0.0, mode=solver.Mode.SETTLE)
    return solver.search(problem, seed, workers=1).labels


def _added(rows: Floats, kept: Flags, groups: Labels | Offsets) -> Floats:
    """Add up the `kept` rows, each of which has an entry in `groups`, without copying them."""
    shape = int(groups.max(initial=-1)) + 1, len(rows)
    starts = np.append(0, np.cumsum(kept))
    membership = sparse.csc_array((np.ones(len(groups)), groups, starts), shape)
    return np.asarray(membership @ rows, np.float64)
