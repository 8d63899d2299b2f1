"""From a field of orientations to grains: patches, their merging, and the seams between them.

Labels here run from 0 without gaps, with -1 for a particle that is in no patch or grain.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._kernels import domains
from ...core.arrays import Flags, Floats, Labels, Nodes
from ...potts import solver
from ...potts.hamiltonian import absolute_potts
from ...potts.merging import Regions, merge_in_rounds
from ...space.order import OrderField, over_rows

#: The γ of patches of some dozens of particles, which no low-angle boundary runs through.
_RESOLUTION = 0.004
#: Bonds that the patches' search may visit. A small sample gets a search so thorough that the seed
#: hardly matters, and a large one, in which no single patch matters, a draft.
_BUDGET = 400_000
_MOST_EFFORT = 8
#: The shares of `min_angle` up to which regions merge, round by round.
_STAGES = [step / 8 for step in range(1, 9)]
#: A border across which adjacent patches differ by less than this share of `min_angle` is no
#: boundary, however far the two sides bend away from each other.
_SMOOTH = 0.5
#: How much of a grain's order, in its direction, a particle needs to join it. The likest go first.
_LIKENESS, _CLOSE_LIKENESS = (0.8, 0.5), (0.9, 0.75)
#: A boundary distorts the lattice beside it by up to this angle.
_DISTORTION = math.radians(12)
#: In 2D and 3D, the power of a region's surface share with which that distortion fades.
_FADING = {2: 1.5, 3: 2}
#: The least that a grain has of particles, of ordered ones, and of ones away from its surface.
_SMALLEST = {2: 20, 3: 40}
_FEWEST_ORDERED, _ORDERED_SHARE = 6, 0.2
_INTERIOR_SHARE = 0.15
#: A region with a smaller interior share is a sheet.
_THIN = 0.25
#: A grain's borders are redrawn only if this share of it is left to give its orientation.
_LEFT_STANDING = 0.08
#: Disorder that goes deeper than this many bonds from a grain is a melt, not a boundary.
_SEAM_DEPTH = 3


def find_grains(
    field: OrderField, min_angle: float, min_size: int | None, seed: int, whole: int | None = None
) -> Labels:
    """Return each particle's grain. `min_angle` is in radians."""
    patches = _patches(field, seed, whole or len(field.places))
    search = _Search(field, patches >= 0, min_angle, seed)
    labels = search.merged(patches)
    labels = search.merged(search.regrown(labels, _sizes(labels) >= _FEWEST_ORDERED))
    # The thinnest fringes go first, so that a small grain among them is judged at its full size.
    interior = search.interior_shares(labels)
    labels = search.regrown(labels, (interior >= _THIN) | ~search.are_fringes(labels, interior))
    interior, sizes = search.interior_shares(labels), _sizes(labels)
    are_grains = (
        (sizes >= min(_SMALLEST[field.dimensions], min_size or math.inf))
        & (_sizes(labels, field.ordered) >= _ORDERED_SHARE * sizes)
        & (interior >= _INTERIOR_SHARE)
        & ~search.are_fringes(labels, interior)
    )
    labels = search.regrown(labels, are_grains)
    labels = search.redrawn(search.merged(search.grown(labels, ~search.melt(labels))))
    if min_size is not None:
        labels = search.grown(_only(labels, _sizes(labels) >= min_size), labels >= 0)
    return labels


