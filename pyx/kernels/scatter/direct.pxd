# Counts, and sums of scalars or short rows, straight from the user's indices. Copying those into a tile of rows would
# be a third of the work. Anything unusual is left to `sweep`.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from abi.kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, Lookup, Tensor
from kernels.scatter.combine cimport (
    ADD, ADD_SCALED, COUNT, GROUP, Operation, chunk_for, combine_in_chunks, combined, count_term, top_bit
)
from kernels.scatter.job cimport L2_BYTES, Range, Scatter, close_row, moved_back, row_bytes, upcoming_values
from kernels.scatter.repeats cimport PAIRS, PAIRS_OF_HOT_ROW, PAIRS_OF_SHORT_RUNS, count_repeats
from numerics.indices cimport (
    CACHE_LINE, ROWS_AHEAD, Index, Upcoming, fault_in, prefetch, prefetch_all, prefetch_item
)
from numerics.inlining cimport flattened

cdef enum:
    DIRECT_BYTES = 4 * L2_BYTES  # Larger scalar totals need prefetching, and so a tile of rows.
    ITEMS_PER_SKIP = 64  # With more of them dropped, restarting the loop costs more than a tile of rows.
    RUN = 16  # The most that gcc unrolls.

ctypedef fused WideCell:
    int32_t
    int64_t
    float
    double


cdef inline WideCell update_at(
    Operation operation, const WideCell* values, int64_t lane, const char* table, uint64_t pick, bint gathers
) noexcept nogil:
    cdef WideCell found = (<const WideCell*>table)[pick] if gathers else values[lane]
    return found * values[lane] if operation == ADD_SCALED else found


cdef inline int64_t add_scalars(
    Operation operation, const Scatter* job, WideCell* totals, const Index* rows, Range items, bint widens,
    const Lookup* lookup,
) noexcept nogil:
    """Stops before an index out of range, an overflow, a full group, the last few, or a tile for `add_repeats`.

    With a constant `widens`, the updates are float32 and the totals float64. With a `lookup`, they are gathered here.
    """
    cdef int64_t lane, size = sizeof(float) if widens else sizeof(WideCell), left = items.stop - items.start
    cdef const char* values = <const char*>job.source.data if widens else job.values
    cdef const Index* next_rows = rows + items.start
    cdef const Index* picks = <const Index*>lookup.picks.data + items.start if lookup != NULL else next_rows
    cdef const char* table = lookup.table if lookup != NULL else NULL
    cdef uint64_t pick, pick_limit = lookup.row_count if lookup != NULL else 0
    cdef uint8_t* terms = job.terms if WideCell is float and operation != COUNT else NULL
    cdef uint64_t row, limit = job.row_count
    cdef WideCell total, value, overflows = 0
    values = moved_back(lookup.scales if lookup != NULL else values, -items.start * size)
    while left >= RUN:
        if WideCell is double:
            if (items.stop - items.start - left) % TILE == 0 and left > PAIRS:
                if count_repeats(next_rows) >= PAIRS_OF_HOT_ROW:
                    break
        prefetch_all(next_rows + TILE, RUN * sizeof(Index))
        if lookup != NULL:
            prefetch_all(picks + TILE, RUN * sizeof(Index))
        if operation == (ADD if lookup == NULL else ADD_SCALED):
            prefetch_all(values + TILE * size, RUN * size)
        for lane in range(RUN):
            row, pick = next_rows[lane], picks[lane]
            if row >= limit or (lookup != NULL and pick >= pick_limit) or not count_term(terms, row):
                return next_rows - rows + lane
            if operation == COUNT:
                total = totals[row] + 1
            else:
                if widens:
                    value = <WideCell>update_at(operation, <const float*>values, lane, table, pick, lookup != NULL)
                else:
                    value = update_at(operation, <const WideCell*>values, lane, table, pick, lookup != NULL)
                total = combined(ADD, totals[row], value, &overflows, False)
            if top_bit(overflows):
                return next_rows - rows + lane
            totals[row] = total
        next_rows, picks, values, left = next_rows + RUN, picks + RUN, moved_back(values, -RUN * size), left - RUN
    return next_rows - rows


