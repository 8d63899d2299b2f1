"""Loops over the pixels of a volume. An image is a volume of one slice."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from .team cimport Team

cdef enum:
    FREE = -1  # any label may take such a pixel; none may take or cross one that is below this
    CACHED = 2048  # values that stay in the nearest cache


def grow(
    int32_t[:, :, ::1] labels,
    const float[:, ::1] features,
    const float[:, ::1] levels,
    float toll,
    Team team,
):
    """Give each FREE pixel the label that reaches it by the cheapest path, in place.

    A step onto a pixel costs `toll` plus the squared distance from its features (a column of
    `features`) to the label's (a row of `levels`). Sweeps alternate in direction.
    """
    cdef int64_t depth = labels.shape[0], height = labels.shape[1], width = labels.shape[2]
    cdef int32_t* label = &labels[0, 0, 0]
    cdef float[::1] cost = np.where(np.ravel(labels) == FREE, np.float32(INFINITY), np.float32(0))
    cdef int64_t z, y, x, p, q, axis, channel, sweep = 0, sign
    cdef int64_t[3] behind
    cdef float total, gap
    cdef bint reached_more = True
    with nogil:
        # Later sweeps would change little, so they only go on while they reach new pixels.
        while reached_more or sweep < 4:
            sign, reached_more = 1 - 2 * (sweep % 2), False
            p = 0 if sign > 0 else cost.shape[0] - 1
            for z in range(depth):
                behind[0] = sign * height * width * (z > 0)
                for y in range(height):
                    team.check()
                    behind[1] = sign * width * (y > 0)
                    for x in range(width):
                        behind[2] = sign * (x > 0)
                        for axis in range(3):
                            q = p - behind[axis]
                            total = cost[q] + toll
                            if total >= cost[p] or label[q] < 0:
                                continue
                            for channel in range(features.shape[0]):
                                gap = features[channel, p] - levels[label[q], channel]
                                total += gap * gap
                            if total < cost[p]:
                                reached_more |= label[p] == FREE
                                cost[p], label[p] = total, label[q]
                        p += sign
            sweep += 1


def basins(const float[:, :, ::1] relief, Team team):
    """Number the basins of `relief`, from 0. Pixels at infinity belong to none, and get −1.

    A pixel drains to its lowest neighbour. One with no lower neighbour drains diagonally if it can,
    which halves the number of basins.
    """
    cdef int64_t depth = relief.shape[0], height = relief.shape[1], width = relief.shape[2]
    cdef const float* level = &relief[0, 0, 0]
    result = np.arange(depth * height * width, dtype=np.int32)
    cdef int32_t[::1] parent = result
    cdef int64_t z, y, x, p = 0, i, j, outlet
    cdef int64_t[6] steps
    with nogil:
        for z in range(depth):
            steps[0], steps[1] = -height * width * (z > 0), height * width * (z < depth - 1)
            for y in range(height):
                team.check()
                steps[2], steps[3] = -width * (y > 0), width * (y < height - 1)
                for x in range(width):
                    steps[4], steps[5] = -(x > 0), x < width - 1
                    outlet = p
                    for i in range(6):
                        if is_below(level, p + steps[i], outlet):
                            outlet = p + steps[i]
                    if outlet == p:
                        for i in range(4):
                            for j in range(i // 2 * 2 + 2, 6):
                                if is_below(level, p + steps[i] + steps[j], outlet):
                                    outlet = p + steps[i] + steps[j]
                    if level[p] < INFINITY:
                        unite(&parent[0], p, outlet)
                    else:
                        parent[p] = -1
                    p += 1
        number_sets(parent)
    return result


def connected_pieces(const int32_t[:, :, ::1] labels, Team team):
    """Number the connected pieces of each label, from 0. Negative labels become −1."""
    cdef int64_t depth = labels.shape[0], height = labels.shape[1], width = labels.shape[2]
    cdef const int32_t* label = &labels[0, 0, 0]
    result = np.arange(depth * height * width, dtype=np.int32)
    cdef int32_t[::1] parent = result
    cdef int64_t z, y, x, p = -1
    with nogil:
        for z in range(depth):
            for y in range(height):
                team.check()
                for x in range(width):
                    p += 1
                    if label[p] < 0:
                        parent[p] = -1
                        continue
                    if x and label[p] == label[p - 1]:
                        parent[p] = parent[p - 1]
                    if y and label[p] == label[p - width]:
                        unite(&parent[0], p, p - width)
                    if z and label[p] == label[p - height * width]:
                        unite(&parent[0], p, p - height * width)
        number_sets(parent)
    return result


def correlate(
    const float[:, ::1] padded, const float[::1] weights, int64_t step, float[:, ::1] result
):
    """Add to each entry of `result` the weighted entries of `padded` that lie `step` apart.

    The inner loop runs along memory for any axis, so this is many times quicker than SciPy's.
    """
    cdef int64_t row, piece, start, tap, p, length = result.shape[1]
    cdef const float* source
    cdef float* target
    cdef float weight
    with nogil:
        for row in range(result.shape[0]):
            for piece in range((length + CACHED - 1) // CACHED):
                start = piece * CACHED
                for tap in range(weights.shape[0]):
                    source, target = &padded[row, start + tap * step], &result[row, start]
                    weight = weights[tap]
                    for p in range(min(CACHED, length - start)):
                        target[p] += weight * source[p]


def add_up(const int32_t[::1] labels, const float[:] values, double[::1] sums):
    """Add each value to the sum of its label, unless that is negative. Unlike np.bincount, this
    makes no copies in 64 bits."""
    cdef int64_t p
    with nogil:
        for p in range(labels.shape[0]):
            if labels[p] >= 0:
                sums[labels[p]] += values[p]


cdef inline bint is_below(const float* level, int64_t a, int64_t b) noexcept nogil:
    """Ties go by position, so that a plateau drains too."""
    return level[a] < level[b] or (level[a] == level[b] and a < b)


cdef inline void unite(int32_t* parent, int64_t a, int64_t b) noexcept nogil:
    a, b = root(parent, a), root(parent, b)
    parent[max(a, b)] = <int32_t>min(a, b)


cdef inline int64_t root(int32_t* parent, int64_t p) noexcept nogil:
    while parent[p] != p:
        parent[p] = parent[parent[p]]
        p = parent[p]
    return p


cdef void number_sets(int32_t[::1] parent) noexcept nogil:
    """Replace each parent by its set's number. It precedes its children, so it is done first."""
    cdef int32_t count = 0
    cdef int64_t p
    for p in range(parent.shape[0]):
        if parent[p] == p:
            parent[p] = count
            count += 1
        elif parent[p] >= 0:
            parent[p] = parent[parent[p]]
