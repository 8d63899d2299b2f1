"""NetworkX graphs: partitions are lists of sets of nodes."""

from collections.abc import Hashable
from typing import Any

from .._kernels.objects import adjacency_edges, node_sets, unboxed
from ..core.arrays import ONES, Floats, Labels
from ..core.graph import Edges
from .source import Source


class NetworkXSource(Source):
    nodes: list[Hashable]

    def __init__(self, G: Any) -> None:
        super().__init__(G)
        self.nodes = list(G)

    def edges(self, weight: Any = "weight") -> Edges:
        if not isinstance(weight, Hashable) or callable(weight):
            raise TypeError(f"weight must name an edge attribute, not be {type(weight).__name__}")
        directed = self.G.is_directed()
        first, second, values = adjacency_edges(
            self.G.adjacency(), self.nodes, weight, directed, self.G.is_multigraph()
        )
        if values is None:
            self._allow_absent(weight, len(first))
        weights = ONES if values is None else self._checked_weights(unboxed(values), first, second)
        return Edges(len(self.nodes), first, second, weights, directed)

    def edge_attributes(self) -> set[str]:
        return {name for *_, data in self.G.edges(data=True) for name in data}

    def _first_edge(self) -> Any:
        data = next(data for _, others in self.G.adjacency() for data in others.values())
        return next(iter(data.values())) if self.G.is_multigraph() else data

    def node_attributes(self) -> set[str]:
        return set().union(*self.G._node.values())

    def _node_values(self, name: str) -> list[Any] | None:
        values = [data.get(name) for data in self.G.nodes.values()]
        return values if any(value is not None for value in values) else None

    def attribute(self, name: str) -> Any:
        return self.G.graph.get(name)

    def answer(self, labels: Labels, quality: float) -> list[set[Hashable]]:
        return node_sets(self.nodes, labels)

    def per_node(self, values: Floats) -> dict[Hashable, float]:
        return dict(zip(self.nodes, values.tolist(), strict=True))
