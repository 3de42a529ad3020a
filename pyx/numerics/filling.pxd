# Sets a kernel's output to one value, or to a copy of an input, before the scattered writes.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from abi.kernel cimport Call, parallel_for

cdef enum:
    MOVE_GRAIN = 1 << 17  # The fewest bytes worth handing to another thread.

cdef struct Filling:
    char* target
    const char* source
    int itemsize


cdef inline void fill_items(char* target, int64_t count, const char* item, int itemsize) noexcept nogil:
    cdef uint64_t[2] pattern = [0, 0]
    cdef int64_t i, length = count * itemsize
    if itemsize == 1:
        pattern[0] = (<const uint8_t*>item)[0] * 0x0101010101010101ULL
    elif itemsize == 2:
        pattern[0] = (<const uint16_t*>item)[0] * 0x0001000100010001ULL
    elif itemsize == 4:
        pattern[0] = (<const uint32_t*>item)[0] * 0x0000000100000001ULL
    else:
        memcpy(pattern, item, 8)
    memcpy(&pattern[1], item + 8 if itemsize == 16 else <const char*>pattern, 8)
    if pattern[0] == pattern[1] == <uint8_t>pattern[0] * 0x0101010101010101ULL:
        memset(target, <uint8_t>pattern[0], length)
        return
    for i in range(length >> 4):
        memcpy(target + 16 * i, &pattern[0], 8)
        memcpy(target + 16 * i + 8, &pattern[1], 8)
    memcpy(target + (length & -16), pattern, length & 15)


cdef inline void fill_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Filling* job = <Filling*>context
    fill_items(job.target + start * job.itemsize, stop - start, job.source, job.itemsize)


cdef inline void copy_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Filling* job = <Filling*>context
    memcpy(job.target + start, job.source + start, stop - start)


cdef inline void fill_all(Call* call, char* target, int64_t count, const void* item, int itemsize) noexcept nogil:
    cdef Filling job = Filling(target, <const char*>item, itemsize)
    parallel_for(call, fill_task, &job, count, MOVE_GRAIN // itemsize)


cdef inline void copy_all(Call* call, char* target, const char* source, int64_t length) noexcept nogil:
    cdef Filling job = Filling(target, source, 1)
    if target != source:
        parallel_for(call, copy_task, &job, length, MOVE_GRAIN)
