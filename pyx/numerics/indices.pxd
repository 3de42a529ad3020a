# Turns a user's indices into row numbers that are safe to follow.
#
# Each index is read once, into the caller's own tile, so another thread cannot change it after its check.

from libc.stdint cimport INT64_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, Call, Tensor, attr, fail_with, read

# Without the empty statement, GCC takes a function that only prefetches for one that does nothing, and drops it.
cdef extern from *:
    """
    #define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    """
    void prefetch(const void* address) noexcept nogil

cdef enum:
    CACHE_LINE = 64
    UNROLL = 8  # Loops over single elements take this many between prefetches.
    ROWS_AHEAD = 32  # How far prefetches run ahead in a list of rows.
    ROW_COST = 16  # Finding a row takes about as long as moving this many bytes.
    SKIPPED = -1  # The row of an index that is out of range.
    SKIP_NEGATIVE = 1
    SKIP_TOO_LARGE = 2
    IGNORE = 3  # Its place among the choices of `bad_indices_policy`.

ctypedef fused Index:
    int32_t
    int64_t

ctypedef fused OtherIndex:  # These are widened to int64 first.
    int8_t
    int16_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef struct Indices:
    Call* call
    const Tensor* tensor
    int port
    int axes  # The leading axes that count items. An item is `depth` coordinates, and names one row.
    int depth
    int skips  # Any other index out of range is the fault `index_out_of_range`.
    const int64_t* limits  # One for each coordinate.
    int64_t count
    int64_t per_batch  # Each run of this many items has `limits[0]` rows of its own.

# Where the next tile's items are. Prefetching them during the work on this tile hides the wait for memory.
cdef struct Upcoming:
    const void* first
    int64_t step


cdef inline int64_t product(const int64_t* sizes, int count) noexcept nogil:
    cdef int64_t total = 1
    cdef int axis
    for axis in range(count):
        total *= sizes[axis]
    return total


cdef inline Indices plain_indices(Call* call, int port, const int64_t* limit, int skips) noexcept nogil:
    """Each element of the input is an item. It may be streamed."""
    cdef const Tensor* tensor = call.inputs[port]
    return Indices(call, tensor, port, tensor.rank, 1, skips, limit, tensor.size, tensor.size)


cdef inline Indices coordinates(Call* call, int port, const int64_t* limits) noexcept nogil:
    """Each vector along the input's last axis is an item."""
    cdef const Tensor* tensor = call.inputs[port]
    cdef int axes = tensor.rank - 1
    cdef int64_t count = product(tensor.shape, axes)
    cdef int skips = SKIP_NEGATIVE | SKIP_TOO_LARGE if attr(call, "bad_indices_policy", 0) == IGNORE else 0
    return Indices(call, tensor, port, axes, tensor.shape[axes], skips, limits, count, count)


cdef inline int64_t outside(int64_t index, int64_t limit) noexcept nogil:
    """Negative unless 0 <= index < limit. Baseline SIMD has no 64-bit comparison, but it has this."""
    return index | (limit - 1 - index)


cdef inline bint flatten_vectors(
    const Index* source, int depth, const int64_t* limits, int64_t count, int64_t* rows
) noexcept nogil:
    cdef int64_t i, row, index, faults, any_faults = 0
    cdef int axis
    for i in range(count):
        row = faults = 0
        for axis in range(depth):
            index = source[i * depth + axis]
            faults |= outside(index, limits[axis])
            row = row * limits[axis] + index
        rows[i] = row | faults >> 63
        any_faults |= faults
    return any_faults >= 0


cdef inline bint flatten(const Index* source, const Indices* indices, int64_t count, int64_t* rows) noexcept nogil:
    """Whether all are in range. A bad vector becomes SKIPPED, and a bad lone index stays as it is."""
    cdef int64_t i, index, limit, faults = 0
    if indices.depth == 1:
        limit = indices.limits[0]
        for i in range(count):
            index = source[i]
            rows[i] = index
            faults |= outside(index, limit)
        return faults >= 0
    # With a constant depth, the loop over the axes unrolls and the one over the items vectorises.
    if indices.depth == 2:
        return flatten_vectors(source, 2, indices.limits, count, rows)
    if indices.depth == 3:
        return flatten_vectors(source, 3, indices.limits, count, rows)
    return flatten_vectors(source, indices.depth, indices.limits, count, rows)


cdef inline void widen_indices(const OtherIndex* source, int64_t count, int64_t* widened) noexcept nogil:
    """A uint64 that int64 cannot hold stays too large, and does not turn negative."""
    cdef int64_t i
    for i in range(count):
        if OtherIndex is uint64_t:
            widened[i] = min(source[i], <uint64_t>INT64_MAX)
        else:
            widened[i] = source[i]


