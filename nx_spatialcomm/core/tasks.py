"""Every thread, seed and progress bar of the package.

Threads are made and joined within a call, so forking is safe. On a long task the calling thread
only waits, which keeps it free to receive Ctrl-C and raise the flag that kernels poll.
"""

import math
import mmap
import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .._kernels.team import StopFlag, Team, mix_seed
from . import checks

Seed: TypeAlias = (
    int | np.integer[Any] | np.random.Generator | np.random.RandomState | random.Random
)
Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in visits to stored pairs. This much takes a few milliseconds: less is not worth
# a thread.
_WORTH_A_THREAD = 50_000
# This much takes under a tenth of a second. For less, the calling thread leads the team itself,
# which saves a thread and the move to another core's cache.
_WORTH_INTERRUPTING = 1_000_000
_SMALL_TEAM = 8
_ROOT_PER_THREAD = 128
_THREAD_BYTES = 10_000_000
_POLL_SECONDS = 0.05
_QUIET_SECONDS = 2.0
# A team of one that is never stopped has no state, so all short tasks can share it.
_ALONE = Team(StopFlag(), 1)


def root_seed(seed: Seed | None) -> int:
    """Reduce any kind of seed to 64 bits. Global random state is neither read nor changed."""
    if seed is None:
        return int.from_bytes(os.urandom(8))
    if isinstance(seed, int | np.integer):
        return int(seed) % 2**64
    if isinstance(seed, random.Random):
        return seed.getrandbits(64)
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return int.from_bytes(seed.bytes(8))
    raise TypeError(f"seed must be an int, a NumPy generator or a random.Random, not {seed!r}")


def child_seed(seed: int, *path: int) -> int:
    """Return the seed of the task at `path`, which is the same wherever and whenever it runs."""
    for step in path:
        seed = mix_seed(seed, step)
    return seed


def worker_count(workers: int | None) -> int:
    """Resolve a `workers` argument: None means every core that this process may use."""
    if workers is not None:
        return checks.integer("workers", workers)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run(task: Callable[[Team], Result], *, work: float, workers: int | None = None) -> Result:
    """Run one interruptible task, whose kernels may share their loops among the team."""
    if work < _WORTH_A_THREAD:
        if workers is not None:
            worker_count(workers)
        return task(_ALONE)
    if work < _WORTH_INTERRUPTING:
        with _team(StopFlag(), min(worker_count(workers), _SMALL_TEAM)) as team:
            return task(team)
    return run_each(lambda _, team: task(team), [None], work=work, workers=workers)[0]


def run_each(
    task: Callable[[Item, Team], Result],
    items: Sequence[Item],
    *,
    work: float,
    workers: int | None = None,
    advance: Callable[[int], object] = lambda _: None,
) -> list[Result]:
    """Run `task` on every item, each about `work` in size, and return the results in order.

    `advance(count)` is told, in the calling thread, how many more items have finished.
    """
    if work * len(items) < _WORTH_A_THREAD:
        if workers is not None:
            worker_count(workers)
        finished = [task(item, _ALONE) for item in items]
        advance(len(items))
        return finished

    stop, workers = StopFlag(), worker_count(workers)
    lanes = min(workers, len(items))
    # Each thread takes time to start, and a kernel has more blocks only as the root of its work.
    team_size = int(min(workers // lanes, max(_SMALL_TEAM, math.sqrt(work) / _ROOT_PER_THREAD)))
    waiting = iter(range(len(items)))
    results: dict[int, Result] = {}

    def lane() -> None:
        with _team(stop, team_size) as team:
            for index in waiting:
                team.poll()
                results[index] = task(items[index], team)

    with ThreadPoolExecutor(lanes) as pool:
        try:
            running = {_start(pool, lane) for _ in range(lanes)}
            reported = 0
            while running:
                ended, running = wait(running, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                newly_finished = len(results) - reported
                advance(newly_finished)
                reported += newly_finished
        finally:
            stop.set()
    return [results[index] for index in range(len(items))]


def _start(
    pool: ThreadPoolExecutor, function: Callable[..., None], *arguments: Any
) -> Future[None]:
    """Run `function` on a new thread of `pool`."""
    try:
        # Python waits for ever on a thread that runs out of memory as it starts, so try first.
        mmap.mmap(-1, _THREAD_BYTES).close()
        return pool.submit(function, *arguments)
    except (OSError, RuntimeError) as error:
        raise MemoryError(f"no room to start a thread: {error}") from None


@contextmanager
def _team(stop: StopFlag, size: int) -> Iterator[Team]:
    team = Team(stop, size)
    with ThreadPoolExecutor(team.size) as pool:
        try:
            for helper in range(team.size - 1):
                _start(pool, team.serve, helper)
            yield team
        finally:
            team.dismiss()


@contextmanager
def progress_bar(
    progress: bool | None, total: int | None, description: str
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar. With None, it shows on long runs that someone sees."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if progress is None else progress):
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    delay = _QUIET_SECONDS if progress is None else 0
    with tqdm(total=total, desc=description, delay=delay, leave=False) as bar:
        yield bar.update
