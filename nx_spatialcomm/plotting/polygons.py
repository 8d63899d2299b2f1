"""Draw places as filled polygons."""

from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats
from ..space.columns import Column
from ..space.geometry import Geometry
from ..space.sphere import Geographic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Outlines are a point wide on a map of this many polygons, and thinner on a more crowded one.
_OUTLINED = 25


def draw_polygons(ax: "Axes", polygons: Column, placed: Geometry, colours: Floats) -> None:
    """Fill each polygon, but for its holes, on the page of `placed`."""
    import shapely
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    # Matplotlib leaves a hole open only if it winds against its shell, as normalised ones do.
    parts, owners = shapely.get_parts(shapely.normalize(polygons), return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    corners, ring_of_corner = shapely.get_coordinates(rings, return_index=True)
    if isinstance(placed, Geographic):
        corners = placed.projection(corners)
    codes = np.where(np.diff(ring_of_corner, prepend=-1), Path.MOVETO, Path.LINETO)
    starts = np.flatnonzero(np.diff(part_of_ring[ring_of_corner])) + 1
    paths = list(map(Path, np.split(corners, starts), np.split(codes, starts)))
    width = min(np.sqrt(_OUTLINED / len(polygons)), 1)
    ax.add_collection(
        PathCollection(paths, facecolors=colours[owners], edgecolors="white", linewidths=width)
    )
    ax.autoscale_view()
    ax.set_aspect("equal")
