# float64 sums of scalars whose rows often repeat. Adding to a total that was just stored takes about ten cycles,
# against two for one that stays in a register.

from libc.stdint cimport int64_t

from abi.kernel cimport TILE
from kernels.scatter.combine cimport IN_ORDER, Updates
from numerics.indices cimport UNROLL, Index, Upcoming, prefetch_item

cdef enum:
    STREAMS = 5
    PAIRS = 64  # Of neighbouring rows, to judge a tile by.
    PAIRS_OF_HOT_ROW = 4  # So many repeat when one row takes a quarter of the updates,
    PAIRS_OF_SHORT_RUNS = 41  # more than this seldom unless the rows are sorted,
    PAIRS_OF_RUNS = 58  # and so many when runs are long enough to repay a mispredicted branch each.


cdef inline int count_repeats(const Index* rows) noexcept nogil:
    cdef int k, repeats = 0
    for k in range(PAIRS):
        repeats += rows[k] == rows[k + 1]
    return repeats


cdef inline void add_runs(double* totals, const Updates* updates) noexcept nogil:
    cdef const double* values = <const double*>updates.values
    cdef int64_t row, k = 0
    cdef double total
    while k < updates.count:
        row = updates.rows[k]
        total = totals[row]
        while k < updates.count and updates.rows[k] == row:
            total += values[updates.picks[k]]
            k += 1
        totals[row] = total


cdef inline void add_around(double* totals, const Updates* updates, int64_t hot_row) noexcept nogil:
    """To need no branch, each value is added twice: where it belongs, and somewhere that it does no harm."""
    cdef const double* values = <const double*>updates.values
    cdef const int64_t* rows = updates.rows
    cdef Upcoming indices = updates.upcoming_indices, later = updates.upcoming_values
    cdef double[TILE] hot_values
    cdef double* targets[TILE]
    cdef double value, hot_total = totals[hot_row]
    cdef int64_t k, block
    for k in range(TILE):
        value = values[k]
        hot_values[k] = value if rows[k] == hot_row else -0.0
        targets[k] = &hot_values[k] if rows[k] == hot_row else totals + rows[k]
    for block in range(<int64_t>TILE // UNROLL):
        prefetch_item(indices, block * UNROLL)
        prefetch_item(later, block * UNROLL)
        for k in range(UNROLL):
            hot_total += hot_values[block * UNROLL + k]
            targets[block * UNROLL + k][0] += values[block * UNROLL + k]
    totals[hot_row] = hot_total


cdef inline bint add_sorted(double* totals, const Updates* updates) noexcept nogil:
    """Cuts short sorted runs into streams that share no row, and takes those in turns. False if they are not sorted."""
    cdef const double* values = <const double*>updates.values
    cdef const int64_t* rows = updates.rows
    cdef Upcoming indices = updates.upcoming_indices, later = updates.upcoming_values
    cdef int64_t[STREAMS + 1] cuts
    cdef const int64_t* stream_rows[STREAMS]
    cdef const double* stream_values[STREAMS]
    cdef int64_t k, stream, falls = 0, count = updates.count, shortest = count
    for k in range(1, count):
        falls |= rows[k] - rows[k - 1]
    if falls < 0:
        return False
    cuts[0] = 0
    for stream in range(STREAMS):
        k = max(count * (stream + 1) // STREAMS, cuts[stream])
        while k < count and rows[k] == rows[k - 1]:
            k += 1
        stream_rows[stream], stream_values[stream] = rows + cuts[stream], values + cuts[stream]
        cuts[stream + 1], shortest = k, min(shortest, k - cuts[stream])
    for k in range(shortest):
        prefetch_item(indices, k * STREAMS)
        prefetch_item(later, k * STREAMS)
        for stream in range(STREAMS):
            totals[stream_rows[stream][k]] += stream_values[stream][k]
    for stream in range(STREAMS):
        for k in range(cuts[stream] + shortest, cuts[stream + 1]):
            totals[rows[k]] += values[k]
    return True


cdef inline bint add_repeats(double* totals, const Updates* updates) noexcept nogil:
    """Returns False, having done nothing, unless the rows repeat enough."""
    cdef bint is_whole_tile = updates.picks == IN_ORDER and updates.count == TILE
    cdef int64_t k
    if updates.count <= PAIRS:
        return False
    cdef int repeats = count_repeats(updates.rows)
    if PAIRS_OF_HOT_ROW <= repeats < PAIRS and updates.picks == IN_ORDER and add_sorted(totals, updates):
        return True
    if repeats >= PAIRS_OF_RUNS:
        add_runs(totals, updates)
    elif is_whole_tile and PAIRS_OF_HOT_ROW <= repeats <= PAIRS_OF_SHORT_RUNS:
        k = 0
        while updates.rows[k] != updates.rows[k + 1]:
            k += 1
        add_around(totals, updates, updates.rows[k])
    else:
        return False
    return True
