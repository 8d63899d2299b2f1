"""Score the partitions of a scan."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import convert
from .._kernels.team import Team
from ..core import tasks
from ..core.graph import Graph
from ..potts.hamiltonian import ferromagnet
from ..potts.models import without_unit_diagonal
from ..potts.modularity import GeometricModularity, NewmanGirvan
from ..space.geometry import Geometry
from ..space.sphere import Geographic
from .choice import GEOMETRIC, Material, check_ranking
from .point import Point


class Scorer:
    """The scores of one graph, or their means over several.

    Geometric modularity is among them wherever there are positions; with `lean`, only if it ranks.
    """

    def __init__(
        self,
        frames: list[convert.Frame],
        geometry: Mapping[str, Any],
        workers: int | None,
        by: str | None = None,
        lean: bool = False,
    ) -> None:
        places = [_geometry(frame, geometry) for frame in frames]
        placed = [place for place in places if place] if all(places) else []
        if by is not None:
            check_ranking(by, bool(placed))
        #: Whether edges are contacts: nodes have positions, and radii or a cutoff.
        self.contacts = bool(placed) and all(p.radii is not None or p.cutoff for p in placed)
        wanted = by == GEOMETRIC or (by is None and self.contacts)
        self.geometric = [
            GeometricModularity.of(frame.graph, place, workers)
            for frame, place in zip(frames, placed, strict=False)
            if wanted or not lean
        ]
        crystal = bool(placed) and _crystal(frames[0].graph)
        #: What the contacts are of, if geometric modularity can rank their partitions.
        self.material: Material = None
        if wanted and not all(quality.flat for quality in self.geometric):
            self.material = "crystal" if crystal else "disordered"
        #: What else to try, should replicas disagree.
        self.advice = ""
        if isinstance(places[0], Geographic):
            self.advice = "If the edges are flows, try gravity_communities (--method gravity)."
        elif crystal:
            self.advice = "For the grains of a crystal, try grain_communities (--method grains)."

        self._workers = workers
        self.score_on([frame.graph for frame in frames])

    def score_on(self, graphs: list[Graph]) -> None:
        """Prepare the scores that need no positions."""
        graphs = [without_unit_diagonal(graph) for graph in graphs]
        self._work = sum(len(graph.indices) for graph in graphs) / 20
        self._modularities = [NewmanGirvan(graph) for graph in graphs]
        self._attraction = np.mean([g.row_sums(g.attraction).sum() / 2 for g in graphs]).item()
        self._signed = [ferromagnet(g) for g in graphs] if any(g.signed for g in graphs) else []
        whole = np.zeros(graphs[0].node_count, np.int32)
        self._totals = [model.terms(whole).attraction for model in self._signed]

    def scored(self, points: list[Point]) -> list[Point]:
        """Score each of the points, on threads."""
        return tasks.run_each(self.score, points, work=self._work, workers=self._workers)

    def score(self, point: Point, team: Team) -> Point:
        """Add the scores of a point's partition to its measures, and return it."""
        labels, measures = point.labels, point.measures
        insides = [point.terms.attraction]
        if len(self._modularities) > 1 or self._signed:  # or that spares a pass over the edges
            insides = [Q.inside(labels) for Q in self._modularities]
        scores = [Q.given(i, labels) for Q, i in zip(self._modularities, insides, strict=True)]
        measures["modularity"], inside = sum(scores) / len(scores), sum(insides) / len(insides)
        if self.geometric:
            measures[GEOMETRIC] = sum(Q(labels) for Q in self.geometric) / len(self.geometric)
        if self._signed:
            kept = [model.terms(labels, team).attraction for model in self._signed]
            measures["cut"] = float(np.subtract(self._totals, kept).mean())
        measures["coverage"] = inside / self._attraction if self._attraction else 1.0
        return point


def _geometry(frame: convert.Frame, keywords: Mapping[str, Any]) -> Geometry | None:
    """Return a frame's geometry in the node order of the first frame."""
    geometry = convert.find_geometry(frame.source, **keywords)
    if geometry is None or frame.places is None:
        return geometry
    return geometry.reordered(np.argsort(frame.places))


def _crystal(graph: Graph) -> bool:
    """Whether most nodes have one number of neighbours, or the commonest number is the highest."""
    tally = np.bincount(graph.degrees, minlength=1)
    return bool(tally.max() == tally[-1] or 2 * tally.max() > tally.sum())
