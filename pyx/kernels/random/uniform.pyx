# Uniform integers and floats, and the ops that derive seeds.

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.halves cimport round_to_halves
from abi.kernel cimport (
    FLOAT16, FLOAT32, FLOAT64, TILE, Call, Dtype, Stream, Tensor, attr, integer_at, kernel, parallel_for, producer,
    state,
)
from numerics.philox cimport (
    Lanes, advanced, fill_seeded_blocks, fill_uniform_doubles, fill_words, given_stream, pick_blocks, seeded, spread,
    times, uniform_float,
)

cdef extern from *:
    const uint64_t REDRAW_KEY_STEP "0x9E3779B97F4A7C15u"  # Far from any key that a user would pick next.

cdef enum:
    FOLDED_ROWS = TILE // 4

ctypedef fused unsigned_t:
    uint32_t
    uint64_t

cdef struct Draws:
    Stream stream
    uint64_t lowest
    uint64_t span
    uint64_t reciprocal  # Of the span, in fixed point, rounded down.
    uint64_t highest_fair  # Raw values up to here hit each remainder equally often.
    bint redraws


cdef inline Draws* draws_of(const Call* call) noexcept nogil:
    return <Draws*>state(call, sizeof(Draws))


cdef void prepare_stream(Call* call) noexcept nogil:
    draws_of(call).stream = given_stream(call)


