# TopKV2, and ArgMax and ArgMin, which are its k = 1 along any axis of [outer, length, inner].

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from abi.kernel cimport TILE, VECTOR_BYTES, Call, Tensor, kernel, materialize, parallel_for, read, scratch
from numerics.axes cimport Layout, around, ceil_divide, grain_for, too_few_rows
from numerics.ordering cimport BY_VALUE, BY_VALUE_REVERSED, Order, is_lossy, ordinal, read_keys, write_keys
from numerics.selection cimport (
    Selection, find_maxima, plan_selection, select_by_maxima, select_highest, sort_highest_first
)
from numerics.transpose cimport transpose
from numerics.vectors cimport (
    Vector, load_vector, store_vector, vector_add, vector_greater, vector_maximum, vector_repeat, vector_select
)
from numerics.widening cimport Tile, is_float, needs_64_bits, write_as

ctypedef fused position_t:
    int32_t
    int64_t

cdef enum:
    GRAIN = 32768  # The fewest elements worth a thread.
    ABREAST = 64  # This many rows side by side hide a loop's overhead.
    SHORT_ROW = 256  # Rows are ranked side by side, one in each SIMD lane, up to this length,
    FEW_PLACES = TILE // ABREAST  # this k,
    FEW_STEPS = 1024  # and this product of the two.
    TINY_ROW = 64  # For k = 1, only up to this length.

cdef struct Ranking:
    const Tensor* source
    const Tensor* values  # NULL for ArgMax and ArgMin.
    const Tensor* indices
    int64_t outer
    int64_t length
    int64_t inner
    int64_t k
    Order order
    const Selection* plan
    int64_t* work  # Each worker's positions, then its keys.
    int64_t shared_row  # The row whose maxima all workers are finding, or -1 while each takes whole rows.


