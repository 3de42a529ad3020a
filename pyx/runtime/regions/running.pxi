# Runs a region over all its rows, on as many threads as it is worth.

cdef enum:
    THREAD_WORK = 1 << 15  # In the units of Region.work: the least that repays a thread.


cdef inline int64_t rounds_of(const Region* region) noexcept nogil:
    return 1 if region.rounds == NULL else <int64_t>region.rounds.whole


cdef inline int64_t total_work(const Region* region) noexcept nogil:
    return <int64_t>min(<double>(region.work + 1) * rounds_of(region), 2.0 ** 60)


cdef inline bint run_tile(Worker* worker, int64_t first_row, int64_t row_count, char* target=NULL) noexcept nogil:
    """A `target` takes the tile of the region's one result."""
    cdef Region* region = worker.region
    move_to_tile(worker, first_row, row_count)
    if target != NULL:
        cell_of(worker, region.results[0].local).data = target
    if region.rounds != NULL:
        return run_rounds(worker, rounds_of(region))
    cdef const TileOperation* failed = run_operations(worker, worker.round_start, worker.end)
    if failed != NULL:
        record_failure(worker, 0, failed)
    return failed == NULL


cdef void run_tiles(void* context, int64_t start, int64_t stop, int number) noexcept nogil:
    cdef Region* region = <Region*>context
    cdef Worker* worker = ready_worker(region, number)
    cdef int64_t work = region.row_work * region.tile_rows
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
        if run_tile(worker, region.failure.row, min(region.tile_rows, region.rows - region.failure.row)):
            region.machine.failed = region.step
            return FAILED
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
