"""The piecewise-constant Potts model: its energy, and its single moves.

E = Σ_regions Σ_nodes |x − mean|² + γ Σ_borders length
"""

from typing import NamedTuple

import numpy as np

from ..._kernels.spread import Moves, merge_costs
from ..._kernels.team import Team
from ...core import tasks
from ...core.arrays import Floats, Labels, Nodes
from ...core.graph import Edges, from_edges
from ...core.partition import largest_first
from ...potts.merging import Regions

#: A hot node may leave a region if its neighbours there meet again within this many nodes. That
#: is enough to go round it. The last, cold sweeps share a longer search between all nodes.
_NEAR, _COLD_SEARCH = 24, 1_000_000
#: Annealing cools by this factor, and then takes at most this many sweeps to settle.
_COOLING, _COLD_SWEEPS = 20, 50
#: One annealing may found as many regions as there are, and this many more.
_SPARE = 100
#: Gains below this share of a node's mean spread are rounding.
_ROUNDING = 1e-10


def as_sums(values: Floats, sizes: Floats) -> Floats:
    """Return for each node the row of sums that the kernel reads. NaN is a missing value."""
    known = ~np.isnan(values)
    columns = [values] if known.all() else [np.where(known, values, 0), known]
    return np.ascontiguousarray(np.column_stack([np.ones(len(values)), sizes, *columns]))


def region_means(column: Floats, labels: Labels) -> Floats:
    """Return for each node the mean of the known values in its region."""
    known = ~np.isnan(column)
    means = np.bincount(labels, np.where(known, column, 0)) / np.bincount(labels, known).clip(1)
    return np.asarray(means[labels], np.float64)


def explained_share(values: Floats, labels: Labels) -> float:
    """Return the share of the variance of centred features that their regions' means explain."""
    left = sum(np.nansum((column - region_means(column, labels)) ** 2) for column in values.T)
    return float(1 - left / (np.nansum(values**2) or 1))


def perimeter(nodes: Regions) -> float:
    """Return the mean length of the border round a node, or 1 if there are no borders."""
    return 2 * float(nodes.lengths.sum()) / len(nodes.sums) or 1.0


def semivariance(values: Floats, first: Nodes, second: Nodes) -> float:
    """Return half the mean squared difference of a feature between neighbours: its noise."""
    squares, count = 0.0, 0
    for column in values.T:  # one at a time, to spare memory
        steps = column[first] - column[second]
        steps = steps[~np.isnan(steps)]
        squares, count = squares + float(steps @ steps), count + len(steps)
    return squares / max(2 * count, 1)


class Model(NamedTuple):
    """The energy, and what the regions must satisfy."""

    #: The number of features.
    width: int
    #: The spread of all nodes as one region, and its mean over them.
    total: float
    variance: float
    resolution: float = 0.0
    region_count: int | None = None
    min_size: float = 0.0
    connected: bool = True

    @classmethod
    def of(cls, values: Floats) -> "Model":
        """`values` has a row for each node, and centred columns."""
        total = float(np.nansum(values**2))
        return cls(values.shape[1], total, total / len(values))

    def merge_costs(self, regions: Regions) -> Floats:
        return merge_costs(regions.sums, self.width, regions.first, regions.second)

    def shortfalls(self, sums: Floats) -> Floats:
        """Return the share of `min_size` that the region of each row of `sums` lacks."""
        lacking = 1 - sums[:, 1] / self.min_size if self.min_size else np.zeros(len(sums))
        return np.where(lacking > _ROUNDING, lacking, 0)

    def energy(self, regions: Regions) -> tuple[float, float]:
        """Return what the regions lack in size, which counts before all else, and E."""
        sums, known = np.split(regions.sums[:, 2:], [self.width], axis=1)
        counts = known if known.size else regions.sums[:, :1]
        spread = self.total - float((sums**2 / np.maximum(counts, 1)).sum())
        borders = self.resolution * float(regions.lengths.sum())
        return float(self.shortfalls(regions.sums).sum()), spread + borders

    def anneal(
        self, nodes: Regions, labels: Labels, temperature: float, sweeps: int, seed: int
    ) -> Labels:
        """Cool from `temperature` to a partition that no single move improves."""
        count = len(labels)
        graph = from_edges(Edges(count, nodes.first, nodes.second, nodes.lengths.copy()))
        lengths = np.broadcast_to(graph.weights, len(graph.indices)).copy()
        heat = temperature * np.geomspace(1, 1 / _COOLING, sweeps)
        totals = nodes.totals(labels)
        spare = 0 if self.region_count else min(count - len(totals), len(totals) + _SPARE)
        totals, labels = np.pad(totals, [(0, spare), (0, 0)]), labels.copy()
        moves = Moves(
            graph.indptr,
            graph.indices,
            lengths,
            nodes.sums,
            self.width,
            labels,
            totals,
            resolution=self.resolution,
            min_size=self.min_size,
            penalty=1e3 * (self.total + self.resolution * lengths.sum()),
            tolerance=_ROUNDING * self.variance,
            connected=self.connected,
            fixed_count=self.region_count is not None,
            seed=seed,
        )

        def cool(team: Team) -> None:
            moves.sweep(heat, _NEAR, team)
            moves.sweep(np.zeros(_COLD_SWEEPS), max(_NEAR, _COLD_SEARCH // count), team)

        tasks.run(cool, work=len(lengths) * (sweeps + 1) / 10, workers=1)
        return largest_first(labels)
