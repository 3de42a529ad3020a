# UpperBound, and LowerBound, which is the upper bound of the next lower value.
#
# Bisection probes the entries that std::upper_bound does, so a row that is not sorted gives TensorFlow's answer too.
# When there are many queries, each row is checked, and a sorted one is searched in a faster way.

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy, memset

from numerics.axes cimport ceil_divide
from numerics.indices cimport prefetch
from abi.kernel cimport FLOAT32, FLOAT64, INT32, INT64, TILE, Call, Dtype, Tensor, kernel, parallel_for, scratch
from numerics.ordering cimport BY_VALUE, float_bits, float_key, highest_key, infinity_bits, ordinal, read_keys
from numerics.widening cimport is_float, needs_64_bits, read_as, wide, write_as

cdef enum:
    GRAIN = 8192  # The fewest queries worth a thread.
    ABREAST = 256  # Queries go through each step together, so that their cache misses overlap.
    SHORT_ROW = 64  # Up to here, comparing a query with every entry is fastest.
    WINDOW = 16  # Nearly every answer is within this many entries of its bucket's start.
    SPACING = 4  # A guide has a bucket for this many entries.
    ENTRIES_PER_QUERY = 64  # With more, checking a row and building its guide costs more than it saves.

cdef enum Step:
    CONVERT
    PREPARE
    ANSWER

cdef enum Method:
    BISECT
    COUNT
    GUIDED

# Splits the range of a row's values evenly into buckets.
cdef struct Guide:
    Method method
    double low
    double scale

cdef struct Search:
    Call* call
    bint is_lower
    Step step
    char* entries  # In the working type.
    int64_t length
    int64_t queries  # In each row.
    int64_t buckets
    Guide* guides  # NULL if the queries are few.
    int32_t* starts  # For each row and bucket, and one more: the entries known to lie in earlier buckets.


cdef inline const wide* load(const Tensor* source, int64_t start, int64_t count, wide* tile) noexcept nogil:
    if wide is int64_t:
        read_keys(source, start, count, BY_VALUE, tile)  # Puts uint64 in order.
        return tile
    else:
        return read_as(source, start, count, tile)


cdef inline int32_t bucket_of(double value, Guide guide, int64_t buckets) noexcept nogil:
    """Never falls as the value rises. NaN, which goes after every entry, gets the last bucket."""
    cdef double place = (value - guide.low) * guide.scale, last = buckets - 1
    place = place if place < last else last
    return <int32_t>(place if place > 0 else 0)


cdef void prepare_row(const Search* job, int64_t row, const wide* entries) noexcept nogil:
    cdef Guide guide = Guide(BISECT, entries[0], job.buckets / (<double>entries[job.length - 1] - entries[0]))
    cdef int32_t* starts = job.starts + row * (job.buckets + 1)
    cdef int32_t highest = 0, unsorted = entries[0] != entries[0]
    cdef int32_t[TILE] buckets
    cdef int64_t i, first = 0, count
    for i in range(1, job.length):
        unsorted |= not entries[i - 1] <= entries[i]
    if not unsorted and job.length <= SHORT_ROW:
        guide.method = COUNT
    elif not unsorted and 0 < guide.scale < INFINITY:
        guide.method = GUIDED
        memset(starts, 0, (job.buckets + 1) * sizeof(int32_t))
        while first < job.buckets:
            count = min(job.buckets - first, <int64_t>TILE)
            for i in range(count):
                buckets[i] = bucket_of(entries[(first + i) * SPACING], guide, job.buckets)
            for i in range(count):
                starts[buckets[i] + 1] = (first + i) * SPACING + 1
            first += count
        for i in range(job.buckets):
            highest = max(highest, starts[i])
            starts[i] = highest
        starts[job.buckets] = job.length
    job.guides[row] = guide


