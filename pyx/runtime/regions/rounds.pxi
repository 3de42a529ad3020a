# Runs all the rounds of a loop on one tile, whose carries stay in the worker's buffers throughout.


cdef bint start_loop(Region* region, int64_t rounds) noexcept nogil:
    """Gives the loop's outputs their memory. If it cannot, they stay as they were."""
    cdef Spares* spares = &region.machine.spares
    cdef Carry* carried
    cdef Result* result
    cdef int64_t size, sure_rounds = 1 if region.until != NULL else rounds
    cdef int i
    for i in range(region.result_count):
        result = &region.results[i]
        if not grow_stack(region.step, result.stack, 0, sure_rounds, bytes_of(result.local.slot)):
            return False
    for i in range(region.carry_count):
        carried = &region.carries[i]
        if is_resident(region, carried.current) and is_unshared(<Buffer*>carried.last.buffer):
            continue
        share(carried.current.slot, carried.last, spares)
        if not allocate(region.step, carried.last):
            restore_carries(region, i + 1)
            return False
        if is_resident(region, carried.current):
            size = bytes_of(carried.last)
            copy_in_parallel(carried.last.data, carried.current.slot.data, size, region.machine.workers)
            region.step.copied += size
    return True


cdef void restore_carries(Region* region, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if region.carries[i].current.slot.data != NULL:
            share(region.carries[i].last, region.carries[i].current.slot, &region.machine.spares)
    forget_first_values(region)


cdef inline void forget_first_values(Region* region) noexcept nogil:
    cdef int i
    for i in range(region.carry_count):
        release(region.carries[i].current.slot, &region.machine.spares)
        region.carries[i].current.slot.data = NULL


cdef void finish_loop(Region* region) noexcept nogil:
    cdef const Result* result
    cdef int i
    forget_first_values(region)
    for i in range(region.result_count):
        result = &region.results[i]
        shape_stack(result.stack, result.local.slot)
        result.stack.shape[0], result.stack.size = region.rounds_run, region.rounds_run * result.local.slot.size


cdef inline void copy_tile(const Worker* worker, const Local* local, char* whole, bint to_whole) noexcept nogil:
    """Between the worker's rows of a value and the whole of it."""
    cdef const Cell* cell = cell_of(worker, local)
    cdef int64_t itemsize = local.root.slot.itemsize, size = cell.count * itemsize
    whole += worker.first_row * local.root.width * itemsize
    if whole == cell.data:
        return
    if not to_whole:
        memcpy(cell.data, whole, size)
    elif local.width or worker.first_row == 0:
        memcpy(whole, cell.data, size)


cdef void load_carries(Worker* worker) noexcept nogil:
    cdef const Region* region = worker.region
    cdef const Carry* carried
    cdef int i
    for i in range(region.carry_count):
        carried = &region.carries[i]
        if carried.following.root != carried.current:
            cell_of(worker, carried.following).data = own_buffer(worker, carried.following.root)
        if is_resident(region, carried.current):
            cell_of(worker, carried.current).data = carried.last.data
        else:
            cell_of(worker, carried.current).data = own_buffer(worker, carried.current)
            copy_tile(worker, carried.current, carried.current.slot.data, False)
        if carried.current.in_columns:
            worker.columns[carried.following.root.number].data = worker.arena + carried.following.root.column_offset
            worker.columns[carried.current.number].data = worker.arena + carried.current.column_offset
            transpose_tile(worker, carried.current, True)


cdef void start_batch(Worker* worker, int64_t first, int64_t length) noexcept nogil:
    """A fault may lie in a round that never comes, so from there on each round makes its own values."""
    cdef const Region* region = worker.region
    cdef int32_t* indices = <int32_t*>worker.batches[region.index.number].data
    cdef int i
    for i in range(length):
        indices[i] = first + i
    for i in range(region.local_count if length != worker.batch_length else 0):
        worker.batches[i].count = length * region.locals[i].slot.size if region.locals[i].is_batched else 0
    worker.batch_length = length
    if run_operations(worker, worker.operations, worker.round_start) != NULL:
        free_scratch(worker)
        for i in range(region.local_count):
            if region.locals[i].is_batched:
                worker.cells[i].data = own_buffer(worker, &region.locals[i])
        list_operations(worker, False)


# What a round does besides its operations is listed beforehand, since a round may take only nanoseconds.
cdef struct Stride:  # A batched value, of which each round reads the next part.
    Cell* cell
    const Cell* batch
    int64_t size

cdef struct Swap:
    Cell* current
    Cell* following

cdef struct Collection:
    const Cell* cell
    Tensor* stack
    int64_t offset, size, round_size


cdef inline void copy_short(char* target, const char* source, int64_t size) noexcept nogil:
    cdef int64_t i
    if size > 32 or size % 4:
        memcpy(target, source, size)
        return
    for i in range(8):
        if 4 * i < size:
            memcpy(target + 4 * i, source + 4 * i, 4)


cdef bint run_rounds(Worker* worker, int64_t rounds) noexcept nogil:
    """False after a failure. No tile goes on past the round in which another has failed."""
    cdef Region* region = worker.region
    cdef Stride* strides = <Stride*>stack_tile(region.batched_count * sizeof(Stride))
    cdef Swap* swaps = <Swap*>stack_tile(region.carry_count * sizeof(Swap))
    cdef Collection* collections = <Collection*>stack_tile(region.result_count * sizeof(Collection))
    cdef int64_t round = 0, stop, work = region.row_work * worker.row_count + 8
    cdef const Cell* until = cell_of(worker, region.until) if region.until != NULL else NULL
    cdef int i, stride_count = 0, swap_count = region.carry_count
    cdef int collection_count = list_collections(worker, collections)
    cdef const TileOperation* failed
    cdef const Carry* carried
    cdef Collection* kept
    cdef bint is_done = False
    for i in range(region.local_count):
        if region.locals[i].is_read_by_round:
            strides[stride_count] = Stride(&worker.cells[i], &worker.batches[i], bytes_of(region.locals[i].slot))
            stride_count += 1
    for i in range(swap_count):
        carried = &region.carries[i]
        swaps[i] = Swap(cell_in_order(worker, carried.current, True), cell_in_order(worker, carried.following, True))
    load_carries(worker)
    while round < rounds and not is_done:
        if round > atomic_get(&region.failure.round):
            return False
        # A loop that may end early starts with short batches.
        stop = min(region.batch_rounds or 256, max(round, 8) if until != NULL else rounds)
        stop = round + min(stop, WORK_BETWEEN_POLLS // work + 1, rounds - round)
        show_progress(worker, round, rounds)
        count_work(worker, work * (stop - round))
        if worker.is_batching:
            start_batch(worker, round, stop - round)
        stride_count = stride_count if worker.is_batching else 0
        for i in range(stride_count):
            strides[i].cell.data = strides[i].batch.data
        while round < stop and not is_done:
            if not worker.is_batching and region.index != NULL:
                (<int32_t*>cell_of(worker, region.index).data)[0] = round
            failed = run_operations(worker, worker.round_start, worker.end)
            if failed != NULL:
                record_failure(worker, round, failed)
                return False
            for i in range(collection_count):
                kept = &collections[i]
                if until != NULL and not grow_stack(region.step, kept.stack, round, 1, kept.round_size):
                    return False
                copy_short(kept.stack.data + round * kept.round_size + kept.offset, kept.cell.data, kept.size)
            is_done = until != NULL and until.data[0] != 0
            for i in range(swap_count):
                swaps[i].current.data, swaps[i].following.data = swaps[i].following.data, swaps[i].current.data
            for i in range(stride_count):
                strides[i].cell.data += strides[i].size
            round += 1
    for i in range(region.carry_count):
        carried = &region.carries[i]
        if carried.current.in_columns:
            transpose_tile(worker, carried.current, False)
        copy_tile(worker, carried.current, carried.last.data, True)
    if worker.first_row == 0:
        region.rounds_run = round
    return True


cdef int list_collections(const Worker* worker, Collection* collections) noexcept nogil:
    """A value that is not split into rows is collected with the first tile."""
    cdef const Local* root
    cdef int i, count = 0
    for i in range(worker.region.result_count):
        root = worker.region.results[i].local.root
        if root.width or worker.first_row == 0:
            collections[count] = Collection(
                cell=cell_of(worker, root),
                stack=worker.region.results[i].stack,
                offset=worker.first_row * root.width * root.slot.itemsize,
                size=cell_of(worker, root).count * root.slot.itemsize,
                round_size=bytes_of(root.slot),
            )
            count += 1
    return count


cdef void show_progress(const Worker* worker, int64_t round, int64_t rounds) noexcept nogil:
    """By tiles, the first thread's share of the work stands for all."""
    cdef const Region* region = worker.region
    cdef double done = round
    if region.is_outermost and worker == worker_at(region, 0):
        if region.rows:
            done = (worker.first_row * <double>rounds + worker.row_count * done) * region.worker_count / region.rows
        region.machine.rounds_done, region.machine.rounds = <int64_t>min(done, <double>rounds), rounds
