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
from .._kernels.lookup import Lookup
from .._kernels.translations import try_translations
from ..core.arrays import Floats, Labels, Nodes
from .first_shell import first_shell
from .geometry import Box, shortest_basis
from .neighbours import wrapped

#: The particles of a patch, in 2D and 3D: enough to span the layers of a polytype.
_PATCH = {2: 19, 3: 32}
#: How far off a particle may lie, as a share of the distance within which it has a close-packed
#: shell of neighbours. A place chosen at random is then occupied a quarter of the time.
_TOLERANCE = {2: 0.21, 3: 0.27}
#: The longest translation that is sought, in the same unit, at first and at all.
NEAR, LONGEST = 2.6, 6.0
#: No translation has a higher misfit. One that holds for half of the sites has over 0.5, and in
#: 2D a glass has small patches that come lower than that.
_WORST = {2: 0.3, 3: 0.4}
#: A vector that only nearly repeats the crystal misfits by more than this multiple of what the
#: true translations do, plus this margin.
_RIVAL, _MARGIN = 1.5, 0.03
#: Truer translations are sought up to this multiple of the first basis that passes.
_FURTHER = 2.2
#: A crystal that is thinner than so many spacings has translations in its plane only.
_FILM = 2.0
_CLOSE_PACKED = {2: 6, 3: 12}
_SAMPLE, _MOST_AROUND = 21, 10_000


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

    @property
    def length(self) -> float:
        """That of the longest of them."""
        return float(np.linalg.norm(self.basis, axis=1).max())


class Sites(NamedTuple):
    """Particles, sorted for looking up which lies at a given place."""

    lookup: Lookup
    #: The row of the particle at each place of `lookup`, and the place of each row.
    rows: Nodes
    places: Nodes
    #: The species at each place.
    species: Labels
    #: Whether there are several.
    mixed: bool
    dimensions: int
    #: The usual distance within which a particle has 6 neighbours in 2D, or 12 in 3D.
    spacing: float

    @classmethod
    def of(
        cls,
        positions: Floats,
        box: Box | None,
        species: Labels | None = None,
        reach: Floats | float | None = None,
    ) -> "Sites":
        """Sort particles into cells of twice the longest `reach`, by default the first shell's."""
        count, dimensions = positions.shape
        reach = first_shell(positions, None, box) if reach is None else reach
        numbers = np.arange(count, dtype=np.int32)
        grid = Grid(wrapped(positions, box), np.broadcast_to(reach, count), numbers)
        rows, places = np.asarray(grid.names), np.empty_like(numbers)
        places[rows] = numbers
        species = np.zeros_like(numbers) if species is None else species[rows]
        lookup = Lookup(grid, species, *_periods(box))
        sites = cls(lookup, rows, places, species, bool(species.any()), dimensions, 0.0)
        sample = np.random.default_rng(0).integers(count, size=min(count, _SAMPLE))
        k, start = _CLOSE_PACKED[dimensions], 2 * float(np.median(reach))
        spacings = [sites.distance_to(place, k, start) for place in sample]
        return sites._replace(spacing=float(np.median(spacings)))

    def distance_to(self, place: int, k: int, guess: float) -> float:
        """Return that to the `k`th neighbour, or four times the `guess` if it is further."""
        for radius in (1.2 * guess, 2 * guess, 4 * guess):
            _, vectors = self.lookup.around(place, radius, _MOST_AROUND)
            if len(vectors) > k:
                return math.sqrt(np.partition(np.einsum("ij,ij->i", vectors, vectors), k)[k])
        return radius

    def around(self, row: int, radius: float) -> tuple[Nodes, Floats]:
        """Return the particles within `radius` of one, itself too, and the vectors to them."""
        places, vectors = self.lookup.around(self.places[row], radius, _MOST_AROUND)
        return self.rows[places], vectors[:, : self.dimensions]

    def steps(self, rows: Nodes, vectors: Floats, tolerance: float) -> tuple[Nodes, Floats]:
        """Return the particle at each of `vectors` from each of `rows`, or -1, and how far off."""
        ends, offsets = self.lookup.steps(self.places[rows], _in_3d(vectors), tolerance)
        return np.where(ends < 0, ends, self.rows[ends]), offsets[..., : self.dimensions]

    def lattice_at(self, row: int, longest: float = LONGEST) -> Lattice | None:
        """Return the lattice about a particle, if it has one within so many spacings."""
        place = self.places[row]
        matchings = list(Matching) if self.mixed else [Matching.POSITIONS]
        spacing = self.distance_to(place, _CLOSE_PACKED[self.dimensions], self.spacing)
        # Most cells are small, and a short look is far cheaper.
        for radius in sorted({min(NEAR, longest), longest}):
            places, vectors = self.lookup.around(place, radius * spacing, _MOST_AROUND)
            if not _PATCH[self.dimensions] <= len(places) < _MOST_AROUND:
                continue
            order = np.argsort(np.einsum("ij,ij->i", vectors, vectors))
            places, vectors = places[order], vectors[order]
            rank = 2 if self.dimensions == 2 or _is_film(vectors, spacing) else 3
            for matching in matchings:
                if lattice := self._probe(place, places, vectors, matching, rank):
                    if radius == longest or _FURTHER * lattice.length < radius * spacing:
                        return lattice
                    break
        return None

    def _probe(
        self, place: int, places: Nodes, vectors: Floats, matching: Matching, rank: int
    ) -> Lattice | None:
        """Try the `vectors` from a particle to those about it, nearest first, on its patch."""
        alike, same = (
            matching is not Matching.POSITIONS,
            self.species[places] == self.species[place],
        )
        patch = (places[same] if matching is Matching.SUBLATTICE else places)[: _PATCH[rank]]
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        tolerance = _TOLERANCE[rank] * lengths[_CLOSE_PACKED[rank]]
        # Of t and −t, one will do.
        tried = (lengths > 2 * tolerance) & (vectors[:, 0] > -tolerance) & (same | (not alike))
        vectors, lengths = vectors[tried], lengths[tried]

        misfits, limit = np.empty(0), math.inf
        while len(misfits) < len(vectors) and lengths[len(misfits)] < limit:
            batch = vectors[len(misfits) : 3 * len(misfits) + 32]
            more = try_translations(self.lookup, batch, patch, tolerance, alike, _WORST[rank])
            misfits = np.append(misfits, more)
            passed = np.flatnonzero(misfits <= _WORST[rank])
            if len(first := _independent(vectors, passed, rank, tolerance)) == rank:
                limit = _FURTHER * lengths[first[-1]]
        if limit == math.inf:
            return None
        best = _independent(vectors, passed[np.argsort(misfits[passed])], rank, tolerance)
        true = passed[misfits[passed] <= _RIVAL * misfits[best].max() + _MARGIN]
        true = true[np.argsort(np.linalg.norm(vectors[true], axis=1))]
        if len(basis := _independent(vectors, true, rank, tolerance)) < rank:
            return None
        rows = shortest_basis(vectors[basis, : self.dimensions])
        return Lattice(rows, float(misfits[basis].max()), matching, float(tolerance))


def _is_film(vectors: Floats, spacing: float) -> bool:
    """Whether the particles about one lie in a thin slab."""
    offsets = vectors - vectors.mean(axis=0)
    normal = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    return bool(np.ptp(offsets @ normal) < _FILM * spacing)


def _independent(vectors: Floats, order: Nodes, rank: int, tolerance: float) -> list[int]:
    """Return the first `rank` of `vectors`, in this `order`, that those before do not span."""
    chosen: list[int] = []
    rest = vectors[order]
    while len(chosen) < rank <= len(rest):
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
