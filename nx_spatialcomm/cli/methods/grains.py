"""Crystal grains, for `detect`."""

from argparse import Namespace
from typing import TYPE_CHECKING

import numpy as np

import nx_spatialcomm as sc

from ...core.arrays import Labels
from ...core.partition import counted
from ...detect.grains import find_crystals
from ..arguments.detect import LINKS
from ..inputs import Input, refuse
from ..results import crystal_of, writes_vtk
from .base import Method, space_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Grains(Method):
    how = "as crystal grains"
    #: The share of the latest frame's particles that are ordered and in grains.
    ordered_share = 0.0
    #: The choice of a method has already looked for grains in the first frame.
    _latest: tuple[Input, Labels] | None = None

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if not options.table and not writes_vtk(options):
            refuse(options, "grains, which need no links, without --table or VTK output", *LINKS)
        if not options.plot or options.all_frames:
            refuse(options, "a run without --plot, or with --all-frames", "ipf")

    def find(self, sample: Input) -> Labels:
        if self._latest is None or self._latest[0] is not sample:
            settings = self.given("species", "min_angle", "min_size") | space_of(sample)
            labels, ordered, _ = find_crystals(crystal_of(sample), **settings)
            self._latest, self.ordered_share = (sample, labels), ordered.sum() / max(len(labels), 1)
        return self._latest[1]

    def tally(self, labels: Labels) -> str:
        sizes = np.bincount(labels)
        lone = int(np.count_nonzero(sizes == 1))
        tally = f"{counted(len(sizes) - lone)} among {len(labels):,} nodes"
        return f"{tally} ({lone:,} in none)" if lone else tally

    def draw(self, sample: Input, labels: Labels) -> "Axes":
        style = sample.geometry | {"species": self.options.species}
        if self.options.ipf:
            style |= {"colour": "orientation", "direction": self.options.ipf}
        return sc.draw_communities(crystal_of(sample), labels, **style)
