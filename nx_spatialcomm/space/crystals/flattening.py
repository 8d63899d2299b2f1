"""Give a sheet that lies in 3D the coordinates of a plane."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from ...core.arrays import Floats
from ...core.graph import Graph
from ..geometry import Box, Geometry
from ..order.sheets import are_flat, moments, unrolled


def from_above(geometry: Geometry, frame: Floats) -> Geometry:
    """Project a sheet that is nearly flat. The last column of `frame` is its normal."""
    box = geometry.box
    if box is not None:
        along = np.argsort(abs(box.cell @ frame[:, 2]) / np.linalg.norm(box.cell, axis=1))[:2]
        box = Box(box.cell[along] @ frame[:, :2], np.array(box.periodic)[along])
    return Geometry(geometry.positions @ frame[:, :2], box=box)


def cut_open(geometry: Geometry, shell: Graph) -> Geometry | None:
    """Unroll a tube or a bent sheet, or return None if the sample is no sheet.

    Bonds are laid end to end along a spanning tree, so a tube parts where its branches meet.
    """
    count, starts = shell.node_count, shell.rows()
    bonds = geometry.displacements(starts, shell.indices).astype(np.float32)
    if not len(bonds) or not are_flat(moments(shell.degrees, bonds)):
        return None
    steps = unrolled(shell, bonds)[:, :2].astype(np.float64)
    lengths = np.linalg.norm(bonds, axis=1)
    steps *= (lengths / np.linalg.norm(steps, axis=1).clip(1e-30))[:, None]
    links = csr_array((np.ones(len(bonds)), shell.indices, shell.indptr), (count, count))
    pieces = csgraph.connected_components(links)[1]
    roots = np.unique(pieces, return_index=True)[1]
    parents = csgraph.dijkstra(links, indices=roots, min_only=True, return_predecessors=True)[1]
    places, in_tree = np.zeros((count, 2)), parents[shell.indices] == starts
    places[shell.indices[in_tree]] = steps[in_tree]
    parents[roots] = roots
    while (parents != parents[parents]).any():  # each round doubles the bonds that are summed
        places, parents = places + places[parents], parents[parents]
    places[:, 0] += 3 * (abs(places).max() + lengths.max()) * pieces
    return Geometry(places)
