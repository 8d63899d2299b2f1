"""Name the Bravais lattice of a crystal, and find its conventional cell, with spglib."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Floats, Labels, Offsets
from ..symmetry import lattice_rotations, smallest

#: A cell is taken for a strained one of higher symmetry if its edges are within this share of the
#: right proportions, and its angles within so many degrees. A metal yields before that.
_STRETCH, _SHEAR = 0.05, 3.5
#: Heat distorts the cell of n atoms by up to this over √n, which matters in a nucleus.
_CHANCE = 0.5
#: Among so many grains, the edges may be off by only this multiple of the strain between them, and
#: by this much at least.
_SEVERAL, _SIGNIFICANT, _LEAST_STRETCH = 3, 8, 0.008
#: A tolerance for spglib, in mean edges, that admits any such strain, and the shares of a
#: tolerance that are tried in turn.
_LOOSEST, _LADDER = 0.12, 0.7 ** np.arange(30)
#: How far a site may lie from where symmetry would have it, in spacings: what strain does, and
#: four times what heat does to one atom, which averages out over a grain's cells.
_DISPLACEMENT, _THERMAL = 0.055, 0.25
#: The last space group of each crystal family.
_FAMILIES = {2: "a", 15: "m", 74: "o", 142: "t", 194: "h", 230: "c"}


class Lattice(NamedTuple):
    #: The Bravais symbol, such as cF, or hp in 2D.
    symbol: str
    #: The edges a, b and c, then the angles α, β and γ in degrees.
    cell: Floats
    #: The quaternions that leave it as it is.
    rotations: Floats


def bravais_symbol(space_group: int, name: str) -> str:
    """Return the lattice of a space group, from its number and its Hermann-Mauguin name."""
    family = next(family for last, family in _FAMILIES.items() if space_group <= last)
    return family + {"A": "S", "B": "S", "C": "S", "H": "R"}.get(name[0], name[0])


def name_lattice(
    bases: Floats, sizes: Offsets, sites: Floats, kinds: Labels, dimensions: int
) -> tuple[Lattice, Floats, Floats]:
    """Name a crystal, given its basis as it lies in grains of these `sizes`.

    Returns its lattice, and for each grain the parameters of its cell and its orientation.
    """
    displacement = _DISPLACEMENT + _THERMAL * (len(sites) / sizes.max()) ** 0.5
    standardised = partial(_standardised, sites, kinds, dimensions, displacement)
    lattice, edges = standardised(_mean(bases, sizes), _STRETCH + _CHANCE / sizes.sum() ** 0.5)
    cells = edges @ bases
    if len(bases) >= _SEVERAL:
        # Strain differs from grain to grain. A distortion that all share is the crystal's own.
        settings = _settings(lattice) @ cells[:, None]
        differences = _strains(cells[sizes.argmax()], settings)
        alike = settings[np.arange(len(cells)), differences.argmin(axis=1)]
        scatter = np.average(_strains(_mean(alike, sizes), alike), weights=sizes)
        stretch = max(_SIGNIFICANT * scatter, _LEAST_STRETCH)
        ratios = cell_parameters(_mean(alike, sizes)) / lattice.cell
        # Twins that meet around an axis or a point shear each other alike, and that is strain.
        if abs(ratios[3:] - 1).max() < _LEAST_STRETCH / 2 and np.ptp(ratios[:dimensions]) > stretch:
            bases = np.linalg.solve(edges, alike)
            lattice, edges = standardised(_mean(bases, sizes), stretch)
            cells = edges @ bases
    turns = polar_turns(cell_edges(lattice.cell), cells)
    if dimensions == 2:
        turns[:, 2, 2] = 1
    # Every lattice equals its inverse, and all but the oblique in 2D equal their mirror image.
    mirror = np.array([1, -1, 1] if dimensions == 2 else [-1, -1, -1])[:, None]
    turns = np.where(np.linalg.det(turns)[:, None, None] < 0, mirror * turns, turns)
    orientations = smallest(Rotation.from_matrix(turns.mT).as_quat(), lattice.rotations)
    settings = _settings(lattice) @ cells[:, None]
    symmetric = np.linalg.cholesky((settings @ settings.mT).mean(axis=1))
    return lattice, cell_parameters(symmetric), orientations


def has_symmetry(basis: Floats, sites: Floats, kinds: Labels) -> bool:
    spacing = (abs(np.linalg.det(basis)) / len(sites)) ** (1 / 3)
    found = _dataset(basis / spacing, sites, kinds, _THERMAL / 2)
    return found is not None and len(found.rotations) > 1


def polar_turns(ideal: Floats, cells: Floats) -> Floats:
    """Return what is left of the map from `ideal` to each cell once its stretch is taken out."""
    left, _, right = np.linalg.svd(np.linalg.solve(ideal, cells))
    return np.asarray(left @ right)


def cell_parameters(cells: Floats) -> Floats:
    """Return a, b, c, α, β and γ of cells whose rows are the edges."""
    lengths = np.linalg.norm(cells, axis=-1)
    units = cells / lengths[..., None]
    cosines = (np.roll(units, 1, axis=-2) * np.roll(units, 2, axis=-2)).sum(axis=-1)
    return np.concatenate([lengths, np.degrees(np.arccos(cosines))], axis=-1)


def cell_edges(parameters: Floats) -> Floats:
    """Undo `cell_parameters`, with a along x and b in the xy plane."""
    alpha, beta, gamma = np.cos(np.radians(parameters[3:]))
    cosines = np.array([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]])
    return np.asarray(parameters[:3, None] * np.linalg.cholesky(cosines))


def _settings(lattice: Lattice) -> Floats:
    """Return the whole-number matrices that turn a conventional cell into each of its like."""
    ideal = cell_edges(lattice.cell)
    turned = ideal @ Rotation.from_quat(lattice.rotations).as_matrix()
    return np.asarray(np.rint(turned @ np.linalg.inv(ideal)))


def _mean(cells: Floats, sizes: Offsets) -> Floats:
    return np.linalg.cholesky(np.average(cells @ cells.mT, 0, sizes)).astype(np.float64)


def _strains(reference: Floats, cells: Floats) -> Floats:
    """Return the root mean square of the principal strains from `reference` to each cell."""
    maps = np.linalg.solve(reference, cells)
    return np.asarray(np.linalg.norm(maps @ maps.mT - np.eye(3), axis=(-2, -1)) / (2 * 3**0.5))


def _standardised(
    sites: Floats,
    kinds: Labels,
    dimensions: int,
    displacement: float,
    basis: Floats,
    stretch: float,
) -> tuple[Lattice, Floats]:
    """Return a crystal's lattice, and the edges of its conventional cell in units of `basis`."""
    spacing = (abs(np.linalg.det(basis)) / len(sites)) ** (1 / dimensions)
    basis = basis / spacing
    if dimensions == 2:  # stack the layers so far apart that no symmetry can involve that edge
        basis[2, 2] = 3.3 * np.linalg.norm(basis[:2], axis=1).sum()
    unstrained, found = _unstrained(basis, dimensions, stretch)
    if len(sites) > 1:
        attempts = (_dataset(unstrained, sites, kinds, displacement * share) for share in _LADDER)
        found = next(filter(None, attempts))
    symbol = bravais_symbol(found.number, found.international)
    edges = np.linalg.inv(found.transformation_matrix).T
    if dimensions == 2:
        edges = edges[abs(edges[:, 2]) < 0.5]
        edges = edges[np.argsort(np.linalg.norm(edges @ basis, axis=1), kind="stable")]
        edges = np.vstack([edges, [0, 0, 1]])
        symbol = symbol[0] + {"P": "p", "S": "c"}[symbol[1]]
    cell = cell_parameters(spacing * edges @ unstrained)
    cell[2] = cell[2] if dimensions == 3 else 1
    return Lattice(symbol, cell, lattice_rotations(symbol)), edges


