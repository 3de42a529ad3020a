# Keeps float sums from drifting, at a cost only to the rows that have many terms.
#
# A sum of n terms is within n roundings of the sum of their magnitudes. So a row's total takes at most GROUP terms, and
# is then moved into a float64 total of that row's own. With the merging of shards, a float32 sum sees at most 161
# roundings, or 1e-5, and a float64 sum of 10**9 terms 8 * 10**6 of them, or 1e-9.

from cython cimport floating
from libc.stdint cimport UINT32_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport FLOAT32, TILE, Call, Dtype, parallel_for, scratch
from kernels.scatter.combine cimport GROUP
from numerics.indices cimport SKIPPED, Indices, locate

cdef extern from *:
    """
    #define claim_if_zero(word, value) __sync_val_compare_and_swap(word, 0, value)
    #define take_next(counter) __sync_fetch_and_add(counter, 1)
    #define read_shared(word) __atomic_load_n(word, __ATOMIC_RELAXED)
    """
    size_t claim_if_zero(size_t* word, size_t value) noexcept nogil  # Returns what the word was.
    int64_t take_next(int64_t* counter) noexcept nogil
    size_t read_shared(const size_t* word) noexcept nogil

cdef enum:
    TERMS_PER_BUCKET = 48  # On average, at most. Chance then seldom fills a group.
    MOST_BUCKET_BITS = 22
    SPARE_BUCKETS = 64  # For skipped items, and to keep the threads' counts apart.
    BUCKET_GRAIN = 16 * TILE

cdef struct Buckets:
    const Indices* indices
    uint32_t* counts
    int bits

cdef struct Entry:
    size_t address  # Of a row's short total, or 0.
    int64_t slot  # Of its long one.

# A hash table. Threads add rows to it at once, but only one of them works on any row.
cdef struct LongRows:
    Entry* entries
    int entry_bits
    double* sums
    int64_t width  # Cells in a row.
    Dtype cell
    int64_t capacity
    int64_t count


cdef inline int bits_for(int64_t size) noexcept nogil:
    cdef int bits = 1
    while <int64_t>1 << bits < size:
        bits += 1
    return bits


cdef inline void count_in_buckets(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Buckets* buckets = <Buckets*>context
    cdef int64_t[TILE] rows
    cdef int64_t i, count, bits = buckets.bits, size = 1 << bits
    cdef uint32_t* counts = buckets.counts + worker * (size + SPARE_BUCKETS)
    while start < stop:
        count = min(stop - start, <int64_t>TILE)
        locate(buckets.indices, start, count, rows)
        for i in range(count):
            rows[i] = size if rows[i] == SKIPPED else (rows[i] ^ rows[i] >> bits) & size - 1
        for i in range(count):
            counts[rows[i]] += 1
        start += count


cdef inline bint may_have_long_rows(const Indices* indices, int64_t row_count) noexcept nogil:
    """Counts the terms in buckets of rows, so the work is in proportion to the terms, however many rows there are."""
    cdef Call* call = indices.call
    cdef int bits = bits_for(min(row_count, indices.count // TERMS_PER_BUCKET))
    cdef int64_t i, table, tables = call.workers if indices.count > BUCKET_GRAIN else 1
    cdef uint32_t most = 0
    if bits > MOST_BUCKET_BITS or indices.count > UINT32_MAX:
        return True
    cdef int64_t size = (1 << bits) + SPARE_BUCKETS
    cdef uint32_t* counts = <uint32_t*>scratch(call, tables * size, sizeof(uint32_t))
    if counts == NULL:
        return False
    cdef Buckets buckets = Buckets(indices, counts, bits)
    memset(counts, 0, tables * size * sizeof(uint32_t))
    parallel_for(call, count_in_buckets, &buckets, indices.count, BUCKET_GRAIN)
    for table in range(1, tables):
        for i in range(1 << bits):
            counts[i] += counts[table * size + i]
    for i in range(1 << bits):
        most = max(most, counts[i])
    return most > GROUP


cdef inline bint make_long_rows(
    LongRows* table, Call* call, int64_t capacity, int64_t width, Dtype cell
) noexcept nogil:
    cdef int bits = bits_for(2 * capacity)
    cdef Entry* entries = <Entry*>scratch(call, <int64_t>1 << bits, sizeof(Entry))
    cdef double* sums = <double*>scratch(call, capacity, width * sizeof(double))
    if entries == NULL or sums == NULL:
        return False
    table[0] = LongRows(entries, bits, sums, width, cell, capacity, 0)
    memset(entries, 0, sizeof(Entry) << bits)
    return True


cdef inline double* long_total(LongRows* table, size_t address) noexcept nogil:
    """Finds or starts it. There is room for all, unless another thread changes the indices during the call."""
    cdef uint64_t place = address * 0x9E3779B97F4A7C15ULL >> 64 - table.entry_bits
    cdef int64_t column, slot = -1
    cdef size_t found = read_shared(&table.entries[place].address)
    while found != address:
        if found == 0:
            slot = take_next(&table.count) if slot < 0 else slot
            if slot >= table.capacity:
                return NULL
            if claim_if_zero(&table.entries[place].address, address) == 0:
                table.entries[place].slot = slot
                for column in range(table.width):
                    table.sums[slot * table.width + column] = -0.0
                break
        place = (place + 1) & (1ULL << table.entry_bits) - 1
        found = read_shared(&table.entries[place].address)
    return table.sums + table.entries[place].slot * table.width


cdef inline void move_cells(floating* totals, double* sums, int64_t width) noexcept nogil:
    cdef int64_t column
    for column in range(width):
        sums[column] += totals[column]
        totals[column] = -0.0  # Unlike 0.0, this changes nothing that is added to it.


cdef inline void close_group(LongRows* table, char* totals) noexcept nogil:
    """Moves a row's short total into its long one."""
    cdef double* sums = long_total(table, <size_t>totals)
    if sums != NULL and table.cell == FLOAT32:
        move_cells(<float*>totals, sums, table.width)
    elif sums != NULL:
        move_cells(<double*>totals, sums, table.width)


cdef inline void restore_cells(floating* totals, const double* sums, int64_t width) noexcept nogil:
    cdef int64_t column
    for column in range(width):
        totals[column] = <floating>(sums[column] + totals[column])


cdef inline void restore_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const LongRows* table = <LongRows*>context
    cdef Entry entry
    for entry in table.entries[start:stop]:
        if entry.address != 0 and table.cell == FLOAT32:
            restore_cells(<float*>entry.address, table.sums + entry.slot * table.width, table.width)
        elif entry.address != 0:
            restore_cells(<double*>entry.address, table.sums + entry.slot * table.width, table.width)


cdef inline void restore_long_rows(LongRows* table, Call* call) noexcept nogil:
    """Adds each long total back into its short one."""
    if table.count > 0:
        parallel_for(call, restore_task, table, <int64_t>1 << table.entry_bits, 8 * TILE)
