# Turn each cluster into one node of a coarser level. Couplings and masses add up, so any move
# there changes the energy by exactly as much as moving the whole cluster here.

cdef struct Contraction:
    const Level* fine
    Level* coarse
    const int32_t* parent
    int32_t* first_member   # of each coarse node, in `members`
    int32_t* members
    int32_t* slots          # for each block, where its current row holds each coarse node
    int blocks
    int64_t offset[MOST_BLOCKS + 1]
    int64_t entries[MOST_BLOCKS]
    volatile int* stop


cdef int contract(
    Search* search, int32_t* cluster, int32_t count, Level* coarse, Memory memory, Team team
) except -1 nogil:
    """Build `coarse` with the current labels, and renumber `cluster` to point into it."""
    cdef const Level* fine = search.level
    cdef Contraction job
    cdef int32_t v, c, clusters = 0
    cdef int32_t* number = search.scratch
    cdef int b
    coarse.count, coarse.step = count, 1
    coarse.start = <int64_t*>memory.take(2 * <int64_t>count, sizeof(int64_t))
    coarse.stop = coarse.start + count
    coarse.mass = <double*>memory.take(count, sizeof(double))
    coarse.label = <int32_t*>memory.take(count, sizeof(int32_t))
    coarse.pinned = NULL if fine.pinned == NULL else <uint8_t*>memory.take(count, 1, True)
    # Room for the worst case; the pages that stay untouched cost nothing.
    coarse.neighbour = <int32_t*>memory.take(fine.entries + count + MOST_BLOCKS, sizeof(int32_t))
    coarse.coupling = <double*>memory.take(fine.entries + count + MOST_BLOCKS, sizeof(double))
    cdef int height = memory.height
    job.fine, job.coarse, job.parent, job.stop = fine, coarse, cluster, team.stop
    job.blocks, job.members = search.blocks, search.order
    job.first_member = <int32_t*>memory.take(count + 1, sizeof(int32_t), True)
    job.slots = <int32_t*>memory.take(<int64_t>count * job.blocks, sizeof(int32_t), True)

    memset(number, 0, fine.count * sizeof(int32_t))
    for v in range(fine.count):
        number[cluster[v]] = 1
    for v in range(fine.count):
        number[v], clusters = clusters, clusters + number[v]
    for v in range(fine.count):
        c = cluster[v] = number[cluster[v]]
        job.first_member[c] += 1
    team.check()
    for c in range(count):
        job.first_member[c + 1] += job.first_member[c]
    for v in range(fine.count - 1, -1, -1):
        job.first_member[cluster[v]] -= 1
        job.members[job.first_member[cluster[v]]] = v
    team.share(measure_block, &job, job.blocks)
    job.offset[0] = 0
    for b in range(job.blocks):
        job.offset[b + 1] = job.offset[b] + job.entries[b]
    team.share(contract_block, &job, job.blocks)
    coarse.entries = 0
    for b in range(job.blocks):
        coarse.entries += job.entries[b]

    for c in range(count):
        number[coarse.label[c]] = c
    for c in range(count):
        coarse.label[c] = number[coarse.label[c]]
    return memory.release(height)


cdef void measure_block(void* context, int b) noexcept nogil:
    """Give each coarse node its mass, label and pin, and find the most room its rows can need."""
    cdef Contraction* job = <Contraction*>context
    cdef const Level* fine = job.fine
    cdef Level* coarse = job.coarse
    cdef int32_t i, v, c, low = share_of(coarse.count, b, job.blocks)
    cdef int32_t high = share_of(coarse.count, b + 1, job.blocks)
    cdef int64_t room = high - low + 1
    memset(coarse.mass + low, 0, (high - low) * sizeof(double))
    for i in range(job.first_member[low], job.first_member[high]):
        v = job.members[i]
        c = job.parent[v]
        room += fine.stop[v] - fine.start[v]
        coarse.mass[c] += fine.mass[v]
        coarse.label[c] = fine.label[v]
        if is_pinned(fine, v):
            coarse.pinned[c] = True
    job.entries[b] = room


cdef void contract_block(void* context, int b) noexcept nogil:
    cdef Contraction* job = <Contraction*>context
    cdef const Level* fine = job.fine
    cdef Level* coarse = job.coarse
    cdef int32_t* slot = job.slots + <int64_t>b * coarse.count
    cdef int32_t* neighbour = coarse.neighbour + job.offset[b]
    cdef double* coupling = coarse.coupling + job.offset[b]
    cdef int32_t i, v, c, other, place, row, end = 0, low = share_of(coarse.count, b, job.blocks)
    cdef int32_t high = share_of(coarse.count, b + 1, job.blocks)
    cdef const int32_t* parent = job.parent
    cdef const int32_t* fine_neighbour = fine.neighbour
    cdef const double* fine_coupling = fine.coupling
    cdef int64_t e, step = fine.step
    cdef bint fresh
    for c in range(low, high):
        # Couplings inside the cluster gather in a slot ahead of its row, which saves a branch.
        # Slots count from 1, so that 0 means unused.
        row, end = end, end + 1
        slot[c], coupling[row] = end, 0
        for i in range(job.first_member[c], job.first_member[c + 1]):
            v = job.members[i]
            for e in range(fine.start[v], fine.stop[v]):
                other = parent[fine_neighbour[e]]
                fresh = slot[other] <= row
                place = slot[other] = max(slot[other], (end + 1) * fresh)
                neighbour[end], coupling[end] = other, 0
                coupling[place - 1] += fine_coupling[e * step]
                end += fresh
            if job.stop[0]:
                return
        coarse.start[c], coarse.stop[c] = job.offset[b] + row + 1, job.offset[b] + end
    job.entries[b] = end - (high - low)


cdef void project(Level* fine, const Level* coarse, const int32_t* parent) noexcept nogil:
    """Give each fine node the label of its coarse node."""
    cdef int32_t v
    for v in range(fine.count):
        fine.label[v] = coarse.label[parent[v]]
