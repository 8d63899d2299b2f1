"""Where things are: the simulation box, and the positions and sizes of a graph's nodes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks
from ..core.arrays import Floats, Labels

Index: TypeAlias = NDArray[np.integer[Any]]
#: What errors call each node; None for its number.
Names: TypeAlias = Sequence[Hashable] | NDArray[Any] | None


class Box:
    """A 2D or 3D simulation cell, periodic along any of its axes.

    Parameters
    ----------
    cell : array_like, Box or str
        The edge lengths, or a matrix whose rows are the edge vectors of a triclinic cell. The text
        that ``str(box)`` gives is read back exactly. Graphs store their box as that text, because
        GML and GraphML hold no objects.
    periodic : bool or sequence of bool, default True
        Whether each axis wraps around.
    origin : array_like, optional
        The corner at which the edge vectors start; zero by default.

    Examples
    --------
    >>> box = Box([10, 5], periodic=[True, False])
    >>> box.minimum_image([[9.0, 4.0]])
    array([[-1.,  4.]])
    >>> Box(str(box)) == box
    True
    """

    cell: Floats
    periodic: tuple[bool, ...]
    origin: Floats

    def __init__(
        self,
        cell: "ArrayLike | Box",
        periodic: ArrayLike | None = None,
        origin: ArrayLike | None = None,
    ) -> None:
        if isinstance(cell, Box | str):
            cell, stored_periodic, stored_origin = _parse(str(cell))
            periodic = stored_periodic if periodic is None else periodic
            origin = stored_origin if origin is None else origin
        self.cell = _cell_matrix(cell)
        flags = self._per_axis("periodic", True if periodic is None else periodic)
        self.periodic = tuple(map(bool, flags))
        self.origin = self._per_axis("origin", 0 if origin is None else origin)

    def _per_axis(self, name: str, value: ArrayLike) -> Floats:
        numbers = checks.finite_numbers(np.ravel(value), lambda i: f"the box's {name}[{i}]")
        if len(numbers) not in (1, self.dimensions):
            raise ValueError(f"{name} has {len(numbers)} values, but the box is {self.dimensions}D")
        return np.resize(numbers, self.dimensions)

    @property
    def dimensions(self) -> int:
        """2 or 3."""
        return len(self.cell)

    @property
    def volume(self) -> float:
        """The volume of the cell, or its area in 2D."""
        return abs(float(np.linalg.det(self.cell)))

    @property
    def heights(self) -> Floats:
        """The distance between each pair of opposite faces."""
        heights: Floats = 1 / np.linalg.norm(np.linalg.inv(self.cell), axis=0)
        return heights

    @property
    def periods(self) -> Floats:
        """The shortest edge vectors that give the same periodic images, one for each such axis."""
        return shortest_basis(self.cell[list(self.periodic)])

    def fractional(self, positions: ArrayLike) -> Floats:
        """Return coordinates in units of the edge vectors: from 0 to 1 inside the cell."""
        fractions: Floats = (np.asarray(positions) - self.origin) @ np.linalg.inv(self.cell)
        return fractions

    def wrap(self, positions: ArrayLike) -> Floats:
        """Return the positions moved into the cell along its periodic axes."""
        cells_away = np.floor(self.fractional(positions)) * self.periodic
        wrapped: Floats = np.asarray(positions) - cells_away @ self.cell
        return wrapped

    def minimum_image(self, displacements: ArrayLike) -> Floats:
        """Return the shortest periodic copy of each row of `displacements`."""
        vectors: Floats = np.asarray(displacements, dtype=np.float64)
        edges = self.periods
        vectors = vectors - np.rint(vectors @ np.linalg.pinv(edges)) @ edges
        if np.count_nonzero(edges @ edges.T) == len(edges):
            return vectors
        # In a tilted cell, rounding can miss the nearest image by one step along each edge.
        shortest = vectors.copy()
        for steps in product((-1, 0, 1), repeat=len(edges)):
            image = vectors + np.array(steps) @ edges
            closer = (image**2).sum(axis=-1) < (shortest**2).sum(axis=-1)
            shortest[closer] = image[closer]
        return shortest

    def images(self, positions: Floats) -> tuple[Floats, Floats]:
        """Return the positions moved into one cell, and shifts that reach every nearest image."""
        edges = self.periods
        most = 1 if np.count_nonzero(edges @ edges.T) == len(edges) else 2
        steps = np.array(list(product(range(-most, most + 1), repeat=len(edges))))
        cells_away = np.floor(positions @ np.linalg.pinv(edges) + 0.5)  # opposite faces become one
        return positions - cells_away @ edges, steps @ edges

    def __str__(self) -> str:
        parts = {"cell": self.cell, "periodic": np.array(self.periodic, int), "origin": self.origin}
        return "; ".join(
            " ".join([name, *map(repr, np.ravel(values).tolist())])
            for name, values in parts.items()
        )

    def __repr__(self) -> str:
        return f"Box({self.cell.tolist()}, periodic={self.periodic}, origin={self.origin.tolist()})"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Box)
            and self.periodic == other.periodic
            and np.array_equal(self.cell, other.cell)
            and np.array_equal(self.origin, other.origin)
        )


def _parse(text: str) -> tuple[Floats, Floats, Floats]:
    try:
        cell, periodic, origin = (np.array(part.split()[1:], float) for part in text.split(";"))
        return cell.reshape(len(origin), len(origin)), periodic, origin
    except ValueError:
        raise ValueError(f"{text!r} is not a box: give edge lengths or a cell matrix") from None


#: A Box, its text, or its side lengths or cell vectors.
BoxLike: TypeAlias = Box | str | ArrayLike


def _cell_matrix(cell: ArrayLike) -> Floats:
    shape = np.shape(cell)
    if shape not in [(2,), (3,), (2, 2), (3, 3)]:
        raise ValueError(f"a box needs 2 or 3 edge lengths or a square cell matrix, not {cell!r}")
    matrix = checks.finite_numbers(cell, lambda i: f"edge {i} of the box", len(shape)).copy()
    if matrix.ndim == 1:
        matrix = np.diag(
            [checks.positive("each edge of the box", edge) for edge in matrix.tolist()]
        )
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise ValueError(f"the box {matrix.tolist()} has no volume")
    return matrix


def shortest_basis(edges: Floats) -> Floats:
    """Return edge vectors of the same lattice, none of which the others can shorten."""
    edges = edges.copy()
    while True:
        before = edges.copy()
        for i, j in product(range(len(edges)), repeat=2):
            overlap = edges[i] @ edges[j] / (edges[j] @ edges[j])
            if i != j and abs(overlap) > 0.5001:  # the slack keeps a tie from flipping for ever
                edges[i] -= np.rint(overlap) * edges[j]
        for i, a, b in product(range(3), (-1, 1), (-1, 1)) if len(edges) == 3 else ():
            diagonal = edges[i] + a * edges[i - 1] + b * edges[i - 2]
            if diagonal @ diagonal < 0.9999 * (edges[i] @ edges[i]):
                edges[i] = diagonal
        if np.array_equal(edges, before):
            return edges


def as_box(box: BoxLike | None, dimensions: int) -> Box | None:
    """Return a `box` argument as a Box that suits positions of `dimensions` coordinates."""
    if box is None:
        return None
    result = Box(box)
    if result.dimensions != dimensions:
        raise ValueError(f"the box is {result.dimensions}D, but the positions are {dimensions}D")
    return result


@dataclass(frozen=True)
class Geometry:
    """Checked positions of a graph's nodes, with whatever is known of their size and box.

    This is flat space. `sphere.Geographic` answers the same questions on the Earth.
    """

    positions: Floats
    radii: Floats | None = None
    cutoff: float | None = None
    box: Box | None = None

    @property
    def axes(self) -> tuple[str, ...]:
        """The name of each coordinate."""
        return ("x", "y", "z")[: self.positions.shape[1]]

    @property
    def points(self) -> Floats:
        """Cartesian coordinates. The straight line between two of them is a chord."""
        return self.positions

    def arcs(self, chords: Floats) -> Floats:
        """Return the distance between the ends of each chord."""
        return chords

    def chords(self, arcs: Floats) -> Floats:
        """Undo `arcs`."""
        return arcs

    def reordered(self, order: Index) -> Self:
        radii = None if self.radii is None else self.radii[order]
        return replace(self, positions=self.positions[order], radii=radii)

    def displacements(self, first: Index, second: Index) -> Floats:
        """Return the shortest vector from each node of `first` to that of `second`."""
        vectors: Floats = self.points.take(second, axis=0) - self.points.take(first, axis=0)
        return vectors if self.box is None else self.box.minimum_image(vectors)

    def distances(self, first: Index, second: Index) -> Floats:
        """Return the distance from each node of `first` to that of `second`."""
        vectors = self.displacements(first, second)
        return self.arcs(np.sqrt(np.einsum("...j,...j", vectors, vectors)))

    def centroids(self, labels: Labels) -> tuple[Floats, Floats]:
        """Return each community's centre, and each node's distance from that of its own."""
        centres, offsets = self.offsets(labels)
        return centres, np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    def offsets(self, labels: Labels) -> tuple[Floats, Floats]:
        """Return each community's centre in flat space, and the vector from it to each node."""
        positions = unwrapped(self.positions, labels, self.box) if self.box else self.positions
        centres = community_means(positions, labels)
        offsets = positions - centres.take(labels, axis=0)
        return self.box.wrap(centres) if self.box else centres, offsets

    def page(self) -> "tuple[Geometry, dict[str, Floats]]":
        """Return where to draw the nodes, in flat space, and named lines to draw behind them."""
        return replace(self, positions=self.box.wrap(self.positions)) if self.box else self, {}


