# Build the finest level: couplings at one resolution, with nodes renumbered breadth-first.
#
# Neighbours then lie close in memory, and a range of node numbers is a slab of the sample, which
# touches other slabs only at its faces.

cdef struct Problem:
    int32_t count
    const int64_t* indptr
    const int32_t* indices
    const double* attraction
    const double* repulsion
    const double* masses
    int64_t attraction_step, repulsion_step, mass_step
    double resolution

cdef struct Renumbering:
    const Problem* problem
    Level* level
    int32_t* original   # of each new number
    int32_t* rank       # the new number of each original
    int blocks
    volatile int* stop

cdef enum:
    BATCH = 64


cdef int32_t* finest_level(
    const Problem* problem, Level* level, Memory memory, Team team
) except NULL nogil:
    """Fill in `level`, all but its labels and pins, and return each node's original number."""
    cdef Renumbering job
    cdef int32_t v, count = problem.count
    level.count, level.entries = count, problem.indptr[count]
    level.step = problem.attraction_step | problem.repulsion_step
    level.start = <int64_t*>memory.take(count + 1, sizeof(int64_t))
    level.stop = level.start + 1
    level.neighbour = <int32_t*>memory.take(level.entries, sizeof(int32_t))
    level.coupling = <double*>memory.take(level.entries if level.step else 1, sizeof(double))
    level.mass = <double*>memory.take(count, sizeof(double))
    level.label = <int32_t*>memory.take(count, sizeof(int32_t))
    level.pinned = NULL
    job.problem, job.level, job.blocks, job.stop = problem, level, block_count(level), team.stop
    job.original = <int32_t*>memory.take(count + 1, sizeof(int32_t))
    job.rank = level.label
    if job.blocks > 1:
        breadth_first(&job, <uint8_t*>memory.take(count, 1, True))
        team.check()
    else:  # it all fits in the cache
        for v in range(count + 1):
            job.original[v], level.start[v] = v, problem.indptr[v]
    if level.entries and not level.step:
        level.coupling[0] = problem.attraction[0] - problem.resolution * problem.repulsion[0]
    team.share(rank_block, &job, job.blocks)
    team.share(copy_block, &job, job.blocks)
    return job.original


cdef void breadth_first(Renumbering* job, uint8_t* seen) noexcept nogil:
    """List the nodes breadth-first, and copy their rows, which still hold original numbers.

    Rows are fetched a batch at a time, in loops without a hard branch, so that the cache misses
    of a shuffled graph overlap.
    """
    cdef const int64_t* indptr = job.problem.indptr
    cdef int32_t* queue = job.original
    cdef int32_t* neighbour = job.level.neighbour
    cdef int64_t* start = job.level.start
    cdef int64_t[BATCH] source
    cdef int32_t head = 0, tail = 0, root = 0, batch, i, u
    cdef int64_t e
    start[0] = 0
    while head < job.problem.count and not job.stop[0]:
        if head == tail:
            while seen[root]:
                root += 1
            queue[tail], seen[root] = root, True
            tail += 1
        batch = min(tail - head, <int32_t>BATCH)
        for i in range(batch):
            source[i] = indptr[queue[head + i]]
            start[head + i + 1] = start[head + i] + indptr[queue[head + i] + 1] - source[i]
        for i in range(batch):
            if start[head + i] < start[head + i + 1]:
                neighbour[start[head + i]] = job.problem.indices[source[i]]
        for i in range(batch):
            for e in range(1, start[head + i + 1] - start[head + i]):
                neighbour[start[head + i] + e] = job.problem.indices[source[i] + e]
        for e in range(start[head], start[head + batch]):
            u = queue[tail] = neighbour[e]
            tail += not seen[u]
            seen[u] = True
        head += batch


cdef void rank_block(void* context, int b) noexcept nogil:
    cdef Renumbering* job = <Renumbering*>context
    cdef int32_t v, count = job.level.count
    for v in range(share_of(count, b, job.blocks), share_of(count, b + 1, job.blocks)):
        job.rank[job.original[v]] = v
        job.level.mass[v] = job.problem.masses[job.original[v] * job.problem.mass_step]


cdef void copy_block(void* context, int b) noexcept nogil:
    cdef Renumbering* job = <Renumbering*>context
    cdef const Problem* problem = job.problem
    cdef Level* level = job.level
    cdef const int32_t* columns = problem.indices
    cdef int32_t v, low = share_of(level.count, b, job.blocks)
    cdef int32_t high = share_of(level.count, b + 1, job.blocks)
    cdef int64_t e, source
    if job.blocks > 1:
        columns = level.neighbour
    for e in range(level.start[low], level.start[high]):
        level.neighbour[e] = job.rank[columns[e]]
        if job.stop[0]:
            return
    for v in range(low, high if level.step else low):
        source = problem.indptr[job.original[v]]
        for e in range(level.start[v], level.stop[v]):
            level.coupling[e] = (
                problem.attraction[source * problem.attraction_step]
                - problem.resolution * problem.repulsion[source * problem.repulsion_step]
            )
            source += 1
        if job.stop[0]:
            return
