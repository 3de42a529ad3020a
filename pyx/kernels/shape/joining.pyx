# Joining tensors along an axis, and splitting one. Either way, each row of the whole is a row of each part in turn.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.axes cimport axis_at
from numerics.filling cimport MOVE_GRAIN
from numerics.items cimport copy_runs
from abi.kernel cimport COMPLEX64, Call, Tensor, attr, kernel, parallel_for

cdef enum:
    BAND_BYTES = 1 << 13  # Of joined rows that stay in the L1 cache while each part moves its columns.
    MOST_INTERLEAVED = 4

ctypedef fused word:
    uint32_t
    uint64_t

cdef struct Join:
    char* whole
    Tensor** parts
    int count
    bint splits
    int64_t rows
    int64_t width  # In bytes.
    int word_size  # If a few parts each have one word in a row; else 0.


cdef void move_bytes(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Bytes [start, stop) of the whole, for long rows."""
    cdef const Join* join = <const Join*>context
    cdef int64_t row, edge, width, low, high
    cdef char* part
    cdef int i
    for row in range(start // join.width, (stop - 1) // join.width + 1):
        edge = row * join.width
        for i in range(join.count):
            width = join.parts[i].size // join.rows * join.parts[i].itemsize
            low, high = max(edge, start), min(edge + width, stop)
            if low < high:
                part = join.parts[i].data + row * width + low - edge
                memcpy(part if join.splits else join.whole + low, join.whole + low if join.splits else part, high - low)
            edge += width


cdef inline void interleave(const Join* join, word* whole, int count, int64_t start, int64_t stop) noexcept nogil:
    """Inlined with a constant `count`, both loops vectorise."""
    cdef word* parts[MOST_INTERLEAVED]
    cdef int64_t row
    cdef int i
    for i in range(count):
        parts[i] = <word*>join.parts[i].data
    if join.splits:
        for row in range(start, stop):
            for i in range(count):
                parts[i][row] = whole[row * count + i]
    else:
        for row in range(start, stop):
            for i in range(count):
                whole[row * count + i] = parts[i][row]


cdef void move_words(const Join* join, word* whole, int64_t start, int64_t stop) noexcept nogil:
    if join.count == 2:
        interleave(join, whole, 2, start, stop)
    elif join.count == 3:
        interleave(join, whole, 3, start, stop)
    else:
        interleave(join, whole, 4, start, stop)


cdef void move_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Rows [start, stop) of the whole, for short rows."""
    cdef const Join* join = <const Join*>context
    cdef int64_t count, width
    cdef char* whole
    cdef int i
    if join.word_size == 4:
        move_words(join, <uint32_t*>join.whole, start, stop)
    elif join.word_size == 8:
        move_words(join, <uint64_t*>join.whole, start, stop)
    while start < stop and not join.word_size:
        count, whole = min(stop - start, BAND_BYTES // join.width), join.whole + start * join.width
        for i in range(join.count):
            width = join.parts[i].size // join.rows * join.parts[i].itemsize
            if join.splits:
                copy_runs(whole, join.width, join.parts[i].data + start * width, width, count, width)
            else:
                copy_runs(join.parts[i].data + start * width, width, whole, join.width, count, width)
            whole += width
        start += count


cdef void move(Call* call, const Tensor* whole, int axis, Tensor** parts, int count) noexcept nogil:
    cdef Join join = Join(whole.data, parts, count, parts == call.outputs, 1, whole.itemsize, 0)
    cdef int i
    if whole.size == 0:
        return
    for i in range(whole.rank):
        if i < axis:
            join.rows *= whole.shape[i]
        else:
            join.width *= whole.shape[i]
    if 2 <= count <= MOST_INTERLEAVED and whole.itemsize in (4, 8) and whole.dtype != COMPLEX64:  # Aligned to 4.
        join.word_size = whole.itemsize
        for i in range(count):
            join.word_size *= parts[i].size == join.rows
    if join.width <= BAND_BYTES:
        parallel_for(call, move_rows, &join, join.rows, MOVE_GRAIN // join.width)
    else:
        parallel_for(call, move_bytes, &join, whole.size * whole.itemsize, MOVE_GRAIN)


cdef inline int axis_attr(const Call* call, const Tensor* whole) noexcept nogil:
    return (attr(call, "axis", 0) + whole.rank) % whole.rank


cdef void concatenate(Call* call) noexcept nogil:
    cdef int count = call.input_count - 1
    move(call, call.outputs[0], axis_at(call.outputs[0], call.inputs[count], 0), call.inputs, count)


cdef void pack(Call* call) noexcept nogil:
    move(call, call.outputs[0], axis_attr(call, call.outputs[0]), call.inputs, call.input_count)


cdef void split(Call* call) noexcept nogil:
    move(call, call.inputs[1], axis_at(call.inputs[1], call.inputs[0], 0), call.outputs, attr(call, "num_split", 0))


cdef void unpack(Call* call) noexcept nogil:
    move(call, call.inputs[0], axis_attr(call, call.inputs[0]), call.outputs, attr(call, "num", 0))


KERNELS = {"ConcatV2": kernel(concatenate), "Pack": kernel(pack), "Split": kernel(split), "Unpack": kernel(unpack)}
