"""What geographers hold: coordinate reference systems, and the shapes of a GeoDataFrame."""

import re
import sys
from typing import Any, NamedTuple

import numpy as np

from ..core import checks
from ..core.arrays import Floats, Nodes
from .columns import Column
from .sphere import FLAT, GEOGRAPHIC

#: The column of particles, or the attribute of nodes, that holds their Shapely shapes.
SHAPES = "geometry"
#: OSMnx has stored codes as "{'init': 'epsg:4326'}" and "+init=epsg:4326" in many files. pyproj
#: refuses the first, and warns of the second.
_INIT = re.compile(r"\W*init\W+(\w+:\w+)\W*")
_WITHOUT_CRS = f"or say what the positions are, with box={GEOGRAPHIC!r} or box={FLAT!r}"


class Places(NamedTuple):
    """The rows of a GeoDataFrame."""

    #: The centroid of each shape.
    positions: Floats
    geographic: bool
    #: Every column by its name, with the shapes under SHAPES.
    columns: dict[str, Column]


def in_degrees(crs: object) -> bool:
    """Whether positions in the reference system `crs` are longitude and latitude."""
    try:
        pyproj = checks.require("pyproj", "geo")
    except ImportError as error:
        raise ImportError(f"to read the crs {crs!r:.60}, {error}; {_WITHOUT_CRS}") from error
    wrapped = _INIT.fullmatch(str(crs))
    try:
        system = pyproj.CRS.from_user_input(wrapped[1] if wrapped else crs)
    except pyproj.exceptions.CRSError as error:
        message = f"pyproj cannot resolve the crs {crs!r:.60}: correct it, {_WITHOUT_CRS}"
        raise ValueError(message) from error
    if not system.is_geographic:
        return False
    axis = system.axis_info[0]
    if not np.isclose(axis.unit_conversion_factor, np.radians(1)):
        raise ValueError(
            f"the crs {system.name!r} has angles in {axis.unit_name}, not degrees: "
            "convert the positions, as with to_crs(4326)"
        )
    return True


def is_geodata(given: object) -> bool:
    """Whether `given` is a GeoDataFrame or a GeoSeries."""
    geopandas = sys.modules.get("geopandas")
    return geopandas is not None and isinstance(given, geopandas.GeoDataFrame | geopandas.GeoSeries)


def read_geodata(table: Any) -> Places:
    """Return the places of a GeoDataFrame or a GeoSeries, in the order of its rows."""
    import shapely

    shapes = table.geometry.to_numpy()
    for row in np.flatnonzero(shapely.is_missing(shapes) | shapely.is_empty(shapes))[:1]:
        raise ValueError(f"row {checks.plain(table.index[row])!r} has no geometry: drop it")
    geographic = table.crs is not None and in_degrees(table.crs)
    columns = {str(name): table[name].to_numpy() for name in getattr(table, "columns", ())}
    columns.pop(str(table.geometry.name), None)
    return Places(_centroids(shapes, geographic), geographic, columns | {SHAPES: shapes})


def _centroids(shapes: Column, geographic: bool) -> Floats:
    import shapely

    centres: Floats = shapely.get_coordinates(shapely.centroid(shapes))
    if geographic:
        west, _, east, _ = shapely.bounds(shapes).T
        cut = east - west > 180  # by the date line, as Fiji and Alaska are
        whole = shapely.transform(shapes[cut], lambda at: np.c_[at[:, 0] % 360, at[:, 1]])
        centres[cut] = shapely.get_coordinates(shapely.centroid(whole))
        centres[cut & (centres[:, 0] > 180), 0] -= 360
    return centres


def as_polygons(shapes: Any) -> Column | None:
    """Return `shapes` as an array if every one is a Shapely polygon or multipolygon, or None."""
    shapely = sys.modules.get("shapely")
    if shapely is None or shapes is None or not len(shapes):
        return None
    if not all(isinstance(shape, shapely.Polygon | shapely.MultiPolygon) for shape in shapes):
        return None
    return np.fromiter(shapes, object, len(shapes))


def contiguous_pairs(polygons: Column) -> tuple[Nodes, Nodes]:
    """Return each pair of polygons that share a point (queen contiguity), once."""
    series = checks.require("geopandas", "geo").GeoSeries(polygons)
    # Unlike a search for common vertices, this finds neighbours that overlap or meet mid-side.
    graph = checks.require("libpysal.graph", "geo").Graph.build_fuzzy_contiguity(series)
    first, second = (
        graph.adjacency.index.get_level_values(end).to_numpy(np.int32) for end in (0, 1)
    )
    return first[first < second], second[first < second]
