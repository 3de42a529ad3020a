# exp of many numbers up to 43 (float64: 664), with the bits of exp32 and exp64.
#
# It takes two short loops. One long loop is far slower, as its chain of operations fills the processor's queues.
# AVX-512 can round, and scale by a power of two, in one instruction each. There a scale is held as its exponent.

from cython cimport floating
from libc.math cimport M_LOG2E, fma, fmaf, rint, rintf
from libc.stdint cimport int64_t

from abi.kernel cimport TILE, VECTOR_BYTES
from abi.stack cimport stack_tile
from kernels.math.series cimport HEADROOM, at_least, expm1_of_rest, reduce_exp
from numerics.exponential cimport power_of_two32
from numerics.indices cimport prefetch
from numerics.vectors cimport (
    Vector, load_vector, load_whole, store_vector, store_whole, vector_add, vector_multiply, vector_repeat,
    vector_subtract
)

cdef extern from * nogil:
    """
    #define each_lane(function, a, like, ...) ({ \\
        typedef __typeof__(like) Lanes __attribute__((vector_size(VECTOR_BYTES))); \\
        Lanes given = (Lanes)(a), results; \\
        _Pragma("GCC unroll 1")  /* Unrolled, it would not be vectorised. */ \\
        for (size_t LANE = 0; LANE < VECTOR_BYTES / sizeof(like); LANE++) \\
            results[LANE] = function(given[LANE], ##__VA_ARGS__); \\
        (Vector)results; })
    #ifdef __AVX512F__
    #define vector_scale(a, scales, like) (sizeof(like) == 4 \\
        ? (Vector)_mm512_scalef_ps((__m512)(a), (__m512)(scales)) \\
        : (Vector)_mm512_scalef_pd((__m512d)(a), (__m512d)(scales)))
    #else
    #define vector_scale vector_multiply
    #endif
    """
    Vector each_lane(...)  # (function, vector, like, the function's other arguments)
    const size_t LANE  # For those arguments.
    Vector vector_scale(Vector a, Vector scales, ...)

cdef enum:
    STEP = 512


cdef inline floating start_exp(floating x, int64_t count, floating* scale) noexcept nogil:
    """As `reduce_exp`, for the first loop, whose `count` this is."""
    x = at_least[floating](x, -104 if floating is float else -746, count)  # Where exp rounds to 0.
    if VECTOR_BYTES < 64:
        return reduce_exp[floating](x, HEADROOM, scale)
    elif floating is float:  # The fused product is exact, so fusing it changes no bit.
        scale[0] = rintf(<float>M_LOG2E * x)
        return fmaf(scale[0], -0.693145751953125, x) - <float>1.4286068e-06 * scale[0]
    else:
        scale[0] = rint(M_LOG2E * x)
        return fma(scale[0], -0.6931471803691238, x) - 1.9082149292705877e-10 * scale[0]


cdef inline Vector finish_vector(const floating* rests, const floating* scales, int64_t size) noexcept nogil:
    cdef Vector results = each_lane(expm1_of_rest[floating], load_vector(rests, size), <floating>0)
    results = vector_add(results, vector_repeat(<floating>1), <floating>0)
    results = vector_scale(results, load_vector(scales, size), <floating>0)
    if VECTOR_BYTES == 64:
        return results
    return vector_multiply(results, vector_repeat(<floating>power_of_two32(-HEADROOM)), <floating>0)


cdef inline void finish_exps(
    const floating* rests, const floating* scales, int64_t count, floating* out, const floating* upcoming
) noexcept nogil:
    """The second loop. It leaves memory idle, so it fetches as many `upcoming` inputs, which need not exist."""
    cdef int64_t size, i = 0, lanes = VECTOR_BYTES // sizeof(floating)
    while i + lanes <= count:
        prefetch(upcoming + i)
        store_whole(out + i, finish_vector(rests + i, scales + i, VECTOR_BYTES))
        i += lanes
    if i < count:
        size = (count - i) * sizeof(floating)
        store_vector(out + i, size, finish_vector(rests + i, scales + i, size))


cdef inline void exp_shifted(const floating* terms, floating peak, int64_t count, floating* out) noexcept nogil:
    """Of any number of terms, each less `peak`. `out` may be `terms`."""
    cdef floating* rests = <floating*>stack_tile(2 * STEP * sizeof(floating))
    cdef floating* scales = rests + STEP
    cdef int64_t i, step
    while count > 0:
        step = min(count, <int64_t>STEP)
        for i in range(step):
            rests[i] = start_exp[floating](terms[i] - peak, count, &scales[i])
        finish_exps(rests, scales, step, out, terms + TILE)
        terms, out, count = terms + step, out + step, count - step


cdef inline void exp_shifted_slabs(
    const floating* terms, int64_t count, int64_t length, int64_t width, const floating* peaks, floating* out
) noexcept nogil:
    """Of a few tiles of [count, length, width] terms, less [count, 1, width] peaks. `width` is whole vectors."""
    cdef int64_t slab, strip, row, at, lanes = VECTOR_BYTES // sizeof(floating), size = count * length * width
    cdef floating* scales = <floating*>stack_tile(size * sizeof(floating))
    cdef Vector held, peak
    for slab in range(count):
        for strip in range(width // lanes):
            peak = load_whole(peaks + slab * width + strip * lanes)
            for row in range(length):
                at = (slab * length + row) * width + strip * lanes
                held = vector_subtract(load_whole(terms + at), peak, <floating>0)
                store_whole(out + at, each_lane(start_exp[floating], held, <floating>0, length, scales + at + LANE))
    finish_exps(out, scales, size, out, terms + size)
