# A call's rows of logits: reading them, checking them, weighing their classes and storing their draws.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t

from numerics.axes cimport ceil_divide
from numerics.exponential cimport exp64_normal
from numerics.halves cimport is_half, read_widened, widen_halves
from numerics.items cimport copy_runs
from abi.kernel cimport FLOAT32, FLOAT64, TILE, Call, Stream, Task, Tensor, attr, fail, parallel_for, scratch
from numerics.ordering cimport BY_VALUE, highest_key, ordinal, read_keys
from numerics.philox cimport seeded
from numerics.selection cimport FEW_KEYS, Selection, plan_selection, select_highest, sort_highest_first
from numerics.widening cimport is_float, widen, write_as

cdef enum:
    GRAIN = 32 * TILE  # The fewest classes worth a thread, at about a cycle each.
    DRAW_COST = 4  # A draw takes about as long as this many classes.
    ROW_COST = 256  # Likewise, starting on a row.
    SMALL_WORKSPACE = 24 * TILE  # Bytes that go on the stack, as allocating them is a fifth of a Markov step.

cdef double LEAST_EXPONENT = -708  # Below it, exp is subnormal and a class weighs 0, as in TensorFlow.

ctypedef fused real:
    float
    double

cdef struct Job:
    Call* call
    Tensor* logits
    int64_t first_row  # The row that `logits` starts with.
    int64_t rows
    int64_t classes
    int64_t samples
    bint normalized
    bint is_transposed  # Logits are [classes, rows], and draws [samples, rows].
    const Tensor* row_seeds  # NULL when the rows follow one another in `stream`.
    Stream stream
    bint shares_rows  # The threads work together on one row at a time.
    char* workspaces
    int64_t workspace_bytes

cdef struct Row:
    const Job* job
    int64_t index
    int64_t classes
    const Tensor* logits
    int64_t start  # The first class's position in `logits`, and the distance to the next.
    int64_t stride
    const int64_t* labels  # What to store for each class, or NULL for its own number.
    Stream stream
    int64_t first_uniform
    double peak
    double* tile_sums
    double* tile_shifts
    double* weights  # Room for one for each class. In the end they may become the cdf.
    bint is_rough  # Which estimate they and the sums are.
    double* group_sums
    int32_t* guide
    double buckets_per_weight


cdef bint start_job(Job* job, Call* call, const Tensor* seeds) noexcept nogil:
    """Returns whether there is anything to do. Without seeds, the call is stateful."""
    job.call, job.logits, job.first_row, job.shares_rows = call, call.inputs[0], 0, False
    job.normalized = attr(call, "normalized", False)
    job.is_transposed = attr(call, "batch_axis", 0) % 2 != 0
    job.rows, job.classes = job.logits.shape[job.is_transposed], job.logits.shape[not job.is_transposed]
    job.samples = call.outputs[0].shape[not job.is_transposed]
    job.row_seeds = seeds if seeds != NULL and seeds.rank == 2 else NULL
    if job.row_seeds == NULL:
        job.stream = call.stream[0] if seeds == NULL else seeded(seeds, 0)
    # A fused input's rows may be too long for any workspace. Have that refused before a size can overflow.
    return job.rows > 0 and (job.classes < 1LL << 48 or scratch(call, job.classes, sizeof(double)) != NULL)


cdef inline void start_row(Row* row, const Job* job, int64_t index) noexcept nogil:
    row.job, row.index, row.classes, row.logits, row.labels = job, index, job.classes, job.logits, NULL
    row.start = index if job.is_transposed else (index - job.first_row) * job.classes
    row.stride = job.rows if job.is_transposed else 1
    row.stream = job.stream if job.row_seeds == NULL else seeded(job.row_seeds, index)
    row.first_uniform = (job.call.first_row + index) * job.samples if job.row_seeds == NULL else 0


cdef inline int64_t aligned(int64_t size) noexcept nogil:
    return ceil_divide(size, 64) * 64


