# Transpose and Slice: both copy a strided view of their input into a contiguous output.
#
# Two axes of the view form a plane, which is copied in patches that stay in the cache. Columns are the output's last
# axis, and rows are the other axis along which the input is densest.

from libc.stdint cimport int64_t, uint64_t

from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport prefetch
from numerics.items cimport SQUARE, Item1, Item2, Item4, Item8, copy_runs, item_t, transpose_square
from abi.kernel cimport MAX_RANK, Call, Tensor, integer_at, kernel, parallel_for

cdef enum:
    AHEAD = 128  # Bytes. The CPU's own prefetcher cannot follow this many lines at once.
    PATCH_SIDE = 128
    PATCH_BYTES = 1 << 16
    LONG_RUN = 1024  # A contiguous run of more bytes is copied well alone; a shorter one becomes a single item.

# Steps are in bytes.
cdef struct Axis:
    int64_t size
    int64_t source_step
    int64_t target_step

cdef struct View:
    const char* source
    char* target
    int64_t item
    int rank
    Axis axes[MAX_RANK + 2]  # Once cut into patches, the last two count patches.
    Axis rows
    Axis columns
    int64_t patch_rows
    int64_t patch_columns


cdef inline void move_square(const char* source, int64_t source_step, item_t* target, int64_t step) noexcept nogil:
    cdef int i
    for i in range(SQUARE):
        prefetch(source + i * source_step + AHEAD)
        prefetch(<char*>target + i * step + AHEAD)
    transpose_square(source, source_step, target, step)


