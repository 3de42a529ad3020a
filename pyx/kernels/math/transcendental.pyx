"""Exp, Log and the activations built on them. The specs state their tolerances.

Each works in short loops over a tile. One long loop is far slower, as its chain of operations fills the CPU's queues.
"""

from cython cimport floating
from libc.math cimport INFINITY, NAN, copysign, fabs
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport TILE, Loop
from kernels.math.elementwise cimport by_tiles, function
from kernels.math.exp_loops cimport finish_exps, start_exp
from kernels.math.series cimport at_least, at_most, exp_tail, expm1_of_rest, log_any, log_normal, reduce_exp
from numerics.exponential cimport bits_of_double, exp32, exp64, power_of_two32, power_of_two64
from numerics.halves cimport bits_of


cdef inline floating log1p(floating x) noexcept nogil:
    """Only for a finite x above -1. The second term restores what rounding took from the sum."""
    cdef floating total = <floating>1 + x
    return log_normal[floating](total) + (x - (total - <floating>1)) / total


cdef bint exp_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    """Gives the bits of exp32 or exp64, which it needs only if some result is too large for the headroom."""
    cdef floating[TILE] rests, scales
    cdef int32_t highest32 = 0  # As bits, whose maximum vectorises.
    cdef int64_t i, highest64 = 0
    if count > TILE:
        return by_tiles(<Loop>exp_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        if floating is float:
            highest32 = max(highest32, <int32_t>bits_of(x[i]))
        else:
            highest64 = max(highest64, <int64_t>bits_of_double(x[i]))
        rests[i] = start_exp[floating](x[i], count, &scales[i])
    if highest32 > <int32_t>bits_of(43) or highest64 > <int64_t>bits_of_double(664):
        for i in range(count):
            out[i] = exp32(x[i]) if floating is float else exp64(x[i])
    else:
        finish_exps(&rests[0], &scales[0], count, out, x + count)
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
            out[i] = log_any[floating](x[i])
    return False


cdef bint expm1_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    """Finds half the result, since the last scale before overflow is itself too large."""
    cdef floating[TILE] rests, scales
    cdef floating half, ceiling = 89 if floating is float else 710
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>expm1_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        rests[i] = at_most[floating](at_least[floating](x[i], -40, count), ceiling, count)
        rests[i] = reduce_exp[floating](rests[i], -1, &scales[i])
    for i in range(count):
        half = ((scales[i] - <floating>0.5) + scales[i] * rests[i]) + scales[i] * exp_tail[floating](rests[i])
        out[i] = x[i] if <floating>fabs(x[i]) < <floating>1e-18 else half + half
    return False


cdef bint log1p_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating log
    cdef int64_t i
    for i in range(count):
        log = log1p[floating](x[i])
        log = log if x[i] > -1 else <floating>-INFINITY if x[i] == -1 else <floating>NAN
        out[i] = x[i] if (x[i] == 0) | (x[i] == <floating>INFINITY) else log
    return False


cdef void decay(const floating* x, int64_t count, floating* out) noexcept nogil:
    """exp(-abs(x))."""
    cdef floating[TILE] scales
    cdef int64_t i
    for i in range(count):
        out[i] = start_exp[floating](-fabs(x[i]), count, &scales[i])
    finish_exps(out, &scales[0], count, out, x + count)


cdef bint sigmoid_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] small
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>sigmoid_loop[floating], out, x, NULL, count, sizeof(floating))
    decay(x, count, &small[0])
    for i in range(count):
        out[i] = (<floating>1 if x[i] >= 0 else small[i]) / (<floating>1 + small[i])
    return False


cdef bint softplus_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] small
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>softplus_loop[floating], out, x, NULL, count, sizeof(floating))
    decay(x, count, &small[0])
    for i in range(count):
        out[i] = (x[i] if x[i] > 0 else <floating>0) + log1p[floating](small[i])
    return False


cdef bint tanh_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] rests, scales
    cdef floating size, grown
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>tanh_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        size = at_most[floating](fabs(x[i]), 20, count)
        rests[i] = reduce_exp[floating](size + size, 0, &scales[i])
    for i in range(count):
        grown = scales[i] * expm1_of_rest[floating](rests[i]) + (scales[i] - <floating>1)
        out[i] = copysign(grown / (grown + <floating>2), x[i])
    return False


KERNELS = {
    "Exp": function(<Loop>exp_loop[float], <Loop>exp_loop[double]),
    "Expm1": function(<Loop>expm1_loop[float], <Loop>expm1_loop[double]),
    "Log1p": function(<Loop>log1p_loop[float], <Loop>log1p_loop[double]),
    "Log": function(<Loop>log_loop[float], <Loop>log_loop[double]),
    "Sigmoid": function(<Loop>sigmoid_loop[float], <Loop>sigmoid_loop[double]),
    "Softplus": function(<Loop>softplus_loop[float], <Loop>softplus_loop[double]),
    "Tanh": function(<Loop>tanh_loop[float], <Loop>tanh_loop[double]),
}
