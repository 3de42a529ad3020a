# SampleLogits: keeps a row's top k, divides by the temperature, applies top-p and min-p, and draws from what is left.
#
# Top-p and min-p each keep the logits from some cutoff up, so neither needs a sort.

from cython cimport floating
from libc.math cimport INFINITY, fabs, nextafterf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from abi.kernel cimport FLOAT64, TILE, Tensor, fail, integer_at
from kernels.sampling.job cimport Job, Row, aligned, start_row, tensor_of, workspace_of
from kernels.sampling.lanes cimport LANE_ROWS, draw_in_lanes, lanes_bytes, prefers_lanes
from kernels.sampling.logits cimport check_peak, merge_tile_peaks, peak_of, read_classes
from kernels.sampling.strategy cimport draw_row, lay_out_row, row_bytes
from kernels.sampling.top_k cimport select_top_k
from kernels.sampling.top_p cimport NEGLIGIBLE, top_p_cutoff
from numerics.axes cimport ceil_divide
from numerics.exponential cimport log64
from numerics.inlining cimport never_inline
from numerics.packing cimport lowest_bit, mark_at_least

cdef enum:
    SPARSE = 8  # Moving the kept classes together pays once they are no more than one in this many.

cdef enum Setting:
    TEMPERATURE = 2  # Its port.
    TOP_K
    TOP_P
    MIN_P

cdef struct Settings:
    double temperature
    int64_t top_k
    double top_p
    double min_p

# A thread's arrays.
cdef struct Buffers:
    int64_t* class_ids
    double* weights  # Top-p's, and before that top-k's keys.
    char* spare  # For top-p, and then the draw.


cdef inline bint read_setting(
    const Job* job, int64_t index, Setting port, const char* code, double most, double* value
) noexcept nogil:
    """Leaves `value` alone if the setting was left out."""
    cdef const Tensor* setting = job.call.inputs[<int>port]
    if setting == NULL:
        return True
    cdef int64_t position = (job.call.first_row + index) * setting.rank  # A region passes the settings whole.
    value[0] = integer_at(setting, position) if port == TOP_K else (<const double*>setting.data)[position]
    if 0 <= value[0] <= most:
        return True
    if setting.rank > 0 or index == 0:  # Only the first row reports a scalar, so that no two faults share a position.
        fail(job.call, code, port, position, setting.rank)
    return False


cdef inline bint read_settings(const Job* job, int64_t index, Settings* settings) noexcept nogil:
    cdef double top_k = 0
    settings[0] = Settings(1, 0, 1, 0)
    cdef bint is_valid = (
        read_setting(job, index, TEMPERATURE, "bad_temperature", INFINITY, &settings.temperature)
        and read_setting(job, index, TOP_K, "bad_top_k", INFINITY, &top_k)
        and read_setting(job, index, TOP_P, "bad_top_p", 1, &settings.top_p)
        and read_setting(job, index, MIN_P, "bad_min_p", 1, &settings.min_p)
    )
    settings.top_k = <int64_t>top_k if top_k < job.classes else 0
    return is_valid


cdef inline void divide(
    const floating* logits, int64_t count, floating temperature, floating* quotients
) noexcept nogil:
    cdef int64_t i
    if temperature == 1:
        memmove(quotients, logits, count * sizeof(floating))
    elif temperature == INFINITY:  # A masked class stays so, although its quotient is NaN.
        for i in range(count):
            quotients[i] = 0 if logits[i] > -INFINITY else logits[i]
    else:
        for i in range(count):
            quotients[i] = logits[i] / temperature


cdef inline bint divide_row(Row* row, floating temperature, floating* quotients) noexcept nogil:
    """Does `find_peak` too, so that the logits are read once."""
    cdef double tile[TILE]
    cdef const char* logits
    cdef int64_t part, count
    for part in range(ceil_divide(row.classes, TILE)):
        count = min(TILE, row.classes - part * TILE)
        logits = read_classes(row, part * TILE, count, tile)
        row.tile_sums[part] = peak_of(row, logits, count)
        divide(<const floating*>logits, count, temperature, quotients + part * TILE)
    return merge_tile_peaks(row)


cdef inline bint divide_top_k(
    Row* row, int64_t k, floating temperature, floating* quotients, const Buffers* buffers
) noexcept nogil:
    """As `divide_row`, for the top k alone. They are chosen first, since division can round two logits to a tie."""
    never_inline()
    row.classes = row.job.classes
    if floating is float:
        select_top_k(row, k, <int32_t*>buffers.weights, buffers.class_ids, <int32_t*>quotients)
    else:
        select_top_k(row, k, <int64_t*>buffers.weights, buffers.class_ids, <int64_t*>quotients)
    row.classes, row.class_ids, row.peak = k, buffers.class_ids, peak_of(row, <const char*>quotients, k)
    divide(quotients, k, temperature, quotients)
    return check_peak(row.job, row.index, row.peak)


