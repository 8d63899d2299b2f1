"""Adjacency matrices: square tables, with or without labels, and SciPy's files."""

import io
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from ....convert.types import NetworkXGraph
from ....core import checks
from ....core.arrays import Floats
from ..files import FilePath, blaming, fault, read_bytes, read_text
from ..tables.columns import end_columns
from ..tables.table import Table, as_labels
from ..validation import is_whole

#: No table of particles or edges is this wide, so a square one is a matrix whatever it holds.
_WIDE = 20


class Square(NamedTuple):
    table: Table
    #: The rows and the columns that hold its values.
    top: int
    left: int

    @property
    def size(self) -> int:
        return self.table.width - self.left

    def values(self) -> Floats:
        columns = range(self.left, self.table.width)
        return np.column_stack([self.table.floats(i)[self.top :] for i in columns])

    def labels(self) -> tuple[list[Any] | None, list[Any] | None]:
        """Return those of the rows and those of the columns."""
        names = self.table.names
        across = None if names is None else as_labels(names[self.left :]).tolist()
        return self.table.labels(0)[0].tolist() if self.left else None, across


def as_square(table: Table) -> Square | None:
    """Return where the values of a table would lie if it were a matrix."""
    if len(table) == table.width:
        return Square(table, 0, 0)
    if len(table) == table.width - 1 and (table.names or table.values(0).dtype == object):
        return Square(table, 0, 1)
    numbered = len(table) == table.width + 1 and table.names is None  # as pandas does by default
    if numbered and all(table.values(i)[0] == i for i in range(table.width)):
        return Square(table, 1, 0)
    return None


def is_matrix(table: Table) -> bool:
    """Whether a table can be nothing else."""
    if len(table) > table.width + _WIDE:
        return False
    across = set(table.names or ()) - {""}
    if len(across) > 1 and len(across & set(table.text(0))) >= max(2, 0.8 * len(table)):
        return True  # its rows have the labels of its columns
    square, ends = as_square(table), end_columns(table.names or [])
    if square is None or square.size < 2 or (ends and ends.sure):
        return False
    if square.size > _WIDE:
        return True
    if any(square.table.values(i).dtype == object for i in range(square.left, square.table.width)):
        return False
    values = square.values()
    level = len(np.unique(values.diagonal())) == 1
    if square.size > 4:
        return level or _is_symmetric(values)
    # Edges such as 1 2, 2 3 are symmetric by chance.
    return (
        square.size > 2 and _is_symmetric(values) and (level or not is_whole(values[:, :2]).all())
    )


def _is_symmetric(values: Floats) -> bool:
    """Up to rounding: numpy.corrcoef does not give the two halves the same last digits."""
    return np.allclose(values, values.T, rtol=1e-6, atol=0, equal_nan=True)


def from_matrix(table: Table, directed: bool | None) -> NetworkXGraph:
    if (square := as_square(table)) is None:
        raise fault(table.path, None, f"a matrix of {len(table)} by {table.width} is not square")
    values, (down, across) = square.values(), square.labels()
    nodes = down or across
    if nodes is not None and len(set(nodes)) < len(nodes):
        repeated = next(node for node in nodes if nodes.count(node) > 1)
        raise fault(table.path, None, f"the label {repeated!r} appears more than once")
    if down and across and set(down) == set(across):
        places = {node: i for i, node in enumerate(across)}
        values = values[:, [places[node] for node in down]]
    elif down and across and (set(down) & set(across) or not _is_symmetric(values)):
        raise fault(table.path, None, "the rows and the columns of the matrix have other labels")
    # Correlations and their transforms may have no diagonal, or be given as one half.
    np.fill_diagonal(values, np.nan_to_num(values.diagonal(), posinf=0, neginf=0))
    for half in (np.tri(len(values), k=-1, dtype=bool), ~np.tri(len(values), dtype=bool)):
        if np.isnan(values[half]).all():
            values = np.where(half, values.T, values)
    for row, column in np.argwhere(~np.isfinite(values))[:1]:
        raise table.fault(square.top + row, square.left + column, "it must be a finite number")
    if directed is None:
        directed = not _is_symmetric(values)
    if not directed:
        values = np.triu(values / 2 + values.T / 2)
    G = nx.from_numpy_array(values, create_using=nx.DiGraph if directed else nx.Graph)
    return G if nodes is None else nx.relabel_nodes(G, dict(enumerate(nodes)))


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
