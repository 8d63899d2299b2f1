"""Examples for the border network: the borders that merging meets, and whether each is real."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ....builders.images.filters import Pixels
from ....core.arrays import Floats, Labels, Nodes
from ....potts.merging import Regions, merge_in_rounds
from ..cues import as_table, border_cues
from ..measures import Along, Measures
from ..model import SegmentationModel
from ..network import standardised
from ..segment import STAGES
from .descent import CONTEXT_NOISE, Batch, jittered

#: Borders drawn in each round of merging, and in each batch.
_DRAWN, _BATCH = 70, 1024
#: Merging goes on past even odds, as it does at a low `resolution`.
_STAGES = [*STAGES, 0, 0.5, 1]
#: With no model yet, a border's log-odds are those of its pixels plus this.
_FIRST_GUESS = 1.5
#: The deviation of the shift that each copy's log-odds get.
_WHIM = 0.4
#: In this share of the copies, up to that share of the borders go at random in each round.
_CARELESS, _SLIPS = 0.3, 0.06
#: How often a border of which the model is sure is drawn, beside one at even odds.
_SURE_SHARE = 0.1
#: A border is not real at all once this share of the pairs across it have one true region. Even
#: odds are then at under a half, so a sliver astride a true border may join either side.
_TOGETHER = 0.6
_CUE_NOISE = 0.07


class Examples(NamedTuple):
    """A row for each border."""

    cues: Pixels
    context: Pixels
    #: From 0 to 1, as a mean over the truths.
    real: Floats
    stakes: Floats


def examples(
    rng: np.random.Generator,
    image: Measures,
    superpixels: Labels,
    truths: Labels,
    model: SegmentationModel | None,
) -> Iterator[Examples]:
    """Merge an image's superpixels as `model` would, and yield some borders of each round.

    The truth never leads, or the network would learn that a border between large regions is real.
    And some merges are slips, or it would take a region with a border inside for a texture, and
    let one mistake swallow a whole foam (Laskey et al., CoRL 2017, PMLR 78, 143).
    """
    regions, overlaps = image.regions, [_overlaps(superpixels, truth) for truth in truths]
    whim, slips = rng.normal(0, _WHIM), (rng.random() < _CARELESS) * rng.uniform(0, _SLIPS)
    for stage in _STAGES:
        if not len(regions.first):
            return
        cues = np.concatenate(list(map(as_table, border_cues(image, regions))))
        if model is None:
            odds = regions.borders[:, Along.ODDS] / regions.lengths + _FIRST_GUESS
        else:
            odds = model.odds_from(cues, image.context).astype(float)

        # A mistake costs more between larger regions.
        known = overlaps[0].sum(axis=1)
        stakes = np.sqrt(np.minimum(known[regions.first], known[regions.second]))
        if stakes.any():
            stakes *= np.sqrt(np.count_nonzero(stakes)) / stakes.sum()
            chances = stakes * (_SURE_SHARE + 2 * special.expit(-abs(odds)))
            chances = np.minimum(_DRAWN * chances / chances.sum(), 1)
            chosen = np.flatnonzero(rng.random(len(odds)) < chances)
            ends = regions.first[chosen], regions.second[chosen]
            real = np.mean([_reality(*ends, overlap) for overlap in overlaps], axis=0)
            context = np.broadcast_to(image.context, (len(chosen), len(image.context)))
            yield Examples(cues[chosen], context, real, stakes[chosen] / chances[chosen])

        slipped = rng.random(len(odds)) < slips * (stage > _STAGES[0])
        regions, labels = _one_round(regions, np.where(slipped, 1, stage + whim - odds))
        members = sparse.csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
        overlaps = [members.tocsr() @ overlap for overlap in overlaps]


def batches_of_borders(
    rng: np.random.Generator, table: Examples, cue_scale: Pixels, context_scale: Pixels
) -> Callable[[], Batch]:
    """Return a function that draws a batch. Half of a border's stake, in logarithms, goes into how
    often it is drawn, since the borders with small stakes are the doubtful ones."""
    real, roots = (np.asarray(values, np.float32) for values in (table.real, table.stakes**0.5))
    ends = np.cumsum(roots, dtype=float)

    def draw() -> Batch:
        rows = np.searchsorted(ends, np.sort(rng.uniform(0, ends[-1], _BATCH)))
        cues = jittered(rng, standardised(table.cues[rows], cue_scale), _CUE_NOISE)
        context = jittered(rng, standardised(table.context[rows], context_scale), CONTEXT_NOISE)
        each = np.s_[rows, None, None, None]
        return Batch(cues[:, None, None], context, real[each], roots[each])

    return draw


def _overlaps(superpixels: Labels, truth: Labels) -> sparse.csr_array:
    """Count the pixels that each superpixel shares with each true region."""
    known = (superpixels >= 0) & (truth >= 0)
    shape = superpixels.max() + 1, max(truth.max(), 0) + 1
    return sparse.csr_array((np.ones(known.sum()), (superpixels[known], truth[known])), shape)


def _reality(first: Nodes, second: Nodes, overlap: sparse.csr_array) -> Floats:
    """A border is real if few pairs of pixels, one from each side, share a true region."""
    sizes = overlap.sum(axis=1).clip(1)
    together = overlap[first].multiply(overlap[second]).sum(axis=1) / sizes[first] / sizes[second]
    return np.asarray(1 - together / _TOGETHER).clip(0)


def _one_round(regions: Regions, affinities: Floats) -> tuple[Regions, Labels]:
    return merge_in_rounds(
        regions, lambda now, first: affinities if first else -now.lengths, [True, False], 0
    )
