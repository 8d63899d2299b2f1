"""Force chains, for `detect`."""

from argparse import Namespace
from typing import TYPE_CHECKING

import nx_spatialcomm as sc

from ...core.arrays import Labels
from ..inputs import Input, edge_weight, refuse
from .base import Method, labels_of, space_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ForceChains(Method):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        self._settings = self.given("effort")
        self._settings["weight"] = edge_weight(options, "force")
        self._resolution: float | None = 1.0 if options.resolution is None else options.resolution
        if options.gap_factor:
            refuse(options, "--gap-factor, which chooses it", "resolution")
            self._resolution = None

    def find(self, sample: Input) -> Labels:
        if self._resolution is None:
            self._resolution = sc.chain_resolution(
                sample.graph, **self._settings, **space_of(sample)
            )
        chosen = " (chosen by gap factor)" * self.options.gap_factor
        self.how = f"at resolution {self._resolution:g}{chosen}"
        return labels_of(sample, sc.force_chains(sample.graph, self._resolution, **self._settings))

    def draw(self, sample: Input, labels: Labels) -> "Axes":
        force = self._settings["weight"] or False
        return sc.draw_communities(sample.graph, labels, force=force, **sample.geometry)
