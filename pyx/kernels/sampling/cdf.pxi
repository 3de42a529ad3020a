# The definition of a draw, which is TensorFlow's: with `cdf` the left-to-right float64 sum of the weights and `u` the
# next uniform, it is the first class whose cdf exceeds u * cdf[-1]. Every other path gives these same classes.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memset

from numerics.indices cimport prefetch
from abi.kernel cimport FLOAT64, TILE
from numerics.philox cimport fill_uniform_doubles

cdef enum:
    DRAWS = 512  # Searched for together, so that their cache misses overlap.
    CLASSES_PER_DRAW = 8  # Beyond this, building a guide table costs more than it saves.
    CACHED_CLASSES = 1 << 16  # Beyond this, the cdf and its guide outgrow the L2 cache.
    TURN = 32
    FEWEST_GUIDED = 32
    AMPLE_BUCKETS = 8192  # The most that a short row's guide takes; it then fills the L1 cache.


cdef inline int64_t bucket_count(int64_t classes, int64_t samples) noexcept nogil:
    """The size of the guide table, or 0 to bisect instead."""
    if samples < max(FEWEST_GUIDED, classes // CLASSES_PER_DRAW) or classes >= INT32_MAX:
        return 0
    return max(classes, min(samples // 8, AMPLE_BUCKETS))


cdef void weigh_all(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    while start < stop:
        weigh(row, start, min(TILE, stop - start), row.weights + start)
        start += TILE


cdef inline double accumulate(double* weights, int64_t count, double total) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        total += fabs(weights[i])  # Still sorted if another thread changed the input after it was checked.
        weights[i] = total
    return total


cdef inline double weigh_and_accumulate(
    const Row* row, const real* values, int64_t count, double* cdf, double total
) noexcept nogil:
    """In short turns, so that the CPU works on the next weights while each addition waits for the last."""
    for _ in range(count // TURN):
        weigh_values(row, values, TURN, cdf)
        total = accumulate(cdf, TURN, total)
        values, cdf = values + TURN, cdf + TURN
    weigh_values(row, values, count % TURN, cdf)
    return accumulate(cdf, count % TURN, total)


cdef double build_cdf(Row* row) noexcept nogil:
    cdef double tile[TILE]
    cdef const char* values
    cdef double total = 0
    cdef int64_t count, first = 0
    if row.job.shares_rows:
        across(row, weigh_all, row.classes, GRAIN)
        return accumulate(row.weights, row.classes, 0)
    while first < row.classes:
        count = min(TILE, row.classes - first)
        values = read_classes(row, first, count, tile)
        if row.logits.dtype == FLOAT64:
            total = weigh_and_accumulate(row, <const double*>values, count, row.weights + first, total)
        else:
            total = weigh_and_accumulate(row, <const float*>values, count, row.weights + first, total)
        first += count
    return total


cdef void build_guide(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Sets guide[b] to the first class whose cdf is in bucket b or later, where that is one of these classes."""
    cdef Row* row = <Row*>context
    cdef const double* cdf = row.weights
    cdef int32_t* guide = row.guide
    cdef double scale = row.buckets_per_weight
    cdef int64_t first = <int64_t>(cdf[start - 1] * scale) + 1 if start > 0 else 0
    cdef int64_t last = <int64_t>(cdf[stop - 1] * scale), i
    cdef int32_t latest = start
    while stop > start and <int64_t>(cdf[stop - 1] * scale) == last:
        stop -= 1
    # Marks and a running maximum, since a loop over each class's buckets would mispredict for most classes.
    memset(guide + first, 0, (last + 1 - first) * sizeof(int32_t))
    for i in range(start, stop):
        guide[<int64_t>(cdf[i] * scale) + 1] = i + 1
    for i in range(first, last + 1):
        latest = max(latest, guide[i])
        guide[i] = latest


cdef inline void search_guided(const Row* row, const double* targets, int64_t count, int64_t* found) noexcept nogil:
    """Buckets are equally likely, so at any skew a draw walks classes / buckets steps on average."""
    cdef const double* cdf = row.weights
    cdef const int32_t* guide = row.guide
    cdef double scale = row.buckets_per_weight
    cdef int32_t pending[DRAWS]
    cdef int64_t i, draw, left = 0
    for i in range(count):
        pending[i] = <int32_t>(targets[i] * scale)
    if row.classes <= CACHED_CLASSES:
        for i in range(count):
            found[i] = guide[pending[i]]
    else:
        for i in range(count):
            prefetch(guide + pending[i])
        for i in range(count):
            found[i] = guide[pending[i]]
            prefetch(cdf + found[i])
    for i in range(count):
        pending[left] = i
        left += cdf[found[i]] <= targets[i]
    while left > 0:
        count, left = left, 0
        for i in range(count):
            draw = pending[left] = pending[i]
            found[draw] += 1
            left += cdf[found[draw]] <= targets[draw]


cdef inline void bisect(
    const double* cdf, int64_t span, const double* targets, int64_t count, int64_t* found
) noexcept nogil:
    cdef int64_t i, half
    memset(found, 0, count * sizeof(int64_t))
    while span > 1:
        half = span // 2
        for i in range(count):
            found[i] += half * (cdf[found[i] + half - 1] <= targets[i])
        span -= half


cdef void search_cdf(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef double targets[DRAWS]
    cdef int64_t found[DRAWS]
    cdef double total = row.weights[row.classes - 1]
    cdef int64_t i, count
    while start < stop:
        count = min(DRAWS, stop - start)
        fill_uniform_doubles(&row.stream, row.first_uniform + start, count, targets)
        for i in range(count):
            targets[i] *= total
        if row.buckets_per_weight > 0:
            search_guided(row, targets, count, found)
        else:
            bisect(row.weights, row.classes, targets, count, found)
        store_row(row, start, found, count)
        start += count


cdef void draw_from_cdf(Row* row) noexcept nogil:
    cdef double total = build_cdf(row)
    if not 2.0 ** -600 < total < INFINITY:  # Only if the input changed under us. The searches rely on this.
        accepts_peak(row.job, row.index, INFINITY)
        return
    row.buckets_per_weight = bucket_count(row.classes, row.job.samples) / total
    if row.buckets_per_weight > 0:
        across(row, build_guide, row.classes, GRAIN)
    across(row, search_cdf, row.job.samples, GRAIN // DRAW_COST)
