# The ops that combine updates into rows of their output: counts, scatters and segment reductions.
#
# From the top: totals.pxd plans a reduction, shards.pxd and sharing.pxd divide it among the threads, sweep.pxd is one
# thread's work, and combine.pxd has the inner loops.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.stdint cimport int64_t
from libc.string cimport memcmp

from abi.kernel cimport (
    BOOL, FLOAT16, FLOAT32, FLOAT64, MAX_ITEMSIZE, TILE, Call, Dtype, Tensor, attr, fail, kernel, materialize,
    parallel_for,
)
from kernels.scatter.combine cimport (
    ADD, ASSIGN, FIRST_MAX, FIRST_MIN, LAST_MAX, LAST_MIN, MULTIPLY, SUBTRACT, Operation
)
from kernels.scatter.counts cimport count_indices
from kernels.scatter.histogram cimport stream_bins
from kernels.scatter.job cimport Scatter, describe
from kernels.scatter.segments cimport size_by_last_id
from kernels.scatter.sharing cimport scatter
from kernels.scatter.sparse cimport densify, densify_grain
from kernels.scatter.totals cimport Reduction, reduce
from numerics.filling cimport fill_items
from numerics.halves cimport widen_bfloat16
from numerics.indices cimport SKIP_NEGATIVE, SKIP_TOO_LARGE, Indices, coordinates, plain_indices
from numerics.widening cimport is_float

cdef enum:
    MEAN = -1  # A kernel's variant is this or an Operation.


cdef inline int variant(const Call* call) noexcept nogil:
    return <int><size_t>call.variant


cdef inline void describe_reduction(
    Reduction* reduction, Indices indices, int first_row_axis, Operation operation, int port
) noexcept nogil:
    reduction.job.indices = indices
    reduction.out = indices.call.outputs[0]
    reduction.averages = reduction.replaces_empty = False
    describe(&reduction.job, reduction.out, first_row_axis, operation, indices.call.inputs[port])


cdef inline bint pairs_up(const Tensor* values, const Tensor* weights) noexcept nogil:
    if weights.rank == values.rank:
        return memcmp(weights.shape, values.shape, values.rank * sizeof(int64_t)) == 0
    return weights.rank == 1


cdef void bincount(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef Tensor* weights = call.inputs[2]
    cdef Indices indices = plain_indices(call, 0, out.shape + out.rank - 1, SKIP_TOO_LARGE)
    cdef Reduction reduction
    if out.rank == 2:
        indices.per_batch = call.inputs[0].shape[1]
    if attr(call, "binary_output", False):
        if weights == NULL or materialize(call, weights):
            count_indices(indices, out, is_binary=True)
    elif weights == NULL or weights.size == 0:
        count_indices(indices, out, is_binary=False)
    elif pairs_up(call.inputs[0], weights):
        describe_reduction(&reduction, indices, out.rank, ADD, 2)
        reduce(&reduction)
    else:
        fail(call, "shape_mismatch", 2, 0, 0)


cdef void histogram(Call* call) noexcept nogil:
    cdef Call finder
    cdef Tensor bins
    cdef Reduction reduction
    if not stream_bins(call, &finder, &bins):
        return
    cdef Indices indices = plain_indices(call, 0, call.outputs[0].shape, SKIP_TOO_LARGE)
    indices.tensor = &bins
    if call.inputs[2] == NULL:
        count_indices(indices, call.outputs[0], is_binary=False)
    else:
        describe_reduction(&reduction, indices, 1, ADD, 2)
        reduce(&reduction)


cdef void sparse_to_dense(Call* call) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef int64_t[TILE * MAX_ITEMSIZE >> 3] values
    cdef Scatter job
    job.indices = coordinates(call, 0, out.shape) if call.inputs[0].rank == 2 else plain_indices(call, 0, out.shape, 0)
    describe(&job, out, out.rank, ASSIGN, call.inputs[2])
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
    cdef Indices indices = coordinates(call, 0, call.outputs[0].shape)
    cdef Reduction reduction
    describe_reduction(&reduction, indices, indices.depth, FIRST_MAX if call.outputs[0].dtype == BOOL else ADD, 1)
    reduce(&reduction)


cdef void tensor_scatter(Call* call) noexcept nogil:
    cdef Indices indices = coordinates(call, 1, call.outputs[0].shape)
    cdef Reduction reduction
    describe_reduction(&reduction, indices, indices.depth, <Operation>variant(call), 2)
    reduction.job.base = call.inputs[0]
    reduce(&reduction)


cdef inline double highest_finite(Dtype dtype) noexcept nogil:
    if dtype == FLOAT64 or dtype == FLOAT32:
        return DBL_MAX if dtype == FLOAT64 else FLT_MAX
    return 65504 if dtype == FLOAT16 else widen_bfloat16(0x7F7F)


cdef void reduce_segments(Call* call, bint is_sorted) noexcept nogil:
    cdef const Tensor* out = call.outputs[0]
    cdef Operation operation = ADD if variant(call) == MEAN else <Operation>variant(call)
    cdef Reduction reduction
    describe_reduction(&reduction, plain_indices(call, 1, out.shape, SKIP_NEGATIVE), 1, operation, 0)
    reduction.job.is_sorted = is_sorted
    reduction.averages = variant(call) == MEAN
    if (operation == LAST_MIN or operation == LAST_MAX) and (is_sorted or is_float(out.dtype)):
        reduction.replaces_empty = True
        reduction.empty = 0 if is_sorted else highest_finite(out.dtype) * (1 if operation == LAST_MIN else -1)
    reduce(&reduction)


cdef void unsorted_segments(Call* call) noexcept nogil:
    reduce_segments(call, is_sorted=False)


cdef void sorted_segments(Call* call) noexcept nogil:
    if size_by_last_id(call, 1):
        reduce_segments(call, is_sorted=True)


cdef object sorted_kernel(int operation):
    return kernel(sorted_segments, ("data",), None, <const void*><size_t>operation)


cdef object tensor_scatter_kernel(Operation operation):
    return kernel(tensor_scatter, ("updates",), "tensor", <const void*><size_t>operation)


cdef object unsorted_kernel(int operation):
    return kernel(unsorted_segments, ("data", "segment_ids"), None, <const void*><size_t>operation)


KERNELS = {
    "Bincount": kernel(bincount, ("arr", "weights")),
    "DenseBincount": kernel(bincount, ("input", "weights")),
    "Histogram": kernel(histogram, ("values", "weights")),
    "SparseToDense": kernel(sparse_to_dense),
    "ScatterNd": kernel(scatter_nd, ("updates",)),
    "TensorScatterUpdate": tensor_scatter_kernel(ASSIGN),
    "TensorScatterAdd": tensor_scatter_kernel(ADD),
    "TensorScatterSub": tensor_scatter_kernel(SUBTRACT),
    "TensorScatterMin": tensor_scatter_kernel(FIRST_MIN),
    "TensorScatterMax": tensor_scatter_kernel(FIRST_MAX),
    "UnsortedSegmentSum": unsorted_kernel(ADD),
    "UnsortedSegmentProd": unsorted_kernel(MULTIPLY),
    "UnsortedSegmentMin": unsorted_kernel(LAST_MIN),
    "UnsortedSegmentMax": unsorted_kernel(LAST_MAX),
    "UnsortedSegmentMean": unsorted_kernel(MEAN),
    "SegmentSum": sorted_kernel(ADD),
    "SegmentMin": sorted_kernel(LAST_MIN),
    "SegmentMax": sorted_kernel(LAST_MAX),
    "SegmentMean": sorted_kernel(MEAN),
}
