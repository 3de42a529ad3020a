# GatherV2 and GatherNd. Both see `params` as a table of rows, and their output as a list of its rows.

from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport (
    CACHE_LINE, ROWS_AHEAD, ROW_COST, SKIPPED, UNROLL, Index, Indices, Upcoming, coordinates, locate, plain_indices,
    prefetch_item, prefetch_items, prefetch_row, product, read_rows, upcoming,
)
from numerics.strides cimport contiguous_data, copy_elements
from abi.kernel cimport INT32, INT64, TILE, Call, Lookup, Tensor, attr, integer_at, producer, state

cdef enum:
    SHORT_ROW = 32  # Through rows of up to this many bytes, the processor runs far enough ahead without prefetches.

ctypedef fused word_t:
    uint32_t
    uint64_t

cdef struct Gather:
    Indices indices
    const char* table
    const Tensor* strided  # If it is read where it lies.
    int64_t width  # Elements in a row.
    int64_t repeats  # How often each batch of indices is used: once for each place on the axes before `axis`.
    int64_t ahead  # Rows to find beyond a range, for the prefetches to run on into the next.
    int itemsize


cdef inline void extend_blocks(int64_t* rows, int64_t known, int64_t count, int64_t offset) noexcept nogil:
    """Continues the `known` rows with copies, each `offset` beyond the last. Doubling lets short blocks vectorise."""
    cdef int64_t i
    while known < count:
        for i in range(min(known, count - known)):
            rows[known + i] = rows[i] + offset
        known *= 2
        offset *= 2


