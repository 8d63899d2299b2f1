"""The default call's search for one level, in the time of a dozen solves.

It makes one draft at each resolution. Drafts are independent, so where neighbours are alike, that
is both the agreement of replicas and a plateau. More are spent only beside the best.
"""

from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from .._kernels.labels import Overlaps
from .._kernels.team import Team
from ..core import tasks
from ..core.arrays import Flags
from ..core.partition import community_count, largest_first
from ..potts.solver import Mode, Problem, Solution, lowest
from .choice import GEOMETRIC, MODULARITY, REPLICAS, Choice, choose, merits
from .ensemble import Ensemble, make_point
from .persistence import STEEPNESS, Similarities, measure_persistence
from .point import VARIANT, Point
from .resolutions import MOST_STEPS, REFINEMENTS, STEP, Span, midpoint, span_of
from .scores import Scorer
from .standing import with_stabilities

#: Finer resolutions are tried until modularity falls below this share of its peak.
LEAST_SHARE = 0.5
#: The gaps that each refinement halves. A peak needs only the two beside it.
GAPS = 4


def search_level(
    ensemble: Ensemble,
    scorer: Scorer,
    by: str | None,
    workers: int | None,
) -> tuple[list[Point], Choice]:
    """Return the drafts and the choice among them, whose point is solved in full."""
    model, numbers, points = ensemble.mean, count(), list[Point]()

    def draft(item: tuple[int, float], team: Team) -> Point:
        seed, gamma = tasks.child_seed(ensemble.seed, item[0], 0), item[1]
        labels = largest_first(Problem(model, gamma, mode=ensemble.draft).solve(seed, team).labels)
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
    for done in count():
        measure_persistence(points, similarity)
        best, ranking, _ = choose(points, similarity, by, scorer.material)
        # In a correlation matrix, all that is worth having may lie within a factor of two.
        worthy = _fair(points).sum()
        narrow = done < 2 * REFINEMENTS and worthy <= GAPS and not points[best].lasts
        if not (done < REFINEMENTS or narrow) or not (
            more := _in_doubt(points, ranking, similarity)
        ):
            break
        add(more)
    points = with_stabilities(points, model)
    choice = choose(points, similarity, by, scorer.material)
    points[choice.point] = _solved(points[choice.point], choice.ranking, ensemble, scorer, workers)
    return points, choice


def _further(points: list[Point], span: Span, score: str) -> list[float]:
    """Return the next resolution past each end at which a better partition may lie."""
    coarse, fine = points[0], points[-1]
    scores = merits(points, score)
    coarser = not coarse.uncut and (not coarse.lopsided or bool(scores[0] == scores.max()))
    finer = _fair(points)[-1].item() and not (
        fine.dust or span.ends_at(fine.resolution, fine.terms)
    )
    return [coarse.resolution / STEP] * coarser + [fine.resolution * STEP] * finer


def _fair(points: list[Point]) -> Flags:
    """Flag the points that have a fair share of the highest modularity, if any is above zero."""
    modularity = merits(points, MODULARITY)
    return (modularity >= LEAST_SHARE * modularity.max()) | (modularity.max() <= 0)


def _in_doubt(points: list[Point], by: str, similarity: Similarities) -> list[float]:
    """Return the middles of the gaps beside the best points, where the partition changes."""
    merit = merits(points, by)
    order = np.argsort(-np.maximum(merit[:-1], merit[1:]), kind="stable")
    gaps = [(points[i], points[i + 1]) for i in order[: GAPS if by == REPLICAS else 2]]
    changing = [(a, b) for a, b in gaps if similarity(a, b) ** STEEPNESS < VARIANT]
    return [midpoint(a.resolution, b.resolution) for a, b in changing]


def _solved(
    draft: Point, by: str, ensemble: Ensemble, scorer: Scorer, workers: int | None
) -> Point:
    """Return the better of the finished draft and a fresh solve, with their agreement."""
    problem, seed = Problem(ensemble.mean, draft.resolution, ensemble.effort), ensemble.seed

    def afresh(team: Team) -> Solution:
        solutions = (problem.solve(tasks.child_seed(seed, i), team) for i in range(ensemble.trials))
        return (
            problem.couple(list(solutions), seed, team) if ensemble.coupled else lowest(solutions)
        )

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
        replicas[1], best = (
            draft.labels,
            max(own, fresh, key=lambda s: scorer.geometric[0](s.labels)),
        )
    compare = partial(make_point, problem, best.labels, replicas)
    point = tasks.run(compare, work=problem.work / 10, workers=workers)
    jaccard, match = Overlaps(point.labels).best_matches(draft.labels)
    stability, standing = draft.stability[match], draft.standing[match]
    return replace(
        point,
        measures=draft.measures | point.measures,
        stability=stability * (jaccard > VARIANT),
        standing=np.where(jaccard > VARIANT, standing, -1),
    )
