# Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"), laid out as in TensorFlow.
#
# Block i of a stream is its counter plus i, encrypted with its key; a block is four 32-bit words.
# So any part of a stream can be made without the parts before it, on any thread.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport TILE, UINT64, Call, Stream, Tensor, integer_at
from numerics.exponential cimport double_from
from numerics.halves cimport float_from
from numerics.inlining cimport never_inline

# Lanes are 64 bits wide, as products are, and each holds two words. `times` multiplies the low one. `pick` takes two
# words from each argument, within every 128 bits, as two bits of its pattern say for each.
cdef extern from * nogil:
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
    typedef uint32_t PhiloxWords __attribute__((vector_size(8 * PHILOX_LANES)));
    #define PHILOX_SPREAD(word) ((PhiloxLanes)((PhiloxWords){0} + (uint32_t)(word)))
    #define PHILOX_PLUS(a, word) ((PhiloxLanes)((PhiloxWords)(a) + (uint32_t)(word)))
    #if defined(__SSE2__)
    #include <immintrin.h>
    typedef long long PhiloxInts __attribute__((vector_size(8 * PHILOX_LANES)));
    typedef float PhiloxFloats __attribute__((vector_size(8 * PHILOX_LANES)));
    #define PHILOX_TIMES(a, b) ((PhiloxLanes)PHILOX_X86(mul_epu32)((PhiloxInts)(a), (PhiloxInts)PHILOX_SPREAD(b)))
    #define PHILOX_PICK(a, b, n) ((PhiloxLanes)PHILOX_X86(shuffle_ps)((PhiloxFloats)(a), (PhiloxFloats)(b), n))
    #else
    #define PHILOX_TIMES(a, b) (((a) & 0xFFFFFFFFu) * (uint32_t)(b))
    #define PHILOX_TWO(a, n) ((PhiloxWords)(a))[(n) & 3], ((PhiloxWords)(a))[(n) >> 2 & 3]
    #define PHILOX_PICK(a, b, n) ((PhiloxLanes)(PhiloxWords){PHILOX_TWO(a, n), PHILOX_TWO(b, (n) >> 4)})
    #endif
    """
    ctypedef uint64_t Lanes "PhiloxLanes"
    enum:
        LANES "PHILOX_LANES"
        EVENS "0x88", ODDS "0xDD", FRONTS "0x44", BACKS "0xEE", MIDDLE_SWAPPED "0xD8"  # Patterns for `pick`.
    Lanes spread "PHILOX_SPREAD"(uint32_t word)
    Lanes plus "PHILOX_PLUS"(Lanes a, uint32_t word)  # To both words.
    Lanes riffle "PHILOX_RIFFLE"(Lanes a)
    Lanes times "PHILOX_TIMES"(Lanes a, uint32_t factor)
    Lanes pick "PHILOX_PICK"(Lanes a, Lanes b, int pattern)

    const uint32_t FIRST_FACTOR "0xD2511F53u"
    const uint32_t SECOND_FACTOR "0xCD9E8D57u"
    const uint32_t FIRST_KEY_STEP "0x9E3779B9u"
    const uint32_t SECOND_KEY_STEP "0xBB67AE85u"
    const uint64_t SEED_KEY "0x02461E293EC8F720u"
    const uint64_t REDRAW_KEY_STEP "0x9E3779B97F4A7C15u"  # To a redraw's key: far from any that a user would pick next.

cdef enum:
    ROUNDS = 10
    WIDTH = 2 * LANES  # The words in a vector, and so the blocks in a chain.
    CHAINS = 4  # Each round waits for the last, so one chain alone leaves the multipliers idle.
    GROUP = CHAINS * WIDTH  # The blocks that are encrypted together.
    MAX_GROUP = 64  # At any SIMD level.
    FEW_BLOCKS = 3  # Up to here, scalar code finishes before a group does.
    # Whether a round adds the next one's key, which spares registers. AVX-512 has plenty, and a three-way XOR.
    KEYS_EARLY = LANES < 8

# Gathering the halves of products swaps the middle two of every four blocks, and a round trades words 0 and 1 with
# words 2 and 3. So those two, and the second word of the key, are kept in the swapped order, and no round undoes it.
cdef struct Chain:
    Lanes word[4]

cdef struct Key:
    Lanes word[2]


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


cdef inline void add_key(Chain* chain, const Key* key) noexcept nogil:
    chain.word[1] ^= key.word[0]
    chain.word[3] ^= key.word[1]


cdef inline Key next_key(const Key* key) noexcept nogil:
    cdef Key stepped
    stepped.word[0], stepped.word[1] = plus(key.word[0], FIRST_KEY_STEP), plus(key.word[1], SECOND_KEY_STEP)
    return stepped


cdef inline void multiply(Chain* chain) noexcept nogil:
    """The rest of a round, after `add_key`."""
    cdef Lanes even = times(chain.word[0], FIRST_FACTOR), odd = times(chain.word[0] >> 32, FIRST_FACTOR)
    cdef Lanes third = pick(even, odd, ODDS) ^ chain.word[3]
    chain.word[3] = pick(even, odd, EVENS)
    even, odd = times(chain.word[2], SECOND_FACTOR), times(chain.word[2] >> 32, SECOND_FACTOR)
    chain.word[0], chain.word[2] = pick(even, odd, ODDS) ^ chain.word[1], third
    chain.word[1] = pick(even, odd, EVENS)


cdef inline void mix(Chain* chains, Key* key) noexcept nogil:
    """A round of chains that share a key, which it moves on."""
    cdef Key following = next_key(key)
    cdef int i
    for i in range(CHAINS):
        if not KEYS_EARLY:
            add_key(&chains[i], key)
        multiply(&chains[i])
        if KEYS_EARLY:
            add_key(&chains[i], &following)
    key[0] = following


cdef inline Lanes load(const uint64_t* values, bint high) noexcept nogil:
    """Half of a value for each block, in the order in which `store` needs no shuffle across 128-bit boundaries."""
    cdef Lanes front, back
    memcpy(&front, values, sizeof(Lanes))
    memcpy(&back, values + LANES, sizeof(Lanes))
    return pick(riffle(front), riffle(back), ODDS) if high else pick(riffle(front), riffle(back), EVENS)


cdef inline Lanes places() noexcept nogil:
    """Each block's number in its chain."""
    cdef uint64_t[16] numbers = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
    return load(numbers, False)


