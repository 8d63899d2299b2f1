"""Decorators that tell an editor how a function's result follows the library of its input.

Each stands for a set of overloads, and returns the very function that it is given.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from ..core.arrays import Floats, Labels
from ..space.particles import ParticlesLike
from .types import (
    Built,
    GraphLike,
    IgraphGraph,
    Matrix,
    NetworkXGraph,
    Partition,
    PerNode,
    SampleLike,
    SparseMatrix,
)

if TYPE_CHECKING:
    import igraph
    from scipy.sparse import csr_array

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

    class Builder(Protocol[P]):
        __name__: str

        # P holds `create_using` too, so the later overloads overlap these, which come first.
        @overload
        def __call__(
            self, sample: SampleLike, /, *, create_using: type[IgraphGraph], **options: Any
        ) -> igraph.Graph: ...
        @overload
        def __call__(  # type: ignore[overload-overlap]
            self, sample: SampleLike, /, *, create_using: type[csr_array], **options: Any
        ) -> csr_array: ...
        @overload
        def __call__(  # type: ignore[overload-overlap]
            self, sample: SampleLike, /, *, create_using: type[Built], **options: Any
        ) -> Built: ...
        @overload
        def __call__(
            self, G: IgraphGraph, /, *args: P.args, **kwargs: P.kwargs
        ) -> igraph.Graph: ...
        @overload
        def __call__(  # type: ignore[overload-overlap]
            self, G: SparseMatrix, /, *args: P.args, **kwargs: P.kwargs
        ) -> csr_array: ...
        @overload
        def __call__(
            self, sample: SampleLike, /, *args: P.args, **kwargs: P.kwargs
        ) -> NetworkXGraph: ...

    class OfLayers(Protocol[P]):
        __name__: str

        @overload
        def __call__(
            self, graphs: Iterable[IgraphGraph | NetworkXGraph], *args: P.args, **kwargs: P.kwargs
        ) -> list[dict[Any, int]]: ...
        @overload
        def __call__(
            self, graphs: Iterable[Matrix], *args: P.args, **kwargs: P.kwargs
        ) -> list[Labels]: ...


def returns_graph(function: "Callable[Concatenate[SampleLike, P], Any]") -> "Builder[P]":
    """The graph that `create_using` asks for, or else one of the library of the input."""
    return function  # type: ignore[return-value]


def returns_layers(
    function: "Callable[Concatenate[Iterable[GraphLike], P], list[Any]]",
) -> "OfLayers[P]":
    return function  # type: ignore[return-value]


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
