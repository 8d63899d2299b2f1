"""The gap factor, which tells branched force chains from straight or compact ones."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from .. import convert
from ..convert.layers import refuse_space_time
from ..convert.partitions import alone_if_untracked
from ..convert.types import BoxLike, GraphLike, NodeValues, PartitionLike
from ..core.arrays import Floats, Labels
from ..core.docstrings import shares_parameters
from ..core.graph import Edges, from_edges
from ..core.partition import largest_first
from ..space.geometry import Geometry

#: Past this many pairs in all, those of a large community start from only some of its nodes.
_MOST_PAIRS = 2_000_000
_FEWEST_STARTS = 16


@shares_parameters()
def gap_factor(
    G: GraphLike,
    communities: PartitionLike,
    *,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
) -> float:
    """Return the systemic gap factor of Bassett et al.: 1 − the mean of r s / s_max over chains.

    For a chain of s particles, r is the Pearson correlation, over its pairs, of the number of hops
    along its contacts with the distance in space. It is near 1 for a straight or compact chain, and
    falls as branches leave gaps between them. Lone particles are left out, and if all are alone
    the result is NaN.

    Parameters
    ----------
    G, communities, pos, box

    Returns
    -------
    float
        Near 0 if the largest chains are straight or compact, and higher the more they branch.

    References
    ----------
    D. S. Bassett, E. T. Owens, M. A. Porter, M. L. Manning and K. E. Daniels, Soft Matter 11, 2731
    (2015).

    Examples
    --------
    >>> hook = dict(enumerate([(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2)]))
    >>> round(gap_factor(nx.path_graph(7), [set(hook)], pos=hook), 2)
    0.23
    """
    source = convert.wrap(G)
    refuse_space_time(source, "the gap factor")
    labels = alone_if_untracked(convert.read_numbers(source, communities))
    geometry = convert.read_geometry(source, pos=pos, box=box)
    return systemic_gap_factor(source.graph(None).edges(), geometry, largest_first(labels))


def systemic_gap_factor(
    edges: Edges, geometry: Geometry, labels: Labels, most_pairs: int = _MOST_PAIRS
) -> float:
    sizes = np.bincount(labels)
    weighted = hop_correlations(edges, geometry, labels, most_pairs) * sizes / sizes.max(initial=1)
    return 1 - float(np.nanmean(weighted)) if np.isfinite(weighted).any() else np.nan


def hop_correlations(
    edges: Edges, geometry: Geometry, labels: Labels, most_pairs: int = _MOST_PAIRS
) -> Floats:
    """Return each community's r, over the pairs that its own contacts connect."""
    # With the largest first, the communities that have a further start are always the leading ones.
    ranks = largest_first(labels)
    order, sizes = np.argsort(ranks, kind="stable"), np.bincount(ranks)
    places, ends = np.argsort(order).astype(np.int32), np.cumsum(sizes)
    inside = labels[edges.first] == labels[edges.second]
    links = from_edges(
        Edges(len(labels), places[edges.first[inside]], places[edges.second[inside]])
    )
    matrix = csr_array(
        (np.ones(len(links.indices)), links.indices, links.indptr), (len(labels),) * 2
    )
    starts = sizes * (sizes > 1)
    while starts @ sizes > most_pairs and starts[0] > _FEWEST_STARTS:
        starts = np.minimum(starts, max(starts[0] // 2, _FEWEST_STARTS))

    sums = np.zeros((6, len(sizes)))
    for turn in range(starts.max(initial=0)):
        active = np.count_nonzero(starts > turn)
        count, begins = ends[active - 1], (ends - sizes)[:active]
        if count < matrix.shape[0]:
            matrix = matrix[:count, :count]
        origins = begins + turn * sizes[:active] // starts[:active]
        hops = dijkstra(matrix, indices=origins, min_only=True)
        apart = geometry.distances(order[np.repeat(origins, sizes[:active])], order[:count])
        paired = (hops > 0) & (hops < np.inf)
        x, y = np.where(paired, [hops, apart], 0)
        sums[:, :active] += np.add.reduceat([paired, x, y, x * x, y * y, x * y], begins, axis=1)

    pairs, x, y, xx, yy, xy = sums
    spreads = (pairs * xx - x * x) * (pairs * yy - y * y)
    varied = spreads > 1e-12 * (x * y) ** 2
    by_rank = (pairs * xy - x * y) / np.sqrt(np.where(varied, spreads, np.nan))
    by_rank[~varied & (pairs > 0)] = 1  # where all touch each other, there is no gap
    correlations = np.empty(len(sizes))
    correlations[labels] = by_rank.clip(-1, 1)[ranks]
    return correlations
