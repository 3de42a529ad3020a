# A whole reduction into rows: chooses totals that are accurate enough, scatters into them, and finishes the output.
#
# Which sums are widened, grouped or sharded depends only on the inputs, so the bits do too.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport (
    BOOL, FLOAT32, FLOAT64, INT64, MAX_ITEMSIZE, TILE, Call, Dtype, Task, Tensor, itemsize_of, materialize,
    parallel_for, scratch,
)
from kernels.scatter.combine cimport ASSIGN, FIRST_MAX, GROUP, LAST_MAX, MULTIPLY, MULTIPLY_FLOAT32, Operation, is_sum
from kernels.scatter.counts cimport count_indices
from kernels.scatter.grouped cimport grouping_for, scatter_groups
from kernels.scatter.job cimport Scatter, has_word_rows, initialize, initialize_all, row_bytes, set_dtype
from kernels.scatter.long_rows cimport LongRows, make_long_rows, may_have_long_rows, restore_long_rows
from kernels.scatter.shards cimport Shards, count_shards, merge_shards, padded, scatter_shards
from kernels.scatter.sharing cimport accept_lookup
from kernels.scatter.sweep cimport may_pull
from numerics.filling cimport MOVE_GRAIN, copy_all, fill_items
from numerics.halves cimport is_half
from numerics.indices cimport CACHE_LINE, SKIPPED, locate
from numerics.widening cimport is_float, is_signed, write_as

cdef enum:
    FLOAT64_TERMS = 1 << 23  # So many roundings stay within 1e-9.
    MOST_WIDE_SCALARS = 1 << 19
    MOST_WIDE_ROWS = 256
    FINISH_BYTES = 1 << 14  # The steps of finishing pass over this much at a time, in the L1 cache.

cdef union Element:
    uint8_t uint8
    uint16_t uint16
    uint32_t uint32
    uint64_t uint64
    float float32[2]
    double float64[2]
    char bytes[MAX_ITEMSIZE]

cdef struct Reduction:
    Scatter job
    const Tensor* out
    bint averages
    bint replaces_empty  # Rows without terms become
    double empty  # this.
    # The rest is set by `reduce`.
    Shards shards
    LongRows long_rows
    Element identity
    Element empty_element
    const int64_t* counts


cdef inline Element float_element(Dtype cell, double value) noexcept nogil:
    """Both parts of a complex number get the value."""
    cdef Element element
    element.float64[0] = element.float64[1] = value
    if cell == FLOAT32:
        element.float32[0] = element.float32[1] = value
    return element


cdef inline Element identity(Operation operation, Dtype cell) noexcept nogil:
    """The total that changes no term. No integer sum asks for it."""
    cdef bint is_max = operation == FIRST_MAX or operation == LAST_MAX
    cdef double extreme = -INFINITY if is_max else INFINITY
    if is_float(cell):
        return float_element(cell, -0.0 if is_sum(operation) else 1.0 if operation == MULTIPLY else extreme)
    cdef int size = itemsize_of(cell)
    cdef uint64_t integer = <uint64_t>-1 >> (64 - 8 * size + is_signed(cell))
    cdef Element element = float_element(FLOAT64, 0)
    integer = 1 if operation == MULTIPLY else ~integer if is_max else integer
    if size == 1:
        element.uint8 = integer
    elif size == 2:
        element.uint16 = integer
    elif size == 4:
        element.uint32 = integer
    else:
        element.uint64 = integer
    return element


cdef inline bint is_cheap_to_widen(const Scatter* job) noexcept nogil:
    """Short rows in the cache are added in float64 in less time than it takes to count their terms."""
    if job.row_count > job.indices.count // 2:
        return False
    return job.row_count <= MOST_WIDE_SCALARS if job.width == 1 else job.width <= 8 and job.row_count <= MOST_WIDE_ROWS


cdef inline Dtype dtype_of_totals(const Scatter* job) noexcept nogil:
    if job.operation == ASSIGN or not is_float(job.dtype) or job.dtype == FLOAT64:
        return job.dtype
    if job.indices.per_batch > GROUP:
        if is_sum(job.operation) and is_cheap_to_widen(job):
            return FLOAT64
        # Groups would not spare a product any rounding.
        if job.operation == MULTIPLY and may_have_long_rows(&job.indices, job.row_count):
            return FLOAT64
    return FLOAT32


