# Sums a function of each term's distance from a centre: exp, from the maximum, or the square, from the mean.
#
# Small slabs are read once, and both passes run in the cache. Otherwise the centres are a reduction of their own.

from cython cimport floating
from libc.stdint cimport int64_t

from abi.kernel cimport FLOAT64, TILE, Call, Dtype, Tensor, itemsize_of, parallel_for, scratch
from kernels.reduction.blocks cimport BLOCK, Reduce, Reduction, reduce_all
from kernels.reduction.layout cimport Derived, derive
from numerics.axes cimport Layout, grain_for
from kernels.reduction.centres cimport SQUARED_DIFFERENCE, SUBTRACT, Operation, apply_to_slabs, exp_shifted, find_peaks
from numerics.ordering cimport ASCENDING
from numerics.reducers cimport LANES, NARROW, SEQUENTIAL, Reducer, float_sum, key_maximum, reduce_slabs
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


cdef inline Operation first_step(const Centred* work) noexcept nogil:
    return SUBTRACT if work.distance == EXPONENTIAL else SQUARED_DIFFERENCE


cdef inline void centre_slabs(const Centred* work, int64_t first, int64_t last, floating* buffer) noexcept nogil:
    cdef const Reduction* job = work.job
    cdef int64_t i, count, length = job.layout.length, width = job.layout.inner, size = length * width
    cdef int64_t most = max(min(<int64_t>(sizeof(Tile) // sizeof(floating)) // size, TILE // width), 1)
    cdef Reducer maximum = key_maximum(job.source, ASCENDING), total = float_sum(sizeof(floating))
    cdef Tile[SMALL_TILES] room
    cdef floating* distances = <floating*>room
    cdef Tile centres, totals
    cdef const floating* terms
    most -= most % LANES if most > LANES else 0
    while first < last:
        count = min(last - first, most)
        terms = read_many(job.source, first * size, count * size, buffer)
        if work.distance == EXPONENTIAL:
            find_peaks(&maximum, terms, count, length, width, <floating*>&centres)
        elif floating is double:
            reduce_slabs(&total, terms, count, length, width, &centres)
            for i in range(count * width):
                (<double*>&centres)[i] /= length
        apply_to_slabs(first_step(work), terms, count, length, width, <const floating*>&centres, distances)
        if work.distance == EXPONENTIAL:
            exp_shifted(distances, <floating>0, count * size, distances)
        reduce_slabs(&total, distances, count, length, width, &totals)
        work.conclude(job, first * width, count * width, &centres, <double*>&totals)
        first += count


cdef inline void centre_slabs_task(void* work, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef Tile[SMALL_TILES] buffer
    if (<const Centred*>work).centres.dtype == FLOAT64:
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
    if 0 < size <= SMALL_TILES * TILE and layout.length <= BLOCK:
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
