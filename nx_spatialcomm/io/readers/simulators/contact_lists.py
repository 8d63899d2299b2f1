"""One frame's list of contacts, as a graph on its particles."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....convert import particle_graph
from ....convert.types import Built
from ....core import checks
from ....core.arrays import Floats, Nodes
from ....space.columns import Column, columns_called
from ....space.geometry import Geometry
from ....space.particles import Particles, checked_particles
from ..series import LazyFrame
from ..tables.table import Table
from . import contact_columns as columns
from .contact_columns import Forces, places_of, unit_vectors

_WALL = re.compile(r"-\d+(\.0)?|0(\.0)?|(?!n/?a$|nan$|null$|none$)[a-z].*", re.IGNORECASE)
#: The kinds of contact with a wall. Chrono's are of a sphere with an analytic surface or a mesh.
_WITH_WALL = re.compile(r"S[AM]|.*(?i:wall).*")


class ContactList(NamedTuple):
    table: Table
    #: The columns that the user chose.
    chosen: dict[str, int | None]
    #: The columns of the two ids, if they are known.
    ends: tuple[int, int] | None
    #: A simulator's columns have no telling names, and its forces are those on the first particle.
    is_dump: bool
    #: The columns that tell frames apart.
    clocks: Sequence[int] = ()

    def fault(self, message: str) -> ValueError:
        first, second = self.ends or (6, 7)
        named = f"id1={first},id2={second},force={self.table.width - 1}"
        advice = f"name the columns, from 0, as in columns={named!r} or --contact-columns {named}"
        return self.table.error(f"{message}; {advice}, or give force=none")


def contacts_graph(
    frame: LazyFrame[ContactList], particles: Particles, create_using: type[Built] | None
) -> Built:
    listed = frame.load()
    # A listed pair across a face shows that the face is periodic.
    particles = replace(checked_particles(particles), unstated_axes=())
    if particles.ids is None and listed.is_dump:  # a simulator writes its atoms in any order
        raise ValueError("a dump of contacts is joined to particles by id, but these have no ids")
    geometry = Geometry(particles.positions, box=particles.box)
    axes = "xyz"[: particles.positions.shape[1]]
    if not len(listed.table):
        none, data = np.empty(0, np.int32), {"force": np.empty(0)}
        return particle_graph(particles, none, none, edge_data=data, create_using=create_using)
    ids = _row_numbers(listed, geometry) if particles.ids is None else particles.ids
    if (ends := listed.ends) is None:
        if (column := columns.closest_pair(listed.table, ids, geometry)) is None:
            raise listed.fault("no two columns hold the ids of these particles")
        listed = listed._replace(ends=(ends := (column, column + 1)))
    table, first, second = _without_walls(listed.table, ends, ids)
    branches = geometry.displacements(first, second)
    reach = None if particles.radii is None else particles.radii[first] + particles.radii[second]
    try:
        forces = columns.named_forces(table.names, listed.chosen, axes)
        if forces == Forces() and "force" not in listed.chosen and len(table):
            types: Any = [] if particles.types is None else particles.types[[first, second]]
            others = {i: table.values(i) for i in range(table.width) if i not in ends}
            # A dump's "index" is whole by its name.
            quantities = {
                i: values
                for i, values in others.items()
                if values.dtype.kind == "f" and not any(np.array_equal(values, t) for t in types)
            }
            if listed.is_dump:
                with np.errstate(all="ignore"):
                    forces = columns.unnamed_forces(quantities, branches, reach)
            elif names := [table.name(i) for i in quantities if i not in listed.clocks]:
                advice = f"for one that is, give columns='force={names[0]}' (--contact-columns)"
                warnings.warn(f"none of {names} is known as a force; {advice}", stacklevel=3)
    except ValueError as error:
        raise listed.fault(str(error)) from None
    data = _forces(table, forces, unit_vectors(branches), listed.is_dump)
    for axis in axes if "fx" in data else ():
        data[f"f{axis}"] *= np.sign(second - first)  # so that both ends of a contact list the same
    if data and not listed.is_dump:
        _refuse_repeats(table, first.astype(np.int64) * len(particles) + second, data["force"])

    # A contact may be listed from both ends, or by two processors.
    keys = np.minimum(first, second).astype(np.int64) * len(particles) + np.maximum(first, second)
    _, rows, contact, counts = np.unique(keys, True, True, True)
    data = {name: np.bincount(contact, values) / counts for name, values in data.items()}
    if data:  # LAMMPS lists every pair within the largest diameter
        touch = reach is not None and np.linalg.norm(branches[rows], axis=1) <= reach[rows]
        kept = (data["force"] > 0) | touch
        rows, data = rows[kept], {name: values[kept] for name, values in data.items()}
        if (pulls := data.pop("push") < 0).any():
            data["tensile"] = pulls.astype(np.float64)
    first, second = first[rows], second[rows]
    return particle_graph(particles, first, second, edge_data=data, create_using=create_using)


def _row_numbers(listed: ContactList, geometry: Geometry) -> Column:
    """Count particles without ids from 0 or from 1, whichever puts those in contact closer."""
    names, gaps = listed.table.labels(*listed.ends or ()), {}
    rows = np.arange(len(geometry.points))
    for start in (0, 1):
        first, second = (places_of(rows + start, values) for values in names)
        valid = (first >= 0) & (second >= 0) & (first != second)
        is_beyond = start == 0 and any((places_of(rows[-1:] + 1, v) >= 0).any() for v in names)
        if valid.any() and not is_beyond:
            gaps[start] = geometry.distances(first[valid], second[valid]).mean()
    starts = [start for start in gaps if gaps[start] <= 1.05 * min(gaps.values())]
    if len(starts) > 1 and not any((places_of(rows[:1], values) >= 0).any() for values in names):
        message = "these numbers may count the particles from 0 or from 1"
        raise listed.table.error(f"{message}; give the particles a column 'id'")
    return rows + min(starts, default=1)


def _without_walls(table: Table, ends: Sequence[int], ids: Column) -> tuple[Table, Nodes, Nodes]:
    """Return the rows that are not contacts with a wall, and the two particles of each."""
    for column in columns_called(table.names, ["contacttype", "type"]):
        walls = list(filter(_WITH_WALL.fullmatch, set(kinds := table.text(column))))
        table = table.take(np.flatnonzero(~np.isin(kinds, walls)))
    names = table.labels(*ends)
    first, second = places = [places_of(ids, values) for values in names]
    for values, found in zip(names, places, strict=True):
        for row in np.flatnonzero(found < 0):
            name = str(values[row])
            is_wall = _WALL.fullmatch(name) and (ids.dtype.kind in "iu" or name[0] in "-0")
            if not (is_wall or "wall" in name.lower()) or max(first[row], second[row]) < 0:
                message = f"no particle has the id {checks.plain(values[row])!r}"
                raise table.error(f"{message} (a wall's would be negative)", row)
    rows = np.flatnonzero((first >= 0) & (second >= 0) & (first != second))
    return table.take(rows), first[rows], second[rows]


def _forces(table: Table, places: Forces, normals: Floats, is_dump: bool) -> dict[str, Floats]:
    """Return the normal force as a size and as a push, and any vector on the first particle."""
    vector, friction = (
        np.column_stack([table.numbers(i) for i in part]) if part else None
        for part in (places.vector, places.friction)
    )
    if places.size is not None:
        push = table.numbers(places.size)
    elif vector is not None:
        push = -(vector * normals).sum(axis=1)
    else:
        return {}
    if not is_dump and (push < 0).sum() > (push > 0).sum():
        push = -push  # most contacts push, so this table has the other convention of sign
    data = {"force": abs(push), "push": push}
    if friction is not None:
        vector = friction + (-push[:, None] * normals if vector is None else vector)
    if vector is not None:
        data |= {f"f{axis}": values for axis, values in zip("xyz", vector.T, strict=False)}
    return data


def _refuse_repeats(table: Table, keys: Column, forces: Floats) -> None:
    """One pair with two forces, from the same end, may well be two frames."""
    _, rows, pair = np.unique(keys, return_index=True, return_inverse=True)
    for row in np.flatnonzero(forces != forces[rows[pair]])[:1]:
        message = f"line {table.lines[rows[pair[row]]]} has this pair too, with another force"
        raise table.error(f"{message}; do frames need a column 'frame'?", row)
