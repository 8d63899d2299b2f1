# Offer every node a move: downhill, or by Metropolis steps at a temperature.

cdef enum:
    NOISE_BITS = 10
    # A hub waits for the next sweep, or each of its neighbours' moves could cost its whole row.
    MOST_FOLLOW_UP_DEGREE = 64
    SAMPLED_ENTRIES = 1024
    FEWEST_SAMPLED_NODES = 32

cdef double[1 << NOISE_BITS] EXPONENTIAL_NOISE
cdef int quantile
for quantile in range(1 << NOISE_BITS):
    EXPONENTIAL_NOISE[quantile] = -log((quantile + 0.5) / (1 << NOISE_BITS))

cdef struct Annealing:
    double sweeps
    double hot          # the starting temperature, in units of a typical attraction

cdef struct Pair:
    double attraction   # the coupling, net of the pair cost
    double cost

cdef enum Manner:
    BLIND               # leave all margins at -INFINITY, which is cheaper when nearly all move
    SELECTIVE           # skip the nodes whose margins rule out a move
    FOLLOWING           # and go straight on to the neighbours of a node that moved

cdef struct Sweep:
    Search* search
    double temperature
    double drift        # how far community masses may have moved against a node since last time
    Manner manner
    uint64_t salt
    int width           # of the current seams, in blocks


cdef int64_t sweep_nodes(
    Search* search, Team team, double temperature, double drift, Manner manner
) except -1 nogil:
    """Offer every node a move and return how many moved."""
    cdef uint64_t salt = random_bits(&search.random) | 1
    cdef Sweep sweep = Sweep(search, temperature, drift, manner, salt, 1)
    cdef Block whole = holding(0, search.tier.count)
    search.sweep += 1
    if search.scattered:
        whole.last = search.tier.count
        visit_all(&sweep, &whole)
    else:
        share_sweep(&sweep, &whole, team)
    team.check()
    search.energy += whole.change
    search.drift += drift_of(&whole) - drift
    return whole.tally


cdef int share_sweep(Sweep* sweep, Block* whole, Team team) except -1 nogil:
    cdef Search* search = sweep.search
    cdef int b, seams
    team.share(sweep_block, sweep, search.blocks)
    for b in range(search.blocks):
        add_totals(whole, &search.block[b])
    # What blocks put off goes to ever wider seams, each laid across the ends of those before.
    while 4 * sweep.width <= search.blocks and whole.deferred >= search.schedule.shared_visits:
        seams = search.blocks // sweep.width - 1
        team.share(sweep_seam, sweep, seams)
        for b in range(seams):
            add_totals(whole, &search.seam[b])
        sweep.width *= 2
    # The nodes that are left go last, on one thread that holds every label.
    for b in range(search.blocks):
        visit_deferred(sweep, whole, &search.block[b])
    return 0


cdef inline void add_totals(Block* whole, const Block* part) noexcept nogil:
    whole.tally += part.tally
    whole.deferred += part.deferred
    whole.change += part.change
    whole.churn = max(whole.churn, part.churn)


cdef inline double drift_of(const Block* whole) noexcept nogil:
    return 2 * whole.churn  # a node's own community may have grown while a rival shrank


cdef inline double allowance(const Sweep* sweep, int32_t v) noexcept nogil:
    """What `v` may pay for a move in this sweep: the Metropolis rule, solved for the cost."""
    return sweep.temperature * EXPONENTIAL_NOISE[((v + 1) * sweep.salt) >> (64 - NOISE_BITS)]


cdef inline bint stays(const Search* search, int32_t v, double allowed) noexcept nogil:
    """Whether its margin shows that `v` will not move. A lone node never pays to join others."""
    if search.margin[v] >= allowed:
        return True
    return (search.margin[v] >= 0) & (search.ledger[search.tier.label[v]].size == 1)


cdef inline bint is_hub(const Tier* tier, int32_t v) noexcept nogil:
    return tier.stop[v] - tier.start[v] > MOST_FOLLOW_UP_DEGREE


cdef inline bint visit(
    const Sweep* sweep, Block* block, int32_t v, double allowed, FollowUps* follow_ups
) noexcept nogil:
    """Try to move `v`, then the neighbours that this unsettles, while they are in the cache."""
    cdef Search* search = sweep.search
    cdef const Tier* tier = search.tier
    cdef bint decided
    if sweep.manner == BLIND:
        decided = try_move(search, block, v, allowed, NULL)
        search.margin[v] = -INFINITY
        return decided
    follow_ups.count = 0
    if not try_move(search, block, v, allowed, follow_ups):
        return False
    while follow_ups.count and sweep.manner == FOLLOWING and not search.stop[0]:
        follow_ups.count -= 1
        v = follow_ups.node[follow_ups.count]
        if search.margin[v] < 0 and not is_hub(tier, v):
            try_move(search, block, v, 0, follow_ups)
    return True