cdef inline bint needs_groups(const Scatter* job, int64_t shards) noexcept nogil:
    if not is_sum(job.operation) or not is_float(job.cell) or job.indices.per_batch <= GROUP or job.width == 0:
        return False
    if job.cell == FLOAT64 and job.indices.per_batch // shards + TILE < FLOAT64_TERMS:
        return False
    if job.row_count > job.indices.count // 4 and job.indices.tensor.data != NULL:
        return may_have_long_rows(&job.indices, job.row_count)
    return True


cdef inline bint is_sparse(const Scatter* job) noexcept nogil:
    """Whether it is quicker to visit each update's row than to pass over all rows."""
    return 2 * job.indices.count * (row_bytes(job) + CACHE_LINE) < job.row_count * row_bytes(job)


cdef inline void visit_updated(const Scatter* job, Task task, void* context) noexcept nogil:
    cdef int64_t[TILE] rows
    cdef int64_t i, count, start = 0
    while start < job.indices.count:
        count = min(job.indices.count - start, <int64_t>TILE)
        locate(&job.indices, start, count, rows)
        for i in range(count):
            if rows[i] != SKIPPED:
                task(context, rows[i], rows[i] + 1, 0)
        start += count


cdef inline void divide_rows(
    floating* sums, int64_t width, const int64_t* counts, int64_t start, int64_t stop
) noexcept nogil:
    cdef int64_t row, column
    cdef floating count
    if width == 1:
        for row in range(start, stop):
            sums[row] /= <floating>max(counts[row], 1)
        return
    for row in range(start, stop):
        count = max(counts[row], 1)
        for column in range(row * width, (row + 1) * width):
            sums[column] /= count


cdef inline void replace_empty(const Reduction* reduction, int64_t start, int64_t stop) noexcept nogil:
    cdef const Scatter* job = &reduction.job
    cdef const uint8_t* marks = job.terms
    cdef uint32_t* words = <uint32_t*>job.totals
    cdef uint32_t word = reduction.empty_element.uint32, untouched = reduction.identity.uint32
    cdef int64_t row, length = row_bytes(job)
    if has_word_rows(job):
        for row in range(start, stop):
            words[row] = word if (words[row] == untouched) & (marks[row] == 0) else words[row]
        return
    for row in range(start, stop):
        if not marks[row]:
            fill_items(job.totals + row * length, job.width, reduction.empty_element.bytes, job.itemsize)


cdef inline void round_elements(const Reduction* reduction, int64_t start, int64_t stop) noexcept nogil:
    cdef int64_t count
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        if reduction.job.dtype == FLOAT32:
            write_as(reduction.out, start, count, <const float*>reduction.job.totals + start)
        else:
            write_as(reduction.out, start, count, <const double*>reduction.job.totals + start)
        start += count


cdef inline void finish_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Reduction* reduction = <Reduction*>context
    cdef const Scatter* job = &reduction.job
    cdef int64_t last, step = FINISH_BYTES // row_bytes(job) + 1
    while start < stop:
        last = min(start + step, stop)
        merge_shards(&reduction.shards, start, last)
        if reduction.replaces_empty:
            replace_empty(reduction, start, last)
        if reduction.averages and job.cell == FLOAT32:
            divide_rows(<float*>job.totals, job.width, reduction.counts, start, last)
        elif reduction.averages:
            divide_rows(<double*>job.totals, job.width, reduction.counts, start, last)
        if job.dtype != reduction.out.dtype:
            round_elements(reduction, start * job.width, last * job.width)
        start = last


cdef inline bint count_terms(Reduction* reduction) noexcept nogil:
    """For a mean, which reads the indices twice."""
    cdef Call* call = reduction.job.indices.call
    cdef Tensor counts = reduction.out[0]
    counts.size, counts.itemsize, counts.dtype = reduction.job.row_count, sizeof(int64_t), INT64
    counts.shape, counts.rank = &counts.size, 1
    counts.data = <char*>scratch(call, counts.size, counts.itemsize)
    reduction.counts = <const int64_t*>counts.data
    if counts.data == NULL or not materialize(call, call.inputs[reduction.job.indices.port]):
        return False
    return count_indices(reduction.job.indices, &counts, is_binary=False)


