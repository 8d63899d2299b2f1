"""Search from an earlier partition, and leave it only for a real gain.

A sample can often be tiled in many ways of nearly equal energy. A plain search hops among them, so
that domains seem to change where nothing has. Here, to cut a bond that held, or to close one that
was cut, costs a share of its attraction. The cost grows with the boundary that moves, as the gain
does, so large domains still merge and split.
"""

import numpy as np

from ..core.arrays import Labels
from . import solver

#: The share that `potts_communities` uses by default.
INERTIA = 0.25


def search_near(
    problem: solver.Problem,
    seed: int,
    initial: Labels,
    inertia: float = INERTIA,
    *,
    trials: int = 1,
    coupled: bool = False,
    workers: int | None = None,
) -> solver.Solution:
    """Return a local minimum of `problem` that is no higher in energy than `initial`."""
    model = problem.model
    # A node that was alone may be new, so it has no side to keep.
    placed = np.bincount(initial)[initial] > 1
    rows = np.repeat(np.arange(model.node_count), np.diff(model.indptr))
    side = np.where(initial[rows] == initial[model.indices], inertia, -inertia)
    bias = side * (placed[rows] & placed[model.indices]) * abs(model.attraction)
    biased = problem._replace(model=model._replace(attraction=model.attraction + bias))
    found = solver.search(
        biased, seed, trials=trials, coupled=coupled, initial=initial, workers=workers
    )
    settling = problem._replace(mode=solver.Mode.SETTLE)
    return solver.search(settling, seed, initial=found.labels, workers=workers)
