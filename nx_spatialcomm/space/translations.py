"""Find a crystal's lattice from a patch of its particles, with no template.

The sites of a crystal may differ from each other, but all have the same translations. A vector t is
one if, from each particle x of a patch, x + t and x − t are occupied. Its misfit is the mean
squared distance from those places to a particle, in units of a tolerance, with 1 for an empty one.
"""

import enum
import math
from typing import NamedTuple

import numpy as np

from .._kernels.grid import Grid
from .._kernels.translations import Lookup
from ..core.arrays import Floats, Labels, Nodes
from .first_shell import packing_distance
from .geometry import Box
from .neighbours import wrapped

#: The particles of a patch, in 2D and 3D: enough to span the layers of a polytype.
_PATCH = {2: 19, 3: 32}
#: How far off a particle may lie, as a share of the distance within which it has a close-packed
#: shell of neighbours. A place chosen at random is then occupied a quarter of the time.
_TOLERANCE = {2: 0.25, 3: 0.27}
#: The longest translation that is sought, in the same unit.
LONGEST = 6.0
#: No translation has a higher misfit. One that holds for half of the sites has over 0.5.
WORST_MISFIT = 0.4
#: A vector that only nearly repeats the crystal misfits by more than this multiple of what the
#: true translations do, plus this margin.
_RIVAL, _MARGIN = 1.5, 0.03
#: Truer translations are sought up to this multiple of the first basis that passes.
_FURTHER = 2.2
_MOST_AROUND = 20_000


class Matching(enum.Enum):
    """What must lie at the end of a translation."""

    #: A particle of the same species, as in a compound.
    SPECIES = enum.auto()
    #: Any particle, as in a solid solution.
    POSITIONS = enum.auto()
    #: One of the same species, but only for one species. The rest may be disordered, as in ice.
    SUBLATTICE = enum.auto()


class Lattice(NamedTuple):
    """The translations about one particle."""

    #: The shortest independent translations, as rows. A sheet in 3D has two.
    basis: Floats
    #: That of the worst of them.
    misfit: float
    matching: Matching
    #: The distance within which a place was taken as occupied.
    tolerance: float


class Sites(NamedTuple):
    """Particles, sorted for looking up which lies at a given place."""

    lookup: Lookup
    #: The row of the particle at each place of `lookup`, and the place of each row.
    rows: Nodes
    places: Nodes
    #: The species at each place.
    species: Labels
    dimensions: int
    #: The usual distance within which a particle has 6 neighbours in 2D, or 12 in 3D.
    spacing: float

    @classmethod
    def of(cls, positions: Floats, box: Box | None, species: Labels | None = None) -> "Sites":
        count, dimensions = positions.shape
        spacing, numbers = packing_distance(positions, box), np.arange(count, dtype=np.int32)
        grid = Grid(wrapped(positions, box), np.broadcast_to(spacing / 2, count), numbers)
        rows, places = np.asarray(grid.names), np.empty_like(numbers)
        places[rows] = numbers
        species = np.zeros_like(numbers) if species is None else species[rows]
        return cls(
            Lookup(grid, species, *_periods(box)), rows, places, species, dimensions, spacing
        )

    def around(self, row: int, radius: float) -> tuple[Nodes, Floats]:
        """Return the particles within `radius` of one, itself too, and the vectors to them."""
        places, vectors = self.lookup.around(self.places[row], radius, _MOST_AROUND)
        return self.rows[places], vectors[:, : self.dimensions]

    def steps(self, rows: Nodes, vectors: Floats, tolerance: float) -> tuple[Nodes, Floats]:
        """Return the particle at each of `vectors` from each of `rows`, or -1, and how far off."""
        ends, offsets = self.lookup.steps(self.places[rows], _in_3d(vectors), tolerance)
        return np.where(ends < 0, ends, self.rows[ends]), offsets[..., : self.dimensions]

    def lattice_at(self, row: int, rank: int | None = None) -> Lattice | None:
        """Return the lattice about a particle, if any. With `rank` 2, a sheet's is sought in 3D."""
        for matching in Matching if self.species.any() else [Matching.POSITIONS]:
            if lattice := self.probe(self.places[row], matching, rank or self.dimensions, LONGEST):
                return lattice
        return None

    def probe(self, place: int, matching: Matching, rank: int, longest: float) -> Lattice | None:
        """Try the vectors from one particle to those about it as translations of its patch."""
        alike, own = matching is not Matching.POSITIONS, self.species[place]
        places, vectors = self.lookup.around(place, longest * self.spacing, _MOST_AROUND)
        if not _PATCH[self.dimensions] <= len(places) < _MOST_AROUND:
            return None
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        order = np.argsort(lengths)
        places, vectors, lengths = places[order], vectors[order], lengths[order]
        same = self.species[places] == own
        patch = (places[same] if matching is Matching.SUBLATTICE else places)[: _PATCH[rank]]
        tolerance = _TOLERANCE[self.dimensions] * lengths[6 * (self.dimensions - 1)]
        # Of t and −t, one will do.
        tried = (lengths > 2 * tolerance) & (vectors[:, 0] > -tolerance) & (same | (not alike))
        vectors, lengths = vectors[tried], lengths[tried]

        misfits, limit = np.empty(0), math.inf
        while len(misfits) < len(vectors) and lengths[len(misfits)] < limit:
            batch = vectors[len(misfits) : 2 * len(misfits) + 24]
            more = self.lookup.try_translations(batch, patch, tolerance, alike, WORST_MISFIT)
            misfits = np.append(misfits, more)
            passed = np.flatnonzero(misfits <= WORST_MISFIT)
            if len(first := _independent(vectors, passed, rank, tolerance)) == rank:
                limit = _FURTHER * lengths[first[-1]]
        if limit == math.inf:
            return None
        best = _independent(vectors, passed[np.argsort(misfits[passed])], rank, tolerance)
        true = passed[misfits[passed] <= _RIVAL * misfits[best].max() + _MARGIN]
        true = true[np.argsort(np.linalg.norm(vectors[true], axis=1))]
        if len(basis := _independent(vectors, true, rank, tolerance)) < rank:
            return None
        rows = vectors[basis, : self.dimensions]
        return Lattice(rows, float(misfits[basis].max()), matching, float(tolerance))


def _independent(vectors: Floats, order: Nodes, rank: int, tolerance: float) -> list[int]:
    """Return the first `rank` of `vectors`, in this `order`, that those before do not span."""
    chosen: list[int] = []
    rest = vectors[order]
    while len(chosen) < rank and len(rest):
        heights = np.einsum("ij,ij->i", rest, rest)
        first = int(np.argmax(heights > tolerance**2))
        if heights[first] <= tolerance**2:
            break
        chosen.append(order[first])
        rest = rest - np.outer(rest @ rest[first], rest[first] / heights[first])
    return chosen


def _in_3d(vectors: Floats) -> Floats:
    padded = np.zeros((len(vectors), 3))
    padded[:, : vectors.shape[1]] = vectors
    return padded


def _periods(box: Box | None) -> tuple[Floats, Floats, Floats]:
    """Return the periodic edges, their reciprocal vectors, and the origin's product with those."""
    if box is None:
        return np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
    normals = np.linalg.inv(box.cell).T[list(box.periodic)]
    return _in_3d(box.cell[list(box.periodic)]), _in_3d(normals), normals @ box.origin
