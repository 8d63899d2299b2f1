"""The nearest neighbours of each particle, at any density, in memory linear in the answer."""

from typing import NamedTuple

import numpy as np

from .._kernels.team import Team
from .._kernels.tree import Tree
from ..core import checks, tasks
from ..core.arrays import Floats, Nodes
from .geometry import Box

_NEIGHBOURS_PER_TASK = 100_000


class Nearest(NamedTuple):
    """A row for each particle that was asked about, nearest neighbour first."""

    indices: Nodes
    distances: Floats


def nearest_neighbours(
    positions: Floats,
    k: int,
    box: Box | None = None,
    which: Nodes | None = None,
    workers: int | None = None,
) -> Nearest:
    """Return the `k` nearest others of each particle, or of each of `which`."""
    count = len(positions)
    if not 0 < k < count:
        raise ValueError(f"k={k} needs at least {k + 1} particles, but there are {count}")
    asked = count if which is None else len(which)
    checks.within_limit("pairs", k * asked, f"k={k}")
    tree = tree_of(centred(positions, box), None, box)
    # Queries go in the tree's own order, in which neighbours share the cache.
    places, rows = np.arange(count, dtype=np.int32), np.asarray(tree.names)
    if which is not None:
        places[rows] = places.copy()
        rows = np.argsort(places[which]).astype(np.int32)
        places = places[which[rows]]
    found = Nearest(np.empty((asked, k), np.int32), np.empty((asked, k)))
    length = _NEIGHBOURS_PER_TASK // k + 1

    def search(start: int, team: Team) -> None:
        tree.nearest(places[start : start + length], rows[start : start + length], *found, team)

    tasks.run_each(search, range(0, asked, length), work=min(length, asked) * k, workers=workers)
    return found


def tree_of(positions: Floats, radii: Floats | None, box: Box | None) -> Tree:
    """Return the k-d tree of at least one particle. The positions are `centred`."""
    count, dimensions = positions.shape
    spheres, edges = np.zeros((count, 4)), np.zeros((3, 3))
    spheres[:, :dimensions], spheres[:, 3] = positions, 0 if radii is None else radii
    if box is not None:
        edges[: sum(box.periodic), :dimensions] = box.periods
    reciprocals = np.linalg.pinv(edges).T.astype(np.float64)
    return tasks.run(lambda team: Tree(spheres, edges, reciprocals, team), work=count, workers=1)


def centred(positions: Floats, box: Box | None) -> Floats:
    """Return the positions moved to within half of each periodic edge of zero."""
    return positions if box is None or not any(box.periodic) else box.images(positions)[0]


def first_at_each_place(positions: Floats) -> Nodes | None:
    """Return, for each row, the first row with the same position, or None if no two share one."""
    keys = np.sort(np.einsum("ij,j->i", positions, np.sqrt([2, 3, 5])[: positions.shape[1]]))
    if (keys[1:] != keys[:-1]).all():  # the usual case, which needs no sorting of rows
        return None
    _, firsts, places = np.unique(positions + 0.0, axis=0, return_index=True, return_inverse=True)
    return None if len(firsts) == len(positions) else firsts[places].astype(np.int32)
