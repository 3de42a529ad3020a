# Rows of few classes side by side, one in each SIMD lane: a rough cdf, all in float32, compared with every draw.
#
# In units of 2**-24 of the total, a step of that cdf errs by at most 4 for exp, 1 for each class added, 8 for
# subtracting the peak (the mean distance below it, by weight, is under log(classes)), and 2|peak| + 8 more if the
# logits were float64. The target errs by as much, and 3 more. A row with a step that near a target, or with anything
# odd in it, is left to `draw_row`.

from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

from abi.kernel cimport FLOAT32, FLOAT64, TILE, Tensor, read
from kernels.sampling.approximate cimport HIGHEST_LOGIT, LOWEST_ROUGH_LOGIT, at_least, rough_exp
from kernels.sampling.job cimport Job, Row, start_row, store_draws, workspace_of
from kernels.sampling.strategy cimport draw_row, row_bytes
from numerics.axes cimport ceil_divide
from numerics.halves cimport bits_of, read_widened
from numerics.indices cimport prefetch_row
from numerics.inlining cimport never_inline
from numerics.philox cimport fill_seeded_blocks, fill_uniform_doubles, uniform_double
from numerics.transpose cimport transpose
from numerics.widening cimport narrow

cdef enum:
    LANE_ROWS = 32
    FEWEST_LANES = 6  # Fewer rows are quicker one by one.
    CLASSES_PER_LANE = 24  # Longer rows need one more lane in use for each this many classes.
    MOST_LANE_CLASSES = 600  # Beyond this a contiguous row is quicker by itself.
    MOST_LANE_SAMPLES = 128
    BATCH_ROWS = 4 * LANE_ROWS  # Their uniforms are made together, as one draw each would not fill Philox's lanes.
    FIXED_ERROR = 48  # The part of the error above that does not grow with the classes.
    MOST_TOTAL_ERROR = 3 << 20  # Steps times their error times draws, at which a third of the rows are undecided.

cdef struct LaneState:
    float peaks[LANE_ROWS]
    float totals[LANE_ROWS]
    int32_t undecided[LANE_ROWS]  # Whether each row is left to `draw_row`.


cdef inline int64_t lane_error(const Job* job) noexcept nogil:
    return 2 * job.classes + FIXED_ERROR


