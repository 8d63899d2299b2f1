"""The atoms of a sample's grains, laid out so that a bond is a plain difference of two rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Flags, Floats, Labels, Nodes, Offsets
from ...core.graph import Edges, from_edges
from ...core.partition import community_count, members
from ..geometry import Box, Geometry
from ..nearest import nearest_neighbours
from ..neighbours import neighbour_pairs, neighbours_of, spatial_order, with_images

#: A crystal is fitted to the neighbours within so many spacings, in 2D and 3D: about 40 and 60.
#: A spacing is the edge of the square or cube that an atom has to itself.
FIT_RADIUS = {2: 3.4, 3: 2.4}
BALL = {2: math.pi, 3: 4 / 3 * math.pi}
_SURVEYED, _NEIGHBOURS = 4, 48
#: Neighbours lie in a sheet if their variance across it is below this share of that along it. The
#: first holds for any one layer. The second admits several, as in MoS2, but also a thin box.
_LAYER, _SHEET = 0.01, 0.4
#: No phase is taken to be more than this many times as coarse as the usual one.
_COARSEST = 2.2


class Surroundings(NamedTuple):
    """The neighbours of some atoms, as rows of a sparse matrix."""

    points: Floats
    species: Labels
    indptr: Offsets
    indices: Nodes
    workers: int | None

    def counts(self, atoms: Nodes) -> Offsets:
        return self.indptr[atoms + 1] - self.indptr[atoms]

    def bonds(self, atoms: Nodes, species: Flags) -> Floats:
        """Return a row of each atom's bonds to those `species`, with NaN to fill it."""
        entries = self.indptr[atoms, None] + np.arange(self.counts(atoms).max(initial=1))
        others = self.indices.take(entries, mode="clip")
        wanted = (entries < self.indptr[atoms + 1, None]) & species[self.species[others]]
        return np.where(wanted[..., None], self.points[others] - self.points[atoms, None], np.nan)


class Atoms(NamedTuple):
    """The atoms and their periodic images, sorted so that neighbours are close in memory."""

    #: In 3D. Those of a sheet are turned so that it lies in the xy plane.
    points: Floats
    #: The atom that each point is or is an image of, and each atom's own point.
    owners: Nodes
    places: Nodes
    species: Labels
    #: Each point's grain, or −1.
    grains: Labels
    dimensions: int
    #: Turns `points` back into the sample's axes.
    frame: Rotation
    #: A rough spacing for each grain.
    spacings: Floats
    workers: int | None

    @classmethod
    def of(
        cls, geometry: Geometry, species: Labels, grains: Labels, workers: int | None
    ) -> "Atoms":
        """There must be a grain, and their labels have no gaps."""
        normal, spacings = _normal_and_spacings(geometry, grains, workers)
        dimensions = 3 if normal is None else 2
        radius = FIT_RADIUS[dimensions] * spacings.max()
        points, owners = _with_images(geometry, radius, dimensions)
        points = np.pad(points, [(0, 0), (0, 3 - points.shape[1])])
        frame = Rotation.identity()
        if normal is not None and normal[2] < 1:
            frame = Rotation.align_vectors(normal, [0, 0, 1])[0]
            points = points @ frame.as_matrix()
        order = spatial_order(points, radius / 2)
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        owners = owners[order]
        rows = points.take(order, axis=0), owners, places[: len(grains)]
        return cls(*rows, species[owners], grains[owners], dimensions, frame, spacings, workers)

    @property
    def species_count(self) -> int:
        return community_count(self.species)

    @property
    def flattened(self) -> Floats:
        """The points, with a sheet's ripples pressed out."""
        return self.points if self.dimensions == 3 else self.points * [1, 1, 0]

    def members(self) -> list[Nodes]:
        """Return the points of each grain, without images."""
        return [self.places[rows] for rows in members(self.grains[self.places] + 1)[1:]]

    def around(self, probes: Nodes, radius: float) -> tuple[Surroundings, Offsets]:
        """Return the neighbours of `probes` in their own grain, and how many each has in all."""
        first, second, _ = neighbours_of(self.points, probes, radius, None, self.workers)
        totals = np.bincount(first, minlength=len(self.points))
        own = self.grains[first] == self.grains[second]
        first, second = first[own], second[own]
        indptr = np.append(0, np.cumsum(np.bincount(first, minlength=len(self.points))))
        indices = second[np.argsort(first, kind="stable")]
        return Surroundings(self.flattened, self.species, indptr, indices, self.workers), totals

    def around_all(self, radius: float) -> Surroundings:
        first, second, _ = neighbour_pairs(self.points, radius / 2, None, self.workers)
        graph = from_edges(Edges(len(self.points), first, second), self.workers)
        return Surroundings(self.flattened, self.species, graph.indptr, graph.indices, self.workers)

    def with_their_images(self, flags: Flags) -> Flags:
        """Give each image the flag of its atom."""
        return flags[self.places][self.owners]


