# The straight-line program that computes a tile: how a worker lists it, and runs it.


cdef void list_operations(Worker* worker, bint is_batching) noexcept nogil:
    cdef Region* region = worker.region
    cdef Member* member
    cdef int i, port
    worker.end, worker.free_link, worker.is_batching = worker.operations, worker.links, is_batching
    for i in range(region.member_count if is_batching else 0):
        if region.members[i].is_batched:
            add_operation(worker, &region.members[i], False, True)
            join_chain(worker, worker.operations)
    worker.round_start = worker.end
    for i in range(region.carry_count):
        add_transposition(worker, region.members, region.carries[i].current)
    for i in range(region.member_count):
        member = &region.members[i]
        if member.code_length:
            add_operation(worker, member, True, False)
        if member.kind != VIEW_MEMBER and member.port_count > member.input_count:
            if not (is_batching and member.is_batched):
                add_operation(worker, member, False, False)
                join_chain(worker, worker.round_start)
            for port in range(member.input_count, member.port_count):
                add_transposition(worker, member, member.ports[port].local)
    cdef TileOperation* jump = worker.round_start
    while jump != worker.end:
        jump.target = jump + 1
        if jump.member.kind == JUMP_MEMBER:
            member = &region.members[jump.member.code[jump.member.code_length - 1].b]
            while jump.target != worker.end and jump.target.member < member:
                jump.target += 1
        jump += 1


cdef inline TileOperation* new_operation(Worker* worker, Member* member) noexcept nogil:
    memset(worker.end, 0, sizeof(TileOperation))
    worker.end.member = member
    worker.end += 1
    return worker.end - 1


cdef inline void add_transposition(Worker* worker, Member* member, Local* root) noexcept nogil:
    if root.in_rows and root.in_columns:
        new_operation(worker, member).transposed = root


cdef void add_operation(Worker* worker, Member* member, bint is_code, bint is_batched) noexcept nogil:
    cdef TileOperation* operation = new_operation(worker, member)
    cdef Cell* cells[3]
    cdef const Local* local
    cdef int i, scalars = 0
    operation.is_code = is_code
    if is_code or member.find_loop == NULL:
        return
    cdef const Local* made = output_of(member)
    operation.out = &worker.batches[made.number] if is_batched else cell_in_order(worker, made, member.by_columns)
    cells[0] = cells[1] = cells[2] = operation.out
    for i in range(member.input_count):
        local = member.ports[i].local
        cells[i] = cell_in_order(worker, local, member.by_columns)
        if is_batched and is_inside(local):
            cells[i] = &worker.batches[local.root.number]
        if local.slot.size == 1 and (made.slot.size > 1 or (is_batched and not is_inside(local))):
            scalars |= 1 << i
        elif local.slot.size != made.slot.size or local.width != made.width:
            return
    operation.x, operation.y, operation.z = cells[0], cells[1], cells[2]
    operation.loop, operation.scalars = member.find_loop(&member.step.call, scalars), scalars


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
    if operation.transposed != NULL:
        transpose_tile(worker, operation.transposed, not operation.transposed.is_made_in_columns)
        return True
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
