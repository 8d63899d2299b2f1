"""Read the orientation maps of EBSD, through orix."""

from __future__ import annotations

import contextlib
import tempfile
from io import StringIO
from pathlib import Path
from typing import Any

from ..core import checks
from .readers.files import FilePath, blaming, fault, read_text, suffix

ENDINGS = (".ctf", ".ang")


def holds_orientation_map(path: FilePath) -> bool:
    return suffix(path) in ENDINGS


def read_orientation_map(path: FilePath) -> Any:
    ending = suffix(path)
    if ending not in ENDINGS:
        raise fault(path, None, f"an orientation map ends in {' or '.join(ENDINGS)}")
    text = read_text(path)
    reader = checks.require(f"orix.io.plugins{ending}", "ebsd").file_reader
    with tempfile.TemporaryDirectory() as folder, blaming(path, "an orientation map"):
        plain = Path(folder, f"map{ending}")
        plain.write_text(text)
        with contextlib.redirect_stdout(StringIO()):
            return reader(str(plain))
