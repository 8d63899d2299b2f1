"""Read a table whole. Each row below its header is used, or else the error names its line."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from ...._kernels.numbers import split_rows
from ....core import checks
from ....space.columns import Column
from ....space.geometry import Index
from ..files import FilePath, blaming, fault, option, suffix
from ..validation import is_whole
from .cells import EMPTY, OTHER, Cells, Row
from .columns import Columns
from .layout import TableLayout, is_marked_data, sniff
from .table import Table

EXCEL = (".xls", ".xlsx", ".xlsm")
ARRAYS = (".npy", ".npz")

#: Short rows are filled out with empty cells, which must not outgrow the file.
_MOST_PADDING = 10_000_000
_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_POSITIONS = re.compile("pos.*|coord.*|points|cent.*|xyz?", re.IGNORECASE)


def read_table(path: FilePath, data: bytes, given: Columns) -> Table:
    """Return the table in `data`, which is the content of the file at `path`."""
    if suffix(path) in ARRAYS:
        return _from_arrays(path, data)
    if suffix(path) in EXCEL:
        return _from_text(path, *_from_spreadsheet(path, data, given))
    if not data.isascii():
        text = data.decode("utf-8-sig")
        # Web pages align their columns with no-break spaces.
        data = (text if re.search("[\t;|,]", text) else text.replace("\xa0", " ")).encode()
    return _from_text(path, data, sniff(path, data, given))


def _from_text(path: FilePath, data: bytes, layout: TableLayout) -> Table:
    separator, spaced = ord(layout.separator), layout.separator == " "
    width = len(layout.names or layout.numeric)
    if not layout.names and not spaced:
        width = max(width, min((len(r.cells) for r in layout.rows if not r.is_marked), default=0))
    most_lines = (_MOST_PADDING + 10 * len(data)) // max(width, 1)
    if most_lines < len(data) and max(map(data.count, b"\n\r")) > most_lines:
        raise fault(path, None, f"the rows are far shorter than the {width:,} columns")
    offset, line = (layout.rows[0].offset, layout.rows[0].line) if layout.rows else (0, 1)
    rows, starts, numbers, forms, unclosed = split_rows(data, offset, line, separator, width)
    if unclosed:
        raise fault(path, unclosed, "a quotation mark is not closed")
    cells = Cells(data, separator, rows[1], starts, numbers, forms)
    if comments := list(_comments(path, cells, rows[0], layout)):
        kept = np.delete(np.arange(rows.shape[1]), comments)
        rows, cells = rows[:, kept], cells[kept]
    lines, _, widths, filled = rows
    if not (layout.rows and width and len(lines)):
        raise fault(path, None, "the table has no rows of data")
    # Spaces cannot mark an empty cell, so a short row would shift its values.
    for row in np.flatnonzero(widths != width if spaced else filled > width)[:1]:
        expected = f"a header of {width} names" if layout.names else f"rows of {width}"
        if not layout.names and all(map(str.isdigit, cells.row(row))):
            expected += f" (for an adjacency list, give {option('format', 'adjlist')})"
        if not layout.names and row == 0:
            expected += "; if this line holds a count or a box, start it with #"
        raise fault(path, lines[row], f"{filled[row]} values, in a table with {expected}")
    first, words = cells.column(0), np.flatnonzero((cells.forms >= OTHER).all(axis=0))
    for row in words[first[words].text == layout.names[0]] if layout.names else ():
        if cells.row(row) == layout.names:
            raise fault(path, lines[row], "the header comes again; were several files joined?")
    if _TOTAL.fullmatch(last := cells.row(-1)[0]) and (first.text == last).sum() == 1:
        raise fault(path, lines[-1], f"{last!r} sums up the table; remove this row")
    has_cells = (cells.forms != EMPTY).any(axis=1)
    used = [i for i in range(width) if any(layout.names[i : i + 1]) or has_cells[i]]
    names, units = ([row[i] for i in used if i < len(row)] for row in (layout.names, layout.units))
    return Table(path, names, list(map(cells.column, used)), lines, units, layout.separator)


def _comments(path: FilePath, cells: Cells, lines: Index, layout: TableLayout) -> Iterator[int]:
    """Yield the rows that start with # or %, but for those in which that starts a name."""
    marks, usual = np.frombuffer(cells.data, np.uint8)[cells.offsets], layout.numeric
    for index in np.flatnonzero((marks == ord("#")) | (marks == ord("%"))).tolist():
        row = Row(lines[index], cells.row(index))
        numbered = re.fullmatch(r"#\d+", row.cells[0]) and row.numeric[1:] == usual[1:]
        if numbered and any(usual[:1]) and layout.separator != " ":
            message = f"{row.cells[0]!r} may be a name, or start a comment"
            raise fault(path, row.line, f"{message}; remove the #, or put a space after it")
        if row.is_marked and not is_marked_data(row, usual):
            yield index


