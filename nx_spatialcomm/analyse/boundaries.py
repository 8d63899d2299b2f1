"""A table of the boundaries between grains."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core.arrays import Floats, Labels, Nodes, Offsets
from ..core.docstrings import shares_parameters
from ..potts.merging import distinct_borders
from ..space import symmetry
from .grains import GRAIN_PARAMETERS
from .microstructure import GrainCrystals, Microstructure, read_microstructure

if TYPE_CHECKING:
    import pandas

#: Two cubic lattices have sites in common only if their edges are equal, to about this share.
_SAME_CELL = 0.05


@shares_parameters(GRAIN_PARAMETERS)
def grain_boundaries(
    particles_or_G: SampleLike,
    communities: PartitionLike,
    *,
    species: NodeValues | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> pandas.DataFrame:
    """Measure the misorientation and the area of each boundary between grains.

    The misorientation is the disorientation: of all the rotations that turn one grain's lattice
    into the other's, under the symmetries of both, the one with the least angle.

    Parameters
    ----------
    particles_or_G, communities, species, pos, box, workers

    Returns
    -------
    pandas.DataFrame
        A row for each pair of adjacent grains. If either holds no crystal, the rotation is NaN.

        - ``first`` and ``second``, their labels in :func:`grain_table`.
        - ``bonds``, the pairs of first-shell neighbours, or of a map's points, between them.
        - ``misorientation`` in degrees, and ``axis_x``, ``axis_y`` and ``axis_z``, in the axes of
          the first grain's cell. That grain's quaternion turns it into the sample's axes.
        - ``area``, which is a length in 2D and on a map.
        - ``sigma``, the Σ of a boundary within one cubic lattice, up to 29, by Brandon's criterion
          of 15°/√Σ. It is 1 for a low-angle boundary, 3 for a twin, and 0 for any that has none.

    See Also
    --------
    grain_table

    References
    ----------
    Brandon, Acta Metall. 14, 1479 (1966).

    Examples
    --------
    >>> G = sc.generators.polycrystal(2000, grains=2, seed=1)
    >>> grain_boundaries(G, sc.grain_communities(G))[["first", "second"]]
       first  second
    0      0       1
    """
    return tabulate_boundaries(
        read_microstructure(particles_or_G, communities, species, pos, box, workers)
    )


def tabulate_boundaries(grains: Microstructure) -> pandas.DataFrame:
    import pandas

    first, second, bonds, areas = _adjacent(grains)
    crystals = grains.crystals
    turns = symmetry.between(crystals.orientations[first], crystals.orientations[second])
    phases = crystals.phases[first], crystals.phases[second]
    least = symmetry.disorientations(turns, *phases, crystals.symmetries)
    sines = np.linalg.norm(least[:, :3], axis=1, keepdims=True)
    axes = np.where(sines == 0, [0, 0, 1], least[:, :3] / np.where(sines, sines, 1))
    return pandas.DataFrame(
        {
            "first": grains.names[first],
            "second": grains.names[second],
            "bonds": bonds,
            "misorientation": np.degrees(symmetry.angles(least)),
            **dict(zip(("axis_x", "axis_y", "axis_z"), axes.T, strict=True)),
            "area": areas,
            "sigma": _sigmas(crystals, *phases, least),
        }
    )


def _adjacent(grains: Microstructure) -> tuple[Nodes, Nodes, Offsets, Floats]:
    """Return the pairs of grains that are bonded, with their bonds and their area."""
    if len(grains.names) < 2:
        return np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0)
    a, b, facets = grains.contacts()
    crossing = (a != b) & (a >= 0) & (b >= 0)
    count = np.count_nonzero(crossing)
    ends = np.r_[a[crossing], facets.first], np.r_[b[crossing], facets.second]
    first, second, which = distinct_borders(*ends)
    bonds = np.bincount(which[:count], minlength=len(first))
    areas = np.bincount(which[count:], facets.areas(grains.workers), len(first)).astype(np.float64)
    # A contact of a few atoms may fall between the voxels.
    areas = np.where(areas > 0, areas, bonds * areas.sum() / max(count, 1))
    return first[bonds > 0], second[bonds > 0], bonds[bonds > 0], areas[bonds > 0]


def _sigmas(crystals: GrainCrystals, first: Labels, second: Labels, least: Floats) -> Labels:
    """Return the Σ of the boundaries between the phases `first` and `second`."""
    cubic = np.zeros((len(crystals.lattices) + 1,) * 2, bool)
    for i, a in enumerate(crystals.lattices):
        for j, b in enumerate(crystals.lattices):
            alike = i == j or (a.symbol == b.symbol and abs(a.cell[0] / b.cell[0] - 1) < _SAME_CELL)
            cubic[i, j] = alike and a.symbol[0] == "c"
    return np.where(cubic[first, second], symmetry.cubic_sigmas(least), 0)
