"""Check a request for a number of communities or for bounds on their sizes."""

from typing import NamedTuple

import numpy as np

from ...core import checks
from ...core.arrays import Flags, Labels
from ...potts.hamiltonian import Hamiltonian
from .balance import attractive_links, connected_pieces

#: Where a number of communities is asked for, one below this share of their mean size is a stray.
_STRAY = 0.02


class Sizes(NamedTuple):
    """A request that a graph can meet, as far as counting tells."""

    number: int | None
    least: int
    most: int
    #: The connected piece of the graph that each node is in.
    pieces: Labels

    @property
    def worthwhile(self) -> float:
        """The size of a community that counts, while there are enough. Hubs shed ones and twos."""
        mean = len(self.pieces) / self.number if self.number else 0
        return max(self.least, _STRAY * mean, min(mean / 3, 3))

    @property
    def groups_pieces(self) -> bool:
        """Whether there are more pieces than communities."""
        return bool(self.number and self.least == 1 and self.pieces.max() >= self.number)

    @property
    def exempt(self) -> Flags:
        """Flag the nodes of pieces below the least size. Each stays apart, and is not counted."""
        return (np.bincount(self.pieces) < self.least)[self.pieces]


def read_sizes(
    model: Hamiltonian, count: int | None, least: int | None, most: int | None, signed: bool = False
) -> Sizes:
    """Check `n_communities`, `min_size` and `max_size` against each other and against the graph.

    Only the pieces of a `signed` graph can share a community, as allies against others.
    """
    count = None if count is None else checks.integer("n_communities", count)
    least = 1 if least is None else checks.integer("min_size", least)
    most = max(model.node_count, least) if most is None else checks.integer("max_size", most)
    if least > most:
        raise ValueError(f"min_size={least} is above max_size={most}")
    if least > model.node_count > 0:
        raise ValueError(f"min_size={least}, but the graph has only {model.node_count:,} nodes")
    pieces = connected_pieces(attractive_links(model))
    nodes = np.bincount(pieces)
    nodes = nodes[nodes >= least]
    fewest, room = -(-nodes // most), nodes // least
    for size in nodes[fewest > room][:1]:
        raise ValueError(
            f"{size:,} connected nodes cannot be shared among communities of "
            f"min_size={least} to max_size={most}"
        )
    unbounded = least == 1 and most >= model.node_count
    if count is None or fewest.sum() <= count <= room.sum():
        return Sizes(count, least, most, pieces)
    if count < len(nodes) and unbounded and signed:
        return Sizes(count, least, most, pieces)
    if count > room.sum():
        reason = f"{nodes.sum():,} nodes make at most {room.sum():,} with min_size={least}"
    elif count >= len(nodes):
        reason = f"{nodes.sum():,} nodes need at least {fewest.sum():,} with max_size={most}"
    else:
        reason = (
            f"no attractive edge joins the graph's {len(nodes):,} pieces. "
            "Give min_size to leave smaller pieces out of the count"
        )
    raise ValueError(f"n_communities={count}, but {reason}")
