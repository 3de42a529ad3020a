# Float arithmetic that broadcasts its operands in registers, rather than into a tile. That counts where the runs are
# short, as in `points[:, None] - centres` or `scores - peaks[:, None]`.

from cython cimport floating
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from abi.kernel cimport FLOAT32, FLOAT64, VECTOR_BYTES, Call, Tensor
from kernels.math.elementwise cimport plan_of
from numerics.broadcast cimport Broadcast, quotient, trailing_zeros
from numerics.inlining cimport flattened
from numerics.vectors cimport (
    Vector, load_part, load_whole, store_whole, vector_add, vector_divide, vector_multiply, vector_permute,
    vector_subtract,
)

cdef enum:
    UNROLLED = 4

cdef enum Operator:
    PLUS
    MINUS
    TIMES
    OVER

# Walks an operand, a vector of the output at a time. In a run, it reads on through `data`, or else it keeps one piece
# of it spread across the lanes.
cdef struct Cursor:
    const char* data
    int piece  # Its bytes, or 0.
    int64_t length, left  # The vectors in a run, and those that remain of this one.
    int64_t runs, runs_left  # In a block.
    int64_t run_step, block_step  # Added to `data` at the end of each.
    int words, shift  # Word i of the vector is word `(i >> shift) * words + i % words` of the piece.


