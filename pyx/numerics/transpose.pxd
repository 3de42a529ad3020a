# Transposes short rows in registers, so that a loop can work on one row in each SIMD lane.
#
# Putting the even items of an array before its odd ones rotates the bits of each index by one. So with rows padded to
# a span of 2**k items, k such steps transpose them. A full square takes its first steps within blocks of 16 bytes and
# the others on whole blocks, as those shuffles are cheaper.

from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport VECTOR_BYTES
from abi.stack cimport stack_tile
from numerics.vectors cimport (
    Vector, even_blocks, even_in_blocks, even_lanes, hide, load_part, load_whole, odd_blocks, odd_in_blocks, odd_lanes,
    store_whole, vector_permute
)

ctypedef fused lane_t:
    int32_t
    int64_t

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


cdef inline void transpose_span(
    const lane_t* items, int64_t rows, int64_t length, int64_t width, lane_t* columns, const span_t* tag
) noexcept nogil:
    """Transposes the first `width` columns, which are at most a span."""
    cdef int i, span = sizeof(span_t), lanes = VECTOR_BYTES // sizeof(lane_t), words = sizeof(lane_t) // 4
    cdef int64_t _, rows_in_vector = lanes // span
    cdef int32_t* padding = <int32_t*>stack_tile(VECTOR_BYTES)
    cdef Vector[16] vectors
    if span > lanes:
        return
    for i in range(VECTOR_BYTES // 4 if width < span else 0):
        padding[i] = i // (span * words) * <int>length * words + i % (span * words)
    for _ in range(rows // lanes):
        if width == span:
            for i in range(span):
                vectors[i] = load_whole(items)
                items += rows_in_vector * length
                hide(items)
        else:
            for i in range(span):
                vectors[i] = load_part(items, rows_in_vector * width * sizeof(lane_t))
                if span < lanes:
                    vectors[i] = vector_permute(vectors[i], load_whole(padding))
                items += rows_in_vector * length
                hide(items)
        unzip(&vectors[0], span, 0, <lane_t>0)
        if span > 2:
            unzip(&vectors[0], span, 1, <lane_t>0)
        if span > 4:
            unzip(&vectors[0], span, 2, <lane_t>0)
        if span > 8:
            unzip(&vectors[0], span, 3, <lane_t>0)
        for i in range(span):
            store_whole(columns, vectors[i])
            columns += rows
            hide(columns)
        columns += lanes - span * rows


cdef inline int64_t padded(int64_t length, int64_t lanes) noexcept nogil:
    """How many columns `to_columns` writes."""
    return length if length >= lanes else 16 if length > 8 else 8 if length > 4 else 4 if length > 2 else 2


cdef inline void to_columns(const lane_t* items, int64_t rows, int64_t length, lane_t* columns) noexcept nogil:
    """Transposes [rows, length]. `rows` is a multiple of the lanes in a vector. See `padded` for the room needed."""
    cdef int64_t first = 0, lanes = VECTOR_BYTES // sizeof(lane_t), width = min(length, lanes)
    while first < length:
        first = min(first, length - width)  # The last square may overlap the one before.
        if width > 8:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span16*>NULL)
        elif width > 4:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span8*>NULL)
        elif width > 2:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span4*>NULL)
        else:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span2*>NULL)
        first += lanes
