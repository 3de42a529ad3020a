# Reads a sampler's parameters a tile at a time: broadcast to the result, widened, and checked.
#
# What is checked is a copy, so that another thread cannot then change it to a value that is never accepted.

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport ALL_AXES, FLOAT32, TILE, Call, Tensor, fail, integer_at, materialize, read
from kernels.distributions.variates cimport padded
from numerics.broadcast cimport CHUNK_BYTES, Broadcast, plan_broadcast, read_broadcast, source_position

cdef extern from *:
    const double SMALLEST "__DBL_DENORM_MIN__"  # As a lower bound, it means "above 0".
    const double LARGEST "__DBL_MAX__"  # As an upper bound, it means "finite".

# The values that a parameter may have, with both ends.
cdef struct Domain:
    double low, high


cdef inline bint plan_parameters(Call* call, Broadcast* layouts, int count) noexcept nogil:
    """For the first `count` inputs. Single numbers take no scratch. If it fails, the kernel just returns."""
    cdef Tensor* source
    cdef int port
    for port in range(count):
        source = call.inputs[port]
        if source.size == call.outputs[0].size:
            continue
        if source.size == 1:
            if not (source.is_tile or materialize(call, source)):
                return False
        elif not plan_broadcast(call, &layouts[port], source, call.outputs[0]):
            return False
    return True


cdef inline const char* read_parameter(
    Call* call, Broadcast* layouts, int port, int64_t start, int64_t count, char* tile
) noexcept nogil:
    cdef const Tensor* source = call.inputs[port]
    if source.size == call.outputs[0].size:
        return read(source, start, count, tile)
    if source.size == 1:
        return source.data
    return read_broadcast(&layouts[port], source, call.outputs[0], start, count, tile)


cdef inline bint blame(Call* call, int port, int64_t position) noexcept nogil:
    """Reports the element of a parameter that lies at this position of the result, and returns False."""
    fail(call, "bad_parameter", port, source_position(call.inputs[port], call.outputs[0], position), ALL_AXES)
    return False


cdef inline int64_t first_outside(const floating* values, int64_t count, floating low, floating high) noexcept nogil:
    """The place of the first value that is NaN or outside [low, high], or else `count`."""
    cdef int64_t i, inside = 0
    for i in range(count):
        inside += (low <= values[i]) & (values[i] <= high)
    if inside < count:
        for i in range(count):
            if not low <= values[i] <= high:
                return i
    return count


cdef inline void widen(const Tensor* source, const char* data, int64_t count, double* out) noexcept nogil:
    cdef int64_t i
    if source.dtype == FLOAT32:
        for i in range(count):
            out[i] = (<const float*>data)[i]
    else:
        for i in range(count):
            out[i] = (<const double*>data)[i]


cdef inline void repeat_first(double* values, int64_t start, int64_t stop) noexcept nogil:
    cdef double first = values[0]
    cdef int64_t i
    for i in range(start, stop):
        values[i] = first


cdef inline bint check_unused_reals(Call* call, int port, Domain domain) noexcept nogil:
    """Checks a parameter of an empty result, and returns False."""
    cdef const Tensor* source = call.inputs[port]
    cdef double[TILE] tile, values
    cdef int64_t count, place, start = 0
    while start < source.size and not source.is_tile:
        count = min(source.size - start, <int64_t>TILE)
        widen(source, read(source, start, count, <char*>tile), count, values)
        place = first_outside[double](values, count, domain.low, domain.high)
        if place < count:
            fail(call, "bad_parameter", port, start + place, ALL_AXES)
            break
        start += count
    return False


cdef inline bint check_unused_counts(Call* call, int port) noexcept nogil:
    """The same for integers that must not be negative."""
    cdef int64_t position
    for position in range(0 if call.inputs[port].is_tile else call.inputs[port].size):
        if integer_at(call.inputs[port], position) < 0:
            fail(call, "bad_parameter", port, position, ALL_AXES)
            break
    return False


cdef inline bint read_reals(
    Call* call, Broadcast* layouts, int port, int64_t start, int64_t count, Domain domain, double* out
) noexcept nogil:
    """Whether there are any, and all are in the domain. `out` is padded with the first of them."""
    if call.outputs[0].size == 0:
        return check_unused_reals(call, port, domain)
    cdef double tile[TILE + CHUNK_BYTES]
    cdef int64_t distinct = 1 if call.inputs[port].size == 1 else count
    widen(call.inputs[port], read_parameter(call, layouts, port, start, count, <char*>tile), distinct, out)
    cdef int64_t place = first_outside[double](out, distinct, domain.low, domain.high)
    repeat_first(out, 0 if distinct == 1 else count, padded(count))
    return place == distinct or blame(call, port, start + place)


cdef inline bint read_counts(
    Call* call, Broadcast* layouts, int port, int64_t start, int64_t count, int64_t* out
) noexcept nogil:
    """As `read_reals`, for integers that must not be negative."""
    if call.outputs[0].size == 0:
        return check_unused_counts(call, port)
    cdef int64_t tile[TILE + CHUNK_BYTES]
    cdef const char* data = read_parameter(call, layouts, port, start, count, <char*>tile)
    cdef int64_t i, signs = 0, distinct = 1 if call.inputs[port].size == 1 else count
    cdef bint is_wide = call.inputs[port].itemsize == 8
    for i in range(distinct):
        out[i] = (<const int64_t*>data)[i] if is_wide else (<const int32_t*>data)[i]
        signs |= out[i]
    for i in range(distinct, padded(count)):
        out[i] = out[0]
    for i in range(distinct if signs < 0 else 0):
        if out[i] < 0:
            return blame(call, port, start + i)
    return True


cdef inline void write_reals(const Tensor* output, const double* draws, int64_t count, char* out) noexcept nogil:
    """Draws are made in float64, so that a float32 one is rounded once and has the same tails."""
    cdef int64_t i
    if output.dtype == FLOAT32:
        for i in range(count):
            (<float*>out)[i] = <float>draws[i]
    else:
        for i in range(count):
            (<double*>out)[i] = draws[i]


cdef inline Tensor leading_axes(const Tensor* tensor, int dropped) noexcept nogil:
    """The shape of a batch of vectors or matrices: the tensor's, without its last axes."""
    cdef Tensor batch = tensor[0]
    cdef int axis
    batch.rank, batch.size = tensor.rank - dropped, 1
    for axis in range(batch.rank):
        batch.size *= tensor.shape[axis]
    return batch


cdef inline int64_t row_position(const Tensor* source, const Tensor* target, int64_t row) noexcept nogil:
    """`source_position`, without its divisions in the usual cases."""
    return 0 if source.size == 1 else row if source.size == target.size else source_position(source, target, row)
