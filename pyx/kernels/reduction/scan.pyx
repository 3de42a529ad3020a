# Cumsum and Cumprod, along the middle axis of [outer, length, inner].
#
# A running sum is the total of the earlier runs of RUN terms, plus the sum so far within its own run. The processor
# can then overlap the runs, and sums of terms that are not negative still never decrease. Products are the same,
# but with runs so short that only the running product itself can overflow or underflow.

from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from numerics.axes cimport Layout, around, ceil_divide
from abi.kernel cimport ALL_AXES, FLOAT64, TILE, UINT64, Call, Tensor, attr, fail, kernel, parallel_for
from numerics.widening cimport is_float, is_signed, read_as, write_as

cdef extern from * nogil:
    bint product_overflows "__builtin_mul_overflow" (...)

ctypedef fused number:
    int64_t
    double

cdef enum:
    RUN = 16  # Part of the order of addition.
    PRODUCT_RUN = 4  # Except for float64, whose runs are single factors. It divides RUN.
    GRAIN = 32768  # The fewest elements worth a thread.
    SHORTEST_STRIP = 128  # Threads that share rows lose more on narrower strips than they gain.
    NARROW = 8  # Fewer columns than this are summed one at a time.

cdef struct Scan:
    Call* call
    Layout layout
    int64_t strip  # The most columns that are summed together.
    bint multiplies
    int run  # A power of two.
    bint exclusive
    bint reverse


cdef inline number combined(bint multiplies, number left, number right) noexcept nogil:
    return left * right if multiplies else left + right


cdef inline number scan_run(
    bint multiplies, const number* terms, int64_t step, int64_t count, bint exclusive, number base, number* sums
) noexcept nogil:
    cdef number before, within = multiplies
    cdef int64_t i
    for i in range(count):
        before, within = within, combined(multiplies, within, terms[i * step])
        sums[i * step] = combined(multiplies, base, before if exclusive else within)
    return combined(multiplies, base, within)


cdef inline number scan_column(
    bint multiplies, int run, const number* terms, int64_t step, int64_t rows, bint exclusive, number base, number* sums
) noexcept nogil:
    while rows >= run:
        base = scan_run(multiplies, terms, step, run, exclusive, base, sums)
        terms, sums, rows = terms + run * step, sums + run * step, rows - run
    return scan_run(multiplies, terms, step, rows, exclusive, base, sums)


cdef inline bint leaves_out_own(const Scan* job, number like) noexcept nogil:
    """Integer products always do, as `finish_products` takes the last step."""
    return job.exclusive or number is int64_t and job.multiplies


cdef void scan_narrow(
    const Scan* job, const number* terms, int64_t slabs, int64_t row, int64_t rows, number* earlier, number* sums
) noexcept nogil:
    """Continues a column at a time. `row`, the first to be added, starts a run. Each branch has its own loop."""
    cdef int64_t slab, column, at, width = job.layout.inner, step = -width if job.reverse else width
    cdef int64_t first = (rows - 1) * width if job.reverse else 0
    cdef bint exclusive = leaves_out_own(job, <number>0)
    cdef number base
    for column in range(width):
        base = earlier[column] if row else <number>job.multiplies
        for slab in range(slabs):
            at = slab * rows * width + first + column
            if job.run == 1:
                earlier[column] = scan_column(True, 1, terms + at, step, rows, exclusive, base, sums + at)
            elif job.multiplies:
                earlier[column] = scan_column(True, PRODUCT_RUN, terms + at, step, rows, exclusive, base, sums + at)
            elif exclusive:
                earlier[column] = scan_column(False, RUN, terms + at, step, rows, True, base, sums + at)
            else:
                earlier[column] = scan_column(False, RUN, terms + at, step, rows, False, base, sums + at)


