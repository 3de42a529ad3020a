# Runs a region: on its own, as a loop, or as the kernel after it pulls its results.

cdef enum:
    THREAD_WORK = 1 << 15  # In the units of Region.work: the least that repays a thread.
    # A region is pulled only if storing its results would be a fair part of its cost, or take much memory.
    # The rest of the time, its own even split over the threads gains more.
    PULLED_WORK_RATIO = 48
    PULLED_BYTES = 64 << 20


cdef inline int64_t rounds_of(const Region* region) noexcept nogil:
    return 1 if region.rounds == NULL else <int64_t>region.rounds.whole


cdef inline int64_t total_work(const Region* region) noexcept nogil:
    return <int64_t>min(<double>(region.work + 1) * rounds_of(region), 2.0 ** 60)


cdef inline bint run_tile(Worker* worker, int64_t first_row, int64_t row_count) noexcept nogil:
    cdef Region* region = worker.region
    move_to_tile(worker, first_row, row_count)
    if region.rounds != NULL:
        return run_rounds(worker, rounds_of(region))
    cdef const TileOperation* failed = run_operations(worker, worker.round_start, worker.end)
    if failed != NULL:
        record_failure(worker, 0, failed)
    return failed == NULL


cdef void run_tiles(void* context, int64_t start, int64_t stop, int number) noexcept nogil:
    cdef Region* region = <Region*>context
    cdef Worker* worker = ready_worker(region, number)
    cdef int64_t work = region.work // region.rows * region.tile_rows
    while start < stop:
        run_tile(worker, start, min(region.tile_rows, stop - start))
        count_work(worker, work)
        start += region.tile_rows


cdef inline int threads_for(const Region* region) noexcept nogil:
    if region.rows == 0:
        return 1
    cdef int64_t tiles = (region.rows - 1) // region.tile_rows + 1
    return max(min(region.machine.workers, total_work(region) // THREAD_WORK, tiles), 1)


cdef Status compute_all(Region* region) noexcept nogil:
    """For a region that has its workers."""
    cdef int threads = min(threads_for(region), region.worker_count)
    cdef int64_t tile_work = max(total_work(region) // max(region.rows, 1) * region.tile_rows, 1)
    cdef int64_t grain = region.tile_rows * max(THREAD_WORK // 2 // tile_work, 1)
    cdef Worker* worker = ready_worker(region, 0)
    if region.rows == 0:
        if run_tile(worker, 0, 1):
            return RUNNING
        if not has_failed(region):
            region.machine.failed = region.step  # A stack could not grow.
            return FAILED
    else:
        run_in_parallel(threads, run_tiles, region, region.rows, grain)
        if not has_failed(region):
            return RUNNING
        # That tile is made again, as its worker has gone on to others.
        run_tile(worker, region.failure.row, min(region.tile_rows, region.rows - region.failure.row))
    report_failure(worker)
    return FAILED


cdef bint allocate_results(Region* region) noexcept nogil:
    cdef int i
    region.keeps_results = True
    for i in range(region.movable_count):
        if region.movable[i].role == RESULT and not allocate(region.step, region.movable[i].slot):
            return False
    return True


cdef void share_results(Region* region) noexcept nogil:
    """Gives each result that is a view its root's memory, which the root keeps only if it is a result itself."""
    cdef const Local* local
    cdef int i
    for i in range(region.result_count):
        local = region.results[i].local
        if local.root != local:
            share(local.slot, local.root.slot, &region.machine.spares)
    for i in range(region.movable_count):
        if region.movable[i].role == RESULT and not region.movable[i].is_read_outside:
            release(region.movable[i].slot, &region.machine.spares)


cdef Status run_region(Region* region) noexcept nogil:
    """For a region that has its layout."""
    cdef bint is_loop = region.rounds != NULL
    if not (
        allocate_workers(region, threads_for(region))
        and (start_loop(region, rounds_of(region)) if is_loop else allocate_results(region))
    ):
        region.step.call.fault.code = NULL  # The fallback needs as much memory, and its error names the node.
        end_run(region)
        return REFUSED
    if compute_all(region) == FAILED:
        return FAILED
    if is_loop:
        finish_loop(region)
    else:
        share_results(region)
    end_run(region)
    return RUNNING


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
    return RUNNING


cdef const char* pull(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    """Computes the rows that the range touches. The last tile stays, for a read of another result or the row's rest."""
    cdef const Local* local = (<Result*>call).local
    cdef Region* region = (<Result*>call).region
    cdef Worker* worker = ready_worker(region, this_worker())
    cdef int64_t width = local.width, itemsize = local.slot.itemsize, stop = start + count, row, rows, offset, length
    cdef char* place = out
    while start < stop:
        offset = start - worker.first_row * width
        if not (worker.has_tile and 0 <= offset < worker.row_count * width):
            row = start if width == 1 else start // width
            rows = min(region.tile_rows, (stop if width == 1 else (stop - 1) // width + 1) - row)
            offset = start - row * width
            count_work(worker, region.work // region.rows * rows)
            worker.has_tile = run_tile(worker, row, rows)
            if not worker.has_tile:
                memset(place, 0, (stop - start) * itemsize)
                break
        length = min(stop - start, worker.row_count * width - offset)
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
        refuse(<Step*>call, "region_failed", 0)  # `find_first_failure` replaces it.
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
        if has_failed(machine.pending):
            return False
        end_run(machine.pending)
        machine.pending = machine.pending.earlier_pending
    return True


cdef bint find_first_failure(Region* region) noexcept nogil:
    """After any failure, runs the waiting regions to their ends, the earliest first, since theirs would come first."""
    if region == NULL or find_first_failure(region.earlier_pending):
        return region != NULL
    if region.keeps_results:
        return False
    region.failure.round = INT64_MAX
    region.run_number += 1
    return compute_all(region) == FAILED
