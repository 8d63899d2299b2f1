"""The scale that stands: the finest partition that lasts while the cost of borders doubles."""

from itertools import takewhile

import numpy as np

from ...core.alerts import warn
from ...core.arrays import Floats, Labels
from ...core.partition import community_count
from ...potts.merging import Regions
from .model import explained_share, region_means, semivariance

#: The ratio of each γ that is tried to the one before, and the steps that make a doubling.
STEP, _DOUBLING = 2**0.5, 2
#: A level may lose this share of its parts. Those of noise lose far more, and of a slope a third.
_LOST_SHARE = 0.1
#: A border is a step if more than this share of the difference between its sides lies right at it.
#: Bands two nodes wide on a slope have a half.
_LEAST_JUMP = 0.75
#: A level explains at least this share of the variance that is not noise. A peninsula lasts however
#: little it explains, since its border is so short.
_LEAST_EXPLAINED = 0.5


def stable_step(ladder: list[Labels], nodes: Regions, values: Floats, patterned: bool) -> int:
    """Return which of the partitions at rising γ to take, and warn if none stands.

    The last has no border left. It is the answer to features that are not `patterned` in space.
    """
    counts = [community_count(labels) for labels in ladder[:-1]]
    lost = np.subtract(counts, [*counts, *[0] * _DOUBLING][_DOUBLING:])
    noise = semivariance(values, nodes.first, nodes.second) / (np.nanmean(values**2) or 1)

    def explains_enough(step: int) -> bool:
        return bool(explained_share(values, ladder[step]) >= _LEAST_EXPLAINED * (1 - noise))

    for step in np.flatnonzero(lost <= _LOST_SHARE * np.array(counts)) + _DOUBLING // 2:
        if explains_enough(int(step)) and _jump(nodes, values, ladder[step]) > _LEAST_JUMP:
            return int(step)
    if not (counts and patterned):
        warn(
            "nothing stands out from the noise of these features, so no border is drawn; "
            "give n_communities to part the nodes all the same"
        )
        return len(counts)
    # A count falls in random steps, so its loss is measured against its square root.
    best = min(
        [*takewhile(explains_enough, range(len(counts)))] or [0],
        key=lambda step: (lost[step] / counts[step] ** 0.5, -counts.count(counts[step]), -step),
    )
    warn(
        f"no scale stands out, as where features change gradually; {counts[best]} communities "
        "last best, but give n_communities for another number"
    )
    return best


def _jump(nodes: Regions, values: Floats, labels: Labels) -> float:
    """Return the share of the difference between regions' means that lies at their borders."""
    across = labels[nodes.first] != labels[nodes.second]
    first, second = nodes.first[across], nodes.second[across]
    found = whole = 0.0
    for column in values.T:
        means = region_means(column, labels)
        steps, contrasts = column[first] - column[second], means[first] - means[second]
        found += float(np.nansum(steps * contrasts))
        whole += float(np.sum(contrasts[~np.isnan(steps)] ** 2))
    return found / whole if whole else 1.0
