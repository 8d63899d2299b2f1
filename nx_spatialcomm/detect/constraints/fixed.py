"""Search from a given partition, with some nodes held in their communities."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from ... import convert
from ...convert.types import PartitionLike
from ...core.arrays import Flags, Labels
from ...core.partition import community_count, encode, largest_first
from ...potts.solver import Problem, Solution, hold_fixed

#: Flags for the fixed nodes, and each node's group.
Held: TypeAlias = tuple[Flags, Labels] | None


def read_start(
    source: convert.Source,
    initial: "PartitionLike | None",
    fixed: Iterable[Hashable] | Mapping[Any, Hashable] | None,
) -> tuple[Labels | None, Held]:
    """Return the initial labels, and the fixed nodes with their groups."""
    if fixed is None:
        return None if initial is None else convert.read_initial(source, initial), None
    start = None if initial is None else convert.read_labels(source, initial)
    return start, convert.read_fixed(source, fixed, start)


def search_around(
    search: Callable[..., Solution], problem: Problem, start: Labels | None, held: Held
) -> Solution:
    """Run ``search(problem, initial=start)``, with each group of fixed nodes as one pinned node."""
    if held is None:
        return search(problem, initial=start)
    pinned, parents = hold_fixed(problem, *held)
    start = None if start is None else _merged_start(start, parents, held[0])
    labels = largest_first(search(pinned, initial=start).labels[parents])
    return Solution(labels, problem.model.terms(labels).energy(problem.resolution))


def _merged_start(start: Labels, parents: Labels, fixed: Flags) -> Labels:
    """Carry `start` over to the merged nodes, with no two fixed groups in one community."""
    merged = np.empty(community_count(parents), np.int64)
    merged[parents] = start
    pinned = np.unique(parents[fixed])
    repeats = np.delete(pinned, np.unique(merged[pinned], return_index=True)[1])
    merged[repeats] = len(start) + repeats
    return encode(merged)
