"""Which columns of a contact list hold the ids and the forces.

A dump names them c_1[1], c_1[2] and so on, so their meaning comes from the particles: the ids are
the columns that pair up close neighbours, and a force points from one to the other, or is the slope
of an energy.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from ....core.arrays import Floats, Nodes
from ....space.columns import Column, columns_called
from ....space.geometry import Geometry
from ..tables.table import Table

#: The names of the size of the normal force, of the force, and of a tangential force to add to it.
_FORCES = {
    "force": "force normalforce forcenormal fn fnormal forcemagnitude f weight".split(),  # noqa: SIM905
    **{f"f{a}": (f"f{a}", f"force{a}", f"fn{a}") for a in "xyz"},
    **{f"t{a}": (f"t{a}", f"ft{a}", f"fs{a}") for a in "xyz"},
}
MEANINGS = ("id1", "id2", *_FORCES)
_SAMPLE = 2000


class Forces(NamedTuple):
    """The columns of the normal force's size, of the force's vector and of the friction's."""

    size: int | None = None
    vector: Sequence[int] = ()
    friction: Sequence[int] = ()


def places_of(ids: Column, values: Column) -> Nodes:
    """Return which particle each value is the id of, or -1."""
    if values.dtype.kind not in "if" or ids.dtype.kind not in "iu":
        index = {str(name): i for i, name in enumerate(ids.tolist())}
        return np.array([index.get(str(value), -1) for value in values.tolist()], np.int32)
    if not len(ids):
        return np.full(len(values), -1, np.int32)
    order = np.argsort(ids)
    nearest = order[np.minimum(np.searchsorted(ids[order], values), len(ids) - 1)]
    return np.where(ids[nearest] == values, nearest, -1).astype(np.int32)


def closest_pair(table: Table, ids: Column, geometry: Geometry) -> int | None:
    """Return the first of the two adjacent columns of ids whose particles lie closest together."""
    options = []
    sample = table.take(slice(None, None, len(table) // _SAMPLE + 1))
    places = [places_of(ids, sample.values(i)) for i in range(table.width)]
    for column, (first, second) in enumerate(pairwise(places)):
        valid = (first >= 0) & (second >= 0) & (first != second)
        first, second = first[valid], second[valid]
        # Columns of particle types would pair up the same few ids again and again.
        distinct = len(np.unique(first.astype(np.int64) * len(ids) + second))
        if valid.mean() >= 0.5 and distinct >= len(first) / 2:
            distances = np.linalg.norm(geometry.displacements(first, second), axis=1)
            options.append((float(distances.mean()), column))
    return min(options)[1] if options else None


def named_forces(names: Sequence[str], chosen: Mapping[str, int | None], axes: str) -> Forces:
    given = chosen.keys() & _FORCES
    places = {
        meaning: chosen.get(meaning) if given else next(iter(columns_called(names, aliases)), None)
        for meaning, aliases in _FORCES.items()
    }
    vector, friction = ([p for a in axes if (p := places[kind + a]) is not None] for kind in "ft")
    if given and {len(vector), len(friction)} - {0, len(axes)}:
        raise ValueError(f"a force needs a column for each of {', '.join(axes)}")
    return Forces(places["force"], *(v if len(v) == len(axes) else () for v in (vector, friction)))


def unnamed_forces(table: dict[int, Floats], branches: Floats, reach: Floats | None) -> Forces:
    """Find the forces among columns that are not ids. `reach` is each pair's sum of radii."""
    lengths = np.linalg.norm(branches, axis=1)
    normals, size = unit_vectors(branches), branches.shape[1]

    def cosines(start: int) -> Floats:
        if not all(i in table for i in range(start, start + size)):
            return np.empty(0)
        vectors = np.column_stack([table[i] for i in range(start, start + size)])
        found: Floats = abs((vectors * normals).sum(axis=1)) / np.linalg.norm(vectors, axis=1)
        return found[np.isfinite(found)]

    options: dict[int, Floats] = {}
    for start in table:
        aligned = cosines(start)
        if len(aligned) and (np.quantile(aligned, [0.25, 0.5]) > [0.7, 0.85]).all():
            along = abs(np.sum([table[start + i] * normals[:, i] for i in range(size)], axis=0))
            # The branch vector and the unit normal point that way too.
            if not np.allclose(along, lengths, 0.01, 0) and not np.allclose(along, 1):
                options[start] = along
    if not options:
        return _scalar_force(table, branches, reach)
    start, along = next(iter(options.items()))
    if not all(np.allclose(other, along, 0.01, 1e-3 * along.max()) for other in options.values()):
        raise ValueError("several columns may be forces")
    # LAMMPS's fx fy fz is the normal part alone, and the friction p1 p2 p3 comes next.
    after = start + size + (size == 2 and start + 2 in table and not table[start + 2].any())
    is_friction = np.median(cosines(start)) > 0.99999 and len(across := cosines(after)) > 0
    friction = range(after, after + size) if is_friction and np.median(across) < 0.05 else ()
    return Forces(None, range(start, start + size), friction)


def _scalar_force(table: dict[int, Floats], branches: Floats, reach: Floats | None) -> Forces:
    """Find the force among such as `dist eng force`, or refuse if the numbers do not prove it."""
    lengths = np.linalg.norm(branches, axis=1)
    slack = 1e-2 * lengths.mean()

    def equal(wanted: Floats, slack: float) -> list[int]:
        return [i for i in table if np.allclose(abs(table[i]), abs(wanted), 0, slack)]

    distances = equal(lengths, slack)
    if (rest := [i for i in table if i not in distances]) and not any(table[i].any() for i in rest):
        return Forces(rest[0])  # nothing touches yet
    explained = {i for axis in branches.T for i in equal(axis, slack / 100)}
    lengths = table[distances[0]] if distances else lengths
    overlaps = np.zeros(len(lengths)) if reach is None else np.maximum(reach - lengths, 0)
    explained.update(equal(overlaps, slack / 100))
    if not (rest := [i for i in rest if i not in explained and table[i].any()]):
        return Forces()
    pairs = permutations(rest[:10], 2)
    found = [force for energy, force in pairs if _is_slope(table[force], table[energy], lengths)]
    found = found or [i for i in rest if distances and _is_contact_law(table[i], overlaps)]
    if len(found) != 1:
        raise ValueError(f"the columns {rest} may hold forces, or else energies or other values")
    return Forces(found[0])


def _is_contact_law(force: Floats, overlaps: Floats) -> bool:
    """Whether it grows as overlap to the power 1 (Hooke) or 1.5 (Hertz). Energy has 2 or 2.5."""
    pressed = (force > 0) & (overlaps > 0)
    if pressed.sum() < max(3, 0.9 * np.count_nonzero(force)):
        return False
    (xx, xy), (_, yy) = np.cov(np.log(overlaps[pressed]), np.log(force[pressed]))
    return bool(0.9 < xy / xx < 1.6 and xy**2 > 0.98 * xx * yy)


def _is_slope(force: Floats, energy: Floats, lengths: Floats) -> bool:
    """Whether force = −d(energy)/d(length), by the trapezoid rule, as under one pair potential."""
    rows = np.unique(lengths, return_index=True)[1]
    rows = rows[:: len(rows) // 100 + 1]  # far enough apart for six digits to give a slope
    work = (force[rows[1:]] + force[rows[:-1]]) / 2 * np.diff(lengths[rows])
    errors = abs(np.diff(energy[rows]) / work + 1)[work != 0]
    return len(errors) > 1 and bool(np.median(errors) < 0.05)


def unit_vectors(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths, lengths, 1))
