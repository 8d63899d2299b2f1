"""A map of measured orientations, as from electron backscatter diffraction (EBSD)."""

import sys
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..core.arrays import Flags, Floats, Labels, Nodes
from . import symmetry
from .crystals.lattice import Lattice, bravais_symbol
from .neighbours import neighbour_pairs

#: In steps along a row and between rows, this holds the 4 neighbours on a square grid and the 6 on
#: a hexagonal one.
_ADJACENT = 1.2
#: A point with no orientation stands for the nearest one within so many steps. Patterns overlap at
#: a boundary, so that it is often a line of such points.
_BRIDGED = 1.5
#: What a point group says of the lattice. Only a space group gives its centring.
_FAMILIES = {"cubic": "c", "hexagonal": "hP", "trigonal": "h", "tetragonal": "t"}
_FAMILIES |= {"orthorhombic": "o", "monoclinic": "m", "triclinic": "aP"}


class CrystalMap(Protocol):
    """An ``orix.crystal_map.CrystalMap``."""

    @property
    def phase_id(self) -> Any: ...


def is_crystal_map(given: object) -> bool:
    maps = sys.modules.get("orix.crystal_map")
    return maps is not None and isinstance(given, maps.CrystalMap)


def map_positions(crystal_map: Any) -> Floats:
    """Return the place of each point. orix has no coordinate along an axis of one point."""
    axes = (np.zeros(crystal_map.size) if a is None else a for a in (crystal_map.x, crystal_map.y))
    return np.column_stack(list(axes)).astype(np.float64)


class OrientationMap(NamedTuple):
    """Points on a square or hexagonal grid, each with a phase and an orientation."""

    positions: Floats
    #: The distance between the points of a row, and between rows.
    steps: Floats
    orientations: Floats
    #: Each point's place among the `lattices`, or −1 if it is not indexed.
    phases: Labels
    lattices: list[Lattice]
    names: list[str]

    @classmethod
    def of(cls, crystal_map: Any) -> "OrientationMap":
        positions = map_positions(crystal_map)
        # Dictionary indexing keeps several matches for each point, with the best first.
        w, x, y, z = crystal_map.rotations.data.reshape(len(positions), -1)[:, :4].T
        # orix turns the sample's axes into the crystal's, which is the other way.
        orientations = np.column_stack([-x, -y, -z, w])
        numbers = np.where(np.isfinite(w), crystal_map.phase_id, -1)
        present = np.unique(numbers[numbers >= 0])
        phases = np.where(numbers < 0, -1, np.searchsorted(present, numbers)).astype(np.int32)
        known = [crystal_map.phases[number] for number in present.tolist()]
        lattices, names = [_lattice(phase) for phase in known], [phase.name for phase in known]
        return cls(positions, _steps(positions), orientations, phases, lattices, names)

    def links(self, workers: int | None) -> tuple[Nodes, Nodes]:
        """Return the pairs of points that are adjacent on the grid."""
        first, second, _ = neighbour_pairs(
            self.positions / self.steps, _ADJACENT / 2, None, workers
        )
        if len(first) < len(self.positions) // 4:
            raise ValueError("the points of this map lie on no square or hexagonal grid")
        return first, second

    def stand_ins(self, known: Flags) -> Nodes:
        """Return each point itself, or if it is not `known`, a known one beside it if any is."""
        from scipy.spatial import KDTree  # slow to import

        points, grid = np.arange(len(known), dtype=np.int32), self.positions / self.steps
        if known.any() and not known.all():
            tree = KDTree(grid[known], balanced_tree=False)
            distances, nearest = tree.query(grid[~known], distance_upper_bound=_BRIDGED)
            found = np.isfinite(distances)
            points[points[~known][found]] = points[known][np.asarray(nearest)[found]]
        return points

    def reduced(self, turns: Floats, phases: Labels) -> Floats:
        """Return the smallest equivalent of rotations, each within its one of the `phases`."""
        groups = [lattice.rotations for lattice in self.lattices]
        return symmetry.disorientations(turns, phases, phases, groups)

    def nearest_to(self, references: Floats) -> Floats:
        """Return the equivalent of each orientation nearest to its reference, fit to be summed."""
        turns = self.reduced(symmetry.between(references, self.orientations), self.phases)
        return symmetry.product(references, turns)


def _steps(positions: Floats) -> Floats:
    x, y = positions[np.lexsort(positions.T)].T
    in_row = np.diff(y) == 0
    gaps = np.diff(x)[in_row], np.diff(y)[~in_row]
    if not gaps[0].all():
        raise ValueError("several points of this map lie at one place: give one layer at a time")
    along, across = (float(np.median(gap)) if len(gap) else 0.0 for gap in gaps)
    return np.array([along or across or 1.0, across or along or 1.0])


def _lattice(phase: Any) -> Lattice:
    if phase.point_group is None:
        raise ValueError(
            f"the phase {phase.name!r} of this map has no symmetry: set its point_group"
        )
    laue = phase.point_group.laue
    rotations = np.roll(laue.data[~laue.improper], -1, axis=1)
    group = phase.space_group
    symbol = (
        _FAMILIES[laue.system] if group is None else bravais_symbol(group.number, group.short_name)
    )
    cell = np.array(phase.structure.lattice.abcABG())
    if laue.system == "monoclinic" and cell[4] != 90:
        # orix puts the twofold axis along c whatever the cell, but β ≠ 90° means that it is b.
        rotations = symmetry.lattice_rotations("mP")
    # A phase that was given no cell has one with edges of 1.
    return Lattice(symbol, np.full(6, np.nan) if (cell[:3] == 1).all() else cell, rotations)