cdef inline bint flatten_other(const char* source, const Indices* indices, int64_t count, int64_t* rows) noexcept nogil:
    cdef int64_t[TILE] widened
    cdef int64_t step, length
    cdef bint is_complete = True
    while count > 0:
        step = min(count, TILE // max(indices.depth, 1))
        length = step * indices.depth
        if indices.tensor.dtype == UINT8:
            widen_indices(<const uint8_t*>source, length, widened)
        elif indices.tensor.dtype == INT8:
            widen_indices(<const int8_t*>source, length, widened)
        elif indices.tensor.dtype == UINT16:
            widen_indices(<const uint16_t*>source, length, widened)
        elif indices.tensor.dtype == INT16:
            widen_indices(<const int16_t*>source, length, widened)
        elif indices.tensor.dtype == UINT32:
            widen_indices(<const uint32_t*>source, length, widened)
        else:
            widen_indices(<const uint64_t*>source, length, widened)
        is_complete &= flatten(<const int64_t*>widened, indices, step, rows)
        source, rows, count = source + length * indices.tensor.itemsize, rows + step, count - step
    return is_complete


cdef inline int64_t fault_in(int64_t row, int64_t limit, int skips) noexcept nogil:
    """Negative if the row is out of range in a way that is not skipped."""
    return (0 if skips & SKIP_NEGATIVE else row) | (0 if skips & SKIP_TOO_LARGE else ~row & outside(row, limit))


cdef inline void mark_skipped(const Indices* indices, int64_t start, int64_t count, int64_t* rows) noexcept nogil:
    cdef int64_t i, faults = 0, limit = product(indices.limits, indices.depth)
    cdef int skips = indices.skips
    for i in range(count):
        faults |= fault_in(rows[i], limit, skips)
    if faults < 0:
        i = 0
        while fault_in(rows[i], limit, skips) >= 0:
            i += 1
        fail_with(indices.call, "index_out_of_range", indices.port, start + i, indices.axes, limit)
    for i in range(count):
        rows[i] |= outside(rows[i], limit) >> 63


cdef inline bint read_rows(const Indices* indices, int64_t start, int64_t count, int64_t* rows) noexcept nogil:
    """Writes the rows, within their batches, of at most TILE items. Returns whether none is SKIPPED."""
    cdef int64_t[TILE] tile
    cdef const Tensor* tensor = indices.tensor
    cdef const char* source = read(tensor, start * indices.depth, count * indices.depth, <char*>tile)
    cdef bint is_complete
    if tensor.dtype == INT32:
        is_complete = flatten(<const int32_t*>source, indices, count, rows)
    elif tensor.dtype == INT64:
        is_complete = flatten(<const int64_t*>source, indices, count, rows)
    else:
        is_complete = flatten_other(source, indices, count, rows)
    if not is_complete:
        mark_skipped(indices, start, count, rows)
    return is_complete


cdef inline bint locate(const Indices* indices, int64_t start, int64_t count, int64_t* rows) noexcept nogil:
    """As `read_rows`, but counts the rows through all the batches."""
    cdef bint is_complete = read_rows(indices, start, count, rows)
    cdef int64_t i, first_row, batch_end, limit, done = 0, per_batch = indices.per_batch
    if per_batch < indices.count:
        limit = indices.limits[0]
        first_row = start // per_batch * limit
        batch_end = per_batch - start % per_batch
        while done < count:
            for i in range(done, min(batch_end, count)):
                rows[i] += first_row if rows[i] != SKIPPED else 0
            done = batch_end
            first_row += limit
            batch_end += per_batch
    return is_complete


cdef inline int64_t items_below(const Indices* indices, int64_t row) noexcept nogil:
    """Searches sorted indices. Even if they turn out unsorted, the result never falls as `row` rises."""
    cdef int64_t middle, found, low = 0, high = indices.count
    while low < high:
        middle = (low + high) // 2
        read_rows(indices, middle, 1, &found)
        if found < row:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline Upcoming upcoming(const Indices* indices, int64_t start) noexcept nogil:
    cdef const Tensor* tensor = indices.tensor
    cdef int64_t step = tensor.itemsize * indices.depth
    if tensor.data == NULL or tensor.is_tile or start >= indices.count:
        return Upcoming(indices, 0)
    return Upcoming(tensor.data + start * step, step)


cdef inline void prefetch_item(Upcoming items, int64_t item) noexcept nogil:
    prefetch(<const char*>items.first + item * items.step)


cdef inline void prefetch_items(Upcoming items, int64_t count) noexcept nogil:
    prefetch_all(items.first, count * items.step)


cdef inline void prefetch_row(const char* row, int64_t length) noexcept nogil:
    """Asks for a row's first cache lines and its last. The hardware follows a longer one by itself."""
    prefetch(row)
    prefetch(row + length - 1)
    if length > CACHE_LINE:
        prefetch(row + CACHE_LINE)
    if length > 2 * CACHE_LINE:
        prefetch(row + 2 * CACHE_LINE)
        prefetch(row + 3 * CACHE_LINE)


cdef inline void prefetch_all(const void* first, int64_t length) noexcept nogil:
    cdef int64_t line
    for line in range((length + CACHE_LINE - 1) // CACHE_LINE):
        prefetch(<const char*>first + line * CACHE_LINE)
