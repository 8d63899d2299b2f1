"""A k-d tree, for the searches that have no cutoff and so must follow the local density.

A branch is split in the middle of its longest side. In a periodic box the tree holds one copy of
each sphere, and a search is repeated from each image of its centre that is near enough.
"""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free

from .team cimport Team

cdef enum:
    LEAF_SIZE = 48
    # Along an edge of a reduced cell, no nearest image or Voronoi neighbour is more steps away.
    MOST_STEPS = 3

# The nearest spheres so far, in order of their squared distances.
cdef struct Shortlist:
    int32_t* names
    double* squares
    int64_t length
    int32_t own
    bint shifted


cdef class Tree:
    """Spheres with three coordinates and a radius, which it reorders in place; `names` says how.

    `edges` are the box's periodic edges and `reciprocals` their dual vectors, each padded with
    zeros to 3 × 3. The spheres lie within half an edge of the origin.
    """

    def __init__(self, double[:, ::1] spheres, edges, reciprocals, Team team):
        self.storage, self.spheres = spheres, <Sphere*>&spheres[0, 0]
        self.names = np.arange(spheres.shape[0], dtype=np.int32)
        self.edges, self.reciprocals = edges.tolist(), reciprocals.tolist()
        self.per_height = np.linalg.norm(reciprocals, axis=1).tolist()
        self.branch_count = self.capacity = 1
        resize(<void**>&self.branches, sizeof(Branch))
        self.branches[0].start, self.branches[0].stop = 0, spheres.shape[0]
        with nogil:
            self.split(0, team)

    def __dealloc__(self):
        free(self.branches)

    cdef int split(self, int64_t index, Team team) except -1 nogil:
        cdef Branch* branch = self.branches + index
        cdef int32_t start = branch.start, stop = branch.stop, middle = start, child, i, name
        cdef int axis = 0, other
        cdef double plane
        cdef Sphere sphere
        cdef Sphere* spheres = self.spheres
        cdef int32_t* names = &self.names[0]
        enclose(branch, spheres)
        if stop - start <= LEAF_SIZE:
            return 0
        team.check()
        for other in range(1, 3):
            if branch.high[other] - branch.low[other] > branch.high[axis] - branch.low[axis]:
                axis = other
        plane = (branch.low[axis] + branch.high[axis]) / 2
        for i in range(start, stop):  # every sphere is swapped, since the test is a coin toss
            sphere, name = spheres[i], names[i]
            other = (&spheres[i].x)[axis] < plane
            spheres[i], names[i] = spheres[middle], names[middle]
            spheres[middle], names[middle] = sphere, name
            middle += other
        if middle == start:  # they coincide
            middle += (stop - start) // 2
        child = branch.child = self.branch_count
        self.branch_count += 2
        if self.branch_count > self.capacity:
            self.capacity = 2 * self.branch_count
            resize(<void**>&self.branches, self.capacity * sizeof(Branch))
        self.branches[child].start, self.branches[child].stop = start, middle
        self.branches[child + 1].start, self.branches[child + 1].stop = middle, stop
        self.split(child, team)
        return self.split(child + 1, team)

    cdef double local_extent(self, int64_t place) noexcept nogil:
        """Return the longest side of the smallest branch that holds this sphere and another."""
        cdef const Branch* branch = self.branches
        cdef const Branch* child
        while branch.child:
            child = self.branches + branch.child
            child += place >= child.stop
            if child.stop - child.start == 1:
                break
            branch = child
        return max(
            branch.high[0] - branch.low[0],
            branch.high[1] - branch.low[1],
            branch.high[2] - branch.low[2],
        )

    cdef Steps steps_within(self, const Sphere* centre, double distance) noexcept nogil:
        """Return the steps that leave `centre` within `distance` of the cell's faces."""
        cdef Steps steps
        cdef double fraction, margin
        cdef int axis
        for axis in range(3):
            fraction = along(self.reciprocals[axis], centre)
            margin = 0.5 + 1e-9 + distance * self.per_height[axis]
            steps.low[axis] = -<int>min(margin + fraction, MOST_STEPS)
            steps.high[axis] = <int>min(margin - fraction, MOST_STEPS) + 1
        return steps

    cdef Sphere shifted(self, Sphere centre, int a, int b, int c) noexcept nogil:
        centre.x += a * self.edges[0][0] + b * self.edges[1][0] + c * self.edges[2][0]
        centre.y += a * self.edges[0][1] + b * self.edges[1][1] + c * self.edges[2][1]
        centre.z += a * self.edges[0][2] + b * self.edges[1][2] + c * self.edges[2][2]
        return centre

    cdef bint in_nearest_cell(self, const Sphere* offset) noexcept nogil:
        """Whether a vector is within half an edge of zero, as one image of each sphere is."""
        cdef int axis
        for axis in range(3):
            if abs(along(self.reciprocals[axis], offset)) > 0.5 + 1e-9:
                return False
        return True

    cdef int gather(self, Sphere centre, double height, Gathered* found) except -1 nogil:
        """List each image whose radical plane with `centre` is within `height`, and a few more."""
        cdef Steps steps = self.steps_within(&centre, reach(self.branches, &centre, height))
        cdef Sphere image
        cdef int a, b, c
        found.count = 0
        for a in range(steps.low[0], steps.high[0]):
            for b in range(steps.low[1], steps.high[1]):
                for c in range(steps.low[2], steps.high[2]):
                    image = self.shifted(centre, a, b, c)
                    gather_from(self, self.branches, &image, height, (a | b | c) != 0, found)
        return 0

    def nearest(
        self,
        const int32_t[::1] places,
        const int32_t[::1] rows,
        int32_t[:, ::1] names,
        double[:, ::1] distances,
        Team team,
    ):
        """Fill each of `rows` with the nearest others of the sphere at each of `places`."""
        cdef Shortlist best
        cdef Sphere centre, image
        cdef Steps steps
        cdef int64_t query, k
        cdef int a, b, c
        best.length = names.shape[1]
        with nogil:
            for query in range(places.shape[0]):
                team.check()
                centre, best.own = self.spheres[places[query]], self.names[places[query]]
                best.names, best.squares = &names[rows[query], 0], &distances[rows[query], 0]
                for k in range(best.length):
                    best.squares[k] = INFINITY
                best.shifted = False
                shortlist_from(self, self.branches, &centre, &best)
                best.shifted = True
                steps = self.steps_within(&centre, sqrt(best.squares[best.length - 1]))
                for a in range(steps.low[0], steps.high[0]):
                    for b in range(steps.low[1], steps.high[1]):
                        for c in range(steps.low[2], steps.high[2]):
                            if a or b or c:
                                image = self.shifted(centre, a, b, c)
                                shortlist_from(self, self.branches, &image, &best)
                for k in range(best.length):
                    best.squares[k] = sqrt(best.squares[k])


