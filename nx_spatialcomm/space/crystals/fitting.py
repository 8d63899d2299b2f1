"""Find the crystal of every grain, and how it lies.

To find a crystal from nothing is slow, and needs a large patch. So that is done once for each
phase, in its largest grain. The other grains only need that crystal to be turned until it fits,
which works in a few dozen atoms, and gives all the grains of a phase one name and one setting.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Labels, Nodes, Offsets
from .alignment import aligned_cells
from .atoms import BALL, FIT_RADIUS, Atoms, Surroundings, scattered
from .crystal import Crystal
from .folding import folded_crystal, repeating_share
from .lattice import has_symmetry

#: A grain of n atoms is measured at this many times √n of them. Fewer, the deepest, serve for a
#: rough fit, to judge a fit, and to start one from.
_PROBES, _ROUGHLY, _DEEPEST, _SEEDS = 6, 32, 12, 4
#: A sample can afford this many in all, shared among ten grains or more, which its
#: small, hot ones need.
_FEWEST_PROBES = 6000
#: More neighbours than this share of the most make a probe no deeper: a defect may be crowded.
_SURROUNDED = 0.85
#: Shares of the neighbours that lie on sites. Chance gives 0.2 to 0.3, and the wrong stacking of
#: close-packed layers 0.6. A crystal needs the first; below the second, a better one is sought.
_FITS, _EXPLAINED = 0.65, 0.88
#: A crystal loses score if its sites seem less full than this. Its cells bear this much strain.
_FILLED, _STRAIN = 0.85, 0.1
#: A further crystal must fit a grain so much better to take it.
_BETTER = 0.04
#: The search ends after so many grains in a row that hold no further crystal.
_PATIENCE = 6
#: The grains of one phase differ in the species of less than this share of their atoms.
_COMPOSITION = 0.08
#: A grain's crystal is sought in so many patches of so many atoms, as one may lie on a fault.
_PATCHES, _PATCH = 6, 2500
#: The share of a true crystal's translations that may end just outside its grain.
_AT_SURFACE = 0.1
#: A cell of more sites than this, with no symmetry at all, is hardly a crystal's own.
_LARGE_CELL = 24


class Fit(NamedTuple):
    crystals: list[Crystal]
    #: Each grain's crystal, or −1.
    phases: Labels
    #: The basis of that crystal as it lies in each grain.
    cells: Floats


class _Probes(NamedTuple):
    """Atoms of each grain in turn, the deepest first, with their neighbours in that grain."""

    around: Surroundings
    atoms: Nodes
    starts: Offsets
    #: Of each grain.
    spacings: Floats

    @classmethod
    def of(cls, atoms: Atoms, groups: list[Nodes]) -> "_Probes":
        counts = np.ceil(_PROBES * np.sqrt([len(group) for group in groups])).astype(np.int64)
        probes = np.concatenate(
            scattered(groups, counts.clip(_FEWEST_PROBES // max(len(groups), 10)))
        )
        dimensions = atoms.dimensions
        radius = FIT_RADIUS[dimensions] * atoms.spacings.max()
        around, totals = atoms.around(probes, radius)
        # Deep is where the grain is on all sides, and nothing else is.
        grains, own = atoms.grains[probes], around.counts(probes)
        starts = np.append(0, np.cumsum(np.bincount(grains)))
        enough = _SURROUNDED * np.maximum.reduceat(own, starts[:-1])
        depths = np.minimum(own, enough[grains]) - 3 * (totals[probes] - own)
        probes = probes[np.lexsort((-depths, grains))]
        deepest = np.minimum(starts[:-1, None] + np.arange(_SEEDS), starts[1:, None] - 1)
        crowding = totals[probes[deepest]].max(axis=1) + 1
        return cls(
            around, probes, starts, radius * (BALL[dimensions] / crowding) ** (1 / dimensions)
        )

    def first(self, grains: Nodes, most: int | None = None) -> tuple[Nodes, Nodes]:
        """Return the first probes of `grains`, which may repeat, and which of those each is of."""
        counts = np.minimum(np.diff(self.starts)[grains], most or len(self.atoms))
        which = np.repeat(np.arange(len(grains), dtype=np.int32), counts)
        ranks = np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
        return self.atoms[self.starts[grains][which] + ranks], which

    def firmest(self, crystal: Crystal, grains: Nodes, most: int) -> tuple[Nodes, Nodes]:
        """Like `first`, but pass over atoms of a species that strays from its sites."""
        atoms, which = self.first(grains, most if crystal.firm.all() else 4 * most + _ROUGHLY)
        order = np.lexsort((~crystal.firm[self.around.species[atoms]], which))
        kept = order[np.arange(len(which)) - np.searchsorted(which, which) < most]
        return atoms[kept], which[kept]

    def scores(self, crystal: Crystal, grains: Nodes, cells: Floats) -> Floats:
        """Return the share of the deepest probes' neighbours that each cell puts on sites."""
        atoms, which = self.firmest(crystal, grains, _DEEPEST)
        _, seen, missed, _ = crystal.match(self.around, atoms, cells, which, recentre=True)
        # A few neighbours fit anything, so each score starts with some that miss.
        shares = np.bincount(which, seen - missed) / (np.bincount(which, seen) + 10)
        # So do sites to spare, as diamond has for fcc: then any other crystal is better.
        filled = (crystal.spacing / self.spacings[grains]) ** crystal.dimensions
        return np.asarray(
            shares - (shares - _FITS).clip(0) * (1 - (filled / _FILLED).clip(0, 1) ** 2)
        )

    def refined(
        self, crystal: Crystal, grains: Nodes, cells: Floats, most: int | None = None
    ) -> tuple[Floats, Crystal]:
        """Fit cells and sites to the first probes of each grain, but for those at a defect."""
        atoms, which = self.first(grains, most)
        match = crystal.match(self.around, atoms, cells, which)
        sound = match.shares >= _FITS
        return crystal.refit(self.around, atoms[sound], cells, which[sound], match.sites[sound])

    def aligned(self, crystal: Crystal, grains: Nodes) -> Floats:
        """Return the cell of the crystal that roughly fits each of `grains`."""
        cells = aligned_cells(crystal, self.around, self.firmest(crystal, grains, 1)[0])
        # One start is enough unless it lay at a defect.
        if len(poor := np.flatnonzero(self.scores(crystal, grains, cells) < _EXPLAINED)):
            seeds, which = self.firmest(crystal, grains[poor], _SEEDS)
            trials = aligned_cells(crystal, self.around, seeds)
            best = np.lexsort((-self.scores(crystal, grains[poor][which], trials), which))
            cells[poor] = trials[best[np.diff(which, prepend=-1) > 0]]
        cells = self.refined(crystal, grains, cells, _ROUGHLY)[0]
        # A lattice that is nearly of a higher symmetry, as indium's is, also fits on its side.
        if len(doubtful := np.flatnonzero(crystal.strains(cells) > _STRAIN / 2)):
            own, others = cells[doubtful], crystal.least_strained(cells[doubtful])
            before, after = (self.scores(crystal, grains[doubtful], c) for c in (own, others))
            relaxed = crystal.strains(others) < crystal.strains(own) / 2
            righted = relaxed & (after > before - _BETTER)
            cells[doubtful[righted]] = others[righted]
        return _within_strain(crystal, cells)


