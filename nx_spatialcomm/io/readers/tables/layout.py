"""The top of a table: its separator, its header, and where its data starts.

The header is the row that names the columns that the reader needs. Failing that, it is a row of
words right above the numbers, or else a comment that is a list of such names. What lies above it
is a title, and says nothing about the table.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

from ....space.columns import ALIASES, LENGTH_UNIT, bare, coordinates
from ..files import FilePath, fault
from .cells import Row, is_comment, is_number, split
from .columns import Columns, end_columns

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 100_000
_UNIT = re.compile(rf"[\[(].*[\])]|{LENGTH_UNIT}|[km]?n|[mµu]?s|k?g|deg|rad|-+", re.IGNORECASE)
_PROSE = {"and", "are", "at", "by", "for", "in", "is", "of", "on", "the", "with"}
_PROSE |= {"coordinates", "positions"}


@dataclass(frozen=True)
class TableLayout:
    separator: str
    #: The first rows of data.
    rows: list[Row]
    #: The header's cells, if there is a header, and whether the reader knows them.
    names: list[str] = field(default_factory=list)
    known: bool = False
    units: list[str] = field(default_factory=list)

    @cached_property
    def numeric(self) -> tuple[bool, ...]:
        """Which columns hold numbers."""
        return numeric_columns(self.rows)


def sniff(path: FilePath, data: bytes, given: Columns, is_sheet: bool = False) -> TableLayout:
    """Find a table's layout from its first rows. A spreadsheet's cells are parted by tabs."""
    count = size = end = 0
    for line in re.finditer(rb"[^\r\n]+", data):
        end = line.end()
        if line[0].strip() and not is_comment(line[0].decode()):
            count, size = count + 1, size + len(line[0])
        if count >= _SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and count > 20):
            break
    # In order of preference. The last stands for any run of white space.
    separators = "\t" if is_sheet else [s for s in "\t;|," if ord(s) in data[:end]] + [" "]
    tables = (TableLayout(s, split(data[:end], s)) for s in separators)
    layout = max((_find_header(table, given) for table in tables), key=_merit)
    if is_sheet or not layout.names:
        return layout
    if _has_row_names(layout.names, layout.rows):
        return replace(layout, names=["", *layout.names], units=["", *layout.units])
    if _may_have_row_names(layout.names, layout.rows):
        cause = "either the first, a row name as R writes it, or the last, which is empty"
        advice = "Add a separator to that end of the header"
        raise fault(path, None, f"each row has one cell more than the header: {cause}. {advice}")
    return layout


def _recurs(names: list[str], below: list[Row]) -> bool:
    """Whether any of `names` is among the cells below, as a node's would be and a column's not."""
    return any(cell in names for row in below for cell in row.cells[:3] if cell)


def _data_rows(rows: list[Row]) -> list[Row]:
    """Return the later rows, which are surely data: titles and headers come first."""
    plain = [row for row in rows if not row.is_marked]
    if len(plain) < 2:
        plain = [row for row in rows if not is_comment(row.cells[0])]
    return plain[len(plain) // 2 :][-20:]


def numeric_columns(rows: list[Row]) -> tuple[bool, ...]:
    patterns = Counter(row.numeric for row in reversed(_data_rows(rows)))
    return max(patterns, key=patterns.__getitem__, default=())


def _merit(layout: TableLayout) -> tuple[int, ...]:
    """The right separator shows the header, parts the rows alike, and leaves numbers whole."""
    data = _data_rows(layout.rows)
    counts = [(sum(map(bool, row.cells)), sum(row.numeric)) for row in data]
    widths = {len(layout.names or layout.numeric), *(len(row.numeric) for row in data)}
    return (
        2 * sum(filled > 1 for filled, _ in counts) > len(data),
        layout.known,
        2 * sum(1 < filled == numbers for filled, numbers in counts) > len(data),
        len(widths) == 1 or layout.separator not in ("\t", " "),  # tabs may only be for alignment
        -1 if layout.separator == " " else sum(n for _, n in counts),  # names may hold spaces
    )


def _find_header(table: TableLayout, given: Columns) -> TableLayout:
    """Part the rows of `table` into titles, header, units and data."""
    rows, spaced = table.rows, table.separator == " "
    header = _known_header(rows, given, spaced)
    known = header is not None
    if header is not None:
        start = header + 1
    else:
        start = next((i for i in range(len(rows)) if _is_data(rows, i, table.numeric)), len(rows))
        header, start = _unknown_header(rows, start, table)
    if (edge := _first_edge(table, header, start, known, given)) is not None:
        return TableLayout(table.separator, rows[edge:])
    if header is None:
        known = bool(names := _commented_header(table, start, given))
    else:
        names = _names(rows[header], spaced).cells
    units: list[str] = []
    for row in rows[start:-1] if names and any(table.numeric) else ():
        if not is_comment(row.cells[0]):
            if _is_units(row, table.numeric):
                units = row.cells
            elif any(row.numeric) or sum(table.numeric) < 2 or not given.header_score(row.cells):
                break  # it is data, and not the names again, which TrackMate gives three times
        start += 1
    return TableLayout(table.separator, rows[start:], names, known, units)


def _first_edge(
    table: TableLayout, header: int | None, start: int, known: bool, given: Columns
) -> int | None:
    """Return the first row that was taken for a title or the header, if it is an edge after all.

    Nodes may have any names, such as "from" and "to", so a row's names alone do not settle it.
    """
    rows, usual, spaced = table.rows, table.numeric, table.separator == " "
    names = [] if header is None else rows[header].cells
    of_edges = given.holds == "edges" or (not given.holds and known and end_columns(names))
    if coordinates(names) or not of_edges:
        return None
    is_sure = {"source", "target"} <= set(map(bare, names)) or given.count_in(names) > 0
    for i, row in enumerate(rows[:start]):
        found = row.numeric
        if row.is_marked or not 1 < len(found) <= max(len(usual), 3):
            continue
        fits = found[2:] == usual[2:]
        if i != header:
            has_no_title = given.is_stated and (header is None or (spaced and not is_sure))
            if found == usual or (fits and (has_no_title or _recurs(row.cells[:1], rows[start:]))):
                return i
        elif is_sure or not fits:
            return None
        elif any(usual):  # words above numbers, which in a list without commas may still be nodes
            return i if given.is_stated and spaced and not (known or given.by_place) else None
        elif given.by_place or (given.is_stated and spaced) or _recurs(names[:2], rows[start:]):
            return i
    return None


def _names(row: Row, spaced: bool) -> Row:
    names: list[str] = []
    for cell in row.cells:
        if spaced and names and re.fullmatch(r"[\[(].*[\])]", cell):  # "x [mm]" is one name
            cell = f"{names.pop()} {cell}"
        names.append(cell)
    return Row(row.line, names)


def _is_prose(cells: list[str]) -> bool:
    words = set(map(str.lower, cells))
    return any(map(is_number, cells)) or bool(words & _PROSE) or words & {"from", "to"} == {"to"}


def _is_units(row: Row, usual: tuple[bool, ...]) -> bool:
    return not any(row.numeric) and any(map(_UNIT.fullmatch, compress(row.cells, usual)))


def _known_header(rows: list[Row], given: Columns, spaced: bool) -> int | None:
    """Return the row that the reader knows best, down to the first data below any that it knows."""
    ranks: dict[int, tuple[bool, int]] = {}
    patterns, last = [], numeric_columns(rows)
    for i, row in enumerate(rows):
        patterns.append(numbers := row.numeric)
        if row.is_marked and row.cells[0] != "#":  # alone, it may be above a column of numbers
            continue
        if any(last) and numbers == last and (ranks or patterns.count(last) > 2):
            break
        if len(numbers) - sum(numbers) < 2 or (spaced and (row.is_marked or _is_prose(row.cells))):
            continue
        names, below = _names(row, spaced).cells, rows[i + 1 :]
        if score := given.header_score(names, below):
            usual = numeric_columns(below)
            if patterns[:i].count(usual) < 3:  # or else it is in the midst of the data
                ranks[i] = len(names) >= len(usual) - 1, score
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_data(rows: list[Row], i: int, usual: tuple[bool, ...]) -> bool:
    """Whether a row is data, even with a hole or a slip in it, and not a title or a header."""
    row = rows[i]
    if row.is_marked:
        return is_marked_data(row, usual)
    found, filled = row.numeric, sum(map(bool, row.cells))
    if found == usual or 2 * sum(found) > filled:
        return True
    # The nodes of an edge may be words in one row and numbers in the next.
    if 1 < filled == len(found) <= len(usual) <= 3:
        return (filled == len(usual) and any(found)) or _recurs(row.cells[:2], rows[i + 1 :])
    return len(found) == len(usual) and (any(found[:1]) or sum(found) > 1)


def is_marked_data(row: Row, usual: tuple[bool, ...]) -> bool:
    """Whether a row that starts with # or % is data whose first cell is a name, such as #A1."""
    name, found = row.cells[0], row.numeric
    if is_comment(name) or not usual or (usual[0] and is_number(name[1:])):
        return False
    return found[1:] == usual[1:] or (sum(found[1:]) > 1 and len(row.cells) >= len(usual))


