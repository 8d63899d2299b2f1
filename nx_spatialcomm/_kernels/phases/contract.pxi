# Turn each cluster into one node of a coarser tier. Couplings and masses add up, so any move
# there changes the energy by exactly as much as moving the whole cluster here.

cdef struct Sum:
    double coupling
    bint listed

cdef struct Contraction:
    Search* search
    Tier* fine
    Tier* coarse
    int32_t* parent         # of each fine node: its cluster's label at first, and then its number
    int32_t* community_size  # of each fine label
    int32_t clusters
    int32_t* founder        # of each cluster: the label that it had
    int32_t* cluster        # of each coarse node
    int32_t* number         # of each label: its cluster; then of each cluster: its coarse node
    int32_t* first_member   # of each cluster, in `members`
    int32_t* members
    Sum* sums               # for each thread, what its current row has for each cluster
    int32_t* first_cluster  # of each block
    int64_t* offset         # of each block's rows
    int blocks, threads


cdef int contract(Contraction* job, Memory memory, Team team) except -1 nogil:
    """Build the coarse tier, with the current partition, from the clusters in `parent`."""
    cdef Search* search = job.search
    cdef const Tier* fine = job.fine
    cdef Tier* coarse = job.coarse
    cdef int32_t count = <int32_t>blocks_tally(search)
    cdef int b, blocks = search.blocks
    job.clusters, job.blocks, coarse.step = count, blocks, 1
    job.threads = min(team.size, blocks)
    coarse.start = <int64_t*>memory.take(2 * <int64_t>count, sizeof(int64_t))
    coarse.stop = coarse.start + count
    coarse.mass = <double*>memory.take(count, sizeof(double))
    coarse.skew = NULL if fine.skew == NULL else <double*>memory.take(count, sizeof(double))
    coarse.label = <int32_t*>memory.take(count, sizeof(int32_t))
    coarse.pinned = NULL if fine.pinned == NULL else <uint8_t*>memory.take(count, 1, True)
    # Room for the worst case; the pages that stay untouched cost nothing.
    coarse.neighbour = <int32_t*>memory.take(fine.entries + blocks, sizeof(int32_t))
    coarse.coupling = <double*>memory.take(fine.entries + blocks, sizeof(double))
    job.founder = <int32_t*>memory.take(count, sizeof(int32_t))
    job.cluster = <int32_t*>memory.take(count, sizeof(int32_t))
    cdef int height = memory.height
    job.number = <int32_t*>memory.take(fine.count, sizeof(int32_t))
    job.first_member = <int32_t*>memory.take(count + 1, sizeof(int32_t))
    job.members = <int32_t*>memory.take(fine.count, sizeof(int32_t))
    job.sums = <Sum*>memory.take(<int64_t>count * job.threads, sizeof(Sum), True)
    job.first_cluster = <int32_t*>memory.take(blocks + 1, sizeof(int32_t))
    job.offset = <int64_t*>memory.take(blocks, sizeof(int64_t))

    job.first_cluster[0], job.first_member[count] = 0, fine.count
    for b in range(blocks):
        job.first_cluster[b + 1] = job.first_cluster[b] + <int32_t>search.block[b].tally
    team.share(number_block, job, blocks)
    job.offset[0] = 0
    for b in range(1, blocks):
        job.offset[b] = job.offset[b - 1] + search.block[b - 1].tally
    team.share(contract_blocks, job, job.threads)
    prune(job, team)
    coarse.entries = blocks_tally(search)
    return memory.release(height)


