"""Sum, Mean, Max, Min and LogSumExp: what each folds, and how it turns the totals into its output."""

from cython cimport floating
from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from numerics.exponential cimport log64
from numerics.folding cimport DOUBLES, FLOATS, INTS, KEYS
from abi.kernel cimport ALL_AXES, FLOAT32, FLOAT64, TILE, Call, Tensor, fail, kernel, scratch
from numerics.ordering cimport ASCENDING, DESCENDING, Keying, Order, key_from, lowest_key, ordinal, write_keys
from numerics.weights cimport weigh
from numerics.widening cimport is_float, needs_64_bits, read_as, write_as

include "levels.pxi"
include "regrouping.pxi"


cdef void finish_sums(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    write_as(job.target, start, count, <const double*>totals)


cdef void finish_means(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef double length = job.length
    cdef int64_t i
    for i in range(count):
        (<double*>totals)[i] /= length
    finish_sums(job, start, count, totals)


cdef void finish_integers(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef const int64_t* sums = <const int64_t*>totals
    cdef int64_t i, lowest = lowest_key(job.target, ASCENDING)
    cdef int bits = 8 * job.target.itemsize
    write_as(job.target, start, count, sums)
    for i in range(count if bits < 64 else 0):
        if (sums[i] - lowest) >> bits:
            fail(job.call, "overflow", 0, start + i, ALL_AXES)
            return


cdef void check_wrapping(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    """A sum that wrapped is off by a multiple of 2**64, which is far more than a float64 sum ever is."""
    cdef double[TILE] tile
    cdef const double* sums = read_as(job.target, start, count, &tile[0])
    cdef int64_t i
    for i in range(count):
        if fabs(sums[i] - (<const double*>totals)[i]) > INT64_MAX:
            fail(job.call, "overflow", 0, start + i, ALL_AXES)
            return


cdef inline void write_extremes(const Reduction* job, int64_t start, int64_t count, ordinal* keys) noexcept nogil:
    cdef Keying keying = job.keying
    cdef Order order = job.order
    cdef int64_t i
    for i in range(count):
        keys[i] = key_from(keys[i], keying, order)
    write_keys(job.target, start, count, order, keys)


cdef void finish_extremes(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    if needs_64_bits(job.source.dtype):
        write_extremes(job, start, count, <int64_t*>totals)
    else:
        write_extremes(job, start, count, <int32_t*>totals)


cdef void finish_logs(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef double[TILE] tile
    cdef const double* peaks = read_as(job.peaks, start, count, &tile[0])
    cdef int64_t i
    for i in range(count):
        (<double*>totals)[i] = peaks[i] + (log64((<double*>totals)[i]) if fabs(peaks[i]) < INFINITY else 0)
    finish_sums(job, start, count, totals)


cdef void exponentiate(const Derived* derived, int64_t start, int64_t count, floating* out) noexcept nogil:
    """exp of each term less the peak of its output."""
    cdef const Reduction* job = <const Reduction*>derived.context
    cdef const floating* terms = read_as(derived.source, start, count, out)
    cdef const floating* peaks = <const floating*>job.peaks.data + start // (job.length * job.inner) * job.inner
    cdef int64_t i, step, done = 0, row = start // job.inner % job.length, column = start % job.inner
    cdef floating shift
    if job.inner == 1 and count <= job.length - row:
        weigh(terms, peaks[0], count, out)
        return
    while done < count:
        if job.inner == 1:
            step, shift = min(count - done, job.length - row), peaks[0]
            for i in range(done, done + step):
                out[i] = terms[i] - shift
            row += step
        else:
            step = min(count - done, job.inner - column)
            for i in range(step):
                out[done + i] = terms[done + i] - peaks[column + i]
            row, column = row + 1, 0
        done += step
        if row == job.length:
            row, peaks = 0, peaks + job.inner
    weigh(out, <floating>0, count, out)


cdef const char* fill_exponentials(Call* producer, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Derived* derived = <const Derived*>producer
    if count and derived.source.dtype == FLOAT64:
        exponentiate(derived, start, count, <double*>out)
    elif count:
        exponentiate(derived, start, count, <float*>out)
    return out


cdef void add_up(Reduction* job) noexcept nogil:
    if is_float(job.source.dtype):
        fold_all(job, FLOATS, finish_sums)
        return
    job.may_wrap = job.length >> 31 > 0
    if fold_all(job, INTS, finish_integers) and job.may_wrap:
        fold_all(job, DOUBLES, check_wrapping)


cdef void average(Reduction* job) noexcept nogil:
    fold_all(job, FLOATS, finish_means)


cdef void find_highest(Reduction* job) noexcept nogil:
    fold_all(job, KEYS, finish_extremes)


cdef void find_lowest(Reduction* job) noexcept nogil:
    job.order = DESCENDING
    find_highest(job)


cdef void add_exponentials(Reduction* job) noexcept nogil:
    cdef Derived exponentials
    cdef Tensor peaks
    peaks.dtype = FLOAT64 if job.source.dtype == FLOAT64 else FLOAT32
    peaks.itemsize = max(job.source.itemsize, 4)
    peaks.data = <char*>scratch(job.call, job.target.size, peaks.itemsize)
    job.peaks = job.target = &peaks
    if peaks.data == NULL or not fold_all(job, KEYS, finish_extremes):
        return
    derive(&exponentials, job, fill_exponentials, job)
    exponentials.tensor.dtype, exponentials.tensor.itemsize = peaks.dtype, peaks.itemsize
    job.target = job.call.outputs[0]
    fold_all(job, FLOATS, finish_logs)


cdef void run_sum(Call* call) noexcept nogil:
    reduce(call, add_up)


cdef void run_mean(Call* call) noexcept nogil:
    reduce(call, average)


cdef void run_max(Call* call) noexcept nogil:
    reduce(call, find_highest)


cdef void run_min(Call* call) noexcept nogil:
    reduce(call, find_lowest)


cdef void run_log_sum_exp(Call* call) noexcept nogil:
    reduce(call, add_exponentials)


KERNELS = {
    "Sum": kernel(run_sum, ("input",)),
    "Mean": kernel(run_mean, ("input",)),
    "Max": kernel(run_max, ("input",)),
    "Min": kernel(run_min, ("input",)),
    "LogSumExp": kernel(run_log_sum_exp, ("input",)),
}
