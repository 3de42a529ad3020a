# Tiles of any real dtype as one of the four types that reductions work in, and back.
#
# Compilers do not inline a function that calls `stack_tile`, so a module has one copy of each of these long ones.

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.stack cimport stack_tile
from numerics.halves cimport bits_of, float_from, is_half, round_to_halves, widen_halves
from abi.kernel cimport (
    BOOL, FLOAT16, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, UINT64, Dtype, Tensor, read
)

# Room for TILE elements of a wide type. Vectors that straddle cache lines would take twice as long to store.
cdef extern from *:
    """
    typedef struct { _Alignas(64) int64_t elements[1024]; } Tile;
    """
    ctypedef struct Tile:
        pass

ctypedef fused wide:
    int32_t
    int64_t
    float
    double

ctypedef fused stored:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef inline bint is_float(Dtype dtype) noexcept nogil:
    return FLOAT16 <= dtype <= FLOAT64


cdef inline bint is_signed(Dtype dtype) noexcept nogil:
    return INT8 <= dtype <= INT64


cdef inline bint needs_64_bits(Dtype dtype) noexcept nogil:
    """Whether neither int32 nor float32 holds the dtype."""
    return dtype == INT64 or dtype == UINT32 or dtype == UINT64 or dtype == FLOAT64


cdef inline void widen(const stored* values, int64_t count, wide* tile) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        tile[i] = <wide>values[i]


cdef inline void narrow(const wide* tile, int64_t count, stored* values) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        values[i] = <stored>tile[i]


cdef inline void widen_any(Dtype dtype, const void* values, int64_t count, wide* tile) noexcept nogil:
    cdef float* floats = <float*>stack_tile(4 * TILE)
    cdef int64_t i
    if wide is float:
        widen_halves(dtype, <const uint16_t*>values, count, tile)
    elif dtype == BOOL:
        for i in range(count):
            tile[i] = (<const uint8_t*>values)[i] != 0  # NumPy takes any other byte for true.
    elif dtype == UINT8:
        widen(<const uint8_t*>values, count, tile)
    elif dtype == INT8:
        widen(<const int8_t*>values, count, tile)
    elif dtype == INT16:
        widen(<const int16_t*>values, count, tile)
    elif wide is int32_t or dtype == UINT16:
        widen(<const uint16_t*>values, count, tile)
    elif dtype == INT32:
        widen(<const int32_t*>values, count, tile)
    elif wide is int64_t or dtype == UINT32:
        widen(<const uint32_t*>values, count, tile)
    elif dtype == INT64:
        widen(<const int64_t*>values, count, tile)
    elif dtype == UINT64:
        widen(<const uint64_t*>values, count, tile)
    elif dtype == FLOAT32:
        widen(<const float*>values, count, tile)
    else:
        widen_halves(dtype, <const uint16_t*>values, count, floats)
        widen(floats, count, tile)


cdef inline const wide* read_as(const Tensor* source, int64_t start, int64_t count, wide* tile) noexcept nogil:
    """Points to at most TILE elements. `wide` holds the dtype, except that uint64 passes for int64."""
    cdef int64_t[TILE] values
    cdef bint same_kind = is_float(source.dtype)
    if wide is int32_t or wide is int64_t:
        same_kind = not same_kind
    if same_kind and source.itemsize == sizeof(wide):
        return <const wide*>read(source, start, count, <char*>tile)
    widen_any(source.dtype, read(source, start, count, <char*>values), count, tile)
    return tile


cdef inline const wide* read_many(const Tensor* source, int64_t start, int64_t count, wide* buffer) noexcept nogil:
    """As `read_as`, for any number of elements."""
    cdef const wide* tile
    cdef int64_t step, done = 0
    while done < count:
        step = min(count - done, <int64_t>TILE)
        tile = read_as(source, start + done, step, buffer + done)
        if tile != buffer + done:
            if source.data != NULL or step == count:
                return tile
            memcpy(buffer + done, tile, step * sizeof(wide))
        done += step
    return buffer


cdef inline float round_to_odd(double value) noexcept nogil:
    """The float32 that rounds to the same 16-bit float as `value` does: its last bit says that it is inexact."""
    cdef float nearest = <float>value
    cdef double error = nearest - value
    cdef uint32_t truncated = bits_of(nearest) - (error * value > 0)
    return float_from(truncated | (error * error > 0))


cdef inline void write_as(const Tensor* target, int64_t start, int64_t count, const wide* tile) noexcept nogil:
    """Stores floats rounded once, or integers truncated. At most TILE doubles may go to a 16-bit dtype."""
    cdef void* out = target.data + start * target.itemsize
    cdef float* floats = <float*>stack_tile(4 * TILE)
    cdef int64_t i
    if wide is float:
        if is_half(target.dtype):
            round_to_halves(target.dtype, tile, count, <uint16_t*>out)
        else:
            narrow(tile, count, <float*>out)
    elif wide is double:
        if is_half(target.dtype):
            for i in range(count):
                floats[i] = round_to_odd(tile[i])
            round_to_halves(target.dtype, floats, count, <uint16_t*>out)
        elif target.dtype == FLOAT32:
            narrow(tile, count, <float*>out)
        else:
            narrow(tile, count, <double*>out)
    elif target.itemsize == 1:
        narrow(tile, count, <int8_t*>out)
    elif target.itemsize == 2:
        narrow(tile, count, <int16_t*>out)
    elif target.itemsize == 4:
        narrow(tile, count, <int32_t*>out)
    else:
        narrow(tile, count, <int64_t*>out)
