# One tier of the hierarchy of ever coarser graphs, and the state of the search on it.
#
# docs/architecture.md states what margins, drift and blocks guarantee.

cdef enum:
    CACHED_NODES = 1 << 18  # whose labels fill a core's own cache

cdef double[2] AS_DOUBLE = [0, 1]   # a compiler would branch to convert a comparison

cdef struct Tier:
    int32_t count
    int64_t entries
    int64_t* start      # row v is start[v] to stop[v]; contraction leaves gaps between rows
    int64_t* stop
    int32_t* neighbour
    double* coupling
    int64_t step        # between couplings: 0 where all share one value
    double* mass
    double* skew        # or NULL, if the pair cost has no direction
    uint8_t* pinned     # nodes that never move, or NULL
    int32_t* label

cdef struct Community:
    double link         # the coupling of the node at hand to this community, else 0
    double mass

cdef struct Ledger:
    double churn        # the mass that came or went in the sweep `changed`
    int32_t changed
    int32_t size

cdef struct Block:
    int32_t low, span   # its labels
    int32_t first, last  # its part of `order`
    int32_t spare       # where to look for an unused label
    int32_t deferred    # how many of its nodes this sweep has put off
    int64_t tally       # what the last shared loop counted here
    double change, churn
    char padding[128]   # keeps two threads off one cache line

cdef union Scratch:     # one array, which each step may use under a name of its own
    int32_t* first_node  # of each label that the caller gave
    int32_t* deck       # a copy of `order`, to deal from
    int32_t* deferred   # the nodes that a block could not decide alone
    int32_t* representative   # a member of each community, which names it on the next tier
    int32_t* following  # the next node of the piece being inspected
    int32_t* watched    # the nodes along borders that still move
    int32_t* place      # of each label in the heat bath's roster

cdef struct Schedule:   # explained in potts/schedule.py
    int forming_sweeps, scarcest_moves, scarcest_merges, quench_sweeps, draft_sweeps
    int shared_entries, shared_tier_entries, block_entries, shared_visits, long_row
    int exhaustive_nodes, restart_nodes, small_nodes, most_small_components, patient_sweeps
    double sweeps, hot, cold, coarse_bonus, sweeps_per_effort, split_pressure, round_sweeps
    double first_round_heat, last_round_heat, closing_cycles_per_effort, most_decay
    double forming_pressure, most_forming_pressure, final_sweeps, easing, restless_share
    double widest_front, narrowest_front, hub_variance, irregular_hot
    double scarcest_hot_moves, faint_mixing

cdef struct Search:
    Tier* tier
    Schedule schedule
    double missing
    double total_mass
    bint scattered      # whether links reach so far that blocks could decide nothing alone
    bint irregular      # whether the graph is scattered, or has hubs
    uint64_t random
    volatile int* stop
    double energy       # the sum of every predicted change
    double drift        # how far masses may have shifted against a node, unknown to its margin
    int32_t sweep
    int blocks, most_blocks
    Block* block
    Block* seam
    int32_t* places     # where in `order` each range of nodes writes those of each block
    # Work space as long as the finest tier, which every tier reuses.
    Community* community
    double* skew        # of each community, or NULL
    Ledger* ledger
    double* margin      # no move of this node costs less
    int32_t* order      # nodes, grouped by the block of their label
    Scratch scratch

cdef struct Pressure:   # a mass and a skew, times the pair cost
    double mass, skew


