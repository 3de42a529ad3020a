# Quick estimates of the weights, and their sums: "rough" in float32 and "fine" in float64. Their bits depend on the
# SIMD level, so they may decide only what their error bounds prove.
#
# In units of 2**-24, reducing exp's argument errs by 0.5, its polynomial by 1.57, evaluating that by 1.75 with or
# without FMA, and adding four weights by 2. Further additions are in float64. So a sum is within ROUGH_ERROR.
# A fine weight's polynomial errs by 4.1e-11, and all its roundings by under 3e-13.

from cython cimport floating
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from numerics.axes cimport ceil_divide
from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from
from numerics.inlining cimport never_inline

cdef extern from *:
    """
    #if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    #define HAS_FMA 1
    #define multiply_add __builtin_fmaf
    #define multiply_add64 __builtin_fma
    #else
    #define HAS_FMA 0
    #define multiply_add(a, b, c) ((float)(a) * (float)(b) + (float)(c))
    #define multiply_add64(a, b, c) ((a) * (b) + (c))
    #endif
    static const volatile float LOWEST_ROUGH_LOGIT = -86;
    static const volatile double LOWEST_FINE_LOGIT = -700;
    static const volatile float HIGHEST_LOGIT = __builtin_inff();
    """
    const bint HAS_FMA
    float multiply_add(float a, float b, float c) noexcept nogil
    double multiply_add64(double a, double b, double c) noexcept nogil
    const double ROUGH_ERROR "(6 * 0x1p-24)"
    const double FINE_ERROR "4.2e-11"
    # Logits are raised to these. Were they known constants, gcc would blend every weight instead of taking one maximum.
    const float LOWEST_ROUGH_LOGIT
    const double LOWEST_FINE_LOGIT
    const float HIGHEST_LOGIT  # Infinity, which a NaN is lowered to in the same way.

cdef enum:
    SUM_LANES = 32
    SUM_BLOCK = 4 * SUM_LANES

# A rough weight is exp(logit - shift). Most rows need no shift; otherwise it is a logit so far from 0 that subtracting
# it is exact (Sterbenz's lemma) within these distances. Lower logits weigh too little to matter.
cdef enum:
    MOST_BELOW_SHIFT = 32
    MOST_ABOVE_SHIFT = 16
    MOST_UNSHIFTED = 64  # The highest logit that needs no shift.
    ROUNDER = 3 << 22  # Adding it to a float32 leaves the nearest integer in the low bits.


cdef inline double shift_for(double peak) noexcept nogil:
    return 0 if -MOST_BELOW_SHIFT <= peak <= MOST_UNSHIFTED else peak


cdef inline float rounded_log2(float x) noexcept nogil:
    """The integer nearest to log2(exp(x)), plus ROUNDER. Its bits grow with x."""
    return multiply_add(x, 1.4426950408889634, ROUNDER)


cdef inline floating at_least(floating x, floating floor) noexcept nogil:
    return floor if floor > x else x


cdef inline float reduced(float x) noexcept nogil:
    """x minus the nearest multiple of log(2)."""
    cdef float n = rounded_log2(x) - <float>ROUNDER
    if HAS_FMA:  # One step will do, as log(2) / 2579 happens to be a float32 to within 2**-35 of itself.
        return multiply_add(multiply_add(rounded_log2(x), 2579, -2579.0 * ROUNDER), -0.00026876587, x)
    return multiply_add(n, -1.4286068e-06, multiply_add(n, -0.693145751953125, x))


cdef inline float rough_exp(floating exact) noexcept nogil:
    """From LOWEST_ROUGH_LOGIT to MOST_UNSHIFTED."""
    cdef float x = <float>exact
    cdef float r = reduced(x)
    if floating is double:
        r += <float>(exact - x)
    cdef float p = multiply_add(multiply_add(multiply_add(0.008290283, r, 0.041898098), r, 0.16667637), r, 0.49999148)
    p = multiply_add(multiply_add(p, r, 0.9999997), r, 1)
    return float_from(bits_of(p) + (bits_of(rounded_log2(x)) << 23))


cdef inline uint32_t weigh_shifted(
    const floating* logits, int64_t count, floating shift, float* weights
) noexcept nogil:
    """Returns the bits of the highest `rounded_log2`."""
    cdef floating x, floor = LOWEST_ROUGH_LOGIT
    cdef uint32_t highest = 0
    cdef int64_t i
    for i in range(count):
        x = at_least(logits[i] - shift, floor)
        weights[i] = rough_exp(x)
        highest = max(highest, bits_of(rounded_log2(<float>x)))
    return highest


cdef inline bint weigh_roughly(const floating* logits, int64_t count, floating shift, float* weights) noexcept nogil:
    """Returns whether every logit is within the shift's headroom, and so not NaN or +inf."""
    never_inline()
    if shift == 0:
        return weigh_shifted(logits, count, <floating>0, weights) < bits_of(rounded_log2(MOST_UNSHIFTED))
    return weigh_shifted(logits, count, shift, weights) < bits_of(rounded_log2(MOST_ABOVE_SHIFT))


cdef inline void weigh_finely(const floating* logits, int64_t count, double peak, double* weights) noexcept nogil:
    """A class that should weigh 0 gets far less than any margin, so it is never drawn."""
    never_inline()
    cdef double x, shifted, r, square, p, rounder = 3LL << 51, floor = LOWEST_FINE_LOGIT
    cdef int64_t i
    for i in range(count):
        x = at_least(logits[i] - peak, floor)
        shifted = multiply_add64(x, 1.4426950408889634, rounder)
        r = multiply_add64(x, 1.4426950408889634, rounder - shifted)
        square = r * r
        p = multiply_add64(1.5201919017995662e-05, r, 0.00015469291569034267)
        p = multiply_add64(p, square, multiply_add64(0.001333392257902865, r, 0.009618027252364561))
        p = multiply_add64(p, square, multiply_add64(0.05550410353423426, r, 0.24022651198167017))
        p = multiply_add64(p, square, multiply_add64(0.6931471807284555, r, 0.9999999999616824))
        weights[i] = double_from(bits_of_double(p) + (bits_of_double(shifted) << 52))


cdef inline floating sum_of_four(const floating* weights) noexcept nogil:
    return (weights[0] + weights[1]) + (weights[2] + weights[3])


cdef inline double sum_blocks(const floating* weights, int64_t blocks) noexcept nogil:
    cdef double lanes[SUM_LANES]
    cdef int64_t lane
    memset(lanes, 0, sizeof(lanes))
    for _ in range(blocks):
        for lane in range(SUM_LANES):
            lanes[lane] += (
                (weights[lane] + weights[lane + SUM_LANES])
                + (weights[lane + 2 * SUM_LANES] + weights[lane + 3 * SUM_LANES])
            )
        weights += SUM_BLOCK
    return sum_lanes(lanes)


cdef inline double sum_lanes(const double* lanes) noexcept nogil:
    cdef double sums[8]
    cdef int lane
    for lane in range(8):
        sums[lane] = (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24])
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef inline int64_t pad_to_blocks(floating* weights, int64_t count) noexcept nogil:
    if count % SUM_BLOCK:
        memset(weights + count, 0, (SUM_BLOCK - count % SUM_BLOCK) * sizeof(floating))
    return ceil_divide(count, SUM_BLOCK)
