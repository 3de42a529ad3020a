# Float sums of rows whose ids come in runs, as sorted ones do. A run's total stays in registers, and still takes its
# terms in input order.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT32, TILE, VECTOR_BYTES
from kernels.scatter.combine cimport GROUP, IN_ORDER, Updates
from kernels.scatter.job cimport Range, Scatter, close_row
from numerics.indices cimport CACHE_LINE, ROWS_AHEAD, prefetch
from numerics.inlining cimport flattened
from numerics.packing cimport mark_at_least, pack
from numerics.vectors cimport Vector, load_vector, store_vector, vector_add, vector_multiply, vector_repeat

cdef enum:
    MOST_VECTORS = 4  # Of one row at a time.


cdef inline int64_t find_runs(const int64_t* rows, int64_t count, int64_t* starts) noexcept nogil:
    """Returns their number, and ends `starts` with `count`."""
    cdef int32_t[TILE] is_first
    cdef int64_t i, found = 0
    is_first[0] = True
    for i in range(1, count):
        is_first[i] = rows[i] != rows[i - 1]
    for i in range(0, count, 64):
        found += pack(mark_at_least(is_first + i, count - i, 1), IN_ORDER + i, count - i, starts + found)
    starts[found] = count
    return found


cdef inline void add_columns(
    char* totals, const char* values, const Updates* updates, Range run, const floating* scales, int vectors, int size
) noexcept nogil:
    """For a constant number of `vectors`, each of `size` bytes."""
    cdef Vector[MOST_VECTORS] sums
    cdef Vector term
    cdef const int64_t* picks = updates.picks
    cdef int64_t k, stride = updates.stride * sizeof(floating)
    cdef floating like = 0
    cdef int i
    for i in range(vectors):
        sums[i] = load_vector(totals + i * size, size)
    for k in range(run.start, run.stop):
        for i in range(vectors):
            if i * VECTOR_BYTES % CACHE_LINE == 0:
                prefetch(values + picks[k + ROWS_AHEAD] * stride + i * size)
            term = load_vector(values + picks[k] * stride + i * size, size)
            if scales != NULL:
                term = vector_multiply(term, vector_repeat(scales[updates.positions[k]]), like)
            sums[i] = vector_add(sums[i], term, like)
        prefetch(values + picks[k + ROWS_AHEAD] * stride + vectors * size - 1)
    for i in range(vectors):
        store_vector(totals + i * size, size, sums[i])


cdef inline void add_run(char* totals, const Updates* updates, Range run, const floating* scales) noexcept nogil:
    cdef const char* values = updates.values
    cdef int64_t done = 0, length = updates.width * sizeof(floating)
    while length - done >= MOST_VECTORS * VECTOR_BYTES:
        add_columns(totals + done, values + done, updates, run, scales, MOST_VECTORS, VECTOR_BYTES)
        done += MOST_VECTORS * VECTOR_BYTES
    if length - done >= 2 * VECTOR_BYTES:
        add_columns(totals + done, values + done, updates, run, scales, 2, VECTOR_BYTES)
        done += 2 * VECTOR_BYTES
    while done < length:
        add_columns(totals + done, values + done, updates, run, scales, 1, min(length - done, VECTOR_BYTES))
        done += VECTOR_BYTES


cdef inline flattened add_row_runs(const Scatter* job, const Updates* updates) noexcept nogil:
    cdef int64_t[TILE + 1] starts
    cdef int64_t i, row, stride = job.width * job.itemsize
    cdef Range run
    for i in range(find_runs(updates.rows, updates.count, starts)):
        run.stop, row = starts[i], updates.rows[starts[i]]
        while run.stop < starts[i + 1]:
            run = Range(run.stop, starts[i + 1])
            if updates.terms != NULL:
                if updates.terms[row] >= GROUP:
                    close_row(job, row)
                run.stop = min(run.stop, run.start + GROUP - updates.terms[row])
                updates.terms[row] += run.stop - run.start
            if job.cell == FLOAT32:
                add_run(updates.totals + row * stride, updates, run, <const float*>updates.scales)
            else:
                add_run(updates.totals + row * stride, updates, run, <const double*>updates.scales)