def _within_strain(crystal: Crystal, cells: Floats) -> Floats:
    """Too strained a cell is another lattice, as bcc is of fcc, or the noise of a tiny grain."""
    strained = crystal.strains(cells) > _STRAIN
    return np.where(strained[:, None, None], crystal.unstrained(cells), cells)


def fit_crystals(atoms: Atoms) -> Fit:
    groups = atoms.members()
    probes = _Probes.of(atoms, groups)
    species_count = atoms.species_count
    counts = np.array([np.bincount(atoms.species[g], minlength=species_count) for g in groups])
    sizes = counts.sum(axis=1)
    compositions = counts / sizes[:, None]

    fit = Fit([], np.full(len(groups), -1, np.int32), np.tile(np.eye(3), (len(groups), 1, 1)))
    scores, untried, failures = np.zeros(len(groups)), np.ones(len(groups), bool), 0
    while (waiting := untried & (scores < _EXPLAINED)).any() and failures < _PATIENCE:
        source = int(np.argmax(waiting * sizes * (1 - scores) ** 2))
        untried[source], failures = False, failures + 1
        least = max(scores[source] + _BETTER, _FITS)
        if (crystal := _crystal_of(source, atoms, probes, least)) is None:
            continue
        # A crystal also fits the same one with its species more ordered, as Ni does Ni₃Al.
        foreign = abs(compositions - compositions[source]).sum(axis=1) / 2
        alike = foreign <= _COMPOSITION + sizes**-0.5
        grains = np.flatnonzero(alike & (scores < _EXPLAINED)).astype(np.int32)
        cells = probes.aligned(crystal, grains)
        cells[grains == source] = crystal.basis
        fitted = probes.scores(crystal, grains, cells)
        if (taken := fitted >= np.maximum(scores[grains] + _BETTER, _FITS)).any():
            grains, failures = grains[taken], 0
            # Strain moves the sites of each grain in its own way, so all of them have a say.
            cells, crystal = probes.refined(crystal, grains, cells[taken])
            fit.phases[grains], scores[grains] = len(fit.crystals), fitted[taken]
            fit.cells[grains] = _within_strain(crystal, cells)
            fit.crystals.append(crystal)
    return fit


