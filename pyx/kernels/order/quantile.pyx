# Quantile and Median, by quickselect on a private copy of each line's keys.

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport TILE, Call, Tensor, fail, kernel, parallel_for, scratch
from kernels.order.lines cimport Lines, SortLoop, Unit, numpy_sort, plan_lines, read_lines, unit_at
from kernels.reduction.layout cimport Transposed, arrange
from numerics.axes cimport Layout
from numerics.exponential cimport double_from
from numerics.halves cimport float_from
from numerics.ordering cimport ASCENDING, float_bits, highest_key, ordinal
from numerics.packing cimport MARKED, mark_at_least, pack
from numerics.selection cimport maximum_of
from numerics.widening cimport write_as

cdef SortLoop sort_int32 = numpy_sort(4), sort_int64 = numpy_sort(8)

cdef enum:
    KEYS_PER_RANK = 64  # With no more keys than this for each rank that is wanted, sorting them is faster.
    MOST_SAMPLED = 64
    MOST_DEPTH = 24  # Pivots that are unlucky this often are given up for a sort.

cdef struct Quantiles:
    const Tensor* source
    const Tensor* target
    Lines lines
    bint is_median
    int64_t count
    double* places  # Each quantile's place in the sorted line, which may lie between two ranks.
    int64_t* ranks  # The two around each place, in ascending order.
    int64_t* work
    int64_t room  # The words of `work` for each worker.


cdef inline void sort_keys(ordinal* keys, int64_t count) noexcept nogil:
    (sort_int32 if sizeof(ordinal) == 4 else sort_int64)(keys, count, NULL)


