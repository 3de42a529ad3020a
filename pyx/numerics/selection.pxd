# The k highest elements of a row, without sorting it.
#
# They all lie in the k blocks with the highest maxima. So one pass finds each block's maximum, and only those k
# blocks are read again. The cost does not depend on the order of the row or on ties.

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from numerics.axes cimport ceil_divide
from abi.kernel cimport TILE, Tensor
from numerics.ordering cimport (
    BY_VALUE, Order, first_with_key, highest_key, highest_of, ordinal, read_bits, read_keys
)
from numerics.packing cimport MARKED, count_bits, lowest_bit, mark_at_least, pack

cdef enum:
    SMALLEST_BLOCK = 32
    UNBLOCKED = 256  # Blocks do not pay in rows up to this long.
    FEW_KEYS = 96  # Up to here, comparing all pairs in SIMD beats a radix sort.
    RANKED = 32  # The keys whose ranks are counted together, in registers.
    THINNING = 3  # Dropping the keys that are out of the running pays once no more than one in this many is left.

cdef struct Selection:
    int64_t length
    int64_t k
    int64_t block  # 0 if k is so large a share of the row that every element is a candidate.
    int64_t blocks
    int64_t capacity  # The room that `keys` and `positions` each need.
    Order order  # BY_VALUE, unless the lowest are wanted.


