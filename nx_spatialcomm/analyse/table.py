"""A table that describes each community."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from .. import convert
from ..convert.layers import contacts, is_space_time
from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core.arrays import Floats, Labels, Offsets
from ..core.docstrings import shares_parameters
from ..core.graph import Edges
from ..space.columns import Column
from ..space.geometry import Box, Geometry
from ..space.order import OrderField
from ..space.sphere import Geographic
from .chains import hop_correlations
from .shapes import order_columns, shape_columns, volume_columns
from .stress import stress_columns

#: A sample no thicker than this share of its width is flat, but for rounding.
_FLAT = 1e-7


@shares_parameters()
def community_table(
    G: SampleLike,
    communities: PartitionLike,
    *,
    force: str = "force",
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Measure each community. :doc:`/measures` defines the columns.

    Parameters
    ----------
    G : graph or particles
        Any graph, or a sample of particles with no edges.
    communities
    force : str
        The edge attribute that holds contact forces, if there are any.
    pos, radius
    cutoff : float, optional
        It is only checked, so that one set of keywords serves every call.
    box, workers

    Returns
    -------
    pandas.DataFrame
        One row for each community, under its place in the partition or its label, with ``size`` and
        ``mean_coordination``. Positions add the centroid, ``radius_of_gyration``, ``area`` or
        ``volume``, ``packing_fraction``, ``aspect_ratio`` and its axis, ``order`` and in 2D
        ``angle``, all taken across periodic boundaries. Forces add ``mean_force``, ``gap_factor``,
        ``pressure``, and the stress and fabric tensors.

    Examples
    --------
    >>> G = sc.contact_graph([[0.5, 1], [9.5, 1], [5, 1]], radii=0.5, box=[10, 10])
    >>> community_table(G, [{0, 1}, {2}])[["size", "x", "radius_of_gyration"]]
               size    x  radius_of_gyration
    community
    0             2  0.0                 0.5
    1             1  5.0                 0.0
    """
    source = convert.wrap_sample(G)
    source.workers = workers
    names, numbered = np.unique(convert.read_numbers(source, communities), return_inverse=True)
    labels = numbered.astype(np.int32)
    sizes = np.bincount(labels)
    columns: dict[str, Column] = {"size": sizes}
    placed = convert.find_geometry(source, pos=pos, radius=radius, cutoff=cutoff, box=box)
    sample = None
    if placed and len(labels):
        # Cells, shapes and crystals need nodes that lie side by side in flat space.
        if isinstance(placed, Geographic) or is_space_time(source):
            centres, distances = placed.centroids(labels)
            squares = distances**2
        else:
            centres, offsets = placed.offsets(labels)
            squares = np.einsum("ij,ij->i", offsets, offsets)
            sample = _without_thickness(placed)
        columns |= zip(placed.axes, centres.T, strict=True)
        columns["radius_of_gyration"] = np.sqrt(np.bincount(labels, squares) / sizes)
    field = _order_field(sample, workers) if sample else None
    neighbours = _coordination(source, field, bare=not convert.is_graph(G))
    columns["mean_coordination"] = np.bincount(labels, neighbours) / sizes
    if sample:
        columns |= volume_columns(sample, labels, field, workers)
        columns |= shape_columns(sample, offsets, labels)
    if field:
        columns |= order_columns(field, labels)
    if force != "force" or force in source.edge_attributes():
        edges = contacts(source, force).edges()
        columns["mean_force"] = _mean_inside(edges, labels)
        if sample:
            volumes = columns["area" if "area" in columns else "volume"]
            columns["gap_factor"] = 1 - hop_correlations(edges, sample, labels)
            columns |= stress_columns(source, force, edges, sample, labels, volumes)
    return pd.DataFrame(columns, index=pd.Index(names, name="community"))


def _without_thickness(geometry: Geometry) -> Geometry:
    """Make a single layer 2D, if a file or a library has given it a z."""
    positions, box = geometry.positions, geometry.box
    if "z" not in geometry.axes:
        return geometry
    rises = positions[:, 2] - positions[0, 2]
    if box is not None and box.periodic[2] and not box.cell[2, :2].any():
        rises -= np.rint(rises / box.cell[2, 2]) * box.cell[2, 2]  # wrapped, −1e-12 is at the top
    if np.ptp(rises) > _FLAT * max(np.ptp(positions[:, 0]), np.ptp(positions[:, 1])):
        return geometry
    box = box and Box(box.cell[:2, :2], box.periodic[:2], box.origin[:2])
    return replace(geometry, positions=np.ascontiguousarray(positions[:, :2]), box=box)


def _order_field(geometry: Geometry, workers: int | None) -> OrderField | None:
    try:
        return OrderField.of(geometry, workers)
    except ValueError:  # nodes that share their places, as a network's may, have no shells
        return None


def _coordination(source: convert.Source, field: OrderField | None, bare: bool) -> Offsets:
    """Count each node's edges. Those of pair energies reach too far, so count its first shell."""
    if field is None or not (bare or source.attribute("missing_weight") is not None):
        return contacts(source, None).degrees
    degrees = np.empty(len(field.places), np.int64)
    degrees[field.places] = field.shell.degrees
    return degrees


def _mean_inside(edges: Edges, labels: Labels) -> Floats:
    owners, count = labels[edges.first], labels.max(initial=-1) + 1
    inside = owners == labels[edges.second]
    totals, counts = (np.bincount(owners, v, count) for v in (edges.weights * inside, inside))
    return totals / np.where(counts, counts, np.nan)
