# Leave the communities that are complete out of a coarse tier.
#
# A cluster that is a whole community, and that no other attracts, repels any union of others too.
# So no move on this tier or a coarser one can involve it, and dropping it changes no energy.

cdef enum:
    COMPLETE = -1       # as the end of a cluster's row, and then as its coarse node


cdef int prune(Contraction* job, Team team) except -1 nogil:
    """Number the clusters that are not complete, which stay as the nodes of the coarse tier."""
    cdef Tier* coarse = job.coarse
    cdef int32_t c, v = 0
    for c in range(job.clusters):
        job.cluster[v], job.number[c] = c, v if coarse.stop[c] != COMPLETE else COMPLETE
        v += coarse.stop[c] != COMPLETE
    coarse.count = v
    if coarse.count == job.clusters:
        return 0
    for v in range(coarse.count):
        c = job.cluster[v]
        coarse.start[v], coarse.stop[v] = coarse.start[c], coarse.stop[c]
        coarse.mass[v], coarse.label[v] = coarse.mass[c], job.number[coarse.label[c]]
        if coarse.skew != NULL:
            coarse.skew[v] = coarse.skew[c]
        if coarse.pinned != NULL:
            coarse.pinned[v] = coarse.pinned[c]
    return team.share(prune_block, job, job.blocks)


cdef void prune_block(void* context, int b) noexcept nogil:
    """Renumber the neighbours in the rows that stay, and tally their entries."""
    cdef Contraction* job = <Contraction*>context
    cdef Tier* coarse = job.coarse
    cdef int32_t u, v, count = coarse.count
    cdef int64_t e, end, entries = 0
    for v in range(share_of(count, b, job.blocks), share_of(count, b + 1, job.blocks)):
        end = coarse.start[v]
        for e in range(coarse.start[v], coarse.stop[v]):
            u = job.number[coarse.neighbour[e]]
            coarse.neighbour[end], coarse.coupling[end] = u, coarse.coupling[e]
            end += u != COMPLETE
        coarse.stop[v] = end
        entries += end - coarse.start[v]
    job.search.block[b].tally = entries
