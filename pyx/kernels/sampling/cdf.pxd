# The definition of a draw, which is TensorFlow's: with `cdf` the left-to-right float64 sum of the weights and `u` the
# next uniform, it is the first class whose cdf exceeds u * cdf[-1]. Every other path gives these same classes.
#
# Many draws are searched for with a guide table (Chen and Asau, 1974), and a few by bisection.

from cython cimport floating
from libc.math cimport INFINITY, fabs
from libc.stdint cimport INT32_MAX, INT32_MIN, int32_t, int64_t, uint32_t
from libc.string cimport memset

from abi.kernel cimport FLOAT64, INT64, TILE, VECTOR_BYTES, Tensor
from kernels.sampling.job cimport DRAW_COST, GRAIN, Row, run_stage, store_row
from kernels.sampling.logits cimport check_peak, exact_weights, read_classes, weigh_values
from numerics.exponential cimport bits_of_double, double_from
from numerics.indices cimport prefetch
from numerics.packing cimport count_bits, mark_at_least, mark_vector, pack
from numerics.philox cimport fill_words, uniform_at

cdef extern from *:
    # Steps of the cdf that a guided search compares at once. As many infinities follow the last.
    const int STRIDE "(VECTOR_BYTES > 32 ? 8 : 4)"

cdef enum:
    DRAW_BATCH = 512  # Searched for together, so that their cache misses overlap.
    CLASSES_PER_DRAW = 8  # Beyond this, building a guide table costs more than it saves.
    CACHED_CLASSES = 1 << 16  # Beyond this, the cdf and its guide outgrow the L2 cache.
    CDF_CHUNK = 32  # Classes that are weighed, and then added up, at a time.
    FEWEST_GUIDED = 32  # Fewer draws never pay for a guide table.
    MOST_SHORT_BUCKETS = 8192  # The most that a short row's guide takes; it then fills the L1 cache.


cdef inline int64_t bucket_count(int64_t classes, int64_t samples) noexcept nogil:
    """The size of the guide table, or 0 to bisect instead."""
    if samples < max(FEWEST_GUIDED, classes // CLASSES_PER_DRAW) or classes >= INT32_MAX:
        return 0
    return max(classes, min(samples // 8, MOST_SHORT_BUCKETS))


cdef inline void exact_weights_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    while start < stop:
        exact_weights(row, start, min(TILE, stop - start), row.weights + start)
        start += TILE


cdef inline double accumulate(double* weights, int64_t count, double total) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        total += fabs(weights[i])  # Still sorted if another thread changed the input after it was checked.
        weights[i] = total
    return total


cdef inline double weigh_and_accumulate(
    const Row* row, const floating* values, int64_t count, double* cdf, double total
) noexcept nogil:
    """In short chunks, so that the CPU works on the next weights while each addition waits for the last."""
    for _ in range(count // CDF_CHUNK):
        weigh_values(row, values, CDF_CHUNK, cdf)
        total = accumulate(cdf, CDF_CHUNK, total)
        values, cdf = values + CDF_CHUNK, cdf + CDF_CHUNK
    weigh_values(row, values, count % CDF_CHUNK, cdf)
    return accumulate(cdf, count % CDF_CHUNK, total)


cdef inline double build_cdf(Row* row) noexcept nogil:
    cdef double tile[TILE]
    cdef const char* values
    cdef double total = 0
    cdef int64_t count, first = 0
    if row.job.shares_rows:
        run_stage(row, exact_weights_task, row.classes, GRAIN)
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


cdef inline void build_guide(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Sets guide[b] to the first class whose cdf is in bucket b or later, where that is one of these classes.

    The sign bit says that the whole bucket is that class's, so that its draws need no look at the cdf.
    """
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
    for i in range(first, last):
        guide[i] |= INT32_MIN if guide[i + 1] == guide[i] else 0


cdef inline int steps_passed(const double* cdf, double target) noexcept nogil:
    cdef int i, passed = 0
    if VECTOR_BYTES > 16:
        return STRIDE - count_bits(mark_vector(cdf, double_from(bits_of_double(target) + 1)))  # The next float up.
    for i in range(STRIDE):
        passed += cdf[i] <= target
    return passed


cdef inline void search_guided(const Row* row, const double* targets, int64_t count, int64_t* found) noexcept nogil:
    """Buckets are equally likely, so at any skew a draw walks classes / buckets steps on average."""
    cdef const double* cdf = row.weights
    cdef const int32_t* guide = row.guide
    cdef double scale = row.buckets_per_weight
    cdef int32_t[DRAW_BATCH] entries, pending, passed
    cdef int32_t place
    cdef int64_t i, draw, left = 0
    for i in range(count):
        entries[i] = <int32_t>(targets[i] * scale)
    for place in range(<int32_t>count):
        pending[place] = place
    for i in range(count if row.classes > CACHED_CLASSES else 0):
        prefetch(guide + entries[i])
    for i in range(count):
        entries[i] = guide[entries[i]]
    for i in range(count):
        found[i] = <uint32_t>entries[i] & INT32_MAX
    for i in range(0, count, 64):
        left += pack(mark_at_least[int32_t](entries + i, count - i, 0), pending + i, count - i, pending + left)
    for i in range(left if row.classes > CACHED_CLASSES else 0):
        prefetch(cdf + found[pending[i]])
        prefetch(cdf + found[pending[i]] + STRIDE - 1)
    while left > 0:
        count, left = left, 0
        for i in range(count):
            passed[i] = steps_passed(cdf + found[pending[i]], targets[pending[i]])
        for i in range(count):
            draw = pending[left] = pending[i]
            found[draw] += passed[i]
            left += passed[i] == STRIDE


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


cdef inline void search_cdf(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef double targets[DRAW_BATCH]
    cdef int64_t buffer[DRAW_BATCH]
    cdef double total = row.weights[row.classes - 1]
    cdef const Tensor* y = row.job.call.outputs[0]
    cdef bint is_direct = y.dtype == INT64 and row.class_ids == NULL and not row.job.is_transposed
    cdef int64_t* found = buffer
    cdef int64_t i, count
    while start < stop:
        count = min(DRAW_BATCH, stop - start)
        fill_words(&row.stream, 2 * (row.first_uniform + start), 2 * count, <uint32_t*>targets)
        for i in range(count):
            targets[i] = uniform_at(<uint32_t*>targets, i) * total
        if is_direct:
            found = <int64_t*>y.data + row.index * row.job.samples + start
        if row.buckets_per_weight > 0:
            search_guided(row, targets, count, found)
        else:
            bisect(row.weights, row.classes, targets, count, found)
        if not is_direct:
            store_row(row, start, found, count)
        start += count


cdef inline void draw_from_cdf(Row* row) noexcept nogil:
    cdef double total = build_cdf(row)
    cdef int i
    if not 2.0 ** -600 < total < INFINITY:  # Only if the input changed under us. The searches rely on this.
        check_peak(row.job, row.index, INFINITY)
        return
    row.buckets_per_weight = bucket_count(row.classes, row.job.samples) / total
    if row.buckets_per_weight > 0:
        for i in range(STRIDE):
            row.weights[row.classes + i] = INFINITY
        run_stage(row, build_guide, row.classes, GRAIN)
    run_stage(row, search_cdf, row.job.samples, GRAIN // DRAW_COST)
