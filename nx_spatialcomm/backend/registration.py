"""Put the package's functions where NetworkX and igraph users look for them."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from ..analyse.comparison import compare_partitions
from ..analyse.confidence import node_confidence
from ..analyse.gravity import distance_decay, gravity_modularity, gravity_significance
from ..analyse.quality import geometric_modularity, potts_energy
from ..detect.features import feature_communities
from ..detect.force_chains import force_chains
from ..detect.geometric import geometric_communities
from ..detect.grains import grain_communities
from ..detect.gravity import gravity_communities
from ..detect.level import choose_level
from ..detect.multilayer import multilayer_communities
from ..detect.overlaps import overlapping_communities
from ..detect.potts import potts_communities
from ..scan import phase_diagram, resolution_scan

_IGRAPH_METHODS: dict[str, Callable[..., Any]] = {
    "community_potts": potts_communities,
    "community_geometric": geometric_communities,
    "community_force_chains": force_chains,
    "community_grains": grain_communities,
    "community_gravity": gravity_communities,
    "community_features": feature_communities,
    "community_overlapping": overlapping_communities,
    "geometric_modularity": geometric_modularity,
    "gravity_modularity": gravity_modularity,
    "gravity_significance": gravity_significance,
    "distance_decay": distance_decay,
    "potts_energy": potts_energy,
    "node_confidence": node_confidence,
    "choose_level": choose_level,
    "resolution_scan": resolution_scan,
    "phase_diagram": phase_diagram,
}
_NETWORKX_ONLY: tuple[Callable[..., Any], ...] = (compare_partitions, multilayer_communities)
_WITHOUT_DEFAULT_WEIGHTS = (
    geometric_communities,
    geometric_modularity,
    force_chains,
    grain_communities,
)


def register() -> None:
    """Add the detect, score and scan functions to ``nx.community`` and to ``igraph.Graph``.

    NetworkX gets them under their own names. igraph, if it is installed, gets the methods
    ``community_potts``, ``community_geometric``, ``community_grains``, ``community_gravity``,
    ``community_features``, ``community_force_chains`` and ``community_overlapping``, and the scores
    and scans under their own names.

    As igraph's own methods do, those take ``weights=`` and ``initial_membership=``, and use no
    weights unless told to. The exception is a graph with a ``missing_weight``, such as one from
    :func:`potential_graph`, whose weights are its model.

    Examples
    --------
    >>> register()
    >>> nx.community.potts_communities(nx.barbell_graph(3, 0), resolution=0.5)
    [{0, 1, 2}, {3, 4, 5}]
    """
    import networkx as nx

    for function in (*_IGRAPH_METHODS.values(), *_NETWORKX_ONLY):
        setattr(nx.community, function.__name__, function)
    if find_spec("igraph"):
        import igraph

        for name, function in _IGRAPH_METHODS.items():
            setattr(igraph.Graph, name, _igraph_method(name, function))


def _igraph_method(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def method(graph: Any, *arguments: Any, weights: Any = None, **options: Any) -> Any:
        if weights is not None:
            options["weight"] = weights
        elif (
            function not in _WITHOUT_DEFAULT_WEIGHTS and "missing_weight" not in graph.attributes()
        ):
            options.setdefault("weight", None)
        if "initial_membership" in options:
            options["initial"] = options.pop("initial_membership")
        return function(graph, *arguments, **options)

    method.__name__, method.__qualname__ = name, f"Graph.{name}"
    method.__doc__ = f"Takes `weights` for `weight`. {function.__doc__}"
    return method
