# Checks the ids of a sorted segment op, and sizes its output by the last of them.

from libc.stdint cimport INT64_MAX, int32_t, int64_t

from abi.kernel cimport INT32, INT64, TILE, Call, allocate_output, fail_with, parallel_for
from numerics.indices cimport Index, Indices, plain_indices, read_rows


cdef inline bint never_fall(const Index* ids, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef Index falls = 0
    for i in range(1, count):
        falls |= ids[i] < ids[i - 1]
    return not falls and ids[0] >= 0


cdef inline void check_ids(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Each tile starts with the last id of the one before."""
    cdef const Indices* ids = <Indices*>context
    cdef int64_t[TILE] rows
    cdef int64_t i, count
    start = max(start - 1, 0)
    if ids.tensor.dtype == INT32 and never_fall(<const int32_t*>ids.tensor.data + start, stop - start):
        return
    if ids.tensor.dtype == INT64 and never_fall(<const int64_t*>ids.tensor.data + start, stop - start):
        return
    while start + 1 < stop:
        count = min(stop - start, <int64_t>TILE)
        read_rows(ids, start, count, rows)
        if not never_fall(<const int64_t*>rows, count):
            for i in range(1, count):
                if rows[i] < rows[i - 1]:
                    fail_with(ids.call, "unsorted_ids", ids.port, start + i, 1, start + i - 1)
            return
        start += count - 1


cdef inline bint size_by_last_id(Call* call, int port) noexcept nogil:
    """False after a fault."""
    cdef int64_t last = -1, limit = INT64_MAX
    cdef Indices ids = plain_indices(call, port, &limit, 0)
    parallel_for(call, check_ids, &ids, ids.count, 64 * TILE)
    if ids.count > 0:
        read_rows(&ids, ids.count - 1, 1, &last)
    call.outputs[0].shape[0] = last + 1
    return call.fault.code == NULL and allocate_output(call, 0)
