# Transposes short rows in registers, so that a loop can work on one row in each SIMD lane.
#
# Putting the even items of an array before its odd ones rotates the bits of each index by one. So with rows padded to
# a span of 2**k items, k such steps transpose them.

from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport VECTOR_BYTES
from numerics.vectors cimport Vector, even_lanes, load_vector, odd_lanes, vector_permute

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


cdef inline void unzip(Vector* vectors, int count, lane_t like) noexcept nogil:
    cdef Vector[16] before
    cdef int i
    for i in range(count):
        before[i] = vectors[i]
    for i in range(count // 2):
        vectors[i] = even_lanes(before[2 * i], before[2 * i + 1], like)
        vectors[count // 2 + i] = odd_lanes(before[2 * i], before[2 * i + 1], like)


cdef inline void transpose_span(
    const lane_t* items, int64_t rows, int64_t length, int64_t width, lane_t* columns, const span_t* tag
) noexcept nogil:
    """Transposes the first `width` columns, which are at most a span."""
    cdef int i, span = sizeof(span_t), lanes = VECTOR_BYTES // sizeof(lane_t), words = sizeof(lane_t) // 4
    cdef int64_t _, rows_in_vector = lanes // span
    cdef int32_t[16] padding
    cdef Vector[16] vectors
    if span > lanes:
        return
    for i in range(VECTOR_BYTES // 4):
        padding[i] = i // (span * words) * <int>length * words + i % (span * words)
    for _ in range(rows // lanes):
        if width == span:
            for i in range(span):
                vectors[i] = load_vector(items + i * rows_in_vector * length, VECTOR_BYTES)
        else:
            for i in range(span):
                vectors[i] = load_vector(items + i * rows_in_vector * length, rows_in_vector * width * sizeof(lane_t))
                if span < lanes:
                    vectors[i] = vector_permute(vectors[i], load_vector(padding, VECTOR_BYTES))
        unzip(&vectors[0], span, <lane_t>0)
        if span > 2:
            unzip(&vectors[0], span, <lane_t>0)
        if span > 4:
            unzip(&vectors[0], span, <lane_t>0)
        if span > 8:
            unzip(&vectors[0], span, <lane_t>0)
        for i in range(span):
            if i < width:
                (<Vector*>(columns + i * rows))[0] = vectors[i]
        items, columns = items + lanes * length, columns + lanes


cdef inline void to_columns(const lane_t* items, int64_t rows, int64_t length, lane_t* columns) noexcept nogil:
    """Transposes [rows, length]. `rows` is a multiple of the lanes in a vector."""
    cdef int64_t width, first = 0, lanes = VECTOR_BYTES // sizeof(lane_t), span = min(length, lanes)
    while first < length:
        width = min(length - first, lanes)
        if span > 8:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span16*>NULL)
        elif span > 4:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span8*>NULL)
        elif span > 2:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span4*>NULL)
        else:
            transpose_span(items + first, rows, length, width, columns + first * rows, <Span2*>NULL)
        first += lanes
