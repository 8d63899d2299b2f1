"""Random graphs with communities planted in them, to try a method on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .. import convert
from ..convert.types import Built
from ..core import checks, tasks
from ..core.arrays import Offsets
from ..core.docstrings import shares_parameters
from .sampling import PARAMETERS, generator, probability

#: The group sizes of the 256-node hierarchy in Fig. 3 of Nussinov et al., arXiv:1503.01626.
_HIERARCHY_256 = ((5, 18, 19), (17, 17, 15, 11, 16), (17, 16), (18, 18), (19, 16, 22, 12))


@shares_parameters(PARAMETERS)
def nested_hierarchy(
    groups: Sequence[Any] = _HIERARCHY_256,
    densities: Sequence[float] = (0.1, 0.3, 0.9),
    *,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return a random graph of groups within groups; by default Ronhovde and Nussinov's.

    Parameters
    ----------
    groups : nested sequences of int
        The sizes of the finest groups, nested to one depth throughout.
    densities : sequence of float
        The chance of an edge between nodes that share no group, then between those that share
        only a coarsest one, and so on to those that share a finest one.
    seed, create_using

    Returns
    -------
    graph
        Nodes carry their group at each level: ``level1``, the coarsest, then ``level2`` and so on.

    Examples
    --------
    >>> G = nested_hierarchy([[10, 12], [9, 11, 10]], densities=(0.02, 0.3, 0.95), seed=1)
    >>> G.nodes[51]
    {'level1': 1, 'level2': 4}
    """
    levels: list[list[Any]] = [[groups]]
    for _ in densities[1:]:
        if any(np.isscalar(group) for group in levels[-1]):
            raise ValueError(f"{len(densities)} densities need groups {len(densities) - 1} deep")
        levels.append([part for group in levels[-1] for part in group])
    if not all(np.isscalar(group) for group in levels[-1]):
        raise ValueError(f"{len(densities)} densities are too few for groups nested so deep")
    sizes = [[_size(group) for group in level] for level in levels]
    names = [f"level{depth}" for depth in range(1, len(levels))]
    return _planted(sizes, densities, names, seed, create_using)


@shares_parameters(PARAMETERS)
def planted_partition(
    groups: int = 8,
    size: int = 32,
    density: float = 0.5,
    noise: float = 0.05,
    *,
    seed: tasks.Seed | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return a random graph of equal groups, with more edges within them than between.

    Parameters
    ----------
    groups : int
        The number of groups.
    size : int
        The number of nodes in each.
    density : float
        The chance of an edge between two nodes of one group.
    noise : float
        The chance of an edge between nodes of different groups.
    seed, create_using

    Returns
    -------
    graph
        Nodes carry their ``group``.

    Examples
    --------
    >>> G = planted_partition(4, 20, density=0.8, seed=1)
    >>> G.number_of_nodes(), G.nodes[79]
    (80, {'group': 3})
    """
    count = checks.integer("groups", groups) * checks.integer("size", size)
    checks.within_limit("nodes", count, "this graph")
    densities = probability("noise", noise), probability("density", density)
    return _planted([[count], [size] * groups], densities, ["group"], seed, create_using)


def _size(group: Any) -> int:
    return checks.integer("a group's size", group) if np.isscalar(group) else sum(map(_size, group))


def _planted(
    sizes: list[list[int]],
    densities: Sequence[float],
    names: list[str],
    seed: tasks.Seed | None,
    create_using: type[Built] | None,
) -> Built:
    count, rng = sizes[0][0], generator(seed)
    densities = [probability("each density", density) for density in densities]
    checks.within_limit("nodes", count, "this graph")
    pairs = [sum(size * (size - 1) // 2 for size in level) for level in sizes]
    checks.within_limit("pairs", float(np.dot(np.array(pairs, float), densities)), "this graph")
    labels = [np.repeat(np.arange(len(level)), level) for level in sizes]
    edges = []
    for level, density, (group, finer) in zip(
        sizes, densities, pairwise([*labels, np.arange(count)]), strict=True
    ):
        # Number the pairs within groups, node by node, and draw among those numbers.
        later = np.cumsum(level)[group] - np.arange(count) - 1
        starts = np.cumsum(later) - later
        drawn = _bernoulli_indices(int(later.sum()), density, rng)
        first = np.searchsorted(starts, drawn, side="right") - 1
        second = first + 1 + drawn - starts[first]
        edges.append(np.array([first, second], np.int32)[:, finer[first] != finer[second]])
    first, second = np.concatenate(edges, axis=1)
    node_data = dict(zip(names, labels[1:], strict=True))
    return convert.build_graph(count, first, second, node_data=node_data, create_using=create_using)


def _bernoulli_indices(count: int, chance: float, rng: np.random.Generator) -> Offsets:
    """Return the numbers below `count` that each come up with `chance`, in time linear in those."""
    return np.sort(rng.choice(count, rng.binomial(count, chance), replace=False, shuffle=False))