cdef inline Selection plan_selection(int64_t length, int64_t k) noexcept nogil:
    """For k from 1 to length."""
    cdef int64_t blocks, block = SMALLEST_BLOCK
    if length // k < 2 * SMALLEST_BLOCK or length <= UNBLOCKED:
        return Selection(length, k, 0, 0, max(length + MARKED, 2 * k), BY_VALUE)
    # Balances the work on the maxima, which falls with the block size, against that on the chosen blocks.
    while block < TILE and block * block < 16 * (length // k):
        block *= 2
    blocks = ceil_divide(length, block)
    return Selection(length, k, block, blocks, max(blocks, k * (block + 1)) + MARKED, BY_VALUE)


cdef inline ordinal maximum_of(const ordinal* keys, int64_t count) noexcept nogil:
    cdef ordinal maximum = ~highest_key(<ordinal>0)
    cdef int64_t i
    for i in range(count):
        maximum = max(maximum, keys[i])
    return maximum


cdef inline ordinal minimum_of(const ordinal* keys, int64_t count) noexcept nogil:
    cdef ordinal minimum = highest_key(<ordinal>0)
    cdef int64_t i
    for i in range(count):
        minimum = min(minimum, keys[i])
    return minimum


cdef inline int64_t count_at_least(const ordinal* keys, int64_t count, ordinal bound) noexcept nogil:
    cdef int64_t first, total = 0
    for first in range(0, count, 64):
        total += count_bits(mark_at_least(keys + first, count - first, bound))
    return total


cdef inline int64_t pad(ordinal* keys, int64_t count) noexcept nogil:
    """Fills the last word of marks with the lowest key there is, and returns the new count."""
    cdef int64_t i
    for i in range(MARKED):
        keys[count + i] = ~highest_key(<ordinal>0)
    return (count + MARKED - 1) & -MARKED


cdef inline int64_t keep_from(
    ordinal* keys, int64_t* positions, int64_t count, ordinal cut, int64_t ties
) noexcept nogil:
    """Keeps the padded keys above the cut, and the first `ties` at it."""
    cdef int64_t first, kept = 0
    cdef uint64_t marks, tied
    for first in range(0, count, 64):
        marks = mark_at_least(keys + first, MARKED, <ordinal>(cut + 1)) if cut < highest_key(cut) else 0
        tied = mark_at_least(keys + first, MARKED, cut) & ~marks if ties else 0
        while tied and ties:
            marks, tied, ties = marks | tied & -tied, tied & (tied - 1), ties - 1
        pack(marks, positions + first, MARKED, positions + kept)
        kept += pack(marks, keys + first, MARKED, keys + kept)
    return kept


cdef inline ordinal keep_highest(ordinal* keys, int64_t* positions, int64_t count, int64_t k) noexcept nogil:
    """Moves the k highest keys and their positions to the front, in order, and returns a cut that they all reach.

    It bisects for the cut, as counting vectorises. `above` keys exceed `high`, and k or more reach `low`.
    """
    cdef ordinal middle, high = maximum_of(keys, count), low = minimum_of(keys, count)
    cdef int64_t found, above = 0, shift = 6  # Most of the range of floats' keys is tiny values, so look high first.
    count = pad(keys, count)
    while low < high and above < k:
        middle = <ordinal>(high - <int64_t>((<uint64_t>high - <uint64_t>low - 1) >> shift))
        shift = 1
        found = count_at_least(keys, count, middle)
        if count > 2 * MARKED and k < found <= count // THINNING:
            count = pad(keys, keep_from(keys, positions, count, <ordinal>(middle - 1), 0))
        low = middle if found > k else low
        high, above = high if found > k else middle - 1, above if found > k else found
    keep_from(keys, positions, count, high, k - above)
    return high


cdef inline void find_maxima(
    const Selection* plan, const Tensor* source, int64_t start, int64_t first, int64_t last, ordinal* keys
) noexcept nogil:
    """Sets keys[first:last] to the maxima of those blocks of the row at `start`."""
    cdef ordinal[TILE] tile
    cdef const ordinal* bits
    cdef int64_t done, count, at = first * plan.block, stop = min(last * plan.block, plan.length)
    while at < stop:
        count = min(stop - at, <int64_t>TILE)
        bits = read_bits(source, start + at, count, &tile[0])
        done = 0
        while done < count:
            keys[first] = highest_of(source.dtype, bits + done, min(plan.block, count - done), plan.order)
            first += 1
            done += plan.block
        at += count


cdef inline void select_by_maxima(
    const Selection* plan, const Tensor* source, int64_t start, ordinal* keys, int64_t* positions
) noexcept nogil:
    """After `find_maxima`, gives the k highest keys in the order of the row. The earlier element wins a tie."""
    cdef ordinal[TILE] tile
    cdef int64_t* chosen = positions + plan.capacity - plan.k
    cdef int64_t i, j, first, at, size, count = plan.blocks if plan.block else plan.length
    cdef uint64_t marks
    cdef ordinal cut
    for i in range(count):
        positions[i] = i
    if plan.block == 0:
        read_keys(source, start, count, plan.order, keys)
        keep_highest(keys, positions, count, plan.k)
        return
    cut = keep_highest(keys, positions, count, plan.k)
    for i in range(plan.k - 1, -1, -1):
        chosen[i] = positions[i]
    count = 0
    for i in range(plan.k):
        at = chosen[i] * plan.block
        size = min(plan.block, plan.length - at)
        read_keys(source, start + at, size, plan.order, &tile[0])
        for first in range(0, size, 64):
            marks = mark_at_least(&tile[first], size - first, cut)
            while marks:
                j, marks = first + lowest_bit(marks), marks & (marks - 1)
                keys[count], positions[count] = tile[j], at + j
                count += 1
        if count == i:  # Only an input that is being changed can lose a block's maximum.
            keys[count], positions[count] = tile[0], at
            count += 1
    keep_highest(keys, positions, count, plan.k)


cdef inline void select_first_highest(
    const Tensor* source, int64_t start, int64_t length, Order order, ordinal* key, int64_t* position
) noexcept nogil:
    """For k = 1. Whole tiles serve as blocks, since the one that wins is searched without storing its keys."""
    cdef ordinal[TILE] tile
    cdef const ordinal* bits = NULL
    cdef int64_t count = 0, at = 0, best = 0
    cdef ordinal highest
    while at < length:
        count = min(length - at, <int64_t>TILE)
        bits = read_bits(source, start + at, count, &tile[0])
        highest = highest_of(source.dtype, bits, count, order)
        if at == 0 or highest > key[0]:
            key[0], best = highest, at
        at += count
    if best + count < length:
        count = TILE
        bits = read_bits(source, start + best, count, &tile[0])
    position[0] = best + first_with_key(source.dtype, bits, <int>count, order, key[0])


cdef inline void select_highest(
    const Selection* plan, const Tensor* source, int64_t start, ordinal* keys, int64_t* positions
) noexcept nogil:
    """The whole selection, on one thread."""
    if plan.k == 1:
        select_first_highest(source, start, plan.length, plan.order, keys, positions)
    else:
        find_maxima(plan, source, start, 0, plan.blocks, keys)
        select_by_maxima(plan, source, start, keys, positions)


cdef inline void sort_by_counting(ordinal* keys, int64_t* positions, int64_t count) noexcept nogil:
    """A key's rank is how many exceed it. Those that tie take the places from there on, in order."""
    cdef ordinal[FEW_KEYS] unsorted, ranks
    cdef ordinal[RANKED] exceeding
    cdef uint8_t[FEW_KEYS] ties
    cdef int64_t i, j, part, place
    memset(unsorted, 0, sizeof(unsorted))
    memset(ties, 0, sizeof(ties))
    for i in range(count):
        unsorted[i], positions[count + i] = keys[i], positions[i]
    for part in range(ceil_divide(count, RANKED)):
        memset(exceeding, 0, sizeof(exceeding))
        for j in range(count):
            for i in range(RANKED):
                exceeding[i] += unsorted[j] > unsorted[part * RANKED + i]
        memcpy(&ranks[part * RANKED], exceeding, sizeof(exceeding))
    for i in range(count):
        place = ranks[i] + ties[ranks[i]]
        ties[ranks[i]] += 1
        keys[place], positions[place] = unsorted[i], positions[count + i]


cdef inline void sort_by_radix(ordinal* keys, int64_t* positions, int64_t count) noexcept nogil:
    cdef uint64_t highest = maximum_of(keys, count), spread = highest - <uint64_t>minimum_of(keys, count)
    cdef int64_t[256] places
    cdef int64_t i, place, shift = 0, source = 0
    cdef uint8_t digit
    while shift < 64 and spread >> shift:
        memset(places, 0, sizeof(places))
        for i in range(source, source + count):
            places[<uint8_t>((highest - keys[i]) >> shift)] += 1
        place = count - source
        for i in range(256):
            places[i], place = place, place + places[i]
        for i in range(source, source + count):
            digit = <uint8_t>((highest - keys[i]) >> shift)
            place = places[digit]
            keys[place], positions[place], places[digit] = keys[i], positions[i], place + 1
        source, shift = count - source, shift + 8
    if source:
        memcpy(keys, keys + count, count * sizeof(ordinal))
        memcpy(positions, positions + count, count * sizeof(int64_t))


cdef inline void sort_highest_first(ordinal* keys, int64_t* positions, int64_t count) noexcept nogil:
    """A stable sort. Both arrays have room for twice `count`."""
    if count > FEW_KEYS:
        sort_by_radix(keys, positions, count)
    elif count > 1:
        sort_by_counting(keys, positions, count)
