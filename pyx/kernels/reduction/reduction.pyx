"""The reductions along any axes: what each accumulates, and how it turns the totals into its output."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from abi.kernel cimport ALL_AXES, FLOAT32, FLOAT64, TILE, attr, fail, kernel, parallel_for
from kernels.reduction.blocks cimport TERMS_PER_THREAD, Reduce, Reduction, reduce_all, run_reduction
from kernels.reduction.centred cimport EXPONENTIAL, SQUARE, reduce_centred
from kernels.reduction.products cimport Product, float_product, value_of
from numerics.axes cimport ceil_divide
from kernels.reduction.centres cimport decode_keys
from numerics.exponential cimport log64_normal
from numerics.ordering cimport ASCENDING, DESCENDING, Order, lowest_key
from numerics.packing cimport bit_length
from numerics.reducers cimport Reducer, Slabs, float_sum, integer_sum, key_maximum, new_reducer
from numerics.widening cimport is_float, is_signed, needs_64_bits, read_as, write_as

cdef enum:
    LONG_ROW = 128  # From here, Any and All work on the bytes of each row, rather than widen them to keys.
    FLAG_ROWS = 4  # Taken together, for each load and store of their totals.


cdef inline int term_size(const Reduction* job) noexcept nogil:
    return 8 if needs_64_bits(job.source.dtype) else 4


# Sum, Mean and Prod


cdef void finish_sums(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    write_as(job.target, start, count, <const double*>totals)


cdef void finish_means(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef double length = job.layout.length
    cdef int64_t i
    for i in range(count):
        (<double*>totals)[i] /= length
    finish_sums(job, start, count, totals)


cdef void finish_integers(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef const int64_t* sums = <const int64_t*>totals
    cdef int64_t i, beyond = 0, lowest = lowest_key(job.target, ASCENDING)
    cdef int bits = 8 * job.target.itemsize
    write_as(job.target, start, count, sums)
    for i in range(count if bits < 64 else 0):
        beyond |= (sums[i] - lowest) >> bits
    for i in range(count if beyond else 0):
        if (sums[i] - lowest) >> bits:
            fail(job.call, "overflow", 0, start + i, ALL_AXES)
            return


cdef void check_wrapping(const Reduction* job, int64_t start, int64_t count, void* estimates) noexcept nogil:
    """An integer result that wrapped is off by half its dtype's range or more, and a float64 estimate never is."""
    cdef double[TILE] tile
    cdef const double* results = read_as(job.target, start, count, &tile[0])
    cdef double margin = <uint64_t>1 << 8 * job.target.itemsize - 1
    cdef int64_t i
    for i in range(count):
        if fabs(results[i] - (<const double*>estimates)[i]) > margin:
            fail(job.call, "overflow", 0, start + i, ALL_AXES)
            return


cdef void reduce_sum(Reduction* job) noexcept nogil:
    cdef Reducer exact = integer_sum(term_size(job))
    cdef bint may_wrap = job.layout.length >> 31 > 0
    cdef int64_t bound
    if is_float(job.source.dtype):
        reduce_all(job, float_sum(term_size(job)), finish_sums)
        return
    if job.source.itemsize == 8:
        bound = <int64_t>1 << max(62 - bit_length(job.layout.length), 0)  # No sum of smaller terms can wrap.
        exact.bias, exact.unsafe_bits = bound if is_signed(job.source.dtype) else 0, -2 * bound
        exact.may_wrap = &may_wrap
    if reduce_all(job, exact, finish_integers) and may_wrap:
        reduce_all(job, float_sum(8), check_wrapping)


cdef void reduce_mean(Reduction* job) noexcept nogil:
    reduce_all(job, float_sum(term_size(job)), finish_means)


