"""One frame of particles, as readers return it and graph builders take it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Nodes
from .anndata import cell_positions, is_anndata
from .columns import Column, find_layout
from .geodata import is_geodata, read_geodata
from .geometry import Box, BoxLike, Index, as_box, as_positions, as_radii
from .orientation_map import CrystalMap, is_crystal_map, map_positions


@dataclass(frozen=True, eq=False, repr=False)
class Particles:
    """One frame of particles.

    Attributes
    ----------
    positions : ndarray of shape (n, 2) or (n, 3)
    radii : ndarray of shape (n,), or None
    ids : ndarray of shape (n,), or None
        Distinct names, which become the nodes of a graph.
    types : ndarray of shape (n,), or None
        The species of each particle, as numbers or as chemical symbols.
    box : Box or None
    columns : dict of str to ndarray
        Every column of the file by its name, in the order of the particles.
    timestep : int or None
        The simulator's step, by which contacts are matched to the frame.
    geographic : bool
        Whether the positions are longitude and latitude, in degrees.
    unstated_axes : tuple of int
        The axes of the box that the file did not say are periodic or open.
    """

    positions: Floats
    radii: Floats | None = None
    ids: Column | None = None
    types: Column | None = None
    box: Box | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    timestep: int | None = None
    geographic: bool = False
    unstated_axes: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        known = [
            name for name in ("radii", "ids", "types", "box") if getattr(self, name) is not None
        ]
        details = f", with {', '.join(known)}" if known else ""
        return f"<{len(self)} particles in {self.positions.shape[1]}D{details}>"

    def take(self, rows: Index) -> "Particles":
        """Return the particles at the indices `rows`."""
        arrays: dict[str, Any] = {
            name: values[rows]
            for name in ("positions", "radii", "ids", "types")
            if (values := getattr(self, name)) is not None
        }
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, **arrays)

    def check_wrapping(self, first: Nodes, second: Nodes) -> None:
        """Refuse pairs that are neighbours only if one of the `unstated_axes` is periodic."""
        if self.box is None or not self.unstated_axes:
            return
        direct = self.positions[second] - self.positions[first]
        shifts = (direct - self.box.minimum_image(direct)) @ np.linalg.inv(self.box.cell)
        crossing = abs(shifts[:, self.unstated_axes]) > 0.5
        if crossing.any():
            every = "xyz"[: self.box.dimensions]
            raise ValueError(
                "the file does not say whether its box is periodic or open, and "
                f"{crossing.any(axis=1).sum():,} pairs would be joined across its faces: read it "
                f"with periodic={every!r} or 'none' (--periodic {every} or --periodic none)"
            )


class AseAtoms(Protocol):
    def get_chemical_symbols(self) -> list[str]: ...


#: A DataFrame is array-like too.
ParticlesLike: TypeAlias = Particles | AseAtoms | CrystalMap | ArrayLike


def from_ase(atoms: Any) -> Particles:
    """Return the Particles of an ``ase.Atoms``."""
    arrays = dict(atoms.arrays)
    box = None
    if atoms.pbc.any():
        box = Box(atoms.cell.complete()[:], atoms.pbc, atoms.get_celldisp().ravel())
    types = np.array(atoms.get_chemical_symbols(), dtype=str)
    radii = arrays.get("radius", arrays.get("radii"))
    return Particles(atoms.get_positions(), radii, arrays.get("id"), types, box, arrays)


def _from_table(table: Any) -> Particles:
    """Return the Particles of a DataFrame, whose columns are taken by name."""
    names = list(map(str, table.columns))
    columns = [table.iloc[:, i].to_numpy() for i in range(len(names))]
    try:
        layout = find_layout(names, columns.__getitem__, {})
    except ValueError as error:
        raise ValueError(f"{error}; rename them, or give an array of positions") from None
    if layout.frames is not None and layout.frames.any():
        clock = names[layout.clocks[-1]]
        raise ValueError(f"the table holds {layout.frames.max() + 1} frames: pick one by {clock!r}")
    radii = None
    if layout.size is not None:
        radii = as_radii(columns[layout.size], len(table)) * layout.to_radius
    ids, types = (None if i is None else columns[i] for i in (layout.id, layout.type))
    positions = np.column_stack([columns[i] for i in layout.axes])
    named = dict(zip(names, columns, strict=True))
    return Particles(positions, radii, ids, types, None, named, geographic=layout.geographic)


def as_particles(given: Any) -> Particles:
    """Return ASE Atoms, a table, an AnnData or positions as Particles, not yet checked."""
    if isinstance(given, Particles):
        return given
    if hasattr(given, "get_chemical_symbols"):
        return from_ase(given)
    if is_geodata(given):
        positions, geographic, columns = read_geodata(given)
        return Particles(positions, columns=columns, geographic=geographic)
    if is_anndata(given):
        return Particles(cell_positions(given))
    if is_crystal_map(given):
        return Particles(map_positions(given))
    # pandas numbers the columns of a table that has no header.
    if hasattr(given, "iloc") and any(isinstance(n, str) for n in getattr(given, "columns", ())):
        return _from_table(given)
    return Particles(given)


def checked_particles(
    particles: ParticlesLike,
    radii: ArrayLike | None = None,
    box: BoxLike | None = None,
    types: ArrayLike | None = None,
) -> Particles:
    """Return whatever `as_particles` takes as checked Particles, with any overrides."""
    given = as_particles(particles)
    if given.geographic:
        raise ValueError(
            "this needs lengths, not longitude and latitude: project them, and call them x and y"
        )
    if not hasattr(given.positions, "__len__") or isinstance(given.positions, str | dict):
        raise TypeError(f"expected Particles or an array of positions, not {particles!r:.60}")
    rows = given.positions.to_numpy() if hasattr(given.positions, "to_numpy") else given.positions
    types = given.types if types is None else types
    ids, types = (None if values is None else np.asarray(values) for values in (given.ids, types))
    for name, values in (("ids", ids), ("types", types)):
        if values is not None and values.shape != (len(rows),):
            raise ValueError(f"there are {values.size} {name} for {len(rows)} particles")
    if ids is not None and has_repeats(ids):
        ((repeated, _),) = Counter(ids.tolist()).most_common(1)
        raise ValueError(f"particle id {repeated!r} appears more than once")
    positions = as_positions(rows, ids)
    radii = given.radii if radii is None else radii
    return Particles(
        positions,
        None if radii is None else as_radii(radii, len(positions), ids),
        ids,
        types,
        as_box(given.box if box is None else box, positions.shape[1]),
        given.columns,
        given.timestep,
        unstated_axes=given.unstated_axes if box is None else (),
    )


def has_repeats(ids: Column) -> bool:
    if ids.dtype == object:  # which may not be in any order
        return len(set(ids.tolist())) < len(ids)
    if ids.dtype.kind == "i" and len(ids) and 0 <= ids.min() <= ids.max() < 8 * len(ids):
        seen = np.zeros(8 * len(ids), bool)  # several times faster than sorting
        seen[ids] = True
        return bool(np.count_nonzero(seen) < len(ids))
    ordered = np.sort(ids)
    return bool((ordered[1:] == ordered[:-1]).any())
