# The inner loops of every scatter: totals[rows[k]] = operation(totals[rows[k]], values[picks[k]]), in order.

from cython cimport floating
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from
from numerics.indices cimport (
    CACHE_LINE, ROWS_AHEAD, UNROLL, Upcoming, prefetch, prefetch_all, prefetch_item, prefetch_row
)
from numerics.inlining cimport flattened
from numerics.widening cimport stored as Cell
from abi.kernel cimport FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT16, UINT32, UINT64, VECTOR_BYTES, Dtype

cdef extern from *:
    """
    #define FROM_4(n) n, n + 1, n + 2, n + 3
    #define FROM_32(n) FROM_4(n), FROM_4(n + 4), FROM_4(n + 8), FROM_4(n + 12), \\
        FROM_4(n + 16), FROM_4(n + 20), FROM_4(n + 24), FROM_4(n + 28)
    #define FROM_128(n) FROM_32(n), FROM_32(n + 32), FROM_32(n + 64), FROM_32(n + 96)
    #define FROM_512(n) FROM_128(n), FROM_128(n + 128), FROM_128(n + 256), FROM_128(n + 384)
    static const int64_t IN_ORDER[] = {FROM_512(0), FROM_512(512), FROM_32(1024)};
    """
    const int64_t* IN_ORDER  # 0, 1, 2 and so on, for a tile and ROWS_AHEAD more.
    bint multiplication_overflows "__builtin_mul_overflow"(...) noexcept nogil

cdef enum:
    GROUP = 128  # The most terms that a total with a count of its terms may take; long_rows.pxd says why.
    WIDE_ROW = 4 * CACHE_LINE  # `prefetch_row` asks for this much.
    BYTES_AHEAD = 8192  # Far enough to hide the wait for memory, and near enough to stay in the L1 cache.

# A tie matters only between 0.0 and -0.0. There TensorFlow's scatters keep the first and its segment ops the last.
cdef enum Operation:
    ASSIGN
    ADD
    ADD_SCALED  # For floats: each row of values is first multiplied by its scale.
    SUBTRACT
    MULTIPLY
    MULTIPLY_FLOAT32  # Into float64 totals.
    FIRST_MIN
    FIRST_MAX
    LAST_MIN
    LAST_MAX
    COUNT  # These two take no values, and scalar totals that cannot overflow.
    MARK

cdef struct Updates:
    char* totals
    uint8_t* terms  # If not NULL, counts the terms in each row of a float sum.
    const char* values
    const int64_t* rows  # This list and the next have ROWS_AHEAD spare entries.
    const int64_t* picks
    const int64_t* positions
    const char* scales  # scales[positions[k]] goes with values[picks[k]].
    int64_t next  # The k to start from. `combine` leaves it at `count`, an integer overflow or a full group.
    int64_t count
    int64_t stride  # Cells from one row to the next, in the totals and the values alike.
    int64_t width  # Cells to combine in each row.
    bint is_large  # The totals do not fit the L2 cache.
    Upcoming upcoming_indices
    Upcoming upcoming_values

ctypedef fused Unsigned:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef inline bint is_sum(Operation operation) noexcept nogil:
    return operation == ADD or operation == ADD_SCALED or operation == SUBTRACT


cdef inline bint count_term(uint8_t* terms, int64_t row) noexcept nogil:
    """False if the row's group is full."""
    if terms == NULL:
        return True
    if terms[row] == GROUP:
        return False
    terms[row] += 1
    return True


cdef inline Cell extreme(Cell kept, Cell other, bint is_max, bint in_chunk) noexcept nogil:
    """`kept` on a tie, and NaN if either is. Outside a loop, gcc vectorises a choice of floats only as a mask."""
    cdef bint wins = kept < other if is_max else other < kept
    cdef Cell best = other if wins else kept
    cdef uint32_t short_mask
    cdef uint64_t mask
    if Cell is float and in_chunk:
        short_mask = -<uint32_t>(wins | (other != other))
        return float_from(bits_of(kept) & ~short_mask | bits_of(other) & short_mask)
    if Cell is double and in_chunk:
        mask = -<uint64_t>(wins | (other != other))
        return double_from(bits_of_double(kept) & ~mask | bits_of_double(other) & mask)
    if Cell in floating:
        best = other if other != other else best
    return best


