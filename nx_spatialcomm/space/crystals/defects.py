"""Mark each atom as part of its grain's lattice, of a fault within the grain, or of a boundary."""

import numpy as np
from numpy.typing import NDArray

from ..._kernels import domains
from ...core.arrays import Flags, Nodes
from .atoms import Atoms
from .fitting import Fit

MARKS = ("lattice", "fault", "boundary")
#: A stacking fault moves three of the twelve nearest atoms off their sites, and heat seldom two.
_MISPLACED = 2
#: An atom with less than this share of the usual neighbours is at a free surface.
_SURFACE = 0.7
#: A boundary's disorder reaches so many neighbours past the atoms that touch the other side.
_DEPTH = 1


def mark_defects(atoms: Atoms, fit: Fit) -> NDArray[np.int32]:
    """Return each atom's place in `MARKS`. One that is in no crystal is of a boundary."""
    marks = np.full(len(atoms.places), MARKS.index("boundary"), np.int32)
    if not fit.crystals:
        return marks
    around = atoms.around_all(max(crystal.shell * crystal.spacing for crystal in fit.crystals))
    phases = np.full(len(atoms.points), -1, np.int32)
    phases[atoms.places] = np.append(fit.phases, -1)[atoms.grains[atoms.places]]
    sound, loose, inside = np.zeros((3, len(phases)), bool)
    domains.mark_interior(range(len(phases)), around.indptr, around.indices, atoms.grains, inside)
    for phase, crystal in enumerate(fit.crystals):
        rows = _nodes(phases == phase)
        match = crystal.match(
            around, rows, fit.cells, atoms.grains[rows], radius=crystal.shell, recentre=True
        )
        sound[rows] = (match.missed < _MISPLACED) & (match.sites >= 0)
        loose[rows] = ~crystal.firm[atoms.species[rows]]
        if sound[rows].any():
            counts = around.counts(rows)
            inside[rows] &= counts >= _SURFACE * counts[sound[rows]].mean()
    inside &= phases >= 0
    sound, inside = atoms.with_their_images(sound), atoms.with_their_images(inside)
    # A species that wanders cannot be judged by itself, so it goes by the firm atoms around it.
    loose = atoms.with_their_images(loose)
    unsound = domains.near(around.indptr, around.indices, ~sound & ~loose, _nodes(loose), 1)
    sound = ~atoms.with_their_images(unsound)
    deeper = _nodes(~sound & inside)
    boundary = domains.near(around.indptr, around.indices, ~sound & ~inside, deeper, _DEPTH)
    return np.where(sound, 0, 1 + boundary)[atoms.places].astype(np.int32)


def _nodes(flags: Flags) -> Nodes:
    return np.flatnonzero(flags).astype(np.int32)
