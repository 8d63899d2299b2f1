# Choose the groups of nodes that become the nodes of the next tier.
#
# No cluster straddles two communities. All kinds give each node's cluster a label, under which
# they leave its mass, skew and size, and each community a representative. Blocks list the nodes of
# their clusters in `order`, and tally those clusters.

cdef enum Clusters:
    FORMED              # the communities that nodes form, which start alone
    TIGHT               # the same under a raised pair cost, which makes them smaller and purer
    PIECES              # a few nodes of one community
    PARTS               # as much of one community as holds together

cdef struct Clustering:
    Search* search
    int32_t* cluster
    int32_t* community_size
    bint regroups       # whether a node may leave a cluster that it shares


cdef int find_clusters(Clustering* job, Clusters kind, Team team) except -1 nogil:
    cdef Search* search = job.search
    if kind == PIECES or kind == PARTS:
        return grow_clusters(job, search.schedule.forming_sweeps if kind == PARTS else 1, team)
    form_communities(search, forming_pressure(search) if kind == TIGHT else 1, team)
    group_nodes(search, search.tier.label, team)
    return team.share(adopt_block, job, search.blocks)


cdef inline bint are_many(const Search* search, int64_t moves) noexcept nogil:
    return moves * search.schedule.scarcest_moves > search.tier.count


cdef double forming_pressure(const Search* search) noexcept nogil:
    """Return the factor on the pair cost that takes a set share of a typical attraction."""
    cdef Pair pair = typical_pair(search)
    if not pair.cost:
        return 1
    cdef double factor = 1 + search.schedule.forming_pressure * pair.attraction / pair.cost
    return min(factor, search.schedule.most_forming_pressure)


cdef int form_communities(Search* search, double pressure, Team team) except -1 nogil:
    """Move nodes, which start alone, while many do. The pair cost starts `pressure` times up."""
    cdef double missing = search.missing, easing = search.schedule.easing
    cdef int32_t v
    search.missing *= pressure
    cdef int64_t moves = sweep_nodes(search, team, 0, 0, BLIND)
    for _ in range(search.schedule.forming_sweeps - 1):
        if pressure > 1 and should_ease(search, moves):
            pressure = pressure * easing if pressure * pow(easing, 1.5) > 1 else 1  # the nearer
            scale_missing(search, missing * pressure, team)
            for v in range(search.tier.count):
                search.margin[v] = -INFINITY
        elif not are_many(search, moves):
            break
        moves = sweep_nodes(search, team, 0, 0, SELECTIVE)
    return scale_missing(search, missing, team)


cdef inline bint should_ease(const Search* search, int64_t moves) noexcept nogil:
    """Outside space, most links leave a small cluster, so a tier of them is as large as this."""
    cdef bint restless = moves > search.schedule.restless_share * search.tier.count
    return search.irregular and (restless or has_long_rows(&search.schedule, search.tier))


cdef void adopt_block(void* context, int b) noexcept nogil:
    cdef Clustering* job = <Clustering*>context
    cdef Search* search = job.search
    cdef Block* block = &search.block[b]
    cdef int32_t i, v
    for i in range(block.first, block.last):
        v = search.order[i]
        search.scratch.representative[search.tier.label[v]] = v
    memcpy(job.cluster + block.low, search.tier.label + block.low, block.span * sizeof(int32_t))
    note_sizes(job, block)
    tally_block(search, b)


cdef inline void note_sizes(Clustering* job, const Block* block) noexcept nogil:
    cdef int32_t c
    for c in range(block.low, block.low + block.span):
        job.community_size[c] = job.search.ledger[c].size


cdef int grow_clusters(Clustering* job, int sweeps, Team team) except -1 nogil:
    """Let each node that is still alone join the best cluster within its community.

    This is Leiden's refinement, made greedy: the next tier can then move parts of communities.
    Any further sweeps let all nodes change clusters, while many do.
    """
    cdef Search* search = job.search
    cdef int sweep
    team.share(isolate_block, job, search.blocks)
    for sweep in range(sweeps):
        job.regroups = sweep > 0
        team.share(grow_block, job, search.blocks)
        if not are_many(search, blocks_tally(search)):
            break
    team.share(tally_block, search, search.blocks)
    return group_nodes(search, job.cluster, team)


cdef void isolate_block(void* context, int b) noexcept nogil:
    cdef Clustering* job = <Clustering*>context
    cdef Search* search = job.search
    cdef Block* block = &search.block[b]
    cdef int32_t v
    note_sizes(job, block)
    clear_communities(search, block)
    for v in range(block.low, block.low + block.span):
        job.cluster[v] = v
        add_node(search, v, v, 1)


cdef void grow_block(void* context, int b) noexcept nogil:
    cdef Clustering* job = <Clustering*>context
    cdef Search* search = job.search
    cdef const Tier* tier = search.tier
    cdef Block* block = &search.block[b]
    cdef Community* group = search.community
    cdef int32_t* cluster = job.cluster
    cdef const int32_t* label = tier.label
    cdef const int32_t* neighbour = tier.neighbour
    cdef const double* couplings = tier.coupling
    cdef int32_t i, u, v, c, own, home, target, moves = 0
    cdef int64_t e, start, stop, step = tier.step
    cdef double value, best
    cdef Pressure pressure
    for i in range(block.first, block.last):
        v = search.order[i]
        own, home = label[v], cluster[v]
        search.scratch.representative[own] = own if label[own] == own else v
        if (search.ledger[home].size > 1 and not job.regroups) or is_pinned(tier, v):
            continue
        if search.stop[0]:
            break
        fetch_row(search, tier, v, label)
        # Neighbours in other communities add 0 to v's own cluster, which saves a branch.
        start, stop = tier.start[v], tier.stop[v]
        for e in range(start, stop):
            u = neighbour[e]
            c = cluster[v + (u - v) * (label[u] == own)]
            group[c].link += couplings[e * step] * AS_DOUBLE[label[u] == own]
        pressure, target = pressure_of(search, v), home
        best = group[home].link - community_repulsion(search, pressure, home)
        best, group[home].link = max(best + node_repulsion(tier, pressure, v), 0), 0
        for e in range(start, stop):
            u = neighbour[e]
            c = cluster[v + (u - v) * (label[u] == own)]
            value = group[c].link - repulsion(pressure, group[c].mass, search.skew, c)
            group[c].link = 0
            target = c if value > best else target
            best = value if value > best else best
        if target != home:
            cluster[v] = target
            add_node(search, home, v, -1)
            add_node(search, target, v, 1)
            moves += 1
    block.tally = moves


cdef void tally_block(void* context, int b) noexcept nogil:
    cdef Search* search = <Search*>context
    cdef Block* block = &search.block[b]
    cdef int32_t c, clusters = 0
    for c in range(block.low, block.low + block.span):
        clusters += search.ledger[c].size > 0
    block.tally = clusters
