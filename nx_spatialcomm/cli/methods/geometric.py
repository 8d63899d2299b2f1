"""The maximum of geometric modularity, for `detect`."""

import nx_spatialcomm as sc

from ...core.arrays import Labels
from ..inputs import Input
from .base import Method, labels_of


class Geometric(Method):
    how = "by geometric modularity"

    def find(self, sample: Input) -> Labels:
        settings = self.given("min_size", "effort") | sample.geometry
        return labels_of(sample, sc.geometric_communities(sample.graph, **settings))

    def score(self, sample: Input, labels: Labels) -> str:
        return f" {sc.geometric_modularity(sample.graph, labels, **sample.geometry):.5g}"