cdef int allocate_search(Search* search, const Tier* finest, Memory memory) except -1 nogil:
    cdef int32_t count = finest.count
    cdef int blocks = most_blocks(&search.schedule, finest)
    if search.scattered:  # one thread sweeps it, and many blocks would only spread out its memory
        blocks = max(blocks // 8, 1 + (finest.entries >= 2 * search.schedule.block_entries))
    search.most_blocks = blocks
    search.block = <Block*>memory.take(blocks, sizeof(Block))
    search.seam = <Block*>memory.take(blocks, sizeof(Block))
    search.places = <int32_t*>memory.take(blocks * blocks, sizeof(int32_t))
    search.community = <Community*>memory.take(count, sizeof(Community))
    search.skew = NULL if finest.skew == NULL else <double*>memory.take(count, sizeof(double))
    search.ledger = <Ledger*>memory.take(count, sizeof(Ledger))
    search.margin = <double*>memory.take(count, sizeof(double))
    search.order = <int32_t*>memory.take(count, sizeof(int32_t))
    search.scratch.deck = <int32_t*>memory.take(count, sizeof(int32_t))
    return 0


cdef inline bint has_long_rows(const Schedule* schedule, const Tier* tier) noexcept nogil:
    return tier.entries >= <int64_t>schedule.long_row * tier.count


cdef inline bint is_pinned(const Tier* tier, int32_t v) noexcept nogil:
    return tier.pinned != NULL and tier.pinned[v]


cdef inline void fetch_row(
    const Search* search, const Tier* tier, int32_t v, const int32_t* values
) noexcept nogil:
    """Bring the values of a row's nodes into the cache, where they are likely to be far apart.

    In a loop that does nothing else, the misses overlap.
    """
    cdef volatile int32_t fetched
    cdef int32_t bits = 0
    cdef int64_t e
    if search.scattered and tier.count > CACHED_NODES:
        for e in range(tier.start[v], tier.stop[v]):
            bits |= values[tier.neighbour[e]]
        fetched = bits  # no-cython-lint


cdef inline double skew_at(const double* skews, int32_t i) noexcept nogil:
    return 0 if skews == NULL else skews[i]


cdef inline Pressure pressure_of(const Search* search, int32_t v) noexcept nogil:
    cdef const Tier* tier = search.tier
    return Pressure(search.missing * tier.mass[v], search.missing * skew_at(tier.skew, v))


cdef inline double repulsion(
    Pressure pressure, double mass, const double* skews, int32_t i
) noexcept nogil:
    """What the pair cost charges for joining this mass, whose skew is `skews[i]`."""
    if pressure.skew == 0:
        return pressure.mass * mass
    return max(pressure.mass * mass - pressure.skew * skews[i], 0)  # below 0 only by rounding


cdef inline double node_repulsion(const Tier* tier, Pressure pressure, int32_t u) noexcept nogil:
    return repulsion(pressure, tier.mass[u], tier.skew, u)


cdef inline double community_repulsion(
    const Search* search, Pressure pressure, int32_t c
) noexcept nogil:
    return repulsion(pressure, search.community[c].mass, search.skew, c)


cdef inline double own_repulsion(const Search* search, Pressure pressure, int32_t v) noexcept nogil:
    """What the pair cost charges `v`, whose pressure this is, for the rest of its community."""
    cdef const Tier* tier = search.tier
    return community_repulsion(search, pressure, tier.label[v]) - node_repulsion(tier, pressure, v)


cdef inline void add_node(Search* search, int32_t c, int32_t v, int sign) noexcept nogil:
    """Count `v` into the mass, skew and size of community or cluster `c`, or out of them."""
    search.community[c].mass += sign * search.tier.mass[v]
    search.ledger[c].size += sign
    if search.skew != NULL:
        search.skew[c] += sign * search.tier.skew[v]


cdef void clear_communities(Search* search, const Block* block) noexcept nogil:
    memset(search.community + block.low, 0, block.span * sizeof(Community))
    memset(search.ledger + block.low, 0, block.span * sizeof(Ledger))
    if search.skew != NULL:
        memset(search.skew + block.low, 0, block.span * sizeof(double))


cdef int enter(Search* search, Tier* tier, Team team) except -1 nogil:
    """Start to work on `tier`, with the labels that it has."""
    search.tier, search.drift = tier, 0
    lay_out_blocks(search)
    group_nodes(search, tier.label, team)
    team.share(weigh_block, search, search.blocks)
    search.total_mass = blocks_change(search)
    return 0


cdef void weigh_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef int32_t i, v
    cdef double mass = 0
    clear_communities(search, block)
    for v in range(block.low, block.low + block.span):
        search.margin[v] = -INFINITY
    for i in range(block.first, block.last):
        v = search.order[i]
        add_node(search, search.tier.label[v], v, 1)
        mass += search.tier.mass[v]
    block.change = mass


cdef double count_energy(Search* search, Team team) except? -1 nogil:
    """Return the energy of the current labels, counted from that of all singletons."""
    team.share(energy_block, search, search.blocks)
    return blocks_change(search) / 2


cdef void energy_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef const Tier* tier = search.tier
    cdef Block* block = &search.block[b]
    cdef const int32_t* label = tier.label
    cdef double twice = 0
    cdef int32_t v, own
    cdef int64_t e
    for v in range(block.low, block.low + block.span):
        own = label[v]
        if search.ledger[own].size > 1 and not search.stop[0]:
            twice += own_repulsion(search, pressure_of(search, v), v)
            for e in range(tier.start[v], tier.stop[v]):
                twice -= tier.coupling[e * tier.step] * AS_DOUBLE[label[tier.neighbour[e]] == own]
    block.change = twice


cdef int scale_missing(Search* search, double missing, Team team) except -1 nogil:
    """Change a pair cost that is above 0, and the energy with it."""
    if missing == search.missing:
        return 0
    team.share(repulsion_block, search, search.blocks)
    search.energy += (missing / search.missing - 1) * blocks_change(search) / 2
    search.missing = missing
    return 0


cdef void repulsion_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef double twice = 0
    cdef int32_t v
    for v in range(block.low, block.low + block.span):
        twice += own_repulsion(search, pressure_of(search, v), v)
    block.change = twice
