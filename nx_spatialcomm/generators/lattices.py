"""Lattices of touching particles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .. import convert
from ..convert.types import Built
from ..core import checks, tasks
from ..core.arrays import Floats
from ..core.docstrings import shares_parameters
from ..space.columns import Column
from ..space.geometry import Box
from ..space.neighbours import neighbour_pairs
from ..space.particles import Particles
from .sampling import PARAMETERS, check_size, generator, probability

_ROW_HEIGHT = math.sqrt(3) / 2


@shares_parameters(PARAMETERS)
def hexagonal_lattice(
    rows: int,
    columns: int,
    *,
    periodic: bool = False,
    vacancies: float = 0.0,
    radius: float = 0.5,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return the contact graph of close-packed discs, each of which touches six.

    Parameters
    ----------
    rows : int
        The number of rows, which must be even if the lattice is periodic.
    columns : int
        The number of discs in each row.
    periodic, vacancies, radius, seed, create_using

    Returns
    -------
    graph
        Nodes carry ``x``, ``y`` and ``radius``.

    Examples
    --------
    >>> G = hexagonal_lattice(4, 5, periodic=True)
    >>> G.number_of_nodes(), G.number_of_edges()
    (20, 60)
    """
    _check_shape(periodic, rows=rows, columns=columns)
    if periodic and rows % 2:
        raise ValueError(f"a periodic hexagonal lattice needs an even number of rows, not {rows}")
    cell = [columns, rows * _ROW_HEIGHT] if periodic else None
    return _lattice(hexagonal_sites(rows, columns), cell, vacancies, radius, seed, create_using)


@shares_parameters(PARAMETERS)
def square_lattice(
    rows: int,
    columns: int,
    *,
    periodic: bool = False,
    vacancies: float = 0.0,
    radius: float = 0.5,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return the contact graph of discs on a square grid, each of which touches four.

    Parameters
    ----------
    rows : int
        The number of rows.
    columns : int
        The number of discs in each row.
    periodic, vacancies, radius, seed, create_using

    Returns
    -------
    graph
        Nodes carry ``x``, ``y`` and ``radius``.

    Examples
    --------
    >>> G = square_lattice(4, 5, periodic=True)
    >>> G.number_of_nodes(), G.number_of_edges()
    (20, 40)
    """
    _check_shape(periodic, rows=rows, columns=columns)
    sites = np.indices((rows, columns), float).reshape(2, -1).T[:, ::-1]
    cell = [columns, rows] if periodic else None
    return _lattice(sites, cell, vacancies, radius, seed, create_using)


@shares_parameters(PARAMETERS)
def fcc_lattice(
    cells: int,
    *,
    periodic: bool = False,
    vacancies: float = 0.0,
    radius: float = 0.5,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return the contact graph of a face-centred cubic crystal of spheres.

    Parameters
    ----------
    cells : int
        The number of unit cells along each side of the cube. Each holds four spheres.
    periodic, vacancies, radius, seed, create_using

    Returns
    -------
    graph
        Nodes carry ``x``, ``y``, ``z`` and ``radius``.

    Examples
    --------
    >>> G = fcc_lattice(3, periodic=True)
    >>> G.number_of_nodes(), G.degree[0]
    (108, 12)
    """
    check_size(4 * checks.integer("cells", cells, minimum=2 if periodic else 1) ** 3, 3)
    cell = [cells * math.sqrt(2)] * 3 if periodic else None
    return _lattice(fcc_sites(cells), cell, vacancies, radius, seed, create_using)


@shares_parameters(PARAMETERS)
def stencil_lattice(
    cells: int = 12,
    period: int | Sequence[int] = 6,
    *,
    radius: float = 0.5,
    create_using: type[Built] | None = None,
) -> Built:
    """Return Kishore et al.'s hexagonal lattice with a square pattern of perforated seams.

    Along every `period`-th row and column, every other site is removed.

    Parameters
    ----------
    cells : int
        The number of cells along each side.
    period : int or sequence of int
        The side of a cell, in sites. Nested periods, such as ``(6, 12, 24)``, make a hierarchy:
        each coarser seam is one line wider than the one before.
    radius, create_using

    Returns
    -------
    graph
        Nodes carry their ``row`` and ``column``, their ``cell``, and with nested periods the
        coarser ``cell1``, ``cell2`` and so on. Those with ``seam`` = 1 stand between two vacancies
        of a seam, and may be bound as firmly to the next cell as to their own.

    Examples
    --------
    >>> G = stencil_lattice(cells=3)
    >>> len({cell for _, cell in G.nodes(data="cell")})
    9
    """
    periods = [checks.integer("period", p, minimum=3) for p in np.ravel(period).tolist()]
    if not periods or any(coarse % fine or coarse == fine for fine, coarse in pairwise(periods)):
        raise ValueError(f"each period must be a larger multiple of the one before, not {period}")
    side = checks.integer("cells", cells) * periods[0]
    check_size(side**2)
    row, column = np.indices((side, side)).reshape(2, -1)
    removed, seam = np.zeros((2, side**2), bool)
    for level, length in enumerate(periods):
        for across, along in ((row, column), (column, row)):
            on_seam = (across + (level + 1) // 2) % length <= level
            removed |= on_seam & (along % 2 == 0)
            seam |= on_seam
    data = {"row": row, "column": column, "seam": seam.astype(int)} | {
        f"cell{level or ''}": row // length * -(-side // length) + column // length
        for level, length in enumerate(periods)
    }
    kept = {name: values[~removed] for name, values in data.items()}
    return touching_graph(hexagonal_sites(side, side)[~removed], radius, create_using, **kept)


def hexagonal_sites(rows: int, columns: int) -> Floats:
    """Return sites that are 1 apart, as all the lattices here are before scaling."""
    row, column = np.indices((rows, columns)).reshape(2, -1)
    return np.column_stack([column + row % 2 / 2, row * _ROW_HEIGHT])


def fcc_sites(cells: int) -> Floats:
    grid = np.indices([2 * cells] * 3).reshape(3, -1).T
    sites: Floats = grid[grid.sum(axis=1) % 2 == 0] / math.sqrt(2)
    return sites


def touching_graph(
    sites: Floats,
    radius: float,
    create_using: type[Built] | None,
    lengths: ArrayLike | None = None,
    **node_data: Column,
) -> Built:
    """Return the graph of particles of `radius` at `sites`, which are in diameters."""
    diameter = 2 * checks.positive("radius", radius)
    box = None if lengths is None else Box(diameter * np.array(lengths))
    particles = Particles(diameter * sites, np.full(len(sites), diameter / 2), box=box)
    first, second, _ = neighbour_pairs(particles.positions, diameter / 2 * (1 + 1e-9), box)
    return convert.particle_graph(
        particles, first, second, node_data=node_data, create_using=create_using
    )


def _check_shape(periodic: bool, **sides: int) -> None:
    check_size(math.prod(checks.integer(k, v, 3 if periodic else 1) for k, v in sides.items()))


def _lattice(
    sites: Floats,
    lengths: ArrayLike | None,
    vacancies: float,
    radius: float,
    seed: tasks.Seed | None,
    create_using: type[Built] | None,
) -> Built:
    empty = round(probability("vacancies", vacancies) * len(sites))
    sites = np.delete(sites, generator(seed).choice(len(sites), empty, replace=False), axis=0)
    return touching_graph(sites, radius, create_using, lengths)