def _crystal_of(grain: int, atoms: Atoms, probes: _Probes, least: float) -> Crystal | None:
    """Find the crystal in a grain, if it has one that scores the `least`."""
    itself, inside, best = np.array([grain], np.int32), np.flatnonzero(atoms.grains == grain), None
    for centre in probes.first(itself, _PATCHES)[0]:
        crystal, score = _crystal_near(centre, inside, atoms, probes)
        if score >= least:
            best, least = crystal, score + _BETTER
        if score >= _EXPLAINED:
            break
    return best


def _crystal_near(
    centre: int, inside: Offsets, atoms: Atoms, probes: _Probes
) -> tuple[Crystal | None, float]:
    """Return the crystal of a patch of the atoms `inside` a grain, and its score in that grain."""
    grain, offsets = atoms.grains[[centre]], atoms.points[inside] - atoms.points[centre]
    patch = np.argsort(np.einsum("ij,ij->i", offsets, offsets))[:_PATCH]
    # The mean of the nearest atoms lies further from any surface.
    offsets = offsets[patch] - offsets[patch[: _PATCH // 8]].mean(axis=0)
    order = np.argsort(np.einsum("ij,ij->i", offsets, offsets))
    points, species = offsets[order, : atoms.dimensions], atoms.species[inside[patch[order]]]

    def fitted(repeating: Labels) -> tuple[Crystal | None, float]:
        if (crystal := folded_crystal(points, species, atoms.species_count, repeating)) is None:
            return None, 0.0
        for _ in range(2):
            cells, crystal = probes.refined(crystal, grain, crystal.basis[None], 2 * _ROUGHLY)
            crystal = replace(crystal, basis=cells[0])
        score = probes.scores(crystal, grain, cells)[0]
        # A long cell has a site for every short run of faults, so it must also be seen to repeat.
        longest = np.linalg.norm(crystal.basis[: atoms.dimensions], axis=1).max()
        if longest > FIT_RADIUS[atoms.dimensions] * crystal.spacing:
            deep = np.searchsorted(inside, probes.firmest(crystal, grain, 4 * _ROUGHLY)[0]).astype(
                np.int32
            )
            score = min(
                score, _AT_SURFACE + repeating_share(crystal, probes.around.points[inside], deep)
            )
        return crystal, score

    whole, score = fitted(species)
    if whole and len(whole.sites) > _LARGE_CELL and not has_symmetry(whole.basis, *whole.motif):
        # This is disorder that was tiled to make the sample: the protons of ice, or a random alloy.
        counts = np.bincount(species)
        rarest = species == np.argmin(np.where(counts, counts, _PATCH))
        for repeating in (np.zeros_like(species), rarest.astype(np.int32) - 1):
            average, its_score = fitted(repeating)
            if average and its_score >= _EXPLAINED and 2 * len(average.sites) <= len(whole.sites):
                return average, its_score
    return whole, score