cdef inline void write_top(
    const Ranking* job, int64_t start, int64_t count, const ordinal* keys, const position_t* positions
) noexcept nogil:
    cdef int64_t i, size = job.source.itemsize
    cdef Tile tile
    cdef const char* element
    cdef int special = 0
    write_as(job.indices, start, count, positions)
    if job.values == NULL:
        return
    write_keys(job.values, start, count, BY_VALUE, keys)
    for i in range(count if is_float(job.source.dtype) else 0):
        special |= is_lossy(keys[i])
    for i in range(count if special else 0):
        if is_lossy(keys[i]):
            element = read(job.source, (start + i) // job.k * job.length + positions[i], 1, <char*>&tile)
            memcpy(job.values.data + (start + i) * size, element, size)


cdef inline void insert_in_lanes(
    const ordinal* entry, ordinal position, int64_t k, int64_t step, int64_t size, ordinal* keys, ordinal* positions
) noexcept nogil:
    """As `insert_abreast`, for the rankings in `size` bytes of each row. It works up from the last place."""
    cdef int64_t at = min(<int64_t>position, k - 1) * step
    cdef Vector new = load_vector(entry, size), here = vector_repeat(position)
    cdef Vector key = new, where = here, key_above, where_above, passes
    if position >= k:
        key, where = load_vector(keys + at, size), load_vector(positions + at, size)
        passes = vector_greater(new, key, position)
        key, where = vector_select(passes, new, key), vector_select(passes, here, where)
    while at:
        key_above, where_above = load_vector(keys + at - step, size), load_vector(positions + at - step, size)
        passes = vector_greater(new, key_above, position)
        store_vector(keys + at, size, vector_select(passes, key_above, key))
        store_vector(positions + at, size, vector_select(passes, where_above, where))
        key, where = vector_select(passes, new, key_above), vector_select(passes, here, where_above)
        at -= step
    store_vector(keys, size, key)
    store_vector(positions, size, where)


cdef inline void insert_abreast(
    const ordinal* new, ordinal position, int64_t k, int64_t width, ordinal* keys, ordinal* positions
) noexcept nogil:
    """Enters one more key in each of `width` rankings, which are the columns of `keys` and `positions`."""
    cdef int64_t i = 0, lanes = VECTOR_BYTES // sizeof(ordinal)
    while i + lanes <= width:
        insert_in_lanes(new + i, position, k, width, VECTOR_BYTES, keys + i, positions + i)
        i += lanes
    if i < width:
        insert_in_lanes(new + i, position, k, width, (width - i) * sizeof(ordinal), keys + i, positions + i)


cdef void find_winners(
    const ordinal* keys, int64_t count, int64_t length, int64_t width, ordinal* positions
) noexcept nogil:
    """The position of the first highest key along the middle axis of [count, length, width]."""
    cdef int64_t slab, row, column, size, lanes = VECTOR_BYTES // sizeof(ordinal)
    cdef Vector best, new, position, found
    for slab in range(count):
        column = 0
        while column < width:
            size = (width - column) * sizeof(ordinal)
            best = load_vector(keys + slab * length * width + column, size)
            position = found = vector_repeat(<ordinal>0)
            for row in range(1, length):
                new = load_vector(keys + (slab * length + row) * width + column, size)
                position = vector_add(position, vector_repeat(<ordinal>1), <ordinal>0)
                found = vector_select(vector_greater(new, best, <ordinal>0), position, found)
                best = vector_maximum(new, best, <ordinal>0)
            store_vector(positions + slab * width + column, size, found)
            column += lanes


cdef void rank_columns_abreast(
    const Ranking* job, int64_t row, int64_t rows, const ordinal* columns, int64_t width
) noexcept nogil:
    """TopKV2 for the first `rows` columns of [length, width]."""
    cdef ordinal[TILE] keys, positions, row_keys, row_positions
    cdef int64_t i, place, k = job.k
    for i in range(job.length):
        insert_abreast(columns + i * width, <ordinal>i, k, width, &keys[0], &positions[0])
    for i in range(rows):
        for place in range(k):
            row_keys[i * k + place] = keys[place * width + i]
            row_positions[i * k + place] = positions[place * width + i]
    write_top(job, row * k, rows * k, &row_keys[0], &row_positions[0])


cdef void rank_short_rows(const Ranking* job, int64_t row, int64_t last, ordinal like) noexcept nogil:
    cdef Tile[2] keys, columns
    cdef ordinal[TILE] positions
    cdef int64_t rows, width, length = job.length, lanes = VECTOR_BYTES // sizeof(ordinal)
    cdef int64_t most = <int64_t>(sizeof(keys) // sizeof(ordinal)) // length
    most = min(most, <int64_t>ABREAST) if job.values != NULL else min(most // 2, <int64_t>TILE)
    while row < last:
        rows = min(last - row, most & -lanes)
        width = (rows + lanes - 1) & -lanes
        read_keys(job.source, row * length, rows * length, job.order, <ordinal*>keys)
        if rows < width:
            memset(<ordinal*>keys + rows * length, 0, (width - rows) * length * sizeof(ordinal))
        transpose(<const ordinal*>keys, width, length, <char*>columns, width * sizeof(ordinal))
        if job.values != NULL:
            rank_columns_abreast(job, row, rows, <const ordinal*>columns, width)
        else:
            find_winners(<const ordinal*>columns, 1, length, width, &positions[0])
            write_as(job.indices, row, rows, &positions[0])
        row += rows


cdef void rank_slabs(const Ranking* job, int64_t slab, int64_t last, ordinal like) noexcept nogil:
    """Ranks [length, inner] slabs of at most a tile."""
    cdef Tile keys, positions
    cdef int64_t count, size = job.length * job.inner
    if job.inner == 1:
        rank_short_rows(job, slab, last, like)
        return
    while slab < last:
        count = min(last - slab, TILE // size)
        read_keys(job.source, slab * size, count * size, job.order, <ordinal*>&keys)
        find_winners(<const ordinal*>&keys, count, job.length, job.inner, <ordinal*>&positions)
        write_as(job.indices, slab * job.inner, count * job.inner, <const ordinal*>&positions)
        slab += count


cdef void rank_columns(const Ranking* job, int64_t first, int64_t last, ordinal like) noexcept nogil:
    """ArgMax for a range of outputs. Narrow rows are joined into `span` columns, whose winners meet at the end."""
    cdef Tile[3] room
    cdef ordinal* tile = <ordinal*>&room[0]
    cdef ordinal* keys = <ordinal*>&room[1]
    cdef ordinal* positions = <ordinal*>&room[2]
    cdef int64_t i, row, rows, joined, start, width, span, rival, position
    while first < last:
        width = min(last - first, job.inner - first % job.inner, <int64_t>TILE)
        start = first // job.inner * job.length * job.inner + first % job.inner
        joined = max(min(job.length // 16, ABREAST // width), 1) if width == job.inner else 1
        row, span = 0, joined * width
        while row < job.length:
            rows = min(TILE // span * joined, job.length - row) if width == job.inner else 1
            read_keys(job.source, start + row * job.inner, rows * width, job.order, tile)
            for i in range(ceil_divide(rows, joined)):
                insert_abreast(
                    tile + i * span, <ordinal>(row + i * joined), 1, min(span, rows * width - i * span), keys, positions
                )
            row += rows
        for row in range(1, joined):
            for i in range(width):
                rival = row * width + i
                position = positions[rival] + row
                if keys[rival] > keys[i] or keys[rival] == keys[i] and position < positions[i]:
                    keys[i], positions[i] = keys[rival], <ordinal>position
        write_as(job.indices, first, width, positions)
        first += width


cdef void slabs_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Ranking* job = <const Ranking*>context
    if needs_64_bits(job.source.dtype):
        rank_slabs(job, first, last, <int64_t>0)
    else:
        rank_slabs(job, first, last, <int32_t>0)


cdef void columns_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Ranking* job = <const Ranking*>context
    if needs_64_bits(job.source.dtype) or job.length >> 31:  # Positions are as wide as keys.
        rank_columns(job, first, last, <int64_t>0)
    else:
        rank_columns(job, first, last, <int32_t>0)


cdef void maxima_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Ranking* job = <const Ranking*>context
    cdef int64_t* keys = job.work + job.plan.capacity
    if needs_64_bits(job.source.dtype):
        find_maxima(job.plan, job.source, job.shared_row * job.length, first, last, keys)
    else:
        find_maxima(job.plan, job.source, job.shared_row * job.length, first, last, <int32_t*>keys)


cdef void rank_row(const Ranking* job, int64_t row, ordinal* keys, int64_t* positions) noexcept nogil:
    if job.shared_row < 0:
        select_highest(job.plan, job.source, row * job.length, keys, positions)
    else:
        select_by_maxima(job.plan, job.source, row * job.length, keys, positions)
    sort_highest_first(keys, positions, job.k)
    write_top(job, row * job.k, job.k, keys, positions)


cdef void rows_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Ranking* job = <const Ranking*>context
    cdef int64_t* positions = job.work + 2 * job.plan.capacity * worker
    cdef int64_t row
    for row in range(first, last):
        if needs_64_bits(job.source.dtype):
            rank_row(job, row, positions + job.plan.capacity, positions)
        else:
            rank_row(job, row, <int32_t*>(positions + job.plan.capacity), positions)


cdef void rank(
    Call* call, Layout layout, int64_t k, Order order, const Tensor* values, const Tensor* indices
) noexcept nogil:
    cdef Ranking job = Ranking(
        call.inputs[0], values, indices, layout.outer, layout.length, layout.inner, k, order, NULL, NULL, -1
    )
    cdef Selection plan
    cdef int64_t row, grain = grain_for(job.outer * job.inner, job.length, GRAIN)
    cdef bint few_rows = too_few_rows(call, job.outer)
    cdef bint is_small = job.length <= SHORT_ROW and k <= FEW_PLACES and job.length * k <= FEW_STEPS
    if job.inner > 1:
        is_small = job.length * job.inner <= TILE and (job.length <= TINY_ROW or job.inner >= 8)
    else:
        is_small &= job.outer >= 4 and (k > 1 or job.length <= TINY_ROW)
    if job.indices.size == 0:
        materialize(call, call.inputs[0])  # For the faults of a fused producer.
    elif is_small:
        parallel_for(call, slabs_task, &job, job.outer, grain_for(job.outer, job.length * job.inner, GRAIN))
    elif job.inner > 1:
        grain = max(grain, min(ceil_divide(job.inner, call.workers), <int64_t>TILE), <int64_t>ABREAST)
        parallel_for(call, columns_task, &job, job.outer * job.inner, grain)
    else:
        plan = plan_selection(job.length, job.k)
        job.plan, plan.order = &plan, order
        few_rows &= job.plan.block > 0 and job.length > 2 * GRAIN
        job.work = <int64_t*>scratch(call, job.plan.capacity * (1 if few_rows or job.outer == 1 else call.workers), 16)
        if job.work == NULL:
            return
        if not few_rows:
            parallel_for(call, rows_task, &job, job.outer, grain)
            return
        for row in range(job.outer):
            job.shared_row = row
            parallel_for(call, maxima_task, &job, job.plan.blocks, GRAIN // job.plan.block)
            rows_task(&job, row, row + 1, 0)


cdef void run_top_k(Call* call) noexcept nogil:
    cdef const Tensor* values = call.outputs[0]
    cdef int last = values.rank - 1
    rank(call, around(call.inputs[0], NULL, last), values.shape[last], BY_VALUE, values, call.outputs[1])


cdef void find_first_highest(Call* call, Order order) noexcept nogil:
    cdef Layout layout = around(call.inputs[0], call.inputs[1], 0)
    if layout.length and layout.outer * layout.inner == call.outputs[0].size:  # Unless another thread changed the axis.
        rank(call, layout, 1, order, NULL, call.outputs[0])


cdef void run_arg_max(Call* call) noexcept nogil:
    find_first_highest(call, BY_VALUE)


cdef void run_arg_min(Call* call) noexcept nogil:
    find_first_highest(call, BY_VALUE_REVERSED)


KERNELS = {
    "TopKV2": kernel(run_top_k, ("input",)),
    "ArgMax": kernel(run_arg_max, ("input",)),
    "ArgMin": kernel(run_arg_min, ("input",)),
}
