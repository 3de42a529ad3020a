# The parts that functions of a float32 or a float64 are built from. As in numerics/exponential.pxd, they use only
# operations that IEEE rounds exactly and do not branch, so every machine gives the same bits and loops vectorise.

from cython cimport floating
from libc.stdint cimport int64_t, uint32_t, uint64_t

from numerics.exponential cimport (
    exp32_tail, exp64_tail, leading_bits, log32, log32_normal, log64, log64_normal, power_of_two32, power_of_two64,
    reduce_exp32, reduce_exp64,
)
from numerics.halves cimport bits_of, float_from

cdef enum:
    HEADROOM = 64  # Scaling up by 2**HEADROOM and back reaches the subnormals with one rounding.


cdef inline floating line(floating x, floating a, floating b) noexcept nogil:
    return a + b * x


cdef inline floating quadratic(floating x, floating a, floating b, floating c) noexcept nogil:
    return a + x * (b + c * x)


cdef inline floating cubic(floating x, floating a, floating b, floating c, floating d) noexcept nogil:
    return (a + b * x) + x * x * (c + d * x)


cdef inline floating extend(floating higher, floating x, floating a, floating b, floating c, floating d) noexcept nogil:
    """The polynomial that starts a + b * x + c * x**2 + d * x**3, and goes on as x**4 * higher."""
    return a + x * (b + c * x + x * x * (d + x * higher))


cdef inline floating opaque(floating constant, int64_t count) noexcept nogil:
    """Given a bound that it knows, gcc would blend every result instead of taking one minimum or maximum."""
    return constant + <floating>(count >> 62)


cdef inline floating at_most(floating x, floating bound, int64_t count) noexcept nogil:
    """NaN stays NaN. `count` is that of the loop, for `opaque`."""
    bound = opaque[floating](bound, count)
    return bound if bound < x else x


cdef inline floating at_least(floating x, floating bound, int64_t count) noexcept nogil:
    bound = opaque[floating](bound, count)
    return bound if bound > x else x


cdef inline floating upper_half(floating x) noexcept nogil:
    """Few enough of its leading bits that their square is exact."""
    return float_from(bits_of(x) & 0xFFFFF000U) if floating is float else leading_bits(x, 26)


cdef inline floating reduce_exp(floating x, int headroom, floating* scale) noexcept nogil:
    """Returns r and sets `scale`, which must come out normal, so that exp(x) * 2**headroom = exp(r) * scale."""
    cdef uint32_t power32
    cdef uint64_t power64
    cdef floating rest = reduce_exp32(x, &power32) if floating is float else reduce_exp64(x, &power64)
    scale[0] = power_of_two32(power32 + headroom) if floating is float else power_of_two64(power64 + headroom)
    return rest


cdef inline floating exp_tail(floating r) noexcept nogil:
    return exp32_tail(r) if floating is float else exp64_tail(r)


cdef inline floating expm1_of_rest(floating r) noexcept nogil:
    return r + exp_tail[floating](r)


cdef inline floating log_normal(floating x) noexcept nogil:
    """Only for a positive, normal, finite x."""
    return log32_normal(x) if floating is float else log64_normal(x)


cdef inline floating log_any(floating x) noexcept nogil:
    return log32(x) if floating is float else log64(x)
