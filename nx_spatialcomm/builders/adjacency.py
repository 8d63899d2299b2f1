"""Which places are adjacent, where a sample brings no graph: for polygons, and for points."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..core.arrays import ONES, Floats, Labels, Nodes
from ..core.graph import Edges, from_edges
from ..potts.merging import lowest_of_each
from ..space.geodata import SHAPES, as_polygons, contiguous_pairs
from ..space.geometry import Geometry
from ..space.nearest import nearest_neighbours
from ..space.particles import Particles

#: For 2D and 3D: the neighbours in close packing, and the most that a square lattice ties with.
_NEIGHBOURS = {2: (6, 8), 3: (12, 18)}
_TIED = 1 + 1e-6


def adjacent_pairs(particles: Particles, geometry: Geometry, workers: int | None) -> Edges:
    """Return each pair once: polygons that touch, or else points that are near neighbours.

    Points have no shores, so their graph is made connected.
    """
    count = len(particles)
    if (polygons := as_polygons(particles.columns.get(SHAPES))) is not None:
        return Edges(count, *contiguous_pairs(polygons))
    if count < 2:
        return Edges(count, *np.empty((2, 0), np.int32))
    least, most = (min(k, count - 1) for k in _NEIGHBOURS[particles.positions.shape[1]])
    indices, distances = nearest_neighbours(geometry.points, most, geometry.box, workers=workers)
    near = distances <= _TIED * distances[:, least - 1, None]
    first, second = np.nonzero(near)[0].astype(np.int32), indices[near]
    particles.check_wrapping(first, second)
    while True:
        edges = from_edges(Edges(count, first, second), workers).edges()._replace(weights=ONES)
        if not (pieces := connected_pieces(edges)).any():
            return edges
        starts, ends = _bridges(geometry.points, pieces)
        first, second = np.r_[edges.first, starts], np.r_[edges.second, ends]


def connected_pieces(edges: Edges) -> Labels:
    """Return the connected component of each node."""
    count, first, second, *_ = edges
    matrix = sparse.coo_array((np.ones(len(first)), (first, second)), (count, count))
    return connected_components(matrix, directed=False)[1].astype(np.int32)


def _bridges(points: Floats, pieces: Labels) -> tuple[Nodes, Nodes]:
    """Return the shortest link out of each piece but the largest, as in a step of Borůvka's."""
    sizes = np.bincount(pieces)
    asking = np.flatnonzero(pieces != sizes.argmax())
    gaps, nearest = np.full(len(asking), np.inf), np.zeros(len(asking), np.int32)
    # Any two pieces differ in some bit of their numbers.
    for bit in range((len(sizes) - 1).bit_length()):
        sides = pieces >> bit & 1
        for side in np.unique(sides[asking]):
            rows, others = np.flatnonzero(sides[asking] == side), np.flatnonzero(sides != side)
            distances, found = KDTree(points[others], balanced_tree=False).query(
                points[asking[rows]]
            )
            distances, found = np.atleast_1d(distances, found)
            closer = distances < gaps[rows]
            gaps[rows[closer]], nearest[rows[closer]] = distances[closer], others[found][closer]
    shortest = lowest_of_each(pieces[asking], gaps)
    return asking[shortest].astype(np.int32), nearest[shortest]
