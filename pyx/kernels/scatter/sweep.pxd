# One thread's work in a scatter: it applies a range of the updates, in input order, to the totals that it owns.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport FLOAT64, TILE, Tensor, fail, read
from kernels.scatter.combine cimport ADD, ADD_SCALED, IN_ORDER, MULTIPLY_FLOAT32, Updates, combine
from kernels.scatter.direct cimport add_directly, may_add_directly, widens_scalars
from kernels.scatter.job cimport (
    L2_BYTES, Range, Scatter, close_row, has_word_rows, moved_back, read_range, row_bytes, upcoming_values
)
from kernels.scatter.repeats cimport PAIRS, PAIRS_OF_SHORT_RUNS, add_repeats, count_repeats
from kernels.scatter.runs cimport add_row_runs
from numerics.indices cimport ROWS_AHEAD, locate, upcoming
from numerics.inlining cimport never_inline
from numerics.packing cimport mark_at_least, pack
from numerics.widening cimport Tile, is_float

cdef enum:
    PULLED_TILES = 2
    PULLED_BYTES = PULLED_TILES * TILE * 8  # Of updates that a thread makes for itself: they stay in its L1 cache.


cdef inline void look_up(const Scatter* job, Range tile, Updates* updates, int64_t* found) noexcept nogil:
    """Points the updates at their rows in the producer's table."""
    cdef int64_t k
    job.lookup.find(job.lookup.finder, tile.start, tile.stop - tile.start, found)
    if updates.picks != IN_ORDER:
        for k in range(updates.count):
            found[k] = found[updates.picks[k]]
    memset(found + updates.count, 0, ROWS_AHEAD * sizeof(int64_t))
    updates.picks = found
    if job.operation == ADD_SCALED:
        updates.scales = job.lookup.scales + tile.start * job.itemsize


cdef inline bint holds_word(const char* words, int64_t count, const char* word) noexcept nogil:
    cdef uint32_t found = False, wanted = (<const uint32_t*>word)[0]
    cdef int64_t i
    for i in range(count):
        found |= (<const uint32_t*>words)[i] == wanted
    return found


cdef inline void apply(
    const Scatter* job, Range tile, const int64_t* rows, const int64_t* picks, int64_t count, Range columns
) noexcept nogil:
    """Combines update `tile.start + picks[k]` into row `rows[k]`."""
    never_inline()
    cdef int64_t[TILE + ROWS_AHEAD] found
    cdef uint8_t* marks = job.terms if job.long_rows == NULL else NULL
    cdef uint8_t* terms = job.terms if job.long_rows != NULL else NULL
    cdef int64_t k, value_size = 4 if job.operation == MULTIPLY_FLOAT32 else job.itemsize
    cdef Updates updates = Updates(
        totals=job.totals + columns.start * job.itemsize,
        terms=terms,
        values=job.values + columns.start * value_size,
        rows=rows,
        picks=picks,
        positions=picks,
        scales=NULL,
        next=0,
        count=count,
        stride=job.width * job.cells_per_element,
        width=(columns.stop - columns.start) * job.cells_per_element,
        is_large=job.row_count * job.itemsize > L2_BYTES,
        upcoming_indices=upcoming(&job.indices, tile.start + TILE),
        upcoming_values=upcoming_values(job, tile.start + TILE),
    )
    if job.lookup != NULL:
        look_up(job, tile, &updates, found)
    elif not job.is_repeated:
        updates.values += tile.start * job.width * value_size
    if marks != NULL and (not has_word_rows(job) or holds_word(updates.values, tile.stop - tile.start, job.initial)):
        for k in range(count):
            marks[rows[k]] = True
    if job.operation == ADD and job.cell == FLOAT64 and updates.stride == 1 and job.terms == NULL:
        if add_repeats(<double*>job.totals, &updates):
            return
    if job.operation in (ADD, ADD_SCALED) and is_float(job.cell) and updates.stride > 1:
        if count > PAIRS and count_repeats(rows) > PAIRS_OF_SHORT_RUNS:
            add_row_runs(job, &updates)
            return
    while True:
        combine(job.operation, job.cell, &updates)
        if updates.next == count:
            return
        if updates.terms == NULL:
            break
        close_row(job, rows[updates.next])
    fail(job.indices.call, "overflow", job.indices.port, tile.start + picks[updates.next], job.indices.axes)


