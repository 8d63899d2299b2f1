"""Measure superpixels and their borders, as sums that add up when they merge."""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...builders.images.filters import Pixels, blurred, quantiles
from ...core.arrays import Floats, Labels, Nodes
from ...core.partition import community_count
from ...potts.merging import Regions, distinct_borders
from .edges import EdgeMaps, Filtered
from .grids import cracks, evenly_spread, probabilities, totals
from .scale import LEAST_NOISE

#: The blur in pixels for edges that only show from afar.
_BROAD = 4
#: Histograms have this many bins, each with an equal share of the image.
BINS = 6
#: Below these log-odds, a stretch of a border is a gap in it.
_GAP = -1.5


class Within(IntEnum):
    """The first columns of a region's sums. Its core's channels, moments and histograms follow."""

    SIZE = 0
    #: Each pixel's share in the region's core, which is away from any edge.
    CORE = 1
    CORE_SLOPE = 2
    CORE_GRAIN = 3
    SLOPE = 4
    DETAIL = 5
    NEAR = 6
    #: The squares of the superpixels' core levels, which are free of most of the noise.
    LEVELS_SQUARED = 7
    LIGHTNESS_SQUARED = 8
    SUPERPIXELS = 9
    CORE_EXTENT = 10


class Along(IntEnum):
    """The columns of a border's sums."""

    LENGTH = 0
    #: What the edge network makes of it.
    ODDS = 1
    ON = 2
    NEAR = 3
    GAPS = 4
    LOG_SLOPE = 5
    DETAIL = 6
    COLOUR_SLOPE = 7
    STEP = 8
    BROAD_STEP = 9
    #: Between the core levels of the superpixels on its two sides.
    LEVEL_STEP = 10
    #: Its squared position, and then a column for each coordinate, which tell how far it extends.
    PLACE_SQUARED = 11


class Measures(NamedTuple):
    """The superpixels of an image, and what holds for all of it."""

    regions: Regions
    dimensions: int
    noise: float
    floor: float
    medians: Pixels
    context: Pixels
    summary: dict[str, float]

    @classmethod
    def of(cls, filtered: Filtered, edges: EdgeMaps, superpixels: Labels) -> "Measures":
        low, high, borders = _border_sums(filtered, edges, superpixels)
        regions = Regions(_region_sums(filtered, edges, superpixels), low, high, borders)
        grid = filtered.grid
        found = cls(
            regions,
            superpixels.ndim,
            grid.noise,
            filtered.floor,
            filtered.medians,
            filtered.context,
            edges.summary(grid.picture.mask),
        )
        levels, sums = found.core_levels(regions), regions.sums
        sums[:, Within.LEVELS_SQUARED] = sums[:, Within.CORE] * np.square(levels).sum(axis=1)
        sums[:, Within.LIGHTNESS_SQUARED] = sums[:, Within.CORE] * np.square(levels[:, 0])
        sums[:, Within.SUPERPIXELS] = 1
        moments = found.moments(regions)
        means = np.vstack([moments[0] / sums[:, Within.CORE], levels[:, 0]])
        moments[1:] = means[:, None] * moments[0]
        steps = np.linalg.norm(levels[low] - levels[high], axis=1)
        borders[:, Along.LEVEL_STEP] = regions.lengths * steps
        return found

    def core_levels(self, regions: Regions) -> Floats:
        start = len(Within)
        return regions.sums[:, start : start + len(self.medians)] / regions.sums[:, [Within.CORE]]

    def moments(self, regions: Regions) -> Floats:
        """Return the sums over cores of the place times 1, each coordinate and the lightness."""
        start = len(Within) + len(self.medians)
        columns = regions.sums[:, start : start + _moment_count(self.dimensions)]
        return columns.T.reshape(self.dimensions + 2, self.dimensions, -1)

    def histograms(self, regions: Regions) -> Floats:
        """Return counts, by region, quantity and bin."""
        start = len(Within) + len(self.medians) + _moment_count(self.dimensions)
        return regions.sums[:, start:].reshape(len(regions.sums), -1, BINS)


