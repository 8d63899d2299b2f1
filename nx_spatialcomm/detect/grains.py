"""The grains of a crystalline sample, from positions alone."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..convert.crystals import read_order
from ..convert.overloads import returns_sample_partition
from ..convert.samples import Sample, read_sample
from ..convert.types import BoxLike, NodeValues, Partition, SampleLike
from ..core import checks, tasks
from ..core.arrays import Flags, Labels
from ..core.docstrings import shares_parameters
from ..core.partition import largest_first
from ..space.orientation_map import OrientationMap, is_crystal_map
from .polycrystal.maps import map_grains
from .polycrystal.search import find_grains
from .polycrystal.stability import warn_if_seeds_differ

_MIN_ANGLE = 3.0


@returns_sample_partition
@shares_parameters()
def grain_communities(
    particles_or_G: SampleLike,
    *,
    species: NodeValues | None = None,
    min_angle: float | None = None,
    min_size: int | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Partition:
    r"""Find the grains: connected regions of one periodic crystal, in one orientation.

    No lattice or cutoff need be named, and a sample may hold several phases. Particles of thin
    boundaries go to the grain that they resemble, and those of a melt, a glass or a gas come out
    alone. Twins are separate grains, and a stacking fault is part of the grain that it lies in.

    Parameters
    ----------
    particles_or_G : Particles, ase.Atoms, DataFrame, array of positions, or graph with positions
        In 2D or 3D, and any units. A graph's own edges play no part. It may also be an orix
        ``CrystalMap``, whose unindexed points come out alone.
    species : array_like, str or dict, optional
        The species of each particle, or the name of the column or node attribute that holds them.
        By default the sample's types, if it has any. A single number makes all alike.
    min_angle : float, optional
        The misorientation, in degrees, below which adjacent crystals are one grain. By default 3.
    min_size : int, optional
        Smaller grains are shared among the grains beside them, or else their particles come out
        alone. By default 20 in 2D and 40 in 3D. In a ``CrystalMap`` it is 5, and the points of
        smaller grains come out alone.
    pos, box, seed, workers

    Returns
    -------
    partition
        Largest grain first. Particles give a label array, and a graph its own convention, as from
        :func:`potts_communities`. For igraph, ``quality`` is the share of nodes that are in grains.

    Warns
    -----
    UnstablePartitionWarning
        If a second search, with another seed, gives other grains.

    See Also
    --------
    grain_table : The lattice, orientation and size of each grain.
    grain_boundaries : The misorientation of adjacent grains.
    orientation_graph : The weights that the search starts from.

    Notes
    -----
    Each particle gets a vector :math:`v_i` that turns with the crystal there: the bond order of its
    first shell or, where the sites of a crystal differ, the lattice's translations as measured
    at the particle. Patches minimise the Potts energy with the weights

    .. math:: w_{ij} = \exp(-|v_i - v_j|^2 / 3s) - 1/e,

    where :math:`s` is the lower quartile of :math:`|v_i - v_j|^2` over neighbours. Adjacent patches
    then merge while their mean vectors are within `min_angle` of each other.

    References
    ----------
    W. Lechner and C. Dellago, J. Chem. Phys. 129, 114707 (2008).

    P. Ronhovde and Z. Nussinov, Phys. Rev. E 81, 046114 (2010).

    Examples
    --------
    >>> G = sc.generators.polycrystal(3000, grains=4, noise=0.05, seams="closed", seed=1)
    >>> len(grain_communities(G, seed=1))
    4
    """
    found = find_crystals(
        particles_or_G,
        species=species,
        min_angle=min_angle,
        min_size=min_size,
        pos=pos,
        box=box,
        seed=seed,
        workers=workers,
    )
    if found.sample is None or found.sample.source is None:
        return found.labels
    return found.sample.source.answer(found.labels, share_in_grains(found.labels))


class Crystals(NamedTuple):
    """The grains of a sample, with a value for each particle in the user's order."""

    labels: Labels
    #: The particles that are in a grain and have its order, unlike those of its boundaries.
    ordered: Flags
    #: None for an orientation map.
    sample: Sample | None


def find_crystals(
    particles_or_G: SampleLike,
    *,
    species: NodeValues | None = None,
    min_angle: float | None = None,
    min_size: int | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Crystals:
    """Do the work of `grain_communities`."""
    angle = math.radians(
        _MIN_ANGLE if min_angle is None else checks.positive("min_angle", min_angle)
    )
    size = None if min_size is None else checks.integer("min_size", min_size)
    seed = tasks.root_seed(seed)
    if is_crystal_map(particles_or_G):
        if any(given is not None for given in (species, pos, box)):
            raise ValueError(
                "a CrystalMap has its own places and phases: omit species, pos and box"
            )
        labels = map_grains(OrientationMap.of(particles_or_G), angle, size, seed, workers)
        return Crystals(labels, np.bincount(labels)[labels] > 1, None)

    sample = read_sample(particles_or_G, pos, box, workers)
    count = len(sample.particles)
    labels, ordered = np.arange(count, dtype=np.int32), np.zeros(count, bool)
    if count > 1:
        field = read_order(sample, species, workers)
        found = find_grains(field, angle, size, seed)
        warn_if_seeds_differ(found, sample.geometry.points, angle, size, seed)
        grains = found.labels
        # A grain has more than one particle, so its label and the lone ones' fit below the count.
        labels[field.places] = np.where(grains < 0, grains.max() + np.cumsum(grains < 0), grains)
        labels, ordered[field.places] = largest_first(labels), field.ordered & (grains >= 0)
    return Crystals(labels, ordered, sample)


def share_in_grains(labels: Labels) -> float:
    """Return the share of particles that are not alone."""
    sizes = np.bincount(labels)
    return float(sizes[sizes > 1].sum() / max(len(labels), 1))
