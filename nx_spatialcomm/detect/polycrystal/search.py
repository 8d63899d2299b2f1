"""From a field of orientations to grains: patches, their merging, and the seams between them.

Labels here run from 0 without gaps, with -1 for a particle that is in no patch or grain.
"""

import math
from collections.abc import Sequence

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
#: Grains that share no more bonds than this meet at a point, as opposite twins of an icosahedron do.
_POINT_CONTACT = {2: 1, 3: 12}
#: How much of a grain's order, in its direction, a particle needs to join it. The likest go first,
#: and the last are only ordered ones, since a melt's would reach so much by chance.
_LIKENESS, _LEAST_LIKENESS = (0.8, 0.6), 0.5
#: A boundary or a fault distorts the lattice beside it by up to this angle.
_DISTORTION = math.radians(12)
#: In 2D and 3D, the power of a region's surface share with which that distortion fades.
_FADING = {2: 1.5, 3: 2}
#: A region is thin, in 2D and 3D, and is a mere layer, if a smaller share of it is interior.
_THIN, _LAYER = {2: 0.6, 3: 0.3}, 0.1
#: Faults mix a crystal with its twin, which shortens its vector by at least this share.
_DILUTION = 0.09
#: The fewest particles that give an orientation, and that make a grain.
_FEWEST, _SMALLEST = 6, {2: 20, 3: 40}
#: Disorder that goes deeper than this many bonds is a phase of its own, not a boundary or a fault.
_SEAM_DEPTH = 3


def find_grains(
    field: OrderField, min_angle: float, min_size: int | None, seed: int, whole: int | None = None
) -> Labels:
    """Return each particle's grain. `min_angle` is in radians.

    If the field is part of a sample of `whole` particles, it is searched as that would be.
    """
    regions = _Search(field, _patches(field, seed, whole or len(field.places)), min_angle, seed)
    regions.merge()
    regions.dissolve(regions.specks() | regions.faults())
    regions.merge()
    # Fringes go first, so that a small grain among them is judged at its full size.
    regions.dissolve(regions.fringes())
    smallest = min(_SMALLEST[field.dimensions], min_size or math.inf)
    regions.dissolve((regions.sizes < smallest) | regions.layers() | regions.faults())
    regions.fill_seams()
    regions.merge()
    if min_size is not None:
        regions.share_out(regions.sizes < min_size)
    return regions.labels


