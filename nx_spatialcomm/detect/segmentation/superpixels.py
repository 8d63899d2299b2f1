"""Group pixels into superpixels: the basins of the edge network's odds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._kernels.pixels import basins
from ...builders.images.features import Picture
from ...builders.images.filters import Pixels, blurred
from ...builders.images.pixel_graph import (
    half_neighbourhood,
    pair_energies,
    pixel_pairs,
    typical_contrast,
)
from ...core import tasks
from ...core.arrays import Flags, Labels
from ...core.graph import Edges, from_edges
from ...potts import solver
from ...potts.hamiltonian import absolute_potts
from .edges import EdgeMaps, Filtered
from .grids import as_volume, connected_pieces, totals
from .measures import Measures

#: The blur of the odds, which spares a third of the basins.
_BLUR = 0.5
#: What a thin line adds to the log-odds, for each deviation of the detail.
_CREST = 15
#: Above these log-odds the network is sure of a border, to within a pixel.
_CRISP = 1


class Superpixels(NamedTuple):
    """All that comes before the border network."""

    #: −1 outside the mask.
    labels: Labels
    measures: Measures
    #: The pixels on a crisp step, which the levels on its two sides place better than the network.
    on_steps: Flags

    @classmethod
    def of(
        cls,
        filtered: Filtered,
        context_scale: Pixels,
        edge_weights: list[Pixels],
        bath: Callable[[Labels], Labels] | None = None,
    ) -> "Superpixels":
        edges = EdgeMaps.of(filtered, context_scale, edge_weights)
        labels = _basins(filtered, edges)
        labels = bath(labels) if bath else labels
        on_steps = (edges.odds > _CRISP) & (not edges.lines)
        return cls(labels, Measures.of(filtered, edges, labels), on_steps)


def _basins(filtered: Filtered, edges: EdgeMaps) -> Labels:
    inside = filtered.grid.picture.mask
    relief = blurred(edges.odds[None], _BLUR)[0]
    if edges.lines:  # the odds are flat on top, and a line's own crest is sharp
        relief += edges.lines * _CREST / filtered.contrast * filtered.detail * edges.near
    relief[~inside] = np.inf
    heights = as_volume(relief)
    labels = tasks.run(lambda team: basins(heights, team), work=heights.size, workers=1)
    return labels.reshape(inside.shape)


def heated(
    picture: Picture, labels: Labels, temperature: float, seed: int, workers: int | None
) -> Labels:
    """Let pixels pass between superpixels in a heat bath, and then settle."""
    inside = picture.mask
    first, second, steps, _ = pixel_pairs(picture.channels, inside, half_neighbourhood(inside, 1))
    attraction = (1 - pair_energies(steps, typical_contrast(steps))) / 2
    model = absolute_potts(from_edges(Edges(int(inside.sum()), first, second, attraction)), 1.0)
    # A cube of the superpixels' mean size balances its surface against γ times its pairs.
    resolution = 2 / totals(labels).mean() ** (1 + 1 / inside.ndim)
    state = labels[inside]
    for problem in (
        solver.Problem(model, resolution, temperature=temperature),
        solver.Problem(model, resolution, mode=solver.Mode.SETTLE),
    ):
        state = solver.search(problem, seed, initial=state, workers=workers).labels
    labels = labels.copy()
    labels[inside] = state
    return connected_pieces(labels)
