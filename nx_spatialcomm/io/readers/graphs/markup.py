"""GML, GraphML and GEXF, with what NetworkX leaves packed: defaults and positions."""

import io
import re
from typing import Any

import networkx as nx

from ....convert.types import NetworkXGraph
from ....space.columns import coordinates
from ..files import FilePath, blaming, read_bytes, read_text
from ..simulators.blocks import is_float


def read_markup(path: FilePath, format: str) -> NetworkXGraph:
    with blaming(path, f"the format {format}"):
        read: Any = nx.read_graphml if format == "graphml" else nx.read_gexf
        G = _read_gml(path) if format == "gml" else read(io.BytesIO(read_bytes(path).lstrip()))
        for kind, items in (("node", G.nodes), ("edge", G.edges)):
            for name, value in dict(G.graph.get(f"{kind}_default", {})).items():
                for data in items.values():
                    data.setdefault(name, value)
        for data in G.nodes.values():
            _unpack_position(data)
        if format == "gexf":
            _place_as_drawn(G)
    return G


def _read_gml(path: FilePath) -> NetworkXGraph:
    text = read_text(path)
    try:
        G = nx.parse_gml(text, label="id")
    except nx.NetworkXError as error:
        if "is duplicated" not in str(error):
            raise
        # Many files repeat an edge without saying that they hold a multigraph.
        text = re.sub(r"\bmultigraph\s+0\b", "", text)
        text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1)
        G = nx.parse_gml(text, label="id")
    labels = {node: data.get("label") for node, data in G.nodes.items()}
    if None in labels.values() or len(set(labels.values())) < len(G):
        return G
    return nx.relabel_nodes(G, labels)


def _unpack_position(data: dict[str, Any]) -> None:
    """GraphML holds no lists, so a position is text, such as "1.5,2"."""
    if isinstance(text := data.get("pos"), str):
        cells = re.findall(r"[^\s,;()\[\]!]+", re.sub(r"np\.float\d+|array", "", text))
        if len(cells) in (2, 3) and all(map(is_float, cells)):
            data["pos"] = tuple(map(float, cells))


def _place_as_drawn(G: NetworkXGraph) -> None:
    """Nodes without positions of their own take Gephi's, whose z is 0 if the file gives none."""
    drawn = {v: d["viz"]["position"] for v, d in G.nodes.items() if "position" in d.get("viz", ())}
    if not any(coordinates(list(data)) or "pos" in data for data in G.nodes.values()):
        axes = "xyz" if any(position["z"] for position in drawn.values()) else "xy"
        for node, position in drawn.items():
            G.nodes[node].update((axis, position[axis]) for axis in axes)
