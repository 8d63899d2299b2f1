"""Fit a segmentation model: first the edge network, and then the border network on its output."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ....builders.images.features import ChannelAxis
from ....builders.images.filters import Pixels
from ....core import checks, tasks
from ....core.docstrings import shares_parameters
from ..edges import u_net
from ..model import LAYERS, MEMBERS, SegmentationModel, default_model, perceptron
from ..network import scale_of, standardised
from ..segment import segment_image
from ..superpixels import Superpixels
from .borders import Examples, examples
from .copies import Labelled, varied
from .crops import Stack, batch_of_crops
from .descent import Batch, blurred_context, descended

#: For each unit of effort: the copies that the edge network is fitted to, and its steps.
_EDGE_COPIES, _EDGE_STEPS = 80, 500
#: Those copies are kept in memory, at 18 bytes a pixel. These bounds make that under 2 GB.
_MOST_COPIES, _EDGE_PIXELS = 2700, 36_000
#: Which borders the network meets depends on what it has merged so far. So it is fitted several
#: times, each time also on those that the previous fit met: new copies and steps, for unit effort.
#: Without the first examples, where the truth leads, photographs gain but mottled grains join.
_BORDER_PASSES = (6, 15), (12, 25), (32, 70)
_BORDER_PIXELS, _SMALL, _BORDERS_AT_ONCE = 200_000, 65_000, 1024


@shares_parameters(segment_image)
def fit_segmentation(
    images: Iterable[ArrayLike],
    labels: Iterable[ArrayLike],
    *,
    start: SegmentationModel | Literal["default", "random"] = "default",
    effort: float = 1,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    seed: tasks.Seed | None = None,
) -> SegmentationModel:
    """Fit a model for :func:`segment_image` to images whose true regions are known.

    The fit sees many copies of each image, at other sizes, tones and levels of noise, so two or
    three images of a kind are often enough.

    Parameters
    ----------
    images : iterable of array_like
        Grey or colour, 2D or 3D. The hidden pixels of a masked array are left out.
    labels : iterable of array_like of int
        For each image, the region of each pixel. 0 is a region like any other, such as the
        background, and a negative label marks a pixel whose region is not known. Several people's
        labels may be stacked along a first axis.
    start : SegmentationModel, "default" or "random"
        The weights to start from. Random ones need hundreds of images and an effort of 10 or more.
    effort : float
        How long to fit. Each unit takes about 20 seconds.
    channel_axis, spacing
    seed : int, NumPy generator or random.Random, optional
        Fixes the result on one machine.

    Returns
    -------
    SegmentationModel
        For ``segment_image(image, model=...)``. :func:`save` keeps it in under half a megabyte.

    See Also
    --------
    segment_image

    Examples
    --------
    >>> truth = np.add.outer(np.arange(60) // 20 * 3, np.arange(60) // 20)
    >>> image = np.random.default_rng(0).normal(truth % 2, 0.1)
    >>> model = fit_segmentation([image], [truth], effort=0.02, seed=1)
    >>> sc.segment_image(image.T, model=model, seed=1).max().item()
    9
    """
    effort, rng = checks.positive("effort", effort), np.random.default_rng(tasks.root_seed(seed))
    first = _starting_model(start)
    images, labels = list(images), list(labels)
    if not images or len(images) != len(labels):
        raise ValueError(
            f"give a list of images and one of as many labels, not {len(images)} and {len(labels)}"
        )
    labelled = [
        Labelled.of(f"image {index}", *pair, channel_axis, spacing)
        for index, pair in enumerate(zip(images, labels, strict=True))
    ]
    for_edges, for_borders = rng.spawn(2)
    edges = _edge_network(for_edges, labelled, first, effort)
    return _with_border_network(for_borders, labelled, first, effort, *edges)


def _starting_model(start: object) -> SegmentationModel | None:
    if isinstance(start, SegmentationModel):
        return start
    if start not in ("default", "random"):
        raise ValueError(f"start must be a model, 'default' or 'random', not {start!r:.60}")
    return default_model() if start == "default" else None


def _in_turn(rng: np.random.Generator, images: list[Labelled], count: float) -> list[Labelled]:
    return [images[index] for index in np.resize(rng.permutation(len(images)), math.ceil(count))]


def _edge_network(
    rng: np.random.Generator, images: list[Labelled], start: SegmentationModel | None, effort: float
) -> tuple[Pixels, list[Pixels]]:
    """Return the scale of the context, and the weights."""
    count = min(max(_EDGE_COPIES * effort, len(images)), _MOST_COPIES)
    stacks = [Stack.of(*varied(rng, image, _EDGE_PIXELS)) for image in _in_turn(rng, images, count)]
    scale = start.context_scale if start else scale_of(np.stack([s.context for s in stacks]))

    def draw() -> Batch:
        return batch_of_crops(rng, stacks, scale)

    return scale, descended(
        rng, u_net, start.edge_weights if start else None, draw, _EDGE_STEPS * effort
    )


def _with_border_network(
    rng: np.random.Generator,
    images: list[Labelled],
    start: SegmentationModel | None,
    effort: float,
    context_scale: Pixels,
    edge_weights: list[Pixels],
) -> SegmentationModel:
    model, found = start, list[Examples]()
    # A small image has few borders and costs little, so it is copied twice as often.
    often = images + [image for image in images if image.inside.size < _SMALL]
    for copies, steps in _BORDER_PASSES:
        for image in _in_turn(rng, often, copies * effort):
            filtered, truths = varied(rng, image, _BORDER_PIXELS)
            superpixels, measures, _ = Superpixels.of(filtered, context_scale, edge_weights)
            found += examples(rng, measures, superpixels, truths, model)
        if not found:
            raise ValueError("the labelled parts of these images are too small to fit to")
        table = Examples(*map(np.concatenate, zip(*found, strict=True)))
        scale = start.cue_scale if start else scale_of(table.cues)
        draw = _drawing(rng, table, scale, context_scale)
        weights = []
        for first in range(0, MEMBERS * LAYERS, LAYERS):
            member = start.border_weights[first : first + LAYERS] if start else None
            weights += descended(rng, perceptron, member, draw, steps * effort)
        model = SegmentationModel(context_scale, scale, edge_weights, weights)
    assert model is not None
    return model


def _drawing(
    rng: np.random.Generator, table: Examples, cue_scale: Pixels, context_scale: Pixels
) -> Callable[[], Batch]:
    """Return a function that draws a batch of borders, each as often as its stake asks."""
    cues, context = standardised(table.cues, cue_scale), standardised(table.context, context_scale)
    real, ends = table.real.astype(np.float32), np.cumsum(table.stakes)

    def draw() -> Batch:
        rows = np.searchsorted(ends, np.sort(rng.uniform(0, ends[-1], _BORDERS_AT_ONCE)))
        noisy, targets = blurred_context(rng, context[rows]), real[rows, None, None, None]
        return Batch(cues[rows, None, None], noisy, targets, np.ones_like(targets))

    return draw
