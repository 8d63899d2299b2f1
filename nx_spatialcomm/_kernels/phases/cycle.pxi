# One cycle: contract clusters tier by tier, then anneal each tier on the way back.
#
# A fresh cycle has no partition to respect, and contracts the communities that node moves form, as
# Louvain does. Any other contracts clusters within communities, as Leiden does, so that coarse
# tiers move whole patches between communities.

cdef enum:
    SPARE_ALLOCATIONS = 64  # more than one tier needs, so the hierarchy ends before the stack
    SWEEP_OVERHEAD = 300    # the fixed cost of a sweep, in entries


cdef int cycle(
    Search* search, Tier* tier, Clusters kind, Annealing annealing, Memory memory, Team team
) except -1 nogil:
    """Go down from `tier` and back, and leave it entered and annealed."""
    go_down(search, tier, kind, annealing, memory, team)
    anneal(search, annealing, team)
    return 0


cdef int go_down(
    Search* search, Tier* tier, Clusters kind, Annealing annealing, Memory memory, Team team
) except -1 nogil:
    """Run a cycle, all but its last annealing."""
    cdef int height = memory.height
    cdef Tier coarse
    cdef Contraction link
    cdef bint fresh = kind == FORMED or kind == TIGHT
    if coarsen(search, tier, kind, &link, &coarse, memory, team):
        coarse_cycle(&link, FORMED if fresh else PIECES, annealing, memory, team)
        # In space, tight clusters are already the pieces that a second cycle would find.
        if kind == TIGHT and not search.irregular:
            coarse_cycle(&link, PIECES, annealing, memory, team)
        project(&link, team)
    memory.release(height)
    return enter(search, tier, team)


cdef bint coarsen(
    Search* search, Tier* tier, Clusters kind, Contraction* link, Tier* coarse,
    Memory memory, Team team,
) except -1 nogil:
    """Find clusters, and return whether they were worth making the nodes of `coarse`."""
    link.search, link.fine, link.coarse = search, tier, coarse
    link.parent = <int32_t*>memory.take(tier.count, sizeof(int32_t))
    link.community_size = <int32_t*>memory.take(tier.count, sizeof(int32_t))
    cdef Clustering clustering = Clustering(search, link.parent, link.community_size, False)
    enter(search, tier, team)
    shuffle(search, team)
    find_clusters(&clustering, kind, team)
    # Few tight clusters say nothing of what would merge at the true pair cost.
    cdef int64_t merges = tier.count - blocks_tally(search)
    if kind != TIGHT and merges * search.schedule.scarcest_merges <= min(tier.count, tier.entries):
        return False
    if memory.height > MOST_ALLOCATIONS - SPARE_ALLOCATIONS:
        return False
    contract(link, memory, team)
    return True


cdef int coarse_cycle(
    const Contraction* link, Clusters kind, Annealing annealing, Memory memory, Team team
) except -1 nogil:
    cdef Search* search = link.search
    if not link.coarse.count:
        return 0
    annealing.sweeps *= pow(
        <double>(link.fine.entries + SWEEP_OVERHEAD) / (link.coarse.entries + SWEEP_OVERHEAD),
        search.schedule.coarse_bonus,
    )
    cycle(search, link.coarse, kind, annealing, memory, team)
    return descend(search, search.schedule.quench_sweeps, team)
