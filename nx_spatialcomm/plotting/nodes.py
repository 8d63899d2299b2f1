"""Draw the nodes of a graph where they lie, coloured by community."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import convert
from ..analyse.microstructure import MappedGrains, Microstructure, read_microstructure
from ..convert.partitions import UNTRACKED, alone_if_untracked
from ..convert.polygons import find_polygons
from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core import checks
from ..core.arrays import Flags, Floats, Labels, select
from ..core.docstrings import shares_parameters
from ..core.graph import Edges
from ..space.geodata import contiguous_pairs
from ..space.geometry import Box, Geometry
from ..space.neighbours import neighbour_pairs, typical_spacing
from ..space.orientation_map import is_crystal_map
from . import marks
from .colours import community_colours, greys, label_colours
from .maps import draw_map
from .orientations import angle_colours, pole_colours
from .polygons import draw_polygons

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURINGS = ("community", "label", "orientation")
#: Discs this close, over their distance at contact, look as if they touch.
_SEEMS_TO_TOUCH = 1.25
_FAINT = (0.6, 0.6, 0.6, 0.35)
_MOST_LINES = 5000
_MOST_LAID_OUT = 2000
#: Past this, a 3D view is slow, and shows only the surface.
_MOST_SPHERES = 5000


@shares_parameters()
def draw_communities(
    G: SampleLike,
    communities: PartitionLike,
    ax: Axes | None = None,
    *,
    colour: Literal["community", "label", "orientation"] = "community",
    direction: str | ArrayLike = "z",
    species: NodeValues | None = None,
    force: bool | str = False,
    section: bool | str | tuple[str, float] | None = None,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Axes:
    """Draw each node in the colour of its community. Needs Matplotlib.

    Nodes that are alone, or labelled −1, are grey. Particles are drawn to scale, polygons and the
    pixels of an orientation map are filled, and longitudes and latitudes go on an equal-area map. A
    graph of up to 2,000 nodes that has no positions gets a spring layout.

    Parameters
    ----------
    G : graph, particles, GeoDataFrame, AnnData or CrystalMap
        The sample.
    communities
    ax : matplotlib Axes, optional
        By default those of a new figure. A single layer, or a whole sample on 2D axes, is seen from
        above.
    colour : {"community", "label", "orientation"}
        By default, communities that touch, by an edge or in space, differ in colour. With "label",
        a number always has the same colour, as tracked communities need. With "orientation", grains
        take the colours of an inverse pole figure, or in 2D a hue for their angle. Either has a
        key, and communities with no crystal are grey.
    direction : {"x", "y", "z"} or array_like
        The direction in the sample that the inverse pole figure is of.
    species : str, dict or array, optional
        For colours by orientation, the species of each atom; by default the sample's ``types``.
    force : bool or str
        Draw the force network: each contact as wide as its ``force``, or as the edge attribute of
        this name, in its chain's colour, and the rest faint.
    section : bool, str or (str, float), optional
        Show a slice of a 3D sample, one particle thick: ``"z"`` across the middle of that axis, or
        ``("z", 12.5)`` at that height. By default a sample of over 5,000 particles is sliced
        across z; False shows it whole.
    pos, radius
    cutoff : float, optional
        Only checked, so that one set of keywords serves every call.
    box

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> G = sc.generators.polycrystal(500, grains=3, seed=1)
    >>> ax = draw_communities(G, sc.grain_communities(G, seed=1), colour="orientation")
    >>> ax.figure.savefig("grains.png")
    """
    checks.require("matplotlib", "plot")
    if colour not in _COLOURINGS:
        raise ValueError(f"colour must be one of {', '.join(_COLOURINGS)}, not {colour!r}")
    if is_crystal_map(G):
        if force or section or radius is not None or (ax and ax.name == "3d"):
            raise ValueError("an orientation map is drawn flat, with no forces, section or radii")
        return _draw_orientation_map(G, communities, ax or _new_axes(), colour, direction, pos, box)
    source = convert.wrap_sample(G)
    numbers = convert.read_numbers(source, communities)
    labels = alone_if_untracked(numbers)
    edges = source.graph("force" if force is True else force or None).edges()
    read = convert.find_geometry if len(labels) <= _MOST_LAID_OUT else convert.read_geometry
    placed = read(source, pos=pos, radius=radius, cutoff=cutoff, box=box)
    page, grid = (placed or Geometry(_spring_layout(edges))).page()
    positions = page.positions
    radii = _radii_to_fit(positions) if page.radii is None else page.radii
    deep = "z" in page.axes and len(radii) > 0 and np.ptp(positions[:, 2]) > 2 * radii.max()
    if section is None:
        section = deep and len(labels) > _MOST_SPHERES and not (ax and ax.name == "3d")
    if section and ("z" not in page.axes or (ax and ax.name == "3d")):
        raise ValueError("a section shows a 3D sample on 2D axes")
    ax = ax or _new_axes(three_d=deep and not section)
    if not len(labels):
        return ax

    polygons = None if force or ax.name == "3d" else find_polygons(G, pos)
    # One polygon is a region in its own right.
    grouped = np.bincount(labels)[labels] > 1 if polygons is None else numbers != UNTRACKED
    colours = greys(len(labels))
    if colour == "label":
        colours[grouped] = label_colours(numbers[grouped])
    elif colour == "orientation":
        _paint_crystals(
            colours, read_microstructure(G, communities, species, pos, box), direction, ax
        )
    if section:
        shown, page = _slice(page, radii, section, ax)
        edges = _among(edges, shown)
        labels, grouped = labels[shown], grouped[shown]
        radii, colours = radii[shown], colours[shown]
    if colour == "community" and polygons is not None:
        colours[grouped] = community_colours(labels, *contiguous_pairs(polygons))[grouped]
    elif colour == "community":
        colours[grouped] = _map_colours(page, radii, edges, labels, grouped)

    if ax.name == "3d" and "z" not in page.axes:
        page = Geometry(np.pad(page.positions, [(0, 0), (0, 1)]), page.radii)
    if placed and polygons is not None:
        draw_polygons(ax, polygons, placed, colours)
    else:
        marks.frame(ax, page.positions, radii)
        if force:
            _draw_forces(ax, page, radii, edges, labels, colours)
        else:
            if page.radii is None and not deep and len(edges.first) <= _MOST_LINES:
                marks.draw_links(ax, page, edges, colors="0.6", linewidths=0.5, alpha=0.6, zorder=0)
            marks.draw_particles(ax, page.positions, radii, colours)
    if grid:
        marks.draw_grid(ax, grid)
    return ax


def _new_axes(three_d: bool = False) -> Axes:
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(7, 7), layout="compressed")
    return figure.add_subplot(projection="3d" if three_d else None)


def _draw_orientation_map(
    crystal_map: SampleLike,
    communities: PartitionLike,
    ax: Axes,
    colour: str,
    direction: str | ArrayLike,
    pos: NodeValues | None,
    box: BoxLike | None,
) -> Axes:
    grains = read_microstructure(crystal_map, communities, None, pos, box)
    assert isinstance(grains, MappedGrains)
    first, second, facets = grains.contacts()
    colours, grouped = greys(len(grains.grains)), grains.grains >= 0
    if colour == "orientation":
        _paint_crystals(colours, grains, direction, ax)
    elif colour == "label":
        colours[grouped] = label_colours(grains.names[grains.grains[grouped]])
    else:
        each = community_colours(np.arange(len(grains.names), dtype=np.int32), first, second)
        colours[grouped] = each[grains.grains[grouped]]
    draw_map(ax, grains.points, facets, colours)
    return ax


def _paint_crystals(
    colours: Floats, grains: Microstructure, direction: str | ArrayLike, ax: Axes
) -> None:
    """Give the nodes of each grain that has a crystal the colour of its orientation."""
    crystals = grains.crystals
    if (known := np.append(crystals.phases >= 0, False)[grains.grains]).any():
        flat = grains.dimensions == 2 and not isinstance(grains, MappedGrains)
        each = angle_colours(crystals, ax) if flat else pole_colours(crystals, direction, ax)
        colours[known] = each[grains.grains[known]]


def _map_colours(
    page: Geometry, radii: Floats, edges: Edges, labels: Labels, grouped: Flags
) -> Floats:
    """Return colours for the `grouped` nodes that differ wherever two communities seem to meet."""
    positions, radii, labels = page.positions[grouped], radii[grouped], labels[grouped]
    seen = np.arange(len(labels))
    if page.radii is None and len(labels):  # in a crowd, one disc of a community hides the others
        spots = np.column_stack([labels, np.floor(positions / radii[0])])
        seen = np.unique(spots, axis=0, return_index=True)[1]
    near = neighbour_pairs(positions[seen], _SEEMS_TO_TOUCH * radii[seen], page.box)
    linked = _among(edges, grouped)
    first, second = np.r_[linked.first, seen[near.first]], np.r_[linked.second, seen[near.second]]
    return community_colours(labels, first, second)


def _slice(
    page: Geometry, radii: Floats, section: bool | str | tuple[str, float], ax: Axes
) -> tuple[Flags, Geometry]:
    """Return which particles a plane cuts, and their places as seen from above it."""
    name, level = section if isinstance(section, tuple) else (section, None)
    name = "z" if name is True else name
    if name not in page.axes:
        raise ValueError(f"section must be 'x', 'y' or 'z', perhaps with a height, not {section!r}")
    across = page.axes.index(str(name))
    heights = page.positions[:, across]
    level = float(np.median(heights) if level is None else level)
    # A little past their radius, so that a plane between two layers of a crystal shows both.
    shown = abs(heights - level) <= _SEEMS_TO_TOUCH * radii
    if not shown.any():
        extent = f"{heights.min():g} to {heights.max():g}"
        raise ValueError(f"no particle lies at {name} = {level:g}: the sample spans {extent}")
    axes = [*(axis for axis in range(3) if axis != across), across]
    ax.set(xlabel=page.axes[axes[0]], ylabel=page.axes[axes[1]])
    ax.set_title(f"{name} = {level:.4g}", loc="right", fontsize="small")
    box = page.box and Box(page.box.cell[:, axes], page.box.periodic, page.box.origin[axes])
    return shown, Geometry(page.positions[shown][:, axes], radii[shown], box=box)


def _among(edges: Edges, kept: Flags) -> Edges:
    """Return the edges between the `kept` nodes, numbered among those."""
    places, inside = (np.cumsum(kept) - 1).astype(np.int32), kept[edges.first] & kept[edges.second]
    first, second = places[edges.first[inside]], places[edges.second[inside]]
    return Edges(int(kept.sum()), first, second, select(edges.weights, inside))


def _draw_forces(
    ax: Axes, page: Geometry, radii: Floats, edges: Edges, labels: Labels, colours: Floats
) -> None:
    if ax.name != "3d":  # in which pale spheres would hide the chains
        marks.draw_particles(ax, page.positions, radii, 1 - 0.3 * (1 - colours))
    forces = abs(np.broadcast_to(edges.weights, len(edges.first)))
    if not forces.any():
        return
    # A force near the largest is as wide as a particle's radius, and no force is much wider.
    widest = float(np.median(radii)) * marks.points_per_unit(ax, page.positions, radii)
    widths = widest * np.minimum(forces / np.quantile(forces[forces > 0], 0.98), 2)
    chained = (labels[edges.first] == labels[edges.second])[:, None]
    rgba = np.where(
        chained, np.pad(colours[edges.first], [(0, 0), (0, 1)], constant_values=1), _FAINT
    )
    marks.draw_links(ax, page, edges, colors=rgba, linewidths=widths, capstyle="round", zorder=2)


def _spring_layout(edges: Edges) -> Floats:
    """Return places on a page for nodes that have none of their own."""
    import networkx as nx

    G = convert.build_graph(edges.node_count, edges.first, edges.second)
    return np.array(list(nx.spring_layout(G, seed=0).values()))


def _radii_to_fit(positions: Floats) -> Floats:
    distinct = np.unique(positions, axis=0)
    if len(distinct) < 2:
        return np.ones(len(positions))
    spacing = typical_spacing(distinct, _MOST_SPHERES)
    extent = np.ptp(distinct, axis=0).max()
    # Where nodes crowd into a few spots, discs that fit between them would be invisible.
    visible = extent / (10 * np.sqrt(len(positions)))
    return np.full(len(positions), min(max(spacing / 2, visible), extent / 25))
