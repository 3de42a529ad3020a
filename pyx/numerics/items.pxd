# For kernels that only move data, which specialise on an item's size and not its dtype.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

# A short row may be moved as one item, so these promise no alignment.
cdef extern from *:
    """
    typedef uint8_t Item1;
    typedef uint16_t Item2 __attribute__((aligned(1)));
    typedef uint32_t Item4 __attribute__((aligned(1)));
    typedef uint64_t Item8 __attribute__((aligned(1)));
    typedef uint64_t Item16 __attribute__((vector_size(16), aligned(1)));
    """
    ctypedef unsigned char Item1
    ctypedef unsigned short Item2
    ctypedef unsigned int Item4
    ctypedef unsigned long long Item8
    ctypedef struct Item16:
        pass

cdef enum:
    SQUARE = 16  # The side of a block that is transposed in vector registers.

ctypedef fused item_t:
    Item1
    Item2
    Item4
    Item8
    Item16


cdef inline bint is_item_size(int64_t size) noexcept nogil:
    return 0 < size <= 16 and size & (size - 1) == 0


cdef inline void copy_ends(
    const char* source, int64_t source_step, char* target, int64_t target_step, int64_t count, int64_t size, int end
) noexcept nogil:
    """Moves each run's first and last `end` bytes. Inlined with a constant `end`, that needs no call."""
    cdef int64_t i
    for i in range(count):
        memcpy(target + i * target_step, source + i * source_step, end)
        if size > end:
            memcpy(target + i * target_step + size - end, source + i * source_step + size - end, end)


cdef inline void copy_runs(
    const char* source, int64_t source_step, char* target, int64_t target_step, int64_t count, int64_t size
) noexcept nogil:
    """Copies `count` runs of `size` bytes, whose starts are the given steps apart."""
    cdef int64_t i
    if size > 64:
        for i in range(count):
            memcpy(target + i * target_step, source + i * source_step, size)
    elif size >= 32:
        copy_ends(source, source_step, target, target_step, count, size, 32)
    elif size >= 16:
        copy_ends(source, source_step, target, target_step, count, size, 16)
    elif size >= 8:
        copy_ends(source, source_step, target, target_step, count, size, 8)
    elif size >= 4:
        copy_ends(source, source_step, target, target_step, count, size, 4)
    elif size >= 2:
        copy_ends(source, source_step, target, target_step, count, size, 2)
    elif size == 1:
        copy_ends(source, source_step, target, target_step, count, size, 1)


cdef inline void riffle_deck(const item_t* deck, item_t* riffled) noexcept nogil:
    cdef int i
    for i in range(SQUARE * SQUARE // 2):
        riffled[2 * i] = deck[i]
        riffled[2 * i + 1] = deck[i + SQUARE * SQUARE // 2]


cdef inline void transpose_square(const char* source, int64_t source_step, item_t* target, int64_t step) noexcept nogil:
    """Riffling a deck's two halves rotates the bits of each item's index by one, and compilers vectorise that."""
    cdef item_t[SQUARE * SQUARE] deck, other
    cdef int i
    for i in range(SQUARE):
        memcpy(&deck[i * SQUARE], source + i * source_step, SQUARE * sizeof(item_t))
    # Once for each bit of a row's number. Only without a loop around them do the decks stay in registers.
    riffle_deck[item_t](deck, other)
    riffle_deck[item_t](other, deck)
    riffle_deck[item_t](deck, other)
    riffle_deck[item_t](other, deck)
    for i in range(SQUARE):
        memcpy(<char*>target + i * step, &deck[i * SQUARE], SQUARE * sizeof(item_t))
