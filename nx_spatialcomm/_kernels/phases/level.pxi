# One level of the hierarchy, and the state of the search on it.
#
# A community's label is the number of a node, so labels are as local in memory as nodes are. Labels
# are split into a few ranges, called blocks, whose number depends on the graph alone. A thread
# changes only the communities of the block that it holds, so the result does not depend on how many
# threads there are.

cdef struct Level:
    int32_t count
    int64_t entries
    int64_t* start      # row v is start[v] to stop[v]; contraction leaves gaps between rows
    int64_t* stop
    int32_t* neighbour
    double* coupling
    int64_t step        # between couplings: 0 where all share one value
    double* mass
    uint8_t* pinned     # nodes that never move, or NULL
    int32_t* label

cdef struct Community:
    double link         # scratch: the coupling of the node at hand to this community, else 0
    double mass

cdef struct Ledger:
    double churn        # the mass that came or went in the sweep `changed`
    int32_t changed
    int32_t size

cdef struct Block:
    int32_t low, span   # its labels
    int32_t first, last  # its part of `order`
    int32_t spare       # where to look for an unused label
    int32_t deferred
    int64_t tally       # what the last shared loop counted here
    double change, churn
    char padding[128]   # keeps two threads off one cache line

cdef struct Search:
    Level* level
    double background, total_mass
    uint64_t random
    volatile int* stop
    double energy       # the sum of every predicted change
    double drift        # how far masses may have shifted against a node, unknown to its margin
    int32_t sweep
    int blocks
    Block block[MOST_BLOCKS]
    Block seam[MOST_BLOCKS]  # from the middle of each block to that of the next
    # Work space as long as the finest level, which every level reuses.
    Community* community
    Ledger* ledger
    double* margin      # no move of this node costs less
    int32_t* order      # nodes, grouped by the block of their label
    int32_t* scratch

cdef enum:
    SHUFFLE_WINDOW = 32768
    HANDS = 8


cdef int start_search(
    Search* search, const Level* finest, double background, uint64_t seed, Memory memory, Team team
) except -1 nogil:
    cdef int32_t v, count = finest.count
    search.background, search.random, search.stop = background, seed, team.stop
    search.energy, search.sweep, search.total_mass = 0, 0, 0
    for v in range(count):
        search.total_mass += finest.mass[v]
    search.community = <Community*>memory.take(count, sizeof(Community))
    search.ledger = <Ledger*>memory.take(count, sizeof(Ledger))
    search.margin = <double*>memory.take(count, sizeof(double))
    search.order = <int32_t*>memory.take(count, sizeof(int32_t))
    search.scratch = <int32_t*>memory.take(count, sizeof(int32_t))
    return 0


cdef inline int block_count(const Level* level) noexcept nogil:
    """More blocks feed more cores, but what lies between them is left to one."""
    cdef int blocks = 1
    cdef int64_t size = level.entries >> 16
    while size and blocks < MOST_BLOCKS:
        blocks, size = 2 * blocks, size >> 4
    return blocks


cdef inline int32_t share_of(int32_t count, int block, int blocks) noexcept nogil:
    """Where `block` starts when `count` items are split evenly."""
    return <int32_t>((<int64_t>count * block + blocks - 1) // blocks)


cdef inline bint owns(const Block* block, int32_t label) noexcept nogil:
    return <uint32_t>(label - block.low) < <uint32_t>block.span


cdef inline int64_t blocks_total(const Search* search) noexcept nogil:
    cdef int64_t total = 0
    for b in range(search.blocks):
        total += search.block[b].tally
    return total


cdef inline bint is_pinned(const Level* level, int32_t v) noexcept nogil:
    return level.pinned != NULL and level.pinned[v]


cdef int enter(Search* search, Level* level, Team team) except -1 nogil:
    """Start to work on `level`, whose labels may be any numbers below its node count."""
    cdef int32_t v, c, count = level.count
    cdef int32_t* renamed = search.scratch
    cdef int32_t* label = level.label
    cdef int b, blocks = block_count(level)
    cdef int32_t[MOST_BLOCKS + 1] cursor
    search.level, search.blocks, search.drift = level, blocks, 0
    for b in range(blocks):
        search.block[b].low = search.block[b].spare = share_of(count, b, blocks)
        search.block[b].span = share_of(count, b + 1, blocks) - search.block[b].low
    team.share(clear_block, search, blocks)

    for v in range(count - 1, -1, -1):
        renamed[label[v]] = v
    team.check()
    for v in range(count):
        c = label[v] = renamed[label[v]]
        search.community[c].mass += level.mass[v]
        search.ledger[c].size += 1
    team.share(count_block, search, blocks)

    cursor[0] = 0
    for b in range(blocks):
        search.block[b].first = cursor[b]
        search.block[b].last = cursor[b + 1] = cursor[b] + search.block[b].last
    return team.share(list_block, search, blocks)


cdef void clear_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef int32_t v
    memset(search.community + block.low, 0, block.span * sizeof(Community))
    memset(search.ledger + block.low, 0, block.span * sizeof(Ledger))
    for v in range(block.low, block.low + block.span):
        search.margin[v] = -INFINITY


cdef void count_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef int32_t c, nodes = 0
    for c in range(block.low, block.low + block.span):
        nodes += search.ledger[c].size
    block.last = nodes


cdef void list_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef int32_t place = block.first, v = block.low  # no node comes before its label
    while place < block.last:
        search.order[place] = v
        place += owns(block, search.level.label[v])
        v += 1


cdef void shuffle_block(void* context, int b) noexcept nogil:
    """Deal each window of the block's nodes at random into a few hands, and play those in turn.

    In plain order, early clusters would all grow the same way, which costs up to 1% of the energy
    in 3D. A full shuffle is no better than this, and reads memory at random instead of forwards.
    """
    cdef Search* search = <Search*>context
    cdef uint64_t replay, random = substream(search.random, b)
    cdef int32_t i, hand, low, high, count = search.block[b].last - search.block[b].first
    cdef int32_t* order = search.order + search.block[b].first
    cdef int32_t* deck = search.scratch + search.block[b].first
    cdef int32_t[HANDS + 1] cursor
    cdef int window, windows = count // SHUFFLE_WINDOW + 1
    memcpy(deck, order, count * sizeof(int32_t))
    for window in range(windows):
        low, high = share_of(count, window, windows), share_of(count, window + 1, windows)
        memset(cursor, 0, sizeof(cursor))
        cursor[0], replay = low, random
        for i in range(low, high):
            cursor[random_below(&random, HANDS) + 1] += 1
        for hand in range(HANDS):
            cursor[hand + 1] += cursor[hand]
        for i in range(low, high):
            hand = random_below(&replay, HANDS)
            order[cursor[hand]] = deck[i]
            cursor[hand] += 1


cdef int shuffle(Search* search, Team team) except -1 nogil:
    random_bits(&search.random)
    return team.share(shuffle_block, search, search.blocks)


cdef double level_energy(const Search* search) noexcept nogil:
    """Return the energy of the current labels, counted from that of all singletons."""
    cdef const Level* level = search.level
    cdef double twice = 0, others
    cdef int32_t v
    cdef int64_t e
    for v in range(level.count):
        if search.ledger[level.label[v]].size > 1 and not search.stop[0]:
            others = search.community[level.label[v]].mass - level.mass[v]
            twice += search.background * level.mass[v] * others
            for e in range(level.start[v], level.stop[v]):
                if level.label[level.neighbour[e]] == level.label[v]:
                    twice -= level.coupling[e * level.step]
    return twice / 2
