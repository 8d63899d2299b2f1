# End at a true local minimum: no node can move, no two communities can merge, and attractive pairs
# connect every community.
#
# Node moves alternate with an inspection of each community that has changed since its last one.
# Every move and merge lowers the energy and no split raises it, so this ends; and after the first
# round it costs only as much as what is still changing.

cdef struct Slot:       # of a hash table, from a neighbouring community to the link with it
    int32_t key         # its label plus 1, or 0 if unused
    int32_t previous    # the slot filled before this one, or -1
    double link, magnitude

cdef struct Table:
    Slot* slots
    uint32_t mask, room
    int32_t last        # the slot filled last, or -1
    bint overflowed

cdef struct Piece:
    int32_t size
    double mass, skew
    int32_t partner     # the best community to merge with, or -1
    bint overflowed     # the table was too small to tell
    int64_t entries

cdef struct Finishing:
    Search* search
    int32_t* inspected   # the sweep in which each node was last reached
    int32_t* roots      # for each block, a node of each piece that may have to leave or merge
    uint8_t* received   # for each label: whether it has taken in a piece since its inspection
    int64_t* most_entries  # for each block, of any of those pieces
    Slot* tables        # one for each block
    uint32_t block_table  # their size
    int32_t since       # the sweep from which on a change calls for an inspection
    bint stale          # whether changed masses have left margins too high

cdef enum:
    BLOCK_TABLE = 2048
    BORDER_BATCH = 256


cdef int finish(Search* search, Memory memory, Team team) except -1 nogil:
    cdef int height = memory.height
    cdef int32_t count = search.tier.count
    cdef Finishing job
    job.search, job.since = search, 0
    job.block_table = min(table_size(count), <uint32_t>BLOCK_TABLE)
    job.inspected = <int32_t*>memory.take(count, sizeof(int32_t), True)
    job.roots = <int32_t*>memory.take(count, sizeof(int32_t))
    job.received = <uint8_t*>memory.take(count, 1)
    job.tables = <Slot*>memory.take(search.blocks * job.block_table, sizeof(Slot), True)
    job.most_entries = <int64_t*>memory.take(search.blocks, sizeof(int64_t))
    cdef Descent descent = Descent(search.schedule.most_decay * typical_pair(search).attraction, 0)
    cdef bint proved
    while True:
        proved = descend_fully(search, &descent, memory, team)
        job.stale = not proved
        search.sweep += 1
        group_nodes(search, search.tier.label, team)
        team.share(inspect_block, &job, search.blocks)
        # A pinned community cannot leave for its partner, so the partner must be asked again.
        job.stale, job.since = False, search.sweep + 1 if search.tier.pinned == NULL else 0
        if not (blocks_tally(search) and repair(&job, memory, team)) and proved:
            return memory.release(height)


cdef inline uint32_t table_size(int64_t keys) noexcept nogil:
    cdef uint32_t size = 4
    while size < 2 * keys:
        size *= 2
    return size


cdef void inspect_block(void* context, int b) noexcept nogil:
    cdef Finishing* job = <Finishing*>context
    cdef Search* search = job.search
    cdef Block* block = &search.block[b]
    cdef Block whole = holding(0, search.tier.count)
    cdef const Ledger* ledger
    cdef int32_t i, v, found = 0
    cdef Piece piece
    job.most_entries[b] = 0
    for i in range(block.first, block.last):
        v = search.order[i]
        ledger = &search.ledger[search.tier.label[v]]
        if job.inspected[v] == search.sweep or ledger.changed < job.since:
            continue
        # A lone node's merges are its moves. But if others have left it, it may suit a neighbour.
        if ledger.size == 1 and not (job.stale and ledger.changed):
            continue
        piece = inspect(job, &whole, v, job.tables + b * job.block_table, job.block_table)
        if is_minor(&piece, ledger) or (
            piece.size == ledger.size and (piece.partner >= 0 or piece.overflowed)
        ):
            job.roots[block.first + found], job.received[search.tier.label[v]] = v, False
            job.most_entries[b] = max(job.most_entries[b], piece.entries)
            found += 1
    block.tally = block.deferred = found


