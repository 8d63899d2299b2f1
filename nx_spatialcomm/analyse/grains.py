"""A table of the grains, with the lattice and the orientation of each, and their defects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import convert
from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core.docstrings import shares_parameters
from ..space import symmetry
from ..space.crystals.atoms import BALL
from ..space.crystals.defects import MARKS
from .microstructure import AtomicGrains, Microstructure, read_microstructure

if TYPE_CHECKING:
    import pandas

GRAIN_PARAMETERS = """
particles_or_G : Particles, ase.Atoms, DataFrame, positions, graph with positions, or CrystalMap
    Atoms in 2D or 3D, in any units, or an orientation map of orix. Edges play no part.
communities : partition
    The grains, as from :func:`grain_communities`. Nodes that are alone, or labelled −1, are in
    none.
species : str, dict or array, optional
    The species of each atom; by default the sample's ``types``. Give the same as in finding the
    grains.
"""


@shares_parameters(GRAIN_PARAMETERS)
def grain_table(
    particles_or_G: SampleLike,
    communities: PartitionLike,
    *,
    species: NodeValues | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> pandas.DataFrame:
    """Name the lattice of each grain, and measure its size, cell and orientation.

    No structure need be named. :doc:`/lattices` has the conventions and the method.

    Parameters
    ----------
    particles_or_G, communities, species, pos, box, workers

    Returns
    -------
    pandas.DataFrame
        A row for each grain, under its label. Where a grain holds no crystal, all but the first
        two columns are missing.

        - ``size``, and the ``equivalent_diameter`` of a sphere, or in 2D a disc, as large.
        - ``lattice``, the Bravais symbol of the whole structure, such as "cF", or "hp" in 2D.
        - ``a``, ``b``, ``c``, ``alpha``, ``beta`` and ``gamma``: the grain's conventional cell.
        - ``qx``, ``qy``, ``qz`` and ``qw``: the quaternion, in SciPy's order, that turns that cell
          (with a along x, and b in the xy plane) into the sample's axes.
        - ``phi1``, ``Phi`` and ``phi2``: the same as Bunge's angles in degrees, as orix and MTEX
          take them.
        - ``faulted``, the share of its atoms that :func:`grain_defects` calls a fault.
        - For an orientation map, the name of the ``phase``.

    See Also
    --------
    grain_boundaries, grain_defects, community_table

    References
    ----------
    Togo, Shinohara and Tanaka, Sci. Technol. Adv. Mater. Methods 4, 2384822 (2024), for spglib.

    Examples
    --------
    >>> G = sc.generators.polycrystal(4000, grains=2, lattice="bcc", noise=0.04, seed=1)
    >>> grain_table(G, sc.grain_communities(G, seed=1)).lattice.tolist()
    ['cI', 'cI']
    """
    return tabulate_grains(
        read_microstructure(particles_or_G, communities, species, pos, box, workers)
    )


def tabulate_grains(grains: Microstructure) -> pandas.DataFrame:
    import pandas

    lattices, phases, cells, orientations = grains.crystals
    orientations = orientations * np.nan if grains.curved else orientations
    radii = (grains.volumes / BALL[grains.dimensions]) ** (1 / grains.dimensions)
    symbols = np.array([*(lattice.symbol for lattice in lattices), None], object)
    columns: dict[str, Any] = {"size": grains.sizes, "equivalent_diameter": 2 * radii}
    columns["lattice"] = symbols[phases]
    columns |= zip(("a", "b", "c", "alpha", "beta", "gamma"), cells.T, strict=True)
    columns |= zip(("qx", "qy", "qz", "qw"), orientations.T, strict=True)
    columns |= zip(("phi1", "Phi", "phi2"), symmetry.bunge_angles(orientations).T, strict=True)
    index = pandas.Index(grains.names, name="community")
    return pandas.DataFrame(columns | grains.more_columns(), index)


@shares_parameters(GRAIN_PARAMETERS)
def grain_defects(
    particles_or_G: SampleLike,
    communities: PartitionLike,
    *,
    species: NodeValues | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    workers: int | None = None,
) -> pandas.Series[str]:
    """Mark each atom as "lattice", "fault" or "boundary".

    An atom is of the lattice if its neighbours lie on the sites of its grain's crystal. If not, it
    is of a boundary where another grain or a free surface is close, and of a fault elsewhere: a
    stacking fault, a thin twin or the core of a dislocation. Atoms in no crystal, as in a melt,
    count as boundary.

    Parameters
    ----------
    particles_or_G : Particles, ase.Atoms, DataFrame, positions, or graph with positions
        Atoms in 2D or 3D, in any units. Edges play no part.
    communities, species, pos, box, workers

    Returns
    -------
    pandas.Series
        A category for each atom, under its id or node. Its ``cat.codes`` are 0, 1 and 2.

    See Also
    --------
    grain_table

    Examples
    --------
    >>> G = sc.generators.polycrystal(4000, grains=2, lattice="bcc", noise=0.04, seed=1)
    >>> grain_defects(G, sc.grain_communities(G, seed=1)).value_counts().index.tolist()
    ['lattice', 'boundary', 'fault']
    """
    import pandas

    grains = read_microstructure(particles_or_G, communities, species, pos, box, workers)
    if not isinstance(grains, AtomicGrains):
        raise ValueError("an orientation map has no atoms to mark")
    source = grains.sample.source or convert.wrap_sample(grains.sample.particles)
    names: Any = source.names
    marks = pandas.Categorical.from_codes(grains.marks, pandas.Index(MARKS))
    return pandas.Series(marks, pandas.Index(names, tupleize_cols=False), name="defect")
