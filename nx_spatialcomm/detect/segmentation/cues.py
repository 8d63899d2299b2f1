"""What the border network is told about each border. Most cues are logarithms, so that it can form
any ratio of them."""

from collections.abc import Iterator

import numpy as np

from ...builders.images.filters import Pixels
from ...core.arrays import Floats, Offsets
from ...potts.merging import Regions
from .measures import Along, Measures, Within
from .planes import Planes
from .scale import LEAST_NOISE

#: Borders are taken in batches, which bounds the memory and suits the cache.
_BATCH = 4096
_SHARES = Along.ON, Along.NEAR, Along.GAPS
_STEPS = Along.COLOUR_SLOPE, Along.STEP, Along.BROAD_STEP, Along.LEVEL_STEP


def border_cues(image: Measures, regions: Regions) -> Iterator[dict[str, Pixels]]:
    """Yield the named cues of one batch of borders after another."""
    levels = _rows(image.core_levels(regions))
    planes = Planes.of(image, regions)
    sides = _side_cues(image, regions, levels)
    table = np.array(list(sides.values()), np.float32)
    sizes = regions.sizes.astype(np.float32)
    # Regions of a micrograph stay uniform as they grow, and those of a photograph do not.
    spread = np.average(sides["spread"], weights=np.sqrt(sizes))
    whole = image.summary | {
        "image spread": float(spread),
        "image roughness": float(_log(np.sqrt(planes.usual_variance)) - np.log(image.noise)),
        "usual side": float(np.average(sides["side"], weights=np.sqrt(sizes))),
    }
    # The product of two histograms' square roots is their overlap (Bhattacharyya's coefficient).
    roots = image.histograms(regions).astype(np.float32)
    roots /= sizes[:, None, None]
    np.sqrt(roots, out=roots)
    for start in range(0, len(regions.first), _BATCH):
        batch = slice(start, start + _BATCH)
        ends = np.array([regions.first[batch], regions.second[batch]], np.intp)
        # The smaller region comes first.
        ends = np.where(np.less(*sizes[ends]), ends, ends[::-1])
        lengths = regions.lengths[batch].astype(np.float32)
        along = _rows(regions.borders[batch]) / lengths
        unlike = 1 - np.einsum("bqk,bqk->qb", *roots.take(ends, axis=0))
        apart = _differences(levels, ends)
        step = _lengths(apart)
        error = image.noise * np.sqrt(np.add(*1 / sizes[ends]))
        # Far from the origin, single precision would lose this small difference.
        squared, *place = regions.borders[batch, Along.PLACE_SQUARED :].T / lengths
        extents = (squared - sum(map(np.square, place))).astype(np.float32)
        spans = np.asarray(np.log(lengths) / (image.dimensions - 1), np.float32)
        perimeters = sides["perimeter"][ends[0]] * (image.dimensions - 1)
        yield {
            **{name: np.full_like(spans, value) for name, value in whole.items()},
            **planes.cues(ends, apart[0], image.noise),
            "length": spans,
            # A border that noise has drawn is long for its extent.
            "raggedness": spans - np.log1p(abs(extents)) / 2,
            "enclosure": np.exp(np.log(lengths) - perimeters),
            "odds": along[Along.ODDS],
            **{column.name.lower(): along[column] for column in _SHARES},
            **{column.name.lower(): _log(along[column]) for column in _STEPS},
            "slope": along[Along.LOG_SLOPE],
            "slope over noise": along[Along.LOG_SLOPE] - np.maximum(*sides["core slope"][ends]),
            "line": _signed(along[Along.DETAIL], image),
            "line's depth": _log(abs(along[Along.DETAIL])),
            "levels apart": _log(step),
            "significance": np.log1p(step / error),
            "smaller is lighter": _signed(apart[0], image),
            "colour apart": _log(_lengths(apart[1:])),
            "grain apart": abs(np.subtract(*sides["grain"][ends])),
            "extents apart": abs(np.subtract(*sides["extent"][ends])),
            "slopes unlike": unlike[0],
            "details unlike": unlike[1],
            "lightness unlike": unlike[2],
            "colour unlike": unlike[3:].sum(axis=0),
            **dict(zip(map("smaller {}".format, sides), table.take(ends[0], axis=1), strict=True)),
            **dict(zip(map("larger {}".format, sides), table.take(ends[1], axis=1), strict=True)),
        }


def as_table(cues: dict[str, Pixels]) -> Pixels:
    """Return a row for each border, and a column for each cue."""
    return np.array(list(cues.values()), np.float32).T


def _side_cues(image: Measures, regions: Regions, levels: Pixels) -> dict[str, Pixels]:
    sums = _rows(regions.sums[:, : len(Within)])
    sizes, cores = sums[Within.SIZE], sums[Within.CORE]
    perimeters = np.maximum(regions.around(regions.lengths), 1, dtype=np.float32)
    outlines = regions.around(regions.borders[:, Along.ON]).astype(np.float32)
    spreads = sums[Within.LEVELS_SQUARED] / cores - np.square(levels).sum(axis=0)
    return {
        "side": np.log(sizes) / image.dimensions,
        "share": np.sqrt(sizes / sizes.sum()),
        "perimeter": np.log(perimeters) / (image.dimensions - 1),
        "width": np.log(image.dimensions * sizes / perimeters),
        "outline": outlines / perimeters,
        "near": sums[Within.NEAR] / sizes,
        "extent": sums[Within.CORE_EXTENT] / cores,
        "growth": np.log(sizes) / image.dimensions - sums[Within.CORE_EXTENT] / cores,
        "slope": _log(sums[Within.SLOPE] / sizes),
        "core slope": _log(sums[Within.CORE_SLOPE] / cores),
        "grain": _log(sums[Within.CORE_GRAIN] / cores),
        "spread": _log(np.sqrt(abs(spreads))),
        "detail": _signed(sums[Within.DETAIL] / sizes, image),
        # A background has about the image's median colour.
        "unusual": _log(_lengths(levels - image.medians[:, None])),
    }


def _rows(columns: Floats) -> Pixels:
    """Turn columns into rows of single precision, on which NumPy is several times quicker."""
    return np.ascontiguousarray(columns.T, np.float32)


def _differences(rows: Pixels, ends: Offsets) -> Pixels:
    differences: Pixels = rows.take(ends[0], axis=1) - rows.take(ends[1], axis=1)
    return differences


def _lengths(rows: Pixels) -> Pixels:
    lengths: Pixels = np.sqrt(np.square(rows).sum(axis=0))
    return lengths


def _log(values: Pixels) -> Pixels:
    logarithms: Pixels = np.log(values + LEAST_NOISE)
    return logarithms


def _signed(values: Pixels, image: Measures) -> Pixels:
    """Return a signed logarithm against the noise."""
    signed: Pixels = np.arcsinh(values / image.floor)
    return signed
