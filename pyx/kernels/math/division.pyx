"""FloorDiv and FloorMod. Integer division and fmod do not vectorise, so moderate numbers are divided as doubles."""

from cython cimport floating
from libc.math cimport copysign, fabs, floor, fma, fmaf, fmod
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport (
    FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, UINT64, VECTOR_BYTES, Loop
)
from kernels.math.elementwise cimport (
    HEAVY_GRAIN, Operation, broadcasting, by_tiles, integer, new_operation, number, signed_integer
)
from numerics.exponential cimport bits_of_double, double_from, leading_bits

cdef enum:
    SMALL_BITS = 51  # The widest integers that `small_quotient` takes.
    LOW_DIGIT_BITS = 64 - SMALL_BITS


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
    # The CPU traps on the lowest integer over -1, and on a zero.
    if y == 0 or integer is int64_t and y == <integer>-1:
        return x * y
    return x // y - (x % y != 0 and (x < 0) != (y < 0))


cdef void divide_integers(integer* out, const integer* x, const integer* y, int64_t count) noexcept nogil:
    """The lowest integer over -1 wraps, and any integer over 0 is meaningless."""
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


cdef bint integer_quotient(integer* out, const integer* x, const integer* y, void* _, int64_t count) noexcept nogil:
    cdef integer faults = 0, lowest = <integer>(1ULL << (8 * sizeof(integer) - 1))
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>integer_quotient[integer], out, x, y, count, sizeof(integer))
    for i in range(count):
        faults |= y[i] == 0
        if integer in signed_integer:
            faults |= (x[i] == lowest) & (y[i] == -1)
    divide_integers(out, x, y, count)
    return faults != 0


cdef bint integer_remainder(integer* out, const integer* x, const integer* y, void* _, int64_t count) noexcept nogil:
    cdef integer[TILE] quotients
    cdef integer faults = 0
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>integer_remainder[integer], out, x, y, count, sizeof(integer))
    divide_integers(&quotients[0], x, y, count)
    for i in range(count):
        faults |= y[i] == 0
        out[i] = x[i] - quotients[i] * y[i]
    return faults != 0


cdef bint float_quotient(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    """A quotient just short of a whole number may round up to it, which the sign of the remainder shows."""
    cdef floating quotient, whole, rest, last_exact = 1LL << (24 if floating is float else 53)
    cdef int64_t i
    for i in range(count):
        quotient = x[i] / y[i]
        whole, rest = floor(quotient), 0
        if VECTOR_BYTES > 16 or whole == quotient:  # FMA is exact everywhere, but may be slow without AVX2.
            rest = fmaf(-whole, y[i], x[i]) if floating is float else fma(-whole, y[i], x[i])
        rest = x[i] if whole == 0 else rest  # Even if y is infinite.
        rest = -rest if y[i] < 0 else rest
        out[i] = whole - <floating>1 if (rest < 0) & (<floating>fabs(whole) <= last_exact) else whole
    return False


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


cdef bint float_remainder(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    cdef int64_t i, small = 0
    if count > TILE:
        return by_tiles(<Loop>float_remainder[floating], out, x, y, count, sizeof(floating))
    for i in range(count):
        small += has_small_quotient(x[i], y[i])
    if small == count:
        for i in range(count):
            out[i] = with_sign_of[floating](small_fmod(x[i], y[i]), y[i])
    else:
        for i in range(count):
            out[i] = with_sign_of[floating](fmod(x[i], y[i]), y[i])
    return False


cdef Operation* quotients = new_operation(HEAVY_GRAIN, "division_by_zero")
cdef Operation* remainders = new_operation(HEAVY_GRAIN, "division_by_zero")


cdef void define(int dtype, number* _) noexcept:
    if number in floating:
        quotients.loops[dtype][0] = <Loop>float_quotient[number]
        remainders.loops[dtype][0] = <Loop>float_remainder[number]
    else:
        quotients.loops[dtype][0] = <Loop>integer_quotient[number]
        remainders.loops[dtype][0] = <Loop>integer_remainder[number]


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

KERNELS = {"FloorDiv": broadcasting(quotients), "FloorMod": broadcasting(remainders)}
