"""Look up the particles at given places, to find a crystal's translations and to follow them.

See space/translations.py. Vectors have three coordinates here, of which the last is 0 in 2D.
"""

import numpy as np

cimport cython
from libc.math cimport ceil, floor
from libc.stdint cimport int32_t, int64_t

from .grid cimport Grid, Point

cdef enum:
    ANY = -1  # in place of a species

cdef struct Vector:
    double x, y, z

# What a search has found: places in the grid, and the vectors to them from where it looked.
cdef struct Found:
    int32_t* places
    Vector* offsets
    int64_t count, capacity


cdef inline Vector moved(Vector start, double times, Vector step) noexcept nogil:
    return Vector(start.x + times * step.x, start.y + times * step.y, start.z + times * step.z)


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


@cython.final
cdef class Lookup:
    """The particles of a grid, in its order, repeated by a box's periodic `edges`.

    A point's product with each of `normals`, less that of `lows`, runs from 0 to 1 in the box.
    """

    cdef Grid grid
    cdef const int32_t[::1] species
    cdef Vector[3] edges, normals
    cdef double[3] lows, per_height
    cdef int periods

    def __init__(self, Grid grid, const int32_t[::1] species, edges, normals, lows):
        self.grid, self.species, self.periods = grid, species, len(edges)
        for axis in range(self.periods):
            self.edges[axis] = Vector(edges[axis, 0], edges[axis, 1], edges[axis, 2])
            self.normals[axis] = Vector(normals[axis, 0], normals[axis, 1], normals[axis, 2])
            self.lows[axis], self.per_height[axis] = lows[axis], np.linalg.norm(normals[axis])

    cdef inline Vector position(self, int64_t place) noexcept nogil:
        cdef Point* point = self.grid.points + place
        return Vector(point.x, point.y, point.z)

    cdef void search(self, Vector at, double radius, int32_t kind, Found* found) noexcept nogil:
        """Find each image, of species `kind`, within `radius`. Stop once `found` is full."""
        cdef int64_t[3] first = [0, 0, 0], last = [0, 0, 0]
        cdef int64_t axis, i, j, k
        cdef double along, margin
        cdef Vector image
        cdef bint inside = True
        found.count = 0
        for axis in range(self.periods):
            along = dot(at, self.normals[axis]) - self.lows[axis]
            margin = radius * self.per_height[axis] + 1e-9
            if not margin < along < 1 - margin:
                first[axis] = <int64_t>ceil(-margin - along)
                last[axis], inside = <int64_t>floor(1 + margin - along), False
        if inside:
            self.search_grid(at, radius, kind, found)
            return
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
        cdef int64_t i, j, k, bucket, place
        cdef Vector offset
        cdef Point* point
        if self.grid.flat:
            z = high = 0
        for k in range(z, z + high + 1):
            for j in range(y, y + deep + 1):
                for i in range(x, x + wide + 1):
                    bucket = (i + j * self.grid.stride_y + k * self.grid.stride_z) & mask
                    for place in range(self.grid.starts[bucket], self.grid.starts[bucket + 1]):
                        point = self.grid.points + place
                        offset = Vector(point.x - at.x, point.y - at.y, point.z - at.z)
                        if dot(offset, offset) > radius * radius:
                            continue
                        # Cells may share a bucket, which is then visited twice.
                        if (
                            (kind == ANY or self.species[place] == kind)
                            and self.grid.cell(point.y) == j & mask
                            and self.grid.cell(point.z) == k & mask
                            and self.grid.cell(point.x) == i & mask
                        ):
                            found.places[found.count] = <int32_t>place
                            found.offsets[found.count] = offset
                            found.count += 1
                            if found.count == found.capacity:
                                return

    cdef inline int32_t step(
        self, int32_t place, Vector by, double tolerance, bint alike, Vector* offset
    ) noexcept nogil:
        """Return the particle that a step lands on, or -1, and write how far off it lies."""
        cdef int32_t[4] places
        cdef Vector[4] offsets
        cdef Found found = Found(&places[0], &offsets[0], 0, 4)
        cdef int64_t i, best = 0
        cdef int32_t kind = self.species[place] if alike else ANY
        self.search(moved(self.position(place), 1, by), tolerance, kind, &found)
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
        self.search(self.position(place), radius, ANY, &found)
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

    def try_translations(
        self,
        double[:, ::1] vectors,
        const int32_t[::1] patch,
        double tolerance,
        bint alike,
        double worst,
    ):
        """Refine `vectors` in place, as translations of the `patch`, and return their misfits.

        One that is sure to be over `worst` is given up early, with a misfit of 1.
        """
        cdef double[::1] misfits = np.ones(vectors.shape[0])
        cdef int64_t k
        cdef Vector* vector
        with nogil:
            for k in range(vectors.shape[0]):
                vector = <Vector*>&vectors[k, 0]
                # A candidate has the noise of the one pair that it came from, so a few steps
                # correct it before it is judged.
                if self.misfit(vector, patch, 4, tolerance, alike, 1) < 1:
                    misfits[k] = self.misfit(vector, patch, patch.shape[0], tolerance, alike, worst)
        return np.asarray(misfits)

    cdef double misfit(
        self,
        Vector* vector,
        const int32_t[::1] patch,
        int64_t count,
        double tolerance,
        bint alike,
        double worst,
    ) noexcept nogil:
        """Step to and fro from `count` particles, and move `vector` to the mean of the steps."""
        cdef Vector offset, total = Vector(0, 0, 0)
        cdef double squares = 0, sign
        cdef int64_t i, misses = 0
        count = 2 * min(count, patch.shape[0])
        for i in range(count):
            sign = 1 - 2 * (i & 1)
            if self.step(
                patch[i >> 1], moved(Vector(0, 0, 0), sign, vector[0]), tolerance, alike, &offset
            ) < 0:
                misses += 1
                if misses > min(worst * count, 2.5 + 0.4 * i):
                    return 1
            else:
                total, squares = moved(total, sign, offset), squares + dot(offset, offset)
        vector[0] = moved(vector[0], 1.0 / (count - misses or 1), total)
        squares -= dot(total, total) / (count - misses or 1)
        return (misses + squares / (tolerance * tolerance)) / count
