# SparseToDense with sorted indices. A thread fills a range of the output and sets its entries in one pass.

from libc.stdint cimport int64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call, fail_with
from kernels.scatter.combine cimport IN_ORDER
from kernels.scatter.job cimport CACHED_BYTES, Range, Scatter, initialize
from kernels.scatter.sweep cimport apply
from numerics.indices cimport ROWS_AHEAD, SKIPPED, items_below, read_rows

cdef enum:
    # Elements of the output in one range. Each range starts with two searches, so there should be few.
    SHORTEST_RANGE = 1 << 15
    LONGEST_RANGE = 1 << 18
    SHORT_TILE = 256  # Keeps its part of a small output in the L1 cache. A large one clears faster in long runs.


cdef inline int64_t densify_grain(int64_t size, int workers) noexcept nogil:
    """Gives each thread the same number of ranges."""
    cdef int64_t ranges = workers * (size // workers // LONGEST_RANGE + 1)
    return max(size // ranges + 1, <int64_t>SHORTEST_RANGE)


cdef inline bint check_order(Call* call, const int64_t* rows, int64_t start, int64_t count) noexcept nogil:
    """Whether the rows rise, from rows[-1] on."""
    cdef int64_t i, faults = 0
    for i in range(count):
        faults |= rows[i] - rows[i - 1] - 1
    if faults >= 0:
        return True
    for i in range(count):
        if SKIPPED != rows[i] <= rows[i - 1]:
            if rows[i] == rows[i - 1]:
                fail_with(call, "repeated_index", 0, start + i, 1, start + i - 1)
            else:
                fail_with(call, "unsorted_indices", 0, start + i, 1, start + i - 1)
            break
    return False


cdef inline void densify(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    cdef Call* call = job.indices.call
    cdef int64_t[1 + TILE + ROWS_AHEAD] tile  # Starts with the row before.
    cdef int64_t* rows = tile + 1
    cdef int64_t first = 0 if start == 0 else items_below(&job.indices, start)
    cdef int64_t last = job.indices.count if stop >= job.row_count else items_below(&job.indices, stop)
    cdef int64_t count, filled = start, at_once = SHORT_TILE if job.row_count * job.itemsize <= CACHED_BYTES else TILE
    stop = min(stop, job.row_count)
    tile[0] = SKIPPED
    if first > 0:
        read_rows(&job.indices, first - 1, 1, tile)
    while first < last:
        count = min(last - first, at_once)
        read_rows(&job.indices, first, count, rows)
        # Entries outside this range mean a fault elsewhere, which another thread will find.
        if check_order(call, rows, first, count) and filled <= rows[0] and rows[count - 1] < stop:
            initialize(context, filled, rows[count - 1], worker)
            filled = rows[count - 1] + 1
            memset(rows + count, 0, ROWS_AHEAD * sizeof(int64_t))
            apply(job, Range(first, first + count), rows, IN_ORDER, count, Range(0, 1))
        tile[0] = rows[count - 1]
        first += count
    initialize(context, filled, stop, worker)
