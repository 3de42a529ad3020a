# Top-p's floor: the highest logit that, with all above it, holds top_p of the mass. It is found by bisection, on ever
# fewer candidates. Sums have one fixed order. Rough weights are tried first, and settle it unless it is a close call.

from cython cimport floating
from libc.math cimport INFINITY, NAN, nextafterf
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from numerics.axes cimport ceil_divide
from numerics.exponential cimport log64
from numerics.packing cimport mark_at_least, pack

cdef enum:
    MOST_ROUGH_CLASSES = 1 << 21  # Beyond this, rough weights too seldom settle the cut.
    BISECTIONS = 2  # Between two compactions of the candidates: one costs about as much as this many.
    FEW_CANDIDATES = 32
    NEGLIGIBLE = 60  # Together, the classes this far below the peak weigh less than any top_p below 1 drops.

# The mass of all classes, and of those above and below the candidates.
cdef struct Masses:
    double total
    double above
    double below


cdef inline floating weight_between(real value, floating weight, real low, real high) noexcept nogil:
    return weight if (value >= low) & (value < high) else 0


cdef double mass_between(
    const real* values, const floating* weights, int64_t count, real low, real high
) noexcept nogil:
    """Of the values in [low, high). As in `sum_blocks`, no weight goes through more than two rough additions."""
    cdef double lanes[SUM_LANES]
    cdef floating four[4]
    cdef int64_t lane, i, at
    memset(lanes, 0, sizeof(lanes))
    for _ in range(count // BLOCK):
        for lane in range(SUM_LANES):
            for i in range(4):
                at = i * SUM_LANES + lane
                four[i] = weight_between(values[at], weights[at], low, high)
            lanes[lane] += (four[0] + four[1]) + (four[2] + four[3])
        values, weights = values + BLOCK, weights + BLOCK
    for i in range(ceil_divide(count % BLOCK, SUM_LANES)):
        for lane in range(min(SUM_LANES, count % BLOCK - i * SUM_LANES)):
            at = i * SUM_LANES + lane
            lanes[lane] += weight_between(values[at], weights[at], low, high)
    return sum_lanes(lanes)


cdef inline int64_t keep_between(
    const real* values, floating* weights, int64_t count, real low, real high, real* kept_values
) noexcept nogil:
    cdef int64_t first, left, kept = 0
    cdef uint64_t marks
    for first in range(0, count, 64):
        left = count - first
        marks = mark_at_least(values + first, left, low) & ~mark_at_least(values + first, left, high)
        pack(marks, weights + first, left, weights + kept)
        kept += pack(marks, values + first, left, kept_values + kept)
    return kept


cdef inline real floor_among_few(
    const real* values, const floating* weights, int64_t count, const Masses* masses, double top_p
) noexcept nogil:
    """Compares all pairs."""
    cdef double candidates[FEW_CANDIDATES]
    cdef double above[FEW_CANDIDATES]
    cdef double value, weight, floor = values[0]
    cdef int64_t i, j
    for j in range(FEW_CANDIDATES):
        candidates[j], above[j] = 0, masses.above
    for i in range(count):
        candidates[i] = values[i]
    for i in range(count):
        value, weight, floor = values[i], weights[i], max(floor, values[i])
        for j in range(FEW_CANDIDATES):
            above[j] += weight if value > candidates[j] else 0
    for j in range(FEW_CANDIDATES):
        candidates[j] = candidates[j] if above[j] / masses.total < top_p else INFINITY
    for i in range(count):
        floor = min(floor, candidates[i])
    return <real>floor


cdef inline bint is_surely_floor(
    const real* values, const floating* weights, int64_t count, real floor, const Masses* masses, double top_p
) noexcept nogil:
    """Whether it is for the true weights too. As in estimate.pxi, a share p errs by under 2ep(1 - p)."""
    cdef real next_up = nextafterf(floor, INFINITY)
    cdef double above = masses.above + mass_between(values, weights, count, next_up, <real>INFINITY)
    cdef double tied = mass_between(values, weights, count, floor, next_up)
    cdef double below = masses.below + mass_between(values, weights, count, <real>-INFINITY, floor)
    cdef double total = above + tied + below
    cdef double margin = 2 * ROUGH_ERROR * top_p * (1 - top_p) + MOST_ROUGH_CLASSES * 2.0 ** -51
    return (above == 0 or above / total < top_p - margin) and (above + tied) / total > top_p + margin


cdef real bisect_floor(
    const real* values, floating* weights, int64_t count, real peak, real shift, double top_p, real* spare
) noexcept nogil:
    """The weights are exp(value - shift), and are used up. With rough ones, NaN says that it is too close to call."""
    cdef real bottom = -INFINITY, high = INFINITY, top = peak, low = bottom, pivot
    cdef Masses masses = Masses(mass_between(values, weights, count, bottom, high), 0, 0)
    cdef double mass, above_high = 0
    if count > FEW_CANDIDATES:  # The classes below this weigh less, all together, than top-p drops.
        low = shift + log64((1 - top_p) * masses.total / count) - 1
    while count > FEW_CANDIDATES and low < top:  # The floor is in [low, high).
        for _ in range(BISECTIONS):
            pivot = low + (top - low) / 2
            pivot = pivot if pivot > low else top
            mass = masses.above + mass_between(values, weights, count, pivot, <real>INFINITY)
            if mass / masses.total < top_p:
                high, top, above_high = pivot, pivot, mass
            else:
                low = pivot
        masses.above = above_high
        if floating is float:
            masses.below += mass_between(values, weights, count, bottom, low)
        count, values = keep_between(values, weights, count, low, high, spare), spare
        low = top = high  # If none is left, the sums rounded by more than top-p drops.
        if count > 0:
            low, top = extremes_of(values, count)
    if low < top:
        low = floor_among_few(values, weights, count, &masses, top_p)
    if floating is float and not is_surely_floor(values, weights, count, low, &masses, top_p):
        return NAN
    return low


cdef real top_p_floor(
    const real* values, int64_t count, real peak, double top_p, const Shelves* shelves
) noexcept nogil:
    cdef real* spare = <real*>shelves.spare
    cdef real floor, shift = <real>shift_for(peak)
    cdef int64_t i
    if real is float and BLOCK < count <= MOST_ROUGH_CLASSES:
        weigh_roughly(values, count, shift, <float*>shelves.weights)
        floor = bisect_floor(values, <float*>shelves.weights, count, peak, shift, top_p, spare)
        if floor == floor:
            return floor
    for i in range(count):
        shelves.weights[i] = logit_weight(values[i], peak)
    return bisect_floor(values, shelves.weights, count, peak, peak, top_p, spare)
