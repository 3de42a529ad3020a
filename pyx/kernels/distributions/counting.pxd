# Poisson, binomial and hypergeometric draws, by the same two methods.
#
# A draw k fills a table of 1, 2 or 4 cells, with a chance that is proportional to odds**k over the product of the
# cells' factorials. The cells are k; k and n - k; or k, few - k, many - k and total - few - many + k. Callers use the
# symmetries to make k the smallest cell on average: p is at most 1/2, and few <= many <= total / 2.
#
# The columns are the mode and then the parameters (rate; n and p; or few, many and total), so their number tells the
# law. A small mode is drawn by inversion, and any other by Stadlober's ratio of uniforms ("The ratio of uniforms
# approach for generating discrete random variates", 1990), as a distance from the mode so that no low bit is lost.

from libc.math cimport INFINITY, floor, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport TILE
from kernels.distributions.lanes cimport Bits
from kernels.distributions.parameters cimport repeat_first
from kernels.distributions.rejection cimport Columns, draw_either, list_at_least, stored_lanes
from kernels.distributions.variates cimport BATCH, atanh_excess, exponentials, log1p_excess, open_uniform, padded
from numerics.exponential cimport exp64_normal, log64_normal
from numerics.truncation cimport truncated

cdef enum:
    POISSON = 2
    BINOMIAL = 3
    HYPERGEOMETRIC = 4
    LARGE_MODE = 32  # Here the two methods cost about the same. The squeeze needs cells of at least this size.
    MOST_STEPS = 128  # Of an inversion. Only rounding can lead further, and the lane is then rejected.
    STEPS = 8  # Between looks at whether all lanes have ended.
    GROUP = 32  # Lanes that step together.
    SHIFT = 8  # Stirling's series is exact in float64 from about here.

# The chance of k + 1 over that of k is (first - fall * k) * (1 - shrink * k) / ((k + 1) * (1 + grow * k)).
cdef struct Ratios:
    double[BATCH] first, fall, shrink, grow

cdef struct Peak:
    double[BATCH] lead  # The mean minus the mode.
    double[BATCH] variance
    double[BATCH] rising, falling  # Their quotient is the odds over the cells, each to the power of its direction.
    double cells[4][BATCH]  # At the mode, plus 1/2. The first and the last grow with k.


cdef inline double stirling_error(double y) noexcept nogil:
    """log((y - 1/2)!) - (y * log(y) - y + log(2 pi) / 2), for y above SHIFT."""
    cdef double inverse = 1 / y
    cdef double z = inverse * inverse
    cdef double tail = -511 / 608256.0 + z * (1414477 / 738017280.0 - z * (8191 / 1277952.0))
    return inverse * (-1 / 24.0 + z * (7 / 2880.0 + z * (-31 / 40320.0 + z * (127 / 215040.0 + z * tail))))


cdef inline double factorial_excess(double y, double step) noexcept nogil:
    """log((y - 1/2 + step)! / (y - 1/2)!) - step * log(y), for y and y + step above SHIFT. Nothing large cancels."""
    cdef double t = step / y
    return (y + step) * log1p_excess(t) + step * t + (stirling_error(y + step) - stirling_error(y))


cdef inline double shift_product(double y) noexcept nogil:
    """(y - 1/2)! / (y - 1/2 - SHIFT)!"""
    cdef double middle = (y - 4) * (y - 4)
    return ((middle - 0.25) * (middle - 2.25)) * ((middle - 6.25) * (middle - 12.25))


cdef inline void find_modes(const Columns* columns, int64_t count) noexcept nogil:
    cdef double* modes = columns.values[0]
    cdef const double* a = columns.values[1]
    cdef const double* b = columns.values[2]
    cdef const double* c = columns.values[3]
    cdef int64_t i
    if columns.count == POISSON:
        for i in range(padded(count)):
            modes[i] = floor(a[i])
    elif columns.count == BINOMIAL:
        for i in range(padded(count)):
            modes[i] = floor((a[i] + 1) * b[i])
    else:
        for i in range(padded(count)):
            modes[i] = floor((a[i] + 1) * (b[i] + 1) / (c[i] + 2))


cdef inline void find_ratios(const Columns* columns, int64_t count, Ratios* ratios) noexcept nogil:
    cdef const double* a = columns.values[1]
    cdef const double* b = columns.values[2]
    cdef const double* c = columns.values[3]
    cdef int64_t i
    if columns.count == POISSON:
        for i in range(padded(count)):
            ratios.first[i], ratios.fall[i], ratios.shrink[i], ratios.grow[i] = a[i], 0, 0, 0
    elif columns.count == BINOMIAL:
        for i in range(padded(count)):
            ratios.fall[i], ratios.shrink[i], ratios.grow[i] = b[i] / (1 - b[i]), 0, 0
            ratios.first[i] = ratios.fall[i] * a[i]
    else:
        for i in range(padded(count)):
            ratios.shrink[i], ratios.grow[i] = 1 / max(b[i], 1.0), 1 / (c[i] - a[i] - b[i] + 1)
            ratios.fall[i] = b[i] * ratios.grow[i]
            ratios.first[i] = ratios.fall[i] * a[i]


