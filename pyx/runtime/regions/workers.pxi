# A thread's own copy of a region: its buffers, and where in them each value of the current tile is.

cdef enum:
    KEPT_ARENA_BYTES = 16 << 10  # Building a worker would cost about as much as a run this small.
    WORK_BETWEEN_POLLS = 1 << 18

cdef struct Cell:
    char* data  # Where a root's elements are, for the current tile and round.
    int64_t count

# A member's own call, which stands in for a direct loop where there is none, or where that has found a fault.
cdef struct Instance:
    Step step
    int64_t prepared_in  # A run's number, while what `prepare` read stays the same.
    int64_t prepared_rows
    bint has_changing_inputs

cdef struct TileOperation:
    Loop loop
    Cell* out
    Cell* x
    Cell* y
    Cell* z
    Member* member
    TileOperation* target  # Of a jump.
    Local* transposed  # If not NULL, all that it does is to store this in its other order.
    Cell links  # If it is a chain, its second input. Then `member` is its last.
    int scalars
    bint is_code
    bint has_instance

cdef struct Worker:
    Region* region
    Cell* cells
    Cell* batches  # As `cells`, for all the rounds of a batch.
    Cell* columns  # As `cells`, for the tiles that are held by columns.
    TileOperation* operations  # Those of a batch, and then from `round_start` those of a round.
    TileOperation* round_start
    TileOperation* end
    Link* links
    Link* free_link  # Ends the latest chain.
    char* instances
    char* arena
    Number* registers
    Spares* spares
    Spares own_spares
    int64_t first_row, row_count
    int64_t batch_length
    int64_t run_number
    int64_t work_since_poll
    bint is_built
    bint has_tile
    bint has_scratch
    bint is_batching
    bint jumps
    const TileOperation* failed
    int failed_condition


cdef inline Worker* worker_at(const Region* region, int number) noexcept nogil:
    return <Worker*>(contents(region.memory) + number * region.worker_bytes)


cdef inline int64_t place_parts(const Region* region, Worker* worker) noexcept nogil:
    """The size of a worker with all its parts, which follow it."""
    cdef int64_t cells = padded(sizeof(Worker))
    cdef int64_t operations = cells + padded(3 * region.local_count * sizeof(Cell))
    cdef int64_t most_operations = 2 * region.member_count + region.by_columns * region.local_count
    cdef int64_t links = operations + padded(most_operations * sizeof(TileOperation))
    cdef int64_t arena = links + padded((2 * region.member_count + 1) * sizeof(Link))
    cdef int64_t registers = arena + region.arena_bytes
    cdef int64_t instances = registers + padded(region.has_code * region.machine.register_count * sizeof(Number))
    if worker != NULL:
        worker.cells, worker.operations = <Cell*>(<char*>worker + cells), <TileOperation*>(<char*>worker + operations)
        worker.batches, worker.columns = worker.cells + region.local_count, worker.cells + 2 * region.local_count
        worker.links, worker.arena = <Link*>(<char*>worker + links), <char*>worker + arena
        worker.registers, worker.instances = <Number*>(<char*>worker + registers), <char*>worker + instances
    return instances + padded(region.instance_bytes)


cdef bint allocate_workers(Region* region, int count) noexcept nogil:
    cdef int64_t size
    cdef int i
    region.run_number += 1
    region.failure.round = INT64_MAX
    for i in range(region.local_count):  # Kernels read a view of an outside value through its slot.
        if region.locals[i].role == ALIAS and not is_inside(&region.locals[i]):
            region.locals[i].slot.data = region.locals[i].root.slot.data
    if region.memory != NULL and region.worker_count >= count:
        return True
    free_workers(region)
    region.worker_bytes = place_parts(region, NULL)
    if product_overflows(region.worker_bytes, count, &size):
        return False
    region.memory, region.worker_count = new_buffer(size, &region.machine.spares), count
    for i in range(count if region.memory != NULL else 0):
        worker_at(region, i).is_built = False
    region.step.allocated += region.arena_bytes * count
    return region.memory != NULL


cdef void free_scratch(Worker* worker) noexcept nogil:
    cdef TileOperation* operation = worker.operations
    while operation != worker.end and worker.has_scratch:
        if operation.has_instance:
            free_scratches(&instance_of(worker, operation.member).step)
        operation += 1
    worker.has_scratch = False


