# The producer behind every elementwise op. It broadcasts and widens a tile of each input, so that an op is
# only a table of loops over contiguous elements, one for each dtype. A loop's output may be one of its inputs.

cimport numpy as cnp
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memcpy, memset

from numerics.axes cimport ceil_divide
from numerics.broadcast cimport CHUNK_BYTES, Broadcast, plan_broadcast, read_broadcast, source_position
from numerics.halves cimport is_half, round_to_halves, widen_halves
from abi.kernel cimport (
    ALL_AXES, DTYPE_COUNT, FLOAT32, TILE, Call, Run, Tensor, dtypes_by_name, fail, parallel_for, producer, read, state
)
from abi.stack cimport stack_tile

cdef enum:
    MAX_INPUTS = 3
    MAX_OPERATIONS = 32
    # The fewest elements worth a thread, for loops that only move bytes (single ones, four times as many)
    # and for those that compute.
    LIGHT_GRAIN = 32 * TILE
    HEAVY_GRAIN = 8 * TILE

ctypedef void (*Unary)(const char* x, char* out, int64_t count) noexcept nogil
ctypedef void (*Binary)(const char* x, const char* y, char* out, int64_t count) noexcept nogil
ctypedef void (*Ternary)(const char* x, const char* y, const char* z, char* out, int64_t count) noexcept nogil
ctypedef void (*Ufunc)(char** args, const cnp.npy_intp* count, const cnp.npy_intp* steps, void* data) noexcept nogil
ctypedef int64_t (*Check)(const char* x, int64_t count) noexcept nogil  # The first bad position, or `count`.

cdef struct Loop:
    void* own  # A Unary, a Binary or a Ternary.
    Ufunc borrowed
    void* borrowed_data
    Check check  # For the last input.

cdef struct Operation:
    Loop loops[<int>DTYPE_COUNT]  # By the last input's dtype. Where a 16-bit float has none, float32's serves.
    const char* fault
    int64_t grain

cdef Operation[MAX_OPERATIONS] operations
cdef int operation_count = 0


cdef inline Broadcast* layouts_of(const Call* call) noexcept nogil:
    return <Broadcast*>state(call, MAX_INPUTS * sizeof(Broadcast))


cdef void prepare(Call* call) noexcept nogil:
    cdef Broadcast* layouts = layouts_of(call)
    cdef int port
    call.grain = (<const Operation*>call.variant).grain
    if call.grain == LIGHT_GRAIN and call.inputs[call.input_count - 1].itemsize == 1:
        call.grain *= 4
    for port in range(call.input_count):
        if call.inputs[port].size != call.outputs[0].size:
            if not plan_broadcast(call, &layouts[port], call.inputs[port], call.outputs[0]):
                return


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Tensor* output = call.outputs[0]
    cdef const Tensor* source
    cdef char* args[MAX_INPUTS + 1]
    cdef cnp.npy_intp[MAX_INPUTS + 1] itemsizes
    cdef bint out_is_free = True
    cdef char* tile
    cdef int port
    for port in range(call.input_count):
        source = call.inputs[port]
        itemsizes[port] = source.itemsize
        if source.size == output.size and (source.data != NULL or out_is_free and source.itemsize == output.itemsize):
            args[port] = <char*>read(source, start, count, out)
            out_is_free &= args[port] != out
            continue
        # Fills nest as deep as a fused chain is long, so each takes only the stack that it needs.
        tile = stack_tile(count * source.itemsize + CHUNK_BYTES)
        if source.size == output.size:
            args[port] = <char*>read(source, start, count, tile)
        else:
            args[port] = <char*>read_broadcast(layouts_of(call) + port, source, output, start, count, tile)
    args[call.input_count], itemsizes[call.input_count] = out, output.itemsize
    compute(call, args, itemsizes, start, count)
    return out


