"""The patterns in space that features hold, and their averages over neighbourhoods."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from ...core.arrays import Floats
from ...potts.merging import Regions

#: More features than this are first cut down to their leading principal components.
_MOST_COMPONENTS = 50
_MOST_AVERAGINGS = 16
#: Random signs that measure a node's weight in its own average, to about 1%, and the most for each.
_SIGNS, _MOST_PROBES = 200_000, 200


def spatial_factors(nodes: Regions, values: Floats) -> tuple[Floats, Floats, int]:
    """Return uncorrelated blends of the features, smoothest in space first; the correlation of each
    between neighbours; and how many of them are smoother than chance.

    These are the maximum autocorrelation factors of Switzer and Green (1984).
    """
    links = _links(nodes)
    white = _principal_components(_filled(links, values))
    total = float(links.sum()) or 1.0
    correlations, blends = np.linalg.eigh(white.T @ (links @ white) / total)
    # The edge of Wigner's semicircle, which holds those of unrelated nodes, and a margin.
    chance = (2 * np.sqrt(white.shape[1]) + 3) * np.linalg.norm(links.data) / total
    return white @ blends[:, ::-1], correlations[::-1], int(np.count_nonzero(correlations > chance))


def _links(nodes: Regions) -> sparse.csr_array:
    shape = len(nodes.sums), len(nodes.sums)
    upper = sparse.coo_array((nodes.lengths, (nodes.first, nodes.second)), shape)
    return sparse.csr_array(upper + upper.T)


def _averaging(nodes: Regions) -> sparse.csr_array:
    """Return the matrix that averages each node with its neighbours."""
    links = _links(nodes)
    own = sparse.diags_array(np.full(len(nodes.sums), nodes.lengths.mean() if links.nnz else 1))
    both = links + own
    return sparse.csr_array(sparse.diags_array(1 / both.sum(axis=1)) @ both)


def _filled(links: sparse.csr_array, values: Floats) -> Floats:
    """Give each missing value the mean of the nearest known ones, or on an island of none, 0."""
    missing = np.isnan(values)
    values = np.where(missing, 0, values)
    while len(rows := np.flatnonzero(missing.any(axis=1))):
        weights = links[rows] @ (~missing).astype(float)
        if not (reached := missing[rows] & (weights > 0)).any():
            break
        values[rows] += np.divide(links[rows] @ values, weights, out=0 * weights, where=reached)
        missing[rows] &= ~reached
    return values


def _principal_components(values: Floats) -> Floats:
    """Return the leading principal components, each with a variance of 1."""
    centred = values - values.mean(axis=0)
    if min(centred.shape) > 2 * _MOST_COMPONENTS:
        centred = centred @ svds(centred, _MOST_COMPONENTS, tol=1e-3, rng=0)[2].T
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[-_MOST_COMPONENTS:]
    components: Floats = centred @ (axes[:, kept] / np.sqrt(variances[kept]))
    return components


def smoothed(nodes: Regions, values: Floats, rng: np.random.Generator) -> Floats:
    """Average again and again, while that predicts a node within two standard errors of the best.

    That is by generalised cross-validation, with Hutchinson's estimate of a node's weight in its
    own average.
    """
    average = _averaging(nodes)
    probes = rng.choice([-1.0, 1.0], (len(values), min(_SIGNS // len(values) + 1, _MOST_PROBES)))
    smooth, echoes, least = values, probes, np.full(len(values), np.inf)
    for _ in range(_MOST_AVERAGINGS):
        before, smooth, echoes = smooth, average @ smooth, average @ echoes
        errors = ((values - smooth) ** 2).sum(axis=1) / max(1 - (echoes * probes).mean(), 1e-9) ** 2
        if errors.mean() < least.mean():
            least = errors
        elif (rise := errors - least).mean() >= 2 * rise.std() / np.sqrt(len(rise)):
            return before
    return smooth