def _patches(field: OrderField, seed: int, whole: int) -> Labels:
    """Solve the Potts model whose weights fall with the misorientation of neighbours."""
    # At so low a γ, a repulsive bond costs next to what a missing one does, which needs no memory.
    model = absolute_potts(field.couplings(least=0), 1.0)
    effort = min(_BUDGET * len(field.places) // (whole * model.size), _MOST_EFFORT)
    mode = solver.Mode.FULL if effort else solver.Mode.DRAFT
    problem = solver.Problem(model, _RESOLUTION, max(effort, 1), mode=mode)
    labels = solver.search(problem, seed, workers=field.workers).labels
    return _only(labels, _sizes(labels) > 1)


class _Search:
    """Regions of a field, and the steps that turn them from patches into grains."""

    def __init__(self, field: OrderField, patches: Labels, min_angle: float, seed: int) -> None:
        self.field, self.labels, self.min_angle, self.seed = field, patches, min_angle, seed
        #: The particles of surviving patches. They alone give orientations, which boundaries blur.
        self.core = patches >= 0

    @property
    def sizes(self) -> Floats:
        return _sizes(self.labels)

    def merge(self) -> None:
        """Merge adjacent regions of nearly one orientation, the nearest first."""
        regions = self._regions()
        steps = regions.lengths * self._angles(regions)
        regions = regions._replace(borders=np.column_stack([regions.lengths, steps]))
        dimensions = self.field.dimensions

        def affinities(regions: Regions, stage: float) -> Floats:
            steps = regions.borders[:, 1] / regions.lengths
            apart = np.minimum(self._angles(regions), steps / _SMOOTH) / self.min_angle
            smaller = np.minimum(regions.sizes[regions.first], regions.sizes[regions.second])
            point = np.minimum(smaller / 8, _POINT_CONTACT[dimensions])
            return np.where(regions.lengths > point, stage - apart, np.minimum(stage - apart, 0))

        self.labels = _renamed(self.labels, merge_in_rounds(regions, affinities, _STAGES, self.seed)[1])

    def specks(self) -> Flags:
        """Find the regions that are too small for their orientation to be more than chance."""
        return self.sizes < _FEWEST

    def faults(self) -> Flags:
        """Find the thin regions that are a neighbour's crystal, diluted by its twin.

        A close-packed layer between two others in the same place has half of the bonds of each.
        """
        regions, interior = self._regions(), self._interior()
        lengths, inside = np.linalg.norm(self._means(), axis=1), _sizes(self.labels, interior)
        close = self._angles(regions) < _DISTORTION
        faults = np.zeros(len(lengths), bool)
        for i, j in (regions.first, regions.second), (regions.second, regions.first):
            # A free surface has long vectors too, but no inside.
            faults[i[close & (lengths[i] < (1 - _DILUTION) * lengths[j]) & (inside[i] <= inside[j])]] = True
        within = _nodes(_of_particles(faults, self.labels) & interior)
        shallow = domains.near(*self.field.shell[:2], ~interior, within, _SEAM_DEPTH - 1)
        faults[self.labels[within[~shallow[within]]]] = False
        return faults

    def fringes(self) -> Flags:
        """Find the thin regions that are only the distorted edge of a larger one.

        The thinner a region, the more it must differ from its larger neighbours to be a grain.
        """
        regions = self._regions()
        interior = _sizes(self.labels, self._interior()) / regions.sizes
        i, j = regions.first, regions.second
        smaller = np.where(regions.sizes[i] < regions.sizes[j], i, j)
        limits = _DISTORTION * (1 - interior) ** _FADING[self.field.dimensions]
        fringes = np.zeros(len(limits), bool)
        fringes[smaller[self._angles(regions) < limits[smaller]]] = True
        return fringes & (interior < _THIN[self.field.dimensions])

    def layers(self) -> Flags:
        """Find the regions with next to no inside: boundaries that have an order of their own."""
        return _sizes(self.labels, self._interior()) < _LAYER * self.sizes

    def dissolve(self, which: Flags) -> None:
        """Dissolve these regions, and add to the rest the loose particles that resemble them."""
        self.labels = _only(self.labels, ~which)
        loose = self.labels < 0
        self.core[loose] = False
        self._grow(loose, _LIKENESS)
        self._grow(loose & self.field.ordered, [_LEAST_LIKENESS])

    def fill_seams(self) -> None:
        """Share out the loose particles that are in thin layers. The rest are a melt."""
        shell, loose = self.field.shell, _nodes(self.labels < 0)
        deep = ~domains.near(*shell[:2], self.labels >= 0, loose, _SEAM_DEPTH)
        self._grow(~domains.near(*shell[:2], deep, loose[~deep[loose]], _SEAM_DEPTH + 1))

    def share_out(self, which: Flags) -> None:
        """Give the particles of these regions to any others that can reach them."""
        placed, self.labels = self.labels >= 0, _only(self.labels, ~which)
        self._grow(placed)

    def _grow(self, loose: Flags, likenesses: Sequence[float] = (-math.inf,)) -> None:
        """Hand each of `loose` that a region can reach to the one that it resembles most."""
        field, means, nodes = self.field, self._means().astype(np.float32), _nodes(loose)
        labels = self.labels.copy()
        for likeness in likenesses:
            nodes = nodes[labels[nodes] < 0]
            domains.grow(*field.shell[:2], labels, nodes, field.vectors, means, likeness)
        self.labels = labels

    def _means(self) -> Floats:
        sums = self.field.sums(self.labels, self.core)
        means: Floats = sums[:, 1:] / np.maximum(sums[:, :1], 1)
        return means

    def _regions(self) -> Regions:
        sums = self.field.sums(self.labels, self.core)
        sums[:, 0] = self.sizes
        first, second, bonds = self.field.crossings(self.labels)
        itself = np.arange(len(sums), dtype=np.int32)
        return Regions(sums, first, second, bonds[:, None]).merged(itself)

    def _angles(self, regions: Regions) -> Floats:
        vectors = regions.sums[:, 1:]
        return self.field.angles_between(vectors[regions.first], vectors[regions.second])

    def _interior(self) -> Flags:
        """Find the particles whose neighbours are all in their own region."""
        field, interior = self.field, np.empty(len(self.labels), bool)
        over_rows(domains.mark_interior, field.shell, field.workers, self.labels, interior)
        return interior


def _sizes(labels: Labels, among: Flags | None = None) -> Floats:
    return np.bincount(labels + 1, among)[1:].astype(np.float64)


def _nodes(flags: Flags) -> Nodes:
    return np.flatnonzero(flags).astype(np.int32)


def _of_particles(flags: Flags, labels: Labels) -> Flags:
    """Give each particle its region's flag, or False."""
    return np.append(flags, False).take(labels)


def _only(labels: Labels, kept: Flags) -> Labels:
    return _renamed(labels, np.where(kept, np.cumsum(kept) - 1, -1))


def _renamed(labels: Labels, names: Labels) -> Labels:
    return np.append(names.astype(np.int32), np.int32(-1)).take(labels)
