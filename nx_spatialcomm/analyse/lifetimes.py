"""How long the clusters of a space-time graph last."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import convert
from ..convert.layers import read_layers
from ..convert.partitions import UNTRACKED, read_membership
from ..convert.types import GraphLike, PartitionLike
from ..core.docstrings import shares_parameters
from ..core.partition import largest_first
from .matching import Matcher


@shares_parameters()
def cluster_lifetimes(G: GraphLike, communities: PartitionLike) -> pd.DataFrame:
    """Follow the communities of a :func:`space_time_graph` through time.

    A cluster lives on from frame to frame, in the same community or another, by the rules of
    :func:`track_communities`. An atom that is alone in its frame is no cluster.

    Parameters
    ----------
    G : graph
        From :func:`space_time_graph`.
    communities

    Returns
    -------
    pandas.DataFrame
        One row for each cluster, with its ``first_frame``, ``last_frame``, ``lifetime`` in frames,
        ``mean_size`` in atoms, and the ``communities`` that it passes through.

    Examples
    --------
    >>> G = sc.space_time_graph([nx.complete_graph(4)] * 50)
    >>> cluster_lifetimes(G, sc.potts_communities(G, 0.5))[["lifetime", "mean_size"]]
             lifetime  mean_size
    cluster
    0              50        4.0
    """
    source = convert.wrap(G)
    layers, labels = read_layers(source), convert.read_labels(source, communities)
    matcher, tracks = Matcher(), np.empty(len(labels), np.int32)
    for nodes in layers.nodes():
        tracks[nodes], _ = matcher.add(read_membership(labels[nodes], layers.atoms[nodes]))
    tracked = tracks != UNTRACKED
    clusters = pd.DataFrame({"frame": layers.frames, "community": labels})[tracked].groupby(
        largest_first(tracks[tracked])
    )
    table: pd.DataFrame = clusters["frame"].agg(first_frame="min", last_frame="max")
    table["lifetime"] = table["last_frame"] - table["first_frame"] + 1
    table["mean_size"] = clusters.size() / clusters["frame"].nunique()
    table["communities"] = clusters["community"].unique().map(np.ndarray.tolist)
    return table.rename_axis("cluster")
