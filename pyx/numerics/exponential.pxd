# exp and log for float32 and float64, within about 1 ulp.
#
# They use only operations that IEEE rounds exactly, and no FMA, so every machine gives the same bits. They are
# branch-free, so loops over them vectorise. The polynomials are minimax fits, summed in pairs to shorten the chain
# of dependent operations.

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.halves cimport bits_of, float_from


cdef inline uint64_t bits_of_double(double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return bits


cdef inline double double_from(uint64_t bits) noexcept nogil:
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline double leading_bits(double value, int count) noexcept nogil:
    """Cuts a value short, so that products of such values are exact."""
    return double_from(bits_of_double(value) & (~0ULL << (53 - count)))


cdef inline float line32(float offset, float slope, float x) noexcept nogil:
    return offset + slope * x


cdef inline float reduce_exp32(float x, uint32_t* power) noexcept nogil:
    """Returns r and sets `power`, in two's complement, so that exp(x) = exp(r) * 2**power."""
    cdef float rounder = 12582912.0  # Adding 1.5 * 2**23 rounds to an integer and leaves it in the low bits.
    cdef float shifted = line32(rounder, 1.4426950408889634, x)
    cdef float n = shifted - rounder
    power[0] = bits_of(shifted) - bits_of(rounder)
    # log(2) comes in two parts, and n times the first is exact.
    return line32(line32(x, -0.693145751953125, n), -1.4286068e-06, n)


cdef inline float exp32_tail(float r) noexcept nogil:
    """exp(r) - 1 - r, for r within log(2) / 2 of zero."""
    cdef float square = r * r
    cdef float tail = line32(line32(0.041668404, 0.00836885, r), 0.0013814095, square)
    return square * (line32(0.49999994, 0.1666652, r) + square * tail)


cdef inline float split_exp32(float x, uint32_t* power) noexcept nogil:
    """Returns f and sets `power` so that exp(x) = (1 + f) * 2**power."""
    cdef float r = reduce_exp32(x, power)
    return r + exp32_tail(r)


cdef inline double exp64_tail(double r) noexcept nogil:
    """exp(r) - 1 - r, for r within log(2) / 2 of zero."""
    cdef double square = r * r
    cdef double tail = 2.7630464300420416e-07 + 2.4999928927022347e-08 * r
    tail = (2.4801492542969005e-05 + 2.755758779415454e-06 * r) + square * tail
    tail = (0.0013888888944114267 + 0.00019841269503914998 * r) + square * tail
    tail = (0.04166666666652854 + 0.00833333333349616 * r) + square * tail
    tail = (0.5000000000000011 + 0.1666666666666641 * r) + square * tail
    return square * tail


cdef inline double nearest_integer(double x, uint64_t* integer) noexcept nogil:
    """Also sets `integer` to it, in two's complement. The magnitude of x must be below 2**51."""
    cdef double rounder = 6755399441055744.0
    integer[0] = bits_of_double(rounder + x) - bits_of_double(rounder)
    return (rounder + x) - rounder


cdef inline double reduce_exp64(double x, uint64_t* power) noexcept nogil:
    cdef double n = nearest_integer(1.4426950408889634 * x, power)
    return (x - 0.6931471803691238 * n) - 1.9082149292705877e-10 * n


cdef inline double split_exp64(double x, uint64_t* power) noexcept nogil:
    cdef double r = reduce_exp64(x, power)
    return r + exp64_tail(r)


cdef inline float power_of_two32(uint32_t power) noexcept nogil:
    return float_from((power + 127U) << 23)


cdef inline double power_of_two64(uint64_t power) noexcept nogil:
    return double_from((power + 1023U) << 52)


cdef inline double exp64_normal(double x) noexcept nogil:
    """exp64 for x from -708 to 709, where the result is a normal number. Beyond them it is meaningless."""
    cdef uint64_t power
    cdef double mantissa = 1.0 + split_exp64(x, &power)
    return mantissa * power_of_two64(power)


cdef inline float exp32(float x) noexcept nogil:
    cdef uint32_t power
    cdef float mantissa = <float>1 + split_exp32(x, &power)
    # Two factors reach the subnormals and the largest numbers, with one rounding.
    cdef uint32_t half = power >> 1
    cdef float y = mantissa * power_of_two32(half) * power_of_two32(power - half)
    y = <float>0 if x < <float>-104 else y
    return <float>INFINITY if x > <float>89 else y


cdef inline double scale_exp64(double mantissa, uint64_t power, double x) noexcept nogil:
    """exp(x) from its parts, which are meaningless where it underflows or overflows."""
    cdef uint64_t half = power >> 1
    cdef double y = mantissa * power_of_two64(half) * power_of_two64(power - half)
    y = 0.0 if x < -746.0 else y
    return <double>INFINITY if x > 710.0 else y


cdef inline double exp64(double x) noexcept nogil:
    cdef uint64_t power
    cdef double mantissa = 1.0 + split_exp64(x, &power)
    return scale_exp64(mantissa, power, x)


cdef inline float log32_scaled(float x, float bias) noexcept nogil:
    """log(x * 2**(127 - bias)) for a positive, normal, finite x."""
    cdef uint32_t root_half = 0x3F3504F3U  # x = (1 + f) * 2**n, with 1 + f from sqrt(1/2) to sqrt(2).
    cdef uint32_t shifted = bits_of(x) + (bits_of(1) - root_half)
    cdef float n = <float><int32_t>(shifted >> 23) - bias
    cdef float f = float_from((shifted & 0x7FFFFFU) + root_half) - <float>1
    # log(1 + f) = 2 * atanh(s), arranged so that the exact term f is added late.
    cdef float s = f / (<float>2 + f)
    cdef float z = s * s
    cdef float tail = z * (<float>0.66666776 + z * line32(0.3997747, 0.29873773, z))
    cdef float half_square = <float>0.5 * f * f
    return line32(f - (half_square - line32(s * (half_square + tail), 1.4286068e-06, n)), 0.693145751953125, n)


cdef inline double split_log64(double x, double bias, double* n) noexcept nogil:
    """Returns f and sets `n`, as log32_scaled finds them."""
    cdef uint64_t root_half = 0x3FE6A09E667F3BCDULL
    cdef uint64_t shifted = bits_of_double(x) + (bits_of_double(1) - root_half)
    cdef double unit = 4503599627370496.0  # Its last bit is worth 1. Only AVX-512 can convert an int64.
    n[0] = double_from(shifted >> 52 | bits_of_double(unit)) - (unit + bias)
    return double_from((shifted & 0xFFFFFFFFFFFFFULL) + root_half) - 1.0


cdef inline double log64_scaled(double x, double bias) noexcept nogil:
    """log(x * 2**(1023 - bias)) for a positive, normal, finite x."""
    cdef double n
    cdef double f = split_log64(x, bias, &n)
    cdef double s = f / (2.0 + f)
    cdef double z = s * s
    cdef double square = z * z
    cdef double tail = (0.1818357520208521 + 0.15313759117186654 * z) + square * 0.14798998133108063
    tail = (0.2857142874424013 + 0.22222198373673685 * z) + square * tail
    tail = z * ((0.6666666666666735 + 0.39999999999406727 * z) + square * tail)
    cdef double half_square = 0.5 * f * f
    return (f - (half_square - (s * (half_square + tail) + 1.9082149292705877e-10 * n))) + 0.6931471803691238 * n


cdef inline float log32_normal(float x) noexcept nogil:
    """log32 for a positive, normal, finite x."""
    return log32_scaled(x, 127)


cdef inline double log64_normal(double x) noexcept nogil:
    return log64_scaled(x, 1023)


cdef inline float log32(float x) noexcept nogil:
    cdef bint tiny = x < power_of_two32(-126U)
    cdef float y = log32_scaled(x * power_of_two32(24) if tiny else x, <float>(127 + 24) if tiny else <float>127)
    y = y if x < <float>INFINITY else x
    y = <float>-INFINITY if x == 0 else y
    return <float>NAN if x < 0 else y


cdef inline double log64(double x) noexcept nogil:
    cdef bint tiny = x < power_of_two64(-1022ULL)
    cdef double y = log64_scaled(x * power_of_two64(54) if tiny else x, 1023.0 + 54.0 if tiny else 1023.0)
    y = y if x < <double>INFINITY else x
    y = <double>-INFINITY if x == 0 else y
    return <double>NAN if x < 0 else y
