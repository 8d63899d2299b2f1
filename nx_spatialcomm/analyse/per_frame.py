"""Run a method on each frame of a trajectory: in turn, from a warm start, or on an executor."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from .. import convert
from .._kernels.team import Team
from ..convert.partitions import Membership, read_membership
from ..convert.types import PartitionLike
from ..core import tasks
from ..core.arrays import Labels
from ..scan.executors import Advance, Where, mapper
from ..space.geometry import Names
from ..space.particles import Particles, checked_particles
from .warm_start import warm_start

#: How many frames are read ahead for an executor.
_BATCH = 128


class FrameMethod:
    """A method with its options, as one value that can travel to a worker."""

    def __init__(
        self, method: Callable[..., PartitionLike], options: dict[str, Any], min_size: int
    ) -> None:
        if not callable(method):
            raise TypeError(f"method must be a function of one frame, not {method!r:.60}")
        seed = inspect.signature(method).parameters.get("seed")
        if "seed" in options or (seed and seed.default is None):
            # One number for all frames, so that equal frames get equal partitions on any worker.
            options = options | {"seed": tasks.root_seed(options.get("seed"))}
        self._method, self._options, self._min_size = method, options, min_size

    def each(
        self, frames: Iterable[object], warm: bool, executor: "Where | None", advance: Advance
    ) -> Iterator[Membership]:
        """Yield the partition of each frame, in order."""
        if executor is None:
            last = None
            for frame in frames:
                find = partial(self._find, frame)
                yield (last := warm_start(convert.wrap(frame), find, last) if warm else find())
                advance(1)
            return
        if warm:
            raise ValueError("with warm_start each frame waits for the last, so give no executor")
        waiting = iter(frames)
        with mapper(self, work=0, executor=executor, workers=None, advance=advance) as map_items:
            while batch := list(islice(waiting, _BATCH)):
                yield from map_items(FrameMethod._find, batch)

    def _find(self, frame: object, _: Team | None = None, **start: Labels) -> Membership:
        found = self._method(frame, **self._options | start)
        return read_membership(found, ids_of(frame), self._min_size)


def ids_of(owner: Any) -> Names:
    """Return the ids of a graph's nodes or of particles, or ids that are given as they are."""
    if convert.is_graph(owner):
        names = convert.wrap(owner).names
        # The rows of a matrix shift when one is lost, so they are no ids.
        return None if isinstance(names, range) and hasattr(owner, "shape") else names
    if isinstance(owner, Particles):
        return owner.ids
    if owner is None or (isinstance(owner, range | list) and np.ndim(owner[:1]) == 1):
        return owner
    return np.asarray(owner) if getattr(owner, "ndim", 0) == 1 else checked_particles(owner).ids
