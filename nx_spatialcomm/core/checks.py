"""Checks on arguments, the package's stated limits, and optional dependencies."""

import importlib
from collections.abc import Callable
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np

from .arrays import Floats

#: Sizes past which a call is refused before it allocates. docs/limits.md lists them.
LIMITS = {
    "nodes": 200_000_000,
    "pairs": 500_000_000,
    "triplets": 10_000_000_000,
    "bins": 1_000_000,
    "pixels": 50_000_000,
    "block values": 20_000_000_000,
    "feature values": 200_000_000,
    "solves": 10_000_000,
    "stored labels": 2_000_000_000,
    "evaluations of the decay": 20_000_000_000,
}
#: Below this size, no sum or product of a graph's numbers can overflow.
_LARGEST = 1e100
#: The packages whose names are not those of their modules.
_PACKAGES = {"skimage": "scikit-image", "PIL": "pillow"}


def within_limit(kind: str, count: float, cause: str) -> None:
    """Refuse a `count` past the limit for its `kind`; `cause` names what asked for so many."""
    if count > LIMITS[kind]:
        raise ValueError(f"{cause} would need {count:,.0f} {kind}; the limit is {LIMITS[kind]:,}")


def integer(name: str, value: object, minimum: int = 1) -> int:
    """Return `value` as an int, if it is a whole number of at least `minimum`."""
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value!r}")
    return int(value)


def non_negative(name: str, value: object) -> float:
    """Return `value` as a float, if it is finite and at least zero."""
    if not isinstance(value, (float, int, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= float(value) < _LARGEST:
        raise ValueError(f"{name} must be at least 0 and below {_LARGEST:g}, not {value!r}")
    return float(value)


def positive(name: str, value: object) -> float:
    """Return `value` as a float, if it is finite and above zero."""
    if isinstance(value, Real) and float(value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value!r}")
    return non_negative(name, value)


def missing_weight_for(background: float) -> float:
    """Return −V̄, the cost of an unlisted pair, for a background energy V̄."""
    if isinstance(background, Real) and float(background) > 0:
        raise ValueError(
            f"background must be at most 0, not {background!r}, or all far pairs attract"
        )
    return non_negative("the background's size", -background) + 0.0


def finite_numbers(values: Any, describe: Callable[[int], str], ndim: int = 1) -> Floats:
    """Return `values` as a contiguous float array of `ndim` axes. Numeric text counts as numbers.

    `describe(i)` names item `i` in the error, such as "the weight of edge (3, 4)".
    """
    numbers = _as_finite(values)
    if numbers is not None and numbers.ndim == ndim:
        return np.ascontiguousarray(numbers)
    for i, value in enumerate(values):
        item = _as_finite(value)
        if item is None or item.ndim != ndim - 1:
            wanted = "a finite number" if ndim == 1 else "a row of finite numbers"
            wanted += f" below {_LARGEST:g} in size"
            raise ValueError(f"{describe(i)} is {plain(value)!r}, but must be {wanted}")
        if i == 0:
            length = item.size
        elif item.size != length:
            raise ValueError(
                f"{describe(i)} has {item.size} numbers, but {describe(0)} has {length}"
            )
    return np.empty((0,) * ndim)


def _as_finite(values: object) -> Floats | None:
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        return None  # NumPy would drop the imaginary part
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    if not numbers.size:
        return numbers
    # Unlike min and max, these start at once on a small array. Both stop at any NaN.
    low, high = numbers.item(numbers.argmin()), numbers.item(numbers.argmax())
    return numbers if low > -_LARGEST and high < _LARGEST else None


def plain(value: Any) -> Any:
    """Return NumPy values as Python ones, which read better in messages."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the `extra` that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        top = module.partition(".")[0]
        package = _PACKAGES.get(top, top)
        advice = f"(the extra {extra!r}): run python -m pip install {package}"
        raise ImportError(f"this needs {package} {advice}") from error
