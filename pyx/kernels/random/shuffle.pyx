# Fisher and Yates's shuffle. The swaps form one chain, so the work is to keep memory from stalling it.

from libc.math cimport floor
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport TILE, Call, Stream, Tensor, attr, find_attr, integer_at, kernel, parallel_for, scratch
from kernels.random.distinct cimport Slot, pick_by_hashing, slot_bits
from numerics.axes cimport ceil_divide
from numerics.exponential cimport bits_of_double
from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport prefetch, product
from numerics.items cimport Item1, Item16, Item2, Item4, Item8, is_item_size, item_t
from numerics.philox cimport REDRAW_KEY_STEP, advanced, fill_words, first_block, given_stream, seeded

cdef enum:
    AHEAD = 64  # Swaps between asking for an item and using it.
    CACHED_BYTES = 1 << 19  # Items within this many need no asking for.
    GRAIN = 16 * TILE
    SPARSE = 16  # Hashing is quicker than a table of all items, for no more than one in this many.

# Items in the shape [outer, length, inner] are shuffled along the middle axis. In memory order, each is swapped with
# one at or after it on that axis, and takes the stream's word at its own position.
cdef struct Swaps:
    Stream stream
    bint is_unbiased
    int64_t length
    int64_t inner

cdef struct Shuffle:
    Swaps swaps
    int64_t first_position
    const char* source
    char* target
    int64_t itemsize

cdef struct Rows:
    const char* source
    char* target
    Item8* order
    int64_t width


cdef uint64_t redraw_distance(const Swaps* swaps, int64_t position) noexcept nogil:
    """From 64 bits, as more than 2**32 items may be left. Each attempt takes block `position` under the next key."""
    cdef Stream rest = advanced(&swaps.stream, position)
    cdef uint64_t left = swaps.length - position // swaps.inner % swaps.length
    cdef uint64_t block[2]
    while True:
        rest.key += REDRAW_KEY_STEP
        first_block(&rest, <uint32_t*>block)
        if block[0] - block[0] % left <= -left:
            return block[0] % left


cdef void draw_distances(const Swaps* swaps, int64_t start, int count, int64_t* out) noexcept nogil:
    """How far ahead each item's partner is: word % (items left), in float64, where it is exact and vectorises.

    A word in the last, partial run of remainders would favour the near items. Its distance is first marked negative.
    """
    cdef uint32_t words[TILE + AHEAD]
    cdef double word, left, multiple, unit = 2.0 ** 52, limit = 2.0 ** 32 if swaps.is_unbiased else 2.0 ** 64
    cdef double place, length = swaps.length, per_length = 1 / length, per_inner = 1 / <double>swaps.inner
    cdef double middle = start % (swaps.length * swaps.inner) + 0.5  # The half keeps rounding from crossing an integer.
    cdef bint is_one_run = swaps.inner == 1 and middle + count < length + 1
    cdef int64_t signs = 0
    cdef int i
    fill_words(&swaps.stream, start, count, words)
    for i in range(count):
        place = middle - 0.5 + i
        if not is_one_run:
            place = floor((middle + i) * per_inner)
            place -= floor((place + 0.5) * per_length) * length
        word, left = words[i], length - place
        multiple = floor(word / left) * left
        # Integers by way of their bits, as only AVX-512 can convert to int64. Past the limit, the sign is set.
        out[i] = bits_of_double(word - multiple + unit) - bits_of_double(unit)
        out[i] |= bits_of_double(limit - left - multiple) & 1ULL << 63
        signs |= out[i]
    for i in range(count if signs < 0 else 0):
        if out[i] < 0:
            out[i] = redraw_distance(swaps, start + i)


cdef inline void swap(item_t* item, int64_t distance) noexcept nogil:
    item[0], item[distance] = item[distance], item[0]


cdef void shuffle_items(const Swaps* swaps, int64_t start, int64_t stop, item_t* items) noexcept nogil:
    """Makes the swaps at these positions. `items` points to the one at `start`."""
    cdef int64_t distances[TILE + AHEAD]
    cdef int64_t count, known, i, inner = swaps.inner
    cdef int64_t ahead = AHEAD if swaps.length * inner > CACHED_BYTES // <int64_t>sizeof(item_t) else 0, fetching
    while start < stop:
        count, known = min(stop - start, <int64_t>TILE), min(stop - start, TILE + ahead)
        draw_distances(swaps, start, known, distances)
        for i in range(known if inner > 1 else 0):
            distances[i] *= inner
        fetching = max(known - AHEAD, 0) if ahead else 0
        for i in range(fetching):
            prefetch(items + i + AHEAD + distances[i + AHEAD])
            swap(items + i, distances[i])
        for i in range(fetching, count):
            swap(items + i, distances[i])
        start, items = start + count, items + count


