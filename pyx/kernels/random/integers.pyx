# Integers: uniform draws between bounds that may differ for each element.

from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport BOOL, TILE, UINT64, Call, Dtype, Tensor, attr, producer, state
from kernels.distributions.parameters cimport blame, plan_parameters, read_parameter
from kernels.random.bounded cimport draw_bounded
from numerics.broadcast cimport CHUNK_BYTES, Broadcast
from numerics.draws cimport Seeding, prepare_seeding
from numerics.filling cimport fill_items
from numerics.widening cimport is_signed, widen_any, write_as

cdef enum:
    LOW, HIGH, SIZE, SEED  # The ports.

cdef struct Sampler:
    Seeding seeding
    Broadcast layouts[2]
    bint endpoint


cdef inline Sampler* sampler_of(const Call* call) noexcept nogil:
    return <Sampler*>state(call, sizeof(Sampler))


cdef void prepare(Call* call) noexcept nogil:
    cdef Sampler* sampler = sampler_of(call)
    prepare_seeding(&sampler.seeding, call, SEED)
    sampler.endpoint = attr(call, "endpoint", False)
    plan_parameters(call, sampler.layouts, 1 if call.inputs[HIGH] == NULL else 2)


cdef bint read_bound(Call* call, int port, int64_t start, int64_t count, int64_t less, int64_t* out) noexcept nogil:
    """The bound minus `less`, as the result's dtype would hold it in 64 bits. Returns whether that dtype holds all."""
    cdef const Tensor* bound = call.inputs[port]
    cdef Dtype dtype = call.outputs[0].dtype
    cdef int64_t tile[TILE + CHUNK_BYTES]
    cdef const int64_t* values = <const int64_t*>read_parameter(
        call, sampler_of(call).layouts, port, start, count, <char*>tile
    )
    cdef int64_t i, faults = 0, distinct = 1 if bound.size == 1 else count
    if bound.itemsize < 8:
        widen_any(bound.dtype, values, distinct, out)
        values = out
    # The limits of the bound as it is given. Flipping the top bit lets signed comparisons order uint64 too.
    cdef uint64_t most = 1 if dtype == BOOL else ~0ULL >> (64 - 8 * call.outputs[0].itemsize + is_signed(dtype))
    cdef int64_t flip = INT64_MIN if bound.dtype == UINT64 else 0, value
    cdef int64_t lowest = (~most if is_signed(dtype) else 0) + less
    cdef int64_t highest = min(most, (~0ULL if flip else <uint64_t>INT64_MAX) - less) + less
    lowest, highest = (max(lowest, less) if flip else lowest) ^ flip, highest ^ flip
    for i in range(distinct):
        value = values[i]
        out[i] = value - less
        faults += (value ^ flip < lowest) | (value ^ flip > highest)
    for i in range(distinct if faults else 0):
        if not lowest <= (out[i] + less) ^ flip <= highest:
            return blame(call, port, start + i)
    return True


cdef bint read_ranges(
    Call* call, int64_t start, int64_t count, int step, int64_t* lows, int64_t* lasts
) noexcept nogil:
    """Gives each element's lowest value, and how far above it the highest is. Without `high`, `low` stands for it."""
    cdef int port, high_port = LOW if call.inputs[HIGH] == NULL else HIGH
    cdef int64_t i, faults = 0, flip = INT64_MIN if call.outputs[0].dtype == UINT64 else 0
    lows[0] = 0
    if high_port == HIGH and not read_bound(call, LOW, start, count, 0, lows):
        return False
    if not read_bound(call, high_port, start, count, not sampler_of(call).endpoint, lasts):
        return False
    if step and (high_port == LOW or call.inputs[LOW].size == 1):
        fill_items(<char*>lows, count, <char*>lows, sizeof(int64_t))
    if step and call.inputs[high_port].size == 1:
        fill_items(<char*>lasts, count, <char*>lasts, sizeof(int64_t))
    count = count if step else 1
    for i in range(count):
        faults += lasts[i] ^ flip < lows[i] ^ flip
        lasts[i] -= lows[i]
    for i in range(count if faults else 0):
        if (lasts[i] + lows[i]) ^ flip < lows[i] ^ flip:
            port = high_port if call.inputs[high_port].size > 1 or not step else LOW
            return blame(call, port, start + i)
    return True


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t[TILE] lows, lasts, wide
    cdef Tensor target = call.outputs[0][0]
    cdef int64_t* draws = <int64_t*>out if target.itemsize == 8 else &wide[0]
    cdef int step = call.inputs[LOW].size > 1 or call.inputs[HIGH] != NULL and call.inputs[HIGH].size > 1
    cdef int64_t i, low
    if count == 0 or not read_ranges(call, start, count, step, lows, lasts):
        return <char*>memset(out, 0, count * target.itemsize)
    draw_bounded(call, &sampler_of(call).seeding, start, count, <uint64_t*>lasts, step, <uint64_t*>draws)
    low = lows[0]
    for i in range(count if step or low else 0):
        draws[i] += lows[i] if step else low
    if target.itemsize < 8:
        target.data = out
        write_as(&target, 0, count, draws)
    return out


KERNELS = {"Integers": producer(prepare, fill, ("low", "high"))}
