# Presents a reduction over any axes as one over the middle axis of [outer, length, inner].

from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport MAX_RANK, Call, Fill, Tensor, materialize
from numerics.axes cimport Layout, axis_at
from numerics.items cimport copy_runs

# A tensor that is computed from another as it is read.
cdef struct Derived:
    Call producer  # First, so that a fill can cast it back.
    Tensor tensor
    const Tensor* source
    void* context

# The input's axes, with neighbours of one kind merged, in the order that makes it [outer, length, inner].
cdef struct Transposed:
    Derived derived
    int rank
    int64_t sizes[MAX_RANK]
    int64_t strides[MAX_RANK]


cdef inline Tensor* derive(Derived* derived, const Tensor* source, Fill fill, void* context) noexcept nogil:
    derived.producer.fill, derived.source, derived.context = fill, source, context
    derived.tensor = source[0]
    derived.tensor.data, derived.tensor.producer = NULL, &derived.producer
    return &derived.tensor


cdef inline const char* fill_transposed(Call* producer, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Transposed* axes = <const Transposed*>producer
    cdef const Tensor* source = axes.derived.source
    cdef int axis, last = axes.rank - 1
    cdef int64_t rest, offset, step, runs, done = 0, run = axes.sizes[last], size = source.itemsize
    while done < count:
        rest, offset = start + done, 0
        step = min(count - done, run - rest % run)
        runs = min((count - done) // run, axes.sizes[last - 1] - rest // run % axes.sizes[last - 1])
        runs = runs if step == run else 1
        for axis in range(last, -1, -1):
            rest, offset = rest // axes.sizes[axis], offset + rest % axes.sizes[axis] * axes.strides[axis]
        if step == count:
            return source.data + offset * size
        copy_runs(
            source.data + offset * size, axes.strides[last - 1] * size, out + done * size, run * size, runs, step * size
        )
        done += runs * step
    return out


cdef inline void append_axes(Transposed* axes, const Tensor* tensor, uint64_t chosen) noexcept nogil:
    cdef int64_t size, stride = tensor.size
    cdef int axis
    for axis in range(tensor.rank):
        size = tensor.shape[axis]
        stride //= size
        if size == 1 or not chosen >> axis & 1:
            continue
        if axes.rank and axes.strides[axes.rank - 1] == size * stride:
            axes.rank -= 1
            size *= axes.sizes[axes.rank]
        axes.sizes[axes.rank], axes.strides[axes.rank] = size, stride
        axes.rank += 1


cdef inline const Tensor* arrange(
    Call* call, const Tensor* given, int64_t results, Layout* layout, Transposed* transposed
) noexcept nogil:
    """The first input in its `layout` for the `given` axes, transposed if they lie apart. On NULL, just return.

    `results` is the size of the reduced tensor.
    """
    cdef Tensor* source = call.inputs[0]
    cdef uint64_t trailing = 0, one = 1, reduced = 0 if given != NULL else ~<uint64_t>0
    cdef bint apart = False
    cdef int64_t i, size, outer = 1, length = 1, inner = 1
    if results == 0 or source.size == 0 and not materialize(call, source):
        return NULL
    for i in range(given.size if given != NULL else 0):
        reduced |= one << axis_at(source, given, i)
    for i in range(source.rank - 1, -1, -1):
        size = source.shape[i]
        if reduced >> i & 1:
            apart |= outer > 1 and size > 1
            length *= size
        elif length == 1:
            inner *= size
            trailing |= one << i
        else:
            outer *= size
    if outer * length * inner != source.size or outer * inner != results:
        return NULL  # Another thread changed `axis` after the shapes were worked out.
    layout[0] = Layout(outer, length, inner)
    if not apart or source.size == 0:
        return source
    if not materialize(call, source):
        return NULL
    transposed.rank = 0
    append_axes(transposed, source, ~reduced & ~trailing)
    append_axes(transposed, source, reduced | trailing)
    return derive(&transposed.derived, source, fill_transposed, NULL)
