"""Segment an image: find its scale, group pixels into superpixels, and merge those into regions."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ...builders.images.features import (
    Block,
    ChannelAxis,
    Picture,
    block_sides,
    checked_spacing,
    fills,
    picture_of,
    pixel_features,
    visible_layers,
)
from ...builders.images.pixel_graph import image_graph
from ...core import checks, tasks
from ...core.arrays import Floats, Labels
from ...core.docstrings import shares_parameters
from ...potts.merging import Regions, merge_in_rounds
from .dither import dither
from .edges import Filtered
from .model import MEMBERS, SegmentationModel, default_model
from .outlines import numbered, redrawn
from .scale import grids_to_own_scale
from .superpixels import Superpixels, heated

#: The log-odds below which a border goes, round by round. Sure merges come first, so that
#: doubtful borders are judged between larger regions.
STAGES = [-5, -3.5, -2.5, -1.7, -1, -0.5, 0]
#: Rounds before those keep faint steps apart. They have the most borders and the least doubt, so
#: one perceptron judges them, and the fit leaves them out.
_SURE_STAGES = [-7, -6]


@shares_parameters(image_graph)
def segment_image(
    image: ArrayLike,
    resolution: float = 1.0,
    *,
    model: SegmentationModel | None = None,
    spacing: ArrayLike | None = None,
    features: str | None = None,
    block: Block | None = None,
    temperature: float = 0,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Labels:
    """Divide an image or a volume into regions.

    One default serves micrographs and photographs. A small neural network marks likely borders,
    and the basins between them are superpixels. Potts passes then merge those. Each lowers

        H = Σ L (s + ln γ) δ(σ, σ′),

    a sum over the borders between regions σ and σ′, where L is a border's length, s the log-odds
    that a second network gives for its being real, and γ the resolution.

    Parameters
    ----------
    image
    resolution : float
        Above 1 for more regions, and below 1 for fewer.
    model : SegmentationModel, optional
        One that :func:`fit_segmentation` has fitted to your own images.
    spacing
    features : {"colour", "intensity", "fourier"}, optional
        What to compare: colour (the default), lightness alone, or the Fourier magnitudes of the
        block around each pixel, which tell textures apart.
    block
    temperature : float
        That of a heat bath on the pixels, in units of the bond between two equal ones. It lets
        them pass between superpixels, and takes several times the time and memory.
    mask, channel_axis, seed
    workers : int, optional
        The number of threads for the heat bath; by default, one for each core.

    Returns
    -------
    ndarray of int
        The region of each pixel, from 1 for the largest. Pixels outside the mask have 0. Every
        region is connected.

    See Also
    --------
    fit_segmentation, read_image, image_graph

    References
    ----------
    Nunez-Iglesias, Kennedy, Parag, Shi and Chklovskii, PLoS ONE 8, e71715 (2013).

    Ronneberger, Fischer and Brox, MICCAI 2015, LNCS 9351, 234.

    Examples
    --------
    >>> image = np.zeros((40, 40))
    >>> image[10:30, 10:30] = 1
    >>> np.bincount(segment_image(image, seed=1).ravel())
    array([   0, 1200,  400])
    """
    resolution = checks.positive("resolution", resolution)
    temperature, seed = checks.non_negative("temperature", temperature), tasks.root_seed(seed)
    workers = tasks.worker_count(workers)
    if not isinstance(model := default_model() if model is None else model, SegmentationModel):
        raise TypeError(f"model must come from fit_segmentation or load, not be {model!r:.60}")
    layers, inside = visible_layers(image, mask, channel_axis)
    spacing, filled = checked_spacing(spacing, inside.shape), fills(layers, inside)
    picture = picture_of(layers, inside & ~filled)
    dither(picture, layers[0])
    sides = block_sides(picture, features, block)
    picture = picture._replace(channels=pixel_features(picture, features or "colour", sides))
    if inside.ndim == 3 and 1 in inside.shape:  # a single slice is an image
        axis = inside.shape.index(1)
        picture = Picture(picture.channels.squeeze(axis + 1), picture.mask.squeeze(axis))
        spacing = np.delete(spacing, axis)
    grids = grids_to_own_scale(picture, spacing)

    def bath(labels: Labels) -> Labels:
        return heated(grids[-1].picture, labels, temperature, seed, workers)

    labels, measures, on_steps = Superpixels.of(
        Filtered.of(grids[-1]),
        model.context_scale,
        model.edge_weights,
        bath if temperature else None,
    )

    odds: dict[tuple[int, int], Floats] = {}

    def affinities(regions: Regions, stage: float) -> Floats:
        members = 1 if stage in _SURE_STAGES else MEMBERS
        # After a round that merged nothing, they are as they were.
        if (key := (len(regions.sums), members)) not in odds:
            odds[key] = model.odds(measures, regions, members)
        return stage - math.log(resolution) - odds[key]

    _, merged = merge_in_rounds(measures.regions, affinities, [*_SURE_STAGES, *STAGES], seed)
    labels = np.append(merged, np.int32(-1))[labels]
    if on_steps.any():
        labels = np.where(on_steps, redrawn(labels, grids[-1]), labels)
    for grid in reversed(grids[:-1]):
        labels = redrawn(labels, grid)
    labels = labels.reshape(inside.shape)
    labels[filled] = len(merged) + np.unique(layers[0][filled], return_inverse=True)[1]
    return numbered(labels, seed)
