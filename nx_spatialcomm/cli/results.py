"""Write the communities that `detect` finds, a frame at a time."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import nx_spatialcomm as sc

from .. import convert
from ..analyse.boundaries import tabulate_boundaries
from ..analyse.grains import tabulate_grains
from ..analyse.microstructure import AtomicGrains, Microstructure, read_microstructure
from ..convert.partitions import UNTRACKED
from ..convert.types import SampleLike
from ..core import checks
from ..io import vtk
from ..io.scenes import Scene, column
from ..io.writers import appending, csv_text, xyz_text
from ..space.columns import Column
from . import outputs
from .inputs import Input, input_files

if TYPE_CHECKING:
    import pandas

Numbers: TypeAlias = NDArray[np.integer[Any]]
Columns: TypeAlias = dict[str, Any]


class _Result(NamedTuple):
    sample: Input
    labels: Numbers
    #: If the communities are grains. All the outputs share one fit of their crystals.
    grains: Microstructure | None


_Recorder: TypeAlias = Callable[[_Result], None]


def check_outputs(options: Namespace) -> None:
    tables, pictures = outputs.TABLES, outputs.PICTURES
    output = tables + outputs.ATOMS + vtk.ENDINGS
    outputs.check(
        options,
        output=output,
        table=tables,
        boundaries=tables,
        events=tables,
        plot=pictures,
        plot_decay=pictures,
    )
    if writes_vtk(options):
        checks.require("meshio", "vtk")
        for path in input_files(options) * options.all_frames:
            number = path.stem.rpartition("_")[2]
            if number.isdecimal() and outputs.same_file(
                vtk.numbered(options.output, int(number)), path
            ):
                raise ValueError(f"will not write over {path}, which is an input")


@contextmanager
def recording(options: Namespace) -> Iterator[Callable[[Input, Numbers], None]]:
    """Yield a function that adds a frame to each output. They appear once the block succeeds."""
    with ExitStack() as stack:
        recorders = [
            stack.enter_context(_csv(path, read, options))
            for path, read in [(options.table, _measures), (options.boundaries, _boundaries)]
            if path
        ]
        if options.output:
            recorders.append(stack.enter_context(_nodes_file(options.output, options)))

        def record(sample: Input, labels: Numbers) -> None:
            grains = None
            if recorders and options.method == "grains":
                space = {name: sample.geometry.get(name) for name in ("pos", "box")}
                given = crystal_of(sample)
                grains = read_microstructure(
                    given, labels, options.species, workers=options.workers, **space
                )
            for recorder in recorders:
                recorder(_Result(sample, labels, grains))

        yield record


def writes_vtk(options: Namespace) -> bool:
    return options.output is not None and options.output.suffix.lower() in vtk.ENDINGS


def ids_of(sample: Input) -> Column | None:
    return None if sample.particles is None else sample.particles.ids


def nodes_of(sample: Input) -> SampleLike:
    """Return the particles if there are any, which spares finding those that touch."""
    return sample.graph if sample.particles is None else sample.particles


def crystal_of(sample: Input) -> SampleLike:
    """Return what grains are sought in."""
    return nodes_of(sample) if sample.crystal_map is None else sample.crystal_map


@contextmanager
def _nodes_file(path: Path, options: Namespace) -> Iterator[_Recorder]:
    if writes_vtk(options):
        with vtk.vtk_files(path, series=options.all_frames) as add_scene:
            yield lambda result: add_scene(_scene(result.sample.graph, result))
    elif path.suffix.lower() in outputs.ATOMS:
        with appending(path) as add:
            yield lambda result: add(xyz_text(_scene(nodes_of(result.sample), result)))
    else:
        with _csv(path, _nodes, options) as record:
            yield record


@contextmanager
def _csv(path: Path, read: Callable[[_Result], Columns], options: Namespace) -> Iterator[_Recorder]:
    """A table that takes its header from the first frame."""
    header: list[str] = []

    def record(result: _Result) -> None:
        columns, sample = read(result), result.sample
        count, first = len(next(iter(columns.values()))), not header
        if not (count or first):
            return
        if options.all_frames:
            columns = {"frame": np.full(count, sample.frame), **columns}
        header.extend(columns if first else ())
        for name in columns.keys() - header:
            raise ValueError(f"cannot write {path}: frame {sample.frame} adds the column {name}")
        add(csv_text({name: columns.get(name, [""] * count) for name in header}, header=first))

    with appending(path) as add:
        yield record


def _scene(G: SampleLike, result: _Result) -> Scene:
    (sample, labels, grains), source = result, convert.wrap_sample(G)
    timestep = None if sample.particles is None else sample.particles.timestep
    placed = convert.read_geometry(source, **sample.geometry)
    columns = {"defect": grains.marks} if isinstance(grains, AtomicGrains) else {}
    return Scene(source, placed, labels, timestep, columns)


def _nodes(result: _Result) -> Columns:
    source = convert.wrap_sample(nodes_of(result.sample))
    placed = convert.find_geometry(source, **result.sample.geometry)
    axes = dict(zip(placed.axes, placed.positions.T, strict=True)) if placed else {}
    return {"id": column(source.names), "community": result.labels, **axes}


def _measures(result: _Result) -> Columns:
    """Every community has the usual measures, and a grain also those of its crystal."""
    sample, labels, grains = result
    if grains is not None and sample.crystal_map is not None:
        return _columns(tabulate_grains(grains).reset_index())
    table = sc.community_table(sample.graph, labels, **sample.geometry)
    table = table.drop(index=UNTRACKED, errors="ignore")
    if grains is not None:
        table = table.join(tabulate_grains(grains).drop(columns="size"))
    return _columns(table.reset_index())


def _boundaries(result: _Result) -> Columns:
    assert result.grains is not None
    return _columns(tabulate_boundaries(result.grains))


def _columns(table: "pandas.DataFrame") -> Columns:
    """Missing text is an empty cell."""
    return {
        str(name): (values if values.dtype.kind in "iuf" else values.fillna("")).to_numpy()
        for name, values in table.items()
    }
