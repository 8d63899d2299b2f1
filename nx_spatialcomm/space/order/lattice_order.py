"""The order of particles that floods have reached, from the translations measured at each.

A particle's vector is its basis, rescaled so that a perfect crystal's is a rotation matrix, and
then a few constants. A turn by θ moves it by √2 θ about any axis, whatever the lattice.
"""

import math
from itertools import product

import numpy as np
from scipy.sparse import coo_array, csgraph

from ..._kernels import bond_order, domains
from ...core.arrays import Floats, Labels, Nodes
from ...core.graph import Graph
from ...core.partition import members
from ..geometry import Geometry
from . import sheets
from .bonds import HARMONICS, Shells, Vectors
from .field import OrderField, neighbours_in_runs
from .floods import Floods
from .threads import over_rows

#: The length of every vector of a perfect crystal.
_LENGTH = 2.0
#: A particle is ordered if this share of its shell lies in its lattice. With less, its vector is
#: shortened in proportion.
_ORDERED = 0.6
#: Two bases are of one lattice if they differ by less than this strain and turn.
_STRAIN, _TURN = 0.06, math.radians(25)
#: A flood's basis at a border is the median of so many particles'.
_SAMPLED = 21


def lattice_order(geometry: Geometry, floods: Floods, workers: int | None) -> OrderField:
    """Return the field of a sample that has been flooded."""
    cutoffs, owners = np.array(floods.cutoffs), floods.state.owners
    reach = np.append(cutoffs, np.median(cutoffs[owners[owners >= 0]])) / 2
    shells = Shells.within(geometry, reach[owners[floods.sites.places]], None, workers)
    shell, order = shells.graph(workers), floods.sites.places[shells.sites.rows]
    owners, fits, bases = owners[order], floods.state.fits[order], floods.state.bases.take(order, 0)

    ranks = np.array([len(lattice.basis) for lattice in floods.lattices])
    in_sheets = np.flatnonzero((owners >= 0) & (ranks[owners] < geometry.points.shape[1]))
    if len(in_sheets):
        moments = np.zeros(bases.shape)
        moments[in_sheets] = bases[in_sheets, :2].mT @ bases[in_sheets, :2]
        bases[in_sheets] = bases[in_sheets] @ sheets.axes(shell, moments)[in_sheets].mT
    families, scalings = _families(floods, _borders(shell, owners, workers), owners, bases)

    raw = np.zeros((len(owners), HARMONICS), np.float32)
    # The constants differ from one family to the next, so no two of those seem alike by chance.
    constants = np.random.default_rng(0).normal(size=(len(ranks), HARMONICS))
    for flood, rows in enumerate(members(owners + 1)[1:]):
        size = ranks[flood] ** 2
        own = constants[families[flood], size:]
        raw[rows, size:] = own * math.sqrt((_LENGTH**2 - ranks[flood]) / (own @ own))
        measured = bases[rows, : ranks[flood], : ranks[flood]]
        raw[rows, :size] = np.einsum("ij,njk->nik", scalings[flood], measured).reshape(-1, size)

    vectors, shares = np.empty_like(raw), np.empty(len(raw), np.float32)
    family = np.where(fits, families[owners], np.int32(-1))
    over_rows(bond_order.mean_within_families, shell, workers, family, raw, vectors, shares)
    vectors *= np.minimum(shares / _ORDERED, 1)[:, None]
    dimensions = int(np.bincount(ranks[owners[fits]]).argmax())
    rate = math.sqrt(2) / _LENGTH
    return OrderField(
        shells.sites.rows, shell, vectors, shares >= _ORDERED, dimensions, 1, rate, workers
    )


def _borders(shell: Graph, owners: Labels, workers: int | None) -> tuple[Nodes, Nodes]:
    """Return pairs of particles of different floods that are neighbours, or share one."""
    interior = np.empty(len(owners), bool)
    over_rows(domains.mark_interior, shell, workers, owners, interior)
    edge = np.flatnonzero(~interior & (shell.degrees > 0))
    # For each particle at an edge, its neighbours of the lowest and of the highest flood.
    near, starts = neighbours_in_runs(shell, edge)
    keys = owners[near].astype(np.int64) << 32 | near
    lowest = np.minimum.reduceat(keys.view(np.uint64), starts[:-1]).astype(np.int32)
    highest = np.maximum.reduceat(keys, starts[:-1]).astype(np.int32)
    differ = owners[lowest] != owners[highest]
    return lowest[differ], highest[differ]


