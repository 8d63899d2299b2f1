"""Turn a known crystal so that it fits around an atom.

Two bonds of the atom fix a rotation, once it is known which two of the crystal they are. Every
pair of the right lengths and angle is tried.
"""

import numpy as np

from ...core.arrays import Floats, Nodes
from .atoms import Surroundings
from .crystal import Crystal

#: The two bonds are the shortest that are at least this many spacings long, and so far out of line.
_SHORTEST, _LEAST_SINE = 0.75, 0.7
#: In spacings: the longest bond that they can be, and how far their triangle may be from its match.
_LONGEST, _MISMATCH = 2.0, 0.25
#: A rotation from two bonds is rough, so it is judged by the neighbours within so many spacings.
_NEAR = {2: 2.4, 3: 1.95}
_COMPARISONS_AT_ONCE = 2_000_000


def aligned_cells(crystal: Crystal, around: Surroundings, seeds: Nodes) -> Floats:
    """Return the crystal's basis as it best fits around each of the atoms `seeds`."""
    sites, ideal = _bond_pairs(crystal)
    real = _two_bonds(around.bonds(seeds, crystal.firm), crystal.spacing)
    ideal_sides, real_sides = _sides(ideal), _sides(real)
    cells = np.tile(crystal.basis, (len(seeds), 1, 1))
    chosen = np.full(len(seeds), -1, np.int32)
    step = _COMPARISONS_AT_ONCE // max(len(sites), 1) + 1
    for start in range(0, len(seeds), step):
        rows = slice(start, start + step)
        possible = crystal.hosts[sites].T[around.species[seeds[rows]]]
        for ours, theirs in zip(real_sides[rows].T, ideal_sides.T, strict=True):
            possible &= abs(ours[:, None] - theirs) <= _MISMATCH * crystal.spacing
        seed, pair = np.nonzero(possible)
        seed += start
        in_axes, axes = crystal.basis @ _axes(ideal[pair]).mT, _axes(real)[seed]
        trials = in_axes @ axes
        if crystal.dimensions == 3:  # a grain may be the mirror image of the one that was folded
            mirrored = (in_axes * [1, 1, -1]) @ axes
            trials, seed, pair = np.r_[trials, mirrored], np.r_[seed, seed], np.r_[pair, pair]
        each = np.arange(len(seed), dtype=np.int32)
        # Where some species stray, few neighbours are left, and all are needed.
        near = _NEAR[crystal.dimensions] if crystal.firm.all() else None
        misfits = crystal.match(around, seeds[seed], trials, each, sites[pair], near).misfits
        order = np.lexsort((misfits, seed))
        best = order[np.diff(seed[order], prepend=-1) > 0]
        cells[seed[best]], chosen[seed[best]] = trials[best], sites[pair[best]]
    for _ in range(2):
        each = np.arange(len(seeds), dtype=np.int32)
        cells = crystal.unstrained(crystal.refit(around, seeds, cells, each, chosen)[0])
    return cells


def _bond_pairs(crystal: Crystal) -> tuple[Nodes, Floats]:
    """Return the pairs of short bonds that start at one site and are not in line, and the site."""
    sites, pairs = [], []
    for site, place in enumerate(crystal.sites):
        bonds = crystal.bonds(place, _LONGEST * crystal.spacing)
        first, second = np.nonzero(_sines(bonds[:, None], bonds) > _LEAST_SINE / 2)
        pairs.append(np.stack([bonds[first], bonds[second]], axis=1))
        sites.append(np.full(len(first), site, np.int32))
    return np.concatenate(sites), np.concatenate(pairs)


def _two_bonds(bonds: Floats, spacing: float) -> Floats:
    """Return two short ones of each row of bonds, or NaN if it has no such two."""
    rows, lengths = np.arange(len(bonds)), np.linalg.norm(bonds, axis=2)
    lengths = np.where(lengths >= _SHORTEST * spacing, lengths, np.inf)
    first = bonds[rows, lengths.argmin(axis=1)]
    with np.errstate(invalid="ignore"):
        lengths = np.where(_sines(first[:, None], bonds) >= _LEAST_SINE, lengths, np.inf)
    pairs = np.stack([first, bonds[rows, lengths.argmin(axis=1)]], axis=1)
    return np.where(np.isfinite(lengths.min(axis=1))[:, None, None], pairs, np.nan)


def _sines(a: Floats, b: Floats) -> Floats:
    cosines = (a * b).sum(axis=-1) ** 2 / ((a * a).sum(axis=-1) * (b * b).sum(axis=-1))
    return np.asarray(np.sqrt(abs(1 - cosines)))


def _sides(pairs: Floats) -> Floats:
    a, b = pairs[:, 0], pairs[:, 1]
    return np.asarray(np.linalg.norm([a, b, a - b], axis=2).T)


def _axes(pairs: Floats) -> Floats:
    """Return rows at right angles: between the two bonds, across them, and out of their plane."""
    a, b = (pairs / np.linalg.norm(pairs, axis=2, keepdims=True)).transpose(1, 0, 2)
    axes = np.stack([a + b, a - b, np.cross(a + b, a - b)], axis=1)
    return np.asarray(axes / np.linalg.norm(axes, axis=2, keepdims=True))
