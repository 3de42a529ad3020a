# Fisher and Yates's shuffle. The swaps form one chain, so the work is to keep memory from stalling it.

from libc.math cimport floor
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy

from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport prefetch
from numerics.items cimport Item1, Item2, Item4, Item8, Item16, is_item_size, item_t
from abi.kernel cimport TILE, Call, Stream, kernel, parallel_for, scratch
from numerics.philox cimport fill_words, given_stream

cdef enum:
    AHEAD = 64  # Swaps between asking for an item and using it.

cdef struct Rows:
    const char* source
    char* target
    Item8* order
    int64_t width


cdef void draw_distances(const Stream* stream, int64_t start, int count, int64_t length, uint32_t* out) noexcept nogil:
    """How far ahead each item's partner is: word % (items left), in float64, where it is exact and vectorises."""
    cdef double word, left
    cdef int i
    fill_words(stream, start, count, out)
    for i in range(count):
        word, left = out[i], <double>(length - start) - <double>i
        out[i] = <uint32_t>(word - floor(word / left) * left)


cdef void shuffle_items(const Stream* stream, item_t* items, int64_t length) noexcept nogil:
    cdef uint32_t distances[TILE + AHEAD]
    cdef int64_t start = 0, count, known, i
    cdef item_t* here
    while start < length:
        count, known = min(length - start, <int64_t>TILE), min(length - start, <int64_t>(TILE + AHEAD))
        draw_distances(stream, start, known, length, distances)
        for i in range(count):
            here = items + start + i
            if i + AHEAD < known:
                prefetch(here + AHEAD + distances[i + AHEAD])
            here[0], here[distances[i]] = here[distances[i]], here[0]
        start += count


cdef void copy_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Rows rows = (<Rows*>context)[0]
    cdef int64_t i
    for i in range(start, stop):
        prefetch(rows.source + rows.order[min(i + AHEAD // 4, stop - 1)] * rows.width)
        memcpy(rows.target + i * rows.width, rows.source + rows.order[i] * rows.width, rows.width)


cdef void shuffle_rows(Call* call, const Stream* stream, int64_t length, int64_t width) noexcept nogil:
    """Rows too wide to swap cheaply move once, after their numbers are shuffled."""
    cdef Rows rows = Rows(call.inputs[0].data, call.outputs[0].data, <Item8*>scratch(call, length, 8), width)
    cdef int64_t i
    if rows.order == NULL:
        return
    for i in range(length):
        rows.order[i] = i
    shuffle_items(stream, rows.order, length)
    parallel_for(call, copy_rows, &rows, length, MOVE_GRAIN // width + 1)


cdef void shuffle(Call* call) noexcept nogil:
    cdef int64_t size = call.outputs[0].size * call.outputs[0].itemsize
    if size == 0:
        return
    cdef int64_t length = call.outputs[0].shape[0] if call.outputs[0].rank > 0 else 1, width = size // length
    cdef Stream stream = given_stream(call)
    cdef char* out = call.outputs[0].data
    if not is_item_size(width):
        shuffle_rows(call, &stream, length, width)
        return
    memcpy(out, call.inputs[0].data, size)
    if width == 1:
        shuffle_items(&stream, <Item1*>out, length)
    elif width == 2:
        shuffle_items(&stream, <Item2*>out, length)
    elif width == 4:
        shuffle_items(&stream, <Item4*>out, length)
    elif width == 8:
        shuffle_items(&stream, <Item8*>out, length)
    else:
        shuffle_items(&stream, <Item16*>out, length)


KERNELS = {"StatelessShuffle": kernel(shuffle)}
