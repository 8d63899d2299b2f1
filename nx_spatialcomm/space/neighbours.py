"""Which particles lie within reach of each other. For the nearest, with no cutoff, see nearest.py.

The kernel knows open space only. Periodic boundaries become images of the particles near each face,
which real particles look for, and which never look for each other. Mixed sizes become one grid for
each size class, so one giant does not coarsen every cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._kernels.grid import Grid, beyond
from .._kernels.team import Team
from ..core import checks, tasks
from ..core.arrays import Flags, Floats, Nodes, Offsets
from .geometry import Box
from .nearest import nearest_neighbours

_SAMPLED_QUERIES = 128
_PAIRS_PER_TASK = 500_000
_MOST_IMAGES = 4
_CAUSE = "so long a cutoff (or such large radii)"


class Pairs(NamedTuple):
    """Pairs of particles, in no particular order."""

    first: Nodes
    second: Nodes
    distances: Floats

    def take(self, which: Flags | Offsets | slice) -> "Pairs":
        return Pairs(self.first[which], self.second[which], self.distances[which])

    @staticmethod
    def join(parts: list["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(_room_for(0), *parts, strict=True)))


class _Spheres(NamedTuple):
    """Particles or their images, each with the number of the particle that it stands for."""

    points: Floats
    reaches: Floats
    names: Nodes

    @staticmethod
    def of(positions: Floats, reach: Floats | float, box: Box | None) -> "_Spheres":
        count = len(positions)
        reaches = np.broadcast_to(np.asarray(reach, dtype=np.float64), count)
        return _Spheres(wrapped(positions, box), reaches, np.arange(count, dtype=np.int32))

    def take(self, which: Nodes | Offsets) -> "_Spheres":
        return _Spheres(self.points.take(which, axis=0), self.reaches[which], self.names[which])

    def joined(self, *others: "_Spheres") -> "_Spheres":
        return _Spheres(*map(np.concatenate, zip(self, *others, strict=True)))

    @property
    def cutoff(self) -> float:
        return 2 * float(self.reaches.max())


#: A grid, and the grid of the points that look for neighbours in it.
_Search = tuple[Grid, Grid]


def neighbour_pairs(
    positions: Floats, reach: Floats | float, box: Box | None = None, workers: int | None = None
) -> Pairs:
    """List once each pair with distance <= reach[i] + reach[j], by its nearest periodic images.

    Arguments are taken as checked. `reach` is one number, or one for each particle.
    """
    if len(positions) < 2:
        return _room_for(0)
    classes = list(_size_classes(_Spheres.of(positions, reach, box)))
    grids = [Grid(*spheres) for spheres in classes]
    found: list[Pairs] = []
    for rank, (spheres, grid) in enumerate(zip(classes, grids, strict=True)):
        searches = [(grid, queries) for queries in grids[rank:]]
        if box is not None:
            # Among equals, a pair that crosses a face could be seen from both sides. One will do.
            searches += _across_faces(spheres, [spheres], box, one_sided=True)
            searches += _across_faces(spheres, classes[rank + 1 :], box)
        parts = _run(searches, sum(len(part.first) for part in found), workers)
        if _is_thin(box, spheres.cutoff):
            first, second, distances = Pairs.join(parts)
            parts = [_nearest(np.minimum(first, second), np.maximum(first, second), distances)]
        found += parts
    return Pairs.join(found)


def neighbours_of(
    positions: Floats, which: Nodes, cutoff: float, box: Box | None, workers: int | None = None
) -> Pairs:
    """Pair each of the particles `which`, as `first`, with all others within `cutoff` of it."""
    spheres = _Spheres.of(positions, cutoff / 2, box)
    queries = spheres.take(which)
    searches = [(Grid(*spheres), Grid(*queries))]
    if box is not None:
        searches += _across_faces(spheres, [queries], box)
    pairs = Pairs.join(_run(searches, 0, workers))
    return _nearest(*pairs) if _is_thin(box, cutoff) else pairs.take(pairs.first != pairs.second)


def with_images(positions: Floats, cutoff: float, box: Box) -> tuple[Floats, Nodes]:
    """Return the wrapped particles, then their images within `cutoff` of the cell, and whose."""
    spheres = _Spheres.of(positions, 0.0, box)
    points, _, names = spheres.joined(_images(spheres, _margins(cutoff, box), box, False))
    return points, names


def wrapped(positions: Floats, box: Box | None) -> Floats:
    """Like `Box.wrap`, but quick where few particles are outside, and with no copy if none is."""
    if box is not None and len(outside := _near_faces(positions, _margins(0, box, 0), box)):
        positions = positions.copy()
        positions[outside] = box.wrap(positions[outside])
    return positions


def spatial_order(positions: Floats, cutoff: float) -> Nodes:
    """Return an order of the particles in which those within `cutoff` lie close in memory."""
    return np.asarray(Grid(*_Spheres.of(positions, cutoff / 2, None)).names)


def typical_spacing(positions: Floats, sample: int | None = None) -> float:
    """Return the median distance to the nearest other point, from the first `sample` or all."""
    if len(positions) < 2:
        return np.inf
    which = np.arange(len(positions), dtype=np.int32)[:sample]
    return float(np.median(nearest_neighbours(positions, 1, which=which).distances))


def _size_classes(spheres: _Spheres) -> Iterator[_Spheres]:
    """Yield groups whose reaches are within a factor of two, the largest first."""
    while not (large := spheres.reaches >= spheres.reaches.max() / 2).all():
        yield spheres.take(np.flatnonzero(large))
        spheres = spheres.take(np.flatnonzero(~large))
    yield spheres


def _across_faces(
    targets: _Spheres, groups: list[_Spheres], box: Box, one_sided: bool = False
) -> list[_Search]:
    """Return the searches of each of `groups` among the periodic images of `targets`."""
    if not groups or not any(box.periodic):
        return []
    margins = _margins(targets.cutoff, box)
    rims = [group.take(_near_faces(group.points, margins, box)) for group in groups]
    rim = rims[0] if one_sided else targets.take(_near_faces(targets.points, margins, box))
    images = _images(rim, margins, box, one_sided)
    if not len(images.names):
        return []
    grid = Grid(*images)
    return [(grid, Grid(*queries)) for queries in rims if len(queries.names)]


def _margins(cutoff: float, box: Box, slack: float = 1e-9) -> dict[int, float]:
    """Return, for each periodic axis, how many cells away an image can be a neighbour."""
    upright = np.count_nonzero(box.cell @ box.cell.T, axis=0) == 1
    margins = {}
    for axis in np.flatnonzero(box.periodic).tolist():
        height = box.heights[axis]
        # Along an axis at right angles to the rest, no nearest image is over half a cell away.
        margins[axis] = min(cutoff / height, 0.5 if upright[axis] else np.inf) + slack
        if margins[axis] > _MOST_IMAGES:
            raise ValueError(
                f"a cutoff of {cutoff:g} is too long for this tilted box: the limit is "
                f"{_MOST_IMAGES} times its height of {height:g}"
            )
    return margins


def _near_faces(points: Floats, margins: dict[int, float], box: Box) -> Nodes:
    """List the points that are outside a periodic face, or within its margin."""
    normals = np.linalg.inv(box.cell).T[list(margins)]
    low, widths = normals @ box.origin, np.array(list(margins.values()))
    return beyond(points, np.ascontiguousarray(np.c_[normals, low + widths, low + 1 - widths]))


def _images(rim: _Spheres, margins: dict[int, float], box: Box, one_sided: bool) -> _Spheres:
    """Return the images within the margins. If `one_sided`, only one of each opposite shift."""
    images = rim.take(np.empty(0, np.int32))
    for axis, margin in margins.items():
        copies = []
        for spheres, backwards in ((images, True), (rim, not one_sided)):
            offsets = (spheres.points - box.origin) @ np.linalg.inv(box.cell)[:, axis] - 0.5
            most = int(margin) + 1
            for shift in {*range(-most * backwards, most + 1)} - {0}:
                near = spheres.take(np.flatnonzero(abs(offsets + shift) <= 0.5 + margin))
                copies.append(near._replace(points=near.points + shift * box.cell[axis]))
        images = images.joined(*copies)
    return images


def _is_thin(box: Box | None, cutoff: float) -> bool:
    """Whether a pair could be within `cutoff` through more than one image."""
    return box is not None and bool((2 * cutoff >= box.heights)[list(box.periodic)].any())


def _nearest(first: Nodes, second: Nodes, distances: Floats) -> Pairs:
    """Keep the nearest image of each pair of different particles."""
    by_distance = np.argsort(distances, kind="stable")
    by_distance = by_distance[(first != second)[by_distance]]
    keys = first.astype(np.int64) << 32 | second
    keep = by_distance[np.unique(keys[by_distance], return_index=True)[1]]
    return Pairs(first, second, distances).take(keep)


def _run(searches: list[_Search], found_before: int, workers: int | None) -> list[Pairs]:
    """Share the searches among threads, once a sample has shown that their pairs will fit."""
    shares: list[tuple[Grid, Grid, range, int]] = []
    work = expected = 0.0
    for grid, queries in searches:
        sample = range(0, len(queries), max(len(queries) // _SAMPLED_QUERIES, 1))
        pairs_per_query = grid.search(queries, sample, *_room_for(0)) / len(sample)
        expected += pairs_per_query * len(queries)
        checks.within_limit("pairs", found_before + expected, _CAUSE)
        # A pair costs far less to find than to solve for, and `work` is in the solver's units.
        work += (pairs_per_query + 1) * len(queries) / 10
        length = int(_PAIRS_PER_TASK / (pairs_per_query + 1)) + 1
        for start in range(0, len(queries), length):
            share = range(start, min(start + length, len(queries)))
            shares.append((grid, queries, share, int(len(share) * (1.5 * pairs_per_query + 1))))

    counts = [found_before]

    def search(job: tuple[Grid, Grid, range, int], _: Team) -> Pairs:
        grid, queries, share, capacity = job
        room = _room_for(capacity)
        counts.append(found := grid.search(queries, share, *room))
        if found > capacity:  # a dense spot that the sample missed
            checks.within_limit("pairs", sum(counts), _CAUSE)
            grid.search(queries, share, *(room := _room_for(found)))
        return room.take(slice(found))

    return tasks.run_each(search, shares, work=work / len(shares), workers=workers)


def _room_for(count: int) -> Pairs:
    return Pairs(np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count))
