"""Which of the edges' attributes is their weight."""

import re
from collections import Counter
from collections.abc import Sequence

from ....convert.types import NetworkXGraph
from ....space.columns import columns_called
from ..tables.columns import WEIGHTS

#: Words for what does not grow with the strength of a tie: lengths, costs, times, labels and
#: coordinates. Forces are weights only on request.
_NO_STRENGTH = re.compile(
    r"(?i)length|len|dist(ance)?|km|miles|cost|resistance|rank|p|pval(ue)?|time(stamp)?|t|duration"
    r"|minutes|hours?|date|year|month|day|frame|step|.*id|key|index|no|name|type|kind|class|group"
    r"|layer|label|colou?r|f?[xyz]|lon.*|lat.*|angle|force|tensile"
)


def weight_among(names: Sequence[str], numeric: Sequence[float]) -> int | None:
    """Return the one that is named as a weight, or else the only one that may be a weight.

    `numeric` is the share of numbers in each: a column does not cease to be one for a slip in it.
    """
    words = [re.findall("[A-Z]+[a-z]*|[a-z]+", name) for name in names]
    options = [i for i, share in enumerate(numeric) if share > 0.5]
    options = [i for i in options if not any(map(_NO_STRENGTH.fullmatch, words[i]))]
    is_lone = len(options) == 1 and "force" not in names  # a contact's overlap is no better
    return next(iter(columns_called(names, WEIGHTS)), options[0] if is_lone else None)


def with_weights(G: NetworkXGraph) -> NetworkXGraph:
    """Copy the attribute that serves as a weight to "weight", if no edge has one."""
    edges = [data for *_, data in G.edges(data=True)]
    counts = Counter(name for data in edges for name in data if type(data[name]) in (int, float))
    found = weight_among(list(map(str, counts)), [count / len(edges) for count in counts.values()])
    if found is not None and not any("weight" in data for data in edges):
        name = list(counts)[found]
        for data in filter(lambda data: name in data, edges):
            data["weight"] = data[name]
    return G
