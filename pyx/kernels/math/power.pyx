"""Pow. An error in y * log(x) is a relative error in the power, so it is found with more bits than the result has."""

from cython cimport floating
from libc.math cimport INFINITY, NAN, copysign, fabs, floor, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, UINT64, Loop
from kernels.math.elementwise cimport (
    HEAVY_GRAIN, Operation, broadcasting, by_tiles, integer, new_operation, number, signed_integer
)
from kernels.math.series cimport at_least, at_most
from numerics.exponential cimport exp64_tail, leading_bits, nearest_integer, power_of_two64, scale_exp64, split_log64

cdef extern from *:
    int leading_zeros "__builtin_clzll" (uint64_t bits) noexcept nogil


cdef inline uint64_t top_bit(uint64_t bits) noexcept nogil:
    return 1ULL << (63 - leading_zeros(bits | 1))


cdef inline bint may_reach(double base, int64_t exponent, double limit) noexcept nogil:
    cdef double power = 1.000001  # More than rounding can take away.
    while base > 1 and exponent > 0 and power < limit:
        power, exponent = power * base, exponent - 1
    return power >= limit


cdef bint integer_power(integer* out, const integer* x, const integer* y, void* _, int64_t count) noexcept nogil:
    """Squares and multiplies the whole tile, once for each bit of the largest exponent."""
    cdef integer[TILE] powers
    cdef integer base, least_x = 0, greatest_x = 0, least_y = 0, greatest_y = 0
    cdef uint64_t bit
    cdef int64_t i
    cdef bint faulty = False
    if count > TILE:
        return by_tiles(<Loop>integer_power[integer], out, x, y, count, sizeof(integer))
    for i in range(count):
        least_x, greatest_x = min(least_x, x[i]), max(greatest_x, x[i])
        least_y, greatest_y = min(least_y, y[i]), max(greatest_y, y[i])
        powers[i] = 1
    if least_y < 0:
        return True
    bit = top_bit(greatest_y)
    while bit != 0:
        for i in range(count):
            base = x[i]
            powers[i] *= powers[i] * (base if y[i] & <integer>bit else <integer>1)
        bit >>= 1
    if integer in signed_integer:
        if may_reach(max(-<double>least_x, <double>greatest_x), greatest_y, 1ULL << (8 * sizeof(integer) - 1)):
            faulty = has_wrapped(&powers[0], x, y, count, top_bit(greatest_y))
    memcpy(out, powers, count * sizeof(integer))
    return faulty


cdef bint has_wrapped(
    const signed_integer* powers, const signed_integer* x, const signed_integer* y, int64_t count, uint64_t bit
) noexcept nogil:
    """A power that has wrapped is off by a multiple of the dtype's range, which even a float32 estimate shows."""
    cdef float[TILE] estimates
    cdef float base, quarter_range = 1ULL << (8 * sizeof(signed_integer) - 2)
    cdef int64_t i
    cdef int wrapped = 0
    for i in range(count):
        estimates[i] = 1
    while bit != 0:
        for i in range(count):
            base = x[i]
            estimates[i] *= estimates[i] * (base if y[i] & <signed_integer>bit else <float>1)
        bit >>= 1
    for i in range(count):
        wrapped |= <float>fabs(estimates[i] - <float>powers[i]) > quarter_range
    return wrapped


cdef inline double log_or_limit(double log, double x) noexcept nogil:
    log = log if x < <double>INFINITY else x
    return <double>-INFINITY if x == 0 else log


cdef inline double log2_for_float32(double x) noexcept nogil:
    """To 37 bits."""
    cdef double n
    cdef double f = split_log64(x, 1023, &n)
    cdef double s = f / (2.0 + f)
    cdef double z = s * s
    cdef double tail = (0.5770828820364718 + 0.41170436924012743 * z) + z * z * 0.3402575208444769
    return n + s * ((2.8853900817779268 + 0.9617966790620281 * z) + z * z * tail)


cdef inline double exp2_for_float32(double x) noexcept nogil:
    """To 29 bits, within 200 of zero."""
    cdef uint64_t power
    cdef double r = x - nearest_integer(x, &power)
    cdef double square = r * r
    cdef double tail = (0.009618435747801213 + 0.0013398875018596807 * r) + square * 0.00015353768894195947
    tail = (0.24022647929867774 + 0.05550332474577875 * r) + square * tail
    return ((1.0 + 0.6931472028654703 * r) + square * tail) * power_of_two64(power)


