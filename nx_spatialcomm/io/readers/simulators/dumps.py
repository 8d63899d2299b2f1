"""LAMMPS and LIGGGHTS text dumps, of atoms or of local entries such as contacts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....core.arrays import Floats
from ....space.columns import Column
from ....space.geometry import Box
from ....space.particles import Particles
from ..files import FilePath, fault, opened
from ..validation import checked, from_arrays, is_whole
from .blocks import Block, Lines

_MAYBE_WORDS = ("element", "typelabel", "type")
_COORDINATE_STYLES = ("", "u", "s", "su")  # plain, unwrapped, scaled, and both


@dataclass(frozen=True)
class Snapshot:
    """One frame of a dump."""

    #: "ATOMS", or the label of a local dump, usually "ENTRIES".
    kind: str
    timestep: int | None
    box: Box | None
    names: list[str]
    block: Block

    def fault(self, message: str) -> ValueError:
        return fault(self.block.path, self.block.line, message)

    def columns(self) -> list[Column]:
        if not self.names:
            raise self.fault("the columns have no names")
        return self.block.columns(self.names, maybe_words=_MAYBE_WORDS)

    def particles(self) -> Particles:
        """Return the atoms in the order of their ids, which is the same in every frame."""
        if self.kind != "ATOMS":
            raise self.fault("this lists contacts, not particles; give it as the contacts")
        columns: dict[str, Column] = {}
        for name, values in zip(self.names, self.columns(), strict=True):
            if columns.setdefault(name, values) is not values and (columns[name] != values).any():
                raise self.fault(f"two columns that differ are both called {name}")
        order = np.arange(len(self.block.rows))
        for name in filter(lambda name: name.lower() == "id", columns):
            order = np.argsort(columns[name])
        columns = {name: values.take(order) for name, values in columns.items()}
        positions = self._positions({name.lower(): values for name, values in columns.items()})
        particles = from_arrays(positions, columns, self.box)
        return checked(self.block.path, self.block.line + 1 + order, particles)

    def _positions(self, named: dict[str, Column]) -> Floats:
        for style in _COORDINATE_STYLES:
            if f"x{style}" in named and f"y{style}" in named:
                axes = [named[axis + style] for axis in "xyz" if axis + style in named]
                if len(axes) == 2 and any(f"z{other}" in named for other in _COORDINATE_STYLES):
                    raise self.fault("z is not in the same style as x and y")
                positions = np.column_stack(axes)
                if "s" not in style:
                    return positions
                if self.box is None:
                    raise self.fault("scaled coordinates need BOX BOUNDS")
                cell, origin = self.box.cell[: len(axes), : len(axes)], self.box.origin[: len(axes)]
                with np.errstate(all="ignore"):  # what is not finite is reported with its line
                    return np.asarray(origin + positions @ cell)
        raise self.fault(f"no x and y among the columns {' '.join(self.names)}")


def snapshots(path: FilePath) -> Iterator[Snapshot]:
    """Yield each frame of a dump, once the line after it shows that it is whole."""
    with opened(path) as file:
        reader = Lines(path, file)
        line = reader.next()
        while line:
            snapshot = _read_snapshot(reader, line)
            line = reader.next()
            if line and not _is_item(line):
                count = len(snapshot.block.rows)
                raise reader.fault(f"more rows than the {count} that the header counts")
            yield snapshot


def _is_item(line: str) -> bool:
    return line.lstrip()[:5].upper() == "ITEM:"


def _read_snapshot(reader: Lines, line: str) -> Snapshot:
    timestep, box, kind, count = None, None, None, 0
    while True:
        if not _is_item(line):
            raise reader.fault(f"expected a line that starts with ITEM:, not {line!r:.40}")
        words = line[len("ITEM:") :].split()
        item = " ".join(words).upper()
        if item.startswith("NUMBER OF ") and len(words) == 3:
            kind, count = words[2].upper(), reader.count(reader.required(), words[2].lower())
        elif item.startswith("BOX BOUNDS"):
            box = _read_box(reader, [word.lower() for word in words[2:]])
        elif item == "TIMESTEP":
            (step,) = reader.numbers(reader.required().split()[:1], 1, "TIMESTEP")
            if not is_whole(step):
                raise reader.fault(f"the timestep {step} is not a whole number")
            timestep = int(step)
        elif item in ("TIME", "UNITS"):
            reader.required()
        elif kind and words and words[0].upper() == kind:
            break
        else:
            raise reader.fault(f"{line!r:.60} is unknown, or comes before ITEM: NUMBER OF ATOMS")
        line = reader.required()

    block, found = reader.take(count), None
    if "ITEM:" in "".join(block.rows):
        found = next(i for i, row in enumerate(block.rows) if "ITEM:" in row)
    reader.require_whole(block, count, found)
    return Snapshot(kind, timestep, box, words[1:], block)


def _read_box(reader: Lines, words: list[str]) -> Box:
    width = 4 if "abc" in words else 3 if "xy" in words else 2
    rows = [reader.numbers(reader.required().split(), width, "a line of the box") for _ in "xyz"]
    flags = [word for word in words if re.fullmatch("[pfsm]{2}", word)]
    if len(flags) not in (0, 3):
        raise reader.fault("BOX BOUNDS needs three boundary flags, such as pp pp ff, or none")
    # Old dumps give no flags. Periodic is what LAMMPS assumes unless told otherwise.
    periodic = [flag == "pp" for flag in flags or ["pp"] * 3]
    if width == 4:
        return reader.box([row[:3] for row in rows], periodic, [row[3] for row in rows])
    # The bounds of a tilted box are those of the upright box around it.
    xy, xz, yz = (row[2] if width == 3 else 0.0 for row in rows)
    leans = zip(rows, [(0, xy, xz, xy + xz), (0, yz), (0,)], strict=True)
    bounds = [[row[0] - min(lean), row[1] - max(lean)] for row, lean in leans]
    return tilted_box(reader, bounds, [xy, xz, yz], periodic)


def tilted_box(
    reader: Lines, bounds: list[list[float]], tilts: list[float], periodic: list[bool]
) -> Box:
    """Return the box that LAMMPS describes by (lo, hi) on each axis, and by xy, xz and yz."""
    (x, y, z), (xy, xz, yz) = (high - low for low, high in bounds), tilts
    if x < 0 or y < 0 or z < 0:
        raise reader.fault("an upper bound of the box is below its lower bound")
    cell = [[x, 0, 0], [xy, y, 0], [xz, yz, z or x]]  # a 2D box may have no depth
    return reader.box(cell, periodic, [low for low, _ in bounds])
