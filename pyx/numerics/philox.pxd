# Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"), laid out as in TensorFlow.
#
# Block i of a stream is its counter plus i, encrypted with its key; a block is four 32-bit words.
# So any part of a stream can be made without the parts before it, on any thread.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from numerics.exponential cimport double_from
from numerics.halves cimport float_from
from abi.kernel cimport UINT64, Call, Stream, Tensor, integer_at

# A lane is 64 bits wide but only its low half counts, because that is what the widening multiplication
# takes. EVENS and ODDS pick 32-bit halves, two from each argument, within every 128 bits.
cdef extern from *:
    """
    #if defined(__AVX512F__)
    #define PHILOX_LANES 8
    #define PHILOX_X86(name) _mm512_##name
    #define PHILOX_RIFFLE(a) ((PhiloxLanes){a[0], a[4], a[1], a[5], a[2], a[6], a[3], a[7]})
    #elif defined(__AVX2__)
    #define PHILOX_LANES 4
    #define PHILOX_X86(name) _mm256_##name
    #define PHILOX_RIFFLE(a) ((PhiloxLanes){a[0], a[2], a[1], a[3]})
    #else
    #define PHILOX_LANES 2
    #define PHILOX_X86(name) _mm_##name
    #define PHILOX_RIFFLE(a) (a)
    #endif
    typedef unsigned long long PhiloxLanes __attribute__((vector_size(8 * PHILOX_LANES)));
    #define PHILOX_SPREAD(word) ((PhiloxLanes){0} + (word))
    #if defined(__SSE2__)
    #include <immintrin.h>
    typedef long long PhiloxInts __attribute__((vector_size(8 * PHILOX_LANES)));
    typedef float PhiloxFloats __attribute__((vector_size(8 * PHILOX_LANES)));
    #define PHILOX_TIMES(a, b) ((PhiloxLanes)PHILOX_X86(mul_epu32)((PhiloxInts)(a), (PhiloxInts)PHILOX_SPREAD(b)))
    #define PHILOX_EVENS(a, b) ((PhiloxLanes)PHILOX_X86(shuffle_ps)((PhiloxFloats)(a), (PhiloxFloats)(b), 0x88))
    #define PHILOX_ODDS(a, b) ((PhiloxLanes)PHILOX_X86(shuffle_ps)((PhiloxFloats)(a), (PhiloxFloats)(b), 0xDD))
    #else
    #define PHILOX_TIMES(a, b) (((a) & 0xFFFFFFFFu) * (uint32_t)(b))
    #define PHILOX_EVENS(a, b) ((PhiloxLanes){(uint32_t)(a)[0] | (a)[1] << 32, (uint32_t)(b)[0] | (b)[1] << 32})
    #define PHILOX_ODDS(a, b) PHILOX_EVENS((a) >> 32, (b) >> 32)
    #endif
    #define PHILOX_ROUNDS(mix, state) _Pragma("GCC unroll 10") for (int turn = 0; turn < 10; turn++) mix(state, turn)
    """
    ctypedef uint64_t Lanes "PhiloxLanes"
    enum:
        LANES "PHILOX_LANES"
    Lanes spread "PHILOX_SPREAD"(uint64_t word) noexcept nogil
    Lanes riffle "PHILOX_RIFFLE"(Lanes a) noexcept nogil
    Lanes times "PHILOX_TIMES"(Lanes a, uint32_t factor) noexcept nogil
    Lanes evens "PHILOX_EVENS"(Lanes a, Lanes b) noexcept nogil
    Lanes odds "PHILOX_ODDS"(Lanes a, Lanes b) noexcept nogil
    # Calls `mix` for each of the ten rounds. Only when they are unrolled do the round keys become constants.
    void each_round "PHILOX_ROUNDS"(void (*mix)(Blocks*, uint32_t) noexcept nogil, Blocks* state) noexcept nogil

    const uint32_t FIRST_FACTOR "0xD2511F53u"
    const uint32_t SECOND_FACTOR "0xCD9E8D57u"
    const uint32_t FIRST_KEY_STEP "0x9E3779B9u"
    const uint32_t SECOND_KEY_STEP "0xBB67AE85u"
    const uint64_t SEED_KEY "0x02461E293EC8F720u"
    const uint64_t REDRAW_KEY_STEP "0x9E3779B97F4A7C15u"  # To a redraw's key: far from any that a user would pick next.

