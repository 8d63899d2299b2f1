"""The Earth as a space: positions are longitude and latitude in degrees, lengths kilometres."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Labels
from .geometry import Geometry, community_means, describe_node

#: What `box` may say in place of a cell: the positions are degrees, or are not, whatever they seem.
GEOGRAPHIC, FLAT = "geographic", "flat"
#: The mean radius of the WGS 84 ellipsoid. Distances on the two differ by 0.6% at most.
EARTH_RADIUS = 6371.0088

_LONGITUDES = ("lon", "lng", "long", "longitude")
_LATITUDES = ("lat", "latitude")
_MOST_GRID_LINES = 8
_GRID_STEPS = np.r_[np.outer(10.0 ** np.arange(-6, 1), [1, 2, 5]).ravel(), 10, 15, 30, 60]


class Geographic(Geometry):
    """Nodes on the sphere. Their `points`, and so their `displacements`, pass through the Earth."""

    @property
    def axes(self) -> tuple[str, ...]:
        return ("lon", "lat")

    @cached_property
    def points(self) -> Floats:
        return EARTH_RADIUS * _directions(self.positions)

    def arcs(self, chords: Floats) -> Floats:
        return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))

    def chords(self, arcs: Floats) -> Floats:
        halves = arcs / (2 * EARTH_RADIUS)
        return np.where(halves < np.pi / 2, 2 * EARTH_RADIUS * np.sin(halves.clip(max=2)), arcs)

    def centroids(self, labels: Labels) -> tuple[Floats, Floats]:
        centres = _degrees(community_means(self.points, labels))
        chords = np.linalg.norm(self.points - EARTH_RADIUS * _directions(centres)[labels], axis=1)
        return centres, self.arcs(chords)

    @cached_property
    def projection(self) -> "_Map":
        """The equal-area map that suits the nodes. It takes degrees to kilometres on the page."""
        west, east = self._sweep
        (centre,), offsets = self.centroids(np.zeros(len(self.positions), np.int32))
        if offsets.max() > EARTH_RADIUS * np.radians(70):
            return _Map((west + east) / 2, 0.0, 2)
        if east - west == 360:
            return _Map(0.0, np.copysign(90, centre[1]), 1)
        return _Map(centre[0], centre[1], 1)

    @property
    def _sweep(self) -> tuple[float, float]:
        """The map's western and eastern ends: all round, if the nodes circle the Earth's axis."""
        west, east = _span(self.positions[:, 0])
        return (-180.0, 180.0) if east - west > 200 else (west, east)

    def page(self) -> tuple[Geometry, dict[str, Floats]]:
        """Return an equal-area map in kilometres, with its meridians and parallels.

        Each line starts at the end that suits its label.
        """
        if not len(self.positions):
            return Geometry(self.positions), {}
        latitudes, project = self.positions[:, 1], self.projection
        west, east = self._sweep
        world = project.stretch == 2
        # On a map of the world, the names of meridians would meet at the poles.
        parallels = _grid(latitudes.min(), latitudes.max(), 60 if world else 90)
        meridians = _grid(west, east, np.inf)
        if east - west == 360:
            meridians = meridians[(west <= meridians) & (meridians < east)]
        else:
            west, east = meridians[[0, -1]]
        along = np.linspace(west + 1e-9, east - 1e-9, 120)
        up = np.linspace(parallels[0], parallels[-1], 60)[:: -1 if parallels[0] == -90 else 1]
        lines = {_label(lon, "EW"): np.broadcast_arrays(lon, up) for lon in _wrapped(meridians)}
        lines |= {_label(lat, "NS"): np.broadcast_arrays(along, lat) for lat in parallels}
        drawn = {name: project(np.column_stack(line)) for name, line in lines.items()}
        return Geometry(project(self.positions), self.radii, self.cutoff), drawn


class _Map(NamedTuple):
    """Lambert's azimuthal projection about a centre, or with a stretch of 2, Hammer's."""

    longitude: float
    latitude: float
    stretch: int

    def __call__(self, degrees: Floats) -> Floats:
        turned = _wrapped(degrees[:, 0] - self.longitude) / self.stretch
        front, east, north = _directions(np.column_stack([turned, degrees[:, 1]])).T
        cos, sin = np.cos(np.radians(self.latitude)), np.sin(np.radians(self.latitude))
        front, north = cos * front + sin * north, cos * north - sin * front
        scale = EARTH_RADIUS * np.sqrt(2 / np.maximum(1 + front, 1e-12))
        return np.column_stack([self.stretch * scale * east, scale * north])


def lon_lat_names(names: Iterable[Hashable]) -> tuple[str, str] | None:
    """Return which two of `names` mean longitude and latitude, in any letter case, if two do."""
    by_case = {name.lower(): name for name in sorted(n for n in names if isinstance(n, str))}
    found = [[by_case[n] for n in axis if n in by_case] for axis in (_LONGITUDES, _LATITUDES)]
    return (found[0][0], found[1][0]) if all(found) else None


def as_degrees(positions: Floats, names: Sequence[Hashable] | None = None) -> Floats:
    """Return checked longitudes and latitudes, without any altitude."""
    for axis, quantity, limit, advice in (
        (0, "longitude", 360, f"if the positions are not degrees, give box={FLAT!r}"),
        (1, "latitude", 90, "are the columns swapped? Longitude comes first"),
    ):
        for node in np.flatnonzero(abs(positions[:, axis]) > limit)[:1]:
            value = f"{describe_node(quantity, names)(int(node))} is {positions[node, axis]:g}"
            raise ValueError(f"{value}, which is past {limit}°: {advice}")
    return np.ascontiguousarray(positions[:, :2])


def _directions(degrees: Floats) -> Floats:
    lon, lat = np.radians(degrees).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _degrees(points: Floats) -> Floats:
    x, y, z = points.T
    radians: Floats = np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return np.degrees(radians)


def _wrapped(longitudes: Floats) -> Floats:
    wrapped: Floats = (longitudes + 180) % 360 - 180
    return wrapped


def _span(longitudes: Floats) -> tuple[float, float]:
    """Return the ends of the shortest eastward sweep that takes in every longitude."""
    ordered = np.sort(_wrapped(longitudes))
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    west = float(ordered[gaps.argmax()])
    return west, west + 360 - float(gaps.max())


def _grid(low: float, high: float, limit: float) -> Floats:
    """Return a few round numbers of degrees that enclose `low` and `high`."""
    step = _GRID_STEPS[np.searchsorted(_GRID_STEPS, (high - low) / _MOST_GRID_LINES)]
    multiples = np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    values: Floats = np.clip(step * multiples, -limit, limit)
    return values


def _label(degrees: float, sides: str) -> str:
    degrees = round(float(degrees), 7)
    side = "" if sides == "EW" and degrees % 180 == 0 else sides[degrees < 0]
    return f"{abs(degrees):.10g}°{side}"
