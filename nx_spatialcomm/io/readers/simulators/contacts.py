"""Read lists of contacts, and match each to the particles of its own timestep."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from math import inf
from typing import Any, TypeAlias, overload

from ....convert.types import Built
from ....core.docstrings import shares_parameters
from ....space.columns import bare, columns_called, find_frames, natural_order
from ....space.particles import Particles, as_particles
from .. import formats
from ..files import FilePath, blaming, fault
from ..series import LazyFrame, Paths, expand, in_order, pick_frame, title
from ..tables.columns import ColumnNames, Columns, find_ends
from ..tables.particles import split_frames
from ..tables.table import Table
from .contact_columns import MEANINGS
from .contact_lists import ContactList, contacts_graph
from .dumps import Snapshot, snapshots

#: A timestep, or a value of the column that tells frames apart, which may be text.
Time: TypeAlias = Any
_MIXED = "some frames have timesteps, and some have none"


@dataclass(frozen=True)
class ContactFrame(LazyFrame[ContactList]):
    #: For a table whose frames are not timesteps: the column that tells them apart, and its value.
    clock: tuple[str, Time] | None = None
    #: A table that says nothing of time is taken to be of the frame that it is given with.
    timeless: bool = False

    def moments(self, particles: Particles) -> tuple[Time, Time] | None:
        """Return the time of this list and that of the particles, if both have one of a kind."""
        if self.timestep is not None and particles.timestep is not None:
            return self.timestep, particles.timestep
        names = list(particles.columns)
        if self.clock and len(particles) and (found := columns_called(names, [self.clock[0]])):
            times = self.clock[1], particles.columns[names[found[0]]].item(0)
            ours, theirs = (int(t) if str(t).isdecimal() else t for t in times)  # 007 is frame 7
            return ours, theirs
        return None


@overload
def read_contacts(
    path: Paths,
    particles: Particles,
    frame: int | None = None,
    *,
    columns: ColumnNames | None = None,
    create_using: type[Built] | None = None,
) -> Built: ...
@overload
def read_contacts(
    path: Paths,
    particles: Iterable[Particles],
    frame: None = None,
    *,
    columns: ColumnNames | None = None,
    create_using: type[Built] | None = None,
) -> Iterator[Built]: ...
@shares_parameters()
def read_contacts(
    path: Paths,
    particles: Particles | Iterable[Particles],
    frame: int | None = None,
    *,
    columns: ColumnNames | None = None,
    create_using: type[Built] | None = None,
) -> Built | Iterator[Built]:
    """Read a list of contacts as a graph on `particles`, matching them by timestep and by id.

    Contacts with walls are left out, and so are pairs that neither touch nor carry a force. A
    contact that is listed from both ends has the mean of the two forces.

    Parameters
    ----------
    path : str, path or sequence of them
        A LAMMPS or LIGGGHTS ``dump local``, or a table of two ids and perhaps a force. Several
        files, or a pattern such as ``"pairs.*.txt"``, are one series.
    particles : Particles, or an iterable of them
        If they have no ids, a table of contacts counts their rows. A trajectory is matched in one
        pass over the file.
    frame : int, optional
        Which of the file's lists, where timesteps do not tell. By default the first.
    columns : sequence of str, dict or str, optional
        Where ``id1``, ``id2``, and the normal ``force`` or the vector ``fx``, ``fy``, ``fz`` are,
        by name or by index from 0, as in ``"id1=1,id2=2,force=5"``. ``tx``, ``ty`` and ``tz`` are
        friction to add to that vector, and ``force=none`` says that there is no force. By default
        they are known by name, or in a dump from the particles' positions.
    create_using

    Returns
    -------
    graph, or iterator of graphs
        Like that of :func:`contact_graph`. Where the list has forces, edges carry the size of the
        normal ``force``, and ``tensile`` (1 or 0) if any pulls. Where it has vectors, ``fx``,
        ``fy`` and ``fz`` are the whole force on one end or the other. A trajectory gives a graph
        for each of its frames that has a list.

    See Also
    --------
    read_particles, contact_graph, force_chains

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("forces.csv").write_text("id1,id2,force\\n0,1,5.0\\n")
    >>> discs = sc.Particles(np.array([[0.0, 0], [1, 0]]))
    >>> list(sc.read_contacts("forces.csv", discs).edges(data="force"))
    [(0, 1, 5.0)]
    """
    if not isinstance(particles, Iterator | list | tuple):
        own = as_particles(particles)
        return contacts_graph(_pick(expand(path), own, frame, columns), own, create_using)
    if frame is not None:
        raise ValueError("frame does not apply to a trajectory, whose timesteps are matched")
    matches = match_contacts(path, particles, columns)
    return (contacts_graph(found, own, create_using) for _, own, found in matches)


def _pick(
    files: list[FilePath], particles: Particles, frame: int | None, columns: ColumnNames | None
) -> ContactFrame:
    match, times, lists = None, [], in_order(files, partial(_file_frames, columns))
    for index, found in enumerate(lists):
        if (moments := found.moments(particles)) is None:
            if found.timeless and len(files) == 1:
                return found
            if frame is None and found.clock and particles.timestep is not None:
                raise fault(title(files), None, "its frames have no timesteps: give frame=")
            if index:
                raise fault(title(files), None, _MIXED)
            return pick_frame(title(files), chain([found], lists), frame or 0)
        times.append(moments[0])
        # After reset_timestep or a second run, a step may come twice.
        if moments[0] == moments[1] and (match is None or index == frame or (frame or 0) < 0):
            match = found
        if match is not None and 0 <= (frame or 0) <= index:
            break
    if match is None:
        raise _no_match(files, times, [moments[1]] if times and moments else [])
    return match


def match_contacts(
    path: Paths, trajectory: Iterable[Particles], columns: ColumnNames | None
) -> Iterator[tuple[int, Particles, ContactFrame]]:
    """Yield each frame that has a list of contacts: its number, its particles and the list."""
    files = expand(path)
    lists = in_order(files, partial(_file_frames, columns))
    frames: Iterator[tuple[int, Particles]] = enumerate(map(as_particles, trajectory))
    if (start := next(frames, None)) is None:
        return
    first = pick_frame(title(files), lists, 0)
    lists, frames = chain([first], lists), chain([start], frames)
    if first.moments(start[1]) is None:  # so they go in step
        for own, found in zip_longest(frames, lists):
            if own is None or found is None:
                more = "fewer" if own is None else "more"
                message = f"no timesteps match, and the particles have {more} frames"
                raise fault(title(files), None, message)
            yield own[0], own[1], found
        return

    def moments(found: ContactFrame, particles: Particles) -> tuple[Time, Time]:
        if (both := found.moments(particles)) is None:
            raise fault(title(files), None, _MIXED)
        return both

    ours: list[Time] = []
    theirs: list[Time] = []
    pending = _in_time(((moments(found, start[1])[0], found) for found in lists), theirs)
    due, matched = next(pending, None), False
    for now, own in _in_time(((moments(first, own[1])[1], own) for own in frames), ours):
        while due and due[0] < now:
            due = next(pending, None)
        if due and due[0] == now:
            yield own[0], own[1], due[1]
            due, matched = next(pending, None), True
        if due is None:
            break
    if not matched:
        raise _no_match(files, theirs, ours)


def _in_time(items: Iterable[tuple[Time, Any]], seen: list[Time]) -> Iterator[tuple[Time, Any]]:
    """Give each item a key that orders it, though times start afresh after each reset_timestep."""
    now: tuple[int, list[Time]] = (0, [])
    for time, item in items:
        seen.append(time)
        key = [inf, natural_order(time)] if isinstance(time, str) else [time]
        yield (now := (now[0] + (key < now[1]), key)), item


def _no_match(files: list[FilePath], listed: list[Time], wanted: list[Time]) -> ValueError:
    def told(times: list[Time]) -> str:
        shown = times if len(times) < 7 else [*times[:3], "...", times[-1]]
        return ", ".join(str(time).removesuffix(".0") for time in shown) or "none"

    message = f"the contacts are of timestep {told(listed)}, but the particles of {told(wanted)}"
    return fault(title(files), None, message)


def _file_frames(columns: ColumnNames | None, path: FilePath) -> Iterator[ContactFrame]:
    file = formats.identify(path, columns=columns, holds="edges")
    if file.format == "dump":
        for snapshot in snapshots(path):
            if snapshot.kind == "ATOMS":
                raise snapshot.fault("this lists particles, not contacts")
            yield ContactFrame(snapshot.timestep, partial(_from_dump, snapshot, file.columns))
    elif file.table is not None:
        yield from _table_frames(file.table, file.columns)
    else:
        raise fault(path, None, f"contacts are a dump or a table, not the format {file.format}")


def _from_dump(snapshot: Snapshot, given: Columns) -> ContactList:
    table = Table(snapshot.block.path, snapshot.names, snapshot.columns(), snapshot.block.lines)
    table, chosen = given.apply(table, MEANINGS)
    first, second = map(({n: i for i, n in enumerate(table.names)} | chosen).get, ("id1", "id2"))
    ends = None if first is None or second is None else (first, second)
    return ContactList(table, chosen, ends, is_dump=True)


def _table_frames(table: Table, given: Columns) -> Iterator[ContactFrame]:
    plain = ["id1", "id2", "force"][: table.width] if table.width < 4 else [""] * table.width
    table, chosen = given.apply(table, (*MEANINGS, "frame"), plain.copy)
    advice = "columns='id1=A,id2=B,force=F' or --contact-columns id1=A,id2=B,force=F"
    ends = find_ends(table, chosen.get("id1"), chosen.get("id2"), advice)
    with blaming(table.path, "a table of contacts"):
        clocks, frames = find_frames(table.names, table.values, chosen)
    listed = ContactList(table, chosen, ends, is_dump=False, clocks=clocks)
    if frames is None:
        yield ContactFrame(None, lambda: listed, timeless=True)
        return
    for rows, step in split_frames(table, clocks, frames):
        clock = bare(table.name(clocks[0])), table.values(clocks[0]).item(rows[0])
        load = partial(listed._replace, table=table.take(rows))
        yield ContactFrame(step, load, clock if len(clocks) == 1 else None)