cdef void fill_range(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Call* call = <Call*>context
    cdef const Tensor* output = call.outputs[0]
    cdef int64_t step = stop - start if takes_any_count(call) else TILE
    while start < stop:
        fill(call, start, min(step, stop - start), output.data + start * output.itemsize)
        start += step


cdef inline bint takes_any_count(const Call* call) noexcept nogil:
    """NumPy's loops do, on inputs that need no tile. Starting one costs as much as a tile of narrow elements."""
    cdef const Loop* loop = loop_of(call)
    cdef int port
    for port in range(call.input_count):
        if call.inputs[port].data == NULL or call.inputs[port].size != call.outputs[0].size:
            return False
    return loop.own == NULL and loop.borrowed != NULL


cdef void run(Call* call) noexcept nogil:
    cdef const Tensor* output = call.outputs[0]
    if 0 < output.size <= TILE:
        fill(call, 0, output.size, output.data)
        return
    # The threads get equal shares, which counts when there are few.
    cdef int64_t shares = max(ceil_divide(output.size, call.grain), 1)
    if shares > call.workers:
        shares -= shares % call.workers
    parallel_for(call, fill_range, call, output.size, ceil_divide(output.size, shares * TILE) * TILE)


cdef inline const Loop* loop_of(const Call* call) noexcept nogil:
    return &(<const Operation*>call.variant).loops[<int>call.inputs[call.input_count - 1].dtype]


cdef inline void compute(Call* call, char** args, cnp.npy_intp* itemsizes, int64_t start, int64_t count) noexcept nogil:
    cdef const Operation* operation = <const Operation*>call.variant
    cdef int last = call.input_count - 1
    cdef const Loop* loop = loop_of(call)
    cdef int64_t bad = loop.check(args[last], count) if loop.check != NULL else count
    if bad < count:
        fail(call, operation.fault, last, source_position(call.inputs[last], call.outputs[0], start + bad), ALL_AXES)
        memset(args[last + 1], 0, count * itemsizes[last + 1])
    elif loop.own != NULL or loop.borrowed != NULL:
        run_loop(loop, call.input_count, args, itemsizes, count)
    else:
        run_widened(call, &operation.loops[<int>FLOAT32], args, itemsizes, count)


cdef inline void run_loop(
    const Loop* loop, int input_count, char** args, cnp.npy_intp* itemsizes, cnp.npy_intp count
) noexcept nogil:
    if loop.own == NULL:
        loop.borrowed(args, &count, itemsizes, loop.borrowed_data)
    elif input_count == 1:
        (<Unary>loop.own)(args[0], args[1], count)
    elif input_count == 2:
        (<Binary>loop.own)(args[0], args[1], args[2], count)
    else:
        (<Ternary>loop.own)(args[0], args[1], args[2], args[3], count)


cdef void run_widened(Call* call, const Loop* loop, char** args, cnp.npy_intp* itemsizes, int64_t count) noexcept nogil:
    cdef int port, output = call.input_count
    cdef uint16_t* halves = <uint16_t*>args[output]
    cdef float* floats
    for port in range(call.input_count):
        floats = <float*>stack_tile(count * sizeof(float))
        widen_halves(call.inputs[port].dtype, <const uint16_t*>args[port], count, floats)
        args[port], itemsizes[port] = <char*>floats, sizeof(float)
    if is_half(call.outputs[0].dtype):
        args[output], itemsizes[output] = args[0], sizeof(float)
    run_loop(loop, call.input_count, args, itemsizes, count)
    if is_half(call.outputs[0].dtype):
        round_to_halves(call.outputs[0].dtype, <const float*>args[0], count, halves)


cdef elementwise(
    int input_count, dict own, int64_t grain, object ufunc=None, dict checks=None, const char* fault=NULL,
    Run first=NULL,
):
    """A kernel with the loops `own`, as {Dtype: address}, and those of `ufunc` for the other dtypes."""
    global operation_count
    assert operation_count < MAX_OPERATIONS
    cdef Operation* operation = &operations[operation_count]
    operation_count += 1
    operation.grain, operation.fault = grain, fault
    for dtype, address in own.items():
        operation.loops[dtype].own = <void*><size_t>address
    for dtype, address in (checks or {}).items():
        operation.loops[dtype].check = <Check><size_t>address
    if ufunc is not None:
        borrow_loops(operation, ufunc)
    return producer(prepare if first == NULL else first, fill, ("*",), run, NULL, operation)


cdef void borrow_loops(Operation* operation, cnp.ufunc ufunc):
    from numpy import dtype as numpy_dtype
    for name, dtype in dtypes_by_name().items():
        if name.endswith("float16"):  # NumPy's loops for these are slower than widening.
            continue
        letter = numpy_dtype(name).char
        for index, signature in enumerate((<object>ufunc).types):
            if signature.startswith(letter * ufunc.nin + "->"):
                operation.loops[dtype].borrowed = <Ufunc><void*>ufunc.functions[index]
                operation.loops[dtype].borrowed_data = ufunc.data[index]
                break
