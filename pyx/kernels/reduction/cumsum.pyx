# Cumsum along the middle axis of [outer, length, inner].
#
# A running sum is the total of the earlier runs of RUN terms, plus the sum so far within its own run. The processor
# can then overlap the runs, and sums of terms that are not negative still never decrease.

from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from numerics.axes cimport Layout, around, ceil_divide
from abi.kernel cimport ALL_AXES, TILE, Call, Tensor, attr, fail, kernel, parallel_for
from numerics.widening cimport is_float, is_signed, read_as, write_as

ctypedef fused number:
    int64_t
    double

cdef enum:
    RUN = 16  # Part of the order of addition.
    GRAIN = 32768  # The fewest elements worth a thread.
    SHORTEST_STRIP = 128  # Threads that share rows lose more on narrower strips than they gain.
    NARROW = 8  # Fewer columns than this are summed one at a time.

cdef struct Scan:
    Call* call
    Layout layout
    int64_t strip  # The most columns that are summed together.
    bint exclusive
    bint reverse


cdef inline number scan_run(
    const number* terms, int64_t step, int64_t count, bint exclusive, number base, number* sums
) noexcept nogil:
    cdef number before, within = 0
    cdef int64_t i
    for i in range(count):
        before, within = within, within + terms[i * step]
        sums[i * step] = base + (before if exclusive else within)
    return base + within


cdef inline number scan_column(
    const number* terms, int64_t step, int64_t rows, bint exclusive, number base, number* sums
) noexcept nogil:
    while rows >= RUN:
        base = scan_run(terms, step, RUN, exclusive, base, sums)
        terms, sums, rows = terms + RUN * step, sums + RUN * step, rows - RUN
    return scan_run(terms, step, rows, exclusive, base, sums)


cdef void scan_narrow(
    const Scan* job, const number* terms, int64_t slabs, int64_t row, int64_t rows, number* earlier, number* sums
) noexcept nogil:
    """Continues the sums a column at a time. `row`, the first to be added, starts a run."""
    cdef int64_t slab, column, at, width = job.layout.inner, step = -width if job.reverse else width
    cdef int64_t first = (rows - 1) * width if job.reverse else 0
    cdef bint exclusive = job.exclusive
    cdef number base
    for column in range(width):
        base = earlier[column] if row else 0
        for slab in range(slabs):
            at = slab * rows * width + first + column
            if exclusive:
                earlier[column] = scan_column(terms + at, step, rows, True, base, sums + at)
            else:
                earlier[column] = scan_column(terms + at, step, rows, False, base, sums + at)


cdef void scan_wide(
    const Scan* job, const number* terms, int64_t row, int64_t rows, int64_t width,
    number* earlier, number* within, number* sums,
) noexcept nogil:
    """Continues the sums a row at a time."""
    cdef int64_t i, column, at = (rows - 1) * width if job.reverse else 0, step = -width if job.reverse else width
    cdef bint exclusive = job.exclusive
    cdef number before
    for i in range(row, row + rows):
        for column in range(width if i % RUN == 0 else 0):
            earlier[column], within[column] = earlier[column] + within[column] if i else 0, 0
        for column in range(width):
            before = within[column]
            within[column] = before + terms[at + column]
            sums[at + column] = earlier[column] + (before if exclusive else within[column])
        at += step


cdef inline uint64_t overflows(uint64_t term, uint64_t after, int bits, int64_t lowest) noexcept nogil:
    """Not 0 if adding `term` took a sum out of its dtype's range."""
    cdef uint64_t before = after - term
    if bits < 64:
        return (after - lowest) >> bits
    return ((before ^ after) & (term ^ after) if lowest else before & term | (before | term) & ~after) >> 63


cdef void check_overflow(
    const Scan* job, int64_t start, int64_t count, const int64_t* terms, const int64_t* sums
) noexcept nogil:
    cdef const Tensor* target = job.call.outputs[0]
    cdef int64_t i, found = 0, pending = -<int64_t>job.exclusive
    cdef int64_t unused_row = (0 if job.reverse else job.layout.length - 1) if job.exclusive else -1
    cdef int bits = 8 * target.itemsize
    cdef int64_t lowest = INT64_MIN >> (64 - bits) if is_signed(target.dtype) else 0
    for i in range(count):
        found |= overflows(terms[i], sums[i] + (terms[i] & pending), bits, lowest)
    for i in range(count if found else 0):
        if overflows(terms[i], sums[i] + (terms[i] & pending), bits, lowest):
            if (start + i) // job.layout.inner % job.layout.length != unused_row:
                fail(job.call, "overflow", 0, start + i, ALL_AXES)
                return


cdef void scan_strips(const Scan* job, int64_t first, int64_t last, number* tile) noexcept nogil:
    cdef number[TILE] earlier, within, sums
    cdef int64_t length = job.layout.length, inner = job.layout.inner, strips = ceil_divide(inner, job.strip)
    cdef int64_t i, slabs, column, width, row, rows, start, count
    cdef const number* terms
    while first < last:
        column = first % strips * job.strip
        width = min(job.strip, inner - column)
        slabs = max(min(TILE // (length * inner), last - first), 1) if strips == 1 else 1
        row = 0
        while row < length:
            rows = min(TILE // width, length - row) if strips == 1 else 1
            if inner < NARROW and rows < length - row:
                rows -= rows % RUN
            start = (first // strips * length + (length - row - rows if job.reverse else row)) * inner + column
            count = rows * width
            terms = read_as(job.call.inputs[0], start, slabs * count, tile)
            if inner < NARROW:
                scan_narrow(job, terms, slabs, row, rows, &earlier[0], &sums[0])
            else:
                for i in range(slabs):
                    scan_wide(job, terms + i * count, row, rows, width, &earlier[0], &within[0], &sums[i * count])
            if number is int64_t:
                check_overflow(job, start, slabs * count, terms, sums)
            write_as(job.call.outputs[0], start, slabs * count, &sums[0])
            row += rows
        first += slabs


cdef void scan_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Scan* job = <const Scan*>context
    cdef int64_t[TILE] tile
    if is_float(job.call.inputs[0].dtype):
        scan_strips(job, first, last, <double*>tile)
    else:
        scan_strips(job, first, last, &tile[0])


cdef void run_cumsum(Call* call) noexcept nogil:
    cdef Layout layout = around(call.inputs[0], call.inputs[1], 0)
    cdef Scan job
    cdef int64_t strips
    if call.inputs[0].size == 0:
        return
    job.call, job.layout = call, layout
    job.exclusive, job.reverse = attr(call, "exclusive", 0), attr(call, "reverse", 0)
    strips = min(ceil_divide(call.workers, layout.outer), layout.inner // SHORTEST_STRIP)
    job.strip = ceil_divide(layout.inner, max(strips, ceil_divide(layout.inner, TILE)))
    strips = ceil_divide(layout.inner, job.strip)
    parallel_for(call, scan_task, &job, layout.outer * strips, ceil_divide(GRAIN, layout.length * job.strip))


KERNELS = {"Cumsum": kernel(run_cumsum, ("x",))}
