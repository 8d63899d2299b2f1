"""The size of each particle's cell in the radical Voronoi tessellation.

A cell starts as a prism around its particle, which in 2D is very thin, and the neighbours' planes
cut it down, nearest first. Once every plane within some height has had its turn, the cell is right
up to that distance from its particle. So it is finished when it has no corner further away.
"""

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from .team cimport Team
from .tree cimport Gathered, Sphere, Tree, resize, squared_length

cdef enum:
    BINS = 64  # planes are put in rough order of height, which is quicker than to sort them
    PRISM_FACES = 5

# Three edges leave every corner. Edge k of corner v has the number 4 v + k, and a twin that comes
# back. Around a face, an edge is followed by the one after its twin.
cdef struct Corner:
    double x, y, z
    double square       # of its distance from the particle
    double side         # how far it lies outside the plane that is cutting
    int32_t[3] twin
    int32_t[3] face

# The points p with p · (x, y, z) = level. `square` is that of its height, or 0 if that is negative.
cdef struct Plane:
    double x, y, z, level, square
    int64_t place       # of the neighbour beyond it, as `gather` gives it

cdef struct Cell:
    Corner* corners
    int32_t* lists      # room for the corners that a cut removes, and the edges that it crosses
    Plane* planes
    int64_t corner_count, corner_capacity, plane_count, plane_capacity
    double square       # of the distance to the furthest corner
    double thickness    # of the prism

cdef double THIN = 2.0**-30
cdef int32_t[3] AFTER = [1, 2, 0]


def cell_sizes(
    Tree tree,
    const int64_t[::1] places,
    bint flat,
    int64_t crowd,
    const int32_t[::1] labels,
    uint8_t[::1] wanted,
    double[::1] sizes,
    Team team,
):
    """Write the volume or area of the cell at each of `places`. All arrays are in the tree's order.

    It is NaN if `crowd` particles are nearer than its furthest corner. No two may coincide.

    With `labels`, write instead what the cell's faces add to the volume that its community's
    surface encloses, and flag as `wanted` the cells in which that surface goes on.
    """
    cdef int64_t place, k
    cdef bint by_surface = labels is not None
    cdef Gathered near = Gathered(NULL, 0, 0)
    cdef Cell cell
    cdef double usual = 0, height
    memset(&cell, 0, sizeof(Cell))
    try:
        with nogil:
            for k in range(places.shape[0]):
                team.check()
                place = places[k]
                # Neighbours in the tree have like cells, unless the density jumps between them.
                height = tree.local_extent(place)
                height = min(height, 1.12 * usual) if usual else height / 4
                height = max(height, 1e-150)  # so that its square does not vanish
                if not finish(tree, place, height, flat, crowd, &near, &cell):
                    sizes[place] = NAN
                elif by_surface:
                    sizes[place] = enclosed(&cell, tree, place, &labels[0], &wanted[0])
                    sizes[place] /= 2 * cell.thickness if flat else 3
                else:
                    sizes[place] = volume(&cell) / (cell.thickness if flat else 1)
                height = min(sqrt(cell.square), 2 * height)
                usual = 0.8 * min(usual, 2 * height) + 0.2 * height if usual else height
    finally:
        free(near.neighbours)
        free(cell.corners)
        free(cell.lists)
        free(cell.planes)


def flag_borders(
    const int64_t[::1] indptr,
    const int32_t[::1] indices,
    const int32_t[::1] labels,
    uint8_t[::1] flags,
):
    """Raise the flag of each node that has a neighbour under another label."""
    cdef int64_t node, entry
    cdef int32_t differences
    with nogil:
        for node in range(labels.shape[0]):
            differences = 0
            for entry in range(indptr[node], indptr[node + 1]):
                differences |= labels[indices[entry]] ^ labels[node]
            flags[node] |= differences != 0


cdef int finish(
    Tree tree, int64_t place, double height, bint flat, int64_t crowd, Gathered* near, Cell* cell
) except -1 nogil:
    """Cut the cell at `place` until it is finished, and return True, or False if it is open."""
    cdef Sphere centre = tree.spheres[place]
    cdef double done = -1, prism = 0
    while True:
        if height > prism:
            done, prism = -1, 2 * height
            start_prism(cell, prism, THIN * prism if flat else prism)
        tree.gather(centre, height, near)
        cut_by_all(cell, near, centre.radius, done, height * height)
        if not cell.corner_count:
            return True
        if is_crowded(tree, near, centre.radius, min(cell.square, height * height), crowd):
            return False
        if cell.square <= height * height:
            return True
        done, height = height * height, min(sqrt(cell.square) * (1 + 1e-9), 1.5 * height)


