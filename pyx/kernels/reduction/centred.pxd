# Sums a function of each term's distance from a centre: exp, from the maximum, or the square, from the mean.
#
# Small slabs are read once, and both passes run in the cache. Otherwise the centres are a reduction of their own.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT64, TILE, VECTOR_BYTES, Call, Dtype, Tensor, itemsize_of, parallel_for, scratch
from abi.stack cimport stack_tile
from kernels.math.exp_loops cimport exp_shifted, exp_shifted_slabs
from kernels.reduction.blocks cimport BLOCK, Reduce, Reduction, reduce_all
from kernels.reduction.layout cimport Derived, derive
from kernels.reduction.centres cimport SQUARED_DIFFERENCE, SUBTRACT, Operation, apply_to_slabs, find_peaks
from numerics.axes cimport Layout, grain_for
from numerics.ordering cimport ASCENDING
from numerics.reducers cimport NARROW, SEQUENTIAL, Reducer, float_sum, key_maximum, reduce_slabs
from numerics.transpose cimport transpose
from numerics.vectors cimport (
    Vector, load_doubles, store_doubles, vector_add, vector_divide, vector_multiply, vector_repeat, vector_subtract
)
from numerics.widening cimport Tile, read_as, read_many

cdef enum:
    SMALL_TILES = 4  # The most in a small slab.
    CENTRED_PER_THREAD = 16384  # The fewest terms that are worth one.

cdef enum Distance:
    EXPONENTIAL
    SQUARE

# Turns `count` centres and totals, at most TILE, into the outputs from `start` on. It may overwrite the totals.
ctypedef void (*Conclude)(
    const Reduction* job, int64_t start, int64_t count, const void* centres, double* totals
) noexcept nogil

cdef struct Centred:
    const Reduction* job
    Distance distance
    Conclude conclude
    Tensor centres  # In the dtype that the distances are worked in.
    bint reads_doubles  # In small slabs.


cdef inline Operation first_step(const Centred* work) noexcept nogil:
    return SUBTRACT if work.distance == EXPONENTIAL else SQUARED_DIFFERENCE


cdef inline void total_squares(
    const floating* terms, int64_t length, int64_t width, int64_t count, double* totals
) noexcept nogil:
    """Both passes in registers, over the first `count` columns of a short slab: at most a vector of totals."""
    cdef Vector distances, means = vector_repeat(<double>0), squares = means
    cdef int64_t row
    for row in range(length):
        means = vector_add(means, load_doubles(terms + row * width, count), <double>0)
    means = vector_divide(means, vector_repeat(<double>length), <double>0)
    for row in range(length):
        distances = vector_subtract(load_doubles(terms + row * width, count), means, <double>0)
        squares = vector_add(squares, vector_multiply(distances, distances, <double>0), <double>0)
    store_doubles(totals, count, squares)


cdef inline void total_slabs(
    const Centred* work, const floating* terms, int64_t count, int64_t width, floating* centres, double* totals
) noexcept nogil:
    cdef int64_t _, i, column, length = work.job.layout.length, size = length * width, lanes = VECTOR_BYTES // 8
    cdef Reducer maximum = key_maximum(work.job.source, ASCENDING), total = float_sum(sizeof(floating))
    cdef floating* distances = <floating*>stack_tile(SMALL_TILES * sizeof(Tile))
    if work.distance == EXPONENTIAL:
        find_peaks(&maximum, terms, count, length, width, centres)
    elif length <= SEQUENTIAL:
        for _ in range(count):
            column = 0
            while column + lanes <= width:
                total_squares(terms + column, length, width, lanes, totals + column)
                column += lanes
            if column < width:
                total_squares(terms + column, length, width, width - column, totals + column)
            terms, totals = terms + size, totals + width
        return
    elif floating is double:
        reduce_slabs(&total, terms, count, length, width, centres)
        for i in range(count * width):
            centres[i] /= length
    if work.distance == EXPONENTIAL and width * sizeof(floating) % VECTOR_BYTES == 0:
        exp_shifted_slabs(terms, count, length, width, centres, distances)
    else:
        apply_to_slabs(first_step(work), terms, count, length, width, centres, distances)
        if work.distance == EXPONENTIAL:
            exp_shifted(distances, <floating>0, count * size, distances)
    reduce_slabs(&total, distances, count, length, width, totals)


