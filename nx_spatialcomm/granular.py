"""Grains and force chains: the two structures of a packing that need no scan."""

from typing import Any

import numpy as np

from . import checks, convert, solver, tasks
from .arrays import ONES
from .graph import from_edges
from .hamiltonian import ferromagnet, geographic
from .modularity import GeometricModularity


def geometric_communities(
    G: Any,
    *,
    min_size: int = 1,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    **geometry: Any,
) -> Any:
    """Find the partition of highest :func:`geometric_modularity`.

    It needs no resolution, and finds grains of very different sizes at once. Each crystal grain
    comes out whole, and the particles of disordered seams come out alone. On a perfect periodic
    crystal, where Q is flat, each connected piece is one community.

    Parameters
    ----------
    G : NetworkX graph, igraph.Graph or SciPy sparse matrix
    min_size : int
        Absorb smaller fragments into an adjacent grain. A fragment that no path of edges joins to
        a grain, such as a rattler, stays apart.
    effort, seed, workers
        As in :func:`potts_communities`.
    **geometry
        ``pos``, ``radius``, ``cutoff`` and ``box``, as in :func:`geometric_modularity`.

    Returns
    -------
    partition
        As from :func:`potts_communities`. For igraph, ``quality`` is Q.

    Examples
    --------
    >>> G = sc.generators.polycrystal(3000, grains=4, seed=1)
    >>> len(geometric_communities(G, min_size=10, seed=1))
    4
    """
    min_size, effort = checks.integer("min_size", min_size), checks.integer("effort", effort)
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    graph = source.graph(None)._replace(weights=ONES)
    quality = GeometricModularity.of(graph, convert.read_geometry(source, **geometry), workers)
    contacts = ferromagnet(graph)
    model = contacts if quality.flat else ferromagnet(from_edges(quality.couplings))
    grains = solver.search(solver.Problem(model, 0.0, effort), seed, workers=workers).labels
    labels = solver.absorb_fragments(contacts, grains, min_size, seed, workers)
    return source.answer(labels, quality(labels))


def force_chains(
    G: Any,
    resolution: float = 1,
    *,
    weight: Any = "force",
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Any:
    """Find force chains: connected groups whose contacts carry more than the mean force.

    It minimises −Σ (f − γ⟨f⟩) over the contacts within communities. Particles in no chain come
    out alone.

    Parameters
    ----------
    G : NetworkX graph, igraph.Graph or SciPy sparse matrix
    resolution : float
        γ, the force in units of the mean above which a contact binds.
    weight : str
        The edge attribute that holds the normal force. A sparse matrix without one holds the
        forces as its values.
    effort, seed, workers
        As in :func:`potts_communities`.

    Returns
    -------
    partition
        As from :func:`potts_communities`.

    References
    ----------
    D. S. Bassett, E. T. Owens, M. A. Porter, M. L. Manning and K. E. Daniels, Soft Matter 11, 2731
    (2015).

    Examples
    --------
    >>> G = nx.Graph([(0, 1, {"force": 5}), (1, 2, {"force": 4}), (2, 3, {"force": 0.1})])
    >>> force_chains(G)
    [{0, 1, 2}, {3}]
    """
    gamma = checks.non_negative("resolution", resolution)
    source = convert.wrap(G, workers)
    graph = source.graph(weight)
    if graph.signed:
        _, first, second, forces, _ = graph.edges()
        i = np.argmin(forces)
        raise ValueError(
            f"the force on edge {(source.nodes[first[i]], source.nodes[second[i]])} is "
            f"{forces[i]}, but force chains need magnitudes"
        )
    problem = solver.Problem(geographic(graph), gamma, checks.integer("effort", effort))
    return source.answer(*solver.search(problem, tasks.root_seed(seed), workers=workers))
