# The first items of a Fisher-Yates shuffle of 0, 1, 2, ..., at a cost that does not grow with the length of all.
#
# Both functions take each swap's distance in `picks`, and replace it with the item that the swap brings forward.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

# A place whose item has been swapped. An unused slot is all zeros, as place 0 never receives an item that is read.
cdef struct Slot:
    int64_t place
    int64_t item


cdef inline int slot_bits(int64_t count) noexcept nogil:
    """The log of the size of a table that stays at most a quarter full, where probes seldom collide."""
    cdef int bits = 2
    while 1LL << (bits - 2) < count:
        bits += 1
    return bits


cdef inline Slot* find_slot(Slot* slots, int bits, int64_t place) noexcept nogil:
    cdef uint64_t at = <uint64_t>place * 0x9E3779B97F4A7C15ULL >> (64 - bits)
    while slots[at].place != place and slots[at].place != 0:
        at = (at + 1) & ((1ULL << bits) - 1)
    return slots + at


cdef inline void pick_by_hashing(int64_t* picks, int64_t count, Slot* slots) noexcept nogil:
    """`slots` has room for 2**slot_bits(count)."""
    cdef int bits = slot_bits(count)
    cdef int64_t i, place, item
    cdef Slot* slot
    memset(slots, 0, sizeof(Slot) << bits)
    for i in range(count):
        slot, place = find_slot(slots, bits, i), i + picks[i]
        item = slot.item if slot.place else i
        slot = find_slot(slots, bits, place)
        picks[i] = slot.item if slot.place else place
        slot.place, slot.item = place, item


cdef inline void pick_from_table(int64_t* picks, int64_t count, int32_t* items) noexcept nogil:
    """`items` holds 0, 1, 2, ... as far as the swaps reach, and does so again afterwards."""
    cdef int64_t i, place
    for i in range(count):
        place = i + picks[i]
        picks[i] = items[place]
        items[place] = items[i]
    for i in range(count):  # A later place that was changed gave up its own item first, so it is among the picks.
        items[i], items[picks[i]] = i, picks[i]
