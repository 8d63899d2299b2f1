"""Loops over label arrays. Every label is at least 0 and below the number of nodes."""

import numpy as np

from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t


def largest_first(const int32_t[::1] labels):
    """Renumber communities by falling size; equal sizes go by their first nodes."""
    cdef int64_t count = labels.shape[0], node, i
    result = np.empty(count, np.int32)
    cdef int32_t[::1] renumbered = result
    cdef int32_t[:, ::1] scratch = np.zeros((3, count + 1), np.int32)
    cdef int32_t* size = &scratch[0, 0]
    cdef int32_t* seen = &scratch[1, 0]
    cdef int32_t* next_rank = &scratch[2, 0]  # for each size
    cdef int32_t communities = 0, largest = 0, rank = 0, label
    with nogil:
        for node in range(count):
            seen[communities] = labels[node]
            communities += size[labels[node]] == 0
            size[labels[node]] += 1
        for i in range(communities):
            next_rank[size[seen[i]]] += 1
            largest = max(largest, size[seen[i]])
        for i in range(largest, 0, -1):
            next_rank[i], rank = rank, rank + next_rank[i]
        for i in range(communities):
            label = seen[i]
            next_rank[size[label]] += 1
            size[label] = next_rank[size[label]] - 1  # from here on, its rank
        for node in range(count):
            renumbered[node] = size[labels[node]]
    return result


def common_refinement(const int32_t[::1] a, const int32_t[::1] b):
    """Label, without gaps, the groups of nodes that are together in both partitions."""
    cdef int64_t count = a.shape[0], node, i
    result = np.empty(count, np.int32)
    cdef int32_t[::1] groups = result
    cdef int32_t[:, ::1] scratch = np.zeros((4, count + 1), np.int32)
    cdef int32_t* start = &scratch[0, 0]
    cdef int32_t* by_a = &scratch[1, 0]
    cdef int32_t* last_a = &scratch[2, 0]  # one more than the `a` last seen with each `b`
    cdef int32_t* group_of_b = &scratch[3, 0]
    cdef int32_t group_count = 0
    with nogil:
        for node in range(count):
            start[a[node] + 1] += 1
        for i in range(count):
            start[i + 1] += start[i]
        for node in range(count):
            by_a[start[a[node]]] = <int32_t>node
            start[a[node]] += 1
        for i in range(count):
            node = by_a[i]
            if last_a[b[node]] != a[node] + 1:
                last_a[b[node]], group_of_b[b[node]] = a[node] + 1, group_count
                group_count += 1
            groups[node] = group_of_b[b[node]]
    return result


def entropy(const int32_t[::1] labels):
    """Return the Shannon entropy of the communities' shares of the nodes, in bits."""
    cdef int64_t count = labels.shape[0], i
    cdef int32_t[::1] size = np.zeros(count, np.int32)
    cdef double total = 0, share
    with nogil:
        for i in range(count):
            size[labels[i]] += 1
        for i in range(count):
            if size[i]:
                share = size[i] / <double>count
                total -= share * log2(share)
    return total
