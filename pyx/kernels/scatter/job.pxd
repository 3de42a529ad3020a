# The description of a scatter, and how its totals start.

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy, memset

from abi.kernel cimport (
    BOOL, COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, TILE, UINT8, UINT16, UINT32, UINT64, Dtype, Lookup, Tensor,
    itemsize_of, parallel_for, read,
)
from kernels.scatter.combine cimport ASSIGN, Operation
from kernels.scatter.long_rows cimport LongRows, close_group
from numerics.filling cimport MOVE_GRAIN, fill_items
from numerics.indices cimport Indices, Upcoming, product
from numerics.widening cimport read_many

cdef extern from *:
    """
    static inline const char* zeros(void) {
        static const int64_t words[64];
        return (const char*)words;
    }
    """
    const char* zeros() noexcept nogil  # 512 bytes.

cdef enum:
    L2_BYTES = 1 << 20
    CACHED_BYTES = 1 << 23  # Narrow totals up to this size take no longer to update than to share out.

cdef struct Range:
    int64_t start
    int64_t stop

cdef struct Scatter:
    Indices indices
    Operation operation
    Range items  # The updates to apply.
    bint is_sorted  # Their rows never fall.

    const Tensor* source  # The updates, which are
    const char* values  # here, in the totals' dtype, unless this is NULL;
    bint is_repeated  # or `values` is a tile of one value that stands for them all;
    const Lookup* lookup  # or it is a table in which this finds them.

    char* totals
    Dtype dtype
    int itemsize
    Dtype cell  # What `combine` works on. A complex element is two cells.
    int cells_per_element
    int64_t row_count
    int64_t width  # Elements in a row.

    bint is_unset  # The totals have yet to start, from
    const Tensor* base  # this tensor or, if that is NULL,
    const char* initial  # this element.

    uint8_t* terms  # If not NULL, a count for each row: of its group's terms, or else a mark that it has any.
    LongRows* long_rows  # Where full groups go, or NULL.


cdef inline void set_dtype(Scatter* job, Dtype dtype) noexcept nogil:
    job.dtype = job.cell = dtype
    job.itemsize = itemsize_of(dtype)
    job.cells_per_element = 2 if dtype == COMPLEX64 or dtype == COMPLEX128 else 1
    cdef int size = job.itemsize >> job.cells_per_element - 1
    if job.operation == ASSIGN or dtype == BOOL:
        job.cell = UINT8 if size == 1 else UINT16 if size == 2 else UINT32 if size == 4 else UINT64
    elif job.cells_per_element == 2:
        job.cell = FLOAT32 if size == 4 else FLOAT64
    job.values = job.source.data if job.source.dtype == dtype else NULL


cdef inline void describe(
    Scatter* job, const Tensor* out, int first_row_axis, Operation operation, const Tensor* source
) noexcept nogil:
    """Given the indices, sets up updates that go straight to `out`, which starts as zeros."""
    job.operation = operation
    job.items = Range(0, job.indices.count)
    job.source = source
    job.is_sorted = job.is_repeated = False
    job.lookup = NULL
    job.totals = out.data
    set_dtype(job, out.dtype)
    job.row_count = product(out.shape, first_row_axis)
    job.width = product(out.shape + first_row_axis, out.rank - first_row_axis)
    job.is_unset = True
    job.base = NULL
    job.initial = zeros()
    job.terms = NULL
    job.long_rows = NULL


cdef inline int64_t row_bytes(const Scatter* job) noexcept nogil:
    return job.width * job.itemsize


cdef inline bint has_word_rows(const Scatter* job) noexcept nogil:
    """Such a row is marked only near a term that equals `initial`. Any other term shows in the total itself."""
    return job.width == 1 and job.itemsize == 4


cdef inline void close_row(const Scatter* job, int64_t row) noexcept nogil:
    """Starts a new group of terms."""
    close_group(job.long_rows, job.totals + row * row_bytes(job))
    job.terms[row] = 0


cdef inline Upcoming upcoming_values(const Scatter* job, int64_t start) noexcept nogil:
    """As `upcoming` is for indices."""
    if job.source.data == NULL or job.is_repeated:
        return Upcoming(job, 0)
    cdef int64_t step = job.width * job.source.itemsize
    return Upcoming(job.source.data + start * step, step)


cdef inline char* moved_back(const char* address, int64_t length) noexcept nogil:
    """Where an array would start, given a part of it. Nothing is read there."""
    return <char*>(<size_t>address - length)


cdef inline const char* read_range(
    const Tensor* source, Dtype dtype, int64_t start, int64_t count, char* buffer
) noexcept nogil:
    """Points to any number of elements as `dtype`, which is the source's own or a wider float."""
    cdef const char* tile
    cdef int64_t step, done = 0
    if dtype != source.dtype and dtype == FLOAT32:
        return <const char*>read_many(source, start, count, <float*>buffer)
    if dtype != source.dtype:
        return <const char*>read_many(source, start, count, <double*>buffer)
    if source.data != NULL or count <= TILE:
        return read(source, start, count, buffer)
    while done < count:
        step = min(count - done, <int64_t>TILE)
        tile = read(source, start + done, step, buffer + done * source.itemsize)
        if tile != buffer + done * source.itemsize:
            memcpy(buffer + done * source.itemsize, tile, step * source.itemsize)
        done += step
    return buffer


cdef inline void copy_range(const Tensor* source, Dtype dtype, int64_t start, int64_t stop, char* array) noexcept nogil:
    """Copies elements to the same places in an array of `dtype`."""
    cdef char* target = array + start * itemsize_of(dtype)
    cdef const char* found = read_range(source, dtype, start, stop - start, target)
    if found != target:
        memcpy(target, found, (stop - start) * itemsize_of(dtype))


cdef inline void start_elements(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    if job.base != NULL:
        copy_range(job.base, job.dtype, start, stop, job.totals)
    else:
        fill_items(job.totals + start * job.itemsize, stop - start, job.initial, job.itemsize)


cdef inline void initialize(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Starts a range of the rows, unless the totals have started."""
    cdef const Scatter* job = <Scatter*>context
    if job.is_unset:
        start_elements(context, start * job.width, stop * job.width, worker)
        if job.terms != NULL:
            memset(job.terms + start, 0, stop - start)


cdef inline void initialize_all(Scatter* job) noexcept nogil:
    """For totals without `terms`."""
    if job.is_unset:
        parallel_for(job.indices.call, start_elements, job, job.row_count * job.width, MOVE_GRAIN // job.itemsize)
    job.is_unset = False
