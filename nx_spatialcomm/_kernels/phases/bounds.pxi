# Give a node a margin without finding its cheapest move, from the labels of its neighbours alone.

cdef enum:
    BUCKETS = 64

# What a link adds to the least margin, as a multiple of its coupling J and of |J|, if it leaves
# the community or stays inside.
cdef double[2] HOLD_WITH_SIGN = [-0.5, 1]
cdef double[2] HOLD_WITH_SIZE = [0.5, 0]


cdef inline bint is_held(Search* search, int32_t v, double allowed) noexcept nogil:
    """Whether `v` would stay even if all its attractive links outward led to one community.

    That takes a third as long to tell as its cheapest move, and is worth asking only in a
    community much larger than its row. If so, `v` gets that margin.
    """
    cdef const Tier* tier = search.tier
    cdef const int32_t* label = tier.label
    cdef int32_t own = label[v], inside = 0
    cdef int64_t e, start = tier.start[v], stop = tier.stop[v]
    cdef double coupling, margin = 0
    if search.ledger[own].size <= 2 * (stop - start):
        return False
    if tier.step:
        for e in range(start, stop):
            coupling, inside = tier.coupling[e], label[tier.neighbour[e]] == own
            margin += HOLD_WITH_SIGN[inside] * coupling - HOLD_WITH_SIZE[inside] * fabs(coupling)
    elif stop > start:
        for e in range(start, stop):
            inside += label[tier.neighbour[e]] == own
        margin = inside * tier.coupling[0] - (stop - start - inside) * max(tier.coupling[0], 0)
    margin -= own_repulsion(search, pressure_of(search, v), v)
    if margin >= allowed:
        search.margin[v] = margin
    return margin >= allowed


cdef void bound_block(void* context, int b) noexcept nogil:
    """Give long rows margins on every thread, where one alone would otherwise look at them all.

    Links that leave are added up in a few buckets by label, and no community has more than its
    bucket. So noise, which leads to many communities, counts for little.
    """
    cdef Search* search = <Search*>context
    cdef const Tier* tier = search.tier
    cdef const Block* block = &search.block[b]
    cdef double[BUCKETS] outward
    cdef double coupling, inward, most
    cdef int32_t v, c, own
    cdef int64_t e
    for v in range(block.low, block.low + block.span):
        own, inward, most = tier.label[v], 0, 0
        memset(outward, 0, sizeof(outward))
        for e in range(tier.start[v], tier.stop[v]):
            c, coupling = tier.label[tier.neighbour[e]], tier.coupling[e * tier.step]
            inward += coupling * AS_DOUBLE[c == own]
            outward[c & (BUCKETS - 1)] += (coupling + fabs(coupling)) / 2 * AS_DOUBLE[c != own]
        for c in range(BUCKETS):
            most = max(most, outward[c])
        search.margin[v] = inward - own_repulsion(search, pressure_of(search, v), v) - most
        if search.stop[0]:
            return
