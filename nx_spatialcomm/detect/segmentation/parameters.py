"""Scan the parameters of an image's graph (Nussinov et al., arXiv:1503.01626, section 5)."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from ...analyse.comparison import compare_partitions
from ...builders.images.features import Block, ChannelAxis, visible_layers
from ...builders.images.pixel_graph import image_graph
from ...core import checks, tasks
from ...core.arrays import Floats, Labels
from ...core.docstrings import shares_parameters
from ...scan import resolution_scan
from ...scan.ensemble import REPLICAS, axis_values

if TYPE_CHECKING:
    from pandas import DataFrame


@shares_parameters(image_graph)
def image_scan(
    image: ArrayLike,
    resolutions: ArrayLike,
    backgrounds: ArrayLike,
    decays: ArrayLike,
    *,
    features: str = "colour",
    block: Block | None = None,
    reach: float = 3.0,
    contrast: float | None = None,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    replicas: int = REPLICAS,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> DataFrame:
    """Solve an image's graph at every resolution γ, background V̄ and decay length ℓ.

    Good parameters are those whose small changes leave the partition as it is (Nussinov et al.,
    arXiv:1503.01626, section 5).

    Parameters
    ----------
    image
    resolutions : array_like
        The values of γ.
    backgrounds : array_like
        The values of V̄, each at most 0.
    decays : array_like
        The values of ℓ, in pixels.
    features, block
    reach : float
        Join pixels up to this far apart. It is long enough for the decay to matter.
    contrast, mask, channel_axis
    replicas : int
        How many independent solutions to compare at each setting.
    seed, workers

    Returns
    -------
    pandas.DataFrame
        A row for each setting, with its ``background`` and ``decay``, the columns of a
        :class:`Scan`, and two more. ``labels`` is the label image, as :func:`segment_image`
        numbers it. ``steadiness`` is its mean NMI with those one step away in each parameter,
        and 0 for a single region or for single pixels.

    Examples
    --------
    >>> image = np.repeat([[0, 0, 0, 9, 9, 9]], 4, axis=0)
    >>> table = image_scan(image, [0.01, 0.1], [-0.1, -0.05], [1, 2], seed=1)
    >>> table.loc[table["steadiness"].idxmax(), "labels"].max().item()
    2
    """
    import pandas as pd

    gammas, lengths = axis_values("resolution", resolutions), axis_values("decay", decays)
    energies = np.unique(checks.finite_numbers(np.ravel(backgrounds), "background {}".format))
    if not len(energies):
        raise ValueError("give at least one background")
    checks.missing_weight_for(float(energies[-1]))  # now, and not after the others have been solved
    _, inside = visible_layers(image, mask, channel_axis)
    shape = len(energies), len(lengths), len(gammas)
    checks.within_limit("stored labels", inside.size * np.prod(shape, dtype=float), "this scan")
    seed, tables, images = tasks.root_seed(seed), [], []
    for background, decay in product(energies.tolist(), lengths.tolist()):
        graph = image_graph(
            image,
            features,
            block=block,
            reach=reach,
            decay=decay,
            contrast=contrast,
            background=background,
            mask=mask,
            channel_axis=channel_axis,
            create_using=csr_array,
        )
        scan = resolution_scan(graph, gammas, replicas=replicas, seed=seed, workers=workers)
        tables.append(pd.DataFrame({"background": background, "decay": decay, **scan.to_pandas()}))
        for resolution in gammas:
            images.append(np.zeros(inside.shape, np.int32))
            images[-1][inside] = 1 + np.asarray(scan.at(resolution).communities)
    steadiness = _steadiness([labels[inside] for labels in images], shape)
    return pd.concat(tables, ignore_index=True).assign(
        steadiness=steadiness, labels=pd.Series(images, dtype=object)
    )


def _steadiness(partitions: list[Labels], shape: tuple[int, ...]) -> Floats:
    """Return each partition's mean NMI with its neighbours on a grid of that shape."""
    places = np.arange(len(partitions)).reshape(shape)
    sums, counts = np.zeros((2, len(partitions)))
    for axis in range(len(shape)):
        for pair in zip(
            np.delete(places, 0, axis).flat, np.delete(places, -1, axis).flat, strict=True
        ):
            sums[list(pair)] += compare_partitions(*(partitions[place] for place in pair)).nmi
            counts[list(pair)] += 1
    divided = np.array([1 < labels.max() < len(labels) for labels in partitions])
    steadiness: Floats = divided * sums / counts.clip(min=1)
    return steadiness
