cimport cython
from libc.math cimport sqrt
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


cdef inline Vector unit(Vector a) noexcept nogil:
    return moved(Vector(0, 0, 0), 1 / sqrt(dot(a, a) + 1e-300), a)


cdef inline Vector position(Point* point) noexcept nogil:
    return Vector(point.x, point.y, point.z)


@cython.final
cdef class Lookup:
    cdef Grid grid
    cdef const int32_t[::1] species
    cdef Vector[3] edges, normals
    cdef double[3] lows, per_height
    cdef int periods

    cdef bint clear_of_faces(self, Vector at, double radius) noexcept nogil
    cdef void search(self, Vector at, double radius, int32_t kind, Found* found) noexcept nogil
    cdef void search_grid(self, Vector at, double radius, int32_t kind, Found* found) noexcept nogil
    cdef int32_t step(
        self, int32_t place, Vector by, double tolerance, bint alike, Vector* offset
    ) noexcept nogil
    cdef bint shell_inside(self, int32_t place, Found* found) noexcept nogil
    cdef void shell_anywhere(self, int32_t place, Found* found) noexcept nogil
