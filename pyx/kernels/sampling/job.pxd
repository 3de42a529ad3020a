# One call of a sampler (a Job) and one of its rows: their sizes, random streams, workspaces and stored draws.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport FLOAT32, FLOAT64, TILE, Call, Dtype, Stream, Task, Tensor, attr, parallel_for, scratch
from numerics.axes cimport ceil_divide
from numerics.inlining cimport never_inline
from numerics.items cimport copy_runs
from numerics.philox cimport seeded
from numerics.widening cimport is_float, widen, write_as

cdef enum:
    GRAIN = 32 * TILE  # The fewest classes worth a thread, at about a cycle each.
    DRAW_COST = 4  # A draw takes about as long as this many classes.
    ROW_SETUP_COST = 256  # Likewise, starting on a row.
    SMALL_WORKSPACE = 24 * TILE  # Bytes that go on the stack, as allocating them would be a fifth of a small call.

cdef struct Job:
    Call* call
    Tensor* logits
    int64_t first_logits_row  # The row that `logits` starts with.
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
    const int64_t* class_ids  # What to store for each class, or NULL for its own number.
    Stream stream
    int64_t first_uniform  # The position of its first draw in the stream.
    double peak  # The greatest logit or weight.
    # The rest is in the workspace, as `lay_out_row` arranges it.
    double* tile_sums  # For each TILE classes: first their peak, and later their estimated weight.
    double* tile_shifts  # What was subtracted from each tile's logits before they were estimated.
    double* weights  # Room for one for each class. In the end they may become the cdf.
    bint is_rough  # Whether they and the sums are the rough estimate or the fine one.
    double* group_sums  # The estimated cdf at the end of each group of classes.
    int32_t* guide  # For each equal slice (bucket) of the total weight, the class at which a search starts.
    double buckets_per_weight


cdef inline bint start_job(Job* job, Call* call, const Tensor* seeds) noexcept nogil:
    """Returns whether there is anything to do. Without seeds, the call is stateful.

    The logits' last axis has the classes, unless they are transposed, and the output has each row's draws.
    """
    cdef Tensor* logits = call.inputs[0]
    job.call, job.logits, job.first_logits_row, job.shares_rows = call, logits, 0, False
    job.normalized = attr(call, "normalized", False)
    job.is_transposed = attr(call, "batch_axis", 0) % 2 != 0
    job.classes = logits.shape[0 if job.is_transposed else logits.rank - 1]
    job.rows = logits.size // job.classes
    job.samples = call.outputs[0].size // max(job.rows, 1)
    job.row_seeds = seeds if seeds != NULL and seeds.rank == 2 else NULL
    if job.row_seeds == NULL:
        job.stream = call.stream[0] if seeds == NULL else seeded(seeds, 0)
    # A fused input's rows may be too long for any workspace. Have that refused before a size can overflow.
    return job.rows > 0 and (job.classes < 1LL << 48 or scratch(call, job.classes, sizeof(double)) != NULL)


cdef inline void start_row(Row* row, const Job* job, int64_t index) noexcept nogil:
    row.job, row.index, row.classes, row.logits, row.class_ids = job, index, job.classes, job.logits, NULL
    row.start = index if job.is_transposed else (index - job.first_logits_row) * job.classes
    row.stride = job.rows if job.is_transposed else 1
    row.stream = job.stream if job.row_seeds == NULL else seeded(job.row_seeds, index)
    row.first_uniform = (job.call.first_row + index) * job.samples if job.row_seeds == NULL else 0


cdef inline int64_t aligned(int64_t size) noexcept nogil:
    return ceil_divide(size, 64) * 64


cdef inline void run_rows(Job* job, Task task, int64_t workspace_bytes, int64_t rows_per_task) noexcept nogil:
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


cdef inline void run_stage(Row* row, Task task, int64_t total, int64_t grain) noexcept nogil:
    """Runs one stage of a row's work: on every thread if they share the row."""
    if row.job.shares_rows:
        parallel_for(row.job.call, task, row, total, grain)
    else:
        task(row, 0, total, 0)


cdef inline Tensor tensor_of(const floating* values) noexcept nogil:
    """Lets values in a workspace be read as an input is."""
    cdef Dtype dtype = FLOAT32 if floating is float else FLOAT64
    return Tensor(<char*>values, NULL, 0, 1, sizeof(floating), dtype, False, False, NULL, NULL, NULL, NULL)


cdef inline void store_draws(
    const Job* job, int64_t position, int64_t stride, const int64_t* classes, int64_t count
) noexcept nogil:
    """Stores at most TILE classes in the output's dtype."""
    never_inline()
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
    if row.class_ids != NULL:
        for i in range(count):
            classes[i] = row.class_ids[classes[i]]
    if job.is_transposed:
        store_draws(job, first_sample * job.rows + row.index, job.rows, classes, count)
    else:
        store_draws(job, row.index * job.samples + first_sample, 1, classes, count)
