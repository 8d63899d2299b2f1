"""Share loops over particles among threads."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...core import tasks
from ...core.arrays import ONES
from ...core.graph import Graph

Result = TypeVar("Result")

#: The bonds of so many particles stay in a core's cache.
_ROWS_PER_TASK = 8000


def over_runs(task: Callable[[range], Result], count: int, workers: int | None) -> list[Result]:
    """Call `task` on each run of `count` particles."""
    runs = [range(i, min(i + _ROWS_PER_TASK, count)) for i in range(0, count, _ROWS_PER_TASK)]
    work = 2 * min(count, _ROWS_PER_TASK)
    return tasks.run_each(lambda rows, _: task(rows), runs, work=work, workers=workers)


def over_rows(
    kernel: Callable[..., Result], graph: Graph, workers: int | None, *arguments: object
) -> list[Result]:
    """Call ``kernel(rows, indptr, indices, *arguments)`` on each run of a graph's rows."""
    return over_runs(lambda rows: kernel(rows, *graph[:2], *arguments), graph.node_count, workers)


def joined_graph(runs: Sequence[Sequence[NDArray[Any]]], workers: int | None) -> Graph:
    """Make a graph of each run's degrees, indices and, if it has them, weights."""
    indptr = np.cumsum(np.concatenate([[0], *(run[0] for run in runs)]))
    indices = np.empty(indptr[-1], np.int32)
    weights = np.empty(indptr[-1]) if runs and len(runs[0]) > 2 else ONES

    def copy(rows: range) -> None:  # new memory is slow to touch, so threads share that too
        for whole, part in zip(
            (indices, weights), runs[rows.start // _ROWS_PER_TASK][1:], strict=False
        ):
            whole[indptr[rows.start] : indptr[rows.stop]] = part

    over_runs(copy, len(indptr) - 1, workers)
    return Graph(indptr, indices, weights)
