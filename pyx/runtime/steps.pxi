# The steps that make tensors, and what the runtime offers kernels while they run.
# Each returns False after leaving a fault in its call.

cdef enum:
    PRODUCER_GRAIN = 32768
    COPY_GRAIN = 128 << 10  # The fewest bytes worth a thread.

cdef struct Step:
    Call call  # First, so that a kernel's call leads back to its step.
    Run run
    Run prepare
    FindLoop find_loop
    FindLink find_link
    bint is_view
    bint can_overwrite
    int overwrites  # The input that dies here and may become the output, or -1.
    int output_count
    Number** operands  # The outputs' sizes, in line, and then whatever else the step takes.
    Spares* spares
    int64_t fault_lock
    int64_t runs
    int64_t nanoseconds
    int64_t allocated
    int64_t copied  # Bytes of an input that it would have overwritten, had nothing else held it.


cdef void report(Call* call, Fault fault) noexcept nogil:
    cdef Step* step = <Step*>call
    while not atomic_swap_if(&step.fault_lock, False, True):
        sched_yield()
    if call.fault.code == NULL or fault.position < call.fault.position or (
        fault.position == call.fault.position and strcmp(fault.code, call.fault.code) < 0
    ):
        call.fault = fault
    atomic_set(&step.fault_lock, False)


cdef bint refuse(Step* step, const char* code, int64_t detail) noexcept nogil:
    report(&step.call, Fault(code, -1, -1, 0, detail))
    return False


cdef inline Buffer* step_buffer(Step* step, int64_t count, int64_t itemsize) noexcept nogil:
    cdef int64_t size
    if product_overflows(count, itemsize, &size) or size < 0:
        size = INT64_MAX
    cdef Buffer* buffer = new_buffer(size, step.spares)
    if buffer == NULL:
        refuse(step, "allocation_limit", size)
    else:
        step.allocated += size
    return buffer


cdef inline bint allocate(Step* step, Tensor* tensor) noexcept nogil:
    release(tensor, step.spares)
    tensor.buffer = step_buffer(step, tensor.size, tensor.itemsize)
    tensor.data = contents(<Buffer*>tensor.buffer) if tensor.buffer != NULL else NULL
    return tensor.buffer != NULL


cdef void* give_scratch(Call* call, int64_t count, int64_t itemsize) noexcept nogil:
    cdef Buffer* buffer = step_buffer(<Step*>call, count, itemsize)
    if buffer == NULL:
        return NULL
    buffer.next = <Buffer*>call.scratches
    call.scratches = buffer
    return contents(buffer)


cdef inline void free_scratches(Step* step) noexcept nogil:
    cdef Buffer* buffer
    while step.call.scratches != NULL:
        buffer = <Buffer*>step.call.scratches
        step.call.scratches = buffer.next
        drop_buffer(buffer, step.spares)


cdef inline bint count_elements(Step* step, Tensor* tensor) noexcept nogil:
    """Like NumPy, refuses even an empty shape whose other sizes could not be addressed."""
    cdef int64_t span = tensor.itemsize
    cdef int axis
    tensor.size = 1
    for axis in range(tensor.rank):
        if product_overflows(span, max(tensor.shape[axis], 1), &span):
            return refuse(step, "allocation_limit", INT64_MAX)
        tensor.size *= tensor.shape[axis]
    return True


cdef inline bint is_size(const Number* number) noexcept nogil:
    return number.kind == WHOLE and 0 <= number.whole <= INT64_MAX


cdef inline bint shape_outputs(Step* step) noexcept nogil:
    cdef Number** size = step.operands
    cdef Tensor* tensor
    cdef int output, axis
    for output in range(step.output_count):
        tensor = step.call.outputs[output]
        for axis in range(tensor.rank):
            if not is_size(size[axis]):
                return refuse(step, "allocation_limit", INT64_MAX)
            tensor.shape[axis] = <int64_t>size[axis].whole
        size += tensor.rank
        if not count_elements(step, tensor):
            return False
    return True


cdef void fill_range(void* context, int64_t start, int64_t stop, int _worker) noexcept nogil:
    cdef Call* call = <Call*>context
    cdef Tensor* output = call.outputs[0]
    cdef int64_t count
    cdef const char* filled
    cdef char* place
    while start < stop:
        count, place = min(stop - start, call.longest_fill), output.data + start * output.itemsize
        filled = call.fill(call, start, count, place)
        if filled != place:
            memcpy(place, filled, count * output.itemsize)
        start += count


cdef inline bint prepare(Step* step) noexcept nogil:
    step.call.grain, step.call.longest_fill = PRODUCER_GRAIN, TILE
    if step.prepare != NULL:
        step.prepare(&step.call)
    return step.call.fault.code == NULL


