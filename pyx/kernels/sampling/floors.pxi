# Top-k, top-p and min-p each keep a row's logits from some floor up, so none needs a sort. Top-p's is in top_p.pxi.

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from numerics.exponential cimport log64
from abi.kernel cimport Tensor
from numerics.packing cimport lowest_bit, mark_at_least
from numerics.selection cimport Selection

cdef enum:
    SPARSE = 8  # Moving a row's survivors together pays once they are no more than one class in this many.

# A thread's arrays.
cdef struct Shelves:
    int64_t* labels
    double* weights
    char* spare


cdef inline int64_t keep_labelled(
    const real* values, const int64_t* labels, int64_t first, int64_t count, real floor, real* kept, int64_t* labelled
) noexcept nogil:
    """Keeps the values that reach the floor, with their labels, or else their positions counted from `first`."""
    cdef int64_t at, i, found = 0
    cdef uint64_t marks
    for at in range(0, count, 64):
        marks = mark_at_least(values + at, count - at, floor)
        while marks:
            i, marks = at + lowest_bit(marks), marks & (marks - 1)
            kept[found], labelled[found] = values[i], labels[i] if labels else first + i
            found += 1
    return found


cdef void cut_below(Row* row, real* values, real floor, int64_t* labels) noexcept nogil:
    """Masks the classes below the floor. If few are left, moves them to the front and labels them.

    Classes that weigh nothing leave the cdf as it is, so dropping them changes no draw.
    """
    cdef int64_t i, count = row.classes
    cdef uint32_t survivors = 0  # If it wraps, it is too low, which only costs time.
    for i in range(count):
        survivors += values[i] >= floor
    if survivors > count // SPARSE:
        for i in range(count if survivors < count else 0):
            values[i] = values[i] if values[i] >= floor else <real>-INFINITY
        return
    cdef int64_t kept = keep_labelled(values, row.labels, 0, count, floor, values, labels)
    if kept > 0:  # Always, unless the input changed after it was checked.
        row.classes, row.labels = kept, labels


cdef real top_k_floor(const real* values, int64_t count, int64_t k, const Shelves* shelves) noexcept nogil:
    cdef Tensor source = tensor_of(values)
    cdef Selection plan = plan_ranking(count, k)
    cdef real floor = INFINITY
    cdef int64_t i
    if real is float:
        select_row(&plan, &source, <int32_t*>shelves.weights, shelves.labels, False)
    else:
        select_row(&plan, &source, <int64_t*>shelves.weights, shelves.labels, False)
    for i in range(k):
        floor = min(floor, values[shelves.labels[i]])
    return floor


cdef inline real min_p_floor(real peak, double min_p) noexcept nogil:
    # Errs low by the logarithm's rounding, which must not drop a class that ties with the cut.
    cdef double floor = peak + log64(min_p) * (1 + 2.0 ** -51)
    if real is float and <float>floor < floor:
        return nextafterf(<float>floor, INFINITY)
    return <real>floor
