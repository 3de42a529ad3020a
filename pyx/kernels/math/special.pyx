"""Erf, Erfc, Ndtri and Lgamma. The specs state their tolerances. The polynomials, and their ratios, are minimax fits.

Each range has its own formula. A loop computes all that its tile needs, and each element picks one.
"""

from cython cimport floating
from libc.math cimport INFINITY, copysign, fabs, rint, sqrt
from libc.stdint cimport int64_t

from abi.kernel cimport TILE, Loop
from kernels.math.elementwise cimport by_tiles, function
from kernels.math.series cimport (
    HEADROOM, at_most, cubic, expm1_of_rest, extend, line, log_any, quadratic, reduce_exp, upper_half
)
from numerics.exponential cimport power_of_two32


cdef inline floating small_erf(floating x) noexcept nogil:
    """Within 1 of zero."""
    cdef floating p, z = x * x
    if floating is float:
        p = quadratic[float](z, 0.005190847, -0.00080318673, 7.9242694e-05)
        p = extend[float](p, z, 0.12837917, -0.3761263, 0.11283619, -0.026855174)
    else:
        p = cubic[double](
            z, 1.6447225858203438e-06, -1.6207128482943626e-07, 1.3714787382961248e-08, -7.786947757655658e-10
        )
        p = extend[double](
            p, z, 0.005223977605988163, -0.0008548325931341966, 0.00012055293795876234, -1.4924718543420417e-05
        )
        p = extend[double](p, z, 0.12837916709551256, -0.37612638903183476, 0.11283791670943444, -0.026866170643060277)
    return x + x * p


cdef inline float upper_tail32(float x) noexcept nogil:
    """erfc from 1 to 4, to 24 places. Its fourth root is smooth enough for a polynomial, which saves an exp."""
    cdef float p, u = x - <float>1
    p = <float>-1.3839862e-05
    p = extend[float](p, u, -0.0035007843, -0.0058051804, 0.0015538841, -5.8848305e-05)
    p = extend[float](p, u, 0.6297695, -0.41548622, 0.0043386193, 0.05072505)
    return (p * p) * (p * p)


cdef inline floating scaled_erfc(floating x) noexcept nogil:
    """erfc(x) * exp(x * x), from 0 to where erfc underflows."""
    cdef floating p, q
    if floating is float:
        p = <float>0.032596707
        p = extend[float](p, x, 1.0, 1.2367835, 0.72981733, 0.22833346)
        q = line[float](x, 0.40473738, 0.057775445)
        q = extend[float](q, x, 1.0, 2.365163, 2.39861, 1.3220184)
    else:
        p = line[double](x, 0.0011861071624844073, 6.232275863573083e-05)
        p = extend[double](p, x, 0.7799056901210114, 0.26652082804183186, 0.06520556410243639, 0.011050635370922435)
        p = extend[double](p, x, 1.0, 2.190420716283816, 2.3735934687477487, 1.6340734871583469)
        q = quadratic[double](x, 0.01964197332821511, 0.002102320207681869, 0.00011046421354330112)
        q = extend[double](q, x, 3.1228634833301063, 1.4390825425423244, 0.4821340100031415, 0.11662501316731903)
        q = extend[double](q, x, 1.0, 3.318799883379319, 5.118458116912508, 4.843087888607895)
    return p / q


cdef void upper_tails(floating* out, const floating* x, int64_t count) noexcept nogil:
    """erfc(abs(x)), for at most a tile."""
    cdef floating[TILE] rests, scales
    cdef floating size, head, shrink = power_of_two32(-HEADROOM)
    cdef int64_t i
    for i in range(count):
        size = at_most[floating](fabs(x[i]), 10.1 if floating is float else 27.3, count)
        head = upper_half[floating](size)
        # exp would magnify the rounding of the square, so that is put back.
        rests[i] = reduce_exp[floating](-(size * size), HEADROOM, &scales[i])
        rests[i] -= (head * head - size * size) + (size - head) * (size + head)
        out[i] = scaled_erfc[floating](size)
    for i in range(count):
        out[i] = (out[i] + out[i] * expm1_of_rest[floating](rests[i])) * scales[i] * shrink


