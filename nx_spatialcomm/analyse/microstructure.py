"""What is measured of a sample's grains, whether they are of atoms or of an orientation map."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import convert
from ..convert.crystals import read_species
from ..convert.partitions import UNTRACKED
from ..convert.samples import Sample, read_sample
from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core.arrays import Floats, Labels, Nodes
from ..core.graph import Edges, from_edges
from ..space import symmetry
from ..space.crystals.atoms import Atoms
from ..space.crystals.defects import MARKS, mark_defects
from ..space.crystals.fitting import Fit, fit_crystals
from ..space.crystals.flattening import cut_open, from_above
from ..space.crystals.lattice import Lattice, name_lattice
from ..space.first_shell import first_shell
from ..space.geometry import Geometry
from ..space.interfaces import Facets, grid_facets, voxel_facets
from ..space.neighbours import neighbour_pairs, wrapped
from ..space.orientation_map import OrientationMap, is_crystal_map
from ..space.sphere import Geographic

#: More types than there are elements are sizes or names, which no crystal sorts onto its sites.
_MOST_SPECIES = 120


class GrainCrystals(NamedTuple):
    """The crystal of each grain. One that has none has the phase −1, and NaN for the rest."""

    lattices: list[Lattice]
    phases: Labels
    #: a, b, c, α, β and γ.
    cells: Floats
    orientations: Floats

    @classmethod
    def unknown(cls, count: int) -> "GrainCrystals":
        blank = (np.full((count, width), np.nan) for width in (6, 4))
        return cls([], np.full(count, -1, np.int32), *blank)

    @property
    def symmetries(self) -> list[Floats]:
        return [lattice.rotations for lattice in self.lattices]


class Microstructure(ABC):
    """Each measure is taken when it is first asked for."""

    def __init__(self, numbers: NDArray[np.integer[Any]], workers: int | None) -> None:
        names, labels, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
        kept = (sizes > 1) & (names != UNTRACKED)
        #: The user's number for each grain, and each node's place among those, or −1.
        self.names = names[kept]
        self.grains: Labels = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)[labels]
        self.sizes, self.workers = sizes[kept], workers

    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @property
    def curved(self) -> bool:
        """Whether orientations are those of a sheet unrolled, and not in the sample's axes."""
        return False

    @property
    @abstractmethod
    def crystals(self) -> GrainCrystals: ...

    @property
    @abstractmethod
    def volumes(self) -> Floats:
        """That of each grain, or its area in 2D."""

    @abstractmethod
    def more_columns(self) -> dict[str, Any]:
        """Return what only this kind of sample can say of each grain."""

    @abstractmethod
    def contacts(self) -> tuple[Labels, Labels, Facets]:
        """Return the grains at the ends of each bond between two, and the boundaries' facets."""


class AtomicGrains(Microstructure):
    def __init__(
        self, sample: Sample, species: Labels, numbers: NDArray[Any], workers: int | None
    ) -> None:
        if isinstance(sample.geometry, Geographic):
            raise ValueError("crystalline order needs Cartesian positions, not degrees on a globe")
        super().__init__(numbers, workers)
        self.sample, self.species = sample, species

    @cached_property
    def _bonds(self) -> tuple[Nodes, Nodes]:
        """The pairs of the first shell."""
        geometry = self.sample.geometry
        box, positions = geometry.box, wrapped(geometry.positions, geometry.box)
        reach = first_shell(positions, geometry.radii, box, self.workers)
        first, second, _ = neighbour_pairs(positions, reach, box, self.workers)
        self.sample.particles.check_wrapping(first, second)
        return first, second

    @cached_property
    def _fitted(self) -> tuple[Geometry, Atoms, Fit]:
        """The places at which the crystals were fitted, which for a curved sheet are unrolled."""
        geometry = self.sample.geometry
        atoms = Atoms.of(geometry, self.species, self.grains, self.workers)
        fit = fit_crystals(atoms)
        if not fit.crystals and len(geometry.axes) == 3:
            shell = from_edges(Edges(len(self.grains), *self._bonds), self.workers)
            if plane := cut_open(geometry, shell):
                atoms = Atoms.of(plane, self.species, self.grains, self.workers)
                return plane, atoms, fit_crystals(atoms)
        return geometry, atoms, fit

    @property
    def _atoms(self) -> Atoms:
        return self._fitted[1]

    @property
    def _fit(self) -> Fit:
        return self._fitted[2]

    @property
    def curved(self) -> bool:
        return len(self.names) > 0 and self._fitted[0] is not self.sample.geometry

    @property
    def dimensions(self) -> int:
        return self._atoms.dimensions if len(self.names) else len(self.sample.geometry.axes)

    @cached_property
    def crystals(self) -> GrainCrystals:
        found = GrainCrystals.unknown(len(self.names))
        if not len(self.names):
            return found
        fit = self._fit
        for phase, crystal in enumerate(fit.crystals):
            if not len(grains := np.flatnonzero(fit.phases == phase)):
                continue
            lattice, found.cells[grains], turns = name_lattice(
                fit.cells[grains], self.sizes[grains], *crystal.motif, self.dimensions
            )
            found.phases[grains] = len(found.lattices)
            found.lattices.append(lattice)
            found.orientations[grains] = symmetry.product(self._atoms.frame.as_quat(), turns)
        if self.dimensions == 2:
            found.cells[:, 2:5] = np.nan
        return found

    @cached_property
    def volumes(self) -> Floats:
        if not len(self.names):
            return np.empty(0)
        fit, each = self._fit, self._atoms.spacings**self.dimensions
        for phase, crystal in enumerate(fit.crystals):
            grains = fit.phases == phase
            each[grains] = abs(np.linalg.det(fit.cells[grains])) / crystal.atom_count
        return np.asarray(self.sizes * each)

    @cached_property
    def marks(self) -> NDArray[np.int32]:
        """Each atom's place in `MARKS`."""
        if not len(self.names):
            return np.full(len(self.grains), MARKS.index("boundary"), np.int32)
        return mark_defects(self._atoms, self._fit)

    def more_columns(self) -> dict[str, Any]:
        faults = np.bincount(self.grains[self.marks == MARKS.index("fault")], None, len(self.names))
        return {"faulted": np.where(self.crystals.phases < 0, np.nan, faults / self.sizes)}

    def contacts(self) -> tuple[Labels, Labels, Facets]:
        (first, second), geometry = self._bonds, self._fitted[0]
        spacing = float((self.volumes / self.sizes).max()) ** (1 / self.dimensions)
        if self.dimensions < len(geometry.axes):
            geometry = from_above(geometry, self._atoms.frame.as_matrix())
        return self.grains[first], self.grains[second], voxel_facets(geometry, self.grains, spacing)


