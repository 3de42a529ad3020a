# Unique and UniqueWithCounts, with a hash table of keys that probes linearly.
# simd: baseline

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from abi.kernel cimport TILE, Call, Tensor, allocate_output, kernel, scratch
from numerics.indices cimport prefetch
from numerics.ordering cimport BY_VALUE, highest_key, ordinal, read_keys
from numerics.packing cimport bit_length
from numerics.widening cimport is_float, needs_64_bits, write_as

cdef enum:
    AHEAD = 32  # How far prefetches run ahead.
    CACHED_BITS = 15  # A table up to this size stays in the cache, and is kept sparse so that few probes collide.

cdef struct Slot:
    int64_t key
    int64_t number  # One more than its value's place in the result, or 0 if the slot is empty.

cdef struct Table:
    Slot* slots
    int bits  # It has 2**bits slots.
    int64_t distinct
    char* values  # The distinct ones so far.


cdef inline uint64_t home_of(int64_t key, int bits) noexcept nogil:
    """Fibonacci hashing, which spreads consecutive integers evenly."""
    return (<uint64_t>key ^ <uint64_t>key >> 32) * 0x9E3779B97F4A7C15ULL >> (64 - bits)


cdef inline Slot* slot_for(Slot* slots, int bits, int64_t key) noexcept nogil:
    cdef uint64_t at = home_of(key, bits)
    while slots[at].key != key and slots[at].number:
        at = (at + 1) & ((1ULL << bits) - 1)
    return slots + at


cdef bint make_room(Call* call, Table* table, int64_t coming, int64_t remaining) noexcept nogil:
    """For `coming` more keys, of the `remaining` elements. Returns False if memory ran out."""
    cdef Table old = table[0]
    cdef int64_t i, seen = call.inputs[0].size - remaining
    cdef int64_t needed = (table.distinct + coming) * (8 if table.bits < CACHED_BITS and remaining > TILE else 2)
    cdef int64_t wanted = needed * (8 if 8 * table.distinct > 7 * seen else 2)  # With few repeats, expect more.
    if needed <= <int64_t>1 << table.bits:
        return True
    table.bits = bit_length(min(wanted, 2 * (table.distinct + remaining)) - 1)
    if table.bits <= old.bits:
        table.bits = old.bits
        return True
    table.slots = <Slot*>scratch(call, <int64_t>1 << table.bits, sizeof(Slot))
    if table.slots == NULL:
        return False
    memset(table.slots, 0, sizeof(Slot) << table.bits)
    for i in range(<int64_t>1 << old.bits if old.slots != NULL else 0):
        if old.slots[i].number:
            slot_for(table.slots, table.bits, old.slots[i].key)[0] = old.slots[i]
    return True


cdef inline void copy_element(char* target, const char* source, int size) noexcept nogil:
    if size == 8:
        memcpy(target, source, 8)
    elif size == 4:
        memcpy(target, source, 4)
    else:
        memcpy(target, source, size)


cdef void number_tile(Call* call, Table* table, int64_t start, int64_t count, ordinal* keys) noexcept nogil:
    cdef const Tensor* source = call.inputs[0]
    cdef int64_t[TILE] places
    cdef int64_t i, distinct = table.distinct, size = source.itemsize
    cdef int bits = table.bits
    cdef bint floats = is_float(source.dtype)
    cdef Slot* slots = table.slots
    cdef Slot* slot
    read_keys(source, start, count, BY_VALUE, keys)
    for i in range(count):
        if bits > CACHED_BITS and i + AHEAD < count:
            prefetch(slots + home_of(keys[i + AHEAD], bits))
        slot = slot_for(slots, bits, keys[i])
        places[i] = slot.number - 1
        if slot.number == 0:
            copy_element(table.values + distinct * size, source.data + (start + i) * size, size)
            places[i], distinct = distinct, distinct + 1
            if not floats or keys[i] != highest_key(keys[i]):  # NaN equals nothing, so it is not entered.
                slot[0] = Slot(keys[i], distinct)
    table.distinct = distinct
    write_as(call.outputs[1], start, count, &places[0])


cdef bint find_distinct(Call* call) noexcept nogil:
    """Sets the first two outputs. Returns False if memory ran out."""
    cdef const Tensor* source = call.inputs[0]
    cdef Table table = Table(NULL, 0, 0, <char*>scratch(call, source.size, source.itemsize))
    cdef int64_t[TILE] keys
    cdef int64_t count, start = 0
    if table.values == NULL:
        return False
    while start < source.size:
        count = min(source.size - start, <int64_t>TILE)
        if not make_room(call, &table, count, source.size - start):
            return False
        if needs_64_bits(source.dtype):
            number_tile(call, &table, start, count, &keys[0])
        else:
            number_tile(call, &table, start, count, <int32_t*>keys)
        start += count
    call.outputs[0].shape[0] = table.distinct
    if not allocate_output(call, 0):
        return False
    memcpy(call.outputs[0].data, table.values, table.distinct * source.itemsize)
    return True


cdef void run_unique(Call* call) noexcept nogil:
    find_distinct(call)


cdef inline void count_places(const ordinal* places, int64_t count, ordinal* counts) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        counts[places[i]] += 1


cdef void run_unique_with_counts(Call* call) noexcept nogil:
    cdef const Tensor* places = call.outputs[1]
    cdef Tensor* counts = call.outputs[2]
    if not find_distinct(call):
        return
    counts.shape[0] = call.outputs[0].size
    if not allocate_output(call, 2):
        return
    memset(counts.data, 0, counts.size * counts.itemsize)
    if counts.itemsize == 4:
        count_places(<const int32_t*>places.data, places.size, <int32_t*>counts.data)
    else:
        count_places(<const int64_t*>places.data, places.size, <int64_t*>counts.data)


KERNELS = {"Unique": kernel(run_unique), "UniqueWithCounts": kernel(run_unique_with_counts)}
