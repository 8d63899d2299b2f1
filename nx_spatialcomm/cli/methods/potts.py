"""Communities of a Potts model, for `detect`."""

from argparse import Namespace

from ... import convert
from ...convert.partitions import Membership, read_membership
from ...core.arrays import Labels
from ...detect.potts import find_partition
from ...potts.inertia import steadied
from ..inputs import Sample, edge_weight
from ..results import ids_of
from .base import Method


class Potts(Method):
    """Each frame starts from the last, so that equally good tilings do not flicker."""

    _last: Membership | None = None

    def __init__(self, options: Namespace) -> None:
        super().__init__(options)
        self._settings = self.given(
            "resolution", "by", "model", "n_communities", "min_size", "max_size", "effort"
        )
        self._settings["weight"] = edge_weight(options, "weight")

    def find(self, sample: Sample) -> Labels:
        source = convert.wrap(sample.graph)

        def search_from(labels: Labels) -> Labels:
            found = find_partition(
                sample.graph, initial=labels, **self._settings, **sample.geometry
            )
            return convert.read_labels(source, found.communities)

        if self._last is not None:
            labels = search_from(convert.read_initial(source, self._last))
        else:
            found = find_partition(sample.graph, **self._settings, **sample.geometry)
            labels, self.how = convert.read_labels(source, found.communities), found.description
            if not self.options.all_frames:
                return labels
            if self.options.n_communities is None:
                self._settings |= {"resolution": found.resolution, "model": found.model, "by": None}
            labels = steadied(labels, search_from)
        self._last = read_membership(labels, ids_of(sample))
        return labels
