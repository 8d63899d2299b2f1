# Find the lowest partition of a handful of nodes, by dynamic programming over their subsets.
#
# A subset is worth keeping whole only if that beats every way to split it, and few are. Each one
# that is gets offered to the sets that it could complete.

cdef enum:
    MOST_EXHAUSTIVE_NODES = 16


cdef bint is_indivisible(const Tier* component, double missing) noexcept nogil:
    """Whether its weakest link is worth more than any split could save, so no search is needed."""
    cdef double mass = 0, weakest = INFINITY
    cdef int32_t v
    cdef int64_t e
    for v in range(component.count):
        if is_pinned(component, v):
            return False
        mass += component.mass[v] + fabs(skew_at(component.skew, v))
        for e in range(component.start[v], component.stop[v]):
            weakest = min(weakest, component.coupling[e * component.step])
    return weakest > missing * mass * mass / 4


cdef int weigh_every_partition(Search* search, Tier* tier, Memory memory) except -1 nogil:
    """Give `tier` the labels of least energy."""
    cdef int height = memory.height
    cdef int32_t i, j, top, count = tier.count
    cdef uint32_t group, rest, others, below, sets = 1 << count
    cdef double* whole = <double*>memory.take(2 * sets, sizeof(double))
    cdef double* lowest = whole + sets
    cdef uint16_t* last_group = <uint16_t*>memory.take(sets, sizeof(uint16_t))
    cdef int32_t[MOST_EXHAUSTIVE_NODES] node
    for i in range(count):  # in random order, so that seeds break ties in different ways
        j = random_below(&search.random, i + 1)
        node[i] = i
        node[i], node[j] = node[j], node[i]
    search.tier = tier
    weigh_subsets(search, node, whole)

    lowest[0] = 0
    for top in range(count):
        below = (1 << top) - 1
        for group in range(below + 1, 2 * below + 2):
            lowest[group] = INFINITY
        for group in range(below + 1, 2 * below + 2):
            if whole[group] >= lowest[group]:
                continue
            rest = others = below & ~group
            while True:
                if whole[group] + lowest[rest] < lowest[group | rest]:
                    lowest[group | rest] = whole[group] + lowest[rest]
                    last_group[group | rest] = <uint16_t>group
                if not rest:
                    break
                rest = (rest - 1) & others

    rest = sets - 1
    search.energy = lowest[rest]
    for top in range(count - 1, -1, -1):
        if rest >> top:
            group = last_group[rest]
            rest ^= group
            for i in range(top + 1):
                if group >> i & 1:
                    tier.label[node[i]] = node[top]
    return memory.release(height)


cdef void weigh_subsets(const Search* search, const int32_t* node, double* energy) noexcept nogil:
    """Find the energy of each subset as one community. Bit i of a subset stands for `node[i]`."""
    cdef const Tier* tier = search.tier
    cdef double[MOST_EXHAUSTIVE_NODES] pair
    cdef double* with_top
    cdef int32_t i, u, v, top
    cdef uint32_t rest
    cdef int64_t e
    energy[0] = 0
    for top in range(tier.count):
        v, with_top = node[top], energy + (1 << top)
        for u in range(tier.count):
            pair[u] = node_repulsion(tier, pressure_of(search, v), u)
            if is_pinned(tier, u) and is_pinned(tier, v):
                pair[u] = INFINITY
        for e in range(tier.start[v], tier.stop[v]):
            pair[tier.neighbour[e]] -= tier.coupling[e * tier.step]
        with_top[0] = 0
        for i in range(top):
            for rest in range(1 << i):
                with_top[(1 << i) + rest] = with_top[rest] + pair[node[i]]
        for rest in range(1 << top):
            with_top[rest] += energy[rest]
