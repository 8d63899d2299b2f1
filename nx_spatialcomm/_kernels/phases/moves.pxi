# Move single nodes: downhill, or by Metropolis steps at a temperature.
#
# Each node keeps a margin, a lower bound on what its cheapest move would cost. A sweep looks only
# at nodes whose margin is below what it is willing to pay, so the interior of a community costs one
# comparison a node. A move lowers its neighbours' margins by as much as it could matter to them.

cdef enum:
    NOISE_BITS = 10
    MOST_FOLLOW_UPS = 256
    # A hub waits for the next sweep, or each of its neighbours' moves could cost its whole row.
    MOST_FOLLOW_UP_DEGREE = 64

cdef double[1 << NOISE_BITS] EXPONENTIAL_NOISE
for quantile in range(1 << NOISE_BITS):
    EXPONENTIAL_NOISE[quantile] = -log((quantile + 0.5) / (1 << NOISE_BITS))

# The least change in a neighbour's margin, as a multiple of their coupling J and of |J|, if it
# is in the community that a node left, in a third one, or in the one that it joined. An attractive
# J gives -2J, -J and +J; a repulsive one gives +|J|, -|J| and -2|J|.
cdef double[3] WITH_SIGN = [-1.5, 0, 1.5]
cdef double[3] WITH_SIZE = [0.5, 1, 0.5]

cdef struct Sweep:
    Search* search
    double temperature
    double drift        # how far community masses may have moved against a node since last time
    bint follow_up      # whether to go straight on to the neighbours of a node that moved
    uint64_t salt

cdef struct FollowUps:
    int32_t count
    int32_t node[MOST_FOLLOW_UPS + 1]


cdef inline Block whole_block(const Search* search) noexcept nogil:
    cdef Block whole
    whole.low, whole.span, whole.spare = 0, search.level.count, 0
    whole.tally, whole.change, whole.churn = 0, 0, 0
    return whole


cdef inline double allowance(const Sweep* sweep, int32_t v) noexcept nogil:
    """What `v` may pay for a move in this sweep: the Metropolis rule, solved for the cost."""
    return sweep.temperature * EXPONENTIAL_NOISE[((v + 1) * sweep.salt) >> (64 - NOISE_BITS)]


