# Reads a row's logits, finds and checks their maximum (the peak), and turns them into the weights that define a draw.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t

from abi.kernel cimport FLOAT64, TILE, Tensor, fail
from kernels.sampling.job cimport GRAIN, Job, Row, run_stage
from numerics.axes cimport ceil_divide
from numerics.exponential cimport exp64_normal
from numerics.halves cimport is_half, read_widened, widen_halves
from numerics.inlining cimport never_inline
from numerics.items cimport copy_runs
from numerics.ordering cimport highest_key, ordinal

cdef enum:
    LEAST_EXPONENT = -708  # Below it, exp is subnormal and a class weighs 0, as in TensorFlow.


cdef inline const char* read_classes(const Row* row, int64_t first, int64_t count, double* tile) noexcept nogil:
    """Points to at most TILE of a row's logits, as float64 if they are, and otherwise as float32."""
    never_inline()
    cdef const Tensor* logits = row.logits
    cdef int64_t start = row.start + first * row.stride, size = logits.itemsize
    cdef uint16_t halves[TILE]
    if row.stride == 1:
        return read_widened(logits, start, count, <char*>tile)
    cdef char* gathered = <char*>halves if is_half(logits.dtype) else <char*>tile
    copy_runs(logits.data + start * size, row.stride * size, gathered, size, count, size)
    if is_half(logits.dtype):
        widen_halves(logits.dtype, halves, count, <float*>tile)
    return <char*>tile


cdef inline ordinal sortable_bits(ordinal bits) noexcept nogil:
    """A float's bits as an integer that sorts like it, and back. Cheaper than a key, as NaNs go to either end."""
    return bits ^ (bits >> (8 * sizeof(ordinal) - 1)) & highest_key(bits)


cdef inline void find_extremes(const ordinal* values, int64_t count, ordinal* extremes) noexcept nogil:
    cdef ordinal least = sortable_bits(values[0]), greatest = least, key
    cdef int64_t i
    for i in range(count):
        key = sortable_bits(values[i])
        least, greatest = min(least, key), max(greatest, key)
    extremes[0], extremes[1] = sortable_bits(least), sortable_bits(greatest)


cdef inline (double, double) extremes_of(const floating* values, int64_t count) noexcept nogil:
    cdef floating extremes[2]
    if floating is float:
        find_extremes(<const int32_t*>values, count, <int32_t*>extremes)
    else:
        find_extremes(<const int64_t*>values, count, <int64_t*>extremes)
    return extremes[0], extremes[1]


cdef inline double least_allowed(const Job* job) noexcept nogil:
    """The value of a class that cannot be drawn."""
    return 0 if job.normalized else -INFINITY


cdef inline double peak_of(const Row* row, const char* values, int64_t count) noexcept nogil:
    """The greatest of values from `read_classes`, or +inf if any is invalid."""
    cdef double least, greatest
    if row.logits.dtype == FLOAT64:
        least, greatest = extremes_of(<const double*>values, count)
    else:
        least, greatest = extremes_of(<const float*>values, count)
    return greatest if least >= least_allowed(row.job) and greatest < INFINITY else INFINITY


cdef inline void find_tile_peaks(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef double tile[TILE]
    cdef int64_t count
    while start < stop:
        count = min(TILE, stop - start)
        row.tile_sums[start // TILE] = peak_of(row, read_classes(row, start, count, tile), count)
        start += count


cdef inline bint find_peak(Row* row) noexcept nogil:
    run_stage(row, find_tile_peaks, row.classes, 4 * GRAIN)
    return merge_tile_peaks(row)


cdef inline bint merge_tile_peaks(Row* row) noexcept nogil:
    """Sets the row's peak from its tiles', in `tile_sums`, or reports why nothing can be drawn from it."""
    cdef int64_t i
    row.peak = row.tile_sums[0]
    for i in range(1, ceil_divide(row.classes, TILE)):
        row.peak = max(row.peak, row.tile_sums[i])
    return check_peak(row.job, row.index, row.peak)


cdef inline bint check_peak(const Job* job, int64_t index, double peak) noexcept nogil:
    if least_allowed(job) < peak < INFINITY:
        return True
    cdef int axes = job.call.inputs[0].rank - 1
    if peak < INFINITY:
        fail(job.call, "nothing_to_draw", 0, index, axes)
    elif job.normalized:
        fail(job.call, "invalid_weight", 0, index, axes)
    else:
        fail(job.call, "invalid_logit", 0, index, axes)
    return False


cdef inline double logit_weight(double logit, double peak) noexcept nogil:
    cdef double weight = exp64_normal(logit - peak)
    return weight if logit - peak >= LEAST_EXPONENT else 0


cdef inline double scaled_weight(double weight, double peak) noexcept nogil:
    """A power of two changes no draw, and keeps the total from overflowing or being subnormal."""
    cdef double scale = 2.0 ** -600 if peak > 2.0 ** 500 else 2.0 ** 600 if peak < 2.0 ** -500 else 1.0
    return weight * scale


cdef inline void weigh_values(const Row* row, const floating* values, int64_t count, double* weights) noexcept nogil:
    cdef double peak = row.peak
    cdef int64_t i
    if row.job.normalized:
        for i in range(count):
            weights[i] = scaled_weight(values[i], peak)
    else:
        for i in range(count):
            weights[i] = logit_weight(values[i], peak)


cdef inline void exact_weights(const Row* row, int64_t first, int64_t count, double* weights) noexcept nogil:
    """The weights that define the draws, of at most TILE classes."""
    never_inline()
    cdef double tile[TILE]
    cdef const char* values = read_classes(row, first, count, tile)
    if row.logits.dtype == FLOAT64:
        weigh_values(row, <const double*>values, count, weights)
    else:
        weigh_values(row, <const float*>values, count, weights)
