"""Read the orientation maps of EBSD, through orix."""

from __future__ import annotations

import contextlib
import math
import re
import tempfile
from collections.abc import Callable
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from ..core import checks
from ..space.crystals.lattice import cell_edges
from .readers.files import FilePath, blaming, fault, read_text, suffix

_ENDINGS = (".ctf", ".ang")
#: A phase of a .ctf file: its edges, angles and name, then its Laue class and its space group.
_CTF_PHASE = re.compile(r"^((?:[\d.]+;[\d.]+;[\d.]+\t){2}[^\t]*\t)(\d+)\t(\d+)", re.MULTILINE)
_CTF_COLUMNS = "\nPhase\tX\tY\tBands\tError\tEuler1\tEuler2\tEuler3"
_LAUE_CLASSES = ("-1", "2/m", "mmm", "4/m", "4/mmm", "-3", "-3m", "6/m", "6/mmm", "m-3", "m-3m")


def holds_orientation_map(path: FilePath) -> bool:
    return suffix(path) in _ENDINGS


def read_orientation_map(path: FilePath) -> Any:
    """Read an EBSD map. Needs orix.

    Parameters
    ----------
    path : str or path
        A ``.ctf`` or ``.ang`` file, which may be compressed as ``.gz``, ``.bz2`` or ``.xz``.

    Returns
    -------
    orix.crystal_map.CrystalMap
        The points with their phases and orientations. Those of a ``.ctf`` file are turned from
        Oxford's crystal axes to the ones that orix assumes, which takes 30° off a hexagonal φ2.

    Examples
    --------
    >>> header = "# MaterialName Fe\\n# Symmetry 43\\n# LatticeConstants 2.87 2.87 2.87 90 90 90\\n"
    >>> rows = [f"0.1 0.2 0.3 {x} {y} 90 0.9 0 1 0.5\\n" for y in range(3) for x in range(4)]
    >>> with open("iron.ang", "w") as file:
    ...     file.writelines([header, *rows])
    >>> read_orientation_map("iron.ang").shape
    (3, 4)
    """
    if not holds_orientation_map(path):
        raise fault(path, None, f"an orientation map ends in {' or '.join(_ENDINGS)}")
    ending = suffix(path)
    reader = checks.require(f"orix.io.plugins{ending}", "ebsd").file_reader

    def parse(text: str) -> Any:
        # orix opens only plain files, and prints each phase that it names.
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(StringIO()):
            (unpacked := Path(folder, f"map{ending}")).write_text(text, errors="replace")
            return reader(str(unpacked))

    text = read_text(path)
    with blaming(path, "an orientation map"):
        if ending == ".ctf":
            return _in_orix_axes(_parse_ctf(text, parse))
        return parse(_with_unindexed_marked(text))


def _with_unindexed_marked(ang: str) -> str:
    """Give phase −1 to unindexed points, which orix knows only by a confidence of −1.

    They also come with angles of 4π, or with phase 0 where several phases are numbered from 1.
    """
    if not re.search(r"^[ \t]*[-\d]", ang, re.MULTILINE):
        raise ValueError("it has no points")
    numbers = re.findall(r"^# Phase[ \t]+(\d+)", ang, re.MULTILINE)
    if len(numbers) > 1 and "0" not in numbers:
        ang = re.sub(r"(?m)^([ \t]*(?:[^#\s]+[ \t]+){7})0\b", r"\1-1", ang)
    return re.sub(r"(?m)^([ \t]*12\.56\d*[ \t]+(?:\S+[ \t]+){6})\S+", r"\1-1", ang)


def _parse_ctf(text: str, parse: Callable[[str], Any]) -> Any:
    # Fields are parted by tabs, so the commas that a European computer writes are decimal points.
    header, columns, rows = text.replace(",", ".").partition(_CTF_COLUMNS)
    if not columns:
        raise ValueError(f"no line starts with {', '.join(_CTF_COLUMNS.split())}, parted by tabs")
    shape = [int(cells) for cells in re.findall(r"^[XY]Cells\t(\d+)", header, re.MULTILINE)]
    if (count := rows.rstrip().count("\n")) < math.prod(shape):
        raise ValueError(f"it ends after {count:,} of the {math.prod(shape):,} points of its grid")
    # orix refuses the class m-3, and drops a space group that has no centre of inversion.
    crystal_map = parse(_CTF_PHASE.sub(r"\g<1>1\t0", header) + columns + rows)
    for number, (_, laue_class, space_group) in enumerate(_CTF_PHASE.findall(header), start=1):
        if number in crystal_map.phases.ids:
            phase = crystal_map.phases[number]
            phase.point_group = _LAUE_CLASSES[int(laue_class) - 1]
            phase.space_group = int(space_group) or None
    return crystal_map


def _in_orix_axes(crystal_map: Any) -> Any:
    """Oxford puts a crystal's x along a* and z along c. orix takes x along a and z along c*."""
    from orix.crystal_map import CrystalMap
    from orix.quaternion import Rotation

    rotations, phases = crystal_map.rotations, crystal_map.phases.deepcopy()
    if -1 in phases.ids:
        del phases[-1]
    for number, phase in phases:
        _, b, c = cell_edges(np.array(phase.structure.lattice.abcABG()))
        x, z = (axis / np.linalg.norm(axis) for axis in (np.cross(b, c), c))
        rows = crystal_map.phase_id == number
        turn = Rotation.from_matrix(np.column_stack([x, np.cross(z, x), z]))
        rotations[rows] = turn * rotations[rows]
    kept = {name: getattr(crystal_map, name) for name in ("phase_id", "x", "y", "scan_unit")}
    return CrystalMap(rotations, phase_list=phases, prop=dict(crystal_map.prop), **kept)
