# Copies a patch of rows and columns, with any steps, in the way that vectorises best for its shape.

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport llabs
from libc.string cimport memset

from abi.kernel cimport VECTOR_BYTES
from numerics.indices cimport prefetch
from numerics.inlining cimport never_inline
from numerics.items cimport SQUARE, Item1, Item2, Item4, Item8, copy_runs, item_t, transpose_square
from numerics.transpose cimport transpose
from numerics.vectors cimport Vector, load_whole, store_whole, vector_permute

cdef enum:
    AHEAD = 128  # Bytes. The CPU's own prefetcher cannot follow this many lines at once.
    MANY_ROWS = 128  # Fewer do not repay working out a shuffle.

# Steps are in bytes.
cdef struct Axis:
    int64_t size
    int64_t source_step
    int64_t target_step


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


cdef inline bint copy_vectors_of(
    int64_t item, const char* source, char* target, Axis rows, Axis columns
) noexcept nogil:
    if item == 1:
        return copy_vectors(source, <Item1*>target, rows, columns)
    if item == 2:
        return copy_vectors(source, <Item2*>target, rows, columns)
    if item == 4:
        return copy_vectors(source, <Item4*>target, rows, columns)
    return item == 8 and copy_vectors(source, <Item8*>target, rows, columns)


cdef inline int64_t shuffle_rows(
    const char* source, char* target, Axis rows, Axis columns, int64_t item
) noexcept nogil:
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


cdef inline void copy_patch(const char* source, char* target, Axis rows, Axis columns, int64_t item) noexcept nogil:
    never_inline()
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
