"""Follow communities through the frames of a trajectory."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import convert
from ..convert.partitions import Membership, read_membership
from ..convert.types import PartitionLike, SampleLike
from ..core import checks, tasks
from ..core.arrays import Offsets
from ..scan.executors import Advance, Where
from ..space.particles import Particles
from .events import Event
from .matching import Matcher
from .per_frame import FrameMethod, ids_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """Communities followed through time, as :func:`track_communities` returns them."""

    #: For each frame, the persistent id of each node's community, or −1 for a node that is alone.
    #: It is an array where the partition was one, and otherwise a dict by node.
    labels: list[Offsets | dict[Hashable, int]]
    #: The rows of :attr:`sizes`.
    size_rows: Offsets
    #: The rows of :attr:`events`.
    event_rows: list[Event]

    @property
    def events(self) -> pd.DataFrame:
        """The ``frame``, ``kind`` and tuples of ids ``before`` and ``after`` of each event.

        The kind is "birth", "death", "merge" or "split". The frame is the first that shows it.
        """
        table = pd.DataFrame(self.event_rows, columns=["frame", "kind", "before", "after"])
        return table.astype({"frame": np.int64})

    @property
    def sizes(self) -> pd.DataFrame:
        """The ``frame``, ``community`` and ``size`` of each community in each frame that has it."""
        return pd.DataFrame(self.size_rows, columns=["frame", "community", "size"])

    @property
    def lifetimes(self) -> pd.Series[int]:
        """For each id, the number of frames from the first that has it to the last."""
        frames = self.sizes.groupby("community")["frame"]
        return (frames.max() - frames.min() + 1).rename("lifetime")

    def plot(self) -> Figure:
        """Draw the sizes through time with the events, and return the Figure."""
        from ..plotting.tracks import plot_tracks

        return plot_tracks(self.size_rows, self.event_rows)

    def __repr__(self) -> str:
        counts = len(self.lifetimes), len(self.labels), len(self.event_rows)
        return "<{:,} tracks through {:,} frames, with {:,} events>".format(*counts)


def track_communities(
    frames: Iterable[PartitionLike | SampleLike],
    method: Callable[..., PartitionLike] | None = None,
    *,
    nodes: Iterable[SampleLike] | None = None,
    min_size: int = 2,
    memory: int = 1,
    warm_start: bool = False,
    executor: Where | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Tracks:
    """Follow communities through time, and list their births, deaths, merges and splits.

    Nodes are matched by id, and may come and go. A community keeps its id while it keeps most of
    its nodes, or consists mostly of them. After a merge or a split, the id is the largest part's.

    Parameters
    ----------
    frames : iterable
        One partition for each frame, in any convention, in which the label −1 means no community.
        With `method`, one graph or set of particles for each frame.
    method : callable, optional
        What finds the communities of one frame, such as :func:`grain_communities`.
    nodes : iterable, optional
        For label arrays, which name no nodes: each frame's graph, particles or array of ids.
        Without it, a node is known by its place in the array.
    min_size : int
        Smaller communities are not tracked.
    memory : int
        A community may be missed for this many frames in a row, whether it dissolves, joins a
        neighbour or cracks. It then has its id again, and there is no event.
    warm_start : bool
        Give `method` the last frame's partition as ``initial=``, so that equally good tilings
        do not flicker. It suits :func:`potts_communities` at a fixed resolution.
    executor : dask.distributed.Client or concurrent.futures.Executor, optional
        Spread the frames over it. The result is the same.
    progress : bool, optional
        Show a progress bar; by default, on long runs in a terminal or a notebook.
    **options : dict
        For `method`, such as ``resolution``. A ``seed`` is the same for every frame.

    Returns
    -------
    Tracks
        Each frame's persistent ids, with the sizes, lifetimes and events of the communities.

    Examples
    --------
    >>> apart, joined = [{1, 2, 3, 4}, {5, 6}, {7}], [{2, 3, 4, 5, 6}, {7}, {8}]
    >>> tracks = track_communities([apart, apart, joined, joined])
    >>> tracks.events
       frame   kind  before after
    0      2  merge  (0, 1)  (0,)
    >>> tracks.lifetimes.tolist()
    [4, 2]
    """
    if convert.is_graph(frames) and not isinstance(frames, np.ndarray):
        raise TypeError("expected a sequence of frames, not one graph")
    if isinstance(frames, Mapping | str) or not isinstance(frames, Iterable):
        raise TypeError(f"expected a sequence of frames, not {frames!r:.60}")
    min_size, matcher = checks.integer("min_size", min_size), Matcher(memory)
    total = len(frames) if isinstance(frames, Sized) else None
    labels: list[Offsets | dict[Hashable, int]] = []
    sizes = []
    with tasks.progress_bar(progress, total, "frames") as advance:
        if method is None:
            asked = {"warm_start": warm_start, "executor": executor is not None}
            for name in [*options, *(name for name, given in asked.items() if given)]:
                raise TypeError(f"{name}= applies only where a method finds the communities")
            partitions = _given(frames, nodes, min_size, advance)
        elif nodes is not None:
            raise TypeError("nodes= does not apply with a method: each frame names its own nodes")
        else:
            each_frame = FrameMethod(method, options, min_size).each
            partitions = each_frame(frames, warm_start, executor, advance)
        for partition in partitions:
            tracked, size_rows = matcher.add(partition)
            labels.append(tracked if partition.in_order else partition.by_id(tracked))
            sizes.append(size_rows)
    if not labels:
        raise ValueError("there are no frames to track")
    return Tracks(labels, np.concatenate(sizes), matcher.events())


def _given(
    frames: Iterable[object], nodes: Iterable[object] | None, min_size: int, advance: Advance
) -> Iterator[Membership]:
    named = repeat(None) if nodes is None else iter(nodes)
    for frame, partition in enumerate(frames):
        if isinstance(partition, Particles) or convert.is_graph(partition):
            raise TypeError(f"frame {frame} is no partition: give a method that finds one")
        if isinstance(partition, set | frozenset):
            raise TypeError("expected one partition for each frame, not a single partition")
        if (owner := next(named, None)) is None and nodes is not None:
            raise ValueError(f"nodes has {frame} frames, but there are more partitions")
        try:
            yield read_membership(partition, ids_of(owner), min_size)
        except (TypeError, ValueError) as error:
            raise type(error)(f"frame {frame}: {error}") from None
        advance(1)
    if next(named, None) is not None:
        raise ValueError("nodes has more frames than there are partitions")
