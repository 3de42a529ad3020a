# The ops that relabel, join or make up a tensor without computing on its elements.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from numerics.axes cimport axis_at
from numerics.filling cimport MOVE_GRAIN, fill_all, fill_items
from numerics.items cimport copy_runs
from abi.kernel cimport FLOAT32, FLOAT64, INT32, Call, Dtype, Tensor, attr, kernel, parallel_for, producer, view

cdef enum:
    BAND_BYTES = 1 << 13  # Of joined rows that stay in the L1 cache while each input adds its columns.

ctypedef fused number:
    int32_t
    int64_t
    float
    double

cdef struct Join:
    Tensor** parts
    int count
    char* target
    int64_t rows
    int64_t width  # In bytes.


cdef void store_sizes(const Tensor* y, const int64_t* sizes) noexcept nogil:
    cdef int64_t i
    for i in range(y.size):
        if y.dtype == INT32:
            (<int32_t*>y.data)[i] = sizes[i]
        else:
            (<int64_t*>y.data)[i] = sizes[i]


cdef void shape_of(Call* call) noexcept nogil:
    store_sizes(call.outputs[0], call.inputs[0].shape)


cdef void size_of(Call* call) noexcept nogil:
    store_sizes(call.outputs[0], &call.inputs[0].size)


cdef void zeros(Call* call) noexcept nogil:
    cdef char zero = 0
    fill_all(call, call.outputs[0].data, call.outputs[0].size * call.outputs[0].itemsize, &zero, 1)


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


cdef void join_bytes(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Makes bytes [start, stop) of the output, for long rows."""
    cdef const Join* join = <const Join*>context
    cdef const Tensor* part
    cdef int64_t row, edge, width, low, high
    cdef int i
    for row in range(start // join.width, (stop - 1) // join.width + 1):
        edge = row * join.width
        for i in range(join.count):
            part = join.parts[i]
            width = part.size // join.rows * part.itemsize
            low, high = max(edge, start), min(edge + width, stop)
            if low < high:
                memcpy(join.target + low, part.data + row * width + low - edge, high - low)
            edge += width


cdef void join_rows(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    """Makes rows [start, stop) of the output, for short rows."""
    cdef const Join* join = <const Join*>context
    cdef const Tensor* part
    cdef int64_t count, width
    cdef char* out
    cdef int i
    while start < stop:
        count, out = min(stop - start, BAND_BYTES // join.width), join.target + start * join.width
        for i in range(join.count):
            part = join.parts[i]
            width = part.size // join.rows * part.itemsize
            copy_runs(part.data + start * width, width, out, join.width, count, width)
            out += width
        start += count


cdef void join_along(Call* call, int count, int axis) noexcept nogil:
    """Joins the first `count` inputs along that axis of the output."""
    cdef const Tensor* y = call.outputs[0]
    cdef Join join = Join(call.inputs, count, y.data, 1, y.itemsize)
    cdef int i
    if y.size == 0:
        return
    for i in range(y.rank):
        if i < axis:
            join.rows *= y.shape[i]
        else:
            join.width *= y.shape[i]
    if join.width <= BAND_BYTES:
        parallel_for(call, join_rows, &join, join.rows, MOVE_GRAIN // join.width)
    else:
        parallel_for(call, join_bytes, &join, y.size * y.itemsize, MOVE_GRAIN)


cdef void concatenate(Call* call) noexcept nogil:
    join_along(call, call.input_count - 1, axis_at(call.outputs[0], call.inputs[call.input_count - 1], 0))


cdef void stack(Call* call) noexcept nogil:
    join_along(call, call.input_count, (attr(call, "axis", 0) + call.outputs[0].rank) % call.outputs[0].rank)


KERNELS = {
    "ConcatV2": kernel(concatenate),
    "ExpandDims": view("input"),
    "Fill": producer(NULL, fill_constant, (), fill_whole),
    "Identity": view("input"),
    "Pack": kernel(stack),
    "Range": producer(NULL, fill_range),
    "Reshape": view("tensor"),
    "Shape": kernel(shape_of),
    "Size": kernel(size_of),
    "Squeeze": view("input"),
    "ZerosLike": kernel(zeros),
}