cdef enum:
    ROUNDS = 10
    CHAINS = 4  # Vectors in flight: each round waits for the last, so one alone leaves the multipliers idle.
    MAX_GROUP = 8 * CHAINS  # The most blocks encrypted together, at any SIMD level.
    FEW_BLOCKS = 3  # Up to here, scalar code finishes before a group does.

cdef struct Blocks:
    Lanes word[4]
    Lanes key[2]


cdef inline Stream advanced(const Stream* stream, uint64_t blocks) noexcept nogil:
    """The stream without its first `blocks` blocks."""
    cdef Stream rest = stream[0]
    rest.counter[0] += blocks
    rest.counter[1] += rest.counter[0] < blocks
    return rest


cdef inline void first_block(const Stream* stream, uint32_t* words) noexcept nogil:
    cdef uint32_t a = <uint32_t>stream.counter[0], b = stream.counter[0] >> 32
    cdef uint32_t c = <uint32_t>stream.counter[1], d = stream.counter[1] >> 32
    cdef uint32_t first_key = <uint32_t>stream.key, second_key = stream.key >> 32
    cdef uint64_t first, second
    for _ in range(ROUNDS):
        first, second = <uint64_t>a * FIRST_FACTOR, <uint64_t>c * SECOND_FACTOR
        a, b = (second >> 32) ^ b ^ first_key, <uint32_t>second
        c, d = (first >> 32) ^ d ^ second_key, <uint32_t>first
        first_key += FIRST_KEY_STEP
        second_key += SECOND_KEY_STEP
    words[0], words[1], words[2], words[3] = a, b, c, d


cdef inline Stream seeded(const Tensor* seeds, int64_t row) noexcept nogil:
    """The stream of a stateless op's int32 or int64 seed: row `row` of a [rows, 2] tensor, or 0 for a [2]."""
    cdef Stream stream
    cdef uint32_t words[4]
    stream.key = SEED_KEY
    stream.counter[0], stream.counter[1] = integer_at(seeds, 2 * row), integer_at(seeds, 2 * row + 1)
    first_block(&stream, words)
    stream.key = words[0] | <uint64_t>words[1] << 32
    stream.counter[0], stream.counter[1] = 0, words[2] | <uint64_t>words[3] << 32
    return stream


cdef inline Stream given_stream(const Call* call) noexcept nogil:
    """The stream of an op whose second input is a seed, or a key that a counter follows."""
    cdef Stream stream
    if call.inputs[1].dtype != UINT64:
        return seeded(call.inputs[1], 0)
    stream.key = integer_at(call.inputs[1], 0)
    memcpy(stream.counter, call.inputs[2].data, sizeof(stream.counter))
    return stream


cdef inline void mix(Blocks* blocks, uint32_t turn) noexcept nogil:
    cdef Lanes first = times(blocks.word[0], FIRST_FACTOR), second = times(blocks.word[2], SECOND_FACTOR)
    blocks.word[0] = (second >> 32) ^ (blocks.word[1] ^ (blocks.key[0] + spread(turn * FIRST_KEY_STEP)))
    blocks.word[2] = (first >> 32) ^ (blocks.word[3] ^ (blocks.key[1] + spread(turn * SECOND_KEY_STEP)))
    blocks.word[1], blocks.word[3] = second, first


cdef inline void mix_chains(Blocks* chains, uint32_t turn) noexcept nogil:
    cdef int chain
    for chain in range(CHAINS):
        mix(&chains[chain], turn)


cdef inline Lanes load(const uint64_t* values) noexcept nogil:
    """One value for each block, in the order in which `store` needs no shuffle across 128-bit boundaries."""
    cdef Lanes lanes
    memcpy(&lanes, values, sizeof(Lanes))
    return riffle(lanes)


cdef inline void set_counters(Blocks* blocks, Lanes low, Lanes high) noexcept nogil:
    blocks.word[0], blocks.word[1], blocks.word[2], blocks.word[3] = low, low >> 32, high, high >> 32


cdef inline void set_key(Blocks* blocks, uint64_t key) noexcept nogil:
    blocks.key[0], blocks.key[1] = spread(key), spread(key >> 32)


