# Integers from 0 to `last`, with a bound for each element and without rejection (Canon's method).
#
# A draw is floor(u * (last + 1)) for a real u in [0, 1) whose 32-bit digits are made only as needed: digit d of element
# i is word i of the stream under the d-th redraw key. So a draw does not depend on how many digits its tile makes.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from abi.kernel cimport TILE, Call
from numerics.draws cimport Seeding, fill_element_words
from numerics.packing cimport lowest_bit, mark_at_least
from numerics.philox cimport REDRAW_KEY_STEP

cdef enum:
    MOST_DIGITS = 8  # They leave a draw undecided less than once in 2**192 times.
    SPARE_BITS = 10  # A tile makes digits until they are this much longer than its widest range.


cdef inline uint64_t carry_from(uint32_t digit, uint64_t last, uint64_t carry, uint32_t* rest) noexcept nogil:
    """One step of a long multiplication: splits digit * (last + 1) + carry into its low word and the next carry."""
    cdef uint64_t low = <uint64_t>digit * <uint32_t>last + digit + <uint32_t>carry
    rest[0] = <uint32_t>low
    return <uint64_t>digit * <uint32_t>(last >> 32) + (carry >> 32) + (low >> 32)


cdef inline uint64_t draw_one(Call* call, const Seeding* seeding, int64_t position, uint64_t last) noexcept nogil:
    """Adds digits until the least and the most that the missing ones could carry give the same draw."""
    cdef uint32_t digits[MOST_DIGITS]
    cdef uint32_t rest
    cdef uint64_t least = 0, most
    cdef int made, i
    for made in range(MOST_DIGITS):
        fill_element_words(call, seeding, made * REDRAW_KEY_STEP, position, 1, &digits[made])
        least, most = 0, last
        for i in range(made, -1, -1):
            least, most = carry_from(digits[i], last, least, &rest), carry_from(digits[i], last, most, &rest)
        if least == most:
            break
    return least


cdef inline void draw_bounded(
    Call* call, const Seeding* seeding, int64_t start, int64_t count, const uint64_t* lasts, int step, uint64_t* out
) noexcept nogil:
    """At most TILE draws, from position `start` on. With a `step` of 0, they share the first of `lasts`."""
    cdef uint32_t words[TILE]
    cdef int32_t fractions[TILE]  # Of u * (last + 1), in 31 bits, as far as the digits that were made tell.
    cdef uint64_t repeated[TILE]
    cdef uint64_t product, marks, widest = 0
    cdef uint32_t span = <uint32_t>lasts[0] + 1
    cdef int64_t i, first
    for i in range(count if step else 1):
        widest |= lasts[i]
    cdef int digit, digits = 1 + (widest >> (32 - SPARE_BITS) != 0) + (widest >> (64 - SPARE_BITS) != 0)
    if digits == 1 and step == 0:
        fill_element_words(call, seeding, 0, start, count, words)
        for i in range(count):
            product = <uint64_t>words[i] * span
            out[i], fractions[i] = product >> 32, (words[i] * span) >> 1
    else:
        for i in range(0 if step else count):
            repeated[i] = widest
        memset(out, 0, count * sizeof(uint64_t))
        for digit in range(digits - 1, -1, -1):
            fill_element_words(call, seeding, digit * REDRAW_KEY_STEP, start, count, words)
            multiply_digits(words, lasts if step else &repeated[0], count, out, fractions)
    # The missing digits may carry into a draw whose fraction is this high.
    cdef int32_t doubtful = ~<uint32_t>((widest >> 32 * (digits - 1) if digits < 3 else 0) + 1) >> 1
    for first in range(0, count, 64):
        marks = mark_at_least(&fractions[first], count - first, doubtful)
        while marks:
            i, marks = first + lowest_bit(marks), marks & (marks - 1)
            out[i] = draw_one(call, seeding, start + i, lasts[i * step])


cdef inline void multiply_digits(
    const uint32_t* digits, const uint64_t* lasts, int64_t count, uint64_t* carries, int32_t* fractions
) noexcept nogil:
    cdef uint32_t rest
    cdef int64_t i
    for i in range(count):
        carries[i] = carry_from(digits[i], lasts[i], carries[i], &rest)
        fractions[i] = rest >> 1
