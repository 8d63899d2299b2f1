"""Open pickles, bringing those of earlier releases up to date."""

import pickle
from typing import IO, Any, NamedTuple

import numpy as np
from scipy import sparse

from ...convert import matrices
from ...core.arrays import Labels
from ...core.information import Comparison
from ...core.partition import community_count
from ...potts.hamiltonian import Terms
from ...scan import Level, Scan
from ...scan.point import Point
from ...space.geometry import Box
from ...space.particles import Particles
from .migrations import earlier_scan


def unpickle(file: IO[bytes]) -> Any:
    result = _Unpickler(file).load()
    if sparse.issparse(result) and (carried := matrices.attributes(result)):
        return matrices.with_attributes(result, carried, matrices.lost_attributes(result))
    return result


class _OldPoint(NamedTuple):
    resolution: float
    labels: Labels
    terms: Terms
    statistics: dict[str, float]


class _ArrivingScan(Scan):
    """Becomes a Scan once its state has come."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "persistence" not in state["_columns"]:
            first = "_total_attraction" in state
            scan = earlier_scan(
                "0.1" if first else "0.2",
                _points_of_0_1(state) if first else state["_points"],
                state.get("_plateaus"),
                source=state["_source"],
                default_ranking=state["default_ranking"],
                model=state.get("model", "absolute"),
                advice=state.get("_advice", ""),
            )
            state = vars(scan)
        _become(self, Scan, state)


def _points_of_0_1(state: dict[str, Any]) -> list[Point]:
    """Version 0.1 judged no single community."""
    columns, total, points = state["_columns"], state["_total_attraction"], []
    for i, (resolution, labels, terms, statistics) in enumerate(state["_points"]):
        scores = {name: float(columns[name][i]) for name in columns if "modularity" in name}
        measures = scores | statistics | {"coverage": terms.attraction / total if total else 1.0}
        unknown = np.full(community_count(labels), np.nan)
        standing = np.full(len(unknown), -1, np.int32)
        points.append(Point(resolution, labels, terms, measures, unknown, unknown, standing))
    return points


class _ArrivingPoint(Point):
    """A point of version 0.2 was a tuple, and so comes as the arguments of `__new__`."""

    def __new__(cls, *fields: Any) -> Any:
        return Point(*fields) if fields else object.__new__(Point)


class _ArrivingLevel(Level):
    def __setstate__(self, state: dict[str, Any]) -> None:
        unknown = np.full(state["n_communities"], np.nan)
        added = {"agreement": np.nan, "community_stability": unknown, "standing": ()}
        _become(self, Level, added | {"model": "absolute"} | state)


def _become(arriving: object, kind: type, state: dict[str, Any]) -> None:
    vars(arriving).update(state)
    arriving.__class__ = kind


_CLASSES = {
    "nx_spatialcomm.geometry.Box": Box,
    "nx_spatialcomm.hamiltonian.Terms": Terms,
    "nx_spatialcomm.information.Comparison": Comparison,
    "nx_spatialcomm.particles.Particles": Particles,
    "nx_spatialcomm.scan.ensemble.Point": _OldPoint,
    "nx_spatialcomm.scan.point.Point": _ArrivingPoint,
    "nx_spatialcomm.scan.result.Level": _ArrivingLevel,
    "nx_spatialcomm.scan.result.Scan": _ArrivingScan,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _CLASSES.get(f"{module}.{name}") or super().find_class(module, name)
