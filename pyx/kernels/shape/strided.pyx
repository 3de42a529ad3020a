# The ops that copy strided views of their input. A negative step reverses an axis, and a step of 0 repeats it.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from abi.kernel cimport MAX_RANK, Call, Tensor, attr, borrow, integer_at, kernel
from kernels.shape.patches cimport Axis, copy_patch
from kernels.shape.views cimport LONG_RUN, View, add_axis, copy_view
from numerics.axes cimport axis_at
from numerics.filling cimport fill_all

cdef enum:
    SHORT_ROW = 512  # Bytes. Between shorter rows, padding is cheaper to clear all at once.

# In bytes.
cdef struct Steps:
    int64_t source[MAX_RANK]
    int64_t target[MAX_RANK]

cdef struct Rolling:
    Steps steps
    int64_t shifts[MAX_RANK]
    int64_t sizes[MAX_RANK]  # Of the block that is being copied.


cdef bint find_steps(const Call* call, int64_t* source, int64_t* target) noexcept nogil:
    """Of the input's axes and the output's. False if there is nothing to make."""
    cdef const Tensor* tensor
    cdef int64_t step
    cdef int axis, side
    for side in range(2):
        tensor = call.outputs[0] if side else call.inputs[0]
        step = tensor.itemsize
        for axis in range(tensor.rank - 1, -1, -1):
            (target if side else source)[axis] = step
            step *= tensor.shape[axis]
    return call.outputs[0].size > 0


cdef void copy_block(Call* call, const char* source, char* target, const int64_t* sizes, Steps* steps) noexcept nogil:
    """A view with the output's rank."""
    cdef View view
    cdef int axis
    view.source, view.target, view.item, view.rank = source, target, call.outputs[0].itemsize, 0
    for axis in range(call.outputs[0].rank):
        if sizes[axis] == 0:
            return
        add_axis(&view, sizes[axis], steps.source[axis], steps.target[axis])
    copy_view(call, &view)


cdef void copy_whole(Call* call, int64_t offset, Steps* steps) noexcept nogil:
    cdef const Tensor* output = call.outputs[0]
    cdef bint is_contiguous = output.size * output.itemsize > LONG_RUN
    cdef int axis
    for axis in range(output.rank):
        is_contiguous &= output.shape[axis] == 1 or steps.source[axis] == steps.target[axis]
    if not (is_contiguous and borrow(call, offset)):
        copy_block(call, call.inputs[0].data + offset, output.data, output.shape, steps)


# The runtime copies index vectors as short as these ops', so no other thread can change one after its check.

cdef void permute_axes(Call* call) noexcept nogil:
    cdef Steps steps
    cdef int64_t[MAX_RANK] own
    cdef int axis
    if find_steps(call, own, steps.target):
        for axis in range(call.outputs[0].rank):
            steps.source[axis] = own[axis_at(call.inputs[0], call.inputs[1], axis)]
        copy_whole(call, 0, &steps)


cdef void take_slice(Call* call) noexcept nogil:
    cdef Steps steps
    cdef int64_t offset = 0
    cdef int axis
    if find_steps(call, steps.source, steps.target):
        for axis in range(call.outputs[0].rank):
            offset += integer_at(call.inputs[1], axis) * steps.source[axis]
        copy_whole(call, offset, &steps)


cdef inline bint has_bit(uint64_t mask, int place) noexcept nogil:
    return place < 64 and mask >> place & 1


cdef void strided_slice(Call* call) noexcept nogil:
    """The output's shape already says where each slice ends."""
    cdef const Tensor* x = call.inputs[0]
    cdef uint64_t ellipsis = attr(call, "ellipsis_mask", 0), new_axes = attr(call, "new_axis_mask", 0)
    cdef uint64_t indices = attr(call, "shrink_axis_mask", 0), no_starts = attr(call, "begin_mask", 0)
    cdef Steps steps
    cdef int64_t[MAX_RANK] own
    cdef int64_t start, stride, offset = 0
    cdef int entry, entries = call.inputs[1].size, skipped = x.rank, axis = 0, made = 0
    if not find_steps(call, own, steps.target):
        return
    for entry in range(entries):
        skipped -= not has_bit(ellipsis | new_axes, entry)
    for entry in range(entries + 1):
        if entry == entries or has_bit(ellipsis, entry):  # Without an ellipsis, the whole axes come last.
            memcpy(steps.source + made, own + axis, skipped * sizeof(int64_t))
            made, axis, skipped = made + skipped, axis + skipped, 0
        elif has_bit(new_axes, entry):
            steps.source[made], made = 0, made + 1
        else:
            start, stride = integer_at(call.inputs[1], entry), integer_at(call.inputs[3], entry)
            if not has_bit(indices, entry):
                start = -(stride < 0) if has_bit(no_starts, entry) else start
                steps.source[made], made = stride * own[axis], made + 1
            offset += min(max(start + x.shape[axis], 0) if start < 0 else start, x.shape[axis] - 1) * own[axis]
            axis += 1
    copy_whole(call, offset, &steps)