cdef inline Cell combined(Operation operation, Cell total, Cell value, Cell* overflows, bint in_chunk) noexcept nogil:
    """Sets the top bit of `overflows` if an integer result does not fit. Unlike a branch, that vectorises."""
    cdef Cell result = value
    if operation == ADD or operation == ADD_SCALED:
        result = total + value
        if Cell in Unsigned:
            overflows[0] |= total & value | (total | value) & ~result
        elif Cell not in floating:
            overflows[0] |= (total ^ result) & (value ^ result)
    elif operation == SUBTRACT:
        result = total - value
        if Cell in Unsigned:
            overflows[0] |= ~total & value | (~total | value) & result
        elif Cell not in floating:
            overflows[0] |= (total ^ value) & (total ^ result)
    elif operation == MULTIPLY:
        if Cell in floating:
            result = total * value
        else:
            overflows[0] |= -multiplication_overflows(total, value, &result)
    elif operation == FIRST_MIN or operation == FIRST_MAX:
        result = extreme(total, value, operation == FIRST_MAX, in_chunk)
    elif operation == LAST_MIN or operation == LAST_MAX:
        result = extreme(value, total, operation == LAST_MAX, in_chunk)
    return result


cdef inline bint top_bit(Cell overflows) noexcept nogil:
    if Cell in floating:
        return False
    else:
        return overflows >> (8 * sizeof(Cell) - 1) != 0


cdef inline int64_t combine_scalars(
    Operation operation, Cell* totals, const Updates* updates, bint is_plain
) noexcept nogil:
    """A constant `is_plain` says that the picks are in order and the totals cached, which halves the loads."""
    cdef const Cell* values = <const Cell*>updates.values
    cdef const int64_t* rows = updates.rows
    cdef const int64_t* picks = updates.picks
    cdef uint8_t* terms = updates.terms if Cell in floating and is_sum(operation) and not is_plain else NULL
    cdef Upcoming indices = updates.upcoming_indices, later = updates.upcoming_values
    cdef int64_t _, row, k = updates.next, count = updates.count
    cdef bint is_large = updates.is_large and not is_plain
    cdef Cell overflows = 0
    while k < count:
        prefetch_item(indices, k if is_plain else picks[k])
        prefetch_item(later, k if is_plain else picks[k])
        for _ in range(UNROLL if is_plain else min(count - k, <int64_t>UNROLL)):
            row = rows[k]
            if is_large:
                prefetch(totals + rows[k + ROWS_AHEAD])
            if not count_term(terms, row):
                return k
            totals[row] = combined(operation, totals[row], values[k if is_plain else picks[k]], &overflows, False)
            if top_bit(overflows):
                return k
            k += 1
            if k == count:
                break
    return count


cdef inline int64_t count_scalars(Operation operation, Cell* totals, const Updates* updates) noexcept nogil:
    cdef const int64_t* rows = updates.rows
    cdef int64_t k
    for k in range(updates.count):
        prefetch(totals + rows[k + ROWS_AHEAD])
        totals[rows[k]] = 1 if operation == MARK else totals[rows[k]] + 1
    return updates.count


cdef inline void combine_chunk(
    Operation operation, const Cell* totals, const Cell* values, Cell scale, Cell* results, Cell* overflows, int lanes
) noexcept nogil:
    cdef int lane
    for lane in range(lanes):
        results[lane] = combined(operation, totals[lane], values[lane] * scale, &overflows[lane], True)


