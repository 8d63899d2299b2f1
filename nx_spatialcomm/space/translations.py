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
from ..core.arrays import Floats, Labels, Nodes, Offsets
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
_WORST, _NEARLY = {2: 0.3, 3: 0.4}, 0.1
#: A vector that only nearly repeats the crystal misfits by more than this multiple of what the
#: true translations do, plus this margin.
_RIVAL, _MARGIN = 1.5, 0.03
#: Nor does a true one misfit by this much more than the best, unless a boundary is in its way.
_UNEVEN = 0.15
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


class LocalLattice(NamedTuple):
    """The translations about one particle."""

    #: The shortest independent translations, as rows. A sheet in 3D has two.
    basis: Floats
    #: That of the worst of them.
    misfit: float
    #: Whether all fit alike. If not, it may be a boundary's, or a part of a polytype's.
    even: bool
    matching: Matching
    #: The distance within which a place was taken as occupied.
    tolerance: float

    @property
    def volume(self) -> float:
        """That of the cell, or its area."""
        return math.sqrt(abs(np.linalg.det(self.basis @ self.basis.T)))

    @property
    def length(self) -> float:
        """That of the longest of them."""
        return float(np.linalg.norm(self.basis, axis=1).max())


class Scope(NamedTuple):
    """How far to look for a lattice."""

    #: In spacings.
    longest: float = LONGEST
    #: The shortest vectors that pass may only nearly repeat the crystal. Truer ones are sought up
    #: to this multiple of their length, and up to a length that is known to occur in the sample.
    further: float = 2.2
    known: float = 0.0
    matchings: tuple[Matching, ...] = tuple(Matching)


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
        return sites._replace(spacing=float(np.median(spacings or [start])))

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

    def lattice_at(self, row: int, scope: Scope = Scope()) -> LocalLattice | None:  # noqa: B008
        """Return the lattice about a particle, if it has one."""
        longest, further, known, matchings = scope
        place = self.places[row]
        spacing = self.distance_to(place, _CLOSE_PACKED[self.dimensions], self.spacing)
        # Most cells are small, and a short look is far cheaper.
        radii = [min(max(NEAR * spacing, known), longest * spacing), longest * spacing]
        for look in range(1 + (radii[0] < radii[1])):
            radius = radii[look]
            places, vectors = self.lookup.around(place, radius, _MOST_AROUND)
            if not _PATCH[self.dimensions] <= len(places) < _MOST_AROUND:
                continue
            order = np.argsort(np.einsum("ij,ij->i", vectors, vectors))
            places, vectors = places[order], vectors[order]
            rank = 2 if self.dimensions == 2 or _is_film(vectors, spacing) else 3
            for matching in matchings if self.mixed else [Matching.POSITIONS]:
                probe = _Probe.of(self, place, places, vectors, matching, rank, known)
                lattice, wanted = probe.lattice(further, known)
                if lattice and (wanted < radius or radius == radii[1]):
                    return lattice._replace(basis=lattice.basis[:, : self.dimensions])
                if lattice:
                    radii[1] = min(radii[1], 1.2 * wanted)
                    break
        return None


class _Probe(NamedTuple):
    """The vectors from a particle to others, shortest first, and a patch to try them on."""

    lookup: Lookup
    vectors: Floats
    patch: Nodes
    matching: Matching
    rank: int
    tolerance: float

    @classmethod
    def of(
        cls,
        sites: Sites,
        place: int,
        places: Nodes,
        vectors: Floats,
        matching: Matching,
        rank: int,
        known: float,
    ) -> "_Probe":
        same = sites.species[places] == sites.species[place]
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        # The patch is spread over most of a long cell, lest a few of its layers pass for a crystal.
        stride = max(int(np.searchsorted(lengths, 0.4 * known)) // _PATCH[rank], 1)
        patch = places[same] if matching is Matching.SUBLATTICE else places
        patch = np.ascontiguousarray(patch[::stride][: _PATCH[rank]])
        tolerance = float(_TOLERANCE[rank] * lengths[_CLOSE_PACKED[rank]])
        tried = (lengths > 2 * tolerance) & (vectors[:, 0] > -tolerance)  # of t and −t, one will do
        tried &= same | (matching is Matching.POSITIONS)
        return cls(sites.lookup, vectors[tried], patch, matching, rank, tolerance)

    def lattice(self, further: float, known: float) -> tuple[LocalLattice | None, float]:
        """Return the lattice, if any, and the length up to which translations should be tried."""
        vectors, lengths = self.vectors, np.linalg.norm(self.vectors, axis=1)
        # One that just fails is kept, lest a longer one that just passes make a supercell.
        alike, worst = self.matching is not Matching.POSITIONS, _WORST[self.rank]
        test = self.patch, self.tolerance, alike, worst + _NEARLY
        misfits, passed, wanted, least = np.empty(0), np.empty(0, int), math.inf, 0.0
        while (done := len(misfits)) < (count := np.searchsorted(lengths, wanted)):
            batch = vectors[done : min(3 * done + 32, count)]
            misfits = np.append(misfits, try_translations(self.lookup, batch, *test))
            passed = np.flatnonzero(misfits <= worst)
            if len(first := self._independent(passed)) == self.rank:
                least = misfits[first].min()
                if misfits[first].max() <= least + _UNEVEN:
                    wanted = max(further * lengths[first[-1]], known)
        passed = passed[lengths[passed] < wanted]
        if len(best := self._independent(passed[np.argsort(misfits[passed])])) < self.rank:
            return None, wanted
        needed = misfits[best].max()
        allowed = min(_RIVAL * needed + _MARGIN, max(needed + _MARGIN, least + _UNEVEN))
        true = np.flatnonzero(misfits <= allowed)
        if len(basis := self._independent(true)) < self.rank:
            return None, wanted
        misfit = float(misfits[basis].max())
        rows, even = shortest_basis(vectors[basis]), bool(misfit <= least + _UNEVEN)
        return LocalLattice(rows, misfit, even, self.matching, self.tolerance), wanted

    def _independent(self, order: Offsets) -> list[int]:
        """Return the first vectors, in this `order`, that those before them do not span."""
        chosen: list[int] = []
        rest = self.vectors[order]
        while len(chosen) < self.rank <= len(rest):
            heights = np.einsum("ij,ij->i", rest, rest)
            first = int(np.argmax(heights > self.tolerance**2))
            if heights[first] <= self.tolerance**2:
                break
            chosen.append(order[first])
            rest = rest - np.outer(rest @ rest[first], rest[first] / heights[first])
        return chosen


def _is_film(vectors: Floats, spacing: float) -> bool:
    """Whether the particles about one lie in a thin slab."""
    offsets = vectors - vectors.mean(axis=0)
    normal = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
    return bool(np.ptp(offsets @ normal) < _FILM * spacing)


def _in_3d(vectors: Floats) -> Floats:
    padded = np.zeros((len(vectors), 3))
    padded[:, : vectors.shape[1]] = vectors
    return padded


def _periods(box: Box | None) -> tuple[Floats, Floats, Floats]:
    """Return the periodic edges, their reciprocal vectors, and the origin's product with those."""
    if box is None:
        return np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
    normals = np.linalg.inv(box.cell).T[list(box.periodic)].astype(np.float64)
    return _in_3d(box.cell[list(box.periodic)]), _in_3d(normals), normals @ box.origin
