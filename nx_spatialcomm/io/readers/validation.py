"""The checks that the particles of every format pass, with the lines that they came from."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...core import checks
from ...core.arrays import Flags, Floats
from ...space.columns import Column, bare
from ...space.geometry import Box, Index
from ...space.particles import Particles, has_repeats
from .files import FilePath, fault


def is_whole(numbers: float | Floats) -> NDArray[np.bool_]:
    return np.asarray((numbers < 2**53) & (numbers > -(2**53)) & (numbers == np.rint(numbers)))


def from_arrays(positions: Floats, arrays: dict[str, Column], box: Box | None = None) -> Particles:
    """Return particles whose radii, ids and types are among a simulator's named `arrays`."""
    named = {bare(name): values for name, values in arrays.items() if values.ndim == 1}

    def first(*names: str) -> Column | None:
        values = next((named[name] for name in names if name in named), None)
        if values is None:
            return None
        kind = values.dtype.kind
        whole = kind in ("i", "u") or (kind == "f" and is_whole(values).all())
        return np.asarray(values, np.int64) if whole else values

    sizes = {"radius": 1, "radii": 1, "diameter": 2}
    radii = next((named[n].astype(np.float64) / sizes[n] for n in sizes if n in named), None)
    types = first("type", "typelabel", "element", "species")
    return Particles(positions, radii, first("id", "identifier"), types, box, dict(arrays))


def checked(path: FilePath, lines: Index | None, particles: Particles) -> Particles:
    """Check what a file holds. A sample with one z throughout is 2D."""
    positions, radii, ids, box = particles.positions, particles.radii, particles.ids, particles.box

    def refuse(bad: Flags | np.bool_, message: str, values: Column) -> None:
        for row in np.flatnonzero(bad)[:1]:
            line = None if lines is None else int(lines[row])
            raise fault(path, line, message.format(repr(checks.plain(values[row]))))

    if not np.isfinite(positions).all():
        refuse(~np.isfinite(positions).all(axis=1), "the position {} is not finite", positions)
    if radii is not None and not 0 <= radii.min(initial=0) <= radii.max(initial=0) < np.inf:
        valid = np.isfinite(radii) & (radii >= 0)
        refuse(~valid, "the radius {} is negative or not finite", radii)
    if ids is not None and has_repeats(ids):
        repeated = np.ones(len(ids), bool)
        repeated[np.unique(ids, return_index=True)[1]] = False
        refuse(repeated, "the id {} appears more than once", ids)
    upright = box is None or not box.cell[:2, 2].any()
    z = positions[:, 2:]
    if z.shape[1] and not (upright and (z[-1:] == z[:1]).all() and (z == z[:1]).all()):
        return particles
    if box is not None and np.linalg.matrix_rank(box.cell[:2, :2]) < 2:
        raise fault(path, None, "the particles are 2D, but the box has no area in xy")
    return replace(
        particles,
        positions=np.ascontiguousarray(positions[:, :2]),
        box=box and Box(box.cell[:2, :2], box.periodic[:2], box.origin[:2]),
        unstated_axes=tuple(axis for axis in particles.unstated_axes if axis < 2),
    )