cdef inline double long_log(double x, double* low) noexcept nogil:
    """Returns the first 26 bits of log(x), and sets `low` to about 38 more."""
    cdef bint tiny = x < power_of_two64(-1022ULL)
    cdef double n
    cdef double f = split_log64(x * power_of_two64(54) if tiny else x, 1023.0 + 54.0 if tiny else 1023.0, &n)
    # log(1 + f) = 2 * s + 2 / 3 * s**3 + ..., where s = f / (2 + f). The large terms come exactly from its head.
    cdef double reciprocal = 1.0 / (2.0 + f)
    cdef double s = f * reciprocal
    cdef double head = leading_bits(s, 13), f_head = leading_bits(f, 26)
    cdef double rest = (((f - 2.0 * head) - head * f_head) - head * (f - f_head)) * reciprocal
    cdef double z = s * s, cube = head * head * head
    cdef double square = z * z
    cdef double tail = (0.1538676956926829 + 0.13256526249185077 * z) + square * 0.1319909452521753
    tail = (0.222222225228247 + 0.18181784107458487 * z) + square * tail
    tail = (0.4000000000000229 + 0.2857142857008365 * z) + square * tail
    cdef double small = rest * (2.0 + 2.0 / 3.0 * (z + head * (s + head))) + 1.9082149292705877e-10 * n
    small = (small + 4.0690104166666664e-05 * cube) + s * square * tail
    cdef double first = 0.6931471803691238 * n, second = 2.0 * head, third = 0.6666259765625 * cube
    cdef double high = leading_bits((first + second + third) + small, 26)
    low[0] = (((first - high) + second) + third) + small
    return high


cdef inline double long_exp(double y, double high, double low) noexcept nogil:
    """exp(y * (high + low)), close enough before its last rounding that exact powers come out exact."""
    cdef uint64_t power
    cdef double y_head = leading_bits(y, 26), rough = y * high
    cdef double n = nearest_integer(1.4426950408889634 * rough, &power)
    cdef double large = y_head * high - 0.6931471803691238 * n
    cdef double small = ((y - y_head) * high + y * low) - 1.9082149292705877e-10 * n
    cdef double r = large + small
    cdef double total = 1.0 + r
    cdef double lost = ((1.0 - total) + r) + ((large - r) + small) * total
    return scale_exp64(total + (lost + exp64_tail(r)), power, rough)


cdef inline floating root(floating x) noexcept nogil:
    return <floating>INFINITY if x == <floating>-INFINITY else sqrt(x + <floating>0)


cdef inline floating signed_power(floating x, floating y, floating magnitude) noexcept nogil:
    """C's pow(x, y), given abs(x) ** y."""
    cdef floating half = <floating>0.5 * y
    cdef bint whole = <floating>floor(y) == y, even = <floating>floor(half) == half
    cdef floating power = <floating>1 if (y == 0) | (x == 1) | (x == -1) & whole else magnitude
    power = copysign(power, x) if whole & (not even) else power
    return <floating>NAN if (x < 0) & (x > <floating>-INFINITY) & (not whole) else power


cdef bint float_power(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    cdef floating[TILE] magnitudes
    cdef floating power
    cdef int64_t i
    cdef int squares = 0, roots = 0, plain = 0
    if count > TILE:
        return by_tiles(<Loop>float_power[floating], out, x, y, count, sizeof(floating))
    for i in range(count):
        squares += y[i] == 2
        roots += y[i] == <floating>0.5
        plain += (x[i] > 0) & (x[i] < <floating>INFINITY) & (fabs(y[i]) < <floating>INFINITY)
    if count > 0 and count in (squares, roots):
        power_by_scalar(out, x, y, NULL, count)
    elif plain == count and squares + roots == 0:
        power_of_magnitudes(x, y, out, count, True)
    else:
        power_of_magnitudes(x, y, &magnitudes[0], count, False)
        for i in range(count):
            power = signed_power[floating](x[i], y[i], magnitudes[i])
            out[i] = x[i] * x[i] if y[i] == 2 else root[floating](x[i]) if y[i] == <floating>0.5 else power
    return False


cdef bint power_by_scalar(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    cdef floating[TILE] exponents
    cdef floating exponent = y[0]
    cdef int64_t i
    if exponent == 2:
        for i in range(count):
            out[i] = x[i] * x[i]
    elif exponent == <floating>0.5:
        for i in range(count):
            out[i] = root[floating](x[i])
    else:
        for i in range(min(count, <int64_t>TILE)):
            exponents[i] = exponent
        while count > 0:
            float_power(out, x, &exponents[0], NULL, min(count, <int64_t>TILE))
            out, x, count = out + TILE, x + TILE, count - TILE
    return False


cdef void power_of_magnitudes(
    const floating* x, const floating* y, floating* out, int64_t count, bint is_plain
) noexcept nogil:
    # The CPU overlaps more elements in short loops than in one long one.
    cdef double[TILE] high, low
    cdef double exponent
    cdef int64_t i
    for i in range(count):
        high[i] = log2_for_float32(fabs(x[i])) if floating is float else long_log(fabs(x[i]), &low[i])
    for i in range(0 if is_plain else count):
        high[i] = log_or_limit(high[i], fabs(x[i]))
    for i in range(count):
        if floating is float:
            exponent = at_most[double](at_least[double](y[i] * high[i], -200, count), 200, count)
            out[i] = exp2_for_float32(exponent)
        else:
            out[i] = long_exp(y[i], high[i], low[i])


cdef Operation* powers = new_operation(HEAVY_GRAIN, "negative_exponent")


cdef void define(int dtype, number* _) noexcept:
    if number in floating:
        powers.loops[dtype][0b00] = <Loop>float_power[number]
        powers.loops[dtype][0b10] = <Loop>power_by_scalar[number]
    else:
        powers.loops[dtype][0] = <Loop>integer_power[number]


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

KERNELS = {"Pow": broadcasting(powers)}
