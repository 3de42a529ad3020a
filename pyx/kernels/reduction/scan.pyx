# Cumsum and Cumprod, along the middle axis of [outer, length, inner].
#
# A running sum is the total of the earlier runs of RUN terms, plus the sum so far within its own run. The processor
# can then overlap the runs, and sums of terms that are not negative still never decrease. Products are the same,
# but with runs so short that only the running product itself can overflow or underflow.

from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from abi.kernel cimport (
    ALL_AXES, FLOAT32, FLOAT64, TILE, UINT64, VECTOR_BYTES, Call, Tensor, attr, fail, kernel, parallel_for
)
from numerics.axes cimport Layout, around, ceil_divide
from numerics.vectors cimport (
    Vector, load_doubles, load_vector, load_whole, store_doubles, store_vector, store_whole, vector_add,
    vector_multiply, vector_repeat
)
from numerics.widening cimport Tile, is_float, is_signed, read_as, write_as

cdef extern from * nogil:
    bint product_overflows "__builtin_mul_overflow" (...)

ctypedef fused number:
    int64_t
    double

# Terms and sums in memory.
ctypedef fused stored:
    int64_t
    double
    float

cdef enum:
    RUN = 16  # Part of the order of addition.
    PRODUCT_RUN = 4  # Except for float64, whose runs are single factors. It divides RUN.
    GRAIN = 32768  # The fewest elements worth a thread.
    SHORTEST_STRIP = 128  # Threads that share rows lose more on narrower strips than they gain.
    NARROW = 4  # Fewer columns than this are summed one at a time.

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


cdef inline Vector combined_lanes(bint multiplies, Vector left, Vector right, number like) noexcept nogil:
    return vector_multiply(left, right, like) if multiplies else vector_add(left, right, like)


cdef inline void scan_lanes(
    Scan job, const stored* terms, int64_t step, int64_t row, int64_t rows, int64_t count, number* kept, stored* sums
) noexcept nogil:
    """Continues `count` columns, at most a vector of them. `kept` holds two vectors from one call to the next."""
    cdef number like = 0
    cdef Vector held, before, identity = vector_repeat(<number>job.multiplies), earlier = identity, within = identity
    cdef int64_t i
    if row:
        earlier, within = load_whole(kept), load_whole(kept + VECTOR_BYTES // 8)
    for i in range(row, row + rows):
        if not i & (job.run - 1):
            earlier, within = combined_lanes(job.multiplies, earlier, within, like), identity
        if stored is float:
            held = load_doubles(terms, count)
        else:
            held = load_vector(terms, 8 * count)
        before, within = within, combined_lanes(job.multiplies, within, held, like)
        held = combined_lanes(job.multiplies, earlier, before if leaves_out_own(&job, like) else within, like)
        if stored is float:
            store_doubles(sums, count, held)
        else:
            store_vector(sums, 8 * count, held)
        terms, sums = terms + step, sums + step
    store_whole(kept, earlier)
    store_whole(kept + VECTOR_BYTES // 8, within)


cdef inline void scan_wide(
    Scan job, const stored* terms, int64_t slabs, int64_t row, int64_t rows, int64_t width, number* kept, stored* sums
) noexcept nogil:
    """Continues a vector of columns at a time."""
    cdef int64_t slab, at, column, lanes = VECTOR_BYTES // 8, step = -width if job.reverse else width
    for slab in range(slabs):
        column, at = 0, slab * rows * width + ((rows - 1) * width if job.reverse else 0)
        while column + lanes <= width:
            scan_lanes(job, terms + at, step, row, rows, lanes, kept + 2 * column, sums + at)
            column, at = column + lanes, at + lanes
        if column < width:
            scan_lanes(job, terms + at, step, row, rows, width - column, kept + 2 * column, sums + at)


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


cdef inline void scan_tile(
    const Scan* job, int64_t start, int64_t slabs, int64_t row, int64_t rows, int64_t width, number* kept
) noexcept nogil:
    """Continues [slabs, rows, width], which lie together from `start` on."""
    cdef const Tensor* source = job.call.inputs[0]
    cdef const Tensor* target = job.call.outputs[0]
    cdef int64_t count = slabs * rows * width
    cdef number[TILE] tile, buffer
    cdef number* sums = <number*>target.data + start if target.dtype == FLOAT64 else &buffer[0]
    cdef const number* terms
    cdef const float* floats
    if number is double and target.dtype == FLOAT32 and job.layout.inner >= NARROW:
        floats = read_as(source, start, count, <float*>tile)
        scan_wide(job[0], floats, slabs, row, rows, width, kept, <float*>target.data + start)
        return
    terms = read_as(source, start, count, &tile[0])
    if job.layout.inner < NARROW:
        scan_narrow(job, terms, slabs, row, rows, kept, sums)
    else:
        scan_wide(job[0], terms, slabs, row, rows, width, kept, sums)
    if number is int64_t:
        if job.multiplies:
            finish_products(job, start, count, terms, sums)
        else:
            check_overflow(job, start, count, terms, sums)
    if target.dtype != FLOAT64:
        write_as(target, start, count, sums)


cdef void scan_strips(const Scan* job, int64_t first, int64_t last, number* kept) noexcept nogil:
    cdef int64_t length = job.layout.length, inner = job.layout.inner, strips = ceil_divide(inner, job.strip)
    cdef int64_t slabs, column, width, row, rows, start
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
            scan_tile(job, start, slabs, row, rows, width, kept)
            row += rows
        first += slabs


cdef void scan_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Scan* job = <const Scan*>context
    cdef Tile[2] kept
    if is_float(job.call.inputs[0].dtype):
        scan_strips(job, first, last, <double*>kept)
    else:
        scan_strips(job, first, last, <int64_t*>kept)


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
