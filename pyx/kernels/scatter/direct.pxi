# Counts, and sums of scalars or short rows, straight from the user's indices. Copying those into a tile of rows would
# be a third of the work. Anything unusual is left to `sweep`.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint64_t

from numerics.indices cimport CACHE_LINE, ROWS_AHEAD, prefetch, prefetch_all
from abi.kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, Tensor

cdef enum:
    DIRECT_BYTES = 4 * L2_BYTES  # Larger scalar totals need prefetching, and so a tile of rows.
    RUN = 16  # The most that gcc unrolls.

ctypedef fused WideCell:
    int32_t
    int64_t
    float
    double


cdef inline int64_t add_in_range(
    Operation operation, WideCell* totals, uint64_t limit, const WideIndex* rows, const WideCell* values, int64_t count
) noexcept nogil:
    """Stops before a row out of range, an overflow, or a tile that suits `add_repeats`."""
    cdef const WideIndex* first = rows
    cdef int64_t lane, left = count
    cdef uint64_t row
    cdef WideCell total, overflows = 0
    while left >= RUN:
        if WideCell in floating:
            if (count - left) % TILE == 0 and left > PAIRS and count_repeats(rows) >= PAIRS_OF_HOT_ROW:
                break
        prefetch_all(rows + TILE, RUN * sizeof(WideIndex))
        if operation == ADD:
            prefetch_all(values + TILE, RUN * sizeof(WideCell))
        for lane in range(RUN):
            row = rows[lane]
            if row >= limit:
                return rows - first + lane
            if operation == ADD:
                total = combined(ADD, totals[row], values[lane], &overflows, False)
            else:
                total = totals[row] + 1
            if top_bit(overflows):
                return rows - first + lane
            totals[row] = total
        rows, values, left = rows + RUN, values + RUN, left - RUN
    return rows - first


cdef inline int64_t add_rows_in_range(
    const Scatter* job, floating* totals, const WideIndex* rows, const floating* values, int64_t count, int chunk
) noexcept nogil:
    """Stops before a row out of range, or the last few."""
    cdef int64_t k = 0, width = job.width * job.cells_per_element
    cdef uint64_t row, limit = job.row_count
    cdef const char* later
    while k + ROWS_AHEAD < count:
        row = rows[k]
        if row >= limit:
            break
        later = <const char*>(<size_t>totals + rows[k + ROWS_AHEAD] * width * sizeof(floating))  # Maybe out of range.
        prefetch(later)
        prefetch(values + TILE)
        if chunk >= 32 and width * sizeof(floating) > CACHE_LINE:
            prefetch(later + CACHE_LINE)
            prefetch(<const char*>(values + TILE) + CACHE_LINE)
        combine_in_chunks(ADD, totals + row * width, values, <floating>1, width, chunk)
        k, values = k + 1, values + width
    return k


cdef inline int64_t add_cells(
    const Scatter* job, WideCell* totals, const WideIndex* rows, int64_t start, int64_t count
) noexcept nogil:
    cdef int64_t width = job.width * job.cells_per_element
    cdef int chunk = chunk_for(width * sizeof(WideCell))
    if job.operation == COUNT:
        return add_in_range(COUNT, totals, job.row_count, rows + start, totals, count)
    cdef const WideCell* values = <const WideCell*>job.values + (start - job.items.start) * width
    if width == 1:
        return add_in_range(ADD, totals, job.row_count, rows + start, values, count)
    if WideCell in floating:
        if chunk == 64:
            return add_rows_in_range(job, totals, rows + start, values, count, 64)
        if chunk == 32:
            return add_rows_in_range(job, totals, rows + start, values, count, 32)
        if chunk == 16:
            return add_rows_in_range(job, totals, rows + start, values, count, 16)
        if chunk == 8:
            return add_rows_in_range(job, totals, rows + start, values, count, 8)
    return 0


cdef inline int64_t add_by_cell(const Scatter* job, const WideIndex* rows, int64_t start, int64_t count) noexcept nogil:
    if job.cell == FLOAT32:
        return add_cells(job, <float*>job.totals, rows, start, count)
    if job.cell == FLOAT64:
        return add_cells(job, <double*>job.totals, rows, start, count)
    if job.cell == INT32:
        return add_cells(job, <int32_t*>job.totals, rows, start, count)
    return add_cells(job, <int64_t*>job.totals, rows, start, count) if job.cell == INT64 else 0


cdef inline bint may_add_directly(const Scatter* job) noexcept nogil:
    cdef const Tensor* rows = job.indices.call.inputs[job.indices.port]
    cdef bint is_plain = job.operation == COUNT or job.operation == ADD and job.lookup == NULL and not job.is_repeated
    if not is_plain or rows.data == NULL or job.indices.depth != 1 or job.indices.per_batch < job.indices.count:
        return False
    if job.width == 1:
        return job.row_count * job.itemsize <= DIRECT_BYTES
    return job.cell in (FLOAT32, FLOAT64) and job.width * job.itemsize <= 2 * CACHE_LINE


cdef flattened add_directly(const Scatter* job, Range* items) noexcept nogil:
    """For a thread that owns all the totals. Takes what it applies, maybe nothing, from the start of `items`."""
    cdef const Tensor* rows = job.indices.call.inputs[job.indices.port]
    if rows.dtype == INT32:
        items.start += add_by_cell(job, <const int32_t*>rows.data, items.start, items.stop - items.start)
    elif rows.dtype == INT64:
        items.start += add_by_cell(job, <const int64_t*>rows.data, items.start, items.stop - items.start)