cdef inline int64_t keep_owned(int64_t* rows, int64_t* picks, int64_t count, Range owned) noexcept nogil:
    """Packs the owned rows together, and notes where each was."""
    cdef int64_t i, left, kept = 0
    cdef uint64_t marks
    for i in range(0, count, 64):
        left = count - i
        marks = mark_at_least(rows + i, left, owned.start) & ~mark_at_least(rows + i, left, owned.stop)
        pack(marks, IN_ORDER + i, left, picks + kept)
        kept += pack(marks, rows + i, left, rows + kept)
    for i in range(ROWS_AHEAD):
        picks[kept + i] = count + i
    return kept


cdef inline void sweep(const Scatter* job, Range items, Range owned, Range columns) noexcept nogil:
    never_inline()
    cdef int64_t[TILE + ROWS_AHEAD] rows, kept
    cdef const int64_t* picks
    cdef int64_t count
    cdef Range tile
    cdef bint owns_all = owned.stop - owned.start >= job.row_count
    cdef bint is_direct = owns_all and may_add_directly(job)
    while True:
        if is_direct and items.stop - items.start > ROWS_AHEAD:
            add_directly(job, &items)
        if items.start == items.stop:
            return
        count, picks = min(items.stop - items.start, <int64_t>TILE), IN_ORDER
        tile = Range(items.start, items.start + count)
        if not locate(&job.indices, tile.start, count, rows) or not owns_all:
            count = keep_owned(rows, kept, count, owned)
            picks = kept
        memset(rows + count, 0, ROWS_AHEAD * sizeof(int64_t))
        # One thread looks up even the updates that nobody wants, so that their producer's faults surface.
        if job.width > 0 and (count > 0 or job.lookup != NULL and owned.start == 0):
            apply(job, tile, rows, picks, count, columns)
        items.start = tile.stop


cdef inline bint may_pull(const Scatter* job) noexcept nogil:
    return job.values != NULL or row_bytes(job) <= PULLED_BYTES


cdef inline void pull_tile(const Tensor* source, Range tile, Tensor* pulled, Tile* buffer) noexcept nogil:
    """Gives a copy of a streamed tensor's header the data of these elements."""
    cdef const char* elements = read(source, tile.start, tile.stop - tile.start, <char*>buffer)
    pulled.data = moved_back(elements, tile.start * source.itemsize)


cdef inline void pull_and_sweep(const Scatter* shared, Range items, Range owned) noexcept nogil:
    """The thread makes the indices and the updates for itself, or widens the updates, if they are not ready."""
    never_inline()
    cdef Range tile, columns = Range(0, shared.width)
    if shared.values != NULL and shared.indices.tensor.data != NULL or shared.width == 0:
        sweep(shared, items, owned, columns)
        return
    cdef Scatter job = shared[0]
    cdef Tensor indices = job.indices.tensor[0], source = job.source[0]
    cdef Tile[PULLED_TILES] buffer
    cdef Tile index_buffer, float_buffer
    cdef const char* values
    cdef int64_t start, count, step = TILE
    cdef bint owns_all = owned.stop - owned.start >= job.row_count, is_direct = owns_all and may_add_directly(shared)
    cdef bint pulls_floats = widens_scalars(&job) and job.values == NULL
    if job.values == NULL and source.data == NULL and indices.data == NULL:
        step = max(TILE // job.width, 1)  # One run of a region may give both.
    elif job.values == NULL:
        step = min(PULLED_BYTES // row_bytes(&job), step)
    job.indices.tensor, job.source = &indices, &source
    while True:
        if is_direct:
            add_directly(shared, &items)
        if items.start == items.stop:
            return
        job.items = tile = Range(items.start, min(items.start + step, items.stop))
        items.start = tile.stop
        if shared.indices.tensor.data == NULL:
            pull_tile(shared.indices.tensor, tile, &indices, &index_buffer)
        if pulls_floats:
            pull_tile(shared.source, tile, &source, &float_buffer)
            job.values = NULL
            if owns_all and may_add_directly(&job):
                add_directly(&job, &tile)
        if shared.values == NULL and tile.start < tile.stop:
            start, count = tile.start * job.width, (tile.stop - tile.start) * job.width
            values = read_range(&source, job.dtype, start, count, <char*>buffer)
            job.values = moved_back(values, start * job.itemsize)
        sweep(&job, tile, owned, columns)


cdef inline void sweep_alone(const Scatter* job, Range items) noexcept nogil:
    """For a thread that owns the totals of all the items."""
    pull_and_sweep(job, items, Range(0, job.row_count))