cdef void free_workers(Region* region) noexcept nogil:
    cdef int i
    if region.memory != NULL:
        for i in range(region.worker_count):
            if worker_at(region, i).is_built:
                free_scratch(worker_at(region, i))
                free_spares(&worker_at(region, i).own_spares)
        drop_buffer(region.memory, &region.machine.spares)
        region.memory = NULL


cdef inline void end_run(Region* region) noexcept nogil:
    if region.rows > 0 or region.arena_bytes > KEPT_ARENA_BYTES:
        free_workers(region)
    elif region.memory != NULL and worker_at(region, 0).is_built:
        free_scratch(worker_at(region, 0))


cdef inline Worker* ready_worker(Region* region, int number) noexcept nogil:
    """Each thread builds its own, when it first has work."""
    cdef Worker* worker = worker_at(region, number)
    if not worker.is_built:
        build_worker(region, worker, number)
    if worker.run_number != region.run_number:
        worker.run_number, worker.has_tile = region.run_number, False
        if region.has_code:
            memcpy(worker.registers, region.machine.registers, region.machine.register_count * sizeof(Number))
    return worker


cdef void build_worker(Region* region, Worker* worker, int number) noexcept nogil:
    cdef const Local* local
    cdef int64_t offset = region.arena_bytes
    cdef int i
    memset(worker, 0, sizeof(Worker))
    place_parts(region, worker)
    worker.region, worker.is_built = region, True
    worker.spares = &worker.own_spares if number else &region.machine.spares
    for i in range(region.local_count):
        local = &region.locals[i]
        worker.cells[i].data = own_buffer(worker, local) if local.buffer >= 0 else local.slot.data
        worker.cells[i].count, worker.columns[i].data = local.slot.size, worker.arena + local.column_offset
        if local.is_batched:
            offset -= padded(region.batch_rounds * bytes_of(local.slot))
            worker.batches[i].data = worker.arena + offset
    list_operations(worker, region.batch_rounds > 0)


cdef inline char* own_buffer(const Worker* worker, const Local* root) noexcept nogil:
    return worker.arena + worker.region.buffer_offsets[2 * root.buffer]


cdef inline Cell* cell_of(const Worker* worker, const Local* local) noexcept nogil:
    return &worker.cells[local.root.number]


cdef inline Cell* cell_in_order(const Worker* worker, const Local* local, bint by_columns) noexcept nogil:
    return &worker.columns[local.root.number] if by_columns and local.root.in_columns else cell_of(worker, local)


cdef void transpose_tile(const Worker* worker, const Local* root, bint to_columns) noexcept nogil:
    cdef int64_t[2] shape
    cdef Tensor source, target
    cdef Tensor* ports[2]
    cdef Call call
    shape[not to_columns], shape[to_columns] = worker.row_count, root.width
    source.data, source.shape = cell_in_order(worker, root, not to_columns).data, shape
    target.data, source.itemsize = cell_in_order(worker, root, to_columns).data, root.slot.itemsize
    ports[0], ports[1] = &source, &target
    call.inputs, call.outputs = &ports[0], &ports[1]
    transpose_matrix(&call)


cdef inline void move_to_tile(Worker* worker, int64_t first_row, int64_t row_count) noexcept nogil:
    cdef const Region* region = worker.region
    cdef const Local* local
    cdef int i
    for i in range(region.local_count if region.rows and row_count != worker.row_count else 0):
        if region.locals[i].width:
            worker.cells[i].count = worker.columns[i].count = row_count * region.locals[i].width
    worker.first_row, worker.row_count = first_row, row_count
    for i in range(region.movable_count):
        local = region.movable[i]
        if local.role == OUTSIDE or region.keeps_results:
            worker.cells[local.number].data = local.slot.data + first_row * local.width * local.slot.itemsize
        else:
            worker.cells[local.number].data = own_buffer(worker, local)
        if local.role == OUTSIDE and local.in_columns:
            transpose_tile(worker, local, True)


cdef inline void count_work(Worker* worker, int64_t work) noexcept nogil:
    worker.work_since_poll += work
    if worker.work_since_poll > WORK_BETWEEN_POLLS:
        worker.work_since_poll = 0
        poll()
