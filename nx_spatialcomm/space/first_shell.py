"""Neighbours with no cutoff to choose: the k nearest, and the first shell."""

import numpy as np
from scipy.special import gammaincinv

from ..core import checks
from ..core.arrays import Floats, Nodes
from .geometry import Box
from .neighbours import Pairs, neighbours_of

_SAMPLE = 1500
#: For 2D and 3D: the neighbours in close packing, and the most that a first shell can hold.
_CLOSE_PACKED = {2: 6, 3: 12}
_LARGEST_SHELL = {2: 6, 3: 16}
#: For each quantile of the distances, how many times as wide as in an ideal gas a gap must be to
#: end a shell. The low ones are noisier, but see a dense phase that holds few of the particles.
_CLEAR_GAP = {0.5: 1.3, 0.2: 1.8, 0.05: 2.5}
#: A lower quantile is preferred only if its gap is so many times better.
_BETTER = 2.0
#: The first gap that scores this share of the best ends the shell.
_RIVAL = 0.5


def nearest(
    positions: Floats, k: int, which: Nodes, box: Box | None, workers: int | None = None
) -> Pairs:
    """Pair each of `which`, as `first`, with its `k` nearest others. There must be that many."""
    checks.within_limit("pairs", k * len(which), f"k={k}")
    found = []
    cutoff = _distance_to_hold(k, positions)
    while len(which):
        pairs = neighbours_of(positions, which, cutoff, box, workers)
        pairs = pairs.take(np.lexsort((pairs.second, pairs.distances, pairs.first)))
        counts = np.bincount(pairs.first, minlength=len(positions))
        ranks = np.arange(len(pairs.first)) - (np.cumsum(counts) - counts)[pairs.first]
        found.append(pairs.take((ranks < k) & (counts[pairs.first] >= k)))
        which = which[counts[which] < k]
        # Few that still look can afford to look far, and an outlier may have to.
        cutoff *= 1.3 if len(which) > 100 else 4 if box is None else 2
    return Pairs.join(found)


def first_shell(
    positions: Floats, radii: Floats | None, box: Box | None, workers: int | None = None
) -> Floats | float:
    """Return the reach, for `neighbour_pairs`, that ends in the gap after the first shell.

    It is half a cutoff. With mixed radii, distances count from surface to surface, and each
    particle has its own.
    """
    if len(positions) < 2:
        return 0.0
    if radii is None or radii.min() == radii.max():
        return shell_cutoff(positions, box, workers) / 2
    excess = radii - np.median(radii)
    reaches: Floats = np.maximum(shell_cutoff(positions, box, workers, excess) / 2 + excess, 0)
    return reaches


def shell_cutoff(
    positions: Floats, box: Box | None, workers: int | None = None, excess: Floats | None = None
) -> float:
    """Return the middle of the widest gap between the distances to successive neighbours.

    `excess` is how much each particle's radius exceeds the typical one.
    """
    count, dimensions = positions.shape
    k = min(_LARGEST_SHELL[dimensions] + 1, count - 1)
    if k < 1:
        return 0.0
    pairs = nearest(positions, k, _sample(count, _SAMPLE), box, workers)
    distances = pairs.distances.reshape(-1, k)
    if not np.median(distances[:, 0]):
        i = np.argmin(pairs.distances)
        raise ValueError(
            f"most particles coincide with another, as rows {pairs.first[i]} and "
            f"{pairs.second[i]} do at {positions[pairs.first[i]].tolist()}: remove the repeats"
        )
    if excess is not None:
        distances = np.sort(distances - (excess[pairs.first] + excess[pairs.second]).reshape(-1, k))
    distances = np.maximum(distances, 1e-9 * np.median(pairs.distances))
    best, cutoff = 0.0, None
    for quantile in _CLEAR_GAP:
        profile = np.quantile(distances, quantile, axis=0, method="lower")
        scores = _gap_scores(profile, quantile, dimensions)
        if scores.max(initial=0) > _BETTER * best:
            best = scores.max()
            # Where most particles are at a surface, the second shell's gap may score higher.
            peaks = (scores >= _RIVAL * best) & (scores >= np.append(scores[1:], 0))
            cutoff = profile[peaks.argmax() :][:2].mean()
    if cutoff is None:  # a gas, or a handful of particles
        last = min(_CLOSE_PACKED[dimensions], k) - 1
        cutoff = 1.02 * np.median(distances[:, last : last + 2], axis=0).mean()
    return float(cutoff)


def packing_distance(positions: Floats, box: Box | None) -> float:
    """Return the usual distance within which a particle has the neighbours of close packing."""
    count, dimensions = positions.shape
    if (k := min(_CLOSE_PACKED[dimensions], count - 1)) < 1:
        return 1.0
    distances = nearest(positions, k, _sample(count, _SAMPLE), box).distances
    return float(np.median(distances[k - 1 :: k])) or 1.0


def _gap_scores(profile: Floats, quantile: float, dimensions: int) -> Floats:
    """Score the gap after each neighbour, given that `quantile` of the distance to each."""
    ranks = np.arange(1, len(profile) + 1)
    in_gas = np.diff(np.log(gammaincinv(ranks, quantile))) / dimensions
    contrasts = np.diff(np.log(profile)) / in_gas
    # A few coincident particles are no shell.
    clear = (contrasts > _CLEAR_GAP[quantile]) & (profile[:-1] > 1e-6 * profile[-1])
    # Undivided, the contrast would favour the later shells of a crystal.
    scores: Floats = clear * (contrasts - 1) / np.sqrt(ranks[:-1])
    return scores


def _sample(count: int, size: int) -> Nodes:
    """Return the same scattered rows on every call. A stride could beat with a lattice."""
    return np.random.default_rng(0).choice(count, min(size, count), replace=False).astype(np.int32)


def _distance_to_hold(k: int, positions: Floats) -> float:
    """Estimate, from a thinned sample, a distance within which dense parts have `k` neighbours."""
    count, dimensions = positions.shape
    points = positions[_sample(count, 1000)]
    distances = np.linalg.norm(points[:50, None] - points, axis=-1)
    rank = min(4, len(points) - 1)
    typical = np.quantile(np.partition(distances, rank)[:, rank], 0.3) or distances.max() or 1.0
    return float(1.2 * typical * (k / rank * len(points) / count) ** (1 / dimensions))
