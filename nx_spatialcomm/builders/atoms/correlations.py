"""Weights from pair correlations, for when no potential is known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...convert.types import BoxLike, Built
from ...core import checks
from ...core.arrays import Floats
from ...core.docstrings import shares_parameters
from ...space.geometry import Box
from ...space.neighbours import neighbour_pairs
from ...space.particles import Particles, ParticlesLike, checked_particles
from .energy_graph import check_cutoff, longest_cutoff, potential_graph
from .potentials import Species, Tables, as_table

_SPACINGS = 2.5  # the default cutoff, in mean spacings: about two shells of neighbours


@shares_parameters(potential_graph)
def pair_correlation(
    frames: ParticlesLike | Iterable[ParticlesLike],
    *,
    cutoff: float | None = None,
    bins: int = 50,
    box: BoxLike | None = None,
) -> dict[tuple[Any, Any], tuple[Floats, Floats]]:
    """Measure the partial pair correlation functions g(r).

    Parameters
    ----------
    frames : Particles, ase.Atoms, an array of positions, or an iterable of those
        The frames are read one at a time and averaged. Along an axis that is not periodic, the
        sample is taken to fill its own extent, and pairs lost to its edges are allowed for.
    cutoff : float, optional
        By default 2.5 mean spacings, or half the box if that is less.
    bins : int
        How many equal steps of distance to count pairs in.
    box

    Returns
    -------
    dict
        For each pair of species, the bins' centres and g. Atoms without types are of type 1.

    Examples
    --------
    >>> gas = np.random.default_rng(0).uniform(0, 10, (4000, 3))
    >>> r, g = pair_correlation(gas, cutoff=2, bins=4, box=[10, 10, 10])[1, 1]
    >>> r, g.round(1)
    (array([0.25, 0.75, 1.25, 1.75]), array([1., 1., 1., 1.]))
    """
    checks.within_limit("bins", checks.integer("bins", bins), "this correlation")
    counts: dict[tuple[Any, Any], Floats] = {}
    for atoms in _each_frame(frames, box):
        region, species = _region(atoms), Species.of(atoms)
        if cutoff is None:
            spacing = (region.volume / len(atoms)) ** (1 / region.dimensions)
            cutoff = min(_SPACINGS * spacing, longest_cutoff(Box(region, periodic=True)))
        check_cutoff(checks.positive("cutoff", cutoff), Box(region, periodic=True))
        edges = np.linspace(0, cutoff, bins + 1)
        shells = np.diff(edges**region.dimensions) * np.pi * (1, 4 / 3)[region.dimensions - 2]
        first, second, distances = neighbour_pairs(atoms.positions, cutoff / 2, atoms.box)
        weights = np.ones(len(first))
        for axis in np.flatnonzero(np.logical_not(region.periodic)):
            along = region.fractional(atoms.positions)[:, axis]
            weights /= 1 - abs(along[first] - along[second])
        low, high = np.sort([species.codes[first], species.codes[second]], axis=0)
        sizes = np.bincount(species.codes)
        for a, b in species.pairs():
            chosen = (low == a) & (high == b)
            found = np.histogram(distances[chosen], bins, (0, cutoff), weights=weights[chosen])[0]
            possible = sizes[a] * (sizes[b] if a != b else (sizes[a] - 1) / 2)
            key = tuple(species.names[[a, b]].tolist())
            counts[key] = counts.get(key, 0) + np.array([found, possible * shells / region.volume])
    if not counts:
        raise ValueError("there are no frames to measure")
    return {
        key: ((edges[1:] + edges[:-1]) / 2, found / np.where(ideal, ideal, 1))
        for key, (found, ideal) in counts.items()
    }


@shares_parameters(potential_graph)
def correlation_graph(
    particles: ParticlesLike,
    correlations: Tables | None = None,
    *,
    background: float | None = None,
    box: BoxLike | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return a :func:`potential_graph` with V = 1 − g(r): pairs at favoured distances attract.

    Parameters
    ----------
    particles
    correlations : table or dict of tables, optional
        ``(r, g)``, perhaps keyed by pairs of species: measured in an experiment, or by
        :func:`pair_correlation` over many frames. By default, that of `particles` alone. g is 0
        below a table's first distance, and 1 past its last.
    background, box, create_using

    Returns
    -------
    graph
        A node for each atom, and an edge of ``weight`` V̄ − V for each pair that g reaches.

    Examples
    --------
    >>> G = correlation_graph([[0, 0], [1, 0]], ([0.5, 1, 1.5], [0, 3, 1]), background=-0.5)
    >>> G[0][1]["weight"]
    1.5
    """
    if correlations is None:
        correlations = pair_correlation(checked_particles(particles, box=box))

    def energies(table: ArrayLike) -> tuple[Floats, Floats]:
        r, g = as_table(table)
        core = [0, np.nextafter(r[0], 0)] if r[0] > 0 else []
        return np.concatenate([core, r]), np.concatenate([np.ones(len(core)), 1 - g])

    if isinstance(correlations, Mapping):
        potential: Tables = {pair: energies(table) for pair, table in correlations.items()}
    else:
        potential = energies(correlations)
    return potential_graph(
        particles, potential, background=background, box=box, create_using=create_using
    )


def _each_frame(frames: Any, box: BoxLike | None) -> Iterator[Particles]:
    def is_frame(item: Any) -> bool:
        return hasattr(item, "positions") or np.ndim(item) == 2

    several = isinstance(frames, Iterator) or (
        isinstance(frames, list | tuple | np.ndarray) and all(map(is_frame, frames[:1]))
    )
    return (checked_particles(frame, box=box) for frame in (frames if several else [frames]))


def _region(atoms: Particles) -> Box:
    """Return the box, with each axis that is not periodic cut to the atoms' own extent."""
    box = atoms.box or Box(np.ones(atoms.positions.shape[1]), periodic=False)
    extents = np.ptp(box.fractional(atoms.positions), axis=0) if len(atoms) > 1 else 0
    if not np.all(scales := np.where(box.periodic, float(len(atoms) > 1), extents)):
        raise ValueError("the atoms fill no volume, so they have no pair correlation")
    return Box(box.cell * scales[:, None], box.periodic)