def community_means(rows: Floats, labels: Labels) -> Floats:
    """Return the mean row of each community. Labels have no gaps."""
    sums = np.column_stack([np.bincount(labels, column) for column in rows.T])
    means: Floats = sums / np.bincount(labels)[:, None]
    return means


def unwrapped(positions: Floats, labels: Labels, box: Box) -> Floats:
    """Make each community whole, by cutting each periodic edge at the community's widest gap.

    The edges are the shortest, so that it does not matter how the box is written.
    """
    periods, sizes = box.periods, np.bincount(labels)
    ends = np.cumsum(sizes)
    starts = ends - sizes
    fractions = np.linalg.pinv(periods).T @ (positions - box.origin).T
    steps = -np.floor(fractions)
    for along, step in zip(fractions, steps, strict=True):
        keys = 2.0 * labels + (along + step)  # one sort orders every community along the edge
        ordered = np.sort(keys)
        gap_before = np.diff(ordered, prepend=0)
        # Of gaps that are equal but for rounding, the first is taken, which is at the box's face.
        gap_before[starts] = ordered[starts] + 1 - ordered[ends - 1]
        widest = np.repeat(np.maximum.reduceat(gap_before, starts), sizes)
        places = np.flatnonzero(gap_before >= widest * (1 - 1e-6))
        step += keys < ordered[places[np.searchsorted(places, starts)]][labels]
    whole: Floats = positions + steps.T @ periods
    return whole