cdef inline void halve(const wide* entries, int64_t last, wide query, int64_t* low, int64_t* high) noexcept nogil:
    """One step of bisection, with masks for branches. It leaves an empty range as it is."""
    cdef int64_t middle = (low[0] + high[0]) >> 1
    cdef int64_t left = -<int64_t>(not entries[min(middle, last)] <= query)
    if wide is float or wide is double:
        left &= -<int64_t>(query == query)  # NaN ranks highest.
    high[0] += (middle - high[0]) & left
    low[0] += (min(middle + 1, high[0]) - low[0]) & ~left


cdef void bisect(
    const Search* job, const wide* entries, const wide* queries, int64_t count, int64_t* found
) noexcept nogil:
    """Each answer starts as the place of its row in `entries`."""
    cdef int64_t[ABREAST] lows, highs
    cdef int64_t i, longest = job.length, last = job.call.inputs[0].size - 1
    for i in range(count):
        lows[i], highs[i] = found[i], found[i] + job.length
    while longest:
        for i in range(count):
            halve(entries, last, queries[i], &lows[i], &highs[i])
        longest >>= 1
    for i in range(count):
        found[i] = lows[i] - found[i]


cdef void count_all(
    const Search* job, const wide* entries, const wide* queries, int64_t count, int64_t* found
) noexcept nogil:
    cdef int32_t[ABREAST] above
    cdef int64_t i, j
    memset(above, 0, count * sizeof(int32_t))
    for j in range(job.length):
        for i in range(count):
            above[i] += queries[i] < entries[j]
    for i in range(count):
        found[i] = job.length - above[i]


cdef inline int64_t count_in_window(const wide* entries, wide query) noexcept nogil:
    """Bisects without branches, so that the processor overlaps many queries."""
    cdef int64_t passed = 0, step = WINDOW // 2
    while step:
        passed += step * (not query < entries[passed + step - 1])
        step //= 2
    return passed + (not query < entries[passed])


cdef void follow_guide(
    const Search* job, int64_t row, const wide* entries, const wide* queries, int64_t count, int64_t* found
) noexcept nogil:
    cdef const int32_t* starts = job.starts + row * (job.buckets + 1)
    cdef int32_t[ABREAST] buckets
    cdef Guide guide = job.guides[row]
    cdef int64_t i, passed, low, high, length = job.length, bucket_count = job.buckets
    cdef wide query
    for i in range(count):
        buckets[i] = bucket_of(queries[i], guide, bucket_count)
    for i in range(count):
        found[i] = min(<int64_t>starts[buckets[i]], length - WINDOW)
        prefetch(entries + found[i])
        prefetch(entries + found[i] + WINDOW - 1)
    for i in range(count):
        query, low = queries[i], found[i]
        passed = count_in_window(entries + low, query)
        low += passed
        if passed == WINDOW:
            high = min(<int64_t>starts[buckets[i] + 1] + SPACING, length)
            while low < high:
                halve(entries, length - 1, query, &low, &high)
        found[i] = low


cdef void step_down(const ordinal* bits, int64_t count, bint floats, ordinal* lower, bint* lowest) noexcept nogil:
    """The next value below each, which for NaN is inf. A value that has none is marked as `lowest`."""
    cdef ordinal key, infinity = infinity_bits(<ordinal>0), least = -infinity if floats else ~highest_key(<ordinal>0)
    cdef int64_t i
    for i in range(count):
        key = float_key(bits[i], BY_VALUE) if floats else bits[i]
        lowest[i] = key == least
        lower[i] = float_bits(<ordinal>min(key - 1, infinity), BY_VALUE) if floats else <ordinal>(key - 1)


