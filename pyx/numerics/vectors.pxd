# SIMD registers, for the loops that compilers do not vectorise well: those over a few lanes, or across them.
#
# A Vector is untyped. An operation takes the type of its lanes from the scalar `like`, whose value is ignored.
# Sizes are in bytes, and multiples of 4.

from cython cimport floating
from libc.stdint cimport int64_t

from abi.kernel cimport VECTOR_BYTES

cdef extern from * nogil:
    """
    typedef long long Vector __attribute__((vector_size(VECTOR_BYTES)));
    typedef long long Unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
    typedef int32_t Words __attribute__((vector_size(VECTOR_BYTES)));
    typedef int32_t HalfVector __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1)));
    #define load_whole(from) (Vector)(*(const Unaligned*)(from))
    #define store_whole(to, a) (*(Unaligned*)(to) = (a))
    #define hide(pointer) __asm__("" : "+r"(pointer))
    #define IN_LANES(like, value) ({ \\
        typedef __typeof__(like) Lanes __attribute__((vector_size(VECTOR_BYTES))); (Vector)(value); })
    #define vector_repeat(value) IN_LANES(value, (value) - (Lanes){0})
    #define vector_add(a, b, like) IN_LANES(like, (Lanes)(a) + (Lanes)(b))
    #define vector_subtract(a, b, like) IN_LANES(like, (Lanes)(a) - (Lanes)(b))
    #define vector_multiply(a, b, like) IN_LANES(like, (Lanes)(a) * (Lanes)(b))
    #define vector_divide(a, b, like) IN_LANES(like, (Lanes)(a) / (Lanes)(b))
    #define vector_greater(a, b, like) IN_LANES(like, (Lanes)(a) > (Lanes)(b))
    #define vector_shift_right(a, bits, like) IN_LANES(like, (Lanes)(a) >> (bits))
    #define vector_and(a, b) ((a) & (b))
    #define vector_or(a, b) ((a) | (b))
    #define vector_xor(a, b) ((a) ^ (b))
    #define vector_select(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
    #define SELECT_HIGHER(a, b, like) vector_select(vector_greater(a, b, like), a, b)
    #define WORDS2(i, f, ...) f(i, __VA_ARGS__), f(i + 1, __VA_ARGS__)
    #define WORDS4(i, ...) WORDS2(i, __VA_ARGS__), WORDS2(i + 2, __VA_ARGS__)
    #define WORDS8(i, ...) WORDS4(i, __VA_ARGS__), WORDS4(i + 4, __VA_ARGS__)
    #ifdef __AVX2__
    #include <immintrin.h>
    #endif
    #if defined(__AVX512F__)
    #define EACH_WORD(...) WORDS8(0, __VA_ARGS__), WORDS8(8, __VA_ARGS__)
    #define LOAD_PART(from, size) _mm512_maskz_loadu_epi32((1 << (size) / 4) - 1, from)
    #define STORE_PART(to, size, a) _mm512_mask_storeu_epi32(to, (1 << (size) / 4) - 1, a)
    #define half_of(a, high) (HalfVector)_mm512_extracti64x4_epi64(a, high)
    #define widen_floats(half) (Vector)_mm512_cvtps_pd((__m256)(half))
    #define narrow_doubles(a) (Vector)_mm512_castps256_ps512(_mm512_cvtpd_ps((__m512d)(a)))
    #define widen_integers(half) _mm512_cvtepi32_epi64((__m256i)(half))
    #define add_doubles(a, b) (Vector)_mm512_fmadd_pd((__m512d)(b), _mm512_set1_pd(1), (__m512d)(a))
    #define vector_maximum(a, b, like) (sizeof(like) == 4 ? _mm512_max_epi32(a, b) : _mm512_max_epi64(a, b))
    #elif defined(__AVX2__)
    #define EACH_WORD(...) WORDS8(0, __VA_ARGS__)
    #define FIRST_BYTES(size) (__m256i)((Words){0, 4, 8, 12, 16, 20, 24, 28} < (int32_t)(size))
    #define LOAD_PART(from, size) _mm256_maskload_epi32((const int*)(from), FIRST_BYTES(size))
    #define STORE_PART(to, size, a) _mm256_maskstore_epi32((int*)(to), FIRST_BYTES(size), a)
    #define half_of(a, high) (HalfVector)_mm256_extracti128_si256(a, high)
    #define widen_floats(half) (Vector)_mm256_cvtps_pd((__m128)(half))
    #define narrow_doubles(a) (Vector)_mm256_castps128_ps256(_mm256_cvtpd_ps((__m256d)(a)))
    #define widen_integers(half) _mm256_cvtepi32_epi64((__m128i)(half))
    #define vector_maximum(a, b, like) \\
        (sizeof(like) == 4 ? (Vector)_mm256_max_epi32(a, b) : (Vector)SELECT_HIGHER(a, b, like))
    #else
    #define EACH_WORD(...) WORDS4(0, __VA_ARGS__)
    #define LOAD_WORD(i, from, size) ((size) > 4 * (i) ? ((const int32_t*)(from))[i] : 0)
    #define STORE_WORD(i, to, size, a) ((size) > 4 * (i) ? ((int32_t*)(to))[i] = ((Words)(a))[i] : 0)
    #define LOAD_PART(from, size) (Vector)(Words){EACH_WORD(LOAD_WORD, from, size)}
    #define STORE_PART(to, size, a) (void)(EACH_WORD(STORE_WORD, to, size, a))
    #define half_of(a, high) (HalfVector)(a)[high]
    typedef float HalfFloats __attribute__((vector_size(8)));
    #define narrow_doubles(a) IN_LANES(0.0, ((Vector){(long long)__builtin_convertvector((Lanes)(a), HalfFloats), 0}))
    #ifdef __SSE2__
    #include <emmintrin.h>
    #define LOW_HALF(half) (Vector){(long long)(half), 0}
    #define widen_floats(half) (Vector)_mm_cvtps_pd((__m128)LOW_HALF(half))
    #define widen_integers(half) ({ Vector low = LOW_HALF(half); _mm_unpacklo_epi32(low, _mm_srai_epi32(low, 31)); })
    #else
    #define widen_floats(half) IN_LANES(0.0, __builtin_convertvector((HalfFloats)(half), Lanes))
    #define widen_integers(half) __builtin_convertvector(half, Vector)
    #endif
    #define vector_maximum SELECT_HIGHER
    #endif
    #ifndef add_doubles
    #define add_doubles(a, b) vector_add(a, b, 0.0)
    #endif
    #ifdef __clang__
    #define SHUFFLE(a, b, ...) (Vector)__builtin_shufflevector((Words)(a), (Words)(b), EACH_WORD(__VA_ARGS__))
    #define vector_permute(a, order) (Vector)__builtin_shufflevector((Words)(a), (Words)(order))
    #else
    #define SHUFFLE(a, b, ...) (Vector)__builtin_shuffle((Words)(a), (Words)(b), (Words){EACH_WORD(__VA_ARGS__)})
    #define vector_permute(a, order) (Vector)__builtin_shuffle((Words)(a), (Words)(order))
    #endif
    #define UNZIP(i, words, odd) (((i) / (words) * 2 + odd) * (words) + (i) % (words))
    #define ZIP(i, half) ((i) / 4 * 2 + (i) % 2 + (i) / 2 % 2 * (VECTOR_BYTES / 4) + half * (VECTOR_BYTES / 8))
    #define even_lanes(a, b, like) SHUFFLE(a, b, UNZIP, sizeof(like) / 4, 0)
    #define odd_lanes(a, b, like) SHUFFLE(a, b, UNZIP, sizeof(like) / 4, 1)
    #define UNZIP_WITHIN(i, words, odd) ((i) / 4 * 4 + UNZIP((i) % 2, words, odd) + (i) / 2 % 2 * (VECTOR_BYTES / 4))
    #define even_in_blocks(a, b, like) SHUFFLE(a, b, UNZIP_WITHIN, sizeof(like) / 4, 0)
    #define odd_in_blocks(a, b, like) SHUFFLE(a, b, UNZIP_WITHIN, sizeof(like) / 4, 1)
    #define even_blocks(a, b) SHUFFLE(a, b, UNZIP, 4, 0)
    #define odd_blocks(a, b) SHUFFLE(a, b, UNZIP, 4, 1)
    #define zip_low(a, b) SHUFFLE(a, b, ZIP, 0)
    #define zip_high(a, b) SHUFFLE(a, b, ZIP, 1)
    """
    ctypedef struct Vector:
        pass
    ctypedef struct HalfVector:
        pass
    Vector load_whole(const void* source)
    void store_whole(void* target, Vector vector)
    # Stops the compiler from working out an unrolled loop's addresses beforehand, which would not fit the registers.
    void hide(...)
    Vector load_part "LOAD_PART" (const void* source, int size)
    void store_part "STORE_PART" (void* target, int size, Vector vector)
    HalfVector half_of(Vector a, int high)  # `high` is a literal.
    Vector widen_floats(HalfVector half)
    # With AVX-512 it is a + b * 1, which has the same bits, and leaves the adders free for `widen_floats`.
    Vector add_doubles(Vector a, Vector b)
    Vector widen_integers(HalfVector half)
    Vector narrow_doubles(Vector a)  # Into the low half.
    Vector vector_repeat(...)  # (value)
    Vector vector_add(Vector a, Vector b, ...)  # The last argument of these is `like`.
    Vector vector_subtract(Vector a, Vector b, ...)
    Vector vector_multiply(Vector a, Vector b, ...)
    Vector vector_divide(Vector a, Vector b, ...)
    Vector vector_maximum(Vector a, Vector b, ...)  # Of signed integers.
    Vector vector_greater(Vector a, Vector b, ...)  # All ones or all zeros in each lane.
    Vector vector_shift_right(Vector a, int bits, ...)
    Vector even_lanes(Vector a, Vector b, ...)  # Of `a` followed by `b`.
    Vector odd_lanes(Vector a, Vector b, ...)
    Vector even_in_blocks(Vector a, Vector b, ...)  # The same within each block of 16 bytes, which is cheaper.
    Vector odd_in_blocks(Vector a, Vector b, ...)
    Vector even_blocks(Vector a, Vector b)
    Vector odd_blocks(Vector a, Vector b)
    Vector zip_low(Vector a, Vector b)  # Alternates the 8-byte lanes of their low halves.
    Vector zip_high(Vector a, Vector b)
    Vector vector_and(Vector a, Vector b)
    Vector vector_or(Vector a, Vector b)
    Vector vector_xor(Vector a, Vector b)
    Vector vector_select(Vector mask, Vector a, Vector b)
    Vector vector_permute(Vector a, Vector order)  # By 4-byte lanes.


