"""Bring the scans of earlier releases up to date, with the best partitions that they had.

Those releases stored no choice, but made it anew each time. So their rules are kept here.
"""

from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...scan.choice import GEOMETRIC, MERIT, MODULARITY, Choice, merits
from ...scan.levels import Plateau, plateaus
from ...scan.persistence import Similarities, measure_persistence
from ...scan.point import Point
from ...scan.result import Scan


def earlier_scan(
    release: str, points: list[Point], known: list[Plateau] | None, **parts: Any
) -> Scan:
    """Return a scan of `release`, "0.1" or "0.2", with its plateaus if those are `known`."""
    measure_persistence(points, Similarities())
    found = plateaus(points) if known is None else known
    if known is None:
        found.sort(key=lambda plateau: -plateau.stability)
    scores = [by for by in (GEOMETRIC, MODULARITY) if by in points[0].measures]
    best = {by: _peak(merits(points, by)) for by in scores}
    best[MERIT] = _best_of_0_1(found) if release == "0.1" else _best_of_0_2(points, found)
    choices = {by: Choice(i, by, f"chosen by version {release}") for by, i in best.items()}
    return restored_scan(found, choices, points=points, **parts)


def restored_scan(plateaus: list[Plateau], choices: dict[str, Choice], **parts: Any) -> Scan:
    """Keep the levels and choices that a scan had, whatever rules a later version has."""
    scan = Scan(**parts)
    vars(scan).update(_plateaus=plateaus, _choices=choices)
    return scan


def _peak(scores: Floats) -> int:
    """The middle of the places with exactly the top score."""
    top = np.flatnonzero(scores == scores.max())
    return int(top[len(top) // 2])


def _best_of_0_1(found: list[Plateau]) -> int:
    """The most stable plateau, a level if there is one."""
    return min(found, key=lambda plateau: not plateau.strong).centre if found else 0


def _best_of_0_2(points: list[Point], found: list[Plateau]) -> int:
    """The most stable level of fair modularity, or pieces that repel, or the peak of modularity."""
    modularity = np.array([point.measures[MODULARITY] for point in points])
    for plateau in found:
        share = np.clip(2.5 * (1 - plateau.stability), 0.2, 0.8)
        if plateau.strong and modularity[plateau.centre] >= share * modularity.max():
            return plateau.centre
    coarsest = points[0]
    repels = coarsest.uncut and coarsest.measures.get("cut", 0) < 0
    if repels and not coarsest.one_with_strays and modularity[0] >= 0.2 * modularity.max():
        return 0
    # The peak gave way a little, to keep whole the communities that stand out.
    modularity = merits(points, MODULARITY)
    standing = np.array([np.count_nonzero(point.standing >= 0) for point in points])
    share = np.where(np.arange(len(points)) < modularity.argmax(), 0.97, 0.5)
    standing[modularity < share * modularity.max()] = 0
    return _peak(np.where(standing == standing.max(), modularity, -np.inf))