cdef void answer(const Search* job, int64_t first, int64_t last, wide* tile) noexcept nogil:
    cdef const wide* entries = <const wide*>job.entries
    cdef int64_t[ABREAST] found
    cdef bint[ABREAST] lowest
    cdef bint floats = wide is float or wide is double
    cdef const wide* queries
    cdef int64_t i, row, count, left
    cdef Method method
    while first < last:
        row, left = first // job.queries, job.queries - first % job.queries
        count = min(last - first, <int64_t>ABREAST, left if job.guides != NULL else last)
        method = job.guides[row].method if job.guides != NULL else BISECT
        queries = load(job.call.inputs[1], first, count, tile)
        if job.is_lower:
            if sizeof(wide) == 4:
                step_down(<const int32_t*>queries, count, floats, <int32_t*>tile, lowest)
            else:
                step_down(<const int64_t*>queries, count, floats, <int64_t*>tile, lowest)
            queries = tile
        if method == GUIDED:
            follow_guide(job, row, entries + row * job.length, queries, count, found)
        elif method == COUNT:
            count_all(job, entries + row * job.length, queries, count, found)
        else:
            for i in range(count):
                found[i] = row * job.length
                row, left = row + (left == 1), job.queries if left == 1 else left - 1
            bisect(job, entries, queries, count, found)
        for i in range(count if job.is_lower else 0):
            found[i] = 0 if lowest[i] else found[i]
        write_as(job.call.outputs[0], first, count, &found[0])
        first += count


cdef void take_step(const Search* job, int64_t first, int64_t last, wide* tile) noexcept nogil:
    cdef wide* entries = <wide*>job.entries
    cdef int64_t count
    if job.step == ANSWER:
        answer(job, first, last, tile)
        return
    while first < last:
        if job.step == PREPARE:
            count = 1
            prepare_row(job, first, entries + first * job.length)
        else:
            count = min(last - first, <int64_t>TILE)
            memcpy(entries + first, load(job.call.inputs[0], first, count, tile), count * sizeof(wide))
        first += count


cdef void step_task(void* context, int64_t first, int64_t last, int worker) noexcept nogil:
    cdef const Search* job = <const Search*>context
    cdef Dtype dtype = job.call.inputs[0].dtype
    cdef int64_t[TILE] tile
    if dtype == FLOAT64:
        take_step(job, first, last, <double*>tile)
    elif is_float(dtype):
        take_step(job, first, last, <float*>tile)
    elif needs_64_bits(dtype):
        take_step(job, first, last, &tile[0])
    else:
        take_step(job, first, last, <int32_t*>tile)


cdef void search(Call* call, bint is_lower) noexcept nogil:
    cdef const Tensor* table = call.inputs[0]
    cdef const Tensor* values = call.inputs[1]
    cdef int64_t rows, length = table.shape[table.rank - 1], queries = values.shape[values.rank - 1]
    cdef Search job = Search(
        call, is_lower, CONVERT, table.data, length, queries, ceil_divide(length, SPACING), NULL, NULL
    )
    if values.size == 0:
        return
    if table.dtype not in (INT32, INT64, FLOAT32, FLOAT64) and length:
        job.entries = <char*>scratch(call, table.size, 8 if needs_64_bits(table.dtype) else 4)
        if job.entries == NULL:
            return
        parallel_for(call, step_task, &job, table.size, 8 * GRAIN)
    if queries >= WINDOW and 0 < length <= min(queries * ENTRIES_PER_QUERY, <int64_t>INT32_MAX):
        rows, job.step = values.size // queries, PREPARE
        job.guides = <Guide*>scratch(call, rows, sizeof(Guide) + (job.buckets + 1) * sizeof(int32_t))
        if job.guides == NULL:
            return
        job.starts = <int32_t*>(job.guides + rows)
        parallel_for(call, step_task, &job, rows, ceil_divide(8 * GRAIN, length))
    job.step = ANSWER
    parallel_for(call, step_task, &job, values.size, GRAIN)


cdef void run_lower_bound(Call* call) noexcept nogil:
    search(call, True)


cdef void run_upper_bound(Call* call) noexcept nogil:
    search(call, False)


KERNELS = {
    "LowerBound": kernel(run_lower_bound, ("values",)),
    "UpperBound": kernel(run_upper_bound, ("values",)),
}
