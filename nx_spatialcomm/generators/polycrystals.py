"""A polycrystal whose true grains are known."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from .. import convert
from ..convert.types import Built
from ..core import checks, tasks
from ..core.arrays import Floats, Offsets
from ..core.docstrings import shares_parameters
from ..space.first_shell import first_shell
from ..space.geometry import Box, Geometry
from ..space.neighbours import neighbour_pairs
from ..space.particles import Particles
from .crystals import CRYSTALS, Crystal
from .sampling import PARAMETERS, check_size, generator

#: How near, in diameters, the particles of two grains may start. An open seam has few contacts.
_NEAREST = {"open": 0.95, "closed": 0.65}
_RELAXATION_STEPS = 12
_CANDIDATES = 20


class _Cells(NamedTuple):
    """A Voronoi tessellation of a cube about the origin."""

    centres: Floats
    #: The cube's side if it is periodic.
    period: float | None
    #: How many of the nearest centres may be those of adjacent cells.
    rivals: int

    def tree(self) -> KDTree[Any, Any]:
        periods = None if self.period is None else np.full(self.centres.shape[1], self.period)
        return KDTree(self.inside(self.centres), boxsize=periods)

    def inside(self, points: Floats) -> Floats:
        # The second remainder is for a tiny negative number, whose first rounds to the period.
        return points if self.period is None else points % self.period % self.period


@shares_parameters(PARAMETERS)
def polycrystal(
    n: int,
    grains: int,
    *,
    dimensions: int | None = None,
    lattice: str | None = None,
    noise: float = 0.0,
    seams: str = "open",
    unequal: bool = False,
    periodic: bool = False,
    radius: float = 0.5,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Fill the Voronoi cells of random points with crystals, each turned at random.

    The defaults make an easy sample: perfect grains of similar size, with gaps between them.
    `noise`, `seams` and `unequal` make it more like a real one.

    Parameters
    ----------
    n : int
        The number of particles, which fill a square or a cube. A periodic one holds about as many.
    grains : int
        The number of crystals.
    dimensions : {2, 3}, optional
        By default those of the `lattice`, or 2.
    lattice : {"triangular", "square", "fcc", "bcc", "hcp", "diamond"}, optional
        By default triangular in 2D, and fcc in 3D.
    noise : float
        The standard deviation of each coordinate's thermal displacement, in diameters. A metal
        has about 0.03 at room temperature, and 0.08 as it melts.
    seams : {"open", "closed"}
        Closed seams are as dense as the grains, with their particles pushed apart to fit.
    unequal : bool
        Crowd the points towards one spot, so that grains differ tenfold or more in size.
    periodic, radius, seed, create_using

    Returns
    -------
    graph
        The contact graph or, with noise or closed seams, that of first neighbours. Nodes
        carry their true ``grain``.

    Examples
    --------
    >>> G = polycrystal(2000, grains=5, seed=1)
    >>> len(G), len({grain for _, grain in G.nodes(data="grain")})
    (2000, 5)
    """
    n, grains = checks.integer("n", n), checks.integer("grains", grains)
    crystal = _crystal(lattice, dimensions)
    check_size(n, crystal.dimensions)
    if grains > n:
        raise ValueError(f"{n} particles cannot make {grains} grains")
    if seams not in _NEAREST:
        raise ValueError(f"seams must be 'open' or 'closed', not {seams!r}")
    noise, diameter = checks.non_negative("noise", noise), 2 * checks.positive("radius", radius)
    rng = generator(seed)
    side = (n * crystal.volume_per_site) ** (1 / crystal.dimensions)
    centres = side * _spread_points(grains, crystal.dimensions, unequal, rng)
    cells = _Cells(centres, side if periodic else None, (6 if unequal else 4) * crystal.dimensions)
    box = Box([side] * crystal.dimensions) if periodic else None

    half_side, sites = side / 2, np.empty((0, 0))
    while len(sites) < (1 if periodic else n):  # seams waste room, so fill more and keep the middle
        half_side = half_side if periodic else 1.1 * half_side + 1
        sites, grain = _fill_cells(cells, crystal, half_side, rng)
        lost = np.maximum(*neighbour_pairs(sites, _NEAREST[seams] / 2, box)[:2])
        sites, grain = np.delete(sites, lost, axis=0), np.delete(grain, lost)
    if not periodic:
        kept = np.sort(np.argsort(abs(sites).max(axis=1), kind="stable")[:n])
        sites, grain = sites[kept], grain[kept]
    if seams == "closed":
        _push_apart(sites, box)
    sites += rng.normal(0, noise, sites.shape)

    exact = seams == "open" and not noise
    reach = 0.5 + 1e-9 if exact else first_shell(sites, None, box)
    first, second, _ = neighbour_pairs(sites, reach, box)
    particles = Particles(
        diameter * (sites if box is None else box.wrap(sites)),
        np.full(len(sites), diameter / 2),
        box=box and Box(diameter * box.cell),
    )
    return convert.particle_graph(
        particles, first, second, node_data={"grain": grain}, create_using=create_using
    )


