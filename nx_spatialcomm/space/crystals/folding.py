"""Find a crystal from nothing, by folding a patch of atoms into the cell of its translations."""

import numpy as np

from ...core.arrays import Floats, Labels, Nodes
from ..translations import Sites
from .atoms import BALL
from .crystal import Crystal, nearest_image

#: Translations are sought from so many atoms. Those within so many edges of the middle of a patch
#: are then folded, and at least so many: each site must be seen several times, but the error of a
#: cell adds up with the distance.
_STARTS, _FOLDED_EDGES, _FOLDED_ATOMS = 4, 1.5, 150
#: A place that is filled less than this share as often as most is no site, but a defect.
_OCCUPIED = 0.35
#: A species is not firm if it scatters over this share of a site's width, and so many times as
#: much as another species.
_LOOSE, _LOOSER = 0.25, 2.2


def folded_crystal(
    points: Floats, species: Labels, species_count: int, repeating: Labels
) -> Crystal | None:
    """Return the crystal of `points`, which are in order from the origin, if they have one.

    Its translations take each point to one with the same number in `repeating`, unless that is −1.
    """
    if (found := _translations(points[repeating >= 0], repeating[repeating >= 0])) is None:
        return None
    crystal = _folded(points, species, species_count, *found)
    if (loose := ~crystal.firm[species] & (repeating >= 0)).any():
        # A species that strays can hide a translation, or let a false one pass.
        return (
            folded_crystal(points, species, species_count, np.where(loose, -1, repeating))
            or crystal
        )
    return crystal


def repeating_share(crystal: Crystal, points: Floats, starts: Nodes) -> float:
    """Return how often the worst edge, once or twice, leads from `starts` to an atom, if inside."""
    edges = crystal.basis[: crystal.dimensions]
    lookup = Sites.of(points, None, None, crystal.spacing)
    ends, offsets = lookup.steps(
        starts, np.r_[edges, -edges, 2 * edges, -2 * edges], 2 * crystal.tolerance
    )
    landed = (ends >= 0) & (np.linalg.norm(offsets, axis=2) <= crystal.tolerance)
    hits, tries = (flags.reshape(-1, len(edges)).sum(axis=0) for flags in (landed, ends >= 0))
    return float((hits / tries.clip(1)).min())


def _folded(
    points: Floats, species: Labels, species_count: int, edges: Floats, width: float
) -> Crystal:
    dimensions, basis = len(edges), np.eye(3)
    basis[:dimensions, :dimensions] = edges
    reach = _FOLDED_EDGES * np.linalg.norm(edges, axis=1).max()
    count = max(int(np.sum(np.linalg.norm(points, axis=1) <= reach)), _FOLDED_ATOMS)
    fractions = np.pad(points[:count], [(0, 0), (0, 3 - dimensions)]) @ np.linalg.inv(basis)
    species = species[:count]
    # Each species first, or the two ends of a short bond would become one site.
    places, tallies, scatter = [], [], np.full(species_count, np.nan)
    for one in np.unique(species):
        tally = np.arange(species_count) == one
        own = fractions[species == one]
        sites, census, scatter[one] = _gathered(own, np.ones((len(own), 1)) * tally, basis, width)
        places.append(sites)
        tallies.append(census)
    sites, census, _ = _gathered(np.concatenate(places), np.concatenate(tallies), basis, width / 2)
    common = np.bincount(species, minlength=species_count) >= count / 10
    firm = ~((scatter > _LOOSE * width) & (scatter > _LOOSER * scatter[common].min(initial=np.inf)))
    counts = census.sum(axis=1).astype(int)
    kept = counts >= _OCCUPIED * np.median(counts.repeat(counts))
    return Crystal(basis, sites[kept] % 1, census[kept], firm, dimensions)


def _translations(points: Floats, species: Labels) -> tuple[Floats, float] | None:
    """Return the primitive edges of a patch, and the distance within which an atom is on a site."""
    if len(points) < _STARTS:
        return None
    lookup = Sites.of(points, None, species, 0.6 * _spacing(points[:_FOLDED_ATOMS]))
    lattices = filter(None, map(lookup.lattice_at, range(_STARTS)))
    found = (lattice for lattice in lattices if len(lattice.basis) == points.shape[1])
    if (best := min(found, key=lambda lattice: lattice.misfit, default=None)) is None:
        return None
    edges, middle = best.basis, np.arange(min(_FOLDED_ATOMS, len(points)), dtype=np.int32)
    for _ in range(2):  # each edge is the bond of one atom, so average it over the others
        ends, offsets = lookup.steps(middle, edges, best.tolerance)
        reached = (ends >= 0)[..., None]
        edges = edges + np.where(reached, offsets, 0).sum(axis=0) / reached.sum(axis=0).clip(1)
    return edges, best.tolerance


def _spacing(points: Floats) -> float:
    size = points.shape[1]
    return float(np.linalg.norm(points[-1]) * (BALL[size] / len(points)) ** (1 / size))


def _gathered(
    fractions: Floats, census: Floats, basis: Floats, width: float
) -> tuple[Floats, Floats, float]:
    """Join places in the cell that are within `width` of their mean, and add up their `census`.

    Also returns the root mean square of those distances.
    """
    sites, sums, squares, count = [], [], 0.0, len(fractions)
    while len(fractions):
        site, weights = fractions[0], census.sum(axis=1)
        for _ in range(2):
            errors = nearest_image(fractions - site)
            near = np.linalg.norm(errors @ basis, axis=1) <= width
            site = site + weights[near] @ errors[near] / weights[near].sum()
        sites.append(site)
        squares += np.square(errors[near] @ basis).sum()
        sums.append(census[near].sum(axis=0))
        fractions, census = fractions[~near], census[~near]
    return np.array(sites), np.array(sums), (squares / count) ** 0.5
