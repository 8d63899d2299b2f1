"""The `columns` argument, and the names by which the two ends of an edge or a contact are known."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeAlias

from ....space.columns import ALIASES, columns_called, coordinates
from .cells import Row, is_number
from .table import Table

#: A name for every column in order, or for some meanings the header's name or the column's index.
ColumnNames: TypeAlias = str | Sequence[str] | Mapping[str, str | int | None]

WEIGHTS = ("weight", "weights", "w", "flow", "flows", "trips", "commuters", "count", "value")
_OF_PARTICLES = [alias for group in ALIASES.values() for alias in group]
_ENDS = [("source", "target"), ("from", "to"), ("sender", "receiver"), ("origin", "destination")]
_ENDS += [("origin", "dest"), ("orig", "dest"), ("src", "dst"), ("src", "dest"), ("src", "tgt")]
#: These make a pair after one stem, as in bus0 and bus1. Those of letters also do so alone.
_ENDINGS = [*_ENDS, *map(tuple, ("ij", "uv", "ab", "01", "12")), ("start", "end")]
_NODE_STEMS = re.compile(r"(node|particle|atom|grain|vertex|bus)?(id)?")
_QUANTITY_STEMS = re.compile(r"[xyzrfvt]|lat.*|lon.*|lng|time|date|year|type|radius|points|pos.*")


class Columns:
    """What the caller says of a table: the `columns` argument, and what the rows hold."""

    def __init__(self, columns: ColumnNames | None, holds: str, is_stated: bool) -> None:
        if isinstance(columns, str):  # "id,x,y" or "x=East,y=North", as the command line has them
            parts = [[side.strip() for side in part.split("=", 1)] for part in columns.split(",")]
            is_mapping = all(len(part) == 2 for part in parts)
            columns = {part[0]: part[1] for part in parts} if is_mapping else columns.split(",")
        self.places = dict(columns) if isinstance(columns, Mapping) else {}
        is_list = columns is not None and not isinstance(columns, Mapping)
        self.listed = [str(name).strip() for name in columns or ()] if is_list else None
        if not holds and (meanings := self.listed or [*self.places]):
            of_edges = end_columns(meanings) or {"source", "target", "weight"} & {*meanings}
            holds = "edges" if of_edges and not coordinates(meanings) else "particles"
        #: "particles", "edges" or "matrix", or empty if the header is to tell.
        self.holds = holds
        #: Whether the ends of an edge are given by their place, so that no header is needed.
        self.by_place = is_list or sum(str(c).isdecimal() for c in self.places.values()) > 1
        #: Whether the user has said what the table is, by an option or by the file's ending.
        self.is_stated, self.argument = is_stated or columns is not None, columns

    def count_in(self, row: Sequence[str]) -> int:
        """Count the names in a row that this argument refers to, and which so show the header."""
        wanted = {str(name).casefold() for name in [*self.places.values(), *(self.listed or ())]}
        return sum(cell.casefold() in wanted and not is_number(cell) for cell in row if cell)

    def header_score(self, names: list[str], below: Sequence[Row] = ()) -> int:
        """Return how many of a row's names are known, or 0 if any that is needed is absent."""
        is_named = self.count_in(names) > 1
        if self.holds in ("", "particles") and (is_named or coordinates(names)):
            return 2 + len(columns_called(names, _OF_PARTICLES))
        if self.holds in ("", "edges") and (is_named or end_columns(names, below)):
            return 2 + len(columns_called(names, WEIGHTS))
        return 0

    def apply(
        self, table: Table, meanings: Sequence[str], unnamed: Callable[[], list[str]] = list
    ) -> tuple[Table, dict[str, int | None]]:
        """Return the table with its names, and the column of each meaning that was given one.

        `unnamed` names the columns where neither a header nor this argument does.
        """
        if self.listed is not None and len(self.listed) != table.width:
            raise table.error(f"{len(self.listed)} names were given for {table.width} columns")
        names = self.listed or table.names or ([""] * table.width if self.places else unnamed())
        chosen: dict[str, int | None] = {}
        for meaning, column in self.places.items():
            if meaning not in meanings:
                raise ValueError(f"columns can place {', '.join(meanings)}, but not {meaning!r}")
            text = str(column)
            found = [i for i, name in enumerate(names) if name == text]
            found += [i for i, name in enumerate(names) if name.casefold() == text.casefold()]
            if text.isdecimal() and int(text) < len(names) and (column != text or not found):
                found = [int(text)]
            if not found and text.lower() not in ("none", ""):
                raise table.error(f"no column {column!r} among {names}")
            chosen[meaning] = found[0] if text and found else None
        return replace(table, names=names), chosen