cdef void number_block(void* context, int b) noexcept nogil:
    """Number a block's clusters, list their members, and tally their rows' room."""
    cdef Contraction* job = <Contraction*>context
    cdef Search* search = job.search
    cdef Block* block = &search.block[b]
    cdef const Tier* fine = job.fine
    cdef Tier* coarse = job.coarse
    cdef int32_t i, v, cluster = block.low, c = job.first_cluster[b], place = block.first
    cdef int32_t high = job.first_cluster[b + 1]
    cdef int64_t room = 1
    while c < high:  # an unused label is overwritten by the next, which saves a branch
        place += search.ledger[cluster].size
        job.number[cluster], job.founder[c], job.first_member[c] = c, cluster, place
        c += search.ledger[cluster].size > 0
        cluster += 1
    for c in range(job.first_cluster[b], high):
        coarse.mass[c] = search.community[job.founder[c]].mass
        if coarse.skew != NULL:
            coarse.skew[c] = search.skew[job.founder[c]]
    for i in range(block.last - 1, block.first - 1, -1):
        v = search.order[i]
        c = job.parent[v] = job.number[job.parent[v]]
        job.first_member[c] -= 1
        job.members[job.first_member[c]] = v
        room += fine.stop[v] - fine.start[v]
        if is_pinned(fine, v):
            coarse.pinned[c] = True
    block.tally = room


cdef void contract_blocks(void* context, int thread) noexcept nogil:
    """Sums are as long as the tier, so blocks share them. Each row leaves them clean."""
    cdef Contraction* job = <Contraction*>context
    cdef int b, blocks = job.blocks, threads = job.threads
    for b in range(share_of(blocks, thread, threads), share_of(blocks, thread + 1, threads)):
        contract_block(job, b, job.sums + <int64_t>thread * job.clusters)


cdef void contract_block(Contraction* job, int b, Sum* sums) noexcept nogil:
    """Add up the rows of a block's clusters, but for those that are complete (see prune.pxi)."""
    cdef const Tier* fine = job.fine
    cdef Tier* coarse = job.coarse
    cdef int32_t* neighbour = coarse.neighbour
    cdef double* coupling = coarse.coupling
    cdef int32_t i, v, c, other, own, first, last
    cdef const int32_t* parent = job.parent
    cdef const int32_t* fine_neighbour = fine.neighbour
    cdef const double* fine_coupling = fine.coupling
    cdef int64_t e, row, end = job.offset[b], step = fine.step
    cdef double missing = job.search.missing
    cdef Pressure pressure
    cdef bint attracted
    for c in range(job.first_cluster[b], job.first_cluster[b + 1]):
        first, last, row = job.first_member[c], job.first_member[c + 1], end
        sums[c].listed = True  # so the couplings inside the cluster never enter its row
        for i in range(first, last):
            v = job.members[i]
            fetch_row(job.search, fine, v, parent)
            for e in range(fine.start[v], fine.stop[v]):
                other = neighbour[end] = parent[fine_neighbour[e]]
                end += 1 - sums[other].listed
                sums[other].listed = True
                sums[other].coupling += fine_coupling[e * step]
            if job.search.stop[0]:
                return
        sums[c] = Sum(0, False)
        pressure = Pressure(missing * coarse.mass[c], missing * skew_at(coarse.skew, c))
        attracted = False
        for e in range(row, end):
            other = neighbour[e]
            coupling[e], sums[other] = sums[other].coupling, Sum(0, False)
            attracted |= coupling[e] > node_repulsion(coarse, pressure, other)
        own = fine.label[job.members[first]]
        coarse.label[c] = parent[job.search.scratch.representative[own]]
        coarse.start[c], coarse.stop[c] = row, end
        if not attracted and last - first == job.community_size[own]:
            coarse.stop[c], end = COMPLETE, row
    job.search.block[b].tally = end - job.offset[b]


cdef int project(Contraction* job, Team team) except -1 nogil:
    """Give each fine node the community of its cluster. The coarse tier is then spent."""
    cdef int32_t* label = job.coarse.label
    cdef int32_t v
    for v in range(job.coarse.count):
        label[v] = job.founder[job.cluster[label[v]]]
    for v in range(job.coarse.count):
        job.founder[job.cluster[v]] = label[v]
    return team.share(project_block, job, job.blocks)


cdef void project_block(void* context, int b) noexcept nogil:
    cdef Contraction* job = <Contraction*>context
    cdef int32_t v, count = job.fine.count
    for v in range(share_of(count, b, job.blocks), share_of(count, b + 1, job.blocks)):
        job.fine.label[v] = job.founder[job.parent[v]]
