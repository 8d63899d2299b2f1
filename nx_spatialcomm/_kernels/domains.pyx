"""Loops over the domains of a graph: labels from 0, with -1 for a node that is in none."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from .pointers cimport first_of


def crossings(
    rows, const int64_t[::1] indptr, const int32_t[::1] indices, const int32_t[::1] labels
):
    """For each node of `rows`, list each higher label among its neighbours, and how often it is.

    Returns an array of rows (own label, other label, number of edges).
    """
    cdef int64_t start = rows.start, stop = rows.stop, i, e, place, first, count = 0
    result = np.empty((indptr[stop] - indptr[start], 3), np.int32)
    cdef int32_t[:, ::1] found = result
    cdef int32_t own, other
    with nogil:
        for i in range(start, stop):
            own, first = labels[i], count
            if own < 0:
                continue
            for e in range(indptr[i], indptr[i + 1]):
                other = labels[indices[e]]
                if other <= own:
                    continue
                place = first
                while place < count and found[place, 1] != other:
                    place += 1
                if place == count:
                    found[place, 0], found[place, 1], found[place, 2] = own, other, 0
                    count += 1
                found[place, 2] += 1
    return result[:count].copy()


def mark_interior(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const int32_t[::1] labels,
    uint8_t[::1] interior,
):
    """Flag the nodes whose neighbours all share their label."""
    cdef int64_t start = rows.start, stop = rows.stop, i, e
    cdef int32_t differences
    with nogil:
        for i in range(start, stop):
            differences = 0
            for e in range(indptr[i], indptr[i + 1]):
                differences |= labels[indices[e]] ^ labels[i]
            interior[i] = differences == 0


def grow(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    int32_t[::1] labels,
    const uint8_t[::1] candidates,
    const int32_t[::1] first,
    const float[:, ::1] vectors,
    const float[:, ::1] means,
    double likeness,
):
    """Give each of `candidates` the label of the adjacent domain whose mean is nearest its vector.

    It needs a component along that mean of at least `likeness` times the mean's length. Domains
    grow a layer at a time, from the `first` candidates, so the order of the nodes plays no part.
    """
    cdef int64_t count = first.shape[0] if means.shape[0] else 0, i, e, taken
    cdef int32_t[::1] front, choices, joined
    front, choices, joined = np.empty((3, labels.shape[0]), np.int32)
    # A candidate outside the front.
    cdef uint8_t[::1] idle = np.logical_and(candidates, np.less(labels, 0))
    cdef int32_t node, label
    with nogil:
        for i in range(count):
            front[i] = first[i]
        while count:
            taken = 0
            for i in range(count):
                node = front[i]
                label = nearest_domain(
                    first_of(indices) + indptr[node], indptr[node + 1] - indptr[node],
                    &labels[0], &vectors[node, 0], &means[0, 0], means.shape[1], likeness,
                )
                idle[node] = label < 0
                joined[taken], choices[taken] = node, label
                taken += label >= 0
            count = 0
            for i in range(taken):
                labels[joined[i]] = choices[i]
                for e in range(indptr[joined[i]], indptr[joined[i] + 1]):
                    if idle[indices[e]]:
                        idle[indices[e]], front[count] = False, indices[e]
                        count += 1


cdef inline int32_t nearest_domain(
    const int32_t* neighbours,
    int64_t count,
    const int32_t* labels,
    const float* vector,
    const float* means,
    int64_t width,
    double likeness,
) noexcept nogil:
    cdef int32_t label, best = -1, last = -1
    cdef float along, square, nearest = INFINITY
    cdef int64_t e, c
    for e in range(count):
        label = labels[neighbours[e]]
        if (label < 0) | (label == last) | (label == best):
            continue
        along, square, last = 0, 0, label
        for c in range(width):
            along += vector[c] * means[label * width + c]
            square += means[label * width + c] * means[label * width + c]
        if along >= likeness * square and square - 2 * along < nearest:
            best, nearest = label, square - 2 * along
    return best


def near(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const uint8_t[::1] sources,
    const int32_t[::1] candidates,
    int hops,
):
    """Flag the `sources`, and the `candidates` within `hops` steps of one through each other."""
    result = np.array(sources, np.uint8)
    cdef uint8_t[::1] reached = result
    cdef int32_t[::1] waiting = np.array(candidates), found = np.empty_like(candidates)
    cdef int64_t count = candidates.shape[0], left, arrived, i, e
    cdef uint8_t touches
    with nogil:
        for _ in range(hops):
            left = arrived = 0
            for i in range(count):
                touches = 0
                for e in range(indptr[waiting[i]], indptr[waiting[i] + 1]):
                    touches |= reached[indices[e]]
                found[arrived] = waiting[left] = waiting[i]
                arrived, left = arrived + touches, left + 1 - touches
            for i in range(arrived):
                reached[found[i]] = True
            count = left
    return result.view(bool)
