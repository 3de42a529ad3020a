"""Elementwise ops whose results IEEE fixes. NumPy's loops serve where they are the same on every machine."""

from cython cimport floating
from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from
from numerics.items cimport Item1, Item2, Item4, Item8, Item16, item_t
from abi.kernel cimport COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT32, INT64, Call, Tensor, itemsize_of

import numpy as np

include "elementwise.pxi"

# Unsigned integers stand for signed ones too, as both wrap.
ctypedef fused number:
    uint32_t
    uint64_t
    float
    double


cdef inline floating join(floating one, floating other, bint prefers_plus) noexcept nogil:
    """Settles a comparison made both ways round. The answers differ only for two zeros, or if one is a NaN."""
    cdef uint32_t a32, b32
    cdef uint64_t a64, b64
    if floating is float:
        a32, b32 = bits_of(one), bits_of(other)
        return float_from((a32 | b32) ^ (a32 ^ b32) & <uint32_t>prefers_plus << 31)
    else:
        a64, b64 = bits_of_double(one), bits_of_double(other)
        return double_from((a64 | b64) ^ (a64 ^ b64) & <uint64_t>prefers_plus << 63)


cdef void minimum(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = join[floating](x[i] if x[i] < y[i] else y[i], y[i] if y[i] < x[i] else x[i], False)


cdef void maximum(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = join[floating](x[i] if x[i] > y[i] else y[i], y[i] if y[i] > x[i] else x[i], True)


# NumPy's loops stop at 256 bits, which moves even memory a fifth slower, and each takes a while to start.
cdef void add(const number* x, const number* y, number* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] + y[i]


cdef void subtract(const number* x, const number* y, number* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] - y[i]


cdef void multiply(const number* x, const number* y, number* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] * y[i]


cdef void negate(const floating* x, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = -x[i]


cdef void absolute(const floating* x, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = fabs(x[i])


cdef void divide(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] / y[i]


cdef void square_root(const floating* x, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = sqrt(x[i])


cdef void multiply_complex(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    """NumPy's loop uses FMA where the CPU has it. So does gcc 12, whatever its flags, if this is a single loop."""
    cdef floating[2 * TILE] crossed
    cdef int64_t i
    cdef floating a, b, c, d
    for i in range(count):
        a, b, c, d = x[2 * i], x[2 * i + 1], y[2 * i], y[2 * i + 1]
        out[2 * i], out[2 * i + 1] = a * c, a * d
        crossed[2 * i], crossed[2 * i + 1] = -b * d, b * c
    for i in range(2 * count):
        out[i] += crossed[i]


cdef void choose(const uint8_t* condition, const item_t* t, const item_t* e, item_t* out, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef item_t when_true, when_false
    for i in range(count):
        when_true, when_false = t[i], e[i]
        out[i] = when_true if condition[i] else when_false


cdef dict choose_loops():
    by_size = {
        1: <size_t>choose[Item1],
        2: <size_t>choose[Item2],
        4: <size_t>choose[Item4],
        8: <size_t>choose[Item8],
        16: <size_t>choose[Item16],
    }
    return {dtype: by_size[itemsize_of(dtype)] for dtype in range(DTYPE_COUNT)}


cdef void prepare_product(Call* call) noexcept nogil:
    """Passes on a gather's offer when each of its rows has one factor, as in weighted message passing."""
    cdef const Tensor* out = call.outputs[0]
    cdef int port = call.inputs[0].size == out.size
    cdef const Tensor* factors = call.inputs[port]
    cdef const Tensor* rows = call.inputs[1 - port]
    cdef const Broadcast* layout = layouts_of(call) + port
    prepare(call)
    call.lookup.width = 0
    if out.dtype in (FLOAT32, FLOAT64) and rows.data == NULL and 1 < factors.size < out.size == rows.size:
        if layout.repeats and layout.width == rows.producer.lookup.width and layout.width * layout.runs == out.size:
            call.lookup = rows.producer.lookup
            call.lookup.width = layout.width if call.lookup.scales == NULL else 0
            call.lookup.scales = factors.data


cdef borrowed(ufunc, tuple own=(), Run first=NULL):
    """NumPy's loops, but for `own`, which are for the first of these dtypes."""
    dtypes = FLOAT32, FLOAT64, INT32, INT64, COMPLEX64, COMPLEX128
    return elementwise(ufunc.nin, dict(zip(dtypes, own)), LIGHT_GRAIN, ufunc, None, NULL, first)


cdef tuple sums = (<size_t>add[float], <size_t>add[double], <size_t>add[uint32_t], <size_t>add[uint64_t])
cdef tuple differences = (
    <size_t>subtract[float], <size_t>subtract[double], <size_t>subtract[uint32_t], <size_t>subtract[uint64_t]
)
cdef tuple products = (
    <size_t>multiply[float], <size_t>multiply[double], <size_t>multiply[uint32_t], <size_t>multiply[uint64_t],
    <size_t>multiply_complex[float], <size_t>multiply_complex[double],
)

KERNELS = {
    "AddV2": borrowed(np.add, sums),
    "Sub": borrowed(np.subtract, differences),
    "Mul": borrowed(np.multiply, products, prepare_product),
    "RealDiv": borrowed(np.divide, (<size_t>divide[float], <size_t>divide[double])),
    "Neg": borrowed(np.negative, (<size_t>negate[float], <size_t>negate[double])),
    "Abs": borrowed(np.absolute, (<size_t>absolute[float], <size_t>absolute[double])),
    "Floor": borrowed(np.floor),
    "Sqrt": borrowed(np.sqrt, (<size_t>square_root[float], <size_t>square_root[double])),
    "Minimum": borrowed(np.minimum, (<size_t>minimum[float], <size_t>minimum[double])),
    "Maximum": borrowed(np.maximum, (<size_t>maximum[float], <size_t>maximum[double])),
    "Equal": borrowed(np.equal),
    "NotEqual": borrowed(np.not_equal),
    "Less": borrowed(np.less),
    "LessEqual": borrowed(np.less_equal),
    "Greater": borrowed(np.greater),
    "GreaterEqual": borrowed(np.greater_equal),
    "LogicalAnd": borrowed(np.logical_and),
    "LogicalOr": borrowed(np.logical_or),
    "LogicalNot": borrowed(np.logical_not),
    "SelectV2": elementwise(3, choose_loops(), LIGHT_GRAIN),
}