cdef bint is_crowded(
    Tree tree, const Gathered* near, double radius, double square, int64_t crowd
) noexcept nogil:
    """Whether `crowd` other particles lie within a squared distance. Each counts once.

    A large particle has a large cell by right, so smaller ones count as further off.
    """
    cdef int64_t count = 0, k
    cdef const Sphere* other
    square *= 1 - 1e-9
    for k in range(near.count):
        count += squared_length(&near.neighbours[k].offset) < square
    if count <= crowd:
        return False
    for k in range(near.count):
        other = &near.neighbours[k].offset
        if squared_length(other) < square:
            count -= not tree.in_nearest_cell(other) or (
                squared_length(other) + radius**2 - other.radius**2 >= square
            )
    return count > crowd


cdef int start_prism(Cell* cell, double radius, double half) except -1 nogil:
    """Make the cell a triangular prism that holds a cylinder of this radius and half height."""
    cdef double[3] x = [1, -0.5, -0.5]
    cdef double[3] y = [0, sqrt(0.75), -sqrt(0.75)]
    cdef Corner* corner
    cdef int32_t top, k, ahead, behind
    make_room(cell, 6, PRISM_FACES)
    cell.thickness = 2 * half
    cell.corner_count, cell.plane_count, cell.square = 6, PRISM_FACES, 4 * radius**2 + half**2
    for top in range(2):
        cell.planes[3 + top] = Plane(0, 0, 2 * top - 1, half, 0, 0)
        for k in range(3):  # side k is opposite corner k, and the top runs the other way round
            cell.planes[k] = Plane(-x[k], -y[k], 0, radius, 0, 0)
            ahead, behind = (k + 1 + top) % 3, (k + 2 - top) % 3
            corner = cell.corners + 3 * top + k
            corner.x, corner.y = 2 * radius * x[k], 2 * radius * y[k]
            corner.z, corner.square = (2 * top - 1) * half, cell.square
            corner.twin[0], corner.face[0] = 4 * (3 * (1 - top) + k), behind
            corner.twin[1], corner.face[1] = 4 * (3 * top + behind) + 2, ahead
            corner.twin[2], corner.face[2] = 4 * (3 * top + ahead) + 1, 3 + top
    return 0


cdef inline int make_room(Cell* cell, int64_t corners, int64_t planes) except -1 nogil:
    if corners > cell.corner_capacity:
        cell.corner_capacity = 2 * corners
        resize(<void**>&cell.corners, cell.corner_capacity * sizeof(Corner))
        resize(<void**>&cell.lists, 2 * cell.corner_capacity * sizeof(int32_t))
    if planes > cell.plane_capacity:
        cell.plane_capacity = 2 * planes
        resize(<void**>&cell.planes, cell.plane_capacity * sizeof(Plane))
    return 0


cdef int cut_by_all(
    Cell* cell, const Gathered* near, double radius, double done, double limit
) except -1 nogil:
    """Cut by the planes whose squared heights are past `done`, and up to `limit`."""
    cdef int64_t first = cell.plane_count, count = 0, k
    cdef int32_t[BINS + 2] starts
    cdef double length, level, square, per_bin = BINS / limit
    cdef const Sphere* other
    make_room(cell, 0, first + 2 * near.count)
    cdef Plane* unsorted = cell.planes + first + near.count
    for k in range(near.count):
        other = &near.neighbours[k].offset
        length = squared_length(other)
        level = (length + (radius * radius - other.radius * other.radius)) / 2
        square = level * abs(level / length)  # NaN for the particle itself
        square = max(square, 0)
        unsorted[count] = Plane(other.x, other.y, other.z, level, square, near.neighbours[k].place)
        count += (length > 0) & (square > done) & (square <= limit)
    memset(starts, 0, sizeof(starts))
    for k in range(count):
        starts[<int>(unsorted[k].square * per_bin) + 1] += 1
    for k in range(BINS):
        starts[k + 1] += starts[k]
    for k in range(count):
        cell.planes[first + starts[<int>(unsorted[k].square * per_bin)]] = unsorted[k]
        starts[<int>(unsorted[k].square * per_bin)] += 1
    cell.plane_count += count
    for k in range(first, first + count):
        if cell.planes[k].square < cell.square:
            cut(cell, k)
    return 0


