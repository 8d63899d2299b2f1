"""Operations on partitions held as label arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.labels import Overlaps, common_refinement, largest_first
from .arrays import Labels, Nodes, Offsets

__all__ = [
    "common_refinement",
    "community_count",
    "contingency",
    "counted",
    "encode",
    "largest_first",
    "members",
]


def encode(values: NDArray[Any]) -> Labels:
    """Number the distinct labels in `values`, so that each number is below the node count."""
    if (
        values.dtype.kind in "iu"
        and values.min(initial=0) >= 0
        and values.max(initial=0) < len(values)
    ):
        return values.astype(np.int32)
    if values.dtype.kind == "O":
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


def community_count(labels: Labels) -> int:
    """Return the number of communities, for labels numbered without gaps."""
    return int(labels.max(initial=-1)) + 1


def contingency(a: Labels, b: Labels) -> Offsets:
    """Return three rows: a label of `a`, ascending, one of `b`, and how many nodes have both."""
    return Overlaps(a, max(community_count(a), community_count(b))).contingency(b)


def counted(communities: int) -> str:
    return "1 community" if communities == 1 else f"{communities:,} communities"


def members(labels: Labels) -> list[Nodes]:
    """Return the nodes of each community, for labels numbered without gaps."""
    order = np.argsort(labels, kind="stable").astype(np.int32)
    return np.split(order, np.cumsum(np.bincount(labels)))[:-1]
