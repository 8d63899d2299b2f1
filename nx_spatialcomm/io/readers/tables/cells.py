"""Split text into rows of cells, which stay as they are written until their meaning is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...._kernels.numbers import decode_cells, parse_cells, split_cells
from ....core.arrays import Floats
from ....space.columns import Column
from ....space.geometry import Index

_NUMBER = re.compile(
    r"[-+−]?(\d([\d.,]*[\d.])?|[.,]\d+)([ed][-+−]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE
)
_COMMENT = re.compile(r"\s*([#%]+(\s|$)|[#%]{2})")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @cached_property
    def numeric(self) -> tuple[bool, ...]:
        """Which cells are numbers, up to the last that is filled."""
        filled = next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)
        return tuple(map(is_number, self.cells[:filled]))

    @property
    def is_marked(self) -> bool:
        """Whether it starts as a comment does. "#N/A" and its kin are a spreadsheet's errors."""
        first = self.cells[0]
        return first[:1] in ("#", "%") and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?]|##+)", first)


def is_number(cell: str) -> bool:
    """Whether it is one, with a decimal point or a decimal comma."""
    return len(cell) < 64 and _NUMBER.fullmatch(cell) is not None


def is_comment(text: str) -> bool:
    """Whether it surely starts one, as "# a" does and the name "#a" does not."""
    return _COMMENT.match(text) is not None


@dataclass(frozen=True)
class Cells:
    """Those of a file's cells that are at `indices`."""

    packed: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    indices: NDArray[np.int64]

    def __getitem__(self, rows: Index | slice) -> "Cells":
        return Cells(self.packed, self.offsets, self.indices[rows])

    @cached_property
    def text(self) -> Column:
        return decode_cells(self.packed, self.offsets, self.indices)

    @cached_property
    def parsed(self) -> tuple[Floats, NDArray[np.uint8]]:
        """The number in each cell, or NaN, and the form in which it is written."""
        return parse_cells(self.packed, self.offsets, self.indices)

    def starting(self, start: str) -> Index:
        """Return which cells start so. A zero byte stands for the end of a cell."""
        places, first = self.offsets[self.indices], start.encode()[0]
        found = np.flatnonzero(self.packed[places] == first)
        for shift, byte in enumerate(start.encode()[1:], 1):
            found = found[self.packed.take(places[found] + shift, mode="clip") == byte]
        return found


class Rows:
    """The rows of text that are not blank, down to any quote that is not closed."""

    def __init__(self, text: str, separator: str) -> None:
        text = text.replace("\xa0", " ") if separator == " " else text  # as web pages align them
        self._packed, self._offsets, rows, self.unclosed = split_cells(text, ord(separator))
        #: `filled` counts the cells of a row up to the last that is not empty.
        self.lines, self._starts, self.widths, self.filled = rows

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: int) -> Row:
        indices = self._starts[row] + np.arange(self.widths[row])
        cells = decode_cells(self._packed, self._offsets, indices)
        return Row(int(self.lines[row]), cells.tolist())

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def keep(self, rows: Index | slice) -> None:
        self.lines, self._starts = self.lines[rows], self._starts[rows]
        self.widths, self.filled = self.widths[rows], self.filled[rows]

    def column(self, column: int) -> Cells:
        """Return one cell of each row, which is empty where the row is too short."""
        indices = self._starts + column
        indices[self.widths <= column] = 0
        return Cells(self._packed, self._offsets, indices)
