# Applies one number for each result of a reduction, such as a maximum or a mean, back to that result's terms.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport VECTOR_BYTES
from numerics.ordering cimport Keying, bits_from, ordinal
from numerics.reducers cimport Reducer, reduce_slabs
from numerics.vectors cimport (
    Vector, load_vector, store_vector, vector_multiply, vector_permute, vector_repeat, vector_subtract
)

cdef enum Operation:
    SUBTRACT
    MULTIPLY
    SQUARED_DIFFERENCE


cdef inline void apply_once(
    Operation operation, const floating* terms, int64_t count, Vector operands, floating* out
) noexcept nogil:
    """To `count` terms, or a vector of them if there are more."""
    cdef Vector values = load_vector(terms, count * sizeof(floating))
    if operation != MULTIPLY:
        values = vector_subtract(values, operands, <floating>0)
    if operation != SUBTRACT:
        values = vector_multiply(values, operands if operation == MULTIPLY else values, <floating>0)
    store_vector(out, count * sizeof(floating), values)


cdef inline void apply_to_rows(
    Operation operation, const floating* terms, int64_t rows, int64_t length, const floating* operands, floating* out
) noexcept nogil:
    """[rows, length] with [rows, 1]."""
    cdef int64_t i, taken, row = 0, lanes = VECTOR_BYTES // sizeof(floating), whole = length & -lanes
    cdef int32_t word, reciprocal, words = sizeof(floating) // 4
    cdef int32_t[16] owners
    cdef Vector spread
    if 0 < 2 * length <= lanes:  # A vector holds several rows.
        taken, reciprocal = lanes // length, 256 // length + 1
        for word in range(VECTOR_BYTES // 4):
            owners[word] = (word // words * reciprocal >> 8) * words + word % words
        while row + lanes <= rows:
            spread = vector_permute(load_vector(operands + row, VECTOR_BYTES), load_vector(owners, VECTOR_BYTES))
            apply_once(operation, terms + row * length, lanes, spread, out + row * length)
            row += taken
    for row in range(row, rows):
        spread = vector_repeat(<floating>operands[row])
        for i in range(whole // lanes):
            apply_once(operation, terms + row * length + i * lanes, lanes, spread, out + row * length + i * lanes)
        if whole < length:
            i = row * length + whole
            apply_once(operation, terms + i, length & (lanes - 1), spread, out + i)


cdef inline void apply_to_slabs(
    Operation operation, const floating* terms, int64_t count, int64_t length, int64_t width,
    const floating* operands, floating* out,
) noexcept nogil:
    """[count, length, width] with [count, 1, width]. `out` must not be `terms`."""
    cdef int64_t _, i, row, at, lanes = VECTOR_BYTES // sizeof(floating), whole = width & -lanes
    cdef Vector held
    if width == 1:
        apply_to_rows(operation, terms, count, length, operands, out)
        return
    for _ in range(count):
        for i in range(whole // lanes):
            held = load_vector(operands + i * lanes, VECTOR_BYTES)
            for row in range(length):
                at = row * width + i * lanes
                apply_once(operation, terms + at, lanes, held, out + at)
        if whole < width:
            held = load_vector(operands + whole, (width & (lanes - 1)) * sizeof(floating))
            for row in range(length):
                apply_once(operation, terms + row * width + whole, width & (lanes - 1), held, out + row * width + whole)
        terms, operands, out = terms + length * width, operands + width, out + length * width


cdef inline void decode_keys(ordinal* keys, int64_t count, Keying keying) noexcept nogil:
    """Turns quick keys back into the bits of their values."""
    cdef int64_t i
    for i in range(count):
        keys[i] = bits_from(keys[i], keying)


cdef inline void find_peaks(
    const Reducer* maximum, const floating* terms, int64_t count, int64_t length, int64_t width, floating* peaks
) noexcept nogil:
    """The maxima along the middle axis of [count, length, width], by an ASCENDING `key_maximum`."""
    reduce_slabs(maximum, terms, count, length, width, peaks)
    if floating is float:
        decode_keys(<int32_t*>peaks, count * width, maximum.keying)
    else:
        decode_keys(<int64_t*>peaks, count * width, maximum.keying)
