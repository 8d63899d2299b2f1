"""The energy of several layers, in which pairs repel only within a layer (Mucha et al., 2010).

    E(labels) = − Σ over stored pairs in one community J_uv
                + Σ over all pairs in one community Σ_l sign_l M_ul M_vl

J holds the links within layers and between them. A column of M holds the masses of one layer, times
the root of its pair cost γb. Directed layers have second columns for their skews, with sign −1.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack
from scipy.sparse.csgraph import connected_components

from ..convert.layers import stacked_edges
from ..core.arrays import Flags, Floats, Labels
from ..core.graph import Edges, from_edges
from ..core.partition import community_count
from .hamiltonian import Hamiltonian


class Multislice(NamedTuple):
    """J, M and the signs of M's columns, at one resolution."""

    couplings: csr_array
    masses: csr_array
    signs: Floats

    @classmethod
    def of(cls, model: Hamiltonian, layers: Labels, resolution: float) -> Self:
        """Read `model` as a graph of several layers. Its links between layers only attract."""
        within = _inside(model, layers)
        couplings = model.attraction - resolution * model.repulsion * within
        columns = [model.masses] if model.skews is None else [model.masses, model.skews]
        blocks = [_by_label(layers, m * np.sqrt(resolution * model.missing)).T for m in columns]
        signs = np.repeat([1.0, -1.0][: len(columns)], community_count(layers))
        return cls(_matrix(model, couplings), hstack(blocks, "csr"), signs)

    @property
    def node_count(self) -> int:
        return int(self.couplings.shape[0])

    def node_energies(self, labels: Labels) -> Floats:
        """Return each node's half of the energy of its pairs."""
        J, M = self.couplings, self.masses
        owners = np.repeat(np.arange(self.node_count), np.diff(M.indptr))
        _, which = np.unique(labels[owners] * np.int64(M.shape[1]) + M.indices, return_inverse=True)
        others = np.bincount(which, M.data)[which] - M.data
        costs = np.bincount(owners, self.signs[M.indices] * M.data * others, self.node_count)
        kept = csr_array((J.data * _inside(J, labels), J.indices, J.indptr), J.shape)
        energies: Floats = (costs - kept.sum(axis=1)) / 2
        return energies

    def energy(self, labels: Labels) -> float:
        return float(self.node_energies(labels).sum())

    def contract(self, labels: Labels) -> Self:
        """Make each community one node. Energies change by a constant; labels have no gaps."""
        members, J = _by_label(labels, 1.0), self.couplings
        between = J.data * ~_inside(J, labels), labels[J.indices], J.indptr
        couplings = members @ csr_array(between, members.shape[::-1])
        return self._replace(couplings=couplings, masses=members @ self.masses)


def stacked(models: Sequence[Hamiltonian], links: Edges) -> Hamiltonian:
    """Return one model of layers whose nodes follow one another, for `Multislice.of` to read.

    Layers may differ in their pair cost b, so each one's goes into its masses.
    """
    attraction, repulsion = (
        from_edges(stacked_edges(term, links))
        for term in zip(*(model.pairs() for model in models), strict=True)
    )

    def scaled(values: Sequence[Floats | float]) -> Floats:
        pairs = zip(values, models, strict=True)
        return np.concatenate([np.full(m.node_count, np.sqrt(m.missing)) * v for v, m in pairs])

    directed = any(model.skews is not None for model in models)
    return Hamiltonian(
        attraction.indptr,
        attraction.indices,
        attraction.weights,
        repulsion.weights,
        scaled([model.masses for model in models]),
        missing=1.0,
        skews=scaled([0.0 if m.skews is None else m.skews for m in models]) if directed else None,
    )


def connected_pieces(model: Hamiltonian, labels: Labels) -> Labels:
    """Split each community where no attractive link holds it together, which never raises E."""
    links = _matrix(model, _inside(model, labels) & (model.attraction > 0)).copy()
    links.eliminate_zeros()
    # The links are symmetric, and strong components are found without a transpose.
    return connected_components(links, connection="strong")[1]


def _inside(pattern: Hamiltonian | csr_array, labels: Labels) -> Flags:
    same: Flags = np.repeat(labels, np.diff(pattern.indptr)) == labels[pattern.indices]
    return same


def _matrix(model: Hamiltonian, values: Floats | Flags) -> csr_array:
    return csr_array((values, model.indices, model.indptr), (model.node_count,) * 2)


def _by_label(labels: Labels, values: Floats | float) -> csr_array:
    """Return the matrix with a row for each label, which holds the values of its nodes."""
    count = len(labels)
    entries = np.ones(count) * values, labels, np.arange(count + 1)
    return csc_array(entries, (community_count(labels), count)).tocsr()
