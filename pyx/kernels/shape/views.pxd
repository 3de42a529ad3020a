# Copies a strided view of any rank, on as many threads as it is worth.
#
# Two axes of the view form a plane, which is copied in patches that stay in the cache. Columns are the output's last
# axis, and rows are the axis before it, or one along which the input is denser than along the columns.

from libc.stdint cimport int64_t
from libc.stdlib cimport llabs

from abi.kernel cimport MAX_RANK, Call, parallel_for
from kernels.shape.patches cimport Axis, copy_patch
from numerics.filling cimport MOVE_GRAIN
from numerics.inlining cimport never_inline
from numerics.items cimport SQUARE

cdef enum:
    PATCH_SIDE = 128
    PATCH_BYTES = 1 << 16
    LONG_RUN = 1024  # A contiguous run of more bytes is copied well alone; a shorter one becomes a single item.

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


cdef inline void copy_patches(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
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


cdef inline void add_axis(View* view, int64_t size, int64_t source_step, int64_t target_step) noexcept nogil:
    """Appends an axis, merged into the one before it where the steps allow."""
    cdef Axis* last = view.axes + max(view.rank - 1, 0)
    if size == 1:
        return
    if view.rank and last.source_step == size * source_step and last.target_step == size * target_step:
        last[0] = Axis(size * last.size, source_step, target_step)
    else:
        view.axes[view.rank] = Axis(size, source_step, target_step)
        view.rank += 1


cdef inline Axis take_axis(View* view, int axis) noexcept nogil:
    if view.rank == 0:
        return Axis(1, 0, 0)
    cdef Axis taken = view.axes[axis]
    view.rank -= 1
    for axis in range(axis, view.rank):
        view.axes[axis] = view.axes[axis + 1]
    return taken


cdef inline bint choose_plane(View* view) noexcept nogil:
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


cdef inline void add_patches(View* view, Axis side, int64_t patch) noexcept nogil:
    view.axes[view.rank] = Axis((side.size - 1) // patch + 1, side.source_step * patch, side.target_step * patch)
    view.rank += 1


cdef inline void copy_view(Call* call, View* view) noexcept nogil:
    """No axis may be empty."""
    never_inline()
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
