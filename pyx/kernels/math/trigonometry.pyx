"""Sin, Cos, Tan and Atan2. The specs state their tolerances, and the polynomials are minimax fits."""

from cython cimport floating
from libc.math cimport INFINITY, M_2_PI, M_PI_2, copysign, fabs
from libc.stdint cimport int64_t, uint32_t, uint64_t

from abi.kernel cimport TILE, Loop
from kernels.math.elementwise cimport HEAVY_GRAIN, broadcasting, by_tiles, float_operation, function
from kernels.math.series cimport cubic, extend, line, quadratic
from numerics.exponential cimport bits_of_double, leading_bits, nearest_integer, power_of_two64

cdef extern from *:
    ctypedef long long int128 "__int128"
    ctypedef unsigned long long uint128 "unsigned __int128"

cdef enum:
    HUGE_ANGLE = 1 << 20  # Below this, the count of quarter turns times 33 bits of pi / 2 is exact.

# The bits of 2 / pi, after 64 zeros.
cdef uint64_t[20] TWO_OVER_PI = [
    0x0000000000000000ULL, 0xA2F9836E4E441529ULL, 0xFC2757D1F534DDC0ULL, 0xDB6295993C439041ULL, 0xFE5163ABDEBBC561ULL,
    0xB7246E3A424DD2E0ULL, 0x06492EEA09D1921CULL, 0xFE1DEB1CB129A73EULL, 0xE88235F52EBB4484ULL, 0xE99C7026B45F7E41ULL,
    0x3991D639835339F4ULL, 0x9C845F8BBDF9283BULL, 0x1FF897FFDE05980FULL, 0xEF2F118B5A0A6D1FULL, 0x6D367ECF27CB09B7ULL,
    0x4F463F669E5FEA2DULL, 0x7527BAC7EBE5F17BULL, 0x3D0739F78A5292EAULL, 0x6BFB5FB11F8D5D08ULL, 0x56033046FC7B6BABULL,
]


cdef inline uint32_t reduce_angle(floating x, floating* rest, floating* low) noexcept nogil:
    """Returns the nearest count of quarter turns. What is left of x is `rest`, and for a float64 `low` more."""
    cdef uint64_t quarters
    cdef double n = nearest_integer(M_2_PI * x, &quarters)
    cdef double first = x - 1.5707963267341256 * n, second = 6.077100506303966e-11 * n
    cdef double third = 2.0222662487111665e-21 * n
    if floating is float:
        rest[0], low[0] = first - 6.077100506506192e-11 * n, 0
    else:
        rest[0] = (first - second) - third
        low[0] = ((first - (first - second)) - second) + (((first - second) - rest[0]) - third)
        low[0] -= 8.4784276603689e-32 * n
    return <uint32_t>quarters


cdef uint32_t reduce_huge_angle(double x, double* rest, double* low) noexcept nogil:
    """Payne and Hanek's method: only 192 bits of 2 / pi matter, as those before them make whole turns."""
    cdef uint64_t bits = bits_of_double(x), mantissa = bits & ((1ULL << 52) - 1) | 1ULL << 52
    cdef int word, skipped = <int>(bits >> 52 & 0x7FF) - 1075 - 2 + 64
    cdef uint64_t[3] window
    cdef const uint64_t* words = TWO_OVER_PI + skipped // 64
    for word in range(3):
        window[word] = <uint64_t>((<uint128>words[word] << 64 | words[word + 1]) >> (64 - skipped % 64))
    # The fraction of a turn, in 128 bits. The top two count quarters.
    cdef uint128 turn = (<uint128>window[0] << 64 | window[1]) * mantissa + (<uint128>window[2] * mantissa >> 64)
    turn = -turn if x < 0 else turn
    cdef int128 fraction = <int128>(turn << 2) >> 2
    cdef double head = leading_bits(<double>fraction, 26), tail = <double>(fraction - <int128>head)
    cdef double large = head * 1.5707963109016418 * power_of_two64(-126ULL)
    cdef double small = (head * 1.5893254773528196e-08 + tail * M_PI_2) * power_of_two64(-126ULL)
    rest[0] = large + small
    low[0] = (large - rest[0]) + small
    return <uint32_t>((turn - <uint128>fraction) >> 126)


cdef inline void reduce_angles(
    const floating* x, int64_t count, uint32_t* quarters, floating* rests, floating* lows
) noexcept nogil:
    cdef double rest, low
    cdef int64_t i
    cdef int huge = 0
    for i in range(count):
        quarters[i] = reduce_angle[floating](x[i], &rests[i], &lows[i])
        huge |= <floating>fabs(x[i]) >= <floating>HUGE_ANGLE
    for i in range(count if huge else 0):
        if <double>HUGE_ANGLE <= fabs(x[i]) < <double>INFINITY:
            quarters[i] = reduce_huge_angle(x[i], &rest, &low)
            rests[i], lows[i] = rest, low


cdef inline floating sine_of_rest(floating r, floating low) noexcept nogil:
    cdef floating p, z = r * r
    if floating is float:
        p = quadratic[float](z, -0.16666655, 0.008332188, -0.00019517995)
    else:
        p = line[double](z, -2.5050738451355197e-08, 1.589567152918531e-10)
        p = extend[double](
            p, z, -0.1666666666666663, 0.008333333333321896, -0.00019841269829421626, 2.755731356327841e-06
        )
    return r + (r * z * p if floating is float else r * z * p + low * (1 - 0.5 * z))


