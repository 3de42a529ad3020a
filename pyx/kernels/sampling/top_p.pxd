# Top-p's cutoff: the highest logit that, with all above it, holds top_p of the mass. Bisection finds it, on ever fewer
# candidates. Sums have one fixed order. Rough weights are tried first, and decide unless their error could matter.

from cython cimport floating
from libc.math cimport INFINITY, NAN, nextafterf
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from kernels.sampling.approximate cimport ROUGH_ERROR, SUM_BLOCK, SUM_LANES, shift_for, sum_lanes, weigh_roughly
from kernels.sampling.logits cimport extremes_of, logit_weight
from numerics.axes cimport ceil_divide
from numerics.exponential cimport log64
from numerics.inlining cimport never_inline
from numerics.packing cimport mark_at_least, pack

cdef enum:
    MOST_ROUGH_CLASSES = 1 << 21  # Beyond this, rough weights too seldom decide the cutoff.
    BISECTIONS = 2  # Between two compactions of the candidates: one costs about as much as this many.
    FEW_CANDIDATES = 32
    NEGLIGIBLE = 60  # Together, the classes this far below the peak weigh less than any top_p below 1 drops.

ctypedef fused weight_t:
    float  # Rough.
    double  # Exact.

# The mass of all classes, and of those above and below the candidates.
cdef struct Masses:
    double total
    double above
    double below


cdef inline weight_t weight_between(floating value, weight_t weight, floating low, floating high) noexcept nogil:
    return weight if (value >= low) & (value < high) else 0


cdef inline double mass_between(
    const floating* values, const weight_t* weights, int64_t count, floating low, floating high
) noexcept nogil:
    """Of the values in [low, high). As in `sum_blocks`, no weight goes through more than two rough additions."""
    never_inline()
    cdef double lanes[SUM_LANES]
    cdef weight_t four[4]
    cdef int64_t lane, i, at
    memset(lanes, 0, sizeof(lanes))
    for _ in range(count // SUM_BLOCK):
        for lane in range(SUM_LANES):
            for i in range(4):
                at = i * SUM_LANES + lane
                four[i] = weight_between(values[at], weights[at], low, high)
            lanes[lane] += (four[0] + four[1]) + (four[2] + four[3])
        values, weights = values + SUM_BLOCK, weights + SUM_BLOCK
    for i in range(ceil_divide(count % SUM_BLOCK, SUM_LANES)):
        for lane in range(min(SUM_LANES, count % SUM_BLOCK - i * SUM_LANES)):
            at = i * SUM_LANES + lane
            lanes[lane] += weight_between(values[at], weights[at], low, high)
    return sum_lanes(lanes)


cdef inline int64_t keep_between(
    const floating* values, weight_t* weights, int64_t count, floating low, floating high, floating* kept_values
) noexcept nogil:
    cdef int64_t first, left, kept = 0
    cdef uint64_t marks
    for first in range(0, count, 64):
        left = count - first
        marks = mark_at_least(values + first, left, low) & ~mark_at_least(values + first, left, high)
        pack(marks, weights + first, left, weights + kept)
        kept += pack(marks, values + first, left, kept_values + kept)
    return kept


cdef inline floating cutoff_among_few(
    const floating* values, const weight_t* weights, int64_t count, const Masses* masses, double top_p
) noexcept nogil:
    """Compares all pairs."""
    cdef double candidates[FEW_CANDIDATES]
    cdef double above[FEW_CANDIDATES]
    cdef double value, weight, cutoff = values[0]
    cdef int64_t i, j
    for j in range(FEW_CANDIDATES):
        candidates[j], above[j] = 0, masses.above
    for i in range(count):
        candidates[i] = values[i]
    for i in range(count):
        value, weight, cutoff = values[i], weights[i], max(cutoff, values[i])
        for j in range(FEW_CANDIDATES):
            above[j] += weight if value > candidates[j] else 0
    for j in range(FEW_CANDIDATES):
        candidates[j] = candidates[j] if above[j] / masses.total < top_p else INFINITY
    for i in range(count):
        cutoff = min(cutoff, candidates[i])
    return <floating>cutoff


cdef inline bint is_surely_cutoff(
    const floating* values, const weight_t* weights, int64_t count, floating cutoff, const Masses* masses, double top_p
) noexcept nogil:
    """Whether it is for the true weights too. As in estimate.pxd, a share p errs by under 2ep(1 - p)."""
    cdef floating next_up = nextafterf(cutoff, INFINITY)
    cdef double above = masses.above + mass_between(values, weights, count, next_up, <floating>INFINITY)
    cdef double tied = mass_between(values, weights, count, cutoff, next_up)
    cdef double below = masses.below + mass_between(values, weights, count, <floating>-INFINITY, cutoff)
    cdef double total = above + tied + below
    cdef double margin = 2 * ROUGH_ERROR * top_p * (1 - top_p) + MOST_ROUGH_CLASSES * 2.0 ** -51
    return (above == 0 or above / total < top_p - margin) and (above + tied) / total > top_p + margin


cdef inline floating bisect_cutoff(
    const floating* values, weight_t* weights, int64_t count, floating peak, floating shift, double top_p,
    floating* spare,
) noexcept nogil:
    """The weights are exp(value - shift), and are used up. With rough ones, NaN says that it is too close to call."""
    cdef floating bottom = -INFINITY, high = INFINITY, top = peak, low = bottom, pivot
    cdef Masses masses = Masses(mass_between(values, weights, count, bottom, high), 0, 0)
    cdef double mass, above_high = 0
    if count > FEW_CANDIDATES:  # The classes below this weigh less, all together, than top-p drops.
        low = shift + log64((1 - top_p) * masses.total / count) - 1
    while count > FEW_CANDIDATES and low < top:  # The cutoff is in [low, high).
        for _ in range(BISECTIONS):
            pivot = low + (top - low) / 2
            pivot = pivot if pivot > low else top
            mass = masses.above + mass_between(values, weights, count, pivot, <floating>INFINITY)
            if mass / masses.total < top_p:
                high, top, above_high = pivot, pivot, mass
            else:
                low = pivot
        masses.above = above_high
        if weight_t is float:
            masses.below += mass_between(values, weights, count, bottom, low)
        count, values = keep_between(values, weights, count, low, high, spare), spare
        low = top = high  # If none is left, the sums rounded by more than top-p drops.
        if count > 0:
            low, top = extremes_of(values, count)
    if low < top:
        low = cutoff_among_few(values, weights, count, &masses, top_p)
    if weight_t is float and not is_surely_cutoff(values, weights, count, low, &masses, top_p):
        return NAN
    return low


cdef inline floating top_p_cutoff(
    const floating* values, int64_t count, floating peak, double top_p, double* weights, floating* spare
) noexcept nogil:
    """`weights` and `spare` are workspaces, each as long as the values."""
    cdef floating cutoff, shift = <floating>shift_for(peak)
    cdef int64_t i
    if floating is float and SUM_BLOCK < count <= MOST_ROUGH_CLASSES:
        weigh_roughly(values, count, shift, <float*>weights)
        cutoff = bisect_cutoff(values, <float*>weights, count, peak, shift, top_p, spare)
        if cutoff == cutoff:
            return cutoff
    for i in range(count):
        weights[i] = logit_weight(values[i], peak)
    return bisect_cutoff(values, weights, count, peak, peak, top_p, spare)
