"""What the methods of `detect` have in common."""

from abc import ABC, abstractmethod
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import nx_spatialcomm as sc

from ... import convert
from ...convert.types import PartitionLike
from ...core.arrays import Labels
from ...core.partition import community_count, counted
from ..inputs import Input

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Method(ABC):
    """What the first frame settles, such as a resolution, holds for those that follow."""

    #: Ends the sentence "5 communities among 100 nodes, ...", once a frame has been solved.
    how: str

    def __init__(self, options: Namespace) -> None:
        self.options = options

    @abstractmethod
    def find(self, sample: Input) -> Labels: ...

    def tally(self, labels: Labels) -> str:
        return f"{counted(community_count(labels))} among {len(labels):,} nodes"

    def score(self, sample: Input, labels: Labels) -> str:
        """Return what more there is to say of a single frame's partition."""
        return ""

    def draw(self, sample: Input, labels: Labels) -> "Axes":
        return sc.draw_communities(sample.graph, labels, **sample.geometry)

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of the options that were given, with the seed and the workers."""
        values = {name: getattr(self.options, name) for name in (*names, "seed", "workers")}
        return {name: value for name, value in values.items() if value is not None}


def space_of(sample: Input) -> dict[str, Any]:
    return {name: sample.geometry.get(name) for name in ("pos", "box")}


def labels_of(sample: Input, communities: PartitionLike) -> Labels:
    return convert.read_labels(convert.wrap(sample.graph), communities)