cdef bint erf_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] tails
    cdef floating size, small, large
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>erf_loop[floating], out, x, NULL, count, sizeof(floating))
    if floating is double:
        upper_tails(&tails[0], x, count)
    else:
        for i in range(count):
            tails[i] = upper_tail32(at_most[floating](fabs(x[i]), 4, count))
    for i in range(count):
        size = fabs(x[i])
        small, large = small_erf[floating](size), <floating>1 - tails[i]
        out[i] = copysign(small if size < 1 else large, x[i])
    return False


cdef bint erfc_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] tails
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>erfc_loop[floating], out, x, NULL, count, sizeof(floating))
    upper_tails(&tails[0], x, count)
    for i in range(count):
        out[i] = <floating>2 - tails[i] if x[i] < 0 else tails[i]
    return False


cdef inline floating central_quantile(floating offset) noexcept nogil:
    """Of the probability 1 / 2 + offset, where offset**2 is at most 3 / 16."""
    cdef floating p, q, z = offset * offset
    cdef floating u = <floating>0.1875 - z
    if floating is float:
        p = cubic[float](u, 5.0894156, 79.5707, 243.82932, 34.33875)
        q = cubic[float](u, 1.0, 22.16092, 131.25859, 182.76752)
    else:
        p = cubic[double](u, 150454.02889983382, 303700.39486036054, 243293.2034631404, 49255.801626322296)
        p = extend[double](p, u, 5.089415545998546, 234.11120693107154, 4130.058343598187, 35205.90250708429)
        q = 23803.094550028
        q = extend[double](q, u, 65107.115565903, 194307.32095316998, 281016.4166904148, 162991.60727828005)
        q = extend[double](q, u, 1.0, 52.52602974616235, 1093.0159493579988, 11509.950630383899)
    return offset * (<floating>2.5066282746310007 + z * p / q)


cdef inline floating tail_quantile(floating t) noexcept nogil:
    """The point with a tail of exp(-t * t / 2), from t = 2.3."""
    cdef floating p, q, u = t - <floating>2
    if floating is float:
        p = cubic[float](u, 0.8984797, 0.4773154, 0.055871863, 0.0010795118)
        q = <float>0.0001617068
        q = extend[float](q, u, 1.0, 0.8034018, 0.19142799, 0.01340114)
    else:
        p = line[double](u, 1.4161086387463331e-08, 2.084285665714524e-11)
        p = extend[double](
            p, u, 0.029282285767698153, 0.0024904929681734828, 0.00010736327647665187, 2.0624228936878736e-06
        )
        p = extend[double](p, u, 0.898480371499989, 1.2355088959673188, 0.6727718983720012, 0.1884041232258643)
        q = quadratic[double](u, 3.7699598522848713e-07, 2.0981407305639226e-09, 2.3169321302244593e-12)
        q = extend[double](
            q, u, 0.08184650735693436, 0.009926628931381354, 0.0006779058350255995, 2.387203167642434e-05
        )
        q = extend[double](q, u, 1.0, 1.6472697445951192, 1.1076811381685652, 0.39582278338710686)
    return t - p / q


cdef bint ndtri_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] tails
    cdef floating tail, offset, central
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>ndtri_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        tails[i] = log_any[floating](x[i] if x[i] < <floating>0.5 else <floating>1 - x[i])
    for i in range(count):
        tail = tail_quantile[floating](<floating>sqrt(<floating>-2 * tails[i]))
        tails[i] = <floating>INFINITY if tails[i] == <floating>-INFINITY else tail
    for i in range(count):
        offset = x[i] - <floating>0.5
        central, tail = central_quantile[floating](fabs(offset)), tails[i]
        out[i] = copysign(central if offset * offset <= <floating>0.1875 else tail, offset)
    return False


