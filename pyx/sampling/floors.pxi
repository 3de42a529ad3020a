# Top-k, top-p and min-p each keep a row's logits from some floor up, so none needs a sort. Top-p's is in top_p.pxi.

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from axes cimport ceil_divide
from exponential cimport log64
from kernel cimport TILE, Tensor
from selection cimport Selection

cdef enum:
    SPARSE = 8  # Moving a row's survivors together pays once they are no more than one class in this many.

# A thread's arrays.
cdef struct Shelves:
    int64_t* labels
    double* weights
    char* spare

# The places of each byte's set bits, in order.
cdef uint16_t SET_BITS[256][8]
SET_BITS = [sorted(range(8), key=lambda bit: not byte >> bit & 1) for byte in range(256)]


cdef inline int64_t find_between(
    const real* values, int64_t count, real low, real high, uint16_t* positions
) noexcept nogil:
    """The positions of those of at most TILE values that are in [low, high). Returns how many there are."""
    cdef uint64_t flags[TILE >> 3]
    cdef uint64_t any_flag
    cdef uint16_t eight[8]
    cdef int64_t i, run, word, found = 0
    for i in range(count):
        (<uint8_t*>flags)[i] = (values[i] >= low) & (values[i] < high)
    memset(<uint8_t*>flags + count, 0, -count & 63)
    for run in range(ceil_divide(count, 64)):
        any_flag = 0
        for word in range(8 * run, 8 * run + 8):
            any_flag |= flags[word]
        if not any_flag:
            continue
        # Eight at a time, without a branch. The products' top bytes hold the flags as bits, and their sum.
        for word in range(8 * run, 8 * run + 8):
            memcpy(eight, SET_BITS[flags[word] * 0x0102040810204080ULL >> 56], sizeof(eight))
            for i in range(8):
                positions[found + i] = eight[i] + <uint16_t>(8 * word)
            found += flags[word] * 0x0101010101010101ULL >> 56
    return found


cdef void cut_below(Row* row, real* values, real floor, int64_t* labels) noexcept nogil:
    """Masks the classes below the floor. If few are left, moves them to the front and labels them.

    Classes that weigh nothing leave the cdf as it is, so dropping them changes no draw.
    """
    cdef uint16_t positions[TILE]
    cdef int64_t i, tile, found, position, count = row.classes, kept = 0
    cdef uint32_t survivors = 0  # Only a guide, so it may wrap.
    for i in range(count):
        survivors += values[i] >= floor
        values[i] = values[i] if values[i] >= floor else <real>-INFINITY
    if survivors > count // SPARSE:
        return
    for tile in range(ceil_divide(count, TILE)):
        found = find_between(values + tile * TILE, min(TILE, count - tile * TILE), floor, <real>INFINITY, positions)
        for i in range(found):
            position = tile * TILE + positions[i]
            values[kept + i], labels[kept + i] = values[position], labels[position] if row.labels else position
        kept += found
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
