"""Examples for the edge network: crops of its maps, with the true borders in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....builders.images.filters import Pixels, blurred
from ....core.arrays import Labels
from ..edges import INPUTS, MIDDLING, OUTPUTS, STRIDE, Filtered
from ..grids import as_volume, cracks
from ..network import standardised
from .descent import CONTEXT_NOISE, Batch, jittered

#: The side of a crop, and the crops in a batch.
_SIDE, _CROPS = 3 * STRIDE, 7
#: A pixel is near a border as far as this blur spreads it. People's outlines stray about so far.
_NEAR = 2
#: A crop is the one with the most border of this many, since much of a view may be empty.
_TRIES = 2
#: How much each of the network's outputs counts.
_STAKES = np.array([1, 0.4, 0.2], np.float32)


class Stack(NamedTuple):
    """Slices of an image, whose channels are the inputs, the targets, and whether those count."""

    maps: NDArray[np.float16]
    context: Pixels

    @classmethod
    def of(cls, filtered: Filtered, truths: Labels) -> "Stack":
        on = np.asarray(np.mean(list(map(_on_border, truths)), axis=0), np.float32)
        near = (2.5 * blurred(on[None], _NEAR)[0]).clip(max=1)
        large = np.mean(list(map(_largeness, truths)), axis=0)
        known = filtered.grid.picture.mask & (truths >= 0).all(axis=0)
        maps = np.empty((*as_volume(on).shape, INPUTS + OUTPUTS + 1), np.float16)
        maps[..., :INPUTS] = filtered.inputs(np.s_[:,])
        for channel, values in enumerate([on, near, large, known], INPUTS):
            maps[..., channel] = values
        return cls(maps, filtered.context)


def _on_border(truth: Labels) -> NDArray[np.bool_]:
    on = np.zeros(truth.shape, bool)
    for side in cracks(truth):
        on.put(side, True)
    return on


def _largeness(truth: Labels) -> Pixels:
    """Return the probabilities whose log-odds are the extents of the pixels' regions."""
    sides = np.bincount(truth.ravel() + 1) ** (1 / truth.ndim)
    return np.asarray(sides / (sides + MIDDLING), np.float32)[truth + 1]


def batch_of_crops(rng: np.random.Generator, stacks: Sequence[Stack], scale: Pixels) -> Batch:
    maps = np.zeros((_CROPS, _SIDE, _SIDE, INPUTS + OUTPUTS + 1), np.float32)
    chosen = [stacks[index] for index in rng.integers(len(stacks), size=_CROPS)]
    for place, stack in zip(maps, chosen, strict=True):
        tries = (_crop(rng, stack.maps) for _ in range(_TRIES))
        crop = max(tries, key=lambda crop: np.count_nonzero(crop[::4, ::4, INPUTS]))
        crop = np.rot90(crop.astype(np.float32)[:: rng.choice([-1, 1])], int(rng.integers(4)))
        place[: crop.shape[0], : crop.shape[1]] = crop
    context = standardised(np.stack([stack.context for stack in chosen]), scale)
    inputs, targets, known = np.split(maps, [INPUTS, -1], axis=-1)
    return Batch(inputs, jittered(rng, context, CONTEXT_NOISE), targets, known * _STAKES)


def _crop(rng: np.random.Generator, maps: NDArray[np.float16]) -> NDArray[np.float16]:
    depth, rows, columns, _ = maps.shape
    z, y, x = rng.integers([depth, max(rows - _SIDE, 0) + 1, max(columns - _SIDE, 0) + 1])
    return maps[z, y : y + _SIDE, x : x + _SIDE]
