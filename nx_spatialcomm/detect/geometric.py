"""The partition of highest geometric modularity."""

from __future__ import annotations

from .. import convert
from ..convert.layers import refuse_space_time
from ..convert.overloads import returns_partition
from ..convert.types import BoxLike, GraphLike, NodeValues, Partition
from ..core import checks, tasks
from ..core.arrays import ONES
from ..core.docstrings import shares_parameters
from ..core.graph import from_edges
from ..potts import solver
from ..potts.hamiltonian import ferromagnet
from ..potts.modularity import GeometricModularity


@returns_partition
@shares_parameters()
def geometric_communities(
    G: GraphLike,
    *,
    min_size: int = 1,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Partition:
    """Find the partition of highest :func:`geometric_modularity`.

    That is Q = (1/m) Σ J_ij (2δ_ij − 1), in which J binds neighbours that have more contacts than
    the mean, and parts those that have fewer.

    It needs no resolution, and finds grains of very different sizes at once. Each crystal grain
    comes out whole, and the particles of disordered seams come out alone. On a perfect periodic
    crystal, where Q is flat, each connected piece is one community.

    Parameters
    ----------
    G
    min_size : int
        Absorb smaller fragments into an adjacent grain. A fragment that no path of edges joins to
        a grain, such as a rattler, stays apart.
    effort, seed, workers, pos, radius, cutoff, box

    Returns
    -------
    partition
        Largest community first: a list of sets for NetworkX, a ``VertexClustering`` whose
        ``quality`` is Q for igraph, and a label array for a matrix.

    See Also
    --------
    grain_communities : Grains by their orientation, from positions alone.
    potts_communities : On contacts, the Potts partition that Q ranks highest.

    References
    ----------
    R. Kishore, A. K. Gogineni, Z. Nussinov and K. K. Sahu, Sci. Rep. 9, 2631 (2019).

    Examples
    --------
    >>> G = sc.generators.polycrystal(3000, grains=4, seed=1)
    >>> len(geometric_communities(G, min_size=10, seed=1))
    4
    """
    min_size, effort = checks.integer("min_size", min_size), checks.integer("effort", effort)
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    refuse_space_time(source, "geometric modularity")
    graph = source.graph(None)._replace(weights=ONES)
    geometry = convert.read_geometry(source, pos=pos, radius=radius, cutoff=cutoff, box=box)
    quality = GeometricModularity.of(graph, geometry, workers)
    contacts = ferromagnet(graph)
    model = contacts if quality.flat else ferromagnet(from_edges(quality.couplings))
    grains = solver.search(solver.Problem(model, 0.0, effort), seed, workers=workers).labels
    labels = solver.absorb_fragments(contacts, grains, min_size, seed, workers)
    return source.answer(labels, quality(labels))
