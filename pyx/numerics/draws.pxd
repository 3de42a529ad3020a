# Where a sampler's Philox blocks come from: one stream, or one for each round of a loop (the trait `batches_seeds`).
#
# A sampler writes one Draw function, which takes its blocks from a Source, and its `fill` passes that to `fill_draws`.
# Given a [rounds, 2] seed, that pads each short round to whole blocks and joins the rounds into one Source, so that
# Philox and the sampler's own loops run across rounds. The Draw function cannot tell the difference.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport UINT64, Call, Stream, Tensor
from numerics.items cimport copy_runs
from numerics.philox cimport (
    GROUP, MAX_GROUP, advanced, encrypt_group, fill_words, given_stream, pick_spaced_blocks, scramble_seeds, seeded
)

cdef enum:
    JOINED_BLOCKS = 256  # The most blocks in a Source of joined rounds.
    LONG_ROUND = 128  # A round of more blocks is as quick by itself.
    RUN = 8  # Table entries that are written together.

# Each block's key and counter. The entries that fill out the last group are encrypted too, and then dropped.
cdef struct BlockTable:
    uint64_t keys[JOINED_BLOCKS + MAX_GROUP]
    uint64_t lows[JOINED_BLOCKS + MAX_GROUP]
    uint64_t highs[JOINED_BLOCKS + MAX_GROUP]

cdef struct Source:
    Stream stream
    const BlockTable* table  # If not NULL, it replaces the stream, and the draws start at 0.

# Where a sampler that rejects finds more bits for block b: in block b * stride + offset, under the key plus key_step.
cdef struct Retry:
    uint64_t key_step
    uint32_t stride
    uint32_t offset

# A call's seed, as `prepare` leaves it.
cdef struct Seeding:
    Source source
    const Tensor* round_seeds  # NULL for a single seed.
    int64_t round_size

