"""Graphs of particles that touch."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import checks
from .convert import particle_graph
from .geometry import Box, as_box, as_positions, as_radii
from .neighbours import neighbour_pairs
from .particles import Particles, from_ase


def contact_graph(
    particles: Particles | ArrayLike,
    radii: ArrayLike | None = None,
    *,
    cutoff: float | None = None,
    tolerance: float = 1e-9,
    box: Box | ArrayLike | None = None,
    create_using: Any = None,
) -> Any:
    """Join the particles that touch, or that lie within one cutoff of each other.

    Parameters
    ----------
    particles : Particles, ase.Atoms or array_like of shape (n, 2) or (n, 3)
        What :func:`read_particles` returns, or plain positions.
    radii : float or array_like, optional
        Overrides the particles' own radii. Two particles touch at a distance of at most
        ``R_i + R_j``.
    cutoff : float, optional
        Join pairs up to this distance, whatever their radii.
    tolerance : float
        A relative allowance on the distance, so that rounding does not part particles that just
        touch. Raise it for measured positions, or for files written with few digits.
    box : Box or array_like, optional
        Overrides the particles' own box. Distances are those of the nearest periodic images.
    create_using : type, optional
        ``networkx.Graph`` (the default), ``igraph.Graph`` or ``scipy.sparse.csr_array``.

    Returns
    -------
    graph
        Nodes are named by particle id, or else 0 to n − 1. They carry ``x``, ``y`` (and ``z``)
        and, where known, ``radius`` and ``type``. The graph carries ``box``.

    Examples
    --------
    >>> G = contact_graph([[0, 0], [1, 0], [3, 0]], radii=0.5)
    >>> list(G.edges)
    [(0, 1)]
    """
    particles = checked_particles(particles, radii, box)
    stretch = 1 + checks.non_negative("tolerance", tolerance)
    if cutoff is not None:
        reach: Any = checks.positive("cutoff", cutoff) / 2
    elif particles.radii is not None:
        reach = particles.radii
    else:
        raise ValueError("the particles have no radii: give radii, or a cutoff distance")
    first, second, _ = neighbour_pairs(particles.positions, stretch * reach, particles.box)
    return particle_graph(particles, first, second, create_using=create_using)


def checked_particles(
    particles: Any, radii: Any = None, box: Any = None, types: Any = None
) -> Particles:
    """Return Particles, ASE Atoms or positions as checked Particles, with any overrides."""
    if hasattr(particles, "get_chemical_symbols"):
        particles = from_ase(particles)
    given = particles if isinstance(particles, Particles) else Particles(particles)
    if not hasattr(given.positions, "__len__") or isinstance(given.positions, str | dict):
        raise TypeError(f"expected Particles or an array of positions, not {particles!r:.60}")
    rows = given.positions.to_numpy() if hasattr(given.positions, "to_numpy") else given.positions
    types = given.types if types is None else types
    ids, types = (None if values is None else np.asarray(values) for values in (given.ids, types))
    for name, values in (("ids", ids), ("types", types)):
        if values is not None and values.shape != (len(rows),):
            raise ValueError(f"there are {values.size} {name} for {len(rows)} particles")
    if ids is not None:
        _check_distinct(ids)
    positions = as_positions(rows, ids)
    radii = given.radii if radii is None else radii
    return Particles(
        positions,
        None if radii is None else as_radii(radii, len(positions), ids),
        ids,
        types,
        as_box(given.box if box is None else box, positions.shape[1]),
        given.columns,
    )


def _check_distinct(ids: Any) -> None:
    ordered = np.sort(ids)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        raise ValueError(f"particle id {checks.plain(repeated[0])!r} appears more than once")
