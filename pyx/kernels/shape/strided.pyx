# The ops that copy strided views of their input. A negative step reverses an axis, and a step of 0 repeats it.
#
# Two axes of the view form a plane, which is copied in patches that stay in the cache. Columns are the output's last
# axis, and rows are the axis before it, or one along which the input is denser than along the columns.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport llabs
from libc.string cimport memcpy, memset

from numerics.axes cimport axis_at
from numerics.filling cimport MOVE_GRAIN, fill_all
from numerics.indices cimport prefetch
from numerics.items cimport SQUARE, Item1, Item2, Item4, Item8, copy_runs, item_t, transpose_square
from numerics.transpose cimport transpose
from numerics.vectors cimport Vector, load_whole, store_whole, vector_permute
from abi.kernel cimport MAX_RANK, VECTOR_BYTES, Call, Tensor, attr, borrow, integer_at, kernel, parallel_for

cdef enum:
    AHEAD = 128  # Bytes. The CPU's own prefetcher cannot follow this many lines at once.
    PATCH_SIDE = 128
    PATCH_BYTES = 1 << 16
    LONG_RUN = 1024  # A contiguous run of more bytes is copied well alone; a shorter one becomes a single item.
    MANY_ROWS = 128  # Fewer do not repay working out a shuffle.
    SHORT_ROW = 512  # Bytes. Between shorter rows, padding is cheaper to clear all at once.

# Steps are in bytes.
cdef struct Axis:
    int64_t size
    int64_t source_step
    int64_t target_step

cdef struct Steps:
    int64_t source[MAX_RANK]
    int64_t target[MAX_RANK]

cdef struct Rolling:
    Steps steps
    int64_t shifts[MAX_RANK]
    int64_t sizes[MAX_RANK]  # Of the block that is being copied.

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


cdef inline void part_short_rows(const item_t* source, item_t* target, Axis strands, int64_t length) noexcept nogil:
    """The last rows go with some that are done."""
    cdef int64_t first = 0, count = length & -SQUARE, width = strands.size, step = strands.target_step
    while count:
        if item_t is Item4:
            transpose(<const int32_t*>source + first * width, count, width, <char*>(target + first), step)
        elif item_t is Item8:
            transpose(<const int64_t*>source + first * width, count, width, <char*>(target + first), step)
        first, count = length - SQUARE, SQUARE if first + count < length else 0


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
    elif (item_t is Item4 or item_t is Item8) and not is_tall and strands.size > 4 and length >= SQUARE:
        part_short_rows(source, target, strands, length)
    else:
        return False
    return True


cdef inline void copy_rows(const char* source, item_t* target, Axis rows, int64_t length, int stride) noexcept nogil:
    """Inlined with a constant `stride`, it vectorises."""
    cdef int64_t row, i
    cdef const item_t* items
    cdef item_t* out
    cdef item_t first
    for row in range(rows.size):
        items, out = <const item_t*>(source + row * rows.source_step), <item_t*>(<char*>target + row * rows.target_step)
        first = items[0]
        for i in range(length):
            out[i] = items[i * stride] if stride else first


cdef inline bint copy_vectors(const char* source, item_t* target, Axis rows, Axis columns) noexcept nogil:
    """For columns that are contiguous in the output. False if the patch has no shape that vectorises."""
    cdef int64_t item = sizeof(item_t)
    cdef bint is_parting = columns.source_step == 2 * item and rows.source_step == item
    if columns.size < SQUARE or columns.source_step not in (0, -item, 2 * item) or is_parting:
        return rows.source_step == item and transpose_items(<const item_t*>source, target, rows, columns)
    if columns.source_step == 0:
        copy_rows(source, target, rows, columns.size, 0)
    elif columns.source_step < 0:
        copy_rows(source, target, rows, columns.size, -1)
    else:
        copy_rows(source, target, rows, columns.size, 2)
    return True


cdef bint copy_vectors_of(int64_t item, const char* source, char* target, Axis rows, Axis columns) noexcept nogil:
    if item == 1:
        return copy_vectors(source, <Item1*>target, rows, columns)
    if item == 2:
        return copy_vectors(source, <Item2*>target, rows, columns)
    if item == 4:
        return copy_vectors(source, <Item4*>target, rows, columns)
    return item == 8 and copy_vectors(source, <Item8*>target, rows, columns)