cdef void finish_products(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef double[TILE] values
    cdef int64_t i
    for i in range(count):
        values[i] = value_of((<const Product*>totals)[i])
    if is_float(job.target.dtype):
        finish_sums(job, start, count, values)
    else:
        check_wrapping(job, start, count, values)


cdef void multiply_integers(const Reducer* reducer, const void* terms, const Slabs* slabs, void* out) noexcept nogil:
    cdef int64_t slab, row, i, width = slabs.width
    cdef const uint64_t* factors
    cdef uint64_t* totals
    for slab in range(slabs.count):
        totals = <uint64_t*>out + slab * slabs.total_step
        for i in range(width if slabs.restart else 0):
            totals[i] = 1
        for row in range(slabs.rows):
            factors = <const uint64_t*>terms + slab * slabs.step + row * slabs.row_step
            for i in range(width):
                totals[i] *= factors[i]


cdef void finish_wrapped(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    write_as(job.target, start, count, <const int64_t*>totals)


cdef void reduce_product(Reduction* job) noexcept nogil:
    if is_float(job.source.dtype):
        reduce_all(job, float_product(term_size(job)), finish_products)
    elif reduce_all(job, new_reducer(multiply_integers, False, 8, 8, False, 1), finish_wrapped):
        reduce_all(job, float_product(8), finish_products)


# Max, Min, Any and All


cdef void finish_extremes(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    if job.reducer.total_size == 8:
        decode_keys(<int64_t*>totals, count, job.reducer.keying)
    else:
        decode_keys(<int32_t*>totals, count, job.reducer.keying)
    if job.target.itemsize == job.reducer.total_size:
        memcpy(job.target.data + start * job.target.itemsize, totals, count * job.target.itemsize)
    elif job.reducer.total_size == 8:
        write_as(job.target, start, count, <const int64_t*>totals)
    elif is_float(job.target.dtype):
        write_as(job.target, start, count, <const float*>totals)
    else:
        write_as(job.target, start, count, <const int32_t*>totals)


cdef void reduce_extreme(Reduction* job, Order order) noexcept nogil:
    reduce_all(job, key_maximum(job.source, order), finish_extremes)


cdef void reduce_max(Reduction* job) noexcept nogil:
    reduce_extreme(job, ASCENDING)


cdef void reduce_min(Reduction* job) noexcept nogil:
    reduce_extreme(job, DESCENDING)


cdef inline bint has_true(const uint8_t* flags, int64_t count) noexcept nogil:
    cdef int64_t i, done = 0
    cdef uint8_t found = 0
    while done < count and not found:
        for i in range(done, min(done + 2 * TILE, count)):
            found |= flags[i]
        done += 2 * TILE
    return found != 0


cdef void any_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Reduction* job = <const Reduction*>context
    cdef int64_t row, length = job.layout.length
    for row in range(first, last):
        job.target.data[row] = has_true(<const uint8_t*>job.source.data + row * length, length)


cdef void all_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Reduction* job = <const Reduction*>context
    cdef int64_t row, length = job.layout.length
    for row in range(first, last):
        job.target.data[row] = memchr(job.source.data + row * length, 0, length) == NULL


cdef void combine_flags(const Reducer* reducer, const void* terms, const Slabs* slabs, void* out) noexcept nogil:
    """Any, or All if the identity is true."""
    cdef int64_t slab, group, row, i, j, width = slabs.width
    cdef uint8_t total, every = reducer.identity
    cdef const uint8_t* flags[FLAG_ROWS]
    cdef uint8_t* totals
    for slab in range(slabs.count):
        totals = <uint8_t*>out + slab * slabs.total_step
        if slabs.restart:
            memset(totals, every, width)
        for group in range(ceil_divide(slabs.rows, FLAG_ROWS)):
            for j in range(FLAG_ROWS):  # Taking the last row again does no harm.
                row = min(group * FLAG_ROWS + j, slabs.rows - 1)
                flags[j] = <const uint8_t*>terms + slab * slabs.step + row * slabs.row_step
            for i in range(width):
                total = totals[i]
                for j in range(FLAG_ROWS):
                    total = min(total, flags[j][i]) if every else total | flags[j][i]
                totals[i] = total


cdef void finish_flags(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef uint8_t* out = <uint8_t*>job.target.data + start
    cdef int64_t i
    for i in range(count):
        out[i] = (<const uint8_t*>totals)[i] != 0


cdef void reduce_flags(Reduction* job, bint every) noexcept nogil:
    cdef int64_t length = job.layout.length
    if job.source.data != NULL and job.layout.inner == 1 and length >= LONG_ROW:
        parallel_for(
            job.call, all_task if every else any_task, job, job.layout.outer, ceil_divide(4 * TERMS_PER_THREAD, length)
        )
    elif job.source.data != NULL and job.layout.inner >= LONG_ROW:
        reduce_all(job, new_reducer(combine_flags, False, 1, 1, False, every), finish_flags)
    else:
        reduce_extreme(job, DESCENDING if every else ASCENDING)


cdef void reduce_any(Reduction* job) noexcept nogil:
    reduce_flags(job, False)


cdef void reduce_every(Reduction* job) noexcept nogil:
    reduce_flags(job, True)


# LogSumExp, Var and Std


cdef void conclude_logs(
    const Reduction* job, int64_t start, int64_t count, const void* centres, double* totals
) noexcept nogil:
    cdef int64_t i
    cdef double peak
    cdef bint doubles = job.target.dtype == FLOAT64
    for i in range(count):
        totals[i] = log64_normal(totals[i])
    for i in range(count):
        peak = (<const double*>centres)[i] if doubles else (<const float*>centres)[i]
        totals[i] = peak + (totals[i] if fabs(peak) < INFINITY else 0)
    finish_sums(job, start, count, totals)


cdef void reduce_log_sum_exp(Reduction* job) noexcept nogil:
    reduce_centred(job, EXPONENTIAL, FLOAT64 if job.source.dtype == FLOAT64 else FLOAT32, reduce_max, conclude_logs)


cdef void divide_by_freedom(const Reduction* job, int64_t count, double* totals) noexcept nogil:
    cdef double freedom = max(<double>job.layout.length - attr(job.call, "ddof", 0), 0.0)
    cdef int64_t i
    for i in range(count):
        totals[i] /= freedom


cdef void conclude_variances(
    const Reduction* job, int64_t start, int64_t count, const void* means, double* totals
) noexcept nogil:
    divide_by_freedom(job, count, totals)
    finish_sums(job, start, count, totals)


cdef void conclude_deviations(
    const Reduction* job, int64_t start, int64_t count, const void* means, double* totals
) noexcept nogil:
    cdef int64_t i
    divide_by_freedom(job, count, totals)
    for i in range(count):
        totals[i] = sqrt(totals[i])
    finish_sums(job, start, count, totals)


cdef void reduce_variance(Reduction* job) noexcept nogil:
    reduce_centred(job, SQUARE, FLOAT64, reduce_mean, conclude_variances)


cdef void reduce_deviation(Reduction* job) noexcept nogil:
    reduce_centred(job, SQUARE, FLOAT64, reduce_mean, conclude_deviations)


cdef object reduction(Reduce reduce):
    return kernel(run_reduction, ("input",), None, <void*>reduce)


KERNELS = {
    "Sum": reduction(reduce_sum),
    "Mean": reduction(reduce_mean),
    "Prod": reduction(reduce_product),
    "Max": reduction(reduce_max),
    "Min": reduction(reduce_min),
    "Any": reduction(reduce_any),
    "All": reduction(reduce_every),
    "LogSumExp": reduction(reduce_log_sum_exp),
    "Var": reduction(reduce_variance),
    "Std": reduction(reduce_deviation),
}
