# Build the finest tier: couplings at one resolution, with nodes renumbered breadth-first.
#
# Neighbours then lie close in memory, and a range of node numbers is a slab of the sample, which
# touches other slabs only at its faces. A scattered graph has no such slabs, so if its rows are
# long enough to be most of the memory, they are read where they lie.

cdef struct Input:
    int32_t count
    const int64_t* indptr
    const int32_t* indices
    const double* attraction
    const double* repulsion
    const double* masses
    const double* skews     # these three may be NULL
    const uint8_t* pinned
    const int32_t* initial
    int64_t attraction_step, repulsion_step, mass_step
    double resolution

cdef struct Renumbering:
    const Input* given
    Tier* tier
    int32_t* original   # of each new number
    int32_t* rank       # the new number of each original
    int32_t* result
    # Small components are numbered last, and each is a part of its own. The rest are part 0.
    int32_t parts
    int32_t* part_size
    int32_t exhaustive_nodes, small_nodes, most_small_components
    double widest_front     # if more nodes than this wait at once, the graph is scattered
    bint scattered, long_rows
    int blocks
    volatile int* stop

cdef enum:
    BATCH = 256
    SHORT_ROW = 12
    SEARCHED_NODES = 3  # in a smaller component, any local minimum is the lowest
    PAGE = 512          # items that fill a page of memory at most


cdef void begin_numbering(
    Renumbering* job, const Input* given, Tier* tier, int32_t* result, const Schedule* schedule,
    Team team,
) noexcept:
    """Prepare to number all the nodes as one part."""
    tier.count, tier.entries = given.count, given.indptr[given.count]
    job.given, job.tier, job.result, job.stop = given, tier, result, team.stop
    job.blocks, job.exhaustive_nodes, job.small_nodes = most_blocks(schedule, tier), 0, 0


cdef int lay_out_tier(
    Renumbering* job, const Schedule* schedule, Memory memory, Team team
) except -1 nogil:
    """Fill in the job's numbering, and the tier's rows."""
    cdef Tier* tier = job.tier
    cdef int32_t count = tier.count
    tier.start = <int64_t*>memory.take(count + 1, sizeof(int64_t))
    job.original = <int32_t*>memory.take(count + 1, sizeof(int32_t))
    job.part_size = <int32_t*>memory.take(count + 1, sizeof(int32_t))
    job.rank, job.most_small_components = job.result, schedule.most_small_components
    job.widest_front = max(schedule.widest_front * count, schedule.narrowest_front)
    job.long_rows = has_long_rows(schedule, tier)
    number_nodes(job, memory, team)
    team.share(rank_block, job, job.blocks)
    return 0 if is_in_place(job) else team.share(renumber_block, job, job.blocks)


cdef int weigh_tier(Renumbering* job, Memory memory, Team team) except -1 nogil:
    """Give a tier that has its rows the rest, with the caller's labels if there are any."""
    cdef const Input* given = job.given
    cdef Tier* tier = job.tier
    cdef int32_t count = tier.count
    tier.stop, tier.step = tier.start + 1, given.attraction_step | given.repulsion_step
    tier.coupling = <double*>memory.take(tier.entries if tier.step else 1, sizeof(double))
    tier.mass = <double*>memory.take(count, sizeof(double))
    tier.skew = NULL if given.skews == NULL else <double*>memory.take(count, sizeof(double))
    tier.pinned = NULL if given.pinned == NULL else <uint8_t*>memory.take(count, 1)
    tier.label = <int32_t*>memory.take(count, sizeof(int32_t))
    if tier.entries and not tier.step:
        tier.coupling[0] = given.attraction[0] - given.resolution * given.repulsion[0]
    return team.share(weigh_rows_block, job, job.blocks)


cdef inline bint is_in_place(const Renumbering* job) noexcept nogil:
    return job.scattered and job.long_rows


