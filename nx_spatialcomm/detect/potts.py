"""Find communities of a Potts model."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

from .. import convert
from ..convert import layers
from ..convert.overloads import returns_partition
from ..convert.types import BoxLike, GraphLike, NodeValues, Partition, PartitionLike, Weight
from ..core import checks, tasks
from ..core.docstrings import shares_parameters
from ..potts import models, solver
from ..potts.inertia import INERTIA, search_near
from ..potts.models import Model
from .constraints.fixed import read_start, search_around
from .level import FACTIONS, choose_level, refuse_two_scales


@returns_partition
@shares_parameters(choose_level)
def potts_communities(
    G: GraphLike,
    resolution: float | None = None,
    *,
    model: Model | None = None,
    n_communities: int | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    effort: int = 1,
    trials: int = 1,
    coupled: bool = False,
    temperature: float = 0,
    initial: PartitionLike | None = None,
    inertia: float = INERTIA,
    fixed: Iterable[Hashable] | Mapping[Any, Hashable] | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Partition:
    """Find a partition of low :func:`potts_energy`.

    In the absolute Potts model, an edge of weight w > 0 within a community gains w, a negative one
    costs γ times its size, and a missing one costs γb::

        H = −Σ w + γ Σ |w| + γ b (the number of missing edges)

    Attractive links connect each community. At zero temperature, and with no number or sizes asked
    for, no move of one node and no merge of two communities can lower the energy.

    Parameters
    ----------
    G
    resolution : float, optional
        γ: the larger, the smaller the communities. By default :func:`choose_level` chooses it.
    model : {"absolute", "constant", "modularity"}, optional
        The absolute Potts model, the constant one (CPM), or Newman and Girvan's. With a
        `resolution` the default is "absolute". With none, :func:`choose_level` chooses.
    n_communities : int, optional
        Return exactly this many. It takes the place of `resolution`. If only negative edges join
        the pieces of a graph, and they are too many, the least hostile share a community.
    min_size, max_size : int, optional
        Bounds on the number of nodes in a community. A connected piece of the graph below
        `min_size`, such as a rattler, stays apart and is not counted in `n_communities`.
    weight, missing_weight, effort, trials, coupled
    temperature : float
        Above zero, return a heat-bath sample of the distribution exp(−H/T) instead of a minimum.
    initial : partition, optional
        Start from here, such as the last frame's partition: its lost nodes are dropped, and new
        ones start alone. At zero temperature the energy does not rise.
    inertia : float
        How firmly to keep to `initial`, from 0 to below 1: to move a boundary must gain this share
        of the weight of the links that it cuts or closes. So equally good tilings do not flicker.
    fixed : nodes, flags or dict, optional
        Nodes that keep their `initial` community: those that share one stay together, and those
        that do not stay apart. A node-to-label dict needs no `initial`.
    seed, workers, pos, radius, cutoff, box

    Returns
    -------
    partition
        Largest community first: a list of sets for NetworkX, a ``VertexClustering`` whose
        ``quality`` is the energy for igraph, and a label array for a matrix.

    Warns
    -----
    UnstablePartitionWarning
        If the scale was left to this function, and independent solves disagree at the one chosen.

    See Also
    --------
    choose_level : The call with no resolution, with what it chose and why.
    resolution_scan : Every scale, and how sure each is.

    References
    ----------
    P. Ronhovde and Z. Nussinov, Phys. Rev. E 81, 046114 (2010).

    Examples
    --------
    >>> potts_communities(nx.barbell_graph(4, 0), resolution=0.5, seed=1)
    [{0, 1, 2, 3}, {4, 5, 6, 7}]
    >>> len(potts_communities(nx.grid_2d_graph(10, 10), n_communities=3, seed=1))
    3
    """
    effort, trials = checks.integer("effort", effort), checks.integer("trials", trials)
    temperature = checks.non_negative("temperature", temperature)
    if checks.non_negative("inertia", inertia) >= 1:
        raise ValueError(f"inertia must be below 1, not {inertia!r}")
    if coupled and temperature:
        raise ValueError("coupled trials seek a minimum, so they need temperature=0")
    refuse_two_scales(resolution=resolution, n_communities=n_communities)
    sizes = _given(n_communities=n_communities, min_size=min_size, max_size=max_size)
    for name in sizes if temperature or fixed is not None else ():
        raise ValueError(f"{name} cannot be combined with fixed nodes or a temperature")
    source, seed = convert.wrap(G, workers), tasks.root_seed(seed)
    starts = _given(initial=initial, fixed=fixed, temperature=temperature or None)
    for name in starts | sizes if (layered := layers.is_space_time(source)) else ():
        layers.refuse_space_time(source, "a temperature" if name == "temperature" else name)
    start, held = read_start(source, initial, fixed)
    geometry = _given(pos=pos, radius=radius, cutoff=cutoff, box=box)
    searching: dict[str, Any] = {"trials": trials, "coupled": coupled, "workers": workers}

    model_is_open = resolution is None and model is None and not layered
    if resolution is None:
        choose = partial(choose_level, missing_weight=missing_weight, effort=effort, seed=seed)
        if layered:  # its scale is that of its first frame
            first = layers.first_frame(source, weight, **geometry)
            level = choose(first, model=model or "absolute", **searching)
        else:
            level = choose(G, model=model, weight=weight, **sizes, **searching, **geometry)
            if not starts or level.reason == FACTIONS:
                return level.communities
        resolution, model = level.resolution, level.model
    elif geometry:
        convert.find_geometry(source, **geometry)  # unused, but a faulty one must not pass

    gamma = checks.non_negative("resolution", resolution)
    frame = convert.Frame(source, source.graph(weight))
    frame = models.without_zeros(frame, missing_weight) if model_is_open else frame
    model = model or models.default_model(frame, missing_weight, free=False)
    energy = models.build(model, frame, missing_weight)
    problem = solver.Problem(energy, gamma, effort, temperature)
    # What needs SciPy is imported where it is used, since that takes longer than most calls.
    if layered:
        from ..potts.multislice_search import search_layers

        return source.answer(*search_layers(problem, layers.read_layers(source), seed, **searching))
    search: Callable[..., solver.Solution] = partial(solver.search, seed=seed, **searching)
    if start is not None and inertia and not temperature:
        search = partial(search_near, seed=seed, inertia=inertia, **searching)
    if not sizes:
        return source.answer(*search_around(search, problem, start, held))
    from .constraints.bounds import bounded
    from .constraints.sizes import read_sizes

    request = read_sizes(energy, n_communities, min_size, max_size)
    labels = bounded(problem, search(problem, initial=start).labels, request, seed, workers)
    return source.answer(labels, energy.terms(labels).energy(gamma))


def _given(**keywords: object) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}
