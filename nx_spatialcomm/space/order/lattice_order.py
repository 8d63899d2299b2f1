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
    count, changes = len(floods.lattices), {}
    first, second = borders
    _, pairs = np.unique(owners[first].astype(np.int64) * count + owners[second], False, True)
    misfits = []
    for rows in members(pairs.astype(np.int32)):
        i, j = int(owners[first[rows[0]]]), int(owners[second[rows[0]]])
        rank = len(floods.lattices[i].basis)
        if rank == len(floods.lattices[j].basis):
            a, b = (
                np.median(bases[side[rows], :rank, :rank], axis=0).astype(float) for side in borders
            )
            if found := _change_of_basis(a, b):
                changes[i, j], changes[j, i] = found[0], np.linalg.inv(found[0])
                misfits.append((found[1] + 1e-9, i, j))
    weights, i_s, j_s = np.reshape(misfits, (-1, 3)).T
    links = coo_array((weights, (i_s.astype(np.int32), j_s.astype(np.int32))), (count, count))
    # Around a loop of boundaries the changes may not agree, so the closest fits are trusted.
    tree = csgraph.minimum_spanning_tree(links)
    families = csgraph.connected_components(tree, directed=False)[1].astype(np.int32)
    scalings = [_rescaling(lattice.basis) for lattice in floods.lattices]
    for family in members(families):
        if len(family) > 1:
            order, parents = csgraph.breadth_first_order(tree, family[0], directed=False)
            for flood in order[1:]:
                scalings[flood] = scalings[parents[flood]] @ changes[parents[flood], flood]
    return families, scalings


def _rescaling(basis: Floats) -> Floats:
    """Return the matrix that makes a basis orthonormal."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(basis @ basis.T)), np.float64)


def _change_of_basis(a: Floats, b: Floats) -> tuple[Floats, float] | None:
    """Return M such that M b is nearly a, if the two are of one lattice, and the turn left."""
    if (
        np.linalg.det(a @ a.T) < np.linalg.det(b @ b.T) / 2
    ):  # only a larger cell is whole in another
        found = _change_of_basis(b, a)
        return found and (np.linalg.inv(found[0]), found[1])
    # For each edge of a, the lattice vectors of b about it. Their length counts more than their way.
    wholes = np.rint(a @ np.linalg.pinv(b))[:, None] + list(product((-1, 0, 1), repeat=len(a)))
    vectors = wholes @ b
    stretches = np.linalg.norm(a, axis=1)[:, None] - np.linalg.norm(vectors, axis=2)
    costs = np.square(a[:, None] - vectors).sum(axis=2) + (stretches * _TURN / _STRAIN) ** 2
    change = wholes[np.arange(len(a)), costs.argmin(axis=1)]
    scaling = _rescaling(a)
    moved = scaling @ change @ b
    turn = float(np.linalg.norm(moved - scaling @ a)) / math.sqrt(2)
    alike = abs(np.linalg.svd(moved, compute_uv=False) - 1).max() < _STRAIN and turn < _TURN
    return (change, turn) if alike else None