def _patches(field: OrderField, seed: int, whole: int) -> Labels:
    """Solve the Potts model whose V is the misorientation of neighbours."""
    # At so low a γ, a repulsive bond costs next to what a missing one does, which needs no memory.
    model = absolute_potts(field.couplings(least=0), 1.0)
    effort = min(_BUDGET * len(field.places) // (whole * model.size), _MOST_EFFORT)
    mode = solver.Mode.FULL if effort else solver.Mode.DRAFT
    problem = solver.Problem(model, _RESOLUTION, max(effort, 1), mode=mode)
    labels = solver.search(problem, seed, workers=field.workers).labels
    return _only(labels, _sizes(labels) > 1)


@dataclass(frozen=True)
class _Search:
    field: OrderField
    #: The particles of surviving patches. They alone give orientations, which boundaries blur.
    core: Flags
    min_angle: float
    seed: int

    def merged(self, labels: Labels) -> Labels:
        """Merge adjacent regions of nearly one orientation, the nearest first."""
        regions = self._regions(labels)
        steps = regions.lengths * self._angles(regions)
        regions = regions._replace(borders=np.column_stack([regions.lengths, steps]))

        def affinities(regions: Regions, stage: float) -> Floats:
            steps = regions.borders[:, 1] / regions.lengths
            return stage - np.minimum(self._angles(regions), steps / _SMOOTH) / self.min_angle

        return _renamed(labels, merge_in_rounds(regions, affinities, _STAGES, self.seed)[1])

    def regrown(self, labels: Labels, kept: Flags) -> Labels:
        """Dissolve the regions not `kept`, and add to the rest the particles that resemble them."""
        labels = _only(labels, kept)
        self.core[labels < 0] = False
        return self.grown(labels, labels < 0, _LIKENESS)

    def redrawn(self, labels: Labels) -> Labels:
        """Clear both sides of each low-angle boundary, and let the two grains meet again.

        The lattice turns gradually there, so patches reach across. Such a boundary is ordered.
        """
        shell, ordered, interior = self.field.shell, self.field.ordered, self._interior(labels)
        band = domains.near(*shell[:2], ordered & ~interior, _nodes(ordered & interior), 1)
        can_spare = _sizes(labels, self.core & ~band) > _LEFT_STANDING * _sizes(labels)
        band &= np.append(can_spare, False).take(labels)
        self.core[band] = False
        cleared = np.where(band, -1, labels)
        return self.grown(cleared, band, (*_CLOSE_LIKENESS, -math.inf))

    def grown(
        self, labels: Labels, loose: Flags, likenesses: Sequence[float] = (-math.inf,)
    ) -> Labels:
        """Hand each of `loose` that a region can reach to the one that it resembles most."""
        sums = self.field.sums(labels, self.core)
        means = (sums[:, 1:] / np.maximum(sums[:, :1], 1)).astype(np.float32)
        labels, nodes = labels.copy(), _nodes(loose)
        for likeness in likenesses:
            nodes = nodes[labels[nodes] < 0]
            domains.grow(*self.field.shell[:2], labels, nodes, self.field.vectors, means, likeness)
        return labels

    def melt(self, labels: Labels) -> Flags:
        """Find the loose particles that are in no thin layer."""
        shell, loose = self.field.shell, _nodes(labels < 0)
        deep = ~domains.near(*shell[:2], labels >= 0, loose, _SEAM_DEPTH)
        return domains.near(*shell[:2], deep, loose[~deep[loose]], _SEAM_DEPTH + 1)

    def are_fringes(self, labels: Labels, interior: Floats) -> Flags:
        """Find the regions that are only the distorted edge of a larger one.

        The thinner a region, the more it must differ from its larger neighbours to be a grain.
        """
        regions = self._regions(labels)
        i, j = regions.first, regions.second
        smaller = np.where(regions.sizes[i] < regions.sizes[j], i, j)
        limits = _DISTORTION * (1 - interior) ** _FADING[self.field.dimensions]
        fringes = np.zeros(len(limits), bool)
        fringes[smaller[self._angles(regions) < limits[smaller]]] = True
        return fringes

    def interior_shares(self, labels: Labels) -> Floats:
        """Return the share of each region whose neighbours are all in it: its thickness."""
        return _sizes(labels, self._interior(labels)) / _sizes(labels)

    def _regions(self, labels: Labels) -> Regions:
        sums = self.field.sums(labels, self.core)
        sums[:, 0] = _sizes(labels)
        first, second, bonds = self.field.crossings(labels)
        itself = np.arange(len(sums), dtype=np.int32)
        return Regions(sums, first, second, bonds[:, None]).merged(itself)

    def _angles(self, regions: Regions) -> Floats:
        vectors = regions.sums[:, 1:]
        return self.field.angles_between(vectors[regions.first], vectors[regions.second])

    def _interior(self, labels: Labels) -> Flags:
        interior = np.empty(len(labels), bool)
        over_rows(domains.mark_interior, self.field.shell, self.field.workers, labels, interior)
        return interior


def _sizes(labels: Labels, among: Flags | None = None) -> Floats:
    return np.bincount(labels + 1, among)[1:].astype(np.float64)


def _nodes(flags: Flags) -> Nodes:
    return np.flatnonzero(flags).astype(np.int32)


def _only(labels: Labels, kept: Flags) -> Labels:
    return _renamed(labels, np.where(kept, np.cumsum(kept) - 1, -1))


def _renamed(labels: Labels, names: Labels) -> Labels:
    return np.append(names.astype(np.int32), np.int32(-1)).take(labels)
