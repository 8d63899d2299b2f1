"""Merges and single moves under the piecewise-constant Potts model.

    E = Σ_regions Σ_nodes |x − mean|² + γ Σ_borders length

A node, like a region, is a row of sums: its count of nodes, its size, and the sum of each of the
`width` features. If values are missing, the number of known values of each feature follows.
"""

import numpy as np

from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from .random cimport random_below, random_fraction
from .team cimport Team

cdef enum:
    COUNT, SIZE, FEATURES


cdef inline double join_cost(
    const double* part, const double* region, double held, int width, bint gaps
) noexcept nogil:
    """Ward's rise in spread when `part` joins `region`. With `held` = 1, it is part of it now."""
    cdef double cost = 0, a = part[COUNT], b = region[COUNT] - held * a, difference
    cdef int column
    if gaps:
        for column in range(FEATURES, FEATURES + width):
            a = part[column + width]
            b = region[column + width] - held * a
            if a > 0 and b > 0:
                difference = part[column] * (b + held * a) - region[column] * a
                cost += difference * difference / (a * b * (a + b))
        return cost
    for column in range(FEATURES, FEATURES + width):
        difference = part[column] * region[COUNT] - region[column] * a
        cost += difference * difference
    return cost / (a * b * (a + b)) if b > 0 else 0


def merge_costs(
    const double[:, ::1] sums, int width, const int32_t[::1] first, const int32_t[::1] second
):
    """Return how much the spread would rise if the two sides of each border merged."""
    cdef double[::1] costs = np.empty(first.shape[0])
    cdef bint gaps = sums.shape[1] > FEATURES + width
    cdef Py_ssize_t k
    with nogil:
        for k in range(first.shape[0]):
            costs[k] = join_cost(&sums[first[k], 0], &sums[second[k], 0], 0, width, gaps)
    return np.asarray(costs)


