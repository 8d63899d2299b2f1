"""Operations on arrays with one value for each pixel, in two or three dimensions."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._kernels import pixels
from ...builders.images.filters import Pixels
from ...core import tasks
from ...core.arrays import Flags, Floats, Labels, Nodes, Offsets
from ...core.partition import community_count

Value = TypeVar("Value", bound=np.generic)

#: The blur of the finest filters, in pixels. Less leaves noise, and more joins the sides of a line.
FINE = 0.7
#: About this many pixels stand for a whole image.
_SAMPLE = 20_000


def as_volume(grid: NDArray[Value]) -> NDArray[Value]:
    return grid.reshape(-1, *grid.shape[-2:])


def as_columns(channels: Pixels) -> Pixels:
    return channels.reshape(len(channels), -1)


def resampled(grid: NDArray[Value], shape: tuple[int, ...]) -> NDArray[Value]:
    """Give the last axes that shape, by taking the nearest pixel."""
    for axis, side in enumerate(shape, grid.ndim - len(shape)):
        if side != grid.shape[axis]:
            grid = grid.take((2 * np.arange(side) + 1) * grid.shape[axis] // (2 * side), axis)
    return grid


def resized(channels: Pixels, shape: tuple[int, ...]) -> Pixels:
    """Give each channel that shape, by linear interpolation between the pixels' centres."""
    for axis, side in enumerate(shape, 1):
        if side != (given := channels.shape[axis]):
            places = ((np.arange(side) + 0.5) * given / side - 0.5).clip(0, given - 1)
            low, high = (channels.take(places.astype(int) + k, axis, mode="clip") for k in (0, 1))
            shares = (places % 1).astype(np.float32).reshape(-1, *[1] * (len(shape) - axis))
            channels = low + shares * (high - low)
    return channels


def slopes(channels: Pixels) -> Pixels:
    """Return the length of the gradient, over all channels."""
    squares = np.zeros(channels.shape[1:], np.float32)
    for channel in channels:
        for axis in range(channel.ndim):
            squares += np.square(derivative(channel, axis))
    return np.sqrt(squares, out=squares)


def derivative(grid: Pixels, axis: int) -> Pixels:
    return np.gradient(grid, axis=axis) if grid.shape[axis] > 1 else np.zeros_like(grid)


def connected_pieces(labels: Labels) -> Labels:
    """Number the connected pieces of each label, from 0. Negative labels become −1."""
    volume = as_volume(labels)
    pieces = tasks.run(
        lambda team: pixels.connected_pieces(volume, team), work=labels.size, workers=1
    )
    return pieces.reshape(labels.shape)


def cracks(labels: Labels) -> tuple[Nodes, Nodes]:
    """Return the flat indices of adjacent pixels whose labels differ and are not negative."""
    firsts, seconds = [], []
    for axis in range(labels.ndim):
        here, there = ((*[slice(None)] * axis, part) for part in (slice(-1), slice(1, None)))
        differs: Flags = np.zeros(labels.shape, bool)
        differs[here] = (labels[here] != labels[there]) & (labels[here] >= 0) & (labels[there] >= 0)
        firsts.append(np.flatnonzero(differs).astype(np.int32))
        seconds.append(firsts[-1] + np.int32(np.prod(labels.shape[axis + 1 :])))
    return np.concatenate(firsts), np.concatenate(seconds)


def evenly_spread(inside: Flags) -> Offsets:
    """Return the flat indices of a sample of the pixels. An odd step seldom keeps to a column."""
    return np.flatnonzero(inside)[:: np.count_nonzero(inside) // _SAMPLE | 1].copy()


def probabilities(odds: Pixels) -> Pixels:
    """The logistic function, several times quicker than SciPy's."""
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2), np.float32)


def totals(labels: Labels, values: ArrayLike = 1, count: int | None = None) -> Floats:
    """Add up `values`, or count pixels, for each of the `count` labels that are not negative."""
    sums = np.zeros(community_count(labels) if count is None else count)
    flat = np.broadcast_to(np.asarray(values, np.float32).ravel(), labels.size)
    pixels.add_up(labels.ravel(), flat, sums)
    return sums