cdef int number_nodes(Renumbering* job, Memory memory, Team team) except -1 nogil:
    """Give the tier its rows, which still hold original numbers, and divide it into parts."""
    cdef Tier* tier = job.tier
    cdef int height = memory.height
    cdef int32_t v
    tier.neighbour = <int32_t*>memory.take(tier.entries + SHORT_ROW, sizeof(int32_t))
    if job.blocks > 1 and not job.long_rows:
        team.share(touch_block, job, job.blocks)
    breadth_first(job, <uint64_t*>memory.take(tier.count // 64 + 1, sizeof(uint64_t), True))
    team.check()
    if not is_in_place(job):
        return 0
    memory.release(height)
    for v in range(1, job.parts):
        if job.part_size[v] >= SEARCHED_NODES:  # to be searched alone, it needs numbers of its own
            job.long_rows = False
            return number_nodes(job, memory, team)
    job.parts, job.part_size[0], tier.neighbour = 1, tier.count, <int32_t*>job.given.indices
    memcpy(tier.start, job.given.indptr, (tier.count + 1) * sizeof(int64_t))
    for v in range(tier.count):
        job.original[v] = v
    return 0


cdef void touch_block(void* context, int b) noexcept nogil:
    """Have the system supply the pages that `breadth_first` fills, on every core."""
    cdef Renumbering* job = <Renumbering*>context
    cdef Tier* tier = job.tier
    cdef int64_t i
    for i in range(pages(tier.entries, b, job.blocks), pages(tier.entries, b + 1, job.blocks)):
        tier.neighbour[i * PAGE] = 0
    for i in range(pages(tier.count, b, job.blocks), pages(tier.count, b + 1, job.blocks)):
        tier.start[i * PAGE] = job.original[i * PAGE] = 0


cdef inline int64_t pages(int64_t items, int block, int blocks) noexcept nogil:
    return items // PAGE * block // blocks


cdef void breadth_first(Renumbering* job, uint64_t* seen) noexcept nogil:
    """List the nodes, a component at a time, and copy their rows."""
    cdef int32_t root, size, listed = 0, set_aside = 0, count = job.given.count
    cdef int32_t small_components_left = job.most_small_components
    cdef int32_t* aside = job.result
    job.tier.start[0], job.parts, job.scattered = 0, 1, False
    for root in range(count):
        if not is_new(seen, root):
            continue
        job.original[listed] = root
        size = spread(job, seen, listed, listed + 1) - listed
        if job.stop[0]:
            return
        if size > job.exhaustive_nodes:
            if size > job.small_nodes or not small_components_left:
                listed += size
                continue
            small_components_left -= 1
        memcpy(aside + set_aside, job.original + listed, size * sizeof(int32_t))
        job.part_size[job.parts] = size
        job.parts += 1
        set_aside += size
    job.part_size[0] = listed
    memcpy(job.original + listed, aside, set_aside * sizeof(int32_t))
    spread(job, seen, listed, count)


cdef inline bint is_new(uint64_t* seen, int32_t v) noexcept nogil:
    """Mark `v` as seen, and return whether it was not. As bits, the marks stay in the cache."""
    cdef uint64_t before = seen[v >> 6]
    seen[v >> 6] = before | <uint64_t>1 << (v & 63)
    return ~before >> (v & 63) & 1


cdef int32_t spread(Renumbering* job, uint64_t* seen, int32_t head, int32_t tail) noexcept nogil:
    """Copy the rows of the nodes from `head` to `tail` and of all that they reach; return the end.

    Rows are fetched a batch at a time, in loops without a hard branch, so that the cache misses
    of a shuffled graph overlap. They still hold original numbers.
    """
    cdef const int64_t* indptr = job.given.indptr
    cdef const int32_t* indices = job.given.indices
    cdef int32_t* queue = job.original
    cdef int32_t* neighbour = job.tier.neighbour
    cdef int64_t* start = job.tier.start
    cdef int64_t[BATCH] source
    cdef int32_t* row
    cdef int32_t batch, i, u, given_tail = tail
    cdef int64_t e, length
    while head < tail and not job.stop[0]:
        if is_in_place(job):
            return reach(job, seen, head, tail)
        batch = min(tail - head, <int32_t>BATCH)
        for i in range(batch):
            source[i] = indptr[queue[head + i]]
            start[head + i + 1] = start[head + i] + indptr[queue[head + i] + 1] - source[i]
        for i in range(batch):
            row, length = neighbour + start[head + i], start[head + i + 1] - start[head + i]
            # The next row overwrites what was copied past the end of a short one.
            if length <= SHORT_ROW and source[i] + SHORT_ROW <= job.tier.entries:
                memcpy(row, indices + source[i], SHORT_ROW * sizeof(int32_t))
            elif length:
                memcpy(row, indices + source[i], length * sizeof(int32_t))
        for e in range(start[head], start[head + batch]):
            u = queue[tail] = neighbour[e]
            tail += is_new(seen, u)
        head += batch
        job.scattered |= tail > given_tail and tail - head > job.widest_front
    return tail


cdef int32_t reach(Renumbering* job, uint64_t* seen, int32_t head, int32_t tail) noexcept nogil:
    """Go on as `spread` would, but copy nothing."""
    cdef const Input* given = job.given
    cdef int32_t* queue = job.original
    cdef int64_t e
    while head < tail < given.count and not job.stop[0]:
        for e in range(given.indptr[queue[head]], given.indptr[queue[head] + 1]):
            queue[tail] = given.indices[e]
            tail += is_new(seen, queue[tail])
        head += 1
    return tail


cdef void rank_block(void* context, int b) noexcept nogil:
    cdef Renumbering* job = <Renumbering*>context
    cdef int32_t v, count = job.tier.count
    for v in range(share_of(count, b, job.blocks), share_of(count, b + 1, job.blocks)):
        job.rank[job.original[v]] = v


cdef void renumber_block(void* context, int b) noexcept nogil:
    cdef Renumbering* job = <Renumbering*>context
    cdef Tier* tier = job.tier
    cdef int64_t e
    for e in range(tier.entries * b // job.blocks, tier.entries * (b + 1) // job.blocks):
        tier.neighbour[e] = job.rank[tier.neighbour[e]]
        if job.stop[0]:
            return


cdef void weigh_rows_block(void* context, int b) noexcept nogil:
    cdef Renumbering* job = <Renumbering*>context
    cdef const Input* given = job.given
    cdef Tier* tier = job.tier
    cdef int32_t u, v, low = share_of(tier.count, b, job.blocks)
    cdef int32_t high = share_of(tier.count, b + 1, job.blocks)
    cdef int64_t e, source
    for v in range(low, high):
        u = job.original[v]
        tier.mass[v] = given.masses[u * given.mass_step]
        tier.label[v] = v if given.initial == NULL else given.initial[u]
        if given.skews != NULL:
            tier.skew[v] = given.skews[u]
        if given.pinned != NULL:
            tier.pinned[v] = given.pinned[u]
    for v in range(low, high if tier.step else low):
        source = given.indptr[job.original[v]]
        for e in range(tier.start[v], tier.stop[v]):
            tier.coupling[e] = (
                given.attraction[source * given.attraction_step]
                - given.resolution * given.repulsion[source * given.repulsion_step]
            )
            source += 1
        if job.stop[0]:
            return


cdef Tier part_of(const Tier* whole, int32_t low, int32_t count) noexcept nogil:
    """Return a range of nodes that no link leaves as a tier, and number its rows from 0."""
    cdef Tier part = whole[0]
    cdef int64_t e
    part.count, part.entries = count, whole.start[low + count] - whole.start[low]
    part.start += low
    part.stop += low
    part.mass += low
    part.label += low
    if part.skew != NULL:
        part.skew += low
    if part.pinned != NULL:
        part.pinned += low
    if low:
        for e in range(part.start[0], part.start[count]):
            part.neighbour[e] -= low
    return part


cdef void restore_block(void* context, int b) noexcept nogil:
    """Write the labels out in the caller's order."""
    cdef Renumbering* job = <Renumbering*>context
    cdef int32_t u, count = job.tier.count
    for u in range(share_of(count, b, job.blocks), share_of(count, b + 1, job.blocks)):
        job.result[u] = job.tier.label[job.rank[u]]
