"""Packings made by discrete element simulation."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import convert
from ..convert.types import Built
from ..core import checks, tasks
from ..core.arrays import Floats
from ..core.docstrings import shares_parameters
from ..space.geometry import Box, as_radii
from ..space.neighbours import neighbour_pairs
from ..space.particles import Particles
from .dem import ContactLaw, Simulation, masses_of
from .sampling import PARAMETERS, check_size, generator

_GRAVITY = 9.81
_CHECK_EVERY = 100  # steps
#: The overlap, in diameters, at which the default stiffness bears the mean load at the centre.
_DESIGN_OVERLAP = 0.0028


@shares_parameters(PARAMETERS)
def centripetal_packing(
    n: int = 7428,
    radius: ArrayLike = 0.01,
    *,
    dimensions: int = 2,
    contact: str = "linear",
    stiffness: float | None = None,
    restitution: float = 0.5,
    friction: float = 0.02,
    tolerance: float = 0.01,
    max_steps: int = 2_000_000,
    seed: tasks.Seed | None = None,
    progress: bool | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Pull a cloud of particles to its centre, as hard as gravity, until they are at rest.

    This is the protocol of Kishore et al. (Sci. Rep. 9, 2631, 2019). Equal discs form crystal
    grains with disordered seams.

    Parameters
    ----------
    n : int
        The number of particles.
    radius : float or array_like
        In metres: one for all, or one for each particle. The density is 2500 kg/m³.
    dimensions : {2, 3}
        Whether the particles are discs or spheres.
    contact : {"linear", "hertz"}
        A spring and dashpot, F = k δ, or Hertz's law, F = k √R* δ^1.5.
    stiffness : float, optional
        k. The default keeps overlaps near 1% of a diameter. The time step follows from it.
    restitution : float
        The share of its approach speed with which a pair rebounds.
    friction : float
        Coulomb's coefficient. The higher, the looser and less ordered the packing.
    tolerance : float
        The packing is at rest when no particle's net force exceeds this share of the mean weight.
    max_steps : int
        Raise a RuntimeError if it is not at rest by then.
    seed
    progress : bool, optional
        Show a progress bar. By default one appears on long runs in a terminal or notebook.
    create_using

    Returns
    -------
    graph
        The contact graph. Edges carry the normal ``force`` in newtons and the ``overlap`` in
        metres. A sparse matrix carries each as a matrix of its own, such as ``A.force``.

    Examples
    --------
    >>> G = centripetal_packing(100, seed=1)
    >>> G.number_of_nodes(), nx.is_connected(G)
    (100, True)
    """
    radii = _radii(n, radius, dimensions)
    weight = _GRAVITY * float(masses_of(radii, dimensions).mean())
    mean_radius = float(radii.mean())
    depth = n ** (1 / dimensions) / 2 + 2  # in particles, from the rim to the centre
    overlap = _DESIGN_OVERLAP * 2 * mean_radius
    if stiffness is None:
        stiffness = _stiffness_for(contact, 0.7 * depth * weight, mean_radius, overlap)
    law = ContactLaw(contact, stiffness, restitution, friction)
    cloud = _cloud(radii, dimensions, generator(seed))
    simulation = Simulation(cloud, radii, law, 8 * overlap, gravity=_GRAVITY)
    fall_time = math.sqrt(2 * float(np.linalg.norm(cloud, axis=1).max() + mean_radius) / _GRAVITY)
    simulation.drag = 1 / fall_time
    limit = checks.positive("tolerance", tolerance) * weight
    _bring_to_rest(simulation, lambda: limit, 2 * fall_time, max_steps, progress)
    return _contact_graph(simulation, create_using)