cdef inline floating lgamma_over_zeros(floating x) noexcept nogil:
    """lgamma(x) / ((x - 1) * (x - 2)), from 1 / 2 to 6."""
    cdef floating p, q
    if floating is float:
        p = <float>0.2607614
        p = extend[float](p, x, 2.1201007, 17.97215, 24.237295, 6.468132)
        q = line[float](x, 3.114145, 0.06031178)
        q = extend[float](q, x, 1.0, 17.255297, 42.96925, 24.057432)
    else:
        p = quadratic[double](x, 13.860627258344724, 0.2094111502107213, 0.0001780855738347135)
        p = extend[double](p, x, 8131.926302781476, 5724.652409907914, 1836.5480739282807, 257.114543968208)
        p = extend[double](p, x, 2.8028819727795296, 133.20203274137944, 1400.1331240172112, 5200.635296177529)
        q = quadratic[double](x, 124.66631036199898, 4.659472969874518, 0.045524048399833865)
        q = extend[double](q, x, 12627.142594680936, 12382.848691629968, 5782.349499386547, 1274.5800642815855)
        q = extend[double](q, x, 1.0, 76.58443144173872, 1152.4015824251753, 5902.323359124624)
    return p / q


cdef inline floating stirling(floating x, floating log) noexcept nogil:
    """lgamma(x) from 6 up, given log(x)."""
    cdef floating p, inverse = <floating>1 / x
    cdef floating z = inverse * inverse
    if floating is float:
        p = line[float](z, 0.08333304, -0.0027461194)
    else:
        p = line[double](z, 0.0008238010356422532, -0.0014188365303734643)
        p = extend[double](
            p, z, 0.08333333333330856, -0.0027777777625487, 0.0007936475163806444, -0.0005949026259476195
        )
    return (x - <floating>0.5) * (log - <floating>1) + (<floating>0.4189385332046727 + inverse * p)


cdef void lgamma_of_magnitudes(floating* out, const floating* x, int64_t count) noexcept nogil:
    cdef floating[TILE] logs
    cdef floating size, near, far, zeros, one = 1
    cdef int64_t i
    for i in range(count):
        logs[i] = log_any[floating](fabs(x[i]))
    for i in range(count):
        size = fabs(x[i])
        # Below 1 / 2, gamma(x) = gamma(x + 1) / x.
        zeros = (size - one) * (size if size < <floating>0.5 else size - <floating>2)
        near = zeros * lgamma_over_zeros[floating](size + one if size < <floating>0.5 else size)
        near += -logs[i] if size < <floating>0.5 else <floating>0
        far = stirling[floating](size, logs[i])
        out[i] = near if size < 6 else far


cdef void lgamma_of_negatives(double* x, int64_t count) noexcept nogil:
    """Euler's reflection, gamma(x) * gamma(-x) = -pi / (x * sin(pi * x)), in place."""
    cdef double[TILE] mirrored
    cdef double p, r, z, reflected
    cdef int64_t i
    lgamma_of_magnitudes(&mirrored[0], x, count)
    for i in range(count):
        r = x[i] - rint(x[i])
        z = r * r
        p = cubic[double](
            z, -0.002346080918992457, 0.00014842794605263244, -6.972344598626603e-06, 2.452642829861382e-07
        )
        p = extend[double](p, z, -1.6449340668482264, 0.8117424252833467, -0.1907518241217047, 0.026147847808525616)
        reflected = -log_any[double](fabs(x[i] * (r + r * z * p))) - mirrored[i]
        x[i] = <double>INFINITY if x[i] == rint(x[i]) else mirrored[i] if x[i] > -1e-20 else reflected


cdef bint lgamma_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef double[TILE] wide  # The reflection cancels, and a float32 would keep too few bits.
    cdef floating[TILE] positives
    cdef int64_t i
    cdef int negatives = 0
    if count > TILE:
        return by_tiles(<Loop>lgamma_loop[floating], out, x, NULL, count, sizeof(floating))
    for i in range(count):
        negatives |= x[i] < 0
    if not negatives:
        lgamma_of_magnitudes(out, x, count)
        return False
    for i in range(count):
        wide[i] = x[i]
    lgamma_of_negatives(wide, count)
    lgamma_of_magnitudes(&positives[0], x, count)
    for i in range(count):
        out[i] = <floating>wide[i] if x[i] < 0 else positives[i]
    return False


KERNELS = {
    "Erf": function(<Loop>erf_loop[float], <Loop>erf_loop[double]),
    "Erfc": function(<Loop>erfc_loop[float], <Loop>erfc_loop[double]),
    "Ndtri": function(<Loop>ndtri_loop[float], <Loop>ndtri_loop[double]),
    "Lgamma": function(<Loop>lgamma_loop[float], <Loop>lgamma_loop[double]),
}
