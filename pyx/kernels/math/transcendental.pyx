"""Exp, Log and the activations built on them. The specs state their tolerances.

Each works in short loops over a tile. One long loop is far slower, as its chain of operations fills the CPU's queues.
"""

from cython cimport floating
from libc.math cimport INFINITY, copysign, fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from abi.kernel cimport TILE, Loop
from kernels.math.elementwise cimport by_tiles, function
from numerics.exponential cimport (
    exp32, exp32_tail, exp64, exp64_tail, log32, log32_normal, log64, log64_normal, power_of_two32, power_of_two64,
    reduce_exp32, reduce_exp64,
)
from numerics.halves cimport bits_of
from numerics.weights cimport HEADROOM, weigh


cdef inline floating reduce_exp(floating x, int headroom, floating* scale) noexcept nogil:
    """Returns r and sets `scale`, which must come out normal, so that exp(x) * 2**headroom = exp(r) * scale."""
    cdef uint32_t power32
    cdef uint64_t power64
    cdef floating rest = reduce_exp32(x, &power32) if floating is float else reduce_exp64(x, &power64)
    scale[0] = power_of_two32(power32 + headroom) if floating is float else power_of_two64(power64 + headroom)
    return rest


cdef inline floating expm1_of_rest(floating r) noexcept nogil:
    return r + (exp32_tail(r) if floating is float else exp64_tail(r))


cdef inline floating log_normal(floating x) noexcept nogil:
    return log32_normal(x) if floating is float else log64_normal(x)


cdef inline floating log1p(floating x) noexcept nogil:
    """Only from 0 to 1. The second term restores what rounding took from the sum."""
    cdef floating total = <floating>1 + x
    return log_normal[floating](total) + (x - (total - <floating>1)) / total


cdef inline floating opaque(floating constant, int64_t count) noexcept nogil:
    """Given a bound that it knows, gcc would blend every result instead of taking one minimum or maximum."""
    return constant + <floating>(count >> 62)


cdef bint exp_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    """The same steps as `weigh`, unless some result is too large for their headroom."""
    cdef floating[TILE] rests, scales
    cdef floating floor = opaque[floating](-104 if floating is float else -746, count)
    cdef floating shrink = power_of_two32(-HEADROOM)
    cdef float ceiling = 43 if floating is float else 664
    cdef int32_t highest = 0  # As bits, whose maximum vectorises.
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>exp_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        highest = max(highest, <int32_t>bits_of(<float>x[i]))
        rests[i] = reduce_exp[floating](floor if floor > x[i] else x[i], HEADROOM, &scales[i])
    if highest > <int32_t>bits_of(ceiling):
        for i in range(count):
            out[i] = exp32(x[i]) if floating is float else exp64(x[i])
    else:
        for i in range(count):
            out[i] = (<floating>1 + expm1_of_rest[floating](rests[i])) * scales[i] * shrink
    return False


cdef bint log_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating least = power_of_two32(-126U) if floating is float else power_of_two64(-1022ULL)
    cdef int64_t i
    cdef int normal = 0
    if count > TILE:
        return by_tiles(<Loop>log_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        normal += (x[i] >= least) & (x[i] < <floating>INFINITY)
    if normal == count:
        for i in range(count):
            out[i] = log_normal[floating](x[i])
    else:
        for i in range(count):
            out[i] = log32(x[i]) if floating is float else log64(x[i])
    return False


cdef inline void decay(const floating* x, floating* out, int64_t count) noexcept nogil:
    """exp(-abs(x))."""
    cdef int64_t i
    for i in range(count):
        out[i] = -fabs(x[i])
    weigh[floating](out, opaque[floating](0, count), count, out)


cdef bint sigmoid_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] small
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>sigmoid_loop[floating], out, x, NULL, count, sizeof(floating))
    decay(x, &small[0], count)
    for i in range(count):
        out[i] = (<floating>1 if x[i] >= 0 else small[i]) / (<floating>1 + small[i])
    return False


cdef bint softplus_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] small
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>softplus_loop[floating], out, x, NULL, count, sizeof(floating))
    decay(x, &small[0], count)
    for i in range(count):
        out[i] = (x[i] if x[i] > 0 else <floating>0) + log1p[floating](small[i])
    return False


cdef bint tanh_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] rests, scales
    cdef floating size, grown, saturation = opaque[floating](20, count)
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>tanh_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        size = saturation if saturation < <floating>fabs(x[i]) else <floating>fabs(x[i])
        rests[i] = reduce_exp[floating](size + size, 0, &scales[i])
    for i in range(count):
        grown = scales[i] * expm1_of_rest[floating](rests[i]) + (scales[i] - <floating>1)
        out[i] = copysign(grown / (grown + <floating>2), x[i])
    return False


KERNELS = {
    "Exp": function(<Loop>exp_loop[float], <Loop>exp_loop[double]),
    "Log": function(<Loop>log_loop[float], <Loop>log_loop[double]),
    "Sigmoid": function(<Loop>sigmoid_loop[float], <Loop>sigmoid_loop[double]),
    "Softplus": function(<Loop>softplus_loop[float], <Loop>softplus_loop[double]),
    "Tanh": function(<Loop>tanh_loop[float], <Loop>tanh_loop[double]),
}