@shares_parameters(centripetal_packing)
def jammed_packing(
    n: int = 1000,
    radius: ArrayLike = 0.01,
    packing_fraction: float | None = None,
    *,
    dimensions: int = 2,
    contact: str = "linear",
    stiffness: float | None = None,
    restitution: float = 0.5,
    friction: float = 0.0,
    tolerance: float = 1e-3,
    max_steps: int = 2_000_000,
    seed: tasks.Seed | None = None,
    progress: bool | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Drop particles at random into a periodic box, and let them push each other apart.

    Parameters
    ----------
    n, radius
    packing_fraction : float, optional
        The particles' share of the box. If it is too low for them to jam, that is a ValueError. By
        default it starts at 0.9 in 2D and 0.66 in 3D, and rises by 0.02 until they do.
    dimensions, contact
    stiffness : float, optional
        It only sets the unit of force. By default an overlap of 1% of a diameter bears 1 N.
    restitution, friction
    tolerance : float
        The packing is at rest when no net force exceeds this share of the mean contact force.
    max_steps, seed, progress, create_using

    Returns
    -------
    graph
        The contact graph, with its ``box``. Edges carry the normal ``force`` and the ``overlap``.
        A sparse matrix carries each as a matrix of its own, such as ``A.force``.

    Examples
    --------
    >>> G = jammed_packing(100, radius=[0.5, 0.7] * 50, packing_fraction=0.88, seed=1)
    >>> G.number_of_edges() > 200
    True
    """
    radii = _radii(n, radius, dimensions)
    if packing_fraction is None:
        fractions = np.arange(90 if dimensions == 2 else 66, 101, 2) / 100
    elif checks.positive("packing_fraction", packing_fraction) > 1:
        raise ValueError(f"packing_fraction must be at most 1, not {packing_fraction!r}")
    else:
        fractions = np.array([packing_fraction])
    volume = math.pi * (1 if dimensions == 2 else 4 / 3) * float((radii**dimensions).sum())
    mean_radius = float(radii.mean())
    if stiffness is None:
        stiffness = _stiffness_for(contact, 1.0, mean_radius, 0.02 * mean_radius)
    law = ContactLaw(contact, stiffness, restitution, friction)
    imbalance = checks.positive("tolerance", tolerance)
    negligible = 1e-7 * mean_radius * law.spring_rate(mean_radius, 1e-7 * mean_radius)
    scattered = generator(seed).random((n, dimensions))

    def limit() -> float:
        mean = simulation.mean_force()
        return imbalance * mean if mean >= negligible else math.inf

    for fraction in fractions.tolist():
        side = (volume / fraction) ** (1 / dimensions)
        if side < 5.5 * radii.max():
            raise ValueError(f"{n} particles are too few: one could touch another on both sides")
        box = Box([side] * dimensions)
        simulation = Simulation(side * scattered, radii, law, 0.2 * mean_radius, box)
        simulation.drag = 0.002 / simulation.time_step
        _bring_to_rest(simulation, limit, 0.0, max_steps, progress)
        if simulation.mean_force() >= negligible:
            return _contact_graph(simulation, create_using)
    raise ValueError(f"the particles do not jam at a packing fraction of {fraction}")


def _radii(n: int, radius: ArrayLike, dimensions: int) -> Floats:
    check_size(checks.integer("n", n), dimensions)
    radii = as_radii(radius, n).copy()
    checks.positive("radius", float(radii.min()))
    return radii


def _stiffness_for(contact: str, force: float, radius: float, overlap: float) -> float:
    return force / overlap / (math.sqrt(radius * overlap / 2) if contact == "hertz" else 1)


def _cloud(radii: Floats, dimensions: int, rng: np.random.Generator) -> Floats:
    """Scatter the particles without overlap: each in its own cell of a grid, in a round cloud."""
    count, spacing = len(radii), 2.6 * float(radii.max())
    reach = math.ceil(0.7 * count ** (1 / dimensions)) + 1
    cells = np.indices([2 * reach + 1] * dimensions).reshape(dimensions, -1).T - reach
    nearest = np.sort(np.argsort(np.square(cells).sum(axis=1), kind="stable")[:count])
    room = (spacing / 2 - radii)[:, None]
    sites = cells[nearest] if np.ptp(radii) == 0 else rng.permutation(cells[nearest])
    cloud: Floats = spacing * sites + room * rng.uniform(-1, 1, (count, dimensions))
    return cloud


def _bring_to_rest(
    simulation: Simulation,
    limit: Callable[[], float],
    free_time: float,
    max_steps: int,
    progress: bool | None,
) -> None:
    """Run until no net force exceeds `limit()`.

    Dashpots hardly damp the long waves of a packing. So after `free_time`, all motion is stopped
    whenever the kinetic energy peaks, which is when those waves pass through their balance.
    """
    max_steps = checks.integer("max_steps", max_steps)
    energy, balanced, worst = 0.0, 0, math.inf
    with tasks.progress_bar(progress, None, "DEM steps") as advance:
        while simulation.steps < max_steps:
            steps = min(_CHECK_EVERY, max_steps - simulation.steps)
            work = steps * len(simulation.bodies.radii) / 100
            tasks.run(lambda team: simulation.run(steps, team), work=work, workers=1)  # noqa: B023
            advance(steps)
            if simulation.steps * simulation.time_step < free_time:
                continue
            worst = float(simulation.imbalance().max()) / limit()
            # A swing passes through balance too, so it must hold again after a halt.
            balanced = balanced + 1 if worst < 1 else 0
            if balanced == 2:
                return
            previous, energy = energy, simulation.kinetic_energy()
            if energy < previous or balanced:
                simulation.halt()
                energy = 0.0
    state = "still falling" if worst == math.inf else f"{worst:.3g} times the tolerance off balance"
    raise RuntimeError(
        f"the packing did not settle in {max_steps:,} steps, and is {state}; raise max_steps"
    )


def _contact_graph(simulation: Simulation, create_using: type[Built] | None) -> Built:
    box, radii = simulation.box, simulation.bodies.radii
    positions = box.wrap(simulation.bodies.positions) if box else simulation.bodies.positions
    first, second, distances = neighbour_pairs(positions, radii, box)
    overlaps = np.maximum(radii[first] + radii[second] - distances, 0)
    stiffness, _ = simulation.law.coefficients(1 / (1 / radii[first] + 1 / radii[second]), overlaps)
    forces = stiffness * overlaps ** (1.5 if simulation.law.model == "hertz" else 1)
    return convert.particle_graph(
        Particles(positions, radii, box=box),
        first,
        second,
        edge_data={"force": forces, "overlap": overlaps},
        create_using=create_using,
    )
