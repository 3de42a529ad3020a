# Arithmetic that wraps, and makes `flags` negative if a signed integer overflowed, in ways that vectorise.

from libc.math cimport fabs, fabsf
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t

from abi.kernel cimport VECTOR_BYTES
from kernels.math.elementwise cimport number, signed_integer

cdef extern from *:
    bint multiply_overflows "__builtin_mul_overflow" (int64_t x, int64_t y, int64_t* product) noexcept nogil


cdef inline number checked_sum(number x, number y, number* flags) noexcept nogil:
    cdef number total = x + y
    if number in signed_integer:
        flags[0] |= (x ^ total) & (y ^ total)
    return total


cdef inline number checked_difference(number x, number y, number* flags) noexcept nogil:
    cdef number difference = x - y
    if number in signed_integer:
        flags[0] |= (x ^ y) & (x ^ difference)
    return difference


cdef inline number checked_product(number x, number y, number* flags) noexcept nogil:
    """A product that has wrapped is off by a multiple of the dtype's range, which even a float estimate shows."""
    cdef number product = x * y
    if number is int8_t:
        flags[0] |= -<number>(<int16_t>(x * y) != product)
    elif number is int16_t:
        flags[0] |= -<number>(<int16_t>((x * y) >> 16) != <int16_t>(product >> 15))
    elif number is int32_t:
        flags[0] |= -<number>(fabsf(<float>x * <float>y - <float>product) > <float>(1 << 30))
    elif number is int64_t:
        if VECTOR_BYTES == 64:  # Only AVX-512 multiplies and converts 64-bit integers in vectors.
            flags[0] |= -<number>(fabs(<double>x * <double>y - <double>product) > <double>(1LL << 62))
        elif multiply_overflows(x, y, &product):
            flags[0] = -1
    return product
