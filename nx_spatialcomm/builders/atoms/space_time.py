"""One graph for all the frames of a trajectory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from ... import convert
from ...convert.layers import match_layers, mean_attraction, stacked_edges, wrap_layers
from ...convert.types import Built, GraphLike, Weight
from ...core import checks
from ...core.arrays import Floats
from ...core.docstrings import shares_parameters
from ...space.sphere import GEOGRAPHIC, Geographic

#: The default link in time, over the mean attractive weight.
_COUPLING = 0.25


@shares_parameters()
def space_time_graph(
    graphs: Iterable[GraphLike],
    coupling: float | None = None,
    *,
    weight: Weight = "weight",
    create_using: type[Built] | None = None,
) -> Built:
    """Stack the graphs of successive frames, and link each atom to itself in the next.

    :func:`potts_communities` finds clusters that span frames in the result, and
    :func:`cluster_lifetimes` measures them. Its :func:`potts_energy` is the sum over the frames,
    less the links in time that communities keep: a missing edge costs only within a frame. So a
    resolution gives clusters of the size that it gives in one frame, however long they last.

    Parameters
    ----------
    graphs : iterable of graphs
        Atoms are matched by id, and may come and go.
    coupling : float, optional
        The weight of a link in time; by default a quarter of the mean attractive weight. The
        stronger, the more it smooths over.
    weight, create_using

    Returns
    -------
    graph
        Nodes are named ``(id, frame)``. They carry their ``frame``, a number for their ``atom``,
        and its position, radius and type. The graph carries the first frame's ``box``, and its
        ``time_coupling``. Links in time do not count as contacts.

    See Also
    --------
    multilayer_communities : The same search, straight from the frames' graphs and in any model.

    Examples
    --------
    >>> G = space_time_graph([nx.path_graph(2), nx.empty_graph(2)], coupling=3)
    >>> list(G.edges(data="weight"))
    [((0, 0), (1, 0), 1.0), ((0, 0), (0, 1), 3.0), ((1, 0), (1, 1), 3.0)]
    """
    sources = wrap_layers(graphs)
    layers = match_layers(sources)
    names = [(name, frame) for frame, source in enumerate(sources) for name in source.names]
    frames = [source.graph(weight) for source in sources]
    if coupling is None:
        coupling = _COUPLING * mean_attraction(frames)
    links = layers.links(checks.positive("coupling", coupling))
    _, first, second, weights, _ = stacked_edges([frame.edges() for frame in frames], links)

    node_data, graph_data = _described(sources)
    return convert.build_graph(
        len(names),
        first,
        second,
        names=np.fromiter(names, object, len(names)),
        node_data=node_data | {"frame": layers.frames, "atom": layers.atoms},
        edge_data={"weight": weights},
        graph_data=graph_data | {"time_coupling": float(coupling)},
        create_using=create_using,
    )


def _described(sources: list[convert.Source]) -> tuple[dict[str, Floats], dict[str, Any]]:
    """Return the attributes that the nodes of every frame have, and those of the whole."""
    placed = [convert.find_geometry(source) for source in sources]
    columns: dict[str, list[Any]] = {
        "pos": [geometry and geometry.positions for geometry in placed],
        "radius": [geometry and geometry.radii for geometry in placed],
        "type": [source.node_values("type") for source in sources],
    }
    whole = {name: sources[0].attribute(name) for name in ("cutoff", "model")}
    whole["missing_weight"] = float(np.mean([source.missing_weight(None) for source in sources]))
    if isinstance(placed[0], Geographic):
        whole["box"] = GEOGRAPHIC
    elif placed[0] and placed[0].box:
        whole["box"] = str(placed[0].box)
    return {
        name: np.concatenate([part for part in parts if len(part)] or parts)
        for name, parts in columns.items()
        if all(part is not None for part in parts)
    }, {name: value for name, value in whole.items() if value is not None}
