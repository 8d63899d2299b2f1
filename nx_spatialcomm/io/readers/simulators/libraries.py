"""Particles in the formats that ASE, gsd, MDTraj and meshio read."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ....core import checks
from ....space.geometry import Box
from ....space.particles import Particles, from_ase, has_repeats
from ..files import FilePath, blaming, fault, read_bytes, read_text
from ..formats import MDTRAJ
from ..series import LazyFrame
from ..validation import checked, from_arrays

_CELLS = re.compile(rb"\n(VERTICES|LINES|POLYGONS|TRIANGLE_STRIPS|CELLS|CELL_DATA) \d")
#: What VTK writes and meshio does not know, with what stands for it.
_VTK_SPELLINGS = {
    rb"\n(?:GLOBAL|PEDIGREE)_IDS (.+)": rb"\nSCALARS \1\nLOOKUP_TABLE default",
    rb"\nNORMALS ": rb"\nVECTORS ",
    rb" vtkIdType\b": rb" int",
    rb" signed_char\b": rb" char",
    rb" vtktypeuint(?=\d)": rb" unsigned_vtktypeint",
    **{b"vtktypeint%d" % (8 << i): c for i, c in enumerate([b"char", b"short", b"int", b"long"])},
}
#: An atom's record in lower case, or behind blanks, a byte order mark or a terminal's colours.
_MISPLACED_ATOM = re.compile(
    rb"(?m)^(?!ATOM|HETATM)(?:[ \t]|\xef\xbb\xbf|\x1b\[[\d;]*m)*(?i:ATOM|HETATM) *\d"
)


def library_frames(path: FilePath, format: str) -> Iterable[LazyFrame[Particles]]:
    if format in ("vtk", "vtu"):
        # LIGGGHTS puts the timestep only at the end of the file's name.
        number = re.search(r"(\d{1,18})\.vtk", Path(path).name.lower())
        step = int(number[1]) if number and b"by LIGGGHTS" in read_bytes(path, 80) else None
        return [LazyFrame(step, partial(_read_vtk, path, format))]
    if format == "gsd":
        return _gsd_frames(path)
    return _mdtraj_frames(path, format) if format in MDTRAJ else _ase_frames(path, format)


def _ase_frames(path: FilePath, format: str) -> Iterator[LazyFrame[Particles]]:
    ase_io = checks.require("ase.io", "atoms")
    if format == "proteindatabank" and (skipped := _MISPLACED_ATOM.search(read_bytes(path))):
        line = skipped.string.count(b"\n", 0, skipped.start()) + 1  # ASE would pass over it
        raise fault(path, line, "an atom's line must start with ATOM or HETATM, in capitals")
    with blaming(path, f"the format {format}"):
        frames = ase_io.iread(path, format=format, do_not_split_by_at_sign=True)
        for atoms in chain([next(frames, None)], frames):
            if not atoms:
                raise fault(path, None, f"there are no atoms in it, as the format {format}")
            # The PDB gives a unit cube to a structure that is no crystal.
            is_unit = format in ("proteindatabank", "cif") and np.allclose(atoms.cell, np.eye(3))
            if is_unit or not atoms.cell.rank:
                atoms.pbc = False
            plain = from_ase(atoms)
            particles = from_arrays(plain.positions, plain.columns, plain.box)
            yield LazyFrame(
                None, partial(checked, path, None, replace(particles, types=plain.types))
            )


def _mdtraj_frames(path: FilePath, format: str) -> Iterator[LazyFrame[Particles]]:
    """MDTraj's files keep their own units, which its Trajectory would turn into nanometres."""
    mdtraj = checks.require("mdtraj", "atoms")
    source: AbstractContextManager[FilePath] = nullcontext(path)
    name, arrays = format.upper(), {}
    if format == "gromacs":
        # MDTraj would look for a time in the title, and for another frame in a last blank line.
        text = read_text(path).replace("t=", "t:").rstrip()
        name, source = "Gro", _temporary_file(f"{text}\n".encode())
    reader = getattr(mdtraj.formats, f"{name}TrajectoryFile")
    with blaming(path, name.upper()), source as plain, reader(os.fspath(plain)) as file:
        if format == "gromacs":
            atoms = list(file.topology.atoms)
            decimals = len(re.findall(r"\.(\d*)", text.split("\n", 3)[2][20:])[0])
            arrays["type"] = np.array([atom.name for atom in atoms], str)
            arrays["mol"] = np.array([atom.residue.resSeq for atom in atoms])
            ids = np.array([atom.serial for atom in atoms], np.int64)
            arrays["id"] = 1 + np.arange(len(ids)) if has_repeats(ids) else ids  # they wrap at 10⁵
        while len((read := file.read(1))[0]):
            positions, step, cell = read[0][0], None, read[2]
            if format == "gromacs":  # the decimals as written, which single precision has blurred
                positions = positions.astype(np.float64).round(decimals)
            elif format != "dcd":
                step, cell = int(read[2][0]), read[3]
            elif cell is not None:
                cell = [mdtraj.utils.lengths_and_angles_to_box_vectors(*read[1][0], *read[2][0])]
            box = Box(cell[0]) if cell is not None and np.any(cell) else None
            particles = from_arrays(positions.astype(np.float64), arrays, box)
            yield LazyFrame(step, partial(checked, path, None, particles))


