"""Warn where another seed would give other grains."""

import numpy as np
from scipy.sparse import coo_array

from ...core import alerts, tasks
from ...core.arrays import Floats, Labels
from ...scan.result import UnstablePartitionWarning
from .domains import Domains
from .search import find_grains

#: There is no doubt if this share of the grains' ordered particles are of their own patches, rather
#: than of dissolved ones, which go to whichever neighbour comes first.
_SURE = 0.65
#: Of a larger sample, only a ball of so many particles is searched again.
_SEARCHED_AGAIN = 12_000
#: Boundaries alone move a few percent of the particles from one seed to the next.
_STABLE = 0.15


def warn_if_seeds_differ(
    found: Domains, points: Floats, min_angle: float, min_size: int | None, seed: int
) -> None:
    """Where there is doubt, search again with another seed, and warn if the grains differ."""
    field, grains = found.field, found.labels
    inside = np.flatnonzero(field.ordered & (grains >= 0))
    if found.sums[:, 0].sum() >= _SURE * len(inside):
        return
    part, compared = field, np.ones(len(grains), bool)
    if len(grains) > _SEARCHED_AGAIN:
        offsets = points - points[field.places[inside[len(inside) // 2]]]
        distances = np.einsum("ij,ij->i", offsets, offsets)[field.places]
        rows = np.sort(np.argpartition(distances, _SEARCHED_AGAIN)[:_SEARCHED_AGAIN])
        # The ball's surface cuts grains to slivers, so only its inner half is compared.
        part, compared = field.take(rows), distances[rows] <= np.median(distances[rows])
        grains = grains[rows]
    again = find_grains(part, min_angle, min_size, tasks.child_seed(seed, 1), len(field.places))
    changed = _share_changed(grains[compared], again.labels[compared])
    if changed > _STABLE:
        alerts.warn(
            f"a second search put {changed:.0%} of the particles in other grains, so another seed "
            "gives other grains. Small, faulted or very hot crystals do this: minimise the energy "
            "or average the positions over time first, or raise min_size.",
            UnstablePartitionWarning,
        )


def _share_changed(a: Labels, b: Labels) -> float:
    """Return the share of particles outside the largest overlap of their grain, from the side of
    either partition that makes it more."""
    overlaps = coo_array((np.ones(len(a)), (a + 1, b + 1))).tocsr()
    return float(1 - min(overlaps.max(axis=axis).sum() for axis in (0, 1)) / len(a))
