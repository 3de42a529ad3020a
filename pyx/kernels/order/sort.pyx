# Sort, along the middle axis of [outer, length, inner].
#
# NumPy's SIMD loop does the sorting, but on integer keys: they have one sorted order, whatever the algorithm.

cimport numpy as cnp
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from numerics.axes cimport Layout, around, ceil_divide, too_few_rows
from abi.kernel cimport TILE, Call, Tensor, attr, kernel, materialize, parallel_for, scratch
from numerics.ordering cimport ASCENDING, highest_key, ordinal, read_keys, write_keys
from numerics.packing cimport mark_at_least, pack
from numerics.selection cimport count_at_least
from numerics.widening cimport needs_64_bits

cdef extern from "numpy/arrayobject.h":
    ctypedef int (*SortLoop "PyArray_SortFunc*")(void* keys, cnp.npy_intp count, void* array) noexcept nogil
    ctypedef struct PyArray_ArrFuncs:
        SortLoop sort[3]
    PyArray_ArrFuncs* PyDataType_GetArrFuncs(cnp.dtype)

cnp.import_array()
cdef SortLoop sort_int32 = PyDataType_GetArrFuncs(cnp.PyArray_DescrFromType(cnp.NPY_INT32)).sort[0]
cdef SortLoop sort_int64 = PyDataType_GetArrFuncs(cnp.PyArray_DescrFromType(cnp.NPY_INT64)).sort[0]

cdef enum:
    GRAIN = 8192  # The fewest elements worth a thread.
    COLUMNS = 16  # Columns are gathered this many at a time, to use whole cache lines.
    LONG_ROW = 65536  # From here, threads share a row: each sorts one range of its values.
    MOST_PARTS = 8  # Each part scans the whole row, so more would gain little.

cdef struct Sorting:
    const Tensor* source
    const Tensor* target
    Layout layout
    bint flip  # Descending order sorts the keys' complements.
    int64_t together  # The rows or columns in one unit of work.
    char* keys  # Each worker's, or the shared row's.
    # A shared row's part i has the keys from bounds[i] to below the next bound, and lies from ends[i] to ends[i + 1].
    int parts
    int64_t start
    int64_t bounds[MOST_PARTS]
    int64_t ends[MOST_PARTS + 1]


cdef inline void flip_keys(const Sorting* job, ordinal* keys, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count if job.flip else 0):
        keys[i] = ~keys[i]


cdef inline void sort_keys(const Sorting* job, ordinal* keys, int64_t rows, int64_t length) noexcept nogil:
    """Sorts each row of flipped keys, and flips them back."""
    cdef SortLoop loop = sort_int32 if sizeof(ordinal) == 4 else sort_int64
    cdef int64_t row
    for row in range(rows if length > 1 else 0):
        loop(keys + row * length, length, NULL)
    flip_keys(job, keys, rows * length)


cdef void load(const Sorting* job, int64_t start, int64_t count, ordinal* keys) noexcept nogil:
    read_keys(job.source, start, count, ASCENDING, keys)
    flip_keys(job, keys, count)


cdef void store(const Sorting* job, int64_t start, int64_t count, const ordinal* keys) noexcept nogil:
    write_keys(job.target, start, count, ASCENDING, keys)


cdef void sort_rows(const Sorting* job, int64_t unit, ordinal* keys) noexcept nogil:
    cdef int64_t length = job.layout.length, row = unit * job.together, rows = min(job.together, job.layout.outer - row)
    if job.keys == NULL:
        keys = <ordinal*>job.target.data + row * length
    load(job, row * length, rows * length, keys)
    sort_keys(job, keys, rows, length)
    store(job, row * length, rows * length, keys)


cdef void sort_columns(const Sorting* job, int64_t unit, ordinal* keys) noexcept nogil:
    cdef int64_t length = job.layout.length, inner = job.layout.inner, strips = ceil_divide(inner, job.together)
    cdef int64_t i, row, column = unit % strips * job.together, width = min(job.together, inner - column)
    cdef int64_t start = unit // strips * length * inner + column
    cdef ordinal[TILE] tile
    for row in range(length):
        load(job, start + row * inner, width, &tile[0])
        for i in range(width):
            keys[i * length + row] = tile[i]
    sort_keys(job, keys, width, length)
    for row in range(length):
        for i in range(width):
            tile[i] = keys[i * length + row]
        store(job, start + row * inner, width, &tile[0])


cdef void units_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef int64_t unit, offset = worker * job.together * job.layout.length if job.keys != NULL else 0
    for unit in range(first, last):
        if job.layout.inner == 1 and needs_64_bits(job.source.dtype):
            sort_rows(job, unit, <int64_t*>job.keys + offset)
        elif job.layout.inner == 1:
            sort_rows(job, unit, <int32_t*>job.keys + offset)
        elif needs_64_bits(job.source.dtype):
            sort_columns(job, unit, <int64_t*>job.keys + offset)
        else:
            sort_columns(job, unit, <int32_t*>job.keys + offset)


