"""The room that each community takes, its shape, and how its crystal lies."""

import math
from itertools import combinations_with_replacement

import numpy as np

from ..core.arrays import Floats, Labels
from ..space.cells import community_volumes, rim_of
from ..space.geometry import Geometry
from ..space.order import OrderField


def volume_columns(
    geometry: Geometry, labels: Labels, field: OrderField | None, workers: int | None
) -> dict[str, Floats]:
    """Return the area or volume of each community's cells, and its packing fraction."""
    flat, rim = len(geometry.axes) == 2, None
    if field is not None:
        rim = np.empty(len(labels), bool)
        rim[field.places] = rim_of(field.shell, labels[field.places])
    volumes = community_volumes(geometry, labels, rim, workers)
    columns = {"area" if flat else "volume": volumes}
    if geometry.radii is not None:
        solid = math.pi * (geometry.radii**2 if flat else 4 / 3 * geometry.radii**3)
        columns["packing_fraction"] = np.bincount(labels, solid) / np.where(
            volumes, volumes, np.nan
        )
    return columns


def shape_columns(geometry: Geometry, offsets: Floats, labels: Labels) -> dict[str, Floats]:
    """Return the aspect ratio and the long axis of each community's gyration tensor.

    `offsets` are the vectors to the particles from their communities' centres.
    """
    size, counts = len(geometry.axes), np.bincount(labels)
    tensors = np.empty((len(counts), size, size))
    for a, b in combinations_with_replacement(range(size), 2):
        moments = np.bincount(labels, offsets[:, a] * offsets[:, b]) / counts
        tensors[:, a, b] = tensors[:, b, a] = moments
    spreads, directions = np.linalg.eigh(tensors)
    shortest, next_longest, longest = spreads[:, [0, -2, -1]].T
    # A disc or a square has no long axis. Of an axis's two senses, take that of its largest part.
    axes = np.where((longest > next_longest * (1 + 1e-9))[:, None], directions[..., -1], np.nan)
    axes *= np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], 1))
    # Each particle's own extent gives even a straight chain a width.
    radii = np.zeros(len(labels)) if geometry.radii is None else geometry.radii
    own = np.bincount(labels, radii**2) / counts / (size + 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.sqrt((longest + own) / (shortest * (shortest > 1e-14 * longest) + own))
    return {"aspect_ratio": ratios} | {f"axis_{n}": axes[:, i] for i, n in enumerate(geometry.axes)}


def order_columns(field: OrderField, labels: Labels) -> dict[str, Floats]:
    """Return the length of each community's mean bond-order vector, and in 2D its bonds' angle."""
    labels = labels[field.places]
    sums = field.sums(labels)
    columns = {"order": np.linalg.norm(sums[:, 1:], axis=1) / sums[:, 0]}
    if field.vectors.shape[1] == 2:
        # Boundaries would blur the angle, so it is that of the ordered particles.
        counts, real, imaginary = field.sums(labels, field.ordered).T
        turns = np.where(counts, np.arctan2(imaginary, real), np.nan) / (2 * math.pi)
        columns["angle"] = 360 / field.fold * (turns.round(6) % 1)  # so that −1e-9 is 0
    return columns
