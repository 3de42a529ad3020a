# The ops that relabel or make up a tensor without computing on its elements.

from libc.stdint cimport int32_t, int64_t

from numerics.filling cimport fill_all, fill_items
from abi.kernel cimport FLOAT32, FLOAT64, INT32, Call, Dtype, Tensor, kernel, producer, view

ctypedef fused number:
    int32_t
    int64_t
    float
    double


cdef void shape_of(Call* call) noexcept nogil:
    cdef const Tensor* y = call.outputs[0]
    cdef int64_t axis
    for axis in range(y.size):
        if y.dtype == INT32:
            (<int32_t*>y.data)[axis] = call.inputs[0].shape[axis]
        else:
            (<int64_t*>y.data)[axis] = call.inputs[0].shape[axis]


cdef const char* fill_constant(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    fill_items(out, count, call.inputs[1].data, call.inputs[1].itemsize)
    return out


cdef void fill_whole(Call* call) noexcept nogil:
    fill_all(call, call.outputs[0].data, call.outputs[0].size, call.inputs[1].data, call.inputs[1].itemsize)


cdef void count_up(const Call* call, int64_t start, int count, number* out) noexcept nogil:
    cdef number first = (<number*>call.inputs[0].data)[0], delta = (<number*>call.inputs[2].data)[0]
    cdef int i
    for i in range(count):
        if number is float or number is double:
            # The index is exact in float64, and only AVX-512 can convert an int64.
            out[i] = first + <number>(<double>start + <double>i) * delta
        else:
            out[i] = first + (<number>start + i) * delta


cdef const char* fill_range(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef Dtype dtype = call.outputs[0].dtype
    if dtype == FLOAT32:
        count_up(call, start, count, <float*>out)
    elif dtype == FLOAT64:
        count_up(call, start, count, <double*>out)
    elif dtype == INT32:
        count_up(call, start, count, <int32_t*>out)
    else:
        count_up(call, start, count, <int64_t*>out)
    return out


KERNELS = {
    "ExpandDims": view("input"),
    "Fill": producer(NULL, fill_constant, (), fill_whole),
    "Range": producer(NULL, fill_range),
    "Reshape": view("tensor"),
    "Shape": kernel(shape_of),
    "Squeeze": view("input"),
}
