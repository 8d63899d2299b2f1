"""Read what a gravity model is fitted to: flows, and the importance of the places they join."""

from collections.abc import Sequence

import numpy as np

from ..core import checks
from ..core.alerts import warn
from ..core.arrays import Floats
from ..core.graph import Edges
from ..space.geometry import as_sizes
from .gate import wrap
from .placement import per_node
from .source import Source
from .types import NodeValues, Weight


def read_flows(source: Source, weight: Weight) -> Edges:
    """Return the edges, whose weights must not be negative."""
    flows = source.edges(weight)
    if isinstance(weight, str) and weight == "weight" and (flows.weights == 1).all():
        flows = _unweighted_flows(source, flows)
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
    return called[0] if called and "weight" not in names else None


def _unweighted_flows(source: Source, ones: Edges) -> Edges:
    """Take an attribute that is called a flow. Another may be a length, so it is only named."""
    if (name := flow_attribute(source)) is not None:
        return source.edges(name)
    names = source.edge_attributes()
    numeric = [] if "weight" in names else [name for name in names if _is_numeric(source, name)]
    if len(numeric) == 1:
        warn(
            f"the edges have no weight, so each counts as a flow of 1; give weight={numeric[0]!r} "
            "if that holds the flows, or weight=None to count edges"
        )
    return ones


def _is_numeric(source: Source, name: str) -> bool:
    try:
        wrap(source.G).edges(name)  # afresh, since a source remembers the weights last read
    except (TypeError, ValueError):
        return False
    return True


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