cdef inline void cut_below(Row* row, floating* values, floating cutoff, int64_t* class_ids) noexcept nogil:
    """Masks the classes below the cutoff. If few are left, moves them to the front and lists them.

    Classes that exact_weights nothing leave the cdf as it is, so dropping them changes no draw.
    """
    never_inline()
    cdef int64_t first, i, kept = 0, count = row.classes
    cdef uint32_t survivors = 0  # If it wraps, it is too low, which only costs time.
    cdef uint64_t marks
    for i in range(count):
        survivors += values[i] >= cutoff
    if survivors > count // SPARSE:
        for i in range(count if survivors < count else 0):
            values[i] = values[i] if values[i] >= cutoff else <floating>-INFINITY
        return
    for first in range(0, count, 64):
        marks = mark_at_least(values + first, count - first, cutoff)
        while marks:
            i, marks = first + lowest_bit(marks), marks & (marks - 1)
            values[kept], class_ids[kept] = values[i], row.class_ids[i] if row.class_ids else i
            kept += 1
    if kept > 0:  # Always, unless the input changed after it was checked.
        row.classes, row.class_ids = kept, class_ids


cdef inline floating min_p_cutoff(floating peak, double min_p) noexcept nogil:
    # Errs low by the logarithm's rounding, which must not drop a class that ties with the cut.
    cdef double cutoff = peak + log64(min_p) * (1 + 2.0 ** -51)
    if floating is float and <float>cutoff < cutoff:
        return nextafterf(<float>cutoff, INFINITY)
    return <floating>cutoff


cdef inline bint filter_row(Row* row, floating* values, const Buffers* buffers) noexcept nogil:
    """Leaves the logits to draw from in `values`, and their number and classes in the row. False on a fault."""
    never_inline()
    cdef Settings settings
    lay_out_row(row, buffers.spare)
    if not read_settings(row.job, row.index, &settings):
        return False
    cdef floating temperature = <floating>settings.temperature, peak = INFINITY, cutoff = -INFINITY
    cdef int64_t k = settings.top_k
    if temperature > 0:
        if not (divide_top_k(row, k, temperature, values, buffers) if k else divide_row(row, temperature, values)):
            return False
        peak = <floating>row.peak / temperature
    if not fabs(peak) < INFINITY:
        return divide_top_k(row, 1, <floating>INFINITY, values, buffers)
    if settings.top_p < 1:
        cut_below(row, values, <floating>(peak - NEGLIGIBLE), buffers.class_ids)
        cutoff = top_p_cutoff(values, row.classes, peak, settings.top_p, buffers.weights, <floating*>buffers.spare)
    if settings.min_p > 0:
        cutoff = max(cutoff, min_p_cutoff(peak, settings.min_p))
    if cutoff > -INFINITY:
        cut_below(row, values, cutoff, buffers.class_ids)
    return True


cdef inline void filter_and_draw(
    const Job* job, int64_t index, floating* values, const Buffers* buffers
) noexcept nogil:
    cdef Tensor survivors = tensor_of(values)
    cdef Row row
    start_row(&row, job, index)
    if filter_row(&row, values, buffers):
        row.logits, row.start = &survivors, 0
        draw_row(&row, buffers.spare)


cdef inline void filter_and_draw_in_lanes(
    const Job* job, int64_t first_row, int64_t rows, floating* values, const Buffers* buffers
) noexcept nogil:
    """`values` has room for one row to work in, and then for the filtered rows at their full length."""
    cdef floating* out = values + job.classes
    cdef Tensor logits = tensor_of(out)
    cdef Job filtered = job[0]
    cdef Row row
    cdef int64_t index, i
    for index in range(first_row, first_row + rows):
        start_row(&row, job, index)
        if not filter_row(&row, out, buffers):
            memset(out, 0, job.classes * sizeof(floating))
        elif row.class_ids != NULL:
            memcpy(values, out, row.classes * sizeof(floating))
            for i in range(job.classes):
                out[i] = -INFINITY
            for i in range(row.classes):
                out[row.class_ids[i]] = values[i]
        out += job.classes
    filtered.logits, filtered.first_logits_row = &logits, first_row
    draw_in_lanes(&filtered, first_row, rows, buffers.spare)


cdef inline int64_t buffer_bytes(const Job* job) noexcept nogil:
    """Room for a row, or for a selection from it at any k."""
    return aligned((2 * job.classes + job.classes // 16 + TILE) * sizeof(double))


cdef inline int64_t spare_bytes(const Job* job) noexcept nogil:
    return aligned(lanes_bytes(job) if prefers_lanes(job) else row_bytes(job.classes, 1))


cdef inline int64_t filtering_bytes(const Job* job) noexcept nogil:
    cdef int64_t rows = 1 + LANE_ROWS if prefers_lanes(job) else 1
    return 2 * buffer_bytes(job) + spare_bytes(job) + rows * job.classes * max(job.logits.itemsize, 4)


cdef inline void filter_rows(
    const Job* job, int64_t start, int64_t stop, floating* values, const Buffers* buffers
) noexcept nogil:
    cdef int64_t index
    if prefers_lanes(job):
        while start < stop:
            filter_and_draw_in_lanes(job, start, min(LANE_ROWS, stop - start), values, buffers)
            start += LANE_ROWS
    else:
        for index in range(start, stop):
            filter_and_draw(job, index, values, buffers)


cdef inline void draw_filtered_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef char* workspace = workspace_of(job, start, worker)
    cdef int64_t size = buffer_bytes(job)
    cdef Buffers buffers = Buffers(<int64_t*>workspace, <double*>(workspace + size), workspace + 2 * size)
    cdef void* values = buffers.spare + spare_bytes(job)
    if job.logits.dtype == FLOAT64:
        filter_rows(job, start, stop, <double*>values, &buffers)
    else:
        filter_rows(job, start, stop, <float*>values, &buffers)
