"""Write results as text. A file appears whole or not at all."""

from __future__ import annotations

import csv
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from io import StringIO
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..convert.types import BoxLike, NodeValues, PartitionLike
from ..core import checks
from ..core.docstrings import shares_parameters
from ..space.geometry import Box
from .readers.files import FilePath
from .scenes import Samples, Scene, read_scenes

if TYPE_CHECKING:
    from ..analyse.tracking import Tracks

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DRAFTS = ".writing-"
#: The folders of the files being written, each with the process that made it.
_UNFINISHED: dict[str, int] = {}
#: These end a process at once, with no `finally` run. Windows has no SIGHUP.
_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_ROWS_AT_ONCE = 50_000
_ELEMENTS = frozenset(
    """X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho
    Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm
    Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og""".split()  # noqa: SIM905
)


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    """Blame `path` for an error of the system that names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        if error.errno is None or _DRAFTS not in str(error.filename or _DRAFTS):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _tidy_and_die(number: int, _: object) -> None:
    for folder, process in list(_UNFINISHED.items()):
        if process == os.getpid():  # a forked worker inherits this handler
            shutil.rmtree(folder, ignore_errors=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def _draft_folder(parent: Path) -> Iterator[str]:
    """Yield a folder that is removed afterwards, even if the process is told to terminate."""
    with ExitStack() as stack:
        is_main = threading.current_thread() is threading.main_thread()
        for number in _FATAL_SIGNALS:
            # Only the main thread may set a handler, and a program's own is left alone.
            if is_main and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, _tidy_and_die))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=_DRAFTS, dir=parent))
        _UNFINISHED[folder] = os.getpid()
        stack.callback(_UNFINISHED.pop, folder)
        yield folder


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a path to write to. The file takes the place of `path` once the block succeeds."""
    with _blaming(path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device stays
            yield Path(path)
            return
        target = Path(path).resolve()
        if not target.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
        with _draft_folder(target.parent) as folder:
            yield (draft := Path(folder, Path(path).name))
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def appending(path: FilePath) -> Iterator[Callable[[Iterable[str]], None]]:
    """Like `replacing`, but yield a function that adds pieces of text to the file."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:

        def add(pieces: Iterable[str]) -> None:
            # With several files open, a full disk must show here, before any takes its place.
            with _blaming(path):
                file.writelines(pieces)
                file.flush()

        yield add


def write_csv(path: FilePath, columns: Mapping[str, Any]) -> None:
    with appending(path) as add:
        add(csv_text(columns))


def csv_text(columns: Mapping[str, Any], header: bool = True) -> Iterator[str]:
    if header:
        yield _csv_rows([columns])
    yield from map(_csv_rows, _batches(columns.values(), _cell))


def _csv_rows(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := StringIO()).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, (float, int, Number)):
        return value
    return f"'{value}" if str(value).startswith(_FORMULA_STARTS) else value


def _batches(
    columns: Iterable[Any], cell: Callable[[object], object]
) -> Iterator[Iterable[tuple[object, ...]]]:
    """Yield the rows a part at a time, with `cell` applied to all that may not be numbers."""
    columns = list(columns)
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        parts = [column[start : start + _ROWS_AT_ONCE] for column in columns]
        cells = [p.tolist() if _kind(p) != "S" else map(cell, checks.plain(p)) for p in parts]
        yield zip(*cells, strict=True)


def _kind(column: object) -> str:
    """Return I, R or S, as extended XYZ calls whole numbers, real numbers and text."""
    kind = column.dtype.kind if isinstance(column, np.ndarray) else "O"
    return {"i": "I", "u": "I", "f": "R"}.get(kind, "S")


@shares_parameters()
def write_xyz(
    path: FilePath,
    G: Samples,
    communities: PartitionLike | Tracks,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    box: BoxLike | None = None,
) -> None:
    """Write extended XYZ with a ``community`` column, which OVITO and ASE open.

    It keeps every digit, the box with its origin, the radii, the species and the ids. Species that
    are not chemical symbols stand under ``type``. A space in a name becomes an underscore.

    Parameters
    ----------
    path : str or path
        The file, which appears whole or not at all.
    G : graph or particles
        With :class:`Tracks`, one for each frame.
    communities : partition or Tracks
        Labels that are whole numbers are written as they are.
    pos, radius, box

    See Also
    --------
    write_vtk

    Examples
    --------
    >>> sc.write_xyz("discs.xyz", np.array([[0.0, 0], [1, 0], [5, 0]]), [0, 0, 1])
    >>> sc.read_particles("discs.xyz").columns["community"].tolist()
    [0, 0, 1]
    """
    with appending(path) as add:
        for scene in read_scenes(G, communities, pos=pos, radius=radius, box=box):
            add(xyz_text(scene))


def xyz_text(scene: Scene) -> Iterator[str]:
    types, box = scene.types, scene.placed.box
    elements = types is None or _ELEMENTS.issuperset(types.tolist())
    # ASE reads only elements as species, and OVITO takes either column for the particle type.
    name = "species" if elements else "type"
    columns = {name: np.broadcast_to("X", len(scene.labels)) if types is None else types}
    columns |= {"pos": scene.points, "community": scene.labels, "id": scene.ids}
    if scene.placed.radii is not None:
        columns["radius"] = scene.placed.radii
    columns |= scene.columns
    layout = (f"{key}:{_kind(part)}:{3 if key == 'pos' else 1}" for key, part in columns.items())
    header = [f"Properties={':'.join(layout)}", *_box_fields(box)]
    if scene.timestep is not None:
        header.append(f"Timestep={scene.timestep}")
    yield f"{len(scene.labels)}\n{' '.join(header)}\n"
    flat = [axis for part in columns.values() for axis in np.atleast_2d(part.T)]
    line = " ".join(["%s"] * len(flat)) + "\n"
    for rows in _batches(flat, _word):
        yield "".join(map(line.__mod__, rows))


def _box_fields(box: Box | None) -> list[str]:
    fields: dict[str, Iterable[object]] = {"pbc": "FFF"}
    if box is not None:
        cell = np.eye(3) * box.heights.min()
        cell[: box.dimensions, : box.dimensions] = box.cell
        fields = {
            "Lattice": cell.ravel().tolist(),
            "Origin": [*box.origin.tolist(), 0.0][:3],
            "pbc": ["FT"[periodic] for periodic in (*box.periodic, False)][:3],
        }
    return [f'{key}="{" ".join(map(str, values))}"' for key, values in fields.items()]


def _word(value: object) -> str:
    return "_".join(str(value).split()) or "_"
