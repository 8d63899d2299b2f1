"""Regions of similar measurements, for `detect`."""

from argparse import Namespace
from fnmatch import filter as matching
from functools import partial
from typing import TYPE_CHECKING, Any

from scipy.sparse import csr_array

import nx_spatialcomm as sc

from ... import convert
from ...builders.adjacency import adjacent_pairs
from ...convert.features import Carrier, read_features
from ...convert.samples import read_sample
from ...convert.types import GraphLike
from ...core.arrays import Labels
from ...detect.regionalisation.model import explained_share
from ...space.particles import Particles
from ..arguments.detect import LINKS
from ..inputs import Input, edge_weight
from ..results import nodes_of
from .base import Method, labels_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Features(Method):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        if not options.features:
            raise ValueError("say which columns are to be alike in a region: --features a,b,c")

    def find(self, sample: Input) -> Labels:
        options, particles = self.options, sample.particles
        if particles is not None and all(getattr(options, name) is None for name in LINKS):
            sample.build = partial(_adjacency, particles, options.workers)
        carrier = Carrier(nodes_of(sample), particles or convert.wrap(sample.graph))
        names = _expanded(options.features, carrier)
        values = read_features(carrier, names, standardise=not options.raw)
        settings: dict[str, Any] = self.given("n_communities", "resolution", "min_size")
        found = sc.feature_communities(
            sample.graph,
            values,
            connected=not options.recurring,
            size=options.size and carrier.named(options.size),
            standardise=False,
            weight=edge_weight(options, "weight"),
            **settings,
        )
        labels = labels_of(sample, found)
        subject = names[0] if len(names) == 1 else f"{len(names)} features"
        self.how = (
            f"which explain {explained_share(values, labels):.1%} of the variance of {subject}"
        )
        return labels

    def draw(self, sample: Input, labels: Labels) -> "Axes":
        return sc.draw_communities(nodes_of(sample), labels, **sample.geometry)


def _adjacency(particles: Particles, workers: int | None) -> GraphLike:
    geometry = read_sample(particles, None, None, workers).geometry
    _, first, second, *_ = adjacent_pairs(particles, geometry, workers)
    return convert.particle_graph(particles, first, second, create_using=csr_array)


def _expanded(listed: str, carrier: Carrier) -> list[str]:
    """Return the names in a list such as "income,age" or "pc*"."""
    known = sorted(carrier.known())
    patterns = (pattern.strip() for pattern in listed.split(","))
    found = ([p] if p in known else matching(known, p) or [p] for p in patterns)
    return list(dict.fromkeys(name for names in found for name in names))
