"""How long a partition lasts as the resolution changes.

A strong solver makes replicas agree at nearly every resolution of a small graph, so agreement alone
marks nothing. What belongs to the graph is found again at other resolutions too.
"""

import math

from .._kernels.labels import Overlaps
from ..core.arrays import Labels
from .point import Point, log_resolutions

#: Similarity counts to this power, so that a long run of rough likenesses is not taken for a level.
STEEPNESS = 6


class Similarities:
    """The similarities between points, each measured once."""

    def __init__(self) -> None:
        # Partitions are known by their identity, which holding them keeps unique.
        self._known: dict[tuple[int, int], tuple[float, Labels, Labels]] = {}
        self._latest: tuple[Labels, Overlaps] | None = None

    def __call__(self, a: Point, b: Point) -> float:
        """Return the mean, over nodes, of their community's Jaccard index with its match in `b`."""
        pair = id(a.labels), id(b.labels)
        if pair not in self._known:
            if self._latest is None or self._latest[0] is not a.labels:
                self._latest = a.labels, Overlaps(a.labels)
            jaccard, _ = self._latest[1].best_matches(b.labels)
            self._known[pair] = a.mean_over_nodes(jaccard), a.labels, b.labels
        return self._known[pair][0]


def measure_persistence(points: list[Point], similarity: Similarities) -> None:
    """Add to each point's measures the integral over ln γ of its similarity to the others.

    A scan lends good partitions to nearby resolutions, which makes those alike. So no similarity
    counts for more than that of the other point to its own replicas. Nor does a likeness to the
    graph's separate pieces count, which last down to γ = 0 whatever is inside them.
    """
    logs = log_resolutions(points).tolist()
    support = [point.mean_over_nodes(point.support) for point in points]

    def integral(i: int, direction: int) -> float:
        total, last = 0.0, math.nan
        for j in range(i + direction, len(points) if direction > 0 else -1, direction):
            shared = 0 if points[j].uncut else min(similarity(points[i], points[j]), support[j])
            height = shared**STEEPNESS
            mean_height = height if j == i + direction else (height + last) / 2
            total, last = total + mean_height * abs(logs[j] - logs[j - direction]), height
            if 2 * shared < 1:  # they are other communities from here on
                break
        return total

    for i, point in enumerate(points):
        point.measures["persistence"] = integral(i, -1) + integral(i, 1)