cdef inline Lanes swapped(Lanes words) noexcept nogil:
    return pick(words, words, MIDDLE_SWAPPED)


cdef inline Lanes high_words(Lanes words, uint32_t factor) noexcept nogil:
    """The high half of each word's product."""
    return swapped(pick(times(words, factor), times(words >> 32, factor), ODDS))


cdef inline void store_halves(Lanes front, Lanes back, uint32_t* words) noexcept nogil:
    cdef Lanes early = pick(front, back, EVENS), late = pick(front, back, ODDS)
    memcpy(words, &early, sizeof(Lanes))
    memcpy(words + 2 * WIDTH, &late, sizeof(Lanes))


cdef inline void store(const Chain* chain, uint32_t* words) noexcept nogil:
    store_halves(pick(chain.word[0], chain.word[1], EVENS), pick(chain.word[2], chain.word[3], FRONTS), words)
    store_halves(pick(chain.word[0], chain.word[1], ODDS), pick(chain.word[2], chain.word[3], BACKS), words + WIDTH)


cdef inline void fill_groups(
    uint64_t key, uint64_t low, uint64_t high, const uint64_t* picks, int64_t groups, uint32_t* words
) noexcept nogil:
    """The blocks at a counter plus each of `picks`, or else plus 0, 1, 2, ... No sum may carry out of the lowest word.

    That makes most of two rounds constant. The counter comes in halves, as copying a Stream would stall on its stores.
    """
    never_inline()
    cdef Lanes run = plus(places(), low)
    cdef Chain chains[CHAINS]
    cdef Key round_key
    cdef int64_t group, i
    for group in range(groups):
        round_key.word[0], round_key.word[1] = spread(key), spread(key >> 32)
        for i in range(CHAINS):
            chains[i].word[0] = run if picks == NULL else plus(load(picks + group * GROUP + i * WIDTH, False), low)
            chains[i].word[1] = spread(low >> 32)
            chains[i].word[2], chains[i].word[3] = spread(high), spread(high >> 32)
            run = plus(run, WIDTH)
            if KEYS_EARLY:
                add_key(&chains[i], &round_key)
        mix(chains, &round_key)
        mix(chains, &round_key)
        for _ in range(2, ROUNDS - 1):
            mix(chains, &round_key)
        for i in range(CHAINS):
            if not KEYS_EARLY:
                add_key(&chains[i], &round_key)
            multiply(&chains[i])
            store(&chains[i], words + 4 * (group * GROUP + i * WIDTH))


cdef inline void fill_chain(uint64_t key, uint64_t low, uint64_t high, uint32_t* words) noexcept nogil:
    """As `fill_groups`, for the first WIDTH blocks. That takes half as long as a group."""
    never_inline()
    cdef Chain chain
    cdef Key round_key
    round_key.word[0], round_key.word[1] = spread(key), spread(key >> 32)
    chain.word[0], chain.word[1] = plus(places(), low), spread(low >> 32)
    chain.word[2], chain.word[3] = spread(high), spread(high >> 32)
    for _ in range(ROUNDS):
        add_key(&chain, &round_key)
        multiply(&chain)
        round_key = next_key(&round_key)
    store(&chain, words)


cdef inline void encrypt_group(
    const uint64_t* keys, const uint64_t* lows, const uint64_t* highs, uint32_t* words
) noexcept nogil:
    """GROUP blocks, each with a key and a counter of its own."""
    never_inline()
    cdef Chain chains[CHAINS]
    cdef Key round_keys[CHAINS]
    cdef int i
    for i in range(CHAINS):
        round_keys[i].word[0], round_keys[i].word[1] = load(keys, False), swapped(load(keys, True))
        chains[i].word[0], chains[i].word[1] = load(lows, False), load(lows, True)
        chains[i].word[2], chains[i].word[3] = swapped(load(highs, False)), swapped(load(highs, True))
        keys, lows, highs = keys + WIDTH, lows + WIDTH, highs + WIDTH
    for _ in range(ROUNDS):
        for i in range(CHAINS):
            add_key(&chains[i], &round_keys[i])
            multiply(&chains[i])
            round_keys[i] = next_key(&round_keys[i])
    for i in range(CHAINS):
        store(&chains[i], words + 4 * WIDTH * i)


