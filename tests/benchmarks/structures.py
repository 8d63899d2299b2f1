"""Polycrystals of many structures, planted with known cells and orientations."""

from typing import NamedTuple

import numpy as np
from ase.spacegroup import crystal
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import nx_spatialcomm as sc


class Structure(NamedTuple):
    lattice: str
    space_group: int
    cell: tuple
    #: Each species with one of its sites, in the standard setting.
    sites: list


def _cubic(a):
    return a, a, a, 90, 90, 90


def _hexagonal(a, c):
    return a, a, c, 90, 90, 120


def _upright(a, b, c):
    return a, b, c, 90, 90, 90


_ORIGIN, _MIDDLE, _QUARTER = (0, 0, 0), (0.5, 0.5, 0.5), (0.25, 0.25, 0.25)
STRUCTURES = {
    "NaCl": Structure("cF", 225, _cubic(5.64), [("Na", _ORIGIN), ("Cl", _MIDDLE)]),
    "NiAl": Structure("cP", 221, _cubic(2.88), [("Ni", _ORIGIN), ("Al", _MIDDLE)]),
    "Ni3Al": Structure("cP", 221, _cubic(3.57), [("Al", _ORIGIN), ("Ni", (0.5, 0.5, 0))]),
    "TiAl": Structure("tP", 123, _upright(2.83, 2.83, 4.07), [("Ti", _ORIGIN), ("Al", _MIDDLE)]),
    "fluorite": Structure("cF", 225, _cubic(5.46), [("Ca", _ORIGIN), ("F", _QUARTER)]),
    "pyrite": Structure("cP", 205, _cubic(5.42), [("Fe", _ORIGIN), ("S", (0.385,) * 3)]),
    "spinel": Structure(
        "cF", 227, _cubic(8.08), [("Mg", _ORIGIN), ("Al", (0.625,) * 3), ("O", (0.388,) * 3)]
    ),
    "indium": Structure("tI", 139, _upright(3.25, 3.25, 4.95), [("In", _ORIGIN)]),
    "martensite": Structure("tI", 139, _upright(2.85, 2.85, 2.94), [("Fe", _ORIGIN)]),
    "anatase": Structure(
        "tI", 141, _upright(3.785, 3.785, 9.51), [("Ti", _ORIGIN), ("O", (0, 0, 0.208))]
    ),
    "bismuth": Structure("hR", 166, _hexagonal(4.546, 11.86), [("Bi", (0, 0, 0.234))]),
    "calcite": Structure(
        "hR",
        167,
        _hexagonal(4.99, 17.06),
        [("Ca", _ORIGIN), ("C", (0, 0, 0.25)), ("O", (0.257, 0, 0.25))],
    ),
    "MoS2": Structure(
        "hP",
        194,
        _hexagonal(3.16, 12.3),
        [("Mo", (1 / 3, 2 / 3, 0.25)), ("S", (1 / 3, 2 / 3, 0.621))],
    ),
    "selenium": Structure("hP", 152, _hexagonal(4.37, 4.96), [("Se", (0.225, 0, 1 / 3))]),
    "lanthanum": Structure(
        "hP", 194, _hexagonal(3.77, 12.16), [("La", _ORIGIN), ("La", (1 / 3, 2 / 3, 0.25))]
    ),
    "uranium": Structure("oS", 63, _upright(2.854, 5.87, 4.955), [("U", (0, 0.1025, 0.25))]),
    "gallium": Structure("oS", 64, _upright(4.52, 7.66, 4.526), [("Ga", (0, 0.155, 0.081))]),
    "cementite": Structure(
        "oP",
        62,
        _upright(5.09, 6.74, 4.53),
        [("Fe", (0.036, 0.25, 0.852)), ("Fe", (0.186, 0.063, 0.328)), ("C", (0.89, 0.25, 0.45))],
    ),
    "zirconia": Structure(
        "mP",
        14,
        (5.15, 5.21, 5.32, 90, 99.2, 90),
        [("Zr", (0.275, 0.04, 0.208)), ("O", (0.07, 0.332, 0.345)), ("O", (0.45, 0.757, 0.479))],
    ),
    "tenorite": Structure(
        "mS",
        15,
        (4.68, 3.42, 5.13, 90, 99.5, 90),
        [("Cu", (0.25, 0.25, 0)), ("O", (0, 0.418, 0.25))],
    ),
}


def planted(name, n=12_000, grains=4, noise=0.04, strain=0.0, seed=0):
    """Return a periodic Voronoi polycrystal, each atom's grain, and each grain's rotation.

    `noise` is in nearest distances, on each axis. `strain` stretches x, at constant volume.
    """
    _, group, cell, sites = STRUCTURES[name]
    unit = crystal(*zip(*sites, strict=True), spacegroup=group, cellpar=cell)
    side = (n * unit.get_volume() / len(unit)) ** (1 / 3)
    block = unit.repeat(
        np.ceil(1.8 * side * np.linalg.norm(unit.cell.reciprocal(), axis=1)).astype(int)
    )
    centred, numbers = block.positions - block.positions.mean(axis=0), block.numbers
    bond = KDTree(centred[:2000]).query(centred[:2000], [2])[0].min()
    random = np.random.default_rng(seed)
    centres, turns = side * random.random((grains, 3)), Rotation.random(grains, rng=random)
    cells, parts = KDTree(centres, boxsize=side), []
    for grain, centre in enumerate(centres):
        offsets = turns[grain].apply(centred)
        near = np.flatnonzero((abs(offsets) < side / 2).all(axis=1))
        near = near[cells.query((centre + offsets[near]) % side)[1] == grain]
        parts.append(((centre + offsets[near]) % side, numbers[near], np.full(len(near), grain)))
    positions, types, labels = map(np.concatenate, zip(*parts, strict=True))
    crowded = KDTree(positions, boxsize=side).query_pairs(0.8 * bond, output_type="ndarray")
    kept = np.delete(np.arange(len(labels)), crowded[:, 1])
    positions = positions[kept] + random.normal(0, noise * bond, (len(kept), 3))
    stretch = (1 + strain) ** np.array([1, -0.5, -0.5])
    atoms = sc.Particles(positions * stretch, types=types[kept], box=sc.Box(side * stretch))
    return atoms, labels[kept], turns
