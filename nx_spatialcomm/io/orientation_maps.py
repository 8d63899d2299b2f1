"""Read the orientation maps of EBSD, through orix."""

from __future__ import annotations

import contextlib
import re
import tempfile
from io import StringIO
from pathlib import Path
from typing import Any

from ..core import checks
from .readers.files import FilePath, blaming, fault, read_text, suffix

_ENDINGS = (".ctf", ".ang")
#: A phase of a .ctf file: its edges, angles and name, then its Laue class and its space group.
_CTF_PHASE = re.compile(r"^((?:[\d.]+;[\d.]+;[\d.]+\t){2}[^\t]*\t)(\d+)\t(\d+)", re.MULTILINE)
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
        The points with their phases, and their Euler angles as they stand in the file.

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
    # Neither format parts its fields with commas, so those of a European computer are decimal.
    text = read_text(path).replace(",", ".") if ending == ".ctf" else read_text(path)
    symmetries = _CTF_PHASE.findall(text[: text.find("\nPhase\t")]) if ending == ".ctf" else []
    if symmetries:
        # orix refuses the class m-3, and drops a space group that has no centre of inversion.
        text = _CTF_PHASE.sub(r"\g<1>1\t0", text, count=len(symmetries))
    with tempfile.TemporaryDirectory() as folder, blaming(path, "an orientation map"):
        (unpacked := Path(folder, f"map{ending}")).write_text(text, errors="replace")
        with contextlib.redirect_stdout(StringIO()):  # orix reports each phase that it names
            crystal_map = reader(str(unpacked))
        for number, (_, laue_class, space_group) in enumerate(symmetries, start=1):
            if number in crystal_map.phases.ids:
                phase = crystal_map.phases[number]
                phase.point_group = _LAUE_CLASSES[int(laue_class) - 1]
                phase.space_group = int(space_group) or None
    return crystal_map