def _moment_count(dimensions: int) -> int:
    return (dimensions + 2) * dimensions


def _region_sums(filtered: Filtered, edges: EdgeMaps, superpixels: Labels) -> Floats:
    channels, inside = filtered.grid.picture
    binned = [filtered.slope, filtered.detail, *channels[:3]]
    start = len(Within) + len(channels) + _moment_count(inside.ndim)
    sums = np.zeros((community_count(superpixels), start + BINS * len(binned)))
    for column, values in _within_pixels(filtered, edges):
        sums[:, column] = totals(superpixels, values, len(sums))
    places = evenly_spread(inside)
    for column, values in zip(range(start, sums.shape[1], BINS), binned, strict=True):
        bins = np.zeros(superpixels.shape, np.int8)
        for edge in quantiles(values.take(places), np.arange(1, BINS) / BINS).tolist():
            bins += (values > edge).view(np.int8)
        counts = totals(superpixels * np.int32(BINS) + bins, 1, BINS * len(sums))
        sums[:, column : column + BINS] = counts.reshape(-1, BINS)
    return sums


def _within_pixels(filtered: Filtered, edges: EdgeMaps) -> Iterator[tuple[int, Pixels | int]]:
    """Yield one map at a time, so that they are never all in memory."""
    core = np.square(1.05 - edges.near)
    yield Within.SIZE, 1
    yield Within.CORE, core
    yield Within.CORE_SLOPE, core * filtered.slope
    yield Within.CORE_GRAIN, core * abs(filtered.detail)
    yield Within.SLOPE, filtered.slope
    yield Within.DETAIL, filtered.detail
    yield Within.NEAR, edges.near
    yield Within.CORE_EXTENT, core * edges.extent
    places = np.indices(core.shape, np.float32, sparse=True)
    for index, values in enumerate([*filtered.grid.picture.channels, *places]):
        yield len(Within) + index, core * values


def _border_sums(
    filtered: Filtered, edges: EdgeMaps, superpixels: Labels
) -> tuple[Nodes, Nodes, Floats]:
    first, second = cracks(superpixels)
    low, high, inverse = distinct_borders(superpixels.take(first), superpixels.take(second))
    which, shape = inverse.astype(np.int32), superpixels.shape
    sums = np.zeros((len(low), len(Along) + len(shape)))
    for column, values in _along_cracks(filtered, edges, first, second):
        sums[:, column] = totals(which, values, len(low))
    for axis, side in enumerate(shape):
        places = (first // math.prod(shape[axis + 1 :]) % side).astype(float)
        sums[:, len(Along) + axis] = np.bincount(inverse, places)
        sums[:, Along.PLACE_SQUARED] += np.bincount(inverse, np.square(places))
    return low, high, sums


def _along_cracks(
    filtered: Filtered, edges: EdgeMaps, first: Nodes, second: Nodes
) -> Iterator[tuple[int, Pixels | int]]:
    def middle(grid: Pixels) -> Pixels:
        return (grid.take(first) + grid.take(second)) / 2

    def step(grids: Pixels) -> Pixels:
        squares = np.zeros(len(first), np.float32)
        for grid in grids:
            squares += np.square(grid.take(first) - grid.take(second))
        return np.sqrt(squares)

    channels, odds = filtered.grid.picture.channels, middle(edges.odds)
    yield Along.LENGTH, 1
    yield Along.ODDS, odds
    yield Along.ON, probabilities(odds)
    yield Along.NEAR, middle(edges.near)
    yield Along.GAPS, probabilities(2 * (_GAP - odds))
    yield Along.LOG_SLOPE, np.log(middle(filtered.slope) + LEAST_NOISE)
    yield Along.DETAIL, middle(filtered.detail)
    yield Along.COLOUR_SLOPE, middle(filtered.colour_slope)
    yield Along.STEP, step(channels)
    yield Along.BROAD_STEP, step(blurred(channels, _BROAD))
