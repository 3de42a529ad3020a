# Rejection sampling across SIMD lanes: one attempt for every element, then another for those that failed, packed.
#
# Attempt r for the element at position i gets block i of a stream whose counter's high half is moved on by r.
# So a draw depends on neither its neighbours nor the tile that it is in.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Stream
from kernels.distributions.parameters cimport repeat_first
from kernels.distributions.variates cimport BATCH, PADDING, padded
from numerics.packing cimport MARKED, lowest_bit, mark_at_least, pack
from numerics.philox cimport advanced, fill_words, pick_blocks

cdef enum:
    MAX_COLUMNS = 4

# What a method needs to know of each lane, padded.
cdef struct Columns:
    int count
    double* values[MAX_COLUMNS]

# For at most BATCH lanes and their padding, each with two words of `bits`. It writes INFINITY where it rejects.
ctypedef void (*Attempt)(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil


cdef inline Columns columns_of(int count, double* a, double* b, double* c, double* d) noexcept nogil:
    cdef Columns columns
    columns.count, columns.values[0], columns.values[1], columns.values[2], columns.values[3] = count, a, b, c, d
    return columns


cdef inline Stream substream(const Stream* stream, uint64_t number, int64_t start) noexcept nogil:
    """One of the unrelated streams that a draw may use, from position `start` on."""
    cdef Stream found = advanced(stream, start)
    found.counter[1] += number << 32
    return found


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


cdef inline void attempt_run(
    Attempt attempt, const Stream* stream, const Columns* columns, int64_t first, int64_t count, double* out
) noexcept nogil:
    cdef uint64_t bits[2 * BATCH]
    cdef Columns part = columns[0]
    cdef int column
    for column in range(columns.count):
        part.values[column] += first
    fill_words(stream, 4 * first, 4 * padded(count), <uint32_t*>bits)
    attempt(&part, bits, count, out)


cdef inline void attempt_picked(
    Attempt attempt, const Stream* stream, const Columns* columns, const int32_t* lanes, int64_t count, double* out
) noexcept nogil:
    cdef uint64_t bits[2 * BATCH]
    cdef double values[MAX_COLUMNS][BATCH]
    cdef Columns part = columns[0]
    cdef int64_t i, column
    for column in range(columns.count):
        part.values[column] = values[column]
        for i in range(count):
            values[column][i] = columns.values[column][lanes[i]]
        for i in range(count, padded(count)):
            values[column][i] = values[column][0]
    memset(bits, 0, 2 * PADDING * sizeof(uint64_t))
    pick_blocks(stream, <const uint32_t*>lanes, count, <uint32_t*>bits)
    attempt(&part, bits, count, out)


cdef inline void draw_lanes(
    Attempt attempt, Stream stream, const Columns* columns, int32_t* lanes, int64_t count, bint is_run, double* out
) noexcept nogil:
    """Attempts the listed lanes until all are accepted, using up the list. A run is every lane from 0 on."""
    cdef double picked[BATCH]
    cdef double* results
    cdef int64_t batch, first, size, waiting, i
    cdef uint64_t rejected
    while count > 0:
        waiting = 0
        for batch in range((count + BATCH - 1) // BATCH):
            first = batch * BATCH
            size, results = min(count - first, <int64_t>BATCH), out + first if is_run else &picked[0]
            if is_run:
                attempt_run(attempt, &stream, columns, first, size, results)
            else:
                attempt_picked(attempt, &stream, columns, lanes + first, size, results)
                for i in range(size):
                    out[lanes[first + i]] = results[i]
            for i in range(0, size, 64):
                rejected = mark_at_least[double](results + i, size - i, INFINITY)
                waiting += pack[int32_t](rejected, lanes + first + i, size - i, lanes + waiting)
        count, is_run = waiting, False
        stream.counter[1] += 1


cdef inline void draw_either(
    Attempt below, Attempt above, double bound, Stream stream, const Columns* columns, int64_t count, double* out
) noexcept nogil:
    """Draws at most TILE lanes, with one method where the first column is below `bound` and another elsewhere."""
    cdef int32_t lanes[2][TILE]
    cdef int32_t places[MARKED]
    cdef int64_t[2] sizes = [0, 0]
    cdef int64_t first, left, i
    cdef uint64_t marks
    for first in range(0, count, 64):
        left = count - first
        for i in range(MARKED):
            places[i] = first + i
        marks = mark_at_least[double](columns.values[0] + first, left, bound)
        sizes[1] += pack[int32_t](marks, places, left, lanes[1] + sizes[1])
        marks ^= ~0ULL >> max(MARKED - left, 0)
        sizes[0] += pack[int32_t](marks, places, left, lanes[0] + sizes[0])
    for i in range(2):
        draw_lanes(above if i else below, stream, columns, lanes[i], sizes[i], sizes[i] == count, out)
    repeat_first(out, count, padded(count))
