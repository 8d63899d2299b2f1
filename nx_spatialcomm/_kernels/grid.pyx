"""A cell list in open 2D or 3D space.

Cell (i, j, k) goes to bucket (i + j * stride_y + k * stride_z) modulo the number of buckets. A
compact sample gets the strides of its own bounding box, so no two cells share a bucket. A scattered
one, such as a packing with one particle far away, gets strides that spread it evenly instead, and
so still takes memory in proportion to its particles.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, floor, sqrt
from libc.stdint cimport int32_t, int64_t


cdef class Grid:
    """Points, sorted into cells as wide as their longest contact. Pairs are given by `names`."""

    def __init__(self, const double[:, :] points, const double[:] reaches, const int32_t[:] names):
        cdef int64_t count = names.shape[0], i, place
        cdef Point point
        self.flat = points.shape[1] == 2
        self.mask = (1 << max(int(2 * count).bit_length(), 10)) - 1
        self.storage = np.empty((max(count, 1), 4))
        self.points = <Point*>&self.storage[0, 0]
        self.names = np.empty(count, np.int32)
        self.starts = np.zeros(self.mask + 2, np.int32)
        cdef int32_t[::1] buckets = np.empty(count, np.int32)
        with nogil:
            self.choose_cells(points, reaches)
            for i in range(count):
                point = read_point(points, reaches, i)
                buckets[i] = <int32_t>(self.key(&point) & self.mask)
                allow_interrupt(i)
            for i in range(count):
                self.starts[buckets[i]] += 1
                allow_interrupt(i)
            for i in range(self.mask + 1):
                self.starts[i + 1] += self.starts[i]
            for i in range(count - 1, -1, -1):
                self.starts[buckets[i]] -= 1
                place = self.starts[buckets[i]]
                self.points[place] = read_point(points, reaches, i)
                self.names[place] = names[i]
                allow_interrupt(i)

    def __len__(self):
        return self.names.shape[0]

    cdef void choose_cells(self, const double[:, :] points, const double[:] reaches) noexcept nogil:
        cdef double[3] low = [INFINITY, INFINITY, INFINITY]
        cdef double[3] high = [-INFINITY, -INFINITY, -INFINITY]
        cdef double[3] cells = [1, 1, 1]
        cdef double reach = 0
        cdef int64_t i, axis
        for i in range(points.shape[0]):
            reach = max(reach, reaches[i])
            for axis in range(points.shape[1]):
                low[axis] = min(low[axis], points[i, axis])
                high[axis] = max(high[axis], points[i, axis])
        if reach == 0:  # only coincident points can meet, so any small cell serves
            reach = 1e-9 * max(high[0] - low[0], high[1] - low[1], 1e-200)
        self.per_length = 0.499999 / reach  # a hair wide, against rounding at the cells' walls
        for axis in range(points.shape[1]):
            cells[axis] = floor((high[axis] - low[axis]) * self.per_length) + 3
        if cells[0] * cells[1] * cells[2] <= 2 * self.mask and 3 * cells[0] * cells[1] <= (
            self.mask * (3 if self.flat else 1)
        ):
            self.stride_y, self.stride_z = <int64_t>cells[0], <int64_t>(cells[0] * cells[1])
        else:  # reciprocal powers of the plastic number, whose multiples avoid each other best
            self.stride_y = <int64_t>(0.7548776662466927 * self.mask)
            self.stride_z = <int64_t>(0.5698402909980532 * self.mask)

    def search(
        self, Grid queries, which, int32_t[::1] first, int32_t[::1] second, double[::1] distances
    ):
        """Find the neighbours here of the `which` (a range) of `queries`, and return their number.

        Pairs that do not fit in the arrays are counted but not stored. Queries must be this grid,
        in which case each pair is found once, or have no longer reaches.
        """
        cdef int64_t start = which.start, stop = which.stop, step = which.step
        cdef int64_t found = 0, capacity = first.shape[0], rows = 3 if self.flat else 9
        cdef int64_t query = start, key, row, bucket, last, other, end
        cdef bint within = queries is self
        cdef Point here
        cdef Point* there
        cdef double squared, limit
        cdef int64_t[9] offsets
        for row in range(rows):
            offsets[row] = (row % 3 - 1) * self.stride_y + (row // 3 - rows // 9) * self.stride_z
        with nogil:
            while query < stop:
                here = queries.points[query]
                key = self.key(&here)
                # Within one grid, the half of the cells that lie ahead sees each pair once.
                for row in range(rows // 2 if within else 0, rows):
                    bucket = (key + offsets[row] - 1) & self.mask
                    other, last = self.starts[bucket], bucket + 3
                    if within and row == rows // 2:
                        other, last = query + 1, (key & self.mask) + 2
                    while True:
                        end = self.starts[min(last, self.mask + 1)]
                        while other < end:
                            there = self.points + other
                            squared = (
                                (here.x - there.x) * (here.x - there.x)
                                + (here.y - there.y) * (here.y - there.y)
                                + (here.z - there.z) * (here.z - there.z)
                            )
                            limit = here.reach + there.reach
                            if found < capacity:  # stored before the test, which is a coin toss
                                first[found] = queries.names[query]
                                second[found] = self.names[other]
                                distances[found] = squared
                            found += squared <= limit * limit
                            other += 1
                        if last <= self.mask + 1:
                            break
                        other, last = 0, last - self.mask - 1  # the row wraps around the table
                query += step
            for other in range(min(found, capacity)):
                distances[other] = sqrt(distances[other])
        return found


def beyond(const double[:, :] points, const double[:, ::1] slabs):
    """List the points outside any slab. A slab is a row: its normal, then two heights."""
    result = np.empty(points.shape[0], np.int32)
    cdef int32_t[::1] found = result
    cdef int64_t i, slab, count = 0, size = points.shape[1]
    cdef double height
    cdef bint outside
    with nogil:
        for i in range(points.shape[0]):
            outside = False
            for slab in range(slabs.shape[0]):
                height = points[i, 0] * slabs[slab, 0] + points[i, 1] * slabs[slab, 1]
                if size == 3:
                    height += points[i, 2] * slabs[slab, 2]
                outside |= (height < slabs[slab, size]) | (height >= slabs[slab, size + 1])
            found[count] = <int32_t>i
            count += outside
    return result[:count]


cdef inline int allow_interrupt(int64_t step) except -1 nogil:
    """Grids are built on the caller's own thread, which no one else can stop."""
    if step % 65536 == 65535:
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline Point read_point(
    const double[:, :] points, const double[:] reaches, int64_t i
) noexcept nogil:
    cdef double z = points[i, 2] if points.shape[1] == 3 else 0
    return Point(points[i, 0], points[i, 1], z, reaches[i])
