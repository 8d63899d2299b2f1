"""Read a sample that is given either as particles or as a graph whose nodes have positions."""

import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Floats, Labels, Nodes
from ..space.geometry import Geometry
from ..space.particles import Particles
from ..space.sphere import Geographic
from .building import particle_graph, placed_particles, wrap_sample
from .gate import is_graph, wrap
from .partitions import read_labels
from .placement import read_geometry
from .source import Source
from .types import BoxLike, Built, NodeValues, PartitionLike, SampleLike


class Sample(NamedTuple):
    """Particles, and the graph that they are the nodes of, if there is one."""

    particles: Particles
    geometry: Geometry
    source: Source | None

    def labels(self, communities: PartitionLike) -> Labels:
        """Read a partition of the sample."""
        return read_labels(self.source or wrap_sample(self.particles), communities)

    def graph(
        self,
        first: Nodes,
        second: Nodes,
        create_using: type[Built] | None,
        weights: Floats | None = None,
        **attributes: float,
    ) -> Built:
        """Build a graph of these particles: by default, of the kind that they came in."""
        particles = self.particles
        if self.source is not None:
            particles = replace(particles, **_names_and_types(self.source))
            create_using = _kind(self.source.G) if create_using is None else create_using
        return particle_graph(
            particles,
            first,
            second,
            edge_data=None if weights is None else {"weight": weights},
            graph_data=attributes,
            create_using=create_using,
        )


def read_sample(
    given: SampleLike, pos: NodeValues | None, box: BoxLike | None, workers: int | None
) -> Sample:
    if is_graph(given):
        source = wrap(given, workers)
        placed = read_geometry(source, pos=pos, box=box)
        on_earth = isinstance(placed, Geographic)
        particles = Particles(placed.positions, placed.radii, box=placed.box, geographic=on_earth)
        return Sample(particles, placed, source)
    if pos is not None:
        raise ValueError("pos places the nodes of a graph; particles have their own positions")
    particles = placed_particles(given, box=box)
    if particles.geographic:
        return Sample(particles, Geographic(particles.positions), None)
    placed = Geometry(particles.positions, particles.radii, box=particles.box)
    return Sample(particles, placed, None)


def _names_and_types(source: Source) -> dict[str, Any]:
    names, types = source.names, source.node_values("type")
    return {
        "ids": None if isinstance(names, range) else np.fromiter(names, object, len(names)),
        "types": None if types is None else np.asarray(types),
    }


def _kind(G: Any) -> Any:
    """Return the `create_using` of a graph's own library."""
    if (igraph := sys.modules.get("igraph")) and isinstance(G, igraph.Graph):
        return igraph.Graph
    return sys.modules["scipy.sparse"].csr_array if hasattr(G, "shape") else None
