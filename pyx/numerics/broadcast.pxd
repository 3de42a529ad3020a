# Reads a range of a tensor as if it had been broadcast to a larger shape: `plan_broadcast` once, and then
# `read_broadcast` from any thread. `source_position` finds the element to blame for a fault.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from numerics.items cimport Item1, Item2, Item4, Item8, Item16, copy_runs, item_t
from abi.kernel cimport TILE, Call, Tensor, materialize, scratch

cdef extern from *:
    int trailing_zeros "__builtin_ctzll" (int64_t bits) noexcept nogil

cdef enum:
    # Runs are written in whole chunks, the next run covering the excess, so a short one costs a single store.
    # A tile needs this many spare bytes.
    CHUNK_BYTES = 64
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


cdef inline void repeat_in_chunk(const item_t* value, item_t* out, int size) noexcept nogil:
    """Inlined with a constant size in bytes, this is one load and one store."""
    cdef item_t held = value[0]
    cdef int lane
    for lane in range(size // <int>sizeof(item_t)):
        out[lane] = held


cdef inline void repeat_items(const item_t* values, int64_t runs, int64_t width, item_t* out) noexcept nogil:
    cdef int64_t run, done, lanes = CHUNK_BYTES // sizeof(item_t)
    if width == 2 and lanes > 4:
        repeat_exactly[item_t](values, runs, 2, out)
    elif width == 3 and lanes > 6:
        repeat_exactly[item_t](values, runs, 3, out)
    elif width == 4 and lanes > 8:
        repeat_exactly[item_t](values, runs, 4, out)
    elif width <= lanes // 2:
        for run in range(runs):
            repeat_in_chunk[item_t](values + run, out + run * width, CHUNK_BYTES // 2)
    elif width <= lanes:
        for run in range(runs):
            repeat_in_chunk[item_t](values + run, out + run * width, CHUNK_BYTES)
    else:
        for run in range(runs):
            repeat_in_chunk[item_t](values + run, out + run * width, CHUNK_BYTES)
            done = lanes
            while True:
                repeat_in_chunk[item_t](values + run, out + run * width + done, CHUNK_BYTES)
                done += lanes
                if done >= width:
                    break


cdef inline void repeat(const char* values, int itemsize, int64_t runs, int64_t width, char* out) noexcept nogil:
    """Writes each of `runs` values `width` times."""
    if itemsize == 4:
        repeat_items(<const Item4*>values, runs, width, <Item4*>out)
    elif itemsize == 8:
        repeat_items(<const Item8*>values, runs, width, <Item8*>out)
    elif itemsize == 1:
        repeat_items(<const Item1*>values, runs, width, <Item1*>out)
    elif itemsize == 2:
        repeat_items(<const Item2*>values, runs, width, <Item2*>out)
    else:
        repeat_items(<const Item16*>values, runs, width, <Item16*>out)


cdef inline void copy_in_chunks(const char* row, int64_t size, int64_t runs, char* out, int chunk_size) noexcept nogil:
    cdef char[CHUNK_BYTES] chunk
    cdef int run
    memcpy(chunk, row, chunk_size)
    while runs >= 4:
        for run in range(4):
            memcpy(out + run * size, chunk, chunk_size)
        runs, out = runs - 4, out + 4 * size
    for run in range(runs):
        memcpy(out + run * size, chunk, chunk_size)


cdef inline void copy(const char* row, int64_t size, int64_t readable, int64_t runs, char* out) noexcept nogil:
    """Writes a row of `size` bytes `runs` times."""
    if size == 8:
        repeat_items(<const Item8*>row, 1, runs, <Item8*>out)
    elif size <= CHUNK_BYTES // 2 <= readable:
        copy_in_chunks(row, size, runs, out, CHUNK_BYTES // 2)
    elif size <= CHUNK_BYTES <= readable:
        copy_in_chunks(row, size, runs, out, CHUNK_BYTES)
    else:
        copy_runs(row, 0, out, size, runs, size)


cdef inline int64_t quotient(int64_t x, int64_t y) noexcept nogil:
    """A division takes as long as writing a fifth of a tile, and most can be avoided."""
    return x >> trailing_zeros(y) if y & (y - 1) == 0 else 0 if x < y else x // y


cdef inline void expand(
    Broadcast* layout, const Tensor* source, const Tensor* target, int64_t start, int64_t count, char* out
) noexcept nogil:
    cdef int64_t width = layout.width, run, column, block, runs, length, size, step, passed
    cdef const char* data
    cdef const char* end
    if source.size == 1:
        repeat(source.data, source.itemsize, 1, count, out)
        return
    while count > 0:
        # Each round writes part of one run, or whole runs up to the end of a span.
        run = quotient(start, width)
        column, block = start - run * width, quotient(run, layout.runs)
        run -= block * layout.runs
        runs, length = quotient(count, width), width
        if column != 0 or runs == 0:
            runs, length = 1, min(count, width - column)
        if layout.span == target.size:
            data = source.data + (run if layout.repeats else block * width + column) * source.itemsize
        else:
            data = source.data + source_position(source, target, start) * source.itemsize
            runs = min(runs, (layout.span - start % layout.span + column) // width)
        start, count, size = start + runs * length, count - runs * length, length * source.itemsize

        # A tile has no data beyond the rows that are needed.
        passed = quotient(run + runs - 1, layout.runs) + 1 if source.is_tile and not layout.repeats else 0
        end = data + passed * size if passed else source.data + source.size * source.itemsize
        while runs > 0:
            step = min(runs, layout.runs - run)
            if layout.repeats:
                repeat(data, source.itemsize, step, length, out)
                data -= run * source.itemsize
            else:
                copy(data, size, end - data, step, out)
                data += size
            run, runs, out = 0, runs - step, out + step * size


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


cdef inline const char* read_cycle(const Broadcast* layout, int itemsize, int64_t start) noexcept nogil:
    return layout.cycle + (start - quotient(start, layout.period) * layout.period) * itemsize


cdef inline const char* read_broadcast(
    Broadcast* layout, const Tensor* source, const Tensor* target, int64_t start, int64_t count, char* tile
) noexcept nogil:
    """Points to `count` elements, at most TILE. `tile` must hold them and CHUNK_BYTES more."""
    if layout.cycle != NULL:
        return read_cycle(layout, source.itemsize, start)
    if source.size > 1 and not layout.repeats and count <= layout.width >= start % layout.width + count:
        return source.data + source_position(source, target, start) * source.itemsize
    expand(layout, source, target, start, count, tile)
    return tile
