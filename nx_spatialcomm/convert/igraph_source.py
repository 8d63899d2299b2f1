"""igraph graphs: partitions are VertexClusterings, and nodes are vertex indices."""

import sys
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._kernels.objects import listed_edges, stored_edges, unboxed
from ..core.arrays import ONES, Floats, Labels
from ..core.graph import Edges
from .source import Source

#: The C cores, with their integer sizes, whose structs tests/test_igraph.py has been run on.
_KNOWN_LAYOUTS = {("1.0.0", 64)}


def _has_known_layout() -> bool:
    core = sys.modules["igraph._igraph"]
    return (core.__igraph_version__, getattr(core, "INTEGER_SIZE", None)) in _KNOWN_LAYOUTS


class IgraphSource(Source):
    _weights: Floats | None = None

    def __init__(self, G: Any) -> None:
        super().__init__(G)
        self.nodes = range(G.vcount())

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """igraph knows a vertex by its index, or by a name that is a string."""
        names = enumerate(self.node_values("name") or ())
        return super().index | {name: vertex for vertex, name in names if isinstance(name, str)}

    @property
    def names(self) -> Sequence[Hashable]:
        return self.node_values("name") or self.nodes

    def edges(self, weight: Any = "weight") -> Edges:
        first, second = (stored_edges if _has_known_layout() else listed_edges)(self.G)
        values = self._weight_values(weight)
        self._weights = None if values is None else self._checked_weights(values, first, second)
        weights = ONES if self._weights is None else self._weights
        return Edges(len(self.nodes), first, second, weights, self.G.is_directed())

    def _weight_values(self, weight: Any) -> Any:
        if weight is None:
            return None
        if isinstance(weight, str):
            if weight in self.G.edge_attributes():
                return unboxed(self.G.es[weight])
            self._allow_absent(weight, self.G.ecount())
            return None
        if np.shape(weight)[:1] != (self.G.ecount(),):
            raise ValueError(
                f"weight must name an edge attribute or hold {self.G.ecount()} numbers, one an edge"
            )
        return weight

    def edge_attributes(self) -> set[str]:
        return set(self.G.edge_attributes())

    def _first_edge(self) -> Any:
        return self.G.es[0].attributes()

    def node_attributes(self) -> set[str]:
        return set(self.G.vertex_attributes())

    def _node_values(self, name: str) -> Any:
        return self.G.vs[name] if name in self.G.vertex_attributes() else None

    def attribute(self, name: str) -> Any:
        return self.G[name] if name in self.G.attributes() else None

    def answer(self, labels: Labels, quality: float) -> Any:
        # Ordinary modularity is undefined for negative weights, so it counts the positive ones.
        weights = None if self._weights is None else np.maximum(self._weights, 0)
        return sys.modules["igraph"].VertexClustering(
            self.G,
            labels.tolist(),
            params={"quality": quality},
            modularity_params={"weights": weights},
        )

    def per_node(self, values: Floats) -> Any:
        return values.tolist()
