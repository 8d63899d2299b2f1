"""Time steps of the discrete element method (Cundall and Strack, Geotechnique 29, 47, 1979).

The same code serves discs and spheres: Cython makes one version for each kind of Vector.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from .pointers cimport first_of
from .team cimport Team

cdef struct Planar:
    double x, y

cdef struct Spatial:
    double x, y, z

ctypedef fused Vector:
    Planar
    Spatial

cdef struct Rules:
    double time_step
    bint hertz
    double friction
    double shear_stiffness      # as a share of the normal stiffness
    double shear_damping        # as a share of the normal damping
    double gravity              # the acceleration towards the origin
    double drag                 # the rate at which a still background slows all motion

cdef struct Bodies:
    int64_t count
    double* position
    double* velocity
    double* spin                # one number for a disc, three for a sphere; the same for torque
    double* force
    double* torque
    const double* radius
    const double* mass
    const double* inertia
    const double* listed_at     # positions when the neighbours were listed

cdef struct Neighbours:
    int64_t count
    const int32_t* first
    const int32_t* second
    const double* stiffness
    const double* damping
    const double* shift         # from the second particle to its periodic image, or NULL
    double* stretch             # of the tangential spring
    double* normal_force


def advance(bodies, neighbours, Rules rules, int64_t steps, double leeway, Team team):
    """Take up to `steps` steps, and return how many. The arguments are as in generators/dem.py.

    It stops early once a particle has moved `leeway` since its neighbours were listed. Afterwards
    the force and torque arrays hold those of the last step, without drag.
    """
    cdef Bodies b = Bodies(
        len(bodies.radii), start(bodies.positions), start(bodies.velocities), start(bodies.spins),
        start(bodies.forces), start(bodies.torques), start(bodies.radii), start(bodies.masses),
        start(bodies.inertias), start(neighbours.listed_at),
    )
    cdef const int32_t[::1] first = neighbours.first, second = neighbours.second
    cdef Neighbours n = Neighbours(
        first.shape[0], first_of(first), first_of(second), start(neighbours.stiffness),
        start(neighbours.damping), NULL, start(neighbours.stretch), start(neighbours.normal_force),
    )
    if neighbours.shifts is not None:
        n.shift = start(neighbours.shifts)
    cdef bint flat = bodies.positions.shape[1] == 2
    cdef int64_t taken = 0
    cdef double furthest = 0
    with nogil:
        while taken < steps and furthest < leeway * leeway:
            if flat:
                furthest = step(<Planar*>b.position, b, n, rules)
            else:
                furthest = step(<Spatial*>b.position, b, n, rules)
            taken += 1
            team.check()
    return taken


cdef double* start(array) except? NULL:
    cdef double[::1] flat = array.reshape(-1, copy=False)
    return first_of[double](flat)


cdef double step(Vector* position, Bodies b, Neighbours n, Rules rules) noexcept nogil:
    """One leapfrog step. Return the furthest that any particle has strayed, squared."""
    cdef Vector* velocity = <Vector*>b.velocity
    cdef Vector* force = <Vector*>b.force
    cdef Vector moved
    cdef double pull, furthest = 0, kept = 1 / (1 + rules.drag * rules.time_step)
    cdef int64_t i, axis, axes = 1 if Vector is Planar else 3
    for i in range(b.count):
        # The pull fades within one radius of the centre, where it has no direction.
        pull = rules.gravity * b.mass[i] / max(sqrt(dot(position[i], position[i])), b.radius[i])
        force[i] = scaled(position[i], -pull)
    memset(b.torque, 0, axes * b.count * sizeof(double))
    add_contact_forces(position, b, n, rules)
    for i in range(b.count):
        velocity[i] = scaled(plus(velocity[i], force[i], rules.time_step / b.mass[i]), kept)
        position[i] = plus(position[i], velocity[i], rules.time_step)
        for axis in range(axes * i, axes * (i + 1)):
            b.spin[axis] = (b.spin[axis] + b.torque[axis] * rules.time_step / b.inertia[i]) * kept
        moved = plus(position[i], (<Vector*>b.listed_at)[i], -1)
        furthest = max(furthest, dot(moved, moved))
    return furthest


cdef inline void add_contact_forces(
    Vector* position, Bodies b, Neighbours n, Rules rules
) noexcept nogil:
    cdef Vector* velocity = <Vector*>b.velocity
    cdef Vector* force = <Vector*>b.force
    cdef Vector* stretch = <Vector*>n.stretch
    cdef Vector normal, relative, sliding, spring, shear, total
    cdef double distance, overlap, stiffness, damping, parting, pressing, arm_i, arm_j, limit, held
    cdef int64_t p
    cdef int32_t i, j
    for p in range(n.count):
        i, j = n.first[p], n.second[p]
        normal = plus(position[i], position[j], -1)
        if n.shift != NULL:
            normal = plus(normal, (<Vector*>n.shift)[p], -1)
        distance = sqrt(dot(normal, normal))
        overlap = b.radius[i] + b.radius[j] - distance
        if overlap <= 0 or distance == 0:
            stretch[p], n.normal_force[p] = scaled(normal, 0), 0
            continue
        normal = scaled(normal, 1 / distance)
        stiffness, damping = n.stiffness[p], n.damping[p]
        if rules.hertz:
            stiffness *= sqrt(overlap)
            damping *= sqrt(sqrt(overlap))
        relative = plus(velocity[i], velocity[j], -1)
        parting = dot(relative, normal)
        pressing = n.normal_force[p] = stiffness * overlap - damping * parting

        # Both arms end at one point, so that angular momentum is conserved exactly.
        arm_i, arm_j = b.radius[i] - overlap / 2, b.radius[j] - overlap / 2
        sliding = plus(relative, normal, -parting)
        sliding = plus(sliding, rolling(b.spin, i, j, arm_i, arm_j, normal), -1)
        spring = plus(stretch[p], normal, -dot(stretch[p], normal))  # it turns with the contact
        spring = plus(spring, sliding, rules.time_step)
        shear = scaled(spring, -rules.shear_stiffness * stiffness)
        shear = plus(shear, sliding, -rules.shear_damping * damping)
        limit = rules.friction * max(pressing, 0)
        if dot(shear, shear) > limit * limit:  # it slips, and the spring lets go of the excess
            held = limit / sqrt(dot(shear, shear))
            shear, spring = scaled(shear, held), scaled(spring, held)
        stretch[p] = spring

        total = plus(shear, normal, pressing)
        force[i] = plus(force[i], total, 1)
        force[j] = plus(force[j], total, -1)
        add_torques(b.torque, i, j, arm_i, arm_j, normal, shear)


cdef inline Vector rolling(
    const double* spin, int32_t i, int32_t j, double arm_i, double arm_j, Vector normal
) noexcept nogil:
    """(arm_i spin_i + arm_j spin_j) x normal"""
    cdef double rate
    if Vector is Planar:
        rate = arm_i * spin[i] + arm_j * spin[j]
        return Planar(-rate * normal.y, rate * normal.x)
    else:
        return cross(plus(scaled((<Spatial*>spin)[i], arm_i), (<Spatial*>spin)[j], arm_j), normal)


cdef inline void add_torques(
    double* torque, int32_t i, int32_t j, double arm_i, double arm_j, Vector normal, Vector shear
) noexcept nogil:
    cdef Spatial* torques = <Spatial*>torque
    cdef Spatial turning
    if Vector is Planar:
        turning.z = shear.x * normal.y - shear.y * normal.x
        torque[i] += arm_i * turning.z
        torque[j] += arm_j * turning.z
    else:
        turning = cross(shear, normal)
        torques[i], torques[j] = plus(torques[i], turning, arm_i), plus(torques[j], turning, arm_j)


cdef inline Vector plus(Vector a, Vector b, double times) noexcept nogil:
    a.x += times * b.x
    a.y += times * b.y
    if Vector is Spatial:
        a.z += times * b.z
    return a


cdef inline Vector scaled(Vector a, double times) noexcept nogil:
    a.x *= times
    a.y *= times
    if Vector is Spatial:
        a.z *= times
    return a


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    if Vector is Spatial:
        return a.x * b.x + a.y * b.y + a.z * b.z
    else:
        return a.x * b.x + a.y * b.y


cdef inline Spatial cross(Spatial a, Spatial b) noexcept nogil:
    return Spatial(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