cdef inline floating cosine_of_rest(floating r, floating low) noexcept nogil:
    cdef floating p, z = r * r
    if floating is float:
        p = quadratic[float](z, 0.041666646, -0.0013887311, 2.4432498e-05)
    else:
        p = line[double](z, 2.0875706597177123e-09, -1.1358793532036451e-11)
        p = extend[double](
            p, z, 0.041666666666666595, -0.0013888888888873387, 2.480158728903947e-05, -2.755731422760634e-07
        )
    return <floating>1 - (<floating>0.5 * z - (z * z * p if floating is float else z * z * p - r * low))


cdef inline bint wave(floating* out, const floating* x, int64_t count, uint32_t lead) noexcept nogil:
    """The sine of each angle plus `lead` quarter turns, for at most a tile."""
    cdef floating[TILE] rests, lows
    cdef uint32_t[TILE] quarters
    cdef floating sine, cosine, height
    cdef int64_t i
    reduce_angles(x, count, quarters, &rests[0], &lows[0])
    for i in range(count):
        sine, cosine = sine_of_rest[floating](rests[i], lows[i]), cosine_of_rest[floating](rests[i], lows[i])
        height = cosine if (quarters[i] + lead) & 1U else sine
        height = -height if (quarters[i] + lead) & 2U else height
        out[i] = x[i] if (lead == 0) & (x[i] == 0) else height  # The sums above lose the sign of a zero.
    return False


cdef bint sin_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    if count > TILE:
        return by_tiles(<Loop>sin_loop[floating], out, x, NULL, count, sizeof(floating))
    return wave(out, x, count, 0)


cdef bint cos_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    if count > TILE:
        return by_tiles(<Loop>cos_loop[floating], out, x, NULL, count, sizeof(floating))
    return wave(out, x, count, 1)


cdef bint tan_loop(floating* out, const floating* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef floating[TILE] rests, lows
    cdef uint32_t[TILE] quarters
    cdef floating sine, cosine, slope
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>tan_loop[floating], out, x, NULL, count, sizeof(floating))
    reduce_angles(x, count, quarters, &rests[0], &lows[0])
    for i in range(count):
        sine, cosine = sine_of_rest[floating](rests[i], lows[i]), cosine_of_rest[floating](rests[i], lows[i])
        slope = (-cosine if quarters[i] & 1U else sine) / (sine if quarters[i] & 1U else cosine)
        out[i] = x[i] if x[i] == 0 else slope
    return False


cdef inline floating small_arctangent(floating t) noexcept nogil:
    """Within 1 / 2 of zero."""
    cdef floating p, z = t * t
    if floating is float:
        p = <float>-0.051393386
        p = extend[float](p, z, -0.33333236, 0.19994295, -0.14175852, 0.1016408)
    else:
        p = cubic[double](z, -0.0512270502172853, 0.04188367700397419, -0.02746345204237636, 0.010135909788332368)
        p = extend[double](p, z, -0.09090896430559708, 0.07692076629606136, -0.06663836667107306, 0.058584651181391674)
        p = extend[double](p, z, -0.33333333333332993, 0.1999999999990563, -0.1428571427658655, 0.11111110667638681)
    return t + t * z * p


cdef inline floating reduce_point(floating y, floating x, floating* eighths) noexcept nogil:
    """Returns t, so that the angle of (x, abs(y)) is `eighths` of a turn plus atan(t)."""
    cdef floating rise = fabs(y), run = fabs(x)
    cdef floating short_side = run if run < rise else rise, long_side = rise if run < rise else run
    cdef floating shrink = <floating>0.5 if short_side > 1 else <floating>1  # So that the sum stays finite.
    cdef floating near = shrink * short_side, far = shrink * long_side
    cdef bint is_diagonal = (short_side + short_side > long_side) | (short_side == <floating>INFINITY)
    cdef floating t = (near - far if is_diagonal else near) / (near + far if is_diagonal else far)
    cdef floating turned = <floating>1 if is_diagonal else <floating>0
    t = <floating>0 if rise == run else t
    t, turned = -t if run < rise else t, <floating>2 - turned if run < rise else turned
    cdef bint is_left = <floating>copysign(1, x) < 0
    eighths[0] = <floating>4 - turned if is_left else turned
    return -t if is_left else t


cdef bint atan2_loop(floating* out, const floating* y, const floating* x, void* _, int64_t count) noexcept nogil:
    cdef floating[TILE] slopes, eighths
    cdef floating head = 0.785398006439209 if floating is float else 0.7853981633974483  # Its multiples are exact.
    cdef floating tail = 1.5695823932524066e-07 if floating is float else 3.061616997868383e-17
    cdef int64_t i
    if count > TILE:
        return by_tiles(<Loop>atan2_loop[floating], out, y, x, count, sizeof(floating))
    for i in range(count):
        slopes[i] = reduce_point[floating](y[i], x[i], &eighths[i])
    for i in range(count):
        out[i] = copysign(eighths[i] * head + (small_arctangent[floating](slopes[i]) + eighths[i] * tail), y[i])
    return False


KERNELS = {
    "Sin": function(<Loop>sin_loop[float], <Loop>sin_loop[double]),
    "Cos": function(<Loop>cos_loop[float], <Loop>cos_loop[double]),
    "Tan": function(<Loop>tan_loop[float], <Loop>tan_loop[double]),
    "Atan2": broadcasting(float_operation(HEAVY_GRAIN, <Loop>atan2_loop[float], <Loop>atan2_loop[double])),
}
