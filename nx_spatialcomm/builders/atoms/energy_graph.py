"""The graph of atoms' pair energies."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ... import convert
from ...convert.types import BoxLike, Built
from ...core import checks
from ...core.arrays import Floats
from ...core.docstrings import shares_parameters
from ...space.first_shell import shell_cutoff
from ...space.geometry import Box, Geometry
from ...space.neighbours import Pairs, neighbour_pairs
from ...space.particles import Particles, ParticlesLike, checked_particles
from .potentials import Energy, PerPair, Potential, Species, Tables, read_potential, with_species
from .triplets import folded_energies

_PAIRS_AT_ONCE = 100_000  # so that a potential's temporaries stay in the cache
#: Above the second shell of a 2D Lennard-Jones crystal, and well below the first.
_BACKGROUND_SHARE = 1 / 6


@shares_parameters()
def potential_graph(
    particles: ParticlesLike,
    potential: str | Energy | Tables = "lennard-jones",
    *,
    cutoff: float | None = None,
    background: float | None = None,
    epsilon: PerPair | None = None,
    sigma: PerPair | None = None,
    types: ArrayLike | None = None,
    three_body: Energy | None = None,
    three_body_cutoff: float | None = None,
    box: BoxLike | None = None,
    create_using: type[Built] | None = None,
) -> Built:
    """Return the signed graph of atoms' pair energies, on which every function here works.

    A pair of energy V has the ``weight`` V̄ − V, and the graph's ``missing_weight`` is −V̄, so its
    Potts energy at γ = 1 is the sum of V − V̄ over the pairs within communities.

    Parameters
    ----------
    particles : Particles, ase.Atoms or array_like of positions
        The atoms, with their species and box if they have them.
    potential : str, callable, table or dict of tables
        "lennard-jones" or "kob-andersen", both cut at 2.5σ and not shifted; a vectorised
        ``V(r, type_i, type_j)`` or ``V(r)``; a table ``(distances, energies)``, interpolated
        linearly; or a dict of tables keyed by pairs of species. For "kob-andersen", species 1 or
        "A" is A, and under other names the majority is.
    cutoff : float, optional
        Pairs further apart have V = 0. It must be below half the box. For a callable, the default
        is the end of the first shell of neighbours.
    background : float, optional
        V̄, at most 0. Pairs bound more weakly than this repel. The default is a sixth of the
        mean energy of a bond: of the pairs that are bound at least half as firmly as that mean.
    epsilon, sigma : float or dict, optional
        The depth and size of a named potential, perhaps keyed by pairs of species; 1 by default.
    types : array_like, optional
        Overrides the particles' own species.
    three_body : callable, optional
        A vectorised ``V(r_ij, r_ik, cos_θ)``, which may go on to take the species of i, j and k,
        for each atom i and each two of its neighbours. Half is added to each of the two bonds. That
        is an approximation wherever a boundary runs through a triplet.
    three_body_cutoff : float, optional
        The longest bond of a triplet, if that is shorter than the cutoff.
    box : Box or array_like, optional
        The periodic box; by default the atoms' own.
    create_using

    Returns
    -------
    graph
        A node for each atom, with its position and type, and an edge for each pair in the cutoff.

    References
    ----------
    Z. Nussinov, P. Ronhovde, D. Hu et al., Inference of hidden structures in complex physical
    systems by multi-scale clustering, arXiv:1503.01626, Eq. 3.

    Examples
    --------
    >>> G = potential_graph([[0, 0], [2 ** (1 / 6), 0]], "lennard-jones", background=-0.25)
    >>> round(G[0][1]["weight"], 6), G.graph["missing_weight"]
    (0.75, 0.25)
    """
    missing_weight = None if background is None else checks.missing_weight_for(background)
    if three_body is None and three_body_cutoff is not None:
        raise ValueError("three_body_cutoff does not apply without three_body")
    atoms = checked_particles(particles, box=box, types=types)
    species = Species.of(atoms)
    model = read_potential(potential, species, epsilon, sigma)
    if cutoff is not None:
        cutoffs = np.full((len(species.names),) * 2, checks.positive("cutoff", cutoff))
    elif model.cutoffs is not None:
        cutoffs = model.cutoffs
    else:
        cutoffs = np.full((len(species.names),) * 2, shell_cutoff(atoms.positions, atoms.box))
    pairs = _pairs_within(atoms, species, cutoffs)
    energies = _pair_energies(model, species, pairs)
    if three_body is not None:
        longest = float(cutoffs.max(initial=0))
        reach = longest if three_body_cutoff is None else three_body_cutoff
        if checks.non_negative("three_body_cutoff", reach) > longest:
            raise ValueError(f"three_body_cutoff cannot exceed the cutoff, {longest:g}")
        bonds = pairs.distances <= reach
        energies[bonds] += folded_energies(
            with_species(three_body, species, quantities=3),
            Geometry(atoms.positions, box=atoms.box),
            species.codes,
            pairs.first[bonds],
            pairs.second[bonds],
        )
    _check_finite(energies, pairs, atoms)
    if missing_weight is None:
        missing_weight = _default_missing_weight(energies)
    return convert.particle_graph(
        atoms,
        pairs.first,
        pairs.second,
        edge_data={"weight": np.subtract(-missing_weight, energies, out=energies)},
        graph_data={"missing_weight": missing_weight},
        create_using=create_using,
    )


def longest_cutoff(box: Box | None) -> float:
    """Past this, an atom could meet two images of another, and a graph has one edge for both."""
    return np.inf if box is None else float(box.heights[list(box.periodic)].min(initial=np.inf)) / 2


def check_cutoff(cutoff: float, box: Box | None) -> None:
    if cutoff > (limit := longest_cutoff(box)):
        raise ValueError(
            f"a cutoff of {cutoff:g} is too long: the limit is half the box, {limit:g}. "
            "Shorten it, or repeat the cell"
        )


def _pairs_within(atoms: Particles, species: Species, cutoffs: Floats) -> Pairs:
    longest = float(cutoffs.max(initial=0))
    check_cutoff(longest, atoms.box)
    pairs = neighbour_pairs(atoms.positions, longest / 2, atoms.box)
    if (cutoffs == longest).all():
        return pairs
    near = pairs.distances <= cutoffs[species.codes[pairs.first], species.codes[pairs.second]]
    return pairs.take(near)


def _pair_energies(model: Potential, species: Species, pairs: Pairs) -> Floats:
    energies = np.empty(len(pairs.first))
    with np.errstate(all="ignore"):  # what is not finite is reported with its atoms
        for start in range(0, len(energies), _PAIRS_AT_ONCE):
            first, second, distances = pairs.take(slice(start, start + _PAIRS_AT_ONCE))
            values = model.energy(distances, species.codes[first], species.codes[second])
            if np.shape(values) not in (distances.shape, ()):
                raise ValueError("the potential must return one energy for each distance")
            energies[start : start + _PAIRS_AT_ONCE] = values
    return energies


def _check_finite(energies: Floats, pairs: Pairs, atoms: Particles) -> None:
    for i in np.flatnonzero(~np.isfinite(energies))[:1]:
        ends = [int(pairs.first[i]), int(pairs.second[i])]
        a, b = sorted(ends) if atoms.ids is None else atoms.ids[ends].tolist()
        raise ValueError(
            f"the energy of atoms {a!r} and {b!r}, {pairs.distances[i]:g} apart, is {energies[i]}"
        )


def _default_missing_weight(energies: Floats) -> float:
    """Return a share of a bond's mean depth. The weak tail, which the cutoff sets, has no say."""
    bonds = energies[energies < 0]
    if not len(bonds):
        raise ValueError(
            "no two atoms attract, so they have no clusters; check the units, sigma and cutoff"
        )
    while True:
        mean = float(bonds.mean())
        firm = bonds < mean / 2
        if firm.all():
            return -_BACKGROUND_SHARE * mean
        bonds = bonds[firm]