cdef inline bint make_totals(Reduction* reduction) noexcept nogil:
    cdef Scatter* job = &reduction.job
    cdef Call* call = job.indices.call
    cdef Dtype dtype = dtype_of_totals(job)
    set_dtype(job, dtype)
    if dtype != reduction.out.dtype:
        job.totals = <char*>scratch(call, reduction.out.size, job.itemsize)
    reduction.identity = identity(job.operation, job.cell)
    if not is_sum(job.operation) and job.dtype != BOOL:
        job.initial = reduction.identity.bytes
    if reduction.replaces_empty:
        reduction.empty_element = float_element(job.cell, reduction.empty)
    cdef int64_t most_long_rows, shards = count_shards(job)
    reduction.shards = Shards(job, shards, job.totals, <const char*>&reduction.identity)
    if shards > 1:
        reduction.shards.tables = <char*>scratch(call, shards - 1, padded(job.row_count * row_bytes(job)))
    if needs_groups(job, shards):
        job.long_rows = &reduction.long_rows
        most_long_rows = min(job.indices.count // GROUP, job.row_count * shards)
        if not make_long_rows(job.long_rows, call, most_long_rows, job.width * job.cells_per_element, job.cell):
            return False
    if job.long_rows != NULL or reduction.replaces_empty and not is_sparse(job):
        job.terms = <uint8_t*>scratch(call, shards, padded(job.row_count))
        if job.terms == NULL:
            return False
    return job.totals != NULL and reduction.shards.tables != NULL


cdef inline bint start_sparsely(Reduction* reduction) noexcept nogil:
    """Spares the rows without updates what work it can. Returns whether they then need no finishing."""
    cdef Scatter* job = &reduction.job
    cdef const Tensor* out = reduction.out
    cdef Scatter empty = job[0]
    if job.base != NULL and (job.base.data == out.data or job.totals != out.data):
        copy_all(job.indices.call, out.data, job.base.data, out.size * out.itemsize)
    elif reduction.replaces_empty:
        empty.initial = reduction.empty_element.bytes
        initialize_all(&empty)
        reduction.replaces_empty = False
    else:
        return False
    if job.totals != out.data or job.terms != NULL or job.base == NULL:
        visit_updated(job, initialize, job)
    job.is_unset = False
    return job.base != NULL


cdef inline void reduce(Reduction* reduction) noexcept nogil:
    cdef Scatter* job = &reduction.job
    cdef Call* call = job.indices.call
    cdef int64_t grain
    if job.width == 0:
        reduction.averages = reduction.replaces_empty = False
    if reduction.averages and not count_terms(reduction) or not make_totals(reduction):
        return
    cdef bint finishes_updated = is_sparse(job) and start_sparsely(reduction)
    accept_lookup(job)
    if job.operation == MULTIPLY and job.dtype == FLOAT64 and job.source.dtype == FLOAT32 and job.source.data != NULL:
        job.operation, job.values = MULTIPLY_FLOAT32, job.source.data
    call.grouping = grouping_for(&reduction.shards)
    if not (job.indices.tensor.is_grouped and may_pull(job)):
        scatter_shards(&reduction.shards)
    elif job.long_rows != NULL:
        scatter_groups(&reduction.shards, NULL, NULL)
    else:
        scatter_groups(&reduction.shards, finish_rows, reduction)
        return
    if job.long_rows != NULL:
        restore_long_rows(job.long_rows, call)
    cdef bint is_finished = job.totals == reduction.out.data and reduction.shards.count == 1
    if is_finished and not reduction.averages and not reduction.replaces_empty or job.width == 0:
        return
    if finishes_updated:
        visit_updated(job, finish_rows, reduction)
    else:
        grain = MOVE_GRAIN // (row_bytes(job) * reduction.shards.count) + 1
        parallel_for(call, finish_rows, reduction, job.row_count, grain)
