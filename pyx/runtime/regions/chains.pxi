# Joins a worker's operations into chains, where each one's result goes only to the next. A chain is one Loop, which
# keeps that running value in registers.


cdef void join_chain(Worker* worker, const TileOperation* first) noexcept nogil:
    """Merges the latest operation into the one before it, unless that comes before `first`, if it can."""
    cdef TileOperation* latest = worker.end - 1
    cdef TileOperation* chain = latest - 1
    cdef Link link, start
    if latest == first or not feeds_only(worker, chain, latest):
        return
    cdef int running = (latest.x == chain.out) | (latest.y == chain.out) << 1
    cdef Loop loop = find_link(latest, running, &link)
    cdef bint starts = chain.links.data == NULL
    if loop == NULL or loop != (find_link(chain, 2 if chain.scalars == 1 else 1, &start) if starts else chain.loop):
        return
    cdef const Link* earlier = <const Link*>&start if starts else <const Link*>chain.links.data
    if overwrites_scalar(latest.out, earlier, 1 if starts else worker.free_link - earlier):
        return
    if starts:
        chain.x, chain.y = chain.y if chain.scalars == 1 else chain.x, &chain.links
        chain.links.data, worker.free_link[1] = <char*>(worker.free_link + 1), start
        worker.free_link += 2
    worker.free_link[0], worker.free_link[1].code = link, END_OF_CHAIN
    worker.free_link += 1
    chain.loop, chain.out, chain.member, worker.end = loop, latest.out, latest.member, latest


cdef inline bint feeds_only(const Worker* worker, const TileOperation* one, const TileOperation* other) noexcept nogil:
    if one.loop == NULL or other.loop == NULL:
        return False
    cdef const Local* made = output_of(one.member)
    return (
        made.role == TEMPORARY and worker.region.members + made.last_use == other.member
        and made.slot.size == output_of(other.member).slot.size and not (worker.is_batching and made.is_read_by_round)
    )


cdef inline Loop find_link(const TileOperation* operation, int running, Link* link) noexcept nogil:
    """`running` has a bit for each input that is the running value."""
    cdef const Step* step = operation.member.step
    link.operand, link.is_scalar = &(operation.y if running == 1 else operation.x).data, operation.scalars != 0
    return NULL if step.find_link == NULL or running == 0 else step.find_link(&step.call, running, link)


cdef inline bint overwrites_scalar(const Cell* out, const Link* links, int64_t count) noexcept nogil:
    """A buffer is reused once its last reader has run, but a chain goes on reading a scalar to its end."""
    cdef int64_t i
    for i in range(count):
        if links[i].is_scalar and links[i].operand[0] == out.data:
            return True
    return False
