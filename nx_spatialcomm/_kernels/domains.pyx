"""Loops over the domains of a graph: labels from 0, with -1 for a node that is in none."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from .pointers cimport first_of
from .team cimport Team

cdef enum:
    RECENT = 2048
    BLOCKS = 16

# A layer of growth: each node of the `front` writes its choice of a domain, or -1.
cdef struct Layer:
    const int64_t* indptr
    const int32_t* indices
    const int32_t* labels
    const int32_t* front
    int32_t* choices
    const float* vectors
    const float* means
    const float* squares
    int64_t count, width
    float likeness


def crossings(
    rows, const int64_t[::1] indptr, const int32_t[::1] indices, const int32_t[::1] labels
):
    """Count the edges from the nodes of `rows` to nodes with a higher label.

    Returns an array of rows (own label, other label, number of edges), in which a pair may repeat.
    """
    cdef int64_t start = rows.start, stop = rows.stop, i, e, count = 0
    result = np.empty((indptr[stop] - indptr[start], 3), np.int32)
    cdef int32_t[:, ::1] found = result
    cdef int32_t[::1] recent = np.full(RECENT, -1, np.int32)  # a row for each hash of a pair
    cdef int32_t own, other, differences
    cdef int32_t* row
    with nogil:
        for i in range(start, stop):
            own, differences = labels[i], 0
            if own < 0:
                continue
            for e in range(indptr[i], indptr[i + 1]):  # most have none, and this has no branch
                differences |= labels[indices[e]] > own
            for e in range(indptr[i], indptr[i + 1] if differences else 0):
                other = labels[indices[e]]
                if other <= own:
                    continue
                row = &recent[(<int64_t>own * 97 + other) & (RECENT - 1)]
                if row[0] < 0 or found[row[0], 0] != own or found[row[0], 1] != other:
                    found[count, 0], found[count, 1], found[count, 2] = own, other, 0
                    row[0], count = <int32_t>count, count + 1
                found[row[0], 2] += 1
    return result[:count].copy()


def count(const int32_t[::1] labels, const uint8_t[::1] among, int64_t domain_count):
    """Count the nodes of each domain that are `among` some."""
    cdef int64_t[::1] counts = np.zeros(domain_count + 1, np.int64)
    cdef int64_t i
    with nogil:
        for i in range(labels.shape[0]):
            counts[labels[i] + 1] += among[i]
    return np.asarray(counts[1:], np.float64)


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
    float likeness,
    Team team,
):
    """Give each of `candidates` the label of the adjacent domain whose mean is nearest its vector.

    It needs a component along that mean of at least `likeness` times the mean's length. Domains
    grow a layer at a time, from the `first` candidates, so the order of the nodes plays no part.
    """
    if not first.shape[0] or not means.shape[0]:
        return
    cdef int32_t[::1] front, choices, joined
    front, choices, joined = np.empty((3, labels.shape[0]), np.int32)
    cdef const float[::1] squares = np.einsum("ij,ij->i", means, means)
    # The candidates outside the front.
    cdef uint8_t[::1] idle = np.logical_and(candidates, np.less(labels, 0))
    cdef Layer layer = Layer(
        &indptr[0], first_of(indices), &labels[0], &front[0], &choices[0], &vectors[0, 0],
        &means[0, 0], &squares[0], first.shape[0], means.shape[1], likeness,
    )
    cdef int64_t i, e, taken
    cdef int32_t node
    front[:layer.count] = first
    with nogil:
        while layer.count:
            team.share(choose_domains, &layer, BLOCKS)
            taken = 0
            for i in range(layer.count):
                node = joined[taken] = front[i]
                labels[node], idle[node] = choices[i], choices[i] < 0
                taken += choices[i] >= 0
            layer.count = 0
            for i in range(taken):
                for e in range(indptr[joined[i]], indptr[joined[i] + 1]):
                    node = front[layer.count] = indices[e]
                    layer.count += idle[node]
                    idle[node] = False


cdef void choose_domains(void* context, int block) noexcept nogil:
    cdef Layer* layer = <Layer*>context
    cdef const float* vector
    cdef int32_t label, best, last
    cdef float along, distance, nearest
    cdef int64_t i, e, c, node
    for i in range(layer.count * block // BLOCKS, layer.count * (block + 1) // BLOCKS):
        node, best, last, nearest = layer.front[i], -1, -1, INFINITY
        vector = layer.vectors + node * layer.width
        for e in range(layer.indptr[node], layer.indptr[node + 1]):
            label = layer.labels[layer.indices[e]]
            if (label < 0) | (label == last) | (label == best):
                continue
            along, last = 0, label
            for c in range(layer.width):
                along += vector[c] * layer.means[label * layer.width + c]
            distance = layer.squares[label] - 2 * along
            if along >= layer.likeness * layer.squares[label] and distance < nearest:
                best, nearest = label, distance
        layer.choices[i] = best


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
