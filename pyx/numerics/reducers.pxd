# Reductions of terms that are in memory. A reducer is one loop, which accumulates rows into a row of totals.
#
# Up to SEQUENTIAL terms are added from first to last. Of more, term i goes to lane i % LANES, and then the lanes
# are added from first to last.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from abi.kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, VECTOR_BYTES, Dtype, Tensor
from abi.stack cimport stack_tile
from numerics.ordering cimport Keying, Order, keying_for, lowest_key
from numerics.transpose cimport transpose
from numerics.vectors cimport (
    Vector, add_doubles, load_doubles, load_half_vector, load_vector, store_vector, vector_add, vector_and,
    vector_maximum, vector_or, vector_repeat, vector_shift_right, vector_subtract, vector_xor, widen_integers
)
from numerics.widening cimport Tile, is_float, needs_64_bits

cdef enum:
    LANES = 16
    SEQUENTIAL = 32
    MAX_TOTAL_WORDS = 2  # A total has at most this many times 8 bytes.
    NARROW = 2 * TILE // LANES  # Up to this many columns, their lanes are no more than two tiles.

# Matrices ("slabs") of [rows, width] terms, each with a row of totals. Steps count elements.
cdef struct Slabs:
    int64_t count
    int64_t step
    int64_t rows
    int64_t row_step
    int64_t width
    int64_t total_step
    bint restart  # Whether the totals start at the identity, rather than go on.

# It takes the reducer's terms or its totals, and tells them apart by `term_size`.
ctypedef void (*Accumulate)(const Reducer* reducer, const void* terms, const Slabs* slabs, void* totals) noexcept nogil

cdef struct Reducer:
    Accumulate accumulate
    Dtype dtype  # What the terms are read as.
    int term_size
    int total_size
    bint rounds  # If so, the order of the terms matters.
    int sequential  # At most 64.
    int64_t identity
    Keying keying
    # A sum of 64-bit integers sets the flag if a term plus `bias` has any of the `unsafe_bits`.
    int64_t bias
    int64_t unsafe_bits
    bint* may_wrap

# The type says what is done with the terms. Floats add up in float64. The unsigned types stand for signed integers
# that add up modulo 2**64. The signed types are bits, of which the highest quick key is kept.
ctypedef fused term_t:
    float
    double
    uint32_t
    uint64_t
    int32_t
    int64_t


cdef inline Vector combined(Vector totals, const term_t* terms, int64_t count, Keying keying) noexcept nogil:
    """Takes one more term into each of the first `count` totals."""
    cdef Vector keys, signs
    if term_t is float:
        return vector_add(totals, load_doubles(terms, count), <double>0)
    elif term_t is double:
        return vector_add(totals, load_vector(terms, 8 * count), <double>0)
    elif term_t is uint32_t:
        return vector_add(totals, widen_integers(load_half_vector(terms, 4 * count)), <uint64_t>0)
    elif term_t is uint64_t:
        return vector_add(totals, load_vector(terms, 8 * count), <uint64_t>0)
    else:  # As `quick_key` does.
        keys = vector_xor(load_vector(terms, count * sizeof(term_t)), vector_repeat(<term_t>keying.flip))
        signs = vector_shift_right(keys, 8 * sizeof(term_t) - 1, <term_t>0)
        keys = vector_xor(keys, vector_and(signs, vector_repeat(<term_t>keying.magnitude)))
        keys = vector_subtract(keys, vector_repeat(<term_t>keying.nans), <term_t>0)
        return vector_maximum(totals, keys, <term_t>0)


