"""Read what a gravity model is fitted to: flows, and the importance of the places they join."""

from collections.abc import Sequence

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.graph import Edges
from ..space.geometry import as_sizes
from .placement import per_node
from .source import Source
from .sparse_source import SparseSource
from .types import NodeValues, Weight


def read_flows(source: Source, weight: Weight) -> Edges:
    """Return the edges, whose weights must not be negative."""
    if isinstance(weight, str) and weight == "weight":
        weight = flow_attribute(source) or weight
    flows = source.edges(weight)
    for bad in np.flatnonzero(flows.weights[: len(flows.first)] < 0)[:1]:
        ends = tuple(checks.plain(source.nodes[end[bad]]) for end in (flows.first, flows.second))
        raise ValueError(
            f"the weight of edge {ends} is {flows.weights[bad]:g}, but a flow cannot be negative"
        )
    return flows


def flow_attribute(source: Source) -> str | None:
    """Return the edge attribute that is called a flow, if the edges have no weight."""
    names = source.edge_attributes()
    called = sorted(name for name in names if str(name).lower() in ("flow", "flows"))
    weighted = "weight" in names or isinstance(source, SparseSource)  # whose values are weights
    return called[0] if called and not weighted else None


def read_importance(source: Source, importance: NodeValues, directed: bool) -> Floats:
    """Return each node's importance as an origin and as a destination."""
    ends: Sequence[object] = [importance]
    if isinstance(importance, tuple) and all(isinstance(name, str) for name in importance):
        if not (directed and len(importance) == 2):
            raise ValueError("importance may name one attribute, or on a directed graph two")
        ends = importance
    columns = [
        as_sizes(
            "importance", per_node(source, given, "importance"), len(source.nodes), source.nodes
        )
        for given in ends
    ]
    return np.column_stack([columns[0], columns[-1]])
