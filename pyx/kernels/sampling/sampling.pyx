# Draws classes from rows of logits. cdf.pxd defines a draw, and the other paths reach the same one sooner:
# estimate.pxd and groups.pxd for a few draws from a long row, and lanes.pxd for many short rows.

from cython cimport floating
from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport ALL_AXES, FLOAT32, Call, Tensor, attr, fail, kernel, materialize
from kernels.sampling.approximate cimport SUM_BLOCK, sum_blocks
from kernels.sampling.filters cimport draw_filtered_rows, filtering_bytes
from kernels.sampling.gumbel cimport NOISE_COST, draw_distinct_rows, ranking_bytes
from kernels.sampling.job cimport (
    DRAW_COST, GRAIN, ROW_SETUP_COST, Job, Row, run_rows, start_job, start_row, tensor_of, workspace_of,
)
from kernels.sampling.lanes cimport LANE_ROWS, draw_lane_groups, lanes_bytes, prefers_lanes
from kernels.sampling.strategy cimport draw_row, row_bytes
from numerics.axes cimport ceil_divide
from numerics.items cimport SQUARE, Item4, transpose_square
from numerics.philox cimport advanced

cdef enum:
    MOST_STAGED_CLASSES = 1 << 15  # Beyond this, a square of columns takes too much memory.


cdef void draw_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Row row
    cdef int64_t index
    for index in range(start, stop):
        start_row(&row, job, index)
        draw_row(&row, workspace_of(job, start, worker))


cdef void draw_squares_of_columns(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Transposes SQUARE float32 columns at a time, which is far quicker than gathering each by itself."""
    cdef const Job* job = <const Job*>context
    cdef float* staged = <float*>workspace_of(job, start, worker)
    cdef Tensor rows = tensor_of(staged)
    cdef Row row
    cdef int64_t i, index, first = 0, top, classes = job.classes
    for index in range(start, stop):
        if (index - start) % SQUARE == 0:
            first = min(index, job.rows - SQUARE)  # The last squares overlap their neighbours.
            for i in range(ceil_divide(classes, SQUARE)):
                top = min(i * SQUARE, classes - SQUARE)
                transpose_square(
                    job.logits.data + 4 * (top * job.rows + first), 4 * job.rows, <Item4*>staged + top, 4 * classes
                )
        start_row(&row, job, index)
        row.logits, row.start, row.stride = &rows, (index - first) * classes, 1
        draw_row(&row, <char*>(staged + SQUARE * classes))


cdef inline bint prefers_squares(const Job* job) noexcept nogil:
    cdef bint fits = job.rows >= max(SQUARE, 4 * job.call.workers) and SQUARE <= job.classes <= MOST_STAGED_CLASSES
    return fits and job.is_transposed and job.logits.dtype == FLOAT32


cdef inline int64_t lane_task_rows(const Job* job, int64_t cost) noexcept nogil:
    """Once there is work for a second thread, small tasks share it out evenly."""
    return job.rows if 2 * job.rows * cost <= GRAIN else LANE_ROWS * ceil_divide(GRAIN, 6 * LANE_ROWS * cost)


cdef void multinomial(Job* job) noexcept nogil:
    cdef int64_t cost = job.classes + DRAW_COST * job.samples, room = row_bytes(job.classes, job.samples)
    if job.is_transposed and not materialize(job.call, job.logits):
        return
    if prefers_lanes(job):
        run_rows(job, draw_lane_groups, lanes_bytes(job), lane_task_rows(job, cost))
    elif prefers_squares(job):
        room += SQUARE * job.classes * sizeof(float)
        run_rows(job, draw_squares_of_columns, room, SQUARE * ceil_divide(GRAIN, SQUARE * cost))
    else:
        job.shares_rows = job.rows < min(job.call.workers, cost // GRAIN)
        run_rows(job, draw_rows, room, ceil_divide(GRAIN, cost + ROW_SETUP_COST))


cdef void stateless_multinomial(Call* call) noexcept nogil:
    cdef Job job
    if start_job(&job, call, call.inputs[2]):
        multinomial(&job)


cdef void categorical(Call* call) noexcept nogil:
    cdef Job job
    if start_job(&job, call, call.inputs[1]):
        multinomial(&job)


cdef void stateful_multinomial(Call* call) noexcept nogil:
    cdef Job job
    if start_job(&job, call, NULL):
        multinomial(&job)
        # TensorFlow reserves 512 blocks for each draw, counting a row's draws in fours.
        call.stream[0] = advanced(&job.stream, <uint64_t>512 * job.rows * 4 * ceil_divide(job.samples, 4))


cdef void sample_logits(Call* call) noexcept nogil:
    cdef Job job
    if not start_job(&job, call, call.inputs[1]):
        return
    cdef int64_t group = LANE_ROWS if prefers_lanes(&job) else 1, cost = 2 * (job.classes + ROW_SETUP_COST)
    run_rows(&job, draw_filtered_rows, filtering_bytes(&job), group * ceil_divide(GRAIN, group * cost))


cdef void draw_without_replacement(Job* job) noexcept nogil:
    cdef int64_t cost = NOISE_COST * (job.classes + ROW_SETUP_COST)
    job.shares_rows = job.rows < min(job.call.workers, cost // GRAIN)
    run_rows(job, draw_distinct_rows, ranking_bytes(job) + row_bytes(job.classes, 0), ceil_divide(GRAIN, cost))


cdef void sample_without_replacement(Call* call) noexcept nogil:
    cdef Job job
    if start_job(&job, call, call.inputs[2]):
        draw_without_replacement(&job)


cdef bint check_probabilities(Call* call, const floating* p, int64_t count) noexcept nogil:
    """They must add up to 1 within NumPy's tolerance, the square root of their dtype's epsilon."""
    cdef double total = sum_blocks(p, count // SUM_BLOCK)
    cdef int64_t i, valid = 0
    for i in range(count - count % SUM_BLOCK, count):
        total += p[i]
    for i in range(count):
        valid += p[i] >= 0
    for i in range(count if valid < count else 0):
        if not p[i] >= 0:
            fail(call, "bad_parameter", 0, i, ALL_AXES)
            return False
    if abs(total - 1) <= (2.0 ** -11.5 if sizeof(floating) == 4 else 2.0 ** -26):
        return True
    fail(call, "sum_not_one", 0, 0, 0)
    return False


cdef void weighted_integers(Call* call) noexcept nogil:
    cdef const Tensor* p = call.inputs[0]
    cdef Job job
    if p.dtype == FLOAT32 and not check_probabilities(call, <const float*>p.data, p.size):
        return
    if p.dtype != FLOAT32 and not check_probabilities(call, <const double*>p.data, p.size):
        return
    if start_job(&job, call, call.inputs[2]):
        job.normalized = True
        if attr(call, "replace", True):
            multinomial(&job)
        else:
            draw_without_replacement(&job)


KERNELS = {
    "StatelessMultinomial": kernel(stateless_multinomial, streamed=("logits",)),
    "Multinomial": kernel(stateful_multinomial, streamed=("logits",)),
    "RandomMultinomial": kernel(stateful_multinomial, streamed=("logits",)),
    "Categorical": kernel(categorical, streamed=("logits",)),
    "WeightedIntegers": kernel(weighted_integers),
    "SampleLogits": kernel(sample_logits, streamed=("logits",)),
    "SampleWithoutReplacement": kernel(sample_without_replacement, streamed=("logits",)),
}
