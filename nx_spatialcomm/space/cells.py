"""The room that belongs to each particle: its cell in the radical Voronoi tessellation."""

import numpy as np

from .._kernels.cells import cell_sizes, flag_borders
from .._kernels.team import Team
from .._kernels.tree import Tree
from ..core import tasks
from ..core.arrays import Flags, Floats, Labels, Offsets
from ..core.graph import Graph
from .geometry import Box, Geometry
from .nearest import centred, first_at_each_place, nearest_neighbours, tree_of

#: A cell is open, at a free surface, if so many particles are nearer than its furthest corner.
#: Among random points that is expected of about one cell in a million.
_CROWD = 24
#: With fewer particles than one and its shell, a periodic box is a unit cell, and has no surface.
_SMALLEST_CLUSTER = {2: 7, 3: 13}
_CELLS_PER_TASK = 4000


def community_volumes(
    geometry: Geometry, labels: Labels, rim: Flags | None = None, workers: int | None = None
) -> Floats:
    """Return the sum of each community's cells. The `rim`, if it is known, spares most of them."""
    box = geometry.box
    bulk = box is not None and all(box.periodic) and len(labels) > _CROWD
    if box and bulk and rim is not None and rim.mean() < 0.5:
        volumes = _enclosed_volumes(geometry, labels, rim, workers)
        if volumes is not None and np.isclose(volumes.sum(), box.volume, rtol=1e-9, atol=0):
            return volumes
    return np.bincount(labels, cell_volumes(geometry, workers)).astype(np.float64)


def rim_of(shell: Graph, labels: Labels) -> Flags:
    """Flag the particles whose first `shell` holds another community, or falls short at a void."""
    degrees = shell.degrees
    rim: Flags = degrees <= 0.8 * np.median(degrees)
    flag_borders(shell.indptr, shell.indices, labels, rim)
    return rim


def _enclosed_volumes(
    geometry: Geometry, labels: Labels, rim: Flags, workers: int | None
) -> Floats | None:
    """Return the volume within each community's surface, or None if a cell is open or shared.

    By the divergence theorem, only the cells at the surface are needed. They are found by following
    it from the `rim`, which must touch each separate part of it.
    """
    positions = centred(geometry.positions, geometry.box)
    if first_at_each_place(positions) is not None:
        return None
    tree = tree_of(positions, geometry.radii, geometry.box)
    labels, wanted = labels.take(tree.names), rim.take(tree.names)
    wanted[::64] = True  # the faces of the box are surface too, and this reaches them soon
    done, fluxes = np.zeros_like(wanted), np.zeros(len(labels))
    while len(places := np.flatnonzero(wanted & ~done)):
        done[places] = True
        _measure(tree, places, len(geometry.axes), _CROWD, fluxes, workers, labels, wanted)
        if np.isnan(fluxes[places]).any():
            return None
    return np.bincount(labels, fluxes).clip(0).astype(np.float64)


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
    _measure(tree, np.arange(count), dimensions, crowd, volumes, workers)
    volumes[tree.names] = volumes.copy()
    return volumes


def _measure(
    tree: Tree,
    places: Offsets,
    dimensions: int,
    crowd: int,
    sizes: Floats,
    workers: int | None,
    labels: Labels | None = None,
    wanted: Flags | None = None,
) -> None:
    """Share `cell_sizes` among threads."""

    def measure(share: Offsets, team: Team) -> None:
        cell_sizes(tree, share, dimensions == 2, crowd, labels, wanted, sizes, team)

    shares = np.array_split(places, len(places) // _CELLS_PER_TASK + 1)
    tasks.run_each(measure, shares, work=40 * len(shares[0]), workers=workers)


def _spread(values: Floats, positions: Floats, box: Box | None, workers: int | None) -> Floats:
    """Replace each NaN by the median of its neighbours' values, or failing those, of all."""
    unknown = np.flatnonzero(np.isnan(values)).astype(np.int32)
    k = min(2 * _CROWD, len(values) - 1)
    around = np.sort(values[nearest_neighbours(positions, k, box, unknown, workers).indices])
    known = np.isfinite(around).sum(axis=1)
    medians = around[np.arange(len(unknown)), (known - 1) // 2]
    values[unknown] = np.where(known, medians, np.nanmedian(values))
    return values
