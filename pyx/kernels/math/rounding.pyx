"""Functions of one number whose results IEEE fixes: signs, whole parts and square roots."""

from cython cimport floating
from libc.math cimport ceil, fabs, floor, rint, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport (
    COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, Loop
)
from kernels.math.elementwise cimport (
    LIGHT_GRAIN, Operation, float_operation, new_operation, number, signed_integer, unary
)


cdef bint negate(number* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef number value, flags = 0
    cdef int64_t i
    for i in range(count):
        value = x[i]
        out[i] = -value
        if number in signed_integer:
            flags |= value & out[i]
    return flags < 0


cdef bint negate_complex(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    return negate[floating](out, x, NULL, NULL, 2 * count)


cdef bint absolute(number* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef number flags = 0
    cdef int64_t i
    for i in range(count):
        if number in floating:
            out[i] = fabs(x[i])
        else:
            out[i] = max(x[i], <number>-x[i]) if number in signed_integer else x[i]
            flags |= out[i]
    return flags < 0


cdef bint sign(number* out, const number* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef number unit
    cdef int64_t i
    for i in range(count):
        unit = (<number>1 if x[i] > 0 else <number>0) - (<number>1 if x[i] < 0 else <number>0)
        out[i] = x[i] if number in floating and x[i] != x[i] else unit
    return False


cdef bint round_down(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = floor(x[i])
    return False


cdef bint round_up(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = ceil(x[i])
    return False


cdef bint round_to_even(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = rint(x[i])
    return False


cdef bint square_root(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = sqrt(x[i])
    return False


cdef Operation* negations = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* magnitudes = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* signs = new_operation(LIGHT_GRAIN, NULL)


cdef void define(int dtype, number* _) noexcept:
    negations.loops[dtype][0] = <Loop>negate[number]
    magnitudes.loops[dtype][0] = <Loop>absolute[number]
    signs.loops[dtype][0] = <Loop>sign[number]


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
negations.loops[<int>COMPLEX64][0] = <Loop>negate_complex[float]
negations.loops[<int>COMPLEX128][0] = <Loop>negate_complex[double]

KERNELS = {
    "Neg": unary(negations),
    "Abs": unary(magnitudes),
    "Sign": unary(signs),
    "Floor": unary(float_operation(LIGHT_GRAIN, <Loop>round_down[float], <Loop>round_down[double])),
    "Ceil": unary(float_operation(LIGHT_GRAIN, <Loop>round_up[float], <Loop>round_up[double])),
    "Round": unary(float_operation(LIGHT_GRAIN, <Loop>round_to_even[float], <Loop>round_to_even[double])),
    "Sqrt": unary(float_operation(LIGHT_GRAIN, <Loop>square_root[float], <Loop>square_root[double])),
}
