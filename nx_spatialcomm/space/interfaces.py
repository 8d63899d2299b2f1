"""The area of the interfaces between labelled regions, without the excess of their steps.

On a grid, an interface is a staircase of facets. Their areas add up to as much as √3 times its
own, and on the scale of atoms it is rough besides. But as vectors, the facets of a flat interface
add up to exactly its area. So each is shared among those around it, and the shares are added as
vectors before their length is taken.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Labels, Nodes
from .geometry import Box, Geometry
from .neighbours import neighbour_pairs

#: The edge of a voxel, in spacings: large enough that none inside a solid is empty.
_VOXEL = 1.7
#: A facet is shared among those within so many steps of the grid.
_SMOOTHING = 2.3
_MOST_VOXELS = 100_000


class Facets(NamedTuple):
    """The faces between the cells of a grid whose labels differ."""

    first: Labels
    second: Labels
    #: In steps of the grid.
    centres: Floats
    #: Each one's area, as a vector from the `first` label to the `second`.
    vectors: Floats
    #: Whether opposite facets close together are a bump, and cancel, or the sides of a lamella.
    rough: bool = False
    #: The grid's period, if it has one.
    box: Box | None = None

    def areas(self, workers: int | None) -> Floats:
        """Return what each facet adds to the area of its interface."""
        vectors = self.vectors * np.sign(self.second - self.first)[:, None]
        interfaces = np.minimum(self.first, self.second).astype(np.int64) << 32
        interfaces |= np.maximum(self.first, self.second)
        i, j, _ = neighbour_pairs(self.centres, _SMOOTHING / 2, self.box, workers)
        kept = interfaces[i] == interfaces[j]
        if not self.rough:
            facing = np.einsum("ij,ij->i", vectors.take(i, axis=0), vectors.take(j, axis=0))
            kept &= facing >= -0.6 * (vectors**2).sum(axis=1)[i]
        each = np.arange(len(vectors))
        i, j = np.r_[each, i[kept], j[kept]], np.r_[each, j[kept], i[kept]]
        shares = vectors / np.bincount(i)[:, None]
        sums = [np.bincount(i, column[j], len(column)) for column in shares.T]
        return np.asarray(np.linalg.norm(sums, axis=0))


def voxel_facets(geometry: Geometry, labels: Labels, spacing: float) -> Facets:
    """Give each voxel the label of the particle nearest its middle. Label −1 has no facets."""
    box, size = geometry.box, geometry.positions.shape[1]
    cell, periodic = (np.eye(size), [False] * size) if box is None else (box.cell, box.periodic)
    normals = np.linalg.inv(cell)
    keys, off_centre = np.zeros(len(labels), np.int64), np.zeros(len(labels))
    shape, edges = np.empty(size, np.int64), np.empty((size, size))
    for axis, wraps in enumerate(periodic):
        along, height = geometry.positions @ normals[:, axis], 1 / np.linalg.norm(normals[:, axis])
        extent = 1.0
        if not wraps:
            limit = _MOST_VOXELS * spacing / height
            along = (along - np.median(along[:: len(along) // 1000 + 1])).clip(-limit, limit)
            low, high = -_end(-along, spacing / height), _end(along, spacing / height)
            along, extent = along - low, high - low
        shape[axis] = min(max(extent * height // (_VOXEL * spacing), 1), 2 * _MOST_VOXELS)
        edges[axis] = cell[axis] * extent / shape[axis]
        along *= shape[axis] / extent
        whole = np.floor(along)
        keys = keys * shape[axis] + whole.astype(np.int64) % shape[axis]
        off_centre += (along - whole - 0.5) ** 2
    order = np.argsort(keys << 8 | (255 * off_centre).astype(np.int64))
    nearest = order[np.diff(keys[order], prepend=-1) > 0]
    nearest = nearest[labels[nearest] >= 0]
    keys, labels = keys[nearest], labels[nearest]

    voxels, parts = np.array(np.unravel_index(keys, tuple(shape))), []
    faces = abs(np.linalg.det(edges)) * np.linalg.inv(edges).T
    for axis, step in enumerate(np.eye(size, dtype=np.int64)):
        wanted = np.ravel_multi_index(tuple(voxels + step[:, None]), tuple(shape), mode="wrap")
        after = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        crossed = (keys[after] == wanted) & (labels[after] != labels)
        crossed &= periodic[axis] | (voxels[axis] + 1 < shape[axis])
        centres = voxels.T[crossed] + step / 2
        vectors = np.broadcast_to(faces[axis], centres.shape)
        parts.append((labels[crossed], labels[after[crossed]], centres, vectors))
    first, second, centres, vectors = map(np.concatenate, zip(*parts, strict=True))
    return Facets(first, second, centres, vectors, True, Box(shape, periodic))


def _end(heights: Floats, spacing: float) -> float:
    """Return where a solid ends: half a spacing past its last layer, however that is tilted."""
    layer = int(len(heights) * spacing / (np.ptp(heights) + spacing)) or 1
    outermost = np.partition(heights, -layer)[-layer:]
    return float(max(outermost.mean() + spacing / 2, outermost.max() + spacing / 100))


def grid_facets(
    positions: Floats, steps: Floats, links: tuple[Nodes, Nodes], labels: Labels
) -> Facets:
    """Return the facets between the points of a square or hexagonal grid, given its `links`."""
    grid = positions / steps
    first, second = labels[links[0]], labels[links[1]]
    crossed = (first != second) & (first >= 0) & (second >= 0)
    starts, ends = (grid[end[crossed]] for end in links)
    # A point's area is shared among its links, by their second moments along x and y.
    shifts = abs(grid[links[0], 0] - grid[links[1], 0])
    moments = [1.5, 2] if (abs(shifts - 0.5) < 0.25).any() else [1, 1]
    vectors = (ends - starts) * steps[::-1] / moments
    return Facets(first[crossed], second[crossed], (starts + ends) / 2, vectors)
