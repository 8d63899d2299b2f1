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


cdef void sort_by_label(const int32_t[::1] labels, int32_t[::1] end, int32_t* nodes) noexcept nogil:
    """List the nodes by label. `end` starts as zeros, and is left at each label's end."""
    cdef int32_t i, count = <int32_t>labels.shape[0]
    for i in range(count):
        end[labels[i] + 1] += 1
    for i in range(end.shape[0] - 1):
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
        sort_by_label(a, scratch[0], by_a)
        for i in range(count):
            node = by_a[i]
            if last_a[b[node]] != a[node] + 1:
                last_a[b[node]], group_of_b[b[node]] = a[node] + 1, group_count
                group_count += 1
            groups[node] = group_of_b[b[node]]
    return result


cdef class Overlaps:
    """A partition with its nodes listed by community, to be laid over many others.

    Its labels, and theirs, may also be any below `label_count`.
    """

    cdef const int32_t[::1] labels
    cdef int32_t[::1] end, nodes
    cdef int32_t[::1] shared, met  # of one community: its nodes under each label; those labels

    def __init__(self, const int32_t[::1] labels, label_count=0):
        self.labels = labels
        room = max(len(labels), label_count) + 1
        self.end, self.nodes, self.shared, self.met = np.zeros((4, room), np.int32)
        with nogil:
            sort_by_label(labels, self.end, &self.nodes[0])

    cdef inline int32_t count_pieces(
        self, const int32_t* other, int32_t start, int32_t stop
    ) noexcept nogil:
        """Fill `shared` and `met` for a run of `nodes`. The caller puts `shared` back to zeros."""
        cdef const int32_t* nodes = &self.nodes[0]
        cdef int32_t* shared = &self.shared[0]
        cdef int32_t* met = &self.met[0]
        cdef int32_t i, label, pieces = 0
        for i in range(start, stop):
            label = met[pieces] = other[nodes[i]]
            pieces += shared[label] == 0
            shared[label] += 1
        return pieces

    def contingency(self, const int32_t[::1] other):
        """Return three rows: a label here, a label of `other`, and how many nodes have both."""
        cdef int32_t i, own, label, cells = 0, start = 0, count = <int32_t>self.labels.shape[0]
        result = np.empty((3, count), np.int64)
        cdef int64_t[:, ::1] table = result
        with nogil:
            while start < count:
                own = self.labels[self.nodes[start]]
                for i in range(self.count_pieces(&other[0], start, self.end[own])):
                    label = self.met[i]
                    table[0, cells], table[1, cells] = own, label
                    table[2, cells], self.shared[label] = self.shared[label], 0
                    cells += 1
                start = self.end[own]
        return result[:, :cells]

    def joint_entropies(self, const int32_t[:, ::1] others):
        """Return the entropy of the common refinement with each row of `others`, in bits."""
        result = np.zeros(len(others))
        cdef double[::1] entropies = result
        cdef int32_t row, piece, start, stop, count = <int32_t>self.labels.shape[0]
        cdef double total
        with nogil:
            for row in range(others.shape[0] if count else 0):
                total, start = 0, 0
                while start < count:
                    stop = self.end[self.labels[self.nodes[start]]]
                    for piece in range(self.count_pieces(&others[row, 0], start, stop)):
                        total += size_bits(self.shared[self.met[piece]])
                        self.shared[self.met[piece]] = 0
                    start = stop
                entropies[row] = max(size_bits(count) - total, 0) / count
        return result

    def best_matches(self, const int32_t[::1] other):
        """Return each community's highest Jaccard index with one of `other`, and with which.

        The labels of this partition must have no gaps.
        """
        cdef int32_t i, own, label, start = 0, count = <int32_t>self.labels.shape[0]
        cdef int32_t communities = self.labels[self.nodes[count - 1]] + 1 if count else 0
        result = np.zeros(communities), np.zeros(communities, np.int32)
        cdef double[::1] best = result[0]
        cdef int32_t[::1] match = result[1], size = np.zeros_like(self.met)
        cdef double both, jaccard
        with nogil:
            for i in range(count):
                size[other[i]] += 1
            for own in range(communities):
                for i in range(self.count_pieces(&other[0], start, self.end[own])):
                    label = self.met[i]
                    both, self.shared[label] = self.shared[label], 0
                    jaccard = both / (self.end[own] - start - both + size[label])
                    if jaccard > best[own]:
                        best[own], match[own] = jaccard, label
                start = self.end[own]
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
