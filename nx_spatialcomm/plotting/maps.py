"""Draw an orientation map as an image, with the outlines of its grains."""

from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats
from ..space.interfaces import Facets
from ..space.orientation_map import OrientationMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Outlines are a point wide on a map this many points across, and thinner on a larger one.
_OUTLINED = 100


def draw_map(ax: "Axes", points: OrientationMap, facets: Facets, colours: Floats) -> None:
    """Fill each point's pixel, with y downwards as a microscope scans."""
    from matplotlib.collections import LineCollection

    # A pixel is two columns wide, so that the rows of a hexagonal grid can lie between each other.
    corner, steps = points.positions.min(axis=0), points.steps
    columns, rows = np.rint((points.positions - corner) / steps * [2, 1]).astype(np.int64).T
    image = np.zeros((rows.max() + 1, columns.max() + 2, 4), np.float32)
    image[rows, columns] = image[rows, columns + 1] = np.c_[colours, np.ones(len(colours))]
    (left, top), (right, bottom) = corner - steps / 2, points.positions.max(axis=0) + steps / 2
    ax.imshow(image, extent=(left, right, bottom, top), interpolation="nearest")
    centres, halves = facets.centres * steps, facets.vectors[:, ::-1] * [-0.5, 0.5]
    # One line with gaps is drawn far sooner than a line for each facet.
    line = np.stack([centres - halves, centres + halves, centres * np.nan], axis=1).reshape(-1, 2)
    width = min(_OUTLINED / len(image), 1)
    outlines = LineCollection([line], colors="0.1", linewidths=width, capstyle="projecting")
    ax.add_collection(outlines, autolim=False)