cdef void run_rows(Job* job, Task task, int64_t workspace_bytes, int64_t rows_per_task) noexcept nogil:
    """Runs `task` over the rows, with a workspace for each thread that can take part."""
    rows_per_task = job.rows if job.shares_rows else rows_per_task
    cdef int64_t threads = 1 if job.rows <= rows_per_task else min(job.rows, job.call.workers)
    cdef char stack[SMALL_WORKSPACE + 64]
    job.workspace_bytes = aligned(workspace_bytes)
    if threads == 1 and job.workspace_bytes <= SMALL_WORKSPACE:
        job.workspaces = &stack[-<size_t>&stack[0] & 63]
    else:
        job.workspaces = <char*>scratch(job.call, threads, job.workspace_bytes)
    if job.workspaces != NULL:
        parallel_for(job.call, task, job, job.rows, rows_per_task)
    job.workspaces = NULL


cdef inline char* workspace_of(const Job* job, int64_t first_row, int worker) noexcept nogil:
    return job.workspaces + (first_row if job.rows < job.call.workers else worker) * job.workspace_bytes


cdef inline void across(Row* row, Task task, int64_t total, int64_t grain) noexcept nogil:
    """Runs one stage of a row's work: on every thread if they share the row."""
    if row.job.shares_rows:
        parallel_for(row.job.call, task, row, total, grain)
    else:
        task(row, 0, total, 0)


cdef inline Tensor tensor_of(const real* values) noexcept nogil:
    """Lets values in a workspace be read as an input is."""
    return Tensor(<char*>values, NULL, 0, 1, sizeof(real), FLOAT32 if real is float else FLOAT64, False, NULL, NULL)


