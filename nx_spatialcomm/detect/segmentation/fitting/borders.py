"""Examples for the border network: the borders that merging meets, and whether each is real."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ....builders.images.filters import Pixels
from ....core.arrays import Floats, Labels
from ....potts.merging import Regions, merge_in_rounds
from ..cues import as_table, border_cues
from ..measures import Along, Measures
from ..model import SegmentationModel
from ..segment import STAGES

#: Borders drawn in each round of merging.
_DRAWN = 40
#: Merging goes on past even odds, as it does at a low `resolution`.
_FURTHER_STAGES = [0, 0, 1]
#: A mistake costs more between larger regions, as this power of the smaller one's size.
_SIZE_POWER = 0.6
#: How often a border that the model gets right is drawn, beside one that it gets wrong.
_EASY_SHARE = 0.1
#: Few is less than this share. It is under a half, so a sliver astride a border may join a side.
_TOGETHER = 0.3


class Examples(NamedTuple):
    """A row for each border."""

    cues: Pixels
    context: Pixels
    #: The share of the truths in which it is real.
    real: Floats
    stakes: Floats


def examples(
    rng: np.random.Generator,
    image: Measures,
    superpixels: Labels,
    truths: Labels,
    model: SegmentationModel | None,
) -> Iterator[Examples]:
    """Merge an image's superpixels as `model` would, and yield some borders of each round."""
    regions, overlaps = image.regions, [_overlaps(superpixels, truth) for truth in truths]
    for stage in [*STAGES, *_FURTHER_STAGES]:
        if not len(regions.first):
            return
        cues = np.concatenate(list(map(as_table, border_cues(image, regions))))
        real = np.mean([_is_real(regions, overlap) for overlap in overlaps], axis=0)
        if model is None:  # the truth leads, and the edge network sets the order
            odds = 3 * real - 1.5 + regions.borders[:, Along.ODDS] / regions.lengths
        else:
            odds = model.odds_from(cues, image.context).astype(float)

        known = overlaps[0].sum(axis=1)
        stakes = np.minimum(known[regions.first], known[regions.second]) ** _SIZE_POWER
        if stakes.any():
            stakes *= min(_DRAWN, len(real)) / stakes.sum()
            chances = stakes * (_EASY_SHARE + abs(special.expit(odds) - real))
            chances = np.minimum(_DRAWN * chances / chances.sum(), 1)
            chosen = np.flatnonzero(rng.random(len(real)) < chances)
            context = np.broadcast_to(image.context, (len(chosen), len(image.context)))
            yield Examples(cues[chosen], context, real[chosen], stakes[chosen] / chances[chosen])

        regions, labels = _one_round(regions, stage - odds)
        members = sparse.csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
        overlaps = [members.tocsr() @ overlap for overlap in overlaps]


def _overlaps(superpixels: Labels, truth: Labels) -> sparse.csr_array:
    """Count the pixels that each superpixel shares with each true region."""
    known = (superpixels >= 0) & (truth >= 0)
    shape = superpixels.max() + 1, max(truth.max(), 0) + 1
    return sparse.csr_array((np.ones(known.sum()), (superpixels[known], truth[known])), shape)


def _is_real(regions: Regions, overlap: sparse.csr_array) -> Floats:
    """A border is real if few pairs of pixels, one from each side, share a true region."""
    sizes, i, j = overlap.sum(axis=1), regions.first, regions.second
    together = overlap[i].multiply(overlap[j]).sum(axis=1)
    return np.asarray(together < _TOGETHER * sizes[i] * sizes[j], float)


def _one_round(regions: Regions, affinities: Floats) -> tuple[Regions, Labels]:
    return merge_in_rounds(
        regions, lambda now, first: affinities if first else -now.lengths, [True, False], 0
    )
