# The standard normal distribution on an interval, which starts at `low` and whose middle is not below 0.
#
# Where the interval holds much of the mass, normal draws are tried. Elsewhere, exponential ones from its start are, as
# in Robert's "Simulation of truncated normal variables" (1995). Both accept more than half of their attempts.

from libc.math cimport INFINITY, floor, sqrt
from libc.stdint cimport int64_t, uint64_t

from kernels.distributions.rejection cimport Columns
from kernels.distributions.variates cimport BATCH, exponentials, normal_pairs64, padded

cdef enum:
    IS_OFF_CENTRE, LOW, WIDTH, HIGH  # The columns.


cdef inline bint is_off_centre(double low, double high) noexcept nogil:
    return (low > -0.5) | (high < 1.5)


cdef inline void try_normal(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil:
    """A block makes two normal draws, and so two tries."""
    cdef const double* low = columns.values[LOW]
    cdef const double* high = columns.values[HIGH]
    cdef double pairs[2 * BATCH]
    cdef double first, second
    cdef int64_t i
    normal_pairs64(bits, count, pairs)
    for i in range(padded(count)):
        first, second = pairs[2 * i], pairs[2 * i + 1]
        second = second if (low[i] <= second) & (second <= high[i]) else INFINITY
        out[i] = first if (low[i] <= first) & (first <= high[i]) else second


cdef inline void try_offset(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil:
    """Gives the distance from `low`, which keeps its precision however far out that is.

    An exponential draw has no memory, so its remainder after dividing by the width is a truncated one. The rate is
    kept large enough for that remainder to have all but a few bits.
    """
    cdef const double* low = columns.values[LOW]
    cdef const double* width = columns.values[WIDTH]
    cdef double pairs[2 * BATCH]
    cdef double leads[BATCH]  # The rate minus `low`.
    cdef double lead, offset, likeliest, excess
    cdef int64_t i
    exponentials(bits, 1, 2 * padded(count), 1, pairs)
    for i in range(padded(count)):
        lead = min(2 / (low[i] + sqrt(low[i] * low[i] + 4)), 0.5 * width[i])
        leads[i] = max(lead, 0.125 / width[i] - low[i])
    for i in range(padded(count)):
        lead, offset = leads[i], pairs[2 * i] / (low[i] + leads[i])
        offset -= width[i] * floor(offset / width[i])
        likeliest = min(lead, width[i])
        excess = (offset - likeliest) * (offset + likeliest - 2 * lead)
        out[i] = offset if 2 * pairs[2 * i + 1] > excess else INFINITY
