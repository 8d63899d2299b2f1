"""Score a partition."""

from __future__ import annotations

from .. import convert
from ..convert import layers
from ..convert.types import BoxLike, GraphLike, NodeValues, PartitionLike, Weight
from ..core import checks
from ..core.docstrings import shares_parameters
from ..potts.models import Model, build
from ..potts.modularity import GeometricModularity
from ..potts.multislice import Multislice


@shares_parameters()
def potts_energy(
    G: GraphLike,
    communities: PartitionLike,
    resolution: float,
    *,
    model: Model = "absolute",
    weight: Weight = "weight",
    missing_weight: float | None = None,
) -> float:
    """Return a partition's energy in a Potts model. Lower is better.

    In the absolute model, each pair within a community adds −w if an edge of weight w > 0 joins it,
    γ|w| if w ≤ 0, and γb if none does. Self-loops do not count, parallel edges add up, and a
    directed graph gives half the sum over ordered pairs.

    In the constant model each pair adds γ − w, with w = 0 if no edge joins it. For modularity it
    adds γ k_i k_j / 2m − w, where k is a node's positive strength and 2m the sum of all k.

    Parameters
    ----------
    G, communities
    resolution : float
        γ: the larger, the more a pair within a community costs.
    model : {"absolute", "constant", "modularity"}
        The absolute Potts model, the constant one (CPM), or Newman and Girvan's.
    weight, missing_weight

    Returns
    -------
    float
        The sum over all pairs within communities.

    References
    ----------
    P. Ronhovde and Z. Nussinov, Phys. Rev. E 81, 046114 (2010).

    Examples
    --------
    >>> potts_energy(nx.path_graph(3), [{0, 1, 2}], resolution=0.5)
    -1.5
    """
    resolution = checks.non_negative("resolution", resolution)
    source = convert.wrap(G)
    energy = build(model, convert.Frame(source, source.graph(weight)), missing_weight)
    labels = convert.read_labels(source, communities)
    if layers.is_space_time(source):
        return Multislice.of(energy, layers.read_layers(source).labels(), resolution).energy(labels)
    return energy.terms(labels).energy(resolution)


@shares_parameters()
def geometric_modularity(
    G: GraphLike,
    communities: PartitionLike,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> float:
    """Return a partition's geometric modularity Q. Higher is better.

    With s = (k_i + k_j)/2 − ⟨k⟩, a pair's coupling J is s on an edge, −|s| on a non-edge closer
    than x_c, and otherwise 0. Then Q = (1/m) Σ J (2δ − 1) over pairs. Weights play no part.
    x_c is 1.05 (R_i + R_j), or the `cutoff`.

    Parameters
    ----------
    G, communities, pos, radius, cutoff, box

    Returns
    -------
    float
        Q. It is 0 for every partition of a regular graph.

    References
    ----------
    R. Kishore, A. K. Gogineni, Z. Nussinov and K. K. Sahu, Sci. Rep. 9, 2631 (2019).

    Examples
    --------
    >>> G = sc.contact_graph([[0, 0], [1, 0], [2, 0]], radii=0.5)
    >>> round(geometric_modularity(G, [{0, 1, 2}]), 4)
    0.1667
    """
    source = convert.wrap(G)
    labels = convert.read_labels(source, communities)
    layers.refuse_space_time(source, "geometric modularity")
    placed = convert.read_geometry(source, pos=pos, radius=radius, cutoff=cutoff, box=box)
    return GeometricModularity.of(source.graph(None), placed)(labels)