@contextmanager
def _temporary_file(data: bytes) -> Iterator[Path]:
    """For a library that reads only a plain file, by its name."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "copy")).write_bytes(data)
        yield path


def _gsd_frames(path: FilePath) -> Iterator[LazyFrame[Particles]]:
    hoomd = checks.require("gsd.hoomd", "atoms")
    with blaming(path, "HOOMD's GSD"), hoomd.open(str(path)) as trajectory:
        for index, frame in enumerate(trajectory):
            # gsd fills in what was not stored, and a diameter of 1 would pass for a real one.
            arrays = {
                name: np.array(getattr(frame.particles, name))
                for name in ("diameter", "mass", "charge", "body", "velocity", "orientation")
                if any(trajectory.file.chunk_exists(i, f"particles/{name}") for i in (0, index))
            }
            arrays["type"] = np.array(frame.particles.types)[frame.particles.typeid]
            x, y, z, xy, xz, yz = map(float, frame.configuration.box)
            cell = np.array([[x, 0, 0], [xy * y, y, 0], [xz * z, yz * z, z or x]])
            box = Box(cell, origin=-cell.sum(axis=0) / 2)
            particles = from_arrays(frame.particles.position.astype(np.float64), arrays, box)
            yield LazyFrame(int(frame.configuration.step), partial(checked, path, None, particles))


def _read_vtk(path: FilePath, format: str) -> Particles:
    meshio = checks.require("meshio", "vtk")
    data = _as_points(read_bytes(path)) if format == "vtk" else read_bytes(path)
    with blaming(path, "VTK"), _temporary_file(data) as copy:
        mesh = getattr(meshio, format).read(copy)  # meshio.read would exit on a fault
        arrays = {k: v[:, 0] if v.shape[1:] == (1,) else v for k, v in mesh.point_data.items()}
        return checked(path, None, from_arrays(mesh.points.astype(np.float64), arrays))


def _as_points(data: bytes) -> bytes:
    """Rewrite legacy VTK as a 1D grid of its points and their data, in the version 4.2.

    meshio reads neither POLYDATA, nor a file of 5.1 without cells, nor VTK's special arrays.
    """
    found = re.search(rb"(?s)DATASET (?:POLYDATA|UNSTRUCTURED_GRID).*?\nPOINTS (\d+)", data)
    if found is None:
        return data
    start = b"# vtk DataFile Version 4.2\n" + data[: found.start()].partition(b"\n")[2]
    grid = b"DATASET STRUCTURED_GRID\nDIMENSIONS %s 1 1\nPOINTS %s" % (found[1], found[1])
    points, keyword, values = data[found.end() :].partition(b"POINT_DATA")
    points, values = (_CELLS.split(part, maxsplit=1)[0] + b"\n" for part in (points, values))
    for pattern, plain in _VTK_SPELLINGS.items():
        values = re.sub(pattern, plain, values)
    return start + grid + points + keyword + values
