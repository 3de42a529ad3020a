# Uniform integers and floats, and the ops that derive seeds.

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport (
    FLOAT16, FLOAT32, FLOAT64, TILE, VECTOR_BYTES, Call, Stream, Tensor, attr, integer_at, kernel, parallel_for,
    producer, state,
)
from kernels.random.stateful cimport draw_next
from numerics.draws cimport Retry, Seeding, Source, fill_draws, prepare_seeding, source_picks, source_words
from numerics.halves cimport round_to_halves
from numerics.packing cimport mark_at_least, pack
from numerics.philox cimport (
    REDRAW_KEY_STEP, Lanes, fill_seeded_blocks, first_block, high_words, seeded, times, uniform_at, uniform_float,
)

cdef enum:
    FOLDED_ROWS = TILE // 4

ctypedef fused unsigned_t:
    uint32_t
    uint64_t

cdef struct Draws:
    Seeding seeding
    uint64_t lowest
    uint64_t span
    uint64_t reciprocal  # Of the span, in fixed point, rounded down.
    uint64_t highest_fair  # Raw values up to here hit each remainder equally often. Higher ones are drawn again.


cdef inline Draws* draws_of(const Call* call) noexcept nogil:
    return <Draws*>state(call, sizeof(Draws))


cdef inline int draws_per_block(const Call* call) noexcept nogil:
    return 2 if call.outputs[0].itemsize == 8 else 4


cdef void prepare_stream(Call* call) noexcept nogil:
    prepare_seeding(&draws_of(call).seeding, call, 1)


