"""From a field of orientations to grains: patches, their merging, and the seams between them."""

import math

import numpy as np

from ...core.arrays import Flags, Floats
from ...potts import solver
from ...potts.hamiltonian import absolute_potts
from ...potts.merging import Regions, merge_in_rounds
from ...space.order import OrderField
from .domains import Domains

#: The γ of patches of some dozens of particles, which no low-angle boundary runs through. Smaller
#: ones, in 2D and 3D, depend less on the seed, and a draft's larger ones merge sooner.
_RESOLUTION, _DRAFT_RESOLUTION = {2: 0.008, 3: 0.016}, 0.004
#: Bonds that the patches' search may visit. A small sample gets a search so thorough that the seed
#: hardly matters, and a large one, in which no single patch matters, a draft.
_BUDGET = 300_000
_MOST_EFFORT = 8
#: The shares of `min_angle` up to which regions merge, round by round.
_STAGES = [step / 8 for step in range(1, 9)]
#: A border across which adjacent patches differ by less than this share of `min_angle` is no
#: boundary, however far the two sides bend away from each other.
_SMOOTH = 0.5
#: Grains that share no more bonds meet at a point, as the opposite twins of an icosahedron do.
_POINT_CONTACT = {2: 1, 3: 12}
#: How much of a grain's order, in its direction, a particle needs to join it. The likest go first.
_LIKENESS, _CLOSE_LIKENESS = (0.8, 0.6), (0.9, 0.75)
#: A boundary or a fault distorts the lattice beside it by up to this angle.
_DISTORTION = math.radians(12)
#: In 2D and 3D, the power of a region's surface share with which that distortion fades.
_FADING = {2: 1.5, 3: 2}
#: A domain is thin if a smaller share of it is interior: with shells as large as a metal's, and
#: with small ones, as in 2D or diamond, which leave more of it inside.
_THIN, _THIN_IF_OPEN, _OPEN = 0.25, 0.6, 7
#: With a smaller share still it is a mere layer.
_LAYER = 0.1
#: So many particles with none inside are a plane, not a small grain.
_WIDE = 80
#: Faults mix a crystal with its twin, which shortens its vector by at least this share.
_DILUTION = 0.07
#: The fewest particles that give an orientation, and that make a grain.
_FEWEST, _SMALLEST = 6, {2: 20, 3: 40}
#: A grain's borders are redrawn only if this share of it is left standing.
_LEFT_STANDING = 0.08
#: Disorder that goes deeper than this many bonds is a phase of its own, not a boundary or a fault.
_SEAM_DEPTH = 3


def find_grains(
    field: OrderField, min_angle: float, min_size: int | None, seed: int, whole: int | None = None
) -> Domains:
    """Return the grains. `min_angle` is in radians.

    If the field is part of a sample of `whole` particles, it is searched as that would be.
    """
    found = merged(patches(field, seed, whole or len(field.places)), min_angle, seed)
    found = found.without(specks(found) | faults(found))
    found = merged(found.grown(found.labels < 0, _LIKENESS), min_angle, seed)
    # Fringes go first, so that a small grain among them is judged at its full size.
    found = dissolved(found, fringes(found))
    small = found.sizes < min(_SMALLEST[field.dimensions], min_size or math.inf)
    found = dissolved(found, small | layers(found) | faults(found))
    found = redrawn(merged(with_seams(found), min_angle, seed))
    if min_size is not None:
        found = found.without(found.sizes < min_size).grown(found.labels >= 0)
    return found


def patches(field: OrderField, seed: int, whole: int) -> Domains:
    """Solve the Potts model whose weights fall with the misorientation of neighbours."""
    # At so low a γ, a repulsive bond costs next to what a missing one does, which needs no memory.
    model = absolute_potts(field.couplings(attractive=True), 1.0)
    effort = min(_BUDGET * len(field.places) // (whole * model.size), _MOST_EFFORT)
    problem = solver.Problem(model, _DRAFT_RESOLUTION, mode=solver.Mode.DRAFT)
    if effort:
        problem = solver.Problem(model, _RESOLUTION[field.dimensions], effort)
    labels = solver.search(problem, seed, workers=field.workers).labels
    kept = np.bincount(labels) > 1
    labels = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)[labels]
    return Domains(field, labels, field.sums(labels))


