# The state of a run, and the instructions that compute on scalars. graphop.compiler.program describes the operands.

cdef enum Opcode:
    KERNEL
    PACK
    CARRY
    APPEND
    REGION
    DEFER
    LOOP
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
    SEED
    GROUP
    STOP

OPCODES = {
    "kernel": KERNEL, "pack": PACK, "carry": CARRY, "append": APPEND, "region": REGION, "defer": DEFER, "loop": LOOP,
    "python": PYTHON, "compute": COMPUTE, "choose": CHOOSE, "dim": DIM, "element": ELEMENT, "guard": GUARD,
    "require": REQUIRE, "share": SHARE, "release": RELEASE, "jump_if": JUMP_IF, "progress": PROGRESS, "stop": STOP,
    "seed": SEED, "group": GROUP,
}

cdef enum Status:
    RUNNING
    FINISHED
    NEEDS_RELEASE  # Of the GIL, as there is real work ahead.
    NEEDS_PYTHON
    MISSED  # The program was planned for other values.
    FAILED
    INTERRUPTED
    REFUSED  # By a region, for its fallback to run.

cdef struct Instruction:
    Opcode opcode
    int a, b, c, d

cdef struct Machine:
    Instruction* instructions
    Instruction* next
    Number* registers
    int64_t register_count
    Tensor* slots
    Step* steps
    Region* regions
    Region* pending  # The latest of the regions that wait to be pulled.
    Step* failed
    int failed_condition  # If no step has failed.
    Worker* exposed  # Holds the tile in which a region failed.
    Spares spares
    SeedHistory seeds
    int workers  # Read once, as a thread's own variable is slow to reach.
    bint holds_gil
    bint is_timed
    int64_t work
    int64_t rounds_done, rounds


cdef inline void load_element(Number* number, const Tensor* tensor, const char* data, int64_t index) noexcept nogil:
    # A guard may come before the check that the tensor is long enough.
    if index < tensor.size:
        load_number(number, tensor.dtype, data + index * tensor.itemsize)
    else:
        number.kind = INVALID


cdef inline void compute_register(const Instruction* at, Number* registers, const Tensor* slots) noexcept nogil:
    """For COMPUTE, CHOOSE, DIM and ELEMENT."""
    if at.opcode == COMPUTE:
        compute(<Operation>at.d, &registers[at.a], &registers[at.b], &registers[at.c])
    elif at.opcode == CHOOSE:
        registers[at.a] = registers[
            at.b if registers[at.b].kind == INVALID else at.c if is_true(&registers[at.b]) else at.d
        ]
    elif at.opcode == DIM:
        set_whole(&registers[at.a], slots[at.b].shape[at.c])
    else:
        load_element(&registers[at.a], &slots[at.b], slots[at.b].data, at.c)
