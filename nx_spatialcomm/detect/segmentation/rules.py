"""The plain cases in which the border network is overruled, since its fit does not settle them."""

from typing import TypeAlias

import numpy as np

from ...builders.images.filters import Pixels
from ...core.arrays import Flags
from ...potts.merging import Regions

Cues: TypeAlias = dict[str, Pixels]

#: Borders that noise has drawn part means that differ by up to this many standard errors.
_CHANCE = 4
#: Along a border, the edge network sees nothing below these mean log-odds, and is sure above those.
_NO_EDGE, _SURE_EDGE = -2, -0.3
#: The mean along a border shorter than this says little.
_SHORTEST = 5
#: An object among many has at most this share of the image, and a grain that share.
_OBJECT_SHARE, _GRAIN_SHARE = 0.01, 0.08
#: An island shares this much of its outline with one neighbour, and differs from it by this many
#: standard errors. A sliver has two long sides, and over that share of it is near an edge.
_ISLAND, _ISLAND_STEP, _SLIVER = 0.6, 10, 0.7
#: With the slope taken off, a step keeps this many standard errors, and this share of the noise.
_BEYOND_SLOPE, _FAINTEST = 3.5, 0.3
#: Flat regions scatter about the slope by at most this many times the variance of the noise.
_FLAT = 6
#: A grain is at most this many times the median region. One narrower than that may be a flank.
_LARGEST_MULTIPLE, _NARROWEST = 12, 4
#: A slope and a step below these shares of the range, about 2 and 5 grey levels, are not seen.
_GENTLEST, _VISIBLE = 0.008, 0.02
#: The most log-odds that a faint step gets, so that an extreme `resolution` still overturns it.
_SURE_STEP = 3


def amended(odds: Pixels, cues: Cues, regions: Regions) -> Pixels:
    """Amend the network's log-odds in place, and return them."""
    np.minimum(odds, -1, out=odds, where=_is_chance(cues))
    np.maximum(odds, cues["odds"] + 1, out=odds, where=_is_sure_edge(cues))
    faint = np.minimum(np.expm1(cues["plain significance"]) - _CHANCE, _SURE_STEP)
    np.maximum(odds, faint, out=odds, where=_is_faint_step(cues, regions))
    np.minimum(odds, -_SURE_STEP, out=odds, where=_is_rounding(cues))
    return odds


def _is_chance(cues: Cues) -> Flags:
    """Flag the borders that neither the edge network nor the levels on their two sides support."""
    chance: Flags = (cues["odds"] < _NO_EDGE) & (cues["significance"] < np.log1p(_CHANCE))
    return chance


def _is_rounding(cues: Cues) -> Flags:
    """Rounding and JPEG turn a smooth sky into plateaus, whose edges no noise hides."""
    rounding: Flags = (cues["slope"] < np.log(_GENTLEST)) & (cues["level_step"] < np.log(_VISIBLE))
    return rounding


def _is_sure_edge(cues: Cues) -> Flags:
    """Left alone, the border network may take a raft of bubbles or of beads for one texture."""
    sure: Flags = (
        (cues["odds"] > _SURE_EDGE)
        & (cues["length"] > np.log(_SHORTEST))
        & (np.square(cues["smaller share"]) < _OBJECT_SHARE)
        & ((cues["smaller near"] < _SLIVER) | _is_island(cues, "significance"))
    )
    return sure


def _is_faint_step(cues: Cues, regions: Regions) -> Flags:
    """Flag the steps between flat regions, which no pixel shows but their means do.

    Lighting is a plane only over a short way: across two grains among many, or a small island.
    """
    sizes = regions.sizes
    largest = min(_GRAIN_SHARE, _LARGEST_MULTIPLE * np.median(sizes) / sizes.sum())
    is_small = np.square(cues["smaller share"]) < _OBJECT_SHARE
    are_grains = np.square(cues["larger share"]) < largest
    faint: Flags = (
        (are_grains | (is_small & _is_island(cues, "significance beyond the slope")))
        & (np.minimum(cues["smaller width"], cues["larger width"]) > np.log(_NARROWEST))
        & (cues["roughness"] < np.log(_FLAT))
        & (cues["step beyond the slope"] > np.log1p(_FAINTEST))
        & (cues["significance beyond the slope"] > np.log1p(_BEYOND_SLOPE))
    )
    return faint


def _is_island(cues: Cues, significance: str) -> Flags:
    island: Flags = (cues["enclosure"] > _ISLAND) & (cues[significance] > np.log1p(_ISLAND_STEP))
    return island
