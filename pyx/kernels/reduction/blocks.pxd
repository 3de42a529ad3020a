# Reduces the middle axis of [outer, length, inner], a block of rows at a time.
#
# If that leaves several totals for each output, the next level reduces them in the same way. So the order of addition
# depends on `length` alone: not on the other axes, the threads or the SIMD level.

from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT32, FLOAT64, INT32, TILE, Call, Tensor, parallel_for, scratch
from kernels.reduction.layout cimport Transposed, arrange
from numerics.axes cimport Layout, ceil_divide, fetch_ahead, grain_for
from numerics.reducers cimport (
    LANES, MAX_TOTAL_WORDS, NARROW, Reducer, accumulate_lanes, accumulate_rows, combine_lanes, lanes_for, of_totals,
    reduce_slabs
)
from numerics.widening cimport Tile, is_float, read_many

cdef enum:
    BLOCK = 1024  # Part of the order of addition. At most TILE.
    STACKED = 8  # Long rows that are read together, for each load and store of their totals.
    TERMS_PER_THREAD = 65536  # The fewest that are worth one.

# Turns `count` totals, at most TILE, into the outputs from `start` on. It may overwrite them.
ctypedef void (*Finish)(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil

cdef struct Reduction:
    Call* call
    const Tensor* source
    Layout layout
    const Tensor* target
    Reducer reducer
    Finish finish
    void* context  # For `finish`.

cdef struct Level:
    const Reduction* job
    Reducer reducer
    const Tensor* source
    bint in_place  # Whether the terms are in memory as they are needed, so that any number can be read at once.
    int64_t length
    int64_t blocks
    int64_t strip  # The most columns that are reduced together.
    int64_t strips
    char* partials  # [outer, blocks, inner], or NULL on the last level.


cdef inline const char* read_terms(const Level* level, int64_t start, int64_t count, Tile* buffer) noexcept nogil:
    cdef const Tensor* source = level.source
    if level.in_place:
        return source.data + start * source.itemsize
    if level.reducer.dtype == FLOAT32:
        return <const char*>read_many(source, start, count, <float*>buffer)
    if level.reducer.dtype == FLOAT64:
        return <const char*>read_many(source, start, count, <double*>buffer)
    if level.reducer.dtype == INT32:
        return <const char*>read_many(source, start, count, <int32_t*>buffer)
    return <const char*>read_many(source, start, count, <int64_t*>buffer)


cdef inline void slabs_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    """Reduces whole [length, inner] slabs, several at a time."""
    cdef const Level* level = <const Level*>context
    cdef int64_t count, width = level.job.layout.inner, size = level.length * width
    cdef int64_t most = last - first
    cdef Tile[MAX_TOTAL_WORDS] totals
    cdef Tile tile
    if most * max(size, width) > TILE:  # Rows in place take one pass, but each strip of a slab takes its own.
        most = TILE // max(width, size if not level.in_place else 1 if width == 1 else size // 4)
        most = most - most % LANES if most > LANES else max(most, 1)
    while first < last:
        count = min(last - first, most)
        reduce_slabs(
            &level.reducer, read_terms(level, first * size, count * size, &tile), count, level.length, width, totals
        )
        level.job.finish(level.job, first * width, count * width, totals)
        first += count


cdef inline void runs_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    """Reduces the blocks of long rows, where `inner` is 1. The lanes of several blocks are added up together."""
    cdef const Level* level = <const Level*>context
    cdef const Reducer* reducer = &level.reducer
    cdef Reducer second = of_totals(reducer)
    cdef int64_t i, size, count, done = first % level.blocks * BLOCK
    cdef int64_t start = first // level.blocks * level.length + done
    cdef Tile tile, lanes
    cdef const char* terms
    cdef char* own
    while first < last:
        count = min(last - first, <int64_t>LANES)
        for i in range(count):
            size, own = min(level.length - done, <int64_t>BLOCK), <char*>&lanes + i * LANES * reducer.total_size
            terms = read_terms(level, start, size, &tile)
            if size > reducer.sequential:
                accumulate_lanes(reducer, terms, 1, size, LANES, True, own)
            else:  # These few all go to the first lane.
                accumulate_rows(reducer, terms, 0, 0, LANES, True, own)
                accumulate_rows(reducer, terms, size, 1, 1, True, own)
            start, done = start + size, 0 if done + size == level.length else done + size
        combine_lanes(&second, <char*>&lanes, count, 1, level.partials + first * reducer.total_size)
        first += count


cdef inline void reduce_narrow(const Level* level, int64_t start, int64_t rows, char* totals) noexcept nogil:
    """Reads whole rows, in order. One for each lane, side by side, make one long row of lanes."""
    cdef Tile[2 * MAX_TOTAL_WORDS] lanes
    cdef Tile[2] buffer
    cdef const char* terms
    cdef Reducer second = of_totals(&level.reducer)
    cdef int64_t width = level.job.layout.inner, lane_count = lanes_for(&level.reducer, rows, width)
    cdef int64_t count, done = 0, span = lane_count * width, most = max(TILE // span, STACKED if level.in_place else 1)
    while done < rows * width:
        count = min(rows * width - done, most * span)
        terms = read_terms(level, start + done, count, buffer)
        accumulate_lanes(&level.reducer, terms, 1, count, span, not done, lanes)
        done += count
    accumulate_rows(&second, lanes, lane_count if rows else 0, width, width, True, totals)


cdef inline void reduce_wide(const Level* level, int64_t start, int64_t rows, int64_t width, char* out) noexcept nogil:
    """Reduces a strip of columns, one lane after another."""
    cdef Tile[MAX_TOTAL_WORDS] lane
    cdef Tile tile
    cdef Reducer second = of_totals(&level.reducer)
    cdef int64_t first, row, taken, inner = level.job.layout.inner, lanes = lanes_for(&level.reducer, rows, inner)
    cdef const char* terms
    if rows == 0:
        accumulate_rows(&second, lane, 0, 0, width, True, out)
    for first in range(lanes):
        row = first
        while row < rows:
            terms = read_terms(level, start + row * inner, width, &tile)
            taken = min(ceil_divide(rows - row, lanes), <int64_t>STACKED) if level.in_place else 1
            if not level.in_place:
                fetch_ahead(level.source, start + (row + lanes) * inner, width)
            accumulate_rows(
                &level.reducer, terms, taken, lanes * inner, width, row == first, <char*>lane if first else out
            )
            row += taken * lanes
        if first:
            accumulate_rows(&second, lane, 1, 0, width, False, out)


cdef inline void strips_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    """Reduces strips of columns, each within one block."""
    cdef const Level* level = <const Level*>context
    cdef Tile[MAX_TOTAL_WORDS] last_totals
    cdef char* totals = <char*>last_totals
    cdef int64_t unit, block, column, row, rows, start, width, inner = level.job.layout.inner
    for unit in range(first, last):
        block, column = unit // level.strips, unit % level.strips * level.strip
        row = block % level.blocks * BLOCK
        rows, width = min(<int64_t>BLOCK, level.length - row), min(level.strip, inner - column)
        start = (block // level.blocks * level.length + row) * inner + column
        if level.partials != NULL:
            totals = level.partials + (block * inner + column) * level.reducer.total_size
        if inner <= NARROW:
            reduce_narrow(level, start, rows, totals)
        else:
            reduce_wide(level, start, rows, width, totals)
        if level.partials == NULL:
            level.job.finish(level.job, block * inner + column, width, totals)


cdef inline bint reduce_level(Level* level) noexcept nogil:
    cdef Call* call = level.job.call
    cdef int64_t outer = level.job.layout.outer, inner = level.job.layout.inner
    cdef int64_t units, rows = max(min(level.length, <int64_t>BLOCK), 1)
    level.blocks, level.strip, level.strips, level.partials = max(ceil_divide(level.length, BLOCK), 1), inner, 1, NULL
    # Slabs in place need no tile, and short ones no lanes.
    if level.blocks == 1 and (rows * inner <= TILE or (level.in_place and rows <= LANES and inner <= TILE // 2)):
        parallel_for(call, slabs_task, level, outer, grain_for(outer, rows * inner, TERMS_PER_THREAD))
        return True
    units = outer * level.blocks
    if level.blocks > 1:
        level.partials = <char*>scratch(call, units * inner, level.reducer.total_size)
        if level.partials == NULL:
            return False
    if inner > NARROW:
        # Wide strips read best, but each thread needs one.
        level.strips = min(ceil_divide(call.workers, units), inner // NARROW) if rows > LANES else 1
        level.strips = max(level.strips, ceil_divide(inner, TILE))
        level.strip = ceil_divide(inner, level.strips * LANES) * LANES
        level.strips = ceil_divide(inner, level.strip)
    parallel_for(
        call, runs_task if inner == 1 else strips_task, level, units * level.strips,
        ceil_divide(TERMS_PER_THREAD, rows * level.strip),
    )
    return True


cdef inline bint reduce_all(Reduction* job, Reducer reducer, Finish finish) noexcept nogil:
    """Returns False if memory ran out."""
    cdef const Tensor* source = job.source
    cdef Tensor partials
    cdef Level level
    job.reducer, job.finish = reducer, finish
    level.job, level.reducer, level.source, level.length = job, reducer, source, job.layout.length
    level.in_place = (
        source.data != NULL and source.itemsize == reducer.term_size
        and is_float(source.dtype) == is_float(reducer.dtype)
    )
    while reduce_level(&level):
        if level.partials == NULL:
            return True
        partials.data, partials.itemsize = level.partials, reducer.total_size
        level.reducer, level.source, level.length, level.in_place = of_totals(&reducer), &partials, level.blocks, True
    return False


ctypedef void (*Reduce)(Reduction* job) noexcept nogil


cdef inline void run_reduction(Call* call) noexcept nogil:
    """The kernel of an op with an input and optional axes. Its variant is a `Reduce`."""
    cdef Transposed transposed
    cdef Reduction job
    job.call, job.target = call, call.outputs[0]
    job.source = arrange(call, call.inputs[1], job.target.size, &job.layout, &transposed)
    if job.source != NULL:
        (<Reduce>call.variant)(&job)