def scattered(groups: list[Nodes], counts: Offsets) -> list[Nodes]:
    """Draw up to so many of each group, the same on every call."""
    random = np.random.default_rng(0)
    return [
        group[random.choice(len(group), min(count, len(group)), replace=False)]
        for group, count in zip(groups, counts.tolist(), strict=True)
    ]


def _normal_and_spacings(
    geometry: Geometry, grains: Labels, workers: int | None
) -> tuple[Floats | None, Floats]:
    """Return the normal of the sample if it is a sheet, and the spacing of each grain."""
    (count, size), box = geometry.positions.shape, geometry.box
    grain_count = community_count(grains)
    wanted = np.full(grain_count, max(_SURVEYED, 64 // grain_count))
    probes = np.concatenate(scattered(members(grains + 1)[1:], wanted))
    k = min(_NEIGHBOURS, count - 1)
    others, distances = nearest_neighbours(geometry.positions, k, box, probes, workers)
    reaches = distances[:, -1]
    if not reaches.all():
        raise ValueError("dozens of particles lie at one place: remove the repeats")
    normal: Floats | None = np.array([0.0, 0, 1])
    if size == 3:
        bonds = (
            geometry.displacements(probes.repeat(k), others.ravel()) / reaches.repeat(k)[:, None]
        )
        spreads, axes = np.linalg.eigh(bonds.T @ bonds)
        thin_box = box is not None and (box.heights < 2 * reaches.min())[list(box.periodic)].any()
        normal = None
        if spreads[0] <= (_LAYER if thin_box else _SHEET) * spreads[1]:
            along = abs(axes[:, 0]).argmax()
            upright = abs(axes[along, 0]) > math.cos(math.radians(5))
            normal = np.eye(3)[along] if upright else axes[:, 0] * np.sign(axes[along, 0])
    dimensions = 3 if normal is None else 2
    # The least reach is that of an atom away from any surface.
    spacings = np.full(grain_count, np.inf)
    np.minimum.at(spacings, grains[probes], reaches)
    spacings *= (BALL[dimensions] / k) ** (1 / dimensions)
    usual = np.median(spacings[grains[grains >= 0][:: count // 1000 + 1]])
    return normal, np.minimum(spacings, _COARSEST * usual)


def _with_images(geometry: Geometry, radius: float, dimensions: int) -> tuple[Floats, Nodes]:
    """Return the atoms, then all their images within `radius` of the box, and whose they are."""
    positions, box = geometry.positions, geometry.box
    count = len(positions)
    if box is None:
        return positions, np.arange(count, dtype=np.int32)
    periodic = np.array(box.periodic)
    if dimensions < box.dimensions:  # a 2D simulation's box repeats its layer along z
        periodic[box.heights.argmin()] &= box.heights.min() > 2 * radius
    copies = np.where(periodic, np.ceil(2 * radius / box.heights), 1).astype(int)
    if copies.max() > 1:
        shifts = np.indices(tuple(copies)).reshape(len(copies), -1).T @ box.cell
        positions = (shifts[:, None] + positions).reshape(-1, len(copies))
    points, owners = with_images(
        positions, radius, Box(box.cell * copies[:, None], periodic, box.origin)
    )
    return points, owners % count
