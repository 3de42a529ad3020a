# SampleWithoutReplacement: the classes whose logits are highest once Gumbel noise is added (Yellott, 1977).
#
# A class's score is its logit plus its noise. Adding to a huge logit rounds noise away, but rounding keeps the order
# and can only make ties. Those are broken by what was rounded away, so the order is that of the exact sums.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from abi.kernel cimport FLOAT64, TILE, Tensor, fail_with
from kernels.sampling.job cimport GRAIN, Job, Row, aligned, run_stage, start_row, store_row, tensor_of, workspace_of
from kernels.sampling.logits cimport merge_tile_peaks, peak_of, read_classes
from kernels.sampling.strategy cimport lay_out_row
from numerics.axes cimport ceil_divide
from numerics.exponential cimport bits_of_double, log64, log64_normal
from numerics.inlining cimport never_inline
from numerics.ordering cimport BY_VALUE, float_key
from numerics.philox cimport fill_uniform_doubles
from numerics.selection cimport FEW_KEYS, Selection, plan_selection, select_highest, sort_highest_first
from numerics.widening cimport widen

cdef enum:
    NOISE_COST = 4  # A class's noise takes about as long as weighing this many.
    HUGE_SCORE = 1 << 16  # Below this, rounding ties two scores less than once in 10**11 times.
    NOISE_BOUND = 64  # No noise, and so no rounding error of a score, is as large.


cdef inline void add_logits(const Row* row, const floating* values, int64_t count, double* noise) noexcept nogil:
    cdef int64_t i
    if row.job.normalized:
        for i in range(count):
            noise[i] += log64(values[i])
    else:
        for i in range(count):
            noise[i] += values[i]


cdef inline void fill_noise(const Row* row, int64_t first, int64_t count, double* noise) noexcept nogil:
    """Writes whole vectors, so up to seven more than `count`."""
    never_inline()
    cdef int64_t i
    count = aligned(count * sizeof(double)) // sizeof(double)
    fill_uniform_doubles(&row.stream, row.first_uniform + first, count, noise)
    for i in range(count):
        noise[i] = -log64_normal(noise[i] + 2.0 ** -53)  # Half a step keeps the uniform from 0.
    for i in range(count):
        noise[i] = -log64_normal(noise[i])


