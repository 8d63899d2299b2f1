"""The gravity null model of Expert, Evans, Blondel and Lambiotte, PNAS 108, 7663 (2011).

    Q = (1/W) Σ_{i≠j} (A_ij − γ P_ij) δ_ij,    P_ij = N_i N_j f(d_ij),    W = Σ_{i≠j} A_ij

Q is summed exactly. The search, which needs P pair by pair, gets an unbiased sample of it.
"""

from typing import NamedTuple

import numpy as np

from .._kernels.team import Team
from ..core import checks, tasks
from ..core.arrays import Floats, Labels, Nodes
from ..core.graph import Edges, from_edges
from ..core.partition import largest_first
from ..space.geometry import Geometry, Index
from ..space.shells import SampledPairs, mass_by_shell, sample_pairs
from ..space.sphere import Geographic
from . import solver
from .decay import Decay, DecayFunction, bin_of, chosen_edges, log_edges
from .hamiltonian import ferromagnet

#: A graph with no more pairs than this is searched with all of P.
_FEW_PAIRS = 500_000
#: Sampled pairs for each link, at least and at most. Between the two, this many in all. With c for
#: each link, sampling adds 1/c to the variance that counted trips have anyway.
_LEAST_PER_LINK, _MOST_PER_LINK, _SAMPLED_PAIRS = 3, 20, 7_000_000
_PAIRS_PER_TASK = 100_000
#: Beside the sums and the sample, a search is cheap, and faint groups need a longer one.
_EFFORT = 4


