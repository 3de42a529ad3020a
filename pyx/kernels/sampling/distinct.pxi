# SampleWithoutReplacement: the classes whose logits are highest once Gumbel noise is added (Yellott, 1977).

from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int64_t

from numerics.axes cimport ceil_divide
from numerics.exponential cimport log64, log64_normal
from abi.kernel cimport FLOAT64, TILE, Tensor, fail_with
from numerics.philox cimport fill_uniform_doubles
from numerics.selection cimport Selection

cdef enum:
    KEY_COST = 4  # A class's noise takes about as long as weighing this many.

cdef double HUGE_LOGIT = 2.0 ** 36


cdef inline double with_room_for_noise(double logit) noexcept nogil:
    """Shrinks a huge logit, such as a mask of -1e38, to where adding noise still changes it. Keeps the order."""
    if fabs(logit) <= HUGE_LOGIT:
        return logit
    return copysign(HUGE_LOGIT * (1 + log64(fabs(logit) / HUGE_LOGIT)), logit)


cdef inline void add_logits(const Row* row, const real* values, int64_t count, double* keys) noexcept nogil:
    cdef int64_t i, huge = 0
    if row.job.normalized:
        for i in range(count):
            keys[i] += log64(values[i])
        return
    for i in range(count):
        huge += (fabs(values[i]) > HUGE_LOGIT) & (fabs(values[i]) < INFINITY)
    if huge:
        for i in range(count):
            keys[i] += with_room_for_noise(values[i])
    else:
        for i in range(count):
            keys[i] += values[i]


cdef void fill_noise(const Row* row, int64_t first, int64_t count, double* noise) noexcept nogil:
    """Writes whole vectors, so up to seven more than `count`."""
    cdef int64_t i
    count = aligned(count * sizeof(double)) // sizeof(double)
    fill_uniform_doubles(&row.stream, row.first_uniform + first, count, noise)
    for i in range(count):
        noise[i] = -log64_normal(noise[i] + 2.0 ** -53)  # Half a step keeps the uniform from 0.
    for i in range(count):
        noise[i] = -log64_normal(noise[i])


cdef void noise_to_keys(Row* row, int64_t first, int64_t count) noexcept nogil:
    """For one tile of the row's `weights`."""
    cdef double tile[TILE]
    cdef const char* values = read_classes(row, first, count, tile)
    row.tile_sums[first // TILE] = peak_of(row, values, count)
    if row.logits.dtype == FLOAT64:
        add_logits(row, <const double*>values, count, row.weights + first)
    else:
        add_logits(row, <const float*>values, count, row.weights + first)


cdef void fill_keys(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    while start < stop:
        fill_noise(row, start, min(TILE, stop - start), row.weights + start)
        noise_to_keys(row, start, min(TILE, stop - start))
        start += TILE


cdef inline Selection distinct_plan(const Job* job) noexcept nogil:
    return plan_ranking(job.classes, max(job.samples, 1))


cdef void draw_distinct(Row* row, const Selection* plan, int64_t* keys, int64_t* classes) noexcept nogil:
    cdef Tensor noisy = tensor_of(row.weights)
    cdef int64_t i, possible = row.job.samples
    if not settle_peak(row):
        return
    select_row(plan, &noisy, keys, classes, True)
    while possible > 0 and row.weights[classes[possible - 1]] == -INFINITY:
        possible -= 1
    if possible < row.job.samples:
        fail_with(row.job.call, "too_few_classes", 0, row.index, 1, possible)
    for i in range(ceil_divide(possible, TILE)):
        store_row(row, i * TILE, classes + i * TILE, min(TILE, possible - i * TILE))


cdef void draw_distinct_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Selection plan = distinct_plan(job)
    cdef int64_t* keys = <int64_t*>workspace_of(job, start, worker)
    # Short rows that follow one another in the stream make their noise together.
    cdef int64_t index, place, together = TILE // job.classes if job.row_seeds == NULL else 1
    cdef double noise[TILE]
    cdef Row row
    for index in range(start, stop):
        start_row(&row, job, index)
        row.first_uniform = (job.call.first_row + index) * job.classes if job.row_seeds == NULL else 0
        furnish(&row, <char*>(keys + 2 * plan.capacity))
        if together > 1:
            place = (index - start) % together
            if place == 0:
                fill_noise(&row, 0, min(together, stop - index) * job.classes, noise)
            row.weights = noise + place * job.classes
            noise_to_keys(&row, 0, job.classes)
        else:
            across(&row, fill_keys, job.classes, GRAIN // KEY_COST)
        draw_distinct(&row, &plan, keys, keys + plan.capacity)
