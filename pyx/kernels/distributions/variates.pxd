# From random bits to the standard variates, and the special functions that the samplers need.
# All are branch-free, so that loops over them vectorise, and give the same bits on every machine.

from libc.math cimport M_LN2, M_PI_2, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from abi.kernel cimport Stream
from numerics.exponential cimport bits_of_double, double_from, line32, log64_normal, split_log64
from numerics.halves cimport bits_of, float_from
from numerics.philox cimport fill_words
from numerics.waves cimport waves64

cdef enum:
    PADDING = 8  # Loops run on to a multiple of this, so that they need no scalar ending.
    BATCH = 128  # Lanes that are worked on together. Their arrays stay in the L1 cache.
    NARROW_PAIRS = 1024  # Pairs of float32 draws. Shorter loops over them would spend much of their time starting.


cdef inline int64_t padded(int64_t count) noexcept nogil:
    return (count + PADDING - 1) & -PADDING


cdef inline double open_uniform(uint64_t bits) noexcept nogil:
    """The middle of one of 2**52 equal steps, from the high bits: never 0 or 1, and 1 minus it is exact."""
    return double_from(0x3FFULL << 52 | bits >> 12) - (1 - 2.0 ** -53)


cdef inline double atanh_excess(double s) noexcept nogil:
    """atanh(s) - s, by a fit for s within 3 - sqrt(8) of zero."""
    cdef double z = s * s
    cdef double square = z * z
    cdef double tail = (0.09091444716878758 + 0.07665855673336498 * z) + square * 0.07308288210822193
    tail = (0.14285714313000714 + 0.11111105565280363 * z) + square * tail
    return s * z * ((0.3333333333333335 + 0.19999999999949725 * z) + square * tail)


cdef inline void take_logs(double* values, int64_t count, double factor) noexcept nogil:
    """Replaces positive, normal numbers by `factor` times their logarithms, to within about 2 ulp.

    In two short loops the CPU overlaps many turns, which makes this twice as fast as one loop over log64_normal.
    """
    cdef double wholes[BATCH]
    cdef double fraction, power
    cdef int64_t i, size
    while count > 0:
        size = padded(min(count, <int64_t>BATCH))
        for i in range(size):
            fraction = split_log64(values[i], 1023, &power)
            values[i], wholes[i] = fraction / (2 + fraction), (factor * M_LN2) * power
        for i in range(size):
            values[i] = wholes[i] + (2 * factor) * (values[i] + atanh_excess(values[i]))
        values, count = values + size, count - size


cdef inline void exponentials(const uint64_t* bits, int step, int64_t count, double scale, double* out) noexcept nogil:
    cdef int64_t i
    for i in range(padded(count)):
        out[i] = open_uniform(bits[step * i])
    take_logs(out, count, -scale)


cdef inline void direction64(uint64_t bits, double* x, double* y) noexcept nogil:
    """A uniform point of the unit circle. The high bits give an angle within a quarter, and the lowest two which."""
    cdef double odd, even
    waves64(M_PI_2 * (open_uniform(bits) - 0.5), &odd, &even)
    even = double_from(bits_of_double(even) | bits << 63)
    cdef bint is_turned = <int64_t>(bits << 62) < 0
    x[0], y[0] = (even if is_turned else odd), (odd if is_turned else even)


cdef inline void direction32(uint32_t bits, float* x, float* y) noexcept nogil:
    """As `direction64`, from the low 24 bits. The fits take the angle in quarter turns."""
    cdef float angle = float_from(0x7FU << 23 | bits & 0x7FFFFFU | 1U) - <float>1.5
    cdef float z = angle * angle
    cdef float odd = angle * (line32(1.5707964, -0.6459635, z) + z * z * line32(0.07968022, -0.004602149, z))
    cdef float even = line32(1.0, -1.233697, z) + z * z * line32(0.25359857, -0.02040816, z)
    even = float_from(bits_of(even) | bits << 31)
    x[0], y[0] = (even if bits & 1U << 23 else odd), (odd if bits & 1U << 23 else even)


cdef inline void normal_pairs64(const uint64_t* bits, int64_t pairs, double* out) noexcept nogil:
    """The Box-Muller transform, for at most BATCH pairs."""
    cdef double[BATCH] squares, xs, ys
    cdef uint64_t angles[BATCH]
    cdef int64_t i
    for i in range(padded(pairs)):
        squares[i], angles[i] = open_uniform(bits[2 * i]), bits[2 * i + 1]
    take_logs(squares, pairs, -2)
    for i in range(padded(pairs)):
        direction64(angles[i], &xs[i], &ys[i])
    for i in range(padded(pairs)):
        out[2 * i], out[2 * i + 1] = sqrt(squares[i]) * xs[i], sqrt(squares[i]) * ys[i]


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
    """For at most NARROW_PAIRS, in stages as `take_logs` is. The radius takes 39 bits, and so reaches 7.4."""
    cdef float[NARROW_PAIRS] radii, wholes
    cdef uint32_t angles[NARROW_PAIRS]
    cdef uint32_t shifted, root_half = 0x3F3504F3U
    cdef float u, s, z, x, y
    cdef int64_t i, count = 2 * padded((pairs + 1) >> 1)
    for i in range(count):
        angles[i] = words[2 * i + 1]
        u = line32(<int32_t>(words[2 * i] >> 1), 2.0 ** -9, <int32_t>(angles[i] >> 23 | 1U))  # Times 2**31.
        shifted = min(bits_of(u), bits_of(2.0 ** 31) - 1U) + (bits_of(1) - root_half)  # It must not round up to 1.
        u = float_from((shifted & 0x7FFFFFU) + root_half)
        radii[i] = (<float>1 - u) / (<float>1 + u)
        wholes[i] = <float>(2 * M_LN2) * <float>(127 + 31 - <int32_t>(shifted >> 23))
    for i in range(count):
        s, z = radii[i], radii[i] * radii[i]
        radii[i] = sqrtf(line32(wholes[i], s, line32(4, 1.3333355, z) + z * z * line32(0.7995494, 0.59747546, z)))
    for i in range(count):
        direction32(angles[i], &x, &y)
        out[2 * i], out[2 * i + 1] = radii[i] * x, radii[i] * y


cdef inline double log1p_excess(double t) noexcept nogil:
    """log(1 + t) - t, without cancellation, for t above -1."""
    cdef double s = t / (2 + t)
    cdef double far = log64_normal(1 + t) - t
    return 2 * atanh_excess(s) - t * s if abs(t) < 0.25 else far