def _families(
    floods: Floods, borders: tuple[Nodes, Nodes], owners: Labels, bases: Vectors
) -> tuple[Labels, list[Floats]]:
    """Group adjacent floods of one lattice, which may have chosen different bases for it.

    Returns each flood's family, and the matrix that takes its bases to that family's, rescaled.
    """
    count, ranks = len(floods.lattices), np.array([len(each.basis) for each in floods.lattices])
    keys = owners[borders[0]].astype(np.int64) * count + owners[borders[1]]
    order = np.argsort(keys, kind="stable")
    pairs, starts, lengths = np.unique(keys[order], return_index=True, return_counts=True)
    i, j = np.divmod(pairs, count)
    sampled = order[starts[:, None] + lengths[:, None] * np.arange(_SAMPLED) // _SAMPLED]
    a, b = (np.median(bases[side[sampled]], axis=1).astype(float) for side in borders)
    changes, turns = {}, np.full(len(pairs), np.inf)
    for rank in (2, 3):
        alike = np.flatnonzero((ranks[i] == rank) & (ranks[j] == rank))
        found, turns[alike] = _changes_of_basis(a[alike, :rank, :rank], b[alike, :rank, :rank])
        for pair, change in zip(alike, found, strict=True):
            if turns[pair] < _TURN:
                changes[i[pair], j[pair]], changes[j[pair], i[pair]] = change, np.linalg.inv(change)

    # Twins share a supercell, so a flood with such a cell joins only the one that it touches most.
    volumes = np.array([lattice.volume for lattice in floods.lattices])
    larger = np.where(volumes[i] > volumes[j], i, j)
    across = np.flatnonzero((turns < _TURN) & (abs(np.log(volumes[i] / volumes[j])) > 0.5))
    across = across[np.argsort(-lengths[across], kind="stable")]
    turns[np.delete(across, np.unique(larger[across], return_index=True)[1])] = np.inf

    # Around a loop of boundaries the changes may not agree, so the closest fits are trusted.
    near = turns < _TURN
    ends = i[near].astype(np.int32), j[near].astype(np.int32)
    tree = csgraph.minimum_spanning_tree(coo_array((turns[near] + 1e-9, ends), (count, count)))
    families = csgraph.connected_components(tree, directed=False)[1].astype(np.int32)
    # The inverse of the metric's Cholesky factor makes a basis orthonormal.
    scalings: list[Floats] = [
        np.linalg.inv(np.linalg.cholesky(np.inner(each.basis, each.basis))).astype(np.float64)
        for each in floods.lattices
    ]
    for family in members(families):
        if len(family) > 1:
            reached, parents = csgraph.breadth_first_order(tree, family[0], directed=False)
            for flood in reached[1:]:
                scalings[flood] = scalings[parents[flood]] @ changes[parents[flood], flood]
    return families, scalings


def _changes_of_basis(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """For each pair of bases, return the M for which M b is most nearly a, and the turn that is
    left, which is infinite unless the two are of one lattice."""
    # Only the larger cell's edges are whole in the other's.
    swap = (abs(np.linalg.det(a)) < abs(np.linalg.det(b)) / 1.5)[:, None, None]
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    # Try the lattice vectors of b about each edge of a. Their length counts more than their way.
    steps = np.array(list(product((-1, 0, 1), repeat=a.shape[1])))
    wholes = np.rint(a @ np.linalg.pinv(b))[:, :, None] + steps
    vectors, edges = wholes @ b[:, None], a[:, :, None]
    stretches = np.linalg.norm(edges, axis=3) - np.linalg.norm(vectors, axis=3)
    costs = np.square(edges - vectors).sum(axis=3) + (stretches * _TURN / _STRAIN) ** 2
    changes = np.take_along_axis(wholes, costs.argmin(axis=2)[..., None, None], 2)[:, :, 0]
    deformations = np.linalg.pinv(a) @ changes @ b
    turns = np.linalg.norm(deformations - np.eye(a.shape[1]), axis=(1, 2)) / math.sqrt(2)
    strained = (abs(np.linalg.svdvals(deformations) - 1) > _STRAIN).any(axis=1)
    return np.where(swap, np.linalg.pinv(changes), changes), np.where(strained, np.inf, turns)
