"""Find an image's own scale: the finest grid on which its edges are both clear and sharp."""

from typing import NamedTuple

import numpy as np

from ...builders.images.features import Picture
from ...builders.images.filters import Pixels, blurred, quantiles
from ...core.arrays import Floats
from .grids import FINE, resampled, resized, slopes

#: An axis shorter than this is not halved, so that a thin stack keeps its slices.
_SHORTEST_HALVED = 32
#: Edges are clear at this ratio of their slope to the noise. It takes a step of about 3 σ.
_CLEAR = 1.6
#: Noise alone changes that ratio by less than this factor from one grid to another.
_CLEARER = 1.25
#: Halving leaves the slope of a sharp edge as it is, and doubles that of a very soft one.
_SOFT = 1.5
#: The median of |x| for a normal x of unit variance.
_MEDIAN_DEVIATION = 0.6745
#: About the rounding error of eight bits, below which no image counts as cleaner.
LEAST_NOISE = 1e-3
#: Voxels whose sides are within this ratio count as cubes.
_CUBIC = 1.2
#: Longer voxels than this are not made cubes outright, which would coarsen the other axes too far.
_LONGEST = 4


class Grid(NamedTuple):
    """A picture whose pixels are each the mean of a box of the original's."""

    picture: Picture
    #: The slope of the steepest edges, and the deviation of the noise.
    edge: float
    noise: float

    @classmethod
    def of(cls, picture: Picture) -> "Grid":
        steepness = slopes(blurred(picture.channels, FINE))[picture.mask]
        # The steepest pixels, as many as make a border across a quarter of the image.
        share = steepness.size ** (-1 / picture.mask.ndim) / 4
        return cls(picture, float(quantiles(steepness, 1 - share)), white_noise(picture))

    @property
    def clarity(self) -> float:
        return self.edge / self.noise

    @property
    def is_clear(self) -> bool:
        return self.clarity >= _CLEAR


def grids_to_own_scale(picture: Picture, spacing: Floats | None = None) -> list[Grid]:
    """Return the picture, then one whose voxels are cubes, then its halves, down to the one to
    divide."""
    if spacing is not None and spacing.max() > _CUBIC * spacing.min():
        return [Grid.of(picture), *grids_to_own_scale(_in_cubes(picture, spacing))]
    grids = [Grid.of(picture)]
    while max(grids[-1].picture.mask.shape) >= _SHORTEST_HALVED:
        fine, coarse = grids[-1], Grid.of(_halved(grids[-1].picture))
        if fine.is_clear and coarse.edge < _SOFT * fine.edge:
            return grids
        grids.append(coarse)
    if grids[-1].is_clear:
        return grids
    best = max(grid.clarity for grid in grids)
    last = next(i for i, grid in enumerate(grids) if _CLEARER * grid.clarity >= best)
    return grids[: last + 1]


def _in_cubes(picture: Picture, spacing: Floats) -> Picture:
    """Resample to about as many cubes as there are voxels, so that the cost stays as it is."""
    channels, mask = picture
    zooms = np.minimum(spacing / spacing.min(), _LONGEST)
    zooms /= np.exp(np.log(zooms).mean())
    shape = tuple(np.ceil(zooms * mask.shape).astype(int))
    cubes = resampled(mask, shape)
    return Picture(resized(channels, shape), cubes if cubes.any() else ~cubes)


def _halved(picture: Picture) -> Picture:
    channels, mask = picture
    for axis, side in enumerate(mask.shape):
        if side >= _SHORTEST_HALVED:
            even, odd = np.arange(0, side, 2), np.arange(1, side + 1, 2).clip(max=side - 1)
            channels = (channels.take(even, axis + 1) + channels.take(odd, axis + 1)) / 2
            mask = mask.take(even, axis) | mask.take(odd, axis)
    return Picture(channels, mask)


def white_noise(picture: Picture) -> float:
    """Estimate white noise from mixed differences, which flat areas and straight edges lack."""
    detail: Pixels = picture.channels
    inside = picture.mask
    for axis in (-1, -2):
        if inside.shape[axis] > 1:
            detail, inside = np.diff(detail, axis=axis) / 2**0.5, np.delete(inside, 0, axis)
    medians = [quantiles(abs(channel[inside]), 0.5) for channel in detail if inside.any()]
    return float(np.linalg.norm(medians)) / _MEDIAN_DEVIATION + LEAST_NOISE
