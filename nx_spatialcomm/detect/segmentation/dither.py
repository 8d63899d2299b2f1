"""Hide the plateaus that rounding and JPEG leave in a smooth background."""

import numpy as np
from numpy.typing import NDArray

from ...builders.images.features import Picture
from .grids import evenly_spread
from .scale import white_noise

#: The most that a step counts for: about two levels of eight bits, as a share of the range. More
#: would drown an image that has only a few levels.
_COARSEST = 0.007
#: JPEG rounds colour this much more coarsely than lightness.
_COLOUR_STEPS = 2


def dither(picture: Picture, layer: NDArray[np.generic]) -> None:
    """Top the noise up, in place, to one step between the values of `layer` as it was given.

    Where no noise hides such a step, the networks take it for a border, however low it is.
    """
    values = np.unique(layer.take(evenly_spread(picture.mask))).astype(float)
    if len(values) < 3:
        return
    step = min(np.diff(values).min() / np.ptp(values), _COARSEST)
    rng = np.random.default_rng(0)
    for index, channel in enumerate(picture.channels):
        noise = white_noise(picture._replace(channels=channel[None]))
        if (lacking := (step * (_COLOUR_STEPS if index else 1)) ** 2 - noise**2) > 0:
            channel += float(lacking**0.5) * rng.standard_normal(channel.shape, np.float32)
