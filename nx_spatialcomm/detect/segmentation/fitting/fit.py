"""Fit a segmentation model: first the edge network, and then the border network on its output."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice, starmap
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ....builders.images.features import ChannelAxis
from ....builders.images.filters import Pixels
from ....core import checks, tasks
from ....core.arrays import Floats, Labels
from ....core.docstrings import shares_parameters
from ..edges import Filtered, u_net
from ..model import LAYERS, MEMBERS, SegmentationModel, default_model, perceptron
from ..network import scale_of
from ..segment import segment_image
from ..superpixels import Superpixels
from .borders import Examples, batches_of_borders, examples
from .copies import Labelled, varied_copies
from .crops import Stack, batch_of_crops
from .descent import Batch, descended

#: The edge network's steps for each unit of effort, and its steps for each new copy.
_EDGE_STEPS, _STEPS_A_COPY = 400, 4
#: It draws from this many of the latest copies, which take 20 bytes a pixel.
_KEPT_COPIES = 400
#: Which borders the network meets depends on what it has merged so far. So it is fitted several
#: times, each time also on those that the previous fit met: new copies and steps, for unit effort.
_BORDER_PASSES = (3, 6), (10, 15), (42, 70)
#: The range of the pixels in a copy, for each network.
_EDGE_PIXELS, _BORDER_PIXELS = (16_000, 130_000), (60_000, 200_000)


@shares_parameters(segment_image)
def fit_segmentation(
    images: Iterable[ArrayLike],
    labels: Iterable[ArrayLike],
    *,
    weights: Iterable[float] | None = None,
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
    weights : iterable of float, optional
        How often each image is shown, beside the others. Raise those of a kind with few images.
    start : SegmentationModel, "default" or "random"
        The weights to start from. Random ones need hundreds of images and an effort of 10 or more.
    effort : float
        How long to fit. Each unit takes about half a minute.
    channel_axis, spacing
    seed : int, NumPy generator or random.Random, optional
        Fixes the result on one machine.

    Returns
    -------
    SegmentationModel
        For ``segment_image(image, model=...)``. :func:`save` keeps it in under a megabyte.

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
    shares = np.ones(len(images)) if weights is None else _checked_weights(weights, len(images))
    for_edges, for_borders = rng.spawn(2)
    copies = varied_copies(for_edges, labelled, shares, _EDGE_PIXELS)
    edges = _edge_network(for_edges, copies, first, effort)
    # A small image has few borders and costs little, so it is copied more often.
    shares = shares / np.sqrt([min(image.inside.size, _BORDER_PIXELS[1]) for image in labelled])
    copies = varied_copies(for_borders, labelled, shares, _BORDER_PIXELS)
    return _with_border_network(for_borders, copies, first, effort, *edges)


def _checked_weights(weights: Iterable[float], images: int) -> Floats:
    shares = np.array([checks.positive("a weight", weight) for weight in weights])
    if len(shares) != images:
        raise ValueError(f"give a weight for each of the {images} images, not {len(shares)}")
    return shares


def _starting_model(start: object) -> SegmentationModel | None:
    if isinstance(start, SegmentationModel):
        return start
    if start not in ("default", "random"):
        raise ValueError(f"start must be a model, 'default' or 'random', not {start!r:.60}")
    return default_model() if start == "default" else None


def _edge_network(
    rng: np.random.Generator,
    copies: Iterator[tuple[Filtered, Labels]],
    start: SegmentationModel | None,
    effort: float,
) -> tuple[Pixels, list[Pixels]]:
    """Return the scale of the context, and the weights."""
    steps, drawn = _EDGE_STEPS * effort, count(1)
    kept = min(math.ceil(steps / _STEPS_A_COPY), _KEPT_COPIES)
    stacks = deque(starmap(Stack.of, islice(copies, kept)), kept)
    scale = start.context_scale if start else scale_of(np.stack([s.context for s in stacks]))

    def draw() -> Batch:
        if next(drawn) % _STEPS_A_COPY == 0:
            stacks.append(Stack.of(*next(copies)))
        return batch_of_crops(rng, stacks, scale)

    return scale, descended(rng, u_net, start.edge_weights if start else None, draw, steps)


def _with_border_network(
    rng: np.random.Generator,
    copies: Iterator[tuple[Filtered, Labels]],
    start: SegmentationModel | None,
    effort: float,
    context_scale: Pixels,
    edge_weights: list[Pixels],
) -> SegmentationModel:
    model, found = start, list[Examples]()
    for new, steps in _BORDER_PASSES:
        for filtered, truths in islice(copies, math.ceil(new * effort)):
            superpixels, measures, _ = Superpixels.of(filtered, context_scale, edge_weights)
            found += examples(rng, measures, superpixels, truths, model)
        if not found:
            raise ValueError("the labelled parts of these images are too small to fit to")
        table = Examples(*map(np.concatenate, zip(*found, strict=True)))
        found = [table]
        scale = start.cue_scale if start else scale_of(table.cues)
        draw = batches_of_borders(rng, table, scale, context_scale)
        weights = []
        for first in range(0, MEMBERS * LAYERS, LAYERS):
            member = start.border_weights[first : first + LAYERS] if start else None
            weights += descended(rng, perceptron, member, draw, steps * effort)
        model = SegmentationModel(context_scale, scale, edge_weights, weights)
    assert model is not None
    return model
