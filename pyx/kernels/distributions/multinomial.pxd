# Multinomial counts, by halving: a binomial draw shares each run of categories' count between its two halves.
#
# All the draws of a level are independent, so they lie across lanes whether there are many rows or many categories.

from libc.math cimport copysign, signbit
from libc.stdint cimport int64_t

from abi.kernel cimport ALL_AXES, FLOAT32, TILE, Call, Stream, Tensor, fail, integer_at, parallel_for, scratch
from kernels.distributions.counting cimport BINOMIAL, draw_counts
from kernels.distributions.lanes cimport bits_from, substream
from kernels.distributions.parameters cimport (
    check_unused_counts, first_outside, leading_axes, repeat_first, row_position, widen
)
from kernels.distributions.rejection cimport Columns, columns_of
from kernels.distributions.variates cimport padded
from numerics.philox cimport seeded

cdef enum:
    BLOCK = 16 * TILE  # The counts that go through all levels together, unless one row has more.
    SPLITS_GRAIN = 4 * TILE

cdef struct Halving:
    Call* call
    Stream stream
    Tensor rows, pvals_rows
    int64_t categories
    # At the start of each second half: the lighter half's share, negated if that is the first.
    double* shares


cdef inline void find_shares(Halving* job, int64_t row) noexcept nogil:
    cdef const Tensor* pvals = job.call.inputs[1]
    cdef int64_t k = job.categories, half = 1, i
    cdef double* sums = job.shares + row * k
    cdef double first, second, total = 0, tolerance = 1e-5 if pvals.dtype == FLOAT32 else 1e-12 + k * 1e-16
    widen(pvals, pvals.data + row * k * pvals.itemsize, k, sums)
    i = first_outside[double](sums, k, 0, 1)
    if i < k:
        fail(job.call, "bad_parameter", 1, row * k + i, ALL_AXES)
        return
    for i in range(k - 1):
        total += sums[i]
    if total > 1 + tolerance:
        fail(job.call, "sum_above_one", 1, row, pvals.rank - 1)
    elif abs(total + sums[k - 1] - 1) > tolerance:  # Otherwise a last category of 0 would get the rounding error.
        sums[k - 1] = max(1 - total, 0.0)
    while half < k:
        i = 0
        while i + half < k:
            first, second = sums[i], sums[i + half]
            sums[i] = first + second
            sums[i + half] = copysign(min(first, second) / sums[i] if sums[i] > 0 else 0.0, first - second)
            i += 2 * half
        half *= 2


cdef inline void shares_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef int64_t row
    for row in range(start, stop):
        find_shares(<Halving*>context, row)


cdef inline void halve(const Halving* job, int64_t half, int64_t splits, int64_t start, int64_t count) noexcept nogil:
    """Draws [start, start + count) of a level that has `splits` of them in each row."""
    cdef int64_t* counts = <int64_t*>job.call.outputs[0].data
    cdef double[TILE] modes, n, p
    cdef int64_t[TILE] places, lighter
    cdef bint[TILE] is_first
    cdef int64_t i, other, k = job.categories, row = start // splits, column = start % splits * 2 * half
    cdef const double* shares = job.shares + row_position(&job.pvals_rows, &job.rows, row) * k
    for i in range(count):
        if column + half >= k:
            row, column = row + 1, 0
            shares = job.shares + row_position(&job.pvals_rows, &job.rows, row) * k
        places[i] = row * k + column
        n[i], p[i], is_first[i] = counts[places[i]], abs(shares[column + half]), signbit(shares[column + half]) != 0
        column += 2 * half
    repeat_first(n, count, padded(count))
    repeat_first(p, count, padded(count))
    cdef Columns columns = columns_of(BINOMIAL, modes, n, p, NULL)
    draw_counts(substream(bits_from(&job.stream, start), half), &columns, count, lighter)
    for i in range(count):
        other = counts[places[i]] - lighter[i]
        counts[places[i] + half * is_first[i]] = other
        counts[places[i] + half * (1 - is_first[i])] = lighter[i]


cdef inline void halve_rows(const Halving* job, int64_t start, int64_t stop) noexcept nogil:
    cdef const Tensor* n = job.call.inputs[0]
    cdef int64_t row, splits, done, trials, k = job.categories, half = 1
    for row in range(start, stop):
        trials = integer_at(n, row_position(n, &job.rows, row))
        if trials < 0:
            fail(job.call, "bad_parameter", 0, row_position(n, &job.rows, row), ALL_AXES)
            return
        (<int64_t*>job.call.outputs[0].data)[row * k] = trials
    while half < k:
        half *= 2
    while half > 1:
        half //= 2
        splits = (k + half - 1) // (2 * half)
        done = start * splits
        while done < stop * splits:
            halve(job, half, splits, done, min(stop * splits - done, <int64_t>TILE))
            done += TILE


cdef inline void counts_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Halving* job = <Halving*>context
    cdef int64_t rows = max(BLOCK // job.categories, 1)
    while start < stop:
        halve_rows(job, start, min(start + rows, stop))
        start += rows


cdef inline void run_multinomial(Call* call) noexcept nogil:
    cdef Halving job
    job.call, job.stream = call, seeded(call.inputs[3], 0)
    job.rows, job.pvals_rows = leading_axes(call.outputs[0], 1), leading_axes(call.inputs[1], 1)
    job.categories = call.inputs[1].shape[job.pvals_rows.rank]
    job.shares = <double*>scratch(call, call.inputs[1].size, sizeof(double))
    if job.shares != NULL:
        parallel_for(call, shares_task, &job, job.pvals_rows.size, max(BLOCK // job.categories, 1))
    if job.rows.size == 0:
        check_unused_counts(call, 0)
    if call.fault.code == NULL:
        parallel_for(call, counts_task, &job, job.rows.size, max(SPLITS_GRAIN // job.categories, 1))
