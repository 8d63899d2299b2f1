"""Time steps of the discrete element method (Cundall and Strack, Geotechnique 29, 47, 1979).

The same code serves discs and spheres. Whatever lies in a contact's plane, such as its sliding, is
held as its cross product with the normal. That is an axial vector, as spins and torques are, and so
for discs it is one number.

Contacts are taken a batch at a time, to gather, compute and scatter. The loops that compute have
no branch, so that the compiler can vectorise them.
"""

from libc.math cimport copysign, fabs, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from .pointers cimport first_of
from .team cimport Team

cdef enum:
    BATCH = 200  # its columns fit the first cache

cdef double TINY = 1e-300  # keeps 0 / 0 from being NaN

cdef struct Scalar:
    double z

cdef struct Planar:
    double x, y

cdef struct Spatial:
    double x, y, z

ctypedef fused Vector:
    Planar
    Spatial

ctypedef fused Axial:
    Scalar
    Spatial

ctypedef fused Any:
    Scalar
    Planar
    Spatial

# A vector for each contact of a batch, laid out for SIMD.
cdef struct Column:
    double[BATCH] x, y, z

# Contacts from `begin` on. `velocity` is relative, and `spin` is what the two spins add to sliding.
cdef struct Batch:
    int64_t begin, count
    Column normal, velocity, spin, force, shear
    double[BATCH] overlap, first_arm, second_arm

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
    double* spin
    double* force
    double* torque
    const double* radius
    const double* weight
    const double* kick          # the time step over the mass
    const double* twist         # and over the moment of inertia
    const double* listed_at     # positions when the neighbours were listed

cdef struct Neighbours:
    int64_t count
    const int64_t* first
    const int64_t* second
    const double* stiffness
    const double* damping
    const double* shift         # from the second particle to its periodic image, or NULL
    double* stretch             # of the tangential spring, times `shear_stiffness`
    double* normal_force


def advance(bodies, neighbours, Rules rules, int64_t steps, double leeway, Team team):
    """Take up to `steps` steps, and return how many. The arguments are those of generators/dem.py.

    It stops early once a particle has moved `leeway` since its neighbours were listed. Afterwards
    the force and torque arrays hold those of the last step, without drag.
    """
    kicks, twists = rules.time_step / bodies.masses, rules.time_step / bodies.inertias
    weights = rules.gravity * bodies.masses
    cdef Bodies b = Bodies(
        len(bodies.radii), start(bodies.positions), start(bodies.velocities), start(bodies.spins),
        start(bodies.forces), start(bodies.torques), start(bodies.radii), start(weights),
        start(kicks), start(twists), start(neighbours.listed_at),
    )
    cdef const int64_t[::1] first = neighbours.first, second = neighbours.second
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
                furthest = step(<Planar*>b.position, <Scalar*>b.spin, b, n, rules)
            else:
                furthest = step(<Spatial*>b.position, <Spatial*>b.spin, b, n, rules)
            taken += 1
            team.check()
    return taken


cdef double* start(array) except? NULL:
    cdef double[::1] flat = array.reshape(-1, copy=False)
    return first_of[double](flat)


cdef double step(Vector* position, Axial* spin, Bodies b, Neighbours n, Rules rules) noexcept nogil:
    """One leapfrog step. Return the furthest that any particle has strayed, squared."""
    cdef Batch batch
    cdef double pull
    cdef int64_t i
    for i in range(b.count):
        # The pull fades within one radius of the centre, where it has no direction.
        pull = b.weight[i] / larger(sqrt(dot(position[i], position[i])), b.radius[i])
        (<Vector*>b.force)[i] = scaled(position[i], -pull)
    memset(b.torque, 0, b.count * sizeof(Axial))
    batch.begin = 0
    while batch.begin < n.count:
        batch.count = min(n.count - batch.begin, BATCH)
        if n.shift == NULL:  # two calls, so that each is compiled without the test
            gather(&batch, position, spin, b, n, False)
        else:
            gather(&batch, position, spin, b, n, True)
        apply_law(&batch, position, <Axial*>n.stretch + batch.begin, n, rules)
        scatter(&batch, <Vector*>b.force, <Axial*>b.torque, n)
        batch.begin += BATCH
    return move(position, spin, b, rules)


cdef inline void gather(
    Batch* batch, Vector* position, Axial* spin, Bodies b, Neighbours n, bint periodic
) noexcept nogil:
    cdef Vector* velocity = <Vector*>b.velocity
    cdef Vector apart
    cdef double distance, overlap, arm_i, arm_j
    cdef int64_t begin = batch.begin, p, i, j
    for p in range(batch.count):
        i, j = n.first[begin + p], n.second[begin + p]
        apart = plus(position[i], position[j], -1)
        if periodic:
            apart = plus(apart, (<Vector*>n.shift)[begin + p], -1)
        distance = sqrt(dot(apart, apart) + TINY)
        overlap = b.radius[i] + b.radius[j] - distance
        # Both arms end at one point, so that angular momentum is conserved exactly.
        arm_i = b.radius[i] - overlap / 2
        arm_j = distance - arm_i
        put(&batch.velocity, p, plus(velocity[i], velocity[j], -1))
        put(&batch.spin, p, plus(scaled(spin[i], -arm_i), spin[j], -arm_j))
        put(&batch.normal, p, scaled(apart, 1 / distance))
        batch.overlap[p], batch.first_arm[p], batch.second_arm[p] = overlap, arm_i, arm_j


