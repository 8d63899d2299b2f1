"""How each kind of object is taken apart into named values, and built from them again.

The names are the file format. Changing one needs a new version, and a way to read the old.
"""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from ... import convert
from ...analyse.gravity import Significance
from ...analyse.tracking import Tracks
from ...convert import matrices
from ...convert.igraph_source import IgraphSource
from ...convert.networkx_source import NetworkXSource
from ...core import checks
from ...core.arrays import Floats
from ...core.information import Comparison
from ...detect.segmentation.model import SegmentationModel
from ...potts.decay import Decay
from ...potts.hamiltonian import Terms
from ...scan import Level, PhaseDiagram, Scan
from ...scan.choice import Choice
from ...scan.levels import Plateau
from ...scan.point import Point
from ...space.geometry import Box
from ...space.particles import Particles
from .migrations import earlier_scan, restored_scan

Parts = dict[str, Any]


class Kind(NamedTuple):
    matches: Callable[[Any], bool]
    parts_of: Callable[[Any], Parts]
    build: Callable[..., Any]


def _of_type(kind: type, parts_of: Callable[[Any], Parts], build: Callable[..., Any]) -> Kind:
    return Kind(lambda value: isinstance(value, kind), parts_of, build)


def _record(kind: Any, *names: str) -> Kind:
    """A class whose arguments are its attributes, perhaps with an underscore before them."""
    names = names or getattr(kind, "_fields", ()) or tuple(f.name for f in dataclasses.fields(kind))
    return _of_type(kind, lambda value: {n.lstrip("_"): getattr(value, n) for n in names}, kind)


def _of_igraph(name: str) -> Callable[[Any], bool]:
    """Match by name, since igraph is optional."""
    return lambda value: any(
        (kind.__module__.partition(".")[0], kind.__name__) == ("igraph", name)
        for kind in type(value).__mro__
    )


def _matrix_parts(matrix: Any) -> Parts:
    rows = matrices.bare(matrix).tocsr()
    return {
        "form": matrix.format,
        "legacy": sparse.isspmatrix(matrix),
        "shape": rows.shape,
        "entries": (rows.data, rows.indices, rows.indptr),
        "attributes": matrices.attributes(matrix),
        "lost": matrices.lost_attributes(matrix),
    }


def _matrix(
    form: str,
    legacy: bool,
    shape: tuple[int, int],
    entries: Any,
    attributes: Parts,
    lost: frozenset[str],
) -> object:
    rows = (sparse.csr_matrix if legacy else sparse.csr_array)(entries, shape=shape)
    rows.check_format()
    matrix = rows.asformat(form)  # type: ignore[call-overload]
    return matrices.with_attributes(matrix, attributes, lost) if attributes or lost else matrix


def _igraph_parts(g: Any) -> Parts:
    return {
        "n": g.vcount(),
        "edges": np.array(g.get_edgelist(), np.int32),
        "directed": g.is_directed(),
        "graph_attrs": {name: g[name] for name in g.attributes()},
        "vertex_attrs": {name: g.vs[name] for name in g.vertex_attributes()},
        "edge_attrs": {name: g.es[name] for name in g.edge_attributes()},
    }


def _igraph(edges: np.ndarray, **parts: object) -> object:
    return checks.require("igraph", "igraph").Graph(edges=edges.tolist(), **parts)


def _clustering_parts(clustering: Any) -> Parts:
    return {
        "graph": clustering.graph,
        "membership": clustering.membership,
        "params": {name: v for name, v in vars(clustering).items() if not name.startswith("_")},
        "modularity_params": clustering._modularity_params,
    }


def _source_parts(source: convert.Source) -> Parts:
    """Keep only what a scan needs to answer in the convention of its graph."""
    if isinstance(source, IgraphSource):
        return {"graph": source.G, "weights": source._weights}
    if isinstance(source, NetworkXSource):
        return {"nodes": list(source.nodes)}
    return {"count": len(source.nodes)}


