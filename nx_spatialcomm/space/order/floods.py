"""Spread each lattice that is found over the particles that lie in it.

A flood starts at a particle with the translations found there, and measures them again at each
particle that it reaches. So it follows a bent crystal and crosses a low-angle boundary, but stops
at any other. Its cost for each particle does not depend on the size of the unit cell.
"""

import math

import numpy as np

from ..._kernels import translations
from ...core import tasks
from ..translations import LONGEST, NEAR, LocalLattice, Matching, Scope, Sites

#: A cell that nearly repeats gives the orientation as well as a far larger one, and nearer to a
#: boundary. So truer translations are sought up to this multiple only.
FURTHER = 1.6
#: A lattice is taken from the best of so many particles about its seed. One at the edge of a grain
#: can miss a translation, or take for one a vector that only nearly is.
_SECOND_OPINIONS = 4
#: A cell whose volume is within this share of one that was so chosen needs none.
_SAME_CELL = 0.08
#: A flood's tolerance, over the root mean square of what its seed's patch was off by.
_TOLERANCE = 2.2
#: As a share of the probe's tolerance, it is never below the first of these. Below the second,
#: chance fits are so rare that a particle needs steps to one side only, as at a grain's very edge.
_TIGHTEST, _TIGHT = 0.5, 0.7
#: The neighbours that hold any crystal together, even across the gap between graphite's layers.
_JOINED = {2: 8, 3: 16}
#: One particle in so many is tried as a seed, where no flood has been.
_SEED_SPACING = 12
#: A flood holds a place if this share of the particles about it fit.
_HELD = 0.45
#: One seed in so many seeks any lattice at all, and seeding ends once so many have failed in a row.
_THOROUGH, _PATIENCE = 16, 400


class Floods:
    """The floods of one sample. Particles are named by their places in `sites`."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self.state = translations.Floods(sites.lookup)
        self.lattices: list[LocalLattice] = []
        #: For each, the distance within which its particles are neighbours.
        self.cutoffs: list[float] = []
        #: The longest translation so far.
        self.known = 0.0
        self.matchings: set[Matching] = set()

    def probe(self, place: int, thorough: bool = True) -> LocalLattice | None:
        """Seek any lattice if `thorough`, or else only one like those so far, which is quicker."""
        scope = Scope(LONGEST, FURTHER, 1.1 * self.known)
        if not thorough:
            longest = min(max(1.25 * self.known / self.sites.spacing, NEAR), LONGEST)
            matchings = tuple(matching for matching in Matching if matching in self.matchings)
            scope = scope._replace(longest=longest, matchings=matchings)
        return self.sites.lattice_at(self.sites.rows[place], scope)

    def add(self, place: int, lattice: LocalLattice, most: int | None = None) -> int:
        """Spread a lattice from a particle, and return how many it takes, up to about `most`."""
        sites, rank = self.sites, len(lattice.basis)
        cutoff = 1.02 * sites.distance_to(place, _JOINED[rank], sites.spacing)
        basis = np.pad(lattice.basis, [(0, 0), (0, 3 - sites.dimensions)])
        patch, _ = sites.around(sites.rows[place], 1.5 * sites.spacing)
        ends, offsets = sites.steps(patch, lattice.basis, lattice.tolerance)
        scatter = math.sqrt(np.square(offsets).sum() / max(np.count_nonzero(ends >= 0), 1))
        tightness = min(max(_TOLERANCE * scatter / lattice.tolerance, _TIGHTEST), 1)
        tolerance, misses = tightness * lattice.tolerance, 2 + (tightness < _TIGHT)
        species = (
            lattice.matching is not Matching.POSITIONS,
            lattice.matching is Matching.SUBLATTICE,
        )
        most = most or len(sites.rows)
        self.lattices.append(lattice)
        self.cutoffs.append(cutoff)
        self.matchings.add(lattice.matching)
        self.known = max(self.known, lattice.even * lattice.length)
        return tasks.run(
            lambda team: self.state.add(
                place, basis, tolerance, misses, cutoff, *species, most, team
            ),
            work=most / 10,
            workers=1,
        )

    def fill(self, seed: int, first: LocalLattice) -> None:
        """Flood every crystal of the sample, starting with the `first`, at `seed`."""
        count, failures, last_success = len(self.sites.rows), 0, 0
        volumes = [first.volume]
        self.add(seed, first)
        scattered = np.random.default_rng(0).choice(count, count // _SEED_SPACING, replace=False)
        for place in scattered.tolist():
            if self._taken(place):
                continue
            lattice = self.probe(place, failures % _THOROUGH == _THOROUGH - 1)
            if lattice and not (
                lattice.even and np.isclose(volumes, lattice.volume, _SAME_CELL).any()
            ):
                # A new cell at the edge of a flood is most often one that two twins share.
                if self.state.owners[place] >= 0:
                    lattice = None
                else:
                    place, lattice = self.surest(place, lattice)
                    volumes.append(lattice.volume)
            if lattice and self.add(place, lattice) > _SEED_SPACING:
                last_success = failures
            elif (failures := failures + 1) > last_success + _PATIENCE:
                break

    def _taken(self, place: int) -> bool:
        """Whether a flood holds the crystal here. One that only leaked into it fits few."""
        sites, state = self.sites, self.state
        if state.fits[place] or state.owners[place] < 0:
            return bool(state.fits[place])
        near, _ = sites.lookup.around(place, 1.5 * sites.spacing, 200)
        return bool(np.count_nonzero(state.fits[near]) > _HELD * len(near))

    def surest(self, place: int, lattice: LocalLattice) -> tuple[int, LocalLattice]:
        """Move from a seed towards where its lattice fits best."""
        sites, rng = self.sites, np.random.default_rng(place)
        for _ in range(_SECOND_OPINIONS):
            near, _ = sites.around(sites.rows[place], 2 * sites.spacing)
            row = int(rng.choice(near))
            if not self.state.fits[sites.places[row]]:
                other = self.probe(sites.places[row])
                if other and _doubt(other) < _doubt(lattice):
                    place, lattice = int(sites.places[row]), other
        return place, lattice


def _doubt(lattice: LocalLattice) -> tuple[bool, float]:
    """Near a boundary an ordered alloy may pass for a solid solution, which hides its variants."""
    return lattice.matching is not Matching.SPECIES, lattice.misfit
