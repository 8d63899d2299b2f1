"""Place the borders of regions to the pixel."""

import numpy as np
from scipy import ndimage

from ..._kernels.pixels import grow
from ...builders.images.filters import blurred
from ...core import tasks
from ...core.arrays import Flags, Floats, Labels
from ...potts.merging import Regions, distinct_borders, merge_in_rounds
from .grids import as_columns, as_volume, connected_pieces, cracks, resampled, totals
from .scale import Grid

#: The kernel's marks for a pixel that any region may take, and for one that none may.
_FREE, _OUTSIDE = -1, -2
#: Pixels this near a border are given out again. It covers the blur of the finest filters.
_BAND = 2
#: The cost of a step besides its mismatch, so that distance decides between equal levels.
_TOLL = 1e-3
#: On a grid whose edges are not clear, pixels are compared under this blur, which cuts the noise
#: to a fifth.
_NOISY_BLUR = 1.4
#: A piece of fewer pixels cannot be told from a faulty pixel or a ragged edge.
_CRUMB = 6
#: A pixel moves if that cuts its squared mismatch to this share. One in a line matches neither.
_CLOSER = 0.3


def redrawn(regions: Labels, grid: Grid) -> Labels:
    """Let regions grow back from their cores, each pixel going to the one that it resembles.

    `regions` may be on a grid that is coarser. Pixels outside the mask have a negative label.
    """
    channels, inside = grid.picture
    regions = np.where(inside, resampled(regions, inside.shape), _OUTSIDE)
    cores = np.where(_in_core(regions) | ~inside, regions, _FREE)
    sums = np.column_stack([totals(cores, channel) for channel in channels])
    levels = (sums / totals(cores).clip(min=1)[:, None]).astype(np.float32)
    features = as_columns(channels if grid.is_clear else blurred(channels, _NOISY_BLUR))
    volume = as_volume(cores)
    tasks.run(lambda team: grow(volume, features, levels, _TOLL, team), work=cores.size, workers=1)
    # An island in the mask may have had no core.
    moved = np.flatnonzero((cores != regions) & (cores != _FREE))
    before, after = (
        np.square(features[:, moved].T - levels[labels.take(moved)]).sum(axis=1)
        for labels in (regions, cores)
    )
    moved = moved[after < _CLOSER * before]
    regions.put(moved, cores.take(moved))
    return regions


def _in_core(regions: Labels) -> Flags:
    """Flag the pixels beyond the band, and the deepest ones of a region that has none there."""
    inner = np.ones(regions.shape, bool)
    for side in cracks(regions):
        inner.put(side, False)
    depths = inner.astype(np.int8)
    for _ in range(_BAND - 1):
        inner = ndimage.binary_erosion(inner, border_value=1)
        depths += inner
    deepest = np.sum([totals(regions, depths > depth) > 0 for depth in range(_BAND)], axis=0)
    core: Flags = depths >= deepest.astype(np.int8).take(regions, mode="clip")
    return core


def numbered(regions: Labels, seed: int) -> Labels:
    """Number connected regions from 1 for the largest, once crumbs have joined a neighbour."""
    pieces = connected_pieces(regions)
    first, second, which = distinct_borders(*(pieces.take(side) for side in cracks(pieces)))
    graph = Regions(
        totals(pieces)[:, None], first, second, np.bincount(which)[:, None].astype(float)
    )
    merged, labels = merge_in_rounds(graph, _affinities_of_crumbs, [_CRUMB], seed)
    ranks = np.argsort(np.argsort(-merged.sizes, kind="stable"))
    return np.append(1 + ranks[labels], 0).astype(np.int32)[pieces]


def _affinities_of_crumbs(regions: Regions, least: int) -> Floats:
    smaller = np.minimum(regions.sizes[regions.first], regions.sizes[regions.second])
    return regions.lengths * (smaller < least)
