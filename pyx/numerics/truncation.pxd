# From float64 to int64 in a way that vectorises with AVX2, which has no instruction for it.

from libc.math cimport trunc
from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport VECTOR_BYTES
from numerics.exponential cimport nearest_integer


cdef inline int64_t truncated(double x) noexcept nogil:
    """For an x that fits."""
    cdef uint64_t high, low
    if VECTOR_BYTES != 32:
        return <int64_t>x
    nearest_integer(trunc(x) - 2.0 ** 32 * nearest_integer(2.0 ** -32 * x, &high), &low)
    return (high << 32) + low
