"""The two modularities that rank partitions, each prepared once for a graph."""

from typing import Any, NamedTuple

import numpy as np

from . import tasks
from ._kernels.scores import geometric_pairs, signed_sum
from .arrays import Labels
from .geometry import Geometry
from .graph import Edges, Graph
from .hamiltonian import newman_girvan
from .neighbours import neighbour_pairs

#: Kishore et al.'s x_c over the distance at contact. The neighbour search includes its limit and
#: x_c does not, so it is taken in by more than rounding can move a distance.
_NEAR = 1.05
_STRICT = 1 - 1e-12


class GeometricModularity(NamedTuple):
    """Q = (1/m) Σ_{i<j} J_ij (2δ_ij − 1), from Kishore et al., Eqs. 3 to 6."""

    #: The pairs whose J_ij is not zero.
    couplings: Edges
    edge_count: int

    @classmethod
    def of(
        cls, graph: Graph, geometry: Geometry, workers: int | None = None
    ) -> "GeometricModularity":
        reach = _STRICT * _reach(graph, geometry)
        near = neighbour_pairs(geometry.positions, reach, geometry.box, workers)
        pairs = tasks.run(
            lambda team: geometric_pairs(
                graph.indptr, graph.indices, near.first, near.second, team
            ),
            work=(len(graph.indices) + len(near.first)) / 20,
            workers=1,
        )
        return cls(Edges(graph.node_count, *pairs), len(graph.indices) // 2)

    @property
    def flat(self) -> bool:
        """Whether Q is zero for every partition, as on a regular graph."""
        return len(self.couplings.first) == 0

    def __call__(self, labels: Labels) -> float:
        return signed_sum(*self.couplings[1:4], labels) / max(self.edge_count, 1)


def _reach(graph: Graph, geometry: Geometry) -> Any:
    """Return each node's share of x_c."""
    if not len(graph.indices):
        return 0.0  # J is zero throughout
    if geometry.cutoff is not None:
        return geometry.cutoff / 2
    if geometry.radii is not None:
        return _NEAR * geometry.radii
    _, first, second, *_ = graph.edges()
    return _NEAR * np.median(np.linalg.norm(geometry.displacements(first, second), axis=1)) / 2


class NewmanGirvan:
    """Ordinary modularity on the positive weights, in Leicht and Newman's form if directed."""

    def __init__(self, graph: Graph) -> None:
        self._model = newman_girvan(graph)
        self._loops = 0.0 if graph.loops is None else float(graph.loops.sum())
        self._skew = graph.arcs and graph.arcs.skew

    def __call__(self, labels: Labels, resolution: float = 1.0) -> float:
        share = self._model.background  # 1/2m
        inside = self._model.terms(labels).attraction + self._loops
        # A community's out-strength times its in-strength, from their sum and their difference.
        expected = np.square(np.bincount(labels, self._model.masses) * share).sum()
        if self._skew is not None:
            expected -= np.square(np.bincount(labels, self._skew) * share).sum()
        return float(2 * share * inside - resolution * expected)
