"""Turn the command line's files into particles and graphs, a frame at a time."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import networkx as nx
from scipy.sparse import csr_array

import nx_spatialcomm as sc

from ..convert import placed_particles, wrap
from ..convert.types import GraphLike
from ..io.orientation_maps import holds_orientation_map, read_orientation_map
from ..io.readers import holds_graph
from ..io.readers.files import FilePath
from ..io.readers.formats import identify
from ..io.readers.graphs.edge_lists import MEANINGS as EDGE_COLUMNS
from ..io.readers.graphs.places import read_places
from ..io.readers.particles import periodic_axes
from ..io.readers.series import expand
from ..io.readers.simulators.contact_lists import contacts_graph
from ..io.readers.simulators.contacts import match_contacts
from ..io.readers.tables.cells import is_number
from ..space.geometry import Box
from ..space.orientation_map import OrientationMap
from ..space.particles import Particles
from ..space.sphere import GEOGRAPHIC

#: Columns that lose their usual meaning when `--features` names them as measurements.
_SHORT_NAMES = {"r": "radius", "d": "diameter", "t": "frame", "time": "frame"}


@dataclass
class Input:
    """One frame of the input."""

    #: Its place in the trajectory, as `--frame` counts.
    frame: int
    #: None if the input is a graph.
    particles: Particles | None
    build: Callable[[], GraphLike]
    #: The keywords `pos`, `radius`, `cutoff` and `box` that go with the graph.
    geometry: dict[str, Any] = field(default_factory=dict)
    #: The orix map whose points the particles are.
    crystal_map: Any = None

    @cached_property
    def graph(self) -> GraphLike:
        """Built when first asked for, since some methods need positions alone."""
        return self.build()


def read_samples(options: Namespace) -> Iterator[Input]:
    """Yield the frame that `--frame` picks, or with `--all-frames` each in turn."""
    files = expand(options.file)
    if holds_orientation_map(files[0]):
        return iter([_map_sample(options, files)])
    if not options.positions:
        files[0] = file = identify(files[0], options.format, options.columns)
        features = (getattr(options, "features", None) or "").lower().split(",")
        for name in _SHORT_NAMES.keys() & features if file.table is not None else ():
            file.columns.places.setdefault(_SHORT_NAMES[name], None)
    if options.positions or holds_graph(files[0]):
        return iter([_graph_sample(options, files)])
    refuse(options, "particles", "pos", "directed")
    if options.weight not in (None, "none", "force"):
        raise ValueError(f"particles have no weight {options.weight!r}; use 'none' or 'force'")
    if options.contacts:
        refuse(options, "a contact list", "potential", "tolerance", "cutoff")
    else:
        refuse(options, "particles without --contacts", "contact_columns")
    if options.potential:
        refuse(options, "a potential", "tolerance")
    return _particle_samples(options, files)


def read_graphs(options: Namespace) -> tuple[list[Any], dict[str, Any]]:
    """Return a graph for each frame asked for, and the geometry keywords that go with them."""
    samples = list(read_samples(options))
    return [sample.graph for sample in samples], samples[0].geometry


def input_files(options: Namespace) -> list[Path]:
    """Return every file that a command reads."""
    given = (getattr(options, name, None) for name in ("file", "contacts", "positions", "mask"))
    return [Path(path) for paths in given if paths for path in expand(paths)]


def edge_weight(options: Namespace, default: str | None) -> str | None:
    return {None: default, "none": None}.get(options.weight, options.weight)


def weight_note(options: Namespace, graph: GraphLike, default: str | None = "weight") -> str:
    """Say what was taken for the weight of an edge, or else what could be."""
    taken, source = edge_weight(options, default), wrap(graph)
    names = sorted(source.edge_attributes())
    if taken is None:
        return "Every edge weighs 1."
    if options.potential:
        return f"The weights are from --potential {options.potential}."
    edges = [data for *_, data in graph.edges(data=True)] if isinstance(graph, nx.Graph) else []
    if taken in names:
        # A reader copies the column that it takes for the weight.
        copied = (n for n in names if edges and all(d.get(n) == d.get(taken) for d in edges))
        name = next((n for n in copied if n != taken == "weight"), taken)
        return f"The weights are the edges' {name!r}."
    numeric = [n for n in names if n == "force"]  # which is all that particles offer
    if first := edges[:1000]:
        cells = {n: [str(data.get(n, 0)) for data in first] for n in names}
        numeric = [n for n in names if "nan" not in cells[n] and all(map(is_number, cells[n]))]
    advice = f"; --weight may name {', '.join(map(repr, numeric))}" if numeric else ""
    return f"Every edge weighs 1{advice}."


def refuse(options: Namespace, subject: str, *names: str) -> None:
    """An option that would change nothing is a slip, so say so."""
    for name in names:
        if getattr(options, name, None) is not None and getattr(options, name) is not False:
            raise ValueError(f"--{name.replace('_', '-')} does not apply to {subject}")


def _map_sample(options: Namespace, files: list[FilePath]) -> Input:
    of_files = "format", "columns", "atom_style", "positions", "contacts", "contact_columns"
    of_space = "pos", "radius", "box", "periodic", "geographic", "frame", "all_frames"
    of_edges = "directed", "potential", "tolerance", "cutoff", "weight"
    refuse(options, "an orientation map", *of_files, *of_space, *of_edges)
    if len(files) > 1:
        raise ValueError("give one orientation map at a time")
    crystal_map = read_orientation_map(files[0])
    points = OrientationMap.of(crystal_map)
    particles = placed_particles(points.positions, radii=points.steps[0] / 2)
    build = partial(_particle_graph, options, particles, None)
    return Input(0, particles, build, crystal_map=crystal_map)


def _graph_sample(options: Namespace, files: list[FilePath]) -> Input:
    of_particles = "contacts", "contact_columns", "potential", "tolerance", "all_frames"
    refuse(options, "a graph", *of_particles, "atom_style")
    if len(files) > 1:
        raise ValueError(f"{files[0]} is a graph, and only particles come as a series of files")
    if options.box is None:
        refuse(options, "a graph without --box", "periodic")
    columns, places = options.columns, None
    if options.positions:
        columns, of_places = _share_columns(columns)
        places = read_places(options.positions, options.frame or 0, of_places)
    else:
        refuse(options, "a graph", "frame")
    geometry = {
        "pos": options.pos and tuple(options.pos.split(",")),
        "radius": options.radius,
        "cutoff": options.cutoff,
        "box": _box(options),
    }
    reading = {"columns": columns, "format": options.format, "directed": options.directed}
    return Input(0, None, partial(sc.read_graph, files[0], places, **reading), geometry)


def _share_columns(columns: str | None) -> tuple[str | None, str | None]:
    """Part `--columns` into those of the edges and those of the places."""
    parts = columns.split(",") if columns else []
    of_edges = [part for part in parts if part.partition("=")[0].strip() in EDGE_COLUMNS]
    if parts and "=" not in parts[0]:  # a name for every column, so all are of one file
        of_edges = parts if "source" in of_edges else []
    return ",".join(of_edges) or None, ",".join(p for p in parts if p not in of_edges) or None


def _box(options: Namespace) -> Box | str | None:
    if options.geographic:
        refuse(options, "longitude and latitude", "box")
        return GEOGRAPHIC
    if options.box is None:
        return None
    return Box(options.box, periodic_axes(options.periodic or True, len(options.box)))


def _particle_samples(options: Namespace, files: list[FilePath]) -> Iterator[Input]:
    reading = {name: getattr(options, name) for name in ("columns", "format", "atom_style")}
    reading["periodic"] = None if options.box else options.periodic
    checked = partial(placed_particles, radii=options.radius, box=_box(options))
    listed: Callable[[], GraphLike] | None = None
    if not getattr(options, "all_frames", False):
        frame = options.frame or 0
        particles = checked(sc.read_particles(files, frame, **reading))
        if options.contacts:
            settings = {"columns": options.contact_columns, "create_using": csr_array}
            listed = partial(sc.read_contacts, options.contacts, particles, frame, **settings)
        yield Input(frame, particles, partial(_particle_graph, options, particles, listed))
        return
    refuse(options, "--all-frames", "frame")
    trajectory = map(checked, sc.read_trajectory(files, **reading))
    if not options.contacts:
        for frame, particles in enumerate(trajectory):
            yield Input(frame, particles, partial(_particle_graph, options, particles, None))
        return
    for frame, particles, found in match_contacts(
        options.contacts, trajectory, options.contact_columns
    ):
        listed = partial(contacts_graph, found, particles, csr_array)
        yield Input(frame, particles, partial(_particle_graph, options, particles, listed))


def _particle_graph(
    options: Namespace, particles: Particles, listed: Callable[[], GraphLike] | None
) -> GraphLike:
    """`listed` returns the graph of the frame's list of contacts, if there is one."""
    wants_forces = options.weight == "force" or getattr(options, "method", "") == "force-chains"
    if listed is not None:
        graph = listed()
        if wants_forces and not hasattr(graph, "force"):
            raise ValueError(
                f"no forces were found in {options.contacts[0]}: give --contact-columns"
            )
        return graph
    if wants_forces:
        raise ValueError("forces come from a contact list: give --contacts")
    if options.potential == "correlation":
        correlations = sc.pair_correlation(particles, cutoff=options.cutoff)
        return sc.correlation_graph(particles, correlations, create_using=csr_array)
    if options.potential:
        return sc.potential_graph(
            particles, options.potential, cutoff=options.cutoff, create_using=csr_array
        )
    return sc.contact_graph(
        particles, cutoff=options.cutoff, tolerance=options.tolerance, create_using=csr_array
    )
