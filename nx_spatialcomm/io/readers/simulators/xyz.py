"""XYZ, and extended XYZ as libAtoms specifies it (https://github.com/libAtoms/extxyz).

ASE takes only chemical symbols for species, and ends a trajectory silently at a blank line.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ....space.columns import Column
from ....space.geometry import Box
from ....space.particles import Particles
from ..files import FilePath, fault, opened
from ..series import LazyFrame
from ..validation import checked, from_arrays, is_whole
from .blocks import Block, Lines, is_float

#: ASE also takes single quotes. An apostrophe within a word opens nothing.
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'(?!\w))"""
_ARRAY = rf"""\[(?:{_QUOTED}|\[[^\[\]]*+\]|[^\[\]"])*+\]|\{{(?:{_QUOTED}|[^{{}}"])*+\}}"""
#: A key matches without a value too, so that no search starts within a word or a quotation.
_SETTING = re.compile(rf"({_QUOTED}|[^\s=]+)(?:\s*+=\s*({_QUOTED}|{_ARRAY}|\S+))?")
_PROPERTY = re.compile(r"([^:]+):([SRIL]):([1-9][0-9]{0,8})(?::|$)", re.IGNORECASE)
_TIMESTEP = re.compile(r"\btimestep\s*[:=]\s*(\d{1,18})(?!\S)", re.IGNORECASE)


def xyz_frames(path: FilePath) -> Iterator[LazyFrame[Particles]]:
    with opened(path) as file:
        reader = Lines(path, file)
        line = reader.next()
        while line:
            count = reader.count(line)
            comment = "".join(reader.take(1).rows)
            settings = {
                key.strip("\"'").lower(): re.findall(r"""[^\s,"'\[\]{}]+""", value)
                for key, value in _SETTING.findall(comment)
                if value
            }
            box = _box(reader, settings)
            block = reader.take(count)
            reader.require_whole(block, count)
            if len((line := reader.next()).split()) > 1:
                raise reader.fault(f"more rows than the {count} that the header counts")
            step = int(found[1]) if (found := _TIMESTEP.search(comment)) else None
            properties = "".join(settings.get("properties", ()))
            yield LazyFrame(step, partial(_particles, block, properties, box))


def _box(reader: Lines, settings: dict[str, list[str]]) -> Box | None:
    if not any(map(is_float, settings.get("lattice", ()))):  # a plain comment may say lattice=fcc
        return None
    is_diagonal = len(settings["lattice"]) == 3
    numbers = reader.numbers(settings["lattice"], 3 if is_diagonal else 9, "Lattice")
    cell = np.diag(numbers) if is_diagonal else np.reshape(numbers, (3, 3))
    origin = reader.numbers(settings.get("origin", ["0"] * 3), 3, "Origin")
    periodic = [flag[0] in "Tt1" for flag in settings.get("pbc", ["T"])]
    absent = ~cell.any(axis=1)
    if absent.any() and np.isfinite(cell).all():  # a wire or a layer has no edge where it is open
        periodic = (np.resize(periodic, 3) & ~absent).tolist()
        if not any(periodic):
            return None
        for axis in np.flatnonzero(absent):  # one at right angles to the others, near its own axis
            free = (np.eye(3) - np.linalg.pinv(cell) @ cell).round(12)
            normal = free[axis if free[axis, axis] > 0.1 else free.diagonal().argmax()]
            cell[axis] = abs(cell).max() * normal / np.linalg.norm(normal)
    return reader.box(cell, periodic, origin)


def _particles(block: Block, properties: str, box: Box | None) -> Particles:
    fields = _PROPERTY.findall(properties or _plain_properties(block.first_row))
    if (width := sum(int(size) for *_, size in fields)) > 10_000 + len(block.first_row):
        raise fault(block.path, block.line, f"Properties counts {width:,} columns")
    names = [name for name, _, size in fields for _ in range(int(size))]
    words = {name for name, kind, _ in fields if kind.upper() in "SL"}
    columns = iter(block.columns(names, words) if names else ())
    arrays = {
        name: _as_kind([next(columns) for _ in range(int(size))], kind.upper())
        for name, kind, size in fields
    }
    positions = next((arrays[n] for n in arrays if n.lower() in ("pos", "positions")), None)
    if positions is None or positions.shape[1:] not in [(2,), (3,)] or positions.dtype != float:
        raise fault(block.path, block.line, "Properties has no pos:R:3")
    try:
        particles = from_arrays(positions, arrays, box)
    except ValueError:
        raise fault(block.path, block.line, "the radii must be numbers") from None
    types, species = particles.types, arrays.get("species", np.array("X"))
    if species.ndim == 1 and not (species == "X").all():  # which is what a writer puts for none
        numbered = all(re.fullmatch("[0-9]{1,9}", str(name)) for name in set(species.tolist()))
        types = species.astype(np.int64 if numbered else str)
    elif types is None or types is species:
        types = arrays["Z"] if np.ndim(arrays.get("Z", 0)) == 1 else None
    return checked(block.path, block.lines, replace(particles, types=types))


def _plain_properties(row: list[str]) -> str:
    """Plain XYZ has a species and a position, and perhaps more columns without names."""
    more = (f":column {i}:{'R' if is_float(cell) else 'S'}:1" for i, cell in enumerate(row[4:], 5))
    return f"species:S:1:pos:R:{2 if len(row) == 3 else 3}{''.join(more)}"


def _as_kind(columns: list[Column], kind: str) -> Column:
    values = columns[0] if len(columns) == 1 else np.column_stack(columns)
    if kind == "L":
        return np.isin(values, ["T", "True", "true", "TRUE", "1"])
    return values.astype(np.int64) if kind == "I" and is_whole(values).all() else values