cdef void sweep_block(void* context, int b) noexcept nogil:
    cdef const Sweep* sweep = <Sweep*>context
    visit_all(sweep, &sweep.search.block[b])


cdef void visit_all(const Sweep* sweep, Block* block) noexcept nogil:
    cdef Search* search = sweep.search
    cdef const Tier* tier = search.tier
    cdef FollowUps follow_ups
    cdef int32_t i, v
    cdef double allowed, decay = search.missing * sweep.drift
    block.deferred, block.tally, block.change, block.churn = 0, 0, 0, 0
    for i in range(block.first, block.last):
        v = search.order[i]
        if owns(block, tier.label[v]):
            if decay:
                search.margin[v] -= decay * tier.mass[v]
            allowed = allowance(sweep, v)
            if stays(search, v, allowed):
                continue
            if search.stop[0]:
                return
            if search.margin[v] == -INFINITY and sweep.manner != BLIND:
                if is_held(search, v, allowed):
                    continue
            if visit(sweep, block, v, allowed, &follow_ups):
                continue
        search.scratch.deferred[block.first + block.deferred] = v
        block.deferred += 1


cdef void sweep_seam(void* context, int s) noexcept nogil:
    """Hold the labels from the middle of one run of `width` blocks to the middle of the next."""
    cdef const Sweep* sweep = <Sweep*>context
    cdef Search* search = sweep.search
    cdef int b, low = (2 * s + 1) * sweep.width, high = low + 2 * sweep.width  # in half blocks
    cdef int32_t count = search.tier.count
    search.seam[s] = holding(
        share_of(count, low, 2 * search.blocks), share_of(count, high, 2 * search.blocks)
    )
    for b in range(low // 2, (high + 1) // 2):
        visit_deferred(sweep, &search.seam[s], &search.block[b])


cdef void visit_deferred(const Sweep* sweep, Block* holder, const Block* block) noexcept nogil:
    cdef Search* search = sweep.search
    cdef int32_t* deferred = search.scratch.deferred
    cdef FollowUps follow_ups
    cdef int32_t i, v
    for i in range(block.first, block.first + block.deferred):
        v = deferred[i]
        if v >= 0 and owns(holder, search.tier.label[v]) and not search.stop[0]:
            if visit(sweep, holder, v, allowance(sweep, v), &follow_ups):
                deferred[i] = -1
                holder.deferred -= 1


cdef int descend(Search* search, int sweeps, Team team, Manner manner=FOLLOWING) except -1 nogil:
    """Move nodes downhill for a few sweeps, heedless of changes far from them."""
    for _ in range(sweeps):
        if not sweep_nodes(search, team, 0, 0, manner):
            break
    return 0


cdef int64_t anneal(Search* search, Annealing annealing, Team team) except -1 nogil:
    """Sweep at falling temperatures, and return how many moves that made."""
    cdef int64_t i, moves = 0, sweeps = <int64_t>annealing.sweeps
    cdef double heat, hot = annealing.hot, cold = search.schedule.cold
    cdef double unit = typical_pair(search).attraction if sweeps else 0
    if search.scattered and search.blocks > 1 and has_long_rows(&search.schedule, search.tier):
        team.share(bound_block, search, search.blocks)
    for i in range(sweeps):
        heat = hot + (cold - hot) * (i + 0.5) / sweeps
        moves += sweep_nodes(search, team, unit * heat, 0, SELECTIVE)
    return moves


cdef inline int64_t sampling_stride(const Tier* tier) noexcept nogil:
    return min(tier.entries // SAMPLED_ENTRIES, tier.count // FEWEST_SAMPLED_NODES) + 1


cdef Pair typical_pair(const Search* search) noexcept nogil:
    """Return the means over the attractive pairs of a sample of the nodes."""
    cdef const Tier* tier = search.tier
    cdef double net, cost
    cdef int64_t e, pairs = 0, v = 0
    cdef Pair total = Pair(0, 0)
    cdef Pressure pressure
    while v < tier.count:
        pressure = pressure_of(search, <int32_t>v)
        for e in range(tier.start[v], tier.stop[v]):
            cost = node_repulsion(tier, pressure, tier.neighbour[e])
            net = tier.coupling[e * tier.step] - cost
            total.attraction += net * AS_DOUBLE[net > 0]
            total.cost += cost * AS_DOUBLE[net > 0]
            pairs += net > 0
        v += sampling_stride(tier)
    return Pair(total.attraction / max(pairs, 1), total.cost / max(pairs, 1))