class Gravity(NamedTuple):
    """Flows, and what distance and importance lead one to expect of them."""

    #: Each linked pair once, with the mean of the flows in its two directions.
    links: Edges
    geometry: Geometry
    #: For each node, its importance as an origin and as a destination.
    masses: Floats
    decay: DecayFunction
    #: What `decay` is multiplied by, for P to have the same total as A.
    scale: float = 1.0
    workers: int | None = None

    @classmethod
    def fit(
        cls,
        flows: Edges,
        geometry: Geometry,
        masses: Floats | None = None,
        decay: DecayFunction | None = None,
        workers: int | None = None,
    ) -> "Gravity":
        """Fit the decay, or scale a given one. By default the masses are the strengths."""
        weights = np.broadcast_to(flows.weights, len(flows.first))
        real = (weights > 0) & (flows.first != flows.second)
        ends = flows.first[real], flows.second[real]
        count, weights = flows.node_count, weights[real]
        if masses is None:
            masses = np.column_stack([np.bincount(end, weights, count) for end in ends])
            masses = masses if flows.directed else masses + masses[:, ::-1]
        links = from_edges(Edges(count, *ends, weights / (1 + flows.directed))).edges()
        links = links._replace(weights=np.broadcast_to(links.weights, len(links.first)))
        unit = "km" if isinstance(geometry, Geographic) else ""
        model = cls(links, geometry, masses, Decay(np.arange(2.0), np.zeros(1), unit), 1, workers)
        if not real.any():
            return model
        if decay is not None:
            model = model._replace(decay=decay)
            if not (expected := model.expected_within(None)):
                raise ValueError("the decay times the importances is zero for every pair of nodes")
            return model._replace(scale=model.total / expected)
        lengths = geometry.distances(links.first, links.second)
        counted = lengths[model.mass_products(links.first, links.second) > 0]
        if not len(counted):
            raise ValueError("the importance is zero at an end of every edge")
        edges = chosen_edges(lengths, counted)
        totals = 2 * np.bincount(bin_of(edges, lengths), links.weights, len(edges) - 1)
        values = totals / mass_by_shell(geometry, masses, edges, None, workers)
        return model._replace(decay=Decay(edges, values, unit))

    @property
    def total(self) -> float:
        """W."""
        return 2 * float(self.links.weights.sum())

    def mass_products(self, first: Index, second: Index) -> Floats:
        leaving, arriving = self.masses.T
        means: Floats = (leaving[first] * arriving[second] + arriving[first] * leaving[second]) / 2
        return means

    def expected(self, first: Nodes, second: Nodes) -> Floats:
        """Return the mean of P_ij and P_ji for each pair."""

        def part(start: int, _: Team) -> Floats:
            i, j = first[start : start + _PAIRS_PER_TASK], second[start : start + _PAIRS_PER_TASK]
            return self.mass_products(i, j) * self._decay_at(self.geometry.distances(i, j))

        starts = range(0, len(first) + 1, _PAIRS_PER_TASK)
        work = len(first) / len(starts)
        return np.concatenate(tasks.run_each(part, starts, work=work, workers=self.workers))

    def expected_within(self, labels: Labels | None) -> float:
        """Return the sum of P over the ordered pairs within communities, or over all of them."""
        if isinstance(self.decay, Decay):
            sums = mass_by_shell(self.geometry, self.masses, self.decay.edges, labels, self.workers)
            return self.scale * float(sums @ self.decay.values)
        # Nothing is known of a function between the distances at which it is called.
        count = self.links.node_count
        checks.within_limit("evaluations of the decay", count * (count - 1) / 2, "this graph")
        labels = np.zeros(count, np.int32) if labels is None else labels
        order = np.argsort(labels, kind="stable").astype(np.int32)
        later = np.cumsum(np.bincount(labels))[labels[order]] - np.arange(count) - 1
        cuts = np.flatnonzero(np.diff(np.cumsum(later) // _PAIRS_PER_TASK)) + 1

        def part(places: Index, _: Team) -> float:
            first = np.repeat(places, later[places])
            begins = np.cumsum(later[places]) - later[places]
            second = first + 1 + np.arange(len(first)) - np.repeat(begins, later[places])
            i, j = order[first], order[second]
            return float(self.mass_products(i, j) @ self._decay_at(self.geometry.distances(i, j)))

        runs = np.split(np.arange(count), cuts)
        work = later.sum() / len(runs)
        return 2 * sum(tasks.run_each(part, runs, work=work, workers=self.workers))

    def _decay_at(self, distances: Floats) -> Floats:
        try:
            with np.errstate(divide="ignore"):  # a power of zero gets the error below
                values = np.broadcast_to(np.asarray(self.decay(distances), float), distances.shape)
        except (TypeError, ValueError) as error:
            raise TypeError(
                "decay must take an array of distances and return a value for each, as np.exp "
                f"does and math.exp does not ({error})"
            ) from error
        for bad in np.flatnonzero(~((values >= 0) & (values < np.inf)))[:1]:
            raise ValueError(
                f"the decay is {values[bad]} at a distance of {distances[bad]:g}, "
                "but must be finite and at least 0"
            )
        scaled: Floats = self.scale * values
        return scaled

    def modularity(self, labels: Labels, resolution: float) -> float:
        if not self.total:
            return 0.0
        _, first, second, weights, _ = self.links
        inside = 2 * float(weights[labels[first] == labels[second]].sum())
        return (inside - resolution * self.expected_within(labels)) / self.total

    def sample(self, seed: int) -> SampledPairs:
        """Return the links, in their order and certain, and then a sample of the other pairs."""
        count, first, second, *_ = self.links
        degrees = np.bincount(np.concatenate([first, second]), minlength=count)
        per_link = np.clip(_SAMPLED_PAIRS / len(first), _LEAST_PER_LINK, _MOST_PER_LINK)
        few = count * (count - 1) / 2 <= _FEW_PAIRS
        counts = np.full(count, np.inf) if few else per_link * (degrees + 1.0)
        masses, steps = self.masses.mean(axis=1), self._steps()
        drawn = sample_pairs(
            self.geometry, masses, steps.edges, steps.values, counts, seed, self.workers
        )
        # The pairs come node by node, so with the links listed both ways, look-ups stay in cache.
        size = np.int64(count)
        linked = np.sort(np.concatenate([first * size + second, second * size + first]))
        keys = drawn.first * size + drawn.second
        new = linked.take(np.searchsorted(linked, keys), mode="clip") != keys
        return SampledPairs(
            np.concatenate([first, drawn.first[new]]),
            np.concatenate([second, drawn.second[new]]),
            np.concatenate([np.ones(len(first)), drawn.chances[new]]),
        )

    def _steps(self) -> Decay:
        """Return the decay, or steps that follow it, for a sample to take its chances from."""
        if isinstance(self.decay, Decay):
            return self.decay
        lengths = self.geometry.distances(self.links.first, self.links.second)
        from_first = self.geometry.distances(np.zeros(1, np.int32), np.arange(len(self.masses)))
        longest = max(2 * float(from_first.max()), 1e-100)
        edges = log_edges(lengths[lengths > 0].min(initial=longest) / 4, longest)
        probes = edges[1:, None] * np.linspace(0.84, 1, 8)
        return Decay(edges, self._decay_at(probes.ravel()).reshape(probes.shape).max(axis=1))

    def communities(self, resolution: float, effort: int, seed: int) -> Labels:
        """Search for the partition of highest Q."""
        return self.replicas(resolution, effort, [seed])[0]

    def replicas(self, resolution: float, effort: int, seeds: list[int]) -> list[Labels]:
        """Search once from each seed, on one sample of the pairs."""
        count, *_, weights, _ = self.links
        if not len(weights):
            return [np.arange(count, dtype=np.int32)] * len(seeds)
        first, second, chances = self.sample(tasks.child_seed(seeds[0], 0, 0))
        couplings = -resolution * self.expected(first, second) / chances
        couplings[: len(weights)] += weights
        model = ferromagnet(from_edges(Edges(count, first, second, couplings)))
        problem = solver.Problem(model, 0.0, _EFFORT * effort)

        def replica(seed: int, team: Team) -> Labels:
            return largest_first(problem.solve(tasks.child_seed(seed, 0), team).labels)

        return tasks.run_each(replica, seeds, work=problem.work, workers=self.workers)
