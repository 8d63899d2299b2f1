"""What every reader of images returns."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ...builders.images.features import ChannelAxis
from ...core.arrays import Flags

#: The number of the Orientation tag, in TIFF and in EXIF.
ORIENTATION = 274


class StoredImage(TypedDict):
    """The arguments of :func:`segment_image` that a file settles."""

    image: NDArray[np.generic]
    mask: Flags | None
    channel_axis: ChannelAxis
    spacing: tuple[float, ...] | None


def as_stored(
    image: NDArray[np.generic], channel_axis: ChannelAxis, mask: Flags | None = None
) -> StoredImage:
    return StoredImage(image=image, mask=mask, channel_axis=channel_axis, spacing=None)


def is_transposed(orientation: int) -> bool:
    return orientation in (5, 6, 7, 8)


def upright(image: NDArray[np.generic], orientation: int, rows: int) -> NDArray[np.generic]:
    """Apply an Orientation tag to the axis `rows`, and to the next, which holds the columns."""
    if is_transposed(orientation):
        image = image.swapaxes(rows, rows + 1)
    flipped = {rows: (3, 4, 7, 8), rows + 1: (2, 3, 6, 7)}
    return np.flip(image, tuple(axis for axis, codes in flipped.items() if orientation in codes))
