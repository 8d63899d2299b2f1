"""Start each frame of a trajectory from the last, so that equally good tilings do not flicker."""

from collections.abc import Callable

import numpy as np

from .. import convert
from ..convert.partitions import Membership
from ..core.arrays import Labels

_MOST_RESTARTS = 10


def warm_start(
    source: convert.Source, find: Callable[..., Membership], last: Membership | None
) -> Membership:
    """Return ``find(initial=labels)``, with the labels that the `last` frame gives these nodes.

    A first frame is searched until nothing changes. Otherwise what its solve missed would be found
    later, and pass for an event.
    """
    found = find() if last is None else last
    labels: Labels | None = None
    for _ in range(_MOST_RESTARTS if last is None else 1):
        labels, before = convert.read_initial(source, found), labels
        if before is not None and np.array_equal(labels, before):
            break
        found = find(initial=labels)
    return found
