# Turns a reduction over any axes into one over the middle axis of [outer, length, inner].

from libc.stdint cimport int64_t, uint64_t

from numerics.axes cimport axis_at
from numerics.items cimport copy_runs
from abi.kernel cimport MAX_RANK, Call, Fill, Tensor, materialize
from numerics.ordering cimport ASCENDING, Keying

# A tensor that is computed from another as it is read.
cdef struct Derived:
    Call producer  # First, so that a fill can cast it back.
    Tensor tensor
    const Tensor* source
    const void* context

# The input's axes, neighbours of one kind merged, in the order that makes it [outer, length, inner].
cdef struct Axes:
    int count
    int64_t sizes[MAX_RANK]
    int64_t strides[MAX_RANK]


cdef void derive(Derived* derived, Reduction* job, Fill fill, const void* context) noexcept nogil:
    """Puts a derived tensor in the place of the job's source."""
    derived.producer.fill, derived.source, derived.context = fill, job.source, context
    derived.tensor = job.source[0]
    derived.tensor.data, derived.tensor.producer = NULL, &derived.producer
    job.source = &derived.tensor


cdef const char* fill_transposed(Call* producer, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Tensor* source = (<Derived*>producer).source
    cdef const Axes* axes = <const Axes*>(<Derived*>producer).context
    cdef int axis, last = axes.count - 1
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


cdef void append_axes(Axes* axes, const Tensor* tensor, uint64_t chosen) noexcept nogil:
    cdef int64_t size, stride = tensor.size
    cdef int axis
    for axis in range(tensor.rank):
        size = tensor.shape[axis]
        stride //= size
        if size == 1 or not chosen >> axis & 1:
            continue
        if axes.count and axes.strides[axes.count - 1] == size * stride:
            axes.count -= 1
            size *= axes.sizes[axes.count]
        axes.sizes[axes.count], axes.strides[axes.count] = size, stride
        axes.count += 1


cdef void reduce(Call* call, void (*run)(Reduction*) noexcept nogil) noexcept nogil:
    """Runs a reduction on the input as [outer, length, inner], transposed if its reduced axes lie apart."""
    cdef Tensor* source = call.inputs[0]
    cdef const Tensor* given = call.inputs[1]
    cdef Reduction job = Reduction(
        call, source, 1, 1, 1, ASCENDING, Keying(0, 0, 0), call.outputs[0], NULL, NULL, False
    )
    cdef uint64_t trailing = 0, one = 1, reduced = 0 if given != NULL else ~<uint64_t>0
    cdef bint apart = False
    cdef int64_t i, size
    cdef Derived transposed
    cdef Axes axes
    if job.target.size == 0 or source.size == 0 and not materialize(call, source):
        return
    for i in range(given.size if given != NULL else 0):
        reduced |= one << axis_at(source, given, i)
    for i in range(source.rank - 1, -1, -1):
        size = source.shape[i]
        if reduced >> i & 1:
            apart |= job.outer > 1 and size > 1
            job.length *= size
        elif job.length == 1:
            job.inner *= size
            trailing |= one << i
        else:
            job.outer *= size
    if job.outer * job.length * job.inner != source.size or job.outer * job.inner != job.target.size:
        return  # Another thread changed `axis` after the shapes were worked out.
    if apart and source.size:
        if not materialize(call, source):
            return
        axes.count = 0
        append_axes(&axes, source, ~reduced & ~trailing)
        append_axes(&axes, source, reduced | trailing)
        derive(&transposed, &job, fill_transposed, &axes)
    run(&job)
