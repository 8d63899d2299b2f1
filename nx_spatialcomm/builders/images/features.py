"""Describe each pixel by a few numbers, whatever the image's type and range."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage

from ...core import checks
from ...core.arrays import Flags, Floats, Offsets
from .filters import Pixels, blurred, quantiles

Block: TypeAlias = int | Sequence[int]
ChannelAxis: TypeAlias = int | Literal["auto"] | None

KINDS = ("colour", "intensity", "fourier")
#: RGB and alpha. A last axis no longer is taken for channels, and the limit allows for as many.
USUAL_CHANNELS = 4
#: The range leaves out this share of the values at each end, for hot and dead pixels.
_TAIL = 0.002
#: A patch of less than this share widens the range by at most `_FENCE` times that of the rest.
_SPECK, _FENCE = 0.02, 2
#: For each pixel of a fill, at most this many lie between it and the rest, as smoothed text does.
_RIM = 0.2
#: Beyond the range there is room for a rare object to stand out from the noise.
_CLIPPED = -1, 2
#: Wider than the period of a fine texture, and narrower than the regions that it fills.
_FOURIER_BLOCK = 12
#: Enough to tell five textures apart. The spectra of this many blocks find them.
_FOURIER_COMPONENTS, _SAMPLED_BLOCKS = 4, 2000
#: Spectra that differ by less are not stretched further, or noise would become a texture.
_FAINTEST_TEXTURE = 0.1
#: Batches keep temporary arrays to a few megabytes.
_VALUES_AT_ONCE, _COLOURS_AT_ONCE = 2_000_000, 30_000


class Picture(NamedTuple):
    """Channels first: lightness from about 0 to 1, then any colour on the same scale."""

    channels: Pixels
    mask: Flags


def read_picture(image: ArrayLike, mask: ArrayLike | None, channel_axis: ChannelAxis) -> Picture:
    """Check an image, and put it on a scale that does not depend on its type or range."""
    layers, inside = visible_layers(image, mask, channel_axis)
    return picture_of(layers, inside, fills(layers, inside))


def picture_of(layers: NDArray[np.generic], inside: Flags, filled: Flags | bool = False) -> Picture:
    """Pixels that are `filled` stay in the picture, but have no say in its range."""
    channels = stretched(layers, inside & np.logical_not(filled))
    if not inside.all():  # or filters would carry what is masked out into the picture
        nearest = ndimage.distance_transform_edt(
            ~inside, return_distances=False, return_indices=True
        )
        channels = np.ascontiguousarray(channels[(slice(None), *np.asarray(nearest))])
    if len(channels) == 3:
        _to_lab(channels)
    elif len(channels) > 1:  # a rotation, which keeps distances and puts the channels' sum first
        channels = np.asarray(fft.dct(channels, axis=0, norm="ortho"), np.float32, order="C")
    return Picture(channels, inside)


def visible_layers(
    image: ArrayLike, mask: ArrayLike | None, channel_axis: ChannelAxis
) -> tuple[NDArray[np.generic], Flags]:
    """Return an image's channels, without any alpha, and the pixels that nothing hides."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"an image must hold real numbers, not {pixels.dtype}")
    guessed = channel_axis == "auto"
    if guessed:
        coloured = pixels.ndim == 3 and pixels.shape[2] <= USUAL_CHANNELS
        channel_axis = -1 if coloured or pixels.ndim == 4 else None
    axis = (
        None if channel_axis is None else checks.integer("channel_axis", channel_axis, -pixels.ndim)
    )
    if axis is not None and axis >= pixels.ndim:
        raise ValueError(f"channel_axis is {axis}, but the image's shape is {pixels.shape}")
    layers = pixels[None] if axis is None else np.moveaxis(pixels, axis, 0)
    shape = layers.shape[1:]
    if len(shape) not in (2, 3) or not layers.size:
        raise ValueError(
            f"an image must be 2D or 3D and not empty, but its shape is {pixels.shape}"
        )
    checks.within_limit("pixels", max(math.prod(shape), layers.size / USUAL_CHANNELS), "this image")
    inside = np.ones(shape, bool) if mask is None else np.asarray(mask, bool)
    if inside.shape != shape:
        raise ValueError(f"the mask has shape {inside.shape}, but the image has {shape}")
    if isinstance(image, np.ma.MaskedArray):
        hidden = np.ma.getmaskarray(image)
        inside = inside & ~(hidden if axis is None else hidden.any(axis))
    may_have_alpha = axis in (-1, pixels.ndim - 1) and len(layers) in ((2, 4) if guessed else (4,))
    if may_have_alpha and _is_alpha(alpha := layers[-1]):
        layers, inside = layers[:-1], inside & ((alpha != 0) | ~alpha.any())
    if not inside.any():
        raise ValueError("the mask leaves no pixel")
    for place in np.argwhere(inside & ~np.isfinite(layers).all(axis=0))[:1]:
        raise ValueError(f"pixel {tuple(place.tolist())} is not finite; leave it out with a mask")
    return layers, np.ascontiguousarray(inside)


