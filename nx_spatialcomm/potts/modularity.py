"""The two modularities that rank partitions, each prepared once for a graph."""

from typing import NamedTuple

import numpy as np

from .._kernels.scores import geometric_pairs, signed_sum
from .._kernels.team import Team
from ..core import tasks
from ..core.arrays import Floats, Labels, Nodes
from ..core.graph import Edges, Graph, from_edges
from ..space.geometry import Geometry
from ..space.nearby import pairs_within
from .hamiltonian import Hamiltonian, newman_girvan

#: Kishore et al.'s x_c over the distance at contact. The neighbour search includes its limit and
#: x_c does not, so it is taken in by more than rounding can move a distance.
_NEAR = 1.05
_STRICT = 1 - 1e-12
#: The weight of J beside the mean edge, in a model that is tilted towards high Q.
_TILT = 0.3
_PAIRS_PER_SHARE = 1_000_000
_ROWS_PER_SHARE = 20_000


class GeometricModularity(NamedTuple):
    """Q = (1/m) Σ_{i<j} J_ij (2δ_ij − 1), from Kishore et al., Eqs. 3 to 6."""

    #: The pairs whose J_ij is not zero, in the shares that threads found them in.
    shares: list[tuple[Nodes, Nodes, Floats]]
    node_count: int
    edge_count: int

    @classmethod
    def of(
        cls, graph: Graph, geometry: Geometry, workers: int | None = None
    ) -> "GeometricModularity":
        reach = _STRICT * _reach(graph, geometry, workers)
        near = pairs_within(geometry, reach, workers)
        degrees, size = graph.degrees.astype(np.int32), len(graph.indices) + len(near.first)
        count = size // _PAIRS_PER_SHARE + 1

        def share(i: int, team: Team) -> tuple[Nodes, Nodes, Floats]:
            rows, pairs = (
                slice(n * i // count, n * (i + 1) // count) for n in (len(degrees), len(near.first))
            )
            return geometric_pairs(*graph[:2], degrees, rows, *near.take(pairs)[:2], team)

        shares = tasks.run_each(share, range(count), work=size / count / 20, workers=workers)
        return cls(shares, graph.node_count, len(graph.indices) // 2)

    @property
    def couplings(self) -> Edges:
        first, second, values = map(np.concatenate, zip(*self.shares, strict=True))
        return Edges(self.node_count, first, second, values)

    @property
    def flat(self) -> bool:
        """Whether Q is zero for every partition, as on a regular graph."""
        return not any(len(first) for first, _, _ in self.shares)

    def tilted(self, model: Hamiltonian, resolution: float) -> Hamiltonian:
        """Return `model` at one resolution, with a little of J added to its couplings.

        Many tilings have nearly the same energy. Its minima are near those of them with a high Q.
        """
        from scipy.sparse import csr_array  # slow to import

        shape, geometric = (self.node_count,) * 2, from_edges(self.couplings)
        potts = np.broadcast_to(model.attraction - resolution * model.repulsion, len(model.indices))
        tilt = _TILT * model.attraction.clip(0).mean() * geometric.weights
        tilt = np.broadcast_to(tilt, len(geometric.indices))
        own = csr_array((potts, model.indices, model.indptr), shape)
        both = own + csr_array((tilt, geometric.indices, geometric.indptr), shape)
        indptr, indices = both.indptr.astype(np.int64), both.indices.astype(np.int32)
        return model._replace(
            indptr=indptr, indices=indices, attraction=both.data, repulsion=np.zeros(1)
        )

    def __call__(self, labels: Labels) -> float:
        return sum(signed_sum(*share, labels) for share in self.shares) / max(self.edge_count, 1)


def _reach(graph: Graph, geometry: Geometry, workers: int | None) -> float | Floats:
    """Return each node's share of x_c."""
    if not len(graph.indices):
        return 0.0  # J is zero throughout
    if geometry.cutoff is not None:
        return geometry.cutoff / 2
    if geometry.radii is not None:
        return _NEAR * geometry.radii

    def edge_lengths(start: int, _: Team) -> Floats:
        indptr = graph.indptr[start : start + _ROWS_PER_SHARE + 1]
        rows = np.repeat(np.arange(start, start + len(indptr) - 1), np.diff(indptr))
        columns = graph.indices[indptr[0] : indptr[-1]]
        upper = np.flatnonzero(rows < columns)
        return geometry.distances(rows[upper], columns[upper])

    starts = range(0, graph.node_count, _ROWS_PER_SHARE)
    work = len(graph.indices) / len(starts) / 10
    lengths = np.concatenate(tasks.run_each(edge_lengths, starts, work=work, workers=workers))
    return _NEAR * np.median(lengths, overwrite_input=True) / 2


class NewmanGirvan:
    """Ordinary modularity on the positive weights, in Leicht and Newman's form if directed."""

    def __init__(self, graph: Graph) -> None:
        self._model = newman_girvan(graph)
        self._loops = 0.0 if graph.loops is None else float(graph.loops.sum())

    def __call__(self, labels: Labels, resolution: float = 1.0) -> float:
        return self.given(self.inside(labels), labels, resolution)

    def inside(self, labels: Labels) -> float:
        """Return the positive weight within communities."""
        return self._model.terms(labels).attraction

    def given(self, attraction: float, labels: Labels, resolution: float = 1.0) -> float:
        """Return the modularity of a partition whose `attraction` within communities is known."""
        share = self._model.missing  # 1/2m
        inside = attraction + self._loops
        # A community's out-strength times its in-strength, from their sum and their difference.
        expected = np.square(np.bincount(labels, self._model.masses) * share).sum()
        if self._model.skews is not None:
            expected -= np.square(np.bincount(labels, self._model.skews) * share).sum()
        return float(2 * share * inside - resolution * expected)
