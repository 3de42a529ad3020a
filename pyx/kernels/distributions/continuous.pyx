# The continuous distributions that are more than arithmetic on a standard draw.

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call, Stream, kernel, producer, state
from kernels.distributions.gamma cimport SUBSTREAMS, draw_factors, draw_gammas
from kernels.distributions.multivariate cimport run_multivariate
from kernels.distributions.parameters cimport (
    LARGEST, SMALLEST, Domain, blame, plan_parameters, read_reals, write_reals
)
from kernels.distributions.rejection cimport Columns, columns_of, draw_either, substream
from kernels.distributions.truncated cimport is_off_centre, try_normal, try_offset
from kernels.distributions.variates cimport padded, take_logs
from numerics.broadcast cimport Broadcast
from numerics.exponential cimport bits_of_double, double_from, exp64
from numerics.philox cimport seeded

cdef enum:
    GRAIN = 4 * TILE

cdef Domain LOCATION = Domain(-LARGEST, LARGEST)
cdef Domain NOT_NEGATIVE = Domain(0, LARGEST)
cdef Domain POSITIVE = Domain(SMALLEST, LARGEST)
cdef Domain LOWER_BOUND = Domain(-INFINITY, LARGEST)
cdef Domain UPPER_BOUND = Domain(-LARGEST, INFINITY)

cdef struct Sampler:
    Stream stream
    Broadcast layouts[4]


cdef inline Sampler* sampler_of(const Call* call) noexcept nogil:
    return <Sampler*>state(call, sizeof(Sampler))


cdef void prepare(Call* call) noexcept nogil:
    """The inputs are the parameters, the size and the seed."""
    sampler_of(call).stream = seeded(call.inputs[call.input_count - 1], 0)
    plan_parameters(call, sampler_of(call).layouts, call.input_count - 2)
    call.grain = GRAIN


cdef bint load(Call* call, int port, Domain domain, int64_t start, int64_t count, double* out) noexcept nogil:
    return read_reals(call, sampler_of(call).layouts, port, start, count, domain, out)


cdef const char* give_up(const Call* call, int64_t count, char* out) noexcept nogil:
    return <char*>memset(out, 0, count * call.outputs[0].itemsize)


cdef bint gammas(Call* call, int port, const double* shapes, int64_t start, int64_t count, double* out) noexcept nogil:
    cdef Stream stream = substream(&sampler_of(call).stream, SUBSTREAMS * port, 0)
    return draw_gammas(&stream, shapes, call.inputs[port].size == 1, start, count, out)


cdef void factors(Call* call, int port, const double* shapes, int64_t start, int64_t count, double* out) noexcept nogil:
    cdef Stream stream = substream(&sampler_of(call).stream, SUBSTREAMS * port, 0)
    draw_factors(&stream, shapes, start, count, out)


cdef const char* fill_gamma(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] shapes, scales, draws, logs
    cdef int64_t i
    if not load(call, 0, NOT_NEGATIVE, start, count, shapes) & load(call, 1, NOT_NEGATIVE, start, count, scales):
        return give_up(call, count, out)
    if gammas(call, 0, shapes, start, count, draws):
        factors(call, 0, shapes, start, count, logs)
        for i in range(padded(count)):
            logs[i] /= abs(shapes[i])  # A shape may be -0.
        for i in range(padded(count)):
            draws[i] *= exp64(logs[i])
    for i in range(padded(count)):
        draws[i] *= scales[i]
    return write_reals(call.outputs[0], draws, count, out)


cdef const char* fill_log_gamma(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] shapes, draws, logs
    cdef int64_t i
    if not load(call, 0, NOT_NEGATIVE, start, count, shapes):
        return give_up(call, count, out)
    cdef bint lacks_factors = gammas(call, 0, shapes, start, count, draws)
    take_logs(draws, count, 1)
    if lacks_factors:
        factors(call, 0, shapes, start, count, logs)
        for i in range(padded(count)):
            draws[i] += logs[i] / abs(shapes[i])
    return write_reals(call.outputs[0], draws, count, out)


cdef const char* fill_beta(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    """x / (x + y) for two gamma draws. Only the ratio of their factors counts, so at most one of them underflows."""
    cdef double[TILE] a, b, x, y, x_logs, y_logs
    cdef double least, lead, ratio
    cdef int64_t i
    if not load(call, 0, POSITIVE, start, count, a) & load(call, 1, POSITIVE, start, count, b):
        return give_up(call, count, out)
    if gammas(call, 0, a, start, count, x) | gammas(call, 1, b, start, count, y):
        factors(call, 0, a, start, count, x_logs)
        factors(call, 1, b, start, count, y_logs)
        for i in range(padded(count)):
            least = min(a[i], b[i])
            x_logs[i] = (x_logs[i] * (least / a[i]) - y_logs[i] * (least / b[i])) / least
        for i in range(padded(count)):
            lead, ratio = x_logs[i], exp64(-abs(x_logs[i]))
            x[i], y[i] = x[i] * (ratio if lead < 0 else 1.0), y[i] * (1.0 if lead < 0 else ratio)
    for i in range(padded(count)):
        x[i] = 0.5 * x[i] / (0.5 * x[i] + 0.5 * y[i])  # Halved, so that the sum is finite.
    return write_reals(call.outputs[0], x, count, out)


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


cdef const char* fill_truncated(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef double[TILE] loc, scale, low, high, methods, near, width, far, origins, draws
    cdef double below, above
    cdef int64_t i
    if not (
        load(call, 0, LOCATION, start, count, loc)
        & load(call, 1, POSITIVE, start, count, scale)
        & load(call, 2, LOWER_BOUND, start, count, low)
        & load(call, 3, UPPER_BOUND, start, count, high)
        and are_in_order(call, low, high, start, count)
    ):
        return give_up(call, count, out)
    for i in range(padded(count)):
        # An interval that lies mostly below the mean is mirrored, by the sign of its scale.
        below, above = (low[i] - loc[i]) / scale[i], (high[i] - loc[i]) / scale[i]
        near[i], far[i], width[i] = max(below, -above), max(above, -below), (high[i] - low[i]) / scale[i]
        origins[i] = pick(below < -above, high[i], low[i])
        scale[i] *= -1.0 if below < -above else 1.0
    for i in range(padded(count)):
        methods[i] = is_off_centre(near[i], far[i])
        origins[i] = pick(methods[i] > 0, origins[i], loc[i])
    for i in range(padded(count)):
        near[i], width[i] = min(near[i], 1e300), min(max(width[i], 1e-300), 1e300)
    cdef Columns columns = columns_of(4, methods, near, width, far)
    cdef Stream stream = substream(&sampler_of(call).stream, 0, start)
    draw_either(try_normal, try_offset, 1, stream, &columns, count, draws)
    for i in range(padded(count)):
        draws[i] = min(max(origins[i] + scale[i] * draws[i], low[i]), high[i])
    return write_reals(call.outputs[0], draws, count, out)


KERNELS = {
    "Beta": producer(prepare, fill_beta, ("a", "b")),
    "Gamma": producer(prepare, fill_gamma, ("shape", "scale")),
    "LogGamma": producer(prepare, fill_log_gamma, ("shape",)),
    "MultivariateNormal": kernel(run_multivariate),
    "TruncNormal": producer(prepare, fill_truncated, ("loc", "scale", "low", "high")),
}
