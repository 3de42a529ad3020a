# Folds the middle axis of [outer, length, inner], a block of rows at a time.
#
# If that leaves several totals for each output, they are folded in the same way. So the order of addition depends on
# `length` alone: not on the other axes, the threads or the SIMD level.

from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from numerics.axes cimport ceil_divide, fetch_ahead
from numerics.folding cimport (
    DOUBLES, FLOATS, INTS, KEYS, LANES, LONGS, SEQUENTIAL, Fold, Terms,
    fold_runs, lanes_for, merge, of_totals, reset, term_size, total_size
)
from abi.kernel cimport TILE, Call, Dtype, Tensor, parallel_for, scratch
from numerics.ordering cimport Keying, Order, keying_for, lowest_key, read_bits
from numerics.riffling cimport ABREAST, rows_abreast, to_columns, to_rows
from numerics.widening cimport Tile, is_signed, needs_64_bits, read_as

cdef enum:
    BLOCK = 1024  # Part of the order of addition. At most TILE.
    NARROW = 2 * TILE // LANES  # Up to this many columns, their lanes fit two tiles and the rows are read in order.
    FEW_ROWS = 8  # Fewer are not worth putting side by side.
    GRAIN = 65536  # The fewest terms worth a thread.

# Turns `count` totals, which it may overwrite, into the outputs from `start` on.
ctypedef void (*Finish)(Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil

cdef struct Reduction:
    Call* call
    const Tensor* source
    int64_t outer
    int64_t length
    int64_t inner
    Order order
    Keying keying
    const Tensor* target
    Finish finish
    const Tensor* peaks  # LogSumExp's maxima.
    bint may_wrap  # Whether an integer term was so large that its total may have wrapped around.

# One level of folding. A unit of work is a strip of columns in one block, or several whole `slabs`.
cdef struct Level:
    Reduction* job
    Fold fold
    const Tensor* source
    int64_t length
    int64_t blocks
    int64_t slabs
    int64_t strip
    int64_t strips
    char* partials  # [outer, blocks, inner], or NULL on the last level.


cdef void watch_for_wrapping(Reduction* job, const int64_t* terms, int64_t count) noexcept nogil:
    cdef int64_t i, signs = -<int64_t>is_signed(job.source.dtype)
    cdef uint64_t magnitudes = 0
    for i in range(count):
        magnitudes |= terms[i] ^ (terms[i] >> 63 & signs)
    if <double>magnitudes * job.length > INT64_MAX // 4:
        job.may_wrap = True


cdef const char* read_terms(const Level* level, int64_t start, int64_t count, Tile* tile) noexcept nogil:
    cdef const Tensor* source = level.source
    cdef const int64_t* longs
    if source != level.job.source:
        return source.data + start * source.itemsize
    if level.fold.terms == FLOATS:
        return <const char*>read_as(source, start, count, <float*>tile)
    if level.fold.terms == DOUBLES:
        return <const char*>read_as(source, start, count, <double*>tile)
    if level.fold.terms == INTS:
        return <const char*>read_as(source, start, count, <int32_t*>tile)
    if level.fold.terms == LONGS:
        longs = read_as(source, start, count, <int64_t*>tile)
        watch_for_wrapping(level.job, longs, count)
        return <const char*>longs
    if level.fold.terms == KEYS:
        return <const char*>read_bits(source, start, count, <int32_t*>tile)
    return <const char*>read_bits(source, start, count, <int64_t*>tile)


cdef void fold_slabs(const Level* level, int64_t start, int64_t slabs, Tile* tile, char* totals) noexcept nogil:
    """Folds a tile of whole [length, inner] slabs."""
    cdef Fold fold = level.fold
    cdef int64_t taken, length = level.length, width = level.job.inner
    cdef const char* terms = read_terms(level, start, slabs * length * width, tile)
    cdef const char* columns
    cdef Tile first, second
    cdef int64_t[2 * ABREAST] folded, spare
    cdef int size = total_size(fold)
    fetch_ahead(level.source, start + slabs * length * width, slabs * length * width)
    if width == 1 and (length > (SEQUENTIAL if fold.terms <= DOUBLES else LANES) or slabs < FEW_ROWS):
        fold_runs(fold, terms, slabs, length, totals)
        return
    reset(fold, slabs * width, totals)
    while slabs:
        taken = rows_abreast(slabs, length, width, TILE)
        if taken == 1:
            merge(fold, terms, length, width, width, totals)
        else:
            columns = <const char*>to_columns(terms, term_size(fold), taken, length * width, &first, &second)
            reset(fold, width * taken, folded)
            merge(fold, columns, length, width * taken, width * taken, folded)
            memcpy(totals, to_rows(folded, size, taken, width, spare), taken * width * size)
        terms += taken * length * width * term_size(fold)
        totals, slabs = totals + taken * width * size, slabs - taken


cdef void fold_narrow(const Level* level, int64_t start, int64_t rows, Tile* tile, char* totals) noexcept nogil:
    """Folds whole rows. One for each lane, side by side, make one long row of lanes."""
    cdef Tile[2] lanes
    cdef Fold fold = level.fold
    cdef int64_t width = level.job.inner, abreast = lanes_for(rows) if fold.terms <= DOUBLES or width < ABREAST else 1
    cdef int64_t span = abreast * width, stop = start + rows * width
    cdef int64_t count, step, repeats, lane = 0
    cdef const char* terms
    reset(fold, span, lanes)
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        terms = read_terms(level, start, count, tile)
        start += count
        while count > 0:
            step = min(count, span - lane)
            repeats = count // span if step == span else 1
            merge(fold, terms, repeats, step, step, <char*>lanes + lane * total_size(fold))
            terms, count = terms + repeats * step * term_size(fold), count - repeats * step
            lane = 0 if lane + step == span else lane + step
    reset(fold, width, totals)
    merge(of_totals(fold), lanes, abreast, width, width, totals)


cdef void fold_wide(
    const Level* level, int64_t start, int64_t rows, int64_t width, Tile* tile, char* totals
) noexcept nogil:
    """Folds a strip of columns, one lane after another."""
    cdef Tile lane
    cdef int64_t first, row, lanes = lanes_for(rows) if level.fold.terms <= DOUBLES else 1
    cdef int64_t taken, step = lanes * level.job.inner
    cdef const char* terms
    cdef char* into
    for first in range(lanes):
        into = <char*>&lane if first else totals
        reset(level.fold, width, into)
        row = first
        while row < rows:
            terms = read_terms(level, start + row * level.job.inner, width, tile)
            # Terms that needed no converting lie in the source, with the lane's other rows. LONGS must be watched.
            if terms != <char*>tile and level.source.data != NULL and level.fold.terms != LONGS:
                taken = ceil_divide(rows - row, lanes)
            else:
                taken = 1
                fetch_ahead(level.source, start + row * level.job.inner + step, width)
            merge(level.fold, terms, taken, width, step, into)
            row += taken * lanes
        if first:
            merge(of_totals(level.fold), into, 1, width, 0, totals)


cdef void fold_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Level* level = <const Level*>context
    cdef Reduction* job = level.job
    cdef Tile tile, last_totals
    cdef char* totals = <char*>&last_totals
    cdef int64_t unit, block, column, row, rows, start, out, count, slab = level.length * job.inner
    for unit in range(first, last):
        if level.slabs:
            row = unit * level.slabs
            rows = min(level.slabs, job.outer - row)
            out, count = row * job.inner, rows * job.inner
            fold_slabs(level, row * slab, rows, &tile, totals)
        else:
            block, column = unit // level.strips, unit % level.strips * level.strip
            row = block % level.blocks * BLOCK
            rows = min(<int64_t>BLOCK, level.length - row)
            start = block // level.blocks * slab + row * job.inner + column
            out, count = block * job.inner + column, min(level.strip, job.inner - column)
            if level.partials != NULL:
                totals = level.partials + out * total_size(level.fold)
            if job.inner == 1:
                fold_runs(level.fold, read_terms(level, start, rows, &tile), 1, rows, totals)
            elif job.inner <= NARROW:
                fold_narrow(level, start, rows, &tile, totals)
            else:
                fold_wide(level, start, rows, count, &tile, totals)
        if level.partials == NULL:
            job.finish(job, out, count, totals)


cdef bint fold_level(Reduction* job, Fold fold, const Tensor* source, int64_t length) noexcept nogil:
    """Returns False if memory ran out."""
    cdef Level level
    level.job, level.fold, level.source, level.length, level.partials = job, fold, source, length, NULL
    level.blocks, level.slabs, level.strip, level.strips = max(ceil_divide(length, BLOCK), 1), 0, job.inner, 1
    cdef int64_t units = job.outer * level.blocks, cost = max(min(length, <int64_t>BLOCK), 1)
    cdef Tensor partials
    if cost * job.inner <= TILE // 2 and (job.inner == 1 or length <= SEQUENTIAL):
        level.slabs = TILE // (cost * job.inner)
        if length <= SEQUENTIAL:
            level.slabs -= level.slabs % rows_abreast(level.slabs, length, job.inner, TILE)
        units, cost = ceil_divide(job.outer, level.slabs), cost * level.slabs
    elif job.inner > NARROW:
        # Wide strips read best, but each thread needs one.
        level.strips = min(ceil_divide(job.call.workers, units), job.inner // NARROW) if cost > LANES else 1
        level.strips = max(level.strips, ceil_divide(job.inner, TILE))
        level.strip = ceil_divide(job.inner, level.strips * LANES) * LANES
        level.strips = ceil_divide(job.inner, level.strip)
    if level.blocks > 1:
        partials.size, partials.itemsize = units * job.inner, total_size(fold)
        level.partials = partials.data = <char*>scratch(job.call, partials.size, partials.itemsize)
        if partials.data == NULL:
            return False
    parallel_for(job.call, fold_task, &level, units * level.strips, ceil_divide(GRAIN, cost * level.strip))
    return level.blocks == 1 or fold_level(job, of_totals(fold), &partials, level.blocks)


cdef bint fold_all(Reduction* job, Terms terms, Finish finish) noexcept nogil:
    """Takes the kind of 32-bit terms, and widens it if the source needs that."""
    cdef Dtype dtype = job.source.dtype
    cdef bint is_wide = needs_64_bits(dtype)
    cdef Fold fold
    fold.terms, fold.identity = <Terms>(terms | is_wide), 0
    if terms == KEYS:
        job.keying = keying_for(dtype, job.order, <int64_t>0) if is_wide else keying_for(dtype, job.order, <int32_t>0)
        fold.identity = lowest_key(job.source, job.order) - job.keying.nans
    job.finish, fold.keying = finish, job.keying
    return fold_level(job, fold, job.source, job.length)
