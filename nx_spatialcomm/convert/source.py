"""What the package needs from a user's graph, whichever library made it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence, Sized
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..core import checks
from ..core.alerts import warn
from ..core.arrays import Floats, Labels, Nodes, Values
from ..core.graph import Edges, Graph, from_edges
from .types import Partition, PerNode, Weight


class Source(ABC):
    """A user's graph for the length of one call. Nothing is cached, so edits are always seen."""

    #: The user's name for each node, in the order of all arrays.
    nodes: Sequence[Hashable]

    #: How many threads may read it; None means one for each core.
    workers: int | None = None

    def __init__(self, G: Any) -> None:
        self.G = G

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """The place of each node in `nodes`."""
        return dict(zip(self.nodes, range(len(self.nodes)), strict=True))

    @property
    def names(self) -> Sequence[Hashable]:
        """What to call each node in a file: its particle id, where `nodes` only counts."""
        return self.nodes

    def graph(self, weight: Weight = "weight") -> Graph:
        """Read the links. `weight` names an edge attribute; with None, every edge weighs 1."""
        return from_edges(self.edges(weight), self.workers)

    @abstractmethod
    def edges(self, weight: Weight = "weight") -> Edges:
        """Read the edges as they are stored, with checked weights."""

    @abstractmethod
    def edge_attributes(self) -> set[str]:
        """Return the names of the attributes that some edge has."""

    @abstractmethod
    def node_attributes(self) -> set[str]:
        """Return the names of the attributes that some node has."""

    def node_values(self, name: str) -> Any:
        """Return an attribute for each node (None where it lacks it), or None if no node has it."""
        values = self._node_values(name)
        return None if values is None else self.one_each(f"the attribute {name!r}", values)

    def one_each(self, what: str, values: Any) -> Any:
        """Return a value for each node, from that or from one for all. Kernels trust this check."""
        count = len(self.nodes)
        if np.isscalar(values) or getattr(values, "ndim", 1) == 0:
            return np.full(count, values)
        length = len(values) if isinstance(values, Sized) and not hasattr(values, "nnz") else None
        if length != count:
            held = f"is a {type(values).__name__}" if length is None else f"has {length}"
            raise ValueError(f"{what} must hold a value for each of the {count} nodes, but {held}")
        return values

    @abstractmethod
    def _node_values(self, name: str) -> Any:
        """Return a node attribute as it is stored, or None."""

    @abstractmethod
    def attribute(self, name: str) -> Any:
        """Return an attribute of the whole graph, or None."""

    @abstractmethod
    def answer(self, labels: Labels, quality: float) -> Partition:
        """Return a partition, numbered largest first, in this library's convention.

        igraph results also hold `quality`, the method's own score. Their ordinary modularity
        uses the weights that were last read.
        """

    @abstractmethod
    def per_node(self, values: Floats) -> PerNode:
        """Return one number for each node in this library's convention."""

    def missing_weight(self, given: float | None) -> float:
        """Resolve a `missing_weight` argument: the graph's attribute of that name, else 1."""
        value = self.attribute("missing_weight") if given is None else given
        return 1.0 if value is None else checks.non_negative("missing_weight", value)

    def _checked_weights(self, values: object, first: Nodes, second: Nodes) -> Values:
        return checks.finite_numbers(
            values, lambda i: f"the weight of edge {(self.nodes[first[i]], self.nodes[second[i]])}"
        )

    def _allow_absent(self, weight: object, edge_count: int) -> None:
        """An unweighted graph is fine under the default name; any other name must be a slip."""
        if weight not in (None, "weight") and edge_count:
            present = ", ".join(sorted(map(repr, self.edge_attributes()))) or "no attributes"
            raise ValueError(f"no edge has the attribute {weight!r}; the edges have {present}")
        if weight == "weight" and edge_count:
            numeric = [
                name
                for name, value in self._first_edge().items()
                if isinstance(value, Real) and not isinstance(value, bool) and name != "id"
            ]
            # Contact forces are no weights: the calls that use them ask for them by name.
            if len(numeric) == 1 and numeric != ["force"]:
                warn(
                    f"the edges have no 'weight', so each counts as 1 and {numeric[0]!r} goes "
                    f"unused: give weight={numeric[0]!r} to use it, or weight=None to do without"
                )

    def _first_edge(self) -> Mapping[str, Any]:
        """Return the attributes of one edge, which stands for all: to read each would cost time."""
        return {}
