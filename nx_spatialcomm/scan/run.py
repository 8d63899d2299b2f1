"""Run a resolution scan."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..convert import read_frames
from ..convert.types import BoxLike, GraphLike, NodeValues, Weight
from ..core import checks, tasks
from ..core.arrays import Floats, Labels
from ..core.docstrings import shares_parameters
from ..potts.models import Model, default_model, without_zeros
from . import executors
from .choice import choose
from .ensemble import REPLICAS, Ensemble, axis_values, borrow, make_ensemble, measure
from .overloads import returns_scan
from .persistence import Similarities, measure_persistence
from .point import Point
from .resolutions import GRID, REFINEMENTS, automatic_range, finer_steps
from .result import Scan
from .scores import Scorer
from .standing import with_stabilities


@returns_scan
@shares_parameters()
def resolution_scan(
    G: GraphLike | Iterable[GraphLike],
    resolutions: ArrayLike | Iterable[float] | None = None,
    *,
    model: Model | None = None,
    replicas: int = REPLICAS,
    trials: int = 1,
    effort: int = 1,
    coupled: bool = False,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    executor: executors.Where | None = None,
    progress: bool | None = None,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    cutoff: float | None = None,
    box: BoxLike | None = None,
) -> Scan:
    """Solve the Potts model over a range of resolutions, with independent replicas at each.

    Parameters
    ----------
    G : graph, or sequence of graphs on the same nodes
        Each of a sequence, such as snapshots in time, is one replica. Energies and modularities
        are then means over the sequence.
    resolutions : array_like, optional
        By default the range runs from one community to cliques, with finer steps where the
        partition changes.
    model : {"absolute", "constant", "modularity"}, optional
        By default the absolute model if `resolutions` are given, and otherwise the one that
        :func:`choose_level` would choose for `G`.
    replicas : int
        How many independent solvers to compare at each resolution.
    trials : int
        Each replica is the best of this many solves.
    effort
    coupled : bool
        Once their agreement is measured, recombine the replicas into a lower partition.
    weight, missing_weight, seed, workers
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Where to run; by default on `workers` threads. The result is the same.
    progress : bool, optional
        Show a progress bar. By default one appears on long runs in a terminal or notebook.
    pos, radius, cutoff, box

    Returns
    -------
    Scan
        The partition and the measures at each resolution, with its ``levels()`` and ``best()``.

    See Also
    --------
    choose_level : One level, in a small part of the time.

    References
    ----------
    P. Ronhovde and Z. Nussinov, Phys. Rev. E 80, 016109 (2009).

    Examples
    --------
    >>> scan = resolution_scan(sc.generators.nested_hierarchy(seed=1), seed=1)
    >>> [level.n_communities for level in scan.levels()]
    [5, 16]
    """
    gammas = None if resolutions is None else axis_values("resolution", resolutions)
    frames = read_frames(G, weight, workers)
    if model is None and gammas is None:
        frames = [without_zeros(frame, missing_weight) for frame in frames]
    scorer = Scorer(frames, {"pos": pos, "radius": radius, "cutoff": cutoff, "box": box}, workers)
    model = model or default_model(frames[0], missing_weight, gammas is None, scorer.contacts)
    ensemble = make_ensemble(frames, model, missing_weight, replicas, trials, effort, coupled, seed)
    points = _sweep(ensemble, scorer, gammas, executor, workers, progress)
    # A few given resolutions cannot show that a sample has no seams.
    material = scorer.material if gammas is None else scorer.material and "crystal"
    ranking = choose(points, Similarities(), None, material).ranking
    return Scan(points, frames[0].source, ranking, model, scorer.advice)


def _sweep(
    ensemble: Ensemble,
    scorer: Scorer,
    resolutions: Floats | None,
    executor: executors.Where | None,
    workers: int | None,
    progress: bool | None,
) -> list[Point]:
    """Return the finished points of a scan, over `resolutions` or an automatic range."""
    most = 2 * GRID if resolutions is None else len(resolutions)
    checks.within_limit("solves", most * ensemble.replicas * ensemble.trials, "this scan")
    checks.within_limit("stored labels", most * ensemble.mean.node_count, "this scan")
    gammas = resolutions
    if gammas is None:
        gammas = automatic_range(ensemble.mean, ensemble.seed, workers)
    with (
        tasks.progress_bar(progress, len(gammas), "resolutions") as advance,
        executors.mapper(
            ensemble, work=ensemble.work, executor=executor, workers=workers, advance=advance
        ) as map_items,
    ):
        points = scorer.scored(map_items(measure, list(enumerate(gammas.tolist()))))
        similarity = Similarities()
        for _ in range(REFINEMENTS if resolutions is None else 0):
            measure_persistence(points, similarity)
            best = choose(points, similarity, None, scorer.material).point
            finer = finer_steps(points, best, similarity)
            points += scorer.scored(map_items(measure, list(enumerate(finer, len(points)))))
            points.sort(key=lambda point: point.resolution)
        while loans := _better_elsewhere(points):
            settled = scorer.scored(map_items(borrow, [(points[i], loans[i]) for i in loans]))
            for i, point in zip(loans, settled, strict=True):
                points[i] = point
    measure_persistence(points, similarity)
    return with_stabilities(points, ensemble.mean)


def _better_elsewhere(points: list[Point]) -> dict[int, Labels]:
    """For each point at whose resolution another's partition is lower, return that partition."""
    attraction, repulsion = np.array([point.terms for point in points]).T
    loans = {}
    for i, point in enumerate(points):
        energies = point.resolution * repulsion - attraction
        best = int(np.argmin(energies))
        if energies[best] < energies[i] - 1e-10 * abs(attraction[[i, best]]).sum():
            loans[i] = points[best].labels
    return loans
