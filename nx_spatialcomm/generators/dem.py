"""A discrete element simulation: discs or spheres with springs, dashpots and Coulomb friction."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._kernels.dem import advance
from .._kernels.team import Team
from ..core import checks
from ..core.arrays import Floats, Offsets
from ..space.geometry import Box
from ..space.neighbours import neighbour_pairs

_DENSITY = 2500.0
_SKIN = 0.7  # of the smallest radius
_STEPS_PER_COLLISION = 12


@dataclass(frozen=True)
class ContactLaw:
    """F = k δ for "linear", and k √R* δ^1.5 for "hertz", with damping that gives `restitution`."""

    model: str
    stiffness: float
    restitution: float
    friction: float

    def __post_init__(self) -> None:
        if self.model not in ("linear", "hertz"):
            raise ValueError(f"contact must be 'linear' or 'hertz', not {self.model!r}")
        checks.positive("stiffness", self.stiffness)
        checks.non_negative("friction", self.friction)
        if checks.positive("restitution", self.restitution) > 1:
            raise ValueError(f"restitution must be at most 1, not {self.restitution!r}")

    def coefficients(self, radius: Floats, mass: Floats) -> tuple[Floats, Floats]:
        """Return the spring and dashpot constants for pairs of these reduced radii and masses."""
        loss = -math.log(self.restitution)
        ratio = loss / math.hypot(math.pi, loss)
        if self.model == "linear":
            return np.full(len(mass), self.stiffness), 2 * ratio * np.sqrt(self.stiffness * mass)
        # Damping in δ^0.25 keeps restitution independent of speed (Tsuji, Tanaka and Ishida, 1992).
        stiffness = self.stiffness * np.sqrt(radius)
        return stiffness, ratio * np.sqrt(5 * stiffness * mass)

    def spring_rate(self, radius: float, overlap: float) -> float:
        """Return dF/dδ between two particles of `radius`."""
        return self.stiffness * (
            1 if self.model == "linear" else 1.5 * (radius * overlap / 2) ** 0.5
        )


class Bodies(NamedTuple):
    positions: Floats
    velocities: Floats
    spins: Floats
    forces: Floats
    torques: Floats
    radii: Floats
    masses: Floats
    inertias: Floats


class Neighbours(NamedTuple):
    """The pairs that may touch before any particle has moved half the skin, in order of `_keys`."""

    listed_at: Floats
    first: Offsets
    second: Offsets
    stiffness: Floats
    damping: Floats
    shifts: Floats | None
    stretch: Floats
    normal_force: Floats


def masses_of(radii: Floats, dimensions: int) -> Floats:
    """Masses in kilograms, for radii in metres. Discs are as thick as their mean diameter."""
    volumes = 2 * radii.mean() * radii**2 if dimensions == 2 else 4 / 3 * radii**3
    return _DENSITY * math.pi * volumes


class Simulation:
    """Particles that start at rest. `overlap` is the deepest that the time step must resolve."""

    def __init__(
        self,
        positions: Floats,
        radii: Floats,
        law: ContactLaw,
        overlap: float,
        box: Box | None = None,
        gravity: float = 0.0,
    ) -> None:
        count, dimensions = positions.shape
        masses = masses_of(radii, dimensions)
        inertias = (0.5 if dimensions == 2 else 0.4) * masses * radii**2
        linear = np.zeros((2, count, dimensions))
        angular = np.zeros((2, count, 1 if dimensions == 2 else 3))
        self.bodies = Bodies(
            np.array(positions, order="C"),
            linear[0],
            angular[0],
            linear[1],
            angular[1],
            radii,
            masses,
            inertias,
        )
        self.law, self.box, self.gravity, self.drag = law, box, gravity, 0.0
        rate = law.spring_rate(float(radii.max()), overlap)
        self.time_step = math.pi * math.sqrt(masses.min() / 2 / rate) / _STEPS_PER_COLLISION
        self.steps = 0
        self._skin = _SKIN * float(radii.min())
        self.neighbours = self._list_neighbours(None)

    def run(self, steps: int, team: Team) -> None:
        hertz = self.law.model == "hertz"
        rules = {
            "time_step": self.time_step,
            "hertz": hertz,
            "friction": self.law.friction,
            # Mindlin's ratio at a Poisson ratio of 0.3, or that which equals the two periods.
            "shear_stiffness": 1.5 * 1.4 / 1.7 if hertz else 2 / 7,
            "shear_damping": 0.5,
            "gravity": self.gravity,
            "drag": self.drag,
        }
        end = self.steps + steps
        while self.steps < end:
            moved = np.square(self.bodies.positions - self.neighbours.listed_at).sum(axis=1).max()
            if not np.isfinite(moved):
                raise FloatingPointError("the simulation became unstable")
            if moved >= (0.49 * self._skin) ** 2:
                self.neighbours = self._list_neighbours(self.neighbours)
            self.steps += advance(
                self.bodies, self.neighbours, rules, end - self.steps, self._skin / 2, team
            )

    def kinetic_energy(self) -> float:
        b = self.bodies
        moving = b.masses[:, None] * b.velocities**2
        return float(moving.sum() + (b.inertias[:, None] * b.spins**2).sum()) / 2

    def mean_force(self) -> float:
        """Return the mean normal force of the contacts, or 0 if there are none."""
        forces = self.neighbours.normal_force
        return float(forces.sum() / max(np.count_nonzero(forces), 1))

    def imbalance(self) -> Floats:
        """Return each particle's net force, with its net torque as a force at its rim."""
        b = self.bodies
        squares: Floats = (b.forces**2).sum(axis=1) + (b.torques**2).sum(axis=1) / b.radii**2
        return np.sqrt(squares)

    def halt(self) -> None:
        self.bodies.velocities[:] = self.bodies.spins[:] = 0

    def _list_neighbours(self, old: Neighbours | None) -> Neighbours:
        positions, radii, masses = self.bodies.positions, self.bodies.radii, self.bodies.masses
        a, b, _ = neighbour_pairs(positions, radii + self._skin / 2, self.box, workers=1)
        keys = np.sort(_keys(np.minimum(a, b, dtype=np.int64), np.maximum(a, b, dtype=np.int64)))
        first, second = _pairs(keys)
        stretch = np.zeros((len(keys), self.bodies.spins.shape[1]))
        if old is not None:  # contacts remember how far they have been sheared
            touching = np.flatnonzero(old.normal_force)
            places = np.searchsorted(keys, _keys(old.first[touching], old.second[touching]))
            kept = places < len(keys)
            stretch[places[kept]] = old.stretch[touching[kept]]
        shifts = None
        if self.box is not None:
            apart = positions[first] - positions[second]
            shifts = apart - self.box.minimum_image(apart)
        reduced = (1 / (1 / values[first] + 1 / values[second]) for values in (radii, masses))
        stiffness, damping = self.law.coefficients(*reduced)
        forces = np.zeros(len(keys))
        return Neighbours(
            positions.copy(), first, second, stiffness, damping, shifts, stretch, forces
        )


def _keys(first: Offsets, second: Offsets) -> Offsets:
    """Return numbers that put pairs in the quickest order, for `first` below `second`.

    Blocks of 256 particles share the cache. Within one, pairs with a particle in common lie apart,
    or the later would wait for the force of the earlier to be added.
    """
    return (first >> 8) << 40 | (second - first) << 8 | (first & 1) << 7 | (first & 255) >> 1


def _pairs(keys: Offsets) -> tuple[Offsets, Offsets]:
    first = (keys >> 40) << 8 | (keys & 127) << 1 | (keys >> 7) & 1
    return first, first + ((keys >> 8) & 0xFFFFFFFF)