cdef inline Vector load_vector(const void* source, int64_t size) noexcept nogil:
    """Reads only the first `size` bytes, and gives zeros for the rest."""
    if size >= VECTOR_BYTES:
        return load_whole(source)
    return load_part(source, size)


cdef inline HalfVector load_half_vector(const void* source, int64_t size) noexcept nogil:
    cdef Vector whole
    if size >= VECTOR_BYTES // 2:
        return (<const HalfVector*>source)[0]
    whole = load_part(source, size)
    return (<const HalfVector*>&whole)[0]


cdef inline void store_vector(void* target, int64_t size, Vector vector) noexcept nogil:
    """Writes only the first `size` bytes."""
    if size >= VECTOR_BYTES:
        store_whole(target, vector)
    else:
        store_part(target, size, vector)


cdef inline Vector load_doubles(const floating* source, int64_t count) noexcept nogil:
    """Reads `count` floats of either type, or a vector of doubles if they are more."""
    return widen_floats(load_half_vector(source, 4 * count)) if floating is float else load_vector(source, 8 * count)


cdef inline void store_doubles(floating* target, int64_t count, Vector doubles) noexcept nogil:
    if floating is double:
        store_vector(target, 8 * count, doubles)
    elif 8 * count >= VECTOR_BYTES:
        (<HalfVector*>target)[0] = half_of(narrow_doubles(doubles), 0)
    else:
        store_part(target, 4 * count, narrow_doubles(doubles))