cdef inline void fill_words(const Stream* stream, int64_t start, int64_t count, uint32_t* words) noexcept nogil:
    """Words [start, start + count) of the stream. Fastest in multiples of 4 * MAX_GROUP, from a multiple of 4."""
    cdef uint32_t spare[4 * MAX_GROUP]
    cdef int64_t group = 4 * GROUP, skipped, before_carry, groups, made
    cdef bint is_direct
    cdef Stream rest
    while count > 0:
        rest, skipped = advanced(stream, <uint64_t>start // 4), start & 3
        before_carry = 4 * <int64_t>(~<uint32_t>rest.counter[0])
        if count <= 4 or before_carry < group:
            first_block(&rest, spare)
            is_direct, made = False, 4
        elif skipped + count <= 4 * WIDTH:
            fill_chain(rest.key, rest.counter[0], rest.counter[1], spare)
            is_direct, made = False, 4 * WIDTH
        else:
            is_direct = skipped == 0 and count >= group
            groups = min(count, before_carry) // group if is_direct else 1
            fill_groups(rest.key, rest.counter[0], rest.counter[1], NULL, groups, words if is_direct else &spare[0])
            made = groups * group
        made = min(made - skipped, count)
        if not is_direct:
            memcpy(words, spare + skipped, made * sizeof(uint32_t))
        start, count, words = start + made, count - made, words + made


cdef inline void pick_spaced_blocks(
    const Stream* stream, const uint32_t* picks, uint32_t stride, int count, uint32_t* words
) noexcept nogil:
    """The blocks numbered `picks[i] * stride`, for at most TILE picks. `words` needs room for whole groups."""
    cdef uint64_t offsets[TILE + MAX_GROUP]
    cdef uint32_t highest = 0
    cdef int64_t i, groups = (count + GROUP - 1 - FEW_BLOCKS) // GROUP
    cdef Stream rest
    for i in range(count):
        offsets[i], highest = picks[i] * stride, max(highest, picks[i] * stride)
    if groups == 0 or highest > ~<uint32_t>stream.counter[0]:
        groups = 0
    else:
        for i in range(count, groups * GROUP):
            offsets[i] = 0
        fill_groups(stream.key, stream.counter[0], stream.counter[1], offsets, groups, words)
    for i in range(groups * GROUP, count):
        rest = advanced(stream, offsets[i])
        first_block(&rest, words + 4 * i)


cdef inline void pick_blocks(const Stream* stream, const uint32_t* picks, int count, uint32_t* words) noexcept nogil:
    pick_spaced_blocks(stream, picks, 1, count, words)


cdef inline void scramble_seeds(const Tensor* seeds, int64_t start, int64_t count, uint64_t* out) noexcept nogil:
    """The key and the counter's high half that `seeded` gives each row. `out` has room for whole groups of rows."""
    never_inline()
    cdef uint64_t[MAX_GROUP] keys, lows, highs
    cdef const int64_t* wide = <const int64_t*>seeds.data + 2 * start
    cdef const int32_t* narrow = <const int32_t*>seeds.data + 2 * start
    cdef int64_t i
    for i in range(GROUP):
        keys[i] = SEED_KEY
    while count > 0:
        if seeds.itemsize == 8:
            for i in range(min(count, <int64_t>GROUP)):
                lows[i], highs[i] = wide[2 * i], wide[2 * i + 1]
        else:
            for i in range(min(count, <int64_t>GROUP)):
                lows[i], highs[i] = narrow[2 * i], narrow[2 * i + 1]
        encrypt_group(keys, lows, highs, <uint32_t*>out)
        wide, narrow, count, out = wide + 2 * GROUP, narrow + 2 * GROUP, count - GROUP, out + 2 * GROUP


cdef inline void fill_seeded_blocks(
    const Tensor* seeds, int64_t start, int64_t count, uint64_t block, uint32_t* words
) noexcept nogil:
    """Block `block` of the stream of each of rows [start, start + count). `words` has room for whole groups."""
    cdef uint64_t[MAX_GROUP] keys, lows, highs
    cdef uint64_t* streams = <uint64_t*>words
    cdef int64_t i, row = 0
    cdef Stream stream
    while count - row > FEW_BLOCKS:
        scramble_seeds(seeds, start + row, min(count - row, <int64_t>GROUP), streams + 2 * row)
        for i in range(GROUP):
            keys[i], lows[i], highs[i] = streams[2 * (row + i)], block, streams[2 * (row + i) + 1]
        encrypt_group(keys, lows, highs, words + 4 * row)
        row += GROUP
    for i in range(row, count):
        stream = seeded(seeds, start + i)
        stream.counter[0] = block
        first_block(&stream, words + 4 * i)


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
