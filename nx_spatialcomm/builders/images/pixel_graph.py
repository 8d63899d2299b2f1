"""The graph of an image (Nussinov et al., arXiv:1503.01626, section 5)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ... import convert
from ...convert.types import Built
from ...core import checks
from ...core.arrays import Flags, Floats, Nodes
from ...core.docstrings import shares_parameters
from .features import Block, ChannelAxis, block_sides, checked_spacing, pixel_features, read_picture
from .filters import Pixels

#: Differences below this share of the image's range never count as an edge.
_LEAST_CONTRAST = 0.04
#: Most neighbours differ by noise alone, and three times its median is two standard deviations.
_MEDIANS_TO_CONTRAST = 3


@shares_parameters()
def image_graph(
    image: ArrayLike,
    features: str = "colour",
    *,
    block: Block | None = None,
    reach: float = 1.5,
    decay: float = 2.0,
    contrast: float | None = None,
    background: float = -0.1,
    mask: ArrayLike | None = None,
    channel_axis: ChannelAxis = "auto",
    spacing: ArrayLike | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return the signed graph of an image's pixels, on which every function here works.

    Two pixels r apart, whose features differ by Δ, have the energy
    V = (1 − 2 exp(−Δ²/contrast²)) exp(−(r − 1)/decay). Their edge's ``weight`` is V̄ − V, and the
    graph's ``missing_weight`` is −V̄, so its Potts energy is Eq. 3 of Nussinov et al.
    (arXiv:1503.01626). For more than a thumbnail, ask for a ``scipy.sparse.csr_array``.

    Parameters
    ----------
    image : array_like
        Grey or colour, 2D or 3D, of any real type and range. Colour needs scikit-image.
    features : {"colour", "intensity", "fourier"}
        What to compare: CIELAB colour (on a grey image, intensity), lightness alone, or the
        Fourier magnitudes of the block around each pixel, which tell textures apart.
    block : int or sequence of int, optional
        The side of the block over which features are taken: by default 1, or 12 for "fourier".
        A rectangular block has a side for each axis, such as (rows, columns).
    reach : float
        Join pixels up to this far apart.
    decay : float
        The distance ℓ over which V falls.
    contrast : float, optional
        The Δ around which pixels turn from alike to unlike, as a share of the image's range. By
        default three times the median Δ between neighbours, and at least 0.04.
    background : float
        V̄, at most 0.
    mask : array_like of bool, optional
        Which pixels to keep.
    channel_axis : int, None or "auto"
        The axis of the colours, or None for grey. "auto" takes a last axis of at most 4 for them.
        Its last channel may be alpha, and wholly transparent pixels are then left out.
    spacing : float or sequence of float, optional
        The size of a pixel along each of the array's axes, such as (z, y, x), in any unit.
    create_using

    Returns
    -------
    graph
        Its nodes are the kept pixels, numbered row by row. They carry their column ``x``, their
        row ``y`` and, in a volume, their slice ``z``, each times its spacing. The weights do not
        depend on the spacing.

    Examples
    --------
    >>> image = np.repeat([[0, 0, 0, 9, 9, 9]], 4, axis=0)
    >>> A = image_graph(image, create_using=scipy.sparse.csr_array)
    >>> sc.potts_communities(A, resolution=0.1).reshape(image.shape)[0]
    array([0, 0, 0, 1, 1, 1], dtype=int32)
    """
    missing_weight = checks.missing_weight_for(background)
    if checks.positive("reach", reach) < 1:
        raise ValueError(f"reach must be at least 1 pixel, not {reach!r}")
    decay = checks.positive("decay", decay)
    contrast = None if contrast is None else checks.positive("contrast", contrast)
    picture = read_picture(image, mask, channel_axis)
    sides = checked_spacing(spacing, picture.mask.shape)
    offsets = half_neighbourhood(picture.mask, reach)
    first, second, differences, distances = pixel_pairs(
        pixel_features(picture, features, block_sides(picture, features, block)),
        picture.mask,
        offsets,
    )
    energies = pair_energies(differences, contrast or typical_contrast(differences[distances == 1]))
    energies *= np.exp((1 - distances) / decay)
    return convert.build_graph(
        int(picture.mask.sum()),
        first,
        second,
        node_data={"pos": (np.argwhere(picture.mask) * sides)[:, ::-1]},
        edge_data={"weight": background - energies},
        graph_data={"missing_weight": missing_weight},
        create_using=create_using,
    )


def half_neighbourhood(mask: Flags, reach: float) -> list[tuple[int, ...]]:
    """Return one of each two opposite steps that are no longer than `reach`."""
    spans = [int(min(reach, side - 1)) for side in mask.shape]
    steps = math.prod(2 * span + 1 for span in spans)
    # Half of the steps in the box are opposites, and a third lie beyond the reach.
    checks.within_limit("pairs", int(mask.sum()) * steps / 3, f"a reach of {reach:g} pixels")
    offsets = product(*(range(-span, span + 1) for span in spans))
    return [step for step in offsets if step > (0,) * mask.ndim and math.hypot(*step) <= reach]


def pixel_pairs(
    features: Pixels, mask: Flags, offsets: list[tuple[int, ...]]
) -> tuple[Nodes, Nodes, Floats, Floats]:
    """Return each pair of kept pixels, how much their features differ, and their distance."""
    numbers = (np.cumsum(mask, dtype=np.int32) - 1).reshape(mask.shape)

    def parts() -> Iterator[tuple[Nodes, Nodes, Floats, Floats]]:
        yield np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), np.empty(0)
        for offset in offsets:
            here = tuple(slice(max(-step, 0), min(-step, 0) or None) for step in offset)
            there = tuple(slice(max(step, 0), min(step, 0) or None) for step in offset)
            kept = mask[here] & mask[there]
            squares = sum(np.square(feature[here] - feature[there]) for feature in features)
            differences = np.sqrt(squares)[kept]
            distances = np.full(len(differences), math.hypot(*offset))
            yield numbers[here][kept], numbers[there][kept], differences, distances

    first, second, differences, distances = map(np.concatenate, zip(*parts(), strict=True))
    return first, second, differences, distances


def typical_contrast(differences: Floats) -> float:
    median = float(np.median(differences)) if len(differences) else 0
    return max(_MEDIANS_TO_CONTRAST * median, _LEAST_CONTRAST)


def pair_energies(differences: Floats, contrast: float) -> Floats:
    """From −1 for equal pixels to +1 for unlike ones."""
    energies: Floats = 1 - 2 * np.exp(-np.square(differences / contrast))
    return energies
