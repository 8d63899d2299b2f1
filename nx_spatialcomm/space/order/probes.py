"""Choose the bonds by which a sample's orientations are read: its first shells, or translations.

The first shell is quickest, and sees crystals of a few dozen particles. It stands for the lattice
where all sites are alike and no orientation passes for another. Probes look for any other crystal.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from ..._kernels import domains
from ...core.arrays import Labels
from ..geometry import Geometry
from ..translations import LONGEST, NEAR, LocalLattice, Scope, Sites
from .bonds import Shells
from .field import OrderField
from .floods import FURTHER, Floods
from .lattice_order import lattice_order

#: So many probes of each kind seek a large cell, which is slow and belongs to a large crystal.
_THOROUGH = 3
#: For each kind of probe: the fewest, how many particles get one more, and the most.
_ANYWHERE, _ORDERED, _DISORDERED = (3, math.inf, 3), (7, 100_000, 300), (4, 400, 300)
_LAST = 0, 100, 60
#: Translations whose lengths differ by less than this share may be equal ones, strained.
_STRAIN = 0.1
#: The least size, in 2D and 3D, of a crystal for which translations are used.
_SMALLEST = {2: 100, 3: 250}
_CONFIRMATIONS = 8


def crystal_field(geometry: Geometry, species: Labels | None, workers: int | None) -> OrderField:
    """Return a field in which every crystal of the sample is ordered."""
    probes = _Probes(Shells.first(geometry, species, workers), workers)
    if (found := probes.misread_crystal()) is None:
        return probes.field
    geometry, spacing = probes.shells.geometry, probes.sites.spacing
    del probes
    floods = Floods(Sites.of(geometry.points, geometry.box, species, spacing / 2))
    row, lattice = found
    floods.fill(floods.sites.places[row], lattice)
    return lattice_order(geometry, floods, workers)


class _Probes:
    def __init__(self, shells: Shells, workers: int | None) -> None:
        self.shells, self.sites, self.workers = shells, shells.sites, workers
        self.rng = np.random.default_rng(0)
        #: Whether a crystal that the first shells do read has been found.
        self.explained = False

    @cached_property
    def field(self) -> OrderField:
        """That of the first shells, which most compounds never need."""
        return OrderField.of_shells(self.shells, self.workers)

    def misread_crystal(self) -> tuple[int, LocalLattice] | None:
        """Return a row and the lattice there, if the first shells misread some crystal."""
        sites, floods = self.sites, None
        for place, longest in self._probes():
            if floods and floods.state.owners[place] >= 0:
                continue
            if not (lattice := sites.lattice_at(sites.rows[place], Scope(longest, FURTHER))):
                continue
            if self._reads(place, lattice):
                self.explained |= lattice.even
                continue
            floods = floods or Floods(sites)
            place, lattice = floods.surest(place, lattice)
            enough = min(_SMALLEST[len(lattice.basis)], len(sites.rows) // 2)
            if floods.add(place, lattice, enough) >= enough and self._confirms(floods):
                return int(sites.rows[place]), lattice
        return None

    def _probes(self) -> Iterator[tuple[int, float]]:
        """Yield the places to probe, each with the longest translation to seek there."""

        def among(places: Labels, numbers: tuple[int, float, int]) -> Iterator[tuple[int, float]]:
            fewest, particles, most = numbers
            count = min(fewest + int(len(places) / particles), most, len(places))
            for rank, place in enumerate(self.rng.choice(places, count, replace=False).tolist()):
                yield place, LONGEST if rank < _THOROUGH else NEAR

        yield from among(self.sites.places, _ANYWHERE)
        shell, ordered = self.field.shell, self.field.ordered
        yield from among(np.flatnonzero(ordered).astype(np.int32), _ORDERED)
        # Boundaries are disordered too, but thin.
        loose = np.flatnonzero(~ordered).astype(np.int32)
        yield from among(loose[~domains.near(*shell[:2], ordered, loose, 2)[loose]], _DISORDERED)
        # A long cell shows only deep in a grain, so a sample with no crystal yet gets more tries.
        for place, _ in among(self.sites.places, _LAST):
            if not self.explained:
                yield place, LONGEST

    def _confirms(self, floods: Floods) -> bool:
        """Whether more probes agree that the latest flood is misread. One can err by noise."""
        state, volume, same, read = floods.state, floods.lattices[-1].volume, 0, 0
        inside = np.flatnonzero(state.fits & (state.owners == state.count - 1))
        for place in self.rng.choice(inside, _CONFIRMATIONS).tolist():
            if lattice := floods.probe(place):
                if self._reads(place, lattice):
                    read += lattice.even
                else:
                    same += math.isclose(lattice.volume, volume, rel_tol=2 * _STRAIN)
        return same > 2 * read

    def _reads(self, place: int, lattice: LocalLattice) -> bool:
        """Whether the first shells about a particle tell the orientation of the lattice there."""
        sites, basis, rank = self.sites, lattice.basis, len(lattice.basis)
        radius = 2 * sites.spacing
        rows, vectors = sites.around(sites.rows[place], radius)
        if (
            rank < sites.dimensions
        ):  # another wall of a tube, or layer of a stack, is another crystal
            rows = rows[abs(vectors @ np.cross(*basis)) < lattice.volume * sites.spacing / 2]
        # An inversion takes either of two sites in a cell to the other, and bond order is even.
        ball = math.pi * radius**2 if rank == 2 else 4 / 3 * math.pi * radius**3
        if (in_cell := len(rows) * lattice.volume / ball) > 2.6:
            return False
        # In a lattice of less symmetry than the vector's, different orientations look the same.
        lengths = np.linalg.norm(np.array(list(product((-1, 0, 1), repeat=rank))) @ basis, axis=1)
        shortest = np.count_nonzero(lengths <= (1 + _STRAIN) * lengths[lengths > 0].min()) - 1
        if (
            shortest < 6 if rank == 3 else shortest != self.field.fold
        ) or rank != self.field.dimensions:
            return False
        # A phase of another spacing loses bonds to the sample's one cutoff, or gains too many.
        places, starts = sites.places[rows], self.field.shell.indptr
        cut_short = (
            in_cell < 1.4 and np.median(starts[places + 1] - starts[places]) < 0.9 * shortest
        )
        return bool(not cut_short and self.field.ordered[places].mean() > 0.5)
