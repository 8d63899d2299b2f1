"""Connected regions at a given resolution, of a given number, or at the scale that stands."""

import math

import numpy as np

from ...core.arrays import Floats, Labels
from ...core.partition import community_count
from ...potts.merging import Regions
from .model import Model, explained_share, perimeter, semivariance
from .search import Search
from .stability import STEP, stable_step

#: Where borders are smoothed, one right round a node costs this many variances of the noise.
_SMOOTHING = 6
#: What regions leave unexplained is mere noise if its autocorrelation is surely below this.
_WHITE = 0.075


def of_given_count(model: Model, nodes: Regions, values: Floats, seed: int) -> Labels:
    """Return `model.region_count` regions.

    They explain as much as they can, at γ = 0, unless smooth ones already leave nothing but noise.
    Any more could only be explained by borders that chase that noise.
    """
    # Fitted means add a bias.
    doubt = _doubt(model, nodes) + (model.region_count or 0) / len(values)
    if doubt < _WHITE:
        smooth = model._replace(resolution=_SMOOTHING * _noise_per_length(nodes, values))
        labels = Search(smooth, seed).best(nodes)
        inside = labels[nodes.first] == labels[nodes.second]
        noise = semivariance(values, nodes.first[inside], nodes.second[inside])
        left = model.total * (1 - explained_share(values, labels)) / np.isfinite(values).sum()
        if noise >= left * (1 - _WHITE + doubt):
            return labels
    return Search(model, seed).best(nodes)


def at_stable_scale(model: Model, nodes: Regions, values: Floats, seed: int) -> Labels:
    """Return the finest regions that last and have steps for borders, or else warn."""
    resolutions, ladder = _ladder(model, nodes, values, seed)
    noise = semivariance(values, nodes.first, nodes.second) * np.isfinite(values).sum()
    step = stable_step(ladder, nodes, values, noise < model.total * (1 - _doubt(model, nodes)))
    if step == len(ladder) - 1:
        return ladder[step]
    model = model._replace(resolution=resolutions[step], region_count=community_count(ladder[step]))
    found = ladder[step], Search(model, seed).best(nodes)
    return min(found, key=lambda labels: model.energy(nodes.merged(labels)))


def _doubt(model: Model, nodes: Regions) -> float:
    """Return two standard errors of the autocorrelation between neighbours."""
    return 2 / math.sqrt(len(nodes.first) * model.width + 1)


def _noise_per_length(nodes: Regions, values: Floats) -> float:
    """Return the variance of a feature's noise, over the length of the border round a node."""
    return semivariance(values, nodes.first, nodes.second) / perimeter(nodes)


def _ladder(
    model: Model, nodes: Regions, values: Floats, seed: int
) -> tuple[list[float], list[Labels]]:
    """Raise γ from the level of the noise until no border is left. Return each, and its regions."""
    # Noise parts a node from its neighbours by about one variance for each feature.
    resolutions = [(_SMOOTHING + model.width) * _noise_per_length(nodes, values) or model.variance]
    ladder = [Search(model._replace(resolution=resolutions[0]), seed).draft(nodes)]
    while (ladder[-1][nodes.first] != ladder[-1][nodes.second]).any():
        resolutions.append(resolutions[-1] * STEP)
        search = Search(model._replace(resolution=resolutions[-1]), seed)
        ladder.append(search.improved(nodes, ladder[-1]))
    return resolutions, ladder
