# The k highest classes of a row. The lower index wins a tie, as in TopKV2.

from libc.stdint cimport int64_t, uint64_t

from abi.kernel cimport Tensor
from kernels.sampling.job cimport Row
from numerics.ordering cimport BY_VALUE, float_bits, ordinal, read_keys
from numerics.packing cimport lowest_bit
from numerics.selection cimport FEW_KEYS, Selection, plan_selection, select_highest, sort_highest_first

cdef enum:
    SHORT_ROW = FEW_KEYS // 2  # Up to here, a row is quicker to sort whole than to select from.


cdef inline Selection plan_ranking(int64_t classes, int64_t k) noexcept nogil:
    return plan_selection(classes, classes if classes <= SHORT_ROW else k)


cdef inline void rank_row(
    const Selection* plan, const Tensor* source, int64_t start, ordinal* keys, int64_t* classes, bint sorts
) noexcept nogil:
    """Puts the highest classes first: in descending order if `sorts` or if the plan takes all, else in the row's."""
    cdef int64_t i
    if plan.k < plan.length:
        select_highest(plan, source, start, keys, classes)
    else:
        read_keys(source, start, plan.length, BY_VALUE, keys)
        for i in range(plan.length):
            classes[i] = i
    if sorts or plan.k == plan.length:
        sort_highest_first(keys, classes, plan.k)


cdef inline void select_top_k(const Row* row, int64_t k, ordinal* keys, int64_t* classes, ordinal* bits) noexcept nogil:
    """Gives the classes in ascending order, and the bits of their logits. NaN ranks highest, so it is among them."""
    cdef Selection plan = plan_selection(row.classes, k) if k == 1 else plan_ranking(row.classes, k)
    cdef ordinal by_class[SHORT_ROW]
    cdef uint64_t chosen = 0
    cdef int64_t i
    rank_row(&plan, row.logits, row.start, keys, classes, False)
    if plan.k > k:
        for i in range(k):
            by_class[classes[i]], chosen = keys[i], chosen | 1ULL << classes[i]
        for i in range(k):
            classes[i], chosen = lowest_bit(chosen), chosen & (chosen - 1)
            keys[i] = by_class[classes[i]]
    for i in range(k):
        bits[i] = float_bits(keys[i], BY_VALUE)
