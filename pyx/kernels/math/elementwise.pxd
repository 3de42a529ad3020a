# The producer behind the elementwise ops. It broadcasts and widens a tile of each input and finds the element at
# fault, so that an op is only a table of Loops. A 16-bit float with no Loop of its own is computed in float32.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc

from abi.kernel cimport (
    ALL_AXES, DTYPE_COUNT, END_OF_CHAIN, FLOAT32, FLOAT64, TILE, Call, Dtype, Fill, Link, Loop, Run, Tensor,
    fail, parallel_for, producer, state,
)
from abi.stack cimport stack_tile
from numerics.broadcast cimport CHUNK_BYTES, Broadcast, plan_broadcast, read_broadcast, source_position
from numerics.halves cimport is_half, round_to_halves, widen_halves

cdef enum:
    MAX_INPUTS = 3
    # The fewest elements worth a thread, for loops that only move bytes (single ones, four times as many)
    # and for those that compute.
    LIGHT_GRAIN = 32 * TILE
    HEAVY_GRAIN = 8 * TILE
    WIDE_ROW_BYTES = 256  # From this size, calling a Loop for each row costs less than repeating a column.

ctypedef fused signed_integer:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef fused integer:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused number:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double

# A binary Loop has no use for a third input. That pointer's type says which operand is a scalar, so that one
# function is compiled into all three Loops.
ctypedef struct NoScalar:
    char _
ctypedef struct ScalarX:
    char _
ctypedef struct ScalarY:
    char _

ctypedef fused form:
    NoScalar
    ScalarX
    ScalarY

cdef struct Operation:
    Loop loops[<int>DTYPE_COUNT][1 << MAX_INPUTS]  # By the last input's dtype, and by the mask of scalar inputs.
    int64_t grain
    const char* y_fault  # The code for a `y` that fails whatever `x` is. Any other fault is "overflow".
    Loop chains[<int>DTYPE_COUNT]  # Where it can be a link,
    int links[4]  # with these codes, by the mask of running inputs.

cdef struct Plan:
    Loop loop
    int scalars  # The inputs that `loop` repeats for itself.
    bint widens
    int column  # The input that has one element for each wide row, and is its scalar; or -1.
    Broadcast layouts[MAX_INPUTS]


# Writing Loops


cdef inline int64_t x_at(int64_t i, const form* _) noexcept nogil:
    return 0 if form is ScalarX else i


cdef inline int64_t y_at(int64_t i, const form* _) noexcept nogil:
    return 0 if form is ScalarY else i


cdef inline int mask_of(const form* _) noexcept nogil:
    return 1 if form is ScalarX else 2 if form is ScalarY else 0


cdef inline bint by_tiles(Loop loop, void* out, const void* x, const void* y, int64_t count, int size) noexcept nogil:
    """Lets a Loop whose buffers hold one tile take any count. All its operands have items of `size` bytes."""
    cdef int64_t at = 0
    cdef bint faulty = False
    while count > 0:
        faulty |= loop(
            <char*>out + at, <const char*>x + at, <const char*>y + at if y != NULL else NULL, NULL,
            min(count, <int64_t>TILE),
        )
        at, count = at + TILE * size, count - TILE
    return faulty


# Declaring ops


cdef inline Operation* new_operation(int64_t grain, const char* y_fault) except NULL:
    cdef Operation* operation = <Operation*>calloc(1, sizeof(Operation))  # For good, as a module is never unloaded.
    if operation == NULL:
        raise MemoryError
    operation.grain, operation.y_fault = grain, y_fault
    return operation


cdef inline Operation* float_operation(int64_t grain, Loop for_float32, Loop for_float64) except NULL:
    cdef Operation* operation = new_operation(grain, NULL)
    operation.loops[<int>FLOAT32][0], operation.loops[<int>FLOAT64][0] = for_float32, for_float64
    return operation


cdef inline object unary(const Operation* operation):
    """The kernel of an op with one input. A module of such ops need not compile any broadcasting."""
    return producer(choose_loop, fill_unary, ("*",), run, find_loop, operation)


cdef inline object function(Loop for_float32, Loop for_float64):
    """The kernel of a costly function of one float, such as Exp."""
    return unary(float_operation(HEAVY_GRAIN, for_float32, for_float64))


