# Float arithmetic that broadcasts a narrow operand within a register, rather than into a tile: the short rows in
# `points[:, None] - centres`, or the column in `scores - peaks[:, None]`.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT32, FLOAT64, VECTOR_BYTES, Call, Tensor
from kernels.math.elementwise cimport plan_of
from numerics.broadcast cimport Broadcast, quotient, read_cycle, trailing_zeros
from numerics.vectors cimport (
    Vector, load_part, load_vector, store_vector, vector_add, vector_multiply, vector_permute, vector_subtract
)

cdef enum Operator:
    PLUS
    MINUS
    TIMES

# The operand as vectors. Each spreads the next `size` bytes across its lanes, and serves `uses` times in a row.
cdef struct Pieces:
    const char* data
    int size
    int64_t uses
    int32_t order[16]  # For each 32-bit word of a vector, the word of the piece that it takes.


cdef inline bint cut_pieces(Pieces* pieces, Broadcast* layout, const Tensor* source, int64_t total) noexcept nogil:
    """False unless the broadcast falls into whole vectors."""
    cdef int64_t run_bytes = layout.width * source.itemsize, served_bytes
    cdef int word, words = source.itemsize // 4, shift = 4
    if (layout.width * layout.runs if layout.repeats else layout.span) != total:
        return False
    if layout.repeats and run_bytes >= VECTOR_BYTES:
        pieces.size, served_bytes = source.itemsize, run_bytes
    elif run_bytes > VECTOR_BYTES or run_bytes & (run_bytes - 1):
        return False
    elif layout.repeats:
        shift = trailing_zeros(run_bytes // 4)
        pieces.size, served_bytes = (VECTOR_BYTES // 4 >> shift) * source.itemsize, VECTOR_BYTES
    else:
        pieces.size, served_bytes, words = run_bytes, run_bytes * layout.runs, run_bytes // 4
    for word in range(16):
        pieces.order[word] = (word >> shift) * words + (word & (words - 1))
    pieces.data, pieces.uses = source.data, served_bytes // VECTOR_BYTES
    return served_bytes % VECTOR_BYTES == 0


cdef inline void combine_pieces(
    Operator operator, bint pieces_lead, floating like, const Pieces* pieces, const char* other, int64_t start,
    int64_t count, char* out,
) noexcept nogil:
    """`start` and `count` are in vectors."""
    cdef int64_t i, uses = pieces.uses, first = quotient(start, uses)
    cdef int64_t uses_left = uses - (start - first * uses)
    cdef int size = pieces.size
    cdef const char* data = pieces.data + first * size
    cdef Vector order = load_vector(pieces.order, VECTOR_BYTES), values
    cdef Vector piece = vector_permute(load_part(data, size), order)
    for i in range(count):
        if uses_left == 0:
            data, uses_left = data + size, uses
            piece = vector_permute(load_part(data, size), order)
        uses_left -= 1
        values = load_vector(other + i * VECTOR_BYTES, VECTOR_BYTES)
        if operator == PLUS:
            values = vector_add(piece, values, like)
        elif operator == TIMES:
            values = vector_multiply(piece, values, like)
        elif pieces_lead:
            values = vector_subtract(piece, values, like)
        else:
            values = vector_subtract(values, piece, like)
        store_vector(out + i * VECTOR_BYTES, VECTOR_BYTES, values)


cdef inline bint combine_narrow(Operator operator, Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    """Fills the range if it can. The other operand must be whole, or a cycle."""
    cdef const Tensor* output = call.outputs[0]
    cdef Broadcast* layouts = plan_of(call).layouts
    cdef int64_t first = start * output.itemsize, size = count * output.itemsize
    cdef const char* other
    cdef Pieces pieces
    cdef int port
    if output.dtype not in (FLOAT32, FLOAT64) or plan_of(call).scalars or (first | size) % VECTOR_BYTES:
        return False
    for port in range(2):
        if call.inputs[port].size in (1, output.size) or layouts[port].cycle != NULL:
            continue
        if not cut_pieces(&pieces, layouts + port, call.inputs[port], output.size):
            return False
        if call.inputs[1 - port].size == output.size:
            other = call.inputs[1 - port].data + first
        elif layouts[1 - port].cycle != NULL:
            other = read_cycle(layouts + 1 - port, output.itemsize, start)
        else:
            return False
        start, count = first // VECTOR_BYTES, size // VECTOR_BYTES
        if output.dtype == FLOAT32:
            combine_pieces[float](operator, port == 0, 0, &pieces, other, start, count, out)
        else:
            combine_pieces[double](operator, port == 0, 0, &pieces, other, start, count, out)
        return True
    return False
