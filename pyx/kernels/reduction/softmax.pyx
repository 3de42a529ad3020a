# Softmax and LogSoftmax.
#
# Each block of a row is exponentiated less its own maximum, so that the input is read once and blocks can go to
# different threads. A second pass, in cache, brings the blocks to the row's common scale.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from abi.kernel cimport FLOAT64, TILE, Call, Tensor, kernel, parallel_for, scratch
from numerics.axes cimport Layout, around, ceil_divide, grain_for, too_few_rows
from kernels.math.exp_loops cimport exp_shifted
from kernels.reduction.centres cimport MULTIPLY, SUBTRACT, apply_to_rows, find_peaks
from numerics.exponential cimport exp64, log64, log64_normal
from numerics.halves cimport is_half
from numerics.ordering cimport ASCENDING, row_maximum
from numerics.reducers cimport LANES, Reducer, float_sum, key_maximum, reduce_slabs
from numerics.widening cimport Tile, read_as, read_many, write_as

cdef enum:
    # These three are part of the order of addition.
    BLOCK = 1024  # At most TILE.
    SHORT_ROW = 512  # Up to here, several rows are taken at a time.
    TINY_ROW = 64  # Up to here, a row is added in sequence.
    GRAIN = 16384  # The fewest elements worth a thread.

cdef struct Normalising:
    Call* call
    const Tensor* source
    const Tensor* target
    bint logarithms
    int64_t length
    int64_t blocks
    double* work  # Each worker's peaks and totals.

cdef struct Row:
    const Normalising* job
    int64_t start
    double* peaks  # Of each block.
    double* totals  # Of each block; then the factor that normalises it.
    double peak
    double log_total


cdef inline floating* results_at(const Normalising* job, int64_t start, floating* tile) noexcept nogil:
    """Where to put results: in the output, unless they must still be rounded to 16 bits."""
    return tile if is_half(job.target.dtype) else <floating*>job.target.data + start


