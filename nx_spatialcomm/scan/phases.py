"""The phase diagram of a community detection problem, over resolution and temperature."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.team import Team
from ..convert import read_frames
from ..convert.types import GraphLike, Weight
from ..core import checks, tasks
from ..core.arrays import Floats
from ..core.docstrings import shares_parameters
from ..core.information import replica_statistics
from ..core.partition import community_count, largest_first
from ..potts.models import Model
from ..potts.solver import lowest
from . import executors
from .ensemble import Ensemble, axis_values, make_ensemble
from .point import AGREED
from .run import resolution_scan
from .table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: With less agreement than this, even after more trials, replicas have no answer in common.
_SOLVABLE = 0.4


class PhaseDiagram(Table):
    """Measures over a grid. ``diagram[name]`` has shape (temperatures, resolutions).

    - ``nmi``, ``vi``, ``mutual_information``, ``entropy``, ``agreement``, ``energy`` and
      ``n_communities`` are means over replicas of one trial each.
    - ``susceptibility`` is the rise in ``nmi`` when each replica is the best of several trials.
    - ``phase`` is "easy" where single trials agree, "unsolvable" where even the best of several
      have little in common, and "hard" in between.
    """

    _shown = ("temperature", "resolution", "nmi", "entropy", "energy", "susceptibility", "phase")

    def __init__(self, columns: dict[str, NDArray[Any]]) -> None:
        self._columns = columns

    @property
    def resolutions(self) -> Floats:
        """The resolutions, ascending."""
        return self["resolution"][0, :]

    @property
    def temperatures(self) -> Floats:
        """The temperatures, ascending."""
        return self["temperature"][:, 0]

    def plot(self) -> Figure:
        """Draw NMI, entropy, energy and susceptibility, with the phases, and return the Figure."""
        from ..plotting.curves import plot_phase_diagram

        return plot_phase_diagram(self)

    def _title(self) -> list[str]:
        rows, columns = self["phase"].shape
        return [f"Phase diagram of {columns} resolutions by {rows} temperatures"]


@shares_parameters(resolution_scan)
def phase_diagram(
    G: GraphLike | Iterable[GraphLike],
    resolutions: ArrayLike | Iterable[float],
    temperatures: ArrayLike | Iterable[float],
    *,
    model: Model = "absolute",
    replicas: int = 8,
    trials: int = 4,
    effort: int = 1,
    weight: Weight = "weight",
    missing_weight: float | None = None,
    seed: tasks.Seed | None = None,
    workers: int | None = None,
    executor: executors.Where | None = None,
    progress: bool | None = None,
) -> PhaseDiagram:
    """Map where a graph's communities are easy, hard or impossible to find.

    Parameters
    ----------
    G
    resolutions : array_like
        The values of γ.
    temperatures : array_like
        In units of edge weight. With ``[0]`` alone, this measures the computational susceptibility
        of the plain solver.
    model : {"absolute", "constant", "modularity"}
        The absolute Potts model, the constant one (CPM), or Newman and Girvan's.
    replicas
    trials : int
        The susceptibility compares the best of this many solves with a single one.
    effort, weight, missing_weight, seed, workers, executor, progress

    Returns
    -------
    PhaseDiagram
        The measures and the phase at each temperature and resolution.

    References
    ----------
    D. Hu, P. Ronhovde and Z. Nussinov, Philos. Mag. 92, 406 (2012).

    Examples
    --------
    >>> G = nx.ring_of_cliques(8, 6)
    >>> phase_diagram(G, [0.5], [0.05, 20], seed=1)["phase"].ravel().tolist()
    ['easy', 'unsolvable']
    """
    gammas, heats = axis_values("resolution", resolutions), axis_values("temperature", temperatures)
    replicas = checks.integer("replicas", replicas, minimum=2)
    frames = read_frames(G, weight, workers)
    ensemble = make_ensemble(frames, model, missing_weight, replicas, trials, effort, False, seed)
    cells = len(gammas) * len(heats)
    checks.within_limit("solves", cells * ensemble.replicas * ensemble.trials, "this diagram")
    with (
        tasks.progress_bar(progress, cells, "phase diagram") as advance,
        executors.mapper(
            ensemble, work=10 * ensemble.work, executor=executor, workers=workers, advance=advance
        ) as map_items,
    ):
        rows = map_items(_measure_cell, list(enumerate(product(heats.tolist(), gammas.tolist()))))
    shape = len(heats), len(gammas)
    return PhaseDiagram({name: np.reshape([row[name] for row in rows], shape) for name in rows[0]})


def _measure_cell(
    ensemble: Ensemble, item: tuple[int, tuple[float, float]], team: Team
) -> dict[str, object]:
    index, (temperature, resolution) = item
    firsts, bests = [], []
    for replica in range(ensemble.replicas):
        problem = ensemble.problem(replica, resolution, temperature)
        seed = tasks.child_seed(ensemble.seed, index, replica)
        firsts.append(best := problem.solve(seed, team))
        if ensemble.trials > 1:
            best = lowest([best, problem.best_of(ensemble.trials - 1, seed, team)])
        bests.append(best)
    single, several = (replica_statistics([s.labels for s in runs]) for runs in (firsts, bests))
    solvable = max(single["agreement"], several["agreement"]) >= _SOLVABLE
    return {
        "temperature": temperature,
        "resolution": resolution,
        "phase": "easy" if single["agreement"] >= AGREED else "hard" if solvable else "unsolvable",
        "energy": np.mean([solution.energy for solution in firsts]),
        "n_communities": np.mean([community_count(largest_first(s.labels)) for s in firsts]),
        "susceptibility": several["nmi"] - single["nmi"],
        **single,
    }
