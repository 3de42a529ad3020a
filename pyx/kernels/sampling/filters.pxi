# SampleLogits: divides a row by its temperature, cuts it at the filters' floors, and draws from what is left.

from libc.float cimport FLT_MIN
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from numerics.axes cimport ceil_divide
from abi.kernel cimport FLOAT64, TILE, Tensor, fail, integer_at

cdef enum:
    PREVIEW = 16  # The top k of this fraction of a long row bound the top k of all of it.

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


cdef int64_t first_maximum(const Row* row, real like) noexcept nogil:
    """`tile_sums` hold the tiles' peaks."""
    cdef double tile[TILE]
    cdef int64_t first = 0, found = 0
    while row.tile_sums[first // TILE] < row.peak:
        first += TILE
    cdef int64_t count = min(TILE, row.classes - first)
    cdef const real* values = <const real*>read_classes(row, first, count, tile)
    while found < count - 1 and values[found] < row.peak:
        found += 1
    return first + found


cdef bint divide_row(Row* row, real temperature, real* quotients) noexcept nogil:
    """Does `find_peak` too, so that the logits are read once."""
    cdef double tile[TILE]
    cdef const real* logits
    cdef real* out
    cdef int64_t i, part, count
    for part in range(ceil_divide(row.classes, TILE)):
        out, count = quotients + part * TILE, min(TILE, row.classes - part * TILE)
        logits = <const real*>read_classes(row, part * TILE, count, tile)
        row.tile_sums[part] = peak_of(row, <const char*>logits, count)
        if temperature == 1:
            memcpy(out, logits, count * sizeof(real))
        elif temperature == INFINITY:  # A masked class stays so, although its quotient is NaN.
            for i in range(count):
                out[i] = 0 if logits[i] > -INFINITY else logits[i]
        elif temperature > 0:
            for i in range(count):
                out[i] = logits[i] / temperature
    return settle_peak(row)


cdef int64_t shortlist(Row* row, int64_t k, real temperature, real* quotients, const Shelves* shelves) noexcept nogil:
    """As `divide_row` before `settle_peak`, but keeps and labels only the classes that may be among the top k.

    Returns how many, or 0 where that would not pay.
    """
    cdef double tile[TILE]
    cdef const real* logits
    cdef int64_t i, part, count, kept = 0, previewed = row.classes // (PREVIEW * TILE) + 1
    if not (0 < temperature < INFINITY and row.classes > TILE and 0 < k * PREVIEW * SPARSE * 2 < row.classes):
        return 0
    for part in range(previewed):
        memcpy(quotients + part * TILE, read_classes(row, part * TILE, TILE, tile), TILE * sizeof(real))
    cdef real low = top_k_floor(quotients, previewed * TILE, k, shelves)
    # Logits a little lower may round or underflow to the same quotient, and ties are kept.
    low -= fabs(low) * 2.0 ** -20 + (temperature + 1.0) * FLT_MIN
    for part in range(ceil_divide(row.classes, TILE)):
        count = min(TILE, row.classes - part * TILE)
        logits = <const real*>read_classes(row, part * TILE, count, tile)
        row.tile_sums[part] = peak_of(row, <const char*>logits, count)
        if row.tile_sums[part] >= low:
            kept += keep_labelled(logits, NULL, part * TILE, count, low, quotients + kept, shelves.labels + kept)
        if kept > min(row.classes // SPARSE, row.classes - TILE):  # The next tile may add all of its own.
            return 0
    for i in range(kept):
        quotients[i] /= temperature
    return kept if kept >= k else 0


cdef bint filter_row(Row* row, real* values, const Shelves* shelves) noexcept nogil:
    """Leaves the logits to draw from in `values`, and their number and labels in the row. False on a fault."""
    cdef Settings settings
    furnish(row, shelves.spare)
    if not read_settings(row.job, row.index, &settings):
        return False
    cdef int64_t listed = shortlist(row, settings.top_k, <real>settings.temperature, values, shelves)
    if not (settle_peak(row) if listed else divide_row(row, <real>settings.temperature, values)):
        return False
    cdef real peak = <real>row.peak / <real>settings.temperature, floor = -INFINITY
    if not fabs(peak) < INFINITY:
        values[0], shelves.labels[0] = 0, first_maximum(row, peak)
        row.classes, row.labels = 1, shelves.labels
        return True
    cdef Shelves unused = Shelves(shelves.labels + listed, shelves.weights, shelves.spare)
    if listed:
        row.classes, row.labels = listed, shelves.labels
    if settings.top_k > 0:
        floor = top_k_floor(values, row.classes, settings.top_k, &unused)
    if settings.top_p < 1:
        cut_below(row, values, max(floor, <real>(peak - NEGLIGIBLE)), shelves.labels)
        floor = top_p_floor(values, row.classes, peak, settings.top_p, shelves)
    if settings.min_p > 0:
        floor = max(floor, min_p_floor(peak, settings.min_p))
    if floor > -INFINITY:
        cut_below(row, values, floor, shelves.labels)
    return True


cdef void filter_and_draw(const Job* job, int64_t index, real* values, const Shelves* shelves) noexcept nogil:
    cdef Tensor survivors = tensor_of(values)
    cdef Row row
    start_row(&row, job, index)
    if filter_row(&row, values, shelves):
        row.logits, row.start = &survivors, 0
        draw_row(&row, shelves.spare)


cdef void filter_and_draw_in_lanes(
    const Job* job, int64_t first_row, int64_t rows, real* values, const Shelves* shelves
) noexcept nogil:
    """The filtered rows, at their full length, follow `values`."""
    cdef real* out = values + job.classes
    cdef Tensor logits = tensor_of(out)
    cdef Job filtered = job[0]
    cdef Row row
    cdef int64_t index, i
    for index in range(first_row, first_row + rows):
        start_row(&row, job, index)
        if not filter_row(&row, out, shelves):
            memset(out, 0, job.classes * sizeof(real))
        elif row.labels != NULL:
            memcpy(values, out, row.classes * sizeof(real))
            for i in range(job.classes):
                out[i] = -INFINITY
            for i in range(row.classes):
                out[row.labels[i]] = values[i]
        out += job.classes
    filtered.logits, filtered.first_row = &logits, first_row
    draw_in_lanes(&filtered, first_row, rows, shelves.spare)


cdef inline int64_t shelf_bytes(const Job* job) noexcept nogil:
    """Room for a row, or for a selection from it at any k."""
    return aligned((2 * job.classes + job.classes // 16 + TILE) * sizeof(double))


cdef inline int64_t spare_bytes(const Job* job) noexcept nogil:
    return aligned(lanes_bytes(job) if suits_lanes(job) else row_bytes(job.classes, 1))


cdef inline int64_t filtering_bytes(const Job* job) noexcept nogil:
    cdef int64_t rows = 1 + LANES if suits_lanes(job) else 1
    return 2 * shelf_bytes(job) + spare_bytes(job) + rows * job.classes * max(job.logits.itemsize, 4)


cdef void filter_rows(const Job* job, int64_t start, int64_t stop, real* values, const Shelves* shelves) noexcept nogil:
    cdef int64_t index
    if suits_lanes(job):
        while start < stop:
            filter_and_draw_in_lanes(job, start, min(LANES, stop - start), values, shelves)
            start += LANES
    else:
        for index in range(start, stop):
            filter_and_draw(job, index, values, shelves)


cdef void draw_filtered_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef char* workspace = workspace_of(job, start, worker)
    cdef int64_t size = shelf_bytes(job)
    cdef Shelves shelves = Shelves(<int64_t*>workspace, <double*>(workspace + size), workspace + 2 * size)
    cdef void* values = shelves.spare + spare_bytes(job)
    if job.logits.dtype == FLOAT64:
        filter_rows(job, start, stop, <double*>values, &shelves)
    else:
        filter_rows(job, start, stop, <float*>values, &shelves)
