"""The result of a resolution scan."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from ..convert import Source
from ..convert.types import Partition
from ..core import alerts, checks
from ..core.arrays import Floats
from ..core.partition import community_count, counted
from ..potts.models import Model
from .choice import RANKINGS, Choice, check_ranking, choose
from .levels import Plateau, plateaus
from .persistence import Similarities
from .point import AGREED, Point
from .standing import partial_levels
from .table import Table

if TYPE_CHECKING:
    import typing_extensions
    from matplotlib.figure import Figure

    #: A partition in the convention of the graph that was scanned.
    Communities = typing_extensions.TypeVar("Communities", covariant=True, default=Partition)
else:
    Communities = TypeVar("Communities")


class UnstablePartitionWarning(UserWarning):
    """Independent solves disagree on the partition returned, so its borders are partly chance."""


def warn_if_unstable(point: Point, advice: str) -> None:
    """Warn if the replicas at `point` disagree."""
    if point.agreement < AGREED:
        message = (
            f"replicas disagree on the partition at resolution {point.resolution:.3g} "
            f"(agreement {point.agreement:.2f} of 1), so another seed gives other communities."
        )
        alerts.warn(f"{message} {advice}".strip(), UnstablePartitionWarning)


@dataclass(frozen=True, eq=False)
class Level(Generic[Communities]):
    """A partition from a scan, and how firmly it stands."""

    #: The γ at which it was found.
    resolution: float
    #: The partition, in the convention of the graph that was scanned.
    communities: Communities = field(repr=False)
    n_communities: int
    #: The lowest and highest γ that give this partition or a close variant.
    resolution_range: tuple[float, float]
    #: From 0 to 1. It grows with the width of the range and with the replicas' agreement.
    stability: float
    #: From 0 to 1: how well the replicas agree on the whole partition, at this resolution.
    agreement: float
    #: The stability of each community by itself, in the order of `communities`.
    community_stability: Floats = field(repr=False)
    #: The numbers of the communities that are far more stable than any others of their size.
    standing: tuple[int, ...]
    #: The model that `resolution` belongs to.
    model: Model
    #: Why this partition was chosen, if it was.
    reason: str = ""

    def __repr__(self) -> str:
        low, high = self.resolution_range
        standing = f", {len(self.standing)} standing out" if self.standing else ""
        return (
            f"<{counted(self.n_communities)} at resolution {self.resolution:.3g} "
            f"({low:.3g} to {high:.3g}){of_model(self.model)}, "
            f"stability {self.stability:.2f}{standing}>"
        )


def of_model(model: Model) -> str:
    """Return the words that follow a resolution. With none, it is the absolute model's."""
    return "" if model == "absolute" else f" of the {model} model"


def make_level(
    point: Point,
    source: Source,
    model: Model,
    resolution_range: tuple[float, float],
    stability: float,
    reason: str = "",
) -> Level[Any]:
    """Return a point as users see it."""
    return Level(
        point.resolution,
        source.answer(point.labels.copy(), point.terms.energy(point.resolution)),
        community_count(point.labels),
        resolution_range,
        stability,
        point.measures["agreement"],
        point.stability.copy(),
        tuple(np.flatnonzero(point.standing >= 0).tolist()),
        model,
        reason,
    )


class Scan(Table, Generic[Communities]):
    """Partitions and their measures over a range of resolutions.

    ``scan[name]`` is an array with one value for each of ``scan.resolutions``:

    - ``nmi``, ``vi``, ``mutual_information``, ``entropy`` and ``agreement`` are means over the
      replicas, or over all pairs of them. Add ``_std`` to a name for the spread.
    - ``n_communities``, ``energy``, ``modularity`` and, where the nodes have positions,
      ``geometric_modularity`` describe the partition of lowest energy. So do ``coverage``, the
      share of attraction within communities, and on a signed graph ``cut``, the weight between.
    - ``persistence`` is how much of ln γ that partition lasts.
    """

    _shown = ("resolution", "n_communities", "energy", "nmi", "vi", *RANKINGS)

    def __init__(
        self,
        points: list[Point],
        source: Source,
        default_ranking: str,
        model: Model,
        advice: str,
    ) -> None:
        self._points, self._source, self._advice = points, source, advice
        #: What ``best()`` ranks by when it is not told.
        self.default_ranking = default_ranking
        #: The model that was solved.
        self.model = model
        self._columns = {
            "resolution": np.array([point.resolution for point in points]),
            "n_communities": np.array([community_count(point.labels) for point in points]),
            "energy": np.array([point.terms.energy(point.resolution) for point in points]),
            **{name: np.array([p.measures[name] for p in points]) for name in points[0].measures},
        }

    @property
    def resolutions(self) -> Floats:
        """The resolutions, ascending."""
        return self["resolution"]

    def best(self, by: str | None = None, *, warn: bool = True) -> Level[Communities]:
        """Return the partition that ranks highest.

        Parameters
        ----------
        by : {"geometric_modularity", "modularity", "replicas"}, optional
            "replicas" takes the most modularity that lasts, as :func:`choose_level` explains. The
            others take the peak of that score. The default is ``default_ranking``: geometric
            modularity for contacts, and otherwise "replicas".
        warn : bool
            Whether to give an :class:`UnstablePartitionWarning` if replicas disagree on it.
        """
        by = self.default_ranking if by is None else by
        check_ranking(by, by in self._choices)
        index, _, reason = self._choices[by]
        if warn:
            warn_if_unstable(self._points[index], self._advice)
        return self._level(index, reason)

    def levels(self) -> list[Level[Communities]]:
        """Return every stable scale, coarse to fine. A graph without structure has none.

        At a level, either the whole partition is stable, or its ``standing`` communities are.
        """
        return [self._level(p.centre) for p in sorted(self._levels)]

    def at(self, resolution: float) -> Level[Communities]:
        """Return the partition of the scanned resolution that is nearest to `resolution`."""
        wanted = checks.non_negative("resolution", resolution)
        total = self.resolutions + wanted
        return self._level(int(np.argmin(abs(self.resolutions - wanted) / (total + (total == 0)))))

    def plot(self) -> "Figure":
        """Draw the measures against γ, with the levels shaded, and return the Figure."""
        from ..plotting.curves import plot_scan

        return plot_scan(self)

    @cached_property
    def _choices(self) -> dict[str, Choice]:
        rankings = [by for by in RANKINGS if by == "replicas" or by in self._columns]
        return {by: choose(self._points, Similarities(), by) for by in rankings}

    @cached_property
    def _plateaus(self) -> list[Plateau]:
        return plateaus(self._points)

    @cached_property
    def _levels(self) -> list[Plateau]:
        whole = [plateau for plateau in self._plateaus if plateau.strong]
        return whole + partial_levels(self._points, whole)

    def _level(self, index: int, reason: str = "") -> Level[Communities]:
        candidates = [
            *(level for level in self._levels if level.centre == index),
            *(plateau for plateau in self._plateaus if plateau.first <= index <= plateau.last),
            Plateau(index, index, index, 0.0, False),
        ]
        _, first, last, stability, _ = candidates[0]
        ends = self._points[first].resolution, self._points[last].resolution
        return make_level(self._points[index], self._source, self.model, ends, stability, reason)

    def _title(self) -> list[str]:
        levels = [f"level: {level}" for level in self.levels()] or ["no stable level"]
        model = of_model(self.model)
        return [
            f"Scan of {len(self._source.nodes):,} nodes at {len(self._points)} resolutions{model}",
            f"best by {self.default_ranking}: {self.best(warn=False)}",
            *levels,
        ]