def as_positions(values: Any, names: Names = None) -> Floats:
    """Return checked 2D or 3D positions; errors call row `i` by `names[i]`."""
    checks.within_limit("nodes", len(values), "these positions")
    positions = checks.finite_numbers(values, describe_node("position", names), ndim=2)
    if not len(positions):
        return np.empty((0, 3 if np.shape(values)[1:] == (3,) else 2))
    if positions.shape[1] not in (2, 3):
        raise ValueError(f"positions need 2 or 3 coordinates each, not {positions.shape[1]}")
    return positions


def as_radii(values: ArrayLike, count: int, names: Names = None) -> Floats:
    """Return `count` checked radii from one number or from one for each node."""
    return as_sizes("radius", values, count, names)


def as_sizes(quantity: str, values: Any, count: int, names: Names = None) -> Floats:
    """Return `count` values of a quantity that is never negative, from one or from one each."""
    if np.isscalar(values) or getattr(values, "ndim", 1) == 0:
        return np.full(count, checks.non_negative(quantity, checks.plain(values)))
    if len(values) != count:
        plural = "radii" if quantity == "radius" else f"values of {quantity}"
        raise ValueError(f"there are {len(values)} {plural} for {count} nodes")
    describe = describe_node(quantity, names)
    sizes = checks.finite_numbers(values, describe)
    for bad in np.flatnonzero(sizes < 0)[:1]:
        raise ValueError(f"{describe(bad)} is {sizes[bad]}, but cannot be negative")
    return sizes


def describe_node(quantity: str, names: Names) -> Callable[[int], str]:
    return lambda i: f"the {quantity} of node {i if names is None else checks.plain(names[i])!r}"
