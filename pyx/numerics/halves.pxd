# float16 and bfloat16 to and from float32. Branch-free, so that loops over them vectorise.

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from abi.kernel cimport BFLOAT16, FLOAT16, TILE, Dtype, Tensor, read

# F16C converts a vector in one instruction, to the same bits as the functions below.
cdef extern from *:
    """
    #if defined(__AVX512F__)
    #include <immintrin.h>
    #define F16C_LANES 16
    #define f16c_widen(h, f) _mm512_storeu_ps(f, _mm512_cvtph_ps(_mm256_loadu_si256((const void*)(h))))
    #define f16c_round(f, h) _mm256_storeu_si256((void*)(h), _mm512_cvtps_ph(_mm512_loadu_ps(f), 0))
    #elif defined(__F16C__)
    #include <immintrin.h>
    #define F16C_LANES 8
    #define f16c_widen(h, f) _mm256_storeu_ps(f, _mm256_cvtph_ps(_mm_loadu_si128((const void*)(h))))
    #define f16c_round(f, h) _mm_storeu_si128((void*)(h), _mm256_cvtps_ph(_mm256_loadu_ps(f), 0))
    #else
    #define F16C_LANES 0
    #define f16c_widen(h, f)
    #define f16c_round(f, h)
    #endif
    """
    const int F16C_LANES
    void f16c_widen(const uint16_t* halves, float* floats) noexcept nogil
    void f16c_round(const float* floats, uint16_t* halves) noexcept nogil


cdef inline uint32_t bits_of(float value) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline float float_from(uint32_t bits) noexcept nogil:
    cdef float value
    memcpy(&value, &bits, 4)
    return value


cdef inline float widen_bfloat16(uint16_t half) noexcept nogil:
    return float_from(<uint32_t>half << 16)


cdef inline uint16_t round_to_bfloat16(float value) noexcept nogil:
    cdef uint32_t bits = bits_of(value)
    cdef uint32_t rounded = bits + 0x7FFFU + ((bits >> 16) & 1U)
    return (bits | 0x400000U if (bits & 0x7FFFFFFFU) > 0x7F800000U else rounded) >> 16


cdef inline float widen_float16(uint16_t half) noexcept nogil:
    cdef uint32_t magnitude = (half & 0x7FFFU) << 13
    cdef uint32_t normal = magnitude + (224U << 23 if magnitude >= 31U << 23 else 112U << 23)
    cdef uint32_t subnormal = bits_of(float_from(magnitude + (113U << 23)) - float_from(113U << 23))
    normal |= 0x400000U if magnitude > 31U << 23 else 0U  # A NaN becomes quiet.
    return float_from((subnormal if magnitude < 1U << 23 else normal) | (half & 0x8000U) << 16)


cdef inline uint16_t round_to_float16(float value) noexcept nogil:
    cdef uint32_t magnitude = bits_of(value) & 0x7FFFFFFFU
    cdef uint32_t half = (magnitude - (112U << 23) + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13
    # Adding 0.5 makes the FPU round a subnormal into the lowest bits.
    cdef uint32_t subnormal = bits_of(float_from(magnitude) + <float>0.5) - (126U << 23)
    half = subnormal if magnitude < 113U << 23 else half
    half = 0x7C00U if magnitude >= 143U << 23 else half
    half = 0x7E00U | (magnitude >> 13) & 0x3FFU if magnitude > 0x7F800000U else half
    return half | (bits_of(value) >> 16) & 0x8000U


cdef inline bint is_half(Dtype dtype) noexcept nogil:
    return dtype == FLOAT16 or dtype == BFLOAT16


cdef inline void widen_halves(Dtype dtype, const uint16_t* halves, int64_t count, float* floats) noexcept nogil:
    cdef int64_t i, done = 0
    if dtype == BFLOAT16:
        for i in range(count):
            floats[i] = widen_bfloat16(halves[i])
        return
    while done < count & -F16C_LANES:
        f16c_widen(halves + done, floats + done)
        done += F16C_LANES
    for i in range(count & -F16C_LANES, count):
        floats[i] = widen_float16(halves[i])


cdef inline void round_to_halves(Dtype dtype, const float* floats, int64_t count, uint16_t* halves) noexcept nogil:
    cdef int64_t i, done = 0
    if dtype == BFLOAT16:
        for i in range(count):
            halves[i] = round_to_bfloat16(floats[i])
        return
    while done < count & -F16C_LANES:
        f16c_round(floats + done, halves + done)
        done += F16C_LANES
    for i in range(count & -F16C_LANES, count):
        halves[i] = round_to_float16(floats[i])


cdef inline const char* read_widened(const Tensor* source, int64_t start, int64_t count, char* tile) noexcept nogil:
    """As `read`, but 16-bit floats come as float32: at most TILE of them, and `tile` must hold that."""
    cdef uint16_t[TILE] halves
    if not is_half(source.dtype):
        return read(source, start, count, tile)
    widen_halves(source.dtype, <const uint16_t*>read(source, start, count, <char*>halves), count, <float*>tile)
    return tile