class MappedGrains(Microstructure):
    dimensions = 2

    def __init__(self, points: OrientationMap, numbers: NDArray[Any], workers: int | None) -> None:
        super().__init__(numbers, workers)
        self.points = points

    @cached_property
    def crystals(self) -> GrainCrystals:
        """A grain has the phase of most of its points, and the mean orientation of those."""
        points, grains, count = self.points, self.grains, len(self.names)
        found = GrainCrystals.unknown(count)._replace(lattices=points.lattices)
        rows = np.flatnonzero((grains >= 0) & (points.phases >= 0))
        if not len(rows):
            return found
        votes = np.zeros((count, len(points.lattices)), np.int64)
        np.add.at(votes, (grains[rows], points.phases[rows]), 1)
        phases = found.phases
        phases[:] = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
        rows = rows[points.phases[rows] == phases[grains[rows]]]
        means, known = found.orientations, phases >= 0
        means[grains[rows]] = points.orientations[rows]
        for _ in range(2):  # the first reference may be an outlier, but the mean is not
            alike = points.nearest_to(means[grains])[rows]
            sums = np.column_stack([np.bincount(grains[rows], part, count) for part in alike.T])
            means[known] = sums[known] / np.linalg.norm(sums[known], axis=1, keepdims=True)
        means[:] = points.reduced(means, phases)
        found.cells[known] = np.array([lattice.cell for lattice in points.lattices])[phases[known]]
        return found

    @property
    def volumes(self) -> Floats:
        return np.asarray(self.sizes * self.points.steps.prod())

    def more_columns(self) -> dict[str, Any]:
        names = np.array([*self.points.names, None], object)
        return {"faulted": np.full(len(self.names), np.nan), "phase": names[self.crystals.phases]}

    def contacts(self) -> tuple[Labels, Labels, Facets]:
        points = self.points
        grains = self.grains[points.stand_ins(self.grains >= 0)]
        facets = grid_facets(points.positions, points.steps, points.links(self.workers), grains)
        return facets.first, facets.second, facets


def read_microstructure(
    given: SampleLike,
    communities: PartitionLike,
    species: NodeValues | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> Microstructure:
    if is_crystal_map(given):
        if not (species is None and pos is None and box is None):
            raise ValueError("species, pos and box do not apply to an orientation map")
        points = OrientationMap.of(given)
        numbers = convert.read_numbers(convert.wrap_sample(points.positions), communities)
        return MappedGrains(points, numbers, workers)
    sample = read_sample(given, pos, box, workers)
    source = sample.source or convert.wrap_sample(sample.particles)
    numbers = convert.read_numbers(source, communities)
    codes = read_species(sample, species)
    codes = None if codes is None else np.unique(codes, return_inverse=True)[1].astype(np.int32)
    if codes is None or codes.max() >= _MOST_SPECIES:
        codes = np.zeros(len(numbers), np.int32)
    return AtomicGrains(sample, codes, numbers, workers)