ctypedef void (*Draw)(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil


cdef inline void prepare_seeding(Seeding* seeding, const Call* call, int port) noexcept nogil:
    """Input `port` is a seed, a seed for each round, or a key that a counter follows."""
    cdef const Tensor* seed = call.inputs[port]
    seeding.source.table, seeding.round_seeds = NULL, NULL
    if seed.rank == 2:
        seeding.round_seeds, seeding.round_size = seed, call.outputs[0].size // max(seed.shape[0], 1)
    else:
        seeding.source.stream = given_stream(call) if seed.dtype == UINT64 else seeded(seed, 0)


cdef inline void source_words(const Source* source, int64_t start, int64_t count, uint32_t* words) noexcept nogil:
    """As `fill_words`."""
    cdef const BlockTable* table = source.table
    cdef uint32_t spare[4 * MAX_GROUP]
    cdef int64_t block = start // 4, group = 4 * GROUP
    if table == NULL:
        fill_words(&source.stream, start, count, words)
        return
    while count > 0:
        encrypt_group(&table.keys[block], &table.lows[block], &table.highs[block], words if count >= group else spare)
        if count < group:
            memcpy(words, spare, count * sizeof(uint32_t))
        block, count, words = block + GROUP, count - group, words + group


cdef inline void source_picks(
    const Source* source, int64_t first, const uint32_t* picks, int count, Retry retry, uint32_t* words
) noexcept nogil:
    """The retries of blocks `first + picks[i]`. `words` needs room for a multiple of MAX_GROUP blocks."""
    cdef const BlockTable* table = source.table
    cdef uint64_t[MAX_GROUP] keys, lows, highs
    cdef Stream rest
    cdef int64_t i, block
    if table == NULL:
        rest = advanced(&source.stream, <uint64_t>first * retry.stride + retry.offset)
        rest.key += retry.key_step
        pick_spaced_blocks(&rest, picks, retry.stride, count, words)
        return
    while count > 0:
        for i in range(GROUP):
            block = first + picks[min(i, count - 1)]
            keys[i], highs[i] = table.keys[block] + retry.key_step, table.highs[block]
            lows[i] = table.lows[block] * retry.stride + retry.offset
        encrypt_group(keys, lows, highs, words)
        picks, count, words = picks + GROUP, count - GROUP, words + 4 * GROUP


cdef inline void join_rounds(
    const Tensor* seeds, int64_t first, int64_t rounds, int64_t blocks, uint64_t key_step, BlockTable* table
) noexcept nogil:
    """Lists the first `blocks` blocks of each round from `first` on."""
    cdef uint64_t scrambled[2 * JOINED_BLOCKS]
    cdef uint64_t key, high
    cdef int64_t i, j, run
    scramble_seeds(seeds, first, rounds, scrambled)
    if blocks == 1:
        for i in range(rounds):
            table.keys[i], table.lows[i], table.highs[i] = scrambled[2 * i] + key_step, 0, scrambled[2 * i + 1]
    else:
        for i in range(rounds):
            key, high, run = scrambled[2 * i] + key_step, scrambled[2 * i + 1], 0
            while run < blocks:  # A round's last run spills into the next round, which overwrites it.
                for j in range(RUN):
                    table.keys[i * blocks + run + j] = key
                for j in range(RUN):
                    table.lows[i * blocks + run + j] = run + j
                for j in range(RUN):
                    table.highs[i * blocks + run + j] = high
                run += RUN


cdef inline void fill_rounds(
    Call* call, const Seeding* seeding, uint64_t key_step, Draw draw, int per_block, int itemsize,
    int64_t start, int64_t count, char* out,
) noexcept nogil:
    cdef int64_t size = seeding.round_size, rounds, made
    cdef int64_t blocks = (size + per_block - 1) // per_block, padded = blocks * per_block
    cdef int64_t first = start // size, skipped = start % size
    cdef uint64_t spare[4 * JOINED_BLOCKS]
    cdef BlockTable table
    cdef Source source
    while count > 0:
        rounds = 0 if skipped or blocks > LONG_ROUND else min(count // size, JOINED_BLOCKS // blocks)
        if rounds <= 1:
            rounds, made = 1, min(count, size - skipped)
            source.stream, source.table = seeded(seeding.round_seeds, first), NULL
            source.stream.key += key_step
            draw(call, &source, skipped, made, out)
        else:
            made, source.table = rounds * size, &table
            join_rounds(seeding.round_seeds, first, rounds, blocks, key_step, &table)
            draw(call, &source, 0, rounds * padded, out if padded == size else <char*>spare)
            if padded != size:
                copy_runs(<char*>spare, padded * itemsize, out, size * itemsize, rounds, size * itemsize)
        first, skipped, count, out = first + rounds, 0, count - made, out + made * itemsize


cdef inline const char* fill_draws(
    Call* call, const Seeding* seeding, Draw draw, int per_block, int64_t start, int64_t count, char* out
) noexcept nogil:
    """A producer's `fill`, for a sampler that makes `per_block` elements, of 32 bytes at most in all, from a block."""
    if seeding.round_seeds == NULL:
        draw(call, &seeding.source, start, count, out)
    elif count > 0:
        fill_rounds(call, seeding, 0, draw, per_block, call.outputs[0].itemsize, start, count, out)
    return out


cdef inline void draw_words(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    source_words(source, start, count, <uint32_t*>out)


cdef inline void fill_element_words(
    Call* call, const Seeding* seeding, uint64_t key_step, int64_t start, int64_t count, uint32_t* words
) noexcept nogil:
    """One word for each element of a range of the output, under the key plus `key_step`."""
    cdef Stream stream
    if seeding.round_seeds == NULL:
        stream = seeding.source.stream
        stream.key += key_step
        fill_words(&stream, start, count, words)
    elif count > 0:
        fill_rounds(call, seeding, key_step, draw_words, 4, sizeof(uint32_t), start, count, <char*>words)
