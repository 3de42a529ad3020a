# Shares one table of totals among the threads.
#
# Each thread owns a part of the table, and sweeps the input for the updates that fall in it. So every cell sees its
# updates in input order, whatever the number of threads.

from libc.stdint cimport int64_t
from libc.stdlib cimport qsort

from abi.kernel cimport TILE, Call, Lookup, Tensor, parallel_for, scratch
from kernels.scatter.combine cimport ADD, ADD_SCALED
from kernels.scatter.direct cimport may_add_directly
from kernels.scatter.job cimport (
    CACHED_BYTES, Range, Scatter, copy_range, initialize, initialize_all, moved_back, row_bytes
)
from kernels.scatter.sweep cimport may_pull, pull_and_sweep, sweep, sweep_alone
from numerics.filling cimport MOVE_GRAIN
from numerics.indices cimport CACHE_LINE, ROW_COST, items_below, locate

cdef enum:
    SPLIT_BYTES = 1 << 18  # The fewest bytes of updates worth a thread of their own.
    L3_BYTES = 1 << 25
    COLUMN_BYTES = 1 << 11  # The narrowest part of a row that still streams well from memory.
    ROUND_BYTES = 1 << 18  # Of updates that each thread makes in one round: they stay in its L2 cache.
    MAX_PARTS = 32
    MAX_SAMPLES = 512

cdef struct Partition:
    Scatter* job
    int64_t bounds[MAX_PARTS + 1]  # The rows at which the parts start.

# Streamed inputs that the threads make in turns, for each other.
cdef struct Round:
    const Scatter* job
    Scatter made  # The same job, with the round's items in memory.
    Tensor indices


cdef inline int64_t shares_in(const Scatter* job) noexcept nogil:
    """How many threads the updates could keep busy."""
    return (job.items.stop - job.items.start) * (row_bytes(job) + ROW_COST) // SPLIT_BYTES