def _unknown_header(rows: list[Row], start: int, table: TableLayout) -> tuple[int | None, int]:
    """Return the header right above the data, if there is one, and where the rows below start."""
    if start < len(rows) and _is_numbering(rows[start].cells, rows[start + 1 :], table):
        return start, start + 1
    spaced, size = table.separator == " ", len(table.numeric)
    above = [i for i in range(start) if not rows[i].is_marked]
    for i in reversed(above if any(table.numeric) else ()):
        row = _names(rows[i], spaced)
        names, found = row.cells, row.numeric
        if any(found) or _is_units(row, table.numeric):
            continue
        fits = (len(found) == size and not _is_prose(names)) if spaced else len(found) >= size
        if fits or (len(found) > 1 and _has_row_names(names, rows[i + 1 :])):
            return i, i + 1
    # With no header to end the titles, a row with room for every column is data with holes.
    holed = (i for i in above if len(rows[i].cells) == size and sum(map(bool, rows[i].cells)) > 1)
    return None, start if spaced else next(holed, start)


def _is_numbering(cells: list[str], below: list[Row], table: TableLayout) -> bool:
    """Whether a row of numbers labels the columns: of a matrix, or as pandas does by default."""
    size, labels = len(table.numeric), [row.cells[0] for row in below]
    across = cells[1 - size :]
    if size > 3 and len(labels) > 2 and across[: len(labels)] == labels:
        has_corner = len(cells) < size or not is_number(cells[0])
        return has_corner and len(set(across)) == len(across) and all(map(str.isdigit, across))
    counted = [cell for cell in cells if cell]
    if table.separator != "," or not below or counted != list(map(str, range(len(counted)))):
        return False
    return len(counted) > 1 and all("." in c for row in below for c in row.cells[-len(counted) :])


