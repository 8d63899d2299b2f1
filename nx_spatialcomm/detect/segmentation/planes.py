"""Fit a plane to the lightness of two regions, to tell a faint step from uneven lighting."""

from typing import NamedTuple

import numpy as np

from ...builders.images.filters import Pixels
from ...core.arrays import Offsets
from ...potts.merging import Regions
from .measures import Measures, Within

#: In the estimate of two regions' scatter, that of the whole image counts as this many superpixels.
_PRIOR = 3


class Planes(NamedTuple):
    """How the lightness of each region's superpixels varies with their places.

    Flat grains may differ by less than the noise, so that only their means show it. Uneven lighting
    parts means too, so a common slope is taken off first: an analysis of covariance.
    """

    #: The mean place, by axis and region.
    centres: Pixels
    #: The scatter matrix of the coordinates and then the lightness, with regions along a last axis.
    scatter: Pixels
    cores: Pixels
    points: Pixels
    #: The scatter about a region's own plane, for each degree of freedom, over the whole image.
    usual_variance: Pixels

    @classmethod
    def of(cls, image: Measures, regions: Regions) -> "Planes":
        moments, dimensions = image.moments(regions), image.dimensions
        cores, points = regions.sums[:, Within.CORE], regions.sums[:, Within.SUPERPIXELS]
        means = np.vstack([moments[0] / cores, image.core_levels(regions)[:, 0]])
        scatter = np.empty((dimensions + 1, *means.shape), np.float32)
        scatter[:, :-1] = moments[1:] - means[:, None] * moments[0]
        scatter[:-1, -1] = scatter[-1, :-1]
        scatter[-1, -1] = regions.sums[:, Within.LIGHTNESS_SQUARED] - cores * np.square(means[-1])
        # A superpixel has a width, so no fit is singular.
        scatter[range(dimensions), range(dimensions)] += cores
        freedom = points - 1 - dimensions
        left = _eliminated(scatter[..., freedom > 0], dimensions)[0, 0].clip(0)
        usual = np.median(left / freedom[freedom > 0]) if len(left) else image.noise**2
        columns = means[:-1], scatter, cores, points, usual
        return cls(*(np.asarray(column, np.float32, order="C") for column in columns))

    def cues(self, ends: Offsets, apart: Pixels, noise: float) -> dict[str, Pixels]:
        """`apart` is the lightness of the first of `ends` less that of the second."""
        dimensions = len(self.centres)
        points, shares = (values.take(ends).sum(axis=0) for values in (self.points, 1 / self.cores))
        # The pooled scatter, bordered by the differences between the two regions' means.
        matrix = np.zeros((dimensions + 2, dimensions + 2, len(apart)), np.float32)
        matrix[:-1, :-1] = self.scatter.take(ends[0], axis=-1) + self.scatter.take(ends[1], axis=-1)
        distances = self.centres.take(ends[0], axis=-1) - self.centres.take(ends[1], axis=-1)
        matrix[-1, :-1] = matrix[:-1, -1] = np.vstack([distances, apart])
        (left, step), (_, leverage) = abs(_eliminated(matrix, dimensions))
        freedom = np.maximum(points - 2 - dimensions, 0)
        variance = (left + _PRIOR * self.usual_variance) / (freedom + _PRIOR) + noise**2 / 2
        errors = np.sqrt(variance * (shares + leverage))
        return {
            "roughness": np.log(variance / noise**2),
            "step beyond the slope": np.log1p(step / noise),
            "significance beyond the slope": np.log1p(step / errors),
            "plain significance": np.log1p(abs(apart) / np.sqrt(variance * shares)),
        }


def _eliminated(matrices: Pixels, count: int) -> Pixels:
    """Regress the first `count` variables out of each matrix: return its Schur complement."""
    for _ in range(count):
        matrices = matrices[1:, 1:] - matrices[1:, :1] * (matrices[:1, 1:] / matrices[0, 0])
    return matrices
