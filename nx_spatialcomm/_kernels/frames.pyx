"""Carry a pair of axes over a curved sheet, turning them no more than the sheet does."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t

from .lookup cimport Vector, dot, moved, unit


def transport(const int64_t[::1] indptr, const int32_t[::1] indices, double[:, ::1] directions):
    """Flip the sheet's unit normals, `directions`, to one side, and return an axis in each plane.

    Each connected part starts from the x axis. Going outwards, a particle takes the mean of the
    axes of the neighbours before it, each turned by the least rotation between the two normals.
    """
    cdef int64_t count = directions.shape[0], done = 0, queued = 0, root, e
    cdef double[:, ::1] result = np.zeros((count, 3))
    cdef Vector* normals = <Vector*>&directions[0, 0]
    cdef Vector* axes = <Vector*>&result[0, 0]
    cdef int32_t[::1] queue = np.empty(count, np.int32)
    cdef uint8_t[::1] seen = np.zeros(count, np.uint8)
    cdef Vector zero = Vector(0, 0, 0), normal, side, axis, between
    cdef int32_t i, j
    with nogil:
        for root in range(count):
            if seen[root]:
                continue
            queue[queued], seen[root], queued = <int32_t>root, True, queued + 1
            while done < queued:
                i, done = queue[done], done + 1
                side, axis = Vector(1e-9, 1e-6, 1e-3), zero
                for e in range(indptr[i], indptr[i + 1]):
                    j = indices[e]
                    side = moved(side, dot(axes[j], axes[j]), normals[j])  # as yet 0 for some
                    if not seen[j]:
                        queue[queued], seen[j], queued = j, True, queued + 1
                normal = moved(zero, 1 if dot(normals[i], side) > 0 else -1, normals[i])
                normals[i] = normal
                for e in range(indptr[i], indptr[i + 1]):
                    j = indices[e]
                    between = moved(normal, 1, normals[j])
                    axis = moved(
                        moved(axis, 1, axes[j]),
                        -dot(axes[j], normal) / max(dot(between, normal), 0.1),
                        between,
                    )
                if dot(axis, axis) < 1e-6:
                    axis = Vector(1, 0, 0) if normal.x * normal.x < 0.9 else Vector(0, 1, 0)
                axes[i] = unit(moved(axis, -dot(axis, normal), normal))
    return np.asarray(result)
