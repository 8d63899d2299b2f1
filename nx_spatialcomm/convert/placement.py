"""Read the positions, radii and space of a graph, from its attributes or from keywords."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core import checks
from ..space.geodata import in_degrees, is_geodata, read_geodata
from ..space.geometry import Geometry, as_box, as_positions, as_radii
from ..space.sphere import FLAT, GEOGRAPHIC, Geographic, as_degrees, lon_lat_names
from .source import Source
from .types import BoxLike, NodeValues


def read_geometry(
    source: Source,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Geometry:
    """Return the graph's geometry, which it must have."""
    geometry = _geometry(source, pos, radius, cutoff, box, needed=True)
    if geometry is None:
        raise ValueError(
            "the nodes have no positions: set the node attribute 'pos', or 'x' and 'y', "
            "or 'lon' and 'lat', or give pos="
        )
    return geometry


def find_geometry(
    source: Source,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Geometry | None:
    """Return the graph's geometry, or None if it has no positions and none is asked for.

    Attributes that only share a name with positions, such as a feature vector `x`, are passed over.
    """
    asked = any(value is not None for value in (pos, radius, cutoff, box))
    geometry = _geometry(source, pos, radius, cutoff, box, needed=asked)
    if geometry is None and asked:
        raise ValueError("radius, cutoff and box need positions, but the nodes have none")
    return geometry


def _geometry(
    source: Source,
    pos: NodeValues | None,
    radius: NodeValues | None,
    cutoff: float | None,
    box: BoxLike | None,
    needed: bool,
) -> Geometry | None:
    box = _declared_space(source) if box is None and not is_geodata(pos) else box
    rows, named = _default_rows(source, box, needed) if pos is None else _given_rows(source, pos)
    if rows is None or (not needed and len(rows) and all(map(_is_no_position, rows))):
        return None
    positions = as_positions(rows, source.nodes)
    radii = source.node_values("radius") if radius is None else per_node(source, radius, "radius")
    if cutoff is None and radius is None:
        cutoff = source.attribute("cutoff")
    radii = None if radii is None else as_radii(radii, len(positions), source.nodes)
    cutoff = None if cutoff is None else checks.positive("cutoff", cutoff)
    if _is(box, GEOGRAPHIC) or (named and box is None):
        return Geographic(as_degrees(positions, source.nodes), radii, cutoff)
    cell = as_box(None if _is(box, FLAT) else box, positions.shape[1])
    return Geometry(positions, radii, cutoff, cell)


def _is(box: object, space: str) -> bool:
    return isinstance(box, str) and box == space


def _declared_space(source: Source) -> BoxLike | None:
    """Return the graph's box, or else the kind of space that its `crs` says, or else None."""
    box: BoxLike | None = source.attribute("box")
    crs = source.attribute("crs")
    if box is not None or crs is None:
        return box
    return GEOGRAPHIC if in_degrees(crs) else FLAT


def _default_rows(source: Source, box: object, needed: bool) -> tuple[Any, bool]:
    """Return the positions that the nodes carry, and whether they are named as degrees."""
    names = lon_lat_names(source.node_attributes())
    degrees = names and _side_by_side([source.node_values(name) for name in names])
    complete = isinstance(degrees, np.ndarray)
    if complete and (box is None or _is(box, GEOGRAPHIC)):
        return degrees, True
    if (rows := source.node_values("pos")) is not None:
        return rows, False
    x, y = source.node_values("x"), source.node_values("y")
    if x is not None and y is not None:
        z = source.node_values("z")
        return _side_by_side([x, y] if z is None else [x, y, z]), False
    if names and (complete or needed):
        return degrees, True
    return None if len(source.nodes) else [], False


def _given_rows(source: Source, pos: Any) -> tuple[Any, bool]:
    """Return the positions that `pos` stands for, and whether they are named as degrees."""
    if isinstance(pos, tuple | list) and pos and all(isinstance(name, str) for name in pos):
        names = lon_lat_names(pos)
        columns = [per_node(source, name, "position") for name in names or pos]
        return _side_by_side(columns), bool(names)
    rows = per_node(source, getattr(pos, "coords", pos), "position")  # an igraph Layout has coords
    if not hasattr(rows, "__len__") or len(rows) != len(source.nodes):
        raise ValueError(f"pos must hold one position for each of the {len(source.nodes)} nodes")
    if is_geodata(rows):
        return read_geodata(rows)[:2]
    headings = list(getattr(rows, "columns", ()))
    if names := lon_lat_names(headings):
        rows = rows[list(names)]
    elif "x" in headings and "y" in headings:
        rows = rows[[axis for axis in "xyz" if axis in headings]]
    return rows.to_numpy() if hasattr(rows, "to_numpy") else rows, bool(names)


def _is_no_position(row: Any) -> bool:
    """Whether a node's value is something else altogether, rather than a position with a fault."""
    if row is None or isinstance(row, str):
        return False
    return (
        not hasattr(row, "__len__")
        or len(row) not in (2, 3)
        or any(np.ndim(value) for value in row)
    )


def _side_by_side(columns: list[Any]) -> Any:
    """Return rows of coordinates. If one is no number, they stay as given, for the error."""
    try:
        rows = np.array(columns, dtype=np.float64).T
        if np.isfinite(rows).all():
            return rows
    except (TypeError, ValueError):
        pass
    return list(zip(*columns, strict=True))


def per_node(source: Source, given: object, quantity: str) -> Any:
    """Look up an attribute name or a dict; anything else is already in node order."""
    if isinstance(given, str):
        values = source.node_values(given)
        if values is None and len(source.nodes):
            raise ValueError(f"no node has the attribute {given!r} to give its {quantity}")
        return [] if values is None else values
    if isinstance(given, Mapping):
        index = source.index
        by_place = {index[node]: value for node, value in given.items() if node in index}
        return [by_place.get(place) for place in range(len(source.nodes))]
    return given
