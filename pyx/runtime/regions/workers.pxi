# A thread's own copy of a region: its buffers, and the operations that compute a tile in them.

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
    bint has_changing_inputs

cdef struct TileOperation:
    Loop loop
    Cell* out
    Cell* x
    Cell* y
    Cell* z
    Member* member
    TileOperation* target  # Of a jump.
    bint is_code
    bint has_instance

cdef struct Worker:
    Region* region
    Cell* cells
    Cell* batches  # As `cells`, for all the rounds of a batch.
    TileOperation* operations  # Those of a batch, and then from `round_start` those of a round.
    TileOperation* round_start
    TileOperation* end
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
    cdef int64_t operations = cells + padded(2 * region.local_count * sizeof(Cell))
    cdef int64_t arena = operations + padded(2 * region.member_count * sizeof(TileOperation))
    cdef int64_t registers = arena + region.arena_bytes
    cdef int64_t instances = registers + padded(region.has_code * region.machine.register_count * sizeof(Number))
    if worker != NULL:
        worker.cells, worker.operations = <Cell*>(<char*>worker + cells), <TileOperation*>(<char*>worker + operations)
        worker.batches, worker.arena = worker.cells + region.local_count, <char*>worker + arena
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
        worker.cells[i].count = local.slot.size
        if local.is_batched:
            offset -= padded(region.batch_rounds * bytes_of(local.slot))
            worker.batches[i].data = worker.arena + offset
    list_operations(worker, region.batch_rounds > 0)


cdef inline char* own_buffer(const Worker* worker, const Local* root) noexcept nogil:
    return worker.arena + worker.region.buffer_offsets[root.buffer]


cdef inline Cell* cell_of(const Worker* worker, const Local* local) noexcept nogil:
    return &worker.cells[local.root.number]


cdef void list_operations(Worker* worker, bint is_batching) noexcept nogil:
    cdef Region* region = worker.region
    cdef Member* member
    cdef int i
    worker.end, worker.is_batching = worker.operations, is_batching
    for i in range(region.member_count if is_batching else 0):
        if region.members[i].is_batched:
            add_operation(worker, &region.members[i], False, True)
    worker.round_start = worker.end
    for i in range(region.member_count):
        member = &region.members[i]
        if member.code_length:
            add_operation(worker, member, True, False)
        if member.kind != VIEW_MEMBER and member.port_count > member.input_count:
            if not (is_batching and member.is_batched):
                add_operation(worker, member, False, False)
    cdef TileOperation* jump = worker.round_start
    while jump != worker.end:
        jump.target = jump + 1
        if jump.member.kind == JUMP_MEMBER:
            member = &region.members[jump.member.code[jump.member.code_length - 1].b]
            while jump.target != worker.end and jump.target.member < member:
                jump.target += 1
        jump += 1


cdef void add_operation(Worker* worker, Member* member, bint is_code, bint is_batched) noexcept nogil:
    cdef TileOperation* operation = worker.end
    cdef Cell* cells[3]
    cdef const Local* local
    cdef int i, scalars = 0
    worker.end += 1
    operation.loop, operation.member, operation.is_code, operation.has_instance = NULL, member, is_code, False
    if is_code or member.find_loop == NULL:
        return
    cdef const Local* made = output_of(member)
    operation.out = &worker.batches[made.number] if is_batched else cell_of(worker, made)
    cells[0] = cells[1] = cells[2] = operation.out
    for i in range(member.input_count):
        local = member.ports[i].local
        cells[i] = &worker.batches[local.root.number] if is_batched and is_inside(local) else cell_of(worker, local)
        if local.slot.size == 1 and (made.slot.size > 1 or (is_batched and not is_inside(local))):
            scalars |= 1 << i
        elif local.slot.size != made.slot.size or local.width != made.width:
            return
    operation.x, operation.y, operation.z = cells[0], cells[1], cells[2]
    operation.loop = member.find_loop(&member.step.call, scalars)


