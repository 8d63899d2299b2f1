"""Bond-orientational order: a vector for each particle, and loops over those vectors.

A bond's vector is (cos nθ, sin nθ) in 2D, and the 13 real spherical harmonics of degree 6 in 3D.
Both have length 1. Each loop takes a range of rows, so that threads can share it.
"""

import numpy as np

from libc.float cimport FLT_MIN
from libc.math cimport INFINITY, M_E, expf, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from .pointers cimport first_of

cdef enum:
    HARMONICS = 13
    LANES = 4

# What scales each polynomial below to Schmidt's semi-normalised P_6^m / sin^m θ.
cdef double[7] SCALE = [
    1 / 16.0, sqrt(21) / 8, sqrt(210) / 32, sqrt(210) / 16,
    3 * sqrt(7) / 16, 3 * sqrt(154) / 16, sqrt(462) / 32,
]


def mean_harmonics(const int64_t[::1] degrees, const float[:, ::1] bonds, float[:, ::1] vectors):
    """Write the mean vector of each run of `bonds`. One of no length has no direction to count."""
    cdef int64_t start = 0, stop, i, e
    cdef int lane, c
    cdef float[LANES] x, y, z, weights
    cdef float[HARMONICS + 1][LANES] totals
    cdef float scale
    with nogil:
        for i in range(degrees.shape[0]):
            stop = start + degrees[i]
            memset(totals, 0, sizeof(totals))
            while start < stop:
                for lane in range(LANES):
                    e = min(start + lane, stop - 1)
                    x[lane], y[lane], z[lane] = bonds[e, 0], bonds[e, 1], bonds[e, 2]
                    weights[lane] = start + lane < stop
                add_lanes(x, y, z, weights, totals)
                start += LANES
            start, scale = stop, 1 / max(lane_sum(totals[HARMONICS]), <float>1)
            for c in range(HARMONICS):
                vectors[i, c] = lane_sum(totals[c]) * scale * <float>SCALE[(c + 1) // 2]


cdef inline void add_lanes(
    const float* xs, const float* ys, const float* zs, const float* weights, float[LANES]* totals
) noexcept nogil:
    """Add the harmonics of a bond in each lane, as yet without their SCALE, and count it.

    The loop has no branch and only floats, so that the compiler does the lanes at once.
    """
    cdef float x, y, z, zz, square, scale, weight, real, imaginary
    cdef float[6] polar
    cdef int lane, m
    for lane in range(LANES):
        square = xs[lane] * xs[lane] + ys[lane] * ys[lane] + zs[lane] * zs[lane]
        scale = <float>1 / sqrtf(square + FLT_MIN)
        x, y, z = xs[lane] * scale, ys[lane] * scale, zs[lane] * scale
        zz, weight = z * z, weights[lane] * (square / (square + FLT_MIN))
        totals[HARMONICS][lane] += weight
        totals[0][lane] += weight * (((<int>231 * zz - <int>315) * zz + <int>105) * zz - <int>5)
        polar[0] = z * ((<int>33 * zz - <int>30) * zz + <int>5)
        polar[1] = (<int>33 * zz - <int>18) * zz + <int>1
        polar[2], polar[3] = z * (<int>11 * zz - <int>3), <int>11 * zz - <int>1
        polar[4], polar[5] = z, 1
        real, imaginary = weight * x, weight * y
        for m in range(6):
            totals[2 * m + 1][lane] += polar[m] * real
            totals[2 * m + 2][lane] += polar[m] * imaginary
            real, imaginary = real * x - imaginary * y, real * y + imaginary * x


cdef inline float lane_sum(const float* lanes) noexcept nogil:
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


def mean_phases(
    const int64_t[::1] degrees, const float[:, ::1] bonds, int fold, float[:, ::1] vectors
):
    """Write the mean of exp(i `fold` θ) over each run of `bonds`, as seen in the xy plane."""
    cdef int64_t e = 0, i, count
    cdef double complex turn, power, total
    cdef double square
    with nogil:
        for i in range(degrees.shape[0]):
            total, count = 0, 0
            for _ in range(degrees[i]):
                turn.real, turn.imag, e = bonds[e, 0], bonds[e, 1], e + 1
                square = turn.real * turn.real + turn.imag * turn.imag
                if square:
                    power = turn = turn * turn * (1 / square)
                    for _ in range(fold // 2 - 1):
                        power = power * turn
                    total, count = total + power, count + 1
            vectors[i, 0] = <float>(total.real / max(count, 1))
            vectors[i, 1] = <float>(total.imag / max(count, 1))


cdef inline void add_shell(
    const float* rows,
    int64_t width,
    int64_t own,
    const int32_t* others,
    int64_t count,
    float* total,
) noexcept nogil:
    """Sum the row `own` and the rows `others`."""
    cdef int64_t e, c
    for c in range(width):
        total[c] = rows[own * width + c]
    for e in range(count):
        if width == HARMONICS:  # a known length lets the compiler use vector instructions
            for c in range(HARMONICS):
                total[c] += rows[others[e] * <int64_t>HARMONICS + c]
        else:
            total[0] += rows[others[e] * width]
            total[1] += rows[others[e] * width + 1]


def mean_over_shell(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const float[:, ::1] values,
    float[:, ::1] means,
):
    """Write the mean of the vectors `values` over each particle and its neighbours."""
    cdef int64_t start = rows.start, stop = rows.stop, width = values.shape[1], i, c, count
    cdef const int32_t* neighbours = first_of(indices)
    cdef float[HARMONICS] total
    with nogil:
        for i in range(start, stop):
            count = indptr[i + 1] - indptr[i]
            add_shell(&values[0, 0], width, i, neighbours + indptr[i], count, total)
            for c in range(width):
                means[i, c] = total[c] * (<float>1 / (count + 1))


def mean_within_families(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const int32_t[::1] families,
    const float[:, ::1] values,
    float[:, ::1] means,
    float[::1] shares,
):
    """Write the mean of `values` over the part of each shell that is of its commonest family, and
    the share of the shell that this is. The family -1 is none."""
    cdef int64_t start = rows.start, stop = rows.stop, i, j, e, c, count
    cdef int32_t family
    cdef float[HARMONICS] total
    with nogil:
        for i in range(start, stop):
            family, count = families[i], families[i] >= 0
            for e in range(indptr[i], indptr[i + 1]):  # Boyer and Moore's majority vote
                if families[indices[e]] >= 0:
                    family = family if count else families[indices[e]]
                    count += 1 if families[indices[e]] == family else -1
            count = families[i] == family >= 0
            for c in range(HARMONICS):
                total[c] = count * values[i, c]
            for e in range(indptr[i], indptr[i + 1]):
                j = indices[e]
                if families[j] == family >= 0:
                    count += 1
                    add_scaled(&values[j, 0], 1, HARMONICS, total)
            shares[i] = <float>count / (indptr[i + 1] - indptr[i] + 1)
            for c in range(HARMONICS):
                means[i, c] = total[c] / max(count, 1)


def measure_coherence(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const float[:, ::1] vectors,
    const float[::1] powers,
    float[::1] coherence,
):
    """Write the length of each shell's mean vector, over the root of its mean power."""
    cdef int64_t start = rows.start, stop = rows.stop, width = vectors.shape[1], i, e, c, count
    cdef const int32_t* neighbours = first_of(indices)
    cdef float[HARMONICS] total
    cdef float power, square
    with nogil:
        for i in range(start, stop):
            count, power, square = indptr[i + 1] - indptr[i], powers[i], 0
            add_shell(&vectors[0, 0], width, i, neighbours + indptr[i], count, total)
            for e in range(indptr[i], indptr[i + 1]):
                power += powers[neighbours[e]]
            for c in range(width):
                square += total[c] * total[c]
            coherence[i] = sqrt(square / (power * (count + 1))) if power else 0


cdef inline float squared_distance(const float* a, const float* b, int64_t width) noexcept nogil:
    cdef float[4] lanes = [0, 0, 0, 0]
    cdef int c
    if width != HARMONICS:
        return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
    for c in range(HARMONICS):
        lanes[c % 4] += (a[c] - b[c]) * (a[c] - b[c])
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


def mean_over_alike(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const float[:, ::1] values,
    float scale,
    float[:, ::1] means,
):
    """Write the mean of `values` over each shell, in which a neighbour at the squared distance d
    from the particle's own value weighs 1 / (1 + (d / `scale`)²)."""
    cdef int64_t start = rows.start, stop = rows.stop, width = values.shape[1], i, e, c
    cdef float[HARMONICS] total
    cdef const float* other
    cdef float weight, weights, per_scale = 1 / scale
    with nogil:
        for i in range(start, stop):
            weights = 1
            for c in range(width):
                total[c] = values[i, c]
            for e in range(indptr[i], indptr[i + 1]):
                other = &values[indices[e], 0]
                weight = squared_distance(&values[i, 0], other, width) * per_scale
                weight = <float>1 / (<float>1 + weight * weight)
                weights += weight
                add_scaled(other, weight, width, total)
            for c in range(width):
                means[i, c] = total[c] * (<float>1 / weights)


cdef inline void add_scaled(
    const float* row, float weight, int64_t width, float* total
) noexcept nogil:
    cdef int c
    if width == HARMONICS:
        for c in range(HARMONICS):
            total[c] += weight * row[c]
    else:
        total[0] += weight * row[0]
        total[1] += weight * row[1]


def couplings(
    rows,
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const float[:, ::1] vectors,
    const uint8_t[::1] ordered,
    float decay,
    bint attractive,
):
    """Weigh each bond by exp(-decay d) - 1/e, where d is the squared distance between its vectors.

    d is infinite unless both are `ordered`. Returns (degrees, indices, weights) of the bonds, or of
    the `attractive` ones alone.
    """
    cdef int64_t start = rows.start, stop = rows.stop, width = vectors.shape[1], i, e, count = 0
    counts = np.zeros(stop - start, np.int64)
    neighbours = np.empty(indptr[stop] - indptr[start], np.int32)
    values = np.empty(len(neighbours))
    cdef int64_t[::1] degrees = counts
    cdef int32_t[::1] kept = neighbours
    cdef double[::1] weights = values
    cdef int32_t j
    cdef int64_t before = 0
    cdef float distance, farthest = 0.9999 / decay if attractive else INFINITY
    with nogil:
        for i in range(start, stop):
            if attractive and not ordered[i]:
                continue
            for e in range(indptr[i], indptr[i + 1]):
                j = indices[e]
                distance = squared_distance(&vectors[i, 0], &vectors[j, 0], width)
                distance = distance if ordered[i] & ordered[j] else INFINITY
                kept[count], weights[count] = j, distance
                count += distance <= farthest
            degrees[i - start], before = count - before, count
        for e in range(count):
            weights[e] = expf(-decay * <float>weights[e]) - 1 / M_E
    return counts, neighbours[:count], values[:count]


def sum_by_label(
    const float[:, ::1] vectors, const int32_t[::1] labels, const uint8_t[::1] among, int64_t count
):
    """For each label from 0 up to `count`, count the particles `among`, and sum their vectors."""
    result = np.zeros((count, 1 + vectors.shape[1]))
    cdef double[:, ::1] sums = result
    cdef int64_t i, c
    with nogil:
        for i in range(labels.shape[0]):
            if (labels[i] >= 0) & among[i]:
                sums[labels[i], 0] += 1
                for c in range(vectors.shape[1]):
                    sums[labels[i], 1 + c] += vectors[i, c]
    return result
