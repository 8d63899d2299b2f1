"""Which of the edges' attributes is their weight."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ....convert.types import NetworkXGraph
from ....space.columns import Column, columns_called
from ..tables.columns import WEIGHTS

#: Words for what does not grow with the strength of a tie: lengths, costs, times, labels and
#: coordinates. Forces are weights only on request.
_NO_STRENGTH = re.compile(
    r"(?i)length|len|dist(ance)?|km|miles|cost|resistance|rank|p|pval(ue)?|time(stamp)?|t|duration"
    r"|minutes|hours?|date|year|month|day|frame|step|.*id|key|index|no|name|type|kind|class|group"
    r"|layer|label|colou?r|f?[xyz]|lon.*|lat.*|angle|force|tensile"
)


def weight_among(names: Sequence[str], values: Callable[[int], Column]) -> int | None:
    """Return the one that is named as a weight, or else the only finite numbers that may be one."""
    if named := columns_called(names, WEIGHTS):
        return named[0]
    words = (re.findall("[A-Z]+[a-z]*|[a-z]+", name) for name in names)
    options = [i for i, parts in enumerate(words) if not any(map(_NO_STRENGTH.fullmatch, parts))]
    options = [i for i in options if values(i).dtype.kind in "if" and np.isfinite(values(i)).all()]
    return options[0] if len(options) == 1 else None


def with_weights(G: NetworkXGraph) -> NetworkXGraph:
    """Copy the attribute that serves as a weight to "weight", if no edge has one."""
    edges = [data for *_, data in G.edges(data=True)]
    names = list(dict.fromkeys(name for data in edges for name in data))

    def values(i: int) -> Column:
        found = [data.get(names[i]) for data in edges]
        return np.array(found, float) if {*map(type, found)} <= {int, float} else np.array([""])

    if "weight" not in names and (i := weight_among(list(map(str, names)), values)) is not None:
        for data in edges:
            if type(value := data.get(names[i])) in (int, float):
                data["weight"] = value
    return G
