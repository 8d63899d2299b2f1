"""Pass nodes between adjacent communities until all sizes are within bounds.

Connected communities of given sizes are NP-hard to find, so this may fail where some exist.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph, csr_array

from ...core.arrays import Labels, Nodes, Offsets
from ...core.partition import members
from ...potts.hamiltonian import Hamiltonian

#: Attempts that may pass without progress, and the most of those in one sweep.
_PATIENCE, _BATCH = 800, 20
#: Sweeps without progress allow ever larger branches to move, and then start over.
_CYCLE = 10
#: Sets of nodes to try at one border.
_TRIES = 12


def attractive_links(model: Hamiltonian) -> csr_array:
    """Return the matrix of the positive a_ij."""
    weights = np.broadcast_to(model.attraction, len(model.indices)).clip(0)
    links = csr_array((weights, model.indices, model.indptr), (model.node_count,) * 2, copy=True)
    links.eliminate_zeros()
    return links


def connected_pieces(links: csr_array) -> Labels:
    # On a symmetric matrix these are the weak components, found without a transpose.
    return csgraph.connected_components(links, connection="strong")[1].astype(np.int32)


def balanced(links: csr_array, labels: Labels, least: int, most: int, seed: int) -> Labels:
    """Return `labels` with `least` to `most` nodes in every community that has a neighbour."""
    rng, labels = np.random.default_rng(seed), labels.copy()
    groups, sizes = members(labels), np.bincount(labels)
    lowest, idle, wasted = None, 0, 0
    while wasted < _PATIENCE:
        adjacent = _adjacency(links, labels, rng)
        faults = np.maximum(least - sizes, sizes - most).clip(0) * (np.diff(adjacent.indptr) > 0)
        if not faults.any():
            return labels
        # Work grows only with progress, so that a hopeless request fails soon on any graph.
        progress = 1 if lowest is None else max(lowest - int(faults.sum()), 0)
        if progress:
            lowest, idle, wasted = int(faults.sum()), 0, 0
        batch = rng.permutation(np.flatnonzero(faults))[: _BATCH + 4 * progress]
        idle = idle if progress else (idle + 1) % _CYCLE
        for community in batch.tolist():
            short = sizes[community] < least
            slack = sizes - least if short else most - sizes
            path = _path_to_slack(adjacent, community, slack)
            # An attempt takes time by the size of a community, which a hub can make huge.
            wasted += 0 if progress else max(sizes[path].max() // most, 1)
            if wasted > _PATIENCE + _BATCH:
                break
            amount = int(min(-slack[community], slack[path[0]]))
            for far, near in pairwise(path):
                donor, taker = (far, near) if short else (near, far)
                if amount > 0:
                    moved = _spare_nodes(links, labels, groups[donor], taker, amount, idle, rng)
                    labels[moved] = taker
                    groups[donor] = groups[donor][labels[groups[donor]] == donor]
                    groups[taker] = np.concatenate([groups[taker], moved])
                    sizes[[donor, taker]] += -len(moved), len(moved)
                    amount = min(amount, len(moved))
    raise ValueError(
        f"found no connected communities of {least:,} to {most:,} nodes each; the graph may have "
        "none. Widen min_size and max_size"
    )


def _adjacency(links: csr_array, labels: Labels, rng: np.random.Generator) -> csr_array:
    """Return the graph of communities, with random lengths so that each sweep tries new paths."""
    first, second = (labels[ends] for ends in links.tocoo().coords)
    between, count = first != second, int(labels.max()) + 1
    adjacent = csr_array(
        (np.ones(between.sum()), (first[between], second[between])), (count, count)
    )
    adjacent.data = rng.exponential(size=adjacent.nnz) + 0.1
    return adjacent


def _path_to_slack(adjacent: csr_array, start: int, slack: Offsets) -> list[int]:
    """Return the communities from the nearest with some slack back to `start`."""
    for limit in (2, np.inf):  # it is seldom far
        distances, previous, _ = csgraph.dijkstra(
            adjacent, indices=[start], return_predecessors=True, limit=limit, min_only=True
        )
        distances[slack <= 0] = np.inf
        if np.isfinite(distances.min()):
            path = [int(distances.argmin())]
            while path[-1] != start:
                path.append(int(previous[path[-1]]))
            return path
    return [start]


def _spare_nodes(
    links: csr_array,
    labels: Labels,
    donor: Nodes,
    taker: int,
    most: int,
    excess: int,
    rng: np.random.Generator,
) -> Nodes:
    """Return up to `most` of the `donor` nodes that can join `taker` and leave both connected.

    A branch goes along with its stem, and may add up to `excess` more. That gets out of dead ends.
    """
    rows = links[donor]
    tails = np.repeat(np.arange(len(donor)), np.diff(rows.indptr))
    pull = np.bincount(tails, rows.data * (labels[rows.indices] == taker), len(donor))
    if not pull.any():
        return donor[:0]
    inside = rows[:, donor]
    depth = csgraph.dijkstra(inside, indices=np.flatnonzero(pull), unweighted=True, min_only=True)
    share = pull / rows.sum(axis=1)
    for attempt in range(min(_TRIES, int(np.count_nonzero(pull)) * most)):
        order = np.lexsort(((attempt + excess) * rng.random(len(donor)) - share, depth))
        kept = order[min(max(most >> attempt, 1), len(donor) - 1) :]
        pieces = connected_pieces(inside[kept][:, kept])
        kept = kept[pieces == np.bincount(pieces).argmax()]  # what is cut off goes along
        if len(donor) - len(kept) <= most + excess:
            return np.delete(donor, kept)
    return donor[:0]
