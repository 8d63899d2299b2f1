"""Find the polygons of a sample's nodes, if it has any."""

from ..space.columns import Column
from ..space.geodata import SHAPES, as_polygons, is_geodata
from ..space.particles import as_particles
from .gate import is_graph, wrap
from .types import NodeValues, SampleLike


def find_polygons(sample: SampleLike, pos: NodeValues | None = None) -> Column | None:
    """Return a polygon for each node, from what places it: `pos`, or else the sample itself."""
    if pos is None and is_graph(sample):
        return as_polygons(wrap(sample).node_values(SHAPES))
    if pos is None or is_geodata(pos):
        return as_polygons(as_particles(sample if pos is None else pos).columns.get(SHAPES))
    return None
