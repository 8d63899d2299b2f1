"""A crystal as a basis with sites, and how well it matches the neighbours of an atom."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from ..._kernels.sites import Matcher
from ...core import tasks
from ...core.arrays import Flags, Floats, Labels, Nodes
from .atoms import FIT_RADIUS, Surroundings
from .lattice import polar_turns

#: How far from its site an atom may stray, in spacings, in 2D and 3D. That is four times what
#: heat does to a bond near melting, and half of what a stacking fault does.
_TOLERANCE = {2: 0.3, 3: 0.35}
#: Sites are of one kind if less than this share of their atoms differ in species.
_SAME_KIND = 0.3
#: A species belongs on each kind of site where it is this share as common as on its favourite.
_AT_HOME = 0.2
#: The width of the voxels that say which site is nearest, in spacings.
_VOXEL = 0.15
#: Edges that differ by less than this share may be mistaken for each other.
_NEARLY = 0.15
#: Keeps a cell as it was along any direction in which no bond was seen.
_RIDGE = 1e-3
_TRIALS_PER_TASK, _MOST_TASKS = 10_000, 128

Result = TypeVar("Result")


class Match(NamedTuple):
    """For each trial: the site that suits the atom, its neighbours, and those on no site."""

    sites: Nodes
    seen: Nodes
    missed: Nodes
    #: The sum of their squared errors, in units of the tolerance, with 1 for each that is missed.
    misfits: Floats

    @property
    def shares(self) -> Floats:
        """The share of the neighbours that are on sites."""
        return np.asarray((self.seen - self.missed) / np.maximum(self.seen, 1))


@dataclass(frozen=True)
class Crystal:
    #: The primitive edges, as rows. In 2D the third is a unit vector along z.
    basis: Floats
    #: In units of the basis.
    sites: Floats
    #: For each site, how many atoms of each species were seen on it.
    census: Floats
    #: Whether each species keeps to its sites. One that does not, as the protons of ice, is not
    #: matched, and plays no part in the symmetry.
    firm: Flags
    dimensions: int

    @cached_property
    def spacing(self) -> float:
        return float((abs(np.linalg.det(self.basis)) / len(self.sites)) ** (1 / self.dimensions))

    @property
    def atom_count(self) -> int:
        """That of a cell. In a sheet seen from above, several atoms may share a site."""
        if self.dimensions == 3 or not self.firm.all():
            return len(self.sites)
        counts = self.census.sum(axis=1)
        return int(np.rint(counts / counts.min()).sum())

    @property
    def tolerance(self) -> float:
        return _TOLERANCE[self.dimensions] * self.spacing

    @cached_property
    def kinds(self) -> Labels:
        """Number the sites by what they hold, so that all those of a random alloy are alike."""
        shares = self.census / np.maximum(self.census.sum(axis=1, keepdims=True), 1)
        alike = abs(shares[:, None] - shares).sum(axis=2) / 2 < _SAME_KIND
        return np.unique(alike.argmax(axis=1), return_inverse=True)[1].astype(np.int32)

    @cached_property
    def motif(self) -> tuple[Floats, Labels]:
        """The sites of the firm species, and their kinds."""
        kept = self.firm[self.census.argmax(axis=1)]
        return self.sites[kept], self.kinds[kept]

    @cached_property
    def hosts(self) -> Flags:
        """Whether each site may hold each species. One that was never seen may be anywhere."""
        counts = (self.kinds[:, None] == self.kinds) @ self.census
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return np.asarray(shares >= _AT_HOME * shares.max(axis=0))

    @cached_property
    def nearest(self) -> Nodes:
        """The nearest site to each voxel of the cell."""
        shape = np.ceil(np.linalg.norm(self.basis, axis=1) / (_VOXEL * self.spacing)).astype(int)
        shape[self.dimensions :] = 1
        centres = (np.indices(tuple(shape)).reshape(3, -1).T + 0.5) / shape
        centres[:, self.dimensions :] = 0
        least, nearest = np.full(len(centres), np.inf), np.zeros(len(centres), np.int32)
        for number, site in enumerate(self.sites):
            offsets = nearest_image(centres - site) @ self.basis
            squares = np.einsum("ij,ij->i", offsets, offsets)
            nearest[squares < least] = number
            least = np.minimum(least, squares)
        return nearest.reshape(shape)

    @cached_property
    def shell(self) -> float:
        """The radius, in spacings, that holds a close-packed shell of neighbours, hot or not."""
        count = max(6 * (self.dimensions - 1) * len(self.motif[0]) // len(self.sites), 3)
        radius = FIT_RADIUS[self.dimensions] * self.spacing
        lengths = (np.linalg.norm(self.bonds(site, radius), axis=1) for site in self.motif[0])
        last = np.median([np.sort(each)[:count].max(initial=0) for each in lengths])
        return float(last + 0.7 * self.tolerance) / self.spacing

    def bonds(self, site: Floats, radius: float) -> Floats:
        """Return the vectors from a site to all firm ones within `radius`."""
        reach = np.ceil(radius * np.linalg.norm(np.linalg.inv(self.basis), axis=0) + 0.5)
        reach[self.dimensions :] = 0
        cells = np.indices(tuple(2 * reach.astype(int) + 1)).reshape(3, -1).T - reach
        steps = (cells[:, None] + nearest_image(self.motif[0] - site)).reshape(-1, 3)
        lengths = np.linalg.norm(bonds := steps @ self.basis, axis=1)
        return np.asarray(bonds[(lengths > 0) & (lengths <= radius)])

    def match(
        self,
        around: Surroundings,
        atoms: Nodes,
        cells: Floats,
        which: Nodes,
        sites: Nodes | None = None,
        radius: float | None = None,
        recentre: bool = False,
    ) -> Match:
        """Lay ``cells[which]`` over `atoms`, with each on its one of the `sites`, or on any."""
        sites = np.full(len(atoms), -1, np.int32) if sites is None else sites.copy()
        radius = self.spacing * (radius or FIT_RADIUS[self.dimensions])
        matcher, inverses = Matcher(self, around), _inverses(cells)
        parts = _in_threads(
            lambda rows: matcher.match(
                atoms[rows], which[rows], inverses, radius, sites[rows], recentre
            ),
            len(atoms),
            around.workers,
        )
        return Match(sites, *map(np.concatenate, zip(*parts, strict=True)))

    def refit(
        self, around: Surroundings, atoms: Nodes, cells: Floats, which: Nodes, sites: Nodes
    ) -> "tuple[Floats, Crystal]":
        """Return the cells, and the crystal with the sites, that best fit the matched `atoms`."""
        radius, known = self.spacing * FIT_RADIUS[self.dimensions], sites >= 0
        atoms, which, sites = atoms[known], which[known], sites[known]
        matcher, inverses = Matcher(self, around), _inverses(cells)
        parts = _in_threads(
            lambda rows: matcher.sum_bonds(atoms[rows], which[rows], inverses, radius, sites[rows]),
            len(atoms),
            around.workers,
        )
        bonds, errors, shifts, census = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        cells = cells + np.linalg.solve(bonds + _RIDGE * np.eye(3), errors) @ cells
        shifts /= np.maximum(census.sum(axis=1, keepdims=True), 1)
        return cells, replace(self, sites=self.sites + shifts, census=self.census + census)

    def unstrained(self, cells: Floats) -> Floats:
        """Return the crystal's own basis, turned as each of `cells` is."""
        return self.basis @ polar_turns(self.basis, cells)

    def strains(self, cells: Floats) -> Floats:
        """Return how much each cell's greatest stretch exceeds its least, as a share."""
        size = self.dimensions
        stretches = np.linalg.svdvals(np.linalg.solve(self.basis, cells)[..., :size, :size])
        return np.asarray(stretches[..., 0] / stretches[..., -1] - 1)

    def least_strained(self, cells: Floats) -> Floats:
        """Return, for each cell, the basis of the same lattice that is most like the crystal's."""
        steps = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0
        ratios = (
            np.linalg.norm(steps @ self.basis, axis=1) / np.linalg.norm(self.basis, axis=1)[:, None]
        )
        rows = [steps[abs(row - 1) < _NEARLY] for row in ratios]
        if self.dimensions == 2:
            rows = [*(row[row[:, 2] == 0] for row in rows[:2]), np.eye(3)[2:]]
        changes = np.array(list(product(*rows)))
        changes = changes[abs(np.linalg.det(changes)).round() == 1]
        others = changes[self.strains(changes @ self.basis) < 2 * _NEARLY] @ cells[:, None]
        return np.asarray(others[np.arange(len(cells)), self.strains(others).argmin(axis=1)])


def _in_threads(task: Callable[[slice], Result], count: int, workers: int | None) -> list[Result]:
    """The shares do not depend on the number of threads, so neither do sums over them."""
    step = max(_TRIALS_PER_TASK, count // _MOST_TASKS)
    shares = [slice(start, start + step) for start in range(0, max(count, 1), step)]
    return tasks.run_each(
        lambda rows, _: task(rows), shares, work=5 * min(step, count), workers=workers
    )


def _inverses(cells: Floats) -> Floats:
    return np.ascontiguousarray(np.linalg.inv(cells), np.float64)


def nearest_image(fractions: Floats) -> Floats:
    """Take whole cells off differences that are in units of the basis."""
    return fractions - np.rint(fractions)