cdef const char* fill_bits(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t width = call.outputs[0].itemsize // 4
    fill_words(&draws_of(call).stream, start * width, count * width, <uint32_t*>out)
    return out


cdef void fill_halves(const Stream* stream, int64_t start, int64_t count, Dtype dtype, uint16_t* out) noexcept nogil:
    cdef uint32_t words[TILE]
    cdef int unused_bits = 23 - (10 if dtype == FLOAT16 else 7)
    cdef int64_t i
    fill_words(stream, start, count, words)
    for i in range(count):
        (<float*>words)[i] = uniform_float(words[i] << unused_bits)
    round_to_halves(dtype, <float*>words, count, out)


cdef const char* fill_floats(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Stream* stream = &draws_of(call).stream
    cdef Dtype dtype = call.outputs[0].dtype
    cdef int64_t i
    if dtype == FLOAT64:
        fill_uniform_doubles(stream, start, count, <double*>out)
    elif dtype == FLOAT32:
        fill_words(stream, start, count, <uint32_t*>out)
        for i in range(count):
            (<float*>out)[i] = uniform_float((<uint32_t*>out)[i])
    else:
        fill_halves(stream, start, count, dtype, <uint16_t*>out)
    return out


cdef void prepare_integers(Call* call) noexcept nogil:
    cdef Draws* draws = draws_of(call)
    cdef Tensor** bounds = call.inputs + call.input_count - 2
    cdef uint64_t highest = ~<uint64_t>0 >> (64 - 8 * call.outputs[0].itemsize)
    prepare_stream(call)
    draws.lowest = integer_at(bounds[0], 0)
    # An empty output may have an empty range.
    draws.span = max((integer_at(bounds[1], 0) - draws.lowest) & highest, 1U)
    draws.reciprocal = highest // draws.span
    draws.highest_fair = draws.reciprocal * draws.span - 1
    # A power of two has no bias.
    draws.redraws = attr(call, "unbiased", False) and draws.span & (draws.span - 1) != 0


cdef void redraw_unfair(const Draws* draws, int64_t start, int count, unsigned_t* raw) noexcept nogil:
    """Each attempt takes the same position under the next key, so that no element depends on another."""
    cdef uint32_t per_block = 16 // sizeof(unsigned_t), skipped = start % per_block
    cdef Stream stream = advanced(&draws.stream, start // per_block)
    cdef unsigned_t highest_fair = draws.highest_fair, highest = 0
    cdef uint32_t unfair[TILE]
    cdef uint32_t picks[TILE]
    cdef uint32_t words[4 * TILE]
    cdef int i, waiting = 0, still
    for i in range(count):
        highest = max(highest, raw[i])
    for i in range(count if highest > highest_fair else 0):
        unfair[waiting] = i
        waiting += raw[i] > highest_fair
    while waiting > 0:
        stream.key += REDRAW_KEY_STEP
        for i in range(waiting):
            picks[i] = (skipped + unfair[i]) // per_block
        pick_blocks(&stream, picks, waiting, words)
        still = 0
        for i in range(waiting):
            raw[unfair[i]] = (<unsigned_t*>&words[4 * i])[(skipped + unfair[i]) % per_block]
            unfair[still] = unfair[i]
            still += raw[unfair[i]] > highest_fair
        waiting = still


cdef inline Lanes multiples_below32(Lanes x, uint32_t span, uint32_t reciprocal) noexcept nogil:
    """For both halves of each lane, the highest multiple of `span` that fits, or the one before it."""
    return times(times(x, reciprocal) >> 32, span) | times(times(x >> 32, reciprocal) >> 32, span) << 32


cdef inline Lanes multiples_below64(Lanes x, uint64_t span, uint64_t reciprocal) noexcept nogil:
    cdef Lanes middle = times(x >> 32, reciprocal) + (times(x, reciprocal) >> 32)
    if reciprocal >> 32 == 0:
        # A span of 2**32 or more leaves a quotient of one word, which halves the work.
        return times(middle >> 32, span) + (times(middle >> 32, span >> 32) << 32)
    cdef Lanes carry = times(x, reciprocal >> 32) + (middle & spread(0xFFFFFFFFU))
    return (times(x >> 32, reciprocal >> 32) + (middle >> 32) + (carry >> 32)) * spread(span)


cdef void bring_into_range(const Draws* draws, int64_t start, int64_t count, unsigned_t* values) noexcept nogil:
    cdef unsigned_t lowest = draws.lowest, span = draws.span, reciprocal = draws.reciprocal
    cdef int64_t i, width = sizeof(Lanes) // sizeof(unsigned_t)
    cdef Lanes x
    if draws.redraws:
        redraw_unfair(draws, start, count, values)
    for i in range(count // width):
        memcpy(&x, values + i * width, sizeof(Lanes))
        if unsigned_t is uint32_t:
            x -= multiples_below32(x, span, reciprocal)
        else:
            x -= multiples_below64(x, span, reciprocal)
        memcpy(values + i * width, &x, sizeof(Lanes))
    for i in range(count // width * width, count):
        values[i] %= span
    for i in range(count):
        # A value that is already below the span wraps in the second candidate, which then loses.
        values[i] = lowest + min(values[i], <unsigned_t>(values[i] - span))


cdef const char* fill_integers(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    fill_bits(call, start, count, out)
    if call.outputs[0].itemsize == 4:
        bring_into_range(draws_of(call), start, count, <uint32_t*>out)
    else:
        bring_into_range(draws_of(call), start, count, <uint64_t*>out)
    return out


cdef void get_key_counter(Call* call) noexcept nogil:
    cdef Stream stream = seeded(call.inputs[0], 0)
    memcpy(call.outputs[0].data, &stream.key, sizeof(stream.key))
    memcpy(call.outputs[1].data, stream.counter, sizeof(stream.counter))


cdef void fold_rows(const Call* call, int64_t start, int64_t stop, unsigned_t* out) noexcept nogil:
    cdef const Tensor* seeds = call.inputs[0]
    cdef const Tensor* data = call.inputs[1]
    cdef uint32_t blocks[4 * FOLDED_ROWS]
    cdef int64_t seed_step = seeds.size > 2, data_step = data.size > 1, count, i
    while start < stop:
        count = min(stop - start, <int64_t>FOLDED_ROWS)
        fill_seeded_blocks(seeds, start * seed_step, count if seed_step else 1, 0, blocks)
        for i in range(count):
            out[2 * (start + i)] = (<unsigned_t*>&blocks[4 * i * seed_step])[0]
            out[2 * (start + i) + 1] = (<const unsigned_t*>data.data)[(start + i) * data_step]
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
    "StatelessRandomGetKeyCounter": kernel(get_key_counter),
    "StatelessRandomUniform": producer(prepare_stream, fill_floats),
    "StatelessRandomUniformV2": producer(prepare_stream, fill_floats),
    "StatelessRandomUniformFullInt": producer(prepare_stream, fill_bits),
    "StatelessRandomUniformFullIntV2": producer(prepare_stream, fill_bits),
    "StatelessRandomUniformInt": producer(prepare_integers, fill_integers),
    "StatelessRandomUniformIntV2": producer(prepare_integers, fill_integers),
}
