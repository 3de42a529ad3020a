# Many counts with the same parameters, by inverting a table of their distribution function.
#
# A draw's uniform number starts with 16 bits, whose leading ones pick an entry of a guide. Nearly every entry lies
# within one count's share. The others, and so the tails, take 52 more bits and search.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport TILE, Call, Stream, scratch
from kernels.distributions.counting cimport Peak, Ratios, find_modes, find_peak, find_ratios
from kernels.distributions.lanes cimport Bits, substream
from kernels.distributions.rejection cimport MAX_COLUMNS, Columns
from kernels.distributions.variates cimport open_uniform
from numerics.packing cimport lowest_bit, mark_at_least
from numerics.philox cimport advanced, fill_words, first_block

cdef enum:
    HEAD_BITS = 16
    UNSETTLED = 1 << 15  # Added to an entry of the guide that more than one count shares.
    WIDEST = 128  # The largest standard deviation for a table.
    DRAWS_PER_DEVIATION = 128  # What it takes to repay building one.

cdef struct Table:
    const uint16_t* guide
    const double* bounds  # The distribution function times 2**HEAD_BITS.
    int64_t lowest  # The count at the start of `bounds`.
    int shift  # From a head to its entry in the guide.
    double parameters[MAX_COLUMNS]  # What it was built for. The number of draws stands in the mode's place.


cdef inline double uniform_after_head(Bits source, int64_t lane) noexcept nogil:
    source = substream(source, 1)
    cdef Stream rest = advanced(&source.stream, source.start + lane)
    cdef uint64_t bits[2]
    first_block(&rest, <uint32_t*>bits)
    return open_uniform(bits[0])


cdef inline double ratio_at(const Ratios* ratios, double k) noexcept nogil:
    return (ratios.first[0] - ratios.fall[0] * k) * (1 - ratios.shrink[0] * k) / ((k + 1) * (1 + ratios.grow[0] * k))


cdef inline void fill_guide(const double* bounds, int64_t length, int shift, uint16_t* guide) noexcept nogil:
    cdef int64_t index, entry, stop, done = 0
    cdef double end
    for index in range(length):
        end = bounds[index] / (1 << shift)
        stop = <int64_t>end
        for entry in range(done, stop):
            guide[entry] = index
        done = max(done, stop)
        if done < end:
            guide[done], done = index + UNSETTLED, done + 1


cdef inline bint is_table_for(const Table* table, const Columns* columns, int64_t size) noexcept nogil:
    cdef int i
    for i in range(1, columns.count):
        if table.parameters[i] != columns.values[i][0]:
            return False
    return table.parameters[0] == size


cdef inline const Table* build_table(Call* call, const Columns* columns, int64_t size) noexcept nogil:
    """For the first lane, or NULL unless `size` draws repay it. What the table leaves out has a chance below 1e-20."""
    cdef Ratios ratios
    cdef Peak peak
    find_modes(columns, 1)
    find_ratios(columns, 1, &ratios)
    find_peak(columns, 1, &peak)
    cdef double deviation = sqrt(peak.variance[0]), total = 0
    if not (deviation <= WIDEST and size >= DRAWS_PER_DEVIATION * (deviation + 4)):
        return NULL
    cdef int64_t i, mode = <int64_t>columns.values[0][0], reach = <int64_t>(10 * deviation) + 20
    cdef int64_t below = min(mode, reach)
    cdef int64_t length = below + 1 + reach
    cdef Table* table = <Table*>scratch(call, 1, sizeof(Table))
    if table == NULL:
        return NULL
    for i in range(columns.count):
        table.parameters[i] = columns.values[i][0] if i else size
    table.lowest, table.shift = mode - below, 0
    while 1 << (HEAD_BITS - 1 - table.shift) >= min(4 * size, 128 * length):
        table.shift += 1
    cdef double* bounds = <double*>scratch(call, length, sizeof(double))
    cdef uint16_t* guide = <uint16_t*>scratch(call, 1 << (HEAD_BITS - table.shift), sizeof(uint16_t))
    if bounds == NULL or guide == NULL:
        return NULL
    bounds[below] = 1
    for i in range(below, 0, -1):
        bounds[i - 1] = bounds[i] * (1 / ratio_at(&ratios, table.lowest + i - 1))
    for i in range(below, length - 1):
        bounds[i + 1] = bounds[i] * ratio_at(&ratios, table.lowest + i)
    for i in range(length):
        total += bounds[i]
        bounds[i] = total
    for i in range(length):
        bounds[i] = bounds[i] / total * (1 << HEAD_BITS)
    fill_guide(bounds, length, table.shift, guide)
    table.guide, table.bounds = guide, bounds
    return table


cdef inline void look_up(
    const Table* table, Bits bits, int64_t count, int64_t origin, int64_t sign, int64_t* out
) noexcept nogil:
    """Writes origin + sign * k for each draw k. A round that has a table is too long to share its tile."""
    cdef uint32_t words[TILE]
    cdef int32_t found[TILE]
    cdef const uint16_t* heads = <const uint16_t*>words + (bits.start & 1)
    cdef const uint16_t* guide = table.guide
    cdef int64_t first, i, shift = table.shift
    cdef uint64_t unsettled
    cdef double rest
    fill_words(&bits.stream, bits.start >> 1, ((bits.start & 1) + count + 1) >> 1, words)
    for i in range(count):
        found[i] = guide[<uint32_t>heads[i] >> shift]
    for first in range(0, count, 64):
        unsettled = mark_at_least[int32_t](found + first, count - first, UNSETTLED)
        while unsettled:
            i, unsettled = first + lowest_bit(unsettled), unsettled & (unsettled - 1)
            found[i] -= UNSETTLED
            rest = uniform_after_head(bits, i)
            while table.bounds[found[i]] - heads[i] < rest:
                found[i] += 1
    origin += sign * table.lowest
    for i in range(count):
        out[i] = origin + (found[i] if sign > 0 else -found[i])
