"""Extend communities by the outside nodes whose energy in them is negative.

A hub may be near every community, or in it, so its row is never read whole for one of them.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t

from .pointers cimport first_of, search_row
from .team cimport Team

cdef enum:
    UNSEEN, NEARBY, GUEST, MEMBER

cpdef enum:
    HUB_DEGREE = 64     # a node with more links than this is a hub

cdef struct Extension:
    const int64_t* indptr
    const int32_t* indices
    const double* coupling
    const int64_t* ranked
    int64_t step
    const double* masses
    const double* skews
    double missing, least_mass
    uint8_t* state
    int32_t* seen       # the nodes that are not UNSEEN
    int64_t seen_count
    int64_t hubs        # among members and guests
    double mass, skew   # their totals


def extend_communities(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const double[::1] coupling,
    const int64_t[::1] ranked,
    const double[::1] masses,
    const double[::1] skews,
    double missing,
    double least_mass,
    list communities,
    Team team,
):
    """Return the nodes of each community, guests included.

    `ranked` lists the entries, with those of each hub by falling coupling. No linked node's mass,
    less the size of its skew, is below `least_mass`. Guests come and go one at a time, each
    lowering the community's energy, so this ends.
    """
    cdef uint8_t[::1] state = np.zeros(indptr.shape[0], np.uint8)
    cdef int32_t[::1] seen = np.empty(indptr.shape[0], np.int32)
    cdef const int32_t[::1] members
    cdef int64_t i
    cdef Extension job
    job.indptr, job.indices, job.ranked = &indptr[0], first_of(indices), first_of(ranked)
    job.coupling, job.step, job.missing = first_of(coupling), coupling.shape[0] > 1, missing
    job.masses, job.skews, job.least_mass = first_of(masses), first_of(skews), least_mass
    job.state, job.seen = &state[0], &seen[0]
    extended = []
    for members in communities:
        job.seen_count, job.hubs, job.mass, job.skew = members.shape[0], 0, 0, 0
        with nogil:
            for i in range(job.seen_count):
                seen[i], state[members[i]] = members[i], MEMBER
                count_in(&job, members[i], 1)
            while review(&job, team):
                pass
        extended.append([seen[i] for i in range(job.seen_count) if state[seen[i]] >= GUEST])
        for i in range(job.seen_count):
            state[seen[i]] = UNSEEN
    return extended


cdef inline bint is_hub(const Extension* job, int32_t v) noexcept nogil:
    return job.indptr[v + 1] - job.indptr[v] > HUB_DEGREE


cdef inline void count_in(Extension* job, int32_t v, int sign) noexcept nogil:
    job.hubs += sign * is_hub(job, v)
    job.mass += sign * job.masses[v]
    job.skew += sign * job.skews[v]


cdef bint review(Extension* job, Team team) except -1 nogil:
    """Go once over the nodes seen and those that they lead to. Return whether to go again."""
    cdef int64_t i = 0, most_seen = 2 * job.seen_count
    cdef int32_t v
    cdef bint again = False
    while i < job.seen_count:
        team.check()
        v = job.seen[i]
        i += 1
        if job.state[v] != MEMBER and gains_by_crossing(job, v):
            count_in(job, v, -1 if job.state[v] == GUEST else 1)
            job.state[v] = NEARBY if job.state[v] == GUEST else GUEST
            again = True
        if job.state[v] >= GUEST:
            again |= list_candidates(job, v, most_seen)
    return again


cdef bint gains_by_crossing(const Extension* job, int32_t v) noexcept nogil:
    """Whether a guest would lower the energy by leaving, or an outsider by joining."""
    cdef int64_t i, e, start = job.indptr[v], degree = job.indptr[v + 1] - start
    cdef bint guest = job.state[v] == GUEST, searches = degree > HUB_DEGREE + 8 * job.seen_count
    cdef double rounding = job.missing * job.masses[v] * (job.mass - guest * job.masses[v])
    cdef double energy = rounding - job.missing * job.skews[v] * (job.skew - guest * job.skews[v])
    for i in range(job.seen_count if searches else degree):
        e = start + (search_row(job.indices + start, degree, job.seen[i]) if searches else i)
        if e >= start and job.state[job.indices[e]] >= GUEST:
            energy -= job.coupling[e * job.step]
            rounding += fabs(job.coupling[e * job.step])
    return (energy if guest else -energy) > 1e-13 * rounding


cdef bint list_candidates(Extension* job, int32_t v, int64_t most_seen) noexcept nogil:
    """See the neighbours that `v` might draw in. Return whether a hub has more of them to offer.

    A node linked to hubs alone can join only if one of them pays its share of the pair cost. That
    rises with each guest, so a hub offers its neighbours a few at a time.
    """
    cdef int64_t i, e
    cdef bint hub = is_hub(job, v)
    cdef double least_cost = job.missing * job.mass * job.least_mass
    for i in range(job.indptr[v], job.indptr[v + 1]):
        e = job.ranked[i]
        if hub and job.coupling[e * job.step] * job.hubs <= least_cost:
            break
        if job.state[job.indices[e]] == UNSEEN:
            if hub and job.seen_count >= most_seen:
                return True
            job.seen[job.seen_count], job.state[job.indices[e]] = job.indices[e], NEARBY
            job.seen_count += 1
    return False
