"""A mixture of Gaussians with one covariance, fitted by EM from several starts.

With one covariance for all, a direction in which nodes vary within every class counts for little.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import ONES, Floats, Labels

#: The rows that a mixture is fitted to, at most. Means and one covariance need no more.
_FITTED_ROWS = 5000
_KMEANS_ROUNDS, _MOST_ROUNDS, _SETTLED = 5, 40, 1e-4
#: Added to the covariance of features whose own is about 1, so that clean data has one too.
_RIDGE = 1e-5


class Mixture(NamedTuple):
    #: A row for each class.
    means: Floats
    covariance: Floats
    #: The size that each class is expected to have, over the mean size.
    weights: Floats = ONES

    @classmethod
    def of(cls, values: Floats, shares: Floats) -> "Mixture":
        """Fit the classes, each of which has a row of `shares`: how far each node belongs to it."""
        sizes = shares.sum(axis=1) + 1e-9
        means = shares @ values / sizes[:, None]
        within = (values.T @ values - means.T * sizes @ means) / len(values)
        return cls(means, within + _RIDGE * np.eye(len(within)))

    @classmethod
    def of_labels(cls, values: Floats, labels: Labels, count: int) -> "Mixture":
        return cls.of(values, (labels == np.arange(count)[:, None]).astype(float))

    def scores(self, values: Floats) -> Floats:
        """Return each class's log-likelihood of each node, but for a term that they share."""
        slopes = np.linalg.solve(self.covariance, self.means.T).T
        offsets = np.log(self.weights) - (slopes * self.means).sum(axis=1) / 2
        scores: Floats = slopes @ values.T + offsets[:, None]
        return scores

    def whitened(self, values: Floats) -> Floats:
        """Return the values in units of the spread within a class."""
        return np.linalg.solve(np.linalg.cholesky(self.covariance), values.T).T.astype(float)

    @property
    def log_volume(self) -> float:
        return float(np.linalg.slogdet(self.covariance)[1]) / 2


def classifications(
    values: Floats, count: int, starts: int, rng: np.random.Generator
) -> list[Labels]:
    """Return each row's class in the likeliest mixture of equal weights, and of free ones.

    Free weights let a few odd nodes claim a class, and equal ones may miss a class that is rare.
    """
    rows = values[rng.permutation(len(values))[:_FITTED_ROWS]]
    seeds = [_kmeans(rows, count, rng) for _ in range(starts)]
    fits = (
        [_fit(rows, labels, count, free=False) for labels in seeds],
        [_fit(rows, labels, count, free=True) for labels in seeds[: starts // 4 + 1]],
    )
    return [_assigned(max(found, key=lambda fit: fit[0])[1].scores(values)) for found in fits]


def _assigned(scores: Floats) -> Labels:
    """Give each node its likeliest class, but leave no class empty."""
    count = len(scores)
    labels: Labels = scores.argmax(axis=0).astype(np.int32)
    for empty in np.flatnonzero(np.bincount(labels, minlength=count) == 0):
        has_company = np.bincount(labels)[labels] > 1
        labels[np.where(has_company, scores[empty] - scores.max(axis=0), -np.inf).argmax()] = empty
    return labels


def _kmeans(values: Floats, count: int, rng: np.random.Generator) -> Labels:
    """Return a start: a few rounds of Lloyd's method from the seeds of k-means++."""
    means, nearest = np.empty((count, values.shape[1])), np.full(len(values), 1e100)
    for mean in means:
        mean[:] = values[np.searchsorted(nearest.cumsum(), rng.random() * nearest.sum())]
        nearest = np.minimum(nearest, ((values - mean) ** 2).sum(axis=1))
    for _ in range(_KMEANS_ROUNDS):
        labels = Mixture(means, np.eye(values.shape[1])).scores(values).argmax(axis=0)
        means = Mixture.of_labels(values, labels, count).means
    return np.asarray(labels, np.int32)


def _fit(values: Floats, labels: Labels, count: int, free: bool) -> tuple[float, Mixture]:
    """Return the mean log-likelihood, but for a constant, and the mixture."""
    mixture, likelihood = Mixture.of_labels(values, labels, count), -np.inf
    moments = values.T @ values / len(values)
    for _ in range(_MOST_ROUNDS):
        scores = mixture.scores(values)
        top = scores.max(axis=0)
        shares = np.exp((scores - top).clip(-50))  # far smaller numbers are slow
        total = shares.sum(axis=0)
        shared = mixture.log_volume + np.linalg.solve(mixture.covariance, moments).trace() / 2
        before, likelihood = likelihood, float((top + np.log(total)).mean() - shared)
        if likelihood - before < _SETTLED:
            break
        shares /= total
        mixture = Mixture.of(values, shares)
        if free:
            mixture = mixture._replace(weights=count * shares.mean(axis=1))
    return likelihood, mixture
