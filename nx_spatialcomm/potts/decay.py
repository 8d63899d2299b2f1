"""How flow falls off with distance, as a step function."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from ..space.geometry import Index

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DecayFunction: TypeAlias = Callable[[Floats], ArrayLike]

_BINS_PER_DOUBLING = 4
#: This many links fix a bin's value to about 15%, which is how much 1/d changes across a bin.
_LINKS_PER_BIN = 50


@dataclass(eq=False)
class Decay:
    """The decay f of a gravity model. Call it with distances to get f at each.

    Attributes
    ----------
    edges : ndarray of shape (bins + 1,)
        Bin b holds the distances from ``edges[b]`` up to, but without, ``edges[b + 1]``. The first
        edge is 0, and f is 0 from the last one on.
    values : ndarray of shape (bins,)
        f in each bin: the flow from one node to another, over the product of their importances.
    unit : str
        "km" for geographic positions, and otherwise empty.
    """

    edges: Floats
    values: Floats
    unit: str = ""

    def __post_init__(self) -> None:
        self.edges, self.values = np.array(self.edges, float), np.array(self.values, float)
        if self.edges.shape != (self.values.size + 1,) or self.values.ndim != 1:
            raise ValueError("a decay needs a row of values, and one edge more than it has values")
        if self.edges[0] != 0 or not (np.diff(self.edges) > 0).all():
            raise ValueError("the edges of a decay must start at 0, and rise")

    def __call__(self, distances: ArrayLike) -> Floats:
        values: Floats = np.append(self.values, 0.0)[bin_of(self.edges, distances)]
        return values

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot f against distance on logarithmic axes, and return the Axes. Needs Matplotlib."""
        from ..plotting.decay import plot_decay

        return plot_decay(self.edges, self.values, self.unit, ax)


def bin_of(edges: Floats, distances: ArrayLike) -> Index:
    return np.searchsorted(edges[1:], np.asarray(distances), side="right")


def log_edges(shortest: float, longest: float) -> Floats:
    """Return the edges of bins of equal ratio, of which the last has `longest` at its middle.

    That keeps every edge clear of the distances in a lattice, where rounding would pick the bin.
    """
    count = int(_BINS_PER_DOUBLING * np.log2(longest / shortest)) + 1
    return np.append(0.0, longest * 2 ** ((0.5 - np.arange(count)[::-1]) / _BINS_PER_DOUBLING))


def chosen_edges(lengths: Floats, counted: Floats) -> Floats:
    """Return bins that cover all `lengths`, merged until each holds enough `counted` ones."""
    positive = lengths[lengths > 0]
    if not len(positive):
        return np.array([0, 1e-100])
    edges = log_edges(positive.min(), positive.max())
    enough = min(_LINKS_PER_BIN, np.sqrt(len(counted)))
    kept, held, left = [0.0], 0, len(counted)
    for edge, count in zip(edges[1:], np.bincount(bin_of(edges, counted)), strict=False):
        held, left = held + count, left - count
        if min(held, left) >= enough:
            kept.append(edge)
            held = 0
    return np.append(kept, edges[-1])
