"""Graphs on shared nodes: match them as layers, or read them out of a space-time graph."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core import checks
from ..core.arrays import Labels, Nodes, Offsets, select
from ..core.graph import Edges, Graph, from_edges
from ..core.partition import members
from ..space.sphere import GEOGRAPHIC, Geographic
from .building import build_graph
from .gate import is_graph, wrap
from .placement import find_geometry
from .source import Source
from .types import BoxLike, GraphLike, NodeValues, Weight

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Layers(NamedTuple):
    """For each copy of a node, its layer, and a number that it shares with its other copies."""

    frames: Offsets
    atoms: Offsets

    def labels(self) -> Labels:
        """Return the frames numbered without gaps, which a subgraph may have."""
        return np.unique(self.frames, return_inverse=True)[1].astype(np.int32)

    def nodes(self) -> list[Nodes]:
        """Return the nodes of each frame."""
        return members(self.labels())

    def links(self, coupling: float, ordered: bool = True) -> Edges:
        """Link each copy to that in the next layer, or unless `ordered` to every other."""
        by_atom = np.argsort(self.atoms, kind="stable").astype(np.int32)
        copies = np.bincount(self.atoms)
        if not ordered:
            checks.within_limit("pairs", int(copies @ (copies - 1)) // 2, "coupling all layers")
        pairs = [np.empty((2, 0), np.int32)]
        for step in range(1, 2 if ordered else copies.max(initial=0)):
            first, second = ends = np.stack([by_atom[:-step], by_atom[step:]])
            linked = self.atoms[first] == self.atoms[second]
            if ordered:
                linked &= self.frames[second] - self.frames[first] == 1
            pairs.append(ends.compress(linked, axis=1))
        first, second = np.concatenate(pairs, axis=1)
        return Edges(len(self.atoms), first, second, np.array([coupling]))


def wrap_layers(graphs: "Iterable[GraphLike]", workers: int | None = None) -> list[Source]:
    """Wrap each of a sequence of graphs. One graph alone is one layer."""
    single = is_graph(graphs) or not isinstance(graphs, Iterable)
    sources = [wrap(G, workers) for G in ([graphs] if single else graphs)]
    if not sources:
        raise ValueError("the sequence of graphs is empty")
    checks.within_limit("nodes", sum(len(source.nodes) for source in sources), "so many layers")
    return sources


def match_layers(sources: Sequence[Source]) -> Layers:
    """Lay the graphs' nodes end to end, and find the copies of each by its name or id."""
    numbers: dict[Hashable, int] = {}
    atoms: list[Offsets] = []
    last_names = None
    for layer, source in enumerate(sources):
        if (names := source.names) == last_names:
            atoms.append(atoms[-1])
            continue
        atoms.append(np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64))
        for node in np.flatnonzero(np.bincount(atoms[-1])[atoms[-1]] > 1)[:1]:
            raise ValueError(f"the id {names[node]!r} appears more than once in graph {layer}")
        last_names = names
    frames = np.repeat(np.arange(len(atoms)), [len(layer) for layer in atoms])
    return Layers(frames, np.concatenate(atoms))


def stacked_edges(layers: Sequence[Edges], links: Edges) -> Edges:
    """Join the edges of layers whose nodes lie end to end, and the `links` between them."""
    starts = np.cumsum([0, *(edges.node_count for edges in layers[:-1])], dtype=np.int32)
    parts = [*zip(layers, starts, strict=True), (links, np.int32(0))]
    return links._replace(
        first=np.concatenate([edges.first + start for edges, start in parts]),
        second=np.concatenate([edges.second + start for edges, start in parts]),
        weights=np.concatenate([np.broadcast_to(e.weights, len(e.first)) for e, _ in parts]),
    )


def mean_attraction(graphs: Sequence[Graph]) -> float:
    """Return the mean positive weight of a link, which sets the scale of a coupling."""
    weights = np.concatenate([np.broadcast_to(g.weights, len(g.indices)) for g in graphs])
    return float(weights[weights > 0].mean()) if (weights > 0).any() else 1.0


def read_layers(source: Source) -> Layers:
    frames, atoms = source.node_values("frame"), source.node_values("atom")
    if frames is None or atoms is None:
        raise ValueError("the nodes have no 'frame' and 'atom': give a graph from space_time_graph")
    return Layers(np.asarray(frames, np.int64), np.asarray(atoms, np.int64))


def is_space_time(source: Source) -> bool:
    return source.attribute("time_coupling") is not None


def refuse_space_time(source: Source, what: str) -> None:
    if is_space_time(source):
        raise ValueError(
            f"{what} does not apply to a space-time graph: give one frame's graph, or give those "
            "of all frames to multilayer_communities"
        )


def contacts(source: Source, weight: Weight) -> Graph:
    """Like `source.graph(weight)`, but without a space-time graph's links in time."""
    graph = source.graph(weight)
    if not is_space_time(source):
        return graph
    count, first, second, weights, _ = graph.edges()
    frames = read_layers(source).frames
    within = frames[first] == frames[second]
    return from_edges(Edges(count, first[within], second[within], select(weights, within)))


def first_frame(
    source: Source,
    weight: Weight,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> "csr_array":
    """Return the first frame of a space-time graph as a sparse matrix, with its geometry."""
    from scipy.sparse import csr_array

    frames = read_layers(source).frames
    kept = frames == frames.min()
    places = np.cumsum(kept) - 1
    _, first, second, weights, _ = contacts(source, weight).edges()
    node_data = {}
    graph_data: dict[str, object] = {"missing_weight": source.missing_weight(None)}
    if placed := find_geometry(source, pos=pos, radius=radius, cutoff=cutoff, box=box):
        node_data = {"pos": placed.positions, "radius": placed.radii}
        graph_data |= {
            "box": GEOGRAPHIC if isinstance(placed, Geographic) else placed.box,
            "cutoff": placed.cutoff,
        }
    return build_graph(
        int(kept.sum()),
        places[first[kept[first]]],
        places[second[kept[first]]],
        node_data={name: values[kept] for name, values in node_data.items() if values is not None},
        edge_data={"weight": np.broadcast_to(weights, len(first))[kept[first]]},
        graph_data={name: value for name, value in graph_data.items() if value is not None},
        create_using=csr_array,
    )
