"""Loops over label arrays. Every label is at least 0 and below the number of nodes."""

import numpy as np

from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t

cdef enum:
    TABULATED = 256

cdef double[TABULATED] SIZE_BITS = [size * log2(max(size, 1)) for size in range(TABULATED)]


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


cdef void sort_by_label(const int32_t[::1] labels, int32_t* end, int32_t* nodes) noexcept nogil:
    """List the nodes by label. `end` starts as zeros, and is left at each label's end."""
    cdef int32_t i, count = <int32_t>labels.shape[0]
    for i in range(count):
        end[labels[i] + 1] += 1
    for i in range(count):
        end[i + 1] += end[i]
    for i in range(count):
        nodes[end[labels[i]]] = i
        end[labels[i]] += 1


def common_refinement(const int32_t[::1] a, const int32_t[::1] b):
    """Label, without gaps, the groups of nodes that are together in both partitions."""
    cdef int64_t count = a.shape[0], node, i
    result = np.empty(count, np.int32)
    cdef int32_t[::1] groups = result
    cdef int32_t[:, ::1] scratch = np.zeros((4, count + 1), np.int32)
    cdef int32_t* by_a = &scratch[1, 0]
    cdef int32_t* last_a = &scratch[2, 0]  # one more than the `a` last seen with each `b`
    cdef int32_t* group_of_b = &scratch[3, 0]
    cdef int32_t group_count = 0
    with nogil:
        sort_by_label(a, &scratch[0, 0], by_a)
        for i in range(count):
            node = by_a[i]
            if last_a[b[node]] != a[node] + 1:
                last_a[b[node]], group_of_b[b[node]] = a[node] + 1, group_count
                group_count += 1
            groups[node] = group_of_b[b[node]]
    return result


def joint_entropies(const int32_t[::1] a, others):
    """Return the entropy of the common refinement of `a` with each of `others`, in bits."""
    cdef int64_t count = a.shape[0], i, piece, pieces
    cdef int32_t[:, ::1] scratch = np.zeros((4, count + 1), np.int32)
    cdef int32_t* end = &scratch[0, 0]
    cdef int32_t* by_a = &scratch[1, 0]
    cdef int32_t* size = &scratch[2, 0]
    cdef int32_t* met = &scratch[3, 0]
    cdef const int32_t[::1] b
    cdef int32_t label, group
    cdef double total
    result = []
    with nogil:
        sort_by_label(a, end, by_a)
    for b in others:
        with nogil:
            total, i = 0, 0
            while i < count:
                group, pieces = a[by_a[i]], 0
                while i < end[group]:
                    label = met[pieces] = b[by_a[i]]
                    pieces += size[label] == 0
                    size[label] += 1
                    i += 1
                for piece in range(pieces):
                    total += size_bits(size[met[piece]])
                    size[met[piece]] = 0
        result.append(max(size_bits(count) - total, 0) / max(count, 1))
    return result


cdef inline double size_bits(int64_t size) noexcept nogil:
    return SIZE_BITS[size] if size < TABULATED else size * log2(size)


def entropy(const int32_t[::1] labels):
    """Return the Shannon entropy of the communities' shares of the nodes, in bits."""
    cdef int64_t count = labels.shape[0], i
    cdef int32_t[::1] size = np.zeros(count, np.int32)
    cdef double total = 0
    with nogil:
        for i in range(count):
            size[labels[i]] += 1
        for i in range(count):
            total += size_bits(size[i])
    return max(size_bits(count) - total, 0) / max(count, 1)