cdef void scan_wide(
    const Scan* job, const number* terms, int64_t row, int64_t rows, int64_t width,
    number* earlier, number* within, number* sums,
) noexcept nogil:
    """Continues a row at a time."""
    cdef int64_t i, column, at = (rows - 1) * width if job.reverse else 0, step = -width if job.reverse else width
    cdef bint multiplies = job.multiplies, exclusive = leaves_out_own(job, <number>0)
    cdef number before, identity = multiplies
    for i in range(row, row + rows):
        for column in range(0 if i & (job.run - 1) else width):
            earlier[column] = combined(multiplies, earlier[column], within[column]) if i else identity
            within[column] = identity
        for column in range(width):
            before = within[column]
            within[column] = combined(multiplies, before, terms[at + column])
            sums[at + column] = combined(multiplies, earlier[column], before if exclusive else within[column])
        at += step


cdef bint report_overflow(const Scan* job, int64_t position) noexcept nogil:
    """Unless the term is the last of an exclusive scan, which no result takes in."""
    cdef int64_t unused_row = (0 if job.reverse else job.layout.length - 1) if job.exclusive else -1
    if position // job.layout.inner % job.layout.length == unused_row:
        return False
    fail(job.call, "overflow", 0, position, ALL_AXES)
    return True


cdef void finish_products(
    const Scan* job, int64_t start, int64_t count, const int64_t* factors, int64_t* products
) noexcept nogil:
    """Takes the product before each factor, and checks the one after it."""
    cdef const Tensor* target = job.call.outputs[0]
    cdef int bits = 8 * target.itemsize
    cdef int64_t i, after, lowest = INT64_MIN >> (64 - bits) if is_signed(target.dtype) else 0
    cdef bint wraps
    for i in range(count):
        if target.dtype == UINT64:
            wraps = product_overflows(<uint64_t>products[i], <uint64_t>factors[i], <uint64_t*>&after)
        else:
            wraps = product_overflows(products[i], factors[i], &after)
        if bits < 64:
            wraps = (wraps or (after - lowest) >> bits != 0) and (products[i] - lowest) >> bits == 0
        if wraps and report_overflow(job, start + i):
            return
        products[i] = products[i] if job.exclusive else after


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
    cdef int bits = 8 * target.itemsize
    cdef int64_t lowest = INT64_MIN >> (64 - bits) if is_signed(target.dtype) else 0
    for i in range(count):
        found |= overflows(terms[i], sums[i] + (terms[i] & pending), bits, lowest)
    for i in range(count if found else 0):
        if overflows(terms[i], sums[i] + (terms[i] & pending), bits, lowest) and report_overflow(job, start + i):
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
                if job.multiplies:
                    finish_products(job, start, slabs * count, terms, sums)
                else:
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


cdef void scan(Call* call, bint multiplies, int run) noexcept nogil:
    cdef Layout layout = around(call.inputs[0], call.inputs[1], 0)
    cdef Scan job
    cdef int64_t strips
    if call.inputs[0].size == 0:
        return
    job.call, job.layout, job.multiplies, job.run = call, layout, multiplies, run
    job.exclusive, job.reverse = attr(call, "exclusive", 0), attr(call, "reverse", 0)
    strips = min(ceil_divide(call.workers, layout.outer), layout.inner // SHORTEST_STRIP)
    job.strip = ceil_divide(layout.inner, max(strips, ceil_divide(layout.inner, TILE)))
    strips = ceil_divide(layout.inner, job.strip)
    parallel_for(call, scan_task, &job, layout.outer * strips, ceil_divide(GRAIN, layout.length * job.strip))


cdef void run_cumsum(Call* call) noexcept nogil:
    scan(call, False, RUN)


cdef void run_cumprod(Call* call) noexcept nogil:
    scan(call, True, 1 if call.inputs[0].dtype == FLOAT64 else PRODUCT_RUN)


KERNELS = {"Cumsum": kernel(run_cumsum, ("x",)), "Cumprod": kernel(run_cumprod, ("x",))}
