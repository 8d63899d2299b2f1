"""Find the plateaus of a scan: ranges over which replicas agree, and so do resolutions.

Ronhovde and Nussinov describe plateaus without a rule; the rule here is this project's.
"""

import math
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from ..core.information import agreement
from .choice import MERIT, highest, merits, representative
from .persistence import Similarities
from .point import AGREED, LEAST_WIDTH, Point, log_resolutions


class Plateau(NamedTuple):
    """A run of points, `first` to `last`, that `centre` represents."""

    centre: int
    first: int
    last: int
    stability: float
    #: Whether it is stable enough to be called a level.
    strong: bool


def plateaus(points: list[Point]) -> list[Plateau]:
    """Return plateaus that neither overlap nor repeat a level, in the order of their merit."""
    merit, similarity, found = merits(points, MERIT), Similarities(), list[Plateau]()
    free = {i for i, point in enumerate(points) if not (point.one_with_strays or point.dust)}
    while left := sorted(free):
        best = left[highest(merit[left])]
        centre = representative(points, best, similarity)
        plateau = around(points, centre if centre in free else best, free)
        free -= set(range(plateau.first, plateau.last + 1))
        levels = (points[other.centre].labels for other in found if other.strong)
        if all(agreement(points[plateau.centre].labels, other) <= AGREED for other in levels):
            found.append(plateau)
    return found


def around(points: list[Point], centre: int, free: Container[int]) -> Plateau:
    """Return the run of a point's variants, among the `free` points."""
    likeness = {centre: 1.0}
    for direction in (-1, 1):
        i = centre + direction
        while i in free and (alike := agreement(points[centre].labels, points[i].labels)) > AGREED:
            likeness[i], i = (alike - AGREED) / (1 - AGREED), i + direction
    first, last, logs = min(likeness), max(likeness), log_resolutions(points)
    steps = np.diff(np.concatenate([logs[:1], (logs[1:] + logs[:-1]) / 2, logs[-1:]]))
    # Agreement counts so steeply that a wide plateau cannot make up for a disputed one.
    width = sum(steps[i] * alike * points[i].agreement ** 4 for i, alike in likeness.items())
    agreed = max(points[i].agreement for i in likeness) >= AGREED
    strong = bool(last > first and width - points[centre].chance_width >= LEAST_WIDTH and agreed)
    return Plateau(centre, first, last, -math.expm1(-width), strong)