cdef bint find_rows(const Gather* job, int64_t start, int64_t count, int64_t* rows) noexcept nogil:
    """Finds `count` rows of the output, at most TILE, in the table. Returns whether none is SKIPPED."""
    if job.repeats == 1:
        return locate(&job.indices, start, count, rows)
    cdef int64_t i, block, place, length, done = 0
    cdef int64_t per_batch = job.indices.per_batch, limit = job.indices.limits[0]
    cdef bint is_complete = True
    while done < count:
        block = (start + done) // per_batch
        place = (start + done) % per_batch
        length = min(per_batch - place, count - done)
        is_complete &= read_rows(&job.indices, block // job.repeats * per_batch + place, length, rows + done)
        for i in range(done, done + length):
            rows[i] += block * limit if rows[i] != SKIPPED else 0
        if length == per_batch and is_complete:
            # The batch's other blocks differ from this one only by an offset.
            length = min((job.repeats - block % job.repeats) * per_batch, count - done)
            extend_blocks(rows + done, per_batch, length, limit)
        done += length
    return is_complete


cdef void look_up(Call* call, int64_t start, int64_t count, int64_t* rows) noexcept nogil:
    cdef int64_t i
    if not find_rows(<Gather*>state(call, sizeof(Gather)), start, count, rows):
        for i in range(count):
            rows[i] = max(rows[i], 0)  # The call has failed, so any row will do.


cdef inline void copy_items(
    char* out, const char* table, const int64_t* rows, int64_t count, int64_t length, Upcoming indices
) noexcept nogil:
    """For a constant `length`, which makes each copy one move."""
    cdef int64_t i, done = 0
    while done + UNROLL <= count:
        prefetch_item(indices, done)
        prefetch_item(indices, done + UNROLL // 2)
        for i in range(UNROLL):
            memcpy(out + (done + i) * length, table + rows[done + i] * length, length)
        done += UNROLL
    for i in range(done, count):
        memcpy(out + i * length, table + rows[i] * length, length)


cdef inline void copy_ends(
    char* out, const char* table, const int64_t* rows, int64_t count, int64_t length, int64_t unit
) noexcept nogil:
    """Moves of a constant `unit`, the last of which may overlap, are much quicker than a call.

    Rows have one to two units, unless the unit is a cache line.
    """
    cdef const char* row
    cdef int64_t i, line
    for i in range(count):
        if unit >= SHORT_ROW:
            prefetch_row(table + rows[i + ROWS_AHEAD] * length, length)
        row = table + rows[i] * length
        memcpy(out + i * length, row, unit)
        for line in range(1, 7 if unit == CACHE_LINE else 1):
            if (line + 1) * unit >= length:
                break
            memcpy(out + i * length + line * unit, row + line * unit, unit)
        memcpy(out + (i + 1) * length - unit, row + length - unit, unit)


cdef void copy_rows(
    char* out, const char* table, const int64_t* rows, int64_t count, int64_t length, Upcoming indices
) noexcept nogil:
    cdef int64_t i
    if length == 4:
        copy_items(out, table, rows, count, 4, indices)
    elif length == 8:
        copy_items(out, table, rows, count, 8, indices)
    elif length == 2:
        copy_items(out, table, rows, count, 2, indices)
    elif length == 1:
        copy_items(out, table, rows, count, 1, indices)
    elif length < 4:
        copy_ends(out, table, rows, count, length, 2)
    elif length < 8:
        copy_ends(out, table, rows, count, length, 4)
    elif length <= 16:
        copy_ends(out, table, rows, count, length, 8)
    elif length <= 32:
        copy_ends(out, table, rows, count, length, 16)
    elif length <= 64:
        copy_ends(out, table, rows, count, length, 32)
    elif length <= 512:
        copy_ends(out, table, rows, count, length, 64)
    else:
        for i in range(count):
            prefetch_row(table + rows[i + ROWS_AHEAD] * length, length)
            memcpy(out + i * length, table + rows[i] * length, length)


cdef const char* part_of_row(
    const Gather* job, int64_t position, int64_t column, int64_t count, char* out
) noexcept nogil:
    """Points into the table, or to zeros in `out` if the index is bad."""
    cdef int64_t row
    if not find_rows(job, position, 1, &row):
        return <const char*>memset(out, 0, count * job.itemsize)
    if job.strided == NULL:
        return job.table + (row * job.width + column) * job.itemsize
    copy_elements(job.strided, row * job.width + column, count, out)
    return out


cdef bint find_next_round(const Gather* job, int64_t* rows, int64_t count) noexcept nogil:
    """The first rows that a loop will want next, only to prefetch them. If those are not known, any row will do."""
    cdef Tensor later = job.indices.tensor[0]
    cdef int64_t i
    memset(rows, 0, count * sizeof(int64_t))
    if later.next_round == NULL or job.indices.call.lookup.picks == NULL or later.itemsize < 4:
        return False
    later.data = <char*>later.next_round
    for i in range(min(count, later.size)):
        rows[i] = min(<uint64_t>integer_at(&later, i), <uint64_t>job.indices.limits[0])
    return True


cdef void copy_range(const Gather* job, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t[TILE] rows
    cdef int64_t i, done, whole, found, length = job.width * job.itemsize
    cdef int64_t position = start // job.width, column = start % job.width
    cdef const char* part
    cdef bint is_first = True
    while count > 0:
        if column > 0 or count < job.width or job.strided != NULL:
            whole, done = 1, min(count, job.width - column)
            part = part_of_row(job, position, column, done, out)
            if part != out:
                memcpy(out, part, done * job.itemsize)
        else:
            whole = min(count // job.width, TILE - job.ahead)
            done = whole * job.width
            found = min(whole + job.ahead, job.indices.count * job.repeats - position)
            if job.indices.call.inputs[1].is_tile:
                found = min(found, count // job.width)
            if found < whole + job.ahead:
                is_first &= not find_next_round(job, rows + found, whole + job.ahead - found) or whole > job.ahead
            if find_rows(job, position, found, rows):
                for i in range(min(whole, job.ahead) if is_first else 0):
                    prefetch_row(job.table + rows[i] * length, length)
                is_first = False
                if job.ahead:
                    prefetch_items(upcoming(&job.indices, position + found), whole)
                copy_rows(out, job.table, rows, whole, length, upcoming(&job.indices, position + whole))
            else:
                memset(out, 0, whole * length)
                for i in range(whole):
                    if rows[i] != SKIPPED:
                        memcpy(out + i * length, job.table + rows[i] * length, length)
        position += whole
        column = 0
        count -= done
        out += done * job.itemsize


cdef inline int64_t pick_words(
    const Gather* job, const Index* picks, int64_t count, Upcoming later, word_t* out
) noexcept nogil:
    """Straight from the indices. Gives how many it took, stopping before one out of range or the last few."""
    cdef const word_t* table = <const word_t*>job.table
    cdef uint64_t row, limit = job.indices.limits[0]
    cdef int64_t i, done = 0
    while done + 2 * UNROLL <= count:
        prefetch_item(later, done)
        prefetch_item(later, done + UNROLL)
        for i in range(2 * UNROLL):
            row = picks[done + i]
            if row >= limit:
                return done + i
            out[done + i] = table[row]
        done += 2 * UNROLL
    return done


cdef inline int64_t pick_scalars(const Gather* job, int64_t start, int64_t count, word_t* out) noexcept nogil:
    cdef const Tensor* picks = job.indices.tensor
    cdef Upcoming later = upcoming(&job.indices, start + TILE)
    if picks.dtype == INT32:
        return pick_words(job, <const int32_t*>picks.data + start, count, later, out)
    return pick_words(job, <const int64_t*>picks.data + start, count, later, out) if picks.dtype == INT64 else 0


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Gather* job = <Gather*>state(call, sizeof(Gather))
    cdef int64_t done = 0
    if 0 < count <= job.width and start % job.width + count <= job.width:
        return part_of_row(job, start // job.width, start % job.width, count, out)
    if call.lookup.width == 1 and call.lookup.picks != NULL and job.itemsize == 4:
        done = pick_scalars(job, start, count, <uint32_t*>out)
    elif call.lookup.width == 1 and call.lookup.picks != NULL and job.itemsize == 8:
        done = pick_scalars(job, start, count, <uint64_t*>out)
    if done < count:
        copy_range(job, start + done, count - done, out + done * job.itemsize)
    return out


cdef void prepare(Call* call, Indices indices, int first_row_axis, int64_t repeats) noexcept nogil:
    cdef const Tensor* params = call.inputs[0]
    cdef int64_t width = product(params.shape + first_row_axis, params.rank - first_row_axis)
    cdef int64_t[TILE] rows
    cdef int64_t start = 0
    cdef int64_t ahead = ROWS_AHEAD if width * params.itemsize > SHORT_ROW else 0
    # A copy of the whole table pays if much of it is read, as a row then costs a call of its own.
    cdef const Tensor* strided = params if params.strides != NULL and 8 * call.outputs[0].size < params.size else NULL
    cdef const char* table = params.data if strided != NULL else contiguous_data(call, params)
    (<Gather*>state(call, sizeof(Gather)))[0] = Gather(indices, table, strided, width, repeats, ahead, params.itemsize)
    cdef bint is_list = indices.depth == 1 and indices.per_batch == indices.count and repeats == 1
    call.lookup = Lookup(table, width, NULL, call, look_up, NULL, 0)
    if is_list:
        call.lookup.picks, call.lookup.row_count = indices.tensor, indices.limits[0]
    if params.size == 0 or indices.skips or strided != NULL:
        call.lookup.width = 0
    call.grain = MOVE_GRAIN // (params.itemsize + ROW_COST // max(width, 1))
    call.longest_fill = INT64_MAX  # So that the prefetches get going.
    # No fill will come to check the indices of an empty output.
    while call.outputs[0].size == 0 and indices.depth > 0 and start < indices.count:
        read_rows(&indices, start, min(indices.count - start, <int64_t>TILE), rows)
        start += TILE


cdef void prepare_gather(Call* call) noexcept nogil:
    cdef const Tensor* params = call.inputs[0]
    cdef Tensor* picks = call.inputs[1]
    cdef int batch_dims = attr(call, "batch_dims", 0)
    batch_dims += picks.rank if batch_dims < 0 else 0
    cdef int axis = batch_dims if call.inputs[2] == NULL else integer_at(call.inputs[2], 0)
    axis += params.rank if axis < 0 else 0
    cdef int64_t repeats = product(params.shape + batch_dims, axis - batch_dims)
    cdef Indices indices = plain_indices(call, 1, params.shape + axis, 0)
    indices.per_batch = product(picks.shape + batch_dims, picks.rank - batch_dims)
    prepare(call, indices, axis + 1, repeats)


cdef void prepare_gather_nd(Call* call) noexcept nogil:
    cdef Indices indices = coordinates(call, 1, call.inputs[0].shape)
    prepare(call, indices, indices.depth, 1)


KERNELS = {
    "GatherV2": producer(prepare_gather, fill, (), NULL, NULL, NULL, ("params",)),
    "GatherNd": producer(prepare_gather_nd, fill, (), NULL, NULL, NULL, ("params",)),
}
