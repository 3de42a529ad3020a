# Keys: signed integers that rank as the values of any real dtype do, with NaN highest.
#
# Integer comparisons vectorise, need no special cases, and give the same answer in any order.

from cython cimport floating
from libc.stdint cimport INT32_MAX, INT64_MAX, INT64_MIN, int32_t, int64_t
from libc.string cimport memcpy

from abi.kernel cimport BOOL, FLOAT32, TILE, UINT64, VECTOR_BYTES, Dtype, Tensor
from abi.stack cimport stack_tile
from numerics.widening cimport is_float, is_signed, read_as, write_as

# int64 for the dtypes that `needs_64_bits`.
ctypedef fused ordinal:
    int32_t
    int64_t

cdef enum:
    STRANDS = 4  # Without AVX-512 each 64-bit maximum waits for the last, so a run is read as this many parts at once.

# In every order, NaN has the highest key.
cdef enum Order:
    BY_VALUE = 0  # -0 ties with 0.
    ASCENDING = 1  # -0 is below 0, so that a key gives back its value.
    BY_VALUE_REVERSED = 2
    DESCENDING = 3  # The reverse of ASCENDING.

# The recipe for a quick key, which ranks as a key does but costs less: it puts -inf lowest, and so wraps negative NaNs
# round to the top. All zeros leave the bits as they are.
cdef struct Keying:
    int64_t flip
    int64_t magnitude
    int64_t nans


cdef inline bint is_reversed(Order order) noexcept nogil:
    return <int>order >> 1


cdef inline bint parts_zeros(Order order) noexcept nogil:
    return <int>order & 1


cdef inline ordinal highest_key(ordinal like) noexcept nogil:
    return <ordinal>(INT32_MAX if sizeof(ordinal) == 4 else INT64_MAX)


cdef inline ordinal infinity_bits(ordinal like) noexcept nogil:
    return <ordinal>(0x7F800000 if sizeof(ordinal) == 4 else 0x7FF0000000000000LL)


cdef inline int64_t lowest_key(const Tensor* tensor, Order order) noexcept nogil:
    """The key of the value that ranks last, in ASCENDING or DESCENDING order."""
    if is_float(tensor.dtype):
        return ~infinity_bits(<int64_t>0) if tensor.itemsize == 8 else ~infinity_bits(<int32_t>0)
    if is_signed(tensor.dtype) or tensor.dtype == UINT64:
        return INT64_MIN >> (64 - 8 * tensor.itemsize)
    return -(<int64_t>1 << (1 if tensor.dtype == BOOL else 8 * tensor.itemsize)) if is_reversed(order) else 0


cdef inline ordinal float_key(ordinal bits, Order order) noexcept nogil:
    cdef ordinal magnitude = bits & highest_key(bits)
    cdef ordinal below_zero = -<ordinal>parts_zeros(order) - magnitude
    cdef ordinal key = below_zero if (bits ^ -<ordinal>is_reversed(order)) < 0 else magnitude
    return highest_key(bits) if magnitude > infinity_bits(bits) else key


cdef inline ordinal float_bits(ordinal key, Order order) noexcept nogil:
    """Undoes `float_key`."""
    cdef ordinal sign = ~highest_key(key)
    cdef ordinal bits = (-<ordinal>parts_zeros(order) - key) | sign if key < 0 else key
    cdef ordinal nan = infinity_bits(key) | infinity_bits(key) >> 1
    return nan if key > infinity_bits(key) else bits ^ (sign if is_reversed(order) else 0)


cdef inline bint is_lossy(ordinal key) noexcept nogil:
    """A key forgets the sign of a zero and the payload of a NaN."""
    return (key == 0) | (key == highest_key(key))


cdef inline ordinal integer_mask(Dtype dtype, Order order, ordinal like) noexcept nogil:
    """The bits in which an integer and its key differ."""
    return <ordinal>((INT64_MIN if dtype == UINT64 else 0) ^ -<int64_t>is_reversed(order))


cdef inline Keying keying_for(Dtype dtype, Order order, ordinal like) noexcept nogil:
    cdef ordinal top = highest_key(like)
    if is_float(dtype):
        return Keying(~top if is_reversed(order) else 0, top, top - infinity_bits(like))
    return Keying(integer_mask(dtype, order, like), 0, 0)


cdef inline ordinal quick_key(ordinal bits, Keying keying) noexcept nogil:
    bits ^= <ordinal>keying.flip
    return (bits ^ bits >> (8 * sizeof(ordinal) - 1) & <ordinal>keying.magnitude) - <ordinal>keying.nans


cdef inline ordinal bits_from(ordinal quick, Keying keying) noexcept nogil:
    """Undoes `quick_key`."""
    quick += <ordinal>keying.nans
    return quick ^ quick >> (8 * sizeof(ordinal) - 1) & <ordinal>keying.magnitude ^ <ordinal>keying.flip