cdef inline bint try_move(
    Search* search, Block* block, int32_t v, double allowed, FollowUps* follow_ups
) noexcept nogil:
    """Make the cheapest move of `v` if it costs less than `allowed`.

    Return False, with nothing changed, if deciding would need another block's communities.
    """
    cdef const Level* level = search.level
    cdef Community* community = search.community
    cdef const int32_t* label = level.label
    cdef const int32_t* neighbour = level.neighbour
    cdef const double* couplings = level.coupling
    cdef int64_t e, start = level.start[v], stop = level.stop[v], step = level.step
    cdef int32_t c, own = label[v], target = -1
    cdef double pressure = search.background * level.mass[v]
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

    stay = community[own].link - pressure * (community[own].mass - level.mass[v])
    community[own].link = 0
    # A community met again has a link of 0 by then, which never beats standing alone. So no
    # list of those seen is needed, even where signed couplings cancel.
    for e in range(start, stop):
        c = label[neighbour[e]]
        value = community[c].link - pressure * community[c].mass
        community[c].link = 0
        target = c if value > best else target
        best = value if value > best else best

    cost = stay - best
    search.margin[v] = cost
    if cost >= allowed:
        return True
    # A gain within rounding error is a tie, and taking ties could go on for ever.
    magnitude += pressure * community[own].mass
    if (
        cost >= allowed - (stop - start + 8) * DBL_EPSILON * magnitude
        or (target < 0 and search.ledger[own].size == 1)
        or is_pinned(level, v)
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
    cdef Level* level = search.level
    cdef int32_t* label = level.label
    cdef double* margin = search.margin
    cdef int32_t u, own = label[v], waiting = follow_ups.count
    cdef int64_t e
    cdef int side
    cdef double coupling, before
    label[v] = target
    resize(search, block, own, -1, level.mass[v])
    resize(search, block, target, 1, level.mass[v])
    block.tally += 1
    for e in range(level.start[v], level.stop[v]):
        u, coupling = level.neighbour[e], level.coupling[e * level.step]
        side = 1 + (label[u] == target) - (label[u] == own)
        before = margin[u]
        margin[u] = before + WITH_SIGN[side] * coupling - WITH_SIZE[side] * fabs(coupling)
        follow_ups.node[waiting] = u
        waiting += (before >= 0) & (margin[u] < 0) & (waiting < MOST_FOLLOW_UPS)
    follow_ups.count = waiting


cdef inline void resize(
    Search* search, Block* block, int32_t c, int32_t nodes, double mass
) noexcept nogil:
    cdef Ledger* ledger = &search.ledger[c]
    ledger.size += nodes
    # An emptied community starts again from exactly 0, whatever rounding had gathered.
    search.community[c].mass += mass if nodes > 0 else -mass
    search.community[c].mass *= ledger.size > 0
    ledger.churn = ledger.churn * (ledger.changed == search.sweep) + mass
    ledger.changed = search.sweep
    block.churn = max(block.churn, ledger.churn)


cdef inline bint visit(
    const Sweep* sweep, Block* block, int32_t v, double allowed, FollowUps* follow_ups
) noexcept nogil:
    """Try to move `v`, then the neighbours that this unsettles, while they are in the cache."""
    cdef Search* search = sweep.search
    cdef const Level* level = search.level
    follow_ups.count = 0
    if not try_move(search, block, v, allowed, follow_ups):
        return False
    while follow_ups.count and sweep.follow_up and not search.stop[0]:
        follow_ups.count -= 1
        v = follow_ups.node[follow_ups.count]
        if search.margin[v] < 0 and level.stop[v] - level.start[v] <= MOST_FOLLOW_UP_DEGREE:
            try_move(search, block, v, 0, follow_ups)
    return True


cdef void sweep_block(void* context, int b) noexcept nogil:
    cdef const Sweep* sweep = <Sweep*>context
    cdef Search* search = sweep.search
    cdef const Level* level = search.level
    cdef Block* block = &search.block[b]
    cdef FollowUps follow_ups
    cdef int32_t i, v
    cdef double allowed, decay = search.background * sweep.drift
    for i in range(block.first, block.last):
        v = search.order[i]
        if owns(block, level.label[v]):
            if decay:
                search.margin[v] -= decay * level.mass[v]
            allowed = allowance(sweep, v)
            if search.margin[v] >= allowed:
                continue
            if search.stop[0]:
                return
            if visit(sweep, block, v, allowed, &follow_ups):
                continue
        search.scratch[block.first + block.deferred] = v
        block.deferred += 1


cdef void sweep_seam(void* context, int b) noexcept nogil:
    """Visit what blocks b and b + 1 deferred, holding the halves of their labels that meet."""
    cdef const Sweep* sweep = <Sweep*>context
    cdef Search* search = sweep.search
    cdef Block* seam = &search.seam[b]
    cdef const Block* block = &search.block[b]
    seam.low = seam.spare = block[0].low + block[0].span // 2
    seam.span = block[1].low + block[1].span // 2 - seam.low
    seam.tally, seam.change, seam.churn = 0, 0, 0
    visit_deferred(sweep, seam, block)
    visit_deferred(sweep, seam, block + 1)


cdef void visit_deferred(const Sweep* sweep, Block* holder, const Block* block) noexcept nogil:
    cdef Search* search = sweep.search
    cdef FollowUps follow_ups
    cdef int32_t i, v
    for i in range(block.first, block.first + block.deferred):
        v = search.scratch[i]
        if v >= 0 and owns(holder, search.level.label[v]) and not search.stop[0]:
            if visit(sweep, holder, v, allowance(sweep, v), &follow_ups):
                search.scratch[i] = -1


cdef inline void add_totals(Block* whole, const Block* part) noexcept nogil:
    whole.tally += part.tally
    whole.change += part.change
    whole.churn = max(whole.churn, part.churn)


cdef int64_t sweep_nodes(
    Search* search, Team team, double temperature, double drift, bint follow_up
) except -1 nogil:
    """Offer every node a move and return how many moved."""
    cdef Sweep sweep = Sweep(search, temperature, drift, follow_up, random_bits(&search.random) | 1)
    cdef Block whole = whole_block(search)
    cdef Block* block
    cdef int b
    search.sweep += 1
    for b in range(search.blocks):
        block = &search.block[b]
        block.deferred, block.tally, block.change, block.churn = 0, 0, 0, 0
    team.share(sweep_block, &sweep, search.blocks)
    if search.blocks > 2:
        team.share(sweep_seam, &sweep, search.blocks - 1)
        for b in range(search.blocks - 1):
            add_totals(&whole, &search.seam[b])
    # The nodes that are left go last, on one thread that holds every label.
    for b in range(search.blocks):
        visit_deferred(&sweep, &whole, &search.block[b])
        add_totals(&whole, &search.block[b])
    team.check()
    search.energy += whole.change
    # A node's own community may have grown while a rival shrank.
    search.drift += 2 * whole.churn - drift
    return whole.tally


cdef int descend(Search* search, int sweeps, Team team, bint follow_up=True) except -1 nogil:
    """Move nodes downhill for a few sweeps, heedless of changes far from them."""
    for _ in range(sweeps):
        if not sweep_nodes(search, team, 0, 0, follow_up):
            break
    return 0


cdef bint descend_fully(Search* search, double most_decay, Team team) except -1 nogil:
    """Move nodes until a sweep moves none. Return whether that proves that none can move.

    A community's mass matters even to nodes far from those that moved. Lowering every margin by
    the most that it can have mattered is cheap where communities are large. Past `most_decay` it
    would mean looking at every node, so it is left to the caller to find those affected.
    """
    cdef double mean_pressure = search.background * search.total_mass / search.level.count
    cdef bint proved = True
    while True:
        if search.drift * mean_pressure > most_decay:
            search.drift, proved = 0, False
        if not sweep_nodes(search, team, 0, search.drift, True):
            return proved


cdef int anneal(Search* search, int64_t sweeps, double hot, double cold, Team team) except -1 nogil:
    """Cool from `hot` to `cold`, in units of the level's typical attraction."""
    cdef double unit = typical_attraction(search)
    cdef int64_t i
    for i in range(sweeps):
        sweep_nodes(search, team, unit * (hot + (cold - hot) * (i + 0.5) / sweeps), 0, False)
    return 0


cdef double typical_attraction(const Search* search) noexcept nogil:
    """Return the mean net coupling of attractive pairs, over a sample of the nodes."""
    cdef const Level* level = search.level
    cdef double net, total = 0
    cdef int64_t e, pairs = 0, v = 0
    while v < level.count:
        for e in range(level.start[v], level.stop[v]):
            net = level.coupling[e * level.step] - (
                search.background * level.mass[v] * level.mass[level.neighbour[e]]
            )
            total += max(net, 0)
            pairs += net > 0
        v += level.count // 256 + 1
    return total / max(pairs, 1)
