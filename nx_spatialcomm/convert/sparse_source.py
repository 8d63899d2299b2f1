"""SciPy sparse matrices: partitions are label arrays.

As in scipy.sparse.csgraph, every stored entry is an edge, and a matrix that is not symmetric is a
directed graph. Geometry and `missing_weight` are plain attributes of the matrix object, and so are
other values of the edges, such as `force`, each as a matrix of its own.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._kernels.rows import Form, matrix_form
from ..core import checks, tasks
from ..core.arrays import ONES, Floats, Labels, select
from ..core.graph import Edges, Graph
from .matrices import Attributed, attributes, bare, lost_attributes
from .source import Source
from .types import Weight


class SparseSource(Source):
    def __init__(self, G: Any) -> None:
        _check_square(G)
        super().__init__(G)
        self.nodes = range(G.shape[0])

    @property
    def names(self) -> Sequence[Hashable]:
        ids = self.node_values("ids")
        return self.nodes if ids is None else list(checks.plain(ids))

    def graph(self, weight: Weight = "weight") -> Graph:
        graph, form = self._stored(weight)
        return graph if form == Form.SIMPLE else super().graph(weight)

    def edges(self, weight: Weight = "weight") -> Edges:
        stored, form = self._stored(weight)
        rows, columns = stored.rows(), stored.indices
        if form == Form.ASYMMETRIC:
            return Edges(len(self.nodes), rows, columns, stored.weights, directed=True)
        upper = rows <= columns
        weights = np.broadcast_to(stored.weights, len(upper))[upper]
        return Edges(len(self.nodes), rows[upper], columns[upper], weights)

    def _stored(self, weight: Weight) -> tuple[Graph, Form]:
        """Return the matrix's arrays with sorted rows, without a copy if they can be."""
        given = bare(self.G)
        if isinstance(weight, str) and hasattr(self.attribute(weight), "tocsr"):
            return self._at_own_edges(weight)
        if weight != "force" or not self._holds_forces():
            self._allow_absent(weight, given.nnz)
        return self._sorted(given, weight)

    def _holds_forces(self) -> bool:
        """Whether the values may be forces, rather than energies or mere marks of contact."""
        values = bare(self.G).tocsr().data
        mark = values[:1] if isinstance(self.G, Attributed) else 1
        return self.attribute("missing_weight") is None and bool((values != mark).any())

    def _at_own_edges(self, name: str) -> tuple[Graph, Form]:
        """Read another value of the edges, some of which the matrix may since have dropped."""
        given = self.attribute(name)
        if given.shape != self.G.shape:
            raise ValueError(f"the matrix has shape {self.G.shape}, but its {name} {given.shape}")
        (values, form), (own, _) = self._sorted(given, name), self._stored(None)
        if np.array_equal(own.indptr, values.indptr) and np.array_equal(
            own.indices, values.indices
        ):
            return values, form
        wanted, known = (g.rows() * np.int64(g.node_count) + g.indices for g in (own, values))
        present = np.isin(wanted, known)
        # SciPy's arithmetic drops the zeros from a matrix of the user's own.
        weights = np.zeros(len(wanted))
        weights[present] = select(values.weights, np.searchsorted(known, wanted[present]))
        return self._sorted(csr_array((weights, own.indices, own.indptr), shape=given.shape), name)

    def _sorted(self, given: Any, weight: Weight) -> tuple[Graph, Form]:
        matrix = bare(given).tocsr()
        stored, form = self._inspect(matrix, weight)
        if form == Form.UNSORTED:
            matrix = matrix.astype(np.float64)  # a copy, in which repeated entries cannot overflow
            matrix.has_sorted_indices = matrix.has_canonical_format = False
            matrix.sum_duplicates()
            if given.dtype == bool:
                matrix.data = np.minimum(matrix.data, 1)
            return self._inspect(matrix, weight)
        return stored, form

    def _inspect(self, matrix: Any, weight: Weight) -> tuple[Graph, Form]:
        indptr = np.ascontiguousarray(matrix.indptr, np.int64)
        columns = matrix.indices[: indptr[-1]]
        if columns.dtype != np.int32:  # clipped, so that no stray index can wrap into range
            columns = np.clip(columns, -1, len(self.nodes), out=np.empty(len(columns), np.int32))
        indices = np.ascontiguousarray(columns)

        def describe(entry: int) -> str:
            row = np.searchsorted(indptr, entry, side="right") - 1
            return f"the weight of edge ({row}, {indices[entry]})"

        data = matrix.data[: len(indices)]
        if weight is None or not len(data):
            weights = ONES
        else:
            uniform = data[0] == data[-1] and (data == data[0]).all()
            weights = checks.finite_numbers(data[:1] if uniform else data, describe)
        form = tasks.run(
            lambda team: matrix_form(len(self.nodes), indptr, indices, weights, team),
            work=len(indices) / 8,
            workers=self.workers,
        )
        if form == Form.BROKEN:
            raise ValueError("the sparse matrix is corrupt: an index lies outside its shape")
        return Graph(indptr, indices, weights), form

    def edge_attributes(self) -> set[str]:
        return {name for name, value in attributes(self.G).items() if hasattr(value, "tocsr")}

    def node_attributes(self) -> set[str]:
        return (attributes(self.G).keys() - self.edge_attributes()) | lost_attributes(self.G)

    def _node_values(self, name: str) -> Any:
        return self.attribute(name)

    def attribute(self, name: str) -> Any:
        if name in lost_attributes(self.G):
            raise ValueError(
                f"this matrix came from an operation after which its {name!r} no longer holds; "
                f"set the attribute anew, or set it to None to do without"
            )
        return vars(self.G).get(name)

    def answer(self, labels: Labels, quality: float) -> Labels:
        return labels

    def per_node(self, values: Floats) -> Floats:
        return values


class DenseSource(SparseSource):
    """A NumPy array, in which an entry that is zero or masked is no edge."""

    def __init__(self, G: Any) -> None:
        _check_square(G)
        if G.dtype.kind not in "biuf":
            raise TypeError(f"an adjacency matrix must hold real numbers, not {G.dtype}")
        values = np.array(np.ma.filled(G, 0), np.float64)
        # A node's likeness to itself is often left as NaN, or is infinite.
        np.fill_diagonal(values, np.nan_to_num(values.diagonal(), posinf=0, neginf=0))
        # Rounding, as in numpy.corrcoef, does not make a graph directed.
        if np.allclose(values, values.T, rtol=1e-6 if G.itemsize < 8 else 1e-12, atol=0):
            values = np.maximum(values, values.T)
        super().__init__(csr_array(values))


def _check_square(matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        hint = "; to join positions, use neighbour_graph" * (matrix.shape[1:] in [(2,), (3,)])
        raise ValueError(f"an adjacency matrix must be square, not of shape {matrix.shape}{hint}")
    checks.within_limit("nodes", matrix.shape[0], "this matrix")
