# One thread's work in a scatter: it applies a range of the updates, in input order, to the totals that it owns.

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport FLOAT64, TILE, fail
from kernels.scatter.combine cimport ADD, ADD_SCALED, Updates, combine, picked
from kernels.scatter.direct cimport add_directly, may_add_directly
from kernels.scatter.job cimport (
    L2_BYTES, Range, Scatter, close_row, moved_back, read_range, row_bytes, upcoming_values
)
from kernels.scatter.repeats cimport add_repeats
from numerics.indices cimport ROWS_AHEAD, locate, upcoming
from numerics.packing cimport mark_at_least, pack
from numerics.widening cimport Tile

cdef enum:
    PULLED_TILES = 2
    PULLED_BYTES = PULLED_TILES * TILE * 8  # Of updates that a thread makes for itself: they stay in its L1 cache.


cdef inline void look_up(const Scatter* job, Range tile, Updates* updates, int64_t* found) noexcept nogil:
    """Points the updates at their rows in the producer's table."""
    cdef int64_t k
    job.lookup.find(job.lookup.finder, tile.start, tile.stop - tile.start, found)
    if updates.picks != NULL:
        for k in range(updates.count):
            found[k] = found[updates.picks[k]]
    memset(found + updates.count, 0, ROWS_AHEAD * sizeof(int64_t))
    updates.picks = found
    if job.operation == ADD_SCALED:
        updates.scales = job.lookup.scales + tile.start * job.itemsize


cdef inline void apply(
    const Scatter* job, Range tile, const int64_t* rows, const int64_t* picks, int64_t count, Range columns
) noexcept nogil:
    """Combines update `tile.start + picks[k]` into row `rows[k]`."""
    cdef int64_t[TILE + ROWS_AHEAD] found
    cdef uint8_t* marks = job.terms if job.long_rows == NULL else NULL
    cdef uint8_t* terms = job.terms if job.long_rows != NULL else NULL
    cdef int64_t k
    cdef Updates updates = Updates(
        totals=job.totals + columns.start * job.itemsize,
        terms=terms,
        values=job.values + columns.start * job.itemsize,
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
        updates.values += tile.start * row_bytes(job)
    if marks != NULL:
        for k in range(count):
            marks[rows[k]] = True
    if job.operation == ADD and job.cell == FLOAT64 and updates.stride == 1 and job.terms == NULL:
        if add_repeats(<double*>job.totals, &updates):
            return
    while True:
        combine(job.operation, job.cell, &updates)
        if updates.next == count:
            return
        if updates.terms == NULL:
            break
        close_row(job, rows[updates.next])
    fail(job.indices.call, "overflow", job.indices.port, tile.start + picked(picks, updates.next), job.indices.axes)


cdef inline int64_t keep_owned(int64_t* rows, int64_t* picks, int64_t count, Range owned) noexcept nogil:
    """Packs the owned rows together, and notes where each was."""
    cdef int64_t i, left, kept = 0
    cdef uint64_t marks
    for i in range(count):
        picks[i] = i
    for i in range(0, count, 64):
        left = count - i
        marks = mark_at_least(rows + i, left, owned.start) & ~mark_at_least(rows + i, left, owned.stop)
        pack(marks, picks + i, left, picks + kept)
        kept += pack(marks, rows + i, left, rows + kept)
    for i in range(ROWS_AHEAD):
        picks[kept + i] = count + i
    return kept


cdef inline void sweep(const Scatter* job, Range items, Range owned, Range columns) noexcept nogil:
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
        count, picks = min(items.stop - items.start, <int64_t>TILE), NULL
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


cdef inline void pull_and_sweep(const Scatter* shared, Range items, Range owned) noexcept nogil:
    """The thread makes or widens the updates for itself, if they are not ready."""
    cdef Range columns = Range(0, shared.width)
    if shared.values != NULL or shared.width == 0:
        sweep(shared, items, owned, columns)
        return
    cdef Scatter job = shared[0]
    cdef Tile[PULLED_TILES] buffer
    cdef const char* values
    cdef int64_t count, step = min(PULLED_BYTES // row_bytes(&job), <int64_t>TILE)
    cdef bint is_direct = owned.stop - owned.start >= job.row_count and may_add_directly(shared)
    if job.indices.tensor.data == NULL:
        step = max(TILE // job.width, 1)  # One run of a producer may give both the indices and the updates.
    while True:
        if is_direct:
            add_directly(shared, &items)
        if items.start == items.stop:
            return
        count = min(items.stop - items.start, step)
        values = read_range(job.source, job.dtype, items.start * job.width, count * job.width, <char*>buffer)
        job.values = moved_back(values, items.start * row_bytes(&job))
        sweep(&job, Range(items.start, items.start + count), owned, columns)
        items.start += count


cdef inline void sweep_alone(const Scatter* job, Range items) noexcept nogil:
    """For a thread that owns the totals of all the items."""
    pull_and_sweep(job, items, Range(0, job.row_count))
