"""FloorDiv and FloorMod. Integer division and fmod do not vectorise, so moderate numbers are divided as doubles."""

from cython cimport floating
from libc.math cimport copysign, fabs, floor, floorf, fmod
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from numerics.exponential cimport bits_of_double, double_from, leading_bits
from numerics.halves cimport round_to_bfloat16, round_to_float16, widen_bfloat16, widen_float16
from abi.kernel cimport (
    BFLOAT16, FLOAT16, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, Dtype
)

include "elementwise.pxi"

cdef enum:
    SMALL_BITS = 51  # The widest integers that `small_quotient` takes.
    LOW_DIGIT_BITS = 64 - SMALL_BITS

ctypedef fused integer:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef int64_t first_zero(const integer* y, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef integer found = 0
    for i in range(count):
        found |= y[i] == 0
    for i in range(count if found else 0):
        if y[i] == 0:
            return i
    return count


cdef inline bint fit_bits(const integer* x, int64_t count, int width) noexcept nogil:
    cdef uint64_t bits = 0, offset = 0 if integer is uint64_t else 1ULL << (width - 1)
    cdef int64_t i
    for i in range(count):
        bits |= <uint64_t>x[i] + offset
    return bits < 1ULL << width


cdef inline integer small_quotient(integer x, integer y) noexcept nogil:
    # Numbers near this one hold an integer in their low bits. Unlike a cast, that wraps, and needs no AVX-512.
    cdef double origin = 6755399441055744.0
    cdef double dividend = double_from(bits_of_double(origin) + x) - origin
    cdef double divisor = double_from(bits_of_double(origin) + y) - origin
    return <integer>(bits_of_double(floor(dividend / divisor) + origin) - bits_of_double(origin))


cdef inline integer two_digit_quotient(integer x, integer y) noexcept nogil:
    """Long division, for a 64-bit x whose two digits and their remainders fit `small_quotient`."""
    cdef integer high = x >> LOW_DIGIT_BITS, base = 1 << LOW_DIGIT_BITS
    cdef integer quotient = small_quotient[integer](high, y)
    return quotient * base + small_quotient[integer]((high - quotient * y) * base + (x & (base - 1)), y)


cdef inline integer large_quotient(integer x, integer y) noexcept nogil:
    # The CPU traps on the lowest integer over -1, and on a zero that another thread wrote after the check.
    if y == 0 or integer is int64_t and y == <integer>-1:
        return x * y
    return x // y - (x % y != 0 and (x < 0) != (y < 0))


cdef void integer_quotient(const integer* x, const integer* y, integer* out, int64_t count) noexcept nogil:
    cdef int64_t i
    if integer is int64_t or integer is uint64_t:
        if not (fit_bits(x, count, SMALL_BITS) and fit_bits(y, count, SMALL_BITS)):
            if fit_bits(y, count, SMALL_BITS - LOW_DIGIT_BITS - 1):
                for i in range(count):
                    out[i] = two_digit_quotient[integer](x[i], y[i])
            else:
                for i in range(count):
                    out[i] = large_quotient[integer](x[i], y[i])
            return
    for i in range(count):
        out[i] = small_quotient[integer](x[i], y[i])


cdef void integer_remainder(const integer* x, const integer* y, integer* out, int64_t count) noexcept nogil:
    cdef integer[TILE] quotients
    cdef int64_t i
    integer_quotient(x, y, quotients, count)
    for i in range(count):
        out[i] = x[i] - quotients[i] * y[i]


cdef void float_quotient(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = floor(x[i] / y[i])


# As in TensorFlow, a 16-bit quotient is rounded before it is floored.
cdef void float16_quotient(const uint16_t* x, const uint16_t* y, uint16_t* out, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = round_to_float16(floorf(widen_float16(round_to_float16(widen_float16(x[i]) / widen_float16(y[i])))))


cdef void bfloat16_quotient(const uint16_t* x, const uint16_t* y, uint16_t* out, int64_t count) noexcept nogil:
    cdef int64_t i
    cdef uint16_t quotient
    for i in range(count):
        quotient = round_to_bfloat16(widen_bfloat16(x[i]) / widen_bfloat16(y[i]))
        out[i] = round_to_bfloat16(floorf(widen_bfloat16(quotient)))


cdef inline bint has_small_quotient(double x, double y) noexcept nogil:
    return (fabs(x) < 67108864.0 * fabs(y)) & (fabs(y) < 1e300)  # 2**26, and no product overflows.


cdef inline double small_fmod(double x, double y) noexcept nogil:
    """Exact, since the quotient times either half of the divisor fits a double."""
    cdef double divisor = fabs(y), high = leading_bits(divisor, 26)
    cdef double quotient = floor(fabs(x) / divisor)
    cdef double rest = (fabs(x) - quotient * high) - quotient * (divisor - high)
    return copysign(rest + divisor if rest < 0 else rest, x)


cdef inline floating with_sign_of(floating rest, floating y) noexcept nogil:
    return rest + y if (rest != 0) & ((rest < 0) != (y < 0)) else rest


cdef void float_remainder(const floating* x, const floating* y, floating* out, int64_t count) noexcept nogil:
    cdef int64_t i, small = 0
    for i in range(count):
        small += has_small_quotient(x[i], y[i])
    if small == count:
        for i in range(count):
            out[i] = with_sign_of[floating](small_fmod(x[i], y[i]), y[i])
    else:
        for i in range(count):
            out[i] = with_sign_of[floating](fmod(x[i], y[i]), y[i])


cdef dict checks = {}
cdef dict remainders = {FLOAT32: <size_t>float_remainder[float], FLOAT64: <size_t>float_remainder[double]}
cdef dict quotients = {
    FLOAT16: <size_t>float16_quotient,
    BFLOAT16: <size_t>bfloat16_quotient,
    FLOAT32: <size_t>float_quotient[float],
    FLOAT64: <size_t>float_quotient[double],
}


cdef void add_loops(Dtype dtype, integer* _):
    checks[dtype] = <size_t>first_zero[integer]
    quotients[dtype] = <size_t>integer_quotient[integer]
    remainders[dtype] = <size_t>integer_remainder[integer]


add_loops(INT8, <int8_t*>NULL)
add_loops(INT16, <int16_t*>NULL)
add_loops(INT32, <int32_t*>NULL)
add_loops(INT64, <int64_t*>NULL)
add_loops(UINT8, <uint8_t*>NULL)
add_loops(UINT16, <uint16_t*>NULL)
add_loops(UINT32, <uint32_t*>NULL)
add_loops(UINT64, <uint64_t*>NULL)

KERNELS = {
    "FloorDiv": elementwise(2, quotients, HEAVY_GRAIN, None, checks, "division_by_zero"),
    "FloorMod": elementwise(2, remainders, HEAVY_GRAIN, None, checks, "division_by_zero"),
}
