"""Give the nodes of a graph their places from a table."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np

from ....convert.types import NetworkXGraph
from ....space.columns import Column, bare
from ....space.particles import Particles, as_particles, checked_particles
from ..files import FilePath
from ..formats import identify
from ..particles import read_particles
from ..tables.columns import ColumnNames
from ..validation import is_whole

#: The attributes that place a node, which no other column may overwrite.
_OWN = ("x", "y", "z", "pos", "radius", "type")


def read_places(path: FilePath, frame: int = 0, columns: ColumnNames | None = None) -> Particles:
    file = identify(path, columns=columns, holds="particles")
    file.columns.is_stated = True  # so that rows of whole numbers are not suspected of being edges
    return read_particles(file, frame)


def place(G: NetworkXGraph, given: object, ordered: bool) -> NetworkXGraph:
    """Return `G` with its nodes placed. `ordered` says that their order is the file's own."""
    geographic = (places := as_particles(given)).geographic
    places = checked_particles(replace(places, geographic=False))
    others = {
        name: values
        for name, values in places.columns.items()
        if values.ndim == 1 and name not in _OWN and not _is_coordinate(name, values, places)
    }
    if (ids := _ids_of_nodes(G, places, others)) is not None:
        # One file may have as text what the other has as a number.
        by_text = {str(node): node for node in G}
        nodes = [by_text.get(str(name), name) for name in ids]
    elif places.ids is None:
        nodes = _in_order(G, len(places), ordered)
    else:
        nodes = places.ids.tolist()
        ascending = places.ids.dtype.kind not in "iu" or nodes == sorted(nodes)
        if not (ordered and ascending and list(G) == list(range(len(nodes)))):
            stranger = min(set(map(str, G)) - set(map(str, nodes)))
            raise ValueError(f"no particle has the id {stranger}")
        G = nx.relabel_nodes(G, dict(enumerate(nodes)))  # a bare matrix only numbers its nodes
    axes = dict(zip(("lon", "lat") if geographic else "xyz", places.positions.T, strict=False))
    others = {name: values for name, values in others.items() if bare(name) != "id"}
    G.add_nodes_from(nodes)
    for name, values in (others | axes | {"radius": places.radii, "type": places.types}).items():
        if values is not None:
            nx.set_node_attributes(G, dict(zip(nodes, values.tolist(), strict=True)), name)
    if places.box is not None:
        G.graph["box"] = str(places.box)
    return G


def _is_coordinate(name: str, values: Column, places: Particles) -> bool:
    is_named_so = bare(name).startswith(("x", "y", "z", "lon", "lng", "lat"))
    return is_named_so and any(np.array_equal(values, axis) for axis in places.positions.T)


def _ids_of_nodes(G: NetworkXGraph, places: Particles, others: dict[str, Column]) -> Any:
    """Return the ids, or else the one column, such as "city", that has each node once."""
    wanted = set(map(str, G))
    if places.ids is not None and wanted <= set(map(str, places.ids.tolist())):
        return places.ids.tolist()
    found = {}
    for name, values in others.items():
        if name == "geometry":  # shapes are slow to turn into text
            continue
        is_counted = values.dtype.kind == "f" and is_whole(values).all()
        names = (values.astype(np.int64) if is_counted else values).tolist()
        if len(texts := set(map(str, names))) == len(names) and wanted <= texts:
            found[name] = names
    if len({tuple(names) for names in found.values()}) > 1:
        raise ValueError(f"each of {list(found)} may name the nodes; say which is the id")
    return next(iter(found.values()), None)


def _in_order(G: NetworkXGraph, count: int, ordered: bool) -> list[Hashable]:
    if len(G) != count:
        raise ValueError(f"there are {count} particles, without ids, for {len(G)} nodes")
    if all(isinstance(node, int) or str(node).isdecimal() for node in G):
        # An edge list names its nodes in the order in which it meets them.
        return sorted(G, key=int)
    if not ordered:
        raise ValueError(f"no column of the places names all the nodes, such as {next(iter(G))!r}")
    return list(G)
