"""Classes that may recur in space, as the layers of a tissue do.

One cell says little about its layer, but its neighbourhood says much. So the classes are found on
averages over neighbourhoods, and their borders are then settled on the nodes' own features, under
the same energy as regions, with spread measured by the covariance within a class.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from ...core import checks, tasks
from ...core.arrays import Floats, Labels
from ...core.information import agreement
from ...core.partition import community_count
from ...potts.merging import Regions
from .mixture import Mixture, classifications
from .model import Model, as_sums, perimeter
from .search import Search
from .stability import STEP, stable_step

#: More features than this are first cut down to their leading principal components.
_MOST_COMPONENTS = 50
#: Faint factors help to cancel the noise of the others, but too many let the mixture fit chance.
_FACTORS_PER_CLASS = 2
_MOST_AVERAGINGS, _PROBES = 16, 4
#: Starts of the mixture, for the answer and for each trial of a number of classes.
_STARTS, _TRIAL_STARTS = 32, 6
#: Many classes get fewer starts, which have about this many classes in all.
_STARTED_CLASSES = 400
#: A border right round a node costs this many variances: more than noise ever gains by it.
_SMOOTHING = 24
_REFINEMENTS = 2
#: Numbers of classes are tried this far past the best, up to a limit.
_TRIED_PAST, _MOST_CLASSES = 4, 24
#: Two searches for one number of classes agree this well, if those classes are really there.
_SEEDS_AGREE = 0.9
#: Free weights must gain this share of the cost of all borders. Less can come from a few odd nodes.
_CLEAR_GAIN = 0.5
#: Classes in one piece fit nearly as well if they lose less than this share of the faintest one.
_NEARLY = 0.35


class _Classes(NamedTuple):
    labels: Labels
    #: What the classes lack of the least size, which counts before all else.
    shortfall: float
    #: Twice the negative log-likelihood of the features, but for a constant.
    spread: float
    border: float

    def energy(self, resolution: float) -> tuple[float, float]:
        return self.shortfall, self.spread + resolution * self.border


def find_classes(
    model: Model, nodes: Regions, values: Floats, resolution: float | None, seed: int
) -> Labels:
    """Return `model.count` classes, or with no count, as many as stand."""
    gamma = _SMOOTHING / perimeter(nodes) if resolution is None else resolution
    search = _ClassSearch(model._replace(resolution=gamma), nodes, values, seed)
    if model.count is not None:
        checks.within_limit("feature values", model.count * len(values), "so many classes")
        return search.best(model.count).labels
    ladder = search.ladder()
    return ladder[stable_step(ladder, nodes, values, search.patterned)]


class _ClassSearch:
    def __init__(self, model: Model, nodes: Regions, values: Floats, seed: int) -> None:
        self.model, self.nodes, self.rng = model, nodes, np.random.default_rng(seed)
        factors, correlations, patterned = _spatial_factors(nodes, values)
        self.patterned, self.own, self.smooth = patterned > 0, factors, factors
        if patterned and model.resolution:
            kept = max(patterned, _FACTORS_PER_CLASS * (model.count or 0))
            self.own, shares = factors[:, :kept], correlations[:kept].clip(0.01, 0.99)
            # The mixture is blind to units, but its starts are best by signal over noise.
            smooth = _smoothed(_averaging(nodes), self.own, self.rng)
            self.smooth = smooth * np.sqrt(shares / (1 - shares))

    def best(self, count: int, trial: bool = False) -> _Classes:
        """Return classes that are expected to be of one size, unless a rare one is far better."""
        gamma = self.model.resolution
        starts = min(_TRIAL_STARTS if trial else _STARTS, _STARTED_CLASSES // count + 1)
        mixed = classifications(self.smooth, count, starts, self.rng)
        equal, free = map(self._refined, mixed)
        if free.energy(gamma) < equal.energy(gamma * (1 - _CLEAR_GAIN)):
            return free
        whole = None if trial else self._whole(mixed[0])
        return equal if whole is None else self._refined(whole)

    def _whole(self, labels: Labels) -> Labels | None:
        """Return classes that are each in one piece, if they fit nearly as well as `labels`.

        Otherwise scattered clumps of one kind of cell would take the place of a faint layer.
        """
        count, smooth = community_count(labels), self.smooth
        if smooth is self.own or count < 2:
            return None
        mixture = Mixture.of_labels(smooth, labels, count)
        model, nodes = self._whitened(mixture, smooth)
        whole = Search(model._replace(count=count), self._seed()).best(nodes)
        if community_count(whole) > count:  # the sample has more islands than classes
            return None
        loss = Mixture.of_labels(smooth, whole, count).log_volume - mixture.log_volume
        # What the faintest class is worth: the least rise in log-volume if it joined another.
        pairs = np.array(np.triu_indices(count, 1), np.int32)
        costs = model.merge_costs(Regions(nodes.totals(labels), *pairs, np.empty(0)))
        return whole if loss < _NEARLY * np.log1p(costs.min() / len(labels)) / 2 else None

    def ladder(self) -> list[Labels]:
        """Return the best classes at each γ, from where seeds agree until no border is left."""
        count, width = self.own.shape
        trials = [self._scored(np.zeros(count, np.int32))]

        def best_count(gamma: float) -> int:
            # Each class has a mean to fit, which Schwarz's criterion charges for.
            charge = width * np.log(count)
            energies = [
                t._replace(spread=t.spread + charge * k).energy(gamma) for k, t in enumerate(trials)
            ]
            return energies.index(min(energies)) + 1

        usual = _SMOOTHING / perimeter(self.nodes)
        gamma = float(np.clip(self.model.resolution, usual / 100, usual / 2))
        while len(trials) < min(best_count(gamma) + _TRIED_PAST, _MOST_CLASSES, count):
            trials.append(self.best(len(trials) + 1, trial=True))

        @cache
        def repeats(count: int) -> bool:
            both = trials[count - 1], self.best(count)
            trials[count - 1] = min(both, key=lambda found: found.energy(self.model.resolution))
            return agreement(both[0].labels, both[1].labels) >= _SEEDS_AGREE

        ladder, coarsest = [], []
        while trials[(found := best_count(gamma)) - 1].border:
            if ladder or repeats(found):
                ladder.append(trials[found - 1].labels)
            coarsest, gamma = [trials[found - 1].labels], gamma * STEP
        return [*(ladder or coarsest), trials[found - 1].labels]

    def _refined(self, labels: Labels) -> _Classes:
        """Move single nodes downhill, with spread in units of the covariance within a class."""
        count, gamma = community_count(labels), self.model.resolution
        for _ in range(_REFINEMENTS):
            model, nodes = self._whitened(Mixture.of_labels(self.own, labels, count), self.own)
            model = model._replace(resolution=gamma, count=count, connected=False)
            labels = model.anneal(nodes, labels, 0, 0, self._seed())
        return self._scored(labels)

    def _whitened(self, mixture: Mixture, values: Floats) -> tuple[Model, Regions]:
        white = mixture.whitened(values)
        white -= white.mean(axis=0)
        nodes = self.nodes._replace(sums=as_sums(white, self.nodes.sums[:, 1]))
        return Model.of(white)._replace(min_size=self.model.min_size), nodes

    def _seed(self) -> int:
        return tasks.root_seed(self.rng)

    def _scored(self, labels: Labels) -> _Classes:
        nodes = self.nodes
        mixture = Mixture.of_labels(self.own, labels, community_count(labels))
        return _Classes(
            labels,
            float(self.model.shortfalls(nodes.totals(labels)).sum()),
            2 * len(labels) * mixture.log_volume,
            float(nodes.lengths @ (labels[nodes.first] != labels[nodes.second])),
        )


def _spatial_factors(nodes: Regions, values: Floats) -> tuple[Floats, Floats, int]:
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


def _smoothed(average: sparse.csr_array, values: Floats, rng: np.random.Generator) -> Floats:
    """Average again and again, while that predicts a node within two standard errors of the best.

    That is by generalised cross-validation, with Hutchinson's estimate of a node's weight in its
    own average.
    """
    probes = rng.choice([-1.0, 1.0], (len(values), _PROBES))
    smooth, echoes, least = values, probes, np.full(len(values), np.inf)
    for _ in range(_MOST_AVERAGINGS):
        before, smooth, echoes = smooth, average @ smooth, average @ echoes
        errors = ((values - smooth) ** 2).sum(axis=1) / max(1 - (echoes * probes).mean(), 1e-9) ** 2
        if errors.mean() < least.mean():
            least = errors
        elif (rise := errors - least).mean() >= 2 * rise.std() / np.sqrt(len(rise)):
            return before
    return smooth
