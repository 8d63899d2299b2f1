"""Communities of a Potts model, for `detect`."""

from argparse import Namespace
from functools import partial

import numpy as np

import nx_spatialcomm as sc

from ... import convert
from ...analyse.warm_start import warm_start
from ...convert.partitions import Membership, read_membership
from ...core.arrays import Labels
from ...detect.level import refuse_two_scales
from ...scan.result import of_model
from ..inputs import Input, edge_weight
from ..results import ids_of
from .base import Method, labels_of


class Potts(Method):
    """The first frame settles the model and the resolution, and each later one starts warm."""

    _last: Membership | None = None

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        self._settings = self.given(
            "resolution", "model", "n_communities", "min_size", "max_size", "effort"
        )
        self._settings["weight"] = edge_weight(options, "weight")
        scales = {name: getattr(options, name) for name in ("resolution", "n_communities", "by")}
        refuse_two_scales(**scales)

    def find(self, sample: Input) -> Labels:
        source = convert.wrap(sample.graph)
        if not self._last and sample.particles is not None and self._nothing_touches(source):
            return np.arange(len(source.nodes), dtype=np.int32)
        first = None if self._last else self._first_frame(sample)
        if first is not None and not self.options.all_frames:
            return first
        solve = partial(sc.potts_communities, sample.graph, **self._settings, **sample.geometry)

        def find(initial: Labels | None = None) -> Membership:
            found = first if initial is None else labels_of(sample, solve(initial=initial))
            return read_membership(found, ids_of(sample))

        self._last = warm_start(source, find, self._last)
        return convert.read_initial(source, self._last)

    def _nothing_touches(self, source: convert.Source) -> bool:
        """A trajectory waits for its first contact to choose a scale. One frame cannot."""
        if self.options.resolution is not None or len(source.graph(None).indices):
            return False
        if not self.options.all_frames and len(source.nodes) > 1:
            raise ValueError(
                f"no two of the {len(source.nodes):,} particles touch. Give --tolerance to allow a "
                "gap between them, or --cutoff to link all within a distance"
            )
        self.how = "since nothing touches"
        return True

    def _first_frame(self, sample: Input) -> Labels:
        settings = self._settings | sample.geometry
        if (resolution := self.options.resolution) is not None:
            self.how = f"at resolution {resolution:.6g}{of_model(self.options.model or 'absolute')}"
            return labels_of(sample, sc.potts_communities(sample.graph, **settings))
        level = sc.choose_level(sample.graph, by=self.options.by, **settings)
        self.how = f"at resolution {level.resolution:.6g}{of_model(level.model)} ({level.reason})"
        self._settings["model"] = level.model
        if self.options.n_communities is None:
            self._settings["resolution"] = level.resolution
        return labels_of(sample, level.communities)
