"""Graphs of neighbours, with no cutoff to choose."""

from __future__ import annotations

import numpy as np

from ..convert.overloads import returns_graph
from ..convert.samples import read_sample
from ..convert.types import BoxLike, Built, SampleLike
from ..core import checks
from ..core.docstrings import shares_parameters
from ..core.graph import Edges, from_edges
from ..space.first_shell import first_shell
from ..space.local_shell import local_shells
from ..space.nearby import pairs_within
from ..space.nearest import nearest_neighbours


@returns_graph
@shares_parameters()
def neighbour_graph(
    particles: SampleLike,
    *,
    k: int | None = None,
    box: BoxLike | None = None,
    create_using: type[Built] | None = None,
    workers: int | None = None,
) -> Built:
    """Join each particle to its first shell of neighbours, or to its `k` nearest.

    The shell ends in the widest gap between the typical distances to the first, second and later
    neighbours. That gives 6 in a triangular lattice, 12 in fcc and hcp, 14 in bcc and 4 in diamond,
    and the first minimum of g(r) in a liquid. A gas has no gap, and gets 6 or 12 on average. With
    mixed radii, distances count from surface to surface.

    Where no one distance suits the sample, as with clustered points or two solids of different
    spacing, each particle's shell follows the density around it.

    Parameters
    ----------
    particles : Particles, ase.Atoms, DataFrame, array of positions, or graph with positions
        The sample. The edges of a graph are not used.
    k : int, optional
        Join two particles if either is among the other's `k` nearest, from centre to centre.
    box
    create_using : type, optional
        ``networkx.Graph``, ``igraph.Graph`` or ``scipy.sparse.csr_array``. By default a graph gives
        one of its own library, and particles give a NetworkX graph.
    workers

    Returns
    -------
    graph
        Nodes are named by particle id, or else 0 to n − 1, and carry their coordinates and any
        ``radius`` and ``type``. If one distance bounds the shell, it is the graph's ``cutoff``.

    See Also
    --------
    contact_graph : Joins particles that touch, or that lie within a given cutoff.

    Examples
    --------
    >>> G = neighbour_graph([(x, y) for x in range(3) for y in range(3)])
    >>> sorted(G[4])
    [1, 3, 5, 7]
    """
    sample = read_sample(particles, None, box, workers)
    geometry, count = sample.geometry, len(sample.particles)
    if k is None:
        # The Earth's surface is 2D, as its map is.
        flat = geometry.page()[0] if sample.particles.geographic else geometry
        reach = first_shell(flat.positions, flat.radii, flat.box, workers)
        if local := local_shells(geometry, reach, workers):
            return sample.graph(local.first, local.second, create_using)
        first, second, _ = pairs_within(geometry, reach, workers)
        one_cutoff = isinstance(reach, float) and reach > 0
        known = {"cutoff": 2 * float(reach)} if one_cutoff else {}
        return sample.graph(first, second, create_using, None, **known)
    near = nearest_neighbours(geometry.points, checks.integer("k", k), geometry.box, None, workers)
    rows = np.repeat(np.arange(count, dtype=np.int32), k)
    _, first, second, *_ = from_edges(Edges(count, rows, near.indices.ravel()), workers).edges()
    return sample.graph(first, second, create_using)
