# Builds a region's tables from a graphop.compiler.program.RegionCode.


cdef Number** wire_registers(Frame frame, numbers) except NULL:
    cdef Number** found = <Number**>frame.zeros(len(numbers) * sizeof(Number*))
    cdef Py_ssize_t i
    for i, number in enumerate(numbers):
        found[i] = &frame.machine.registers[<Py_ssize_t>number]
    return found


cdef wire_region(Frame frame, Region* region, described):
    cdef dict numbers = {local: number for number, local in enumerate(described.table.locals)}
    cdef Py_ssize_t i
    table = described.table
    region.machine, region.step = &frame.machine, &frame.machine.steps[<Py_ssize_t>described.step]
    region.is_outermost = table.is_outermost
    region.guards, region.guard_count = wire_registers(frame, described.guards), len(described.guards)
    region.sizes, region.size_count = wire_registers(frame, described.sizes), len(described.sizes)
    region.buffer_count = table.buffer_count
    region.buffer_offsets = <int64_t*>frame.zeros(2 * region.buffer_count * sizeof(int64_t))
    wire_locals(frame, region, described, numbers)

    inside = {described.slots[number]: number for local, number in numbers.items() if local.role != "outside"}
    region.member_count = len(table.members)
    region.members = <Member*>frame.zeros(region.member_count * sizeof(Member))
    for i, member in enumerate(table.members):
        wire_member(frame, region, &region.members[i], member, described.members[i], numbers, inside)

    results = list(table.results)
    region.carry_count = len(table.carries)
    region.carries = <Carry*>frame.zeros(region.carry_count * sizeof(Carry))
    for i, (current, following) in enumerate(table.carries):
        region.carries[i].current = &region.locals[<Py_ssize_t>numbers[current]]
        region.carries[i].following = &region.locals[<Py_ssize_t>numbers[following]]
        region.carries[i].last = &frame.machine.slots[<Py_ssize_t>described.targets[i]]
    if described.rounds >= 0:
        region.rounds = &frame.machine.registers[<Py_ssize_t>described.rounds]
        if table.index is not None:
            region.index = &region.locals[<Py_ssize_t>numbers[table.index]]
        if len(results) + region.carry_count > len(described.targets):
            region.until = &region.locals[<Py_ssize_t>numbers[results.pop()]]
    region.result_count = len(results)
    region.results = <Result*>frame.zeros(region.result_count * sizeof(Result))
    for i, local in enumerate(results):
        region.results[i].call.fill, region.results[i].region = pull, region
        region.results[i].local = &region.locals[<Py_ssize_t>numbers[local]]
        region.results[i].local.is_read_outside = True
        if described.rounds >= 0:
            region.results[i].stack = &frame.machine.slots[<Py_ssize_t>described.targets[region.carry_count + i]]


cdef wire_locals(Frame frame, Region* region, described, dict numbers):
    cdef Local* local
    cdef Py_ssize_t i, entries = 1 + region.size_count
    region.local_count = len(numbers)
    region.locals = <Local*>frame.zeros(region.local_count * sizeof(Local))
    region.movable = <Local**>frame.zeros(region.local_count * sizeof(Local*))
    region.measured = <Tensor**>frame.zeros(region.local_count * sizeof(Tensor*))
    for each, i in numbers.items():
        local = &region.locals[i]
        local.slot, local.number = &frame.machine.slots[<Py_ssize_t>described.slots[i]], i
        local.root, local.buffer = &region.locals[<Py_ssize_t>numbers[each.root]], each.buffer
        local.role, local.is_overwritten = ROLES[each.role], each.is_overwritten
        local.is_stored_by_fallback, local.last_use = each.is_stored_by_fallback, each.last_use
        region.batched_count += each.depends_on_round_only
        is_constant = each.value.constant is not None
        # A constant stays where it is, but a long one is walked along with the rows.
        if local.role == RESULT or (local.role == OUTSIDE and not (is_constant and local.slot.size <= 1)):
            region.movable[region.movable_count] = local
            region.movable_count += 1
        if local.role == CARRIED or (local.role == OUTSIDE and not is_constant):
            region.measured[region.measured_count] = local.slot
            region.measured_count += 1
            entries += local.slot.rank
    region.signature = <int64_t*>frame.zeros(entries * sizeof(int64_t))


cdef wire_member(Frame frame, Region* region, Member* member, described, tuple code, dict numbers, dict inside):
    cdef Py_ssize_t i, step = code[0]
    ports = [*described.inputs, *described.outputs]
    member.kind, member.can_batch = MEMBER_KINDS[described.kind], described.can_batch
    member.takes_columns = described.takes_columns
    member.step = &frame.machine.steps[step] if step >= 0 else NULL
    member.input_count, member.port_count = len(described.inputs), len(ports)
    member.ports = <Port*>frame.zeros(member.port_count * sizeof(Port))
    for i, local in enumerate(ports):
        member.ports[i].local = NULL if local is None else &region.locals[<Py_ssize_t>numbers[local]]
    for i, access in enumerate(described.access):
        member.ports[i].access = ACCESSES[access]
    if member.kind == KERNEL_MEMBER:
        member.independent_axes, member.find_loop = described.node.independent_axes, member.step.find_loop
        if member.takes_columns and output_of(member).slot.rank + (member.find_loop == NULL) > 1:
            load_transposition()
    elif member.kind == WIDENING_MEMBER:
        member.find_loop = find_widening
    member.code_length, member.code = len(code[1]), frame.instructions(code[1])
    for i in range(member.code_length):
        if member.code[i].opcode == ELEMENT:
            member.code[i].d = inside.get(member.code[i].b, -1)
    region.has_code |= member.code_length > 0 or member.kind == SCALARS_MEMBER
    member.instance_offset = region.instance_bytes
    region.instance_bytes += instance_size(member)
