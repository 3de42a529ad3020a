# Rough weights, in float32, fine ones, and their sums. They depend on the SIMD level, so they may decide only what
# they can prove.
#
# In units of 2**-24, reducing exp's argument errs by 0.5, its polynomial by 1.57, evaluating that by 1.75 with or
# without FMA, and adding four weights by 2. Further additions are in float64. So a sum is within ROUGH_ERROR.
# A fine weight's polynomial errs by 4.1e-11, and all its roundings by under 3e-13.

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from numerics.axes cimport ceil_divide
from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from

cdef extern from *:
    """
    #if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    #define multiply_add __builtin_fmaf
    #define multiply_add64 __builtin_fma
    #else
    #define multiply_add(a, b, c) ((float)(a) * (float)(b) + (float)(c))
    #define multiply_add64(a, b, c) ((a) * (b) + (c))
    #endif
    """
    float multiply_add(float a, float b, float c) noexcept nogil
    double multiply_add64(double a, double b, double c) noexcept nogil

cdef double ROUGH_ERROR = 6 * 2.0 ** -24
cdef double FINE_ERROR = 4.2e-11
# Logits are raised to these. Were they constants, gcc would blend every weight instead of taking one maximum.
cdef float ROUGH_FLOOR = -86
cdef double FINE_FLOOR = -700

cdef enum:
    SUM_LANES = 32
    BLOCK = 4 * SUM_LANES

# A rough weight is exp(logit - shift). Most rows need no shift; otherwise it is a logit so far from 0 that
# the subtraction is exact (Sterbenz) from NEAR below it to HEADROOM above. Lower logits weigh too little to matter.
cdef enum:
    NEAR = 32
    HEADROOM = 16
    UNSHIFTED_HEADROOM = 64
    ROUNDER = 3 << 22  # Adding it to a float32 leaves the nearest integer in the low bits.


cdef inline double shift_for(double peak) noexcept nogil:
    return 0 if -NEAR <= peak <= UNSHIFTED_HEADROOM else peak


cdef inline float rounded_log2(float x) noexcept nogil:
    """The integer nearest to log2(exp(x)), plus ROUNDER. Its bits grow with x."""
    return multiply_add(x, 1.4426950408889634, ROUNDER)


cdef inline real floored(real x, real floor) noexcept nogil:
    return floor if floor > x else x


cdef inline float rough_exp(real exact) noexcept nogil:
    """From ROUGH_FLOOR to UNSHIFTED_HEADROOM."""
    cdef float x = <float>exact
    cdef float n = rounded_log2(x) - <float>ROUNDER
    cdef float r = multiply_add(n, -1.4286068e-06, multiply_add(n, -0.693145751953125, x))
    if real is double:
        r += <float>(exact - x)
    cdef float p = multiply_add(multiply_add(multiply_add(0.008290283, r, 0.041898098), r, 0.16667637), r, 0.49999148)
    p = multiply_add(multiply_add(p, r, 0.9999997), r, 1)
    return float_from(bits_of(p) + (bits_of(rounded_log2(x)) << 23))


cdef inline uint32_t weigh_shifted(const real* logits, int64_t count, real shift, float* weights) noexcept nogil:
    """Returns the bits of the highest `rounded_log2`."""
    cdef real x, floor = ROUGH_FLOOR
    cdef uint32_t highest = 0
    cdef int64_t i
    for i in range(count):
        x = floored(logits[i] - shift, floor)
        weights[i] = rough_exp(x)
        highest = max(highest, bits_of(rounded_log2(<float>x)))
    return highest


cdef bint weigh_roughly(const real* logits, int64_t count, real shift, float* weights) noexcept nogil:
    """Returns whether every logit is within the shift's headroom, and so not NaN or +inf."""
    if shift == 0:
        return weigh_shifted(logits, count, <real>0, weights) < bits_of(rounded_log2(UNSHIFTED_HEADROOM))
    return weigh_shifted(logits, count, shift, weights) < bits_of(rounded_log2(HEADROOM))


cdef void weigh_finely(const real* logits, int64_t count, double peak, double* weights) noexcept nogil:
    """A class that should weigh 0 gets far less than any margin, so it is never drawn."""
    cdef double x, shifted, r, square, p, rounder = 3LL << 51, floor = FINE_FLOOR
    cdef int64_t i
    for i in range(count):
        x = floored(logits[i] - peak, floor)
        shifted = multiply_add64(x, 1.4426950408889634, rounder)
        r = multiply_add64(x, 1.4426950408889634, rounder - shifted)
        square = r * r
        p = multiply_add64(1.5201919017995662e-05, r, 0.00015469291569034267)
        p = multiply_add64(p, square, multiply_add64(0.001333392257902865, r, 0.009618027252364561))
        p = multiply_add64(p, square, multiply_add64(0.05550410353423426, r, 0.24022651198167017))
        p = multiply_add64(p, square, multiply_add64(0.6931471807284555, r, 0.9999999999616824))
        weights[i] = double_from(bits_of_double(p) + (bits_of_double(shifted) << 52))


cdef inline real sum_of_four(const real* weights) noexcept nogil:
    return (weights[0] + weights[1]) + (weights[2] + weights[3])


cdef inline double sum_blocks(const real* weights, int64_t blocks) noexcept nogil:
    cdef double lanes[SUM_LANES]
    cdef int64_t lane
    memset(lanes, 0, sizeof(lanes))
    for _ in range(blocks):
        for lane in range(SUM_LANES):
            lanes[lane] += (
                (weights[lane] + weights[lane + SUM_LANES])
                + (weights[lane + 2 * SUM_LANES] + weights[lane + 3 * SUM_LANES])
            )
        weights += BLOCK
    return sum_lanes(lanes)


cdef inline double sum_lanes(const double* lanes) noexcept nogil:
    cdef double sums[8]
    cdef int lane
    for lane in range(8):
        sums[lane] = (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef inline int64_t pad_to_blocks(real* weights, int64_t count) noexcept nogil:
    if count % BLOCK:
        memset(weights + count, 0, (BLOCK - count % BLOCK) * sizeof(real))
    return ceil_divide(count, BLOCK)
