"""Test vectors as a crystal's translations, and follow a lattice from particle to particle.

See space/translations.py and space/order/floods.py.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from .lookup cimport ANY, Found, Lookup, Vector, dot, moved, position, unit
from .team cimport Team

cdef enum:
    MOST_NEAR = 128
    SURROUNDED = 3  # a particle that so many others have since looked about has no new neighbours
    TRIES = 2  # how often one flood tests a particle

cdef struct Basis:
    float[3][3] rows

cdef Vector ZERO = Vector(0, 0, 0)
# The share of a particle's own turn that it passes on.
cdef double ADAPTATION = 0.2
# A straight step leaves a curved sheet, so it may be off by so many tolerances along the normal.
cdef double SAG = 2.5


def try_translations(
    Lookup lookup,
    double[:, ::1] vectors,
    const int32_t[::1] patch,
    double tolerance,
    bint alike,
    double worst,
):
    """Refine `vectors` in place, as translations of the `patch`, and return their misfits.

    One that is heading for more than `worst` is given up early, with a misfit of 1.
    """
    cdef double[::1] misfits = np.ones(vectors.shape[0])
    cdef int64_t size = patch.shape[0], k
    cdef Vector* vector
    with nogil:
        for k in range(vectors.shape[0]):
            vector = <Vector*>&vectors[k, 0]
            # A candidate has the noise of the one pair that it came from, so a few steps correct
            # it before it is judged.
            if misfit(lookup, vector, &patch[0], min(size, 4), tolerance, alike, 0.5) < 1:
                misfits[k] = misfit(lookup, vector, &patch[0], size, tolerance, alike, worst)
    return np.asarray(misfits)


cdef double misfit(
    Lookup lookup,
    Vector* vector,
    const int32_t* patch,
    int64_t size,
    double tolerance,
    bint alike,
    double worst,
) noexcept nogil:
    """Step to and fro from each of the `patch`, and move `vector` to the mean of the steps."""
    cdef Vector offset, total = ZERO
    cdef double squares = 0, sign
    cdef int64_t count = 2 * size, misses = 0, i
    for i in range(count):
        sign = 1 - 2 * (i & 1)
        if lookup.step(patch[i >> 1], moved(ZERO, sign, vector[0]), tolerance, alike, &offset) < 0:
            misses += 1
            if misses > min(worst * count, 2.5 + 0.4 * i):
                return 1
        else:
            total, squares = moved(total, sign, offset), squares + dot(offset, offset)
    vector[0] = moved(vector[0], 1.0 / (count - misses), total)
    squares -= dot(total, total) / (count - misses)
    return (misses + squares / (tolerance * tolerance)) / count


@cython.final
cdef class Floods:
    """Lattices that spread from their seeds over the particles that lie in them.

    A particle that fits has the basis that was measured at it, and goes to the flood that it fits
    best. One that fits none is owned by the latest to touch it.
    """

    cdef Lookup lookup
    cdef readonly object owners, fits, bases
    cdef int32_t[::1] owner, tried, sure, unsure
    cdef uint8_t[::1] fit, misses, seen
    cdef float[:, :, ::1] measured, expected
    cdef readonly int32_t count
    # The flood under way.
    cdef double tolerance
    cdef const double[:, ::1] inverse_metric
    cdef int rank, most_misses
    cdef bint alike

    def __init__(self, Lookup lookup):
        size = len(lookup.grid)
        self.lookup = lookup
        self.owner = self.owners = np.full(size, -1, np.int32)
        self.fit = self.fits = np.zeros(size, bool)
        self.misses, self.seen = np.zeros((2, size), np.uint8)
        self.measured = self.bases = np.zeros((size, 3, 3), np.float32)
        self.expected = np.zeros((size, 3, 3), np.float32)
        self.tried, self.sure, self.unsure = np.zeros((3, size), np.int32)

    def add(
        self,
        int32_t seed,
        const double[:, ::1] basis,
        double tolerance,
        int most_misses,
        double reach,
        bint alike,
        bint sublattice,
        int64_t most,
        Team team,
    ):
        """Spread a lattice from `seed` by hops within `reach`, and return how many particles fit.

        Each passes on the basis that it was tried with, turned part of the way to its own. Those
        with every step occupied go first, so that a flood fills its grain before it tries a
        boundary. In a `sublattice`, other species fit wherever they touch the seed's.
        """
        cdef int32_t own = self.lookup.species[seed], flood = self.count, place, other
        cdef int64_t sure = 0, sure_end = 1, unsure = 0, unsure_end = 0, size = 1, i
        cdef int32_t[MOST_NEAR] places
        cdef Vector[MOST_NEAR] offsets
        cdef Found near = Found(&places[0], &offsets[0], 0, MOST_NEAR)
        cdef Basis* measured = <Basis*>&self.measured[0, 0, 0]
        cdef Basis* expected = <Basis*>&self.expected[0, 0, 0]
        cdef Basis found, passed
        cdef int misses
        self.tolerance, self.alike = tolerance, alike
        self.rank, self.most_misses, self.count = basis.shape[0], most_misses, flood + 1
        self.inverse_metric = np.linalg.inv(np.inner(basis, basis))
        np.asarray(self.expected)[seed, :self.rank] = basis
        measured[seed], self.owner[seed], self.fit[seed] = expected[seed], flood, True
        self.sure[0], self.misses[seed], self.seen[seed] = seed, 0, 0
        with nogil:
            while size < most and (sure < sure_end or unsure < unsure_end):
                team.check()
                if sure < sure_end:
                    place, sure = self.sure[sure], sure + 1
                    if self.seen[place] >= SURROUNDED:
                        continue
                else:
                    place, unsure = self.unsure[unsure], unsure + 1
                self.lookup.search(
                    position(self.lookup.grid.points + place),
                    reach,
                    own if sublattice and self.lookup.species[place] != own else ANY,
                    &near,
                )
                for i in range(near.count):
                    other = places[i]
                    self.seen[other] += 1
                    if self.fit[other] and (self.owner[other] == flood or not self.misses[other]):
                        continue
                    if self.tried[other] == TRIES * (flood + 1):
                        continue
                    self.tried[other] = max(self.tried[other], TRIES * flood) + 1
                    if sublattice and self.lookup.species[other] != own:
                        found, passed, misses = measured[place], expected[place], 1
                    else:
                        found = passed = expected[place]
                        misses = self.measure(other, &found, &passed)
                    if self.fit[other] and not 0 <= misses < self.misses[other]:
                        continue
                    measured[other], expected[other], self.owner[other] = found, passed, flood
                    self.fit[other], self.misses[other], self.seen[other] = misses >= 0, misses, 0
                    if misses == 0:
                        self.sure[sure_end], sure_end = other, sure_end + 1
                    elif misses > 0:
                        self.unsure[unsure_end], unsure_end = other, unsure_end + 1
                    size += misses >= 0
        return size

    cdef int measure(self, int32_t place, Basis* measured, Basis* expected) noexcept nogil:
        """Step to and fro along a basis. If the particle fits, correct the two copies of that basis
        and return how many steps were empty, or else return -1.

        It fits if it has a step along each axis, and no more than `most_misses` are empty. Four
        steps could be occupied by chance, so a basis of two is joined by its sum and difference.
        """
        cdef Vector[4] steps
        cdef Vector[3] corrections
        cdef Vector offset, total, normal = ZERO
        cdef double radius = self.tolerance, height
        cdef int misses = 0, hits, k, sign
        for k in range(self.rank):
            steps[k] = Vector(expected.rows[k][0], expected.rows[k][1], expected.rows[k][2])
        if self.rank == 2:
            steps[2], steps[3] = moved(steps[0], 1, steps[1]), moved(steps[0], -1, steps[1])
            if not self.lookup.grid.flat:
                normal, radius = unit(cross(steps[0], steps[1])), SAG * radius
        for k in range(4 if self.rank == 2 else 3):
            hits, total = 0, ZERO
            for sign in range(-1, 2, 2):
                if self.lookup.step(
                    place, moved(ZERO, sign, steps[k]), radius, self.alike, &offset
                ) >= 0:
                    height = dot(offset, normal)
                    if dot(offset, offset) - height * height <= self.tolerance * self.tolerance:
                        hits, total = hits + 1, moved(total, sign, offset)
            misses += 2 - hits
            if misses > self.most_misses or not hits:
                return -1
            if k < self.rank:
                corrections[k] = moved(ZERO, 1.0 / hits, total)
        for k in range(self.rank):
            store(measured.rows[k], moved(steps[k], 1, corrections[k]))
            # Chance fits at a boundary could turn the basis into the next grain's, so only sure
            # ones turn it. A sheet's tilt is followed in full.
            height = dot(corrections[k], normal)
            steps[k] = moved(
                moved(steps[k], height, normal),
                0 if misses else ADAPTATION,
                moved(corrections[k], -height, normal),
            )
        self.unstretch(steps, expected)
        return misses

    cdef void unstretch(self, const Vector* steps, Basis* result) noexcept nogil:
        """Restore the seed's metric G to a basis B, which would otherwise drift into any lattice.

        (3 B − B Bᵀ G⁻¹ B) / 2 is one step of Newton's method, which is enough.
        """
        cdef Vector[3] duals
        cdef Vector total
        cdef int j, k
        for k in range(self.rank):
            duals[k] = ZERO
            for j in range(self.rank):
                duals[k] = moved(duals[k], self.inverse_metric[k, j], steps[j])
        for k in range(self.rank):
            total = moved(ZERO, 1.5, steps[k])
            for j in range(self.rank):
                total = moved(total, -0.5 * dot(steps[k], steps[j]), duals[j])
            store(result.rows[k], total)


cdef inline Vector cross(Vector a, Vector b) noexcept nogil:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline void store(float* row, Vector vector) noexcept nogil:
    row[0], row[1], row[2] = <float>vector.x, <float>vector.y, <float>vector.z
