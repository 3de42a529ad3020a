# Takes up a scatter's offer of a Grouping: a stable counting sort of its ids, and of the tensors that go with them.

cdef enum:
    ITEMS_PER_CHANGE = 16  # Ids that stay in one group for this long, on average, are as good as sorted.

# Each span is cut into parts, so that every thread has one.
cdef struct Sorting:
    Grouping offer
    Tensor** tensors  # The ids first.
    char** targets
    int tensor_count
    int64_t count, parts_in_span, part_length
    int64_t* tallies  # For each part: how often the group changes, and then each group's items or next place.
    int64_t tally_length


cdef inline void find_groups(const Sorting* job, int64_t start, int64_t count, uint32_t* groups) noexcept nogil:
    """An id that the scatter skips goes to the last."""
    cdef const Tensor* ids = job.tensors[0]
    cdef uint64_t last = job.offer.groups - 1
    cdef int64_t i
    cdef int shift = job.offer.shift
    if ids.itemsize == 4:
        for i in range(count):
            groups[i] = min((<const uint32_t*>ids.data)[start + i] >> shift, <uint32_t>last)
    else:
        for i in range(count):
            groups[i] = min((<const uint64_t*>ids.data)[start + i] >> shift, last)


cdef inline int64_t part_start(const Sorting* job, int64_t part) noexcept nogil:
    cdef int64_t span = part // job.parts_in_span, offset = part % job.parts_in_span * job.part_length
    return min(span * job.offer.span + min(offset, job.offer.span), job.count)


cdef void tally_parts(void* context, int64_t first, int64_t last, int _worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef uint32_t[TILE] groups
    cdef int64_t* tally
    cdef int64_t i, part, start, stop, count
    cdef int changes
    for part in range(first, last):
        tally = <int64_t*>memset(job.tallies + part * job.tally_length, 0, job.tally_length * sizeof(int64_t))
        start, stop = part_start(job, part), part_start(job, part + 1)
        while start < stop:
            count, changes = min(stop - start, <int64_t>TILE), 0
            find_groups(job, start, count, groups)
            for i in range(1, count):
                changes += groups[i] != groups[i - 1]
            for i in range(count):
                tally[1 + groups[i]] += 1
            tally[0] += changes
            start += count


cdef inline void move_rows(
    char* target, const char* rows, const int64_t* places, int64_t count, int64_t size
) noexcept nogil:
    """Inlined with a constant `size`, a row needs no call."""
    cdef int64_t i
    for i in range(count):
        prefetch(target + places[i] * size + 2 * CACHE_LINE)
        memcpy(target + places[i] * size, rows + i * size, size)


cdef void move_parts(void* context, int64_t first, int64_t last, int _worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef uint32_t[TILE] groups
    cdef int64_t[TILE] places
    cdef int64_t* next_places
    cdef const char* rows
    cdef int64_t i, part, start, stop, count, size, end = job.count - 1
    cdef int port
    for part in range(first, last):
        next_places = job.tallies + part * job.tally_length + 1
        start, stop = part_start(job, part), part_start(job, part + 1)
        while start < stop:
            count = min(stop - start, <int64_t>TILE)
            find_groups(job, start, count, groups)
            for i in range(count):
                places[i] = min(next_places[groups[i]], end)  # In case another thread has changed the ids.
                next_places[groups[i]] = places[i] + 1
            for port in range(job.tensor_count):
                size = bytes_of(job.tensors[port]) // job.count
                rows = job.tensors[port].data + start * size
                if size == 4:
                    move_rows(job.targets[port], rows, places, count, 4)
                elif size == 8:
                    move_rows(job.targets[port], rows, places, count, 8)
                else:
                    move_rows(job.targets[port], rows, places, count, size)
            start += count


cdef bint place_groups(const Sorting* job, int64_t spans) noexcept nogil:
    """Turns the counts into first places. False if sorting would gain little."""
    cdef int64_t span, group, part, changes = 0, place = 0
    cdef int64_t* entry
    for span in range(spans):
        for group in range(job.offer.groups):
            for part in range(span * job.parts_in_span, (span + 1) * job.parts_in_span):
                entry = job.tallies + part * job.tally_length + 1 + group
                entry[0], place = place, place + entry[0]
    for part in range(spans * job.parts_in_span):
        changes += job.tallies[part * job.tally_length]
    return changes * ITEMS_PER_CHANGE > job.count


cdef bint sort_items(Step* step, Grouping offer) noexcept nogil:
    """Replaces the step's inputs. On False, which includes a lack of memory, they stay as they are."""
    cdef Call* call = &step.call
    cdef Sorting job
    cdef Tensor* tensor
    cdef int port
    job.offer, job.tensors, job.tensor_count, job.count = offer, call.inputs, call.input_count, call.inputs[0].size
    for port in range(call.input_count):
        if offer.span == 0 or call.inputs[port].shape[0] != job.count or call.inputs[0].itemsize < 4:
            return False
    cdef int64_t spans = ceil_divide(job.count, offer.span)
    job.parts_in_span, job.tally_length = ceil_divide(call.workers, spans), padded(8 * offer.groups + 8) // 8
    job.part_length = ceil_divide(offer.span, job.parts_in_span)
    job.tallies = <int64_t*>give_scratch(call, spans * job.parts_in_span * job.tally_length, sizeof(int64_t))
    job.targets = <char**>give_scratch(call, call.input_count, sizeof(char*))
    if call.fault.code != NULL:
        return False
    run_in_parallel(call.workers, tally_parts, &job, spans * job.parts_in_span, 1)
    if not place_groups(&job, spans):
        return False
    for port in range(call.input_count):
        job.targets[port] = <char*>give_scratch(call, call.inputs[port].size, call.inputs[port].itemsize)
    if call.fault.code != NULL:
        return False
    run_in_parallel(call.workers, move_parts, &job, spans * job.parts_in_span, 1)
    for port in range(call.input_count - 1, -1, -1):  # The latest scratch comes first.
        tensor = call.inputs[port]
        release(tensor, step.spares)
        tensor.buffer, tensor.data, call.scratches = call.scratches, job.targets[port], (<Buffer*>call.scratches).next
    call.inputs[0].is_grouped = True
    return True


cdef void take_grouping(Machine* machine, Step* step, const Step* scatter) noexcept nogil:
    cdef int64_t started = nanoseconds() if machine.is_timed else 0
    step.call.workers = machine.workers
    if sort_items(step, scatter.call.grouping) and machine.is_timed:
        step.runs += 1
        step.nanoseconds += nanoseconds() - started
    step.call.fault.code = NULL
    free_scratches(step)