def checked_spacing(spacing: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    """Return the size of a voxel along each axis."""
    sides = [1.0] if spacing is None else np.ravel(spacing).tolist()
    if len(sides) not in (1, len(shape)):
        raise ValueError(f"spacing is {spacing!r}, but needs one length or one for each of {shape}")
    return np.resize([checks.positive("spacing", side) for side in sides], len(shape))


def _is_alpha(layer: NDArray[np.generic]) -> bool:
    """Whether most values other than 0 are the highest, as those of a measured channel are not."""
    return bool(2 * np.count_nonzero(layer == layer.max()) > np.count_nonzero(layer))


def fills(layers: NDArray[np.generic], inside: Flags) -> Flags:
    """Flag the pixels that hold no measurement, as in an information bar or a no-data strip.

    They share the highest or the lowest value, which lies far from nearly all the others.
    """
    filled, values = np.zeros(inside.shape, bool), layers[0][inside]
    counts = {end: np.count_nonzero(values == end) for end in (values.min(), values.max())}
    ends = [end for end, count in counts.items() if count > _TAIL * len(values)]
    if not ends or sum(counts[end] for end in ends) == len(values):
        return filled
    rest = values[(values != ends[0]) & (values != ends[-1])].astype(np.float64)
    low, high = quantiles(rest, [_SPECK, 1 - _SPECK])
    low, high = low - _FENCE * (high - low), high + _FENCE * (high - low)
    for end in ends:
        # The rim of a saturated object leads up to it.
        rim = np.count_nonzero(rest > high if end > high else rest < low)
        if low < high and not low <= end <= high and rim < _RIM * counts[end]:
            filled |= inside & (layers[0] == end)
    return filled


def stretched(channels: NDArray[np.generic], inside: Flags) -> Pixels:
    """Scale the bulk of the values to run from 0 to 1, so that a speck cannot flatten the rest."""
    values = np.concatenate([channel[inside] for channel in channels], dtype=np.float64)
    lowest, low, bulk_low, bulk_high, high, highest = quantiles(
        values, [0, _TAIL, _SPECK, 1 - _SPECK, 1 - _TAIL, 1]
    )
    del values
    if reach := _FENCE * (bulk_high - bulk_low):
        low, high = max(low, bulk_low - reach), min(high, bulk_high + reach)
    if low == high:
        low, high = lowest, highest
    scaled = np.empty(channels.shape, np.float32)
    for channel, result in zip(channels, scaled, strict=True):
        result[...] = np.clip((channel.astype(np.float64) - low) / ((high - low) or 1), *_CLIPPED)
    return scaled


def _to_lab(rgb: Pixels) -> None:
    color, columns = checks.require("skimage.color", "images"), rgb.reshape(3, -1)
    for start in range(0, columns.shape[1], _COLOURS_AT_ONCE):
        part = columns[:, start : start + _COLOURS_AT_ONCE]
        part[:] = color.rgb2lab(part, channel_axis=0) / 100


def block_sides(picture: Picture, kind: str | None, block: Block | None) -> list[int]:
    """Return the block's side along each axis of the picture."""
    shape = picture.mask.shape
    if block is None:
        return [min(_FOURIER_BLOCK if kind == "fourier" else 1, side) for side in shape]
    given = list(block) if isinstance(block, Iterable) else [block] * len(shape)
    if len(given) != len(shape):
        raise ValueError(f"block is {block!r}, but needs one side or one for each of {shape}")
    sides = [checks.integer("block", side) for side in given]
    if max(sides) > max(shape):
        raise ValueError(f"block is {block}, but the limit is the image's side of {max(shape)}")
    return list(map(min, sides, shape))


def pixel_features(picture: Picture, kind: str, sides: list[int]) -> Pixels:
    """Return an array of features by pixels, taken over a box with `sides` around each pixel."""
    kind = "colour" if kind == "color" else kind
    if kind not in KINDS:
        raise ValueError(f"features must be one of {', '.join(map(repr, KINDS))}, not {kind!r}")
    if kind == "fourier":
        return _fourier_magnitudes(picture.channels[0], sides)
    channels = picture.channels if kind == "colour" else picture.channels[:1]
    return channels if max(sides) == 1 else ndimage.uniform_filter(channels, (1, *sides))


def _fourier_magnitudes(lightness: Pixels, sides: list[int]) -> Pixels:
    """Return the main components of each block's spectrum, which a shift of its texture spares."""
    size = math.prod(sides)
    checks.within_limit("block values", lightness.size * size, f"blocks {max(sides)} pixels wide")
    blocks = sliding_window_view(lightness, sides)
    shape = blocks.shape[: lightness.ndim]
    count = math.prod(shape)
    # Without a taper, the spectrum would depend on where the block's edges cut the texture.
    taper = math.prod(np.ix_(*[np.hanning(side + 2)[1:-1] for side in sides]), start=np.ones(1))
    taper = (taper / taper.sum()).astype(np.float32)

    def spectra(which: Offsets) -> Pixels:
        tapered = blocks[np.unravel_index(which, shape)] * taper
        return abs(fft.rfftn(tapered, axes=range(1, tapered.ndim))).reshape(len(which), -1)

    batch = max(_VALUES_AT_ONCE // size, 1)
    sample = spectra(np.linspace(0, count - 1, min(batch, _SAMPLED_BLOCKS)).astype(int))
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:_FOURIER_COMPONENTS]
    parts = [axes @ spectra(np.arange(i, min(i + batch, count))).T for i in range(0, count, batch)]
    components = np.concatenate(parts, axis=1).reshape(-1, *shape)
    # A texture about as coarse as the block still leaves a ripple.
    components = blurred(components, [side / 4 for side in sides])
    components /= max(float(np.ptp(components[0])), _FAINTEST_TEXTURE)
    # Pixels near the rim take the nearest whole block.
    return np.pad(components, [(0, 0), *((side // 2, (side - 1) // 2) for side in sides)], "edge")
