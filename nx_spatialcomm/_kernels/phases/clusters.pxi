# Choose the groups of nodes that become the nodes of the next level.
#
# Both ways fill `cluster` with numbers below the node count, and return how many groups there
# are. No group straddles two communities.

cdef struct Clustering:
    Search* search
    int32_t* cluster


cdef int32_t form_communities(Search* search, int32_t* cluster, Team team) except -1 nogil:
    """Move nodes, which start alone, and take the communities that form as the clusters."""
    cdef int32_t v, count = 0
    descend(search, 2, team, False)
    memcpy(cluster, search.level.label, search.level.count * sizeof(int32_t))
    for v in range(search.level.count):
        count += search.ledger[v].size > 0
    return count


cdef int32_t grow_clusters(Search* search, int32_t* cluster, Team team) except -1 nogil:
    """Let each node that is still alone join the best cluster within its community.

    This is Leiden's refinement, made greedy: the next level can then move parts of communities.
    It overwrites the communities' masses with those of the clusters.
    """
    cdef Clustering job = Clustering(search, cluster)
    team.share(isolate_block, &job, search.blocks)
    team.share(grow_block, &job, search.blocks)
    return <int32_t>(search.level.count - blocks_total(search))


cdef void isolate_block(void* context, int b) noexcept nogil:
    cdef Clustering* job = <Clustering*>context
    cdef Search* search = job.search
    cdef int32_t v
    for v in range(search.block[b].low, search.block[b].low + search.block[b].span):
        job.cluster[v] = v
        search.community[v].mass = search.level.mass[v]


cdef void grow_block(void* context, int b) noexcept nogil:
    cdef Clustering* job = <Clustering*>context
    cdef Search* search = job.search
    cdef const Level* level = search.level
    cdef Block* block = &search.block[b]
    cdef Community* group = search.community
    cdef int32_t* cluster = job.cluster
    cdef const int32_t* label = level.label
    cdef const int32_t* neighbour = level.neighbour
    cdef const double* couplings = level.coupling
    cdef int32_t i, u, v, c, own, target, joined = 0
    cdef int64_t e, start, stop, step = level.step
    cdef double pressure, value, best
    for i in range(block.first, block.last):
        v = search.order[i]
        own = label[v]
        if not owns(block, own) or search.margin[v] == INFINITY or is_pinned(level, v):
            continue
        if search.stop[0]:
            break
        # Neighbours in other communities count towards v's own cluster, which is then ignored.
        start, stop = level.start[v], level.stop[v]
        for e in range(start, stop):
            u = neighbour[e]
            group[cluster[v + (u - v) * (label[u] == own)]].link += couplings[e * step]
        group[v].link = 0
        pressure, best, target = search.background * level.mass[v], 0, v
        for e in range(start, stop):
            u = neighbour[e]
            c = cluster[v + (u - v) * (label[u] == own)]
            value = group[c].link - pressure * group[c].mass
            group[c].link = 0
            target = c if value > best else target
            best = value if value > best else best
        if target != v:
            cluster[v] = target
            group[target].mass += level.mass[v]
            search.margin[target] = INFINITY  # a cluster's founder stays put
            joined += 1
    block.tally = joined
