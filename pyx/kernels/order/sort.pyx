# Sort and ArgSort, along the middle axis of [outer, length, inner].
#
# ArgSort sorts 64-bit words that hold a key above its position, so that ties keep their order. A key that is too wide
# for that loses its low bits, and the words that then tie are sorted again by those.

from libc.stdint cimport INT32_MIN, INT64_MAX, INT64_MIN, int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport FLOAT64, INT64, TILE, Call, Tensor, attr, kernel, materialize, parallel_for, scratch
from kernels.order.lines cimport (
    KEYS_PER_THREAD, Lines, SortLoop, Unit, numpy_sort, plan_lines, read_lines, unit_at
)
from kernels.reduction.layout cimport Derived, derive
from numerics.axes cimport Layout, around, ceil_divide, too_few_rows
from numerics.ordering cimport ASCENDING, BY_VALUE, float_key, highest_key, integer_mask, ordinal, read_keys, write_keys
from numerics.packing cimport bit_length, mark_at_least, pack
from numerics.selection cimport count_at_least, maximum_of, minimum_of
from numerics.widening cimport needs_64_bits

cdef SortLoop sort_int32 = numpy_sort(4), sort_int64 = numpy_sort(8)

cdef enum:
    LONG_ROW = 65536  # From here, threads share a row: each sorts one range of its values.
    MOST_PARTS = 8  # Each part scans the whole row, so more would gain little.

cdef struct Sorting:
    const Tensor* source
    const Tensor* target
    Lines lines
    bint flip  # Descending order sorts the keys' complements.
    char* keys  # Each worker's, or the shared row's.
    # A shared row's part i has the keys from bounds[i] to below the next bound, and lies from ends[i] to ends[i + 1].
    int parts
    int64_t start
    int64_t bounds[MOST_PARTS]
    int64_t ends[MOST_PARTS + 1]

# How ArgSort makes a word from a key and its position.
cdef struct Packing:
    const Tensor* source
    const Tensor* target
    Layout layout
    int64_t flip  # All ones for descending order.
    int64_t lowest  # Of the flipped keys.
    int position_bits
    int lost_bits
    int64_t* ties  # Room for a line, for each worker.


cdef inline void flip_keys(const Sorting* job, ordinal* keys, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count if job.flip else 0):
        keys[i] = ~keys[i]


cdef inline void sort_keys(const Sorting* job, ordinal* keys, int64_t rows, int64_t length) noexcept nogil:
    """Sorts each row of flipped keys, and flips them back."""
    cdef SortLoop loop = sort_int32 if sizeof(ordinal) == 4 else sort_int64
    cdef int64_t row
    for row in range(rows if length > 1 else 0):
        loop(keys + row * length, length, NULL)
    flip_keys(job, keys, rows * length)


cdef void load(const Sorting* job, int64_t start, int64_t count, ordinal* keys) noexcept nogil:
    read_keys(job.source, start, count, ASCENDING, keys)
    flip_keys(job, keys, count)


cdef void store(const Sorting* job, int64_t start, int64_t count, const ordinal* keys) noexcept nogil:
    write_keys(job.target, start, count, ASCENDING, keys)


cdef void sort_unit(const Sorting* job, Unit unit, ordinal* keys) noexcept nogil:
    cdef int64_t i, row, length = job.lines.layout.length, inner = job.lines.layout.inner
    cdef ordinal[TILE] tile
    if job.keys == NULL:
        keys = <ordinal*>job.target.data + unit.start
    read_lines(job.source, job.lines.layout, unit, keys)
    flip_keys(job, keys, unit.count * length)
    sort_keys(job, keys, unit.count, length)
    if inner == 1:
        store(job, unit.start, unit.count * length, keys)
        return
    for row in range(length):
        for i in range(unit.count):
            tile[i] = keys[i * length + row]
        store(job, unit.start + row * inner, unit.count, &tile[0])


cdef void units_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef int64_t index, offset = worker * job.lines.together * job.lines.layout.length if job.keys != NULL else 0
    for index in range(first, last):
        if needs_64_bits(job.source.dtype):
            sort_unit(job, unit_at(&job.lines, index), <int64_t*>job.keys + offset)
        else:
            sort_unit(job, unit_at(&job.lines, index), <int32_t*>job.keys + offset)


cdef inline int64_t keep_part(const Sorting* job, int64_t part, ordinal* keys, int64_t count) noexcept nogil:
    cdef int64_t first, kept = 0
    cdef uint64_t marks
    for first in range(0, count, 64):
        marks = mark_at_least(keys + first, count - first, <ordinal>job.bounds[part])
        if part + 1 < job.parts:
            marks &= ~mark_at_least(keys + first, count - first, <ordinal>job.bounds[part + 1])
        kept += pack(marks, keys + first, count - first, keys + kept)
    return kept