def _unstrained(basis: Floats, dimensions: int, stretch: float) -> tuple[Floats, Any]:
    """Return the basis of the most symmetric lattice that a small strain turns into this one,
    and what spglib says of it."""
    for tolerance in _LOOSEST * _LADDER * np.linalg.norm(basis[:dimensions], axis=1).mean():
        if found := _dataset(basis, np.zeros((1, 3)), np.zeros(1, np.int32), tolerance):
            setting = found.transformation_matrix.T
            real, ideal = cell_parameters(
                np.array([np.linalg.solve(setting, basis), found.std_lattice])
            )
            if np.ptp(real[:3] / ideal[:3]) <= stretch and abs(real - ideal)[3:].max() <= _SHEAR:
                return np.asarray(setting @ found.std_lattice), found
    raise ValueError(f"spglib finds no lattice with the edges {basis.tolist()}")


def _dataset(basis: Floats, sites: Floats, kinds: Labels, tolerance: float) -> Any:
    """Return what spglib finds, or None if the operations within `tolerance` form no group."""
    import spglib

    with warnings.catch_warnings():
        # Since 2.7 it warns, on every call, that it will raise where it now returns None.
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            return spglib.get_symmetry_dataset(
                (basis.tolist(), sites.tolist(), kinds.tolist()), tolerance
            )
        except getattr(spglib, "SpglibError", ()):
            return None