cdef inline object broadcasting(const Operation* operation):
    """The kernel of an op with two or three inputs."""
    return broadcasting_with(prepare, fill, operation)


cdef inline object broadcasting_with(Run own_prepare, Fill own_fill, const Operation* operation):
    """For an op with shortcuts of its own, which fall back on `prepare` and `fill`."""
    return producer(own_prepare, own_fill, ("*",), run, find_loop, operation, (), find_link)


# Running them


cdef inline Plan* plan_of(const Call* call) noexcept nogil:
    return <Plan*>state(call, sizeof(Plan))


cdef inline Loop find_loop(const Call* call, int scalars) noexcept nogil:
    return (<const Operation*>call.variant).loops[<int>call.inputs[call.input_count - 1].dtype][scalars]


cdef inline Loop find_link(const Call* call, int running, Link* link) noexcept nogil:
    cdef const Operation* operation = <const Operation*>call.variant
    link.code = operation.links[running]
    return operation.chains[<int>call.outputs[0].dtype] if link.code != END_OF_CHAIN else NULL


cdef inline void choose_loop(Call* call) noexcept nogil:
    cdef const Operation* operation = <const Operation*>call.variant
    cdef Plan* plan = plan_of(call)
    cdef int port
    call.grain, plan.scalars, plan.column = operation.grain, 0, -1
    call.longest_fill = LIGHT_GRAIN  # Any longer, and `blame` would try many good elements.
    if call.grain == LIGHT_GRAIN and call.inputs[call.input_count - 1].itemsize == 1:
        call.grain *= 4
    for port in range(call.input_count):
        plan.scalars |= (call.inputs[port].size == 1 and call.outputs[0].size > 1) << port
    if find_loop(call, plan.scalars) == NULL:
        plan.scalars = 0
    plan.widens = find_loop(call, 0) == NULL
    plan.loop = operation.loops[<int>FLOAT32][0] if plan.widens else find_loop(call, plan.scalars)


cdef inline void prepare(Call* call) noexcept nogil:
    cdef Plan* plan = plan_of(call)
    cdef Tensor* source
    cdef int port
    choose_loop(call)
    for port in range(call.input_count):
        source = call.inputs[port]
        if source.size != call.outputs[0].size and not plan.scalars >> port & 1:
            if not plan_broadcast(call, &plan.layouts[port], source, call.outputs[0]):
                return
            if plan.column < 0 and is_column(call, port) and find_loop(call, 1 << port) != NULL:
                plan.column, plan.loop = port, find_loop(call, 1 << port)


cdef inline bint is_column(const Call* call, int port) noexcept nogil:
    """Only among floats, which never fail."""
    cdef const Tensor* source = call.inputs[port]
    cdef const Broadcast* layout = &plan_of(call).layouts[port]
    return (
        call.input_count == 2 and plan_of(call).scalars == 0 and source.dtype in (FLOAT32, FLOAT64)
        and source.size > 1 and call.outputs[0].size > 0 and layout.repeats
        and layout.width * layout.runs == call.outputs[0].size and layout.width * source.itemsize >= WIDE_ROW_BYTES
    )


