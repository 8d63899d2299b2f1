"""Lay a crystal over the neighbours of atoms, and see which of them land on its sites.

A trial is an atom and a cell: the crystal's basis as it lies in the sample. The atom is put on one
of the crystal's sites, and each neighbour is then a known fraction of a cell from the nearest site.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

# Adding this before truncating rounds downwards, with no call to the C library.
cdef double LIFT = 1 << 20


cdef struct Landing:
    int32_t site
    # From the site to the neighbour, in units of the basis.
    double error[3]
    # Its squared length, in units of the tolerance.
    double misfit


@cython.final
cdef class Matcher:
    """A crystal (space/crystals/crystal.py) with the Surroundings to compare it with."""

    cdef const double[:, ::1] basis, sites, points
    cdef const int32_t[:, :, ::1] nearest
    cdef const uint8_t[:, ::1] hosts
    cdef const uint8_t[::1] firm
    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] indices, species
    cdef double tolerance, per_square

    def __init__(self, crystal, surroundings):
        self.basis, self.sites, self.nearest = crystal.basis, crystal.sites, crystal.nearest
        self.hosts, self.firm, self.tolerance = crystal.hosts, crystal.firm, crystal.tolerance
        self.per_square = 1 / (self.tolerance * self.tolerance)
        self.points, self.species = surroundings.points, surroundings.species
        self.indptr, self.indices = surroundings.indptr, surroundings.indices

    def match(
        self,
        const int32_t[::1] atoms,
        const int32_t[::1] cells,
        const double[:, :, ::1] inverses,
        double radius,
        int32_t[::1] sites,
        bint recentre,
    ):
        """Return each trial's neighbours within `radius`, how many miss every site, and a misfit.

        That is the sum of their squared errors, in units of the tolerance, with 1 for a miss.
        `cells` index the `inverses`. Where `sites` is -1, it gets the site of least misfit.
        With `recentre`, misses are counted as if the atom itself were not displaced.
        """
        counts, misfits = np.zeros((2, atoms.shape[0]), np.int32), np.zeros(atoms.shape[0])
        cdef double[::1] least = misfits
        cdef double misfit
        cdef bint lands
        cdef int32_t[::1] seen = counts[0], missed = counts[1]
        cdef int64_t most = self.most_neighbours(atoms), trial, count, k, misses
        cdef double[:, ::1] steps = np.empty((most, 3))
        cdef int32_t[::1] others = np.empty(most, np.int32)
        cdef int32_t site, atom, begin, end
        cdef Landing landing
        with nogil:
            for trial in range(atoms.shape[0]):
                atom = atoms[trial]
                count = self.gather(
                    atom, &inverses[cells[trial], 0, 0], radius, &steps[0, 0], &others[0]
                )
                least[trial] = missed[trial] = seen[trial] = count
                begin = max(sites[trial], 0)
                end = self.sites.shape[0] if sites[trial] < 0 else begin + 1
                for site in range(begin, end):
                    if not self.hosts[site, self.species[atom]]:
                        continue
                    misfit = misses = k = 0
                    while k < count and misfit < least[trial]:
                        lands = self.lands(site, &steps[k, 0], others[k], &landing)
                        misfit += landing.misfit if lands else 1
                        misses += not lands
                        k += 1
                    if misfit < least[trial]:
                        least[trial], missed[trial], sites[trial] = misfit, misses, site
                if recentre and missed[trial] > 0 and sites[trial] >= 0:
                    missed[trial] = self.recentred(sites[trial], &steps[0, 0], &others[0], count)
        return counts[0], counts[1], misfits

    def sum_bonds(
        self,
        const int32_t[::1] atoms,
        const int32_t[::1] cells,
        const double[:, :, ::1] inverses,
        double radius,
        const int32_t[::1] sites,
    ):
        """Sum what a least-squares fit needs, over the neighbours that land on a site.

        With u a bond of the perfect crystal and e the error of the real one, both in units of the
        basis, returns Σuu and Σue for each cell, Σe for each site, and the atoms of each species
        on each site. It is u that must be short: to choose by the real length would shrink cells.
        """
        moments = np.zeros((2, inverses.shape[0], 3, 3))
        errors = np.zeros((self.sites.shape[0], 3))
        census = np.zeros((self.hosts.shape[0], self.hosts.shape[1]))
        cdef double[:, :, ::1] uu = moments[0], ue = moments[1]
        cdef double[:, ::1] error_sums = errors, tally = census
        cdef int64_t most = self.most_neighbours(atoms), trial, count, k, i, j
        cdef double[:, ::1] steps = np.empty((most, 3))
        cdef int32_t[::1] others = np.empty(most, np.int32)
        cdef double longest = (radius - self.tolerance) ** 2
        cdef double[3] bond
        cdef double[9] own_uu, own_ue  # sums in memory would be reloaded for every bond
        cdef int32_t cell
        cdef Landing landing
        with nogil:
            for trial in range(atoms.shape[0]):
                cell = cells[trial]
                count = self.gather(
                    atoms[trial], &inverses[cell, 0, 0], radius, &steps[0, 0], &others[0]
                )
                for i in range(9):
                    own_uu[i] = own_ue[i] = 0
                for k in range(count):
                    if not self.lands(sites[trial], &steps[k, 0], others[k], &landing):
                        continue
                    for i in range(3):
                        bond[i] = steps[k, i] - landing.error[i]
                    if self.squared_length(bond) > longest:
                        continue
                    tally[landing.site, others[k]] += 1
                    for i in range(3):
                        error_sums[landing.site, i] += landing.error[i]
                        for j in range(3):
                            own_uu[3 * i + j] += bond[i] * bond[j]
                            own_ue[3 * i + j] += bond[i] * landing.error[j]
                for i in range(9):
                    uu[cell, i // 3, i % 3] += own_uu[i]
                    ue[cell, i // 3, i % 3] += own_ue[i]
        return moments[0], moments[1], errors, census

    cdef int64_t most_neighbours(self, const int32_t[::1] atoms):
        cdef int64_t most = 1, trial
        for trial in range(atoms.shape[0]):
            most = max(most, self.indptr[atoms[trial] + 1] - self.indptr[atoms[trial]])
        return most

    cdef inline int64_t gather(
        self, int32_t atom, const double* inverse, double radius, double* steps, int32_t* others
    ) noexcept nogil:
        """List the steps to an atom's firm neighbours in units of the cell, and their species."""
        cdef int64_t count = 0, e, i
        cdef int32_t other
        cdef double x, y, z
        for e in range(self.indptr[atom], self.indptr[atom + 1]):
            other = self.indices[e]
            x = self.points[other, 0] - self.points[atom, 0]
            y = self.points[other, 1] - self.points[atom, 1]
            z = self.points[other, 2] - self.points[atom, 2]
            for i in range(3):
                steps[3 * count + i] = x * inverse[i] + y * inverse[3 + i] + z * inverse[6 + i]
            others[count] = self.species[other]
            count += (x * x + y * y + z * z <= radius * radius) & self.firm[others[count]]
        return count

    cdef inline int32_t recentred(
        self, int32_t site, double* steps, const int32_t* others, int64_t count
    ) noexcept nogil:
        """Take off the steps the error that they share, and count those that still miss."""
        cdef double[3] shared = [0, 0, 0]
        cdef int64_t k, i, landed = 0, missed = 0
        cdef Landing landing
        for k in range(count):
            if self.lands(site, steps + 3 * k, others[k], &landing):
                landed += 1
                for i in range(3):
                    shared[i] += landing.error[i]
        for k in range(count):
            for i in range(3):
                steps[3 * k + i] -= shared[i] / (landed + 1)
            missed += not self.lands(site, steps + 3 * k, others[k], &landing)
        return missed

    cdef inline bint lands(
        self, int32_t start, const double* step, int32_t species, Landing* landing
    ) noexcept nogil:
        """Whether a step from the site `start` ends on a site that this species may take."""
        cdef double[3] place
        cdef int64_t[3] voxel
        cdef int64_t i
        for i in range(3):
            place[i] = self.sites[start, i] + step[i] + LIFT
            voxel[i] = <int64_t>((place[i] - <int64_t>place[i]) * self.nearest.shape[i])
        landing.site = self.nearest[voxel[0], voxel[1], voxel[2]]
        for i in range(3):
            place[i] -= self.sites[landing.site, i]
            landing.error[i] = place[i] - <int64_t>(place[i] + 0.5)
        landing.misfit = self.squared_length(landing.error) * self.per_square
        return (landing.misfit <= 1) & self.hosts[landing.site, species]

    cdef inline double squared_length(self, const double* step) noexcept nogil:
        cdef double square = 0, along
        cdef int64_t i
        for i in range(3):
            along = step[0] * self.basis[0, i] + step[1] * self.basis[1, i]
            along += step[2] * self.basis[2, i]
            square += along * along
        return square
