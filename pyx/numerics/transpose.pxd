# Transposes short rows in registers, so that a loop can work on one row in each SIMD lane.
#
# Putting the even items of an array before its odd ones rotates the bits of each index by one. So with rows padded to
# a span of 2**k items, k such steps transpose them. A full square takes its first steps within blocks of 16 bytes and
# the others on whole blocks, as those shuffles are cheaper.

from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport VECTOR_BYTES
from abi.stack cimport stack_tile
from numerics.vectors cimport (
    Vector, add_doubles, even_blocks, even_in_blocks, even_lanes, half_of, hide, load_part, load_whole, odd_blocks,
    odd_in_blocks, odd_lanes, store_whole, vector_add, vector_permute, vector_repeat, widen_floats
)

ctypedef fused lane_t:
    int32_t
    int64_t

# The columns are stored as bytes. Or they are floats, and are added from first to last into a double for each row.
ctypedef fused out_t:
    char
    double

# The size of each type is a span, which is thus a constant: only unrolled loops keep their vectors in registers.
cdef struct Span2:
    char items[2]
cdef struct Span4:
    char items[4]
cdef struct Span8:
    char items[8]
cdef struct Span16:
    char items[16]

ctypedef fused span_t:
    Span2
    Span4
    Span8
    Span16


cdef inline void unzip(Vector* vectors, int count, int step, lane_t like) noexcept nogil:
    cdef Vector[16] before
    cdef int i
    for i in range(count):
        before[i] = vectors[i]
    for i in range(count // 2):
        if count * sizeof(lane_t) < VECTOR_BYTES:
            vectors[i] = even_lanes(before[2 * i], before[2 * i + 1], like)
            vectors[count // 2 + i] = odd_lanes(before[2 * i], before[2 * i + 1], like)
        elif sizeof(lane_t) << step < 16:
            vectors[i] = even_in_blocks(before[2 * i], before[2 * i + 1], like)
            vectors[count // 2 + i] = odd_in_blocks(before[2 * i], before[2 * i + 1], like)
        else:
            vectors[i] = even_blocks(before[2 * i], before[2 * i + 1])
            vectors[count // 2 + i] = odd_blocks(before[2 * i], before[2 * i + 1])


cdef inline void load_columns(
    const lane_t* items, int64_t length, int64_t width, const int32_t* order, Vector* columns, const span_t* tag
) noexcept nogil:
    """The first `width` columns, at most a span, of as many rows as a vector has lanes."""
    cdef int i, span = sizeof(span_t), rows_in_vector = VECTOR_BYTES // sizeof(lane_t) // span
    if width == span:
        for i in range(span):
            columns[i] = load_whole(items)
            items += rows_in_vector * length
            hide(items)
    else:
        for i in range(span):
            columns[i] = load_part(items, rows_in_vector * width * sizeof(lane_t))
            if rows_in_vector > 1:
                columns[i] = vector_permute(columns[i], load_whole(order))
            items += rows_in_vector * length
            hide(items)


cdef inline void transpose_span(
    const lane_t* items, int64_t rows, int64_t length, out_t* target, int64_t step, const span_t* tag
) noexcept nogil:
    cdef int i, span = sizeof(span_t), lanes = VECTOR_BYTES // sizeof(lane_t), words = sizeof(lane_t) // 4
    cdef bint adds = out_t is double
    cdef char* out = <char*>target
    cdef int64_t _, first
    cdef int32_t* order = <int32_t*>stack_tile(VECTOR_BYTES)
    cdef Vector low, high
    cdef Vector[16] vectors
    cdef char* column
    if span > lanes:
        return
    for i in range(lanes * words if length < span < lanes else 0):  # Spreads a vector's rows out, to a span each.
        order[i] = i // (span * words) * <int>length * words + i % (span * words)
    for _ in range(rows // lanes):
        low = high = vector_repeat(<double>0)
        first, column = 0, out
        while first < length:
            load_columns(items + first, length, min(length - first, <int64_t>span), order, &vectors[0], tag)
            unzip(&vectors[0], span, 0, <lane_t>0)
            if span > 2:
                unzip(&vectors[0], span, 1, <lane_t>0)
            if span > 4:
                unzip(&vectors[0], span, 2, <lane_t>0)
            if span > 8:
                unzip(&vectors[0], span, 3, <lane_t>0)
            for i in range(span):
                if first + i == length:
                    break
                if not adds:
                    store_whole(column, vectors[i])
                    column += step
                    hide(column)
                elif lane_t is int64_t:
                    low = vector_add(low, vectors[i], <double>0)
                else:
                    low = add_doubles(low, widen_floats(half_of(vectors[i], 0)))
                    high = add_doubles(high, widen_floats(half_of(vectors[i], 1)))
            first += span
        if adds:
            store_whole(out, low)
            if lane_t is int32_t:
                store_whole(out + VECTOR_BYTES, high)
        items, out = items + lanes * length, out + (8 * lanes if adds else VECTOR_BYTES)


cdef inline void transpose(const lane_t* items, int64_t rows, int64_t length, out_t* out, int64_t step) noexcept nogil:
    """Of [rows, length], where `rows` is a multiple of the lanes in a vector. Stored columns are `step` bytes apart."""
    cdef int64_t width = min(length, <int64_t>(VECTOR_BYTES // sizeof(lane_t)))
    if width > 8:
        transpose_span(items, rows, length, out, step, <Span16*>NULL)
    elif width > 4:
        transpose_span(items, rows, length, out, step, <Span8*>NULL)
    elif width > 2:
        transpose_span(items, rows, length, out, step, <Span4*>NULL)
    else:
        transpose_span(items, rows, length, out, step, <Span2*>NULL)
