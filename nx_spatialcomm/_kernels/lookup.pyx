"""Look up the particles about a point, or at it, in the grid of the neighbour search.

A particle is named by its place in the grid. Vectors have three coordinates, the last 0 in 2D.
"""

import numpy as np

cimport cython
from libc.math cimport ceil, floor
from libc.stdint cimport int32_t, int64_t

from .grid cimport Grid, Point

cdef enum:
    #: `shells` takes grids with no more particles in a cell, so 27 cells hold no more than ROOM.
    MOST_IN_CELL = 32
    ROOM = 27 * MOST_IN_CELL + 1


@cython.final
cdef class Lookup:
    """The particles of a grid, in its order, repeated by a box's periodic `edges`.

    A point's product with each of `normals`, less that of `lows`, runs from 0 to 1 in the box.
    """

    def __init__(self, Grid grid, const int32_t[::1] species, edges, normals, lows):
        self.grid, self.species, self.periods = grid, species, len(edges)
        for axis in range(self.periods):
            self.edges[axis] = Vector(edges[axis, 0], edges[axis, 1], edges[axis, 2])
            self.normals[axis] = Vector(normals[axis, 0], normals[axis, 1], normals[axis, 2])
            self.lows[axis], self.per_height[axis] = lows[axis], np.linalg.norm(normals[axis])

    cdef bint clear_of_faces(self, Vector at, double radius) noexcept nogil:
        cdef double along, margin
        cdef int axis
        for axis in range(self.periods):
            along = dot(at, self.normals[axis]) - self.lows[axis]
            margin = radius * self.per_height[axis] + 1e-9
            if not margin < along < 1 - margin:
                return False
        return True

    cdef void search(self, Vector at, double radius, int32_t kind, Found* found) noexcept nogil:
        """Find each image, of species `kind`, within `radius`. Stop once `found` is full."""
        cdef int64_t[3] first = [0, 0, 0], last = [0, 0, 0]
        cdef int64_t axis, i, j, k
        cdef double along, margin
        cdef Vector image
        found.count = 0
        if self.clear_of_faces(at, radius):
            self.search_grid(at, radius, kind, found)
            return
        for axis in range(self.periods):
            along = dot(at, self.normals[axis]) - self.lows[axis]
            margin = radius * self.per_height[axis] + 1e-9
            first[axis] = <int64_t>ceil(-margin - along)
            last[axis] = <int64_t>floor(1 + margin - along)
        for i in range(first[0], last[0] + 1):
            for j in range(first[1], last[1] + 1):
                for k in range(first[2], last[2] + 1):
                    image = moved(moved(at, i, self.edges[0]), j, self.edges[1])
                    self.search_grid(moved(image, k, self.edges[2]), radius, kind, found)
                    if found.count == found.capacity:
                        return

    cdef void search_grid(
        self, Vector at, double radius, int32_t kind, Found* found
    ) noexcept nogil:
        cdef int64_t mask = self.grid.mask, x = self.grid.cell(at.x - radius)
        cdef int64_t y = self.grid.cell(at.y - radius), z = self.grid.cell(at.z - radius)
        cdef int64_t wide = (self.grid.cell(at.x + radius) - x) & mask
        cdef int64_t deep = (self.grid.cell(at.y + radius) - y) & mask
        cdef int64_t high = (self.grid.cell(at.z + radius) - z) & mask
        cdef int64_t j, k, bucket, last, place
        cdef const int32_t* starts = &self.grid.starts[0]
        cdef Vector offset
        cdef Point* point
        if self.grid.flat:
            z = high = 0
        # Cells further apart than neighbours may share a bucket, which is then visited twice.
        cdef bint narrow = max(wide, deep, high) < 3
        for k in range(z, z + high + 1):
            for j in range(y, y + deep + 1):
                bucket = (x + j * self.grid.stride_y + k * self.grid.stride_z) & mask
                last = bucket + wide + 1
                while last > 0:  # twice if the row wraps around the table
                    for place in range(starts[bucket], starts[min(last, mask + 1)]):
                        point = self.grid.points + place
                        offset = moved(position(point), -1, at)
                        if dot(offset, offset) > radius * radius:
                            continue
                        if (kind == ANY or self.species[place] == kind) and (
                            narrow
                            or self.grid.cell(point.y) == j & mask
                            and self.grid.cell(point.z) == k & mask
                        ):
                            found.places[found.count] = <int32_t>place
                            found.offsets[found.count] = offset
                            found.count += 1
                            if found.count == found.capacity:
                                return
                    bucket, last = 0, last - mask - 1

    cdef int32_t step(
        self, int32_t place, Vector by, double tolerance, bint alike, Vector* offset
    ) noexcept nogil:
        """Return the particle that a step lands on, or -1, and write how far off it lies."""
        cdef int32_t[4] places
        cdef Vector[4] offsets
        cdef Found found = Found(&places[0], &offsets[0], 0, 4)
        cdef int64_t i, best = 0
        cdef int32_t kind = self.species[place] if alike else ANY
        self.search(moved(position(self.grid.points + place), 1, by), tolerance, kind, &found)
        if not found.count:
            return -1
        for i in range(1, found.count):
            if dot(offsets[i], offsets[i]) < dot(offsets[best], offsets[best]):
                best = i
        offset[0] = offsets[best]
        return places[best]

    def around(self, int32_t place, double radius, int64_t capacity):
        """Return up to `capacity` particles within `radius` of one, and the vectors to them."""
        places, offsets = np.empty(capacity, np.int32), np.empty((capacity, 3))
        cdef int32_t[::1] place_view = places
        cdef double[:, ::1] offset_view = offsets
        cdef Found found = Found(&place_view[0], <Vector*>&offset_view[0, 0], 0, capacity)
        self.search(position(self.grid.points + place), radius, ANY, &found)
        return places[:found.count], offsets[:found.count]

    def steps(self, const int32_t[::1] places, const double[:, ::1] vectors, double tolerance):
        """Return what each vector lands on from each place, or -1, and how far off that lies."""
        shape = places.shape[0], vectors.shape[0]
        cdef int32_t[:, ::1] ends = np.empty(shape, np.int32)
        cdef double[:, :, ::1] offsets = np.zeros((*shape, 3))
        cdef int64_t i, k
        cdef Vector by
        cdef Vector* offset
        with nogil:
            for i in range(places.shape[0]):
                for k in range(vectors.shape[0]):
                    by = Vector(vectors[k, 0], vectors[k, 1], vectors[k, 2])
                    offset = <Vector*>&offsets[i, k, 0]
                    ends[i, k] = self.step(places[i], by, tolerance, False, offset)
        return np.asarray(ends), np.asarray(offsets)

    @property
    def crowded(self):
        """Whether a cell holds too many particles for `shells`."""
        cdef int32_t most = 0
        cdef int64_t bucket
        for bucket in range(self.grid.mask + 1):
            most = max(most, self.grid.starts[bucket + 1] - self.grid.starts[bucket])
        return most > MOST_IN_CELL

    def shells(self, rows):
        """Find the particles within reach of each of `rows`, a range, in a grid not `crowded`.

        Returns how many each has, their places in ascending order, and the vectors to them.
        """
        cdef int64_t start = rows.start, stop = rows.stop, count = 0, place, i, j
        cdef int64_t[::1] degrees = np.empty(stop - start, np.int64)
        cdef int32_t[::1] others = np.empty(16 * (stop - start) + ROOM, np.int32)
        cdef float[:, ::1] bonds = np.empty((others.shape[0], 3), np.float32)
        cdef int32_t[ROOM] places
        cdef Vector[ROOM] offsets
        cdef Found found = Found(&places[0], &offsets[0], 0, ROOM)
        with nogil:
            for place in range(start, stop):
                if not self.shell_inside(place, &found):
                    self.shell_anywhere(place, &found)
                if count + found.count > others.shape[0]:
                    with gil:
                        others = np.resize(others, 2 * others.shape[0])
                        bonds = np.resize(bonds, (others.shape[0], 3))
                for i in range(found.count):
                    j = count + i
                    others[j] = places[i]
                    bonds[j, 0], bonds[j, 1] = <float>offsets[i].x, <float>offsets[i].y
                    bonds[j, 2] = <float>offsets[i].z
                degrees[place - start] = found.count
                count += found.count
        return np.asarray(degrees), np.asarray(others[:count]), np.asarray(bonds[:count])

    cdef bint shell_inside(self, int32_t place, Found* found) noexcept nogil:
        """Find a shell in nine runs of memory, unless a face or the table's end is in the way."""
        cdef Point* points = self.grid.points
        cdef Point here = points[place]
        cdef int64_t stride_y = self.grid.stride_y, stride_z = self.grid.stride_z
        cdef int64_t layers = 1 if self.grid.flat else 3, count = 0, i, j, k, bucket
        cdef int64_t key = self.grid.key(&here) & self.grid.mask
        cdef int64_t span = 1 + stride_y + layers // 2 * stride_z
        cdef int32_t other
        cdef int32_t* places = found.places
        cdef double x, y, z, limit
        if not span <= key <= self.grid.mask - span:
            return False
        if not self.clear_of_faces(position(&here), 1 / self.grid.per_length):
            return False
        for k in range(layers):
            for j in range(3):
                bucket = key - span + j * stride_y + k * stride_z
                for other in range(self.grid.starts[bucket], self.grid.starts[bucket + 3]):
                    x, y = points[other].x - here.x, points[other].y - here.y
                    z, limit = points[other].z - here.z, points[other].reach + here.reach
                    places[count] = other  # stored before the test, which is a coin toss
                    count += (x * x + y * y + z * z <= limit * limit) & (other != place)
        for i in range(count):
            found.offsets[i] = moved(position(points + places[i]), -1, position(&here))
        found.count = count
        return True

    cdef void shell_anywhere(self, int32_t place, Found* found) noexcept nogil:
        cdef Point* points = self.grid.points
        cdef int64_t count = 0, i, j
        cdef int32_t other
        cdef double limit
        cdef Vector offset
        self.search(position(points + place), 1 / self.grid.per_length, ANY, found)
        for i in range(found.count):
            other, offset = found.places[i], found.offsets[i]
            limit = points[other].reach + points[place].reach
            if other != place and dot(offset, offset) <= limit * limit:
                j = count
                while j and found.places[j - 1] > other:
                    found.places[j], found.offsets[j] = found.places[j - 1], found.offsets[j - 1]
                    j -= 1
                found.places[j], found.offsets[j] = other, offset
                count += 1
        found.count = count
