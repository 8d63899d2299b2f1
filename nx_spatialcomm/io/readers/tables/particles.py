"""Tables of particles."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ....space import columns as meaning
from ....space.columns import Column
from ....space.geometry import Index
from ....space.particles import Particles
from ..files import either_format, option
from ..series import LazyFrame
from ..validation import checked, is_whole
from .cells import is_number
from .columns import Columns
from .table import Table


def table_frames(table: Table, given: Columns) -> Iterator[LazyFrame[Particles]]:
    """Yield the rows of a table, once for each frame if a column tells frames apart."""
    unnamed = partial(_unnamed_columns, table, given.is_stated)
    table, chosen = given.apply(table, meaning.MEANINGS, unnamed)
    try:
        layout = meaning.find_layout(table.names, table.values, chosen, table.units)
    except meaning.MixedUnitsError as error:
        raise table.error(str(error)) from None
    except ValueError as error:
        advice = f"say which is which, as in {option('columns', 'x=East,y=North,radius=Size')}"
        raise table.error(f"{error}; {advice} (or for edges, source=A,target=B)") from None
    types = None if layout.type is None else table.labels(layout.type, blanks=True)[0]
    particles = Particles(
        np.column_stack([table.numbers(axis) for axis in layout.axes]),
        None if layout.size is None else table.numbers(layout.size) * layout.to_radius,
        None if layout.id is None else table.labels(layout.id)[0],
        None if types is None or (types.dtype == object and not any(types)) else types,
        columns={table.name(i): table.values(i) for i in range(table.width)},
        geographic=layout.geographic,
    )
    if layout.frames is None:
        yield LazyFrame(None, partial(checked, table.path, table.lines, particles))
        return

    def load(rows: Index) -> Particles:
        if particles.ids is not None and len(rows) < len(table):
            rows = rows[np.argsort(particles.ids[rows], kind="stable")]  # as in every other frame
        return checked(table.path, table.lines[rows], particles.take(rows))

    for rows, step in split_frames(table, layout.clocks, layout.frames):
        yield LazyFrame(step, partial(load, rows))


def split_frames(table: Table, clocks: list[int], frames: Column) -> Iterator[tuple[Index, Any]]:
    """Yield the rows of each frame, and its timestep if a column is called that."""
    for clock in clocks:
        steps = table.values(clock)
        if steps.dtype == object and np.mean([is_number(cell) for cell in set(steps)]) <= 0.5:
            table.labels(clock)  # which refuses an empty cell
        else:
            steps = table.numbers(clock)
    are_steps = meaning.bare(table.name(clocks[-1])) in meaning.STEPS
    are_steps = are_steps and steps.dtype != object and bool(is_whole(steps).all())
    order = np.argsort(frames, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(frames[order])) + 1):
        yield rows, int(steps[rows[0]]) if are_steps else None


def _unnamed_columns(table: Table, surely_particles: bool) -> list[str]:
    """Name the columns of a table without a header, where only one reading makes sense."""
    if 2 <= table.width <= 4:
        first, second, *_, last = numbers = [table.numbers(i) for i in (*range(table.width), -1)]
        are_whole = is_whole(first).all() and is_whole(second).all()
        if table.width < 4 and are_whole and not surely_particles:
            raise table.error(f"there is no header, and {either_format('edges', 'particles')}", 0)
        extent = max(float(values.max()) - float(values.min()) for values in numbers[:2])
        could_be_radii = bool((last > 0).all() and last.max() < extent / 2)
        could_be_ids = is_whole(first).all() and len(np.unique(first)) == len(first)
        if table.width == 2:
            return ["x", "y"]
        if table.width == 3 and not could_be_radii and not could_be_ids:
            return ["x", "y", "z"]
        has_counts = is_whole(first).all() or is_whole(last).all()
        if table.width == 4 and could_be_radii and not has_counts:
            return ["x", "y", "z", "radius"]
    examples = {3: ["x,y,radius", "x,y,z"], 4: ["id,x,y,radius", "x,y,z,radius"]}
    choices = map(partial(option, "columns"), examples.get(table.width, ["id=0,x=1,y=2,radius=3"]))
    message = f"there is no header, and these {table.width} columns could be read in several ways"
    message += f"; name the columns, as in {'; or '.join(choices)}"
    if table.width == len(table):
        message += f"; or for a matrix give {option('format', 'matrix')}"
    raise table.error(message, 0)