cdef inline ordinal highest_with(Keying keying, const ordinal* bits, int64_t count, Order order) noexcept nogil:
    cdef ordinal highest = ~highest_key(<ordinal>0)
    cdef ordinal best
    cdef int64_t i, strand, part = count // STRANDS & -4 if sizeof(ordinal) == 8 and VECTOR_BYTES < 64 else 0
    for i in range(part):  # Whole vectors.
        best = quick_key(bits[i], keying)
        for strand in range(1, STRANDS):
            best = max(best, quick_key(bits[strand * part + i], keying))
        highest = max(highest, best)
    for i in range(STRANDS * part, count):
        highest = max(highest, quick_key(bits[i], keying))
    return float_key(bits_from(highest, keying), order) if keying.magnitude else highest


cdef inline ordinal highest_float(const ordinal* bits, int64_t count, Order order) noexcept nogil:
    return highest_with(keying_for(FLOAT32, order, <ordinal>0), bits, count, order)


cdef inline ordinal highest_of(Dtype dtype, const ordinal* bits, int64_t count, Order order) noexcept nogil:
    """The highest key of one or more elements from `read_bits`. Each branch has a constant recipe."""
    if is_float(dtype):
        return highest_float(bits, count, order)
    return highest_with(Keying(integer_mask(dtype, order, <ordinal>0), 0, 0), bits, count, order)


cdef inline int32_t first_with_key(
    Dtype dtype, const ordinal* bits, int32_t count, Order order, ordinal key
) noexcept nogil:
    """The position of the first element from `read_bits` that has this key, or of the last if none has."""
    cdef int32_t i, first = count - 1, last = first  # AVX2 has no minimum of wider integers.
    cdef ordinal wanted = float_bits(key, order) if is_float(dtype) else key ^ integer_mask(dtype, order, key)
    if is_float(dtype) and is_lossy(key):
        for i in range(count):
            first = min(first, i if float_key(bits[i], order) == key else last)
    else:
        for i in range(count):
            first = min(first, i if bits[i] == wanted else last)
    return first


cdef inline const ordinal* read_bits(const Tensor* source, int64_t start, int64_t count, ordinal* tile) noexcept nogil:
    """Points to at most TILE integers, or floats' bits, that are as wide as keys."""
    if not is_float(source.dtype):
        return read_as(source, start, count, tile)
    if ordinal is int32_t:
        return <const ordinal*>read_as(source, start, count, <float*>tile)
    else:
        return <const ordinal*>read_as(source, start, count, <double*>tile)


cdef inline void read_keys(
    const Tensor* source, int64_t start, int64_t count, Order order, ordinal* keys
) noexcept nogil:
    """Sets any number of keys. They are a private copy, so they stay put even if the input is being changed."""
    cdef ordinal mask = integer_mask(source.dtype, order, <ordinal>0)
    cdef bint floats = is_float(source.dtype)
    cdef const ordinal* bits
    cdef int64_t i, step
    while count > 0:
        step = min(count, <int64_t>TILE)
        bits = read_bits(source, start, step, keys)
        for i in range(step):
            keys[i] = float_key(bits[i], order) if floats else bits[i] ^ mask
        start, count, keys = start + step, count - step, keys + step


cdef inline void write_keys(
    const Tensor* target, int64_t start, int64_t count, Order order, const ordinal* keys
) noexcept nogil:
    """Stores the values of any number of keys."""
    cdef ordinal mask = integer_mask(target.dtype, order, <ordinal>0)
    cdef ordinal* bits = <ordinal*>stack_tile(TILE * sizeof(ordinal))
    cdef int64_t i, step
    while count > 0:
        step = min(count, <int64_t>TILE)
        if not is_float(target.dtype):
            for i in range(step):
                bits[i] = keys[i] ^ mask
            write_as(target, start, step, bits)
        else:
            for i in range(step):
                bits[i] = float_bits(keys[i], order)
            if ordinal is int32_t:
                write_as(target, start, step, <const float*>bits)
            else:
                write_as(target, start, step, <const double*>bits)
        start, count, keys = start + step, count - step, keys + step


cdef inline floating row_maximum(const floating* values, int64_t count) noexcept nogil:
    """NaN if any value is, and -inf if there are none."""
    cdef int32_t short_bits
    cdef int64_t long_bits
    cdef floating maximum
    if floating is float:
        short_bits = float_bits(highest_float(<const int32_t*>values, count, ASCENDING), ASCENDING)
        memcpy(&maximum, &short_bits, 4)
    else:
        long_bits = float_bits(highest_float(<const int64_t*>values, count, ASCENDING), ASCENDING)
        memcpy(&maximum, &long_bits, 8)
    return maximum
