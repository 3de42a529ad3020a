# Draws without parameters, which most continuous distributions are written with.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport FLOAT32, TILE, Call, attr, producer, state
from abi.stack cimport stack_tile
from kernels.distributions.parameters cimport write_reals
from kernels.distributions.variates cimport (
    BATCH, NARROW_PAIRS, direction64, exponentials, normal_pairs32, normal_pairs64, open_uniform, padded, take_logs
)
from numerics.draws cimport Seeding, Source, fill_draws, prepare_seeding, source_words
from numerics.exponential cimport bits_of_double, double_from

cdef enum Family:  # In the order of the attr's choices.
    UNIFORM, NORMAL, EXPONENTIAL, LAPLACE, LOGISTIC, GUMBEL, CAUCHY

cdef enum:
    GRAIN = 16 * TILE

cdef struct Sampler:
    Seeding seeding
    Family family
    int per_block  # 4 where float32 has a method of its own. Otherwise it is a float64 draw, rounded.


cdef inline Sampler* sampler_of(const Call* call) noexcept nogil:
    return <Sampler*>state(call, sizeof(Sampler))


cdef void transform64(Family family, const uint64_t* bits, int64_t blocks, double* out) noexcept nogil:
    cdef int64_t i, count = padded(2 * blocks)
    cdef double x, y
    if family == UNIFORM:
        for i in range(count):
            out[i] = open_uniform(bits[i])
    elif family == NORMAL:
        normal_pairs64(bits, blocks, out)
    elif family == LOGISTIC:
        for i in range(count):
            out[i] = open_uniform(bits[i]) / (1 - open_uniform(bits[i]))
        take_logs(out, count, 1)
    elif family == CAUCHY:
        for i in range(count):
            direction64(bits[i], &x, &y)
            out[i] = y / x
    else:
        exponentials(bits, 1, count, 1, out)
        for i in range(count if family == LAPLACE else 0):
            out[i] = double_from(bits_of_double(out[i]) | bits[i] << 63)
        if family == GUMBEL:
            take_logs(out, count, -1)


cdef void transform32(Family family, const uint32_t* words, int64_t blocks, float* out) noexcept nogil:
    cdef int64_t i
    if family == NORMAL:
        normal_pairs32(words, 2 * blocks, out)
    else:
        for i in range(2 * padded(2 * blocks)):
            out[i] = <float><int32_t>(words[i] >> 8 | 1U) * <float>(2.0 ** -24)


cdef void draw(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    """Draws come in whole vectors of blocks, so those of a ragged range pass through a spare tile."""
    cdef const Sampler* sampler = sampler_of(call)
    cdef int64_t skipped, made, blocks, per_block = sampler.per_block, itemsize = call.outputs[0].itemsize
    cdef int64_t most = 2 * NARROW_PAIRS if per_block == 4 else 2 * BATCH
    cdef uint64_t* bits = <uint64_t*>stack_tile(NARROW_PAIRS * sizeof(uint64_t))
    cdef double* spare = <double*>stack_tile(NARROW_PAIRS * sizeof(double))
    cdef char* place
    while count > 0:
        skipped = start & (per_block - 1)
        made = min(count, most - skipped)
        blocks = padded((skipped + made + per_block - 1) >> (per_block >> 1))
        place = out if made == blocks * per_block and per_block * itemsize == 16 else <char*>spare
        source_words(source, 4 * (start >> (per_block >> 1)), 4 * blocks, <uint32_t*>bits)
        if per_block == 4:
            transform32(sampler.family, <uint32_t*>bits, blocks, <float*>place)
        else:
            transform64(sampler.family, bits, blocks, <double*>place)
        if per_block * itemsize == 8:
            write_reals(call.outputs[0], spare + skipped, made, out)
        elif place != out:
            memcpy(out, place + skipped * itemsize, made * itemsize)
        start, count, out = start + made, count - made, out + made * itemsize


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    return fill_draws(call, &sampler_of(call).seeding, draw, sampler_of(call).per_block, start, count, out)


cdef void prepare(Call* call) noexcept nogil:
    cdef Sampler* sampler = sampler_of(call)
    prepare_seeding(&sampler.seeding, call, 1)
    sampler.family = <Family>attr(call, "family", CAUCHY)
    sampler.per_block = 4 if call.outputs[0].dtype == FLOAT32 and sampler.family in (UNIFORM, NORMAL) else 2
    call.grain = call.longest_fill = GRAIN


KERNELS = {
    "StandardCauchy": producer(prepare, fill),
    "StandardDraw": producer(prepare, fill),
}
