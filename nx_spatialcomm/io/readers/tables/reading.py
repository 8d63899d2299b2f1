"""Read a table whole. Each row below its header is used, or else the error names its line."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from ....core import checks
from ....space.columns import Column
from ..files import FilePath, blaming, fault, option, suffix
from ..validation import is_whole
from .cells import Rows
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
        text, layout = _from_spreadsheet(path, data, given)
    else:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
        layout = sniff(path, text, given)
    rows = Rows(text, layout.separator)
    if rows.unclosed:
        raise fault(path, rows.unclosed, "a quotation mark is not closed")
    start = layout.rows[0].line if layout.rows else len(text) + 1
    rows.keep(slice(np.searchsorted(rows.lines, start), None))
    _drop_comments(path, rows, layout)
    if not len(rows):
        raise fault(path, None, "the table has no rows of data")
    width = _checked_width(path, rows, layout)
    columns = [rows.column(i) for i in range(width)]
    for row in columns[0].starting(f"{layout.names[0]}\0") if layout.names else ():
        if rows[row].cells == layout.names:
            raise fault(path, rows[row].line, "the header comes again; were several files joined?")
    last = rows[-1].cells[0]
    if _TOTAL.fullmatch(last) and len(columns[0].starting(f"{last}\0")) == 1:
        raise fault(path, rows[-1].line, f"{last!r} sums up the table; remove this row")
    names = layout.names or [""] * width
    used = [i for i in range(width) if names[i] or len(columns[i].starting("\0")) < len(rows)]
    names, units = ([row[i] for i in used if i < len(row)] for row in (layout.names, layout.units))
    return Table(path, names, [columns[i] for i in used], rows.lines, units, layout.separator)


def _drop_comments(path: FilePath, rows: Rows, layout: TableLayout) -> None:
    comments, firsts, usual = [], rows.column(0), layout.numeric
    for index in chain(firsts.starting("#"), firsts.starting("%")):
        row = rows[index]
        numbered = re.fullmatch(r"#\d+", row.cells[0]) and row.numeric[1:] == usual[1:]
        if numbered and any(usual[:1]) and layout.separator != " ":
            message = f"{row.cells[0]!r} may be a name, or start a comment"
            raise fault(path, row.line, f"{message}; remove the #, or put a space after it")
        if row.is_marked and not is_marked_data(row, usual):
            comments.append(index)
    if comments:
        rows.keep(np.delete(np.arange(len(rows)), comments))


def _checked_width(path: FilePath, rows: Rows, layout: TableLayout) -> int:
    width, spaced = len(layout.names or layout.numeric), layout.separator == " "
    if not layout.names and not spaced:
        width = max(width, int(rows.widths.min()))
    # Spaces cannot mark an empty cell, so a short row would shift its values.
    for index in np.flatnonzero(rows.widths != width if spaced else rows.filled > width)[:1]:
        expected = f"a header of {width} names" if layout.names else f"rows of {width}"
        if not layout.names and all(cell.isdigit() for cell in rows[index].cells):
            expected += f" (for an adjacency list, give {option('format', 'adjlist')})"
        if index == 0 and not layout.names:
            expected += "; if this line holds a count or a box, start it with #"
        message = f"{rows.filled[index]} values, in a table with {expected}"
        raise fault(path, rows[index].line, message)
    if width * len(rows) > _MOST_PADDING + 10 * rows.widths.sum():
        raise fault(path, None, f"the rows are far shorter than the {width:,} columns")
    return width


def _from_spreadsheet(path: FilePath, data: bytes, given: Columns) -> tuple[str, TableLayout]:
    """Pass over sheets of notes: take the one with a known header, or else with rows of numbers."""
    import pandas as pd

    checks.require("xlrd" if suffix(path) == ".xls" else "openpyxl", "tables")
    with blaming(path, "a spreadsheet"):
        book = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False)
    texts = {}
    for name, sheet in book.items():
        cells = ([str(cell).replace("\n", " ") for cell in row] for row in sheet.to_numpy())
        csv.writer(text := io.StringIO(), delimiter="\t").writerows(cells)
        texts[name] = text.getvalue()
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