cdef ordinal choose_pivot(const ordinal* keys, int64_t count, int64_t rank) noexcept nogil:
    """A key near that rank, but towards the middle, so that the rank most likely falls in the smaller part."""
    cdef ordinal[MOST_SAMPLED] sample
    cdef int64_t i, size = MOST_SAMPLED if count > 4 * TILE else 16, stride = count // size
    cdef int64_t place = rank * size // count, margin = 2 + size // 32
    for i in range(size):
        sample[i] = keys[i * stride + (i * 40503 % 65536 * stride >> 16)]  # Jittered, in case the keys have a period.
    sort_keys(&sample[0], size)
    return sample[min(place + margin, size // 2) if 2 * place < size else max(place - margin, size // 2)]


cdef void select_ranks(
    ordinal* keys, int64_t low, int64_t high, const int64_t* ranks, int64_t wanted, ordinal* spare, int depth
) noexcept nogil:
    """Gives each of these places within keys[low:high] the key that a sort would."""
    cdef int64_t i, first, below = low, above = 0, left = 0, right = wanted
    cdef uint64_t marks
    cdef ordinal pivot
    if high - low <= KEYS_PER_RANK * wanted or depth > MOST_DEPTH:
        sort_keys(keys + low, high - low)
        return
    pivot = choose_pivot(keys + low, high - low, ranks[wanted // 2] - low)
    for first in range(low, high, 64):  # No key is the highest, as the line has no NaN.
        marks = mark_at_least(keys + first, high - first, <ordinal>(pivot + 1))
        above += pack(marks, keys + first, high - first, spare + above)
        marks = ~mark_at_least(keys + first, high - first, pivot) & ~0ULL >> max(MARKED - (high - first), 0)
        below += pack(marks, keys + first, high - first, keys + below)
    while left < wanted and ranks[left] < below:
        left += 1
    while right > left and ranks[right - 1] >= high - above:
        right -= 1
    for i in range(left, right):
        keys[ranks[i]] = pivot
    if right < wanted:
        memcpy(keys + high - above, spare, above * sizeof(ordinal))
        select_ranks(keys, high - above, high, ranks + right, wanted - right, spare, depth + 1)
    if left:
        select_ranks(keys, low, below, ranks, left, spare, depth + 1)


cdef inline double value_of(ordinal key) noexcept nogil:
    return float_from(float_bits(key, ASCENDING)) if ordinal is int32_t else double_from(float_bits(key, ASCENDING))


cdef inline double interpolate(double low, double high, double share, bint is_median) noexcept nogil:
    """NumPy's formulas, wherever they are finite."""
    cdef double result
    if share == 0 or low == high:
        return low
    if is_median:
        result = (low + high) / 2
    else:
        result = low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)
    if fabs(result) < INFINITY:
        return result
    if low == -INFINITY and high == INFINITY:
        return low if share < 0.5 else high if share > 0.5 else 0
    return low * (1 - share) + high * share


cdef void answer_unit(const Quantiles* job, Unit unit, ordinal* keys) noexcept nogil:
    cdef int64_t i, line, rank, length = job.lines.layout.length
    cdef double[TILE] results
    cdef ordinal* row
    read_lines(job.source, job.lines.layout, unit, keys)
    for line in range(unit.count):
        row = keys + line * length
        if maximum_of(row, length) == highest_key(row[0]):
            for i in range(2 * job.count):
                row[job.ranks[i]] = highest_key(row[0])
        else:
            select_ranks(row, 0, length, job.ranks, 2 * job.count, keys + unit.count * length, 0)
    for i in range(job.count):
        rank = <int64_t>job.places[i]
        for line in range(unit.count):
            row = keys + line * length
            results[line] = interpolate(
                value_of(row[rank]), value_of(row[min(rank + 1, length - 1)]), job.places[i] - rank, job.is_median
            )
        write_as(job.target, i * (job.target.size // job.count) + unit.first, unit.count, &results[0])


cdef void units_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Quantiles* job = <const Quantiles*>context
    cdef int64_t index
    for index in range(first, last):
        if job.source.itemsize == 8:
            answer_unit(job, unit_at(&job.lines, index), job.work + worker * job.room)
        else:
            answer_unit(job, unit_at(&job.lines, index), <int32_t*>(job.work + worker * job.room))


cdef void find_quantiles(
    Call* call, const double* shares, int64_t count, const Tensor* axes, bint is_median
) noexcept nogil:
    cdef Transposed transposed
    cdef Layout layout
    cdef Quantiles job
    cdef double nan = NAN
    cdef int64_t i
    job.target, job.count, job.is_median = call.outputs[0], count, is_median
    job.places = <double*>scratch(call, count, 3 * 8)
    if job.places == NULL:
        return
    for i in range(count):
        job.places[i] = shares[i]
        if not 0 <= job.places[i] <= 1:
            fail(call, "q_out_of_range", 1, i, call.inputs[1].rank)
            return
    job.source = arrange(call, axes, job.target.size // max(count, 1), &layout, &transposed)
    if job.source == NULL:
        return
    if layout.length == 0:
        for i in range(job.target.size):
            write_as(job.target, i, 1, &nan)
        return
    job.ranks, job.lines = <int64_t*>job.places + count, plan_lines(call, layout)
    for i in range(count):
        job.places[i] *= layout.length - 1
        job.ranks[2 * i] = <int64_t>job.places[i]
        job.ranks[2 * i + 1] = min(job.ranks[2 * i] + 1, layout.length - 1)
    sort_keys(job.ranks, 2 * count)
    job.room = ((job.lines.together + 1) * layout.length + MARKED) // (1 if job.source.itemsize == 8 else 2) + 1
    job.work = <int64_t*>scratch(call, job.room, 8 * (1 if job.lines.units <= job.lines.grain else call.workers))
    if job.work != NULL:
        parallel_for(call, units_task, &job, job.lines.units, job.lines.grain)


cdef void run_quantile(Call* call) noexcept nogil:
    find_quantiles(call, <const double*>call.inputs[1].data, call.inputs[1].size, call.inputs[2], False)


cdef void run_median(Call* call) noexcept nogil:
    cdef double half = 0.5
    find_quantiles(call, &half, 1, call.inputs[1], True)


KERNELS = {
    "Quantile": kernel(run_quantile, ("input",)),
    "Median": kernel(run_median, ("input",)),
}
