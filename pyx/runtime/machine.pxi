# The run loop. It needs no GIL: for Python's help it returns, and is called again to go on.

cdef enum:
    LIGHT_WORK = 1 << 15  # In elements. Less is done holding the GIL, and between looks at the clock.
    STEP_WORK = 32
    PAUSE_NANOSECONDS = 50_000_000  # Between chances for Ctrl-C and progress bars.

# graphop.runtime.program describes the operands.
cdef enum Opcode:
    KERNEL
    DEFER
    PACK
    CARRY
    APPEND
    PYTHON
    COMPUTE
    CHOOSE
    DIM
    ELEMENT
    GUARD
    REQUIRE
    SHARE
    RELEASE
    JUMP_IF
    PROGRESS
    STOP

OPCODES = "kernel defer pack carry append python compute choose dim element guard require share release".split()
OPCODES += ["jump_if", "progress", "stop"]

cdef enum Status:
    RUNNING
    FINISHED
    PAUSED
    NEEDS_PYTHON
    MISSED  # The program was planned for other values.
    FAILED

cdef struct Instruction:
    Opcode opcode
    int a, b, c, d

cdef struct Machine:
    Instruction* instructions
    Instruction* next
    Number* registers
    Tensor* slots
    Step* steps
    Step* failed
    Spares spares
    int pending  # Deferred steps whose faults are not known yet.
    int workers  # Read once, as a thread's own variable is slow to reach.
    bint holds_gil
    bint is_timed
    int64_t work
    int64_t pause_at
    int64_t rounds_done, rounds


cdef inline bint should_pause(Machine* machine, int64_t work) noexcept nogil:
    machine.work += work
    if machine.work < LIGHT_WORK:
        return False
    machine.work = 0
    return machine.holds_gil or nanoseconds() > machine.pause_at


cdef inline int64_t weight(const Step* step) noexcept nogil:
    cdef int64_t elements = STEP_WORK + min(step.call.outputs[0].size, <int64_t>LIGHT_WORK)
    cdef int port
    for port in range(step.call.input_count):
        if step.call.inputs[port] != NULL:
            elements += min(step.call.inputs[port].size, <int64_t>LIGHT_WORK)
    return elements


cdef inline Step* finish_fused(Machine* machine, Step* step) noexcept nogil:
    """The first to have failed of the steps inside this one and itself, if any."""
    cdef int index
    for index in range(step.fused_count):
        if step.fused[index].call.fault.code != NULL:
            return step.fused[index]
    if step.call.fault.code != NULL:
        return step
    for index in range(step.fused_count):
        free_scratches(step.fused[index])
        machine.pending -= step.fused[index].call.outputs[0].size >= FUSED_ELEMENTS
    return NULL


cdef inline Status take_step(Machine* machine, Opcode opcode, Step* step) noexcept nogil:
    cdef bint succeeded = opcode >= CARRY or shape_outputs(step)
    if should_pause(machine, weight(step)):
        return PAUSED
    cdef int64_t started = nanoseconds() if machine.is_timed else 0
    step.call.workers = machine.workers
    if not succeeded:
        pass
    elif opcode == DEFER and step.call.outputs[0].size >= FUSED_ELEMENTS:
        machine.pending += 1
        step.deferrals += 1
        succeeded = defer(step)
    elif opcode <= DEFER:
        succeeded = run_kernel(step)
    else:
        succeeded = pack(step) if opcode == PACK else carry(step) if opcode == CARRY else append(step)
    if machine.is_timed:
        step.runs += 1
        step.nanoseconds += nanoseconds() - started
    if opcode == KERNEL and step.fused_count:
        machine.failed = finish_fused(machine, step)
    else:
        machine.failed = NULL if succeeded else step
    return RUNNING if machine.failed == NULL else FAILED


cdef inline void load_element(Number* number, const Tensor* tensor, int64_t index) noexcept nogil:
    # A guard may come before the check that the tensor is long enough.
    if index < tensor.size:
        load_number(number, tensor.dtype, tensor.data + index * tensor.itemsize)
    else:
        number.kind = INVALID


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
        elif at.opcode == COMPUTE:
            compute(<Operation>at.d, &registers[at.a], &registers[at.b], &registers[at.c])
        elif at.opcode == CHOOSE:
            registers[at.a] = registers[
                at.b if registers[at.b].kind == INVALID else at.c if is_true(&registers[at.b]) else at.d
            ]
        elif at.opcode == DIM:
            set_whole(&registers[at.a], slots[at.b].shape[at.c])
        elif at.opcode == ELEMENT:
            load_element(&registers[at.a], &slots[at.b], at.c)
        elif at.opcode == GUARD or at.opcode == REQUIRE:
            if not is_true(&registers[at.a]):
                status = MISSED if at.opcode == GUARD else FAILED
        elif at.opcode == SHARE:
            copy_layout(&slots[at.a], &slots[at.b])
            share(&slots[at.a], &slots[at.b], &machine.spares)
        elif at.opcode == PROGRESS:
            machine.rounds_done, machine.rounds = <int64_t>registers[at.a].whole, <int64_t>registers[at.b].whole
        elif at.opcode == JUMP_IF:
            if should_pause(machine, STEP_WORK):
                status = PAUSED
            elif is_true(&registers[at.a]):
                at = &machine.instructions[at.b]
                continue
        else:
            status = NEEDS_PYTHON if at.opcode == PYTHON else FINISHED
        if status != RUNNING:
            machine.next = at
            return status
        at += 1