cdef inline Instance* instance_of(const Worker* worker, const Member* member) noexcept nogil:
    return <Instance*>(worker.instances + member.instance_offset)


cdef int64_t instance_size(const Member* member) noexcept nogil:
    """Each port has a pointer, a tensor, and a shape with room for one more axis."""
    cdef int64_t size = sizeof(Instance)
    cdef int i
    for i in range(member.port_count):
        size += sizeof(Tensor*) + sizeof(Tensor)
        size += (member.ports[i].local.slot.rank + 1) * sizeof(int64_t) if member.ports[i].local != NULL else 0
    return (size + 15) // 16 * 16


cdef void build_instance(Worker* worker, const Member* member, bint is_batched) noexcept nogil:
    cdef Instance* instance = instance_of(worker, member)
    cdef Tensor** pointers = <Tensor**>(instance + 1)
    cdef Tensor* tensor = <Tensor*>(pointers + member.port_count)
    cdef int64_t* shape = <int64_t*>(tensor + member.port_count)
    cdef Call* call = &instance.step.call
    cdef const Port* port
    cdef int i, axis
    instance.step, instance.prepared_in, instance.has_changing_inputs = member.step[0], 0, False
    instance.step.spares, call.inputs, call.outputs = worker.spares, pointers, pointers + member.input_count
    call.workers, call.scratches = 1 if worker.region.rows else worker.region.machine.workers, NULL
    for i in range(member.port_count):
        port = &member.ports[i]
        if port.local == NULL or not (is_inside(port.local) or port.is_split):
            pointers[i] = NULL if port.local == NULL else port.local.slot
            continue
        pointers[i], tensor[0] = tensor, port.local.slot[0]
        tensor.buffer = tensor.producer = NULL
        tensor.is_tile = port.is_split and call.fill != NULL
        instance.has_changing_inputs |= i < member.input_count and not tensor.is_tile
        if is_batched or (port.is_split and not tensor.is_tile):
            memcpy(shape + is_batched, tensor.shape, tensor.rank * sizeof(int64_t))
            for axis in range(member.row_axes):
                shape[axis] = 1
            tensor.shape, tensor.rank = shape, tensor.rank + is_batched
            shape += tensor.rank
        tensor += 1


cdef void aim_instance(Worker* worker, const Member* member, Call* call, bint is_batched) noexcept nogil:
    """Points the call's tensors at the current tile, or batch."""
    cdef const Local* local
    cdef Tensor* tensor
    cdef int i
    call.first_row, call.stream = worker.first_row if member.row_axes else 0, member.step.call.stream
    for i in range(member.port_count):
        local, tensor = member.ports[i].local, call.inputs[i]
        if local == NULL or tensor == local.slot:
            continue
        tensor.data = worker.batches[local.root.number].data if is_batched else cell_of(worker, local).data
        if tensor.is_tile:
            tensor.data = whole_address(worker, local)
        elif is_batched:
            tensor.shape[0], tensor.size = worker.batch_length, worker.batch_length * local.slot.size
        elif member.ports[i].is_split:
            tensor.shape[0], tensor.size = worker.row_count, worker.row_count * local.width


cdef inline char* whole_address(const Worker* worker, const Local* local) noexcept nogil:
    """Where the value would start if all its rows were stored, so that the tile's are at their usual offsets."""
    return <char*>(<size_t>cell_of(worker, local).data - <size_t>(worker.first_row * local.width * local.slot.itemsize))


cdef bint run_instance(Worker* worker, TileOperation* operation) noexcept nogil:
    cdef const Member* member = operation.member
    cdef Instance* instance = instance_of(worker, member)
    cdef Step* step = &instance.step
    cdef bint is_batched = operation < worker.round_start
    cdef int64_t width = output_of(member).width
    if not operation.has_instance:
        build_instance(worker, member, is_batched)
        operation.has_instance = True
    step.call.fault.code, worker.has_scratch = NULL, True
    aim_instance(worker, member, &step.call, is_batched)
    if step.call.fill == NULL:
        step.run(&step.call)
        free_scratches(step)
        return step.call.fault.code == NULL
    if instance.has_changing_inputs or instance.prepared_in != worker.run_number:
        free_scratches(step)
        instance.prepared_in = worker.run_number if prepare(step) else 0
        if instance.prepared_in == 0:
            return False
    if member.row_axes:
        fill_range(&step.call, worker.first_row * width, (worker.first_row + worker.row_count) * width, 0)
    else:
        produce(step)
    return step.call.fault.code == NULL


