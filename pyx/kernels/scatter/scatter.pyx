# The ops that combine updates into rows of their output: counts, scatters and segment reductions.

from libc.stdint cimport int64_t

from numerics.filling cimport fill_items
from numerics.indices cimport SKIP_NEGATIVE, SKIP_TOO_LARGE, coordinates, plain_indices
from abi.kernel cimport BOOL, MAX_ITEMSIZE, TILE, Call, Tensor, attr, kernel, materialize, parallel_for

include "combine.pxi"
include "repeats.pxi"
include "sweep.pxi"
include "direct.pxi"
include "sharing.pxi"
include "totals.pxi"
include "counts.pxi"
include "means.pxi"
include "sparse.pxi"


cdef void bincount(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef Tensor* weights = call.inputs[2]
    cdef Scatter job
    job.indices = plain_indices(call, 0, out.shape + out.rank - 1, SKIP_TOO_LARGE)
    if out.rank == 2:
        job.indices.per_batch = call.inputs[0].shape[1]
    if attr(call, "binary_output", False):
        if weights == NULL or materialize(call, weights):
            count_indices(job.indices, out, is_binary=True)
    elif weights == NULL or weights.size == 0:
        count_indices(job.indices, out, is_binary=False)
    else:
        describe(&job, out, out.rank, ADD, 2)
        reduce_from_identity(&job)


cdef void sparse_to_dense(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef int64_t[TILE * MAX_ITEMSIZE >> 3] values
    cdef Scatter job
    job.indices = coordinates(call, 0, out.shape) if call.inputs[0].rank == 2 else plain_indices(call, 0, out.shape, 0)
    describe(&job, out, out.rank, ASSIGN, 2)
    if call.inputs[3] != NULL:
        job.initial = call.inputs[3].data
    if call.inputs[2].rank == 0:
        fill_items(<char*>values, min(job.indices.count, <int64_t>TILE), job.values, job.itemsize)
        job.values = <const char*>values
        job.is_repeated = True
    if attr(call, "validate_indices", True):
        parallel_for(call, densify, &job, max(out.size, 1), densify_grain(out.size, call.workers))
    else:
        scatter(&job)


cdef void scatter_nd(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef Scatter job
    job.indices = coordinates(call, 0, out.shape)
    describe(&job, out, job.indices.depth, FIRST_MAX if out.dtype == BOOL else ADD, 1)
    if reduce_from_identity(&job):
        round_totals(&job)


cdef void tensor_scatter(Call* call, Operation operation) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef Scatter job
    job.indices = coordinates(call, 1, out.shape)
    describe(&job, out, job.indices.depth, operation, 2)
    if job.widens:
        scatter_into_halves(&job, call.inputs[0])
    else:
        job.initial = NULL if out.data == call.inputs[0].data else call.inputs[0].data
        job.copies_initial = True
        scatter(&job)


cdef void segment_reduce(Call* call, Operation operation, bint averages) noexcept nogil:
    cdef Scatter job
    job.indices = plain_indices(call, 1, call.outputs[0].shape, SKIP_NEGATIVE)
    describe(&job, call.outputs[0], 1, operation, 0)
    if reduce_from_identity(&job) and (not averages or divide_by_counts(&job)):
        round_totals(&job)


cdef void tensor_scatter_update(Call* call) noexcept nogil:
    tensor_scatter(call, ASSIGN)


cdef void tensor_scatter_add(Call* call) noexcept nogil:
    tensor_scatter(call, ADD)


cdef void tensor_scatter_sub(Call* call) noexcept nogil:
    tensor_scatter(call, SUBTRACT)


cdef void tensor_scatter_min(Call* call) noexcept nogil:
    tensor_scatter(call, FIRST_MIN)


cdef void tensor_scatter_max(Call* call) noexcept nogil:
    tensor_scatter(call, FIRST_MAX)


cdef void segment_sum(Call* call) noexcept nogil:
    segment_reduce(call, ADD, averages=False)


cdef void segment_prod(Call* call) noexcept nogil:
    segment_reduce(call, MULTIPLY, averages=False)


cdef void segment_min(Call* call) noexcept nogil:
    segment_reduce(call, LAST_MIN, averages=False)


cdef void segment_max(Call* call) noexcept nogil:
    segment_reduce(call, LAST_MAX, averages=False)


cdef void segment_mean(Call* call) noexcept nogil:
    segment_reduce(call, ADD, averages=True)


KERNELS = {
    "Bincount": kernel(bincount, ("arr", "weights")),
    "DenseBincount": kernel(bincount, ("input", "weights")),
    "SparseToDense": kernel(sparse_to_dense),
    "ScatterNd": kernel(scatter_nd, ("updates",)),
    "TensorScatterUpdate": kernel(tensor_scatter_update, ("updates",), overwrites="tensor"),
    "TensorScatterAdd": kernel(tensor_scatter_add, ("updates",), overwrites="tensor"),
    "TensorScatterSub": kernel(tensor_scatter_sub, ("updates",), overwrites="tensor"),
    "TensorScatterMin": kernel(tensor_scatter_min, ("updates",), overwrites="tensor"),
    "TensorScatterMax": kernel(tensor_scatter_max, ("updates",), overwrites="tensor"),
    "UnsortedSegmentSum": kernel(segment_sum, ("data", "segment_ids")),
    "UnsortedSegmentProd": kernel(segment_prod, ("data", "segment_ids")),
    "UnsortedSegmentMin": kernel(segment_min, ("data", "segment_ids")),
    "UnsortedSegmentMax": kernel(segment_max, ("data", "segment_ids")),
    "UnsortedSegmentMean": kernel(segment_mean, ("data", "segment_ids")),
}
