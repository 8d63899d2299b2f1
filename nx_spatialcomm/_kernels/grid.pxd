from libc.stdint cimport int32_t, int64_t

cdef struct Point:
    double x, y, z, reach


cdef class Grid:
    cdef double[:, ::1] storage
    cdef Point* points
    cdef readonly int32_t[::1] names
    cdef int32_t[::1] starts
    cdef double per_length
    cdef int64_t mask, stride_y, stride_z
    cdef bint flat

    cdef void choose_cells(self, const double[:, :] points, const double[:] reaches) noexcept nogil

    cdef inline int64_t cell(self, double coordinate) noexcept nogil:
        cdef double scaled = max(min(coordinate * self.per_length, 4e18), -4e18)
        cdef int64_t whole = <int64_t>scaled
        return (whole - (scaled < whole)) & self.mask

    cdef inline int64_t key(self, const Point* point) noexcept nogil:
        return (
            self.cell(point.x)
            + self.cell(point.y) * self.stride_y
            + self.cell(point.z) * self.stride_z
        )
