"""The graph whose weights say how well neighbours' lattices align."""

from __future__ import annotations

from ..convert.crystals import read_order
from ..convert.overloads import returns_graph
from ..convert.samples import read_sample
from ..convert.types import (
    BoxLike,
    Built,
    NodeValues,
    SampleLike,
)
from ..core.docstrings import shares_parameters


@returns_graph
@shares_parameters()
def orientation_graph(
    particles_or_G: SampleLike,
    *,
    species: NodeValues | None = None,
    pos: NodeValues | None = None,
    box: BoxLike | None = None,
    create_using: type[Built] | None = None,
    workers: int | None = None,
) -> Built:
    """Join neighbours by signed weights that say how well the crystal at each aligns.

    A weight runs from 1 − 1/e, for two particles of one orientation, to −1/e, across a boundary or
    where either has no order. The Potts communities of this graph are patches of single crystal,
    which :func:`grain_communities` merges into grains.

    Parameters
    ----------
    particles_or_G : Particles, ase.Atoms, DataFrame, array of positions, or graph with positions
        In 2D or 3D, and any units. A graph's own edges play no part.
    species : array_like, str or dict, optional
        The species of each particle, or the name of the column or node attribute that holds them.
        By default the sample's types, if it has any.
    pos, box, create_using, workers

    Returns
    -------
    graph
        Of the kind that `create_using` names, or else of the sample's own kind.

    See Also
    --------
    grain_communities : The formula of the weights, and the grains that follow from them.

    Examples
    --------
    >>> G = orientation_graph(sc.generators.hexagonal_lattice(6, 6, periodic=True))
    >>> {round(weight, 3) for _, _, weight in G.edges(data="weight")}
    {0.632}
    """
    sample = read_sample(particles_or_G, pos, box, workers)
    field = read_order(sample, species, workers)
    _, first, second, weights, _ = field.couplings().edges()
    first, second = field.places[first], field.places[second]
    return sample.graph(first, second, create_using, weights, missing_weight=1.0)
