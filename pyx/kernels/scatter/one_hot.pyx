# OneHot. The output is a list of blocks, each [depth, inner], where `inner` covers the axes after the new one.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from numerics.filling cimport MOVE_GRAIN, fill_all, fill_items
from numerics.indices cimport SKIPPED, SKIP_NEGATIVE, SKIP_TOO_LARGE, Indices, plain_indices, product, read_rows
from abi.kernel cimport TILE, Call, Tensor, attr, kernel, parallel_for

cdef enum:
    CACHED_BYTES = 1 << 14  # Blocks are cleared this much at a time, and marked while still in the L1 cache.

cdef struct OneHot:
    Indices indices
    char* out
    const char* on_value
    const char* off_value
    int64_t depth
    int64_t inner
    int itemsize


cdef inline void mark_items(
    const OneHot* job, const int64_t* rows, int64_t start, int64_t count, int itemsize
) noexcept nogil:
    cdef int64_t i, inner = job.inner, block_bytes = job.depth * inner * itemsize
    cdef int64_t column = start % inner
    cdef char* block = job.out + start // inner * block_bytes
    cdef const char* on_value = job.on_value
    for i in range(count):
        if rows[i] != SKIPPED:
            memcpy(block + (rows[i] * inner + column) * itemsize, on_value, itemsize)
        column += 1
        if column == inner:
            column = 0
            block += block_bytes


cdef void mark(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Writes `on_value` for a range of the indices."""
    cdef const OneHot* job = <OneHot*>context
    cdef int64_t[TILE] rows
    cdef int64_t count
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        read_rows(&job.indices, start, count, rows)
        if job.itemsize == 4:
            mark_items(job, rows, start, count, 4)
        elif job.itemsize == 8:
            mark_items(job, rows, start, count, 8)
        elif job.itemsize == 2:
            mark_items(job, rows, start, count, 2)
        elif job.itemsize == 1:
            mark_items(job, rows, start, count, 1)
        else:
            mark_items(job, rows, start, count, 16)
        start += count


cdef void clear_and_mark(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Writes a range of the blocks."""
    cdef const OneHot* job = <OneHot*>context
    cdef int64_t count, block_size = job.depth * job.inner
    while start < stop:
        count = min(stop - start, CACHED_BYTES // (block_size * job.itemsize))
        fill_items(job.out + start * block_size * job.itemsize, count * block_size, job.off_value, job.itemsize)
        mark(context, start * job.inner, (start + count) * job.inner, worker)
        start += count


cdef void one_hot(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef int axis = attr(call, "axis", -1)
    axis += out.rank if axis < 0 else 0
    cdef OneHot job = OneHot(
        indices=plain_indices(call, 0, out.shape + axis, SKIP_NEGATIVE | SKIP_TOO_LARGE),
        out=out.data,
        on_value=call.inputs[2].data,
        off_value=call.inputs[3].data,
        depth=out.shape[axis],
        inner=product(out.shape + axis + 1, out.rank - axis - 1),
        itemsize=out.itemsize,
    )
    cdef int64_t block_bytes = job.depth * job.inner * job.itemsize
    if out.size > 0 and block_bytes <= CACHED_BYTES:
        parallel_for(call, clear_and_mark, &job, product(out.shape, axis), MOVE_GRAIN // block_bytes)
    else:
        fill_all(call, out.data, out.size, job.off_value, job.itemsize)
        parallel_for(call, mark, &job, job.indices.count, 8 * TILE)


KERNELS = {"OneHot": kernel(one_hot, ("indices",))}
