"""What a file for a viewer holds of one frame."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import convert
from ..convert.types import BoxLike, NodeValues, PartitionLike, SampleLike
from ..core.arrays import Floats
from ..space.columns import Column
from ..space.geometry import Geometry

#: A graph or particles, or one for each frame.
Samples: TypeAlias = "SampleLike | Iterable[SampleLike]"


class Scene(NamedTuple):
    source: convert.Source
    placed: Geometry
    labels: NDArray[np.integer[Any]]
    timestep: int | None = None
    #: More values for each node, by their names.
    columns: Mapping[str, Column] = MappingProxyType({})

    @property
    def points(self) -> Floats:
        """The positions in three dimensions."""
        return np.pad(self.placed.points, [(0, 0), (0, 3 - self.placed.points.shape[1])])

    @property
    def ids(self) -> Column:
        return column(self.source.names)

    @property
    def types(self) -> Column | None:
        types = self.source.node_values("type")
        return None if types is None else column(types)


def is_trajectory(communities: object) -> bool:
    """Whether these are Tracks, without the time that importing pandas takes."""
    return hasattr(communities, "event_rows")


def read_scenes(
    G: Any,
    communities: Any,
    *,
    pos: NodeValues | None,
    radius: NodeValues | None,
    box: BoxLike | None,
) -> Iterator[Scene]:
    """Yield the scene of a graph and its partition, or one for each frame of Tracks."""
    frames: Iterable[tuple[SampleLike, PartitionLike]] = [(G, communities)]
    if is_trajectory(communities):
        if convert.is_graph(G):
            raise TypeError("Tracks need a graph for each frame; for one, give tracks.labels[i]")
        frames = _paired(G, communities.labels)
    for sample, partition in frames:
        source = convert.wrap_sample(sample)
        placed = convert.read_geometry(source, pos=pos, radius=radius, box=box)
        timestep = getattr(sample, "timestep", source.attribute("timestep"))
        yield Scene(source, placed, convert.read_numbers(source, partition), timestep)


def _paired(
    samples: Iterable[SampleLike], partitions: list[PartitionLike]
) -> Iterator[tuple[SampleLike, PartitionLike]]:
    for sample, partition in zip_longest(samples, partitions):
        if sample is None or partition is None:
            amount = "fewer" if sample is None else "more"
            raise ValueError(f"the tracks have {len(partitions)} frames, but {amount} are given")
        yield sample, partition


def column(values: Any) -> Column:
    """Return an array of numbers if all are of one such kind, and else of the objects."""
    if isinstance(values, np.ndarray):
        return values
    kinds = set(map(type, values))
    if any(all(issubclass(k, kind) for k in kinds) for kind in (int | np.integer, float)):
        return np.array(values, None if kinds else np.int64)
    return np.fromiter(values, object, len(values))