class Ends(NamedTuple):
    first: int
    second: int
    #: Whether the names can mean nothing else, as "source" and "target", but not "i" and "j".
    sure: bool


def end_columns(names: Sequence[str], below: Sequence[Row] = ()) -> Ends | None:
    """Return the columns whose names make a pair, if one pair is likeliest to be an edge's ends."""
    ranks: dict[tuple[int, int], int] = {}
    for pair, stem, is_directed in _pairs_of_names(names):
        of_nodes = _NODE_STEMS.fullmatch(stem) is not None
        if of_nodes and is_directed:
            ranks[pair] = 0
        elif not _QUANTITY_STEMS.fullmatch(stem) and _is_over_nodes(names, stem, pair, below):
            ranks.setdefault(pair, 1 if of_nodes and stem else 2 if is_directed else 3)
    best = [pair for pair, rank in ranks.items() if rank == min(ranks.values())]
    if not best or (len(best) > 1 and ranks[best[0]]):
        return None
    return Ends(*best[0], sure=ranks[best[0]] < 2)


def find_ends(table: Table, first: int | None, second: int | None, advice: str) -> tuple[int, int]:
    """Return the columns of the two ends: those that the user chose, or those named as a pair."""
    if first is not None and second is not None:
        return first, second
    if (ends := end_columns(table.names, table.top())) is None:
        names = [table.name(i) for i in range(table.width)]
        message = f"no two of the columns {names} are known as the ends of a pair"
        raise table.error(f"{message}; name them, as in {advice}")
    return ends.first if first is None else first, ends.second if second is None else second


def _pairs_of_names(names: Sequence[str]) -> Iterator[tuple[tuple[int, int], str, bool]]:
    """Yield columns such as bus0 and bus1, their stem, and whether they are as "from" and "to"."""
    plain = [re.sub(r"[\W_]", "", name[:100].casefold()) for name in names[:200]]
    for (first, second), (i, name) in product(_ENDINGS, enumerate(plain)):
        if name.endswith(first):
            partner = (stem := name.removesuffix(first)) + second
        elif name.startswith(first) and len(first) > 1:
            partner = second + (stem := name.removeprefix(first))
        else:
            continue
        if partner not in plain or (first.isdigit() and (name == first or stem[-1].isdigit())):
            continue
        series = next((series for series in ("0123", "abc", "ijk") if first in series), "")
        is_numbered = sum(stem + ending in plain for ending in series) > 2
        is_sentence = name == "from" and plain.index(partner) != i + 1
        if not (is_numbered or is_sentence):
            yield (i, plain.index(partner)), stem, (first, second) in _ENDS


def _is_over_nodes(
    names: Sequence[str], stem: str, pair: tuple[int, int], below: Sequence[Row]
) -> bool:
    """Whether a pair of names is above nodes, and is not itself an edge such as n0, n1."""
    cells = [row.cells[i] for row in below for i in pair if i < len(row.cells)]
    words = [cell.casefold() for cell in cells if not is_number(cell)]
    fractional = any(is_number(cell) and re.search(r"[.,]\d*[1-9]\d*$|e-", cell) for cell in cells)
    if fractional or any(names[i].casefold() in words for i in pair):
        return False
    # A word above numbers shows a header.
    last = below[-1].cells[: len(names)] if below else []
    numeric = [i for i, cell in enumerate(last) if is_number(cell)]
    if numeric:
        return any(names[i] and not is_number(names[i]) for i in numeric)
    is_counted = names[pair[0]][-1].isdigit()
    return not any(word.startswith(stem) or (is_counted and word[-1:].isdigit()) for word in words)