cdef inline bint describe(Cursor* cursor, const Broadcast* layout, const Tensor* source, int64_t total) noexcept nogil:
    """False unless the broadcast falls into whole vectors."""
    cdef int64_t run_bytes = (total if source.size == total else layout.width) * source.itemsize
    cdef bint is_short = run_bytes < VECTOR_BYTES and run_bytes & (run_bytes - 1) == 0
    cursor.data, cursor.piece, cursor.runs, cursor.words, cursor.shift = source.data, 0, 1, source.itemsize // 4, 4
    cursor.length, cursor.run_step, cursor.block_step = run_bytes // VECTOR_BYTES, 0, 0
    if source.size == total:
        cursor.length = INT64_MAX & -UNROLLED
        return True
    if layout.span != total:
        return False
    if not layout.repeats and not is_short:
        cursor.runs, cursor.run_step, cursor.block_step = layout.runs, -run_bytes, run_bytes
        return run_bytes % VECTOR_BYTES == 0
    if not layout.repeats:
        cursor.piece, cursor.words, run_bytes = run_bytes, run_bytes // 4, run_bytes * layout.runs
    elif is_short:
        cursor.shift = trailing_zeros(run_bytes // 4)
        cursor.piece, run_bytes = (VECTOR_BYTES // 4 >> cursor.shift) * source.itemsize, VECTOR_BYTES
    else:
        cursor.piece = source.itemsize
    if layout.repeats and layout.width * layout.runs < total:
        cursor.block_step = -layout.runs * source.itemsize
        cursor.runs = layout.runs * source.itemsize // cursor.piece
    cursor.length, cursor.run_step = run_bytes // VECTOR_BYTES, cursor.piece
    return run_bytes % VECTOR_BYTES == 0 and cursor.block_step % cursor.piece == 0


cdef inline void seek(Cursor* cursor, int64_t vector) noexcept nogil:
    cdef int64_t run = quotient(vector, cursor.length), block = quotient(run, cursor.runs)
    cursor.data += run * cursor.run_step + block * cursor.block_step + (0 if cursor.piece else vector * VECTOR_BYTES)
    cursor.left, cursor.runs_left = (run + 1) * cursor.length - vector, (block + 1) * cursor.runs - run


cdef inline void start_next_run(Cursor* cursor) noexcept nogil:
    cursor.data, cursor.left, cursor.runs_left = cursor.data + cursor.run_step, cursor.length, cursor.runs_left - 1
    if cursor.runs_left == 0:
        cursor.data, cursor.runs_left = cursor.data + cursor.block_step, cursor.runs


cdef inline Vector order_of(Cursor cursor) noexcept nogil:
    cdef int32_t[16] order
    cdef int i
    for i in range(16):
        order[i] = (i >> cursor.shift) * cursor.words + (i & (cursor.words - 1))
    return load_whole(order)


cdef inline Vector operate_on_vectors(Operator operator, Vector x, Vector y, floating like) noexcept nogil:
    if operator == PLUS:
        return vector_add(x, y, like)
    if operator == MINUS:
        return vector_subtract(x, y, like)
    return vector_multiply(x, y, like) if operator == TIMES else vector_divide(x, y, like)


cdef inline void combine_vectors(
    Operator operator, floating like, Cursor x, Cursor y, int spread, int step, int64_t count, char* out
) noexcept nogil:
    """For constants: `spread` is 1 if x has pieces and 2 if y has, and `step` vectors are made at a time."""
    cdef Vector piece, order = order_of(x if spread == 1 else y)
    cdef int i
    if spread:
        piece = vector_permute(load_part(x.data if spread == 1 else y.data, x.piece | y.piece), order)
    while count > 0:
        if x.left == 0:
            start_next_run(&x)
            if spread == 1:
                piece = vector_permute(load_part(x.data, x.piece), order)
        if y.left == 0:
            start_next_run(&y)
            if spread == 2:
                piece = vector_permute(load_part(y.data, y.piece), order)
        for i in range(step):
            store_whole(out + i * VECTOR_BYTES, operate_on_vectors(
                operator,
                piece if spread == 1 else load_whole(x.data + i * VECTOR_BYTES),
                piece if spread == 2 else load_whole(y.data + i * VECTOR_BYTES),
                like,
            ))
        x.data += 0 if spread == 1 else step * VECTOR_BYTES
        y.data += 0 if spread == 2 else step * VECTOR_BYTES
        x.left, y.left, count, out = x.left - step, y.left - step, count - step, out + step * VECTOR_BYTES


cdef inline void combine_in_steps(
    Operator operator, floating like, const Cursor* both, int step, int64_t count, char* out
) noexcept nogil:
    if both[0].piece:
        combine_vectors(operator, like, both[0], both[1], 1, step, count, out)
    elif both[1].piece:
        combine_vectors(operator, like, both[0], both[1], 2, step, count, out)
    else:
        combine_vectors(operator, like, both[0], both[1], 0, step, count, out)


cdef inline void combine(Operator operator, floating like, const Cursor* both, int64_t count, char* out) noexcept nogil:
    if (both[0].length | both[0].left | both[1].length | both[1].left | count) % UNROLLED:
        combine_in_steps(operator, like, both, 1, count, out)
    else:
        combine_in_steps(operator, like, both, UNROLLED, count, out)


cdef inline flattened combine_by_operator(
    Operator operator, floating like, const Cursor* both, int64_t count, char* out
) noexcept nogil:
    if operator == PLUS:
        combine(PLUS, like, both, count, out)
    elif operator == MINUS:
        combine(MINUS, like, both, count, out)
    elif operator == TIMES:
        combine(TIMES, like, both, count, out)
    else:
        combine_in_steps(OVER, like, both, 1, count, out)


cdef inline bint combine_narrow(Operator operator, Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    """Fills the range if it can."""
    cdef const Tensor* output = call.outputs[0]
    cdef int64_t first = start * output.itemsize, size = count * output.itemsize
    cdef Cursor[2] both
    cdef int port
    if output.dtype not in (FLOAT32, FLOAT64) or plan_of(call).scalars or (first | size) % VECTOR_BYTES or size == 0:
        return False
    if call.inputs[0].size == call.inputs[1].size == output.size:
        return False
    for port in range(2):
        if not describe(&both[port], &plan_of(call).layouts[port], call.inputs[port], output.size):
            return False
        seek(&both[port], first // VECTOR_BYTES)
    if both[0].piece and both[1].piece:
        return False
    if output.dtype == FLOAT32:
        combine_by_operator[float](operator, 0, both, size // VECTOR_BYTES, out)
    else:
        combine_by_operator[double](operator, 0, both, size // VECTOR_BYTES, out)
    return True
