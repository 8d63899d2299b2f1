# Move a single node, if that costs less than it is allowed to pay.
#
# Each node keeps a margin, a lower bound on what its cheapest move would cost. A sweep looks only
# at nodes whose margin is below what it is willing to pay, so the interior of a community costs one
# comparison a node. A move lowers its neighbours' margins by as much as it could matter to them.

cdef enum:
    MOST_FOLLOW_UPS = 256

# The least change in a neighbour's margin, as a multiple of their coupling J and of |J|, if it
# is in the community that a node left, in a third one, or in the one that it joined. An attractive
# J gives -2J, -J and +J; a repulsive one gives +|J|, -|J| and -2|J|.
cdef double[3] WITH_SIGN = [-1.5, 0, 1.5]
cdef double[3] WITH_SIZE = [0.5, 1, 0.5]

cdef struct FollowUps:
    int32_t count
    int32_t node[MOST_FOLLOW_UPS + 1]


cdef inline bint try_move(
    Search* search, Block* block, int32_t v, double allowed, FollowUps* follow_ups
) noexcept nogil:
    """Make the cheapest move of `v` if it costs less than `allowed`.

    Return False, with nothing changed, if deciding would need another block's communities.
    """
    cdef const Tier* tier = search.tier
    cdef Community* community = search.community
    cdef const int32_t* label = tier.label
    cdef const int32_t* neighbour = tier.neighbour
    cdef const double* couplings = tier.coupling
    cdef int64_t e, start = tier.start[v], stop = tier.stop[v], step = tier.step
    cdef int32_t c, own = label[v], target = -1
    cdef Pressure pressure = pressure_of(search, v)
    cdef double coupling, value, magnitude = 0, best = 0, stay, cost

    for e in range(start, stop):
        c = label[neighbour[e]]
        if not owns(block, c):
            while e > start:
                e -= 1
                community[label[neighbour[e]]].link = 0
            return False
        coupling = couplings[e * step]
        community[c].link += coupling
        magnitude += fabs(coupling)

    stay = community[own].link - own_repulsion(search, pressure, v)
    community[own].link = 0
    # A community met again has a link of 0 by then, which never beats standing alone. So no
    # list of those seen is needed, even where signed couplings cancel.
    for e in range(start, stop):
        c = label[neighbour[e]]
        value = community[c].link - repulsion(pressure, community[c].mass, search.skew, c)
        community[c].link = 0
        target = c if value > best else target
        best = value if value > best else best

    cost = stay - best
    search.margin[v] = cost
    if cost >= allowed:
        return True
    # A gain within rounding error is a tie, and taking ties could go on for ever.
    magnitude += pressure.mass * (search.total_mass if pressure.skew else community[own].mass)
    if (
        cost >= allowed - (stop - start + 8) * DBL_EPSILON * magnitude
        or (target < 0 and search.ledger[own].size == 1)
        or is_pinned(tier, v)
    ):
        search.margin[v] = max(cost, 0)
        return True
    if target < 0:
        target = unused_label(search, block, v)
        if target < 0:
            return False
    move(search, block, v, target, follow_ups)
    search.margin[v] = min(-cost, 0)
    block.change += cost
    return True


cdef inline int32_t unused_label(Search* search, Block* block, int32_t v) noexcept nogil:
    """Return a label of `block` that no node has, or -1."""
    if owns(block, v) and search.ledger[v].size == 0:
        return v
    for _ in range(block.span):
        if search.ledger[block.spare].size == 0:
            return block.spare
        block.spare = block.spare + 1 if owns(block, block.spare + 1) else block.low
    return -1


cdef inline void move(
    Search* search, Block* block, int32_t v, int32_t target, FollowUps* follow_ups
) noexcept nogil:
    cdef Tier* tier = search.tier
    cdef int32_t* label = tier.label
    cdef double* margin = search.margin
    cdef int32_t u, waiting, own = label[v]
    cdef int64_t e
    cdef int side
    cdef double coupling, before
    label[v] = target
    resize(search, block, own, -1, tier.mass[v], skew_at(tier.skew, v))
    resize(search, block, target, 1, tier.mass[v], skew_at(tier.skew, v))
    block.tally += 1
    if follow_ups == NULL:  # margins are not being kept
        return
    waiting = follow_ups.count
    for e in range(tier.start[v], tier.stop[v]):
        u, coupling = tier.neighbour[e], tier.coupling[e * tier.step]
        side = 1 + (label[u] == target) - (label[u] == own)
        before = margin[u]
        margin[u] = before + WITH_SIGN[side] * coupling - WITH_SIZE[side] * fabs(coupling)
        follow_ups.node[waiting] = u
        waiting += (before >= 0) & (margin[u] < 0) & (waiting < MOST_FOLLOW_UPS)
    follow_ups.count = waiting


cdef inline void resize(
    Search* search, Block* block, int32_t c, int32_t nodes, double mass, double skew
) noexcept nogil:
    cdef Ledger* ledger = &search.ledger[c]
    ledger.size += nodes
    # An emptied community starts again from exactly 0, whatever rounding had gathered.
    cdef double kept = 1 if nodes > 0 else AS_DOUBLE[ledger.size > 0]
    search.community[c].mass = (search.community[c].mass + (mass if nodes > 0 else -mass)) * kept
    if search.skew != NULL:
        search.skew[c] = (search.skew[c] + (skew if nodes > 0 else -skew)) * kept
    ledger.churn = ledger.churn * AS_DOUBLE[ledger.changed == search.sweep] + mass + fabs(skew)
    ledger.changed = search.sweep
    block.churn = max(block.churn, ledger.churn)
