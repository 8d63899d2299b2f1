"""The area of the interfaces between labelled regions, without the excess of their steps.

On a grid, an interface is a staircase of facets. Their areas add up to as much as √3 times its
own, and on the scale of atoms it is rough besides. But the facets' projections on the interface
add up to exactly its area, so each is projected on the mean normal of those around it.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Labels, Nodes
from .geometry import Box, Geometry
from .neighbours import neighbour_pairs

#: The edge of a voxel, in spacings: large enough that none inside a solid is empty.
_VOXEL = 1.7
#: The normal is averaged within so many steps of the grid.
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
    #: The grid's period, if it has one.
    box: Box | None = None

    def areas(self, workers: int | None) -> Floats:
        """Return what each facet adds to the area of its interface."""
        vectors = self.vectors * np.sign(self.second - self.first)[:, None]
        interfaces = np.minimum(self.first, self.second).astype(np.int64) << 32
        interfaces |= np.maximum(self.first, self.second)
        i, j, _ = neighbour_pairs(self.centres, _SMOOTHING / 2, self.box, workers)
        # The two sides of a thin lamella must not cancel.
        facing = np.einsum("ij,ij->i", vectors.take(i, axis=0), vectors.take(j, axis=0))
        kept = (interfaces[i] == interfaces[j]) & (facing >= -0.6 * (vectors**2).sum(axis=1)[i])
        i, j = np.r_[i[kept], j[kept]], np.r_[j[kept], i[kept]]
        sums = [np.bincount(i, column[j], len(column)) for column in vectors.T]
        normals = vectors + np.column_stack(sums)
        lengths = np.linalg.norm(normals, axis=1)
        return np.asarray(abs((vectors * normals).sum(axis=1)) / np.where(lengths, lengths, 1))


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
        if not wraps:  # the sample ends half a spacing past its last particle
            limit = _MOST_VOXELS * spacing / height
            along = (along - np.median(along[:: len(along) // 1000 + 1])).clip(-limit, limit)
            extent = np.ptp(along) + spacing / height
            along += spacing / height / 2 - along.min()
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
    return Facets(first, second, centres, vectors, Box(shape, periodic))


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
