"""Small neural networks in NumPy: their layers, and the gradient through each.

Values are arrays of samples by rows by columns by channels. Each sample also has a *context*, the
cues of its whole image, which shifts the bias of every layer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...builders.images.filters import Pixels

#: The patches of this many values stay in the cache while they are multiplied.
_CACHED = 100_000
#: Cues are clipped to this many deviations, so that a network never extrapolates far.
_FARTHEST = 3.5


def scale_of(cues: Pixels) -> Pixels:
    """Return the mean of each column, and its deviation."""
    return np.array([cues.mean(axis=0, dtype=float), cues.std(axis=0, dtype=float) + 0.01], "f")


def standardised(cues: Pixels, scale: Pixels) -> Pixels:
    scaled: Pixels = cues - scale[0]
    scaled /= scale[1]
    return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)


@dataclass
class Pass:
    """One pass through a network. Each layer takes the next matrix of `weights`.

    A matrix has a row for each input, then for each cue of the context, then for the bias.
    """

    weights: Iterator[Pixels]
    context: Pixels
    #: If a list, each layer adds the function that carries a gradient back through it.
    tape: list[Callable[[Pixels], Pixels]] | None = None
    #: Those of the matrices, last first, once the tape has been played back.
    gradients: list[Pixels] = field(default_factory=list)

    def record(self, backward: Callable[[Pixels], Pixels]) -> None:
        if self.tape is not None:
            self.tape.append(backward)

    def matrix(self, inputs: int, outputs: int) -> Pixels:
        return next(self.weights)

    def layer(self, values: Pixels, outputs: int, side: int = 1, relu: bool = True) -> Pixels:
        """Correlate with kernels of `side` 1 or 3."""
        inputs = values.shape[-1]
        kernels, biases = np.split(self.matrix(side**2 * inputs, outputs), [side**2 * inputs])
        shifts = self.context @ biases[:-1] + biases[-1]
        result = _correlated(values, kernels, side)
        # NumPy is quicker with whole rows than with a number, or with a few channels at a time.
        row = np.repeat(shifts[:, None, None], result.shape[2] if side > 1 else 1, axis=2)
        result += row
        if relu:
            np.maximum(result, np.zeros_like(row), out=result)

        def backward(gradient: Pixels) -> Pixels:
            gradient = gradient * (result > 0) if relu else gradient
            turned = kernels.reshape(-1, inputs, outputs)[::-1].mT.reshape(-1, inputs)
            of_turned = np.zeros_like(turned)
            of_values = _correlated(gradient, turned, side, (values, of_turned))
            of_kernels = of_turned.reshape(-1, outputs, inputs)[::-1].mT.reshape(-1, outputs)
            flat = gradient.reshape(len(gradient), -1, outputs)
            sums = np.ones(flat.shape[1], np.float32) @ flat
            self.gradients.append(np.vstack([of_kernels, self.context.T @ sums, sums.sum(axis=0)]))
            return of_values

        self.record(backward)
        return result

    def residual(self, values: Pixels, branch: Callable[[Pixels], Pixels]) -> Pixels:
        """Add to `values` what `branch` makes of them."""
        skipping: list[Pixels] = []

        def split(gradient: Pixels) -> Pixels:
            skipping.append(gradient)
            return gradient

        self.record(lambda gradient: gradient + skipping.pop())
        result = values + branch(values)
        self.record(split)
        return result

    def down(self, values: Pixels) -> Pixels:
        self.record(_unfolded)
        return _folded(values)

    def up(self, values: Pixels) -> Pixels:
        self.record(_folded)
        return _unfolded(values)


Architecture: TypeAlias = Callable[[Pass, Pixels], Pixels]


def _folded(values: Pixels) -> Pixels:
    """Halve the rows and columns, by making channels of each square of four."""
    count, rows, columns, _ = values.shape
    squares = values.reshape(count, rows // 2, 2, columns // 2, -1).swapaxes(2, 3)
    return squares.reshape(count, rows // 2, columns // 2, -1)


def _unfolded(values: Pixels) -> Pixels:
    count, rows, columns, _ = values.shape
    squares = values.reshape(count, rows, columns, 2, -1).swapaxes(2, 3)
    return squares.reshape(count, 2 * rows, 2 * columns, -1)


def _correlated(
    values: Pixels, kernels: Pixels, side: int, products: tuple[Pixels, Pixels] | None = None
) -> Pixels:
    """Multiply the patch around each place by `kernels`, with zeros beyond the rim.

    Given `products`, also add to its second array the patches' products with its first.
    """
    count, rows, columns, channels = values.shape
    reach, outputs = side // 2, kernels.shape[1]
    padded = _padded(values, reach, reach)
    flat = padded.reshape(-1, channels)
    # Patches that wrap round the end of a row are worked out too, and then cut off.
    row, item = padded.shape[2], flat.strides[0]
    places = len(flat) - 2 * reach * (row + 1)
    patches = as_strided(flat, (places, side, side * channels), (item, row * item, flat.itemsize))
    result = np.empty((len(flat), outputs), np.float32)
    others = products and _padded(products[0], 0, 2 * reach).reshape(len(flat), -1)
    for start in range(0, places, step := max(_CACHED // len(kernels), 1)):
        part = slice(start, min(start + step, places))
        matrix = patches[part].reshape(-1, len(kernels))
        np.matmul(matrix, kernels, out=result[part])
        if products and others is not None:
            products[1][...] += matrix.T @ others[part]
    return result.reshape(count, -1, row, outputs)[:, :rows, :columns]


def _padded(values: Pixels, before: int, after: int) -> Pixels:
    if not before + after:
        return np.ascontiguousarray(values)
    count, rows, columns, channels = values.shape
    padded = np.zeros((count, rows + before + after, columns + before + after, channels), "f")
    padded[:, before : before + rows, before : before + columns] = values
    return padded