cdef void draw_bits(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t width = 2 if call.outputs[0].itemsize == 8 else 1
    source_words(source, start * width, count * width, <uint32_t*>out)


cdef void draw_floats(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef uint32_t words[2 * TILE]
    cdef int unused_bits = 23 - (10 if call.outputs[0].dtype == FLOAT16 else 7)
    cdef int64_t i
    draw_bits(call, source, start, count, <char*>words)
    if call.outputs[0].dtype == FLOAT64:
        for i in range(count):
            (<double*>out)[i] = uniform_at(words, i)
    elif call.outputs[0].dtype == FLOAT32:
        for i in range(count):
            (<float*>out)[i] = uniform_float(words[i])
    else:
        for i in range(count):
            (<float*>words)[i] = uniform_float(words[i] << unused_bits)
        round_to_halves(call.outputs[0].dtype, <float*>words, count, <uint16_t*>out)


cdef const char* fill_bits(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    return fill_draws(call, &draws_of(call).seeding, draw_bits, draws_per_block(call), start, count, out)


cdef const char* fill_floats(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    return fill_draws(call, &draws_of(call).seeding, draw_floats, draws_per_block(call), start, count, out)


cdef void prepare_range(Call* call) noexcept nogil:
    cdef Draws* draws = draws_of(call)
    cdef Tensor** bounds = call.inputs + call.input_count - 2
    cdef uint64_t highest = ~<uint64_t>0 >> (64 - 8 * call.outputs[0].itemsize)
    draws.lowest = integer_at(bounds[0], 0)
    # An empty output may have an empty range.
    draws.span = max((integer_at(bounds[1], 0) - draws.lowest) & highest, 1U)
    draws.reciprocal = highest // draws.span
    # A power of two has no bias.
    cdef bint redraws = draws.span & (draws.span - 1) != 0 and attr(call, "unbiased", True)
    draws.highest_fair = draws.reciprocal * draws.span - 1 if redraws else highest


cdef void prepare_integers(Call* call) noexcept nogil:
    prepare_stream(call)
    prepare_range(call)


cdef inline Lanes multiples_below(Lanes x, uint64_t span, uint64_t reciprocal) noexcept nogil:
    """For each lane, the highest multiple of `span` that fits, or the one before it."""
    cdef Lanes middle = times(x >> 32, reciprocal) + (times(x, reciprocal) >> 32)
    if reciprocal >> 32 == 0:
        # A span of 2**32 or more leaves a quotient of one word, which halves the work.
        return times(middle >> 32, span) + (times(middle >> 32, span >> 32) << 32)
    cdef Lanes carry = times(x, reciprocal >> 32) + (middle & 0xFFFFFFFFU)
    return (times(x >> 32, reciprocal >> 32) + (middle >> 32) + (carry >> 32)) * span


cdef bint reduce_to_range(const Draws* draws, const unsigned_t* raw, int64_t count, unsigned_t* out) noexcept nogil:
    """Returns whether any raw value is unfair. `raw` is a whole tile, as its last vector is read in full."""
    cdef unsigned_t lowest = draws.lowest, span = draws.span, reciprocal = draws.reciprocal, quotient, rest
    cdef unsigned_t highest_fair = draws.highest_fair, seen = 0
    cdef unsigned_t below[TILE]  # Multiples of the span. For 32 bits, their quotients.
    cdef int64_t i, width = sizeof(Lanes) // sizeof(unsigned_t)
    cdef Lanes x
    cdef bint is_one_loop = sizeof(unsigned_t) == 4 and VECTOR_BYTES == 64  # There compilers do as well by themselves.
    for i in range(0 if is_one_loop else (count + width - 1) // width):
        memcpy(&x, raw + i * width, sizeof(Lanes))
        x = high_words(x, reciprocal) if unsigned_t is uint32_t else multiples_below(x, span, reciprocal)
        memcpy(below + i * width, &x, sizeof(Lanes))
    for i in range(count):
        if unsigned_t is uint32_t:
            quotient = <uint64_t>raw[i] * reciprocal >> 32 if is_one_loop else below[i]
            seen, rest = max(seen, raw[i]), raw[i] - quotient * span
            # A rest that is already below the span wraps in the second candidate, which then loses.
            out[i] = lowest + min(rest, <unsigned_t>(rest - span))
        else:  # AVX2 has no minimum or maximum of these.
            seen, rest = seen | -<unsigned_t>(raw[i] > highest_fair), raw[i] - below[i]
            out[i] = lowest + rest - (span if rest >= span else 0)
    return seen > highest_fair


cdef inline int keep_unfair(const Draws* draws, const unsigned_t* raw, int count, int32_t* places) noexcept nogil:
    """Over half of all values are fair, so the unfair ones are the highest negative ones when read as signed."""
    cdef uint64_t marks, bound = draws.highest_fair + 1
    cdef int64_t first, left, kept = 0
    for first in range(0, count, 64):
        left = count - first
        if unsigned_t is uint32_t:
            marks = mark_at_least(<const int32_t*>raw + first, left, <int32_t>bound)
            marks &= ~mark_at_least(<const int32_t*>raw + first, left, <int32_t>0)
        else:
            marks = mark_at_least(<const int64_t*>raw + first, left, <int64_t>bound)
            marks &= ~mark_at_least(<const int64_t*>raw + first, left, <int64_t>0)
        kept += pack(marks, places + first, left, places + kept)
    return kept


cdef void redraw_unfair(
    const Draws* draws, const Source* source, int64_t start, int count, unsigned_t* raw, unsigned_t* out
) noexcept nogil:
    """Each attempt takes the same position under the next key, so that no element depends on another."""
    cdef uint32_t per_block = 16 // sizeof(unsigned_t), skipped = start % per_block
    cdef Retry retry = Retry(0, 1, 0)
    cdef int32_t places[TILE]
    cdef uint32_t picks[TILE]
    cdef uint32_t words[4 * TILE]
    cdef unsigned_t* values = <unsigned_t*>words
    cdef bint has_unfair = True
    cdef int i
    for i in range(count):
        places[i] = i
    while has_unfair:
        count = keep_unfair(draws, raw, count, places)
        retry.key_step += REDRAW_KEY_STEP
        for i in range(count):
            picks[i] = (skipped + places[i]) // per_block
        source_picks(source, start // per_block, picks, count, retry, words)
        for i in range(count):
            raw[i] = values[i * per_block + (skipped + places[i]) % per_block]
        has_unfair = reduce_to_range(draws, raw, count, values)
        for i in range(count):
            out[places[i]] = values[i]


cdef void draw_integers(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Draws* draws = draws_of(call)
    cdef uint64_t raw[TILE]
    draw_bits(call, source, start, count, <char*>raw)
    if call.outputs[0].itemsize == 4:
        if reduce_to_range(draws, <uint32_t*>raw, count, <uint32_t*>out):
            redraw_unfair(draws, source, start, count, <uint32_t*>raw, <uint32_t*>out)
    elif reduce_to_range(draws, <uint64_t*>raw, count, <uint64_t*>out):
        redraw_unfair(draws, source, start, count, <uint64_t*>raw, <uint64_t*>out)


cdef const char* fill_integers(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    return fill_draws(call, &draws_of(call).seeding, draw_integers, draws_per_block(call), start, count, out)


cdef void next_floats(Call* call) noexcept nogil:
    draw_next(call, draw_floats)


cdef void next_integers(Call* call) noexcept nogil:
    prepare_range(call)
    draw_next(call, draw_integers)


cdef void get_key_counter(Call* call) noexcept nogil:
    cdef Stream stream = seeded(call.inputs[0], 0)
    memcpy(call.outputs[0].data, &stream.key, sizeof(stream.key))
    memcpy(call.outputs[1].data, stream.counter, sizeof(stream.counter))


cdef inline void fold(const uint32_t* block, unsigned_t data, unsigned_t* out) noexcept nogil:
    """Not the block's second word for int32: its first two are also the first seed of a split."""
    if unsigned_t is uint32_t:
        out[0], out[1] = block[0], block[2] ^ data
    else:
        out[0], out[1] = block[0] | <uint64_t>block[1] << 32, data


cdef void fold_rows(const Call* call, int64_t start, int64_t stop, unsigned_t* out) noexcept nogil:
    cdef const Tensor* seeds = call.inputs[0]
    cdef const unsigned_t* data = <const unsigned_t*>call.inputs[1].data
    cdef uint32_t blocks[4 * FOLDED_ROWS]
    cdef int64_t data_step = call.inputs[1].size > 1, count, i
    cdef Stream stream
    if seeds.size == 2:
        stream = seeded(seeds, 0)
        first_block(&stream, blocks)
        for i in range(start, stop):
            fold(blocks, data[i], out + 2 * i)
        return
    while start < stop:
        count = min(stop - start, <int64_t>FOLDED_ROWS)
        fill_seeded_blocks(seeds, start, count, 0, blocks)
        for i in range(count):
            fold(blocks + 4 * i, data[(start + i) * data_step], out + 2 * (start + i))
        start += count


cdef void fold_task(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef Call* call = <Call*>context
    if call.outputs[0].itemsize == 4:
        fold_rows(call, start, stop, <uint32_t*>call.outputs[0].data)
    else:
        fold_rows(call, start, stop, <uint64_t*>call.outputs[0].data)


cdef void fold_in(Call* call) noexcept nogil:
    parallel_for(call, fold_task, call, call.outputs[0].size // 2, 32 * FOLDED_ROWS)


KERNELS = {
    "FoldIn": kernel(fold_in),
    "RandomUniform": kernel(next_floats),
    "RandomUniformInt": kernel(next_integers),
    "StatelessRandomGetKeyCounter": kernel(get_key_counter),
    "StatelessRandomUniform": producer(prepare_stream, fill_floats),
    "StatelessRandomUniformV2": producer(prepare_stream, fill_floats),
    "StatelessRandomUniformFullInt": producer(prepare_stream, fill_bits),
    "StatelessRandomUniformFullIntV2": producer(prepare_stream, fill_bits),
    "StatelessRandomUniformInt": producer(prepare_integers, fill_integers),
    "StatelessRandomUniformIntV2": producer(prepare_integers, fill_integers),
}
