"""Cast. A bool passes through uint8 and a 16-bit float through float32, as in TensorFlow."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from numerics.halves cimport is_half, round_to_halves, widen_halves
from abi.kernel cimport (
    ALL_AXES, BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64,
    Call, Dtype, Tensor, fail, producer, read,
)
from abi.stack cimport stack_tile
from numerics.widening cimport stored

# The same types as `stored`, under another name so that Cython pairs each with each.
ctypedef fused target:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef inline bint fits(stored x, target* _) noexcept nogil:
    cdef double past_highest, lowest
    if target is float or target is double:
        return True
    elif stored is float or stored is double:
        past_highest = 2.0 * (1ULL << (8 * sizeof(target) - 1 - (<target>-1 < 0)))
        lowest = -past_highest if <target>-1 < 0 else 0.0
        # Cast truncates, so anything above lowest - 1 fits, but that bound may round to the lowest itself.
        return ((x > <stored>(lowest - 1)) | (x == <stored>lowest)) & (x < <stored>past_highest)
    else:
        return (<stored><target>x == x) & ((<target>x < 0) == (x < 0))


cdef int64_t convert(const stored* x, target* out, int64_t count) noexcept nogil:
    """Returns the position of the first value that does not fit, or `count`."""
    cdef int64_t i
    cdef stored value
    cdef int misfits = 0
    for i in range(count):
        value = x[i]
        misfits |= not fits(value, out)
        out[i] = <target>(value if fits(value, out) else <stored>0)
    for i in range(count if misfits else 0):
        if not fits(x[i], out):
            return i
    return count


cdef int64_t convert_to(const stored* x, Dtype dtype, char* out, int64_t count) noexcept nogil:
    cdef int64_t i
    if dtype == BOOL:
        for i in range(count):
            out[i] = x[i] != 0
        return count
    elif dtype == INT8:
        return convert(x, <int8_t*>out, count)
    elif dtype == INT16:
        return convert(x, <int16_t*>out, count)
    elif dtype == INT32:
        return convert(x, <int32_t*>out, count)
    elif dtype == INT64:
        return convert(x, <int64_t*>out, count)
    elif dtype == UINT8:
        return convert(x, <uint8_t*>out, count)
    elif dtype == UINT16:
        return convert(x, <uint16_t*>out, count)
    elif dtype == UINT32:
        return convert(x, <uint32_t*>out, count)
    elif dtype == UINT64:
        return convert(x, <uint64_t*>out, count)
    elif dtype == FLOAT32:
        return convert(x, <float*>out, count)
    return convert(x, <double*>out, count)


cdef int64_t convert_between(Dtype given, const char* x, Dtype dtype, char* out, int64_t count) noexcept nogil:
    if given == INT8:
        return convert_to(<const int8_t*>x, dtype, out, count)
    elif given == INT16:
        return convert_to(<const int16_t*>x, dtype, out, count)
    elif given == INT32:
        return convert_to(<const int32_t*>x, dtype, out, count)
    elif given == INT64:
        return convert_to(<const int64_t*>x, dtype, out, count)
    elif given == UINT8:
        return convert_to(<const uint8_t*>x, dtype, out, count)
    elif given == UINT16:
        return convert_to(<const uint16_t*>x, dtype, out, count)
    elif given == UINT32:
        return convert_to(<const uint32_t*>x, dtype, out, count)
    elif given == UINT64:
        return convert_to(<const uint64_t*>x, dtype, out, count)
    elif given == FLOAT32:
        return convert_to(<const float*>x, dtype, out, count)
    return convert_to(<const double*>x, dtype, out, count)


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Tensor* source = call.inputs[0]
    cdef Dtype given = source.dtype, dtype = call.outputs[0].dtype
    if given == dtype:
        return read(source, start, count, out)

    # Fills nest as deep as a fused chain is long, so the stack is taken only as it is needed.
    cdef const char* x = read(source, start, count, stack_tile(count * source.itemsize))
    cdef char* tile
    if is_half(given) and dtype == FLOAT32:
        widen_halves(given, <const uint16_t*>x, count, <float*>out)
        return out
    if is_half(given):
        tile = stack_tile(count * sizeof(float))
        widen_halves(given, <const uint16_t*>x, count, <float*>tile)
        given, x = FLOAT32, tile
    elif given == BOOL:  # NumPy takes any byte but 0 as true.
        tile = stack_tile(count)
        convert_between(UINT8, x, BOOL, tile, count)
        given, x = UINT8, tile

    cdef int64_t converted
    if not is_half(dtype):
        converted = convert_between(given, x, dtype, out, count)
        if converted < count:
            fail(call, "out_of_range", 0, start + converted, ALL_AXES)
        return out
    if given != FLOAT32:
        tile = stack_tile(count * sizeof(float))
        convert_between(given, x, FLOAT32, tile, count)
        x = tile
    round_to_halves(dtype, <const float*>x, count, <uint16_t*>out)
    return out


KERNELS = {"Cast": producer(NULL, fill, ("x",))}
