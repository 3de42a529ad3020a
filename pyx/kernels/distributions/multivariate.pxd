# Correlated normal draws: the mean, plus independent ones times a factor of the covariance.
#
# The factor is Cholesky's with diagonal pivoting, which also takes a semidefinite matrix. Every sum has a fixed order.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from abi.kernel cimport ALL_AXES, FLOAT32, TILE, VECTOR_BYTES, Call, Stream, Tensor, fail, parallel_for, scratch
from kernels.distributions.parameters cimport LARGEST, leading_axes, row_position, write_reals
from kernels.distributions.variates cimport PADDING, draw_normals, padded
from numerics.philox cimport seeded

cdef extern from *:
    """
    typedef double Reals __attribute__((vector_size(VECTOR_BYTES), aligned(8)));
    #define NO_REALS ((Reals){0})
    """
    ctypedef double Reals
    const Reals NO_REALS

cdef enum:
    ROWS = 4  # Those that are multiplied together, and so share the loads of their factor.
    BLOCK = 16 * TILE  # The draws that are made and multiplied at a time, unless rows are long.
    WORK_GRAIN = 1 << 17  # The fewest multiplications worth a thread.

cdef struct Correlating:
    Call* call
    Stream stream
    Tensor rows, means, covariances
    int64_t size  # Of a vector.
    int64_t width  # The same, padded: the length of each row of a factor.
    int64_t block_rows
    double* factors  # Each has `size` rows, and its transpose times it is the covariance.
    double* workspaces
    int64_t workspace_size


cdef inline void multiply(
    const Correlating* job, const double* weights, int rows, const double* factor, int64_t terms, int64_t column,
    double* out
) noexcept nogil:
    """One vector of columns of weights @ factor[:terms], for a constant number of rows."""
    cdef Reals[ROWS] sums = [NO_REALS, NO_REALS, NO_REALS, NO_REALS]
    cdef int64_t term, row
    for term in range(terms):
        for row in range(rows):
            sums[row] += weights[row * job.size + term] * (<const Reals*>(factor + term * job.width + column))[0]
    for row in range(rows):
        (<Reals*>(out + row * job.width + column))[0] = sums[row]


