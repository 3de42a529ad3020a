# The run loop. It needs no GIL: for Python's help it returns, and is called again to go on.

cdef enum:
    LIGHT_WORK = 1 << 15  # In elements. Less is done holding the GIL, and between looks at the clock.
    STEP_WORK = 32

cdef Runtime runtime = Runtime(run_in_parallel, give_scratch, materialize_input, allocate_sized, borrow_input, report)


cdef inline bint must_release_gil(Machine* machine, int64_t work) noexcept nogil:
    machine.work += work
    if machine.work < LIGHT_WORK:
        return False
    machine.work = 0
    if not machine.holds_gil:
        poll()
    return machine.holds_gil


cdef inline int64_t weight(const Step* step) noexcept nogil:
    cdef int64_t elements = STEP_WORK + min(step.call.outputs[0].size, <int64_t>LIGHT_WORK)
    cdef int port
    for port in range(step.call.input_count):
        if step.call.inputs[port] != NULL:
            elements += min(step.call.inputs[port].size, <int64_t>LIGHT_WORK)
    return elements


cdef inline Status take_step(Machine* machine, Opcode opcode, Step* step) noexcept nogil:
    cdef bint succeeded = opcode >= CARRY or shape_outputs(step)
    if must_release_gil(machine, weight(step)):
        return NEEDS_RELEASE
    cdef int64_t started = nanoseconds() if machine.is_timed else 0
    step.call.workers = machine.workers
    if not succeeded:
        pass
    elif opcode == KERNEL:
        succeeded = run_kernel(step) and (machine.pending == NULL or finish_pulls(machine, &step.call))
    else:
        succeeded = pack(step) if opcode == PACK else carry(step) if opcode == CARRY else append(step)
    if machine.is_timed:
        step.runs += 1
        step.nanoseconds += nanoseconds() - started
    machine.failed = NULL if succeeded else step
    return RUNNING if succeeded else FAILED


cdef Status take_region(Machine* machine, Opcode opcode, Region* region) noexcept nogil:
    cdef Status status = REFUSED
    cdef int64_t started = nanoseconds() if machine.is_timed else 0
    # The index is an int32, and it is for the fallback to say when that runs out.
    if (region.index == NULL or rounds_of(region) <= INT32_MAX) and lay_out(region):
        if must_release_gil(machine, total_work(region)):
            return NEEDS_RELEASE
        status = defer_region(region) if opcode == DEFER else run_region(region)
    if machine.is_timed:
        region.refusals += status == REFUSED
        region.step.runs += 0 if status == REFUSED else region.rounds_run if opcode == LOOP else 1
        region.step.nanoseconds += nanoseconds() - started
    return status


cdef Status execute(Machine* machine) noexcept nogil:
    """Returns with `next` at the instruction that stopped it."""
    cdef Number* registers = machine.registers
    cdef Tensor* slots = machine.slots
    cdef Instruction* at = machine.next
    cdef Status status = RUNNING
    machine.workers = usable_threads()
    while True:
        if at.opcode <= APPEND:
            status = take_step(machine, at.opcode, &machine.steps[at.a])
        elif at.opcode == RELEASE:
            release(&slots[at.a], &machine.spares)
        elif COMPUTE <= at.opcode <= ELEMENT:
            compute_register(at, registers, slots)
        elif at.opcode == GUARD or at.opcode == REQUIRE:
            if not is_true(&registers[at.a]):
                status, machine.failed_condition = MISSED if at.opcode == GUARD else FAILED, at.b
        elif REGION <= at.opcode <= LOOP:
            status = take_region(machine, at.opcode, &machine.regions[at.a])
            if status == RUNNING:
                at = &machine.instructions[at.b]
                continue
            status = RUNNING if status == REFUSED else status
        elif at.opcode == SHARE:
            copy_layout(&slots[at.a], &slots[at.b])
            share(&slots[at.a], &slots[at.b], &machine.spares)
            slots[at.a].is_grouped = False
        elif at.opcode == PROGRESS:
            machine.rounds_done, machine.rounds = <int64_t>registers[at.a].whole, <int64_t>registers[at.b].whole
        elif at.opcode == JUMP_IF:
            if must_release_gil(machine, STEP_WORK):
                status = NEEDS_RELEASE
            elif is_true(&registers[at.a]):
                at = &machine.instructions[at.b]
                continue
        elif at.opcode == SEED:
            if must_release_gil(machine, STEP_WORK * machine.steps[at.a].call.inputs[0].size):
                status = NEEDS_RELEASE
            elif not test_seed(&machine.seeds, &machine.steps[at.a], at.a):
                status, machine.failed = FAILED, &machine.steps[at.a]
        elif at.opcode == GROUP:
            if must_release_gil(machine, weight(&machine.steps[at.a])):
                status = NEEDS_RELEASE
            else:
                take_grouping(machine, &machine.steps[at.a], &machine.steps[at.b])
        else:
            status = NEEDS_PYTHON if at.opcode == PYTHON else FINISHED
        if status != RUNNING:
            machine.next = at
            if status == FAILED:
                find_first_failure(machine.pending)
            return status
        at += 1


cdef Status execute_watched(Machine* machine, Watch* watch) noexcept nogil:
    global this_thread
    cdef void* outer = this_thread
    cdef Thread thread
    thread.watch, thread.worker, this_thread = watch, 0, &thread
    if set_exit(thread.exit) != 0:
        this_thread = outer
        return INTERRUPTED
    cdef Status status = execute(machine)
    this_thread = outer
    return status
