"""Decorators that tell an editor how a function's result follows the library of its input.

Each stands for a set of overloads, and returns the very function that it is given.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from ..core.arrays import Floats, Labels
from ..space.particles import ParticlesLike
from .types import (
    GraphLike,
    IgraphGraph,
    Matrix,
    NetworkXGraph,
    Partition,
    PerNode,
    SampleLike,
)

if TYPE_CHECKING:
    import igraph

    P = ParamSpec("P")
    ForIgraph = TypeVar("ForIgraph", covariant=True)
    ForNetworkX = TypeVar("ForNetworkX", covariant=True)
    ForMatrix = TypeVar("ForMatrix", covariant=True)

    # igraph comes first throughout: with its compiled base class, it passes for any other type.
    class OfGraph(Protocol[P, ForIgraph, ForNetworkX, ForMatrix]):
        __name__: str

        @overload
        def __call__(self, G: IgraphGraph, *args: P.args, **kwargs: P.kwargs) -> ForIgraph: ...
        @overload
        def __call__(self, G: NetworkXGraph, *args: P.args, **kwargs: P.kwargs) -> ForNetworkX: ...
        @overload
        def __call__(self, G: Matrix, *args: P.args, **kwargs: P.kwargs) -> ForMatrix: ...

    class OfSample(Protocol[P, ForIgraph, ForNetworkX, ForMatrix]):
        __name__: str

        @overload
        def __call__(self, G: IgraphGraph, /, *args: P.args, **kwargs: P.kwargs) -> ForIgraph: ...
        @overload
        def __call__(
            self, G: NetworkXGraph, /, *args: P.args, **kwargs: P.kwargs
        ) -> ForNetworkX: ...
        @overload
        def __call__(
            self, sample: ParticlesLike | Matrix, /, *args: P.args, **kwargs: P.kwargs
        ) -> ForMatrix: ...


def returns_partition(
    function: "Callable[Concatenate[GraphLike, P], Partition]",
) -> "OfGraph[P, igraph.VertexClustering, list[set[Any]], Labels]":
    return function  # type: ignore[return-value]


def returns_node_values(
    function: "Callable[Concatenate[GraphLike, P], PerNode]",
) -> "OfGraph[P, list[float], dict[Any, float], Floats]":
    return function  # type: ignore[return-value]


def returns_sample_partition(
    function: "Callable[Concatenate[SampleLike, P], Partition]",
) -> "OfSample[P, igraph.VertexClustering, list[set[Any]], Labels]":
    """Like `returns_partition`, but particles are taken too, and give labels."""
    return function  # type: ignore[return-value]
