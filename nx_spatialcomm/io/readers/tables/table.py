"""The columns of a table, as numbers or as names."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ....core.arrays import Floats
from ....space.columns import Column
from ....space.geometry import Index
from ..files import FilePath, fault
from ..validation import is_whole
from .cells import COMMA, DIGITS, NAME_LIKE, OTHER, POINT, Cells, Row, is_number

_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+")
_PLAIN_NUMBER = str.maketrans(",−d", ".-e")
_AMBIGUOUS_COMMA = "a comma may mark decimals or thousands here"
_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "null")


@dataclass(frozen=True)
class Table:
    path: FilePath
    #: The header's cells, if there is a header.
    names: list[str]
    columns: Sequence[Cells | Column]
    lines: Index
    units: Sequence[str] = ()
    separator: str | None = None
    _values: dict[int, Column] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    def take(self, rows: Index | slice) -> "Table":
        columns = [cells[rows] for cells in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def top(self) -> list[Row]:
        """Return the first rows, as text."""
        top = self.take(slice(200))
        columns = map(top.text, range(self.width))
        return [Row(line, cells) for line, *cells in zip(top.lines.tolist(), *columns, strict=True)]

    def name(self, column: int) -> str:
        return (self.names and self.names[column]) or f"column {column + 1}"

    def text(self, column: int) -> Column:
        cells = self.columns[column]
        if isinstance(cells, Cells):
            return cells.text
        texts = (str(number).removesuffix(".0").replace("nan", "") for number in cells.tolist())
        return cells if cells.dtype == object else np.fromiter(texts, object)

    def values(self, column: int) -> Column:
        """Return a column as numbers, with NaN for missing ones, if that loses nothing."""
        if column not in self._values:
            cells = self.columns[column]
            try:
                values = self.floats(column) if isinstance(cells, Cells) else cells
            except ValueError:
                values = self.text(column)
            if self._has(column, DIGITS) and not self._has(column, POINT):
                values = as_labels(self.text(column).tolist())  # 007 is a name, not 7
            self._values[column] = values
        return self._values[column]

    def _has(self, column: int, form: int) -> bool:
        cells = self.columns[column]
        return isinstance(cells, Cells) and bool((cells.forms == form).any())

    def numbers(self, column: int) -> Floats:
        """Return a column that must be finite numbers throughout."""
        numbers = self.values(column)
        numbers = numbers if numbers.dtype == np.float64 else self.floats(column)
        for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
            raise self.bad_cell(row, column, "it must be a finite number")
        return numbers

    def floats(self, column: int) -> Floats:
        """Return a column of numbers that may be missing, with decimal points or commas."""
        cells = self.columns[column]
        if not isinstance(cells, Cells):
            if cells.dtype == object:
                raise self.bad_cell(0, column, "it must be a number")
            return cells.astype(np.float64, copy=False)
        numbers, forms = cells.numbers, cells.forms
        others = np.flatnonzero(forms == OTHER)
        for rows in (others[:1], others[1:]):  # so that a column of words is soon given up
            for row, cell in zip(rows.tolist(), cells[rows].text, strict=True):
                if cell not in _MISSING:
                    numbers[row] = self._unusual_number(row, column, cell)
        if len(commas := np.flatnonzero(forms == COMMA)):
            # Spreadsheets separate with semicolons just where the comma marks decimals.
            grouped = self.separator != ";" and all(map(_GROUPED.fullmatch, cells[commas].text))
            if grouped or self._has(column, POINT):
                raise self.bad_cell(commas[0], column, _AMBIGUOUS_COMMA)
        return numbers

    def _unusual_number(self, row: int, column: int, cell: str) -> float:
        """Read such as "inf", or a number with a true minus sign."""
        if "," in cell and is_number(cell) and ("." in cell or _GROUPED.fullmatch(cell)):
            raise self.bad_cell(row, column, _AMBIGUOUS_COMMA)
        try:
            return float(cell.lower().translate(_PLAIN_NUMBER) if is_number(cell) else "")
        except ValueError:
            raise self.bad_cell(row, column, "it must be a number") from None

    def labels(self, *columns: int, blanks: bool = False) -> list[Column]:
        """Return columns of names: whole numbers if all in them are such, and otherwise text."""
        given = [self.values(column) for column in columns]
        whole = all(v.dtype.kind == "i" or (v.dtype != object and is_whole(v).all()) for v in given)
        if whole and not any(self._has(column, NAME_LIKE) for column in columns):
            return [values.astype(np.int64, copy=False) for values in given]
        texts = [self.text(column) for column in columns]
        distinct = list(set().union(*(cells.tolist() for cells in texts)))
        # Among words, NA may be Namibia.
        among_numbers = all(_is_gap(name) or is_number(name) for name in distinct)
        gaps = [name for name in distinct if not name or (among_numbers and _is_gap(name))]
        for column, cells in zip(columns, texts, strict=True) if gaps and not blanks else ():
            for row in np.flatnonzero(np.isin(cells, gaps))[:1]:
                raise self.bad_cell(row, column, "it cannot be empty")
        if (labels := as_labels(distinct)).tolist() == distinct:
            return texts
        labelled = dict(zip(distinct, labels, strict=True))
        return [np.fromiter(map(labelled.get, cells), labels.dtype) for cells in texts]

    def error(self, message: str, row: int | np.intp | None = None) -> ValueError:
        return fault(self.path, None if row is None else int(self.lines[row]), message)

    def bad_cell(self, row: int | np.intp, column: int, reason: str) -> ValueError:
        (cell,) = self.take(slice(row, row + 1)).text(column)
        return self.error(f"{self.name(column)} is {cell!r:.40}, but {reason}", row)


def _is_gap(cell: str) -> bool:
    return cell in _MISSING or (cell[0] == "#" and cell[-1] in "!?")


def as_labels(texts: list[str]) -> Column:
    """Return names as whole numbers if all are written so, and else as text."""
    if all(re.fullmatch(r"-?(?!0\d)\d{1,18}", text) for text in texts):
        return np.array(list(map(int, texts)), np.int64)
    if all(re.fullmatch(r"-?(?!0\d)\d{1,15}\.0*", text) for text in texts):
        return np.array(texts, np.float64).astype(np.int64)
    if "'" in (joined := " ".join(texts)) or not joined.isascii():
        # Our own CSV has an apostrophe before a name that a spreadsheet would take for a formula.
        texts = [unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", text)) for text in texts]
    return np.array(texts, object)