def merged(found: Domains, min_angle: float, seed: int) -> Domains:
    """Merge adjacent domains of nearly one orientation, the nearest first."""
    regions = found.adjacency
    steps = regions.lengths * found.angles(regions)
    regions = regions._replace(borders=np.column_stack([regions.lengths, steps]))

    def affinities(regions: Regions, stage: float) -> Floats:
        steps = regions.borders[:, 1] / regions.lengths
        margins = stage - np.minimum(found.angles(regions), steps / _SMOOTH) / min_angle
        smaller = np.minimum(regions.sizes[regions.first], regions.sizes[regions.second])
        point = np.minimum(smaller / 8, _POINT_CONTACT[found.field.dimensions])
        return np.where(regions.lengths > point, margins, np.minimum(margins, 0))

    regions, names = merge_in_rounds(regions, affinities, _STAGES, seed)
    return found.renamed(names, regions)


def specks(found: Domains) -> Flags:
    """Find the domains too small to have an orientation, and wide ones that are only a layer or
    two of a twin."""
    wide = (found.sizes >= _WIDE) & (found.field.dimensions == 3)
    which: Flags = (found.sizes < _FEWEST) | (wide & (found.interior_sizes == 0))
    return which


def faults(found: Domains) -> Flags:
    """Find the thin domains that are a neighbour's crystal, diluted by its twin.

    A close-packed layer between two others in the same place has half of the bonds of each.
    """
    regions, inside = found.adjacency, found.interior_sizes
    lengths, close = np.linalg.norm(found.means, axis=1), found.angles(regions) < _DISTORTION
    diluted = np.zeros(len(lengths), bool)
    for i, j in (regions.first, regions.second), (regions.second, regions.first):
        # A free surface has long vectors too, but no inside.
        shorter = (lengths[i] < (1 - _DILUTION) * lengths[j]) & (inside[i] <= inside[j])
        diluted[i[close & shorter]] = True
    within = found.particles_of(diluted) & found.interior
    diluted[found.labels[within & ~found.near(~found.interior, within, _SEAM_DEPTH - 1)]] = False
    return diluted


def fringes(found: Domains) -> Flags:
    """Find the thin domains that are only the distorted edge of a larger one.

    The thinner one is, the more it must differ from its larger neighbours to be a grain.
    """
    regions, dimensions = found.adjacency, found.field.dimensions
    i, j, interior = regions.first, regions.second, found.interior_sizes / found.sizes
    smaller = np.where(found.sizes[i] < found.sizes[j], i, j)
    is_open = dimensions == 2 or len(found.field.shell.indices) < _OPEN * len(found.labels)
    thin = interior < (_THIN_IF_OPEN if is_open else _THIN)
    limits = _DISTORTION * (1 - interior) ** _FADING[dimensions] * thin
    return np.bincount(smaller, found.angles(regions) < limits[smaller], len(limits)) > 0


def layers(found: Domains) -> Flags:
    """Find the domains with next to no inside: boundaries that have an order of their own."""
    return found.interior_sizes < _LAYER * found.sizes


def dissolved(found: Domains, which: Flags) -> Domains:
    """Dissolve these domains, and let the rest take what resembles them."""
    if not which.any():
        return found
    rest = found.without(which)
    return rest.grown(rest.labels < 0, _LIKENESS, first=found.particles_of(which))


def with_seams(found: Domains) -> Domains:
    """Share out the loose particles that are in thin layers. The rest are a melt."""
    loose = found.labels < 0
    deep = ~found.near(~loose, loose, _SEAM_DEPTH)
    return found.grown(~found.near(deep, loose & ~deep, _SEAM_DEPTH + 1) if deep.any() else loose)


def redrawn(found: Domains) -> Domains:
    """Clear both sides of each low-angle boundary, and let the two grains meet again.

    The lattice turns gradually there, so patches reach across. Such a boundary is ordered.
    """
    regions = found.adjacency
    beside = regions.around(regions.lengths * (found.angles(regions) < _DISTORTION)) > 0
    if not beside.any():
        return found
    ordered = found.field.ordered & found.particles_of(beside)
    band = found.near(ordered & ~found.interior, ordered & found.interior, 1)
    band &= found.particles_of(
        found.count(found.field.ordered & ~band) > _LEFT_STANDING * found.sizes
    )
    cleared = Domains(found.field, np.where(band, -1, found.labels), found.sums)
    return cleared.grown(band, (*_CLOSE_LIKENESS, -math.inf))