cdef void shuffle_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Shuffle* job = <const Shuffle*>context
    cdef char* out = job.target + start * job.itemsize
    memcpy(out, job.source + start * job.itemsize, (stop - start) * job.itemsize)
    start, stop = job.first_position + start, job.first_position + stop
    if job.itemsize == 1:
        shuffle_items(&job.swaps, start, stop, <Item1*>out)
    elif job.itemsize == 2:
        shuffle_items(&job.swaps, start, stop, <Item2*>out)
    elif job.itemsize == 4:
        shuffle_items(&job.swaps, start, stop, <Item4*>out)
    elif job.itemsize == 8:
        shuffle_items(&job.swaps, start, stop, <Item8*>out)
    else:
        shuffle_items(&job.swaps, start, stop, <Item16*>out)


cdef void shuffle_numbers(const Swaps* swaps, int64_t count, Item8* numbers) noexcept nogil:
    """The first `count` of them become those of a shuffle of all."""
    cdef int64_t i
    for i in range(swaps.length):
        numbers[i] = i
    shuffle_items(swaps, 0, count, numbers)


cdef void copy_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Rows rows = (<Rows*>context)[0]
    cdef int64_t i
    for i in range(start, stop):
        prefetch(rows.source + rows.order[min(i + AHEAD // 4, stop - 1)] * rows.width)
        memcpy(rows.target + i * rows.width, rows.source + rows.order[i] * rows.width, rows.width)


cdef void shuffle_rows(Call* call, const Swaps* swaps, int64_t width) noexcept nogil:
    """Rows too wide to swap cheaply move once, after their numbers are shuffled."""
    cdef Rows rows = Rows(call.inputs[0].data, call.outputs[0].data, <Item8*>scratch(call, swaps.length, 8), width)
    if rows.order != NULL:
        shuffle_numbers(swaps, swaps.length, rows.order)
        parallel_for(call, copy_rows, &rows, swaps.length, MOVE_GRAIN // width + 1)


cdef void shuffle_first_axis(Call* call, Stream stream) noexcept nogil:
    cdef const Tensor* y = call.outputs[0]
    cdef Shuffle job
    if y.size == 0:
        return
    job.swaps.stream, job.swaps.is_unbiased = stream, attr(call, "unbiased", True)
    job.swaps.length, job.swaps.inner = y.shape[0] if y.rank > 0 else 1, 1
    job.source, job.target, job.first_position = call.inputs[0].data, y.data, 0
    job.itemsize = y.size // job.swaps.length * y.itemsize
    if is_item_size(job.itemsize):
        shuffle_task(&job, 0, job.swaps.length, 0)
    else:
        shuffle_rows(call, &job.swaps, job.itemsize)


cdef void stateless_shuffle(Call* call) noexcept nogil:
    shuffle_first_axis(call, given_stream(call))


cdef void next_shuffle(Call* call) noexcept nogil:
    cdef const Tensor* y = call.outputs[0]
    shuffle_first_axis(call, call.stream[0])
    if y.size > 1:
        call.stream[0] = advanced(call.stream, ceil_divide(y.shape[0] - 1, 4))  # A word for each swap.


cdef void permuted(Call* call) noexcept nogil:
    cdef const Tensor* y = call.outputs[0]
    cdef int64_t axis = attr(call, "axis", 0)
    cdef Shuffle job
    if y.size == 0:
        return
    job.swaps.stream, job.swaps.is_unbiased = seeded(call.inputs[1], 0), True
    job.swaps.length, job.swaps.inner, job.first_position = y.size, 1, 0
    job.source, job.target, job.itemsize = call.inputs[0].data, y.data, y.itemsize
    if find_attr(call, "axis") != NULL:
        axis += y.rank if axis < 0 else 0
        job.swaps.length, job.swaps.inner = y.shape[axis], product(y.shape + axis + 1, y.rank - axis - 1)
        job.first_position = call.first_row * (y.size // y.shape[0])
    cdef int64_t slab = job.swaps.length * job.swaps.inner
    parallel_for(call, shuffle_task, &job, y.size, slab * ceil_divide(GRAIN, slab))


cdef void distinct_integers(Call* call) noexcept nogil:
    cdef int64_t i, count = call.outputs[0].size
    cdef int64_t* out = <int64_t*>call.outputs[0].data
    cdef void* table
    cdef Swaps swaps
    if count == 0:
        return
    swaps.stream, swaps.is_unbiased = seeded(call.inputs[2], 0), True
    swaps.length, swaps.inner = max(integer_at(call.inputs[0], 0), count), 1
    if swaps.length == count:
        shuffle_numbers(&swaps, count, <Item8*>out)
    elif swaps.length // SPARSE < count:
        table = scratch(call, swaps.length, sizeof(int64_t))
        if table != NULL:
            shuffle_numbers(&swaps, count, <Item8*>table)
            memcpy(out, table, count * sizeof(int64_t))
    else:
        table = scratch(call, 1LL << slot_bits(count), sizeof(Slot))
        if table != NULL:
            for i in range(ceil_divide(count, TILE)):
                draw_distances(&swaps, i * TILE, min(TILE, count - i * TILE), out + i * TILE)
            pick_by_hashing(out, count, <Slot*>table)


KERNELS = {
    "RandomShuffle": kernel(next_shuffle),
    "StatelessShuffle": kernel(stateless_shuffle),
    "Permuted": kernel(permuted),
    "DistinctIntegers": kernel(distinct_integers),
}
