# RavelIndex: the flat positions of coordinates.
# simd: baseline

from libc.stdint cimport int64_t

from abi.kernel cimport MAX_RANK, Call, integer_at, producer
from numerics.indices cimport Indices, coordinates, read_rows


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t[MAX_RANK] limits
    cdef int axis
    for axis in range(call.inputs[1].size):
        limits[axis] = integer_at(call.inputs[1], axis)
    cdef Indices indices = coordinates(call, 0, limits)
    read_rows(&indices, start, count, <int64_t*>out)
    return out


KERNELS = {"RavelIndex": producer(NULL, fill)}
