"""LAMMPS and LIGGGHTS data files. ASE knows neither granular atoms nor type labels."""

import re
from dataclasses import replace

import numpy as np

from ....space.columns import Column
from ....space.geometry import Box
from ....space.particles import Particles
from ..files import FilePath, ReadError, fault, opened, option
from ..validation import checked, from_arrays
from .blocks import Block, Lines, is_float
from .dumps import tilted_box

_COMMON_STYLES = {
    "atomic": "id type x y z",
    "charge": "id type q x y z",
    "molecular": "id mol type x y z",
    "full": "id mol type q x y z",
    "sphere": "id type diameter density x y z",
}
_STYLES = _COMMON_STYLES | {
    "angle": _COMMON_STYLES["molecular"],
    "bond": _COMMON_STYLES["molecular"],
    "granular": _COMMON_STYLES["sphere"],
    "bpm/sphere": "id mol type diameter density x y z",
    "dipole": "id type q x y z mux muy muz",
    "ellipsoid": "id type ellipsoidflag density x y z",
    "peri": "id type volume density x y z",
}
_IMAGES = ["ix", "iy", "iz"]
#: How many numbers come before each keyword of the header that is needed.
_HEADER = {"xlo xhi": 2, "ylo yhi": 2, "zlo zhi": 2, "xy xz yz": 3, "atom types": 1}
_HEADER |= dict.fromkeys(("avec", "bvec", "cvec", "abc origin"), 3)


def read_data(path: FilePath, atom_style: str | None) -> Particles:
    with opened(path) as file:
        reader = Lines(path, file)
        header, count, hint = _read_header(reader)
        box = _box(reader, header)
        first = reader.required()
        rest = reader.take(max(count - 1, 0))
        block = Block(path, rest.line - 1, [f"{first}\n", *rest.rows])
        reader.require_whole(block, count)
        if reader.next()[:1].isdigit():
            raise reader.fault(f"more atoms than the {count} that the header counts")
    block = replace(block, rows=[row.partition("#")[0] for row in block.rows])
    if style := atom_style or hint:
        columns = _in_style(block, style.removesuffix("/kk"))
    else:
        columns = _in_the_only_style(block, header.get("atom types", [np.inf])[0])
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    # Only across a periodic face does LAMMPS count images, or let an atom lie outside.
    with np.errstate(all="ignore"):
        proven = (abs(box.fractional(positions) - 0.5) > 0.501).any(axis=0)
    proven = proven | np.array([name in columns and columns[name].any() for name in _IMAGES])
    unstated = tuple(np.flatnonzero(~proven).tolist())
    particles = replace(from_arrays(positions, columns, box), unstated_axes=unstated)
    order = np.argsort(columns["id"])
    return checked(path, block.lines[order], particles.take(order))


def _read_header(reader: Lines) -> tuple[dict[str, list[float]], int, str]:
    """Read up to the atoms. Return the header's numbers, the atoms' count and any hint of style."""
    header: dict[str, list[float]] = {}
    count = 0
    while line := reader.next():
        text, _, comment = line.partition("#")
        words = text.split()
        if words == ["Atoms"] and header:
            if not count:
                raise reader.fault("the header does not count the atoms")
            return header, count, "".join(comment.split()[:1])
        if words[1:] == ["atoms"] and is_float(words[0]):
            count = reader.count(words[0])
        for keyword, size in _HEADER.items():
            if " ".join(words[size:]) == keyword and reader.number > 1:
                header[keyword] = reader.numbers(words[:size], size, keyword)
    raise reader.fault("there is no section Atoms")


def _box(reader: Lines, header: dict[str, list[float]]) -> Box:
    """What the header leaves out has LAMMPS's default."""
    if "avec" in header:
        cell = [header.get(f"{name}vec", unit) for name, unit in zip("abc", np.eye(3), strict=True)]
        return reader.box(np.array(cell), True, header.get("abc origin", 0))
    bounds = [header.get(f"{axis}lo {axis}hi", [-0.5, 0.5]) for axis in "xyz"]
    return tilted_box(reader, bounds, header.get("xy xz yz", [0, 0, 0]), [True] * 3)


def _in_style(block: Block, style: str) -> dict[str, Column]:
    names = re.split(r"[\s,]+", _STYLES.get(style, style).strip())
    if not {"id", "x", "y", "z"} <= set(names):
        known = f"is none of {', '.join(_STYLES)}"
        advice = f"name its columns, as in {option('atom_style', 'id,type,x,y,z,diameter,density')}"
        raise fault(block.path, block.line, f"the atom style {style!r:.40} {known}; {advice}")
    if len(block.first_row) == len(names) + 3:
        names += _IMAGES
    return dict(zip(names, block.columns(names, maybe_words=["type"]), strict=True))


def _in_the_only_style(block: Block, type_count: float) -> dict[str, Column]:
    """Try each common style, and ask if those that fit give other types or sizes."""
    fitting, error = {}, None
    for style, names in _COMMON_STYLES.items():
        if len(block.first_row) - len(names.split()) in (0, 3):
            try:
                columns = _in_style(block, style)
            except ReadError as found:
                error = found
                continue
            if _is_valid(columns, type_count):
                fitting[style] = columns
    first, *others = [*fitting.values()] or [{}]
    if first and all("diameter" not in c and (c["type"] == first["type"]).all() for c in others):
        return first
    if error and not fitting:
        raise error
    choices = "; or ".join(option("atom_style", style) for style in fitting or ["NAME"])
    raise fault(block.path, block.line, f"the file does not name its atom style: give {choices}")


def _is_valid(columns: dict[str, Column], type_count: float) -> bool:
    types = columns["type"]
    return bool(
        (types.dtype == object or ((types >= 1) & (types <= type_count)).all())
        and all(columns[n].dtype.kind != "f" for n in ("type", "mol", *_IMAGES) if n in columns)
        and all((columns[name] > 0).all() for name in ("diameter", "density") if name in columns)
    )