cdef inline void produce(Step* step) noexcept nogil:
    """Writes the whole of the outputs, which have their memory."""
    cdef Call* call = &step.call
    if step.run != NULL:
        step.run(call)
    elif call.outputs[0].size <= TILE:
        fill_range(call, 0, call.outputs[0].size, 0)
    else:
        parallel_for(call, fill_range, call, call.outputs[0].size, (call.grain + TILE - 1) // TILE * TILE)


cdef bint allocate_sized(Call* call, Tensor* output) noexcept nogil:
    return count_elements(<Step*>call, output) and allocate(<Step*>call, output)


cdef bint borrow_input(Call* call, int64_t offset) noexcept nogil:
    """A region's values keep their places, and a small part must not keep much memory alive."""
    cdef Tensor* output = call.outputs[0]
    cdef Buffer* source = <Buffer*>call.inputs[0].buffer
    if output.buffer == NULL or (source != NULL and source.capacity > 2 * output.size * output.itemsize):
        return False
    (<Step*>call).allocated -= output.size * output.itemsize
    share(output, call.inputs[0], (<Step*>call).spares)
    output.data += offset
    return True


cdef inline bint materialize_unread(Call* call) noexcept nogil:
    """Nobody reads the inputs of an empty output, but their regions' faults must surface."""
    cdef int port
    for port in range(call.input_count if call.outputs[0].size == 0 else 0):
        if call.inputs[port] != NULL and not materialize(call, call.inputs[port]):
            return False
    return True


cdef inline bint run_kernel(Step* step) noexcept nogil:
    cdef Call* call = &step.call
    cdef int port
    if step.is_view and not materialize_unread(call):
        return False
    if step.is_view:
        share(call.outputs[0], call.inputs[0], step.spares)
        return True
    for port in range(step.output_count):
        if port == 0 and step.overwrites >= 0 and is_unshared(<Buffer*>call.inputs[step.overwrites].buffer):
            share(call.outputs[0], call.inputs[step.overwrites], step.spares)
        elif not allocate(step, call.outputs[port]):
            return False
        elif port == 0 and step.can_overwrite:
            step.copied += call.outputs[0].size * call.outputs[0].itemsize
    if call.fill == NULL or prepare(step):
        produce(step)
    free_scratches(step)
    return call.fault.code == NULL and materialize_unread(call)  # Only now is a size that the kernel sets known.


cdef inline bint pack(Step* step) noexcept nogil:
    """Makes a tensor of the operands after its sizes."""
    cdef Tensor* output = step.call.outputs[0]
    cdef int64_t index
    if not allocate(step, output):
        return False
    for index in range(output.size):
        if not store_number(step.operands[output.rank + index], output.dtype, output.data + index * output.itemsize):
            return refuse(step, "value_out_of_range", index)
    return True


cdef inline bint has_layout(const Tensor* tensor, Dtype dtype, int rank, const int64_t* shape) noexcept nogil:
    return tensor.dtype == dtype and tensor.rank == rank and memcmp(tensor.shape, shape, rank * sizeof(int64_t)) == 0


cdef inline void copy_layout(Tensor* target, const Tensor* source) noexcept nogil:
    target.dtype, target.itemsize, target.rank, target.size = source.dtype, source.itemsize, source.rank, source.size
    memcpy(target.shape, source.shape, source.rank * sizeof(int64_t))


cdef inline bint carry(Step* step) noexcept nogil:
    """Hands a value to the next round of a loop, in place of one of the same dtype and shape."""
    cdef Tensor* carried = step.call.outputs[0]
    if not has_layout(step.call.inputs[0], carried.dtype, carried.rank, carried.shape):
        return refuse(step, "carry_changed", 0)
    share(carried, step.call.inputs[0], step.spares)
    return True


cdef inline void shape_stack(Tensor* stack, const Tensor* value) noexcept nogil:
    stack.dtype, stack.itemsize, stack.rank = value.dtype, value.itemsize, value.rank + 1
    memcpy(stack.shape + 1, value.shape, value.rank * sizeof(int64_t))


cdef inline bint grow_stack(Step* step, Tensor* stack, int64_t filled, int64_t least, int64_t size) noexcept nogil:
    """Makes room for one more value of `size` bytes, and for at least `least` in all."""
    cdef int64_t needed
    if not product_overflows(max(filled + 1, least), size, &needed) and needed <= (<Buffer*>stack.buffer).capacity:
        return True
    cdef Buffer* grown = step_buffer(step, max(least, 2 * filled), size)
    if grown != NULL:
        memcpy(contents(grown), stack.data, filled * size)
        release(stack, step.spares)
        stack.buffer, stack.data = grown, contents(grown)
    return grown != NULL


cdef bint append(Step* step) noexcept nogil:
    """Stacks a round's value. The operands are the round's index and the rounds that are sure to run."""
    cdef Tensor* value = step.call.inputs[0]
    cdef Tensor* stack = step.call.outputs[0]
    cdef int64_t index = <int64_t>step.operands[0].whole, size = value.size * value.itemsize
    if index == 0 and value.rank < MAX_RANK:
        shape_stack(stack, value)
    elif not has_layout(value, stack.dtype, stack.rank - 1, stack.shape + 1):
        return refuse(step, "collect_changed", 0)
    if not grow_stack(step, stack, index, <int64_t>step.operands[1].whole, size):
        return False
    memcpy(stack.data + index * size, value.data, size)
    stack.shape[0] = index + 1
    return count_elements(step, stack)


cdef void copy_range(void* context, int64_t start, int64_t stop, int _worker) noexcept nogil:
    cdef char** places = <char**>context
    memcpy(places[0] + start, places[1] + start, stop - start)


cdef void copy_in_parallel(char* target, char* source, int64_t size, int workers) noexcept nogil:
    cdef char* places[2]
    places[0], places[1] = target, source
    if size > 2 * COPY_GRAIN:
        run_in_pool(workers, copy_range, places, size, COPY_GRAIN)
    else:
        copy_range(places, 0, size, 0)


cdef Run strided_kernel(str name) except NULL:
    """The runtime is built for every CPU, so it moves data with kernels that are built for this one."""
    record = getattr(import_module(f"graphop._kernels.{simd_levels().pop()}.strided"), name)
    return (<const Kernel*>PyCapsule_GetPointer(record.functions, KERNEL_CAPSULE)).run
