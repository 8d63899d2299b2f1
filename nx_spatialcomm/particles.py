"""One frame of particles, as readers return it and graph builders take it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .geometry import Box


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
    """

    positions: Floats
    radii: Floats | None = None
    ids: NDArray[Any] | None = None
    types: NDArray[Any] | None = None
    box: Box | None = None
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        known = [
            name for name in ("radii", "ids", "types", "box") if getattr(self, name) is not None
        ]
        details = f", with {', '.join(known)}" if known else ""
        return f"<{len(self)} particles in {self.positions.shape[1]}D{details}>"


def from_ase(atoms: Any) -> Particles:
    """Return the Particles of an ``ase.Atoms``."""
    arrays = dict(atoms.arrays)
    box = None
    if atoms.pbc.any():
        box = Box(atoms.cell.complete()[:], atoms.pbc, atoms.get_celldisp().ravel())
    types = np.array(atoms.get_chemical_symbols(), dtype=str)
    radii = arrays.get("radius", arrays.get("radii"))
    return Particles(atoms.get_positions(), radii, arrays.get("id"), types, box, arrays)
