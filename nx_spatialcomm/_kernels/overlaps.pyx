"""Extend communities by the outside nodes whose energy in them is negative."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t

from .team cimport Team

cdef enum:
    UNSEEN, NEARBY, GUEST, MEMBER


def extend_communities(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const double[::1] coupling,
    double background,
    list communities,
    Team team,
):
    """Return the nodes of each community, guests included. Every node has a mass of 1.

    Guests come and go one at a time, each lowering the community's energy, so this ends.
    """
    cdef int64_t count = indptr.shape[0] - 1, step = coupling.shape[0] > 1
    cdef uint8_t[::1] state = np.zeros(count, np.uint8)
    cdef int32_t[::1] seen = np.empty(count, np.int32)
    cdef const int32_t[::1] members
    cdef int64_t i, e, size, seen_count
    cdef int32_t v
    cdef double energy, rounding
    cdef bint changed
    extended = []
    for members in communities:
        size = seen_count = members.shape[0]
        with nogil:
            for i in range(size):
                seen[i], state[members[i]] = members[i], MEMBER
            changed = True
            while changed:
                changed, i = False, 0
                while i < seen_count:
                    team.check()
                    v = seen[i]
                    i += 1
                    if state[v] != MEMBER:
                        energy = rounding = background * (size - (state[v] == GUEST))
                        for e in range(indptr[v], indptr[v + 1]):
                            if state[indices[e]] >= GUEST:
                                energy -= coupling[e * step]
                                rounding += fabs(coupling[e * step])
                        if energy * (1 if state[v] == GUEST else -1) > 1e-13 * rounding:
                            size += -1 if state[v] == GUEST else 1
                            state[v] = NEARBY if state[v] == GUEST else GUEST
                            changed = True
                    if state[v] >= GUEST:
                        for e in range(indptr[v], indptr[v + 1]):
                            if state[indices[e]] == UNSEEN:
                                seen[seen_count], state[indices[e]] = indices[e], NEARBY
                                seen_count += 1
        extended.append([seen[i] for i in range(seen_count) if state[seen[i]] >= GUEST])
        for i in range(seen_count):
            state[seen[i]] = UNSEEN
    return extended
