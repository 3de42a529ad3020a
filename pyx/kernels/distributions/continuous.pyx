# The continuous distributions that are more than arithmetic on a standard draw.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call, kernel, producer, state
from kernels.distributions.gamma cimport SUBSTREAMS, draw_factors, draw_gammas, draw_small_factors
from kernels.distributions.lanes cimport Bits, DrawTile, fill_lanes, substream
from kernels.distributions.multivariate cimport run_multivariate
from kernels.distributions.parameters cimport (
    LARGEST, SMALLEST, Domain, blame, plan_parameters, read_reals, write_reals
)
from kernels.distributions.rejection cimport Columns, columns_of, draw_either, share_first_lane
from kernels.distributions.truncated cimport is_off_centre, try_normal, try_offset
from kernels.distributions.variates cimport padded, take_logs
from numerics.broadcast cimport Broadcast
from numerics.draws cimport Seeding, prepare_seeding
from numerics.exponential cimport bits_of_double, double_from, exp64

cdef enum:
    GRAIN = 4 * TILE

cdef Domain LOCATION = Domain(-LARGEST, LARGEST)
cdef Domain NOT_NEGATIVE = Domain(0, LARGEST)
cdef Domain POSITIVE = Domain(SMALLEST, LARGEST)
cdef Domain LOWER_BOUND = Domain(-INFINITY, LARGEST)
cdef Domain UPPER_BOUND = Domain(-LARGEST, INFINITY)

cdef struct Sampler:
    Seeding seeding
    Broadcast layouts[4]


cdef inline Sampler* sampler_of(const Call* call) noexcept nogil:
    return <Sampler*>state(call, sizeof(Sampler))


cdef void prepare(Call* call) noexcept nogil:
    """The inputs are the parameters, the size and the seed."""
    prepare_seeding(&sampler_of(call).seeding, call, call.input_count - 1)
    plan_parameters(call, sampler_of(call).layouts, call.input_count - 2)
    call.grain = GRAIN
    cdef Bits bits
    if call.outputs[0].size == 0:  # No fill follows to check the parameters.
        memset(&bits, 0, sizeof(Bits))
        (<DrawTile>call.variant)(call, bits, 0, 0, <char*>&bits)


cdef bint load(Call* call, int port, Domain domain, int64_t start, int64_t count, double* out) noexcept nogil:
    return read_reals(call, sampler_of(call).layouts, port, start, count, domain, out)


cdef void give_up(const Call* call, int64_t count, char* out) noexcept nogil:
    memset(out, 0, count * call.outputs[0].itemsize)


cdef void draw_gamma(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] shapes, draws, logs
    cdef int32_t lanes[TILE]
    cdef bint is_shared = call.inputs[0].size == 1
    cdef int64_t i, small
    if not load(call, 0, NOT_NEGATIVE, start, 1 if is_shared else count, shapes):
        give_up(call, count, out)
        return
    if draw_gammas(bits, shapes, is_shared, count, draws):
        small = draw_small_factors(bits, shapes, is_shared, count, lanes, logs)
        for i in range(padded(small)):
            logs[i] = exp64(logs[i])
        for i in range(small):
            draws[i if small == count else lanes[i]] *= logs[i]
    write_reals(call.outputs[0], draws, count, out)


cdef void draw_log_gamma(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] shapes, draws, logs
    cdef int32_t lanes[TILE]
    cdef bint is_shared = call.inputs[0].size == 1
    cdef int64_t i, small = 0
    if not load(call, 0, NOT_NEGATIVE, start, 1 if is_shared else count, shapes):
        give_up(call, count, out)
        return
    if draw_gammas(bits, shapes, is_shared, count, draws):
        small = draw_small_factors(bits, shapes, is_shared, count, lanes, logs)
    take_logs(draws, count, 1)
    for i in range(small):
        draws[i if small == count else lanes[i]] += logs[i]
    write_reals(call.outputs[0], draws, count, out)


