"""Read places from GeoJSON, GeoPackage and shapefiles, through GeoPandas."""

from pathlib import Path
from typing import Any

import numpy as np

from ..core import checks
from ..space.columns import Column, columns_called
from ..space.geodata import read_geodata
from ..space.particles import Particles, has_repeats
from .readers.files import FilePath, blaming, fault, suffix


def read_geodata_file(path: FilePath, id_column: str | None = None) -> Particles:
    """Return a particle at the centroid of each shape, with the shapes among its columns.

    The ids are those in `id_column`, or else in a column called "id" that has no repeats.
    """
    geopandas = checks.require("geopandas", "geo")
    if suffix(path) == ".shp":
        _check_side_files(Path(path))
    with blaming(path, "geographic data"):
        layers = geopandas.list_layers(path).dropna()["name"].tolist()  # those with shapes
        if len(layers) != 1:
            advice = "read one with geopandas.read_file(path, layer=...), and save it alone"
            raise fault(path, None, f"one layer of shapes is needed, not {layers}: {advice}")
        table = geopandas.read_file(path, layer=layers[0])
        if suffix(path) == ".geojson" and (abs(table.total_bounds) > [360, 90] * 2).any():
            # GDAL takes any GeoJSON that names no reference system to be in degrees.
            table = table.set_crs(None, allow_override=True)
        positions, geographic, columns = read_geodata(table)
    ids = _ids(path, columns, id_column)
    return Particles(positions, ids=ids, columns=columns, geographic=geographic)


def _check_side_files(path: Path) -> None:
    if not any(path.with_suffix(ending).exists() for ending in (".shx", ".SHX")):
        needed = f"{path.stem}.shx, with {path.stem}.dbf for its columns and .prj for its crs"
        raise fault(path, None, f"a shapefile needs its side files in the same folder: {needed}")


def _ids(path: FilePath, columns: dict[str, Any], name: str | None) -> Column | None:
    if name is not None:
        if name not in columns:
            raise fault(path, None, f"no column {name!r} among {list(columns)}")
        return np.asarray(columns[name])
    names = list(columns)
    options = (columns[names[place]] for place in columns_called(names, ["id"]))
    return next((ids for ids in options if not has_repeats(ids)), None)
