"""The default call's search for one level, in the time of a dozen solves.

It makes one draft at each resolution. Drafts are independent, so where neighbours are alike, that
is both the agreement of replicas and a plateau. More are spent only beside the best.
"""

import math
from dataclasses import replace
from functools import partial
from itertools import count, pairwise

import numpy as np

from .._kernels.labels import Overlaps
from .._kernels.team import Team
from ..core import tasks
from ..core.partition import community_count, largest_first
from ..potts.schedule import backend_trials
from ..potts.solver import Mode, Solution, lowest
from .choice import GEOMETRIC, MERIT, MODULARITY, Choice, choose, fair, merits
from .ensemble import Ensemble, make_point
from .persistence import STEEPNESS, Similarities, measure_persistence
from .point import AGREED, Point
from .resolutions import MOST_STEPS, REFINEMENTS, STEP, Span, midpoint, span_of
from .scores import Scorer
from .standing import with_stabilities

#: Steps are halved beside this many of the best points. A peak needs only one.
RIVALS = 4


def search_level(
    ensemble: Ensemble, scorer: Scorer, by: str | None, workers: int | None
) -> tuple[list[Point], Choice]:
    """Return the drafts and the choice among them, whose point is solved in full."""
    model, numbers, points = ensemble.mean, count(), list[Point]()
    # A small graph cannot average out an unlucky solve, but can afford several.
    tries = 1 if ensemble.large or scorer.material else backend_trials(model.node_count)

    def draft(item: tuple[int, float], team: Team) -> Point:
        seed, gamma = tasks.child_seed(ensemble.seed, item[0], 0), item[1]
        labels = largest_first(ensemble.draft(0, gamma).best_of(tries, seed, team).labels)
        support = np.ones(community_count(labels))
        point = Point(gamma, labels, model.terms(labels, team), {"agreement": np.nan}, support)
        return scorer.score(point, team)

    def add(resolutions: list[float]) -> None:
        items = [(next(numbers), gamma) for gamma in resolutions]
        points.extend(tasks.run_each(draft, items, work=model.size, workers=workers))
        points.sort(key=lambda point: point.resolution)

    span = span_of(model)
    add([span.balance, span.balance * STEP] if span else [1.0])
    score = GEOMETRIC if scorer.material else MODULARITY
    while span and len(points) < 2 * MOST_STEPS and (further := _further(points, span, score)):
        add(further)
    similarity = Similarities()
    for rounds in count():
        measure_persistence(points, similarity)
        best, ranking, _ = choose(points, similarity, by, scorer.material)
        if _settled(points, best, rounds) or not (more := _in_doubt(points, ranking, similarity)):
            break
        add(more)
    points = with_stabilities(points, model)
    choice = choose(points, similarity, by, scorer.material)
    if choice.point == 0 and span and points[0].uncut:  # a full solve here might still cut them
        points[0] = replace(points[0], resolution=points[0].resolution / STEP)
    points[choice.point] = _solved(points[choice.point], choice.ranking, ensemble, scorer, workers)
    return points, choice


def _further(points: list[Point], span: Span, score: str) -> list[float]:
    """Return the next resolution past each end at which a better partition may lie."""
    coarse, fine = points[0], points[-1]
    scores = merits(points, score)
    coarser = not coarse.uncut and (not coarse.lopsided or bool(scores[0] == scores.max()))
    # Even a chain is whole by here, unless negative or vanishing weights part it for ever.
    coarser &= bool(coarse.resolution > span.balance / len(coarse.labels))
    dust = fine.dust and fine.sizes[0] < 3 * fine.typical_size  # or one may yet stand out of it
    finer = bool(fair(points)[-1]) and not (dust or span.ends_at(fine.resolution, fine.terms))
    return [coarse.resolution / STEP] * coarser + [fine.resolution * STEP] * finer


def _settled(points: list[Point], best: int, rounds: int) -> bool:
    """Whether the steps have been halved often enough.

    A level that lasts for two of the first steps needs no closer look. In a correlation matrix,
    though, all that is worth having may lie within a factor of two.
    """
    if points[best].lasts:
        return rounds >= REFINEMENTS or points[best].persistence > 2 * math.log(STEP)
    narrow = not fair(points)[max(best - 1, 0) : best + 2].all()
    return rounds >= (1 + narrow) * REFINEMENTS


def _in_doubt(points: list[Point], by: str, similarity: Similarities) -> list[float]:
    """Return the middles of the gaps beside the best points, where the partition changes."""
    best = np.argsort(-merits(points, by), kind="stable")[: RIVALS if by == MERIT else 1]
    gaps = [gap for i, gap in enumerate(pairwise(points)) if i in best or i + 1 in best]
    changing = [(a, b) for a, b in gaps if similarity(a, b) ** STEEPNESS < AGREED]
    return [midpoint(a.resolution, b.resolution) for a, b in changing]


def _solved(
    draft: Point, by: str, ensemble: Ensemble, scorer: Scorer, workers: int | None
) -> Point:
    """Return the better of the finished draft and a fresh solve, with their agreement."""
    problem, seed = ensemble.overall(draft.resolution), ensemble.seed

    def afresh(team: Team) -> Solution:
        solutions = (problem.solve(tasks.child_seed(seed, i), team) for i in range(ensemble.trials))
        if ensemble.coupled:
            return problem.couple(list(solutions), seed, team)
        return lowest(solutions)

    def finished(team: Team) -> Solution:
        if by != GEOMETRIC:
            return problem.solve(seed, team, draft.labels)
        tilted = problem._replace(model=scorer.geometric[0].tilted(problem.model, draft.resolution))
        return problem._replace(mode=Mode.SETTLE).solve(seed, team, tilted.solve(seed, team).labels)

    fresh, own = tasks.run_each(
        lambda way, team: way(team), [afresh, finished], work=problem.work, workers=workers
    )
    replicas, best = [fresh.labels, own.labels], lowest([own, fresh])
    if by == GEOMETRIC:  # a tilted solve is no replica
        replicas[1] = draft.labels
        best = max(own, fresh, key=lambda solution: scorer.geometric[0](solution.labels))
    compare = partial(make_point, problem, best.labels, replicas)
    point = tasks.run(compare, work=problem.work / 10, workers=workers)
    jaccard, match = Overlaps(point.labels).best_matches(draft.labels)
    kept = jaccard > AGREED
    stability, standing = draft.stability[match] * kept, np.where(kept, draft.standing[match], -1)
    measures = draft.measures | point.measures
    return replace(point, measures=measures, stability=stability, standing=standing)