cdef void reverse(Call* call) noexcept nogil:
    cdef Steps steps
    cdef int64_t i, offset = 0
    cdef int axis
    if find_steps(call, steps.source, steps.target):
        for i in range(call.inputs[1].size):
            axis = axis_at(call.inputs[0], call.inputs[1], i)
            offset += (call.inputs[0].shape[axis] - 1) * steps.source[axis]
            steps.source[axis] *= -1
        copy_whole(call, offset, &steps)


cdef void broadcast_to(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef Steps steps
    cdef int axis, added = call.outputs[0].rank - x.rank
    if find_steps(call, steps.source + added, steps.target):
        for axis in range(call.outputs[0].rank):
            if axis < added or x.shape[axis - added] == 1:
                steps.source[axis] = 0
        copy_whole(call, 0, &steps)


cdef void tile(Call* call) noexcept nogil:
    """Each axis becomes two, of which the first counts the copies. Those of size 1 are dropped, so they all fit."""
    cdef const Tensor* x = call.inputs[0]
    cdef Steps steps
    cdef View view
    cdef int axis
    if find_steps(call, steps.source, steps.target):
        view.source, view.target, view.item, view.rank = x.data, call.outputs[0].data, x.itemsize, 0
        for axis in range(x.rank):
            add_axis(&view, integer_at(call.inputs[1], axis), 0, x.shape[axis] * steps.target[axis])
            add_axis(&view, x.shape[axis], steps.source[axis], steps.target[axis])
        copy_view(call, &view)


cdef void pad(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef const Tensor* y = call.outputs[0]
    cdef Steps steps, clearing
    cdef int64_t[MAX_RANK] sizes
    cdef int64_t[2] zero = [0, 0]
    cdef int64_t before, row = 0
    cdef char* corner = y.data
    cdef int axis
    if not find_steps(call, steps.source, steps.target):
        return
    for axis in range(x.rank):
        sizes[axis], clearing.source[axis], clearing.target[axis] = y.shape[axis], 0, steps.target[axis]
        row = x.shape[axis] * steps.source[axis] if x.shape[axis] < y.shape[axis] else row
    if 0 < row < SHORT_ROW:
        fill_all(call, y.data, y.size, zero, y.itemsize)
    for axis in range(x.rank):
        # Clamped, since another thread may change a long `paddings` after its check.
        before = min(<uint64_t>integer_at(call.inputs[1], 2 * axis), <uint64_t>(y.shape[axis] - x.shape[axis]))
        if not 0 < row < SHORT_ROW:
            sizes[axis] = before
            copy_block(call, <char*>zero, corner, sizes, &clearing)
            sizes[axis] = y.shape[axis] - x.shape[axis] - before
            copy_block(call, <char*>zero, corner + (before + x.shape[axis]) * steps.target[axis], sizes, &clearing)
        sizes[axis] = x.shape[axis]
        corner += before * steps.target[axis]
    copy_block(call, x.data, corner, sizes, &steps)


cdef void roll_from(Call* call, int axis, Rolling* rolling, const char* source, char* target) noexcept nogil:
    """Each shift cuts the block in two parts, which change places."""
    if axis == call.inputs[0].rank:
        copy_block(call, source, target, rolling.sizes, &rolling.steps)
        return
    cdef int64_t shift = rolling.shifts[axis], step = rolling.steps.source[axis]
    cdef int64_t rest = call.inputs[0].shape[axis] - shift
    rolling.sizes[axis] = rest
    roll_from(call, axis + 1, rolling, source, target + shift * step)
    if shift:
        rolling.sizes[axis] = shift
        roll_from(call, axis + 1, rolling, source + rest * step, target)


cdef void roll(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef Rolling rolling
    cdef int64_t i, size
    cdef int axis
    if find_steps(call, rolling.steps.source, rolling.steps.target):
        memset(rolling.shifts, 0, x.rank * sizeof(int64_t))
        for i in range(call.inputs[1].size):
            axis = axis_at(x, call.inputs[2], i)
            size = x.shape[axis]
            rolling.shifts[axis] = (rolling.shifts[axis] + integer_at(call.inputs[1], i) % size + size) % size
        roll_from(call, 0, &rolling, x.data, call.outputs[0].data)


cdef void make_contiguous(Call* call) noexcept nogil:
    cdef Steps steps
    if find_steps(call, steps.source, steps.target):
        memcpy(steps.source, call.attrs[0].integers, call.attrs[0].count * sizeof(int64_t))
        copy_block(call, call.inputs[0].data, call.outputs[0].data, call.outputs[0].shape, &steps)


cdef void transpose_matrix(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef int64_t rows = x.shape[0], width = x.shape[1], item = x.itemsize
    copy_patch(x.data, call.outputs[0].data, Axis(width, item, rows * item), Axis(rows, width * item, item), item)


# The runtime's own.
MAKE_CONTIGUOUS = kernel(make_contiguous)  # For callers' arrays. Its one attr is their strides.
TRANSPOSE_MATRIX = kernel(transpose_matrix)  # For a region's tiles. It reads only the input's shape and itemsize.
KERNELS = {
    "BroadcastTo": kernel(broadcast_to),
    "Pad": kernel(pad),
    "ReverseV2": kernel(reverse),
    "Roll": kernel(roll),
    "Slice": kernel(take_slice),
    "StridedSlice": kernel(strided_slice),
    "Tile": kernel(tile),
    "Transpose": kernel(permute_axes),
}
