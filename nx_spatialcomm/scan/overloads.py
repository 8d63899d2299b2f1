"""Tell an editor the convention of a scan's partitions, as convert/overloads.py does of others."""

from collections.abc import Callable, Iterable, Iterator, Sequence, ValuesView
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    overload,
)

from ..convert.types import GraphLike, IgraphGraph, Matrix, NetworkXGraph
from ..core.arrays import Labels
from .result import Level, Scan

if TYPE_CHECKING:
    import igraph

    P = ParamSpec("P")
    One = TypeVar("One")
    #: Not any iterable, which a NetworkX graph and an array are themselves.
    Frames: TypeAlias = One | Sequence[One] | Iterator[One] | ValuesView[One]

    class Scanner(Protocol[P]):
        __name__: str

        @overload
        def __call__(
            self, G: Frames[IgraphGraph], *args: P.args, **kwargs: P.kwargs
        ) -> Scan[igraph.VertexClustering]: ...
        @overload
        def __call__(
            self, G: Frames[NetworkXGraph], *args: P.args, **kwargs: P.kwargs
        ) -> Scan[list[set[Any]]]: ...
        @overload
        def __call__(
            self, G: Frames[Matrix], *args: P.args, **kwargs: P.kwargs
        ) -> Scan[Labels]: ...

    class Chooser(Protocol[P]):
        __name__: str

        @overload
        def __call__(
            self, G: IgraphGraph, *args: P.args, **kwargs: P.kwargs
        ) -> Level[igraph.VertexClustering]: ...
        @overload
        def __call__(
            self, G: NetworkXGraph, *args: P.args, **kwargs: P.kwargs
        ) -> Level[list[set[Any]]]: ...
        @overload
        def __call__(self, G: Matrix, *args: P.args, **kwargs: P.kwargs) -> Level[Labels]: ...


def returns_level(function: "Callable[Concatenate[GraphLike, P], Level]") -> "Chooser[P]":
    return function  # type: ignore[return-value]


def returns_scan(
    function: "Callable[Concatenate[GraphLike | Iterable[GraphLike], P], Scan]",
) -> "Scanner[P]":
    return function  # type: ignore[return-value]
