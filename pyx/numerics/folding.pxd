# Sums and maxima of terms in memory.
#
# Up to SEQUENTIAL floats are added from first to last. Of more, term i goes to lane i % LANES, and then the lanes
# are added from first to last.

from libc.stdint cimport int32_t, int64_t, uint64_t

from numerics.ordering cimport Keying, quick_key
from numerics.widening cimport wide

# What the terms are. Floats add up in float64, integers add up modulo 2**64, and of keys the highest
# quick one is kept. The odd ones have 64-bit terms.
cdef enum Terms:
    FLOATS
    DOUBLES
    INTS
    LONGS
    KEYS
    LONG_KEYS

cdef struct Fold:
    Terms terms
    int64_t identity
    Keying keying

ctypedef fused total:
    int32_t
    int64_t
    uint64_t
    double

cdef enum:
    LANES = 16
    SEQUENTIAL = 32
    STACKED = 4  # The rows merged for each load and store of the totals.


cdef inline int term_size(Fold fold) noexcept nogil:
    return 8 if fold.terms & 1 else 4


cdef inline Fold of_totals(Fold fold) noexcept nogil:
    """The fold whose terms are this one's totals."""
    fold.terms, fold.keying = KEYS if fold.terms == KEYS else <Terms>(fold.terms | 1), Keying(0, 0, 0)
    return fold


cdef inline int total_size(Fold fold) noexcept nogil:
    return term_size(of_totals(fold))


cdef inline int64_t lanes_for(int64_t count) noexcept nogil:
    return LANES if count > SEQUENTIAL else 1


cdef inline total merged(total left, wide term, Keying keying) noexcept nogil:
    if total is double or total is uint64_t:
        return left + <total>term
    else:
        return max(left, quick_key(<total>term, keying))


cdef inline void merge_row(const wide* terms, int64_t width, Keying keying, total* totals) noexcept nogil:
    cdef int64_t i
    for i in range(width):
        totals[i] = merged(totals[i], terms[i], keying)


cdef inline void merge_rows(
    const wide* terms, int64_t rows, int64_t width, int64_t step, Keying keying, total* totals
) noexcept nogil:
    """Merges rows that are `step` apart into the totals, from first to last."""
    cdef int64_t _, i, row
    cdef total result
    for _ in range(rows // STACKED):
        for i in range(width):
            result = totals[i]
            for row in range(STACKED):
                result = merged(result, terms[row * step + i], keying)
            totals[i] = result
        terms += STACKED * step
    for row in range(rows % STACKED):
        merge_row(terms + row * step, width, keying, totals)


cdef inline total fold_run(const wide* terms, int64_t count, total identity, Keying keying) noexcept nogil:
    cdef total[LANES] lanes
    cdef total result = identity
    cdef int64_t i
    if total is double and count > SEQUENTIAL:
        for i in range(LANES):
            lanes[i] = identity
        for i in range(count // LANES):
            merge_row(terms + i * LANES, LANES, keying, &lanes[0])
        merge_row(terms + count - count % LANES, count % LANES, keying, &lanes[0])
        for i in range(LANES):
            result += lanes[i]
    else:
        for i in range(count):
            result = merged(result, terms[i], keying)
    return result


cdef inline double sum_of(const wide* terms, int64_t count) noexcept nogil:
    return fold_run(terms, count, 0.0, Keying(0, 0, 0))


cdef inline void reset(Fold fold, int64_t count, void* totals) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if fold.terms == KEYS:
            (<int32_t*>totals)[i] = <int32_t>fold.identity
        else:
            (<int64_t*>totals)[i] = fold.identity


cdef inline void merge(
    Fold fold, const void* terms, int64_t rows, int64_t width, int64_t step, void* totals
) noexcept nogil:
    if fold.terms == FLOATS:
        merge_rows(<const float*>terms, rows, width, step, fold.keying, <double*>totals)
    elif fold.terms == DOUBLES:
        merge_rows(<const double*>terms, rows, width, step, fold.keying, <double*>totals)
    elif fold.terms == INTS:
        merge_rows(<const int32_t*>terms, rows, width, step, fold.keying, <uint64_t*>totals)
    elif fold.terms == LONGS:
        merge_rows(<const int64_t*>terms, rows, width, step, fold.keying, <uint64_t*>totals)
    elif fold.terms == KEYS:
        merge_rows(<const int32_t*>terms, rows, width, step, fold.keying, <int32_t*>totals)
    else:
        merge_rows(<const int64_t*>terms, rows, width, step, fold.keying, <int64_t*>totals)


cdef inline void fold_each(const wide* terms, int64_t rows, int64_t length, Fold fold, total* totals) noexcept nogil:
    cdef int64_t row
    for row in range(rows):
        totals[row] = fold_run(terms + row * length, length, <total>fold.identity, fold.keying)


cdef inline void fold_runs(Fold fold, const void* terms, int64_t rows, int64_t length, void* totals) noexcept nogil:
    """Folds each row of [rows, length]."""
    if fold.terms == FLOATS:
        fold_each(<const float*>terms, rows, length, fold, <double*>totals)
    elif fold.terms == DOUBLES:
        fold_each(<const double*>terms, rows, length, fold, <double*>totals)
    elif fold.terms == INTS:
        fold_each(<const int32_t*>terms, rows, length, fold, <uint64_t*>totals)
    elif fold.terms == LONGS:
        fold_each(<const int64_t*>terms, rows, length, fold, <uint64_t*>totals)
    elif fold.terms == KEYS:
        fold_each(<const int32_t*>terms, rows, length, fold, <int32_t*>totals)
    else:
        fold_each(<const int64_t*>terms, rows, length, fold, <int64_t*>totals)
