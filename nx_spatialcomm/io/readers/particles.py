"""Read particles from files of any supported format."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from ...core.docstrings import shares_parameters
from ...space.geometry import Box
from ...space.particles import Particles
from .. import geodata
from . import formats
from .files import FilePath, fault, refuse_options
from .series import LazyFrame, Paths, expand, in_order, pick_frame, title
from .simulators.dumps import snapshots
from .simulators.lammps_data import read_data
from .simulators.libraries import library_frames
from .simulators.xyz import xyz_frames
from .tables.columns import ColumnNames
from .tables.particles import table_frames

#: Whether all axes are periodic, whether each is, or the letters of those that are.
Periodic: TypeAlias = bool | Sequence[bool] | str


def read_particles(
    path: Paths,
    frame: int = 0,
    *,
    columns: ColumnNames | None = None,
    format: str | None = None,
    atom_style: str | None = None,
    periodic: Periodic | None = None,
) -> Particles:
    """Read one frame of particles.

    Parameters
    ----------
    path : str, path or sequence of them
        A LAMMPS or LIGGGHTS dump or data file, XYZ, GSD, GRO, VTK, a table in text, Excel or
        NumPy's formats, or another of the :doc:`formats </files>`. Several files, or a pattern such
        as ``"dump.*.txt"``, are one trajectory, in the order of their timesteps or their numbers.
    frame : int
        Which frame, from 0. Negative numbers count from the end.
    columns : sequence of str, dict or str, optional
        For a table whose header is missing or unusual: a name for each column in order, such as
        ``["id", "x", "y", "radius"]``, or where to find some of ``x``, ``y``, ``z``, ``lon``,
        ``lat``, ``radius``, ``diameter``, ``id``, ``type`` and ``frame``, such as
        ``{"x": "East", "y": "North"}``. None says that no column has that meaning.
    format : str, optional
        What the file is, such as ``"xyz"``, or ``"particles"`` for a table. By default this follows
        from its signature or its name.
    atom_style : str, optional
        For a LAMMPS data file: a style such as ``"sphere"``, or the names of its columns.
    periodic : bool, sequence of bool or str, optional
        Which axes of the file's box are periodic, as in ``True``, ``"xy"`` or ``"none"``. A LAMMPS
        data file does not say, so without this a graph that would cross its faces is refused.

    Returns
    -------
    Particles
        Those of a dump, a data file or a table of several frames are in the order of their ids.
        With no z, or one z throughout, they are 2D. Lengths are in the file's own units.

    See Also
    --------
    read_trajectory, read_contacts, read_graph

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("discs.csv").write_text("id,x,y,radius\\n7,0,0,0.5\\n8,1,0,0.5\\n")
    >>> sc.read_particles("discs.csv")
    <2 particles in 2D, with radii, ids>
    """
    files = expand(path)
    found = pick_frame(title(files), _series(files, columns, format, atom_style), frame)
    return _loaded(title(files), periodic, found)


@shares_parameters(read_particles)
def read_trajectory(
    path: Paths,
    *,
    columns: ColumnNames | None = None,
    format: str | None = None,
    atom_style: str | None = None,
    periodic: Periodic | None = None,
) -> Iterator[Particles]:
    """Read frames of particles one at a time.

    Parameters
    ----------
    path, columns, format, atom_style, periodic

    Returns
    -------
    iterator of Particles
        A simulator's frame is read only when it is asked for, so the file may be of any length.

    See Also
    --------
    read_particles, track_communities

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("moving.csv").write_text("frame,x,y\\n0,0,0\\n0,1,0\\n1,0,2\\n")
    >>> [len(frame) for frame in sc.read_trajectory("moving.csv")]
    [2, 1]
    """
    files = expand(path)
    frames = _series(files, columns, format, atom_style)
    return map(partial(_loaded, title(files), periodic), frames)


def periodic_axes(periodic: Periodic, dimensions: int) -> list[bool]:
    if not isinstance(periodic, str):
        flags = np.ravel(periodic).astype(bool).tolist()
        if len(flags) in (1, dimensions, 3):
            return [*flags * 3][:dimensions]
    elif periodic.lower() == "none" or set(periodic.lower()) <= set("xyz, "):
        return [axis in periodic.lower() for axis in "xyz"[:dimensions]]
    raise ValueError(f"periodic must name axes, as 'xy' does, or be 'none', not {periodic!r}")


def _series(
    files: list[FilePath], columns: ColumnNames | None, format: str | None, atom_style: str | None
) -> Iterator[LazyFrame[Particles]]:
    identify = partial(formats.identify, format=format, columns=columns, holds="particles")
    first = identify(files[0])  # so that a wrong name is refused now, not at the first frame
    return in_order([first, *files[1:]], lambda path: _frames(identify(path), atom_style))


def _frames(file: formats.InputFile, atom_style: str | None) -> Iterable[LazyFrame[Particles]]:
    path, found, given = file.path, file.format, file.columns
    if found in formats.GRAPHS:
        raise fault(path, None, f"this is a graph ({found}), not particles; use read_graph")
    if found != "lammps-data":
        refuse_options(path, "any but a LAMMPS data file", atom_style=atom_style)
    if file.table is not None:
        return table_frames(file.table, given)
    if found in formats.GEODATA and given.listed is None and given.places.keys() <= {"id"}:
        named = map(str, given.places.values())
        return [LazyFrame(None, partial(geodata.read_geodata_file, path, *named))]
    refuse_options(path, f"the format {found}, which names its own", columns=given.argument)
    if found == "dump":
        return (LazyFrame(snapshot.timestep, snapshot.particles) for snapshot in snapshots(path))
    if found == "lammps-data":
        return [LazyFrame(None, partial(read_data, path, atom_style))]
    return xyz_frames(path) if found == "xyz" else library_frames(path, found)


def _loaded(path: FilePath, periodic: Periodic | None, frame: LazyFrame[Particles]) -> Particles:
    particles = replace(frame.load(), timestep=frame.timestep)
    if particles.box is None:
        refuse_options(path, "a file without a box", periodic=periodic)
    elif periodic is not None:
        box = Box(particles.box, periodic_axes(periodic, particles.box.dimensions))
        return replace(particles, box=box, unstated_axes=())
    return particles
