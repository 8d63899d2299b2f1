"""The replicas of a scan: one graph solved many times, or many graphs solved once each."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import convert
from .._kernels.labels import Overlaps
from .._kernels.team import Team
from ..convert.layers import refuse_space_time
from ..core import checks, tasks
from ..core.arrays import Floats, Labels
from ..core.information import replica_statistics
from ..core.partition import encode, largest_first
from ..potts import models
from ..potts.hamiltonian import Hamiltonian
from ..potts.schedule import FEWEST_NODES_TO_DRAFT
from ..potts.solver import Layout, Mode, Problem, layout_of, lowest
from .point import Point

REPLICAS = 8
_MOST_REPLICAS = 1000  # they are compared in pairs


class Ensemble(NamedTuple):
    """Everything that a worker needs, as arrays."""

    models: list[Hamiltonian]
    #: The mean of `models`, by which partitions are compared.
    mean: Hamiltonian
    replicas: int
    trials: int
    effort: int
    coupled: bool
    seed: int
    #: The order of nodes for `mean`, found once for all drafts.
    layout: Layout

    @property
    def work(self) -> int:
        return self.models[0].size * self.replicas * self.trials * self.effort

    @property
    def large(self) -> bool:
        """Whether drafts, which agree as well as full solves do, save enough to be used."""
        return self.mean.node_count >= FEWEST_NODES_TO_DRAFT

    def overall(self, resolution: float) -> Problem:
        return Problem(self.mean, resolution, self.effort, layout=self.layout)

    def problem(self, replica: int, resolution: float, temperature: float = 0) -> Problem:
        model = self.models[replica % len(self.models)]
        return self.overall(resolution)._replace(model=model, temperature=temperature)

    def draft(self, replica: int, resolution: float) -> Problem:
        mode = Mode.DRAFT if self.large else Mode.FULL
        return self.problem(replica, resolution)._replace(mode=mode, effort=1)


def make_ensemble(
    frames: list[convert.Frame],
    model: models.Model,
    missing_weight: float | None,
    replicas: int,
    trials: int,
    effort: int,
    coupled: bool,
    seed: tasks.Seed | None,
) -> Ensemble:
    replicas = len(frames) if len(frames) > 1 else checks.integer("replicas", replicas)
    if replicas > _MOST_REPLICAS:
        raise ValueError(f"{replicas:,} replicas are too many; the limit is {_MOST_REPLICAS:,}")
    checks.within_limit("stored labels", replicas * frames[0].graph.node_count, "these replicas")
    for frame in frames:
        refuse_space_time(frame.source, "a scan")
    each = [models.build(model, frame, missing_weight) for frame in frames]
    mean = models.mean_model(model, each)
    trials, effort = checks.integer("trials", trials), checks.integer("effort", effort)
    layout = layout_of(mean, frames[0].source.workers)
    return Ensemble(each, mean, replicas, trials, effort, coupled, tasks.root_seed(seed), layout)


def axis_values(name: str, values: ArrayLike | Iterable[float]) -> Floats:
    """Return the user's resolutions or temperatures, checked, ascending and distinct."""
    listed: Any = values if isinstance(values, Iterable) else [values]
    listed = listed if isinstance(listed, np.ndarray | range) else list(listed)
    checks.within_limit("solves", len(listed), f"so many {name}s")
    numbers = np.unique(checks.finite_numbers(listed, lambda i: f"{name} {i}"))
    if not len(numbers):
        raise ValueError(f"give at least one {name}")
    checks.non_negative(name, float(numbers[0]))
    return numbers


def measure(ensemble: Ensemble, item: tuple[int, float], team: Team) -> Point:
    """Solve every replica at one resolution. Only the lowest partition outlives the call."""
    index, resolution = item
    problem = ensemble.draft if ensemble.effort == 1 else ensemble.problem
    solutions = [
        problem(replica, resolution).best_of(
            ensemble.trials, tasks.child_seed(ensemble.seed, index, replica), team
        )
        for replica in range(ensemble.replicas)
    ]
    # Agreement is measured before replicas share anything, or it would be inflated.
    replicas = [solution.labels for solution in solutions]
    seed = tasks.child_seed(ensemble.seed, index)
    overall = ensemble.overall(resolution)
    if len(ensemble.models) > 1:  # judge each frame's partition on the mean of all frames
        solutions = [overall._replace(mode=Mode.SETTLE).solve(seed, team, s) for s in replicas]
    best = overall.solve(seed, team, lowest(solutions).labels)
    if ensemble.coupled:
        best = overall.couple([best, *solutions], seed, team)
    return make_point(overall, best.labels, replicas, team)


def make_point(problem: Problem, labels: Labels, replicas: list[Labels], team: Team) -> Point:
    """Return the point of a partition, with how far `replicas` bear it out."""
    labels = largest_first(labels)
    overlaps = Overlaps(labels)
    support = np.mean([overlaps.best_matches(replica)[0] for replica in replicas], axis=0)
    terms = problem.model.terms(labels, team)
    linked = np.diff(problem.model.indptr) > 0
    if linked.any() and not linked.all():  # replicas agree on isolated nodes, which says nothing
        replicas = [encode(replica[linked]) for replica in replicas]
    statistics, isolated = replica_statistics(replicas), int(np.count_nonzero(~linked))
    return Point(problem.resolution, labels, terms, statistics, support, isolated=isolated)


def borrow(ensemble: Ensemble, item: tuple[Point, Labels], team: Team) -> Point:
    """Give a point a partition from another resolution, made a local minimum at its own."""
    point, borrowed = item
    problem = ensemble.overall(point.resolution)._replace(mode=Mode.SETTLE)
    labels = largest_first(problem.solve(ensemble.seed, team, borrowed).labels)
    likeness, match = Overlaps(labels).best_matches(point.labels)
    terms = ensemble.mean.terms(labels, team)
    return replace(point, labels=labels, terms=terms, support=likeness * point.support[match])
