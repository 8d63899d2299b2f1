"""The models that users can name, and the one that they get if they name none."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np

from ..convert import Frame, layers
from ..core import alerts
from ..core.arrays import Floats, select
from ..core.graph import Arcs, Graph
from .hamiltonian import Hamiltonian, absolute_potts, constant_potts, mean_of, newman_girvan
from .solver import Mode, Problem, search

Model: TypeAlias = Literal["absolute", "constant", "modularity"]
MODELS: tuple[Model, ...] = get_args(Model)

#: A graph has hubs if a node's neighbours in its community are stronger than it by this much, in
#: the mean of the logarithm. Packings, lattices and classrooms have up to 0.13; texts have 0.3 to
#: 0.5, and citations, emails and flights 0.8 to 3.
HUBS = 0.2


def build(model: Model, frame: Frame, missing_weight: float | None) -> Hamiltonian:
    """Return the Hamiltonian of a model by name."""
    graph = frame.graph
    if model == "absolute":
        return absolute_potts(
            graph, frame.source.missing_weight(missing_weight), frame.source.workers
        )
    if model not in MODELS:
        raise ValueError(f"model must be one of {', '.join(map(repr, MODELS))}, not {model!r}")
    if missing_weight is not None:
        raise ValueError(f"missing_weight belongs to the absolute model, not to model={model!r}")
    if model == "constant":
        return constant_potts(graph)
    layers.refuse_space_time(frame.source, "model='modularity'")
    # Its attraction is the signed weight, so that negative edges repel.
    return newman_girvan(without_unit_diagonal(graph))._replace(attraction=graph.weights)


def without_unit_diagonal(graph: Graph) -> Graph:
    """Drop the self-loops of a similarity matrix, which say only that each node is like itself."""
    if graph.loops is None or np.ptp(graph.loops) > 1e-6 * graph.loops.max():
        return graph
    return graph._replace(loops=None) if _most_pairs(graph, len(graph.indices)) else graph


def _most_pairs(graph: Graph, entries: int) -> bool:
    return 2 * entries > graph.node_count * (graph.node_count - 1)


def default_model(
    frame: Frame, missing_weight: float | None, free: bool, contacts: bool = False
) -> Model:
    """Choose a model. Unless the resolution is `free` too, it must be the absolute one.

    That model asks the same of every pair of nodes, and parts them only by missing and negative
    edges. So it sheds the weak neighbours of hubs, and cannot split a graph in which most pairs
    attract. Modularity does neither, but blurs communities of very different sizes.
    """
    graph = frame.graph
    if _states_model(frame, missing_weight):
        return "absolute"
    attractive = _unequal_attractions(graph)
    if free:
        dense = _most_pairs(graph, attractive)
        return "modularity" if dense or (not contacts and _has_hubs(graph)) else "absolute"
    if 0 < attractive == graph.node_count * (graph.node_count - 1) and not graph.arcs:
        alerts.warn(
            "every pair of nodes attracts, so the absolute model gives one community at any "
            "resolution. Give model='modularity' or model='constant', or no resolution"
        )
    return "absolute"


def without_zeros(frame: Frame, missing_weight: float | None) -> Frame:
    """Drop the edges of zero weight, unless the user's own model gives them a meaning.

    In the absolute model they spare a pair its cost, but in a table a zero only marks no edge.
    """
    graph = frame.graph
    if _states_model(frame, missing_weight) or graph.weights.all():
        return frame
    kept = (graph.weights != 0) | (graph.attraction != 0)
    kept = np.broadcast_to(kept, len(graph.indices))
    if arcs := graph.arcs:
        attraction, hostility, linked = (select(values, kept) for values in arcs[:3])
        arcs = Arcs(attraction, hostility, linked, arcs.skew)
    indptr = np.append(0, np.cumsum(kept))[graph.indptr]
    weights = select(graph.weights, kept)
    return frame._replace(
        graph=graph._replace(indptr=indptr, indices=graph.indices[kept], weights=weights, arcs=arcs)
    )


def _states_model(frame: Frame, missing_weight: float | None) -> bool:
    return missing_weight is not None or frame.source.attribute("missing_weight") is not None


def _unequal_attractions(graph: Graph) -> int:
    """Count the attractive entries of a dense graph, or return 0 if they all weigh the same."""
    if not _most_pairs(graph, len(graph.indices)) or len(graph.attraction) == 1:
        return 0
    weights = graph.attraction[graph.attraction > 0]
    return len(weights) if len(weights) and np.ptp(weights) else 0


def _has_hubs(graph: Graph) -> bool:
    """Whether nodes are much weaker than their neighbours, even within communities.

    Strengths that differ only between communities are what the absolute model expects. One draft
    tells the two apart, and its seed is fixed, so that the model depends on the graph alone.
    """
    strengths = graph.row_sums(graph.attraction)
    if _neighbour_excess(graph, strengths) < HUBS:
        return False
    model = newman_girvan(graph._replace(loops=None))
    labels = search(Problem(model, 1.0, mode=Mode.DRAFT), 0, workers=1).labels
    return _neighbour_excess(Graph(*model.within(labels)[:3]), strengths) >= HUBS


def _neighbour_excess(graph: Graph, strengths: Floats) -> float:
    """Return the mean of ln(the mean strength of a node's neighbours / its own)."""
    weights = graph.row_sums(graph.attraction)
    linked = weights > 0
    around = graph.row_sums(graph.attraction * strengths[graph.indices])[linked] / weights[linked]
    return float(np.log(around / strengths[linked]).mean()) if linked.any() else 0.0


def mean_model(model: Model, frames: Sequence[Hamiltonian]) -> Hamiltonian:
    """Return the model of the mean of several graphs."""
    mean = mean_of(frames)
    if model != "modularity" or len(frames) == 1:
        return mean
    masses = np.mean([frame.masses for frame in frames], axis=0)
    skews = [frame.skews for frame in frames if frame.skews is not None]
    return mean._replace(
        masses=masses,
        skews=np.sum(skews, axis=0) / len(frames) if skews else None,
        missing=1 / float(masses.sum()) if masses.any() else 0.0,
    )