cdef inline bint combine_in_chunks(
    Operation operation, Cell* totals, const Cell* values, Cell scale, int64_t width, int chunk
) noexcept nogil:
    """For a row that fills a constant `chunk` of bytes, the largest that it can. The last may overlap the one before.

    Returns whether an integer did not fit.
    """
    cdef int64_t lane, column = 0, lanes = chunk // sizeof(Cell), last = width - lanes
    cdef Cell[CACHE_LINE] results, last_results, overflows
    cdef uint64_t word, flags = 0, top_bits = 0x8000000000000000ULL if sizeof(Cell) == 8 else 0x8000000080000000ULL
    for lane in range(lanes):
        overflows[lane] = 0
    combine_chunk(operation, totals + last, values + last, scale, last_results, overflows, lanes)
    while column < last:
        combine_chunk(operation, totals + column, values + column, scale, results, overflows, lanes)
        memcpy(totals + column, results, chunk)
        column += lanes
        if chunk < VECTOR_BYTES:
            break
    memcpy(totals + last, last_results, chunk)
    for lane in range(chunk // 8):
        memcpy(&word, <char*>overflows + 8 * lane, 8)
        flags |= word
    return flags & top_bits != 0


cdef inline int chunk_for(int64_t length) noexcept nogil:
    """The largest vector that a row of this many bytes fills."""
    length = min(length, VECTOR_BYTES)
    return 64 if length >= 64 else 32 if length >= 32 else 16 if length >= 16 else 8 if length >= 8 else 0


cdef inline void prefetch_rest(const char* row, int64_t length) noexcept nogil:
    """The hardware is too slow to pick up a row of a few kilobytes."""
    prefetch_all(row + WIDE_ROW, min(length, <int64_t>BYTES_AHEAD) - WIDE_ROW)


cdef inline int64_t combine_rows(Operation operation, Cell* totals, const Updates* updates, int chunk) noexcept nogil:
    cdef const Cell* values = <const Cell*>updates.values
    cdef const int64_t* rows = updates.rows
    cdef const int64_t* picks = updates.picks
    cdef uint8_t* terms = updates.terms if Cell in floating and is_sum(operation) else NULL
    cdef int64_t k, column, count = updates.count, stride = updates.stride, width = updates.width
    cdef int64_t length = chunk if 0 < chunk < VECTOR_BYTES else width * sizeof(Cell)
    cdef int64_t ahead = BYTES_AHEAD // max(length, <int64_t>WIDE_ROW + CACHE_LINE) + 1
    cdef const Cell* source
    cdef Cell* target
    cdef Cell scale, overflows = 0
    for k in range(updates.next, count):
        if not count_term(terms, rows[k]):
            return k
        prefetch_row(<const char*>(totals + rows[k + ROWS_AHEAD] * stride), length)
        prefetch_row(<const char*>(values + picks[k + ROWS_AHEAD] * stride), length)
        if length > WIDE_ROW:
            prefetch_rest(<const char*>(totals + rows[k + ahead] * stride), length)
            prefetch_rest(<const char*>(values + picks[k + ahead] * stride), length)
        target = totals + rows[k] * stride
        source = values + picks[k] * stride
        scale = (<const Cell*>updates.scales)[updates.positions[k]] if operation == ADD_SCALED else 1
        if chunk:
            if combine_in_chunks(operation, target, source, scale, width, chunk):
                return k
            continue
        for column in range(width):
            target[column] = combined(operation, target[column], source[column] * scale, &overflows, False)
        if top_bit(overflows):
            return k
    return count


cdef inline int64_t multiply_float32(double* totals, const Updates* updates) noexcept nogil:
    cdef const float* values = <const float*>updates.values
    cdef int64_t k, column, stride = updates.stride, width = updates.width
    cdef const float* source
    cdef double* target
    for k in range(updates.count):
        prefetch_row(<const char*>(totals + updates.rows[k + ROWS_AHEAD] * stride), width * sizeof(double))
        prefetch_row(<const char*>(values + updates.picks[k + ROWS_AHEAD] * stride), width * sizeof(float))
        target, source = totals + updates.rows[k] * stride, values + updates.picks[k] * stride
        for column in range(width):
            target[column] *= source[column]
    return updates.count


cdef inline int64_t combine_by_width(Operation operation, Cell* totals, const Updates* updates) noexcept nogil:
    """For a constant `operation`. Short rows take half the time in chunks as in the compiler's general loop."""
    cdef int chunk = chunk_for(updates.width * sizeof(Cell))
    if updates.stride == 1 and operation != ADD_SCALED:
        if sizeof(Cell) >= 4 and updates.picks == IN_ORDER and updates.terms == NULL and not updates.is_large:
            return combine_scalars(operation, totals, updates, True)
        return combine_scalars(operation, totals, updates, False)
    # Narrow or unsigned integers, and the overflow check of a product, keep the general loop.
    if operation == ASSIGN or Cell in floating or Cell not in Unsigned and sizeof(Cell) >= 4 and operation != MULTIPLY:
        if chunk == 64:
            return combine_rows(operation, totals, updates, 64)
        if chunk == 32:
            return combine_rows(operation, totals, updates, 32)
        if chunk == 16:
            return combine_rows(operation, totals, updates, 16)
        if chunk == 8:
            return combine_rows(operation, totals, updates, 8)
    return combine_rows(operation, totals, updates, 0)


cdef inline int64_t combine_by_operation(Operation operation, Cell* totals, const Updates* updates) noexcept nogil:
    if operation == ADD:
        return combine_by_width(ADD, totals, updates)
    if operation == SUBTRACT:
        return combine_by_width(SUBTRACT, totals, updates)
    if operation == MULTIPLY:
        return combine_by_width(MULTIPLY, totals, updates)
    if Cell in Unsigned:
        if operation == ASSIGN:
            return combine_by_width(ASSIGN, totals, updates)
    elif sizeof(Cell) >= 4 and (operation == COUNT or operation == MARK):
        return count_scalars(operation, totals, updates)
    if Cell is double:
        if operation == MULTIPLY_FLOAT32:
            return multiply_float32(totals, updates)
    if Cell in floating:
        if operation == ADD_SCALED:
            return combine_by_width(ADD_SCALED, totals, updates)
        if operation == LAST_MIN:
            return combine_by_width(LAST_MIN, totals, updates)
        if operation == LAST_MAX:
            return combine_by_width(LAST_MAX, totals, updates)
    if operation == FIRST_MIN or operation == LAST_MIN:
        return combine_by_width(FIRST_MIN, totals, updates)
    return combine_by_width(FIRST_MAX, totals, updates)


cdef inline flattened combine_cells(Operation operation, Cell* totals, Updates* updates) noexcept nogil:
    updates.next = combine_by_operation(operation, totals, updates)


cdef inline void combine(Operation operation, Dtype cell, Updates* updates) noexcept nogil:
    """ASSIGN takes unsigned cells only, since it needs nothing but their size."""
    if cell == FLOAT32:
        combine_cells(operation, <float*>updates.totals, updates)
    elif cell == FLOAT64:
        combine_cells(operation, <double*>updates.totals, updates)
    elif cell == INT64:
        combine_cells(operation, <int64_t*>updates.totals, updates)
    elif cell == INT32:
        combine_cells(operation, <int32_t*>updates.totals, updates)
    elif cell == INT16:
        combine_cells(operation, <int16_t*>updates.totals, updates)
    elif cell == INT8:
        combine_cells(operation, <int8_t*>updates.totals, updates)
    elif cell == UINT64:
        combine_cells(operation, <uint64_t*>updates.totals, updates)
    elif cell == UINT32:
        combine_cells(operation, <uint32_t*>updates.totals, updates)
    elif cell == UINT16:
        combine_cells(operation, <uint16_t*>updates.totals, updates)
    else:
        combine_cells(operation, <uint8_t*>updates.totals, updates)
