"""Follow clusters through time."""

from typing import Any

import numpy as np

from .. import checks, convert
from ..scan.ensemble import read_frames


def space_time_graph(
    graphs: Any,
    coupling: float | None = None,
    *,
    weight: Any = "weight",
    create_using: Any = None,
) -> Any:
    """Stack the graphs of successive frames, and link each atom to itself in the next.

    A community of the result is a cluster together with its history. Missing edges cost between
    frames too, so the mean ``missing_weight`` is divided by the number of frames: a cluster that
    lasts throughout then has about the size that the same resolution gives in one frame.

    Parameters
    ----------
    graphs : iterable of graphs on the same nodes
    coupling : float, optional
        The weight of a link in time. The stronger, the longer clusters last. The default is an
        atom's mean total attraction within a frame.
    weight : str or None
    create_using : type, optional
        As in :func:`contact_graph`.

    Returns
    -------
    graph
        Nodes are named ``(node, frame)``, carry their ``frame``, and go frame by frame.

    Examples
    --------
    >>> G = space_time_graph([nx.path_graph(2), nx.empty_graph(2)], coupling=3)
    >>> list(G.edges(data="weight"))
    [((0, 0), (1, 0), 1.0), ((0, 0), (0, 1), 3.0), ((1, 0), (1, 1), 3.0)]
    """
    frames = read_frames(graphs, weight)
    nodes, names = frames[0].source.nodes, frames[0].source.names
    count = len(nodes) * len(frames)
    checks.within_limit("nodes", count, "so many frames")
    if coupling is None:
        coupling = sum(frame.graph.strengths().sum() for frame in frames) / max(count, 1) or 1.0
    earlier = np.arange(count - len(nodes))
    in_time = np.full(len(earlier), checks.positive("coupling", coupling))
    layers: list[Any] = [(earlier, earlier + len(nodes), in_time)]
    for time, frame in enumerate(frames):
        _, first, second, weights, _ = frame.graph.edges()
        offset = time * len(nodes)
        layers.append((first + offset, second + offset, np.broadcast_to(weights, len(first))))
    first, second, weights = map(np.concatenate, zip(*layers, strict=True))
    missing_weight = sum(frame.source.missing_weight(None) for frame in frames) / len(frames) ** 2
    return convert.build_graph(
        count,
        first,
        second,
        names=np.fromiter(((name, t) for t in range(len(frames)) for name in names), object, count),
        node_data={"frame": np.repeat(np.arange(len(frames)), len(nodes))},
        edge_data={"weight": weights},
        graph_data={"missing_weight": missing_weight},
        create_using=create_using,
    )


def cluster_lifetimes(G: Any, communities: Any) -> Any:
    """Report when each community of a :func:`space_time_graph` lives. Needs pandas.

    Returns
    -------
    pandas.DataFrame
        One row for each community, with its ``first_frame``, ``last_frame``, ``lifetime`` in
        frames and ``mean_size`` in atoms.

    Examples
    --------
    >>> G = space_time_graph([nx.path_graph(2)] * 3)
    >>> cluster_lifetimes(G, sc.potts_communities(G, 0.1))
               first_frame  last_frame  lifetime  mean_size
    community
    0                    0           2         3        2.0
    """
    pandas = checks.require("pandas", "tables")
    source = convert.wrap(G)
    if (frames := source.node_values("frame")) is None:
        raise ValueError("the nodes have no 'frame': give a graph from space_time_graph")
    groups = pandas.Series(frames).groupby(convert.read_labels(source, communities))
    table = pandas.DataFrame({"first_frame": groups.min(), "last_frame": groups.max()})
    table["lifetime"] = table["last_frame"] - table["first_frame"] + 1
    table["mean_size"] = groups.size() / table["lifetime"]
    return table.rename_axis("community")
