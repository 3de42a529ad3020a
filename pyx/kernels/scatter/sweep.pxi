# Describes a scatter, and applies a range of its updates, in input order, to a part of its totals.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memset

from numerics.filling cimport MOVE_GRAIN, fill_items
from numerics.halves cimport is_half
from numerics.indices cimport ROWS_AHEAD, Indices, locate, product, upcoming
from abi.kernel cimport (
    BOOL, COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, TILE, UINT8, UINT16, UINT32, UINT64, Dtype, Lookup, Tensor, fail,
    parallel_for,
)
from numerics.packing cimport mark_at_least, pack

cdef enum:
    L2_BYTES = 1 << 20
    MAX_PARTS = 32

cdef struct Range:
    int64_t start
    int64_t stop

cdef struct Scatter:
    Indices indices
    Operation operation
    int port  # Of the updates.
    Range items  # The updates of this round.
    const char* values  # Where they are,
    bint is_repeated  # or a tile of one value that stands for them all,
    const Lookup* lookup  # or the table in which this finds them.
    char* totals
    const char* initial  # What the totals start from: one element for all, or a tensor to copy. NULL if they are set.
    bint copies_initial
    int64_t row_count
    int64_t width  # Elements in a row.
    Dtype cell  # What `combine` works on. A complex element is two cells.
    int cells_per_element
    int itemsize  # Of an element of the totals.
    bint widens  # The updates are 16-bit floats, and the totals float32.
    int64_t bounds[MAX_PARTS + 1]  # The rows at which the parts start.

cdef int64_t[2] ZERO = [0, 0]


cdef void describe(Scatter* job, const Tensor* out, int first_row_axis, Operation operation, int port) noexcept nogil:
    """Given the indices, sets up updates that go straight to `out`, which starts as zeros."""
    job.operation = operation
    job.port = port
    job.values = job.indices.call.inputs[port].data
    job.items = Range(0, job.indices.count)
    job.is_repeated = False
    job.lookup = NULL
    job.totals = out.data
    job.initial = <const char*>ZERO
    job.copies_initial = False
    job.row_count = product(out.shape, first_row_axis)
    job.width = product(out.shape + first_row_axis, out.rank - first_row_axis)
    job.widens = is_half(out.dtype) and operation != ASSIGN
    job.itemsize = 4 if job.widens else out.itemsize
    job.cells_per_element = 2 if out.dtype == COMPLEX64 or out.dtype == COMPLEX128 else 1
    cdef int cell_size = job.itemsize // job.cells_per_element
    if operation == ASSIGN or out.dtype == BOOL:
        job.cell = UINT8 if cell_size == 1 else UINT16 if cell_size == 2 else UINT32 if cell_size == 4 else UINT64
    elif job.widens or job.cells_per_element == 2:
        job.cell = FLOAT32 if cell_size == 4 else FLOAT64
    else:
        job.cell = out.dtype


cdef void apply(
    const Scatter* job, int64_t start, const int64_t* rows, const int64_t* picks, int64_t count, Range columns
) noexcept nogil:
    """Combines update `start + picks[k]` into row `rows[k]`."""
    cdef int64_t[TILE + ROWS_AHEAD] found
    cdef int64_t k
    cdef Updates updates = Updates(
        totals=job.totals + columns.start * job.itemsize,
        values=job.values + columns.start * job.itemsize,
        rows=rows,
        picks=picks,
        scales=NULL,
        positions=picks,
        count=count,
        stride=job.width * job.cells_per_element,
        width=(columns.stop - columns.start) * job.cells_per_element,
        is_large=job.row_count * job.itemsize > L2_BYTES,
        upcoming=upcoming(&job.indices, start + TILE),
        overflow=NO_OVERFLOW,
    )
    if job.lookup != NULL:
        job.lookup.find(job.lookup.finder, start, min(job.items.stop - start, <int64_t>TILE), found)
        if picks != IN_ORDER:
            for k in range(count):
                found[k] = found[picks[k]]
        memset(found + count, 0, ROWS_AHEAD * sizeof(int64_t))
        updates.picks = found
        if job.operation == ADD_SCALED:
            updates.scales = job.lookup.scales + start * job.itemsize
        updates.upcoming.step = 0
    elif not job.is_repeated:
        updates.values += (start - job.items.start) * job.width * job.itemsize
    combine(job.operation, job.cell, &updates)
    if updates.overflow != NO_OVERFLOW:
        fail(job.indices.call, "overflow", job.indices.port, start + picks[updates.overflow], job.indices.axes)


cdef inline int64_t keep_owned(int64_t* rows, int64_t* picks, int64_t count, Range owned) noexcept nogil:
    """Packs the owned rows together, and notes where each was."""
    cdef int64_t i, left, kept = 0
    cdef uint64_t marks
    for i in range(0, count, 64):
        left = count - i
        marks = mark_at_least(rows + i, left, owned.start) & ~mark_at_least(rows + i, left, owned.stop)
        pack(marks, &IN_ORDER[i], left, picks + kept)
        kept += pack(marks, rows + i, left, rows + kept)
    for i in range(ROWS_AHEAD):
        picks[kept + i] = count + i
    return kept


cdef void sweep(const Scatter* job, Range items, Range owned, Range columns) noexcept nogil:
    cdef int64_t[TILE + ROWS_AHEAD] rows, kept
    cdef const int64_t* picks
    cdef int64_t count
    cdef bint owns_all = owned.stop - owned.start >= job.row_count
    while items.start < items.stop:
        if owns_all and may_add_directly(job):
            add_directly(job, &items)
        count, picks = min(items.stop - items.start, <int64_t>TILE), IN_ORDER
        if not locate(&job.indices, items.start, count, rows) or not owns_all:
            count = keep_owned(rows, kept, count, owned)
            picks = kept
        memset(rows + count, 0, ROWS_AHEAD * sizeof(int64_t))
        if job.width > 0 and count > 0:
            apply(job, items.start, rows, picks, count, columns)
        items.start += TILE


cdef void initialize(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Sets a range of the totals' elements."""
    cdef const Scatter* job = <Scatter*>context
    if job.initial != NULL and job.copies_initial:
        memcpy(job.totals + start * job.itemsize, job.initial + start * job.itemsize, (stop - start) * job.itemsize)
    elif job.initial != NULL:
        fill_items(job.totals + start * job.itemsize, stop - start, job.initial, job.itemsize)


cdef void initialize_all(Scatter* job) noexcept nogil:
    if job.initial != NULL:
        parallel_for(job.indices.call, initialize, job, job.row_count * job.width, MOVE_GRAIN // job.itemsize)
    job.initial = NULL