cdef inline void find_chances_of_zero(const Columns* columns, int64_t count, double* out) noexcept nogil:
    cdef const double* a = columns.values[1]
    cdef const double* b = columns.values[2]
    cdef const double* c = columns.values[3]
    cdef double[2 * BATCH] cells, excesses
    cdef double factor, t
    cdef int64_t i, side
    if columns.count == POISSON:
        for i in range(padded(count)):
            out[i] = -a[i]
    elif columns.count == BINOMIAL:
        for i in range(padded(count)):
            out[i] = a[i] * (log1p_excess(-b[i]) - b[i])
    else:
        # It is (total - many)! / (total - many - few)! over total! / (total - few)!, with each factorial shifted.
        for side in range(2):
            for i in range(padded(count)):
                cells[side * BATCH + i] = c[i] - a[i] - (1 - side) * b[i] + (SHIFT + 0.5)
                excesses[side * BATCH + i] = factorial_excess(cells[side * BATCH + i], a[i])
        for i in range(padded(count)):
            factor = shift_product(cells[i]) / shift_product(cells[i] + a[i])
            factor *= shift_product(cells[BATCH + i] + a[i]) / shift_product(cells[BATCH + i])
            t = -b[i] / cells[BATCH + i]
            out[i] = a[i] * (log1p_excess(t) + t) + (excesses[i] - excesses[BATCH + i]) + log64_normal(factor)
    for i in range(padded(count)):
        out[i] = exp64_normal(out[i])


cdef inline void invert(
    const Ratios* ratios, bint is_quadratic, int64_t first, int64_t stop, double* left, double* chances, double* out
) noexcept nogil:
    """Takes the chances of 0, 1, 2, ... from what is left of a uniform draw, and counts those that leave some."""
    cdef double[STEPS] inverses
    cdef double k = 0, rest, chance, found
    cdef int64_t i, step, going = 1
    while going and k < MOST_STEPS:
        going = 0
        for step in range(STEPS):
            inverses[step] = 1 / (k + <int32_t>step + 1)
        for i in range(first, first + padded(stop - first)):
            rest, chance, found = left[i], chances[i], out[i]
            for step in range(STEPS):
                rest -= chance
                found += 1.0 if rest > 0 else 0.0
                chance *= (ratios.first[i] - ratios.fall[i] * (k + step)) * inverses[step]
                if is_quadratic:  # Both sides are multiplied, to save a division.
                    chance *= 1 - ratios.shrink[i] * (k + step)
                    rest *= 1 + ratios.grow[i] * (k + step)
            left[i], chances[i], out[i] = rest, chance, found
            going += rest > 0
        k += STEPS


