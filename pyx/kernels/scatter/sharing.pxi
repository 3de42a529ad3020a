# Shares a scatter among the threads.
#
# Each thread owns a part of the output and sweeps the input for the updates that fall in it. So every cell
# sees its updates in the same order, whatever the number of threads.

from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from numerics.filling cimport MOVE_GRAIN
from numerics.halves cimport read_widened
from numerics.indices cimport CACHE_LINE, ROW_COST, locate
from abi.kernel cimport TILE, Call, Lookup, Tensor, parallel_for, read, scratch

cdef enum:
    SPLIT_BYTES = 1 << 18  # The fewest bytes of updates worth a part of their own.
    CACHED_BYTES = 1 << 23  # Narrow totals up to this size take no longer to update than to share out.
    L3_BYTES = 1 << 25
    COLUMN_BYTES = 1 << 11  # The narrowest part of a row that still streams well from memory.
    ROUND_BYTES = 1 << 18  # Of updates that each thread makes in one round: they stay in its L2 cache.
    MAX_SAMPLES = 512


cdef void sweep_batches(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    cdef int64_t per_batch = job.indices.per_batch, size = job.indices.limits[0], first = job.items.start // per_batch
    initialize(context, (first + start) * size, (first + stop) * size, worker)
    cdef Range items = Range((first + start) * per_batch, (first + stop) * per_batch)
    sweep(job, items, Range(0, job.row_count), Range(0, job.width))


cdef void sweep_columns(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    sweep(job, job.items, Range(0, job.row_count), Range(start, stop))


cdef void sweep_parts(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    initialize(context, job.bounds[start] * job.width, job.bounds[stop] * job.width, worker)
    sweep(job, job.items, Range(job.bounds[start], job.bounds[stop]), Range(0, job.width))


cdef int compare_rows(const void* left, const void* right) noexcept nogil:
    cdef int64_t difference = (<const int64_t*>left)[0] - (<const int64_t*>right)[0]
    return (difference > 0) - (difference < 0)


cdef void balance(Scatter* job, int64_t parts, int64_t wanted_samples) noexcept nogil:
    """Cuts the rows at the quantiles of a sample of the indices, so that skewed ones still share the work."""
    cdef int64_t[MAX_SAMPLES] sample
    cdef int64_t i, taken = 0, count = min(wanted_samples, job.indices.count, <int64_t>MAX_SAMPLES)
    cdef int64_t step
    job.bounds[0] = 0
    job.bounds[parts] = job.row_count
    if parts == 1:
        return
    step = job.indices.count // count
    for i in range(count):
        # The offset within the step keeps the sample from following a period in the indices.
        taken += locate(&job.indices, i * step + i * i % step, 1, sample + taken)
    qsort(sample, taken, sizeof(int64_t), compare_rows)
    for i in range(1, parts):
        job.bounds[i] = max(sample[i * taken // parts], 1) if taken > 0 else job.row_count


cdef void sweep_round(Scatter* job, int64_t parts) noexcept nogil:
    cdef Call* call = job.indices.call
    cdef int64_t batch_cost, count = job.items.stop - job.items.start, per_batch = job.indices.per_batch
    if per_batch < job.indices.count:
        batch_cost = ROW_COST * per_batch + job.indices.limits[0] * job.itemsize
        parallel_for(call, sweep_batches, job, count // per_batch, SPLIT_BYTES // batch_cost + 1)
    elif parts > 1 and job.width * job.itemsize >= parts * COLUMN_BYTES:
        initialize_all(job)
        parallel_for(call, sweep_columns, job, job.width, (job.width // parts + CACHE_LINE) & -CACHE_LINE)
    else:
        parallel_for(call, sweep_parts, job, parts, 1)
        job.initial = NULL


cdef void make_updates(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Scatter* job = <Scatter*>context
    cdef const Tensor* source = job.indices.call.inputs[job.port]
    cdef int64_t count, first = job.items.start * job.width
    cdef const char* made
    cdef char* target
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        target = <char*>job.values + start * job.itemsize
        if job.widens:
            made = read_widened(source, first + start, count, target)
        else:
            made = read(source, first + start, count, target)
        if made != target:
            memcpy(target, made, count * job.itemsize)
        start += count


cdef void make_and_sweep(Scatter* job, int64_t parts) noexcept nogil:
    """For updates that must first be produced or widened. The threads make some, then share those out, in turns."""
    cdef Call* call = job.indices.call
    cdef int64_t count = job.indices.count, row_bytes = job.width * job.itemsize
    cdef int64_t unit = job.indices.per_batch if job.indices.per_batch < count else 1
    cdef int64_t per_round = min((<int64_t>ROUND_BYTES * call.workers // (unit * row_bytes) + 1) * unit, count)
    job.values = <char*>scratch(call, per_round, row_bytes)
    job.items.stop = 0
    while job.values != NULL and job.items.stop < count:
        job.items = Range(job.items.stop, min(job.items.stop + per_round, count))
        parallel_for(call, make_updates, job, (job.items.stop - job.items.start) * job.width, 16 * TILE)
        sweep_round(job, parts)


cdef void accept_offer(Scatter* job, const Lookup* lookup) noexcept nogil:
    if lookup.width == job.width and not job.widens and (lookup.scales == NULL or job.operation == ADD):
        job.lookup = lookup
        job.values = lookup.table
        job.operation = job.operation if lookup.scales == NULL else ADD_SCALED


cdef inline int64_t parts_for(const Call* call, int64_t shares) noexcept nogil:
    return max(min(shares, <int64_t>call.workers, <int64_t>MAX_PARTS), 1)


cdef void scatter(Scatter* job) noexcept nogil:
    cdef Call* call = job.indices.call
    cdef const Tensor* source = call.inputs[job.port]
    cdef int64_t count = job.indices.count, row_bytes = job.width * job.itemsize
    cdef int64_t shares = count * (row_bytes + ROW_COST) // SPLIT_BYTES
    cdef int64_t part, parts = parts_for(call, shares)
    if row_bytes < ROW_COST and job.row_count * row_bytes <= CACHED_BYTES:
        parts = 1
    if parts == 2 and job.values != NULL and not job.widens and row_bytes <= 2 * CACHE_LINE:
        # Each of two threads would fetch nearly all of such short rows from memory, to use half of them.
        if job.row_count * row_bytes <= L3_BYTES < count * row_bytes:
            parts = 1
        # Picking out half of the rows takes as long as adding the other half directly.
        if may_add_directly(job) and 1 < job.width and row_bytes <= CACHE_LINE and job.row_count <= count // 2:
            parts = 1
    # A thread sets its own totals, and then has them in its cache. When that is most of the work, it decides the parts.
    if job.initial != NULL and job.row_count > 4 * count:
        parts = parts_for(call, job.row_count * row_bytes // MOVE_GRAIN)
        for part in range(parts + 1):
            job.bounds[part] = job.row_count // parts * part if part < parts else job.row_count
    else:
        balance(job, parts, 4 * shares)
    if job.values == NULL and source.size > 0:
        accept_offer(job, &source.producer.lookup)
    if source.size > 0 and (job.values == NULL or job.widens):
        make_and_sweep(job, parts)
    else:
        sweep_round(job, parts)
