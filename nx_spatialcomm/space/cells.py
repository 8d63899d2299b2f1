"""The room that belongs to each particle: its cell in the radical Voronoi tessellation."""

import numpy as np

from .._kernels.cells import cell_sizes
from .._kernels.team import Team
from ..core import tasks
from ..core.arrays import Floats
from .geometry import Box, Geometry
from .nearest import centred, first_at_each_place, nearest_neighbours, tree_of

#: A cell is open, at a free surface, if so many particles are nearer than its furthest corner.
#: Among random points that befalls less than one cell in a million.
_CROWD = 24
#: With fewer particles than one and its shell, a periodic box is a unit cell, and has no surface.
_SMALLEST_CLUSTER = {2: 7, 3: 13}
_CELLS_PER_TASK = 4000


def cell_volumes(geometry: Geometry, workers: int | None = None) -> Floats:
    """Return the volume, or in 2D the area, of each particle's cell.

    An open cell is taken to be as full as the closed cells around it, whatever the box.
    """
    box, radii = geometry.box, geometry.radii
    positions = centred(geometry.positions, box)
    firsts = first_at_each_place(positions)
    if firsts is None:
        return _volumes(positions, radii, box, workers)
    # Particles at one place share the cell of the largest.
    distinct, places, sharing = np.unique(firsts, return_inverse=True, return_counts=True)
    largest = None
    if radii is not None:
        largest = np.zeros(len(distinct))
        np.maximum.at(largest, places, radii)
    shares: Floats = _volumes(positions[distinct], largest, box, workers) / sharing
    return shares[places]


def _volumes(
    positions: Floats, radii: Floats | None, box: Box | None, workers: int | None
) -> Floats:
    count, dimensions = positions.shape
    volumes = _closed_cells(positions, radii, box, workers)
    closed = np.isfinite(volumes)
    if closed.all():
        return volumes
    solid = radii is not None and radii.all()
    sizes = radii**dimensions if radii is not None and solid else np.ones(count)
    if closed.any():
        return np.where(closed, volumes, sizes * _spread(volumes / sizes, positions, box, workers))
    return 2**dimensions * sizes if solid else volumes


def _closed_cells(
    positions: Floats, radii: Floats | None, box: Box | None, workers: int | None
) -> Floats:
    """Return the size of each cell, or NaN for an open one."""
    count, dimensions = positions.shape
    bulk = box is not None and all(box.periodic) and count < _SMALLEST_CLUSTER[dimensions]
    if count == 1:
        return np.array([box.volume if box and bulk else np.nan])
    tree, volumes = tree_of(positions, radii, box), np.empty(count)
    crowd = 2**31 if bulk else min(_CROWD, count - 1)

    def measure(start: int, team: Team) -> None:
        places = range(start, min(start + _CELLS_PER_TASK, count))
        cell_sizes(tree, places, dimensions == 2, crowd, volumes, team)

    work = 40 * min(count, _CELLS_PER_TASK)
    tasks.run_each(measure, range(0, count, _CELLS_PER_TASK), work=work, workers=workers)
    return volumes


def _spread(values: Floats, positions: Floats, box: Box | None, workers: int | None) -> Floats:
    """Replace each NaN by the median of its neighbours' values, or failing those, of all."""
    unknown = np.flatnonzero(np.isnan(values)).astype(np.int32)
    k = min(2 * _CROWD, len(values) - 1)
    around = np.sort(values[nearest_neighbours(positions, k, box, unknown, workers).indices])
    known = np.isfinite(around).sum(axis=1)
    medians = around[np.arange(len(unknown)), (known - 1) // 2]
    values[unknown] = np.where(known, medians, np.nanmedian(values))
    return values
