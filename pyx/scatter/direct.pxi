# Sums and counts of scalars, straight from the user's indices. Where the totals are cached, copying the indices into a
# tile of rows would be a third of the work. Anything unusual is left to `sweep`.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint64_t

from indices cimport UNROLL, prefetch
from kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, Tensor

cdef enum:
    DIRECT_BYTES = 4 * L2_BYTES  # Larger totals need prefetching, and so a tile of rows.

ctypedef fused WideCell:
    int32_t
    int64_t
    float
    double


cdef inline int64_t add_in_range(
    Operation operation, WideCell* totals, uint64_t limit, const WideIndex* rows, const WideCell* values, int64_t count
) noexcept nogil:
    """Stops before a row out of range, an overflow, or a tile that suits `add_repeats`."""
    cdef int64_t lane, k = 0
    cdef uint64_t row
    cdef WideCell total, overflows = 0
    while k + UNROLL <= count:
        if WideCell in floating:
            if k % TILE == 0 and count - k > PAIRS and count_repeats(rows + k) >= PAIRS_OF_HOT_ROW:
                break
        prefetch(rows + k + TILE)
        if operation == ADD:
            prefetch(values + k + TILE)
        for lane in range(UNROLL):
            row = rows[k + lane]
            if row >= limit:
                return k + lane
            total = combined(ADD, totals[row], values[k + lane], &overflows) if operation == ADD else totals[row] + 1
            if top_bit(overflows):
                return k + lane
            totals[row] = total
        k += UNROLL
    return k


cdef inline int64_t add_cells(
    const Scatter* job, WideCell* totals, const WideIndex* rows, int64_t start, int64_t count
) noexcept nogil:
    cdef const WideCell* values = <const WideCell*>job.values
    if job.operation == COUNT:
        return add_in_range(COUNT, totals, job.row_count, rows + start, values, count)
    return add_in_range(ADD, totals, job.row_count, rows + start, values + (start - job.items.start), count)


cdef inline int64_t add_by_cell(const Scatter* job, const WideIndex* rows, int64_t start, int64_t count) noexcept nogil:
    if job.cell == FLOAT32:
        return add_cells(job, <float*>job.totals, rows, start, count)
    if job.cell == FLOAT64:
        return add_cells(job, <double*>job.totals, rows, start, count)
    if job.cell == INT32:
        return add_cells(job, <int32_t*>job.totals, rows, start, count)
    return add_cells(job, <int64_t*>job.totals, rows, start, count) if job.cell == INT64 else 0


cdef int64_t add_directly(const Scatter* job, int64_t start, int64_t count) noexcept nogil:
    """For a thread that owns all the totals. Returns how many of the updates it applied, maybe none."""
    cdef const Tensor* rows = job.indices.call.inputs[job.indices.port]
    cdef bint is_plain = job.operation == COUNT or job.operation == ADD and job.lookup == NULL and not job.is_repeated
    if not is_plain or job.width * job.cells_per_element != 1 or job.row_count * job.itemsize > DIRECT_BYTES:
        return 0
    if rows.data == NULL or job.indices.depth != 1 or job.indices.per_batch < job.indices.count:
        return 0
    if rows.dtype == INT32:
        return add_by_cell(job, <const int32_t*>rows.data, start, count)
    return add_by_cell(job, <const int64_t*>rows.data, start, count) if rows.dtype == INT64 else 0
