# Rejection sampling across SIMD lanes: one attempt for every element, then another for those that failed, packed.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport TILE
from kernels.distributions.lanes cimport Bits, lane_blocks
from kernels.distributions.parameters cimport repeat_first
from kernels.distributions.variates cimport BATCH, padded
from numerics.packing cimport MARKED, lowest_bit, mark_at_least, pack

cdef enum:
    MAX_COLUMNS = 4

# What a method needs to know of each lane, padded.
cdef struct Columns:
    int count
    double* values[MAX_COLUMNS]
    bint are_shared  # If so, every lane has the first one's values, and only BATCH of them are stored.

# For at most BATCH lanes and their padding, each with two words of `bits`. It writes INFINITY where it rejects.
ctypedef void (*Attempt)(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil


cdef inline Columns columns_of(int count, double* a, double* b, double* c, double* d) noexcept nogil:
    cdef Columns columns
    columns.count, columns.values[0], columns.values[1], columns.values[2], columns.values[3] = count, a, b, c, d
    columns.are_shared = False
    return columns


cdef inline void share_first_lane(Columns* columns, int64_t count) noexcept nogil:
    cdef int i
    for i in range(columns.count):
        repeat_first(columns.values[i], 1, min(padded(count), <int64_t>BATCH))
    columns.are_shared = True


cdef inline int64_t stored_lanes(const Columns* columns, int64_t count) noexcept nogil:
    return min(count, <int64_t>BATCH) if columns.are_shared else count


cdef inline int64_t list_at_least(const double* values, int64_t count, double bound, int32_t* lanes) noexcept nogil:
    """Returns how many reach the bound, which should be few."""
    cdef int64_t first, found = 0
    cdef uint64_t marks
    for first in range(0, count, 64):
        marks = mark_at_least[double](values + first, count - first, bound)
        while marks:
            lanes[found] = first + lowest_bit(marks)
            found, marks = found + 1, marks & (marks - 1)
    return found


cdef inline void gather(const double* values, const int32_t* lanes, int64_t count, double* out) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = values[lanes[i]]
    repeat_first(out, count, padded(count))


cdef inline void draw_lanes(
    Attempt attempt, Bits bits, const Columns* columns, int32_t* lanes, int64_t count, bint is_run, double* out
) noexcept nogil:
    """Attempts the listed lanes until all are accepted, using up the list. A run is every lane from 0 on."""
    cdef uint64_t blocks[2 * BATCH]
    cdef double gathered[MAX_COLUMNS + 1][BATCH]
    cdef double* results
    cdef Columns part = columns[0]
    cdef int64_t batch, first, size, waiting, i
    cdef uint64_t rejected
    while count > 0:
        waiting = 0
        for batch in range((count + BATCH - 1) // BATCH):
            first = batch * BATCH
            size, results = min(count - first, <int64_t>BATCH), out + first if is_run else &gathered[MAX_COLUMNS][0]
            lane_blocks(&bits, NULL if is_run else lanes + first, first, size, blocks)
            for i in range(0 if columns.are_shared else columns.count):
                part.values[i] = columns.values[i] + first if is_run else &gathered[i][0]
                if not is_run:
                    gather(columns.values[i], lanes + first, size, gathered[i])
            attempt(&part, blocks, size, results)
            for i in range(0 if is_run else size):
                out[lanes[first + i]] = results[i]
            for i in range(0, size, 64):
                rejected = mark_at_least[double](results + i, size - i, INFINITY)
                waiting += pack[int32_t](rejected, lanes + first + i, size - i, lanes + waiting)
        count, is_run = waiting, False
        bits.stream.counter[1] += 1


cdef inline void draw_either(
    Attempt below, Attempt above, double bound, Bits bits, const Columns* columns, int64_t count, double* out
) noexcept nogil:
    """Draws at most TILE lanes, with one method where the first column is below `bound` and another elsewhere."""
    cdef int32_t lanes[2][TILE]
    cdef int32_t places[MARKED]
    cdef int32_t place
    cdef int64_t[2] sizes = [0, 0]
    cdef int64_t first, left, i
    cdef uint64_t marks
    if columns.are_shared:
        sizes[columns.values[0][0] >= bound] = count
        for place in range(<int32_t>count):
            lanes[0][place] = lanes[1][place] = place
    for first in range(0, 0 if columns.are_shared else count, 64):
        left = count - first
        for i in range(MARKED):
            places[i] = first + i
        marks = mark_at_least[double](columns.values[0] + first, left, bound)
        sizes[1] += pack[int32_t](marks, places, left, lanes[1] + sizes[1])
        marks ^= ~0ULL >> max(MARKED - left, 0)
        sizes[0] += pack[int32_t](marks, places, left, lanes[0] + sizes[0])
    for i in range(2):
        draw_lanes(above if i else below, bits, columns, lanes[i], sizes[i], sizes[i] == count, out)
    repeat_first(out, count, padded(count))