cdef inline void check_bits(const Reducer* reducer, Vector seen) noexcept nogil:
    cdef int64_t[8] lanes
    cdef int64_t i, bits = 0
    store_vector(lanes, VECTOR_BYTES, seen)
    for i in range(VECTOR_BYTES // 8):
        bits |= lanes[i]
    if bits & reducer.unsafe_bits:
        reducer.may_wrap[0] = True


cdef inline void accumulate_strips(
    const Reducer* reducer, const term_t* terms, const Slabs* given, int64_t first, int64_t stop, int strips,
    char* totals,
) noexcept nogil:
    """Accumulates the columns from `first` to `stop`, with 1, 2, 4 or 8 vectors of totals in registers at a time."""
    cdef Slabs slabs = given[0]
    cdef int64_t size = 4 if term_t is int32_t else 8, lanes = VECTOR_BYTES // size
    cdef int64_t _, _row, i, column, count = min(stop - first, lanes) if strips == 1 else lanes
    cdef Vector identity = vector_repeat(<int32_t>reducer.identity) if size == 4 else vector_repeat(reducer.identity)
    cdef Keying keying = reducer.keying
    cdef Vector bias = vector_repeat(reducer.bias), seen = vector_repeat(<int64_t>0)
    cdef Vector[8] held
    cdef const term_t* source
    cdef char* target
    for _ in range(slabs.count):
        column = first
        while column < stop:
            source, target = terms + column, totals + column * size
            for i in range(strips):
                held[i] = identity if slabs.restart else load_vector(target + i * VECTOR_BYTES, count * size)
            for _row in range(slabs.rows):
                for i in range(strips):
                    if term_t is float and strips >= 4:  # Fewer would wait on its longer latency.
                        held[i] = add_doubles(held[i], load_doubles(source + i * lanes, count))
                    else:
                        held[i] = combined(held[i], source + i * lanes, count, keying)
                    if term_t is uint64_t:
                        seen = vector_or(seen, vector_add(load_vector(source + i * lanes, 8 * count), bias, <term_t>0))
                source += slabs.row_step
            for i in range(strips):
                store_vector(target + i * VECTOR_BYTES, count * size, held[i])
            column += strips * lanes
        terms, totals = terms + slabs.step, totals + slabs.total_step * size
    if term_t is uint64_t:
        check_bits(reducer, seen)


cdef inline void accumulate_terms(
    const Reducer* reducer, const term_t* terms, const Slabs* slabs, char* totals
) noexcept nogil:
    cdef int64_t lanes = VECTOR_BYTES // (4 if term_t is int32_t else 8), width = slabs.width
    cdef int64_t done = width & -8 * lanes if term_t is float else 0  # Their terms are half as wide.
    if done:
        accumulate_strips(reducer, terms, slabs, 0, done, 8, totals)
    if width - done >= 4 * lanes:
        accumulate_strips(reducer, terms, slabs, done, width & -4 * lanes, 4, totals)
    if width & 2 * lanes:
        accumulate_strips(reducer, terms, slabs, width & -4 * lanes, width & -2 * lanes, 2, totals)
    if width & lanes:
        accumulate_strips(reducer, terms, slabs, width & -2 * lanes, width & -lanes, 1, totals)
    if width & (lanes - 1):
        accumulate_strips(reducer, terms, slabs, width & -lanes, width, 1, totals)


cdef inline void add_floats(const Reducer* reducer, const void* terms, const Slabs* slabs, void* out) noexcept nogil:
    if reducer.term_size == 4:
        accumulate_terms(reducer, <const float*>terms, slabs, <char*>out)
    else:
        accumulate_terms(reducer, <const double*>terms, slabs, <char*>out)


cdef inline void add_integers(const Reducer* reducer, const void* terms, const Slabs* slabs, void* out) noexcept nogil:
    if reducer.term_size == 4:
        accumulate_terms(reducer, <const uint32_t*>terms, slabs, <char*>out)
    else:
        accumulate_terms(reducer, <const uint64_t*>terms, slabs, <char*>out)


cdef inline void keep_maxima(const Reducer* reducer, const void* terms, const Slabs* slabs, void* out) noexcept nogil:
    if reducer.term_size == 4:
        accumulate_terms(reducer, <const int32_t*>terms, slabs, <char*>out)
    else:
        accumulate_terms(reducer, <const int64_t*>terms, slabs, <char*>out)


cdef inline Reducer new_reducer(
    Accumulate accumulate, bint floats, int term_size, int total_size, bint rounds, int64_t identity
) noexcept nogil:
    cdef Reducer reducer
    reducer.dtype = (FLOAT64 if term_size == 8 else FLOAT32) if floats else INT64 if term_size == 8 else INT32
    reducer.accumulate, reducer.term_size, reducer.total_size = accumulate, term_size, total_size
    reducer.rounds, reducer.sequential, reducer.identity = rounds, SEQUENTIAL, identity
    reducer.keying = Keying(0, 0, 0)
    reducer.bias, reducer.unsafe_bits, reducer.may_wrap = 0, 0, NULL
    return reducer


cdef inline Reducer float_sum(int term_size) noexcept nogil:
    return new_reducer(add_floats, True, term_size, 8, True, 0)


cdef inline Reducer integer_sum(int term_size) noexcept nogil:
    return new_reducer(add_integers, False, term_size, 8, False, 0)


cdef inline Reducer key_maximum(const Tensor* source, Order order) noexcept nogil:
    """Its totals are quick keys."""
    cdef Dtype dtype = source.dtype
    cdef int size = 8 if needs_64_bits(dtype) else 4
    cdef Reducer reducer = new_reducer(keep_maxima, is_float(dtype), size, size, False, lowest_key(source, order))
    reducer.keying = keying_for(dtype, order, <int64_t>0) if size == 8 else keying_for(dtype, order, <int32_t>0)
    reducer.identity -= reducer.keying.nans
    return reducer


cdef inline Reducer of_totals(const Reducer* reducer) noexcept nogil:
    """The reducer whose terms are this one's totals."""
    cdef Reducer result = reducer[0]
    result.term_size, result.keying, result.unsafe_bits = reducer.total_size, Keying(0, 0, 0), 0
    return result


cdef inline void accumulate_rows(
    const Reducer* reducer, const void* terms, int64_t rows, int64_t row_step, int64_t width, bint restart, void* totals
) noexcept nogil:
    cdef Slabs slab = Slabs(1, 0, rows, row_step, width, 0, restart)
    reducer.accumulate(reducer, terms, &slab, totals)


cdef inline int64_t lanes_for(const Reducer* reducer, int64_t length, int64_t width) noexcept nogil:
    """Where the order is free, lanes serve only to fill the vectors."""
    return LANES if length > reducer.sequential and (reducer.rounds or width < 64 and length > 8 * width) else 1


cdef inline void reduce_in_sequence(
    const Reducer* reducer, const char* terms, int64_t count, int64_t length, int64_t width, char* totals
) noexcept nogil:
    cdef Slabs slabs = Slabs(count, length * width, length, width, width, width, True)
    cdef int64_t rows, most, first = 0, size = reducer.term_size, lanes = VECTOR_BYTES >> (2 if size == 4 else 3)
    cdef bint adds = reducer.accumulate == add_floats
    cdef char* columns = stack_tile(sizeof(Tile))
    if width > 1 or length == 0 or count < lanes or size != 4 and size != 8:
        reducer.accumulate(reducer, terms, &slabs, totals)
        return
    most = count if adds or count * length * size <= <int64_t>sizeof(Tile) else sizeof(Tile) // (length * size)
    while first < count:
        first = min(first, count - lanes)  # The last few rows go with some that are done.
        rows = min(count - first, most) & -lanes
        if adds and size == 4:
            transpose(<const int32_t*>terms + first * length, rows, length, <double*>totals + first, 0)
        elif adds:
            transpose(<const int64_t*>terms + first * length, rows, length, <double*>totals + first, 0)
        else:
            if size == 4:
                transpose(<const int32_t*>terms + first * length, rows, length, columns, rows * size)
            else:
                transpose(<const int64_t*>terms + first * length, rows, length, columns, rows * size)
            accumulate_rows(reducer, columns, length, rows, rows, True, totals + first * reducer.total_size)
        first += rows


cdef inline void accumulate_lanes(
    const Reducer* reducer, const char* terms, int64_t count, int64_t size, int64_t span, bint restart, void* lanes
) noexcept nogil:
    """Accumulates each of `count` runs of `size` terms into its `span` totals, going round and round them."""
    cdef Slabs slabs = Slabs(count, size, size // LANES if span == LANES else size // span, span, span, span, restart)
    reducer.accumulate(reducer, terms, &slabs, lanes)
    terms += slabs.rows * span * reducer.term_size
    slabs.width, slabs.rows, slabs.restart = size - slabs.rows * span, 1, False
    if slabs.width:
        reducer.accumulate(reducer, terms, &slabs, lanes)


cdef inline void combine_lanes(
    const Reducer* reducer, char* lanes, int64_t count, int64_t width, char* totals
) noexcept nogil:
    """Reduces [count, LANES, width] totals, in a buffer that has room to pad a few rows to a vector of them."""
    cdef int64_t size = reducer.term_size, padded_count = VECTOR_BYTES >> (2 if size == 4 else 3)
    cdef int64_t[LANES] few
    if width == 1 and 2 < count < padded_count and size <= 8:
        memset(lanes + count * LANES * size, 0, (padded_count - count) * LANES * size)
        reduce_in_sequence(reducer, lanes, padded_count, LANES, 1, <char*>few)
        memcpy(totals, few, count * size)
    else:
        reduce_in_sequence(reducer, lanes, count, LANES, width, totals)


cdef inline void reduce_slabs(
    const Reducer* reducer, const void* terms, int64_t count, int64_t length, int64_t width, void* totals
) noexcept nogil:
    """Reduces the middle axis of [count, length, width]. Only a NARROW width may have more than a sequential length."""
    cdef char* lanes = stack_tile(2 * MAX_TOTAL_WORDS * sizeof(Tile))
    cdef Reducer second
    cdef int64_t taken, most, size = length * width
    if lanes_for(reducer, length, width) == 1:
        reduce_in_sequence(reducer, <const char*>terms, count, length, width, <char*>totals)
        return
    second, most = of_totals(reducer), 32 if width == 1 else max(32 // width, 1)
    while count:
        taken = min(count, most)
        accumulate_lanes(reducer, <const char*>terms, taken, size, LANES * width, True, lanes)
        combine_lanes(&second, lanes, taken, width, <char*>totals)
        terms = <const char*>terms + taken * size * reducer.term_size
        totals, count = <char*>totals + taken * width * reducer.total_size, count - taken