cdef inline void sweep_batches(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    cdef int64_t per_batch = job.indices.per_batch, size = job.indices.limits[0]
    initialize(context, start * size, stop * size, worker)
    sweep_alone(job, Range(start * per_batch, stop * per_batch))


cdef inline int64_t row_at(const Scatter* job, int64_t item) noexcept nogil:
    cdef int64_t row = 0 if item == 0 else job.row_count
    if 0 < item < job.indices.count:
        locate(&job.indices, item, 1, &row)
    return max(row, 0)


cdef inline void sweep_sorted(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Takes the rows that end in a range of the items."""
    cdef const Scatter* job = <Scatter*>context
    cdef int64_t first = row_at(job, start), last = row_at(job, stop)
    if first < last:
        initialize(context, first, last, worker)
        sweep_alone(job, Range(items_below(&job.indices, first), items_below(&job.indices, last)))


cdef inline void sweep_columns(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    sweep(job, job.items, Range(0, job.row_count), Range(start, stop))


cdef inline void sweep_parts(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Partition* partition = <Partition*>context
    cdef Scatter* job = partition.job
    initialize(job, partition.bounds[start], partition.bounds[stop], worker)
    pull_and_sweep(job, job.items, Range(partition.bounds[start], partition.bounds[stop]))


cdef inline int compare_rows(const void* left, const void* right) noexcept nogil:
    cdef int64_t difference = (<const int64_t*>left)[0] - (<const int64_t*>right)[0]
    return (difference > 0) - (difference < 0)


cdef inline void balance(Partition* partition, int64_t parts) noexcept nogil:
    """Cuts the rows at the quantiles of a sample of the indices, so that skewed ones still share the work."""
    cdef const Scatter* job = partition.job
    cdef int64_t[MAX_SAMPLES] sample
    cdef int64_t i, taken = 0, item_count = job.items.stop - job.items.start
    cdef int64_t count = min(4 * shares_in(job) + 16, item_count, <int64_t>MAX_SAMPLES), step = item_count // count
    for i in range(count):
        # The offset within the step keeps the sample from following a period in the indices.
        taken += locate(&job.indices, job.items.start + i * step + i * i % step, 1, sample + taken)
    qsort(sample, taken, sizeof(int64_t), compare_rows)
    for i in range(1, parts):
        partition.bounds[i] = max(sample[i * taken // parts], 1) if taken > 0 else job.row_count


cdef inline int64_t parts_for(const Call* call, int64_t shares) noexcept nogil:
    return max(min(shares, <int64_t>call.workers, <int64_t>MAX_PARTS), 1)


cdef inline bint is_mostly_starting(const Scatter* job) noexcept nogil:
    return job.is_unset and job.row_count > 4 * job.indices.count


cdef inline int64_t count_parts(const Scatter* job) noexcept nogil:
    cdef int64_t count = job.items.stop - job.items.start, length = row_bytes(job)
    cdef int64_t parts = parts_for(job.indices.call, shares_in(job))
    if is_mostly_starting(job):
        return parts_for(job.indices.call, job.row_count * length // MOVE_GRAIN)
    if length < ROW_COST and job.row_count * length <= CACHED_BYTES:
        return 1
    if parts == 2 and job.values != NULL and job.lookup == NULL and length <= 2 * CACHE_LINE:
        # Each of two threads would fetch nearly all of such short rows from memory, to use half of them.
        if job.row_count * length <= L3_BYTES < count * length:
            return 1
        # Picking out half of the rows takes as long as adding the other half directly.
        if may_add_directly(job) and 1 < job.width and length <= CACHE_LINE and job.row_count <= count // 2:
            return 1
    return parts


cdef inline void sweep_in_parts(Scatter* job, int64_t parts) noexcept nogil:
    """A thread starts its own totals, and then has them in its cache."""
    cdef Partition partition
    cdef int64_t part
    if parts > 1 and job.terms == NULL and job.values != NULL and row_bytes(job) >= parts * COLUMN_BYTES:
        initialize_all(job)
        parallel_for(job.indices.call, sweep_columns, job, job.width, (job.width // parts + CACHE_LINE) & -CACHE_LINE)
        return
    partition.job = job
    for part in range(parts + 1):
        partition.bounds[part] = job.row_count // parts * part if part < parts else job.row_count
    if parts > 1 and not is_mostly_starting(job) and job.items.start < job.items.stop:
        balance(&partition, parts)
    parallel_for(job.indices.call, sweep_parts, &partition, parts, 1)
    job.is_unset = False


cdef inline void make_items(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Round* round = <Round*>context
    cdef const Scatter* job = round.job
    cdef int64_t last, step = max(TILE // max(job.width, 1), 1)
    start, stop = round.made.items.start + start, round.made.items.start + stop
    while start < stop:
        last = min(start + step, stop)
        if job.values == NULL:
            copy_range(job.source, job.dtype, start * job.width, last * job.width, <char*>round.made.values)
        if job.indices.tensor.data == NULL:
            copy_range(job.indices.tensor, round.indices.dtype, start, last, round.indices.data)
        start = last


cdef inline void sweep_in_rounds(Scatter* job, int64_t parts) noexcept nogil:
    cdef Call* call = job.indices.call
    cdef int64_t length = row_bytes(job), start = job.items.start, item_bytes = length + ROW_COST
    cdef int64_t per_round = min((ROUND_BYTES // item_bytes + 1) * call.workers, job.items.stop - start)
    cdef Round round = Round(job, job[0], job.indices.tensor[0])
    cdef char* values = <char*>scratch(call, per_round, length if job.values == NULL else 0)
    cdef char* indices = <char*>scratch(call, per_round, round.indices.itemsize)
    round.made.indices.tensor = &round.indices
    while values != NULL and indices != NULL and start < job.items.stop:
        round.made.items = Range(start, min(start + per_round, job.items.stop))
        if job.values == NULL:
            round.made.values = moved_back(values, start * length)
        if job.indices.tensor.data == NULL:
            round.indices.data = moved_back(indices, start * round.indices.itemsize)
        parallel_for(call, make_items, &round, round.made.items.stop - start, max(16 * TILE // max(job.width, 1), 1))
        sweep_in_parts(&round.made, parts)
        start += per_round


cdef inline void accept_lookup(Scatter* job) noexcept nogil:
    """Reads gathered rows where they are, if their producer offers that."""
    if job.source.data != NULL or job.values != NULL or job.width <= 1 or job.source.dtype != job.dtype:
        return
    cdef const Lookup* lookup = &job.source.producer.lookup
    if job.source.size > 0 and lookup.width == job.width and (lookup.scales == NULL or job.operation == ADD):
        job.lookup = lookup
        job.values = lookup.table
        job.operation = job.operation if lookup.scales == NULL else ADD_SCALED


cdef inline void scatter(Scatter* job) noexcept nogil:
    cdef Call* call = job.indices.call
    cdef int64_t batch_cost, grain, parts, count = job.indices.count, per_batch = job.indices.per_batch
    if per_batch < count:
        batch_cost = ROW_COST * per_batch + job.indices.limits[0] * job.itemsize
        parallel_for(call, sweep_batches, job, count // per_batch, SPLIT_BYTES // batch_cost + 1)
        return
    if job.is_sorted and count > 0 and may_pull(job):
        grain = SPLIT_BYTES // (row_bytes(job) + ROW_COST) + 1
        parallel_for(call, sweep_sorted, job, count, max(count // (2 * call.workers), grain))
        return
    parts = count_parts(job)
    cdef bint is_streamed = job.values == NULL and job.source.data == NULL or job.indices.tensor.data == NULL
    if count == 0 or may_pull(job) and (not is_streamed or call.workers == 1 or shares_in(job) < 2):
        sweep_in_parts(job, parts)
    else:
        sweep_in_rounds(job, parts)