cdef bint run_code(Worker* worker, const Member* member) noexcept nogil:
    cdef const Instruction* at
    cdef const Local* local
    cdef int i
    for i in range(member.code_length):
        at = &member.code[i]
        if at.opcode == ELEMENT and at.d >= 0:
            local = &worker.region.locals[at.d]
            load_element(&worker.registers[at.a], local.slot, cell_of(worker, local).data, at.c)
        elif at.opcode == JUMP_IF:
            worker.jumps = is_true(&worker.registers[at.a])
        elif at.opcode != REQUIRE:
            compute_register(at, worker.registers, worker.region.machine.slots)
        elif not is_true(&worker.registers[at.a]):
            worker.failed_condition = at.b
            return False
    return True


cdef bint pack_scalars(Worker* worker, const Member* member) noexcept nogil:
    cdef const Tensor* made = output_of(member).slot
    cdef Number** operands = member.step.operands + made.rank
    cdef Number* shared = worker.region.machine.registers
    cdef char* out = cell_of(worker, output_of(member)).data
    cdef int64_t i
    for i in range(made.size):
        if not store_number(&worker.registers[operands[i] - shared], made.dtype, out + i * made.itemsize):
            instance_of(worker, member).step.call.fault = Fault("value_out_of_range", -1, -1, 0, i)
            return False
    return True


cdef bint widen(char* out, const char* x, const char* _y, const char* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        (<int64_t*>out)[i] = (<const int32_t*>x)[i]
    return False


cdef Loop find_widening(const Call* _call, int _scalars) noexcept nogil:
    return widen


cdef bint run_indirectly(Worker* worker, TileOperation* operation) noexcept nogil:
    cdef const Member* member = operation.member
    cdef const Cell* made
    if operation.is_code:
        return run_code(worker, member)
    if member.kind == KERNEL_MEMBER:
        return run_instance(worker, operation)
    if member.kind == SCALARS_MEMBER:
        return pack_scalars(worker, member)
    made = cell_of(worker, output_of(member))
    memcpy(made.data, cell_of(worker, member.ports[0].local).data, made.count * output_of(member).slot.itemsize)
    return True


cdef inline TileOperation* run_operations(Worker* worker, TileOperation* at, TileOperation* end) noexcept nogil:
    """The one that failed, or NULL. This is the inner loop of every region."""
    while at != end:
        if at.loop == NULL or at.loop(at.out.data, at.x.data, at.y.data, at.z.data, at.out.count):
            if not run_indirectly(worker, at):
                return at
            if worker.jumps:
                worker.jumps, at = False, at.target
                continue
        at += 1
    return NULL


cdef inline void move_to_tile(Worker* worker, int64_t first_row, int64_t row_count) noexcept nogil:
    cdef const Region* region = worker.region
    cdef const Local* local
    cdef int i
    for i in range(region.local_count if region.rows and row_count != worker.row_count else 0):
        if region.locals[i].width:
            worker.cells[i].count = row_count * region.locals[i].width
    worker.first_row, worker.row_count = first_row, row_count
    for i in range(region.movable_count):
        local = region.movable[i]
        if local.role == OUTSIDE or region.keeps_results:
            worker.cells[local.number].data = local.slot.data + first_row * local.width * local.slot.itemsize
        else:
            worker.cells[local.number].data = own_buffer(worker, local)


cdef inline void count_work(Worker* worker, int64_t work) noexcept nogil:
    worker.work_since_poll += work
    if worker.work_since_poll > WORK_BETWEEN_POLLS:
        worker.work_since_poll = 0
        poll()