cdef inline void store(const Blocks* blocks, uint32_t* words) noexcept nogil:
    cdef Lanes front = evens(blocks.word[0], blocks.word[1]), back = evens(blocks.word[2], blocks.word[3])
    cdef Lanes early = evens(front, back), late = odds(front, back)
    memcpy(words, &early, sizeof(Lanes))
    memcpy(words + 2 * LANES, &late, sizeof(Lanes))


cdef inline void fill_groups(const Stream* stream, int64_t groups, uint32_t* words) noexcept nogil:
    """Whole groups over which only the counter's lowest word changes, which makes most of two rounds constant."""
    cdef Blocks start
    cdef Blocks chains[CHAINS]
    cdef uint64_t[8] places = [0, 1, 2, 3, 4, 5, 6, 7]
    cdef int chain
    set_counters(&start, spread(stream.counter[0]), spread(stream.counter[1]))
    set_key(&start, stream.key)
    start.word[0] += load(places)
    for _ in range(groups):
        for chain in range(CHAINS):
            chains[chain] = start
            start.word[0] += spread(LANES)
        each_round(mix_chains, chains)
        for chain in range(CHAINS):
            store(&chains[chain], words)
            words += 4 * LANES


cdef inline void fill_words(const Stream* stream, int64_t start, int64_t count, uint32_t* words) noexcept nogil:
    """Words [start, start + count) of the stream. Fastest in multiples of 4 * MAX_GROUP, from a multiple of 4."""
    cdef uint32_t spare[4 * MAX_GROUP]
    cdef int64_t group = 4 * LANES * CHAINS, skipped, before_carry, groups, made
    cdef bint is_direct
    cdef Stream rest
    while count > 0:
        rest, skipped = advanced(stream, <uint64_t>start // 4), start & 3
        before_carry = 4 * <int64_t>(~<uint32_t>rest.counter[0])
        if count <= 4 * FEW_BLOCKS or before_carry < group:
            first_block(&rest, spare)
            is_direct, made = False, 4
        else:
            is_direct = skipped == 0 and count >= group
            groups = min(count, before_carry) // group if is_direct else 1
            fill_groups(&rest, groups, words if is_direct else &spare[0])
            made = groups * group
        made = min(made - skipped, count)
        if not is_direct:
            memcpy(words, spare + skipped, made * sizeof(uint32_t))
        start, count, words = start + made, count - made, words + made


cdef inline void pick_spaced_blocks(
    const Stream* stream, const uint32_t* picks, uint32_t stride, int count, uint32_t* words
) noexcept nogil:
    """The blocks numbered `picks[i] * stride`. `words` needs room for a multiple of MAX_GROUP blocks."""
    cdef uint64_t low[MAX_GROUP]
    cdef uint64_t high[MAX_GROUP]
    cdef uint32_t last_picks[MAX_GROUP]
    cdef Stream rest, base = stream[0]
    cdef Blocks chains[CHAINS]
    cdef int chain, i
    while count > FEW_BLOCKS:
        if count < CHAINS * LANES:
            memset(last_picks, 0, sizeof(last_picks))
            picks = <uint32_t*>memcpy(last_picks, picks, count * sizeof(uint32_t))
        for i in range(CHAINS * LANES):
            low[i] = base.counter[0] + <uint32_t>(picks[i] * stride)
            high[i] = base.counter[1] + (low[i] < base.counter[0])
        for chain in range(CHAINS):
            set_counters(&chains[chain], load(low + chain * LANES), load(high + chain * LANES))
            set_key(&chains[chain], base.key)
        each_round(mix_chains, chains)
        for chain in range(CHAINS):
            store(&chains[chain], words)
            picks, count, words = picks + LANES, count - LANES, words + 4 * LANES
    for i in range(count):
        rest = advanced(&base, picks[i] * stride)
        first_block(&rest, words + 4 * i)


cdef inline void pick_blocks(const Stream* stream, const uint32_t* picks, int count, uint32_t* words) noexcept nogil:
    pick_spaced_blocks(stream, picks, 1, count, words)


cdef inline void encrypt_group(
    const uint64_t* keys, const uint64_t* lows, const uint64_t* highs, uint32_t* words
) noexcept nogil:
    """CHAINS * LANES blocks, each with a key and a counter of its own."""
    cdef Blocks chains[CHAINS]
    cdef Lanes key
    cdef int chain
    for chain in range(CHAINS):
        key = load(keys + chain * LANES)
        chains[chain].key[0], chains[chain].key[1] = key, key >> 32
        set_counters(&chains[chain], load(lows + chain * LANES), load(highs + chain * LANES))
    each_round(mix_chains, chains)
    for chain in range(CHAINS):
        store(&chains[chain], words + 4 * LANES * chain)


cdef inline void scramble_seeds(const Tensor* seeds, int64_t start, int64_t count, uint64_t* out) noexcept nogil:
    """The key and the counter's high half that `seeded` gives each row. `out` has room for whole groups of rows."""
    cdef uint64_t[MAX_GROUP] keys, lows, highs
    cdef int64_t i
    for i in range(MAX_GROUP):
        keys[i], lows[i], highs[i] = SEED_KEY, 0, 0
    while count > 0:
        for i in range(min(count, CHAINS * LANES)):
            lows[i], highs[i] = integer_at(seeds, 2 * (start + i)), integer_at(seeds, 2 * (start + i) + 1)
        encrypt_group(keys, lows, highs, <uint32_t*>out)
        start, count, out = start + CHAINS * LANES, count - CHAINS * LANES, out + 2 * CHAINS * LANES


cdef inline void fill_seeded_group(const Tensor* seeds, int64_t start, uint64_t block, uint32_t* words) noexcept nogil:
    cdef uint64_t low[MAX_GROUP]
    cdef uint64_t high[MAX_GROUP]
    cdef Blocks chains[CHAINS]
    cdef int64_t i, chain
    for i in range(CHAINS * LANES):
        low[i], high[i] = integer_at(seeds, 2 * (start + i)), integer_at(seeds, 2 * (start + i) + 1)
    for chain in range(CHAINS):
        set_counters(&chains[chain], load(low + chain * LANES), load(high + chain * LANES))
        set_key(&chains[chain], SEED_KEY)
    each_round(mix_chains, chains)
    for chain in range(CHAINS):
        chains[chain].key[0], chains[chain].key[1] = chains[chain].word[0], chains[chain].word[1]
        chains[chain].word[0], chains[chain].word[1] = spread(block), spread(block >> 32)
    each_round(mix_chains, chains)
    for chain in range(CHAINS):
        store(&chains[chain], words + 4 * LANES * chain)


cdef inline void fill_seeded_blocks(
    const Tensor* seeds, int64_t start, int64_t count, uint64_t block, uint32_t* words
) noexcept nogil:
    """Block `block` of the stream of each of rows [start, start + count) of `seeds`: four words a row."""
    cdef int64_t group = CHAINS * LANES, row
    cdef Stream stream
    for row in range(count // group):
        fill_seeded_group(seeds, start + row * group, block, words + 4 * row * group)
    for row in range(count // group * group, count):
        stream = seeded(seeds, start + row)
        stream.counter[0] = block
        first_block(&stream, words + 4 * row)


cdef inline float uniform_float(uint32_t word) noexcept nogil:
    """In [0, 1), from the word's low 23 bits."""
    return float_from(0x7FU << 23 | word & 0x7FFFFFU) - <float>1


cdef inline double uniform_double(uint32_t first, uint32_t second) noexcept nogil:
    """In [0, 1), from the low 52 bits of two successive words, of which the first is the high part."""
    return double_from(0x3FFULL << 52 | <uint64_t>first << 32 & 0xFFFFFFFFFFFFFULL | second) - 1


cdef inline double uniform_at(const uint32_t* words, int64_t index) noexcept nogil:
    """The float64 uniform of words 2 * index and the next. Loops over it need no shuffle, as it loads them as one."""
    cdef uint64_t pair
    memcpy(&pair, words + 2 * index, sizeof(pair))
    return uniform_double(<uint32_t>pair, pair >> 32)


cdef inline void fill_uniform_doubles(const Stream* stream, int64_t start, int64_t count, double* out) noexcept nogil:
    """Elements [start, start + count) of the float64 uniform stream. Keep `count` small enough for the L1 cache."""
    cdef int64_t i
    fill_words(stream, 2 * start, 2 * count, <uint32_t*>out)
    for i in range(count):
        out[i] = uniform_at(<uint32_t*>out, i)