cdef inline int64_t keep_part(const Sorting* job, int64_t part, ordinal* keys, int64_t count) noexcept nogil:
    cdef int64_t first, kept = 0
    cdef uint64_t marks
    for first in range(0, count, 64):
        marks = mark_at_least(keys + first, count - first, <ordinal>job.bounds[part])
        if part + 1 < job.parts:
            marks &= ~mark_at_least(keys + first, count - first, <ordinal>job.bounds[part + 1])
        kept += pack(marks, keys + first, count - first, keys + kept)
    return kept


cdef void sort_part(const Sorting* job, int64_t part, ordinal* tile) noexcept nogil:
    cdef int64_t i, step, done = 0, found = 0, at = job.ends[part], count = job.ends[part + 1] - at
    cdef ordinal* keys = <ordinal*>job.target.data + job.start + at if job.keys == NULL else <ordinal*>job.keys + at
    while found < count and done < job.layout.length:
        step = min(job.layout.length - done, <int64_t>TILE)
        load(job, job.start + done, step, tile)
        done += step
        step = min(keep_part(job, part, tile, step), count - found)
        memcpy(keys + found, tile, step * sizeof(ordinal))
        found += step
    for i in range(found, count):  # Only if another thread changed the input since it was counted.
        keys[i] = <ordinal>job.bounds[part]
    sort_keys(job, keys, 1, count)
    store(job, job.start + at, count, keys)


cdef void parts_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Sorting* job = <const Sorting*>context
    cdef int64_t[TILE] tile
    cdef int64_t part
    for part in range(first, last):
        if needs_64_bits(job.source.dtype):
            sort_part(job, part, &tile[0])
        else:
            sort_part(job, part, <int32_t*>tile)


cdef void split_row(Sorting* job, ordinal* tile) noexcept nogil:
    """Takes the bounds from a sample, and counts the keys between them."""
    cdef int64_t i, part, step, length = job.layout.length, stride = length // TILE
    for i in range(TILE):
        load(job, job.start + i * stride + i * 7919 % stride, 1, tile + i)  # Jittered, in case the row has a period.
    sort_keys(job, tile, 1, TILE)
    flip_keys(job, tile, TILE)
    for part in range(job.parts):
        job.bounds[part], job.ends[part + 1] = tile[part * TILE // job.parts], length
    job.bounds[0], job.ends[0] = ~highest_key(tile[0]), 0
    for i in range(ceil_divide(length, TILE)):
        step = min(length - i * TILE, <int64_t>TILE)
        load(job, job.start + i * TILE, step, tile)
        for part in range(1, job.parts):
            job.ends[part] -= count_at_least(tile, step, <ordinal>job.bounds[part])


cdef void share_rows(Call* call, Sorting* job) noexcept nogil:
    cdef int64_t[TILE] tile
    cdef int64_t row
    job.parts = min(call.workers, <int>MOST_PARTS)
    for row in range(job.layout.outer):
        job.start = row * job.layout.length
        if needs_64_bits(job.source.dtype):
            split_row(job, &tile[0])
        else:
            split_row(job, <int32_t*>tile)
        parallel_for(call, parts_task, job, job.parts, 1)


cdef void run_sort(Call* call) noexcept nogil:
    cdef Tensor* source = call.inputs[0]
    cdef Layout layout = around(source, call.inputs[1], source.rank - 1)
    cdef int key_size = 8 if needs_64_bits(source.dtype) else 4
    cdef bint shared = layout.inner == 1 and layout.length >= LONG_ROW and too_few_rows(call, layout.outer)
    cdef int64_t units
    cdef Sorting job
    if source.size == 0 or shared and not materialize(call, source):
        return
    job.source, job.target, job.layout, job.keys = source, call.outputs[0], layout, NULL
    job.flip, job.together = attr(call, "direction", 0), max(TILE // layout.length, 1)
    units = ceil_divide(layout.outer, job.together)
    if layout.inner > 1:
        job.together = min(max(job.together, <int64_t>COLUMNS), layout.inner)
        if layout.outer == 1 and layout.length >= GRAIN:
            job.together = min(job.together, ceil_divide(layout.inner, call.workers))
        units = layout.outer * ceil_divide(layout.inner, job.together)
    if layout.inner > 1 or source.itemsize != key_size:  # Otherwise the keys are sorted in the output's memory.
        job.keys = <char*>scratch(
            call, job.together * layout.length, key_size * (1 if shared or units == 1 else call.workers)
        )
        if job.keys == NULL:
            return
    if shared:
        share_rows(call, &job)
    else:
        parallel_for(call, units_task, &job, units, ceil_divide(GRAIN, job.together * layout.length))


KERNELS = {"Sort": kernel(run_sort, ("values",))}
