"""What the columns of a table of particles mean, by their names: for files and DataFrames alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .sphere import lon_lat_names

#: One value for each row, particle or node: numbers, text or any objects.
Column: TypeAlias = NDArray[Any]
#: Returns the column at an index, as floats (NaN where empty) or as text.
ColumnValues = Callable[[int], Column]
#: The index of the column of each meaning, or None to say that there is no such column.
Chosen = Mapping[str, int | None]

STEPS = ("timestep", "step")
_COUNTED = ("", "id", "no", "nr", "num", "number", "index", "idx")
_CLOCKS = [name + ending for name in (*STEPS, "frame") for ending in _COUNTED]
_TIMES = ("time", "t", "times", "timems", "timemin", "timepoint", "timestamp", "iteration")
_SAMPLES = tuple(
    name + ending
    for name in ("slice", "fov", "sample", "snapshot", "image", "run", "trial", "replica")
    for ending in _COUNTED
)
_IDS = ("id", "identifier")
#: These are ids only if no two particles share one.
_PERHAPS_IDS = ("node", "particle", "atom", "trackid", "track", "cellid", "name", "label")
#: The names of each meaning, best first.
ALIASES = {
    "x": ("x", "xu", "points0", "xc", "cx", "xm"),
    "y": ("y", "yu", "points1", "yc", "cy", "ym"),
    "z": ("z", "zu", "points2", "zc", "cz", "zm"),
    "radius": ("radius", "radii", "rad", "r"),
    "diameter": ("diameter", "diam", "dia", "d"),
    "type": ("type", "species", "element", "typelabel"),
}
MEANINGS = (*ALIASES, "lon", "lat", "id", "frame")

LENGTH_UNIT = r"[kcmnuµμ]?m|px|pixels?|microns?|å|angstroms?"
_UNIT = re.compile(rf"\s*(?:[\[(](.*)[\])]|[_ /]+({LENGTH_UNIT}))$")
_FILLER = re.compile(
    r"particle|atom|node|spot|position|pos|coordinate|coord|location|cent(re|er|roid)|[\W_]"
)
_SAME_UNITS = {"µm": "um", "μm": "um", "micron": "um", "pixel": "px", "angstrom": "å"}


@lru_cache(4096)
def bare(name: str) -> str:
    """Reduce a name such as "Position X [mm]" to "x"."""
    name = _UNIT.sub("", name[:200].casefold().strip())
    return _FILLER.sub("", name) or name


def columns_called(names: Sequence[str], aliases: Iterable[str]) -> list[int]:
    """Return the columns that have one of the `aliases`, in the order of those."""
    ranks = {alias: rank for rank, alias in enumerate(aliases)}
    return [
        i for _, i in sorted((ranks[bare(n)], i) for i, n in enumerate(names) if bare(n) in ranks)
    ]


def natural_order(text: str) -> list[int | str]:
    """A key that sorts "run2" before "run10"."""
    parts = re.split(r"([0-9]{1,30})", text)
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def coordinates(names: Sequence[str]) -> list[int]:
    """Return the columns of x and y, or else of longitude and latitude, or else none."""
    x, y = (columns_called(names, ALIASES[axis]) for axis in "xy")
    return [x[0], y[0]] if x and y else _degrees(names)


def _degrees(names: Sequence[str]) -> list[int]:
    reduced = list(map(bare, names))
    return [reduced.index(name) for name in lon_lat_names(reduced) or ()]


class ColumnRoles(NamedTuple):
    axes: list[int]
    geographic: bool
    #: The column of sizes, and what turns them into radii.
    size: int | None
    to_radius: float
    id: int | None
    type: int | None
    #: The columns that tell frames apart, and the number of each row's frame.
    clocks: list[int]
    frames: Column | None


def find_layout(
    names: Sequence[str], values: ColumnValues, chosen: Chosen, units: Sequence[str] = ()
) -> ColumnRoles:
    """Say what each column is. `units` is the row of units under the header, if there is one."""
    free = ["-" if i in chosen.values() else name for i, name in enumerate(names)]
    places = {m: chosen[m] if m in chosen else _only(free, m) for m in ALIASES}
    axes = [place for axis in "xyz" if (place := places[axis]) is not None]
    geographic = places["x"] is None or places["y"] is None or "lon" in chosen
    if geographic:
        given = [place for axis in ("lon", "lat") if (place := chosen.get(axis)) is not None]
        if len(axes := given or _degrees(free)) < 2:
            raise ValueError(f"no x and y, nor lon and lat, among the columns {list(names)}")
    radius, diameter = places["radius"], places["diameter"]
    if radius is not None and diameter is not None and "radius" not in chosen:
        spelled_out = bare(names[radius]) == "r" and bare(names[diameter]) != "d"
        radius = None if spelled_out or "diameter" in chosen else radius
    size = diameter if radius is None else radius
    if not geographic:
        _check_units(names, units, axes if size is None else [*axes, size])
    clocks, frames = find_frames(free, values, chosen)
    identity = chosen["id"] if "id" in chosen else _identity(free, values, frames)
    scale = 0.5 if radius is None else 1.0
    return ColumnRoles(axes, geographic, size, scale, identity, places["type"], clocks, frames)


def _only(names: Sequence[str], meaning: str) -> int | None:
    found = columns_called(names, ALIASES[meaning])
    if meaning == "radius":  # but r may be red, or a polar coordinate
        greens = columns_called(names, "g") if columns_called(names, "b") else []
        letters = columns_called(names, "r")
        others = sorted(letters, key=lambda i: abs(i - greens[0]))[:1] if greens else []
        others = letters if columns_called(names, ("theta", "phi")) else others
        found = [i for i in found if i not in others]
    rivals = [repr(names[i]) for i in found if bare(names[i]) == bare(names[found[0]])]
    if len(rivals) > 1:
        raise ValueError(f"{' and '.join(rivals)} could each be {meaning}")
    return found[0] if found else None


def _check_units(names: Sequence[str], units: Sequence[str], lengths: list[int]) -> None:
    stated = {}
    for i in lengths:
        in_name = _UNIT.search(names[i][:200].casefold())
        unit = (in_name[1] or in_name[2] or "") if in_name else "".join(units[i : i + 1])
        if unit := unit.casefold().strip("[]()- "):
            stated[_SAME_UNITS.get(unit.removesuffix("s"), unit)] = f"{names[i]} is in {unit}"
    if len(stated) > 1:
        raise MixedUnitsError(f"the lengths are not in one unit: {', '.join(stated.values())}")


class MixedUnitsError(ValueError):
    """The one fault of a header that naming its columns does not mend."""


def find_frames(
    names: Sequence[str], values: ColumnValues, chosen: Chosen
) -> tuple[list[int], Column | None]:
    """Return the columns that tell frames apart, and the number of each row's frame."""
    if "frame" in chosen:
        clocks = [] if chosen["frame"] is None else [chosen["frame"]]
    else:
        sure = columns_called(names, _CLOCKS)[:1]
        others = columns_called(names, _SAMPLES if sure else _SAMPLES + _TIMES)
        clocks = [i for i in others if _parts_frames(names[i], values(i))] + sure
    frames = None
    for ranks in (_ranks(values(i)) for i in clocks):
        frames = ranks if frames is None else _ranks(frames * (ranks.max() + 1) + ranks)
    return clocks, frames


