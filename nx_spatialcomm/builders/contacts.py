"""Graphs of particles that touch."""

from __future__ import annotations

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from ..convert import particle_graph, placed_particles
from ..convert.types import BoxLike, Built
from ..core import checks
from ..core.docstrings import shares_parameters
from ..space.geometry import Geometry
from ..space.nearby import pairs_within
from ..space.particles import ParticlesLike
from ..space.sphere import Geographic
from .gaps import allowing_for_errors
from .neighbours import neighbour_graph


@shares_parameters()
def contact_graph(
    particles: ParticlesLike,
    radii: ArrayLike | None = None,
    *,
    cutoff: float | None = None,
    tolerance: float | None = None,
    box: BoxLike | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Join the particles that touch, or that lie within one cutoff of each other.

    Parameters
    ----------
    particles : Particles, ase.Atoms, DataFrame or array_like of shape (n, 2) or (n, 3)
        What :func:`read_particles` returns, or plain positions.
    radii : float or array_like, optional
        Overrides the particles' own radii. Two particles touch at a distance of at most
        ``R_i + R_j``.
    cutoff : float, optional
        Join pairs up to this distance, whatever their radii. With neither radii nor a cutoff, the
        result is the :func:`neighbour_graph`.
    tolerance : float, optional
        The gap, as a share of the distance at contact, that still counts as touching. By default
        it follows from the data: their precision and, for measured positions, the first peak of
        the gaps. A simulation's exact positions get none.
    box, create_using

    Returns
    -------
    graph
        Nodes are named by particle id, or else 0 to n − 1. They carry ``x``, ``y`` (and ``z``)
        and, where known, ``radius`` and ``type``. The graph carries ``box`` and ``cutoff``.

    Warns
    -----
    UserWarning
        If noise has drowned the peak of contacts, so that a `tolerance` is needed.

    See Also
    --------
    neighbour_graph : Joins each particle to its first shell, with no radii.
    read_contacts : Reads a simulator's own list of contacts, with their forces.

    Examples
    --------
    >>> G = contact_graph([[0, 0], [1, 0], [3, 0]], radii=0.5)
    >>> list(G.edges)
    [(0, 1)]
    """
    particles = placed_particles(particles, radii, box)
    positions, remembered = particles.positions, {}
    if cutoff is not None:
        remembered["cutoff"] = checks.positive("cutoff", cutoff)
        reach = np.full(len(particles), remembered["cutoff"] / 2)
    elif particles.radii is not None:
        reach = particles.radii
    elif tolerance is None:
        return cast(Built, neighbour_graph(particles, create_using=create_using))
    else:
        raise ValueError("a tolerance needs radii or a cutoff, but the particles have neither")
    space = (
        Geographic(positions) if particles.geographic else Geometry(positions, box=particles.box)
    )
    if tolerance is None:
        reach = allowing_for_errors(space.points, reach, space.box, measured=cutoff is None)
    else:
        reach = reach * (1 + checks.non_negative("tolerance", tolerance))
    first, second, _ = pairs_within(space, reach)
    return particle_graph(
        particles, first, second, graph_data=remembered, create_using=create_using
    )