cdef void enclose(Branch* branch, const Sphere* spheres) noexcept nogil:
    cdef Sphere low = spheres[branch.start], high = low, s
    cdef int32_t i
    for i in range(branch.start, branch.stop):
        s = spheres[i]
        low.x, low.y, low.z = min(low.x, s.x), min(low.y, s.y), min(low.z, s.z)
        high.x, high.y, high.z = max(high.x, s.x), max(high.y, s.y), max(high.z, s.z)
        high.radius = max(high.radius, s.radius)
    branch.low[0], branch.low[1], branch.low[2] = low.x, low.y, low.z
    branch.high[0], branch.high[1], branch.high[2] = high.x, high.y, high.z
    branch.radius, branch.child = high.radius, 0


cdef inline double along(const double* vector, const Sphere* a) noexcept nogil:
    return vector[0] * a.x + vector[1] * a.y + vector[2] * a.z


cdef inline Sphere offset_from(const Sphere* centre, const Sphere* other) noexcept nogil:
    return Sphere(other.x - centre.x, other.y - centre.y, other.z - centre.z, other.radius)


cdef inline double squared_gap(const Branch* branch, const Sphere* centre) noexcept nogil:
    cdef double x = centre.x - min(max(centre.x, branch.low[0]), branch.high[0])
    cdef double y = centre.y - min(max(centre.y, branch.low[1]), branch.high[1])
    cdef double z = centre.z - min(max(centre.z, branch.low[2]), branch.high[2])
    return x * x + y * y + z * z


cdef inline double reach(const Branch* branch, const Sphere* centre, double height) noexcept nogil:
    """Return how far off a sphere of this branch can have its radical plane within `height`."""
    if branch.radius <= centre.radius:
        return 2 * height
    return height + sqrt(height * height + branch.radius**2 - centre.radius**2)


cdef int gather_from(
    Tree tree, const Branch* branch, Sphere* centre, double height, bint image, Gathered* found
) except -1 nogil:
    cdef double limit = reach(branch, centre, height) ** 2
    cdef int64_t count = found.count, i
    cdef Sphere offset, origin = centre[0]
    if squared_gap(branch, centre) > limit:
        return 0
    if branch.child:
        gather_from(tree, tree.branches + branch.child, centre, height, image, found)
        return gather_from(tree, tree.branches + branch.child + 1, centre, height, image, found)
    if count + LEAF_SIZE > found.capacity:
        found.capacity = 2 * (count + LEAF_SIZE)
        resize(<void**>&found.neighbours, found.capacity * sizeof(Neighbour))
    for i in range(branch.start, branch.stop):
        offset = offset_from(&origin, tree.spheres + i)
        found.neighbours[count] = Neighbour(offset, ~i if image else i)
        count += squared_length(&offset) <= limit
    found.count = count
    return 0


cdef void shortlist_from(
    Tree tree, const Branch* branch, const Sphere* centre, Shortlist* best
) noexcept nogil:
    cdef const Branch* children = tree.branches + branch.child
    cdef double* worst = best.squares + best.length - 1
    cdef double[2] gaps
    cdef Sphere offset
    cdef int64_t i, side
    if branch.child:
        gaps[0], gaps[1] = squared_gap(children, centre), squared_gap(children + 1, centre)
        side = gaps[1] < gaps[0]
        for i in range(2):
            if gaps[side ^ i] < worst[0]:
                shortlist_from(tree, children + (side ^ i), centre, best)
        return
    for i in range(branch.start, branch.stop):
        offset = offset_from(centre, tree.spheres + i)
        if squared_length(&offset) < worst[0] and tree.names[i] != best.own:
            insert(best, tree.names[i], squared_length(&offset))


cdef inline void insert(Shortlist* best, int32_t name, double square) noexcept nogil:
    cdef int64_t place = best.length - 1, k
    if best.shifted:  # another image of it may be listed, and only the nearer stays
        for k in range(best.length):
            if best.names[k] == name:
                if best.squares[k] <= square:
                    return
                place = k
    while place and best.squares[place - 1] > square:
        best.names[place], best.squares[place] = best.names[place - 1], best.squares[place - 1]
        place -= 1
    best.names[place], best.squares[place] = name, square
