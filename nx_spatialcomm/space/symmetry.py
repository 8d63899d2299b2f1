"""Rotations under a lattice's symmetry: disorientations, coincidence sites and Bunge's angles.

An orientation is a unit quaternion (x, y, z, w) that turns a conventional cell, with a along x and
b in the xy plane, into the sample's axes. It equals its product with any of the lattice's own
rotations, taken on the right.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import Floats, Labels

#: The rotation group of each Bravais lattice, by the start of its symbol. Those in 2D end in a
#: small letter.
_GROUPS = {"hp": "C6", "tp": "C4", "op": "C2", "oc": "C2", "mp": "C2", "hR": "D3"}
_GROUPS |= {"c": "O", "h": "D6", "t": "D4", "o": "D2", "m": "C2", "a": "C1"}
_INVERSE = np.array([-1.0, -1, -1, 1])
_ROWS_AT_ONCE = 50_000
#: Brandon, Acta Metall. 14, 1479 (1966): a boundary is special within this angle over √Σ.
_BRANDON = np.radians(15)
_HIGHEST_SIGMA = 29


@cache
def lattice_rotations(symbol: str) -> Floats:
    """Return the rotations that leave a Bravais lattice as it is."""
    group: Any = _GROUPS.get(symbol) or _GROUPS[symbol[0]]
    unique_axis: Any = "Y" if symbol in ("mP", "mS") else "Z"
    return np.reshape(Rotation.create_group(group, unique_axis).as_quat(), (-1, 4))


def product(p: Floats, q: Floats) -> Floats:
    """Return the rotations `q` and then `p`. SciPy's product is ten times slower."""
    (a, b, c, d), (x, y, z, w) = np.moveaxis(p, -1, 0), np.moveaxis(q, -1, 0)
    parts = [
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
    ]
    return np.stack(parts, axis=-1)


def between(first: Floats, second: Floats) -> Floats:
    """Return the rotation from each of `first` to that of `second`, in the former's axes."""
    return product(first * _INVERSE, second)


def smallest(turns: Floats, symmetry: Floats) -> Floats:
    """Return the equivalent of each rotation that has the least angle, with w > 0."""
    chosen = np.empty(len(turns), np.intp)
    for start in range(0, len(turns), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        chosen[rows] = abs(turns[rows] @ (symmetry * _INVERSE).T).argmax(axis=1)
    least = product(turns, symmetry[chosen])
    return np.where(least[:, 3:] < 0, -least, least)


def disorientations(
    turns: Floats, first: Labels, second: Labels, symmetries: Sequence[Floats]
) -> Floats:
    """Reduce rotations between the phases `first` and `second` by the symmetries of both.

    Where either phase is −1, the result is NaN.
    """
    least = np.full_like(turns, np.nan)
    pairs = np.where((first < 0) | (second < 0), -1, first * len(symmetries) + second)
    for pair in np.flatnonzero(np.bincount(pairs + 1)[1:]).tolist():
        a, b = divmod(pair, len(symmetries))
        # s⁻¹ q t has the angle of q t s⁻¹, so both symmetries can act from one side.
        both = symmetries[a] if a == b else product(symmetries[b][:, None], symmetries[a])
        least[pairs == pair] = smallest(turns[pairs == pair], both.reshape(-1, 4))
    return least


def angles(turns: Floats) -> Floats:
    """Return the angle of each rotation in radians. The quaternions may have any length."""
    sines = np.sqrt(np.einsum("ij,ij->i", turns[:, :3], turns[:, :3]))
    return np.asarray(2 * np.arctan2(sines, abs(turns[:, 3])))


def bunge_angles(orientations: Floats) -> Floats:
    """Return φ1, Φ and φ2 in degrees: turns about z, the new x and the new z."""
    x, y, z, w = orientations.T
    tilt = 2 * np.arctan2(np.hypot(x, y), np.hypot(z, w))
    half_sum = np.arctan2(z, w)
    # With no tilt only the sum of the other two counts, and φ1 takes it all.
    half_difference = np.where(tilt < 1e-9, half_sum, np.arctan2(y, x))
    turns = np.column_stack([half_sum + half_difference, tilt, half_sum - half_difference])
    return np.asarray(np.degrees(turns).round(9) % 360)


def cubic_sigmas(least: Floats) -> Labels:
    """Return the lowest Σ that each disorientation of cubic lattices is close to, or else 0."""
    coincidences, sigmas = _coincidences()
    cosines = np.sort(abs(least), axis=1) @ coincidences.T
    close = cosines >= np.cos(_BRANDON / np.sqrt(sigmas) / 2)
    return np.where(close.any(axis=1), sigmas[close.argmax(axis=1)], 0).astype(np.int32)


@cache
def _coincidences() -> tuple[Floats, Labels]:
    """Return the cubic coincidence rotations, each with its parts sorted, in the order of Σ.

    They are the quaternions of coprime whole numbers, and Σ is the odd part of the squared length
    (Grimmer, Acta Cryst. A 30, 685, 1974).
    """
    numbers = range(int(2 * _HIGHEST_SIGMA**0.5) + 1)
    whole = np.array(list(combinations_with_replacement(numbers, 4)))
    whole = whole[np.gcd.reduce(whole, axis=1) == 1]
    squares = (whole**2).sum(axis=1)
    sigmas = squares // (squares & -squares)
    order = np.argsort(sigmas, kind="stable")[: np.count_nonzero(sigmas <= _HIGHEST_SIGMA)]
    return (whole / np.sqrt(squares)[:, None])[order], sigmas[order]
