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
        if size == 4 or size == 8:
            memcpy(whole, cell.data, 4 if size == 4 else 8)
        else:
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
        list_operations(worker, False)
        for i in range(region.local_count):
            if region.locals[i].is_batched:
                worker.cells[i].data = own_buffer(worker, &region.locals[i])


cdef struct Stride:
    Cell* cell
    const Cell* batch
    int64_t size


cdef bint run_rounds(Worker* worker, int64_t rounds) noexcept nogil:
    """False after a failure. No tile goes on past the round in which another has failed."""
    cdef Region* region = worker.region
    cdef Stride* strides = <Stride*>stack_tile(region.batched_count * sizeof(Stride))
    cdef int64_t round = 0, batch_start = 0, batch_stop = 0, size
    cdef int64_t work = region.work * worker.row_count // region.rows + 1 if region.rows else region.work + 8
    cdef const TileOperation* failed
    cdef Result* result
    cdef Cell* current
    cdef Cell* following
    cdef bint is_done = False
    cdef int i, stride_count = 0
    for i in range(region.local_count if worker.is_batching else 0):
        if region.locals[i].is_read_by_round:
            strides[stride_count] = Stride(&worker.cells[i], &worker.batches[i], bytes_of(region.locals[i].slot))
            stride_count += 1
    load_carries(worker)
    while round < rounds and not is_done:
        if round > atomic_get(&region.failure.round):
            return False
        if worker.is_batching and round == batch_stop:
            # A loop that may end early starts with short batches.
            size = region.batch_rounds if region.until == NULL else min(region.batch_rounds, max(round, 8))
            batch_start, batch_stop = round, min(round + size, rounds)
            start_batch(worker, round, batch_stop - round)
        if worker.is_batching:
            for i in range(stride_count):
                strides[i].cell.data = strides[i].batch.data + (round - batch_start) * strides[i].size
        elif region.index != NULL:
            (<int32_t*>cell_of(worker, region.index).data)[0] = round
        failed = run_operations(worker, worker.round_start, worker.end)
        if failed != NULL:
            record_failure(worker, round, failed)
            return False
        for i in range(region.result_count):
            result = &region.results[i]
            size = bytes_of(result.local.slot)
            if region.until != NULL and not grow_stack(region.step, result.stack, round, 1, size):
                return False
            copy_tile(worker, result.local, result.stack.data + round * size, True)
        is_done = region.until != NULL and cell_of(worker, region.until).data[0] != 0
        for i in range(region.carry_count):
            current = cell_of(worker, region.carries[i].current)
            following = cell_of(worker, region.carries[i].following)
            current.data, following.data = following.data, current.data
        round += 1
        if worker.work_since_poll + work > WORK_BETWEEN_POLLS:
            show_progress(worker, round, rounds)
        count_work(worker, work)
    for i in range(region.carry_count):
        copy_tile(worker, region.carries[i].current, region.carries[i].last.data, True)
    if worker.first_row == 0:
        region.rounds_run = round
    return True


cdef void show_progress(const Worker* worker, int64_t round, int64_t rounds) noexcept nogil:
    """By tiles, the first thread's share of the work stands for all."""
    cdef const Region* region = worker.region
    cdef double done = round
    if region.is_outermost and this_worker() == 0:
        if region.rows:
            done = (worker.first_row * <double>rounds + worker.row_count * done) * region.worker_count / region.rows
        region.machine.rounds_done, region.machine.rounds = <int64_t>min(done, <double>rounds), rounds