def _crystal(lattice: str | None, dimensions: int | None) -> Crystal:
    if dimensions is not None:
        check_size(1, dimensions)
    name = ("fcc" if dimensions == 3 else "triangular") if lattice is None else lattice
    if name not in CRYSTALS:
        raise ValueError(f"lattice must be one of {', '.join(CRYSTALS)}, not {lattice!r}")
    if dimensions not in (None, CRYSTALS[name].dimensions):
        raise ValueError(f"a {name} lattice cannot fill {dimensions} dimensions")
    return CRYSTALS[name]


def _spread_points(count: int, dimensions: int, unequal: bool, rng: np.random.Generator) -> Floats:
    """Draw points in the unit cube, redrawing any so close to another as to make a sliver."""
    points = rng.random((count, dimensions)) - 0.5
    while len(crowded := neighbour_pairs(points, 0.25 / count ** (1 / dimensions)).second):
        points[crowded] = rng.random((len(crowded), dimensions)) - 0.5
    if unequal:
        points *= 0.15 + 0.85 * (2 * abs(points).max(axis=1, keepdims=True)) ** 4
    return points


def _fill_cells(
    cells: _Cells, crystal: Crystal, half_side: float, rng: np.random.Generator
) -> tuple[Floats, Offsets]:
    count, dimensions = cells.centres.shape
    voronoi = cells.tree()
    # How far each cell reaches, from a grid of probes and the most that a point can be from one.
    steps = 4 * math.ceil(count ** (1 / dimensions)) + 1
    probes = np.indices([steps + 1] * dimensions).reshape(dimensions, -1).T / steps * 2 - 1
    reach = np.max(voronoi.query(half_side * probes)[0]) + 2 * half_side / steps + 1
    ball = crystal.ball(reach)

    filled = []
    for grain, turn in enumerate(_orientations(cells, crystal, rng)):
        offsets = (ball + rng.uniform(-0.5, 0.5, dimensions)) @ turn
        sites = cells.centres[grain] + offsets
        sites = sites[abs(sites if cells.period is None else offsets).max(axis=1) <= half_side]
        filled.append(sites[voronoi.query(sites)[1] == grain])
    return np.concatenate(filled), np.repeat(np.arange(count), list(map(len, filled)))


def _orientations(cells: _Cells, crystal: Crystal, rng: np.random.Generator) -> Floats:
    """Turn each grain at random, but away from its neighbours: two that align are one crystal."""
    (count, dimensions), bonds = cells.centres.shape, crystal.bonds()
    ranks = range(1, min(count, cells.rivals) + 1)
    nearest: Any = cells.tree().query(cells.centres, k=ranks)[1]
    turns = np.empty((count, dimensions, dimensions))
    for grain in range(count):
        quaternions = rng.normal(size=(_CANDIDATES, 4)) * ([0, 0, 1, 1] if dimensions == 2 else 1)
        options = Rotation.from_quat(quaternions).as_matrix()[:, :dimensions, :dimensions]
        placed = bonds @ turns[nearest[grain][nearest[grain] < grain]]
        # Two crystals align as well as the bond of one that is furthest from any of the other.
        cosines = abs(np.einsum("oai,gbi->ogab", bonds @ options, placed))
        turns[grain] = options[cosines.max(axis=3).min(axis=2).max(axis=1, initial=0).argmin()]
    return turns


def _push_apart(sites: Floats, box: Box | None) -> None:
    """Relax overlaps as soft spheres would, in place."""
    first, second, _ = neighbour_pairs(sites, 0.6, box)
    for _ in range(_RELAXATION_STEPS):
        bonds = Geometry(sites, box=box).displacements(first, second)
        lengths = np.linalg.norm(bonds, axis=1, keepdims=True)
        pushes = 0.25 * np.maximum(1 / lengths - 1, 0) * bonds
        np.add.at(sites, second, pushes)
        np.subtract.at(sites, first, pushes)