cdef inline void multiply_rows(
    const Correlating* job, const double* weights, int64_t rows, const double* factor, int64_t terms, double* out
) noexcept nogil:
    cdef int64_t row, vector, lanes = VECTOR_BYTES // sizeof(double)
    for vector in range((job.size + lanes - 1) // lanes):
        row = 0
        while row + ROWS <= rows:
            multiply(job, weights + row * job.size, ROWS, factor, terms, vector * lanes, out + row * job.width)
            row += ROWS
        for row in range(row, rows):
            multiply(job, weights + row * job.size, 1, factor, terms, vector * lanes, out + row * job.width)


cdef inline double entry(const Tensor* tensor, int64_t position) noexcept nogil:
    return (<const float*>tensor.data)[position] if tensor.dtype == FLOAT32 else (<const double*>tensor.data)[position]


cdef inline void factorize(const Correlating* job, int64_t matrix, double* workspace) noexcept nogil:
    cdef const Tensor* cov = job.call.inputs[1]
    cdef int64_t size = job.size, first = matrix * size * size, step, pivot, i
    cdef double* factor = job.factors + matrix * size * job.width
    cdef double* variances = workspace  # What the factor's rows so far leave of each. -inf once it was a pivot.
    cdef double* weights = workspace + job.width
    cdef double* explained = workspace + 2 * job.width
    cdef double tolerance = 0, variance, scale, rest, rounding = 2.0 ** -24 if cov.dtype == FLOAT32 else 2.0 ** -53
    for i in range(size * size):
        if not abs(entry(cov, first + i)) <= LARGEST:
            fail(job.call, "bad_parameter", 1, first + i, ALL_AXES)
            return
    for i in range(size):
        variances[i] = entry(cov, first + i * size + i)
        tolerance = max(tolerance, sqrt(rounding) * variances[i])
    memset(factor, 0, size * job.width * sizeof(double))
    for step in range(size):
        pivot = 0
        for i in range(size):
            pivot = i if variances[i] > variances[pivot] else pivot
        variance = max(variances[pivot], 0.0)
        # A variance that is no more than the rounding of what it started as is taken to be 0.
        scale = 1 / sqrt(variance) if variance > size * rounding * abs(entry(cov, first + pivot * size + pivot)) else 0
        for i in range(step):
            weights[i] = factor[i * job.width + pivot]
        multiply_rows(job, weights, 1, factor, step, explained)
        for i in range(size):
            if variances[i] == -INFINITY:
                continue
            rest = entry(cov, first + pivot * size + i)
            if abs(rest - entry(cov, first + i * size + pivot)) > tolerance:
                fail(job.call, "not_symmetric", 1, first + pivot * size + i, ALL_AXES)
                return
            rest -= explained[i]
            if not abs(rest) <= variance + tolerance:
                fail(job.call, "not_semidefinite", 1, matrix, cov.rank - 2)
                return
            factor[step * job.width + i] = rest = min(max(rest, -variance), variance) * scale
            variances[i] = max(variances[i] - rest * rest, -LARGEST)
        variances[pivot] = -INFINITY


cdef inline void factors_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Correlating* job = <Correlating*>context
    cdef int64_t matrix
    for matrix in range(start, stop):
        factorize(job, matrix, job.workspaces + worker * job.workspace_size)


cdef inline void draw_rows(const Correlating* job, int64_t start, int64_t count, double* workspace) noexcept nogil:
    cdef const Tensor* mean = job.call.inputs[0]
    cdef const Tensor* output = job.call.outputs[0]
    cdef int64_t row, matrix, first, i, size = job.size, run = count if job.covariances.size == 1 else 1
    cdef const double* factor
    cdef double* products = workspace
    cdef double* draws = draw_normals(&job.stream, start * size, count * size, workspace + count * job.width)
    for row in range(count // run):
        matrix = row_position(&job.covariances, &job.rows, start + row)
        factor = job.factors + matrix * size * job.width
        multiply_rows(job, draws + row * size, run, factor, size, products + row * job.width)
    for row in range(count):
        first = row_position(&job.means, &job.rows, start + row) * size
        for i in range(size):
            draws[row * size + i] = entry(mean, first + i) + products[row * job.width + i]
    write_reals(output, draws, count * size, output.data + start * size * output.itemsize)


cdef inline void draws_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Correlating* job = <Correlating*>context
    while start < stop:
        draw_rows(job, start, min(stop - start, job.block_rows), job.workspaces + worker * job.workspace_size)
        start += job.block_rows


cdef inline void run_multivariate(Call* call) noexcept nogil:
    cdef const Tensor* mean = call.inputs[0]
    cdef Correlating job
    cdef int64_t i, size = mean.shape[mean.rank - 1]
    for i in range(mean.size):
        if not abs(entry(mean, i)) <= LARGEST:
            fail(call, "bad_parameter", 0, i, ALL_AXES)
            return
    if call.outputs[0].size == 0:
        return
    job.call, job.stream, job.size, job.width = call, seeded(call.inputs[3], 0), size, padded(size)
    job.rows, job.means = leading_axes(call.outputs[0], 1), leading_axes(mean, 1)
    job.covariances = leading_axes(call.inputs[1], 2)
    job.block_rows = min(max(min(BLOCK // job.width, 128), 8 * ROWS), job.rows.size)
    job.workspace_size = (2 * job.block_rows + 1) * job.width + 3 * PADDING
    job.factors = <double*>scratch(call, job.covariances.size * size * job.width, sizeof(double))
    job.workspaces = <double*>scratch(call, call.workers * job.workspace_size, sizeof(double))
    if job.factors != NULL and job.workspaces != NULL:
        parallel_for(call, factors_task, &job, job.covariances.size, max(WORK_GRAIN // (size * size * (size + 64)), 1))
    if call.fault.code == NULL:
        parallel_for(call, draws_task, &job, job.rows.size, job.block_rows * max(TILE // (size * 32), 1))
