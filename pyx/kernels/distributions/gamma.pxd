# Marsaglia and Tsang's method ("A simple method for generating gamma variables", 2000).
#
# For a shape of 1 or more, with d = shape - 1/3, it proposes d * (1 + t)**3, where t is a normal x over sqrt(9 * d).
# A smaller shape takes the draw for shape + 1, times u**(1 / shape). That factor can underflow, so it is left to the
# caller, who may only need its logarithm or a ratio.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from abi.kernel cimport TILE
from kernels.distributions.lanes cimport Bits, lane_normals, lane_words, substream
from kernels.distributions.parameters cimport repeat_first
from kernels.distributions.rejection cimport Columns, columns_of, draw_lanes, list_at_least
from kernels.distributions.variates cimport (
    BATCH, PADDING, direction64, exponentials, log1p_excess, open_uniform, padded, take_logs
)
from numerics.packing cimport MARKED, mark_at_least, pack

cdef enum:  # The substreams of one gamma variable.
    NORMALS, UNIFORMS, RETRIES, FACTORS, SUBSTREAMS


cdef inline double uniform_of(uint32_t word) noexcept nogil:
    return open_uniform(<uint64_t>word << 32 | 1ULL << 31)


cdef inline int64_t judge(
    const Columns* columns, const double* normals, const uint32_t* words, int64_t count, double* out, int32_t* rejected
) noexcept nogil:
    """Writes each lane's proposal, and returns how many it lists as rejected.

    The log of the chance of acceptance is 3 * d * (log(1 + t) - t + t**2 / 2 - t**3 / 3). That is at least
    -3 * d * t**4 / (4 * min(1, 1 + t)), which settles nearly every lane that is to be accepted.
    """
    cdef const double* d = columns.values[0]
    cdef const double* spreads = columns.values[1]
    cdef double[TILE] ts, ds, margins
    cdef double t, limit
    cdef int64_t i, place, doubtful, found = 0
    for i in range(padded(count)):
        t = normals[i] * spreads[i]
        out[i] = d[i] * (1 + t) * ((1 + t) * (1 + t))
        margins[i] = (normals[i] * t) * (normals[i] * t) - 12 * (1 - uniform_of(words[i])) * min(1 + t, 1.0)
    doubtful = list_at_least(margins, count, 0, rejected)
    for place in range(padded(doubtful)):
        i = rejected[min(place, doubtful - 1)]
        ts[place], ds[place], margins[place] = normals[i] * spreads[i], d[i], uniform_of(words[i])
    take_logs(margins, doubtful, -1)
    for place in range(padded(doubtful)):
        t = ts[place]
        limit = margins[place] + 3 * ds[place] * (log1p_excess(t) + t * t * (0.5 - t * (1 / 3.0)))
        margins[place] = limit if t > -1 else -1.0
    for place in range(doubtful):
        rejected[found] = rejected[place]
        found += margins[place] <= 0
    return found


cdef inline void attempt_gamma(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil:
    """A retry takes all from one block: 52 bits for the radius, 44 for the angle, and the other 32 to judge by."""
    cdef double normals[BATCH]
    cdef uint32_t words[BATCH]
    cdef int32_t rejected[BATCH]
    cdef double x, y
    cdef int64_t i
    exponentials(bits, 2, count, 2, normals)
    for i in range(padded(count)):
        direction64(bits[2 * i + 1] << 20 | bits[2 * i + 1] & 3U, &x, &y)
        normals[i] = sqrt(normals[i]) * x
    for i in range(padded(count)):
        words[i] = bits[2 * i] << 20 | bits[2 * i + 1] >> 44
    for i in range(judge(columns, normals, words, count, out, rejected)):
        out[rejected[i]] = INFINITY


cdef inline void draw_exponentials(Bits bits, int64_t count, double scale, double* out) noexcept nogil:
    cdef uint64_t words[TILE]
    lane_words(bits, count, 2, <uint32_t*>words)
    exponentials(words, 1, count, scale, out)


cdef inline bint draw_gammas(Bits bits, const double* shapes, bint shared, int64_t count, double* out) noexcept nogil:
    """Returns whether any shape is below 1, so that its draw still lacks its factor."""
    cdef double[TILE] d, spreads
    cdef double pairs[TILE + 2 * PADDING]
    cdef uint32_t words[TILE]
    cdef int32_t rejected[TILE]
    cdef int64_t i, small = 0
    if shared and shapes[0] == 1:  # The exponential distribution.
        draw_exponentials(substream(bits, NORMALS), count, 1, out)
        return False
    for i in range(padded(1 if shared else count)):
        small += shapes[i] < 1
        d[i] = shapes[i] + (2 / 3.0 if shapes[i] < 1 else -1 / 3.0)
        spreads[i] = (1 / 3.0) / sqrt(d[i])
    if shared:
        repeat_first(d, 0, padded(count))
        repeat_first(spreads, 0, padded(count))
    cdef Columns columns = columns_of(2, d, spreads, NULL, NULL)
    lane_words(substream(bits, UNIFORMS), count, 1, words)
    i = judge(&columns, lane_normals(substream(bits, NORMALS), count, pairs), words, count, out, rejected)
    draw_lanes(attempt_gamma, substream(bits, RETRIES), &columns, rejected, i, False, out)
    repeat_first(out, count, padded(count))
    return small > 0


cdef inline void draw_factors(Bits bits, const double* shapes, int64_t count, double* out) noexcept nogil:
    """Each factor's logarithm times its shape, which cannot overflow, or 0 for a shape of 1 or more."""
    cdef int64_t i
    draw_exponentials(substream(bits, FACTORS), count, -1, out)
    for i in range(padded(count)):
        out[i] *= 1.0 if shapes[i] < 1 else 0.0


cdef inline int64_t draw_small_factors(
    Bits bits, const double* shapes, bint shared, int64_t count, int32_t* lanes, double* logs
) noexcept nogil:
    """The logarithm of each factor that is lacking. Returns how many there are, and lists them unless it is all."""
    cdef uint64_t words[TILE]
    cdef double small_shapes[TILE]
    cdef int64_t i, small = count if shared else 0
    cdef int32_t lane
    cdef uint64_t marks
    lane_words(substream(bits, FACTORS), count, 2, <uint32_t*>words)
    for lane in range(0 if shared else <int32_t>count):
        lanes[lane] = lane
    for i in range(0, 0 if shared else count, 64):
        marks = mark_at_least[double](shapes + i, count - i, 1) ^ ~0ULL >> max(MARKED - (count - i), 0)
        pack(marks, <int64_t*>words + i, count - i, <int64_t*>words + small)
        pack(marks, shapes + i, count - i, small_shapes + small)
        small += pack(marks, lanes + i, count - i, lanes + small)
    exponentials(words, 1, small, -1, logs)
    for i in range(small):
        logs[i] /= abs(shapes[0] if shared else small_shapes[i])  # A shape may be -0.
    return small
