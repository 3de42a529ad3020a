# Sums and maxima of terms in memory.
#
# Up to SEQUENTIAL floats are added from first to last. Of more, term i goes to lane i % LANES, and then the lanes
# are added from first to last.

from libc.stdint cimport int32_t, int64_t, uint64_t

from widening cimport wide

# What the terms are. Floats add up in float64, integers add up modulo 2**64, and keys keep the highest.
# The odd ones have 64-bit terms.
cdef enum Fold:
    FLOATS
    DOUBLES
    INTS
    LONGS
    KEYS
    LONG_KEYS

ctypedef fused total:
    int32_t
    int64_t
    uint64_t
    double

cdef enum:
    LANES = 16
    SEQUENTIAL = 32


cdef inline int term_size(Fold fold) noexcept nogil:
    return 8 if fold & 1 else 4


cdef inline Fold of_totals(Fold fold) noexcept nogil:
    """The fold whose terms are this one's totals."""
    return fold if fold == KEYS else <Fold>(fold | 1)


cdef inline int total_size(Fold fold) noexcept nogil:
    return term_size(of_totals(fold))


cdef inline int64_t lanes_for(int64_t count) noexcept nogil:
    return LANES if count > SEQUENTIAL else 1


cdef inline total merged(total left, total right) noexcept nogil:
    if total is double or total is uint64_t:
        return left + right
    else:
        return max(left, right)


cdef inline void merge_rows(const wide* terms, int64_t rows, int64_t width, total* totals) noexcept nogil:
    """Merges each row of [rows, width] into the totals, from first to last."""
    cdef int64_t _, i
    for _ in range(rows):
        for i in range(width):
            totals[i] = merged(totals[i], <total>terms[i])
        terms += width


cdef inline total fold_run(const wide* terms, int64_t count, total identity) noexcept nogil:
    cdef total[LANES] lanes
    cdef total result = identity
    cdef int64_t i
    if total is double and count > SEQUENTIAL:
        for i in range(LANES):
            lanes[i] = identity
        merge_rows(terms, count // LANES, LANES, &lanes[0])
        merge_rows(terms + count - count % LANES, 1, count % LANES, &lanes[0])
        for i in range(LANES):
            result += lanes[i]
    else:
        for i in range(count):
            result = merged(result, <total>terms[i])
    return result


cdef inline void reset(Fold fold, int64_t identity, int64_t count, void* totals) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if fold == KEYS:
            (<int32_t*>totals)[i] = <int32_t>identity
        else:
            (<int64_t*>totals)[i] = identity


cdef inline void merge(Fold fold, const void* terms, int64_t rows, int64_t width, void* totals) noexcept nogil:
    if fold == FLOATS:
        merge_rows(<const float*>terms, rows, width, <double*>totals)
    elif fold == DOUBLES:
        merge_rows(<const double*>terms, rows, width, <double*>totals)
    elif fold == INTS:
        merge_rows(<const int32_t*>terms, rows, width, <uint64_t*>totals)
    elif fold == LONGS:
        merge_rows(<const int64_t*>terms, rows, width, <uint64_t*>totals)
    elif fold == KEYS:
        merge_rows(<const int32_t*>terms, rows, width, <int32_t*>totals)
    else:
        merge_rows(<const int64_t*>terms, rows, width, <int64_t*>totals)


cdef inline void fold_runs(
    Fold fold, const void* terms, int64_t rows, int64_t length, int64_t identity, void* totals
) noexcept nogil:
    """Folds each row of [rows, length]."""
    cdef int64_t row
    for row in range(rows):
        if fold == FLOATS:
            (<double*>totals)[row] = fold_run(<const float*>terms + row * length, length, 0.0)
        elif fold == DOUBLES:
            (<double*>totals)[row] = fold_run(<const double*>terms + row * length, length, 0.0)
        elif fold == INTS:
            (<uint64_t*>totals)[row] = fold_run(<const int32_t*>terms + row * length, length, <uint64_t>0)
        elif fold == LONGS:
            (<uint64_t*>totals)[row] = fold_run(<const int64_t*>terms + row * length, length, <uint64_t>0)
        elif fold == KEYS:
            (<int32_t*>totals)[row] = fold_run(<const int32_t*>terms + row * length, length, <int32_t>identity)
        else:
            (<int64_t*>totals)[row] = fold_run(<const int64_t*>terms + row * length, length, identity)
