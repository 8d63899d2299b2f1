# The steps of a search, in order. potts/schedule.py says what each constant buys.

cdef struct Record:
    int32_t* label
    double energy


cdef int improve(
    Search* search, Tier* tier, int64_t effort, bint fresh, Memory memory, Team team
) except -1 nogil:
    """Run cycles, and end on the best partition that any of them reached."""
    cdef const Schedule* schedule = &search.schedule
    cdef bint small = tier.count <= schedule.small_nodes
    if fresh and effort == 1 and not small:
        return two_cycles(search, tier, memory, team)

    cdef int height = memory.height
    cdef Record best = Record(<int32_t*>memory.take(tier.count, sizeof(int32_t)), INFINITY)
    cdef int64_t start, turn, starts = start_count(schedule, tier), rounds = effort - 1 + small
    # Where a small graph has time for one step only, its round takes the long cycle's place.
    cdef bint round_only = small and effort * starts == 1 and search.missing > 0
    cdef Annealing brief = Annealing(schedule.sweeps, schedule.hot)
    if not fresh:
        keep_best(search, &best, team)
    for start in range(starts):
        if fresh or start:
            start_afresh(search, tier, FORMED, brief, memory, team)
        if not round_only:
            long_cycle(search, tier, effort, memory, team)
            quench_and_compare(search, &best, team)
        for turn in range(rounds):
            split_and_merge(search, tier, effort, 1 - (turn + 1.0) / (rounds + 1), memory, team)
            quench_and_compare(search, &best, team)
    for _ in range(<int64_t>(effort * schedule.closing_cycles_per_effort + 0.5)):
        cycle(search, tier, PIECES, Annealing(0, 0), memory, team)
        descend(search, schedule.quench_sweeps, team)
    return memory.release(height)


cdef int two_cycles(Search* search, Tier* tier, Memory memory, Team team) except -1 nogil:
    """Run the default search. It has no rival to compare with, and the finish will quench it."""
    cdef const Schedule* schedule = &search.schedule
    cdef double hot = schedule.irregular_hot if search.irregular else schedule.hot
    if not search.irregular:
        start_afresh(search, tier, TIGHT, Annealing(schedule.sweeps, hot), memory, team)
        anneal(search, Annealing(schedule.final_sweeps, hot), team)
        return 0
    start_afresh(search, tier, TIGHT, Annealing(1, hot), memory, team)
    cdef int64_t moves = anneal(search, Annealing(schedule.sweeps, hot), team)
    # Where nodes are firmly held, so are small pieces: all that can be left to do is a split.
    cdef Clusters kind = PIECES if moves * schedule.scarcest_hot_moves > tier.count else PARTS
    if kind == PIECES and mixing(search) > schedule.faint_mixing:
        return improve(search, tier, 2, False, memory, team)
    go_down(search, tier, kind, Annealing(1, hot), memory, team)
    anneal(search, Annealing(schedule.sweeps, hot), team)
    return 0


cdef double mixing(const Search* search) noexcept nogil:
    """Return the share of a sample's attraction that leaves a community with room for all of it."""
    cdef const Tier* tier = search.tier
    cdef double attraction, total = 0, leaving = 0
    cdef int64_t e, v = 0
    cdef int32_t own
    cdef bint roomy
    while v < tier.count:
        own = tier.label[v]
        roomy = search.ledger[own].size > 2 * (tier.stop[v] - tier.start[v])
        for e in range(tier.start[v], tier.stop[v]):
            attraction = max(tier.coupling[e * tier.step], 0)
            total += attraction
            leaving += attraction * (roomy & (tier.label[tier.neighbour[e]] != own))
        v += sampling_stride(tier)
    return leaving / total if total else 0


cdef int draft(Search* search, Tier* tier, Memory memory, Team team) except -1 nogil:
    """Run the first cycle alone, which is about as good as two iterations of Leiden."""
    cdef Annealing annealing = Annealing(search.schedule.sweeps, search.schedule.hot)
    if not search.irregular:
        search.schedule.forming_sweeps = search.schedule.draft_sweeps
    start_afresh(search, tier, FORMED, annealing, memory, team)
    anneal(search, annealing, team)
    return descend(search, search.schedule.draft_sweeps, team)


cdef inline int64_t start_count(const Schedule* schedule, const Tier* tier) noexcept nogil:
    return 1 + <int64_t>((<double>schedule.restart_nodes / tier.count) ** 4)


cdef int start_afresh(
    Search* search, Tier* tier, Clusters kind, Annealing annealing, Memory memory, Team team
) except -1 nogil:
    cdef int32_t v
    for v in range(tier.count):
        tier.label[v] = v
    search.energy = 0
    return go_down(search, tier, kind, annealing, memory, team)


cdef int long_cycle(
    Search* search, Tier* tier, int64_t effort, Memory memory, Team team
) except -1 nogil:
    cdef const Schedule* schedule = &search.schedule
    cdef double sweeps = schedule.sweeps + schedule.sweeps_per_effort * (effort - 1)
    return cycle(search, tier, PIECES, Annealing(sweeps, schedule.hot), memory, team)


cdef int split_and_merge(
    Search* search, Tier* tier, int64_t effort, double vigour, Memory memory, Team team
) except -1 nogil:
    """Run a cycle under a raised pair cost, and then one under the true pair cost.

    `vigour` falls from 1 to 0 over the rounds.
    """
    cdef const Schedule* schedule = &search.schedule
    cdef double missing = search.missing
    cdef double share = vigour * schedule.first_round_heat + (1 - vigour) * schedule.last_round_heat
    cdef Annealing annealing = Annealing(
        schedule.round_sweeps if effort > 1 else schedule.sweeps, schedule.hot * share
    )
    if missing:
        enter(search, tier, team)
        scale_missing(search, missing * (1 + schedule.split_pressure * vigour), team)
        cycle(search, tier, PIECES, annealing, memory, team)
        scale_missing(search, missing, team)
    return cycle(search, tier, PIECES, annealing, memory, team)


cdef int quench_and_compare(Search* search, Record* best, Team team) except -1 nogil:
    descend(search, search.schedule.quench_sweeps, team)
    return keep_best(search, best, team)


cdef int keep_best(Search* search, Record* best, Team team) except -1 nogil:
    """Record the current partition if it is the lowest yet, or else return to the one that is."""
    cdef Tier* tier = search.tier
    if search.energy <= best.energy:
        memcpy(best.label, tier.label, tier.count * sizeof(int32_t))
        best.energy = search.energy
        return 0
    memcpy(tier.label, best.label, tier.count * sizeof(int32_t))
    search.energy = best.energy
    return enter(search, tier, team)
