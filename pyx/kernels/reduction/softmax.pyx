# Softmax and LogSoftmax.
#
# Each block of a row is exponentiated less its own maximum, so that the input is read once and blocks can go to
# different threads. A second pass, in cache, brings the blocks to the row's common scale.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from numerics.axes cimport Layout, around, ceil_divide, fetch_ahead, too_few_rows
from numerics.exponential cimport exp64, log64
from numerics.folding cimport merge_rows, sum_of
from numerics.halves cimport is_half
from abi.kernel cimport FLOAT64, Call, Tensor, kernel, parallel_for, scratch
from numerics.ordering cimport Keying, row_maximum
from numerics.riffling cimport ABREAST, rows_abreast, to_columns, to_rows
from numerics.weights cimport weigh
from numerics.widening cimport Tile, read_as, read_many, write_as

cdef enum:
    BLOCK = 1024  # Part of the order of addition. At most TILE.
    SHORT_ROW = 512  # Up to here, several rows are taken at a time,
    ROOM = 2  # in buffers of this many tiles.
    TINY_ROW = 64  # Up to here, they go side by side.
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


cdef void normalise_columns(
    const floating* logits, int64_t length, int64_t width, bint logarithms, floating* shifted, floating* results
) noexcept nogil:
    """Normalises each column of [length, width]. `logits` may be either buffer."""
    cdef floating[ABREAST] peaks, factors
    cdef double[ABREAST] totals
    cdef int64_t i, j, at
    for j in range(width):
        peaks[j], totals[j] = logits[j], 0
    for i in range(1, length):
        for j in range(width):
            peaks[j] = max(peaks[j], logits[i * width + j])  # May pass over a NaN, which spoils the total anyway.
    for i in range(length):
        for j in range(width):
            shifted[i * width + j] = logits[i * width + j] - peaks[j]
    weigh(shifted, <floating>0, length * width, results)
    merge_rows(results, length, width, width, Keying(0, 0, 0), &totals[0])
    for j in range(width):
        factors[j] = <floating>(log64(totals[j]) if logarithms else 1 / totals[j])
    for i in range(length):
        for j in range(width):
            at = i * width + j
            results[at] = shifted[at] - factors[j] if logarithms else results[at] * factors[j]


cdef void normalise_rows(
    const floating* logits, int64_t rows, int64_t length, bint logarithms, floating* shifted, floating* results
) noexcept nogil:
    """Normalises each row of [rows, length]. `logits` may be `shifted`."""
    cdef double[ABREAST] totals
    cdef floating peak, factor
    cdef int64_t i, row
    for row in range(rows):
        peak = row_maximum(logits + row * length, length)
        for i in range(row * length, (row + 1) * length):
            shifted[i] = logits[i] - peak
    weigh(shifted, <floating>0, rows * length, results)
    for row in range(rows):
        totals[row] = sum_of(results + row * length, length)
    for row in range(rows):
        factor = <floating>(log64(totals[row]) if logarithms else 1 / totals[row])
        for i in range(row * length, (row + 1) * length):
            results[i] = shifted[i] - factor if logarithms else results[i] * factor


cdef void normalise_short_rows(const Normalising* job, int64_t row, int64_t last, floating* first) noexcept nogil:
    cdef Tile[ROOM] room
    cdef floating* second = <floating*>room
    cdef const floating* logits
    cdef floating* results
    cdef int64_t rows, start, length = job.length
    while row < last:
        rows, start = rows_abreast(last - row, length, 1, sizeof(room) // sizeof(floating)), row * length
        logits = read_many(job.source, start, rows * length, second)
        if length <= TINY_ROW:
            fetch_ahead(job.source, start + rows * length, rows * length)
            logits = <floating*>to_columns(logits, sizeof(floating), rows, length, first, second)
            normalise_columns(logits, length, rows, job.logarithms, first, second)
            results = <floating*>to_rows(second, sizeof(floating), rows, length, first)
        else:
            results = results_at(job, start, first)
            normalise_rows(logits, rows, length, job.logarithms, second, results)
        if results == first or results == second:
            write_as(job.target, start, rows * length, results)
        row += rows


cdef inline void exponentiate(const floating* logits, int64_t count, double peak, floating* results) noexcept nogil:
    weigh(logits, <floating>(0 if peak == -INFINITY else peak), count, results)  # A block may be wholly masked.


cdef void total_blocks(Row* row, int64_t first, int64_t last, floating* tile) noexcept nogil:
    cdef const Normalising* job = row.job
    cdef const floating* logits
    cdef floating* results
    cdef int64_t block, start, count
    for block in range(first, last):
        start, count = row.start + block * BLOCK, min(job.length - block * BLOCK, <int64_t>BLOCK)
        logits = read_as(job.source, start, count, tile)
        results = tile if job.logarithms else results_at(job, start, tile)
        row.peaks[block] = row_maximum(logits, count)
        exponentiate(logits, count, row.peaks[block], results)
        row.totals[block] = sum_of(results, count)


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
    cdef Tile[ROOM] tile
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
    cdef int64_t grain = ceil_divide(GRAIN, max(layout.length, 1))
    cdef double[2] one_block
    cdef Normalising job = Normalising(call, source, call.outputs[0], logarithms, layout.length, blocks, NULL)
    if source.size == 0:
        return
    job.work = &one_block[0]
    if source.size > BLOCK:
        job.work = <double*>scratch(call, 2 * blocks * call.workers, sizeof(double))
        if job.work == NULL:
            return
    if layout.length <= SHORT_ROW:
        grain = ceil_divide(grain, ABREAST) * ABREAST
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
