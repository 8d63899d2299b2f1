"""Find communities across several graphs on shared nodes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ..convert import Frame, Source
from ..convert.layers import match_layers, mean_attraction, wrap_layers
from ..convert.overloads import returns_layers
from ..convert.sparse_source import SparseSource
from ..convert.types import GraphLike, Weight
from ..core import checks, tasks
from ..core.arrays import Labels
from ..core.docstrings import shares_parameters
from ..potts import models
from ..potts.models import Model
from ..potts.multislice import stacked
from ..potts.multislice_search import search_layers
from ..potts.solver import Problem
from .level import choose_level


@returns_layers
@shares_parameters()
def multilayer_communities(
    graphs: Iterable[GraphLike],
    resolution: float | None = None,
    *,
    model: Model | None = None,
    coupling: float | None = None,
    ordered: bool = True,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    effort: int = 1,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
) -> list[Any]:
    """Find communities that run through several graphs on shared nodes.

    The layers may be moments in time, or kinds of link. A node can belong to another community in
    each, but gains ω for every pair of coupled layers in which it keeps one label. With E_s the
    :func:`potts_energy` of layer s, the search minimises::

        E = Σ_s E_s − ω Σ_(s, t) Σ_i δ(c_is, c_it)

    No move of one node in one layer, and no merge of two communities, can lower the result.

    Parameters
    ----------
    graphs : iterable of NetworkX graphs, igraph graphs or matrices
        One for each layer. Nodes may come and go. They are matched by name: for igraph the
        attribute ``name`` and for a matrix its ``ids``, or else their index.
    resolution : float, optional
        γ, as it would be for one layer. By default :func:`choose_level` chooses it on the layer
        that has the most edges.
    model : {"absolute", "constant", "modularity"}, optional
        The model of each layer. With a `resolution` it is "absolute" by default, and without one
        it is chosen together with the resolution.
    coupling : float, optional
        ω, in the unit of the weights. At 0 the layers are independent, and when it is large they
        share one partition. By default it is the mean weight of an attractive edge. Where a node
        is coupled to more than two copies of itself, they share the weight of two edges.
    ordered : bool
        Couple each layer to the next, as in time. If False, couple every pair of layers.
    weight, missing_weight, effort, seed, workers

    Returns
    -------
    list of dict or of ndarray
        For each layer a node-to-label dict, or an array of labels for a matrix. A label means the
        same community in every layer, and 0 is the largest.

    See Also
    --------
    potts_communities : One graph.
    track_communities : Births, deaths, merges and splits, from partitions of each frame.
    space_time_graph : Ordered layers as one graph, to draw and measure.

    References
    ----------
    P. J. Mucha, T. Richardson, K. Macon, M. A. Porter and J.-P. Onnela, Science 328, 876 (2010).

    Examples
    --------
    >>> before = nx.Graph(["ab", "bc", "ca", "de", "ef", "fd"])
    >>> after = nx.Graph(["ab", "bc", "ca", "da", "db", "dc", "ef"])
    >>> for labels in multilayer_communities([before, after], 0.5, seed=1):
    ...     print(labels["a"], labels["d"], labels["e"])
    0 1 1
    0 0 1
    """
    effort, seed = checks.integer("effort", effort), tasks.root_seed(seed)
    sources = wrap_layers(graphs, workers)
    layers = match_layers(sources)
    frames = [Frame(source, source.graph(weight)) for source in sources]
    if coupling is None:
        copies = 2 if ordered else max(len(frames) - 1, 2)
        coupling = mean_attraction([frame.graph for frame in frames]) * 2 / copies
    links = layers.links(checks.non_negative("coupling", coupling), ordered)
    if resolution is None:
        fullest = max(frames, key=lambda frame: len(frame.graph.indices)).source.G
        level = choose_level(
            fullest,
            model=model,
            weight=weight,
            missing_weight=missing_weight,
            seed=seed,
            workers=workers,
        )
        # The middle of the level's range leaves the most room for the other layers to differ.
        resolution, model = math.sqrt(math.prod(level.resolution_range)), level.model
    energy = stacked([models.build(model or "absolute", f, missing_weight) for f in frames], links)
    problem = Problem(energy, checks.non_negative("resolution", resolution), effort)
    labels = search_layers(problem, layers, seed, workers=workers).labels
    parts = np.split(labels, np.cumsum([len(source.nodes) for source in sources[:-1]], dtype=int))
    return [_answer(source, part) for source, part in zip(sources, parts, strict=True)]


def _answer(source: Source, labels: Labels) -> dict[Hashable, int] | Labels:
    if isinstance(source, SparseSource):
        return labels
    return dict(zip(source.names, labels.tolist(), strict=True))
