"""Colour grains by how they are turned, and draw the key to those colours."""

import colorsys
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..analyse.microstructure import GrainCrystals
from ..core import checks
from ..core.arrays import Floats
from ..space import symmetry

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: For each symmetry, the red, green and blue corners of the triangle that holds every direction
#: once. Lattices below the orthorhombic have no such triangle, and share its colours.
_CORNERS: dict[str, dict[str, tuple[float, float, float]]] = {
    "cubic": {"001": (0, 0, 1), "101": (1, 0, 1), "111": (1, 1, 1)},
    "hexagonal": {"0001": (0, 0, 1), r"2\bar1\bar10": (1, 0, 0), r"10\bar10": (3**0.5, 1, 0)},
    "trigonal": {"0001": (0, 0, 1), r"1\bar100": (3**0.5, -1, 0), r"10\bar10": (3**0.5, 1, 0)},
    "tetragonal": {"001": (0, 0, 1), "100": (1, 0, 0), "110": (1, 1, 0)},
    "orthorhombic": {"001": (0, 0, 1), "100": (1, 0, 0), "010": (0, 1, 0)},
}
_SYMMETRIES = {"hR": "trigonal", "c": "cubic", "h": "hexagonal", "t": "tetragonal"}
_LATTICES = {"cubic": "c", "hexagonal": "hP", "trigonal": "hR", "tetragonal": "t"}
_KEY_PIXELS = 120


def angle_colours(crystals: GrainCrystals, ax: "Axes") -> Floats:
    """Give each 2D grain a hue for its angle, and add their scale beside `ax`."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import ListedColormap, Normalize

    periods = np.array([360 / len(rotations) for rotations in crystals.symmetries])
    angles = symmetry.bunge_angles(crystals.orientations).sum(axis=1, where=[True, False, True])
    hues = ListedColormap([colorsys.hsv_to_rgb(step / 256, 0.7, 0.9) for step in range(256)])
    scale = ScalarMappable(Normalize(0, periods.max()), hues)
    ax.figure.colorbar(scale, ax=ax, shrink=0.6, label="lattice angle (°)")
    return np.asarray(scale.to_rgba(angles % periods[crystals.phases]))[:, :3]


def pole_colours(crystals: GrainCrystals, direction: str | ArrayLike, ax: "Axes") -> Floats:
    """Colour each grain by the direction in its crystal that lies along the sample's `direction`.

    That is an inverse pole figure. A key for each symmetry goes beside `ax`.
    """
    name, axis = _sample_axis(direction)
    colours, keys = np.zeros((len(crystals.phases), 3)), set()
    for phase, lattice in enumerate(crystals.lattices):
        system = _SYMMETRIES.get(lattice.symbol) or _SYMMETRIES.get(
            lattice.symbol[0], "orthorhombic"
        )
        if (grains := crystals.phases == phase).any():
            poles = Rotation.from_quat(crystals.orientations[grains]).apply(axis, inverse=True)
            colours[grains] = _shades(_least_weights(poles, system))
            keys.add(system)
    for row, system in enumerate(sorted(keys)):
        key = ax.inset_axes((1.1 + 0.08 * (ax.name == "3d"), 0.76 - 0.3 * row, 0.2, 0.16))
        _draw_key(key, system)
        key.set_title(f"{system}\nalong {name}", fontsize="small", pad=12)
    return colours


def _sample_axis(direction: str | ArrayLike) -> tuple[str, Floats]:
    if isinstance(direction, str) and direction in ("x", "y", "z"):
        return direction, np.eye(3)["xyz".index(direction)]
    if np.shape(direction) != (3,) or not np.any(direction):
        raise ValueError(f"direction must be 'x', 'y', 'z' or a 3D vector, not {direction!r}")
    axis = checks.finite_numbers(direction, lambda i: f"direction[{i}]")
    return f"({', '.join(f'{part:.2g}' for part in axis)})", axis


def _corners(system: str) -> Floats:
    corners = np.array(list(_CORNERS[system].values()), float)
    return np.asarray(corners / np.linalg.norm(corners, axis=1, keepdims=True))


def _least_weights(poles: Floats, system: str) -> Floats:
    """Write the one equivalent of each pole that is in the triangle as a sum of its corners."""
    turns = Rotation.from_quat(symmetry.lattice_rotations(_LATTICES.get(system, "o"))).as_matrix()
    weights = poles @ np.r_[turns, -turns] @ np.linalg.inv(_corners(system))
    return np.asarray(weights[weights.min(axis=2).argmax(axis=0), np.arange(len(poles))])


def _shades(weights: Floats) -> Floats:
    return np.asarray(np.sqrt(weights.clip(0) / weights.max(axis=-1, keepdims=True).clip(1e-9)))


def _draw_key(ax: "Axes", system: str) -> None:
    """Draw the triangle in stereographic projection."""
    corners = _corners(system)
    places = corners[:, :2] / (1 + corners[:, 2:])
    low, high = places[:, 1].min(), places[:, 1].max()
    right = places[1, 0] if system == "cubic" else 1
    x, y = np.meshgrid(np.linspace(0, right, _KEY_PIXELS), np.linspace(low, high, _KEY_PIXELS))
    weights = np.stack([2 * x, 2 * y, 1 - x**2 - y**2], axis=-1) @ np.linalg.inv(corners)
    image = np.dstack([_shades(weights), weights.min(axis=-1) >= -1e-9])
    ax.imshow(image, origin="lower", extent=(0, right, low, high))
    for label, place in zip(_CORNERS[system], places, strict=True):
        shift = (0, 5 if place[1] == high else -7)
        style = {"ha": "center", "va": "center", "fontsize": "x-small", "annotation_clip": False}
        ax.annotate(f"${label}$", place, shift, textcoords="offset points", **style)  # type: ignore[arg-type]
    ax.set_axis_off()
