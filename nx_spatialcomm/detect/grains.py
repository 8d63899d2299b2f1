"""The grains of a crystalline sample, from positions alone."""

import math

import numpy as np

from ..convert.overloads import returns_sample_partition
from ..convert.samples import read_sample
from ..convert.types import BoxLike, NodeValues, Partition, SampleLike
from ..core import checks, tasks
from ..core.arrays import Labels
from ..core.partition import largest_first
from ..space.order import crystal_field
from .polycrystal.search import find_grains

_MIN_ANGLE = 3.0


@returns_sample_partition
def grain_communities(
    particles_or_G: SampleLike,
    *,
    species=None,
    min_angle: float | None = None,
    min_size: int | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Partition:
    """Find the grains: connected regions of one crystal orientation.

    No lattice or cutoff need be named. Particles of thin boundaries go to the grain that they
    resemble, and those of a melt, a glass or a gas come out alone. Twins are separate grains, and a
    stacking fault is part of the grain that it lies in.

    Parameters
    ----------
    particles_or_G : Particles, ase.Atoms, DataFrame, array of positions, or graph with positions
        In 2D or 3D, and any units. A graph's own edges play no part.
    min_angle : float, optional
        The misorientation, in degrees, below which adjacent crystals are one grain. By default 3.
    min_size : int, optional
        Smaller grains are shared among the grains beside them, or else their particles come out
        alone. By default 20 in 2D and 40 in 3D.
    pos : str, tuple of str, dict or array, optional
        For a graph, as in :func:`geometric_modularity`.
    box : Box or array_like, optional
        Overrides the sample's own box.
    seed, workers
        As in :func:`potts_communities`.

    Returns
    -------
    partition
        Largest grain first. Particles give a label array, and a graph its own convention, as from
        :func:`potts_communities`. For igraph, ``quality`` is the share of nodes that are in grains.

    Examples
    --------
    >>> G = sc.generators.polycrystal(3000, grains=4, noise=0.05, seams="closed", seed=1)
    >>> len(grain_communities(G, seed=1))
    4
    """
    angle = _MIN_ANGLE if min_angle is None else checks.positive("min_angle", min_angle)
    size = None if min_size is None else checks.integer("min_size", min_size)
    seed = tasks.root_seed(seed)
    sample = read_sample(particles_or_G, pos, box, workers)
    labels = np.arange(len(sample.particles), dtype=np.int32)
    if len(labels) > 1:
        field = crystal_field(sample.geometry, None if sample.particles.types is None else np.unique(sample.particles.types, return_inverse=True)[1].astype(np.int32), workers)
        grains = find_grains(field, math.radians(angle), size, seed)
        # A grain has more than one particle, so its label and the lone ones' fit below the count.
        labels[field.places] = np.where(grains < 0, grains.max() + np.cumsum(grains < 0), grains)
        labels = largest_first(labels)
    return (
        labels if sample.source is None else sample.source.answer(labels, share_in_grains(labels))
    )


def share_in_grains(labels: Labels) -> float:
    """Return the share of particles that are not alone."""
    sizes = np.bincount(labels)
    return float(sizes[sizes > 1].sum() / max(len(labels), 1))
