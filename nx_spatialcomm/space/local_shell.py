"""A first shell that follows the local density, for samples that no one cutoff suits."""

import numpy as np

from ..core.arrays import Floats, Nodes
from .geometry import Geometry
from .nearby import pairs_within
from .nearest import first_at_each_place, nearest_neighbours
from .neighbours import Pairs

_SAMPLE = 1500
#: For 2D and 3D: the neighbours in close packing, and a number that not even a gas with that mean
#: reaches in a million particles.
_CLOSE_PACKED = {2: 6, 3: 12}
_CROWDED = {2: 24, 3: 36}
_LARGEST_SHELL = {2: 6, 3: 16}


def shell_pairs(geometry: Geometry, reach: Floats | float, workers: int | None = None) -> Pairs:
    """Return the pairs within `reach`, or if that does not suit the sample, its local shells."""
    local = local_shells(geometry, reach, workers)
    return pairs_within(geometry, reach, workers) if local is None else local


def local_shells(
    geometry: Geometry, reach: Floats | float, workers: int | None = None
) -> Pairs | None:
    """Return the pairs in each particle's own shell, or None if `reach` suits the whole sample.

    It does not if it takes in a crowd somewhere, or if solids of different spacing are present.
    Rows that repeat a position are then joined to the first such row and its shell, and no more.
    """
    points, box, dimensions = geometry.points, geometry.box, len(geometry.axes)
    count, most = len(points), _CROWDED[dimensions]
    if count <= 2 * most:
        return None
    sample = np.random.default_rng(0).choice(count, min(_SAMPLE, count), replace=False)
    near = nearest_neighbours(points, most, box, sample.astype(np.int32), workers)
    reaches = np.broadcast_to(reach, count)
    # A large particle rightly has many neighbours, so each counts as no larger than the usual.
    limits = np.minimum(reaches[sample], np.median(reaches[sample]))[:, None]
    crowded = (geometry.arcs(near.distances) <= limits + reaches[near.indices]).all(axis=1).any()
    distances = near.distances[near.distances[:, 0] > 0]
    size = _coordination(distances, dimensions)
    if not crowded and (np.ndim(reach) or size is None or not _spacings_differ(distances, size)):
        return None
    firsts = first_at_each_place(points)
    if firsts is None:
        first, second = _shells(points, size, geometry, workers)
    else:
        distinct = np.unique(firsts)
        first, second = _shells(points[distinct], size, geometry, workers)
        first, second = _with_repeats(distinct[first], distinct[second], firsts)
    return Pairs(first, second, geometry.distances(first, second))


def _coordination(distances: Floats, dimensions: int) -> int | None:
    """Return the neighbour after which distances jump most, or None for a gas."""
    ranks = np.arange(3, _LARGEST_SHELL[dimensions] + 1)
    if len(distances):
        jumps = np.median(np.log(distances[:, ranks] / distances[:, ranks - 1]), axis=0)
        jumps -= 2 * np.log(2) / (dimensions * ranks)  # twice those of a gas
        if jumps.max() > 0:
            return int(ranks[jumps.argmax()])
    return None


def _spacings_differ(distances: Floats, size: int) -> bool:
    """Whether no one distance lies in the gap after the shell, for those with a lattice's shell."""
    first, last, beyond = distances[:, [0, size - 1, size]].T
    regular = (last < 1.25 * first) & (beyond > 1.15 * last)  # bcc's 14 span a factor of 1.155
    if regular.sum() <= len(distances) / 4:
        return False
    return bool(np.quantile(last[regular], 0.9) > np.quantile(beyond[regular], 0.1))


def _shells(
    points: Floats, size: int | None, geometry: Geometry, workers: int | None
) -> tuple[Nodes, Nodes]:
    """Join each particle to those within the distance that holds `size` others around there."""
    count, dimensions = len(points), len(geometry.axes)
    k, held = 2 * _CROWDED[dimensions] // 3, size or _CLOSE_PACKED[dimensions]
    if count <= k:  # a few places, each with many rows
        k, held = count - 1, min(held, count - 1)
    if not k:
        return np.empty(0, np.int32), np.empty(0, np.int32)
    near = nearest_neighbours(points, k, geometry.box, None, workers)
    reaches = near.distances[:, held - 1 : held + 1].mean(axis=1) / 2
    if size:  # at a surface a shell is not full, so a particle goes by its neighbours further in
        reaches = np.partition(reaches[near.indices], k // 3)[:, k // 3]
    rows, ranks = np.nonzero(near.distances <= reaches[:, None] + reaches[near.indices])
    others = near.indices[rows, ranks]
    keys = np.sort(np.minimum(rows, others) << 32 | np.maximum(rows, others))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def _with_repeats(first: Nodes, second: Nodes, firsts: Nodes) -> tuple[Nodes, Nodes]:
    """Add the pairs of each repeated row: the first row at its place, and the shell of that."""
    repeats = np.flatnonzero(firsts != np.arange(len(firsts))).astype(np.int32)
    tails, heads = np.r_[first, second], np.r_[second, first]
    order = np.argsort(tails)
    starts, stops = (np.searchsorted(tails[order], firsts[repeats] + end) for end in (0, 1))
    lengths = stops - starts
    entries = np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)
    return (
        np.r_[first, repeats, np.repeat(repeats, lengths)],
        np.r_[second, firsts[repeats], heads[order[entries]]],
    )
