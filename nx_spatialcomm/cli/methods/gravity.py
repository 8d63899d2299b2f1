"""Communities of flows, with distance discounted, for `detect`."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

import nx_spatialcomm as sc

from ...analyse.gravity import FITTED
from ...convert import wrap
from ...convert.flows import flow_attribute
from ...core.arrays import Labels
from ..inputs import Input, edge_weight, refuse
from .base import Method, labels_of, space_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Gravity(Method):
    how = "with distance discounted"

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if options.all_frames:
            refuse(options, "--all-frames", "draws", "plot_decay")

    def find(self, sample: Input) -> Labels:
        self.options.weight = self.options.weight or flow_attribute(wrap(sample.graph))
        settings = self.given("resolution", "effort") | self._null_model(sample)
        return labels_of(sample, sc.gravity_communities(sample.graph, **settings))

    def score(self, sample: Input, labels: Labels) -> str:
        settings = self.given("resolution", "effort", "draws") | self._null_model(sample)
        if self.options.draws != 0:
            return f"; {sc.gravity_significance(sample.graph, labels, **settings)}"
        model = self._null_model(sample) | {"resolution": settings.get("resolution", 1)}
        quality = sc.gravity_modularity(sample.graph, labels, **model)
        return f"; gravity modularity {quality:.3g} (importance {model['importance']})"

    def draw_decay(self, sample: Input) -> "Axes":
        return sc.distance_decay(sample.graph, **self._null_model(sample)).plot()

    def _null_model(self, sample: Input) -> dict[str, Any]:
        if sample.particles is None:
            refuse(self.options, "the gravity method", "radius", "cutoff")
        return {
            "weight": edge_weight(self.options, "weight"),
            "importance": self.options.importance or FITTED,
            **space_of(sample),
        }
