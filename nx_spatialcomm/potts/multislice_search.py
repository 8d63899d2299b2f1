"""Minimise a multislice energy.

The solver has one pair cost, so it makes the two starts for which one is enough: each layer in
turn, which suits weak coupling, and all layers as one, which suits strong. Leiden's cycles
(Traag, Waltman and van Eck, Sci. Rep. 9, 5233, 2019) then lower the full energy from each.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from .._kernels.multislice import LayeredMoves
from .._kernels.team import Team
from ..convert.layers import Layers
from ..core import tasks
from ..core.arrays import Floats, Labels, Nodes, Offsets
from ..core.graph import Edges, from_edges
from ..core.partition import common_refinement, community_count, largest_first, members
from .hamiltonian import Hamiltonian
from .multislice import Multislice, connected_pieces
from .solver import Problem, Solution


def search_layers(
    problem: Problem,
    layers: Layers,
    seed: int,
    *,
    trials: int = 1,
    coupled: bool = False,
    workers: int | None = None,
) -> Solution:
    """Like `solver.search`, for a model whose pairs repel only within one of `layers`."""
    if not problem.model.node_count:
        return Solution(np.zeros(0, np.int32), 0.0)
    frames, atoms = _in_order(layers.frames), _in_order(layers.atoms)
    energy = Multislice.of(problem.model, frames, problem.resolution)
    starts: list[Callable[[int, Team], Labels]] = [
        partial(_layer_by_layer, energy, frames, problem.effort),
        partial(_as_one_layer, energy, atoms, problem.effort),
    ]

    def trial(index: int, team: Team) -> Solution:
        own_seed = tasks.child_seed(seed, index)
        labels = starts[index % len(starts)](own_seed, team)
        for turn in range(problem.effort):
            labels = _cycle(energy, labels, tasks.child_seed(own_seed, turn), team)
        return Solution(labels, energy.energy(labels))

    def finish(team: Team) -> Labels:
        best, *others = sorted(found, key=lambda solution: solution.energy)
        labels = best.labels
        for other in others if coupled else others[:1]:
            labels = _cycle(energy, labels, seed, team, common_refinement(labels, other.labels))
        while True:
            labels = _settle(energy, problem.model, labels, seed, team)
            copied = _best_layer_throughout(energy, frames, atoms, labels)
            if energy.energy(copied) >= (reached := energy.energy(labels)) - 1e-9 * abs(reached):
                return labels
            labels = copied

    found = tasks.run_each(trial, range(trials * len(starts)), work=problem.work, workers=workers)
    labels = largest_first(tasks.run(finish, work=problem.work, workers=1))
    return Solution(labels, energy.energy(labels))


def _layer_by_layer(
    energy: Multislice, layers: Labels, effort: int, seed: int, team: Team
) -> Labels:
    """Solve each layer with the communities of those before it as pinned nodes of no mass."""
    labels = np.full(energy.node_count, -1, np.int32)
    places = np.empty_like(labels)
    for layer, nodes in enumerate(members(layers)):
        places[nodes] = np.arange(own := len(nodes))
        rows = energy.couplings[nodes].tocoo()
        earlier = layers[rows.col] < layer
        held, anchors = np.unique(labels[rows.col[earlier]], return_inverse=True)
        ends = places[rows.col]
        ends[earlier] = own + anchors
        kept = earlier | ((layers[rows.col] == layer) & (ends < rows.row))
        edges = Edges(own + len(held), rows.row[kept].astype(np.int32), ends[kept], rows.data[kept])
        model = _with_one_mass(edges, energy.masses[nodes], energy.signs)
        pinned = np.arange(model.node_count) >= own
        found = Problem(model, 1.0, effort, pinned=pinned).solve(seed, team).labels
        # A new community takes the name of one of its nodes, which no other can have.
        names = np.empty(model.node_count, np.int32)
        names[found[:own]], names[found[own:]] = nodes, held
        labels[nodes] = names[found[:own]]
    return labels


def _as_one_layer(energy: Multislice, atoms: Labels, effort: int, seed: int, team: Team) -> Labels:
    """Give each node one label in all its layers."""
    flat = energy.contract(atoms)
    rows = flat.couplings.tocoo()
    upper = rows.row < rows.col
    first, second = (ends[upper].astype(np.int32) for ends in rows.coords)
    edges = Edges(flat.node_count, first, second, rows.data[upper])
    model = _with_one_mass(edges, flat.masses, energy.signs)
    return Problem(model, 1.0, effort).solve(seed, team).labels[atoms]


def _best_layer_throughout(
    energy: Multislice, layers: Labels, atoms: Labels, labels: Labels
) -> Labels:
    """Copy the partition of the layer of lowest energy to all.

    Equal layers have many nearly equal minima, and moves can leave a seam in time between two.
    """
    apart = common_refinement(labels, layers)
    best = layers == np.bincount(layers, energy.node_energies(apart)).argmin()
    label_of = np.full(community_count(atoms), -1, np.int32)
    label_of[atoms[best]] = labels[best]
    return _in_order(np.where(label_of[atoms] < 0, labels, label_of[atoms]))


def _with_one_mass(edges: Edges, masses: csr_array, signs: Floats) -> Hamiltonian:
    """Take the length of each node's vector of masses, which is exact if all are parallel.

    Skews are left to the cycles, and nodes beyond the rows of `masses` weigh nothing.
    """
    graph, lengths = from_edges(edges), np.zeros(edges.node_count)
    lengths[: masses.shape[0]] = np.sqrt(masses.power(2) @ (signs > 0))
    return Hamiltonian(graph.indptr, graph.indices, graph.weights, masses=lengths, missing=1.0)


def _cycle(
    energy: Multislice, labels: Labels, seed: int, team: Team, clusters: Labels | None = None
) -> Labels:
    """Move nodes, then clusters of them, then clusters of those. The first may be given."""
    if clusters is None:
        moves = _moves(energy)
        moves.descend(labels, seed, team)
        clusters = moves.clusters_within(labels, seed, team)
    labels, clusters = largest_first(labels), _in_order(clusters)
    if community_count(clusters) == len(labels):
        return labels
    coarse = np.empty(community_count(clusters), np.int32)
    coarse[clusters] = labels
    return _cycle(energy.contract(clusters), coarse, seed, team)[clusters]


def _settle(
    energy: Multislice, model: Hamiltonian, labels: Labels, seed: int, team: Team
) -> Labels:
    """Go on until no move of a node and no merge gains, and every community is connected."""
    moves = _moves(energy)
    while True:
        while moves.descend(labels, seed, team):
            pass
        pieces = connected_pieces(model, labels)
        merged = np.arange(community_count(pieces), dtype=np.int32)
        changed = _moves(energy.contract(pieces)).descend(merged, seed, team)
        if not changed and len(merged) == len(np.unique(labels)):
            return labels
        labels = merged[pieces]


def _in_order(labels: Labels | Offsets) -> Labels:
    """Close the gaps between labels. Keeping their order keeps neighbours close in memory."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def _moves(energy: Multislice) -> LayeredMoves:
    def arrays(matrix: csr_array) -> tuple[Offsets, Nodes, Floats]:
        return (
            np.asarray(matrix.indptr, np.int64),
            np.asarray(matrix.indices, np.int32),
            matrix.data,
        )

    return LayeredMoves(*arrays(energy.couplings), *arrays(energy.masses), energy.signs)
