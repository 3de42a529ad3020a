# Reads a range of a tensor as if it had been broadcast to a larger shape: `plan_broadcast` once, and then
# `read_broadcast` from any thread. `source_position` finds the element to blame for a fault.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from numerics.items cimport Item1, Item2, Item4, Item8, Item16, copy_runs, item_t
from abi.kernel cimport TILE, Call, Tensor, materialize, scratch

cdef enum:
    # Runs are written in whole chunks, the next run covering the excess, so a short one costs a single store.
    # A tile needs this many spare bytes.
    CHUNK_BYTES = 32
    CYCLE_MIN_SIZE = 4 * TILE  # The smallest output that repays laying out a cycle.

# Axes that the source has alternate with axes that it lacks. The innermost three such groups are walked without
# dividing: a run of `width` elements, a block of `runs` runs, and a span of `span` elements.
cdef struct Broadcast:
    bint repeats  # Whether a run is one element repeated, rather than a row.
    int64_t width, runs, span
    const char* cycle  # If the elements recur after a short `period`: the first `period` + TILE of them.
    int64_t period


cdef inline int64_t aligned_size(const Tensor* source, int axis_from_end) noexcept nogil:
    return source.shape[source.rank - 1 - axis_from_end] if axis_from_end < source.rank else 1


cdef inline int64_t source_position(const Tensor* source, const Tensor* target, int64_t position) noexcept nogil:
    cdef int64_t found = 0, stride = 1
    cdef int axis
    for axis in range(source.rank):
        if aligned_size(source, axis) != 1:
            found += position % aligned_size(target, axis) * stride
            stride *= aligned_size(source, axis)
        position //= aligned_size(target, axis)
    return found


cdef inline void repeat_exactly(const item_t* values, int64_t runs, int width, item_t* out) noexcept nogil:
    """Inlined with a constant width, this writes several runs with each store."""
    cdef int64_t run, lane
    cdef item_t value
    for run in range(runs):
        value = values[run]
        for lane in range(width):
            out[run * width + lane] = value


cdef inline void repeat_in_chunks(const item_t* values, int64_t runs, int64_t width, item_t* out) noexcept nogil:
    cdef item_t[CHUNK_BYTES] chunk
    cdef int64_t run, lane, done, lanes = CHUNK_BYTES // sizeof(item_t)
    for run in range(runs):
        for lane in range(lanes):
            chunk[lane] = values[run]
        memcpy(out, chunk, CHUNK_BYTES)
        done = lanes
        while done < width:
            memcpy(out + done, chunk, CHUNK_BYTES)
            done += lanes
        out += width


cdef inline void repeat(const item_t* values, int64_t runs, int64_t width, item_t* out) noexcept nogil:
    if width == 2:
        repeat_exactly[item_t](values, runs, 2, out)
    elif width == 3:
        repeat_exactly[item_t](values, runs, 3, out)
    elif width == 4:
        repeat_exactly[item_t](values, runs, 4, out)
    else:
        repeat_in_chunks[item_t](values, runs, width, out)


cdef inline void copy(const item_t* row, const item_t* end, int64_t runs, int64_t width, item_t* out) noexcept nogil:
    cdef int64_t run, lanes = CHUNK_BYTES // sizeof(item_t)
    if width <= lanes <= end - row:
        for run in range(runs):
            memcpy(out + run * width, row, CHUNK_BYTES)
    else:
        copy_runs(<const char*>row, 0, <char*>out, width * sizeof(item_t), runs, width * sizeof(item_t))


cdef inline void expand_items(
    Broadcast* layout, const Tensor* source, const Tensor* target, int64_t start, int64_t count, item_t* out
) noexcept nogil:
    cdef const item_t* data = <const item_t*>source.data
    cdef const item_t* end = data if source.is_tile else data + source.size  # How far a copy may read ahead.
    cdef const item_t* run
    cdef int64_t width = layout.width, done = 0, stop, column, runs_left, runs, length
    if source.size == 1:
        repeat_in_chunks[item_t](data, 1, count, out)
        return
    while done < count:
        column = (start + done) % width
        runs_left = layout.runs - (start + done) // width % layout.runs
        run = data + source_position(source, target, start + done - column)
        stop = min(count, done + layout.span - (start + done) % layout.span)
        while done < stop:
            runs, length = runs_left, width
            if column != 0 or stop - done < width:
                runs, length = 1, min(width - column, stop - done)
            elif stop - done < runs * width:
                runs = (stop - done) // width
            if layout.repeats:
                repeat[item_t](run, runs, length, out + done)
                run += runs
            else:
                copy[item_t](run + column, end, runs, length, out + done)
            done, column, runs_left = done + runs * length, 0, runs_left - runs
            if runs_left == 0:
                runs_left = layout.runs
                run += -layout.runs if layout.repeats else width


cdef inline void expand(
    Broadcast* layout, const Tensor* source, const Tensor* target, int64_t start, int64_t count, char* out
) noexcept nogil:
    if source.itemsize == 1:
        expand_items(layout, source, target, start, count, <Item1*>out)
    elif source.itemsize == 2:
        expand_items(layout, source, target, start, count, <Item2*>out)
    elif source.itemsize == 4:
        expand_items(layout, source, target, start, count, <Item4*>out)
    elif source.itemsize == 8:
        expand_items(layout, source, target, start, count, <Item8*>out)
    else:
        expand_items(layout, source, target, start, count, <Item16*>out)


cdef inline void group_axes(Broadcast* layout, const Tensor* source, const Tensor* target) noexcept nogil:
    cdef int64_t[3] groups = [1, 1, 1]
    cdef int64_t size = 1
    cdef int axis, group = -1
    cdef bint lacks, lacked = False
    for axis in range(target.rank):
        if aligned_size(target, axis) == 1:
            continue
        size *= aligned_size(target, axis)
        lacks = aligned_size(source, axis) == 1
        if group < 0:
            layout.repeats = lacks
        group += group < 0 or lacks != lacked
        lacked = lacks
        if group < 3:
            groups[group] *= aligned_size(target, axis)
        if not lacks:
            layout.period = size
    layout.width, layout.runs, layout.span = groups[0], groups[1], groups[0] * groups[1] * groups[2]


cdef inline bint plan_broadcast(Call* call, Broadcast* layout, Tensor* source, const Tensor* target) noexcept nogil:
    """Sets up `read_broadcast` for a source whose size is not the target's. If that fails, the kernel just returns."""
    cdef char* cycle
    if not source.is_tile and not materialize(call, source):
        return False
    layout.cycle, layout.period = NULL, 1
    if source.size > 1 and target.size > 0:
        group_axes(layout, source, target)
    if target.size >= CYCLE_MIN_SIZE and layout.period <= TILE and not source.is_tile:
        cycle = <char*>scratch(call, layout.period + TILE + CHUNK_BYTES, source.itemsize)
        if cycle == NULL:
            return False
        expand(layout, source, target, 0, layout.period + TILE, cycle)
        layout.cycle = cycle
    return True


cdef inline const char* read_broadcast(
    Broadcast* layout, const Tensor* source, const Tensor* target, int64_t start, int64_t count, char* tile
) noexcept nogil:
    """Points to `count` elements, at most TILE. `tile` must hold them and CHUNK_BYTES more."""
    if layout.cycle != NULL:
        return layout.cycle + start % layout.period * source.itemsize
    if source.size > 1 and not layout.repeats and start % layout.width + count <= layout.width:
        return source.data + source_position(source, target, start) * source.itemsize
    expand(layout, source, target, start, count, tile)
    return tile
