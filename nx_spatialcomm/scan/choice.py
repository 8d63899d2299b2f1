"""Choose one partition from the points of a scan, or of the default call's shorter search."""

import math
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Flags, Floats
from .persistence import Similarities
from .point import AGREED, LEAST_WIDTH, Point

GEOMETRIC, MODULARITY, MERIT = RANKINGS = ("geometric_modularity", "modularity", "replicas")
#: What a graph of contacts is of. Other graphs have None.
Material: TypeAlias = Literal["crystal", "disordered"] | None

#: From this share of the peak, modularity hardly tells partitions apart, and persistence counts in
#: full. Far below it, a partition only cuts off a peninsula, or crosses one river among roads.
NEAR_PEAK = 0.8


class Choice(NamedTuple):
    """The chosen point, and why."""

    point: int
    #: One of `RANKINGS`.
    ranking: str
    reason: str


def choose(
    points: list[Point], similarity: Similarities, by: str | None, material: Material = None
) -> Choice:
    """Return the point with the most modularity that lasts, or the one that `by` ranks highest.

    With no `by`, contacts are ranked by geometric modularity, as by Kishore et al. That looks for
    seams of low coordination, so it is passed over where the sample has none to find.
    """
    if by is None and material:
        peak = points[highest(merits(points, GEOMETRIC))]
        seamless = peak.one_with_strays and material != "crystal"
        by = MERIT if seamless or _pieces_prevail(points, peak) else GEOMETRIC
    by = by or MERIT
    best = highest(merits(points, by))
    if by != MERIT:
        return Choice(best, by, f"chosen by {by.replace('_', ' ')}")
    if _pieces_prevail(points, points[best]):
        return Choice(0, by, "the graph's pieces, since nothing inside them lasts")
    if points[best].measures["persistence"] < LEAST_WIDTH / 2:
        best = _showing_most(points, best)
    best = representative(points, best, similarity)
    return Choice(best, by, "chosen by modularity and persistence")


def _showing_most(points: list[Point], best: int) -> int:
    """Return the best point, from `best` on, of those with the most communities that stand out."""
    shown = [np.count_nonzero(point.standing >= 0) for point in points]
    # Where one first shows, it may still take in a neighbour, so it must show just before too.
    held = fair(points) * [min(shown[: i + 1][-3:]) * (i >= best) for i in range(len(shown))]
    return highest(np.where(held == held.max(), merits(points, MERIT), -np.inf))


def fair(points: list[Point]) -> Flags:
    """Flag the points with enough modularity to be chosen, should they last long."""
    modularity = merits(points, MODULARITY)
    peak = float(modularity.max())
    return modularity >= (NEAR_PEAK / 2 * peak if peak > 0 else -np.inf)


def _pieces_prevail(points: list[Point], best: Point) -> bool:
    """Whether the graph is in several large pieces, with no structure inside.

    Then `best` only tiles them, and so does the peak of modularity. Even a lattice stays in k tiles
    until it pays to have k + 1, or smaller ones, which `best` must outlast. Pieces that repel, as
    an object in an image does its background, are structure, and `best` must last twice as long.
    """
    pieces, peak = points[0], points[highest(merits(points, MODULARITY))]
    repel = pieces.measures.get("cut", 0) < 0
    # Repulsion also holds apart pieces that attract by less than one node's share.
    apart = pieces.uncut or (repel and 1 - pieces.measures["coverage"] < 1 / pieces.linked)
    structured = not repel and peak.measures["persistence"] > max(LEAST_WIDTH / 2, peak.tile_width)
    if not apart or pieces.lopsided or structured:
        return False
    needed = (LEAST_WIDTH + math.log1p(best.typical_size / pieces.typical_size)) * (1 + repel)
    return not best.lasts or best.measures["persistence"] < max(needed, best.tile_width)


def merits(points: list[Point], by: str) -> Floats:
    """Return what `by` gives each point, with −∞ for those that are no answer while others are.

    Those are all singletons; and no cut at all, where some cut parts more negative weight than
    positive.
    """
    values = _column(points, MODULARITY if by == MERIT else by)
    if by == MERIT and values.max() > 0:
        share = (values / values.max()).clip(0)
        persistence = np.array([0 if point.uncut else point.persistence for point in points])
        # The peak is granted as much persistence as a level needs, so it wins where nothing lasts.
        values = LEAST_WIDTH * share**2 + persistence * np.minimum(share / NEAR_PEAK, 1) ** 2
    passed_over = np.array([len(point.support) == len(point.labels) for point in points])
    if "cut" in points[0].measures and ((cuts := _column(points, "cut"))[~passed_over] < 0).any():
        passed_over |= cuts == 0
    return np.where(passed_over & ~passed_over.all(), -np.inf, values)


def highest(values: Floats) -> int:
    """Return the middle of the places with the top value."""
    top = np.flatnonzero(values >= values.max() - 1e-9 * abs(values.max()))
    return int(top[len(top) // 2])


def representative(points: list[Point], best: int, similarity: Similarities) -> int:
    """Return the most persistent of a point's variants, with the fewest nodes shed from it.

    Modularity favours a level's coarse end, where its smallest communities merge. Towards its fine
    end, it loses its most weakly bound nodes one by one. Where nothing lasts, there is no level to
    be in the middle of, and the variant of highest modularity is taken.
    """
    variants = [best]
    for side in (range(best - 1, -1, -1), range(best + 1, len(points))):
        variants += takewhile(lambda i: similarity(points[best], points[i]) > AGREED, side)
    variants = sorted(i for i in variants if i == best or not points[i].one_with_strays)
    if not points[best].lasts:
        shown = np.count_nonzero(points[best].standing >= 0)
        variants = [i for i in variants if np.count_nonzero(points[i].standing >= 0) >= shown]
        return variants[highest(merits(points, MODULARITY)[variants])]
    centre = variants[highest(_column(points, "persistence")[variants])]
    groups = {i: np.count_nonzero(points[i].sizes > 2) for i in variants}
    alike = (i for i in variants if groups[i] == groups[centre])
    disputed = [point.agreement < AGREED for point in points]
    return min(alike, key=lambda i: (disputed[i], len(points[i].sizes), abs(i - centre)))


def check_ranking(by: str, placed: bool) -> None:
    if by not in RANKINGS:
        raise ValueError(f"by must be one of {', '.join(map(repr, RANKINGS))}, not {by!r}")
    if by == GEOMETRIC and not placed:
        raise ValueError("geometric modularity needs positions, but the nodes have none")


def _column(points: list[Point], name: str) -> Floats:
    return np.array([point.measures[name] for point in points])
