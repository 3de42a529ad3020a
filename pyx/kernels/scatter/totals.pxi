# What happens to the totals before and after the sweep: starting values and 16-bit floats.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from numerics.filling cimport MOVE_GRAIN, copy_all
from numerics.halves cimport is_half, round_to_halves, widen_bfloat16, widen_halves
from numerics.indices cimport CACHE_LINE, SKIPPED, locate
from abi.kernel cimport (
    BOOL, FLOAT16, FLOAT32, FLOAT64, INT8, INT64, MAX_ITEMSIZE, TILE, UINT8, Call, Dtype, Task, Tensor, parallel_for,
    scratch,
)

cdef union Number:
    uint8_t uint8
    uint16_t uint16
    uint32_t uint32
    uint64_t uint64
    float float32
    double float64
    char any_item[MAX_ITEMSIZE]

cdef struct Conversion:
    Dtype dtype
    uint16_t* halves
    float* floats


cdef Number identity(Operation operation, Dtype dtype) noexcept nogil:
    """Where a product, minimum or maximum starts. The extremes are finite, as TensorFlow's are."""
    cdef bint is_max = operation == LAST_MAX
    cdef int bits
    cdef double highest = DBL_MAX
    cdef uint64_t integer
    cdef Number number
    if dtype == FLOAT64 or dtype == FLOAT32 or is_half(dtype):
        if dtype != FLOAT64:
            highest = FLT_MAX if dtype == FLOAT32 else 65504 if dtype == FLOAT16 else widen_bfloat16(0x7F7F)
        number.float64 = 1 if operation == MULTIPLY else -highest if is_max else highest
        if dtype != FLOAT64:
            number.float32 = number.float64
        return number
    bits = 8 << (dtype - (INT8 if dtype <= INT64 else UINT8))
    integer = <uint64_t>-1 >> (64 - bits + (dtype <= INT64))
    integer = 1 if operation == MULTIPLY else ~integer if is_max else integer
    if bits == 8:
        number.uint8 = integer
    elif bits == 16:
        number.uint16 = integer
    elif bits == 32:
        number.uint32 = integer
    else:
        number.uint64 = integer
    return number


cdef bint make_float_totals(Scatter* job) noexcept nogil:
    job.totals = <char*>scratch(job.indices.call, job.indices.call.outputs[0].size, sizeof(float))
    return job.totals != NULL


cdef bint reduce_from_identity(Scatter* job) noexcept nogil:
    cdef Call* call = job.indices.call
    cdef Number number
    if job.widens and not make_float_totals(job):
        return False
    if job.operation != ADD and call.outputs[0].dtype != BOOL:
        number = identity(job.operation, call.outputs[0].dtype)
        job.initial = <const char*>&number
    scatter(job)
    return True


cdef void widen_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Conversion* job = <Conversion*>context
    widen_halves(job.dtype, job.halves + start, stop - start, job.floats + start)


cdef void round_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Conversion* job = <Conversion*>context
    round_to_halves(job.dtype, job.floats + start, stop - start, job.halves + start)


cdef void convert_all(const Scatter* job, Task task, const Tensor* tensor) noexcept nogil:
    cdef Conversion conversion = Conversion(tensor.dtype, <uint16_t*>tensor.data, <float*>job.totals)
    parallel_for(job.indices.call, task, &conversion, tensor.size, MOVE_GRAIN // sizeof(float))


cdef void convert_updated(const Scatter* job, Task task, const Tensor* tensor) noexcept nogil:
    cdef Conversion conversion = Conversion(tensor.dtype, <uint16_t*>tensor.data, <float*>job.totals)
    cdef int64_t[TILE] rows
    cdef int64_t i, count, start = 0
    while start < job.indices.count:
        count = min(job.indices.count - start, <int64_t>TILE)
        locate(&job.indices, start, count, rows)
        for i in range(count):
            if rows[i] != SKIPPED:
                task(&conversion, rows[i] * job.width, (rows[i] + 1) * job.width, 0)
        start += count


cdef void round_totals(const Scatter* job) noexcept nogil:
    if job.widens:
        convert_all(job, round_task, job.indices.call.outputs[0])


cdef void scatter_into_halves(Scatter* job, const Tensor* tensor) noexcept nogil:
    cdef const Tensor* out = job.indices.call.outputs[0]
    if not make_float_totals(job):
        return
    job.initial = NULL
    if job.indices.count * (4 * job.width + CACHE_LINE) < out.size:
        # With so few updates, it is quicker to leave most of the totals untouched.
        copy_all(job.indices.call, out.data, tensor.data, out.size * out.itemsize)
        convert_updated(job, widen_task, tensor)
        scatter(job)
        convert_updated(job, round_task, out)
    else:
        convert_all(job, widen_task, tensor)
        scatter(job)
        round_totals(job)
