"""Read the measurements that nodes carry, from a graph, a table, an AnnData or an array."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..space.anndata import is_anndata, named_values, value_names
from ..space.geometry import as_sizes
from ..space.particles import Particles
from .networkx_source import NetworkXSource
from .source import Source

#: A feature whose range is below this share of its size is constant but for rounding.
_CONSTANT = 1e-13
#: The squares of larger values could overflow.
_LARGEST = 1e100
_LISTED = 30


class Carrier(NamedTuple):
    """What the user gave, as a holder of named values for each node."""

    given: Any
    #: The graph, or else the particles that `given` stands for.
    nodes: Source | Particles

    @property
    def names(self) -> Sequence[Hashable]:
        """What the user calls each node."""
        if isinstance(self.nodes, Source):
            return self.nodes.names
        rows = self.given.obs if is_anndata(self.given) else self.given
        if hasattr(rows, "iloc"):
            return list(rows.index)
        return range(len(self.nodes)) if self.nodes.ids is None else self.nodes.ids.tolist()

    def known(self) -> set[str]:
        """Return the names of the values that the nodes carry."""
        if isinstance(self.nodes, Source):
            return self.nodes.node_attributes()
        return set(value_names(self.given) if is_anndata(self.given) else self._columns)

    def named(self, name: str) -> Any:
        if isinstance(self.nodes, Source):
            values = self.nodes.node_values(name)
        elif is_anndata(self.given):
            values = named_values(self.given, name)
        else:
            values = self._columns.get(name)
        if values is None:
            present = sorted(map(repr, self.known()))
            listed = ", ".join(present[:_LISTED] + ["…"] * (len(present) > _LISTED)) or "none"
            raise ValueError(f"the nodes have no values named {name!r}; they have {listed}")
        return values

    @property
    def _columns(self) -> Any:
        return self.given if hasattr(self.given, "iloc") else cast(Particles, self.nodes).columns

    def in_order(self, values: Any) -> Any:
        """Return rows in the nodes' order, from a dict or a table that is indexed by them."""
        if isinstance(values, Mapping):
            return [values.get(name) for name in self.names]
        if not hasattr(values, "iloc") or not values.index.is_unique:
            return values
        import pandas as pd

        # An index that only counts rows names no node, unless the nodes are themselves numbers.
        if isinstance(values.index, pd.RangeIndex) and not isinstance(self.nodes, NetworkXSource):
            return values
        rows = values.index.get_indexer(list(self.names))
        return values.iloc[rows] if (rows >= 0).all() else values


def feature_names(features: object) -> list[str] | None:
    """Return the names that `features` lists, or None if it holds values."""
    if isinstance(features, str):
        return [features]
    if isinstance(features, list | tuple) or hasattr(features, "get_indexer"):  # a pandas Index
        names: list[Any] = list(features)  # type: ignore[call-overload]
        return names if all(isinstance(name, str) for name in names) else None
    return None


def read_features(carrier: Carrier, features: Any, standardise: bool) -> Floats:
    """Return a centred column for each feature that varies, with NaN where a value is missing."""
    names = feature_names(features)
    if names is None:
        blocks = [_numbers(carrier, "features", carrier.in_order(features))]
    else:
        blocks = [_numbers(carrier, f"the feature {n!r}", carrier.named(n)) for n in names]
    if not blocks:
        raise ValueError("features is empty: name a column, or give an array")
    values = np.asfortranarray(np.hstack(blocks))  # a copy, so it may be changed
    if not len(values):
        return values
    high, low = np.fmax.reduce(values), np.fmin.reduce(values)
    varies = high - low > _CONSTANT * np.maximum(abs(high), abs(low))
    values = values if varies.all() else values[:, varies]
    values -= np.nanmean(values, axis=0)
    if standardise:
        values /= (high - low)[varies]  # first, so that no square underflows
        values /= np.nanstd(values, axis=0)
    return values


def read_sizes(carrier: Carrier, size: Any) -> Floats:
    """Return what each node counts for towards a least size."""
    given = carrier.named(size) if isinstance(size, str) else carrier.in_order(size)
    given = given.to_numpy() if hasattr(given, "to_numpy") else given
    names = carrier.names
    return as_sizes("size", 1 if given is None else given, len(names), names)


def _numbers(carrier: Carrier, what: str, given: Any) -> Floats:
    """Return a row of floats for each node."""
    count = len(carrier.nodes.nodes if isinstance(carrier.nodes, Source) else carrier.nodes)
    if hasattr(given, "toarray"):
        checks.within_limit("feature values", given.shape[0] * given.shape[-1], what)
        given = given.toarray()
    if not hasattr(given, "__len__") or isinstance(given, set):
        raise TypeError(f"{what} must be names, or have a row for each node, not {given!r:.60}")
    if len(given) != count:
        raise ValueError(f"{what} must have a row for each of the {count} nodes, not {len(given)}")
    if hasattr(given, "columns"):
        columns = [_numbers(carrier, f"the feature {n!r}", c) for n, c in given.items()]
        return np.hstack([np.empty((count, 0)), *columns])
    if hasattr(given, "iloc"):
        plain = isinstance(given.dtype, np.dtype) and given.dtype != object
        given = given.to_numpy() if plain else np.where(given.isna(), None, given.astype(object))
    values = _converted(given)
    if values is None:
        values = _row_by_row(what, given, carrier.names)
    values = values.reshape(count, values.size // max(count, 1))
    for column in np.flatnonzero(np.isnan(values).all(axis=0) & (count > 0))[:1]:
        which = what if values.shape[1] == 1 else f"column {column} of {what}"
        raise ValueError(f"{which} has no value at any node")
    return values


def _converted(given: Any) -> Floats | None:
    """Return `given` as floats, with NaN for None, or None if some value is not a fit number."""
    if getattr(getattr(given, "dtype", None), "kind", "") in ("c", "m", "M"):
        return None
    try:
        values: Floats = np.asarray(given, float)
    except (TypeError, ValueError, OverflowError):
        return None
    if np.ma.is_masked(given):
        values = np.where(given.mask, np.nan, values)
    return None if (abs(values) >= _LARGEST).any() else values


def _row_by_row(what: str, given: Any, names: Sequence[Hashable]) -> Floats:
    """Read rows of which some are blank, or name the first that is at fault."""
    rows: dict[int, Floats] = {}
    for place, value in _not_blank(given):
        row = _converted(value)
        if row is None:
            advice = "; turn categories into numbers first, as pandas.get_dummies does"
            raise ValueError(
                f"{what} of node {names[place]!r} is {checks.plain(value)!r:.60}, but must be a "
                f"finite number or missing{advice * isinstance(value, str)}"
            )
        rows[place] = row.ravel()
        if row.size != (width := next(iter(rows.values())).size):
            raise ValueError(f"{what} of node {names[place]!r} has {row.size} numbers, not {width}")
    values = np.full((len(given), max(map(len, rows.values()), default=1)), np.nan)
    for place, row in rows.items():
        values[place] = row
    return values


def _not_blank(given: Any) -> Iterator[tuple[int, Any]]:
    for place, value in enumerate(given):
        if not (value is None or (isinstance(value, str) and not value.strip())):
            yield place, value
