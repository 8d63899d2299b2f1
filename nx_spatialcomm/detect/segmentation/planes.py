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

    #: By axis: the mean place, its scatter, and its scatter with the lightness.
    centres: Pixels
    extents: Pixels
    tilts: Pixels
    scatter: Pixels
    cores: Pixels
    points: Pixels
    #: The scatter about a region's own plane, for each degree of freedom, over the whole image.
    usual_variance: Pixels

    @classmethod
    def of(cls, image: Measures, regions: Regions) -> "Planes":
        places, squares, products = image.moments(regions)
        cores, points = regions.sums[:, Within.CORE], regions.sums[:, Within.SUPERPIXELS]
        lightness, centres = image.core_levels(regions)[:, 0], places / cores
        # A superpixel has a width, so no extent is 0.
        extents, tilts = squares - places * centres + cores, products - places * lightness
        scatter = regions.sums[:, Within.LIGHTNESS_SQUARED] - cores * np.square(lightness)
        freedom = points - 1 - image.dimensions
        left = (scatter - (np.square(tilts) / extents).sum(axis=0))[freedom > 0].clip(0)
        usual = np.median(left / freedom[freedom > 0]) if len(left) else image.noise**2
        columns = centres, extents, tilts, scatter, cores, points, usual
        return cls(*(np.asarray(column, np.float32, order="C") for column in columns))

    def cues(self, ends: Offsets, apart: Pixels, noise: float) -> dict[str, Pixels]:
        extents, tilts, scatter, points, shares = (
            values.take(ends, axis=-1).sum(axis=-2)
            for values in (self.extents, self.tilts, self.scatter, self.points, 1 / self.cores)
        )
        slopes, distances = tilts / extents, self.centres[:, ends[0]] - self.centres[:, ends[1]]
        left = (scatter - (slopes * tilts).sum(axis=0)).clip(0)
        freedom = np.maximum(points - 2 - len(slopes), 0)
        variance = (left + _PRIOR * self.usual_variance) / (freedom + _PRIOR) + noise**2 / 2
        step = abs(apart - (slopes * distances).sum(axis=0))
        leverage = (np.square(distances) / extents).sum(axis=0)
        return {
            "roughness": np.log(variance / noise**2),
            "step beyond the slope": np.log1p(step / noise),
            "significance beyond the slope": np.log1p(
                step / np.sqrt(variance * (shares + leverage))
            ),
            "plain significance": np.log1p(abs(apart) / np.sqrt(variance * shares)),
        }