cdef void draw_beta(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    """x / (x + y) for two gamma draws. Only the ratio of their factors counts, so at most one of them underflows."""
    cdef double[TILE] a, b, x, y, x_logs, y_logs
    cdef double least, lead, ratio
    cdef int64_t i
    if not load(call, 0, POSITIVE, start, count, a) & load(call, 1, POSITIVE, start, count, b):
        give_up(call, count, out)
        return
    cdef bint lacks_factors = draw_gammas(bits, a, call.inputs[0].size == 1, count, x)
    if draw_gammas(substream(bits, SUBSTREAMS), b, call.inputs[1].size == 1, count, y) or lacks_factors:
        draw_factors(bits, a, count, x_logs)
        draw_factors(substream(bits, SUBSTREAMS), b, count, y_logs)
        for i in range(padded(count)):
            least = min(a[i], b[i])
            x_logs[i] = (x_logs[i] * (least / a[i]) - y_logs[i] * (least / b[i])) / least
        for i in range(padded(count)):
            lead, ratio = x_logs[i], exp64(-abs(x_logs[i]))
            x[i], y[i] = x[i] * (ratio if lead < 0 else 1.0), y[i] * (1.0 if lead < 0 else ratio)
    for i in range(padded(count)):
        x[i] = 0.5 * x[i] / (0.5 * x[i] + 0.5 * y[i])  # Halved, so that the sum is finite.
    write_reals(call.outputs[0], x, count, out)


cdef bint are_in_order(Call* call, const double* low, const double* high, int64_t start, int64_t count) noexcept nogil:
    cdef int64_t i, reversed_count = 0
    for i in range(padded(count)):
        reversed_count += low[i] > high[i]
    for i in range(count if reversed_count else 0):
        if low[i] > high[i]:
            return blame(call, 3, start + i)
    return True


cdef inline double pick(bint test, double yes, double no) noexcept nogil:
    """A select by masks. GCC makes branches of several on one test, and then does not vectorise the loop."""
    cdef uint64_t mask = -<uint64_t>test
    return double_from(bits_of_double(yes) & mask | bits_of_double(no) & ~mask)


cdef void draw_truncated(Call* call, Bits bits, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] loc, scale, low, high, methods, near, width, far, origins, draws
    cdef double below, above
    cdef bint is_shared = True
    cdef int64_t i, lane
    for i in range(4):
        is_shared &= call.inputs[i].size == 1
    cdef int64_t distinct = 1 if is_shared else count
    if not (
        load(call, 0, LOCATION, start, distinct, loc)
        & load(call, 1, POSITIVE, start, distinct, scale)
        & load(call, 2, LOWER_BOUND, start, distinct, low)
        & load(call, 3, UPPER_BOUND, start, distinct, high)
        and are_in_order(call, low, high, start, distinct)
    ):
        give_up(call, count, out)
        return
    for i in range(padded(distinct)):
        # An interval that lies mostly below the mean is mirrored, by the sign of its scale.
        below, above = (low[i] - loc[i]) / scale[i], (high[i] - loc[i]) / scale[i]
        near[i], far[i], width[i] = max(below, -above), max(above, -below), (high[i] - low[i]) / scale[i]
        origins[i] = pick(below < -above, high[i], low[i])
        scale[i] *= -1.0 if below < -above else 1.0
    for i in range(padded(distinct)):
        methods[i] = is_off_centre(near[i], far[i])
        origins[i] = pick(methods[i] > 0, origins[i], loc[i])
    for i in range(padded(distinct)):
        near[i], width[i] = min(near[i], 1e300), min(max(width[i], 1e-300), 1e300)
    cdef Columns columns = columns_of(4, methods, near, width, far)
    if is_shared:
        share_first_lane(&columns, count)
    draw_either(try_normal, try_offset, 1, bits, &columns, count, draws)
    for i in range(padded(count)):
        lane = 0 if is_shared else i
        draws[i] = min(max(origins[lane] + scale[lane] * draws[i], low[lane]), high[lane])
    write_reals(call.outputs[0], draws, count, out)


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    return fill_lanes(call, &sampler_of(call).seeding, <DrawTile>call.variant, start, count, out)


KERNELS = {
    "Beta": producer(prepare, fill, ("a", "b"), NULL, NULL, <void*>draw_beta),
    "LogGamma": producer(prepare, fill, ("shape",), NULL, NULL, <void*>draw_log_gamma),
    "MultivariateNormal": kernel(run_multivariate),
    "StandardGamma": producer(prepare, fill, ("shape",), NULL, NULL, <void*>draw_gamma),
    "TruncNormal": producer(prepare, fill, ("loc", "scale", "low", "high"), NULL, NULL, <void*>draw_truncated),
}
