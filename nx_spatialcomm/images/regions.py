"""Merge superpixels into regions, with signed weights between neighbouring regions."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array

from .. import solver
from ..arrays import Floats, Labels, Nodes
from ..graph import Edges, from_edges
from ..hamiltonian import ferromagnet
from ..partition import community_count

_BINS = 32
_ROUNDS = 24


class Regions(NamedTuple):
    """Sums over each region and over each border, which simply add when regions merge."""

    #: For each region and feature: a histogram, then the sums of its values and their squares.
    sums: Floats
    first: Nodes
    second: Nodes
    #: For each border: its length, and the sum of the steps in the features across it.
    lengths: Floats
    steps: Floats

    @classmethod
    def of(cls, labels: Labels, features: Floats, steps: Edges) -> "Regions":
        count = community_count(labels)
        sums = np.empty((count, len(features), _BINS + 2))
        for k, values in enumerate(features):
            bins = np.clip((values - np.median(values)) * _BINS / 1.5 + _BINS / 2, 0, _BINS - 1)
            counts = np.bincount(labels * _BINS + bins.astype(np.int32), minlength=count * _BINS)
            sums[:, k, :_BINS] = ndimage.gaussian_filter1d(counts.reshape(count, -1) * 1.0, 0.7)
            sums[:, k, _BINS:] = np.transpose([np.bincount(labels, values**p) for p in (1, 2)])
        lengths = np.ones(len(steps.first))
        return cls(sums, *_borders(labels, steps.first, steps.second, lengths, steps.weights))

    def merged(self, labels: Labels) -> "Regions":
        members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        sums = (members @ self.sums.reshape(len(labels), -1)).reshape(-1, *self.sums.shape[1:])
        return Regions(sums, *_borders(labels, *self[1:]))

    @property
    def sizes(self) -> Floats:
        sizes: Floats = self.sums[:, 0, :_BINS].sum(axis=1)
        return sizes

    def evidence(self, dimensions: int) -> Floats:
        """Return the log of how strongly each border parts two objects: above 0, it stands.

        It is a product of cues. Their powers were fitted to the human segmentations of 14
        photographs of the Berkeley data set (Arbeláez, Maire, Fowlkes and Malik, 2011).
        """
        i, j, sizes = self.first, self.second, self.sizes
        shares = self.sums / sizes[:, None, None]
        roots, means = np.sqrt(shares[..., :_BINS]), shares[..., _BINS]
        variances = np.maximum(shares[..., _BINS + 1] - means**2, 0)
        hellinger = np.maximum(1 - np.einsum("pfb,pfb->pf", roots[i], roots[j]), 0)
        fisher = (means[i] - means[j]) ** 2 / (variances[i] + variances[j] + 0.003)
        weights = np.ones(means.shape[1])
        weights[0] = 0.6  # lightness changes with shading too
        smaller = 1 / (1 / sizes[i] + 1 / sizes[j])
        cues = [
            (hellinger @ weights + 1e-6, 0.5),
            (fisher @ weights + 1e-6, 0.12),
            (50 * self.steps / self.lengths + 0.075, 0.67),  # the contrast along the border
            (50 / (sizes.sum() / smaller + 10), 0.22),  # large regions need less evidence
            (self.lengths / smaller ** (1 - 1 / dimensions), -0.2),  # and enclosed ones more
        ]
        evidence: Floats = sum(power * np.log(cue) for cue, power in cues) - 0.45
        return evidence


def _borders(
    labels: Labels, first: Nodes, second: Nodes, lengths: Floats, steps: Floats
) -> tuple[Nodes, Nodes, Floats, Floats]:
    count, first, second = community_count(labels), labels[first], labels[second]
    between = first != second
    long, stepped = (
        from_edges(Edges(count, first[between], second[between], values[between])).edges()
        for values in (lengths, steps)
    )
    return long.first, long.second, long.weights, stepped.weights


def merge_regions(regions: Regions, dimensions: int, resolution: float, seed: int) -> Labels:
    """Return each region's final label, from 0 for the largest.

    The surest merges go first, so that later ones are judged on the statistics of larger regions.
    """
    labels = np.arange(len(regions.sums), dtype=np.int32)
    for allowance in [*np.linspace(-3.5, 0, _ROUNDS), 0, 0]:
        weights = regions.lengths * (allowance - np.log(resolution) - regions.evidence(dimensions))
        if (weights > 0).any():
            graph = from_edges(Edges(len(regions.sums), regions.first, regions.second, weights))
            merged = solver.search(solver.Problem(ferromagnet(graph), 0.0), seed, workers=1)
            regions, labels = regions.merged(merged), merged[labels]
    return np.argsort(np.argsort(-regions.sizes.round(), kind="stable")).astype(np.int32)[labels]
