# Float arithmetic that broadcasts its operands in registers, rather than into a tile. That counts where the runs are
# short, as in `points[:, None] - centres` or `scores - peaks[:, None]`.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT32, FLOAT64, VECTOR_BYTES, Call, Tensor
from kernels.math.chains cimport MINUS, OVER, PLUS, TIMES, Doubles, Floats, Operator, operated
from kernels.math.elementwise cimport plan_of
from numerics.broadcast cimport Broadcast, quotient, trailing_zeros
from numerics.inlining cimport flattened
from numerics.vectors cimport Vector, load_part, load_whole, vector_permute, vector_repeat

cdef enum:
    UNROLLED = 4

cdef extern from *:
    const int64_t ENDLESS "(1LL << 56)"  # As the length of a run.

# What a vector of an operand is made from.
cdef enum Source:
    ELEMENTS
    ONE_ELEMENT
    PIECE  # A few elements, spread across the lanes.

# Walks an operand, a vector of the output at a time. Steps are in bytes.
cdef struct Cursor:
    Source source
    const char* data
    int64_t step
    int64_t length, left  # The vectors in a run, and those that remain of this one.
    int64_t runs, runs_left  # In a block.
    int64_t run_step, block_step  # Also added to `data`, at the end of each.
    int piece  # Its bytes.
    int words, shift  # Word i of the vector is word `(i >> shift) * words + i % words` of the piece.


cdef inline bint describe(Cursor* cursor, const Broadcast* layout, const Tensor* tensor, int64_t total) noexcept nogil:
    """False unless the broadcast falls into whole vectors."""
    cdef int64_t size = tensor.itemsize, run = total * size if tensor.size == total else layout.width * size
    cdef bint is_short = run < VECTOR_BYTES and run & (run - 1) == 0
    cursor.source, cursor.data, cursor.step, cursor.runs = ELEMENTS, tensor.data, VECTOR_BYTES, 1
    cursor.run_step, cursor.block_step, cursor.piece, cursor.words, cursor.shift = 0, 0, size, size // 4, 4
    if tensor.size == total:
        cursor.length = ENDLESS
        return True
    if not layout.repeats and not is_short:
        cursor.runs, cursor.run_step, cursor.block_step = layout.runs, -run, run
    elif not layout.repeats:
        cursor.source, cursor.step, cursor.piece, cursor.words, cursor.run_step = PIECE, 0, run, run // 4, run
        run *= layout.runs
    elif is_short or run == VECTOR_BYTES:  # Each vector takes the next elements, so all of a block is one run.
        cursor.source, cursor.shift = PIECE if is_short else ONE_ELEMENT, trailing_zeros(run // 4)
        cursor.step = cursor.piece = (VECTOR_BYTES // 4 >> cursor.shift) * size
        cursor.run_step = -layout.runs * size
        run = run * layout.runs if layout.width * layout.runs < total else ENDLESS * VECTOR_BYTES
    else:
        cursor.source, cursor.step, cursor.run_step = ONE_ELEMENT, 0, size
        cursor.runs, cursor.block_step = layout.runs, -layout.runs * size
    cursor.length = run // VECTOR_BYTES
    return layout.span == total and run % VECTOR_BYTES == 0


cdef inline void seek(Cursor* cursor, int64_t vector) noexcept nogil:
    cdef int64_t run = quotient(vector, cursor.length), block = quotient(run, cursor.runs)
    cursor.data += vector * cursor.step + run * cursor.run_step + block * cursor.block_step
    cursor.left, cursor.runs_left = (run + 1) * cursor.length - vector, (block + 1) * cursor.runs - run


cdef inline void advance(Cursor* cursor, int vectors) noexcept nogil:
    cursor.data, cursor.left = cursor.data + vectors * cursor.step, cursor.left - vectors
    if cursor.left == 0:
        cursor.data, cursor.left, cursor.runs_left = cursor.data + cursor.run_step, cursor.length, cursor.runs_left - 1
        if cursor.runs_left == 0:
            cursor.data, cursor.runs_left = cursor.data + cursor.block_step, cursor.runs


cdef inline Vector order_of(Cursor cursor) noexcept nogil:
    cdef int32_t[16] order
    cdef int i
    for i in range(16):
        order[i] = (i >> cursor.shift) * cursor.words + (i & (cursor.words - 1))
    return load_whole(order)


cdef inline Vector vector_at(const Cursor* cursor, Source source, int i, Vector order, floating like) noexcept nogil:
    if source == ELEMENTS:
        return load_whole(cursor.data + i * VECTOR_BYTES)
    if source == ONE_ELEMENT:
        return vector_repeat((<const floating*>(cursor.data + i * cursor.step))[0])
    return vector_permute(load_part(cursor.data + i * cursor.step, cursor.piece), order)


cdef inline void combine_vectors(
    Operator operator, floating like, Cursor x, Source of_x, Cursor y, Source of_y, int step, int64_t count, char* out
) noexcept nogil:
    """The sources are constants, and so is the `step`, in vectors."""
    cdef Vector a, b, order = order_of(x if of_x == PIECE else y)
    cdef int i
    while count > 0:
        for i in range(step):
            a, b = vector_at(&x, of_x, i, order, like), vector_at(&y, of_y, i, order, like)
            if floating is float:
                (<Floats*>out)[i] = operated(operator, (<Floats*>&a)[0], (<Floats*>&b)[0])
            else:
                (<Doubles*>out)[i] = operated(operator, (<Doubles*>&a)[0], (<Doubles*>&b)[0])
        advance(&x, step)
        advance(&y, step)
        count, out = count - step, out + step * VECTOR_BYTES


cdef inline void combine_in_steps(
    Operator operator, floating like, const Cursor* both, int step, int64_t count, char* out
) noexcept nogil:
    if both[0].source == ONE_ELEMENT:
        combine_vectors(operator, like, both[0], ONE_ELEMENT, both[1], ELEMENTS, step, count, out)
    elif both[1].source == ONE_ELEMENT:
        combine_vectors(operator, like, both[0], ELEMENTS, both[1], ONE_ELEMENT, step, count, out)
    elif both[0].source == PIECE:
        combine_vectors(operator, like, both[0], PIECE, both[1], ELEMENTS, step, count, out)
    elif both[1].source == PIECE:
        combine_vectors(operator, like, both[0], ELEMENTS, both[1], PIECE, step, count, out)
    else:
        combine_vectors(operator, like, both[0], ELEMENTS, both[1], ELEMENTS, step, count, out)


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
    if both[0].source != ELEMENTS and both[1].source != ELEMENTS:
        return False
    if output.dtype == FLOAT32:
        combine_by_operator[float](operator, 0, both, size // VECTOR_BYTES, out)
    else:
        combine_by_operator[double](operator, 0, both, size // VECTOR_BYTES, out)
    return True
