# Unweighted counts. Their order is free, so each thread counts a part of the input into a table of its own.

from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, UINT32, Call, Tensor, fail_with, parallel_for, scratch
from kernels.scatter.combine cimport COUNT, MARK
from kernels.scatter.job cimport Scatter, describe, zeros
from kernels.scatter.sharing cimport scatter
from numerics.filling cimport fill_all
from numerics.indices cimport CACHE_LINE, Indices, prefetch, read_rows
from numerics.widening cimport is_float, is_signed, read_as, write_as

cdef enum:
    COUNT_GRAIN = 1 << 15
    TABLE_SPAN_BITS = 31  # A set of tables counts at most 2**31 values, so that 32 bits hold any count.
    # Adding to one slot twice in a row waits for the first store, so neighbouring values use different copies.
    COPY_BITS = 3
    MOST_COPIED_BINS = 1 << 10  # Their copies still fit the L1 cache.
    FEWEST_VALUES = 512  # That repay setting up tables,
    FEWEST_PER_BATCH = 64  # and clearing and merging one.
    MOST_UNSHARED_VALUES = 1 << 18  # A longer batch is split among the threads.
    SKEW_SAMPLE = 256

ctypedef fused Slot:
    uint32_t
    uint64_t

cdef struct Counting:
    Indices indices
    int64_t batch
    const Tensor* out
    int64_t size
    uint64_t most  # Counts are cut off here.
    uint32_t* tables
    int64_t table_count
    int64_t table_size
    int copy_bits


cdef inline bint tally(const Counting* job, const Slot* values, int64_t count, uint32_t* table) noexcept nogil:
    """Returns whether any value was negative. Those, and the ones too large, go to a spare bin at the end."""
    cdef Slot[TILE] slots
    cdef Slot sign = <Slot>1 << (8 * sizeof(Slot) - 1)
    cdef Slot i, value, seen = 0, spare = min(<uint64_t>job.size, <uint64_t>sign)
    cdef Slot copy_bits = job.copy_bits, copy_mask = (1 << job.copy_bits) - 1
    cdef int64_t k, lane
    for i in range(<Slot>count):
        value = values[i]
        seen |= value
        slots[i] = min(value, spare) << copy_bits | i & copy_mask
    for k in range(count >> 4):
        prefetch(values + TILE + 16 * k)
        prefetch(values + TILE + 16 * k + 8)
        for lane in range(16):
            table[slots[16 * k + lane]] += 1
    for k in range(count & -16, count):
        table[slots[k]] += 1
    return seen >= sign


cdef inline void tally_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Counting* job = <Counting*>context
    cdef Call* call = job.indices.call
    cdef const Tensor* source = job.indices.tensor
    cdef int64_t[TILE] tile
    cdef const void* values
    cdef uint32_t* table
    cdef int64_t count, first = job.batch * job.indices.per_batch
    cdef bint has_negative
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        table = job.tables + ((start >> TABLE_SPAN_BITS) * call.workers + worker) * job.table_size
        if source.itemsize <= 4 and source.dtype != UINT32:
            values = read_as(source, first + start, count, <int32_t*>tile)
            has_negative = tally(job, <const uint32_t*>values, count, table)
        else:
            values = read_as(source, first + start, count, <int64_t*>tile)
            has_negative = tally(job, <const uint64_t*>values, count, table)
        if has_negative:
            read_rows(&job.indices, first + start, count, tile)  # Reports it.
        start += count


cdef inline void write_counts(const Counting* job, int64_t start, int64_t count, const int64_t* counts) noexcept nogil:
    cdef double[TILE] floats
    cdef int64_t i, largest = 0
    if is_float(job.out.dtype):
        for i in range(count):
            floats[i] = counts[i]
        write_as(job.out, start, count, &floats[0])
        return
    write_as(job.out, start, count, counts)
    if job.out.itemsize < 8:
        for i in range(count):
            largest = max(largest, counts[i])
        if largest >> (8 * job.out.itemsize - is_signed(job.out.dtype)):
            fail_with(job.indices.call, "count_overflow", 0, job.indices.count + start, 0, largest)


