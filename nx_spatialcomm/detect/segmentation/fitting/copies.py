"""Varied copies of a labelled image, so that the networks cannot know it by its noise or scale."""

from types import EllipsisType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....builders.images.features import (
    ChannelAxis,
    checked_spacing,
    fills,
    read_picture,
    visible_layers,
)
from ....builders.images.filters import Pixels, blurred
from ....core.arrays import Flags, Floats, Labels
from ..edges import Filtered
from ..grids import resampled, resized
from ..scale import grids_to_own_scale

#: How often a copy is changed in each way.
_ZOOMED, _TONED, _BLURRED, _NOISY = 0.5, 0.6, 0.1, 0.25
_INVERTED, _GREY, _RECOLOURED, _OUTSHONE = 0.2, 0.1, 0.3, 0.15
#: A window in a volume has wide slices, and so may have as few as this.
_THINNEST = 7
#: The range of the zoom and of the tone's exponent, and the most noise as a share of the range.
_ZOOMS, _TONES, _LOUDEST = (0.6, 1.7), (0.7, 1.4), 0.09
#: The range of the contrast that a few regions gain.
_GAINS = 2, 15


class Labelled(NamedTuple):
    """An image with its channels first, and a stack of its true labels: negative if unknown."""

    layers: NDArray[np.generic]
    inside: Flags
    truths: Labels
    spacing: Floats

    @classmethod
    def of(
        cls,
        name: str,
        image: ArrayLike,
        labels: ArrayLike,
        channel_axis: ChannelAxis,
        spacing: ArrayLike | None,
    ) -> "Labelled":
        layers, inside = visible_layers(image, None, channel_axis)
        inside, given = inside & ~fills(layers, inside), np.asarray(labels)
        if inside.shape not in (given.shape, given.shape[1:]):
            raise ValueError(f"{name} has shape {inside.shape}, but its labels have {given.shape}")
        if given.dtype.kind not in "biuf" or not np.array_equal(given, np.floor(given * 1.0)):
            raise ValueError(f"the labels of {name} must be whole numbers")
        numbers = np.searchsorted(np.unique(given), given).astype(np.int32)
        truths = np.where(given < 0, -1, numbers).reshape(-1, *inside.shape)
        if not (inside & (truths[0] >= 0)).any():
            raise ValueError(f"no pixel of {name} has a known region")
        return cls(layers, inside, truths, checked_spacing(spacing, inside.shape))


def varied(rng: np.random.Generator, image: Labelled, most: int) -> tuple[Filtered, Labels]:
    """Return a copy of at most about `most` pixels at its own scale, and its true labels there."""
    layers, inside, truths = _framed(rng, image, most)
    low, high = layers[:, inside].min(), layers[:, inside].max()
    layers = ((layers - low) / (high - low or 1)).clip(0, 1)
    if len(layers) > 1 and rng.random() < _GREY:
        layers = layers.mean(axis=0, keepdims=True)
    if rng.random() < _RECOLOURED:
        layers = rng.permutation(layers)
    if rng.random() < _TONED:
        layers **= _between(rng, *_TONES)
    if rng.random() < _BLURRED:
        layers = blurred(layers, rng.uniform(0.4, 1.2))
    if rng.random() < _NOISY:
        layers += _between(rng, _LOUDEST / 25, _LOUDEST) * rng.standard_normal(layers.shape, "f")
    if rng.random() < _OUTSHONE:
        layers = _outshone(rng, layers, truths[0])
    if rng.random() < _INVERTED:
        layers = 1 - layers
    grid = grids_to_own_scale(read_picture(layers, inside, 0), image.spacing)[-1]
    return Filtered.of(grid), resampled(truths, grid.picture.mask.shape)


def _framed(rng: np.random.Generator, image: Labelled, most: int) -> tuple[Pixels, Flags, Labels]:
    """Cut a window round a pixel whose region is known, and zoom it."""
    shape = np.array(image.inside.shape)
    zooms = np.ones(len(shape))
    if rng.random() < _ZOOMED:
        zooms = _between(rng, *_ZOOMS) * rng.uniform(0.9, 1.1, len(shape))
    sides = np.minimum(shape * zooms, _THINNEST)
    sides[-2:] = np.minimum((shape * zooms)[-2:], np.sqrt(most / sides[:-2].prod()))
    sides[:-2] = most / sides[-2:].prod()
    sides = np.minimum(shape, np.ceil(sides / zooms)).astype(int)
    known = np.flatnonzero((image.truths[0] >= 0) & image.inside)
    centre = np.array(np.unravel_index(rng.choice(known), image.inside.shape))
    starts = (centre - sides // 2).clip(0, shape - sides)
    window: tuple[EllipsisType | slice, ...] = (..., *map(slice, starts, starts + sides))
    inside, truths = image.inside[window], image.truths[window]
    given = image.layers[window].astype(float)
    layers = np.where(inside, given - given[:, inside].min(), 0).astype(np.float32)
    wanted = tuple(np.ceil(sides * zooms).astype(int))
    if not resampled(inside, wanted).any():
        return layers, inside, truths
    return resized(layers, wanted), resampled(inside, wanted), resampled(truths, wanted)


def _outshone(rng: np.random.Generator, layers: Pixels, truth: Labels) -> Pixels:
    """Raise the contrast of a few small regions, beside which the others are then dim."""
    sizes = np.bincount(truth.ravel() + 1)
    chosen = (rng.random(len(sizes)) < 0.15) & (sizes < 0.03 * truth.size)
    gains = blurred(chosen[truth + 1][None].astype(np.float32), 1) * _between(rng, *_GAINS)
    medians = np.median(layers, axis=range(1, layers.ndim), keepdims=True)
    outshone: Pixels = layers + gains * (blurred(layers, 1) - medians)
    return outshone


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
