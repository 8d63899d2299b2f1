"""Merge superpixels into regions, with signed weights between neighbouring regions."""

from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from .. import solver
from ..arrays import Flags, Floats, Labels, Nodes
from ..graph import Edges, from_edges
from ..hamiltonian import ferromagnet
from ..partition import community_count
from .contrasts import Contrasts

_ROUNDS = 24
_FIRST_LOG_ODDS = -5


class Regions(NamedTuple):
    """Sums over each region and over each border, which simply add when regions merge."""

    #: For each region: its size, the sum of its squared features, then the sum of each feature.
    sums: Floats
    first: Nodes
    second: Nodes
    #: For each border: its length, then the sum along it of each of the Contrasts.
    borders: Floats

    @classmethod
    def of_pixels(cls, features: Floats, first: Nodes, second: Nodes, contrasts: Contrasts) -> "Regions":
        sums = np.column_stack([np.ones(features.shape[1]), np.square(features).sum(axis=0), *features])
        return cls(sums, first, second, np.column_stack([np.ones(len(first)), *contrasts]))

    def merged(self, labels: Labels) -> "Regions":
        low, high = np.sort([labels[self.first], labels[self.second]], axis=0)
        between = low != high
        keys, which = np.unique((low.astype(np.int64) << 32 | high)[between], return_inverse=True)
        first, second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        return Regions(_added(labels, self.sums), first, second, _added(which, self.borders[between]))

    @property
    def sizes(self) -> Floats:
        return self.sums[:, 0]

    @property
    def means(self) -> Floats:
        return self.sums[:, 2:] / self.sums[:, :1]

    def evidence(self, dimensions: int) -> Floats:
        """Return the log-odds that each border is real."""
        i, j, sizes, lengths = self.first, self.second, self.sizes, self.borders[:, 0]
        means = self.means
        variances = self.sums[:, 1] / sizes - np.square(means).sum(axis=1)
        apart = np.square(means[i] - means[j])
        total = apart.sum(axis=1)
        contrasts = Contrasts(*(self.borders[:, 1:].T / lengths))
        smaller = 1 / (1 / sizes[i] + 1 / sizes[j])

        # A logistic regression on the borders met while merging 14 photographs, against their
        # human segmentations by the Berkeley group (Arbeláez, Maire, Fowlkes and Malik, 2011).
        cues = [
            (0.35, total + 1e-4),
            (0.14, apart[:, 1:].sum(axis=1) + 1e-3),  # lightness changes with mere shading too
            (0.62, contrasts.sharp + 0.1),
            (0.63, contrasts.salient + 0.1),
            (0.47, contrasts.broad + 0.002),
            (0.65, contrasts.textural + 0.002),
            (0.36, smaller / sizes.sum()),
            (-0.26, lengths / smaller ** (1 - 1 / dimensions)),  # how far one encloses the other
        ]
        objects = 7.2 + sum(power * np.log(cue) for power, cue in cues)

        # That would take the pores of a sample for a texture. So a border also stands where two
        # uniform phases meet abruptly, one of them extensive and neither a speck.
        conditions = [
            total / (variances[i] + variances[j] + 3e-4) / 8,
            contrasts.sharp / 0.45,
            np.maximum(sizes[i], sizes[j]) / sizes.sum() / 0.05,
            smaller / 4**dimensions,
        ]
        phases = 2 * np.log(np.min(conditions, axis=0) + 1e-9)
        log_odds: Floats = np.maximum(objects, phases)
        return log_odds

    def thinner_than(self, width: float) -> Flags:
        """Return whether each border is that of so thin a region."""
        ends, lengths = np.append(self.first, self.second), np.tile(self.borders[:, 0], 2)
        thin = 2 * self.sizes < width * np.bincount(ends, lengths, len(self.sizes))
        either: Flags = thin[self.first] | thin[self.second]
        return either


def _added(groups: Any, rows: Floats) -> Floats:
    count = community_count(groups)
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T]).astype(float)


def merge_regions(regions: Regions, dimensions: int, blur: float, resolution: float, seed: int) -> Labels:
    """Return each region's final label, from 0 for the largest.

    The surest merges go first, so that later ones are judged on the statistics of larger regions.
    """
    superpixels, labels = regions, np.arange(len(regions.sums), dtype=np.int32)
    for allowance in chain(np.linspace(_FIRST_LOG_ODDS, 0, _ROUNDS), repeat(0, _ROUNDS)):
        leanings = allowance - np.log(resolution) - regions.evidence(dimensions)
        if allowance == 0:  # a band no wider than the blur of an edge is that edge
            leanings += 20 * regions.thinner_than(blur)
        if (leanings > 0).any():
            weights = regions.borders[:, 0] * _without_bridges(regions, leanings)
            graph = from_edges(Edges(len(regions.sums), regions.first, regions.second, weights))
            merged = solver.search(solver.Problem(ferromagnet(graph), 0.0, effort=0), seed, workers=1)
            regions, labels = regions.merged(merged), merged[labels]
        elif allowance == 0:
            break
    for _ in range(round(blur)):
        labels = _to_nearest_mean(superpixels, labels, regions.means)
    sizes = np.bincount(labels, superpixels.sizes)
    return np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)[labels]


def _to_nearest_mean(parts: Regions, labels: Labels, means: Floats) -> Labels:
    """Move the borders by one part towards the middle of a blurred edge."""
    own = np.arange(len(labels))
    movers = np.concatenate([own, parts.first, parts.second])
    options = labels[np.concatenate([own, parts.second, parts.first])]
    distances = np.square(parts.means[movers] - means[options]).sum(axis=1)
    return options[_lowest_of_each(movers, distances)]


def _lowest_of_each(owners: Any, values: Floats) -> Any:
    order = np.argsort(values, kind="stable")
    return order[np.unique(owners[order], return_index=True)[1]]


def _without_bridges(regions: Regions, leanings: Floats) -> Floats:
    """Let each region lean towards one larger neighbour only.

    Otherwise a sliver along an edge would pull together the objects on its two sides.
    """
    i, j, sizes = regions.first, regions.second, regions.sizes
    favourites = _lowest_of_each(np.where(sizes[i] < sizes[j], i, j), -leanings)
    kept = np.minimum(leanings, 0)
    kept[favourites] = leanings[favourites]
    return kept
