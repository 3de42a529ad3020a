# Lets the kernel after a region pull its results tile by tile, so that they are never stored.

cdef enum:
    # A region is pulled only if storing its results would be a fair part of its cost, or take much memory.
    # The rest of the time, its own even split over the threads gains more.
    PULLED_WORK_RATIO = 48
    PULLED_BYTES = 64 << 20
    LOOKUP_MEMBERS = 4  # A gather and a product, each with a view.


cdef Status defer_region(Region* region) noexcept nogil:
    cdef int64_t size = 0, stored = 0
    cdef Result* result
    cdef int i
    for i in range(region.result_count):
        size += region.results[i].local.slot.size
        stored += bytes_of(region.results[i].local.slot)
        if not is_inside(region.results[i].local):
            return run_region(region)
    if region.rows == 0 or (region.work // PULLED_WORK_RATIO > size and stored < PULLED_BYTES):
        return run_region(region)
    if not allocate_workers(region, region.machine.workers):
        return REFUSED
    for i in range(region.result_count):
        result = &region.results[i]
        release(result.local.slot, &region.machine.spares)
        result.local.slot.data, result.local.slot.producer = NULL, &result.call
        result.call.grain = max(<int64_t>(<double>THREAD_WORK * size / region.work), <int64_t>TILE)
    region.keeps_results, region.earlier_pending, region.machine.pending = False, region.machine.pending, region
    region.pulls += 1
    offer_lookup(region)
    return RUNNING


cdef void offer_lookup(Region* region) noexcept nogil:
    """Passes on the Lookup of a region that only gathers rows, and perhaps does one elementwise op on them."""
    cdef Call* offering = NULL
    cdef const Member* member
    cdef Tensor* made
    cdef int i
    region.results[0].call.lookup.width = 0
    if region.result_count > 1 or region.member_count > LOOKUP_MEMBERS:
        return
    for i in range(region.member_count):
        member, made = &region.members[i], output_of(&region.members[i]).slot
        if member.kind == KERNEL_MEMBER:
            if not can_offer(member, offering):
                return
            offering, member.step.call.lookup.width = &member.step.call, 0
            if not prepare(member.step) or offering.lookup.width == 0:
                return
        if made.producer != &region.results[0].call:
            made.data = NULL if is_inside(output_of(member)) else member.ports[0].local.slot.data
            made.producer = offering
    if offering != NULL:
        region.results[0].call.lookup = offering.lookup


cdef bint can_offer(const Member* member, const Call* earlier) noexcept nogil:
    """Whether its `prepare` can do without the elements that the earlier member makes."""
    cdef const Local* local
    cdef int port
    for port in range(member.input_count):
        local = member.ports[port].local
        if is_inside(local) and (member.find_loop == NULL or local.slot.size != output_of(member).slot.size):
            return False
    return member.step.call.fill != NULL and (earlier == NULL or member.find_loop != NULL)


cdef bint end_lookup(Region* region) noexcept nogil:
    """Whether its members have seen no fault."""
    cdef bint is_sound = True
    cdef Step* step
    cdef int i
    for i in range(region.member_count if region.member_count <= LOOKUP_MEMBERS else 0):
        step = region.members[i].step
        is_sound &= step.call.fault.code == NULL
        step.call.fault.code = NULL
        free_scratches(step)
        if not output_of(&region.members[i]).is_read_outside:
            output_of(&region.members[i]).slot.producer = NULL
    return is_sound


cdef const char* pull(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    """Computes the rows that the range touches. The last tile stays, for a read of another result or the row's rest."""
    cdef const Local* local = (<Result*>call).local
    cdef Region* region = (<Result*>call).region
    cdef Worker* worker = ready_worker(region, this_worker())
    cdef int64_t width = local.width, itemsize = local.slot.itemsize, stop = start + count, row, rows, offset, length
    cdef char* place = out
    cdef bint is_direct
    while start < stop:
        offset = start - worker.first_row * width
        if not (worker.has_tile and 0 <= offset < worker.row_count * width):
            row = start if width == 1 else start // width
            rows = min(region.tile_rows, (stop if width == 1 else (stop - 1) // width + 1) - row)
            if region.by_columns:  # A few rows would leave lanes empty.
                rows = min(region.tile_rows, region.rows - row)
            offset = start - row * width
            count_work(worker, region.row_work * rows)
            is_direct = region.result_count == 1 and offset == 0 and rows * width <= stop - start
            if not run_tile(worker, row, rows, place if is_direct else NULL):
                memset(place, 0, (stop - start) * itemsize)
                worker.has_tile = False
                break
            worker.has_tile = not is_direct
        length = min(stop - start, worker.row_count * width - offset)
        if worker.has_tile:
            memcpy(place, cell_of(worker, local).data + offset * itemsize, length * itemsize)
        start, place = start + length, place + length * itemsize
    return out


cdef bint materialize_input(Call* call, Tensor* tensor) noexcept nogil:
    cdef Region* region = (<Result*>tensor.producer).region
    cdef int i
    if not allocate_results(region):
        refuse(<Step*>call, region.step.call.fault.code, region.step.call.fault.detail)
    elif compute_all(region) == RUNNING:
        share_results(region)
        return True
    else:
        refuse(<Step*>call, "input_changed", 0)  # Unless `find_first_failure` meets the fault again.
    region.keeps_results = False
    return False


cdef bint is_read_by(const Region* region, const Call* call) noexcept nogil:
    cdef int port
    for port in range(call.input_count):
        if call.inputs[port] == region.results[0].local.slot:
            return True
    return False


cdef bint finish_pulls(Machine* machine, const Call* call) noexcept nogil:
    """After a kernel has succeeded, whether the regions that it pulled have too. They are the latest to wait."""
    while machine.pending != NULL and is_read_by(machine.pending, call):
        if not end_lookup(machine.pending) or has_failed(machine.pending):
            return False
        end_run(machine.pending)
        machine.pending = machine.pending.earlier_pending
    return True


cdef bint find_first_failure(Region* region) noexcept nogil:
    """After any failure, runs the waiting regions to their ends, the earliest first, since theirs would come first."""
    if region == NULL or find_first_failure(region.earlier_pending):
        return region != NULL
    end_lookup(region)
    if region.keeps_results:
        return False
    region.failure.round = INT64_MAX
    region.run_number += 1
    return compute_all(region) == FAILED