cdef inline bint is_minor(const Piece* piece, const Ledger* community) noexcept nogil:
    """Whether a piece should leave. One that is most of its community keeps the label."""
    return piece.size <= community.size // 2


cdef Piece inspect(
    Finishing* job, const Block* holder, int32_t root, Slot* slots, uint32_t size_of_table
) noexcept nogil:
    """Walk the piece of its community that holds `root`, and list its nodes in `following`.

    Only the communities of `holder` are considered as partners.
    """
    cdef Search* search = job.search
    cdef const Tier* tier = search.tier
    cdef const int32_t* label = tier.label
    cdef const int32_t* neighbour = tier.neighbour
    cdef const double* couplings = tier.coupling
    cdef int32_t* following = search.scratch.following
    cdef int32_t* inspected = job.inspected
    cdef int32_t u, c, own = label[root], v = root, tail = root, sweep = search.sweep
    cdef int32_t walked = 0, size = 1, waiting = 0
    cdef int64_t[BORDER_BATCH] border
    cdef int64_t e, step = tier.step
    cdef double gain, best = 0
    cdef Pressure pressure
    cdef bint inside, pinned = False, stale = job.stale and search.ledger[own].changed > 0
    cdef Piece piece = Piece(0, 0, 0, -1, False, 0)
    cdef Table table = Table(slots, size_of_table - 1, size_of_table // 2, -1, False)
    inspected[root] = sweep
    while walked < size and not search.stop[0]:
        piece.mass += tier.mass[v]
        piece.skew += skew_at(tier.skew, v)
        pinned |= is_pinned(tier, v)
        pressure = pressure_of(search, v)
        piece.entries += tier.stop[v] - tier.start[v]
        fetch_row(search, tier, v, label)
        # Whether a link leaves is a coin toss, so those that do are set aside without a branch.
        for e in range(tier.start[v], tier.stop[v]):
            u = neighbour[e]
            inside = label[u] == own
            border[waiting] = e
            waiting += 1 - inside
            if waiting == BORDER_BATCH:
                add_links(search, holder, &table, border, waiting, stale)
                waiting = 0
            if inspected[v + (u - v) * inside] != sweep:
                if couplings[e * step] > node_repulsion(tier, pressure, u):
                    following[tail], inspected[u] = u, sweep
                    tail, size = u, size + 1
        if stale:
            search.margin[v] = -INFINITY
        v, walked = following[v], walked + 1
    add_links(search, holder, &table, border, waiting, stale)
    piece.size, piece.overflowed, following[tail] = size, table.overflowed, -1

    pressure = piece_pressure(search, &piece)
    cdef int32_t last = table.last
    while last >= 0:
        c = slots[last].key - 1
        gain = slots[last].link - community_repulsion(search, pressure, c)
        if gain > max(best, (piece.entries + 8) * DBL_EPSILON * slots[last].magnitude):
            best, piece.partner = gain, c
        slots[last].key, last = 0, slots[last].previous
    if pinned:
        piece.partner = -1
    return piece


cdef inline void add_links(
    Search* search, const Block* holder, Table* table, const int64_t* entries, int count, bint stale
) noexcept nogil:
    """Add up these entries by the community that they lead to, and if `stale` reopen their ends."""
    cdef const Tier* tier = search.tier
    cdef Slot* slots = table.slots
    cdef int32_t u, c
    cdef uint32_t place
    cdef double coupling
    for i in range(count):
        u, coupling = tier.neighbour[entries[i]], tier.coupling[entries[i] * tier.step]
        c = tier.label[u]
        if stale:
            search.margin[u] = -INFINITY
        if not owns(holder, c):
            continue
        place = <uint32_t>((c * 0x9E3779B97F4A7C15ULL) >> 32) & table.mask
        if slots[place].key != c + 1:
            while slots[place].key != c + 1 and slots[place].key:
                place = (place + 1) & table.mask
            if not slots[place].key:
                if not table.room:
                    table.overflowed = True
                    continue
                slots[place], table.last = Slot(c + 1, table.last, 0, 0), place
                table.room -= 1
        slots[place].link += coupling
        slots[place].magnitude += fabs(coupling)


cdef inline Pressure piece_pressure(const Search* search, const Piece* piece) noexcept nogil:
    return Pressure(search.missing * piece.mass, search.missing * piece.skew)


cdef inline void reopen(Search* search, int32_t v) noexcept nogil:
    """Have `v` and its neighbours looked at again. Threads may race, but all write one value."""
    cdef const int32_t* neighbour = search.tier.neighbour
    cdef double* margin = search.margin
    cdef int64_t e
    margin[v] = -INFINITY
    for e in range(search.tier.start[v], search.tier.stop[v]):
        margin[neighbour[e]] = -INFINITY


cdef int64_t repair(Finishing* job, Memory memory, Team team) except -1 nogil:
    """Split or merge the pieces that the inspection found, and return how many moved."""
    cdef Search* search = job.search
    cdef Block whole = holding(0, search.tier.count)
    cdef int b
    search.sweep += 1
    team.share(repair_block, job, search.blocks)
    search.sweep += 1
    for b in range(search.blocks):
        add_totals(&whole, &search.block[b])
    search.drift += drift_of(&whole)
    whole.churn = 0
    # What is left goes to one thread, with a table that no piece can fill.
    cdef int height = memory.height
    cdef int64_t partners = 0
    for b in range(search.blocks):
        partners = max(partners, min(job.most_entries[b], search.tier.count))
    cdef Slot* table = <Slot*>memory.take(table_size(partners), sizeof(Slot), True)
    for b in range(search.blocks):
        move_pieces(job, &whole, &search.block[b], table, table_size(partners))
    memory.release(height)
    team.check()
    search.drift += drift_of(&whole)
    search.energy += whole.change
    return whole.tally


cdef void repair_block(void* context, int b) noexcept nogil:
    cdef Finishing* job = <Finishing*>context
    cdef Block* block = &job.search.block[b]
    block.tally, block.change, block.churn = 0, 0, 0
    move_pieces(job, block, block, job.tables + b * job.block_table, job.block_table)


cdef void move_pieces(
    Finishing* job, Block* holder, const Block* block, Slot* table, uint32_t size_of_table
) noexcept nogil:
    """Move those of a block's pieces for which `holder` has a place, and strike them off."""
    cdef Search* search = job.search
    cdef int32_t i, c, root
    cdef Piece piece
    for i in range(block.first, block.first + block.deferred):
        root = job.roots[i]
        if root < 0 or job.received[search.tier.label[root]]:
            continue
        c = search.tier.label[root]
        piece = inspect(job, holder, root, table, size_of_table)
        if search.stop[0]:
            return
        if piece.size < search.ledger[c].size:
            piece.partner = unused_label(search, holder, root)
        elif piece.overflowed:
            continue
        if piece.partner >= 0:
            transfer(search, holder, root, &piece)
            job.roots[i], job.received[piece.partner] = -1, True


cdef void transfer(Search* search, Block* holder, int32_t root, const Piece* piece) noexcept nogil:
    """Move a piece that has just been inspected to its partner."""
    cdef Tier* tier = search.tier
    cdef int32_t c, own = tier.label[root], target = piece.partner, v = root
    cdef int64_t e
    cdef Pressure pressure = piece_pressure(search, piece)
    while v >= 0:
        for e in range(tier.start[v], tier.stop[v]):
            c = tier.label[tier.neighbour[e]]
            holder.change += tier.coupling[e * tier.step] * ((c == own) - (c == target))
        reopen(search, v)
        tier.label[v] = target
        v = search.scratch.following[v]
    resize(search, holder, own, -piece.size, piece.mass, piece.skew)
    holder.change += community_repulsion(search, pressure, target)
    holder.change -= community_repulsion(search, pressure, own)
    resize(search, holder, target, piece.size, piece.mass, piece.skew)
    holder.tally += 1
