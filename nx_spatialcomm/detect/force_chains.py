"""Force chains: the contacts of a packing that carry its load."""

from __future__ import annotations

import numpy as np

from .. import convert
from ..analyse.chains import systemic_gap_factor
from ..convert.layers import contacts, refuse_space_time
from ..convert.overloads import returns_partition
from ..convert.types import BoxLike, GraphLike, NodeValues, Partition, Weight
from ..core import checks, tasks
from ..core.docstrings import shares_parameters
from ..core.graph import Graph
from ..potts import solver
from ..potts.hamiltonian import geographic

_RESOLUTIONS = [tenths / 10 for tenths in range(1, 22)]
_SMOOTHING = [1, 2, 3, 2, 1]
#: The top of the curve is this deep: about as much as one seed differs from another.
_TOP = 0.08
_PAIRS_PER_RESOLUTION = 100_000


@returns_partition
@shares_parameters()
def force_chains(
    G: GraphLike,
    resolution: float | None = 1,
    *,
    weight: Weight = "force",
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
) -> Partition:
    """Find force chains: connected groups whose contacts carry more than the mean force.

    It minimises H = −Σ (f − γ⟨f⟩) over the contacts within communities. Particles in no chain
    come out alone.

    Parameters
    ----------
    G : NetworkX graph, igraph.Graph or SciPy sparse matrix
        The contacts, with their forces.
    resolution : float or None
        γ, the force in units of the mean above which a contact binds. With None it is
        :func:`chain_resolution`, at which the chains are most branched.
    weight : str
        The edge attribute that holds the normal force. A matrix without one may hold the forces as
        its values; if those only mark contacts, or are pair energies, that is an error.
    effort, seed, workers, pos, box

    Returns
    -------
    partition
        Largest community first: a list of sets for NetworkX, a ``VertexClustering`` whose
        ``quality`` is H for igraph, and a label array for a matrix.

    See Also
    --------
    gap_factor : How branched the chains are.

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
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    if resolution is None:
        resolution = chain_resolution(
            G, weight=weight, effort=effort, seed=seed, workers=workers, pos=pos, box=box
        )
    gamma = checks.non_negative("resolution", resolution)
    return source.answer(*_solve(_forces(source, weight), gamma, effort, seed, workers))


@shares_parameters(force_chains)
def chain_resolution(
    G: GraphLike,
    *,
    weight: Weight = "force",
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
) -> float:
    """Return the γ, of 0.1, 0.2, … 2.1, at which the :func:`gap_factor` of the chains peaks.

    The curve of one packing is ragged, and its top is broad. So this is the middle of that top,
    which hardly depends on the seed or on the order of the particles.

    Parameters
    ----------
    G, weight, effort, seed, workers, pos, box

    Returns
    -------
    float
        γ, in units of the mean force. If no γ gives a chain, it is 1.

    Examples
    --------
    >>> G = sc.generators.jammed_packing(300, radius=[0.5, 0.7] * 150, seed=1)
    >>> 0.5 < chain_resolution(G, seed=1) < 1.5
    True
    """
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    refuse_space_time(source, "the gap factor")
    graph, geometry = _forces(source, weight), convert.read_geometry(source, pos=pos, box=box)
    edges = graph.edges()
    partitions = (_solve(graph, gamma, effort, seed, workers).labels for gamma in _RESOLUTIONS)
    factors = np.array(
        [systemic_gap_factor(edges, geometry, p, _PAIRS_PER_RESOLUTION) for p in partitions]
    )
    chained = np.isfinite(factors)
    if not chained.any():
        return 1.0
    # The paper averages over many packings. One packing's curve is ragged, so it is smoothed.
    total, count = (np.convolve(v, _SMOOTHING, "same") for v in (np.nan_to_num(factors), chained))
    smooth = np.where(chained, total / np.maximum(count, 1), -np.inf)
    heights = (smooth - (smooth.max() - _TOP)).clip(0)
    return round(float(np.average(_RESOLUTIONS, weights=heights)), 1)


def _forces(source: convert.Source, weight: Weight) -> Graph:
    graph = contacts(source, weight)
    if graph.signed:
        _, first, second, forces, _ = graph.edges()
        i = np.argmin(forces)
        raise ValueError(
            f"the force on edge {(source.nodes[first[i]], source.nodes[second[i]])} is "
            f"{forces[i]}, but force chains need magnitudes"
        )
    return graph


def _solve(
    graph: Graph, gamma: float, effort: int, seed: int, workers: int | None
) -> solver.Solution:
    # A force that equals the threshold must not bind because of how the mean was rounded.
    problem = solver.Problem(
        geographic(graph), gamma * (1 + 1e-9), checks.integer("effort", effort)
    )
    return solver.search(problem, seed, workers=workers)
