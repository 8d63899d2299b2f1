"""The colours of communities. Each function returns a row of red, green and blue for each."""

import colorsys
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats, Labels
from ..core.graph import Edges, from_edges

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def community_colours(
    labels: Labels, first: NDArray[np.int32], second: NDArray[np.int32]
) -> Floats:
    """Colour each node like a map, so that the communities of no touching pair are alike."""
    sizes, palette = np.bincount(labels), _palette()
    touching = from_edges(Edges(len(sizes), labels[first], labels[second]))
    starts, neighbours = touching.indptr.tolist(), touching.indices.tolist()
    chosen, bright = [-1] * len(sizes), len(palette)
    present = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    for turn, community in enumerate(present.tolist()):
        taken = {chosen[other] for other in neighbours[starts[community] : starts[community + 1]]}
        # Starting further along the palette each time uses all of it.
        options = ((turn + step) % bright if step < bright else step for step in count())
        chosen[community] = next(option for option in options if option not in taken)
    spares = range(max(chosen, default=0) + 1 - bright)
    palette += [colorsys.hsv_to_rgb(spare * _GOLDEN_RATIO % 1, 0.8, 0.7) for spare in spares]
    colours: Floats = np.array(palette)[np.array(chosen, int)[labels]]
    return colours


def label_colours(numbers: NDArray[np.integer]) -> Floats:
    """Give each number a colour of its own that is the same in every picture."""
    palette = np.array(_palette())
    colours: Floats = palette[numbers % len(palette)]
    return colours


def greys(count: int) -> Floats:
    """Light greys for lone nodes, which vary just enough for a crowd of them to show its grain."""
    return np.repeat(0.74 + 0.12 * (np.arange(count) * _GOLDEN_RATIO % 1), 3).reshape(-1, 3)


def _palette() -> list[tuple[float, float, float]]:
    pairs = checks.require("matplotlib", "plot").colormaps["tab20"].colors
    return [colour for colour in pairs[::2] + pairs[1::2] if len(set(colour)) > 1]
