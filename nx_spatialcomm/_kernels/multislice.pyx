"""Move nodes whose mass is a vector, with an entry for each layer that the node is part of.

    E = - sum over stored pairs in one community of J_uv
        + sum over all of those pairs, and over columns l, of sign_l M_ul M_vl

The solver's communities have one mass each, which is what makes it fast. Here the total of a
community in a column is kept in a hash table, so memory does not grow as labels times layers.
"""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .random cimport random_below, scramble
from .team cimport Team

#: A gain below this share of the terms that make it up may be rounding, and so is a tie.
cdef double TIE = 1e-11


cdef class LayeredMoves:
    """The arrays are those of J and of M as CSR matrices, and the sign of each column of M."""

    cdef const int64_t[::1] indptr, mass_indptr
    cdef const int32_t[::1] indices, columns
    cdef const double[::1] couplings, masses, signs
    cdef int32_t[::1] labels, sizes, unused, queue
    cdef int64_t[::1] keys
    cdef double[::1] totals, links
    cdef int64_t filled
    cdef int32_t count, unused_count

    def __init__(self, indptr, indices, couplings, mass_indptr, columns, masses, signs):
        self.indptr, self.indices, self.couplings = indptr, indices, couplings
        self.mass_indptr, self.columns, self.masses = mass_indptr, columns, masses
        self.signs, self.count = signs, len(indptr) - 1
        self.keys = np.empty(4 << len(masses).bit_length(), np.int64)
        self.totals, self.links = np.empty(self.keys.shape[0]), np.zeros(self.count)
        self.sizes, self.unused, self.queue = np.empty((3, self.count), np.int32)

    def descend(self, int32_t[::1] labels, uint64_t seed, Team team):
        """Move every node that gains, and then their neighbours. Return how many moved."""
        cdef uint8_t[::1] queued = np.ones(self.count, np.uint8)
        cdef int64_t e, head = 0, tail = self.count, moves = 0
        cdef int32_t u, v
        self.labels = labels
        with nogil:
            self.begin(seed)
            while head < tail and not team.stop[0]:
                v = self.queue[head % self.count]
                head, queued[v] = head + 1, False
                if not self.try_move(v, NULL):
                    continue
                moves += 1
                for e in range(self.indptr[v], self.indptr[v + 1]):
                    u = self.indices[e]
                    if not queued[u] and labels[u] != labels[v]:
                        self.queue[tail % self.count] = u
                        tail, queued[u] = tail + 1, True
            team.check()
        return moves

    def clusters_within(self, const int32_t[::1] groups, uint64_t seed, Team team):
        """Let each node that is still alone join the best cluster of its own group."""
        cdef int32_t i, v
        self.labels = clusters = np.arange(self.count, dtype=np.int32)
        with nogil:
            self.begin(seed)
            for i in range(self.count):
                v = self.queue[i]
                if self.sizes[self.labels[v]] == 1 and not team.stop[0]:
                    self.try_move(v, &groups[0])
            team.check()
        return clusters

    cdef void begin(self, uint64_t random) noexcept nogil:
        cdef int32_t v, other
        self.sizes[:] = 0
        for v in range(self.count):
            self.sizes[self.labels[v]] += 1
            other = random_below(&random, v + 1)
            self.queue[v] = self.queue[other]
            self.queue[other] = v
        self.unused_count = 0
        for v in range(self.count):
            self.unused[self.unused_count] = v
            self.unused_count += self.sizes[v] == 0
        self.weigh()

    cdef void weigh(self) noexcept nogil:
        """Fill the table afresh, which drops the keys of layers that communities have left."""
        cdef int32_t v
        self.keys[:] = -1
        self.totals[:] = 0
        self.filled = 0
        for v in range(self.count):
            self.add_mass(v, self.labels[v], 1)

    cdef inline int64_t key_of(self, int32_t label, int64_t entry) noexcept nogil:
        return label * <int64_t>self.signs.shape[0] + self.columns[entry]

    cdef inline int64_t slot_of(self, int64_t key) noexcept nogil:
        """Return the slot that holds `key`, or else an empty one, whose total is 0."""
        cdef int64_t last = self.keys.shape[0] - 1, slot = key & last
        while self.keys[slot] != key and self.keys[slot] >= 0:
            slot = (slot + (scramble(key) | 1)) & last
        return slot

    cdef inline void add_mass(self, int32_t v, int32_t label, double times) noexcept nogil:
        cdef int64_t e, key, slot
        for e in range(self.mass_indptr[v], self.mass_indptr[v + 1]):
            key = self.key_of(label, e)
            slot = self.slot_of(key)
            self.filled += self.keys[slot] < 0
            self.keys[slot] = key
            self.totals[slot] += times * self.masses[e]

    cdef inline double repulsion(self, int32_t v, int32_t label, double* scale) noexcept nogil:
        """Return the pair cost between `v` and the other nodes of a community."""
        cdef double total, cost = 0, member = self.labels[v] == label
        cdef int64_t e
        for e in range(self.mass_indptr[v], self.mass_indptr[v + 1]):
            total = self.totals[self.slot_of(self.key_of(label, e))]
            cost += self.signs[self.columns[e]] * self.masses[e] * (total - member * self.masses[e])
            scale[0] += fabs(self.masses[e] * total)
        return cost

    cdef bint try_move(self, int32_t v, const int32_t* groups) noexcept nogil:
        cdef int32_t label, own = self.labels[v], target = -1
        cdef double value, stay, best, scale = 0
        cdef int64_t e
        for e in range(self.indptr[v], self.indptr[v + 1]):
            if groups == NULL or groups[self.indices[e]] == groups[v]:
                self.links[self.labels[self.indices[e]]] += self.couplings[e]
                scale += fabs(self.couplings[e])
        stay = self.links[own] - self.repulsion(v, own, &scale)
        self.links[own], best = 0, max(stay, 0)
        for e in range(self.indptr[v], self.indptr[v + 1]):
            label = self.labels[self.indices[e]]
            value, self.links[label] = self.links[label], 0
            if value > best:  # the pair cost never attracts, so most need no look-up
                value -= self.repulsion(v, label, &scale)
                if value > best:
                    target, best = label, value
        if best - stay <= TIE * scale or (target < 0 and self.sizes[own] == 1):
            return False
        self.move(v, target)
        return True

    cdef inline void move(self, int32_t v, int32_t target) noexcept nogil:
        """Move `v` to a community, or with -1 to a new one."""
        cdef int32_t own = self.labels[v]
        if target < 0:
            self.unused_count -= 1
            target = self.unused[self.unused_count]
        self.labels[v] = target
        self.sizes[target] += 1
        self.sizes[own] -= 1
        if self.sizes[own] == 0:
            self.unused[self.unused_count] = own
            self.unused_count += 1
        self.add_mass(v, own, -1)
        self.add_mass(v, target, 1)
        if 2 * self.filled > self.keys.shape[0]:
            self.weigh()
