"""A division of an order field into regions, and what the search for grains asks about them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._kernels import domains
from ..._kernels.team import Team
from ...core import tasks
from ...core.arrays import Flags, Floats, Labels, Nodes
from ...potts.merging import Regions
from ...space.order import OrderField, over_rows


@dataclass(frozen=True)
class Domains:
    field: OrderField
    #: From 0 without gaps, with -1 for a loose particle, which is in none.
    labels: Labels
    #: For each, how many particles its patches had, then the sum of their vectors. The particles
    #: that join later are of boundaries, which would blur its orientation.
    sums: Floats
    #: Their `adjacency`, where the step that made them knows it.
    borders: Regions | None = None

    @cached_property
    def sizes(self) -> Floats:
        return self.count(self.labels >= 0)

    @property
    def means(self) -> Floats:
        means: Floats = self.sums[:, 1:] / np.maximum(self.sums[:, :1], 1)
        return means

    @cached_property
    def interior(self) -> Flags:
        """The particles whose neighbours all share their label."""
        field, interior = self.field, np.empty(len(self.labels), bool)
        over_rows(domains.mark_interior, field.shell, field.workers, self.labels, interior)
        return interior

    @cached_property
    def interior_sizes(self) -> Floats:
        return self.count(self.interior)

    @cached_property
    def adjacency(self) -> Regions:
        """The size and summed vector of each, and the bonds between each adjacent pair."""
        if self.borders is not None:
            return self.borders
        first, second, bonds = self.field.crossings(self.labels)
        regions = Regions(np.c_[self.sizes, self.sums[:, 1:]], first, second, bonds[:, None])
        return regions.merged(np.arange(len(self.sums), dtype=np.int32))

    def angles(self, regions: Regions) -> Floats:
        """Return the turn across each border."""
        return self.field.angles(regions.sums[:, 1:], regions.first, regions.second)

    def count(self, among: Flags) -> Floats:
        """Count the particles of each that are `among` some."""
        return domains.count(self.labels, among, len(self.sums))

    def particles_of(self, which: Flags) -> Flags:
        return np.append(which, False).take(self.labels)

    def near(self, sources: Flags, candidates: Flags, hops: int) -> Flags:
        """Return the `sources`, and the `candidates` within `hops` of one through each other."""
        return domains.near(*self.field.shell[:2], sources, _nodes(candidates), hops)

    def renamed(self, names: Labels, borders: Regions | None = None) -> "Domains":
        """Join those that get the same name, and loosen those that get -1."""
        sums = np.zeros((names.max(initial=-1) + 2, self.sums.shape[1]))
        np.add.at(sums, names, self.sums)
        labels = np.append(names.astype(np.int32), np.int32(-1)).take(self.labels)
        return Domains(self.field, labels, sums[:-1], borders)

    def without(self, which: Flags) -> "Domains":
        return self.renamed(np.where(which, -1, np.cumsum(~which) - 1))

    def grown(
        self, loose: Flags, likenesses: Sequence[float] = (-math.inf,), first: Flags | None = None
    ) -> "Domains":
        """Hand each of `loose` that a domain can reach to the one that it resembles most.

        A particle must have, at each of `likenesses` in turn, that share of the domain's order in
        its direction. Growth starts among the `first`, if the rest have been offered before.
        """
        field, means = self.field, self.means.astype(np.float32)
        labels, nodes = self.labels.copy(), _nodes(loose if first is None else loose & first)
        indptr, indices = field.shell[:2]

        def grow(team: Team) -> None:
            for likeness in likenesses:
                front = nodes[labels[nodes] < 0]
                domains.grow(
                    indptr, indices, labels, loose, front, field.vectors, means, likeness, team
                )

        tasks.run(grow, work=len(nodes), workers=field.workers)
        return Domains(field, labels, self.sums)


def _nodes(flags: Flags) -> Nodes:
    return np.flatnonzero(flags).astype(np.int32)
