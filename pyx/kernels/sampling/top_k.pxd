# The k highest classes of a row. The lower index wins a tie, as in TopKV2.

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from kernels.sampling.job cimport Row
from numerics.axes cimport ceil_divide
from numerics.ordering cimport BY_VALUE, float_bits, ordinal, read_keys
from numerics.selection cimport Selection, plan_selection, select_highest

cdef enum:
    COUNTED_CLASSES = 64  # Up to here, comparing all pairs is quicker than a selection.
    COUNTED_TOGETHER = 32  # With fewer, GCC unrolls their loop and vectorises the wrong one.


cdef inline void keep_by_counting(ordinal* keys, int64_t count, int64_t k, int64_t* classes) noexcept nogil:
    """Keeps the keys that fewer than k others beat."""
    cdef ordinal[COUNTED_CLASSES] beaten
    cdef ordinal[COUNTED_TOGETHER] own, counts
    cdef ordinal i, j, part, key
    cdef int64_t kept = 0
    for part in range(ceil_divide(count, COUNTED_TOGETHER)):
        memcpy(own, keys + part * COUNTED_TOGETHER, sizeof(own))
        memset(counts, 0, sizeof(counts))
        for j in range(count):
            key = keys[j]
            for i in range(COUNTED_TOGETHER):
                counts[i] += key > own[i] - <ordinal>(j - part * COUNTED_TOGETHER < i)  # An earlier key wins a tie.
        memcpy(&beaten[part * COUNTED_TOGETHER], counts, sizeof(counts))
    for i in range(count):
        keys[kept], classes[kept] = keys[i], i
        kept += beaten[i] < k


cdef inline void select_top_k(const Row* row, int64_t k, ordinal* keys, int64_t* classes, ordinal* bits) noexcept nogil:
    """Gives the classes in ascending order, and the bits of their logits. NaN ranks highest, so it is among them."""
    cdef Selection plan
    cdef int64_t i
    if row.classes <= COUNTED_CLASSES and k > 1:
        read_keys(row.logits, row.start, row.classes, BY_VALUE, keys)
        keep_by_counting(keys, row.classes, k, classes)
    else:
        plan = plan_selection(row.classes, k)
        select_highest(&plan, row.logits, row.start, keys, classes)
    for i in range(k):
        bits[i] = float_bits(keys[i], BY_VALUE)