cdef class Moves:
    """Moves single nodes between regions, by changing `labels` in place.

    `totals` has the sums of each region, and is changed too. With `fixed_count` no region
    empties. Otherwise its rows of zeros are spare, for nodes that are better off alone.
    A region that falls short of `min_size` by the share s costs `penalty` × (s + s²).
    """

    cdef const int64_t[::1] indptr
    cdef const int32_t[::1] indices
    cdef const double[::1] lengths
    cdef const double[:, ::1] sums
    cdef double[:, ::1] totals
    cdef int32_t[::1] labels
    cdef int width
    cdef bint gaps, connected, fixed_count
    cdef double resolution, min_size, penalty, tolerance
    cdef uint64_t state
    #: The length of the present node's border with each region, and the regions that have one.
    cdef double[::1] shared
    cdef int32_t[::1] beside
    cdef int32_t[::1] spare
    cdef int32_t spare_count
    #: The nodes of the next sweep.
    cdef int32_t[::1] waiting
    cdef uint8_t[::1] is_waiting
    cdef int32_t waiting_count
    #: The search round a node that would leave. Marks below `stamp` are those of earlier ones.
    cdef int32_t[::1] queue
    cdef int64_t[::1] marks
    cdef int64_t stamp

    def __init__(
        self, indptr, indices, lengths, sums, width, labels, totals, *,
        resolution, min_size, penalty, tolerance, connected, fixed_count, seed,
    ):
        self.indptr, self.indices, self.lengths = indptr, indices, lengths
        self.sums, self.width, self.labels, self.totals = sums, width, labels, totals
        self.gaps = sums.shape[1] > FEATURES + width
        self.resolution, self.min_size, self.penalty = resolution, min_size, penalty
        self.tolerance, self.connected, self.fixed_count = tolerance, connected, fixed_count
        self.state = seed
        self.shared, self.beside = np.zeros(len(totals)), np.empty(len(totals), np.int32)
        self.spare = np.argsort(totals[:, COUNT] > 0, kind="stable").astype(np.int32)
        self.spare_count = np.count_nonzero(totals[:, COUNT] == 0)
        self.waiting = np.empty(len(labels), np.int32)
        self.is_waiting = np.zeros(len(labels), np.uint8)
        self.queue, self.marks = np.empty(len(labels), np.int32), np.zeros(len(labels), np.int64)

    def sweep(self, const double[::1] temperatures, int32_t reach, Team team):
        """Sweep once at each temperature, or until nothing moves at 0.

        The first sweep takes every node, and later ones those on a border. A node leaves a region
        only if its neighbours there meet again within about `reach` nodes.
        """
        cdef int32_t[::1] order = np.empty(self.labels.shape[0], np.int32)
        cdef int32_t node, count, place, other
        cdef Py_ssize_t step
        cdef bint moved
        with nogil:
            for node in range(self.labels.shape[0]):
                self.enqueue(node)
            for step in range(temperatures.shape[0]):
                count, self.waiting_count, moved = self.waiting_count, 0, False
                for place in range(count):
                    # Shuffled within short runs only, so that the sweep stays in cache.
                    other = place - random_below(&self.state, min(place, 63) + 1)
                    order[place] = order[other]
                    order[other] = self.waiting[place]
                    self.is_waiting[self.waiting[place]] = False
                for place in range(count):
                    if place % 1024 == 0:
                        team.check()
                    moved |= self.visit(order[place], temperatures[step], reach)
                if temperatures[step] == 0 and not moved:
                    break

    cdef inline void enqueue(self, int32_t node) noexcept nogil:
        if not self.is_waiting[node]:
            self.is_waiting[node] = True
            self.waiting[self.waiting_count] = node
            self.waiting_count += 1

    cdef inline double shortfall(self, double size) noexcept nogil:
        if size >= self.min_size:
            return 0
        size = 1 - size / self.min_size
        return self.penalty * size * (1 + size)

    cdef inline double cost_in(self, int32_t node, int32_t region, bint held) noexcept nogil:
        """What `node` adds to E by being in `region`, apart from a constant."""
        cdef const double* part = &self.sums[node, 0]
        cdef double* total = &self.totals[region, 0]
        cdef double cost = join_cost(part, total, held, self.width, self.gaps)
        cdef double rest = total[SIZE] - held * part[SIZE], added
        if self.min_size:
            added = self.shortfall(rest + part[SIZE])
            cost += added - self.shortfall(rest) if total[COUNT] > held * part[COUNT] else added
        return cost - self.resolution * self.shared[region]

    cdef bint visit(self, int32_t node, double temperature, int32_t reach) noexcept nogil:
        """Offer `node` its cheapest move, by Metropolis's rule. Return whether it moved."""
        cdef int32_t home = self.labels[node], best = -1, count = 0, region, k
        cdef int64_t entry
        cdef double lowest = INFINITY, cost, allowed = -self.tolerance
        cdef bint alone = self.totals[home, COUNT] == self.sums[node, COUNT]
        for entry in range(self.indptr[node], self.indptr[node + 1]):
            region = self.labels[self.indices[entry]]
            if region != home and self.shared[region] == 0:
                self.beside[count] = region
                count += 1
            self.shared[region] += self.lengths[entry]
        if count:
            self.enqueue(node)
        if not (alone and self.fixed_count):
            for k in range(count if self.connected else self.totals.shape[0]):
                region = self.beside[k] if self.connected else k
                if region != home and (cost := self.cost_in(node, region, False)) < lowest:
                    lowest, best = cost, region
            if self.spare_count and not (alone or self.fixed_count):
                region = self.spare[self.spare_count - 1]
                if (cost := self.shortfall(self.sums[node, SIZE])) < lowest:
                    lowest, best = cost, region
        if best >= 0:
            lowest -= self.cost_in(node, home, True)
        self.shared[home] = 0
        for k in range(count):
            self.shared[self.beside[k]] = 0
        if temperature and 0 < lowest - allowed < 20 * temperature:
            allowed -= temperature * log(1 - random_fraction(&self.state))
        if lowest >= allowed or (self.connected and not self.can_leave(node, reach)):
            return False
        self.move(node, best)
        return True

    cdef void move(self, int32_t node, int32_t target) noexcept nogil:
        cdef int32_t home = self.labels[node]
        cdef Py_ssize_t column
        cdef int64_t entry
        if self.totals[target, COUNT] == 0 and not self.fixed_count:
            self.spare_count -= 1
        for column in range(self.sums.shape[1]):
            self.totals[home, column] -= self.sums[node, column]
            self.totals[target, column] += self.sums[node, column]
        if self.totals[home, COUNT] == 0:
            self.spare[self.spare_count] = home
            self.spare_count += 1
        self.labels[node] = target
        self.enqueue(node)
        for entry in range(self.indptr[node], self.indptr[node + 1]):
            self.enqueue(self.indices[entry])

    cdef bint can_leave(self, int32_t node, int32_t reach) noexcept nogil:
        """Whether a breadth-first search from one neighbour in the region finds all the others."""
        cdef int32_t home = self.labels[node], sought = 0, head = 0, tail = 1, here, other
        cdef int64_t entry, end, budget, wanted = self.stamp + 1, seen = self.stamp + 2
        self.stamp = seen
        for entry in range(self.indptr[node], self.indptr[node + 1]):
            other = self.indices[entry]
            if self.labels[other] == home:
                self.marks[other], self.queue[0] = wanted, other
                sought += 1
        if sought < 2:
            return True
        self.marks[node] = self.marks[self.queue[0]] = seen
        # Counted in edges, so that a hub beside many nodes does not cost each of them its degree.
        budget = reach * max(self.indptr[node + 1] - self.indptr[node], 6)
        while head < tail and budget > 0:
            here = self.queue[head]
            head += 1
            end = min(self.indptr[here + 1], self.indptr[here] + budget)
            budget -= end - self.indptr[here]
            for entry in range(self.indptr[here], end):
                other = self.indices[entry]
                if self.labels[other] != home or self.marks[other] == seen:
                    continue
                sought -= self.marks[other] == wanted
                if sought == 1:
                    return True
                self.marks[other], self.queue[tail] = seen, other
                tail += 1
        return False
