# Walking a tensor as [outer, length, inner] around one axis.

from libc.stdint cimport int64_t

from numerics.indices cimport prefetch_all
from abi.kernel cimport Call, Tensor, integer_at

cdef struct Layout:
    int64_t outer
    int64_t length
    int64_t inner


cdef inline int64_t ceil_divide(int64_t a, int64_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline int64_t grain_for(int64_t rows, int64_t cost, int64_t worth) noexcept nogil:
    """The rows whose cost is `worth` a thread, in whole vectors if they are many. A small call needs no division."""
    cdef int64_t grain = rows if rows * cost <= worth else ceil_divide(worth, cost)
    return (grain + 15) & -16 if grain > 8 else grain


cdef inline int axis_at(const Tensor* tensor, const Tensor* axes, int64_t index) noexcept nogil:
    """An element of `axes`, counted from 0. It is in range even if another thread has changed it since its check."""
    cdef int64_t axis = integer_at(axes, index)
    return max(min(axis + tensor.rank if axis < 0 else axis, <int64_t>tensor.rank - 1), 0)


cdef inline Layout around(const Tensor* tensor, const Tensor* given, int default) noexcept nogil:
    """`given` is a scalar axis, or NULL for the default."""
    cdef Layout layout = Layout(1, 1, 1)
    cdef int i, axis = default if given == NULL else axis_at(tensor, given, 0)
    for i in range(tensor.rank):
        if i < axis:
            layout.outer *= tensor.shape[i]
        elif i == axis:
            layout.length = tensor.shape[i]
        else:
            layout.inner *= tensor.shape[i]
    return layout


cdef inline void fetch_ahead(const Tensor* source, int64_t start, int64_t count) noexcept nogil:
    """Asks the cache for elements soon to be read, where the processor would not foresee that. They need not exist."""
    if source.data != NULL:
        prefetch_all(source.data + start * source.itemsize, min(count, source.size - start) * source.itemsize)


cdef inline bint too_few_rows(const Call* call, int64_t rows) noexcept nogil:
    """Whether giving each thread whole rows would leave some idle for much of the time."""
    return rows < 2 * call.workers and rows % call.workers != 0
