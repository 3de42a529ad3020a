# Where the lanes of a tile get their random bits.
#
# A sampler has many unrelated substreams, which differ in the high half of Philox's counter. The low half follows from
# the element's position, so a draw depends on neither its neighbours nor the tile that it is in. Given a seed for each
# round of a loop (the trait `batches_seeds`), short rounds share a tile, and each lane has a stream of its own.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call, Stream
from kernels.distributions.variates cimport BATCH, PADDING, draw_normals, normal_pairs64, padded
from numerics.draws cimport Seeding
from numerics.philox cimport GROUP, MAX_GROUP, advanced, encrypt_group, fill_words, pick_blocks, scramble_seeds, seeded

cdef enum:
    LONG_ROUND = 128  # A round of this many elements is as quick by itself.

cdef struct Rounds:
    uint64_t streams[2 * (TILE + MAX_GROUP)]  # Each round's key and the high half of its counter.
    int32_t[TILE] rounds, positions  # Of each lane.

cdef struct Bits:
    Stream stream
    int64_t start  # The first lane's position.
    const Rounds* rounds  # If not NULL, it replaces both, and the stream's counter is added to each round's.

# Draws the output's elements [start, start + count), at most a tile.
ctypedef void (*DrawTile)(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil


cdef inline Bits bits_from(const Stream* stream, int64_t start) noexcept nogil:
    cdef Bits bits
    bits.stream, bits.start, bits.rounds = stream[0], start, NULL
    return bits


cdef inline Bits substream(Bits bits, uint64_t number) noexcept nogil:
    """Its counter leaves room for 2**32 attempts."""
    bits.stream.counter[1] += number << 32
    return bits


cdef inline void round_blocks(
    const Bits* bits, const int32_t* lanes, int64_t first, int64_t count, int shift, uint64_t* out
) noexcept nogil:
    """The block at each lane's position >> shift, for `lanes`, or else those from `first` on."""
    cdef const Rounds* table = bits.rounds
    cdef uint64_t[MAX_GROUP] keys, lows, highs
    cdef int64_t i, lane, done = 0
    while done < count:
        for i in range(GROUP):
            lane = min(done + i, count - 1)
            lane = first + lane if lanes == NULL else lanes[lane]
            keys[i], lows[i] = table.streams[2 * table.rounds[lane]], table.positions[lane] >> shift
            highs[i] = table.streams[2 * table.rounds[lane] + 1] + bits.stream.counter[1]
        encrypt_group(keys, lows, highs, <uint32_t*>(out + 2 * done))
        done += GROUP


cdef inline void lane_blocks(
    const Bits* bits, const int32_t* lanes, int64_t first, int64_t count, uint64_t* out
) noexcept nogil:
    """A block each for at most BATCH lanes and their padding: those listed, or else those from `first` on."""
    cdef Stream stream = advanced(&bits.stream, bits.start)
    if bits.rounds != NULL:
        round_blocks(bits, lanes, first, count, 0, out)
    elif lanes == NULL:
        fill_words(&stream, 4 * first, 4 * padded(count), <uint32_t*>out)
    else:
        memset(out, 0, 2 * PADDING * sizeof(uint64_t))
        pick_blocks(&stream, <const uint32_t*>lanes, count, <uint32_t*>out)


cdef inline void lane_words(Bits bits, int64_t count, int width, uint32_t* out) noexcept nogil:
    """One or two words for each lane and the padding, so that several lanes share a block."""
    cdef uint64_t blocks[2 * BATCH]
    cdef int64_t lane, word
    if bits.rounds == NULL:
        fill_words(&bits.stream, width * bits.start, width * padded(count), out)
        return
    for lane in range(count):
        if lane % BATCH == 0:
            round_blocks(&bits, NULL, lane, min(count - lane, <int64_t>BATCH), 3 - width, blocks)
        word = 4 * (lane % BATCH) + (width * bits.rounds.positions[lane] & 3)
        out[width * lane] = (<uint32_t*>blocks)[word]
        out[width * lane + width - 1] = (<uint32_t*>blocks)[word + width - 1]
    memset(out + width * count, 0, width * (padded(count) - count) * sizeof(uint32_t))


cdef inline const double* lane_normals(Bits bits, int64_t count, double* out) noexcept nogil:
    """As `draw_normals`, for the lanes and their padding."""
    cdef uint64_t blocks[2 * BATCH]
    cdef double pairs[2 * BATCH]
    cdef int64_t lane
    if bits.rounds == NULL:
        return draw_normals(&bits.stream, bits.start, padded(count), out)
    for lane in range(count):
        if lane % BATCH == 0:
            round_blocks(&bits, NULL, lane, min(count - lane, <int64_t>BATCH), 1, blocks)
            normal_pairs64(blocks, min(count - lane, <int64_t>BATCH), pairs)
        out[lane] = pairs[2 * (lane % BATCH) + (bits.rounds.positions[lane] & 1)]
    memset(out + count, 0, (padded(count) - count) * sizeof(double))
    return out


cdef inline void draw_rounds(
    Call* call, const Seeding* seeding, DrawTile draw, int64_t start, int64_t count, char* out
) noexcept nogil:
    cdef int64_t size = seeding.round_size, made, lane, turn = 0
    cdef int64_t first = start // size, position = start % size
    cdef Rounds table
    cdef Bits bits
    memset(&bits, 0, sizeof(Bits))
    if size < LONG_ROUND:
        for lane in range(count):
            table.rounds[lane], table.positions[lane] = turn, position
            turn, position = (turn + 1 if position + 1 == size else turn), (0 if position + 1 == size else position + 1)
        scramble_seeds(seeding.round_seeds, first, table.rounds[count - 1] + 1, table.streams)
        bits.rounds = &table
        draw(call, bits, start, count, out)
        return
    while count > 0:
        bits.stream, bits.start, made = seeded(seeding.round_seeds, first), position, min(count, size - position)
        draw(call, bits, start, made, out)
        first, position, start, count = first + 1, 0, start + made, count - made
        out += made * call.outputs[0].itemsize


cdef inline const char* fill_lanes(
    Call* call, const Seeding* seeding, DrawTile draw, int64_t start, int64_t count, char* out
) noexcept nogil:
    """A producer's `fill`."""
    if count > 0 and seeding.round_seeds == NULL:
        draw(call, bits_from(&seeding.source.stream, start), start, count, out)
    elif count > 0:
        draw_rounds(call, seeding, draw, start, count, out)
    return out
