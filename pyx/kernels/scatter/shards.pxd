# Shares a scatter among the threads by input, where the updates far outnumber the totals.
#
# Each shard is a range of the input with a table of its own, and the tables are merged in order. The shapes alone
# decide the shards, so the order of a sum does not depend on the threads.

from libc.stdint cimport int64_t, uint8_t

from abi.kernel cimport FLOAT32, FLOAT64, TILE, parallel_for
from kernels.scatter.combine cimport ADD, ASSIGN, IN_ORDER, MULTIPLY, Updates, combine, is_sum
from kernels.scatter.job cimport CACHED_BYTES, L2_BYTES, Range, Scatter, initialize, row_bytes, zeros
from kernels.scatter.sharing cimport scatter, shares_in
from kernels.scatter.sweep cimport may_pull, sweep_alone
from numerics.indices cimport CACHE_LINE, ROW_COST, Upcoming

cdef enum:
    MAX_SHARDS = 32  # Merging adds to a sum's roundings; see long_rows.pxd.
    SHARD_TABLE_BYTES = 1 << 26  # Beyond two tables, all together stay below this.
    TERMS_PER_CELL = 64  # So many in each table make starting and merging it a small cost.

cdef struct Shards:
    Scatter* job  # The first shard has its totals.
    int64_t count
    char* tables  # Those of the others,
    const char* identity  # which start from this element.


cdef inline int64_t terms_for_two_tables(const Scatter* job) noexcept nogil:
    """The fewest in an average row. Threads share one table well if its rows are long or sorted."""
    cdef int64_t length = row_bytes(job)
    if job.is_sorted or length > 2 * CACHE_LINE or (length > CACHE_LINE and job.row_count * length > CACHED_BYTES):
        return TERMS_PER_CELL
    if length >= ROW_COST or job.row_count * length > CACHED_BYTES:
        return 4
    return 1 if job.row_count * length <= L2_BYTES else 2


cdef inline int64_t count_shards(const Scatter* job) noexcept nogil:
    """An integer sum has one, as it overflows by input order. A product too, lest one shard give 0 and another inf."""
    cdef int64_t shards = 2, shares = shares_in(job), count = job.indices.count
    if shares < 2 or job.operation == ASSIGN or job.operation == MULTIPLY or job.indices.per_batch < count:
        return 1
    if is_sum(job.operation) and job.cell != FLOAT32 and job.cell != FLOAT64:
        return 1
    cdef int64_t terms = count // max(job.row_count, 1), table_bytes = job.row_count * row_bytes(job)
    if terms < terms_for_two_tables(job):
        return 1
    while 2 * shards <= min(MAX_SHARDS, shares // 2, terms // TERMS_PER_CELL, SHARD_TABLE_BYTES // max(table_bytes, 1)):
        shards *= 2
    return shards


cdef inline int64_t padded(int64_t length) noexcept nogil:
    """Keeps the threads' tables off each other's cache lines, and off those that are prefetched with them."""
    return (length + 5 * CACHE_LINE - 1) & -CACHE_LINE


cdef inline int64_t shard_length(const Shards* shards) noexcept nogil:
    cdef int64_t length = (shards.job.indices.count - 1) // shards.count + 1
    return (length + TILE - 1) & -TILE if length > 16 * TILE else length


cdef inline Scatter shard_job(const Shards* shards, int64_t shard) noexcept nogil:
    cdef Scatter job = shards.job[0]
    cdef int64_t count = job.indices.count, length = shard_length(shards)
    job.items = Range(min(shard * length, count), min((shard + 1) * length, count))
    job.is_sorted = False
    if shard > 0:
        job.totals = shards.tables + (shard - 1) * padded(job.row_count * row_bytes(&job))
        if job.terms != NULL:
            job.terms += shard * padded(job.row_count)
        job.is_unset, job.base, job.initial = True, NULL, shards.identity
    return job


cdef inline void sweep_shards(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Scatter job
    cdef int64_t shard
    for shard in range(start, stop):
        job = shard_job(<Shards*>context, shard)
        initialize(&job, 0, job.row_count, worker)
        sweep_alone(&job, job.items)


cdef inline void scatter_shards(Shards* shards) noexcept nogil:
    """With far more threads than shards, they all work on each shard in turn."""
    cdef Scatter* first = shards.job
    cdef Scatter job
    cdef int64_t shard
    cdef bint has_idle_threads = first.indices.call.workers >= 4 * shards.count and row_bytes(first) >= ROW_COST
    if shards.count == 1:
        scatter(first)
    elif may_pull(first) and not has_idle_threads:
        parallel_for(first.indices.call, sweep_shards, shards, shards.count, 1)
    else:
        for shard in range(shards.count):
            job = shard_job(shards, shard)
            if job.items.start < job.items.stop:
                scatter(&job)
            else:
                initialize(&job, 0, job.row_count, 0)


cdef inline void merge_shards(const Shards* shards, int64_t start, int64_t stop) noexcept nogil:
    """Combines a range of the rows into the first shard's, as one long row."""
    cdef const Scatter* first = shards.job
    cdef int64_t row, shard, offset = start * row_bytes(first)
    cdef int64_t cells = (stop - start) * first.width * first.cells_per_element
    cdef Upcoming nothing = Upcoming(first, 0)
    cdef uint8_t* marks = first.terms if first.long_rows == NULL else NULL
    cdef Scatter other
    cdef Updates updates
    for shard in range(1, shards.count):
        other = shard_job(shards, shard)
        updates = Updates(
            totals=first.totals + offset, terms=NULL, values=other.totals + offset, rows=<const int64_t*>zeros(),
            picks=IN_ORDER, positions=NULL, scales=NULL, next=0, count=1, stride=0, width=cells, is_large=False,
            upcoming_indices=nothing, upcoming_values=nothing,
        )
        combine(ADD if is_sum(first.operation) else first.operation, first.cell, &updates)
        if marks != NULL:
            for row in range(start, stop):
                marks[row] |= other.terms[row]