cdef inline void centre_slabs(const Centred* work, int64_t first, int64_t last, floating* buffer) noexcept nogil:
    cdef const Reduction* job = work.job
    cdef int64_t count, length = job.layout.length, width = job.layout.inner, size = length * width
    cdef int64_t most = max(min(<int64_t>(sizeof(Tile) // sizeof(floating)) // size, TILE // width), 1)
    cdef int64_t lanes = VECTOR_BYTES // sizeof(floating)
    cdef Tile columns, centres, totals
    cdef const floating* terms
    while first < last:
        count = min(last - first, most)
        count -= count % lanes if count > lanes else 0
        terms = read_many(job.source, first * size, count * size, buffer)
        if width == 1 and length <= SEQUENTIAL and count >= lanes:  # Short rows become one slab's columns.
            if floating is float:
                transpose(<const int32_t*>terms, count, length, <char*>&columns, count * sizeof(floating))
            else:
                transpose(<const int64_t*>terms, count, length, <char*>&columns, count * sizeof(floating))
            total_slabs(work, <const floating*>&columns, 1, count, <floating*>&centres, <double*>&totals)
        else:
            total_slabs(work, terms, count, width, <floating*>&centres, <double*>&totals)
        work.conclude(job, first * width, count * width, &centres, <double*>&totals)
        first += count


cdef inline void centre_slabs_task(void* work, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef Tile[SMALL_TILES] buffer
    if (<const Centred*>work).reads_doubles:
        centre_slabs(<const Centred*>work, first, last, <double*>buffer)
    else:
        centre_slabs(<const Centred*>work, first, last, <float*>buffer)


cdef inline void find_distances(const Derived* derived, int64_t start, int64_t count, floating* out) noexcept nogil:
    cdef const Centred* work = <const Centred*>derived.context
    cdef int64_t rows, width, done = 0, length = work.job.layout.length, inner = work.job.layout.inner
    cdef int64_t row = start // inner % length, column = start % inner
    cdef const floating* centres = <const floating*>work.centres.data + start // (length * inner) * inner
    cdef Tile tile
    cdef const floating* terms = read_as(derived.source, start, count, <floating*>&tile)
    if work.distance == EXPONENTIAL and inner == 1 and count <= length - row:
        exp_shifted(terms, centres[0], count, out)
        return
    while done < count:  # Each step takes part of a row, or whole rows of one slab.
        width = min(count - done, inner - column)
        rows = min((count - done) // inner, length - row) if width == inner else 1
        apply_to_slabs(first_step(work), terms + done, 1, rows, width, centres + column, out + done)
        done, row, column = done + rows * width, row + rows, 0
        if row == length:
            row, centres = 0, centres + inner
    if work.distance == EXPONENTIAL:
        exp_shifted(out, <floating>0, count, out)


cdef inline const char* fill_distances(Call* producer, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Derived* derived = <const Derived*>producer
    if count and derived.tensor.dtype == FLOAT64:
        find_distances(derived, start, count, <double*>out)
    elif count:
        find_distances(derived, start, count, <float*>out)
    return out


cdef inline void finish_centred(const Reduction* job, int64_t start, int64_t count, void* totals) noexcept nogil:
    cdef const Centred* work = <const Centred*>job.context
    work.conclude(job, start, count, work.centres.data + start * work.centres.itemsize, <double*>totals)


cdef inline void reduce_centred(
    Reduction* job, Distance distance, Dtype dtype, Reduce find_centres, Conclude conclude
) noexcept nogil:
    """Works in `dtype`, which is float32 or float64."""
    cdef Layout layout = job.layout
    cdef int64_t size = layout.length * layout.inner, grain = grain_for(layout.outer, size, CENTRED_PER_THREAD)
    cdef Reduction first_pass
    cdef Derived derived
    cdef Centred work
    work.job, work.distance, work.conclude = job, distance, conclude
    work.centres.dtype, work.centres.itemsize = dtype, itemsize_of(dtype)
    work.reads_doubles = dtype == FLOAT64 if layout.length > SEQUENTIAL else job.source.dtype == FLOAT64
    if 0 < size <= SMALL_TILES * TILE * (1 if work.reads_doubles else 2) and layout.length <= BLOCK:
        if layout.inner <= (TILE if layout.length <= SEQUENTIAL else NARROW):
            parallel_for(job.call, centre_slabs_task, &work, layout.outer, grain)
            return
    work.centres.data = <char*>scratch(job.call, job.target.size, work.centres.itemsize)
    if work.centres.data == NULL:
        return
    first_pass = job[0]
    first_pass.target = &work.centres
    find_centres(&first_pass)
    if job.call.fault.code == NULL:
        job.source, job.context = derive(&derived, job.source, fill_distances, &work), &work
        derived.tensor.dtype, derived.tensor.itemsize = dtype, work.centres.itemsize
        reduce_all(job, float_sum(work.centres.itemsize), finish_centred)
