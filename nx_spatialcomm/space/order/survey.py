"""Choose the bonds by which a sample's orientations are read: its first shells, or translations.

The first shell is quickest, and sees crystals of a few dozen particles. It stands for the lattice
where all sites are alike and no orientation passes for another. Probes look for any other crystal.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from ..._kernels import domains
from ...core.arrays import Labels
from ..geometry import Geometry
from ..translations import LONGEST, NEAR, Lattice, Scope, Sites
from .bonds import Shells
from .field import OrderField
from .floods import FURTHER, Floods
from .lattice_order import lattice_order

#: Probes go to so many ordered particles at random, and to one more for each so many of the sample.
_PROBES, _PARTICLES_PER_PROBE = 10, 50_000
#: They also go to one in so many of those that have no order near them, within limits.
_DISORDERED_PER_PROBE, _FEWEST_PROBES, _MOST_PROBES = 400, 4, 300
#: Only so many of each kind seek a large cell, which is slow and belongs to a large crystal.
_THOROUGH = 4
#: While no crystal at all has been found, more follow: one for so many particles, up to a limit.
_PARTICLES_PER_LAST_PROBE, _LAST_PROBES = 100, 60
#: Translations whose lengths differ by less than this share may be equal ones, strained.
_STRAIN = 0.1
#: The least size, in 2D and 3D, of a crystal for which translations are used.
_SMALLEST = {2: 100, 3: 250}
_CONFIRMATIONS = 8


def crystal_field(geometry: Geometry, species: Labels | None, workers: int | None) -> OrderField:
    """Return a field in which every crystal of the sample is ordered."""
    shells = Shells.first(geometry, species, workers)
    field = OrderField.of_shells(shells, workers)
    if (seed := _unread_crystal(shells.sites, field)) is None:
        return field
    geometry, spacing = shells.geometry, shells.sites.spacing
    del shells, field
    floods = Floods(Sites.of(geometry.points, geometry.box, species, spacing / 2))
    floods.fill([floods.sites.places[seed]])
    return lattice_order(geometry, floods, workers)


def _unread_crystal(sites: Sites, field: OrderField) -> int | None:
    """Return the row of a particle in a crystal that the first shells misread, if one is found."""
    floods, explained = None, False
    for place, thorough in _probes(field, lambda: explained):
        if floods and floods.state.owners[place] >= 0:
            continue
        lattice = sites.lattice_at(sites.rows[place], Scope(LONGEST if thorough else NEAR, FURTHER))
        if lattice is None:
            continue
        if _is_read(sites, field, place, lattice):
            explained |= lattice.even
            continue
        floods = floods or Floods(sites)
        place, lattice = floods.surest(place, lattice)
        enough = min(_SMALLEST[len(lattice.basis)], len(sites.rows) // 2)
        if floods.add(place, lattice, enough) >= enough and _confirmed(floods, field):
            return int(sites.rows[place])
    return None


def _confirmed(floods: Floods, field: OrderField) -> bool:
    """Whether more probes agree that the latest flood is misread. One alone can err by noise."""
    sites, state = floods.sites, floods.state
    inside = np.flatnonzero(state.fits & (state.owners == state.count - 1))
    volume, same, read = floods.lattices[-1].volume, 0, 0
    for place in np.random.default_rng(0).choice(inside, _CONFIRMATIONS).tolist():
        if lattice := floods.probe(place):
            if _is_read(sites, field, place, lattice):
                read += lattice.even
            else:
                same += math.isclose(lattice.volume, volume, rel_tol=2 * _STRAIN)
    return same > 2 * read


def _probes(field: OrderField, explained: Callable[[], bool]) -> Iterator[tuple[int, bool]]:
    """Yield the places to probe, and whether to seek a large cell at each."""
    count, rng = len(field.places), np.random.default_rng(0)
    loose = np.flatnonzero(~field.ordered).astype(np.int32)
    loose = loose[~domains.near(*field.shell[:2], field.ordered, loose, 2)[loose]]
    for places, wanted in (
        (np.flatnonzero(field.ordered), _PROBES + count // _PARTICLES_PER_PROBE),
        (loose, min(_FEWEST_PROBES + len(loose) // _DISORDERED_PER_PROBE, _MOST_PROBES)),
    ):
        for rank, place in enumerate(rng.choice(places, min(wanted, len(places)), replace=False)):
            yield int(place), rank < _THOROUGH
    for place in rng.choice(count, min(count // _PARTICLES_PER_LAST_PROBE, _LAST_PROBES)):
        if not explained():
            yield int(place), True


def _is_read(sites: Sites, field: OrderField, place: int, lattice: Lattice) -> bool:
    """Whether the first shells about a particle tell the orientation of the lattice there."""
    basis, rank = lattice.basis, len(lattice.basis)
    if rank != field.dimensions:
        return False
    # With one or two sites in a cell, an inversion takes each to any other, and bond order is even.
    radius = 2 * sites.spacing
    rows, vectors = sites.around(sites.rows[place], radius)
    if rank < sites.dimensions:  # another wall of a tube, or layer of a stack, is another crystal
        normal = np.cross(*basis)
        rows = rows[abs(vectors @ normal) < sites.spacing / 2 * np.linalg.norm(normal)]
    ball = math.pi * radius**2 if rank == 2 else 4 / 3 * math.pi * radius**3
    in_cell = len(rows) * lattice.volume / ball
    if in_cell > 2.6:
        return False
    # A lattice of less symmetry than the vector's has different orientations that look the same.
    lengths = np.linalg.norm(np.array(list(product((-1, 0, 1), repeat=rank))) @ basis, axis=1)
    shortest = np.count_nonzero(lengths <= (1 + _STRAIN) * lengths[lengths > 0].min()) - 1
    if shortest < 6 if rank == 3 else shortest != field.fold:
        return False
    # A phase of another spacing loses bonds to the sample's one cutoff, or gains too many.
    places = sites.places[rows]
    degree = np.median(field.shell.indptr[places + 1] - field.shell.indptr[places])
    cut_short = in_cell < 1.4 and degree < 0.9 * shortest
    return bool(not cut_short and field.ordered[places].mean() > 0.5)
