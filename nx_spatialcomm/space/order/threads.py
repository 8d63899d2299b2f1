"""Share loops over particles among threads."""

from collections.abc import Callable
from typing import TypeVar

from ...core import tasks
from ...core.graph import Graph

Result = TypeVar("Result")

#: The bonds of so many particles stay in a core's cache.
_ROWS_PER_TASK = 4000


def over_runs(task: Callable[[range], Result], count: int, workers: int | None) -> list[Result]:
    """Call `task` on each run of `count` particles."""
    runs = [range(i, min(i + _ROWS_PER_TASK, count)) for i in range(0, count, _ROWS_PER_TASK)]
    work = min(count, _ROWS_PER_TASK)
    return tasks.run_each(lambda rows, _: task(rows), runs, work=work, workers=workers)


def over_rows(
    kernel: Callable[..., Result], graph: Graph, workers: int | None, *arguments: object
) -> list[Result]:
    """Call ``kernel(rows, indptr, indices, *arguments)`` on each run of a graph's rows."""
    return over_runs(lambda rows: kernel(rows, *graph[:2], *arguments), graph.node_count, workers)