cdef inline void attempt_small(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil:
    cdef Ratios ratios
    cdef double[BATCH] left, chances, found
    cdef int64_t i, first
    find_ratios(columns, count, &ratios)
    find_chances_of_zero(columns, count, chances)
    for i in range(padded(count)):
        left[i], found[i] = open_uniform(bits[2 * i]), 0
    for first in range(0, count, 32):
        if columns.count == HYPERGEOMETRIC:
            invert(&ratios, True, first, min(first + GROUP, count), left, chances, found)
        else:
            invert(&ratios, False, first, min(first + GROUP, count), left, chances, found)
    for i in range(padded(count)):
        out[i] = found[i] if found[i] < MOST_STEPS else INFINITY


cdef inline void find_peak(const Columns* columns, int64_t count, Peak* peak) noexcept nogil:
    cdef const double* modes = columns.values[0]
    cdef const double* a = columns.values[1]
    cdef const double* b = columns.values[2]
    cdef const double* c = columns.values[3]
    cdef double mean
    cdef int64_t i
    for i in range(padded(count)):
        peak.cells[0][i] = modes[i] + 0.5
    if columns.count == POISSON:
        for i in range(padded(count)):
            peak.lead[i], peak.variance[i] = a[i] - modes[i], a[i]
            peak.rising[i], peak.falling[i] = a[i], peak.cells[0][i]
    elif columns.count == BINOMIAL:
        for i in range(padded(count)):
            peak.cells[1][i] = a[i] - modes[i] + 0.5
            peak.lead[i], peak.variance[i] = a[i] * b[i] - modes[i], a[i] * b[i] * (1 - b[i])
            peak.rising[i], peak.falling[i] = b[i] * peak.cells[1][i], (1 - b[i]) * peak.cells[0][i]
    else:
        for i in range(padded(count)):
            peak.cells[1][i], peak.cells[2][i] = a[i] - modes[i] + 0.5, b[i] - modes[i] + 0.5
            peak.cells[3][i] = c[i] - a[i] - b[i] + modes[i] + 0.5
            mean = a[i] * b[i] / c[i]
            peak.lead[i], peak.variance[i] = mean - modes[i], mean * (c[i] - a[i]) * (c[i] - b[i]) / (c[i] * (c[i] - 1))
            peak.rising[i], peak.falling[i] = peak.cells[1][i] * peak.cells[2][i], peak.cells[0][i] * peak.cells[3][i]


cdef inline int cell_count(const Columns* columns) noexcept nogil:
    return 1 << (columns.count - POISSON)


cdef inline double direction(int cell) noexcept nogil:
    return -1 if cell in (1, 2) else 1


cdef inline double exact_excess(double y, double step) noexcept nogil:
    """factorial_excess, for any step that leaves the cell at 0 or more."""
    cdef double product = 1
    while y + step < SHIFT:
        step += 1
        product *= y / (y + step - 0.5)
    return factorial_excess(y, step) + (0 if product == 1 else log64_normal(product))


cdef inline void attempt_large(const Columns* columns, const uint64_t* bits, int64_t count, double* out) noexcept nogil:
    """A step from the mode is accepted if u**2 is below its chance over the mode's: if `room` exceeds the excesses.

    With s = step / (2 * y + step), an excess is step * s + 2 * (y + step) * (atanh(s) - s), and Stirling's errors.
    Two terms of that series leave less than |step| * s**6 / 2 + 1 / 512 wherever acceptance is in reach.
    """
    cdef Peak peak
    cdef double[BATCH] widths, slopes, steps, room, margins, doubts
    cdef int32_t doubtful[BATCH]
    cdef double width, s, z, y, step, sign
    cdef int64_t i, place, distinct = 1 if columns.are_shared else max(padded(count), 1)
    cdef int cell
    find_peak(columns, count, &peak)
    for i in range(distinct):
        widths[i] = 1.7155277699214135 * sqrt(peak.variance[i] + 0.5) + 0.8989161620588988
        s = (peak.rising[i] - peak.falling[i]) / (peak.rising[i] + peak.falling[i])
        slopes[i] = s + atanh_excess(s)
    repeat_first(widths, distinct, padded(count))
    repeat_first(slopes, distinct, padded(count))
    exponentials(bits, 2, count, 2, room)
    for i in range(padded(count)):
        width = widths[i] * (open_uniform(bits[2 * i + 1]) - 0.5)
        steps[i] = floor(peak.lead[i] + 0.5 + width / open_uniform(bits[2 * i]))
        room[i] += 2 * steps[i] * slopes[i]
        margins[i], doubts[i] = room[i], 0
    for cell in range(cell_count(columns)):
        sign = direction(cell)
        for i in range(padded(count)):
            y, step = peak.cells[cell][i], sign * steps[i]
            s = step / (2 * y + step)
            z = s * s
            margins[i] -= s * (step + (y + step) * z * (2 / 3.0 + 0.4 * z)) if y + step > 0 else INFINITY
            doubts[i] += min(abs(step), 4 * y) * z * z * z * 0.5 + 1 / 512.0 if y + step > 0 else 0.0
    for i in range(padded(count)):
        out[i] = steps[i] if margins[i] > 0 else INFINITY
        doubts[i] -= abs(margins[i])
    for place in range(list_at_least(doubts, count, 0, doubtful)):
        i = doubtful[place]
        for cell in range(cell_count(columns)):
            room[i] -= exact_excess(peak.cells[cell][i], direction(cell) * steps[i])
        out[i] = steps[i] if room[i] > 0 else INFINITY


cdef inline void draw_counts(Bits bits, const Columns* columns, int64_t count, int64_t* out) noexcept nogil:
    """Fills in the first column, and draws at most TILE lanes."""
    cdef const double* modes = columns.values[0]
    cdef double steps[TILE]
    cdef int64_t i
    cdef bint are_shared = columns.are_shared
    cdef double mode
    find_modes(columns, stored_lanes(columns, count))
    draw_either(attempt_small, attempt_large, LARGE_MODE, bits, columns, count, steps)
    for i in range(count):
        mode = modes[0] if are_shared else modes[i]
        out[i] = truncated(steps[i]) + truncated(0.0 if mode < LARGE_MODE else mode)