def _parts_frames(name: str, values: Column) -> bool:
    """A column such as "time" may instead hold a value of each particle's own."""
    ranks = _ranks(values)
    counts = np.bincount(ranks)
    if not 1 < len(counts) <= len(ranks) / 2:
        return False
    in_blocks = np.count_nonzero(np.diff(ranks)) == len(counts) - 1
    if bare(name) == "t" and not in_blocks and counts.min() < counts.max():
        raise ValueError(
            f"{name!r} may be the time (frame={name}), or a type or temperature (frame=none)"
        )
    return True


def _ranks(values: Column) -> Column:
    import pandas as pd

    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if distinct.dtype.kind in "iuf":
        order = np.argsort(distinct)
    else:
        order = np.array(
            sorted(range(len(distinct)), key=lambda i: natural_order(str(distinct[i])))
        )
    return np.asarray(np.argsort(order)[codes])


def _identity(names: Sequence[str], values: ColumnValues, frames: Column | None) -> int | None:
    """Of several columns of ids, the one with the fewest follows particles from frame to frame."""
    sure = columns_called(names, _IDS)
    options = sure + columns_called(names, _PERHAPS_IDS)
    if sure and (len(options) == 1 or frames is None):
        return sure[0]
    if frames is None and names[0] == "" and values(0).dtype == object:
        options.append(0)  # the row names of pandas or R
    counts = {}
    for i in options:
        import pandas as pd  # slow to import, and most tables have no need of it

        codes, distinct = pd.factorize(values(i))
        keys = codes if frames is None else frames * len(distinct) + codes
        if (codes >= 0).all() and "" not in distinct.tolist() and pd.Index(keys).is_unique:
            counts[i] = len(distinct)
    return min(counts, key=counts.__getitem__) if counts else next(iter(sure), None)
