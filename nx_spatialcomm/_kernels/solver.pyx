"""The one solver: a multilevel search for low values of the energy in hamiltonian.py.

    E = - sum over stored pairs in one community of J_ij
        + missing * sum over all of (s_i s_j - d_i d_j)

It knows no model by name. The phases are in `phases/`; improve.pxi puts them in order.
"""

from enum import Enum

import numpy as np

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, log, pow
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from .pointers cimport first_of
from .random cimport random_below, random_bits, random_fraction, substream
from .team cimport MOST_BLOCKS, Team

include "phases/memory.pxi"
include "phases/tier.pxi"
include "phases/blocks.pxi"
include "phases/renumber.pxi"
include "phases/moves.pxi"
include "phases/bounds.pxi"
include "phases/sweeps.pxi"
include "phases/clusters.pxi"
include "phases/contract.pxi"
include "phases/prune.pxi"
include "phases/cycle.pxi"
include "phases/improve.pxi"
include "phases/exhaustive.pxi"
include "phases/descent.pxi"
include "phases/finish.pxi"
include "phases/heat_bath.pxi"

cdef enum:
    BYTES_PER_ENTRY = 64    # or per node: ample for all tiers together

cdef struct Plan:
    bint fresh, drafts, anneals, finishes
    int64_t effort


class Mode(Enum):
    """How far a search goes."""

    FULL = "anneal for as long as `effort` asks, and end at a local minimum"
    DRAFT = "start afresh, and end near a local minimum sooner than effort 1 would"
    SETTLE = "go straight down to the nearest local minimum"
    MOVES = "only move single nodes, as one level of Louvain's method does"


def minimise(
    *,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const double[::1] attraction,
    const double[::1] repulsion,
    const double[::1] masses,
    const double[::1] skews,
    double missing,
    double resolution,
    mode,
    int64_t effort,
    double temperature,
    const uint8_t[::1] pinned,
    Schedule schedule,
    layout,
    const int32_t[::1] initial,
    uint64_t seed,
    Team team,
):
    """Return (labels, energy). The arguments are the fields of Hamiltonian and of Problem.

    Labels, initial ones too, are any numbers below the node count. The energy is the sum of the
    changes that the search predicted, move by move.
    """
    cdef int32_t count = <int32_t>(indptr.shape[0] - 1)
    result = np.empty(count, np.int32)
    if count == 0:
        return result, 0.0
    cdef int32_t[::1] labels = result
    cdef Input given
    given.count, given.indptr, given.indices = count, &indptr[0], first_of(indices)
    given.attraction, given.attraction_step = first_of(attraction), attraction.shape[0] > 1
    given.repulsion, given.repulsion_step = first_of(repulsion), repulsion.shape[0] > 1
    given.masses, given.mass_step, given.resolution = &masses[0], masses.shape[0] > 1, resolution
    given.skews = NULL if skews is None else first_of(skews)
    given.pinned = NULL if pinned is None else first_of(pinned)
    given.initial = NULL if initial is None else first_of(initial)
    cdef Plan plan = Plan(
        fresh=initial is None,
        drafts=mode is Mode.DRAFT,
        anneals=mode is Mode.FULL,
        finishes=mode is Mode.FULL or mode is Mode.SETTLE,
        effort=effort,
    )
    cdef Memory memory = Memory(BYTES_PER_ENTRY * (count + indices.shape[0]))
    cdef Tier tier
    cdef Search search
    cdef Renumbering numbering
    schedule.exhaustive_nodes = min(schedule.exhaustive_nodes, MOST_EXHAUSTIVE_NODES)
    search.schedule, search.missing = schedule, missing * resolution
    search.random, search.stop = seed, team.stop
    # A heat bath mixes components, so it needs them in one tier.
    cdef bint in_parts = plan.anneals and not temperature
    begin_numbering(&numbering, &given, &tier, &labels[0], &schedule, team)
    cdef bint laid_out = layout is not None and not in_parts
    if laid_out:
        take_up_layout(&numbering, layout[0], layout[1], layout[2], layout[3], layout[4])
    if in_parts:
        numbering.exhaustive_nodes = schedule.exhaustive_nodes
        numbering.small_nodes = schedule.small_nodes
    with nogil:
        if not laid_out:
            lay_out_tier(&numbering, &schedule, memory, team)
        weigh_tier(&numbering, memory, team)
        search.scattered = numbering.scattered
        search.irregular = search.scattered or degree_variance(&tier) > schedule.hub_variance
        allocate_search(&search, &tier, memory)
        if in_parts:
            search_parts(&search, &numbering, plan, memory, team)
        else:
            search_tier(&search, &tier, plan, memory, team)
        if temperature:
            heat_bath(&search, temperature, effort, team)
        team.share(restore_block, &numbering, numbering.blocks)
    return result, search.energy


