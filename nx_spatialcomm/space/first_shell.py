"""The first shell of neighbours, with no cutoff to choose."""

import numpy as np
from scipy.special import gammaincinv

from ..core.arrays import Floats
from .geometry import Box
from .nearest import nearest_neighbours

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
    # The same scattered rows on every call. A stride could beat with a lattice.
    rows = np.random.default_rng(0).choice(count, min(_SAMPLE, count), replace=False)
    others, distances = nearest_neighbours(positions, k, box, rows.astype(np.int32), workers)
    if not np.median(distances[:, 0]):
        i = np.argmin(distances[:, 0])
        raise ValueError(
            f"most particles coincide with another, as rows {rows[i]} and {others[i, 0]} do at "
            f"{positions[rows[i]].tolist()}: remove the repeats"
        )
    least = 1e-9 * np.median(distances)
    if excess is not None:
        distances = np.sort(distances - excess[rows, None] - excess[others])
    distances = np.maximum(distances, least)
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