cdef inline void transpose_squares(const char* source, item_t* target, Axis rows, Axis columns) noexcept nogil:
    """The last squares overlap their neighbours, so no ragged edge is left."""
    cdef int64_t i, j, row, column
    for i in range((rows.size - 1) // SQUARE + 1):
        row = min(i * SQUARE, rows.size - SQUARE)
        for j in range((columns.size - 1) // SQUARE + 1):
            column = min(j * SQUARE, columns.size - SQUARE)
            move_square(
                source + row * rows.source_step + column * columns.source_step,
                columns.source_step,
                <item_t*>(<char*>target + row * rows.target_step) + column,
                rows.target_step,
            )


cdef inline void weave(const item_t* source, item_t* target, Axis strands, int count, int64_t length) noexcept nogil:
    """Interleaves a few strands, or parts them. Inlined with a constant `count`, both loops vectorise."""
    cdef int64_t i, j
    if strands.target_step == sizeof(item_t):
        for i in range(length):
            for j in range(count):
                target[i * count + j] = (<const item_t*>(<const char*>source + j * strands.source_step))[i]
    else:
        for i in range(length):
            for j in range(count):
                (<item_t*>(<char*>target + j * strands.target_step))[i] = source[i * count + j]


cdef inline bint transpose_items(const item_t* source, item_t* target, Axis rows, Axis columns) noexcept nogil:
    """False if the patch has no shape that vectorises."""
    cdef bint is_tall = rows.size > columns.size
    cdef Axis strands = columns if is_tall else rows
    cdef int64_t length = max(rows.size, columns.size)
    if strands.size >= SQUARE:
        transpose_squares(<const char*>source, target, rows, columns)
    elif (rows.target_step if is_tall else columns.source_step) != strands.size * <int64_t>sizeof(item_t):
        return False
    elif strands.size == 2:
        weave(source, target, strands, 2, length)
    elif strands.size == 3:
        weave(source, target, strands, 3, length)
    elif strands.size == 4:
        weave(source, target, strands, 4, length)
    else:
        return False
    return True


cdef bint transpose_patch(const char* source, char* target, Axis rows, Axis columns, int64_t item) noexcept nogil:
    if item == 1:
        return transpose_items(<const Item1*>source, <Item1*>target, rows, columns)
    if item == 2:
        return transpose_items(<const Item2*>source, <Item2*>target, rows, columns)
    if item == 4:
        return transpose_items(<const Item4*>source, <Item4*>target, rows, columns)
    return item == 8 and transpose_items(<const Item8*>source, <Item8*>target, rows, columns)


cdef void copy_patch(const char* source, char* target, Axis rows, Axis columns, int64_t item) noexcept nogil:
    if columns.source_step == item:
        copy_runs(source, rows.source_step, target, rows.target_step, rows.size, columns.size * item)
        return
    if rows.source_step == item and transpose_patch(source, target, rows, columns, item):
        return
    if columns.size < min(rows.size, <int64_t>SQUARE):
        rows, columns = columns, rows  # So that the inner loop is the long one.
    for _ in range(rows.size):
        copy_runs(source, columns.source_step, target, columns.target_step, columns.size, item)
        source, target = source + rows.source_step, target + rows.target_step


cdef void copy_patches(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const View* view = <const View*>context
    cdef Axis rows = view.rows, columns = view.columns
    cdef int64_t place[MAX_RANK + 2]
    cdef int64_t source = 0, target = 0, rest = start
    cdef int axis, last = view.rank - 1
    for axis in range(last, -1, -1):
        place[axis], rest = rest % view.axes[axis].size, rest // view.axes[axis].size
        source += place[axis] * view.axes[axis].source_step
        target += place[axis] * view.axes[axis].target_step
    for _ in range(stop - start):
        rows.size = min(view.patch_rows, view.rows.size - place[last - 1] * view.patch_rows)
        columns.size = min(view.patch_columns, view.columns.size - place[last] * view.patch_columns)
        copy_patch(view.source + source, view.target + target, rows, columns, view.item)
        for axis in range(last, -1, -1):
            place[axis] += 1
            source += view.axes[axis].source_step
            target += view.axes[axis].target_step
            if place[axis] < view.axes[axis].size:
                break
            source -= place[axis] * view.axes[axis].source_step
            target -= place[axis] * view.axes[axis].target_step
            place[axis] = 0


cdef void add_axis(View* view, int64_t size, int64_t source_step) noexcept nogil:
    """Appends an axis of the output, merged into the one before it where the input allows."""
    if size == 1:
        return
    if view.rank > 0 and view.axes[view.rank - 1].source_step == size * source_step:
        view.rank -= 1
        size *= view.axes[view.rank].size
    view.axes[view.rank] = Axis(size, source_step, 0)
    view.rank += 1


cdef Axis take_axis(View* view, int axis) noexcept nogil:
    if view.rank == 0:
        return Axis(1, 0, 0)
    cdef Axis taken = view.axes[axis]
    view.rank -= 1
    for axis in range(axis, view.rank):
        view.axes[axis] = view.axes[axis + 1]
    return taken


cdef void choose_plane(View* view) noexcept nogil:
    cdef int64_t step = view.item
    cdef int axis, densest = 0
    for axis in range(view.rank - 1, -1, -1):
        view.axes[axis].target_step = step
        step *= view.axes[axis].size
    view.columns = take_axis(view, view.rank - 1)
    if view.columns.source_step == view.item and view.columns.size * view.item <= LONG_RUN:
        view.item *= view.columns.size
        view.columns = take_axis(view, view.rank - 1)
    for axis in range(view.rank):
        if view.axes[axis].source_step < view.axes[densest].source_step:
            densest = axis
    view.rows = take_axis(view, densest)


cdef void add_patches(View* view, Axis side, int64_t patch) noexcept nogil:
    view.axes[view.rank] = Axis((side.size - 1) // patch + 1, side.source_step * patch, side.target_step * patch)
    view.rank += 1


cdef void copy_view(Call* call, View* view) noexcept nogil:
    cdef int64_t budget, patches = 1
    cdef int axis
    choose_plane(view)
    budget = PATCH_BYTES // view.item
    view.patch_rows = min(view.rows.size, 1 if view.columns.source_step < view.rows.source_step else PATCH_SIDE)
    view.patch_columns = min(view.columns.size, max(budget // view.patch_rows, <int64_t>SQUARE))
    view.patch_rows = min(view.rows.size, budget // view.patch_columns)
    add_patches(view, view.rows, view.patch_rows)
    add_patches(view, view.columns, view.patch_columns)
    for axis in range(view.rank):
        patches *= view.axes[axis].size
    parallel_for(call, copy_patches, view, patches, MOVE_GRAIN // (view.patch_rows * view.patch_columns * view.item))


cdef bint start_view(const Call* call, View* view, int64_t* steps) noexcept nogil:
    """Sets the input's steps. False if there is nothing to copy."""
    cdef const Tensor* x = call.inputs[0]
    cdef int64_t step = x.itemsize
    cdef int axis
    view.source, view.target, view.item, view.rank = x.data, call.outputs[0].data, x.itemsize, 0
    for axis in range(x.rank - 1, -1, -1):
        steps[axis] = step
        step *= x.shape[axis]
    return call.outputs[0].size > 0


cdef void transpose(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef int64_t steps[MAX_RANK]
    cdef int64_t axis, size
    cdef int i
    cdef View view
    if not start_view(call, &view, steps):
        return
    for i in range(x.rank):
        # Should another thread change `perm` after its check, each axis is still walked at most once, in bounds.
        axis = <uint64_t>(integer_at(call.inputs[1], i) + x.rank) % x.rank
        size = call.outputs[0].shape[i]
        add_axis(&view, size, steps[axis] if size == x.shape[axis] else 0)
        steps[axis] = 0
    copy_view(call, &view)


cdef void take_slice(Call* call) noexcept nogil:
    cdef const Tensor* x = call.inputs[0]
    cdef int64_t steps[MAX_RANK]
    cdef int64_t size
    cdef int axis
    cdef View view
    if not start_view(call, &view, steps):
        return
    for axis in range(x.rank):
        size = call.outputs[0].shape[axis]
        # Clamped, since another thread may change `begin` after its check.
        view.source += min(<uint64_t>integer_at(call.inputs[1], axis), <uint64_t>(x.shape[axis] - size)) * steps[axis]
        add_axis(&view, size, steps[axis])
    copy_view(call, &view)


KERNELS = {"Slice": kernel(take_slice), "Transpose": kernel(transpose)}
