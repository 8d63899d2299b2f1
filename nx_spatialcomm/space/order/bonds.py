"""The bond-orientational order of first shells (Steinhardt, Nelson and Ronchetti, 1983).

Each particle gets a vector: the mean of exp(inθ) over its bonds in 2D or on a sheet, or of the
spherical harmonics of degree 6 in 3D, averaged again over its shell (Lechner and Dellago, 2008).
Orientations that a crystal's symmetry makes equal give the same vector.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._kernels import bond_order
from ...core.arrays import Flags, Floats, Labels, Nodes, Offsets
from ...core.graph import Edges, Graph, from_edges
from ..first_shell import first_shell
from ..geometry import Box, Geometry
from ..local_shell import shell_pairs
from ..translations import Sites
from . import sheets
from .threads import joined_graph, over_rows, over_runs

Vectors: TypeAlias = NDArray[np.float32]

HARMONICS = 13
#: A sample thinner than this share of a cutoff is a single layer, and is treated as 2D.
_LAYER = 0.5
#: The coherence from which a particle is ordered, in 2D and 3D. Nearly all of a liquid or a glass
#: lies below it, and nine tenths of a crystal near melting above.
_ORDERED = {2: 0.88, 3: 0.7}
#: More bonds than a shell can hold lead to a heap of coincident particles.
_FEWEST_BONDS, _MOST_BONDS = 3, 64
#: A neighbour has half its weight in a mean if its squared distance is so many times the noise,
#: which counts as no less than this share of a vector's square.
_UNLIKE, _FAINTEST_NOISE = 4, 0.01
_SAMPLE, _SAMPLED_BONDS = 200, 10_000


class Bonds(NamedTuple):
    """Those of a run of particles: how many each has, where they end, and their vectors."""

    degrees: Offsets
    ends: Nodes
    vectors: Vectors


class Shells(NamedTuple):
    """Particles in the order of `sites`, and a way to list their bonds."""

    geometry: Geometry
    sites: Sites
    bonds: Callable[[range], Bonds]

    @classmethod
    def first(cls, geometry: Geometry, species: Labels | None, workers: int | None) -> "Shells":
        reach = first_shell(geometry.points, geometry.radii, geometry.box, workers)
        return cls.within(
            _flattened(geometry, 2 * float(np.median(reach))), reach, species, workers
        )

    @classmethod
    def within(
        cls, geometry: Geometry, reach: Floats | float, species: Labels | None, workers: int | None
    ) -> "Shells":
        """Join the particles that are no further apart than the sum of their reaches."""
        box, usual, longest = geometry.box, float(np.median(reach)), float(np.max(reach))
        sites = Sites.of(geometry.points, box, species, reach if longest < 2 * usual else usual)
        thin = box is not None and (box.heights <= 4.001 * longest)[list(box.periodic)].any()
        if longest < 2 * usual and not thin and not sites.lookup.crowded:
            return cls(geometry, sites, lambda rows: Bonds(*sites.lookup.shells(rows)))

        # One grid does not suit the sample, so the general search lists the pairs beforehand.
        first, second, _ = shell_pairs(geometry, reach, workers)
        graph = from_edges(Edges(len(sites.rows), sites.places[first], sites.places[second]))

        def bonds(rows: range) -> Bonds:
            starts = graph.indptr[rows.start : rows.stop + 1]
            degrees, ends = np.diff(starts), graph.indices[starts[0] : starts[-1]]
            vectors = np.zeros((len(ends), 3), np.float32)
            pairs = sites.rows[np.repeat(rows, degrees)], sites.rows[ends]
            vectors[:, : sites.dimensions] = geometry.displacements(*pairs) / (usual or 1)
            return Bonds(degrees, ends, vectors)

        return cls(geometry, sites, bonds)

    def graph(
        self, workers: int | None, visit: Callable[[range, Bonds], object] = lambda *_: None
    ) -> Graph:
        """Find every bond. Each run is shown to `visit` while it is still in the cache."""

        def search(rows: range) -> tuple[Offsets, Nodes]:
            visit(rows, bonds := self.bonds(rows))
            return bonds.degrees, bonds.ends

        return joined_graph(over_runs(search, len(self.sites.rows), workers), workers)

    @property
    def form_sheets(self) -> bool:
        """Whether the sample is 3D, but most particles lie in a plane with their neighbours."""
        if self.sites.dimensions == 2:
            return False
        count = len(self.sites.rows)
        starts = np.linspace(0, count, min(count, _SAMPLE // 10), endpoint=False, dtype=int)
        runs = [self.bonds(range(start, min(start + 10, count))) for start in starts]
        degrees, _, vectors = map(np.concatenate, zip(*runs, strict=True))
        return sheets.are_flat(sheets.moments(degrees, vectors)[degrees >= _FEWEST_BONDS])


class BondOrder(NamedTuple):
    shell: Graph
    vectors: Vectors
    ordered: Flags
    #: The n of exp(inθ), 6 or 4, or the degree of the harmonics.
    fold: int


def bond_order_of(shells: Shells, workers: int | None) -> BondOrder:
    count = len(shells.sites.rows)
    curved = count > 0 and shells.form_sheets
    if shells.sites.dimensions == 3 and not curved:
        raw = np.empty((count, HARMONICS), np.float32)
        shell = shells.graph(
            workers,
            lambda rows, bonds: bond_order.mean_harmonics(
                bonds.degrees, bonds.vectors, raw[rows.start : rows.stop]
            ),
        )
        return _averaged(shell, raw, 6, workers)

    runs = {-1: np.empty((0, 3), np.float32)}
    shell = shells.graph(workers, lambda rows, bonds: runs.update({rows.start: bonds.vectors}))
    vectors = np.concatenate([runs[start] for start in sorted(runs)])
    if curved:
        vectors = sheets.unrolled(shell, vectors)

    def order(fold: int) -> BondOrder:
        raw = np.empty((count, 2), np.float32)
        bond_order.mean_phases(shell.degrees, vectors, fold, raw)
        return _averaged(shell, raw, fold, workers)

    return max(order(6), order(4), key=lambda found: np.square(found.vectors, dtype=float).sum())


def _averaged(shell: Graph, raw: Vectors, fold: int, workers: int | None) -> BondOrder:
    """Average over each shell. A particle is ordered if doing so twice leaves its vector long."""
    vectors, coherence = np.empty_like(raw), np.empty(len(raw), np.float32)
    over_rows(bond_order.mean_over_shell, shell, workers, raw, vectors)
    powers = np.einsum("ij,ij->i", raw, raw)
    over_rows(bond_order.measure_coherence, shell, workers, vectors, powers, coherence)
    least = _ORDERED[3 if raw.shape[1] == HARMONICS else 2]
    degrees = shell.degrees
    ordered = (coherence >= least) & (degrees >= _FEWEST_BONDS) & (degrees <= _MOST_BONDS)
    # A plain mean would blur a twin or a fault into the two layers on each side.
    scale = _UNLIKE * noise(shell, raw, ordered, _FAINTEST_NOISE)
    over_rows(bond_order.mean_over_alike, shell, workers, raw, scale, vectors)
    return BondOrder(shell, vectors, ordered, fold)


def noise(shell: Graph, vectors: Vectors, ordered: Flags, least: float) -> float:
    """Return the lower quartile of the squared distance between ordered neighbours' vectors, or
    `least` times their mean square if that is more."""
    entries = np.arange(0, len(shell.indices), len(shell.indices) // _SAMPLED_BONDS + 1)
    first, second = np.searchsorted(shell.indptr, entries, "right") - 1, shell.indices[entries]
    both = ordered[first] & ordered[second]
    a, b = vectors.take(first[both], 0), vectors.take(second[both], 0)
    if not a.any():
        return 1.0
    quartile = np.quantile(np.einsum("ij,ij->i", a - b, a - b), 0.25)
    return float(max(quartile, least * np.einsum("ij,ij->i", a, a).mean()))


def _flattened(geometry: Geometry, cutoff: float) -> Geometry:
    """Make a sample 2D if it is a single layer that is normal to an axis."""
    points, box = geometry.points[:: len(geometry.points) // 5000 + 1], geometry.box
    if points.shape[1] == 2 or not len(points):
        return geometry
    offsets = points - points[0] if box is None else box.minimum_image(points - points[0])
    thickness = np.subtract(*np.quantile(offsets, [0.99, 0.01], axis=0))
    for normal in np.flatnonzero(thickness <= _LAYER * cutoff)[-1:]:
        axes = [axis for axis in range(3) if axis != normal]
        if box is not None:
            slopes = abs(box.cell[:, normal]) / np.linalg.norm(box.cell, axis=1)
            edges = np.sort(np.argsort(slopes)[:2])
            box = Box(box.cell[edges][:, axes], np.take(box.periodic, edges), box.origin[axes])
        return replace(geometry, positions=np.ascontiguousarray(geometry.points[:, axes]), box=box)
    return geometry