cdef inline void apply_law(
    Batch* batch, Vector* _position, Axial* stretch, Neighbours n, Rules rules
) noexcept nogil:
    """Turn the motion at each contact into forces. `_position` only gives the kind of Vector."""
    cdef const double* stiffness = n.stiffness + batch.begin
    cdef const double* damping = n.damping + batch.begin
    cdef double* normal_force = n.normal_force + batch.begin
    cdef double[BATCH] hertz_stiffness, hertz_damping
    cdef Vector normal, velocity
    cdef Axial sliding, spring, shear
    cdef double pressing, limit, held, winding = rules.shear_stiffness * rules.time_step
    cdef int64_t p
    if rules.hertz:
        for p in range(batch.count):
            hertz_stiffness[p] = stiffness[p] * sqrt(fabs(batch.overlap[p]))
            hertz_damping[p] = damping[p] * sqrt(sqrt(fabs(batch.overlap[p])))
        stiffness, damping = hertz_stiffness, hertz_damping
    for p in range(batch.count):
        get(&batch.normal, p, &normal)
        get(&batch.velocity, p, &velocity)
        get(&batch.spin, p, &sliding)
        pressing = stiffness[p] * batch.overlap[p] - damping[p] * dot(velocity, normal)
        pressing *= 0.5 + copysign(0.5, batch.overlap[p])  # nothing, if they do not touch
        sliding = plus_cross(in_plane(sliding, normal), normal, velocity)
        spring = plus(in_plane(stretch[p], normal), sliding, winding)
        shear = plus(scaled(spring, stiffness[p]), sliding, rules.shear_damping * damping[p])
        # Past Coulomb's limit it slips, and the spring lets go of the excess.
        limit = rules.friction / 2 * (pressing + fabs(pressing))
        held = limit / larger(length(shear) + TINY, limit)
        shear, stretch[p], normal_force[p] = scaled(shear, held), scaled(spring, held), pressing
        put(&batch.force, p, plus_turned(scaled(normal, pressing), normal, shear))
        put(&batch.shear, p, shear)


cdef inline void scatter(Batch* batch, Vector* force, Axial* torque, Neighbours n) noexcept nogil:
    cdef Vector total
    cdef Axial shear
    cdef int64_t p, i, j
    for p in range(batch.count):
        i, j = n.first[batch.begin + p], n.second[batch.begin + p]
        get(&batch.force, p, &total)
        get(&batch.shear, p, &shear)
        force[i] = plus(force[i], total, 1)
        force[j] = plus(force[j], total, -1)
        torque[i] = plus(torque[i], shear, batch.first_arm[p])
        torque[j] = plus(torque[j], shear, batch.second_arm[p])


cdef inline double move(Vector* position, Axial* spin, Bodies b, Rules rules) noexcept nogil:
    cdef Vector* velocity = <Vector*>b.velocity
    cdef Vector* force = <Vector*>b.force
    cdef Vector moved, place, speed
    cdef double furthest = 0, dt = rules.time_step, kept = 1 / (1 + rules.drag * dt)
    cdef int64_t i
    for i in range(b.count):
        speed = velocity[i] = scaled(plus(velocity[i], force[i], b.kick[i]), kept)
        place = position[i] = plus(position[i], speed, dt)
        spin[i] = scaled(plus(spin[i], (<Axial*>b.torque)[i], b.twist[i]), kept)
        moved = plus(place, (<Vector*>b.listed_at)[i], -1)
        furthest = larger(dot(moved, moved), furthest)
    return furthest


cdef inline void put(Column* column, int64_t p, Any a) noexcept nogil:
    if Any is not Scalar:
        column.x[p], column.y[p] = a.x, a.y
    if Any is not Planar:
        column.z[p] = a.z


cdef inline void get(const Column* column, int64_t p, Any* a) noexcept nogil:
    if Any is not Scalar:
        a.x, a.y = column.x[p], column.y[p]
    if Any is not Planar:
        a.z = column.z[p]


cdef inline Axial in_plane(Axial a, Vector normal) noexcept nogil:
    """Return the part of `a` in a contact's plane, so that a spring turns with its contact."""
    if Axial is Spatial and Vector is Spatial:
        return plus(a, normal, -dot(a, normal))
    else:
        return a


cdef inline Axial plus_cross(Axial total, Vector a, Vector b) noexcept nogil:
    """total + a × b"""
    total.z += a.x * b.y - a.y * b.x
    if Axial is Spatial and Vector is Spatial:
        total.x += a.y * b.z - a.z * b.y
        total.y += a.z * b.x - a.x * b.z
    return total


cdef inline Vector plus_turned(Vector total, Vector a, Axial b) noexcept nogil:
    """total + a × b, for an axial b"""
    if Axial is Spatial and Vector is Spatial:
        return plus_cross(total, a, b)
    else:
        total.x += a.y * b.z
        total.y -= a.x * b.z
        return total


cdef inline Any plus(Any a, Any b, double times) noexcept nogil:
    if Any is not Scalar:
        a.x += times * b.x
        a.y += times * b.y
    if Any is not Planar:
        a.z += times * b.z
    return a


cdef inline Any scaled(Any a, double times) noexcept nogil:
    if Any is not Scalar:
        a.x *= times
        a.y *= times
    if Any is not Planar:
        a.z *= times
    return a


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    if Vector is Spatial:
        return a.x * b.x + a.y * b.y + a.z * b.z
    else:
        return a.x * b.x + a.y * b.y


cdef inline double length(Axial a) noexcept nogil:
    if Axial is Spatial:
        return sqrt(dot(a, a))
    else:
        return fabs(a.z)


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b
