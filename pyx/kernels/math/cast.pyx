"""Cast. A 16-bit float passes through float32, in a way that still rounds only once."""

from cython cimport floating
from libc.math cimport fabs
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport (
    ALL_AXES, BOOL, DTYPE_COUNT, FLOAT16, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64,
    Call, Dtype, Loop, Tensor, fail, itemsize_of, producer,
)
from abi.stack cimport stack_tile
from kernels.math.elementwise cimport number
from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport is_half, round_to_halves, widen_halves
from numerics.truncation cimport truncated

# The same types as `number`, under another name so that Cython pairs each with each.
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

cdef Loop conversions[<int>DTYPE_COUNT][<int>DTYPE_COUNT]  # From a dtype to a dtype, but for 16-bit floats.
cdef Loop roundings_to_odd[<int>DTYPE_COUNT]


cdef inline bint fits(number x, target* _) noexcept nogil:
    cdef double past_highest, lowest
    if target in floating:
        return True
    elif number in floating:
        past_highest = 2.0 * (1ULL << (8 * sizeof(target) - 1 - (<target>-1 < 0)))
        lowest = -past_highest if <target>-1 < 0 else 0.0
        # Cast truncates, so anything above lowest - 1 fits, but that bound may round to the lowest itself.
        return ((x > <number>(lowest - 1)) | (x == <number>lowest)) & (x < <number>past_highest)
    else:
        return (<number><target>x == x) & ((<target>x < 0) == (x < 0))


cdef bint convert(target* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef number value
    cdef int misfits = 0
    for i in range(count):
        value = x[i]
        misfits |= not fits(value, out)
        value = <number>0 if number in floating and not fits(value, out) else value
        if number in floating and target is int64_t:
            out[i] = truncated(value)
        else:
            out[i] = <target>value
    return misfits


cdef bint to_bools(char* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] != 0
    return False


cdef bint from_bools(number* out, const char* x, void* _y, void* _z, int64_t count) noexcept nogil:
    """As in NumPy, any byte but 0 is true."""
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] != 0
    return False


cdef inline uint64_t make_odd(uint64_t bits, int dropped) noexcept nogil:
    """Clears the last bits, and sets the one before them if any was set. So no later rounding sees a false tie."""
    cdef uint64_t mask = (1ULL << dropped) - 1
    return (bits | (bits & mask) + mask) & ~mask


cdef inline bint round_to_odd(float* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    """Keeps 13 bits: two more than a float16 has, and few enough for the float32s near a subnormal bfloat16."""
    cdef double wide
    cdef int64_t i
    for i in range(count):
        wide = x[i]
        if number is int64_t or number is uint64_t:
            wide = <double><number>make_odd(x[i], 11) if fabs(wide) > 1e15 else wide
        out[i] = double_from(make_odd(bits_of_double(wide), 53 - 13))
    return False


cdef Loop find_loop(const Call* call, int scalars) noexcept nogil:
    return NULL if scalars else conversions[<int>call.inputs[0].dtype][<int>call.outputs[0].dtype]


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Tensor* source = call.inputs[0]
    cdef Dtype given = source.dtype, dtype = call.outputs[0].dtype
    cdef const char* x = source.data + start * source.itemsize
    if given == dtype:
        return x

    cdef char* floats = out
    if is_half(given) or is_half(dtype) and given != FLOAT32:
        if dtype != FLOAT32:
            floats = stack_tile(count * sizeof(float))
        if is_half(given):
            widen_halves(given, <const uint16_t*>x, count, <float*>floats)
        elif itemsize_of(given) < 4 or dtype == FLOAT16 and given != FLOAT64:  # Exact, or inf either way.
            conversions[<int>given][<int>FLOAT32](floats, x, NULL, NULL, count)
        else:
            roundings_to_odd[<int>given](floats, x, NULL, NULL, count)
        given, x = FLOAT32, floats

    cdef Loop loop = conversions[<int>given][<int>dtype]
    cdef int64_t i
    if is_half(dtype):
        round_to_halves(dtype, <const float*>x, count, <uint16_t*>out)
    elif given != dtype and loop(out, x, NULL, NULL, count):
        for i in range(count):
            if loop(out, x + i * itemsize_of(given), NULL, NULL, 1):
                fail(call, "out_of_range", 0, start + i, ALL_AXES)
                break
    return out


cdef void define(int dtype, number* _) noexcept:
    cdef Loop* to = conversions[dtype]
    to[<int>INT8], to[<int>UINT8] = <Loop>convert[int8_t, number], <Loop>convert[uint8_t, number]
    to[<int>INT16], to[<int>UINT16] = <Loop>convert[int16_t, number], <Loop>convert[uint16_t, number]
    to[<int>INT32], to[<int>UINT32] = <Loop>convert[int32_t, number], <Loop>convert[uint32_t, number]
    to[<int>INT64], to[<int>UINT64] = <Loop>convert[int64_t, number], <Loop>convert[uint64_t, number]
    to[<int>FLOAT32], to[<int>FLOAT64] = <Loop>convert[float, number], <Loop>convert[double, number]
    to[<int>BOOL], conversions[<int>BOOL][dtype] = <Loop>to_bools[number], <Loop>from_bools[number]


define(INT8, <int8_t*>NULL)
define(INT16, <int16_t*>NULL)
define(INT32, <int32_t*>NULL)
define(INT64, <int64_t*>NULL)
define(UINT8, <uint8_t*>NULL)
define(UINT16, <uint16_t*>NULL)
define(UINT32, <uint32_t*>NULL)
define(UINT64, <uint64_t*>NULL)
define(FLOAT32, <float*>NULL)
define(FLOAT64, <double*>NULL)
roundings_to_odd[<int>INT32] = <Loop>round_to_odd[int32_t]
roundings_to_odd[<int>INT64] = <Loop>round_to_odd[int64_t]
roundings_to_odd[<int>UINT32] = <Loop>round_to_odd[uint32_t]
roundings_to_odd[<int>UINT64] = <Loop>round_to_odd[uint64_t]
roundings_to_odd[<int>FLOAT64] = <Loop>round_to_odd[double]

KERNELS = {"Cast": producer(NULL, fill, ("x",), NULL, find_loop)}