def lay_out(const int64_t[::1] indptr, const int32_t[::1] indices, Schedule schedule, Team team):
    """Return the rows in the order of a search, which is the same at every resolution.

    That is (indptr, indices, the original of each node, the rank of each original, whether the
    graph is scattered), or None if nothing needs to be copied.
    """
    cdef int32_t count = <int32_t>(indptr.shape[0] - 1)
    if not indices.shape[0]:
        return None
    rank = np.empty(count, np.int32)
    cdef int32_t[::1] result = rank
    cdef Input given
    given.count, given.indptr, given.indices = count, &indptr[0], &indices[0]
    cdef Memory memory = Memory(0)
    cdef Tier tier
    cdef Renumbering numbering
    begin_numbering(&numbering, &given, &tier, &result[0], &schedule, team)
    with nogil:
        lay_out_tier(&numbering, &schedule, memory, team)
    if is_in_place(&numbering):
        return None
    return (
        np.array(<int64_t[:count + 1]>tier.start),
        np.array(<int32_t[:tier.entries]>tier.neighbour),
        np.array(<int32_t[:count]>numbering.original),
        rank,
        numbering.scattered,
    )


cdef void take_up_layout(
    Renumbering* job,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const int32_t[::1] original,
    const int32_t[::1] rank,
    bint scattered,
) noexcept:
    job.tier.start, job.tier.neighbour = first_of(indptr), first_of(indices)
    job.original, job.rank, job.scattered = first_of(original), first_of(rank), scattered


cdef double degree_variance(const Tier* tier) noexcept nogil:
    """Return the variance of the linked nodes' degrees, over the square of their mean."""
    cdef double squares = 0
    cdef int64_t degree, linked = 0
    cdef int32_t v
    for v in range(tier.count):
        degree = tier.stop[v] - tier.start[v]
        squares += degree * degree
        linked += degree > 0
    return squares * linked / tier.entries / tier.entries - 1 if linked else 0


cdef int search_parts(
    Search* search, const Renumbering* numbering, Plan plan, Memory memory, Team team
) except -1 nogil:
    """Search each part as if it were the whole graph. Nothing attracts one to another."""
    cdef Tier part
    cdef int32_t p, v, low = 0
    cdef double energy = 0
    for p in range(numbering.parts):
        part = part_of(numbering.tier, low, numbering.part_size[p])
        if part.count == 1:
            part.label[0] = 0
        elif p and is_indivisible(&part, search.missing):
            memset(part.label, 0, part.count * sizeof(int32_t))
            enter(search, &part, team)
            energy += count_energy(search, team)
        elif part.count:
            search_tier(search, &part, plan, memory, team)
            energy += search.energy
        for v in range(part.count if low else 0):
            part.label[v] += low
        low += part.count
    search.energy = energy
    return 0


cdef int search_tier(
    Search* search, Tier* tier, Plan plan, Memory memory, Team team
) except -1 nogil:
    search.sweep, search.energy = 0, 0
    if plan.drafts:
        return draft(search, tier, memory, team)
    if plan.anneals and tier.count <= search.schedule.exhaustive_nodes:
        weigh_every_partition(search, tier, memory)
        enter(search, tier, team)
        return finish(search, memory, team)
    if not (plan.fresh and plan.anneals):
        take_up_labels(search, tier, team)
    if plan.anneals:
        improve(search, tier, plan.effort, plan.fresh, memory, team)
    if plan.finishes:
        return finish(search, memory, team)
    shuffle(search, team)
    while sweep_nodes(search, team, 0, search.drift, FOLLOWING):
        pass
    return 0


cdef int take_up_labels(Search* search, Tier* tier, Team team) except -1 nogil:
    """Start from the caller's labels, each renamed after its first node."""
    cdef int32_t v
    for v in range(tier.count - 1, -1, -1):
        search.scratch.first_node[tier.label[v]] = v
    for v in range(tier.count):
        tier.label[v] = search.scratch.first_node[tier.label[v]]
    enter(search, tier, team)
    search.energy = count_energy(search, team)
    return 0
