"""Search for connected regions: merge to ever coarser graphs, and anneal each on the way back.

A move on a coarse graph shifts a whole patch of nodes, which single moves could not. Where the
graph is small enough the search starts again several times, and crosses each result with the best.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Flags, Floats, Labels
from ...core.partition import common_refinement, community_count
from ...potts.merging import Regions, merge_in_rounds
from .model import Model

#: Each graph has this many times fewer nodes than the one before.
_SHRINK = 2.5
#: A round merges across the cheapest borders, at most this many for each region. The last merges
#: decide most, so they go this many times more slowly.
_BORDERS_PER_REGION, _SLOWER = 0.5, 4
#: Temperatures, over the median cost of a merge, and the sweeps over which they fall.
_WARM, _COOLEST, _HOTTEST, _SWEEPS = 0.5, 0.2, 2.0, 20
#: Fresh starts are made on a graph of at most this many nodes. They visit this many in all.
_RESTARTED, _VISITS, _MOST_RESTARTS = 4000, 24_000, 24
#: The standard deviation of the logarithm of the factor by which a fresh start blurs each cost.
_BLUR = 0.3


class _Solution(NamedTuple):
    energy: tuple[float, float]
    labels: Labels


class Search:
    """One seeded search of a model."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model, self.rng = model, np.random.default_rng(seed)

    def best(self, nodes: Regions) -> Labels:
        """Return the lowest partition found."""
        if len(nodes.sums) > _RESTARTED and (coarser := self._coarsened(nodes, None, 0)):
            return self.improved(nodes, self.best(coarser[0])[coarser[1]])

        def solution(within: Labels | None, blur: float) -> _Solution:
            heat = _COOLEST * (_HOTTEST / _COOLEST) ** self.rng.random() if blur else _WARM
            labels = self._cycle(nodes, within, blur, heat)
            return _Solution(self.model.energy(nodes.merged(labels)), labels)

        best = solution(None, 0)
        # Beyond a few dozen features, a visit takes time in proportion to them.
        visits = len(nodes.sums) * (1 + self.model.width // 32)
        for _ in range(min(_VISITS // visits, _MOST_RESTARTS)):
            fresh = solution(None, _BLUR)
            crossed = solution(common_refinement(best.labels, fresh.labels), _BLUR)
            best = min(best, fresh, crossed, key=lambda found: found.energy)
        return best.labels

    def draft(self, nodes: Regions) -> Labels:
        """Return the result of one start."""
        return self._cycle(nodes, None, 0, _WARM)

    def improved(self, nodes: Regions, labels: Labels) -> Labels:
        """Return a local minimum near `labels`."""
        return self._settled(nodes, labels, _WARM)

    def _merged(self, regions: Regions, blur: float = 0) -> tuple[Regions, Labels]:
        """Merge to the model's count, or else for as long as that gains or a region is small."""
        return self._merge(regions, self.model.region_count or 1, blur, last=True)

    def _cycle(self, nodes: Regions, within: Labels | None, blur: float, heat: float) -> Labels:
        """Solve a coarser graph, whose nodes each lie `within` one label, and refine the result."""
        if (coarser := self._coarsened(nodes, within, blur)) is None:
            return self._settled(nodes, self._merged(nodes, blur)[1], heat)
        coarse, parents = coarser
        if within is not None:
            within = within[np.unique(parents, return_index=True)[1]]
        return self._settled(nodes, self._cycle(coarse, within, blur, heat)[parents], heat)

    def _coarsened(
        self, nodes: Regions, within: Labels | None, blur: float
    ) -> tuple[Regions, Labels] | None:
        count = max(int(len(nodes.sums) / _SHRINK), 2 * (self.model.region_count or 1))
        if within is None:
            coarse, parents = self._merge(nodes, count, blur, last=False)
        else:
            inside = within[nodes.first] == within[nodes.second]
            parted = Regions(nodes.sums, *(column[inside] for column in nodes[1:]))
            parents = self._merge(parted, count, blur, last=False)[1]
            coarse = nodes.merged(parents)
        return (coarse, parents) if len(coarse.sums) < len(parents) else None

    def _settled(self, nodes: Regions, labels: Labels, heat: float) -> Labels:
        """Anneal. With no fixed count, go on until neither a merge nor a move gains."""
        model = self.model
        if not len(nodes.first):
            return labels
        temperature = heat * float(np.median(model.merge_costs(nodes)))
        labels = model.anneal(nodes, labels, temperature, _SWEEPS, self._seed())
        while model.region_count is None:
            groups = self._merged(nodes.merged(labels))[1]
            if community_count(groups) == len(groups):
                break
            labels = model.anneal(nodes, groups[labels], 0, 0, self._seed())
        return labels

    def _merge(
        self, regions: Regions, count: int, blur: float, last: bool
    ) -> tuple[Regions, Labels]:
        def affinities(regions: Regions, _: None) -> Floats:
            # Each border that attracts takes one region away at most, so `count` is never passed.
            surplus, pulls = len(regions.sums) - count, np.zeros(len(regions.first))
            if surplus <= 0:
                return pulls
            wanted = min(surplus, int(_BORDERS_PER_REGION * len(regions.sums)))
            wanted = wanted // _SLOWER + 1 if last else wanted
            costs, allowed = self._costs(regions, last)
            chosen = np.flatnonzero(allowed)
            if blur:
                costs *= self.rng.lognormal(0, blur, len(costs))
            if wanted < len(chosen):
                chosen = chosen[np.argpartition(costs[chosen], wanted)[:wanted]]
            pulls[chosen] = 1 / (self.model.variance + costs[chosen])
            return pulls

        return merge_in_rounds(regions, affinities, [None], self._seed())

    def _costs(self, regions: Regions, last: bool) -> tuple[Floats, Flags]:
        """Return the cost of merging across each border, and whether that is allowed."""
        model = self.model
        costs, allowed = model.merge_costs(regions), np.ones(len(regions.first), bool)
        if model.region_count is None:
            costs /= regions.lengths  # the γ at which the merge begins to gain
            allowed = costs < model.resolution
        if model.min_size:
            lacking = model.shortfalls(regions.sums)
            lacking = np.maximum(lacking[regions.first], lacking[regions.second])
            # Otherwise outliers would hold out to the end, and the large regions merge meanwhile.
            costs *= 1 - lacking
            if last and lacking.any():
                allowed = lacking > 0
        return costs, allowed

    def _seed(self) -> int:
        return int(self.rng.integers(2**63))