cdef inline const char* fill_by_tiles(Fill fill, Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t done = 0
    while done < count:
        fill(call, start + done, min(count - done, <int64_t>TILE), out + done * call.outputs[0].itemsize)
        done += TILE
    return out


cdef inline const char* fill_unary(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const char* args[MAX_INPUTS]
    if count > TILE and needs_tiles(call):
        return fill_by_tiles(fill_unary, call, start, count, out)
    args[0], args[1], args[2] = call.inputs[0].data + start * call.inputs[0].itemsize, NULL, NULL
    compute(call, args, start, count, out)
    return out


cdef inline const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef Plan* plan = plan_of(call)
    cdef const Tensor* source
    cdef const char* args[MAX_INPUTS]
    cdef char* tile
    cdef int port
    if count > TILE and needs_tiles(call):
        return fill_by_tiles(fill, call, start, count, out)
    args[2] = NULL
    for port in range(call.input_count):
        source = call.inputs[port]
        if plan.scalars >> port & 1 or port == plan.column:
            args[port] = source.data
        elif source.size == call.outputs[0].size:
            args[port] = source.data + start * source.itemsize
        else:
            tile = stack_tile(count * source.itemsize + CHUNK_BYTES)
            args[port] = read_broadcast(&plan.layouts[port], source, call.outputs[0], start, count, tile)
    if plan.column >= 0:
        compute_rows(call, args, start, count, out)
    else:
        compute(call, args, start, count, out)
    return out


cdef inline void compute_rows(Call* call, const char** args, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Plan* plan = plan_of(call)
    cdef int64_t width = plan.layouts[plan.column].width, size = call.inputs[0].itemsize
    cdef int64_t length = min(count, width - start % width)
    args[plan.column] += start // width * size
    while count > 0:
        plan.loop(out, args[0], args[1], NULL, length)
        args[plan.column] += size
        args[1 - plan.column] += length * size
        out, count = out + length * call.outputs[0].itemsize, count - length
        length = min(count, width)


cdef inline void compute(Call* call, const char** args, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Plan* plan = plan_of(call)
    if plan.widens:
        compute_widened(call, args, count, out)
    elif plan.loop(out, args[0], args[1], args[2], count):
        blame(call, args, start, count)


cdef inline void compute_widened(Call* call, const char** args, int64_t count, char* out) noexcept nogil:
    cdef Dtype dtype = call.outputs[0].dtype
    cdef float* floats = NULL
    cdef int port
    for port in range(call.input_count):
        floats = <float*>stack_tile(count * sizeof(float))
        widen_halves(call.inputs[port].dtype, <const uint16_t*>args[port], count, floats)
        args[port] = <const char*>floats
    plan_of(call).loop(<char*>floats if is_half(dtype) else out, args[0], args[1], args[2], count)
    if is_half(dtype):
        round_to_halves(dtype, floats, count, <uint16_t*>out)


cdef inline void blame(Call* call, const char** args, int64_t start, int64_t count) noexcept nogil:
    """Tries the elements one by one. Only integer ops of one or two inputs fail."""
    cdef const Plan* plan = plan_of(call)
    cdef const char* y_fault = (<const Operation*>call.variant).y_fault
    cdef const Tensor* output = call.outputs[0]
    cdef int64_t i, result, zero = 0
    cdef int port = 1 if call.input_count > 1 and call.inputs[1].size > call.inputs[0].size else 0
    cdef const char* x
    cdef const char* y = NULL
    for i in range(count):
        x = args[0] + (0 if plan.scalars & 1 else i * output.itemsize)
        if call.input_count > 1:
            y = args[1] + (0 if plan.scalars & 2 else i * output.itemsize)
        if not plan.loop(<char*>&result, x, y, NULL, 1):
            continue
        if y_fault != NULL and plan.loop(<char*>&result, <const char*>&zero, y, NULL, 1):
            fail(call, y_fault, 1, source_position(call.inputs[1], output, start + i), ALL_AXES)
        else:
            fail(call, "overflow", port, source_position(call.inputs[port], output, start + i), ALL_AXES)
        # After a broadcast, a later element may come from an earlier place in its input, and the earliest must win.
        if call.inputs[port].size == output.size and (y_fault == NULL or call.inputs[1].size == output.size):
            return


cdef inline bint needs_tiles(const Call* call) noexcept nogil:
    cdef const Plan* plan = plan_of(call)
    cdef bint expands = False
    cdef int port
    for port in range(call.input_count):
        if call.inputs[port].size != call.outputs[0].size:
            expands |= not plan.scalars >> port & 1 and port != plan.column
    return expands or plan.widens


cdef inline void fill_range(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Call* call = <Call*>context
    cdef const Tensor* output = call.outputs[0]
    while start < stop:
        call.fill(call, start, min(call.longest_fill, stop - start), output.data + start * output.itemsize)
        start += call.longest_fill


cdef inline void run(Call* call) noexcept nogil:
    cdef int64_t size = call.outputs[0].size, grain = call.grain, shares
    if size > grain:  # The threads get equal shares, which counts when there are few.
        shares = (size - 1) // grain + 1
        shares -= shares % call.workers if shares > call.workers else 0
        grain = ((size - 1) // (shares * TILE) + 1) * TILE
    parallel_for(call, fill_range, call, size, grain)
