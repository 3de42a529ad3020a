# Marks the items that reach a bound, and moves the marked ones together. Compilers vectorise neither by themselves.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport VECTOR_BYTES

# AVX2 packs by a permutation. PLACES[marks] lists the marked lanes, one in each four bits; a wide item is two lanes.
cdef extern from * nogil:
    """
    #ifdef __AVX2__
    #include <immintrin.h>
    #define mark_vector(from, bound) ({ \\
        typedef __typeof__(bound) Items __attribute__((vector_size(VECTOR_BYTES), aligned(1))); \\
        MARKS(*(const Items*)(from), (bound) - (Items){0}, sizeof(bound)); })
    #define pack_vector(marks, from, size, to) \\
        (*(Packed*)(to) = size == 4 ? PACK(32, marks, *(const Packed*)(from)) : PACK(64, marks, *(const Packed*)(from)))
    typedef long long Packed __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
    #else
    #define mark_vector(from, bound) 0
    #define pack_vector(marks, from, size, to)
    #endif
    #if defined(__AVX512F__)
    #define MARKS(a, b, size) _Generic((a)[0], \\
        float: _mm512_cmp_ps_mask((__m512)(a), (__m512)(b), _CMP_GE_OQ), \\
        double: _mm512_cmp_pd_mask((__m512d)(a), (__m512d)(b), _CMP_GE_OQ), \\
        int32_t: _mm512_cmpge_epi32_mask((__m512i)(a), (__m512i)(b)), \\
        int64_t: _mm512_cmpge_epi64_mask((__m512i)(a), (__m512i)(b)))
    #define PACK(bits, marks, items) _mm512_mask_compress_epi##bits(items, marks, items)
    #elif defined(__AVX2__)
    #define MARKS(a, b, size) (size == 4 ? _mm256_movemask_ps((__m256)(a >= b)) : _mm256_movemask_pd((__m256d)(a >= b)))
    #define PACK(bits, marks, items) _mm256_permutevar8x32_epi32(items, _mm256_srlv_epi32( \\
        _mm256_set1_epi32(PLACES##bits[marks]), _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28)))
    #define BOTH(rest, lanes, bits) rest, (rest) << bits | lanes
    #define TWO(rest) BOTH(rest, 0, 4), BOTH((rest) << 4 | 1, 0, 4)
    #define FOUR(rest) TWO(rest), TWO((rest) << 4 | 2), TWO((rest) << 4 | 3), TWO((rest) << 8 | 0x32)
    #define SIX(rest) FOUR(rest), FOUR((rest) << 4 | 4), FOUR((rest) << 4 | 5), FOUR((rest) << 8 | 0x54)
    #define WIDE(rest) BOTH(rest, 0x10, 8), BOTH((rest) << 8 | 0x32, 0x10, 8)
    static const uint32_t PLACES32[] = {SIX(0u), SIX(6u), SIX(7u), SIX(0x76u)};
    static const uint32_t PLACES64[] = {WIDE(0u), WIDE(0x54u), WIDE(0x76u), WIDE(0x7654u)};
    #endif
    """
    uint64_t mark_vector(...)
    void pack_vector(uint64_t marks, const void* source, int size, void* target)
    int lowest_bit "__builtin_ctzll"(uint64_t bits)
    int leading_zeros "__builtin_clzll"(uint64_t bits)
    int count_bits "__builtin_popcountll"(uint64_t bits)

cdef enum:
    MARKED = 64  # The items that one word of marks covers. Loops spell it out, as Cython needs a literal step.

ctypedef fused packable:
    int32_t
    int64_t
    float
    double


cdef inline int bit_length(uint64_t value) noexcept nogil:
    return 64 - leading_zeros(value) if value else 0


cdef inline uint64_t mark_at_least(const packable* items, int64_t count, packable bound) noexcept nogil:
    """A bit for each of the first MARKED items, or fewer."""
    cdef uint64_t[8] flags
    cdef uint64_t marks = 0
    cdef int64_t i, lanes = VECTOR_BYTES // sizeof(packable)
    if VECTOR_BYTES > 16 and count >= MARKED:
        for i in range(MARKED // lanes):
            marks |= <uint64_t>mark_vector(items + i * lanes, bound) << i * lanes
        return marks
    memset(flags, 0, sizeof(flags))
    for i in range(min(count, <int64_t>MARKED)):
        (<uint8_t*>flags)[i] = items[i] >= bound
    for i in range(8):
        marks |= flags[i] * 0x0102040810204080ULL >> 56 << 8 * i  # Gathers the low bits of eight bytes.
    return marks


cdef inline int64_t pack(uint64_t marks, const packable* items, int64_t count, packable* out) noexcept nogil:
    """Returns how many are marked. `out` may be `items` or before it, and needs room for as many as the marks cover."""
    cdef int64_t i, kept = 0, lanes = VECTOR_BYTES // sizeof(packable)
    cdef uint64_t part
    if VECTOR_BYTES > 16 and count >= MARKED and marks:
        for i in range(MARKED // lanes):
            part = marks >> i * lanes & (1 << lanes) - 1
            pack_vector(part, items + i * lanes, sizeof(packable), out + kept)
            kept += count_bits(part)
        return kept
    while marks:
        out[kept] = items[lowest_bit(marks)]
        kept, marks = kept + 1, marks & (marks - 1)
    return kept