def _from_spreadsheet(path: FilePath, data: bytes, given: Columns) -> tuple[bytes, TableLayout]:
    """Pass over sheets of notes: take the one with a known header, or else with rows of numbers."""
    import pandas as pd

    checks.require("xlrd" if suffix(path) == ".xls" else "openpyxl", "tables")
    with blaming(path, "a spreadsheet"):
        book = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False)
    texts = {}
    for name, sheet in book.items():
        cells = ([str(cell).replace("\n", " ") for cell in row] for row in sheet.to_numpy())
        csv.writer(text := io.StringIO(), delimiter="\t").writerows(cells)
        texts[name] = text.getvalue().encode()
    layouts = {name: sniff(path, text, given, is_sheet=True) for name, text in texts.items()}
    ranks = {n: (t.known, t.known or sum(t.numeric) > 1, bool(t.rows)) for n, t in layouts.items()}
    best = [name for name in ranks if ranks[name] == max(ranks.values())]
    if len(best) > 1 and layouts[best[0]].rows:
        names = " and ".join(map(repr, best))
        raise fault(path, None, f"the sheets {names} hold data; save the one to read alone")
    if suffix(path) != ".xls":
        _require_stored_values(path, data, str(best[0]))
    return texts[best[0]], layouts[best[0]]


def _require_stored_values(path: FilePath, data: bytes, sheet: str) -> None:
    """A program that writes a formula may not store its value, and the cell then seems empty."""
    openpyxl = checks.require("openpyxl", "tables")

    def cells(data_only: bool) -> Iterator[Any]:
        page = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)[sheet]
        page.reset_dimensions()
        return chain.from_iterable(page.iter_rows())

    with blaming(path, "a spreadsheet"):
        formulas = {cell.coordinate for cell in cells(False) if cell.data_type == "f"}
        for cell in cells(True) if formulas else ():
            place = getattr(cell, "coordinate", None)  # a cell that is absent has none
            if place in formulas and cell.value is None and cell.data_type == "n":
                message = f"the formula in {place} has no stored value"
                raise fault(path, cell.row, f"{message}; open and save it in a spreadsheet program")


def _from_arrays(path: FilePath, data: bytes) -> Table:
    """Read one array, or named ones of one length. Their rows count as lines."""
    with blaming(path, "NumPy arrays"):
        stored = np.load(io.BytesIO(data))
        if isinstance(stored, np.ndarray):
            stored = {name: stored[name] for name in stored.dtype.names or ()} or {"": stored}
        arrays = {name: values for name, values in stored.items() if values.ndim}
    count = max(map(len, arrays.values()), default=0)
    names: list[str] = []
    columns: list[Column] = []
    for name, values in arrays.items():
        if len(values) < count:
            raise fault(path, None, f"{name!r} has {len(values)} rows, but another has {count}")
        if values.ndim > 2 or values.dtype.kind not in "biufUS" or not values.size:
            raise fault(path, None, f"{values.dtype} values of shape {values.shape} are no table")
        parts = values.reshape(count, -1).T
        if _POSITIONS.fullmatch(name) and len(parts) in (2, 3):
            names += "xyz"[: len(parts)]
        else:
            names += [name] if len(parts) == 1 else [""] * len(parts)
        if values.dtype.kind in "US":
            parts = parts.astype(str).astype(object)
        elif values.dtype.kind in "bf" or is_whole(parts.astype(np.float64)).all():
            parts = parts.astype(np.float64)
        columns += list(parts)
    if not columns:
        raise fault(path, None, "there is no array in it")
    return Table(path, names if any(names) else [], columns, 1 + np.arange(count))
