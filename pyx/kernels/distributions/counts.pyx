# The discrete distributions.

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call, kernel, producer, state
from kernels.distributions.counting cimport BINOMIAL, HYPERGEOMETRIC, POISSON, draw_counts
from kernels.distributions.lanes cimport Bits, DrawTile, fill_lanes
from kernels.distributions.multinomial cimport run_multinomial
from kernels.distributions.parameters cimport Domain, blame, plan_parameters, read_counts, read_reals
from kernels.distributions.rejection cimport Columns, columns_of, share_first_lane
from kernels.distributions.table cimport DRAWS_PER_DEVIATION, Table, build_table, is_table_for, look_up
from kernels.distributions.variates cimport padded
from numerics.broadcast cimport Broadcast
from numerics.draws cimport Seeding, prepare_seeding

cdef enum:
    GRAIN = 4 * TILE
    TABLE_GRAIN = 32 * TILE

cdef Domain RATE = Domain(0, 9.223372006484771e18)  # It ends ten standard deviations before int64 does.
cdef Domain PROBABILITY = Domain(0, 1)

cdef struct Sampler:
    Seeding seeding
    Broadcast layouts[3]
    bint is_shared  # Whether each parameter is one number.
    const Table* table  # Or NULL.
    int64_t origin, sign  # Of the table's draws.

# A tile's parameters in the form that counting.pxd takes. The result is origin + sign * k for its draw k.
cdef struct Reduced:
    Columns columns
    double values[4][TILE]
    int64_t[TILE] origins, signs

# Reads the parameters, and returns whether they are valid.
ctypedef bint (*Reduce)(Call* call, int64_t start, int64_t count, Reduced* out) noexcept nogil


cdef inline Sampler* sampler_of(const Call* call) noexcept nogil:
    return <Sampler*>state(call, sizeof(Sampler))


cdef bint reduce_poisson(Call* call, int64_t start, int64_t count, Reduced* out) noexcept nogil:
    out.columns.count, out.origins[0], out.signs[0] = POISSON, 0, 1
    return read_reals(call, sampler_of(call).layouts, 0, start, count, RATE, out.values[1])


cdef bint reduce_binomial(Call* call, int64_t start, int64_t count, Reduced* out) noexcept nogil:
    cdef Broadcast* layouts = sampler_of(call).layouts
    cdef int64_t* n = out.origins
    cdef double* p = out.values[2]
    cdef int64_t i, flips
    if not read_counts(call, layouts, 0, start, count, n) & read_reals(call, layouts, 1, start, count, PROBABILITY, p):
        return False
    out.columns.count = BINOMIAL
    for i in range(padded(count)):
        out.values[1][i] = <double>n[i]
    for i in range(padded(count)):
        flips = -<int64_t>(p[i] > 0.5)
        out.origins[i], out.signs[i] = n[i] & flips, flips | 1
        p[i] = min(p[i], 1 - p[i])
    return True


cdef bint reduce_hypergeometric(Call* call, int64_t start, int64_t count, Reduced* out) noexcept nogil:
    """Counts the rarer kind of item, in the smaller of the sample and the rest."""
    cdef Broadcast* layouts = sampler_of(call).layouts
    cdef int64_t[TILE] good, bad, sample
    cdef int64_t i, total, rare, taken, origin, sign, misfits = 0
    if not (
        read_counts(call, layouts, 0, start, count, good)
        & read_counts(call, layouts, 1, start, count, bad)
        & read_counts(call, layouts, 2, start, count, sample)
    ):
        return False
    out.columns.count = HYPERGEOMETRIC
    for i in range(padded(count)):
        total = good[i] + bad[i]  # Negative if it overflows.
        misfits += sample[i] > total
        rare, taken = min(good[i], bad[i]), min(sample[i], total - sample[i])
        origin, sign = (rare if taken < sample[i] else 0), (-1 if taken < sample[i] else 1)
        out.origins[i] = sample[i] - origin if rare < good[i] else origin
        out.signs[i] = -sign if rare < good[i] else sign
        out.values[1][i], out.values[2][i], out.values[3][i] = min(rare, taken), max(rare, taken), total
    for i in range(count if misfits else 0):
        if sample[i] > good[i] + bad[i]:
            return blame(call, 1 if good[i] > INT64_MAX - bad[i] else 2, start + i)
    return True


cdef inline bint reduce(Call* call, int64_t start, int64_t count, Reduced* out) noexcept nogil:
    out.columns = columns_of(0, out.values[0], out.values[1], out.values[2], out.values[3])
    return (<Reduce>call.variant)(call, start, count, out)


cdef const Table* tabulate(Call* call, int64_t size) noexcept nogil:
    """In a loop, the last round's table may serve again. It lasts only while `prepare` asks for no other scratch."""
    cdef Sampler* sampler = sampler_of(call)
    cdef Reduced reduced
    if not reduce(call, 0, 1, &reduced):
        return NULL
    sampler.origin, sampler.sign = reduced.origins[0], reduced.signs[0]
    if call.scratches != NULL and sampler.table != NULL and is_table_for(sampler.table, &reduced.columns, size):
        return sampler.table
    return build_table(call, &reduced.columns, size)


cdef void prepare(Call* call) noexcept nogil:
    """The inputs are the parameters, the size and the seed."""
    cdef Sampler* sampler = sampler_of(call)
    cdef int port, count = call.input_count - 2
    cdef Reduced unused
    prepare_seeding(&sampler.seeding, call, count + 1)
    cdef int64_t size = call.outputs[0].size if sampler.seeding.round_seeds == NULL else sampler.seeding.round_size
    sampler.is_shared = True
    for port in range(count):
        sampler.is_shared &= call.inputs[port].size == 1
    cdef bint is_planned = plan_parameters(call, sampler.layouts, count)
    sampler.table = tabulate(call, size) if is_planned and sampler.is_shared and size >= DRAWS_PER_DEVIATION else NULL
    if call.outputs[0].size == 0:
        reduce(call, 0, 0, &unused)  # No fill follows to check the parameters.
    call.grain = GRAIN if sampler.table == NULL else TABLE_GRAIN


cdef void draw_each(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int64_t* draws = <int64_t*>out
    cdef Reduced reduced
    cdef bint is_shared = sampler_of(call).is_shared
    cdef int64_t i, lane
    if not reduce(call, start, 1 if is_shared else count, &reduced):
        memset(out, 0, count * sizeof(int64_t))
        return
    if is_shared:
        share_first_lane(&reduced.columns, count)
    draw_counts(bits, &reduced.columns, count, draws)
    for i in range(0 if reduced.columns.count == POISSON else count):
        lane = 0 if is_shared else i
        draws[i] = reduced.origins[lane] + reduced.signs[lane] * draws[i]


cdef void draw_shared(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef const Sampler* sampler = sampler_of(call)
    look_up(sampler.table, bits, count, sampler.origin, sampler.sign, <int64_t*>out)


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef DrawTile draw = draw_each if sampler_of(call).table == NULL else draw_shared
    return fill_lanes(call, &sampler_of(call).seeding, draw, start, count, out)


KERNELS = {
    "Binomial": producer(prepare, fill, ("n", "p"), NULL, NULL, <void*>reduce_binomial),
    "Hypergeometric": producer(prepare, fill, ("ngood", "nbad", "nsample"), NULL, NULL, <void*>reduce_hypergeometric),
    "MultinomialCounts": kernel(run_multinomial),
    "Poisson": producer(prepare, fill, ("lam",), NULL, NULL, <void*>reduce_poisson),
}