def _source(
    graph: Any = None,
    weights: Floats | None = None,
    nodes: list[Hashable] | None = None,
    count: int = 0,
) -> convert.Source:
    if graph is not None:
        source = IgraphSource(graph)
        source._weights = weights
        return source
    return convert.wrap(
        sparse.csr_array((count, count)) if nodes is None else nx.empty_graph(nodes)
    )


def _scan(plateaus: list[Plateau], choices: dict[str, Choice] | None = None, **parts: Any) -> Scan:
    if choices is None:  # version 1 of the format
        return earlier_scan("0.2", known=plateaus, **parts)
    return restored_scan(plateaus, choices, **parts)


def _table_parts(table: pd.DataFrame) -> Parts:
    columns = [column.array for _, column in table.items()]
    return {"index": table.index, "names": table.columns, "columns": columns}


def _table(index: pd.Index, names: pd.Index, columns: list[Any]) -> pd.DataFrame:
    series = {i: pd.Series(column, index, column.dtype) for i, column in enumerate(columns)}
    return pd.DataFrame(series, index).set_axis(names, axis=1)


def _index(names: list[Hashable], levels: list[Any]) -> pd.Index:
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], levels[0].dtype, name=names[0], tupleize_cols=False)


def _column_parts(column: Any) -> Parts:
    if isinstance(column, pd.Categorical):
        return {"values": column.codes, "categories": column.categories, "ordered": column.ordered}
    if isinstance(getattr(column.dtype, "numpy_dtype", column.dtype), np.dtype) and (
        type(column) is pd.arrays.NumpyExtensionArray or column.dtype.kind in "mM"
    ):
        return {"values": column.to_numpy()}
    return {"values": column.to_numpy(object, na_value=None), "dtype": str(column.dtype)}


def _column(values: Any, dtype: str | None = None, **categorical: Any) -> Any:
    if categorical:
        return pd.Categorical.from_codes(values, **categorical)
    return values if dtype is None else pd.array(values, dtype)


KINDS = {
    "float": _of_type(float, lambda x: {"text": repr(x)}, lambda text: float(text)),
    "bytes": _of_type(bytes, lambda b: {"digits": b.hex()}, lambda digits: bytes.fromhex(digits)),
    "dict": _of_type(
        dict,
        lambda d: {"keys": list(d), "values": list(d.values())},
        lambda keys, values: dict(zip(keys, values, strict=True)),
    ),
    "objects": Kind(
        lambda value: type(value) is np.ndarray,
        lambda array: {"shape": array.shape, "items": array.ravel().tolist()},
        lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
    ),
    "matrix": Kind(sparse.issparse, _matrix_parts, _matrix),
    "igraph": Kind(_of_igraph("Graph"), _igraph_parts, _igraph),
    "clustering": Kind(
        _of_igraph("VertexClustering"),
        _clustering_parts,
        lambda **parts: checks.require("igraph", "igraph").VertexClustering(**parts),
    ),
    "source": _of_type(convert.Source, _source_parts, _source),
    "scan": _record(
        Scan, "_points", "_source", "default_ranking", "model", "_advice", "_plateaus", "_choices"
    )._replace(build=_scan),
    "choice": _record(Choice),
    "plateau": _record(Plateau),
    "point": _record(Point),
    "terms": _record(Terms),
    "level": _record(Level),
    "phase_diagram": _record(PhaseDiagram, "_columns"),
    "tracks": _record(Tracks),
    "comparison": _record(Comparison),
    "particles": _record(Particles),
    "box": _record(Box, "cell", "periodic", "origin"),
    "table": _of_type(pd.DataFrame, _table_parts, _table),
    "series": _of_type(
        pd.Series,
        lambda series: {"data": series.array, "index": series.index, "name": series.name},
        lambda data, **parts: pd.Series(data, dtype=data.dtype, **parts),
    ),
    "index": _of_type(
        pd.Index,
        lambda index: {
            "names": list(index.names),
            "levels": [index.get_level_values(i).array for i in range(index.nlevels)],
        },
        _index,
    ),
    "column": _of_type(pd.api.extensions.ExtensionArray, _column_parts, _column),
    "decay": _record(Decay),
    "significance": _record(Significance),
    "segmentation_model": _record(SegmentationModel),
}