cdef inline void merge_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Counting* job = <Counting*>context
    cdef uint64_t[TILE] totals
    cdef const uint32_t* slots
    cdef uint64_t most = job.most
    cdef int64_t i, table, copy, count
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        memset(totals, 0, count * sizeof(uint64_t))
        for table in range(job.table_count):
            slots = job.tables + table * job.table_size + (start << job.copy_bits)
            if job.copy_bits == 0:
                for i in range(count):
                    totals[i] += slots[i]
            else:
                for i in range(count):
                    for copy in range(1 << COPY_BITS):
                        totals[i] += slots[(i << COPY_BITS) + copy]
        for i in range(count):
            totals[i] = min(totals[i], most)
        write_counts(job, job.batch * job.size + start, count, <const int64_t*>totals)
        start += count


cdef inline void count_batches(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Counting job = (<Counting*>context)[0]
    cdef int64_t batch
    job.tables += worker * job.table_size
    job.table_count = 1
    for batch in range(start, stop):
        job.batch = batch
        memset(job.tables, 0, (job.size << job.copy_bits) * sizeof(uint32_t))
        tally_task(&job, 0, job.indices.per_batch, 0)
        merge_task(&job, 0, job.size, 0)


cdef inline bint is_skewed(const Indices* indices) noexcept nogil:
    """Whether a sample of the values often repeats a neighbour."""
    cdef int64_t[SKEW_SAMPLE] rows
    cdef int64_t i, repeats = 0, count = min(indices.count // 2, <int64_t>SKEW_SAMPLE)
    read_rows(indices, indices.count // 2, count, rows)
    for i in range(1, count):
        repeats += rows[i] == rows[i - 1]
    return repeats > SKEW_SAMPLE // 32


cdef inline bint count_in_tables(Indices indices, const Tensor* out, bint is_binary) noexcept nogil:
    cdef Call* call = indices.call
    cdef int64_t batch, size = indices.limits[0], per_batch = indices.per_batch
    cdef bint is_by_batch = per_batch < indices.count and per_batch <= MOST_UNSHARED_VALUES
    cdef Counting job
    job.indices = indices
    job.out = out
    job.size = size
    job.most = 1 if is_binary else INT64_MAX
    job.copy_bits = 0
    if size << COPY_BITS <= min(per_batch // 4, INT32_MAX) and (size <= MOST_COPIED_BINS or is_skewed(&indices)):
        job.copy_bits = COPY_BITS
    job.table_size = ((size + 1 << job.copy_bits) + 2 * CACHE_LINE) & -CACHE_LINE
    job.table_count = ((per_batch >> TABLE_SPAN_BITS) + 1) * call.workers if indices.count > COUNT_GRAIN else 1
    job.tables = <uint32_t*>scratch(call, job.table_size, job.table_count * sizeof(uint32_t))
    if job.tables == NULL:
        return False
    if is_by_batch:
        parallel_for(call, count_batches, &job, indices.count // per_batch, COUNT_GRAIN // per_batch + 1)
        return True
    for batch in range(indices.count // per_batch):
        job.batch = batch
        fill_all(call, <char*>job.tables, job.table_count * job.table_size, zeros(), sizeof(uint32_t))
        parallel_for(call, tally_task, &job, per_batch, COUNT_GRAIN)
        parallel_for(call, merge_task, &job, size, max(COUNT_GRAIN >> job.copy_bits, TILE))
    return True


cdef inline bint suits_tables(const Indices* indices, const Tensor* out) noexcept nogil:
    """Tables pay off when the values outnumber the bins. They are needed where the output could not hold a count."""
    cdef int64_t per_batch = indices.per_batch
    if per_batch > 1 << 24 or out.dtype not in (INT32, INT64, FLOAT32, FLOAT64):
        return indices.count > 0
    return indices.count >= FEWEST_VALUES and per_batch >= FEWEST_PER_BATCH and per_batch // 2 >= indices.limits[0]


cdef inline bint count_indices(Indices indices, const Tensor* out, bint is_binary) noexcept nogil:
    """Returns False if memory ran out."""
    if suits_tables(&indices, out):
        return count_in_tables(indices, out, is_binary)
    cdef Scatter job
    job.indices = indices
    describe(&job, out, out.rank, MARK if is_binary else COUNT, indices.tensor)
    job.values = zeros()
    job.is_repeated = True
    scatter(&job)
    return True
