# Draws classes from rows of logits. The parts are in this folder; cdf.pxi defines what a draw is.

from libc.stdint cimport int64_t, uint64_t

from numerics.axes cimport ceil_divide
from numerics.items cimport SQUARE, Item4, transpose_square
from abi.kernel cimport FLOAT32, Call, Tensor, kernel, materialize
from numerics.philox cimport advanced

include "rows.pxi"
include "cdf.pxi"
include "rough.pxi"
include "estimate.pxi"
include "groups.pxi"
include "paths.pxi"
include "lanes.pxi"
include "floors.pxi"
include "top_p.pxi"
include "filters.pxi"
include "distinct.pxi"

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


cdef inline bint suits_squares(const Job* job) noexcept nogil:
    cdef bint fits = job.rows >= max(SQUARE, 4 * job.call.workers) and SQUARE <= job.classes <= MOST_STAGED_CLASSES
    return fits and job.is_transposed and job.logits.dtype == FLOAT32


cdef void multinomial(Job* job) noexcept nogil:
    cdef int64_t cost = job.classes + DRAW_COST * job.samples, room = row_bytes(job.classes, job.samples)
    if job.is_transposed and not materialize(job.call, job.logits):
        return
    if suits_lanes(job):
        run_rows(job, draw_lane_groups, lanes_bytes(job), LANES * ceil_divide(GRAIN, 2 * LANES * cost))
    elif suits_squares(job):
        room += SQUARE * job.classes * sizeof(float)
        run_rows(job, draw_squares_of_columns, room, SQUARE * ceil_divide(GRAIN, SQUARE * cost))
    else:
        job.shares_rows = job.rows < min(job.call.workers, cost // GRAIN)
        run_rows(job, draw_rows, room, ceil_divide(GRAIN, cost + ROW_COST))


cdef void stateless_multinomial(Call* call) noexcept nogil:
    cdef Job job
    if start_job(&job, call, call.inputs[2]):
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
    cdef int64_t group = LANES if suits_lanes(&job) else 1, cost = 2 * (job.classes + ROW_COST)
    run_rows(&job, draw_filtered_rows, filtering_bytes(&job), group * ceil_divide(GRAIN, group * cost))


cdef void sample_without_replacement(Call* call) noexcept nogil:
    cdef Job job
    if not start_job(&job, call, call.inputs[2]):
        return
    cdef int64_t cost = KEY_COST * (job.classes + ROW_COST)
    cdef int64_t workspace_bytes = 2 * distinct_plan(&job).capacity * sizeof(int64_t) + row_bytes(job.classes, 0)
    job.shares_rows = job.rows < min(call.workers, cost // GRAIN)
    run_rows(&job, draw_distinct_rows, workspace_bytes, ceil_divide(GRAIN, cost))


KERNELS = {
    "StatelessMultinomial": kernel(stateless_multinomial, streamed=("logits",)),
    "Multinomial": kernel(stateful_multinomial, streamed=("logits",)),
    "RandomMultinomial": kernel(stateful_multinomial, streamed=("logits",)),
    "SampleLogits": kernel(sample_logits, streamed=("logits",)),
    "SampleWithoutReplacement": kernel(sample_without_replacement, streamed=("logits",)),
}