cdef inline void noise_to_scores(Row* row, int64_t first, int64_t count) noexcept nogil:
    """Adds the logits to one tile of the row's `weights`, which hold its noise."""
    never_inline()
    cdef double tile[TILE]
    cdef const char* values = read_classes(row, first, count, tile)
    row.tile_sums[first // TILE] = peak_of(row, values, count)
    if row.logits.dtype == FLOAT64:
        add_logits(row, <const double*>values, count, row.weights + first)
    else:
        add_logits(row, <const float*>values, count, row.weights + first)


cdef inline void fill_scores(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    while start < stop:
        fill_noise(row, start, min(TILE, stop - start), row.weights + start)
        noise_to_scores(row, start, min(TILE, stop - start))
        start += TILE


cdef inline Selection distinct_plan(const Job* job) noexcept nogil:
    """A short row is quicker to sort whole than to select from."""
    return plan_selection(job.classes, job.classes if job.classes <= FEW_KEYS // 2 else max(job.samples, 1))


cdef inline void rank_scores(
    const Selection* plan, const double* scores, int64_t* keys, int64_t* classes
) noexcept nogil:
    """Puts the classes of the highest scores first, in descending order."""
    never_inline()
    cdef Tensor source = tensor_of(scores)
    cdef int64_t i
    if plan.k < plan.length:
        select_highest(plan, &source, 0, keys, classes)
    else:
        for i in range(plan.length):
            keys[i], classes[i] = float_key(<int64_t>bits_of_double(scores[i]), BY_VALUE), i
    sort_highest_first(keys, classes, plan.k)


cdef inline int64_t ranking_bytes(const Job* job) noexcept nogil:
    """The selection's keys and classes, and then `break_ties`' array."""
    return aligned((2 * distinct_plan(job).capacity + job.classes) * sizeof(int64_t))


cdef inline bint has_ties(const Row* row, const int64_t* keys, const int64_t* classes) noexcept nogil:
    """Among the chosen classes, or between the last of them and any other."""
    cdef double last = row.weights[classes[row.job.samples - 1]]
    cdef int64_t i, ties = -1
    if max(row.weights[classes[0]], -last) < HUGE_SCORE:
        return False
    for i in range(1, row.job.samples):
        ties += keys[i] == keys[i - 1]
    for i in range(row.classes):
        ties += row.weights[i] == last
    return ties > 0


cdef inline void break_ties(const Row* row, const Selection* plan, int64_t* keys, int64_t* classes) noexcept nogil:
    """Ranks the classes that reach the last chosen score by their rounding errors, and then stably by score."""
    cdef double[TILE] noise, tile
    cdef double* errors = <double*>(classes + plan.capacity)
    cdef double logit, score, error, last = row.weights[classes[row.job.samples - 1]]
    cdef const char* logits
    cdef int64_t i, count, first = 0
    while first < row.classes:
        count = min(TILE, row.classes - first)
        fill_noise(row, first, count, noise)
        logits = read_classes(row, first, count, tile)
        if row.logits.dtype != FLOAT64:
            widen(<const float*>logits, count, errors + first)
            logits = <const char*>(errors + first)
        for i in range(count):
            logit, score = (<const double*>logits)[i], row.weights[first + i]
            error = noise[i] - (score - logit)  # Exact where the logit is the larger term, as in any tie.
            errors[first + i] = error + 2 * NOISE_BOUND if score > last else error if score == last else -INFINITY
        first += count
    rank_scores(plan, errors, keys, classes)
    for i in range(row.job.samples):
        keys[i] = float_key(<int64_t>bits_of_double(row.weights[classes[i]]), BY_VALUE)
    sort_highest_first(keys, classes, row.job.samples)


cdef inline void draw_distinct(Row* row, const Selection* plan, int64_t* keys, int64_t* classes) noexcept nogil:
    cdef int64_t i, possible = row.job.samples
    if not merge_tile_peaks(row):
        return
    rank_scores(plan, row.weights, keys, classes)
    while possible > 0 and row.weights[classes[possible - 1]] == -INFINITY:
        possible -= 1
    if possible < row.job.samples:
        fail_with(row.job.call, "too_few_classes", 0, row.index, row.logits.rank - 1, possible)
    elif possible > 0 and has_ties(row, keys, classes):
        break_ties(row, plan, keys, classes)
    for i in range(ceil_divide(possible, TILE)):
        store_row(row, i * TILE, classes + i * TILE, min(TILE, possible - i * TILE))


cdef inline void draw_distinct_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Selection plan = distinct_plan(job)
    cdef int64_t* keys = <int64_t*>workspace_of(job, start, worker)
    # Short rows that follow one another in the stream make their noise together.
    cdef int64_t index, place, together = TILE // job.classes if job.row_seeds == NULL else 1
    cdef int64_t ranking_size = ranking_bytes(job)
    cdef double noise[TILE]
    cdef Row row
    for index in range(start, stop):
        start_row(&row, job, index)
        row.first_uniform = (job.call.first_row + index) * job.classes if job.row_seeds == NULL else 0
        lay_out_row(&row, <char*>keys + ranking_size)
        if together > 1:
            place = (index - start) % together
            if place == 0:
                fill_noise(&row, 0, min(together, stop - index) * job.classes, noise)
            row.weights = noise + place * job.classes
            noise_to_scores(&row, 0, job.classes)
        else:
            run_stage(&row, fill_scores, job.classes, GRAIN // NOISE_COST)
        draw_distinct(&row, &plan, keys, keys + plan.capacity)
