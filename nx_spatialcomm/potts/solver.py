"""Minimise a Hamiltonian: single solves, the best of several, and their recombination."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._kernels.solver import Mode, lay_out, minimise
from .._kernels.team import Team
from ..core import checks, tasks
from ..core.arrays import Flags, Labels, Nodes
from ..core.partition import common_refinement, community_count, largest_first
from .hamiltonian import Hamiltonian
from .schedule import Schedule

__all__ = [
    "Layout",
    "Mode",
    "Problem",
    "Solution",
    "absorb_fragments",
    "hold_fixed",
    "layout_of",
    "lowest",
    "search",
]

_BATCH_LABELS = 50_000_000
_LEAST_WORK_PER_EFFORT = 2000  # a tiny graph is started many times


class Solution(NamedTuple):
    labels: Labels
    energy: float


class Layout(NamedTuple):
    """A model's `indices`, and its rows in the order in which the kernel visits them."""

    indices: Nodes
    rows: tuple[object, ...] | None


class Problem(NamedTuple):
    """A model at one resolution, and how to search it."""

    model: Hamiltonian
    resolution: float
    effort: int = 1
    temperature: float = 0.0
    #: Nodes that never move. They must start in communities of their own, so they stay apart.
    pinned: Flags | None = None
    mode: Mode = Mode.FULL
    schedule: Schedule = Schedule()
    #: From `layout_of`. It changes no result. A full search, which sets small components apart,
    #: does not use it, and nor does a model with other rows.
    layout: Layout | None = None

    @property
    def work(self) -> int:
        passes = self.model.size * self.effort + _LEAST_WORK_PER_EFFORT * (self.effort - 1)
        return passes * (10 if self.temperature else 1)

    def solve(self, seed: int, team: Team, initial: Labels | None = None) -> Solution:
        """Search once. At zero temperature the result is no higher in energy than `initial`."""
        layout = self.layout
        labels, energy = minimise(
            **self.model._asdict(),
            resolution=self.resolution,
            mode=self.mode,
            effort=self.effort,
            temperature=self.temperature,
            pinned=self.pinned,
            schedule=self.schedule._asdict(),
            layout=layout.rows if layout and layout.indices is self.model.indices else None,
            initial=initial,
            seed=seed,
            team=team,
        )
        return Solution(labels, energy)

    def best_of(self, trials: int, seed: int, team: Team) -> Solution:
        """Search `trials` times, one after the other."""
        return lowest(self.solve(tasks.child_seed(seed, trial), team) for trial in range(trials))

    def recombine(self, a: Solution, b: Solution, seed: int, team: Team) -> Solution:
        """Return a solution at least as low as both, built from the pieces on which they agree.

        Each piece becomes one node, so that a single move can adopt a part of the other solution.
        """
        better = lowest([a, b])
        pieces = common_refinement(a.labels, b.labels)
        count = community_count(pieces)
        start = np.empty(count, np.int32)
        start[pieces] = largest_first(better.labels)
        pinned = None if self.pinned is None else np.bincount(pieces, self.pinned) > 0
        coarse = self._replace(model=self.model.contract(pieces), pinned=pinned)
        child = coarse.solve(seed, team, start).labels[pieces]
        return lowest([better, self.solve(seed, team, child)])

    def couple(self, solutions: list[Solution], seed: int, team: Team) -> Solution:
        """Recombine the lowest solution with each of the others in turn."""
        best, *others = sorted(solutions, key=lambda solution: solution.energy)
        for index, other in enumerate(others):
            best = self.recombine(best, other, tasks.child_seed(seed, index, 0), team)
        return best


def layout_of(model: Hamiltonian, workers: int | None = None) -> Layout:
    """Put the rows in order once, which saves each of many drafts up to a fifth of its time."""
    task = partial(lay_out, model.indptr, model.indices, Schedule()._asdict())
    return Layout(model.indices, tasks.run(task, work=model.size / 10, workers=workers))


def lowest(solutions: Iterable[Solution]) -> Solution:
    """Return the first of the solutions with the lowest energy."""
    return min(solutions, key=lambda solution: solution.energy)


def search(
    problem: Problem,
    seed: int,
    *,
    trials: int = 1,
    coupled: bool = False,
    initial: Labels | None = None,
    workers: int | None = None,
) -> Solution:
    """Return the best of `trials` solves, with its largest community first."""

    def trial(index: int, team: Team) -> Solution:
        return problem.solve(tasks.child_seed(seed, index), team, initial)

    if trials == 1:
        labels, energy = tasks.run(partial(trial, 0), work=problem.work, workers=workers)
        return Solution(largest_first(labels), energy)
    checks.within_limit("solves", trials, "so many trials")
    checks.within_limit("stored labels", coupled * trials * problem.model.node_count, "coupling")
    kept: list[Solution] = []
    batch = _BATCH_LABELS // (problem.model.node_count + 100) + 1
    for start in range(0, trials, batch):
        indices = range(start, min(start + batch, trials))
        kept += tasks.run_each(trial, indices, work=problem.work, workers=workers)
        kept = kept if coupled else [lowest(kept)]
    work = problem.work * (len(kept) - 1)
    best = tasks.run(lambda team: problem.couple(kept, seed, team), work=work, workers=workers)
    return Solution(largest_first(best.labels), best.energy)


def hold_fixed(problem: Problem, fixed: Flags, groups: Labels) -> tuple[Problem, Labels]:
    """Make each group of fixed nodes one pinned node. Also return where each node went."""
    count = len(fixed)
    keys = np.where(fixed, count + groups.astype(np.int64), np.arange(count))
    kept, merged = np.unique(keys, return_inverse=True)
    parents = merged.astype(np.int32)
    return problem._replace(model=problem.model.contract(parents), pinned=kept >= count), parents


def absorb_fragments(
    links: Hamiltonian, labels: Labels, min_size: int, seed: int, workers: int | None = None
) -> Labels:
    """Join each community below `min_size` to a larger one, cutting as few `links` as it can.

    `links` only attract, so on the graph of communities, with the large ones pinned, the solver
    merges everything else into them. Fragments that reach none merge with each other.
    """
    large = np.bincount(labels) >= min_size
    if large.all():
        return labels
    problem = Problem(links.contract(labels), 0.0, pinned=large)
    return largest_first(search(problem, seed, workers=workers).labels[labels])