cdef void normalise_short_rows(const Normalising* job, int64_t row, int64_t last, floating* weights) noexcept nogil:
    """`weights` is a Tile."""
    cdef Tile[3] room
    cdef floating* shifted = <floating*>&room[0]
    cdef floating* operands = <floating*>&room[1]
    cdef double* totals = <double*>&room[2]
    cdef Reducer maximum = key_maximum(job.source, ASCENDING), total = float_sum(sizeof(floating))
    cdef int64_t i, rows, length = job.length, most = min(<int64_t>(sizeof(Tile) // sizeof(floating)) // length, TILE)
    cdef const floating* logits
    cdef floating* results
    total.sequential = TINY_ROW
    most -= most % LANES if most > LANES else 0
    while row < last:
        rows = min(last - row, most)
        logits = read_many(job.source, row * length, rows * length, weights)
        if rows >= LANES:
            find_peaks(&maximum, logits, rows, length, 1, operands)
        else:
            for i in range(rows):
                operands[i] = row_maximum(logits + i * length, length)
        apply_to_rows(SUBTRACT, logits, rows, length, operands, shifted)
        exp_shifted(shifted, <floating>0, rows * length, weights)
        reduce_slabs(&total, weights, rows, length, 1, totals)
        results = results_at(job, row * length, weights if job.logarithms else shifted)
        if job.logarithms:
            for i in range(rows):
                operands[i] = <floating>(log64_normal(totals[i]) + 0 * totals[i])  # It is at least 1, or NaN.
            apply_to_rows(SUBTRACT, shifted, rows, length, operands, results)
        else:
            for i in range(rows):
                operands[i] = <floating>(1 / totals[i])
            apply_to_rows(MULTIPLY, weights, rows, length, operands, results)
        if is_half(job.target.dtype):
            write_as(job.target, row * length, rows * length, results)
        row += rows


cdef inline void exponentiate(const floating* logits, int64_t count, double peak, floating* results) noexcept nogil:
    exp_shifted(logits, <floating>(0 if peak == -INFINITY else peak), count, results)  # It may be wholly masked.


cdef void total_blocks(Row* row, int64_t first, int64_t last, floating* tile) noexcept nogil:
    cdef const Normalising* job = row.job
    cdef Reducer total = float_sum(sizeof(floating))
    cdef const floating* logits
    cdef floating* results
    cdef int64_t block, start, count
    for block in range(first, last):
        start, count = row.start + block * BLOCK, min(job.length - block * BLOCK, <int64_t>BLOCK)
        logits = read_as(job.source, start, count, tile)
        results = results_at(job, start, tile)  # LogSoftmax replaces them, but by then they are in the cache.
        row.peaks[block] = row_maximum(logits, count)
        exponentiate(logits, count, row.peaks[block], results)
        reduce_slabs(&total, results, 1, count, 1, row.totals + block)


cdef void scale_blocks(Row* row, int64_t first, int64_t last, floating* tile) noexcept nogil:
    cdef const Normalising* job = row.job
    cdef floating factor, peak = <floating>row.peak, log_total = <floating>row.log_total
    cdef const floating* logits
    cdef floating* results
    cdef int64_t block, i, start, count
    for block in range(first, last):
        start, count = row.start + block * BLOCK, min(job.length - block * BLOCK, <int64_t>BLOCK)
        results, factor = results_at(job, start, tile), <floating>row.totals[block]
        if job.logarithms:
            logits = read_as(job.source, start, count, tile)
            for i in range(count):
                results[i] = (logits[i] - peak) - log_total
        else:
            if results == tile:
                exponentiate(read_as(job.source, start, count, tile), count, row.peaks[block], results)
            for i in range(count):
                results[i] *= factor
        if results == tile:
            write_as(job.target, start, count, results)


cdef void total_task(void* row, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef Tile tile
    if (<Row*>row).job.source.dtype == FLOAT64:
        total_blocks(<Row*>row, first, last, <double*>&tile)
    else:
        total_blocks(<Row*>row, first, last, <float*>&tile)


cdef void scale_task(void* row, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef Tile tile
    if (<Row*>row).job.source.dtype == FLOAT64:
        scale_blocks(<Row*>row, first, last, <double*>&tile)
    else:
        scale_blocks(<Row*>row, first, last, <float*>&tile)


cdef void normalise_long_row(const Normalising* job, int64_t index, int worker, int64_t grain) noexcept nogil:
    cdef double* work = job.work + 2 * job.blocks * worker
    cdef Row row = Row(job, index * job.length, work, work + job.blocks, 0, 0)
    cdef double factor, total = 0
    cdef int64_t block
    parallel_for(job.call, total_task, &row, job.blocks, grain)
    row.peak = row_maximum(row.peaks, job.blocks)
    for block in range(job.blocks):
        factor = exp64(row.peaks[block] - row.peak)
        total += factor * row.totals[block]
        row.totals[block] = factor
    for block in range(job.blocks):
        row.totals[block] /= total
    row.log_total = log64(total)
    parallel_for(job.call, scale_task, &row, job.blocks, grain)


cdef void rows_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Normalising* job = <const Normalising*>context
    cdef Tile tile
    cdef int64_t row
    if job.length > SHORT_ROW:
        for row in range(first, last):
            normalise_long_row(job, row, worker, job.blocks)
    elif job.source.dtype == FLOAT64:
        normalise_short_rows(job, first, last, <double*>&tile)
    else:
        normalise_short_rows(job, first, last, <float*>&tile)


cdef void normalise(Call* call, bint logarithms) noexcept nogil:
    cdef const Tensor* source = call.inputs[0]
    cdef Layout layout = around(source, NULL, source.rank - 1)
    cdef int64_t row, blocks = ceil_divide(layout.length, BLOCK)
    cdef int64_t grain = grain_for(layout.outer, layout.length, GRAIN)
    cdef double[2] one_block
    cdef Normalising job = Normalising(call, source, call.outputs[0], logarithms, layout.length, blocks, NULL)
    if source.size == 0:
        return
    job.work = &one_block[0]
    if source.size > BLOCK and layout.length > SHORT_ROW:
        job.work = <double*>scratch(call, 2 * blocks * call.workers, sizeof(double))
        if job.work == NULL:
            return
    if too_few_rows(call, layout.outer) and layout.length > 2 * GRAIN:
        for row in range(layout.outer):
            normalise_long_row(&job, row, 0, GRAIN // BLOCK)
    else:
        parallel_for(call, rows_task, &job, layout.outer, grain)


cdef void run_softmax(Call* call) noexcept nogil:
    normalise(call, False)


cdef void run_log_softmax(Call* call) noexcept nogil:
    normalise(call, True)


KERNELS = {
    "Softmax": kernel(run_softmax, ("logits",)),
    "LogSoftmax": kernel(run_log_softmax, ("logits",)),
}
