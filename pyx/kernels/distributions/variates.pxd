# From random bits to the standard variates, and the special functions that the samplers need.
# All are branch-free, so that loops over them vectorise, and give the same bits on every machine.

from libc.math cimport M_PI_2, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from abi.kernel cimport Stream
from numerics.exponential cimport bits_of_double, double_from, line32, log32_normal, log64_normal
from numerics.halves cimport bits_of, float_from
from numerics.philox cimport fill_words

cdef enum:
    PADDING = 8  # Loops run on to a multiple of this, so that they need no scalar ending.
    BATCH = 128  # Lanes that are worked on together. Their arrays stay in the L1 cache.


cdef inline int64_t padded(int64_t count) noexcept nogil:
    return (count + PADDING - 1) & -PADDING


cdef inline double open_uniform(uint64_t bits) noexcept nogil:
    """The middle of one of 2**52 equal steps, from the high bits: never 0 or 1, and 1 minus it is exact."""
    return double_from(0x3FFULL << 52 | bits >> 12) - (1 - 2.0 ** -53)


cdef inline double exponential(uint64_t bits) noexcept nogil:
    return -log64_normal(open_uniform(bits))


cdef inline void direction64(uint64_t bits, double* x, double* y) noexcept nogil:
    """A uniform point of the unit circle. The high bits give an angle within a quarter, and the lowest two which."""
    cdef double angle = M_PI_2 * (open_uniform(bits) - 0.5)
    cdef double z = angle * angle
    cdef double odd = -2.505075243854744e-08 + 1.5896498983734898e-10 * z
    cdef double even = 2.0875714024654553e-09 - 1.1359205227616792e-11 * z
    odd = (-0.0001984126982966984 + 2.755731365087112e-06 * z) + z * z * odd
    odd = angle + angle * z * ((-0.1666666666666663 + 0.008333333333322203 * z) + z * z * odd)
    even = (2.4801587289195514e-05 - 2.7557314277847467e-07 * z) + z * z * even
    even = 1.0 + (z * z * ((0.041666666666666595 - 0.0013888888888873602 * z) + z * z * even) - 0.5 * z)
    even = double_from(bits_of_double(even) | bits << 63)
    x[0], y[0] = (even if bits & 2U else odd), (odd if bits & 2U else even)


cdef inline void direction32(uint32_t bits, float* x, float* y) noexcept nogil:
    """As `direction64`, from the low 24 bits."""
    cdef float angle = <float>M_PI_2 * (float_from(0x7FU << 23 | bits >> 1 & 0x7FFFFFU | 1U) - <float>1.5)
    cdef float z = angle * angle
    cdef float odd = angle + angle * z * line32(-0.16666655, line32(0.008332165, -0.00019515869, z), z)
    cdef float even = line32(1, line32(-0.5, line32(0.041666646, line32(-0.0013887341, 2.4435758e-05, z), z), z), z)
    even = float_from(bits_of(even) | bits << 31)
    x[0], y[0] = (even if bits & 2U else odd), (odd if bits & 2U else even)


cdef inline void normal_pairs64(const uint64_t* bits, int64_t pairs, double* out) noexcept nogil:
    """The Box-Muller transform, for at most BATCH pairs. Short loops let the CPU overlap their turns."""
    cdef double squares[BATCH]
    cdef double x, y
    cdef int64_t i
    for i in range(padded(pairs)):
        squares[i] = 2 * exponential(bits[2 * i])
    for i in range(padded(pairs)):
        direction64(bits[2 * i + 1], &x, &y)
        out[2 * i], out[2 * i + 1] = sqrt(squares[i]) * x, sqrt(squares[i]) * y


cdef inline double* draw_normals(const Stream* stream, int64_t start, int64_t count, double* out) noexcept nogil:
    """Those at these positions of the stream. Returns where in `out` they start. It needs 2 * PADDING to spare."""
    cdef uint64_t bits[2 * BATCH]
    cdef int64_t done = 0, pairs, total = (count + (start & 1) + 1) >> 1
    while done < total:
        pairs = padded(min(total - done, <int64_t>BATCH))
        fill_words(stream, 4 * ((start >> 1) + done), 4 * pairs, <uint32_t*>bits)
        normal_pairs64(bits, pairs, out + 2 * done)
        done += pairs
    return out + (start & 1)


cdef inline void normal_pairs32(const uint32_t* words, int64_t pairs, float* out) noexcept nogil:
    """For at most 2 * BATCH pairs. The radius takes 40 of a pair's 64 bits, and so reaches 7.5."""
    cdef float squares[2 * BATCH]
    cdef float coarse, fine, x, y
    cdef int64_t i, count = 2 * padded((pairs + 1) >> 1)
    for i in range(count):
        coarse = <int32_t>(words[2 * i] >> 8)
        fine = <int32_t>((words[2 * i] & 0xFFU) << 9 | words[2 * i + 1] >> 23 | 1U)
        squares[i] = <float>-2 * log32_normal(coarse * <float>(2.0 ** -24) + fine * <float>(2.0 ** -41))
    for i in range(count):
        direction32(words[2 * i + 1], &x, &y)
        out[2 * i], out[2 * i + 1] = sqrtf(squares[i]) * x, sqrtf(squares[i]) * y


cdef inline double atanh_excess(double s) noexcept nogil:
    """atanh(s) - s, for s within 1/7 of zero."""
    cdef double z = s * s
    cdef double square = z * z
    cdef double tail = (1 / 15.0 + z * (1 / 17.0)) + square * (1 / 19.0)
    tail = (1 / 11.0 + z * (1 / 13.0)) + square * tail
    tail = (1 / 7.0 + z * (1 / 9.0)) + square * tail
    return s * z * ((1 / 3.0 + z * (1 / 5.0)) + square * tail)


cdef inline double log1p_excess(double t) noexcept nogil:
    """log(1 + t) - t, without cancellation, for t above -1."""
    cdef double s = t / (2 + t)
    cdef double far = log64_normal(1 + t) - t
    return 2 * atanh_excess(s) - t * s if abs(t) < 0.25 else far
