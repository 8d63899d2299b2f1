# The multilevel search: contract clusters level by level, then anneal each level on the way back.
#
# The first cycle has no partition to respect, and contracts the communities that node moves form,
# as Louvain does. Later cycles contract clusters within communities, as Leiden does, so that coarse
# levels move whole patches between communities.
#
# `effort` lengthens the first of those, which is what helps small communities. It also adds rounds
# that split communities under a raised background and merge them anew, which helps large ones.

cdef struct Schedule:
    bint fresh          # whether the nodes start alone
    double sweeps       # of annealing at this level
    double hot          # the starting temperature, in units of a typical attraction

cdef struct Record:
    int32_t* label
    double energy

cdef enum:
    MOST_LEVELS = 40
    # A level is worth building if one node in this many would merge. `settle` finds the rest.
    SCARCEST_MERGES = 200
    SWEEPS_PER_EFFORT = 20
    SMALL_GRAPH = 128

cdef double HOT = 0.45, COLD = 0.1


cdef int improve(
    Search* search, Level* level, int64_t effort, bint fresh, Memory memory, Team team
) except -1 nogil:
    """Run cycles, and end on the best partition that any of them reached."""
    cdef int height = memory.height
    cdef Record best = Record(<int32_t*>memory.take(level.count, sizeof(int32_t)), INFINITY)
    cdef Schedule schedule
    cdef double background = search.background, remaining
    cdef int64_t start, turn
    cdef int32_t v
    # A handful of nodes leaves a local search few ways out, and makes more tries nearly free.
    cdef int64_t starts = 1 + <int64_t>((28.0 / max(level.count, 9)) ** 4)
    # On a small graph, a round of splitting and merging finds the optimum far more often than a
    # plain cycle does. Where there is time for one turn only, it takes that cycle's place.
    cdef bint small = level.count <= SMALL_GRAPH
    cdef int64_t turns = effort + small
    cdef int64_t first_turn = small and effort * starts == 1 and background > 0
    cdef bint has_rivals = turns > 1 or not fresh
    if not fresh:
        keep_best(search, level, &best, team)
    for start in range(starts):
        if fresh or start:
            for v in range(level.count):
                level.label[v] = v
            search.energy = 0
            cycle(search, level, Schedule(True, 2, HOT), 0, memory, team)
        for turn in range(first_turn, turns):
            remaining = 1 - <double>turn / turns
            schedule = Schedule(False, 4 if effort > 1 else 2, HOT * (0.4 + 0.5 * remaining))
            if turn == 0:
                schedule.sweeps, schedule.hot = 2 + SWEEPS_PER_EFFORT * (effort - 1.0), HOT
            elif background:
                set_background(search, level, background * (1 + 1.5 * remaining), team)
                cycle(search, level, schedule, 0, memory, team)
                set_background(search, level, background, team)
            schedule.hot *= 1 + 4.0 * start / starts
            cycle(search, level, schedule, 0, memory, team)
            if has_rivals:
                descend(search, 3, team)
                keep_best(search, level, &best, team)
    # Annealing leaves weakly bound borders to chance. Cycles without it can only mend them.
    for _ in range((effort + 2) // 4):
        cycle(search, level, Schedule(False, 0, 0), 0, memory, team)
        descend(search, 3, team)
    return memory.release(height)


cdef int draft(Search* search, Level* level, Memory memory, Team team) except -1 nogil:
    """Run the first cycle alone, which is about as good as two iterations of Leiden."""
    cycle(search, level, Schedule(True, 2, HOT), 0, memory, team)
    enter(search, level, team)
    anneal(search, 2, HOT, COLD, team)
    return descend(search, 2, team)


cdef int set_background(Search* search, Level* level, double background, Team team) except -1 nogil:
    cdef double twice_pairs = 0
    cdef int32_t v
    enter(search, level, team)
    for v in range(level.count):
        twice_pairs += level.mass[v] * (search.community[level.label[v]].mass - level.mass[v])
    search.energy += (background - search.background) * twice_pairs / 2
    search.background = background
    return 0


cdef int keep_best(Search* search, Level* level, Record* best, Team team) except -1 nogil:
    """Record the current partition if it is the lowest yet, or else return to the one that is."""
    if search.energy <= best.energy:
        memcpy(best.label, level.label, level.count * sizeof(int32_t))
        best.energy = search.energy
        return 0
    memcpy(level.label, best.label, level.count * sizeof(int32_t))
    search.energy = best.energy
    return enter(search, level, team)


cdef int cycle(
    Search* search, Level* level, Schedule schedule, int depth, Memory memory, Team team
) except -1 nogil:
    cdef int height = memory.height
    cdef int32_t* cluster = <int32_t*>memory.take(level.count, sizeof(int32_t))
    cdef Level coarse
    cdef Schedule longer = schedule
    cdef int32_t count
    enter(search, level, team)
    shuffle(search, team)
    if schedule.fresh:
        count = form_communities(search, cluster, team)
    else:
        count = grow_clusters(search, cluster, team)
    if (
        depth < MOST_LEVELS
        and (level.count - count) * <int64_t>SCARCEST_MERGES > min(level.count, level.entries)
    ):
        contract(search, cluster, count, &coarse, memory, team)
        # Sweeps of a coarse level are cheap, so it gets more of them.
        longer.sweeps *= cbrt((level.entries + 300.0) / (coarse.entries + 300.0))
        cycle(search, &coarse, longer, depth + 1, memory, team)
        project(level, &coarse, cluster)
    if depth or not schedule.fresh:  # the next cycle will go over the finest level anyway
        enter(search, level, team)
        anneal(search, <int64_t>schedule.sweeps, schedule.hot, COLD, team)
    if depth:
        descend(search, 3, team)
    return memory.release(height)
