"""The text that simulators write: a few lines of header, then a counted block of rows."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from ...._kernels.numbers import parse_rows
from ....core import checks
from ....space.columns import Column
from ....space.geometry import Box, Index
from ..files import FilePath, fault
from ..validation import is_whole

_WHOLE = {"id", "type", "mol", "proc", "index", "ix", "iy", "iz"}
_CELL = re.compile(r"[^\0- ]+")


def is_float(cell: str) -> bool:
    return parse_rows([cell], np.zeros(1, bool))[1] < 0


@dataclass(frozen=True)
class Block:
    """Rows that are still text."""

    path: FilePath
    #: The number of the line above the first row.
    line: int
    rows: list[str]

    @property
    def lines(self) -> Index:
        return self.line + 1 + np.arange(len(self.rows))

    @property
    def first_row(self) -> list[str]:
        return _CELL.findall("".join(self.rows[:1]))

    def columns(
        self, names: list[str], words: Container[str] = (), maybe_words: Container[str] = ()
    ) -> list[Column]:
        """Parse the rows into numbers, but for `words`, and `maybe_words` that start with one."""
        first_row = dict(enumerate(self.first_row))
        is_text = [
            name in words or (name.lower() in maybe_words and not is_float(first_row.get(i, "0")))
            for i, name in enumerate(names)
        ]
        if 2 * len(names) * len(self.rows) > sum(map(len, self.rows)) + 1:
            raise self._fault(names, is_text, 0)  # so many cells would only fill the memory
        numbers, faulty = parse_rows(self.rows, np.array(is_text, bool))
        if faulty >= 0:
            raise self._fault(names, is_text, faulty)
        named = enumerate(names)
        return [self._words(i) if is_text[i] else self._tidy(name, numbers[i]) for i, name in named]

    def _words(self, column: int) -> Column:
        cell = re.compile(rf"[\0- ]*(?:[^\0- ]+[\0- ]+){{{column}}}([^\0- ]+)")
        return np.array([found[1] for row in self.rows if (found := cell.match(row))], object)

    def _tidy(self, name: str, values: Column) -> Column:
        if name.lower() in _WHOLE and is_whole(values).all():
            return values.astype(np.int64)
        if name.lower() == "id":
            row = int(np.argmin(is_whole(values)))
            message = f"the id {values[row]} is not a whole number below 2**53"
            raise fault(self.path, self.line + 1 + row, message)
        return values

    def _fault(self, names: list[str], is_text: list[bool], start: int) -> ValueError:
        for line, row in enumerate(self.rows[start:], self.line + 1 + start):
            cells = _CELL.findall(row)
            if len(cells) != len(names):
                message = f"{len(cells)} values for {len(names)} columns; is the file cut off?"
                return fault(self.path, line, message)
            for name, text, cell in zip(names, is_text, cells, strict=True):
                if not text and not is_float(cell):
                    return fault(self.path, line, f"{name} is {cell!r:.40}, not a number")
        return fault(self.path, self.line + 1 + start, "this row is not plain numbers")


class Lines:
    """Reads a file, and knows which line it is at."""

    def __init__(self, path: FilePath, file: IO[str]) -> None:
        self.path, self.file, self.number = path, file, 0

    def next(self) -> str:
        """Return the next line that is not blank, or "" at the end."""
        for line in self.file:
            self.number += 1
            if line.strip():
                return line.strip()
        return ""

    def required(self) -> str:
        if not (line := self.next()):
            raise self.fault("the file is cut off within a header")
        return line

    def take(self, count: int) -> Block:
        """Return the next `count` lines, or as many as are left."""
        block = Block(self.path, self.number, list(islice(self.file, count)))
        self.number += len(block.rows)
        return block

    def require_whole(self, block: Block, count: int, found: int | None = None) -> None:
        """Refuse a block of which fewer than `count` rows were `found`, or whose last is cut."""
        found = len(block.rows) if found is None else found
        if found < count:
            message = f"the frame ends after {found} of its {count} rows; is the file cut off?"
            raise fault(self.path, block.line + found, message)
        # Simulators end every line. People may not, so a last number that looks whole is let be.
        if count > 1 and not block.rows[-1][-1].isspace():
            *others, last = (len(row.split()[-1]) for row in block.rows[-100:] if row.strip())
            if last < min(others, default=0):
                raise self.fault("the last number is short and has no line end; is it cut off?")

    def count(self, text: str, kind: str = "atoms") -> int:
        if not re.fullmatch("[0-9]{1,30}", text):
            raise self.fault(f"the number of {kind} is {text!r:.40}, not a whole number")
        try:
            checks.within_limit("nodes" if kind == "atoms" else "pairs", int(text), "this frame")
        except ValueError as error:
            raise self.fault(str(error)) from None
        return int(text)

    def numbers(self, cells: list[str], count: int, what: str) -> list[float]:
        numbers, faulty = parse_rows(cells, np.zeros(1, bool))
        if len(cells) != count or faulty >= 0:
            raise self.fault(f"{what} needs {count} numbers")
        return list(numbers[0].tolist())

    def box(self, cell: ArrayLike, periodic: ArrayLike, origin: ArrayLike) -> Box:
        try:
            return Box(cell, periodic, origin)
        except ValueError as error:
            raise self.fault(str(error)) from None

    def fault(self, message: str) -> ValueError:
        return fault(self.path, self.number, message)
