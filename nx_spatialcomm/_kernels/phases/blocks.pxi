# Share a tier among threads.
#
# A community's label is the number of a node in or near it, so labels are as local in memory as
# nodes are. Labels are split into ranges, called blocks, whose number depends on the graph alone. A
# thread changes only the communities of the block that it holds, so the result does not depend on
# how many threads there are.

cdef struct Grouping:
    Search* search
    const int32_t* key

cdef enum:
    SHUFFLE_WINDOW = 32768
    HANDS = 4


cdef inline int block_count(const Schedule* schedule, const Tier* tier) noexcept nogil:
    """Blocks double as entries grow fourfold, so on a plane their faces keep one share of them."""
    cdef int blocks = 1 + (tier.entries >= schedule.shared_tier_entries)
    cdef int64_t size = tier.entries // schedule.shared_entries >> 2
    while size and 2 * blocks <= min(tier.entries // schedule.block_entries, MOST_BLOCKS):
        blocks, size = 2 * blocks, size >> 2
    return blocks


cdef inline int most_blocks(const Schedule* schedule, const Tier* finest) noexcept nogil:
    return block_count(schedule, finest) if finest.entries >= schedule.shared_entries else 1


cdef inline int32_t share_of(int32_t count, int block, int blocks) noexcept nogil:
    """Where `block` starts when `count` items are split evenly."""
    return <int32_t>((<int64_t>count * block + blocks - 1) // blocks)


cdef inline int block_of(const Search* search, int32_t label) noexcept nogil:
    return <int>(<int64_t>label * search.blocks // search.tier.count)


cdef inline bint owns(const Block* block, int32_t label) noexcept nogil:
    return <uint32_t>(label - block.low) < <uint32_t>block.span


cdef inline Block holding(int32_t low, int32_t high) noexcept nogil:
    """Return a block of these labels, with nothing counted yet."""
    cdef Block block
    block.low, block.span, block.spare = low, high - low, low
    block.first = block.last = block.deferred = block.tally = 0
    block.change = block.churn = 0
    return block


cdef void lay_out_blocks(Search* search) noexcept nogil:
    cdef int32_t count = search.tier.count
    cdef int b, blocks = min(block_count(&search.schedule, search.tier), search.most_blocks)
    search.blocks = blocks
    for b in range(blocks):
        search.block[b] = holding(share_of(count, b, blocks), share_of(count, b + 1, blocks))


cdef inline int64_t blocks_tally(const Search* search) noexcept nogil:
    cdef int64_t total = 0
    for b in range(search.blocks):
        total += search.block[b].tally
    return total


cdef inline double blocks_change(const Search* search) noexcept nogil:
    cdef double total = 0
    for b in range(search.blocks):
        total += search.block[b].change
    return total


cdef int group_nodes(Search* search, const int32_t* key, Team team) except -1 nogil:
    """Fill `order` with the nodes, sorted by the block of their key, and ascending within it."""
    cdef Grouping job = Grouping(search, key)
    cdef int b, source, blocks = search.blocks
    cdef int32_t place = 0
    cdef int32_t* cell
    if blocks == 1:
        for place in range(search.tier.count):
            search.order[place] = place
        search.block.last = search.tier.count
        return 0
    team.share(count_block, &job, blocks)
    for b in range(blocks):
        search.block[b].first = place
        for source in range(blocks):
            cell = &search.places[source * blocks + b]
            cell[0], place = place, place + cell[0]
        search.block[b].last = place
    return team.share(list_block, &job, blocks)


cdef void count_block(void* context, int b) noexcept nogil:
    cdef Grouping* job = <Grouping*>context
    cdef Search* search = job.search
    cdef Block block = search.block[b]
    cdef int32_t* counts = search.places + b * search.blocks
    cdef int32_t v, at_home = 0
    memset(counts, 0, search.blocks * sizeof(int32_t))
    for v in range(block.low, block.low + block.span):
        if owns(&block, job.key[v]):
            at_home += 1
        else:
            counts[block_of(search, job.key[v])] += 1
    counts[b] = at_home


cdef void list_block(void* context, int b) noexcept nogil:
    cdef Grouping* job = <Grouping*>context
    cdef Search* search = job.search
    cdef Block block = search.block[b]
    cdef int32_t* places = search.places + b * search.blocks
    cdef int32_t v, home = places[b]
    cdef int other
    for v in range(block.low, block.low + block.span):
        if owns(&block, job.key[v]):
            search.order[home] = v
            home += 1
        else:
            other = block_of(search, job.key[v])
            search.order[places[other]] = v
            places[other] += 1


cdef inline int next_hand(uint64_t* state) noexcept nogil:
    """The top bits of Knuth's linear congruential generator, which are random enough to deal."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return (state[0] >> 32) * HANDS >> 32


cdef void shuffle_block(void* context, int b) noexcept nogil:
    """Deal each window of the block's nodes at random into a few hands, and play those in turn.

    In plain order, early clusters would all grow the same way, which costs up to 1% of the energy
    in 3D. A full shuffle is no better than this, and reads memory at random instead of forwards.
    """
    cdef Search* search = <Search*>context
    cdef uint64_t replay, random = substream(search.random, b)
    cdef int32_t i, hand, low, high, count = search.block[b].last - search.block[b].first
    cdef int32_t* order = search.order + search.block[b].first
    cdef int32_t* deck = search.scratch.deck + search.block[b].first
    cdef int32_t[HANDS + 1] cursor
    cdef int window, windows = count // SHUFFLE_WINDOW + 1
    memcpy(deck, order, count * sizeof(int32_t))
    for window in range(windows):
        low, high = share_of(count, window, windows), share_of(count, window + 1, windows)
        memset(cursor, 0, sizeof(cursor))
        cursor[0], replay = low, random
        for i in range(low, high):
            cursor[next_hand(&random) + 1] += 1
        for hand in range(HANDS):
            cursor[hand + 1] += cursor[hand]
        for i in range(low, high):
            hand = next_hand(&replay)
            order[cursor[hand]] = deck[i]
            cursor[hand] += 1


cdef int shuffle(Search* search, Team team) except -1 nogil:
    random_bits(&search.random)
    return team.share(shuffle_block, search, search.blocks)
