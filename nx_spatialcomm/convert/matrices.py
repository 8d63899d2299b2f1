"""Sparse matrices that hold on to their attributes, which SciPy drops from every new matrix.

A matrix that we build is of a subclass of the type that was asked for. Each public method runs on
the plain type. Copies, conversions, arithmetic and ``A[keep][:, keep]`` keep the attributes. Any
other result notes their names as lost, so that a call which needs one refuses to do without it.
"""

import copy
from collections.abc import Callable, Mapping
from functools import cache, wraps
from inspect import isfunction
from typing import Any

import numpy as np
from scipy import sparse

_COPIES = {"copy", "astype", "asformat", "transpose"} | {
    f"to{form}" for form in ("csr", "csc", "coo", "lil", "dok", "bsr", "dia")
}
_SCALINGS = {"__mul__", "__rmul__", "__imul__", "__truediv__", "__itruediv__", "multiply"}
_OPERATORS = ("add", "radd", "sub", "rsub", "neg", "abs", "pow", "round", "matmul", "rmatmul")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ARITHMETIC = {"power", "maximum", "minimum", "dot", *_SCALINGS} | {
    f"__{name}__" for name in _OPERATORS + _COMPARISONS
}


class Attributed:
    """The base of our matrix types. It comes before SciPy's type."""

    _lost: frozenset[str] = frozenset()
    #: After ``A[keep]``: the attributes of A, and which of its nodes the rows and columns are.
    _part_of: tuple[dict[str, Any], Any, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return with_attributes, (bare(self), attributes(self), self._lost)


def with_attributes(
    matrix: Any, values: Mapping[str, Any], lost: frozenset[str] = frozenset()
) -> Any:
    """Return a matrix of our type that shares the entries of `matrix`."""
    kind: Any = type(bare(matrix))
    result = _recast(matrix, _subclass(kind))
    vars(result).update(values, _lost=lost.difference(values))
    return result


def bare(matrix: Any) -> Any:
    """Return a matrix of SciPy's own type that shares the entries of `matrix`."""
    return _recast(matrix, type(matrix).__bases__[1]) if isinstance(matrix, Attributed) else matrix


def attributes(matrix: Any) -> dict[str, Any]:
    """Return what a matrix carries beyond its entries."""
    own = _scipy_fields(matrix.format)
    return {k: v for k, v in vars(matrix).items() if k not in own and not k.startswith("_")}


def lost_attributes(matrix: Any) -> frozenset[str]:
    """Return the names of the attributes that some operation could not keep."""
    return matrix._lost.difference(vars(matrix)) if isinstance(matrix, Attributed) else frozenset()


@cache
def _scipy_fields(form: Any) -> frozenset[str]:
    return frozenset(vars(sparse.csr_array((1, 1)).asformat(form))) | {"has_canonical_format"}


def _is_sparse(value: object) -> bool:
    return sparse.issparse(value)  # without its narrowing to a type that declares no members


def _recast(matrix: Any, kind: Any) -> Any:
    result, extra = kind.__new__(kind), {*attributes(matrix), "_lost", "_part_of"}
    vars(result).update({k: v for k, v in vars(matrix).items() if k not in extra})
    return result


@cache
def _subclass(kind: Any) -> type:
    members: dict[str, Any] = {
        name: _keeping(name, getattr(kind, name))
        for name in dir(kind)
        if (name in _ARITHMETIC or name == "__getitem__" or not name.startswith("_"))
        and isfunction(getattr(kind, name))
    }
    members |= {n: property(_keeping(n, getattr(kind, n).fget)) for n in ("real", "imag")}
    return type(kind.__name__, (Attributed, kind), members)


def _keeping(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(operation)
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        plain, values = bare(self), attributes(self)
        known = self._lost.union(values)
        result = operation(plain, *map(bare, arguments), **keywords)
        other = arguments[0] if arguments else None
        if result is None or result is plain:  # it worked in place
            if name in _SCALINGS or plain.shape != self.shape:
                values = _still_true(self, name, other, plain)
            self.__dict__ = vars(with_attributes(plain, values, known))
            return None if result is None else self
        if not _is_sparse(result) or result.ndim != 2:
            return result
        if name == "__getitem__":
            return _sliced(self, other, with_attributes(result, {}, known))
        return with_attributes(result, copy.deepcopy(_still_true(self, name, other, result)), known)

    return method


def _still_true(matrix: Any, name: str, other: Any, result: Any) -> dict[str, Any]:
    """Return those of a matrix's attributes that also hold for the result of an operation."""
    kept = attributes(matrix)
    theirs = attributes(other) if isinstance(other, Attributed) else {}
    # A product with a stranger may renumber the nodes. For the older types, `*` is one too.
    starred = name.endswith("mul__") and sparse.isspmatrix(matrix) and np.ndim(other) > 0
    renumbered = (starred or name == "dot" or "matmul" in name) and not theirs
    differing = {k for k in kept.keys() & theirs.keys() if not _equal(kept[k], theirs[k])}
    promised = name in _COPIES or name in _ARITHMETIC
    if not promised or renumbered or "ids" in differing or result.shape != matrix.shape:
        return {}
    # A missing edge is priced in the units of the weights, so it follows them or means nothing.
    price, priced = kept.pop("missing_weight", None), "missing_weight" in theirs
    if price is not None:
        if name in _COPIES and (result.dtype == matrix.dtype or result.dtype.kind == "f"):
            kept["missing_weight"] = price
        elif name in _SCALINGS and np.ndim(other) == 0 and np.isreal(other) and other > 0:
            kept["missing_weight"] = float(price / other if "div" in name else price * other)
        elif name == "__add__" and priced and matrix.nnz == other.nnz >= result.nnz:
            kept["missing_weight"] = price + theirs["missing_weight"]
    turn = name == "transpose"
    return {
        k: v.T if turn and _is_sparse(v) else v
        for k, v in kept.items()
        if k == "missing_weight" or k not in differing
    }


def _equal(a: Any, b: Any) -> bool:
    if _is_sparse(a) and _is_sparse(b):
        return bool(a.shape == b.shape and not (a != b).nnz)
    return np.array_equal(a, b)


def _sliced(matrix: Any, key: Any, part: Any) -> Any:
    """Once the rows and the columns are the same nodes again, give `part` their attributes."""
    values, rows, columns = matrix._part_of or (attributes(matrix), *map(np.arange, matrix.shape))
    along, across, *_ = (*key, slice(None)) if isinstance(key, tuple) else (key, slice(None))
    if _is_sparse(along) or along is None or across is None:
        return part
    if not matrix._part_of:  # what is not one value, or one for each node, cannot follow
        values = {k: v for k, v in values.items() if k == "box" or _rows(v) in (None, len(rows))}
    rows, columns = rows[along].ravel(), columns[across].ravel()
    if part.shape != (len(rows), len(columns)):
        return part
    if not np.array_equal(rows, columns):
        part._part_of = values, rows, columns
        return part
    for name, value in values.items():
        if _is_sparse(value):
            value = value.tocsr()[rows][:, rows]
        elif name != "box" and _rows(value) is not None:
            value = [value[i] for i in rows] if isinstance(value, list) else np.asarray(value)[rows]
        setattr(part, name, value)
    return part


def _rows(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)
