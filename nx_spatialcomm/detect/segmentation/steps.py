"""Keep the steps between flat regions which no pixel shows, but their means do.

This overrules the border network, whose fit meets so much mottle that it doubts such steps.
"""

import numpy as np

from ...builders.images.filters import Pixels
from ...core.arrays import Flags
from ...potts.merging import Regions

#: Borders that noise has drawn part means that differ by up to this many standard errors.
_CHANCE = 4
#: A grain among many has at most this share of the image.
_GRAIN_SHARE = 0.08
#: With the slope taken off, a step keeps this many standard errors, and this share of the noise.
_BEYOND_SLOPE, _FAINTEST = 3.5, 0.3
#: Flat regions scatter about the slope by at most this many times the variance of the noise.
_FLAT = 6
#: A grain is at most this many times the median region. One narrower than that may be a flank.
_LARGEST_MULTIPLE, _NARROWEST = 12, 4
#: The most log-odds that a faint step gets, so that an extreme `resolution` still overturns it.
_SUREST = 3


def largest_grain(regions: Regions) -> float:
    """Return a share of the image. Lighting is a plane only across two grains among many."""
    sizes = regions.sizes
    return min(_GRAIN_SHARE, float(_LARGEST_MULTIPLE * np.median(sizes) / sizes.sum()))


def with_faint_steps(odds: Pixels, cues: dict[str, Pixels], largest: float) -> Pixels:
    """Raise the network's log-odds in place, and return them."""
    faint = np.minimum(np.expm1(cues["plain significance"]) - _CHANCE, _SUREST)
    np.maximum(odds, faint, out=odds, where=_is_faint_step(cues, largest))
    return odds


def _is_faint_step(cues: dict[str, Pixels], largest: float) -> Flags:
    faint: Flags = (
        (np.square(cues["larger share"]) < largest)
        & (np.minimum(cues["smaller width"], cues["larger width"]) > np.log(_NARROWEST))
        & (cues["roughness"] < np.log(_FLAT))
        & (cues["step beyond the slope"] > np.log1p(_FAINTEST))
        & (cues["significance beyond the slope"] > np.log1p(_BEYOND_SLOPE))
    )
    return faint