def _commented_header(table: TableLayout, start: int, given: Columns) -> list[str]:
    """Return the names in a comment above the data, as numpy.savetxt and Yade write them."""
    for row in reversed([row for row in table.rows[:start] if row.is_marked]):
        text = table.separator.join(row.cells).lstrip("#% \t")
        text = re.sub(r"^\w+:\s|^format\s(?=\w+_)", "", text, flags=re.IGNORECASE)
        if re.fullmatch(r"(id_)?x_y_z_r\w*", text):
            text = text.replace("_", " ")
        # A comment need not have the separator of the data.
        for separator in (table.separator, ",", " "):
            for parted in split(text.replace('"', "").encode(), separator):
                names = _names(parted, separator == " ")
                fits = len(names.numeric) == len(table.numeric) and not _is_prose(names.cells)
                if fits and given.header_score(names.cells, table.rows[start:]):
                    return names.cells
    return []


def _has_row_names(names: list[str], data: list[Row]) -> bool:
    """R writes a name before each row, and none above them."""
    data = [row for row in data if not row.is_marked]
    widths = {(len(row.cells), len(row.numeric)) for row in _data_rows(data)}
    if widths != {(len(names) + 1, len(Row(0, names).numeric) + 1)}:
        return False
    firsts = [row.cells[0] for row in data]
    if bare(names[0]) == "id" and not all(re.fullmatch(r"\w+", c) for c in data[0].cells[1:2]):
        return False  # the ids are the first column after all, and another has no name
    return len(set(firsts)) == len(firsts) and all(c.isdigit() or not is_number(c) for c in firsts)


def _may_have_row_names(names: list[str], data: list[Row]) -> bool:
    """Numbered rows with an empty last column look like rows that end in a separator."""
    rows = [row.cells for row in data if not row.is_marked]
    needed = coordinates(names[:-1])
    is_counted = all(c[0] == str(n) and c[len(names) :] == [""] for n, c in enumerate(rows, 1))
    if not needed or len(rows) < 2 or not is_counted:
        return False
    seconds = {cells[1] for cells in rows if cells[1].isdigit()}
    # A count is what a first column of ids would hold, unless the second holds ids too.
    return 0 in needed or bare(names[0]) in ALIASES or len(seconds) == len(rows)
