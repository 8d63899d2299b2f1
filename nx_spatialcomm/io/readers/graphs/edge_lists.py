"""Tables of edges."""

import re
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from ....convert.types import NetworkXGraph
from ..files import FilePath, blaming, fault, option, read_text
from ..tables.cells import is_number
from ..tables.columns import Columns, find_ends
from ..tables.table import Table
from ..validation import is_whole
from .weights import weight_among

MEANINGS = ("source", "target", "weight")

Edge = tuple[Hashable, Hashable, dict[str, Any]]


def read_networkx_list(path: FilePath, adjacency: bool, directed: bool | None) -> NetworkXGraph:
    lines = ["" if line.startswith("%") else line for line in read_text(path).splitlines()]
    for number, line in enumerate(lines, 1):
        if len(line.partition("#")[0].split()) == 1 and not adjacency:  # NetworkX would skip it
            raise fault(path, number, "an edge needs two nodes")
    with blaming(path, "an adjacency list" if adjacency else "an edge list"):
        parse: Any = nx.parse_adjlist if adjacency else nx.parse_edgelist
        rows = (line for line in lines if line.partition("#")[0].strip())
        listed = parse(rows, create_using=nx.MultiDiGraph)
        if all(re.fullmatch("-?(0|[1-9][0-9]*)", node) for node in listed):
            listed = nx.relabel_nodes(listed, int)
        return _graph(list(listed.edges(data=True)), bool(directed), {"weight"}, list(listed))


def from_edge_list(table: Table, given: Columns, directed: bool | None) -> NetworkXGraph:
    if table.width < 2:
        raise table.error("an edge needs two nodes", 0)
    table, chosen = given.apply(table, MEANINGS, partial(_unnamed_columns, table, given.is_stated))
    names = table.names
    advice = option("columns", "source=A,target=B")
    ends = find_ends(table, chosen.get("source"), chosen.get("target"), advice)
    first, second = (nodes.tolist() for nodes in table.labels(*ends))
    # The index of a DataFrame has no name.
    others = [i for i, name in enumerate(names) if i not in ends and name not in ("", "Unnamed: 0")]
    data = {table.name(i).lower(): table.values(i).tolist() for i in others}
    numeric = np.mean([list(map(is_number, row.cells)) for row in table.top()], axis=0)
    found = weight_among([names[i] for i in others], numeric[others].tolist())
    weight = chosen.get("weight", None if found is None else others[found])
    data.pop("weight", None)
    if weight is not None:
        data["weight"] = table.numbers(weight).tolist()
    rows = zip(first, second, *data.values(), strict=True)
    edges: list[Edge] = [(u, v, dict(zip(data, values, strict=True))) for u, v, *values in rows]
    # Gephi says of each edge whether it is directed.
    kinds = [str(kind).lower() for kind in data.get("type", ())]
    if directed is None and "directed" in kinds:
        for row in np.flatnonzero(~np.isin(kinds, ["directed", "undirected"]))[:1]:
            column = [name.lower() for name in names].index("type")
            raise table.bad_cell(row, column, "it must be Directed or Undirected")
        both_ways = [edge for edge, kind in zip(edges, kinds, strict=True) if kind == "undirected"]
        edges, directed = edges + [(v, u, d) for u, v, d in both_ways if u != v], True
    summed = {"weight"} if weight is None else {"weight", table.name(weight).lower()}
    return _graph(edges, bool(directed), summed)


def _unnamed_columns(table: Table, surely_edges: bool) -> list[str]:
    if table.width > 3:
        advice = f"name them, as in {option('columns', 'source,target,weight,time')}"
        raise table.error(f"{table.width} columns have no header; {advice}", 0)
    for column in (0, 1):
        if (values := table.values(column)).dtype.kind == "f":
            for row in np.flatnonzero(~is_whole(values))[:1]:
                raise table.bad_cell(row, column, "a node is a whole number or a word")
    top, below = table.top()[0], (table.text(i)[1:] for i in range(table.width))
    is_doubtful = len(table) > 1 and not surely_edges and not any(top.numeric)
    if is_doubtful and not any((cells == name).any() for cells in below for name in top.cells[:2]):
        as_header = option("columns", "source={},target={}".format(*top.cells))
        as_edge = option("columns", ",".join(["source", "target", "label"][: table.width]))
        raise table.error(f"{top.cells} may be a header ({as_header}) or an edge ({as_edge})", 0)
    return [*MEANINGS[: table.width]]


def _graph(
    edges: list[Edge], directed: bool, summed: set[str], nodes: Iterable[Any] = ()
) -> NetworkXGraph:
    """Parallel edges add up, but are kept apart if they have more than the `summed` values."""
    G: NetworkXGraph = nx.DiGraph() if directed else nx.Graph()
    G.add_nodes_from(nodes)
    G.add_edges_from(edges)
    if (count := G.number_of_edges()) < len(edges) and not directed:
        edges = _without_mirrors(edges)  # which agree with the rows that they replaced in G
    if count == len(edges):
        return G
    if any(data.keys() - summed for *_, data in edges):
        multi: nx.MultiGraph[Hashable] = nx.MultiDiGraph() if directed else nx.MultiGraph()
        multi.add_nodes_from(G)
        # The stubs lack NetworkX's form of an edge with a key.
        multi.add_edges_from((u, v, None, data) for u, v, data in edges)  # type: ignore[misc]
        return multi
    nx.set_edge_attributes(G, 0.0, "weight")
    for u, v, data in edges:
        totals = G[u][v]
        totals.update(dict.fromkeys(summed, totals["weight"] + data.get("weight", 1)))
    return G


def _without_mirrors(edges: list[Edge]) -> list[Edge]:
    """An edge may be listed from both ends. But if any two such rows differ, every row counts."""
    forward: dict[tuple[Hashable, Hashable], list[dict[str, Any]]] = {}
    backward: dict[tuple[Hashable, Hashable], list[dict[str, Any]]] = {}
    kept = []
    for edge in edges:
        u, v, data = edge
        if u != v and (v, u) in forward:
            backward.setdefault((v, u), []).append(data)
        else:
            forward.setdefault((u, v), []).append(data)
            kept.append(edge)
    # As text, so that one NaN equals another.
    agree = all(str(forward[pair]) == str(rows) for pair, rows in backward.items())
    return kept if agree else edges
