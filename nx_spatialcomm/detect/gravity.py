"""Communities that distance does not explain."""

from __future__ import annotations

from .. import convert
from ..analyse.gravity import FITTED, GRAVITY_PARAMETERS, Observations
from ..convert.overloads import returns_partition
from ..convert.types import BoxLike, GraphLike, NodeValues, Partition, Weight
from ..core import checks, tasks
from ..core.alerts import warn
from ..core.docstrings import shares_parameters
from ..core.information import agreement
from ..potts.decay import DecayFunction

#: Searches that agree less than this have found largely different communities.
_SEEDS_AGREE = 0.75


@returns_partition
@shares_parameters(GRAVITY_PARAMETERS)
def gravity_communities(
    G: GraphLike,
    resolution: float = 1,
    *,
    weight: Weight = "weight",
    importance: NodeValues | None = FITTED,
    decay: DecayFunction | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> Partition:
    """Find communities that exchange more flow than their distances and sizes explain.

    They maximise Q = (1/W) Σ (A_ij − γ N_i N_j f(d_ij)) over the pairs i ≠ j within a community.
    W is the total flow, N a node's importance, and f the decay of flow with distance. They need
    not be contiguous, and a node that favours none of them stays alone. Any flows give some
    partition, so a warning says if a second search finds another, and
    :func:`gravity_significance` tells whether it is more than chance.

    Parameters
    ----------
    G, resolution, weight, importance, decay, pos, box, effort, seed, workers

    Returns
    -------
    partition
        Largest community first: a list of sets for NetworkX, a label array for a matrix, and for
        igraph a ``VertexClustering`` whose ``quality`` is Q.

    See Also
    --------
    gravity_modularity : Q of any partition.
    distance_decay : The fitted f.

    References
    ----------
    P. Expert, T. S. Evans, V. D. Blondel and R. Lambiotte, PNAS 108, 7663 (2011).

    Examples
    --------
    >>> G = sc.generators.gravity_flows(300, groups=3, seed=1)
    >>> sum(len(group) > 20 for group in gravity_communities(G, seed=1))
    3
    """
    resolution, source = checks.non_negative("resolution", resolution), convert.wrap(G, workers)
    effort, seed = checks.integer("effort", effort), tasks.root_seed(seed)
    model = Observations.of(source, weight, importance, decay, pos, box).fit()
    # The first is kept even if the second is better, since chance too is given one search.
    labels, again = model.replicas(resolution, effort, [seed, tasks.child_seed(seed, 1)])
    if (alike := agreement(labels, again)) < _SEEDS_AGREE:
        warn(
            f"two seeds give different communities (agreement {alike:.2f} of 1), so these may be "
            "chance: test them with gravity_significance, or raise effort"
        )
    return source.answer(labels, model.modularity(labels, resolution))
