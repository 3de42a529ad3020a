# One thread's work in a scatter: it applies a range of the updates, in input order, to the totals that it owns.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport FLOAT64, TILE, Tensor, fail, read
from kernels.scatter.combine cimport ADD, ADD_SCALED, IN_ORDER, MULTIPLY_FLOAT32, Updates, combine, outlined
from kernels.scatter.direct cimport add_directly, may_add_directly
from kernels.scatter.job cimport (
    L2_BYTES, Range, Scatter, close_row, has_word_rows, moved_back, read_range, row_bytes, upcoming_values
)
from kernels.scatter.repeats cimport PAIRS, PAIRS_OF_SHORT_RUNS, add_repeats, count_repeats
from kernels.scatter.runs cimport add_row_runs
from numerics.indices cimport ROWS_AHEAD, locate, upcoming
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


cdef inline outlined apply(
    const Scatter* job, Range tile, const int64_t* rows, const int64_t* picks, int64_t count, Range columns
) noexcept nogil:
    """Combines update `tile.start + picks[k]` into row `rows[k]`."""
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


cdef inline outlined sweep(const Scatter* job, Range items, Range owned, Range columns) noexcept nogil:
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


cdef inline outlined pull_and_sweep(const Scatter* shared, Range items, Range owned) noexcept nogil:
    """The thread makes the indices and the updates for itself, or widens the updates, if they are not ready."""
    cdef Range columns = Range(0, shared.width)
    cdef const Tensor* source = shared.indices.tensor
    if shared.values != NULL and source.data != NULL or shared.width == 0:
        sweep(shared, items, owned, columns)
        return
    cdef Scatter job = shared[0]
    cdef Tensor indices = source[0]
    cdef Tile[PULLED_TILES] value_buffer
    cdef Tile index_buffer
    cdef const char* pulled
    cdef int64_t count, step = TILE
    cdef bint is_direct = owned.stop - owned.start >= job.row_count and may_add_directly(shared)
    if job.values == NULL and job.source.data == NULL and source.data == NULL:
        step = max(TILE // job.width, 1)  # One run of a region may give both.
    elif job.values == NULL:
        step = min(PULLED_BYTES // row_bytes(&job), step)
    job.indices.tensor = &indices
    while True:
        if is_direct:
            add_directly(shared, &items)
        if items.start == items.stop:
            return
        count = min(items.stop - items.start, step)
        if source.data == NULL:
            job.items = Range(items.start, items.start + count)
            pulled = read(source, items.start, count, <char*>&index_buffer)
            indices.data = moved_back(pulled, items.start * indices.itemsize)
        if shared.values == NULL:
            pulled = read_range(job.source, job.dtype, items.start * job.width, count * job.width, <char*>value_buffer)
            job.values = moved_back(pulled, items.start * row_bytes(&job))
        sweep(&job, Range(items.start, items.start + count), owned, columns)
        items.start += count


cdef inline void sweep_alone(const Scatter* job, Range items) noexcept nogil:
    """For a thread that owns the totals of all the items."""
    pull_and_sweep(job, items, Range(0, job.row_count))
