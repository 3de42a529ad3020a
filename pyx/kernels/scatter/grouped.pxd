# A scatter whose ids a loop has sorted into groups of nearby rows, within each shard.
#
# A thread then owns whole groups. It starts their totals, adds to them and finishes them while they are in its cache.

from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport Grouping, Task, integer_at, parallel_for
from kernels.scatter.job cimport L2_BYTES, Range, Scatter, initialize, row_bytes
from kernels.scatter.shards cimport Shards, shard_job, shard_length
from kernels.scatter.sweep cimport sweep_alone

cdef enum:
    GROUP_BYTES = 1 << 14  # Of totals, at most, unless that makes too many groups.
    MOST_GROUPS = 256  # Sorting into more places at once is slow.

cdef struct Groups:
    const Shards* shards
    const Grouping* grouping
    Task finish  # For a range of rows, or NULL.
    void* context


cdef inline Grouping grouping_for(const Shards* shards) noexcept nogil:
    """No item may leave its shard, as that would change the order of a sum."""
    cdef const Scatter* job = shards.job
    cdef Grouping offer
    offer.span = offer.shift = offer.groups = 0
    if job.row_count * row_bytes(job) > L2_BYTES // 4 and job.indices.count > job.row_count:
        while row_bytes(job) << offer.shift + 1 <= GROUP_BYTES or job.row_count >> offer.shift >= MOST_GROUPS:
            offer.shift += 1
        offer.span, offer.groups = shard_length(shards), (job.row_count - 1 >> offer.shift) + 1
    return offer


cdef inline int64_t first_item(const Groups* groups, Range items, int64_t group) noexcept nogil:
    """The ids that are skipped are in the last group."""
    cdef int64_t middle
    while items.start < items.stop and group < groups.grouping.groups:
        middle = (items.start + items.stop) // 2
        if <uint64_t>integer_at(groups.shards.job.indices.tensor, middle) >> groups.grouping.shift < <uint64_t>group:
            items.start = middle + 1
        else:
            items.stop = middle
    return items.stop


cdef inline void sweep_groups(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Groups* groups = <const Groups*>context
    cdef Scatter job
    cdef int64_t group, shard, start, stop
    for group in range(first, last):
        start = group << groups.grouping.shift
        stop = min(group + 1 << groups.grouping.shift, groups.shards.job.row_count)
        for shard in range(groups.shards.count):
            job = shard_job(groups.shards, shard)
            initialize(&job, start, stop, worker)
            sweep_alone(&job, Range(first_item(groups, job.items, group), first_item(groups, job.items, group + 1)))
        if groups.finish != NULL:
            groups.finish(groups.context, start, stop, worker)


cdef inline void scatter_groups(const Shards* shards, Task finish, void* context) noexcept nogil:
    """By the call's own offer."""
    cdef Groups groups = Groups(shards, &shards.job.indices.call.grouping, finish, context)
    parallel_for(shards.job.indices.call, sweep_groups, &groups, groups.grouping.groups, 1)
