from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport realloc

from .team cimport Team

cdef struct Sphere:
    double x, y, z, radius

# The spheres from `start` to `stop`, the bounds of their centres, and their largest radius.
cdef struct Branch:
    double[3] low, high
    double radius
    int32_t start, stop
    int32_t child  # the first of two, or 0 for a leaf

# The range of steps along each periodic edge that a search must try.
cdef struct Steps:
    int[3] low, high

# The vector to a sphere that `gather` found, and its place in the tree, or ~place for an image.
cdef struct Neighbour:
    Sphere offset
    int64_t place

cdef struct Gathered:
    Neighbour* neighbours
    int64_t count, capacity


cdef class Tree:
    cdef double[:, ::1] storage
    cdef Sphere* spheres
    cdef readonly int32_t[::1] names
    cdef Branch* branches
    cdef int64_t branch_count, capacity
    cdef double[3][3] edges, reciprocals
    cdef double[3] per_height

    cdef int split(self, int64_t index, Team team) except -1 nogil
    cdef double local_extent(self, int64_t place) noexcept nogil
    cdef Steps steps_within(self, const Sphere* centre, double distance) noexcept nogil
    cdef Sphere shifted(self, Sphere centre, int a, int b, int c) noexcept nogil
    cdef int gather(self, Sphere centre, double height, Gathered* found) except -1 nogil
    cdef bint in_nearest_cell(self, const Sphere* offset) noexcept nogil


cdef inline double squared_length(const Sphere* a) noexcept nogil:
    return a.x * a.x + a.y * a.y + a.z * a.z


cdef inline int resize(void** items, int64_t size) except -1 nogil:
    cdef void* moved = realloc(items[0], size)
    if moved == NULL:
        raise MemoryError()
    items[0] = moved
    return 0