cdef inline int64_t add_rows(
    const Scatter* job, floating* totals, const Index* rows, Range items, int chunk
) noexcept nogil:
    """Stops before a row out of range, a full group, the last few, or a tile for `add_row_runs`."""
    cdef int64_t k = items.start, stop = min(items.stop, job.items.stop - ROWS_AHEAD)
    cdef int64_t width = job.width * job.cells_per_element
    cdef const floating* values = <const floating*>job.values + k * width
    cdef uint8_t* terms = job.terms
    cdef uint64_t row, limit = job.row_count
    cdef Upcoming later_values = upcoming_values(job, TILE // width)
    cdef const char* later
    if k + PAIRS < stop and count_repeats(rows + k) > PAIRS_OF_SHORT_RUNS:
        return k
    while k < stop:
        row = rows[k]
        if row >= limit or not count_term(terms, row):
            break
        later = <const char*>(<size_t>totals + rows[k + ROWS_AHEAD] * width * sizeof(floating))  # Maybe out of range.
        prefetch(later)
        prefetch_item(later_values, k)
        if chunk >= 32 and width * sizeof(floating) > CACHE_LINE:
            prefetch(later + CACHE_LINE)
            prefetch(<const char*>later_values.first + k * later_values.step + CACHE_LINE)
        combine_in_chunks(ADD, totals + row * width, values, <floating>1, width, chunk)
        k, values = k + 1, values + width
    return k


cdef inline int64_t add_by_source(
    const Scatter* job, WideCell* totals, const Index* rows, Range items, bint widens
) noexcept nogil:
    cdef Lookup lookup
    if WideCell in floating and gathers_scalars(job):
        lookup = job.source.producer.lookup
        if lookup.scales != NULL:
            return add_scalars(ADD_SCALED, job, totals, rows, items, widens, &lookup)
        return add_scalars(ADD, job, totals, rows, items, widens, &lookup)
    return add_scalars(ADD, job, totals, rows, items, widens, NULL)


cdef inline int64_t add_by_width(const Scatter* job, WideCell* totals, const Index* rows, Range items) noexcept nogil:
    cdef int chunk = chunk_for(row_bytes(job))
    if job.operation == COUNT:
        return add_scalars(COUNT, job, totals, rows, items, False, NULL)
    if job.width * job.cells_per_element == 1:
        if WideCell is double and job.terms != NULL:
            return items.start
        if WideCell is double and job.source.dtype == FLOAT32 and job.values == NULL:
            return add_by_source(job, totals, rows, items, True)
        return add_by_source(job, totals, rows, items, False)
    if WideCell in floating:
        if chunk == 64:
            return add_rows(job, totals, rows, items, 64)
        if chunk == 32:
            return add_rows(job, totals, rows, items, 32)
        if chunk == 16:
            return add_rows(job, totals, rows, items, 16)
        if chunk == 8:
            return add_rows(job, totals, rows, items, 8)
    return items.start


cdef inline flattened add_by_cell(const Scatter* job, const Index* rows, Range* items) noexcept nogil:
    if job.cell == FLOAT32:
        items.start = add_by_width(job, <float*>job.totals, rows, items[0])
    elif job.cell == FLOAT64:
        items.start = add_by_width(job, <double*>job.totals, rows, items[0])
    elif job.cell == INT32:
        items.start = add_by_width(job, <int32_t*>job.totals, rows, items[0])
    elif job.cell == INT64:
        items.start = add_by_width(job, <int64_t*>job.totals, rows, items[0])


cdef inline void add_and_resume(const Scatter* job, const Index* rows, Range* items) noexcept nogil:
    cdef int64_t row, first = items.start, skipped = 0
    while True:
        add_by_cell(job, rows, items)
        if items.start == items.stop:
            return
        row = rows[items.start]
        if 0 <= row < job.row_count:
            if job.terms == NULL or job.terms[row] != GROUP:
                return
            close_row(job, row)
        elif gathers_scalars(job):  # Its pick has yet to be checked.
            return
        elif fault_in(row, job.row_count, job.indices.skips) >= 0 and skipped * ITEMS_PER_SKIP <= items.start - first:
            items.start, skipped = items.start + 1, skipped + 1
        else:
            return


cdef inline bint widens_scalars(const Scatter* job) noexcept nogil:
    """Whether the updates are of the one kind that `add_directly` widens as it goes."""
    return job.width == 1 and job.source.dtype == FLOAT32 and job.dtype == FLOAT64


cdef inline bint gathers_scalars(const Scatter* job) noexcept nogil:
    """Whether the updates are floats that a list of indices, of the same dtype as the ids, picks from a vector."""
    if job.source.data != NULL or job.values != NULL or job.width != 1 or job.source.dtype not in (FLOAT32, FLOAT64):
        return False
    cdef const Lookup* lookup = &job.source.producer.lookup
    return (
        lookup.width == 1 and lookup.picks != NULL and lookup.picks.data != NULL
        and lookup.picks.dtype == job.indices.tensor.dtype
    )


cdef inline bint may_add_directly(const Scatter* job) noexcept nogil:
    cdef const Tensor* rows = job.indices.tensor
    cdef bint is_plain = job.operation == COUNT or job.operation == ADD and job.lookup == NULL and not job.is_repeated
    if not is_plain or rows.data == NULL or job.indices.depth != 1 or job.indices.per_batch < job.indices.count:
        return False
    if job.operation == ADD and gathers_scalars(job):
        return True
    if job.values == NULL and not (widens_scalars(job) and job.source.data != NULL):
        return False
    if job.width == 1:
        return job.row_count * job.itemsize <= DIRECT_BYTES
    return job.cell in (FLOAT32, FLOAT64) and 0 < row_bytes(job) <= 2 * CACHE_LINE


cdef inline void add_directly(const Scatter* job, Range* items) noexcept nogil:
    """For a thread that owns the totals of all the items. Takes what it applies, maybe nothing, from their start."""
    cdef const Tensor* rows = job.indices.tensor
    if rows.dtype == INT32:
        add_and_resume(job, <const int32_t*>rows.data, items)
    elif rows.dtype == INT64:
        add_and_resume(job, <const int64_t*>rows.data, items)
