"""Voronoi polycrystals of compounds and other structures, built by ASE from their space groups."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import nx_spatialcomm as sc

T = 1 / 3
#: The space group (in its second setting if negative), the cell, and each independent site.
STRUCTURES = {
    "Al": (225, [4.05] * 3, {"Al": [(0, 0, 0)]}),
    "Au": (225, [4.08] * 3, {"Au": [(0, 0, 0)]}),
    "W": (229, [3.165] * 3, {"W": [(0, 0, 0)]}),
    "Zr": (194, [3.2, 3.2, 5.2], {"Zr": [(T, 2 * T, 0.25)]}),
    "Ge": (227, [5.658] * 3, {"Ge": [(0, 0, 0)]}),
    "GaN": (186, [3.19, 3.19, 5.19], {"Ga": [(T, 2 * T, 0)], "N": [(T, 2 * T, 0.377)]}),
    "4H SiC": (
        186,
        [3.08, 3.08, 10.08],
        {"Si": [(0, 0, 0), (T, 2 * T, 0.25)], "C": [(0, 0, 0.1875), (T, 2 * T, 0.4375)]},
    ),
    "quartz": (
        154,
        [4.916, 4.916, 5.405],
        {"Si": [(0.47, 0, 2 * T)], "O": [(0.414, 0.268, 0.785)]},
    ),
    "rutile": (136, [4.594, 4.594, 2.959], {"Ti": [(0, 0, 0)], "O": [(0.305, 0.305, 0)]}),
    "SrTiO3": (221, [3.905] * 3, {"Sr": [(0, 0, 0)], "Ti": [(0.5,) * 3], "O": [(0.5, 0.5, 0)]}),
    "FePt": (123, [2.72, 2.72, 3.78], {"Fe": [(0, 0, 0)], "Pt": [(0.5,) * 3]}),
    "graphite": (194, [2.46, 2.46, 6.71], {"C": [(0, 0, 0.25), (T, 2 * T, 0.25)]}),
    "spinel": (-227, [8.08] * 3, {"Mg": [(0.125,) * 3], "Al": [(0.5,) * 3], "O": [(0.263,) * 3]}),
    "calcite": (
        167,
        [4.99, 4.99, 17.06],
        {"Ca": [(0, 0, 0)], "C": [(0, 0, 0.25)], "O": [(0.257, 0, 0.25)]},
    ),
    "MoS2": (194, [3.16, 3.16, 12.3], {"Mo": [(T, 2 * T, 0.25)], "S": [(T, 2 * T, 0.621)]}),
    "gallium": (64, [4.52, 7.66, 4.53], {"Ga": [(0, 0.1549, 0.081)]}),
    "selenium": (152, [4.37, 4.37, 4.96], {"Se": [(0.225, 0, T)]}),
    "cementite": (
        62,
        [5.09, 6.74, 4.53],
        {"Fe": [(0.036, 0.25, 0.852), (0.186, 0.063, 0.328)], "C": [(0.89, 0.25, 0.45)]},
    ),
    "α manganese": (
        217,
        [8.91] * 3,
        {"Mn": [(0, 0, 0), (0.318,) * 3, (0.357, 0.357, 0.035), (0.09, 0.09, 0.282)]},
    ),
    "anatase": (-141, [3.785, 3.785, 9.514], {"Ti": [(0, 0.75, 0.125)], "O": [(0, 0.75, 0.333)]}),
    "pyrite": (205, [5.417] * 3, {"Fe": [(0, 0, 0)], "S": [(0.385,) * 3]}),
    "α uranium": (63, [2.854, 5.87, 4.955], {"U": [(0, 0.1025, 0.25)]}),
    "bismuth": (166, [4.546, 4.546, 11.862], {"Bi": [(0, 0, 0.234)]}),
    "MgZn2": (
        194,
        [5.22, 5.22, 8.57],
        {"Mg": [(T, 2 * T, 0.063)], "Zn": [(0, 0, 0), (0.83, 0.66, 0.25)]},
    ),
    "zircon": (
        -141,
        [6.607, 6.607, 5.982],
        {"Zr": [(0, 0.75, 0.125)], "Si": [(0, 0.75, 0.625)], "O": [(0, 0.066, 0.195)]},
    ),
    "3C SiC": (216, [4.36] * 3, {"Si": [(0, 0, 0)], "C": [(0.25,) * 3]}),
    "cristobalite": (
        92,
        [4.972, 4.972, 6.922],
        {"Si": [(0.3, 0.3, 0)], "O": [(0.239, 0.104, 0.179)]},
    ),
    "garnet": (
        230,
        [12.0] * 3,
        {
            "Y": [(0.125, 0, 0.25)],
            "Al": [(0, 0, 0), (0.375, 0, 0.25)],
            "O": [(-0.031, 0.051, 0.149)],
        },
    ),
}


class Planted(NamedTuple):
    atoms: sc.Particles
    grains: np.ndarray
    #: The atoms that are clear of every other grain.
    core: np.ndarray


def unit_cell(name):
    from ase.spacegroup import crystal

    group, edges, sites = STRUCTURES[name]
    symbols = [symbol for symbol, places in sites.items() for _ in places]
    angles = [90, 90, 120 if 143 <= group <= 194 else 90]
    basis = [place for places in sites.values() for place in places]
    return crystal(
        symbols, basis, spacegroup=abs(group), setting=1 + (group < 0), cellpar=edges + angles
    )


def polycrystal(names, n=8000, grains=4, noise=0.04, seed=0, turns=None):
    """Fill periodic Voronoi cells with the structures `names` in turn.

    `noise` is each coordinate's deviation, as a share of the shortest bond.
    """
    cells = [unit_cell(name) for name in np.atleast_1d(names)]
    rng = np.random.default_rng(seed)
    spacing = np.mean([cell.get_volume() / len(cell) for cell in cells]) ** (1 / 3)
    side = spacing * n ** (1 / 3)
    # Centres near a face-centred pattern give grains of like size.
    corners = [(0, 0, 0), (2, 2, 0), (2, 0, 2), (0, 2, 2), (2, 2, 2), (0, 0, 2)][:grains]
    centres = (np.array(corners) + 1 + rng.uniform(-0.5, 0.5, (grains, 3))) * side / 4
    turns = Rotation.random(grains, rng) if turns is None else turns
    positions, symbols, labels, bond = [], [], [], np.inf
    for grain, centre in enumerate(centres):
        cell = cells[grain % len(cells)]
        repeats = np.ceil(side * np.sqrt(3) * np.linalg.norm(cell.cell.reciprocal(), axis=1))
        shifts = (np.indices(repeats.astype(int) + 1).reshape(3, -1).T - repeats / 2) @ cell.cell
        sites = turns[grain].apply((shifts[:, None] + cell.positions).reshape(-1, 3))
        inside = np.flatnonzero((abs(sites) < side / 2).all(axis=1))
        sites = (sites[inside] + centre) % side
        own = KDTree(centres, boxsize=side).query(sites)[1] == grain
        bond = min(bond, np.quantile(KDTree(sites[own]).query(sites[own], [2])[0], 0.05))
        positions.append(sites[own])
        symbols.append(np.array(cell.get_chemical_symbols())[inside[own] % len(cell)])
        labels.append(np.full(own.sum(), grain))
    positions, symbols, labels = map(np.concatenate, (positions, symbols, labels))
    crowded = KDTree(positions, boxsize=side).query_pairs(0.8 * bond, output_type="ndarray")
    kept = np.setdiff1d(np.arange(len(labels)), crowded[:, 1])
    positions = positions[kept] + rng.normal(0, noise * bond, (len(kept), 3))
    atoms = sc.Particles(positions % side, types=symbols[kept], box=sc.Box([side] * 3))
    return planted(atoms, labels[kept])


def planted(atoms, grains):
    """Take as core the atoms with no other grain within two spacings."""
    box, sides = atoms.box, np.diag(atoms.box.cell)
    tree = KDTree((atoms.positions - box.origin) % sides, boxsize=sides)
    pairs = tree.query_pairs(2 * (box.volume / len(atoms)) ** (1 / 3), output_type="ndarray")
    core = np.ones(len(atoms), bool)
    core[pairs[grains[pairs[:, 0]] != grains[pairs[:, 1]]]] = False
    return Planted(atoms, grains, core)
