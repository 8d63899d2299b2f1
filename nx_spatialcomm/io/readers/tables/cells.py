"""Split text into rows of cells, which stay as they are written until their meaning is known."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...._kernels.numbers import FORMS, column_text, row_text, split_rows
from ....core.arrays import Floats
from ....space.columns import Column
from ....space.geometry import Index

#: How a cell is written: the kernel says what each means.
POINT, COMMA, NAME_LIKE, DIGITS, OTHER, EMPTY = FORMS
_NUMBER = re.compile(
    r"[-+−]?(\d([\d.,]*[\d.])?|[.,]\d+)([ed][-+−]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE
)
_COMMENT = re.compile(r"\s*([#%]+(\s|$)|[#%]{2})")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    #: Where it starts in the text.
    offset: int = 0

    @cached_property
    def numeric(self) -> tuple[bool, ...]:
        """Which cells are numbers, up to the last that is filled."""
        filled = next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)
        return tuple(map(is_number, self.cells[:filled]))

    @cached_property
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
    """The cells of a column, or with one more axis those of several."""

    data: bytes
    separator: int
    #: The offset of each row in `data`, and of each cell in its row.
    offsets: NDArray[np.int64]
    starts: NDArray[np.int32]
    #: NaN where a cell is no number.
    numbers: Floats
    forms: NDArray[np.uint8]

    def __getitem__(self, rows: Index | slice) -> "Cells":
        arrays: list[Any] = [self.offsets, self.starts, self.numbers, self.forms]
        return Cells(self.data, self.separator, *(values[..., rows] for values in arrays))

    def column(self, i: int) -> "Cells":
        return replace(self, starts=self.starts[i], numbers=self.numbers[i], forms=self.forms[i])

    def row(self, i: int) -> list[str]:
        return row_text(self.data, self.offsets[i], self.separator)

    @cached_property
    def text(self) -> Column:
        return column_text(self.data, self.offsets, self.starts, self.separator)


def split(data: bytes, separator: str) -> list[Row]:
    """Return the rows that are not blank, down to any quote that is not closed."""
    code = ord(separator)
    lines, offsets = split_rows(data, 0, 1, code, 0)[0][:2].tolist()
    return [Row(n, row_text(data, i, code), i) for n, i in zip(lines, offsets, strict=True)]