cdef void sort_part(const Sorting* job, int64_t part, ordinal* tile) noexcept nogil:
    cdef int64_t i, step, done = 0, found = 0, at = job.ends[part], count = job.ends[part + 1] - at
    cdef ordinal* keys = <ordinal*>job.target.data + job.start + at if job.keys == NULL else <ordinal*>job.keys + at
    while found < count and done < job.lines.layout.length:
        step = min(job.lines.layout.length - done, <int64_t>TILE)
        load(job, job.start + done, step, tile)
        done += step
        step = min(keep_part(job, part, tile, step), count - found)
        memcpy(keys + found, tile, step * sizeof(ordinal))
        found += step
    for i in range(found, count):  # Only if another thread changed the input since it was counted.
        keys[i] = <ordinal>job.bounds[part]
    sort_keys(job, keys, 1, count)
    store(job, job.start + at, count, keys)


cdef void parts_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef int64_t[TILE] tile
    cdef int64_t part
    for part in range(first, last):
        if needs_64_bits(job.source.dtype):
            sort_part(job, part, &tile[0])
        else:
            sort_part(job, part, <int32_t*>tile)


cdef void split_row(Sorting* job, ordinal* tile) noexcept nogil:
    """Takes the bounds from a sample, and counts the keys between them."""
    cdef int64_t i, part, step, length = job.lines.layout.length, stride = length // TILE
    for i in range(TILE):
        load(job, job.start + i * stride + i * 7919 % stride, 1, tile + i)  # Jittered, in case the row has a period.
    sort_keys(job, tile, 1, TILE)
    flip_keys(job, tile, TILE)
    for part in range(job.parts):
        job.bounds[part], job.ends[part + 1] = tile[part * TILE // job.parts], length
    job.bounds[0], job.ends[0] = ~highest_key(tile[0]), 0
    for i in range(ceil_divide(length, TILE)):
        step = min(length - i * TILE, <int64_t>TILE)
        load(job, job.start + i * TILE, step, tile)
        for part in range(1, job.parts):
            job.ends[part] -= count_at_least(tile, step, <ordinal>job.bounds[part])


cdef void share_rows(Call* call, Sorting* job) noexcept nogil:
    cdef int64_t[TILE] tile
    cdef int64_t row
    job.parts = min(call.workers, <int>MOST_PARTS)
    for row in range(job.lines.layout.outer):
        job.start = row * job.lines.layout.length
        if needs_64_bits(job.source.dtype):
            split_row(job, &tile[0])
        else:
            split_row(job, <int32_t*>tile)
        parallel_for(call, parts_task, job, job.parts, 1)


cdef inline bint shares_rows(const Call* call, Layout layout) noexcept nogil:
    return layout.inner == 1 and layout.length >= LONG_ROW and too_few_rows(call, layout.outer)


cdef bint sort_lines(Call* call, const Tensor* source, Layout layout, bint flip) noexcept nogil:
    """Into the call's output. Returns False if memory ran out."""
    cdef int key_size = 8 if needs_64_bits(source.dtype) else 4
    cdef bint shared = shares_rows(call, layout)
    cdef Sorting job
    job.source, job.target, job.flip, job.keys = source, call.outputs[0], flip, NULL
    job.lines = plan_lines(call, layout)
    if layout.inner > 1 or source.itemsize != key_size:  # Otherwise the keys are sorted in the output's memory.
        job.keys = <char*>scratch(
            call, job.lines.together * layout.length, key_size * (1 if shared or job.lines.units == 1 else call.workers)
        )
        if job.keys == NULL:
            return False
    if shared:
        share_rows(call, &job)
    else:
        parallel_for(call, units_task, &job, job.lines.units, job.lines.grain)
    return True


cdef void run_sort(Call* call) noexcept nogil:
    cdef Tensor* source = call.inputs[0]
    cdef Layout layout = around(source, call.inputs[1], source.rank - 1)
    if source.size and (not shares_rows(call, layout) or materialize(call, source)):
        sort_lines(call, source, layout, attr(call, "direction", 0))


cdef void read_flipped(const Packing* packing, int64_t start, int64_t count, int64_t* keys) noexcept nogil:
    cdef int32_t[TILE] short_keys
    cdef int64_t i, flip = packing.flip
    if needs_64_bits(packing.source.dtype):
        read_keys(packing.source, start, count, BY_VALUE, keys)
        for i in range(count):
            keys[i] ^= flip
    else:
        read_keys(packing.source, start, count, BY_VALUE, &short_keys[0])
        for i in range(count):
            keys[i] = short_keys[i] ^ flip


cdef inline int64_t word_of(uint64_t rank, int position_bits, int64_t position) noexcept nogil:
    return (rank << position_bits | position) ^ INT64_MIN


cdef const char* fill_words(Call* producer, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef Packing packing = (<const Packing*>(<Derived*>producer).context)[0]
    cdef int64_t* words = <int64_t*>out
    cdef int64_t i, step, done = 0, length = packing.layout.length, inner = packing.layout.inner
    cdef int64_t position = start // inner % length, column = start % inner
    read_flipped(&packing, start, count, words)
    for i in range(count):
        words[i] = word_of(<uint64_t>(words[i] - packing.lowest) >> packing.lost_bits, packing.position_bits, 0)
    while done < count:
        step = min(count - done, length - position if inner == 1 else inner - column)
        for i in range(step):
            words[done + i] |= position + (i if inner == 1 else 0)
        position = 0 if inner == 1 or position + 1 == length else position + 1
        done, column = done + step, 0
    return out


cdef void sort_ties(const Packing* packing, int64_t start, int64_t* words, int64_t count, int64_t* ties) noexcept nogil:
    """Sorts words of the line at `start` by their keys' lost bits. Only 64-bit dtypes lose any."""
    cdef const int64_t* line = <const int64_t*>packing.source.data + start
    cdef int64_t i, key, position, inner = packing.layout.inner
    cdef int64_t mask = integer_mask(packing.source.dtype, BY_VALUE, <int64_t>0)
    cdef bint in_order = True
    for i in range(count):
        position = words[i * inner] & ((1LL << packing.position_bits) - 1)
        key = line[position * inner]
        key = (float_key(key, BY_VALUE) if packing.source.dtype == FLOAT64 else key ^ mask) ^ packing.flip
        ties[i] = word_of((key - packing.lowest) & ((1LL << packing.lost_bits) - 1), packing.position_bits, position)
        in_order &= i == 0 or ties[i - 1] < ties[i]
    if not in_order:
        sort_int64(ties, count, NULL)
        for i in range(count):
            words[i * inner] = ties[i]


cdef void ties_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Packing* packing = <const Packing*>context
    cdef int64_t line, start, low, high, length = packing.layout.length, inner = packing.layout.inner
    cdef int bits = packing.position_bits
    cdef int64_t* words
    for line in range(first, last):
        start = line * length if inner == 1 else line // inner * length * inner + line % inner
        words, low = <int64_t*>packing.target.data + start, 0
        for high in range(1, length + 1):
            if high == length or (words[high * inner] ^ words[low * inner]) >> bits:
                if high - low > 1:
                    sort_ties(packing, start, words + low * inner, high - low, packing.ties + worker * length)
                low = high


cdef void positions_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef int64_t* words = <int64_t*>(<const Packing*>context).target.data
    cdef int64_t i, mask = (1LL << (<const Packing*>context).position_bits) - 1
    for i in range(first, last):
        words[i] &= mask


cdef void fit_keys(Packing* packing) noexcept nogil:
    """Finds how many low bits the keys must lose, given their range."""
    cdef int64_t[TILE] keys
    cdef int64_t count, start = 0, highest = INT64_MIN
    packing.lowest = INT64_MAX
    while start < packing.source.size:
        count = min(packing.source.size - start, <int64_t>TILE)
        read_flipped(packing, start, count, keys)
        packing.lowest = min(packing.lowest, minimum_of(&keys[0], count))
        highest = max(highest, maximum_of(&keys[0], count))
        start += count
    packing.lost_bits = max(bit_length(highest - packing.lowest) + packing.position_bits - 64, 0)


cdef void run_arg_sort(Call* call) noexcept nogil:
    cdef const Tensor* source = call.inputs[0]
    cdef Layout layout = around(source, call.inputs[1], source.rank - 1)
    cdef int64_t lines = layout.outer * layout.inner
    cdef Packing packing
    cdef Derived words
    if source.size == 0:
        return
    packing.source, packing.target, packing.layout = source, call.outputs[0], layout
    packing.flip, packing.position_bits = -attr(call, "direction", 0), bit_length(layout.length - 1)
    if needs_64_bits(source.dtype):
        fit_keys(&packing)
    else:
        packing.lowest, packing.lost_bits = INT32_MIN, 0
    derive(&words, source, fill_words, &packing)
    words.tensor.dtype, words.tensor.itemsize = INT64, 8
    if not sort_lines(call, &words.tensor, layout, False):
        return
    if packing.lost_bits:
        packing.ties = <int64_t*>scratch(call, layout.length, 8 * (call.workers if lines > 1 else 1))
        if packing.ties == NULL:
            return
        parallel_for(call, ties_task, &packing, lines, ceil_divide(4 * KEYS_PER_THREAD, layout.length))
    parallel_for(call, positions_task, &packing, source.size, 8 * KEYS_PER_THREAD)


KERNELS = {"Sort": kernel(run_sort, ("values",)), "ArgSort": kernel(run_arg_sort)}
