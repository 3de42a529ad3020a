# Puts short rows side by side, so that a loop can work on one row in each SIMD lane.
#
# Riffling p piles together takes card i of n to p * i % (n - 1). So riffles whose p multiply to `rows` transpose
# [rows, length], whatever the length, and compilers vectorise those of two and four piles.

from libc.stdint cimport int32_t, int64_t

ctypedef fused card:
    int32_t
    int64_t

cdef enum:
    ABREAST = 64  # This many lanes hide a loop's overhead, and more only cost riffles.


cdef inline int64_t rows_abreast(int64_t rows, int64_t length, int64_t width, int64_t room) noexcept nogil:
    """How many of [rows, length, width] to take next: a power of two, within `room` items unless it is 1."""
    cdef int64_t taken = 1
    while 2 * taken <= rows and 2 * taken * length * width <= room and taken * width < ABREAST and width < 16:
        taken *= 2
    return taken


cdef inline void riffle(const card* cards, int64_t count, int piles, bint undo, card* out) noexcept nogil:
    cdef int64_t i, pile, height = count // piles
    for i in range(height):
        for pile in range(piles):
            if undo:
                out[pile * height + i] = cards[i * piles + pile]
            else:
                out[i * piles + pile] = cards[pile * height + i]


cdef inline const card* riffle_all(
    const card* cards, int64_t rows, int64_t length, bint undo, card* first, card* second
) noexcept nogil:
    cdef int64_t count = rows * length
    while rows > 1 and length > 1:
        if rows == 2:
            riffle(cards, count, 2, undo, first)
        else:
            riffle(cards, count, 4, undo, first)
        cards, first, second, rows = first, second, first, rows // 4
    return cards


cdef inline void* to_columns(
    const void* cards, int size, int64_t rows, int64_t length, void* first, void* second
) noexcept nogil:
    """Transposes [rows, length] of 4 or 8 bytes each, if need be into one of two buffers. `cards` may be `second`."""
    if size == 4:
        return <void*>riffle_all(<const int32_t*>cards, rows, length, False, <int32_t*>first, <int32_t*>second)
    return <void*>riffle_all(<const int64_t*>cards, rows, length, False, <int64_t*>first, <int64_t*>second)


cdef inline void* to_rows(void* cards, int size, int64_t rows, int64_t length, void* spare) noexcept nogil:
    """Undoes `to_columns`, into one of the two buffers."""
    if size == 4:
        return <void*>riffle_all(<const int32_t*>cards, rows, length, True, <int32_t*>spare, <int32_t*>cards)
    return <void*>riffle_all(<const int64_t*>cards, rows, length, True, <int64_t*>spare, <int64_t*>cards)
