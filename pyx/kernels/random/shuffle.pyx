# Fisher and Yates's shuffle. The swaps form one chain, so the work is to keep memory from stalling it.

from libc.math cimport floor
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.exponential cimport bits_of_double
from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport prefetch
from numerics.items cimport Item1, Item2, Item4, Item8, Item16, is_item_size, item_t
from abi.kernel cimport TILE, Call, Stream, attr, kernel, parallel_for, scratch
from numerics.philox cimport REDRAW_KEY_STEP, advanced, fill_words, first_block, given_stream

cdef enum:
    AHEAD = 64  # Swaps between asking for an item and using it.

cdef struct Swaps:
    Stream stream
    bint is_unbiased

cdef struct Rows:
    const char* source
    char* target
    Item8* order
    int64_t width


cdef uint64_t redraw_distance(const Stream* stream, int64_t swap, uint64_t left) noexcept nogil:
    """From 64 bits, as more than 2**32 items may be left. Each attempt takes the swap's block under the next key."""
    cdef Stream rest = advanced(stream, swap)
    cdef uint64_t block[2]
    while True:
        rest.key += REDRAW_KEY_STEP
        first_block(&rest, <uint32_t*>block)
        if block[0] - block[0] % left <= -left:
            return block[0] % left


cdef void draw_distances(const Swaps* swaps, int64_t start, int count, int64_t length, int64_t* out) noexcept nogil:
    """How far ahead each item's partner is: word % (items left), in float64, where it is exact and vectorises.

    A word in the last, partial run of remainders would favour the near items. Its distance is first marked negative.
    """
    cdef uint32_t words[TILE + AHEAD]
    cdef double word, left, multiple, unit = 2.0 ** 52, limit = 2.0 ** 32 if swaps.is_unbiased else 2.0 ** 64
    cdef int64_t signs = 0
    cdef int i
    fill_words(&swaps.stream, start, count, words)
    for i in range(count):
        word, left = words[i], <double>(length - start) - <double>i
        multiple = floor(word / left) * left
        # Integers by way of their bits, as only AVX-512 can convert to int64. Past the limit, the sign is set.
        out[i] = bits_of_double(word - multiple + unit) - bits_of_double(unit)
        out[i] |= bits_of_double(limit - left - multiple) & 1ULL << 63
        signs |= out[i]
    for i in range(count if signs < 0 else 0):
        if out[i] < 0:
            out[i] = redraw_distance(&swaps.stream, start + i, length - start - i)


cdef void shuffle_items(const Swaps* swaps, item_t* items, int64_t length) noexcept nogil:
    cdef int64_t distances[TILE + AHEAD]
    cdef int64_t start = 0, count, known, i
    cdef item_t* here
    while start < length:
        count, known = min(length - start, <int64_t>TILE), min(length - start, <int64_t>(TILE + AHEAD))
        draw_distances(swaps, start, known, length, distances)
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


cdef void shuffle_rows(Call* call, const Swaps* swaps, int64_t length, int64_t width) noexcept nogil:
    """Rows too wide to swap cheaply move once, after their numbers are shuffled."""
    cdef Rows rows = Rows(call.inputs[0].data, call.outputs[0].data, <Item8*>scratch(call, length, 8), width)
    cdef int64_t i
    if rows.order == NULL:
        return
    for i in range(length):
        rows.order[i] = i
    shuffle_items(swaps, rows.order, length)
    parallel_for(call, copy_rows, &rows, length, MOVE_GRAIN // width + 1)


cdef void shuffle(Call* call) noexcept nogil:
    cdef int64_t size = call.outputs[0].size * call.outputs[0].itemsize
    if size == 0:
        return
    cdef int64_t length = call.outputs[0].shape[0] if call.outputs[0].rank > 0 else 1, width = size // length
    cdef Swaps swaps
    swaps.stream, swaps.is_unbiased = given_stream(call), attr(call, "unbiased", True)
    cdef char* out = call.outputs[0].data
    if not is_item_size(width):
        shuffle_rows(call, &swaps, length, width)
        return
    memcpy(out, call.inputs[0].data, size)
    if width == 1:
        shuffle_items(&swaps, <Item1*>out, length)
    elif width == 2:
        shuffle_items(&swaps, <Item2*>out, length)
    elif width == 4:
        shuffle_items(&swaps, <Item4*>out, length)
    elif width == 8:
        shuffle_items(&swaps, <Item8*>out, length)
    else:
        shuffle_items(&swaps, <Item16*>out, length)


KERNELS = {"StatelessShuffle": kernel(shuffle)}