cdef int64_t shuffle_rows(const char* source, char* target, Axis rows, Axis columns, int64_t item) noexcept nogil:
    """Short rows that are dense in the output, as many at a time as a vector holds. Returns how many are done."""
    cdef int64_t reach = (columns.size - 1) * columns.source_step, low = min(reach, 0), extent = llabs(reach) + item
    cdef int64_t taken, at, row = 0, width = rows.target_step, step = rows.source_step
    cdef int32_t[16] words
    cdef Vector order
    if VECTOR_BYTES == 16 or rows.size < MANY_ROWS or step <= 0 or (item | step | columns.source_step) & 3:
        return 0
    if columns.target_step != item or width != columns.size * item or max(width, extent) > VECTOR_BYTES:
        return 0
    taken = min(VECTOR_BYTES // width, (VECTOR_BYTES - extent) // step + 1)
    if taken * columns.size < 3:
        return 0
    memset(words, 0, sizeof(words))
    for at in range(0, taken * width, 4):
        words[at // 4] = (at // width * step + at % width // item * columns.source_step + at % item - low) // 4
    order = load_whole(words)
    while row + VECTOR_BYTES // 4 < rows.size:  # Whole vectors reach into the rows that follow.
        store_whole(target + row * width, vector_permute(load_whole(source + row * step + low), order))
        row += taken
    return row


cdef void copy_patch(const char* source, char* target, Axis rows, Axis columns, int64_t item) noexcept nogil:
    if columns.source_step == columns.target_step == item:
        copy_runs(source, rows.source_step, target, rows.target_step, rows.size, columns.size * item)
        return
    if columns.target_step == item and copy_vectors_of(item, source, target, rows, columns):
        return
    if rows.size == 1:
        rows, columns = columns, Axis(1, 0, item)
    cdef int64_t done = shuffle_rows(source, target, rows, columns, item)
    source, target, rows.size = source + done * rows.source_step, target + done * rows.target_step, rows.size - done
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


cdef void add_axis(View* view, int64_t size, int64_t source_step, int64_t target_step) noexcept nogil:
    """Appends an axis, merged into the one before it where the steps allow."""
    cdef Axis* last = view.axes + max(view.rank - 1, 0)
    if size == 1:
        return
    if view.rank and last.source_step == size * source_step and last.target_step == size * target_step:
        last[0] = Axis(size * last.size, source_step, target_step)
    else:
        view.axes[view.rank] = Axis(size, source_step, target_step)
        view.rank += 1


cdef Axis take_axis(View* view, int axis) noexcept nogil:
    if view.rank == 0:
        return Axis(1, 0, 0)
    cdef Axis taken = view.axes[axis]
    view.rank -= 1
    for axis in range(axis, view.rank):
        view.axes[axis] = view.axes[axis + 1]
    return taken


cdef bint choose_plane(View* view) noexcept nogil:
    """Whether the input is denser along the rows, as in a transposition."""
    view.columns = take_axis(view, view.rank - 1)
    if view.columns.source_step == view.columns.target_step == view.item and view.columns.size * view.item <= LONG_RUN:
        view.item *= view.columns.size
        view.columns = take_axis(view, view.rank - 1)
    cdef int64_t least = llabs(view.columns.source_step)
    cdef int axis, densest = view.rank - 1
    for axis in range(view.rank):
        if 0 < llabs(view.axes[axis].source_step) < least:
            densest, least = axis, llabs(view.axes[axis].source_step)
    view.rows = take_axis(view, densest)
    return least < llabs(view.columns.source_step)


cdef void add_patches(View* view, Axis side, int64_t patch) noexcept nogil:
    view.axes[view.rank] = Axis((side.size - 1) // patch + 1, side.source_step * patch, side.target_step * patch)
    view.rank += 1


cdef void copy_view(Call* call, View* view) noexcept nogil:
    """No axis may be empty."""
    cdef int64_t budget, patches = 1
    cdef int axis
    cdef bint transposes = choose_plane(view)
    if view.rank == 0 and view.rows.size * view.columns.size * view.item <= PATCH_BYTES:
        copy_patch(view.source, view.target, view.rows, view.columns, view.item)
        return
    budget = PATCH_BYTES // view.item
    view.patch_rows = min(view.rows.size, PATCH_SIDE if transposes else 1)
    view.patch_columns = min(view.columns.size, max(budget // view.patch_rows, <int64_t>SQUARE))
    view.patch_rows = min(view.rows.size, budget // view.patch_columns)
    add_patches(view, view.rows, view.patch_rows)
    add_patches(view, view.columns, view.patch_columns)
    for axis in range(view.rank):
        patches *= view.axes[axis].size
    parallel_for(call, copy_patches, view, patches, MOVE_GRAIN // (view.patch_rows * view.patch_columns * view.item))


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
