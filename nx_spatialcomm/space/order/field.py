"""The order of every particle of a sample, and the sums and weights that follow from it."""

import math
from typing import NamedTuple

import numpy as np

from ..._kernels import bond_order, domains
from ...core.arrays import ONES, Flags, Floats, Labels, Nodes, Offsets
from ...core.graph import Graph
from ...core.partition import community_count
from ..geometry import Geometry
from .bonds import HARMONICS, Shells, Vectors, bond_order_of, noise
from .threads import joined_graph, over_rows

#: Neighbours this close in orientation attract however perfect the rest of the sample is.
_ALIKE = math.radians(1)


class OrderField(NamedTuple):
    """A vector for each particle, with the particles sorted so that neighbours are close.

    Its direction stands for the crystal's orientation there, and its length for the order.
    """

    #: For each particle here, its place in the user's order.
    places: Nodes
    shell: Graph
    vectors: Vectors
    ordered: Flags
    #: Those of the crystals: 2 for a sheet in 3D.
    dimensions: int
    #: The n of exp(inθ) or the degree of the harmonics, or 1 if the vectors are bases.
    fold: int
    #: How far a vector of length 1 moves for each radian that its crystal turns.
    rate: float
    workers: int | None

    @classmethod
    def of(cls, geometry: Geometry, workers: int | None = None) -> "OrderField":
        """Return the bond order of the first shells, which is quick but suits simple crystals."""
        return cls.of_shells(Shells.first(geometry, None, workers), workers)

    @classmethod
    def of_shells(cls, shells: Shells, workers: int | None) -> "OrderField":
        shell, vectors, ordered, fold = bond_order_of(shells, workers)
        solid = vectors.shape[1] == HARMONICS
        rate = math.sqrt(fold * (fold + 1) / 3) if solid else fold
        return cls(shells.sites.rows, shell, vectors, ordered, 2 + solid, fold, rate, workers)

    def take(self, rows: Offsets) -> "OrderField":
        """Return the field of these particles alone, which are in ascending order."""
        numbers = np.full(len(self.places), -1, np.int32)
        numbers[rows] = np.arange(len(rows))
        ends, starts = neighbours_in_runs(self.shell, rows)
        kept = numbers[ends] >= 0
        shell = Graph(np.append(0, np.cumsum(kept))[starts], numbers[ends[kept]], ONES)
        arrays = {name: getattr(self, name)[rows] for name in ("places", "vectors", "ordered")}
        return self._replace(shell=shell, **arrays)

    def couplings(self, attractive: bool = False) -> Graph:
        """Return the weight exp(−d/3s) − 1/e of each bond, or of the `attractive` ones alone.

        d is the squared distance between the two vectors, and s its lower quartile, which measures
        the sample's noise. A bond to a particle that is not ordered has the least weight, −1/e.
        """
        scale = 3 * noise(self.shell, self.vectors, self.ordered, (self.rate * _ALIKE) ** 2 / 3)
        arguments = self.vectors, self.ordered, 1 / scale, attractive
        parts = over_rows(bond_order.couplings, self.shell, self.workers, *arguments)
        return joined_graph(parts, self.workers)

    def sums(self, labels: Labels, among: Flags | None = None) -> Floats:
        """Return a row for each label from 0: its particles `among`, then their summed vector."""
        among = np.ones(len(labels), bool) if among is None else among
        return bond_order.sum_by_label(self.vectors, labels, among, community_count(labels))

    def crossings(self, labels: Labels) -> tuple[Nodes, Nodes, Floats]:
        """Return pairs of labels from 0, which may repeat, and how many bonds join them."""
        parts = over_rows(domains.crossings, self.shell, self.workers, labels)
        first, second, bonds = np.concatenate([np.empty((0, 3), np.int32), *parts]).T
        return first.copy(), second.copy(), bonds.astype(np.float64)

    def angles(self, vectors: Floats, first: Nodes, second: Nodes) -> Floats:
        """Return the turn between each pair of `vectors`. In 3D it holds for small ones."""
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        units = vectors / np.maximum(lengths, 1e-300)[:, None]
        cosines = np.einsum("ij,ij->i", units.take(first, 0), units.take(second, 0))
        angles: Floats = np.arccos(np.clip(cosines, -1, 1)) / self.rate
        return angles


def neighbours_in_runs(graph: Graph, rows: Offsets) -> tuple[Nodes, Offsets]:
    """Return the neighbours of each of `rows` in turn, and the offsets of those runs."""
    degrees = graph.indptr[rows + 1] - graph.indptr[rows]
    starts = np.append(0, np.cumsum(degrees))
    entries = np.repeat(graph.indptr[rows] - starts[:-1], degrees) + np.arange(starts[-1])
    return graph.indices[entries], starts
