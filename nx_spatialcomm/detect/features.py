"""Regions, or classes, of nodes whose measurements are alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import convert
from ..builders.adjacency import adjacent_pairs, connected_pieces
from ..convert.features import Carrier, feature_names, read_features, read_sizes
from ..convert.overloads import returns_sample_partition
from ..convert.samples import read_sample
from ..core import checks, tasks
from ..core.arrays import Floats, Labels, select
from ..core.docstrings import shares_parameters
from ..core.graph import Edges
from ..core.partition import largest_first
from ..potts.merging import Regions
from ..space.columns import coordinates
from ..space.geodata import is_geodata
from .regionalisation.classes import find_classes
from .regionalisation.model import Model, as_sums, explained_share
from .regionalisation.regions import at_stable_scale, of_given_count
from .regionalisation.search import Search

if TYPE_CHECKING:
    from ..convert.types import BoxLike, NodeValues, Partition, SampleLike, Weight


@returns_sample_partition
@shares_parameters()
def feature_communities(
    G_or_sample: SampleLike,
    features: NodeValues | Sequence[str],
    *,
    n_communities: int | None = None,
    resolution: float | None = None,
    connected: bool = True,
    min_size: float | None = None,
    size: NodeValues | None = None,
    standardise: bool = True,
    weight: Weight = "weight",
    box: BoxLike | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Partition:
    """Find regions whose nodes have similar measurements: districts of a map, layers of a tissue.

    The regions minimise the energy of the piecewise-constant Potts model,

    E = Σ_i ‖x_i − μ_r(i)‖² + γ Σ_{edges ij between regions} w_ij,

    where x_i holds the features of node i, and μ_r(i) their means over its region. With neither
    `n_communities` nor `resolution`, the scale is the finest that is stable, and a warning says if
    none is.

    Parameters
    ----------
    G_or_sample : graph, particles, array of positions, GeoDataFrame or AnnData
        A graph's edges say which nodes are adjacent. Polygons are adjacent if they share a point,
        and points if one is among the other's 6 nearest (12 in 3D). An AnnData gives its
        ``obsm["spatial"]``.
    features : str, list of str, array, DataFrame or dict
        The names of node attributes or columns, or a row of numbers for each node. For an AnnData
        the names are ``"X"``, or those of ``obsm``, ``layers``, ``obs`` or genes. A DataFrame is
        matched by its index if that names the nodes. Missing values and constant columns play no
        part, and text is an error.
    n_communities : int, optional
        The exact number of regions.
    resolution : float, optional
        γ, the cost of a unit of border. Unlike that of :func:`potts_communities`, a higher one
        gives fewer regions. With `n_communities` it only smooths their borders, and 0 explains
        the most variance.
    connected : bool
        Whether each region must be in one piece. With False a class may recur, as a layer of
        tissue does. Spread is then measured by the covariance within classes, and `resolution`
        smooths their borders without setting their number.
    min_size : float, optional
        The least size of a region.
    size : str, dict or array, optional
        What `min_size` counts, such as the name of a column of populations. By default, nodes.
    standardise : bool
        Whether to give each feature a variance of 1, so that its unit does not matter.
    weight : str or None
        The edge attribute w, the length of the border between two nodes; an edge without it has a
        length of 1, and one of length 0 is no edge. With None, all have a length of 1.
    box : Box, array_like, "geographic" or "flat", optional
        Overrides the periodic box or the space of points.
    seed, workers

    Returns
    -------
    partition
        Largest region first. A NetworkX graph gives a list of sets, and an igraph graph a
        ``VertexClustering`` whose ``quality`` is the share of the variance explained. All else
        gives an array with a label for each row, which can be assigned as a column. Every node
        has a region.

    See Also
    --------
    draw_communities : Draws the map.
    potts_communities : Communities from the links alone.

    References
    ----------
    G. Koepfler, C. Lopez and J. M. Morel, SIAM J. Numer. Anal. 31, 282 (1994).

    S. Openshaw and L. Rao, Environment and Planning A 27, 425 (1995).

    Examples
    --------
    >>> G = nx.path_graph(9)
    >>> feature_communities(G, [1, 2, 1, 2, 8, 9, 8, 1, 2], n_communities=3, seed=1)
    [{0, 1, 2, 3}, {4, 5, 6}, {8, 7}]
    >>> points = [(x, y) for x in range(30) for y in range(10)]
    >>> stripes = [x // 10 % 2 for x, y in points]
    >>> np.bincount(feature_communities(points, stripes, seed=1))
    array([100, 100, 100])
    >>> np.bincount(feature_communities(points, stripes, connected=False, seed=1))
    array([200, 100])
    """
    count = None if n_communities is None else checks.integer("n_communities", n_communities)
    gamma = None if resolution is None else checks.non_negative("resolution", resolution)
    least = 0.0 if min_size is None else checks.non_negative("min_size", min_size)
    if size is not None and min_size is None:
        raise ValueError("size says what min_size counts, so give min_size too")
    seed = tasks.root_seed(seed)
    carrier, links = _read(G_or_sample, feature_names(features), weight, box, workers)
    values, sizes = read_features(carrier, features, standardise), read_sizes(carrier, size)
    pieces = connected_pieces(links) if connected else np.zeros(len(values), np.int32)
    _check_request(carrier, pieces, sizes, count, least)
    labels = pieces
    if values.size:
        lengths = np.broadcast_to(links.weights, len(links.first))[:, None]
        nodes = Regions(as_sums(values, sizes), links.first, links.second, lengths)
        model = Model.of(values)._replace(region_count=count, min_size=least, connected=connected)
        labels = _solve(model, nodes, values, gamma, seed)
        totals = nodes.totals(labels)
        if model.shortfalls(totals).any():
            raise ValueError(
                f"found no {len(totals)} regions that each reach min_size={least:g}: the "
                f"smallest has {totals[:, 1].min():g}; ask for fewer regions or a lower size"
            )
    elif len(values) > 1:
        raise ValueError("no feature varies from node to node, so there is nothing to part them by")
    labels = largest_first(labels)
    graph = carrier.nodes
    if not isinstance(graph, convert.Source):
        return labels
    return graph.answer(labels, explained_share(values, labels))


def _solve(
    model: Model, nodes: Regions, values: Floats, resolution: float | None, seed: int
) -> Labels:
    if not model.connected:
        return find_classes(model, nodes, values, resolution, seed)
    if resolution is not None:
        return Search(model._replace(resolution=resolution), seed).best(nodes)
    return (at_stable_scale if model.region_count is None else of_given_count)(
        model, nodes, values, seed
    )


def _read(
    given: Any, names: list[str] | None, weight: Weight, box: BoxLike | None, workers: int | None
) -> tuple[Carrier, Edges]:
    """Return the nodes, and each border between two of them once."""
    if convert.is_graph(given):
        if box is not None:
            raise ValueError("box places points, but a graph's edges already say what is adjacent")
        source = convert.wrap(given, workers)
        count, first, second, lengths, _ = source.graph(weight).edges()
        for bad in np.flatnonzero(lengths[: len(first)] < 0)[:1]:
            ends = source.nodes[first[bad]], source.nodes[second[bad]]
            raise ValueError(
                f"the weight of edge {ends} is {lengths[bad]:g}, but the length of a border cannot "
                "be negative; weight=None counts each edge once"
            )
        real = np.broadcast_to(lengths > 0, len(first))
        return Carrier(given, source), Edges(
            count, first[real], second[real], select(lengths, real)
        )
    if weight not in ("weight", None):
        raise ValueError(
            f"weight names an attribute of a graph's edges, but {given!r:.40} has none"
        )
    placed = given
    if names and hasattr(given, "columns") and hasattr(given, "iloc") and not is_geodata(given):
        # A feature called "r" or "time" is no radius or frame.
        axes = given.columns[coordinates(list(map(str, given.columns)))]
        placed = given.drop(columns=[n for n in names if n in given and n not in axes])
    sample = read_sample(placed, None, box, workers)
    return Carrier(given, sample.particles), adjacent_pairs(
        sample.particles, sample.geometry, workers
    )


def _check_request(
    carrier: Carrier, pieces: Labels, sizes: Floats, count: int | None, min_size: float
) -> None:
    """Refuse what no partition can give. No region reaches across two `pieces`."""
    totals = np.bincount(pieces, sizes)
    if count is not None and count > len(pieces):
        raise ValueError(f"n_communities={count} is more than the {len(pieces)} nodes")
    if not len(pieces):
        return

    def smallest() -> str:
        node = checks.plain(carrier.names[int((pieces == totals.argmin()).argmax())])
        return f"the smallest, with node {node!r}, has a size of {totals.min():g}"

    advice = "drop the islands, link them in a graph, or give connected=False"
    if count is not None and count < len(totals):
        raise ValueError(
            f"the nodes form {len(totals)} islands, which is more than n_communities={count} "
            f"connected regions can cover; {smallest()}: {advice}"
        )
    room = np.floor(totals / min_size + 1e-9) if min_size else np.full(len(totals), np.inf)
    if len(totals) > 1 and not room.all():
        raise ValueError(f"an island is below min_size={min_size:g}; {smallest()}: {advice}")
    if room.sum() < (count or 1):
        raise ValueError(
            f"a total size of {totals.sum():g} has room for {room.sum():.0f} regions of "
            f"min_size={min_size:g}, not {count or 1}"
        )
