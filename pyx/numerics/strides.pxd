# Reads an input that has `strides`. It has one or two axes.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from abi.kernel cimport Call, Tensor, scratch


cdef inline void copy_spaced(const char* source, int64_t stride, int64_t count, char* out, int size) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        memcpy(out + i * size, source + i * stride, size)


cdef inline void copy_elements(const Tensor* source, int64_t start, int64_t count, char* out) noexcept nogil:
    """A range of them, in row-major order."""
    cdef int64_t width = source.shape[source.rank - 1], stride = source.strides[source.rank - 1], length
    cdef int64_t row = start // width if source.rank == 2 else 0, column = start - row * width
    cdef const char* first
    while count > 0:
        first, length = source.data + row * source.strides[0] + column * stride, min(count, width - column)
        if stride == source.itemsize:
            memcpy(out, first, length * stride)
        elif source.itemsize == 4:
            copy_spaced(first, stride, length, out, 4)
        elif source.itemsize == 8:
            copy_spaced(first, stride, length, out, 8)
        else:
            copy_spaced(first, stride, length, out, source.itemsize)
        out, count, row, column = out + length * source.itemsize, count - length, row + 1, 0


cdef inline char* contiguous_data(Call* call, const Tensor* source) noexcept nogil:
    """Its own if it has no strides, or else a copy in scratch. On NULL, the kernel just returns."""
    if source.strides == NULL:
        return source.data
    cdef char* copy = <char*>scratch(call, source.size, source.itemsize)
    if copy != NULL:
        copy_elements(source, 0, source.size, copy)
    return copy
