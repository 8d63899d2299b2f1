"""Adjacency matrices: square tables, with or without labels, and SciPy's files."""

import io
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from ....convert.types import NetworkXGraph
from ....core import checks
from ....core.arrays import Floats
from ..files import FilePath, blaming, either_format, fault, read_bytes, read_text
from ..tables.columns import end_columns
from ..tables.table import Table, as_labels
from ..validation import is_whole

#: No table of particles or edges is this wide, so a square one is a matrix whatever it holds.
_WIDE = 20


def _corner(table: Table) -> tuple[int, int] | None:
    """Return the row and the column at which the values would start, if this were a matrix."""
    if len(table) == table.width:
        return 0, 0
    if len(table) == table.width - 1 and (table.names or table.values(0).dtype == object):
        return 0, 1
    numbered = len(table) == table.width + 1 and not table.names  # as pandas does by default
    return (1, 0) if numbered and all(table.values(i)[0] == i for i in range(table.width)) else None


def _values(table: Table, top: int, left: int) -> Floats:
    return np.column_stack([table.floats(i)[top:] for i in range(left, table.width)])


def refuse_doubtful_matrix(table: Table) -> None:
    """A square of bare numbers may be a list of edges too."""
    if (corner := _corner(table)) and not corner[1] and not table.names:
        is_hollow = all(table.values(i)[i] == 0 for i in range(table.width))
        if table.width > 3 or is_hollow:
            raise table.error(either_format("matrix", "edges"))


def is_matrix(table: Table) -> bool:
    """Whether a table can be nothing else."""
    if len(table) > table.width + _WIDE:
        return False
    across = set(table.names) - {""}
    if len(across) > 1 and len(across & set(table.text(0))) >= max(2, 0.8 * len(table)):
        return True  # its rows have the labels of its columns
    corner, ends = _corner(table), end_columns(table.names)
    if corner is None or (size := table.width - corner[1]) < 3 or (ends and ends.sure):
        return False
    if size > _WIDE or any(table.values(i).dtype == object for i in range(corner[1], table.width)):
        return size > _WIDE
    values = _values(table, *corner)
    level = len(np.unique(values.diagonal())) == 1
    if size > 4:
        return level or _is_symmetric(values)
    # Edges such as 1 2, 2 3 are symmetric by chance.
    return _is_symmetric(values) and (level or not is_whole(values[:, :2]).all())


def _is_symmetric(values: Floats) -> bool:
    """Up to rounding: numpy.corrcoef does not give the two halves the same last digits."""
    return np.allclose(values, values.T, rtol=1e-6, atol=0, equal_nan=True)


def from_matrix(table: Table, directed: bool | None) -> NetworkXGraph:
    if (corner := _corner(table)) is None:
        raise table.error(f"a matrix of {len(table)} by {table.width} is not square")
    (top, left), values = corner, _values(table, *corner)
    down = table.labels(0)[0].tolist() if left else []
    across = as_labels(table.names[left:]).tolist()
    nodes = down or across
    if len(set(nodes)) < len(nodes):
        repeated = next(node for node in nodes if nodes.count(node) > 1)
        raise table.error(f"the label {repeated!r} appears more than once")
    if down and across and set(down) == set(across):
        places = {node: i for i, node in enumerate(across)}
        values = values[:, [places[node] for node in down]]
    elif down and across and (set(down) & set(across) or not _is_symmetric(values)):
        raise table.error("the rows and the columns of the matrix have other labels")
    # Correlations and their transforms may have no diagonal, or be given as one half.
    np.fill_diagonal(values, np.nan_to_num(values.diagonal(), posinf=0, neginf=0))
    for half in (np.tri(len(values), k=-1, dtype=bool), ~np.tri(len(values), dtype=bool)):
        if np.isnan(values[half]).all():
            values = np.where(half, values.T, values)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise table.bad_cell(top + row, left + column, "it must be a finite number")
    if directed is None:
        directed = not _is_symmetric(values)
    if not directed:
        values = np.triu(values / 2 + values.T / 2)
    G = nx.from_numpy_array(values, create_using=nx.DiGraph if directed else nx.Graph)
    return nx.relabel_nodes(G, dict(enumerate(nodes))) if nodes else G


def read_sparse(path: FilePath, format: str, directed: bool | None) -> NetworkXGraph:
    from scipy import io as scipy_io
    from scipy import sparse

    data = f"{read_text(path).strip()}\n".encode() if format == "mtx" else read_bytes(path)
    with blaming(path, "a sparse matrix"):
        if format == "mtx":
            rows, _, entries, *_ = scipy_io.mminfo(io.BytesIO(data))
            checks.within_limit("nodes", rows, "this matrix")
            if entries > 2 * len(data):
                raise fault(path, None, f"it is too short for {entries:,} entries; is it cut off?")
        read: Any = partial(scipy_io.mmread, spmatrix=False) if format == "mtx" else sparse.load_npz
        matrix: Any = sparse.csr_array(read(io.BytesIO(data)))
        if matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind == "c":
            raise fault(path, None, f"the {matrix.shape} matrix is not square, or not real")
        matrix = matrix.astype(np.float64)
        if directed is None:
            directed = bool((matrix != matrix.T).nnz)
        if not directed:
            matrix = sparse.triu(matrix / 2 + matrix.T / 2, format="csr")
        kind: type[NetworkXGraph] = nx.DiGraph if directed else nx.Graph
        G: NetworkXGraph = nx.from_scipy_sparse_array(matrix, create_using=kind)
    return G