cdef inline Selection plan_ranking(int64_t classes, int64_t k) noexcept nogil:
    """A short row is quicker to sort whole than to select from."""
    return plan_selection(classes, classes if classes <= FEW_KEYS // 2 else k)


cdef inline void select_row(
    const Selection* plan, const Tensor* source, ordinal* keys, int64_t* positions, bint sorts
) noexcept nogil:
    """Puts the highest values' positions first: in descending order if `sorts`, or if the plan takes them all."""
    cdef int64_t i
    if plan.k < plan.length:
        select_highest(plan, source, 0, keys, positions)
    else:
        read_keys(source, 0, plan.length, BY_VALUE, keys)
        for i in range(plan.length):
            positions[i] = i
    if sorts or plan.k == plan.length:
        sort_highest_first(keys, positions, plan.k)


cdef const char* read_classes(const Row* row, int64_t first, int64_t count, double* tile) noexcept nogil:
    """Points to at most TILE of a row's logits, as float64 if they are, and otherwise as float32."""
    cdef const Tensor* logits = row.logits
    cdef int64_t start = row.start + first * row.stride, size = logits.itemsize
    cdef uint16_t halves[TILE]
    if row.stride == 1:
        return read_widened(logits, start, count, <char*>tile)
    cdef char* gathered = <char*>halves if is_half(logits.dtype) else <char*>tile
    copy_runs(logits.data + start * size, row.stride * size, gathered, size, count, size)
    if is_half(logits.dtype):
        widen_halves(logits.dtype, halves, count, <float*>tile)
    return <char*>tile


cdef inline ordinal ordered(ordinal bits) noexcept nogil:
    """A float's bits as an integer that sorts like it, and back. Cheaper than a key, as NaNs go to either end."""
    return bits ^ (bits >> (8 * sizeof(ordinal) - 1)) & highest_key(bits)


cdef inline void find_extremes(const ordinal* values, int64_t count, ordinal* extremes) noexcept nogil:
    cdef ordinal least = ordered(values[0]), greatest = least, key
    cdef int64_t i
    for i in range(count):
        key = ordered(values[i])
        least, greatest = min(least, key), max(greatest, key)
    extremes[0], extremes[1] = ordered(least), ordered(greatest)


cdef inline (double, double) extremes_of(const real* values, int64_t count) noexcept nogil:
    cdef real extremes[2]
    if real is float:
        find_extremes(<const int32_t*>values, count, <int32_t*>extremes)
    else:
        find_extremes(<const int64_t*>values, count, <int64_t*>extremes)
    return extremes[0], extremes[1]


cdef inline double least_allowed(const Job* job) noexcept nogil:
    """The value of a class that cannot be drawn."""
    return 0 if job.normalized else -INFINITY


cdef double peak_of(const Row* row, const char* values, int64_t count) noexcept nogil:
    """The greatest of values from `read_classes`, or +inf if any is invalid."""
    cdef double least, greatest
    if row.logits.dtype == FLOAT64:
        least, greatest = extremes_of(<const double*>values, count)
    else:
        least, greatest = extremes_of(<const float*>values, count)
    return greatest if least >= least_allowed(row.job) and greatest < INFINITY else INFINITY


cdef void find_tile_peaks(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Row* row = <Row*>context
    cdef double tile[TILE]
    cdef int64_t count
    while start < stop:
        count = min(TILE, stop - start)
        row.tile_sums[start // TILE] = peak_of(row, read_classes(row, start, count, tile), count)
        start += count


cdef bint find_peak(Row* row) noexcept nogil:
    across(row, find_tile_peaks, row.classes, 4 * GRAIN)
    return settle_peak(row)


cdef bint settle_peak(Row* row) noexcept nogil:
    """Sets the row's peak from its tiles', in `tile_sums`, or reports why nothing can be drawn from it."""
    cdef int64_t i
    row.peak = row.tile_sums[0]
    for i in range(1, ceil_divide(row.classes, TILE)):
        row.peak = max(row.peak, row.tile_sums[i])
    return accepts_peak(row.job, row.index, row.peak)


cdef inline bint accepts_peak(const Job* job, int64_t index, double peak) noexcept nogil:
    if least_allowed(job) < peak < INFINITY:
        return True
    if peak < INFINITY:
        fail(job.call, "nothing_to_draw", 0, index, 1)
    elif job.normalized:
        fail(job.call, "invalid_weight", 0, index, 1)
    else:
        fail(job.call, "invalid_logit", 0, index, 1)
    return False


cdef inline double logit_weight(double logit, double peak) noexcept nogil:
    cdef double weight = exp64_normal(logit - peak)
    return weight if logit - peak >= LEAST_EXPONENT else 0


cdef inline double scaled_weight(double weight, double peak) noexcept nogil:
    """A power of two changes no draw, and keeps the total from overflowing or being subnormal."""
    cdef double scale = 2.0 ** -600 if peak > 2.0 ** 500 else 2.0 ** 600 if peak < 2.0 ** -500 else 1.0
    return weight * scale


cdef inline void weigh_values(const Row* row, const real* values, int64_t count, double* weights) noexcept nogil:
    cdef double peak = row.peak
    cdef int64_t i
    if row.job.normalized:
        for i in range(count):
            weights[i] = scaled_weight(values[i], peak)
    else:
        for i in range(count):
            weights[i] = logit_weight(values[i], peak)


cdef void weigh(const Row* row, int64_t first, int64_t count, double* weights) noexcept nogil:
    """The weights that define the draws, of at most TILE classes."""
    cdef double tile[TILE]
    cdef const char* values = read_classes(row, first, count, tile)
    if row.logits.dtype == FLOAT64:
        weigh_values(row, <const double*>values, count, weights)
    else:
        weigh_values(row, <const float*>values, count, weights)


cdef void store_draws(
    const Job* job, int64_t position, int64_t stride, const int64_t* classes, int64_t count
) noexcept nogil:
    """Stores at most TILE classes in the output's dtype."""
    cdef Tensor y = job.call.outputs[0][0]
    cdef char* out = y.data + position * y.itemsize
    cdef double floats[TILE]
    cdef int64_t converted[TILE]
    y.data = out if stride == 1 else <char*>converted
    if is_float(y.dtype):
        widen(classes, count, &floats[0])
        write_as(&y, 0, count, &floats[0])
    else:
        write_as(&y, 0, count, classes)
    if stride != 1:
        copy_runs(y.data, y.itemsize, out, stride * y.itemsize, count, y.itemsize)


cdef inline void store_row(const Row* row, int64_t first_sample, int64_t* classes, int64_t count) noexcept nogil:
    cdef const Job* job = row.job
    cdef int64_t i
    if row.labels != NULL:
        for i in range(count):
            classes[i] = row.labels[classes[i]]
    if job.is_transposed:
        store_draws(job, first_sample * job.rows + row.index, job.rows, classes, count)
    else:
        store_draws(job, row.index * job.samples + first_sample, 1, classes, count)
