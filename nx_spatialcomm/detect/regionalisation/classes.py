"""Classes that may recur in space, as the layers of a tissue do.

One cell says little about its layer, but its neighbourhood says much. So the classes are found on
averages over neighbourhoods, and their borders are then settled on the nodes' own features, under
the same energy as regions, with spread measured by the covariance within a class.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...core import checks, tasks
from ...core.arrays import Floats, Labels
from ...core.information import agreement
from ...core.partition import community_count
from ...potts.merging import Regions
from .factors import smoothed, spatial_factors
from .mixture import Mixture, classifications
from .model import Model, as_sums, perimeter
from .search import Search
from .stability import STEP, stable_step

#: Faint factors help to cancel the noise of the others, but too many let the mixture fit chance.
_FACTORS_PER_CLASS = 2
#: Starts of the mixture, for the answer and for each trial of a number of classes.
_STARTS, _TRIAL_STARTS = 64, 6
#: Many classes get fewer starts, which have about this many classes in all.
_STARTED_CLASSES = 400
#: A border right round a node costs this many variances: more than noise ever gains by it.
_SMOOTHING = 24
_REFINEMENTS = 2
#: Numbers of classes are tried this far past the best, up to a limit.
_TRIED_PAST, _MOST_CLASSES = 4, 24
#: Two searches for one number of classes agree this well, if those classes are really there.
_SEEDS_AGREE = 0.9
#: Where equal weights miss a rare class, they cut through noise instead. Free weights are taken if
#: they shorten the borders to this share.
_SHORTER = 0.5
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
    """Return `model.region_count` classes, or with no count, as many as stand."""
    gamma = _SMOOTHING / perimeter(nodes) if resolution is None else resolution
    search = _ClassSearch(model._replace(resolution=gamma), nodes, values, seed)
    if model.region_count is not None:
        checks.within_limit("feature values", model.region_count * len(values), "so many classes")
        return search.best(model.region_count).labels
    ladder = search.ladder()
    return ladder[stable_step(ladder, nodes, values, search.patterned)]


class _ClassSearch:
    def __init__(self, model: Model, nodes: Regions, values: Floats, seed: int) -> None:
        self.model, self.nodes, self.rng = model, nodes, np.random.default_rng(seed)
        factors, correlations, patterned = spatial_factors(nodes, values)
        self.patterned, self.own, self.smooth = patterned > 0, factors, factors
        if patterned and model.resolution:
            kept = max(patterned, _FACTORS_PER_CLASS * (model.region_count or 0))
            self.own, shares = factors[:, :kept], correlations[:kept].clip(0.01, 0.99)
            # The mixture is blind to units, but its starts are best by signal over noise.
            smooth = smoothed(nodes, self.own, self.rng)
            self.smooth = smooth * np.sqrt(shares / (1 - shares))

    def best(self, count: int, trial: bool = False) -> _Classes:
        """Return classes that are expected to be of one size, unless a rare one is far better."""
        gamma = self.model.resolution
        starts = min(_TRIAL_STARTS if trial else _STARTS, _STARTED_CLASSES // count + 1)
        mixed = classifications(self.smooth, count, starts, self.rng)
        equal, free = found = [self._refined(labels) for labels in mixed]
        chosen = int(
            free.energy(gamma) < equal.energy(gamma) and free.border < _SHORTER * equal.border
        )
        whole = None if trial else self._whole(mixed[chosen])
        return found[chosen] if whole is None else self._refined(whole)

    def _whole(self, labels: Labels) -> Labels | None:
        """Return classes that are each in one piece, if they fit nearly as well as `labels`.

        Otherwise scattered clumps of one kind of cell would take the place of a faint layer.
        """
        count, smooth = community_count(labels), self.smooth
        if smooth is self.own or count < 2:
            return None
        mixture = Mixture.of_labels(smooth, labels, count)
        model, nodes = self._whitened(mixture, smooth)
        whole = Search(model._replace(region_count=count), self._seed()).best(nodes)
        if community_count(whole) > count:  # the sample has more islands than classes
            return None
        loss = Mixture.of_labels(smooth, whole, count).log_volume - mixture.log_volume
        # What the faintest class is worth: the least rise in log-volume if it joined another.
        first, second = np.array(np.triu_indices(count, 1), np.int32)
        costs = model.merge_costs(Regions(nodes.totals(labels), first, second, np.empty(0)))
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

        ladder: list[Labels] = []
        coarsest: list[Labels] = []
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
            model = model._replace(resolution=gamma, region_count=count, connected=False)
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