cdef inline bint prefers_lanes(const Job* job) noexcept nogil:
    return (
        job.rows >= FEWEST_LANES + (0 if job.is_transposed else job.classes // CLASSES_PER_LANE)
        and job.classes <= (2 * TILE if job.is_transposed else MOST_LANE_CLASSES)
        and job.samples <= MOST_LANE_SAMPLES
        and job.classes * lane_error(job) * job.samples <= MOST_TOTAL_ERROR
    )


cdef inline int64_t columns_bytes(const Job* job) noexcept nogil:
    return job.classes * LANE_ROWS * sizeof(float)


cdef inline int64_t lanes_bytes(const Job* job) noexcept nogil:
    """The uniforms, the columns, and what the steps need in turn: the rows, the draws, and `draw_row`'s workspace."""
    cdef int64_t draws = LANE_ROWS * job.samples * sizeof(int64_t)
    cdef int64_t spare = max(columns_bytes(job), draws, row_bytes(job.classes, job.samples))
    return BATCH_ROWS * job.samples * sizeof(double) + columns_bytes(job) + spare


cdef inline void copy_as_floats(const Tensor* logits, int64_t start, int64_t count, float* out) noexcept nogil:
    never_inline()
    cdef double tile[TILE]
    cdef const char* values
    cdef int64_t size
    while count > 0:
        size = min(TILE, count)
        if logits.dtype == FLOAT64:
            narrow(<const double*>read(logits, start, size, <char*>tile), size, out)
        else:
            values = read_widened(logits, start, size, <char*>out)
            if values != <char*>out:
                memcpy(out, values, size * sizeof(float))
        start, count, out = start + size, count - size, out + size


cdef inline void load_columns(
    const Job* job, int64_t first_row, int64_t rows, float* columns, float* staged
) noexcept nogil:
    """Puts class i of each row at columns[i * LANE_ROWS + lane]. Unused lanes hold zeros."""
    cdef int64_t i, classes = job.classes, start = (first_row - job.first_logits_row) * classes
    if job.is_transposed:
        if rows < LANE_ROWS:
            memset(columns, 0, classes * LANE_ROWS * sizeof(float))
        for i in range(classes):
            start = i * job.rows + first_row
            # The next lanes' logits, as the hardware cannot follow a stream for each class.
            prefetch_row(job.logits.data + (start + LANE_ROWS) * job.logits.itemsize, LANE_ROWS * job.logits.itemsize)
            if rows == LANE_ROWS and job.logits.dtype == FLOAT32:
                memcpy(columns + i * LANE_ROWS, <const float*>job.logits.data + start, LANE_ROWS * sizeof(float))
            else:
                copy_as_floats(job.logits, start, rows, columns + i * LANE_ROWS)
        return
    if job.logits.data != NULL and job.logits.dtype == FLOAT32 and rows == LANE_ROWS:
        staged = <float*>job.logits.data + start
    else:
        memset(staged + rows * classes, 0, (LANE_ROWS - rows) * classes * sizeof(float))
        copy_as_floats(job.logits, start, rows * classes, staged)
    transpose(<const int32_t*>staged, LANE_ROWS, classes, <char*>columns, LANE_ROWS * sizeof(float))


cdef inline void accumulate_logits(float* columns, int64_t classes, LaneState* lanes) noexcept nogil:
    cdef float value, floor = LOWEST_ROUGH_LOGIT, ceiling = HIGHEST_LOGIT
    cdef int64_t i, lane
    for lane in range(LANE_ROWS):
        lanes.peaks[lane], lanes.totals[lane] = -INFINITY, 0
    for i in range(classes):
        for lane in range(LANE_ROWS):
            value = columns[i * LANE_ROWS + lane]
            value = value if value < ceiling else ceiling
            lanes.peaks[lane] = value if value > lanes.peaks[lane] else lanes.peaks[lane]
    for i in range(classes):
        for lane in range(LANE_ROWS):
            lanes.totals[lane] += rough_exp(at_least(columns[i * LANE_ROWS + lane] - lanes.peaks[lane], floor))
            columns[i * LANE_ROWS + lane] = lanes.totals[lane]
    for lane in range(LANE_ROWS):
        lanes.undecided[lane] = fabsf(lanes.peaks[lane]) == <float>INFINITY


cdef inline void accumulate_weights(float* columns, int64_t classes, LaneState* lanes) noexcept nogil:
    cdef float least = 2.0 ** -100, most = 2.0 ** 100
    cdef int64_t i, lane
    memset(lanes, 0, sizeof(LaneState))
    for i in range(classes):
        for lane in range(LANE_ROWS):
            lanes.undecided[lane] |= bits_of(columns[i * LANE_ROWS + lane]) >> 31
            lanes.totals[lane] += columns[i * LANE_ROWS + lane]
            columns[i * LANE_ROWS + lane] = lanes.totals[lane]
    for lane in range(LANE_ROWS):
        lanes.undecided[lane] |= not ((lanes.totals[lane] > least) & (lanes.totals[lane] < most))


cdef inline void fill_lane_uniforms(const Job* job, int64_t first_row, int64_t rows, double* uniforms) noexcept nogil:
    """The rows' uniforms, row after row."""
    cdef uint32_t words[4 * BATCH_ROWS]
    cdef uint32_t* pair
    cdef int64_t sample, lane
    if job.row_seeds == NULL:
        fill_uniform_doubles(&job.stream, (job.call.first_row + first_row) * job.samples, rows * job.samples, uniforms)
        return
    for sample in range(job.samples):
        if sample % 2 == 0:
            fill_seeded_blocks(job.row_seeds, first_row, rows, sample // 2, words)
        for lane in range(rows):
            pair = words + 4 * lane + 2 * (sample % 2)
            uniforms[lane * job.samples + sample] = uniform_double(pair[0], pair[1])


cdef inline void compare_with_steps(
    const Job* job, const float* cdfs, const double* uniforms, int64_t stride, LaneState* lanes, int64_t* found
) noexcept nogil:
    """One draw in each lane, from every `stride`th uniform."""
    cdef float[LANE_ROWS] lows, highs, next_steps
    cdef int32_t passed[LANE_ROWS]
    cdef float unit = 2.0 ** -24, error = lane_error(job), narrowing = 4 * (job.logits.dtype == FLOAT64), margin
    cdef int32_t last = job.classes - 1
    cdef int64_t i, lane
    for lane in range(LANE_ROWS):
        margin = (error + narrowing * fabsf(lanes.peaks[lane])) * unit
        lows[lane] = (<float>uniforms[lane * stride] - margin) * lanes.totals[lane]
        highs[lane] = (<float>uniforms[lane * stride] + margin) * lanes.totals[lane]
        passed[lane] = 0
    for i in range(last):
        for lane in range(LANE_ROWS):
            passed[lane] += cdfs[i * LANE_ROWS + lane] <= lows[lane]
    for lane in range(LANE_ROWS):
        next_steps[lane] = cdfs[passed[lane] * LANE_ROWS + lane]
    for lane in range(LANE_ROWS):
        lanes.undecided[lane] |= (next_steps[lane] <= highs[lane]) & (passed[lane] < last)
        found[lane * stride] = passed[lane]


cdef inline void draw_group(
    const Job* job, int64_t first_row, int64_t rows, const double* uniforms, char* workspace
) noexcept nogil:
    cdef float* cdfs = <float*>workspace
    cdef char* spare = workspace + columns_bytes(job)
    cdef int64_t i, sample, samples = job.samples, draws = rows * samples
    cdef int64_t* found = <int64_t*>spare
    cdef int32_t any_undecided = 0
    cdef LaneState lanes
    cdef Row row
    load_columns(job, first_row, rows, cdfs, <float*>spare)
    if job.normalized:
        accumulate_weights(cdfs, job.classes, &lanes)
    else:
        accumulate_logits(cdfs, job.classes, &lanes)
    for sample in range(samples):
        if samples == 1:  # A constant stride vectorises.
            compare_with_steps(job, cdfs, uniforms, 1, &lanes, found)
        else:
            compare_with_steps(job, cdfs, uniforms + sample, samples, &lanes, found + sample)
    if job.is_transposed and samples > 1:
        for i in range(rows):
            store_draws(job, first_row + i, job.rows, found + i * samples, samples)
    else:
        for i in range(ceil_divide(draws, TILE)):
            store_draws(job, first_row * samples + i * TILE, 1, found + i * TILE, min(TILE, draws - i * TILE))
    for i in range(rows):
        any_undecided |= lanes.undecided[i]
    for i in range(rows if any_undecided else 0):
        if lanes.undecided[i]:
            start_row(&row, job, first_row + i)
            draw_row(&row, spare)


cdef inline void draw_in_lanes(const Job* job, int64_t start, int64_t rows, char* workspace) noexcept nogil:
    cdef double* uniforms = <double*>workspace
    cdef char* rest = <char*>(uniforms + BATCH_ROWS * job.samples)
    cdef int64_t done = 0
    while done < rows:
        if done % BATCH_ROWS == 0:
            fill_lane_uniforms(job, start + done, min(BATCH_ROWS, rows - done), uniforms)
        draw_group(job, start + done, min(LANE_ROWS, rows - done), uniforms + done % BATCH_ROWS * job.samples, rest)
        done += LANE_ROWS


cdef inline void draw_lane_groups(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    draw_in_lanes(<const Job*>context, start, stop - start, workspace_of(<const Job*>context, start, worker))
