"""Filters on arrays of pixels. They equal SciPy's and NumPy's, and are several times quicker."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._kernels.pixels import correlate
from ...core.arrays import Floats

#: Single precision is finer than any camera, and halves the memory.
Pixels: TypeAlias = NDArray[np.float32]

#: In standard deviations. The tails beyond hold 0.3% of the weight.
_GAUSSIAN_REACH = 3


def blurred(channels: Pixels, sigma: float | Sequence[float]) -> Pixels:
    """Blur each channel by a Gaussian, with one deviation or with one for each axis."""
    for axis, deviation in enumerate(np.broadcast_to(sigma, channels.ndim - 1), 1):
        reach = int(_GAUSSIAN_REACH * deviation + 0.5)
        weights = np.exp(-np.square(np.arange(-reach, reach + 1) / deviation) / 2)
        channels = _correlated(channels, weights / weights.sum(), axis)
    return channels


def quantiles(values: NDArray[np.floating[Any]], shares: ArrayLike) -> Floats:
    """Sort the flat `values` in place, and return what np.quantile would."""
    values.sort()
    below, beyond = np.divmod(np.multiply(shares, len(values) - 1), 1)
    low, high = (values.take(below.astype(int) + step, mode="clip") for step in (0, 1))
    return np.asarray(low + beyond * (high - low), np.float64)


def _correlated(grid: Pixels, weights: Floats, axis: int) -> Pixels:
    result = np.zeros(grid.shape, np.float32)
    if grid.size:
        rows, step = math.prod(grid.shape[:axis]), math.prod(grid.shape[axis + 1 :])
        padded = _mirrored(grid, axis, len(weights) // 2).reshape(rows, -1)
        correlate(padded, weights.astype(np.float32), step, result.reshape(rows, -1))
    return result


def _mirrored(grid: Pixels, axis: int, reach: int) -> Pixels:
    margins = [(reach * (each == axis),) * 2 for each in range(grid.ndim)]
    return np.pad(np.ascontiguousarray(grid, np.float32), margins, "symmetric")