cdef inline int cut(Cell* cell, int32_t face) except -1 nogil:
    """Remove the corners outside a plane, and put a new one on each edge that it crosses."""
    cdef int64_t count = cell.corner_count, removed = 0, crossed = 0, i, k
    make_room(cell, 4 * count + 1, 0)
    cdef Plane plane = cell.planes[face]
    cdef Corner* corners = cell.corners
    cdef Corner* a
    cdef Corner* b
    cdef Corner* c
    cdef Corner moved
    cdef int32_t* gone = cell.lists
    cdef int32_t edge, twin, flags
    # A plane that only grazes a corner, as many do in a perfect crystal, leaves it be.
    cdef double slack = 1e-13 * abs(plane.level), share, furthest = 0
    for i in range(count):
        a = corners + i
        a.side = (a.x * plane.x + a.y * plane.y) + (a.z * plane.z - plane.level)
        gone[removed] = i
        removed += a.side > slack
    if not removed:
        return 0
    # Each loop that stores at places it has only just worked out is kept apart from those that
    # load, since a load must wait to learn whether such a store was meant for it.
    cdef int32_t* crossing = gone + removed
    for i in range(removed):
        a = corners + gone[i]
        flags = 0
        for k in range(3):
            flags |= (corners[a.twin[k] >> 2].side <= slack) << k
        crossing[3 * removed + i] = flags
    for i in range(removed):
        edge, flags = 4 * gone[i], crossing[3 * removed + i]
        for k in range(3):
            crossing[crossed] = edge + k
            crossed += flags >> k & 1
    for i in range(crossed):
        edge = crossing[i]
        a, c = corners + (edge >> 2), corners + count + i
        twin = a.twin[edge & 3]
        b = corners + (twin >> 2)
        share = min(b.side, 0) / (b.side - a.side)
        c.x = b.x + share * (a.x - b.x)
        c.y = b.y + share * (a.y - b.y)
        c.z = b.z + share * (a.z - b.z)
        c.square = c.x * c.x + c.y * c.y + c.z * c.z
        c.face[0], c.face[1], c.face[2] = a.face[edge & 3], b.face[twin & 3], face
        c.twin[0] = twin
    for i in range(crossed):
        edge, twin = crossing[i], corners[count + i].twin[0]
        corners[edge >> 2].twin[edge & 3] = corners[twin >> 2].twin[twin & 3] = 4 * (count + i)
    for i in range(crossed):  # follow each old face past the removed corners, to the next new one
        twin = crossing[i]
        while True:
            twin = corners[twin >> 2].twin[AFTER[twin & 3]]
            if twin >= 4 * count:
                break
        corners[count + i].twin[1] = twin + 2
    for i in range(count, count + crossed):
        corners[corners[i].twin[1] >> 2].twin[2] = 4 * i + 1
    count += crossed
    for i in range(removed - 1, -1, -1):  # the last corners fill the holes
        count -= 1
        if gone[i] != count:
            edge, moved = 4 * gone[i], corners[count]
            corners[edge >> 2] = moved
            for k in range(3):
                corners[moved.twin[k] >> 2].twin[moved.twin[k] & 3] = edge + k
    for i in range(count):
        furthest = max(furthest, corners[i].square)
    cell.corner_count, cell.square = count, furthest
    return 0


cdef inline double area_over_length(const Cell* cell, const Corner* a, int k) noexcept nogil:
    """Return what an edge adds to the area of its face, over the length of that plane's normal."""
    cdef const Corner* b = cell.corners + (a.twin[k] >> 2)
    cdef const Plane* p = cell.planes + a.face[k]
    return (
        p.x * (b.y * a.z - b.z * a.y)
        + p.y * (b.z * a.x - b.x * a.z)
        + p.z * (b.x * a.y - b.y * a.x)
    ) / (2 * (p.x * p.x + p.y * p.y + p.z * p.z))


cdef double volume(const Cell* cell) noexcept nogil:
    """Sum the pyramids between the particle and its faces."""
    cdef const Corner* corner
    cdef double total = 0
    cdef int64_t i, k
    for i in range(cell.corner_count):
        corner = cell.corners + i
        for k in range(3):
            total += area_over_length(cell, corner, k) * cell.planes[corner.face[k]].level
    return max(total, 0) / 3


cdef double enclosed(
    Cell* cell, Tree tree, int64_t place, const int32_t* labels, uint8_t* wanted
) noexcept nogil:
    """Return the flux of the position vector through the faces to other communities or images."""
    cdef const Corner* corner
    cdef const Plane* p
    cdef double total = 0
    cdef double x = tree.spheres[place].x, y = tree.spheres[place].y, z = tree.spheres[place].z
    cdef int64_t i, k, other, outer
    for i in range(PRISM_FACES):  # in 2D its ends remain, and are no part of a surface
        cell.planes[i].place = place
    for i in range(cell.corner_count):
        corner, outer = cell.corners + i, False
        for k in range(3):
            p = cell.planes + corner.face[k]
            if p.place < 0 or labels[p.place] != labels[place]:
                total += area_over_length(cell, corner, k) * (p.level + p.x * x + p.y * y + p.z * z)
                outer = True
        for k in range(3 * outer):
            other = cell.planes[corner.face[k]].place
            wanted[~other if other < 0 else other] = True
    return total
