"""What a scan keeps of one resolution."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Labels, Offsets
from ..potts.hamiltonian import Terms

#: Replicas agree, and partitions or single communities are variants of one, from this likeness.
AGREED = 0.85
#: How much of ln γ a level must last, beyond chance.
LEAST_WIDTH = 0.5
#: A community below this share of the largest is an island beside it.
ISLAND = 0.1


@dataclass(frozen=True, eq=False)
class Point:
    """The lowest partition at one resolution, with its largest community first."""

    resolution: float
    labels: Labels
    terms: Terms
    #: The replicas' statistics and the partition's scores, by the name of their column.
    measures: dict[str, float]
    #: For each community, its mean Jaccard index with its best match in each replica.
    support: Floats
    #: For each community, from 0 to 1. This and `standing` are empty until the scan is complete.
    stability: Floats = field(default_factory=lambda: np.empty(0))
    #: For each community that stands out, a number that it keeps at other points; otherwise −1.
    standing: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    #: The number of nodes that have no edge.
    isolated: int = 0

    @cached_property
    def sizes(self) -> Offsets:
        return np.bincount(self.labels)

    @property
    def agreement(self) -> float:
        """The replicas' agreement. One replica cannot disagree with itself."""
        return 1.0 if math.isnan(agreement := self.measures["agreement"]) else agreement

    @property
    def typical_size(self) -> float:
        """The geometric mean, over the nodes that have edges, of the size of their community."""
        return math.exp(self.sizes @ np.log(self.sizes) / self.linked)

    @property
    def chance_width(self) -> float:
        """How much of ln γ any sample stays in k parts, before it pays to have k + 1."""
        return math.log1p(self.typical_size / self.linked) / 2

    @property
    def tile_width(self) -> float:
        """How much of ln γ a lattice keeps square tiles of this size, whose side is ∝ γ^(−1/3)."""
        return 3 * math.log1p(self.typical_size**-0.5)

    @property
    def persistence(self) -> float:
        """How much of ln γ it lasts, or its standing communities do, by their share of the nodes.

        A mean over all nodes would hide a clique in a random graph, or a nucleus in a glass.
        """
        out = np.flatnonzero(self.standing >= 0)
        widths = -np.log1p(-self.stability[out] * (1 - 1e-12))  # finite, though 1 by rounding
        return max(self.measures["persistence"], float(self.sizes[out] @ widths) / self.linked)

    @property
    def uncut(self) -> bool:
        """Whether no attraction lies between communities, so that they last down to γ = 0."""
        return math.isclose(self.measures["coverage"], 1)

    @property
    def lopsided(self) -> bool:
        """Whether it is one community, with at most islands beside it."""
        largest, second = np.append(self.sizes[:2], [0, 0])[:2]
        return bool(second < max(2, ISLAND * largest))

    @property
    def one_with_strays(self) -> bool:
        """Whether it is one community, with no more beside it than any graph sheds."""
        largest, second = np.append(self.sizes[:2], [0, 0])[:2]
        return bool(second < 2 or second < min(largest / 4, math.log2(self.linked)))

    @property
    def dust(self) -> bool:
        """Whether it is ones and twos, which any graph ends in."""
        return self.measures["coverage"] < 0.75 and self.typical_size < 2.99

    @property
    def lasts(self) -> bool:
        """Whether it persists for long enough to be a level."""
        enough = self.measures["persistence"] - self.chance_width >= LEAST_WIDTH
        return enough and not (self.one_with_strays or self.dust)

    @property
    def linked(self) -> int:
        """The number of nodes that have edges, or 1 if there are none."""
        return max(len(self.labels) - self.isolated, 1)

    def mean_over_nodes(self, values: Floats) -> float:
        """Average a value for each community over the nodes that are not alone."""
        weights = self.sizes * (self.sizes > 1)
        return float(weights @ values / max(weights.sum(), 1))


def log_resolutions(points: list[Point]) -> Floats:
    """Return log γ of each point. Zero stands a short step below the lowest positive γ."""
    resolutions = np.array([point.resolution for point in points])
    positive = resolutions[resolutions > 0]
    logs: Floats = np.log(np.maximum(resolutions, positive[0] / 2 if len(positive) else 1))
    return logs
