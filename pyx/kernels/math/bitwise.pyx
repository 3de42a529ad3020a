"""Ops on the bits of integers, and Bitcast."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, Call, Loop, producer
from kernels.math.elementwise cimport (
    LIGHT_GRAIN, NoScalar, Operation, ScalarY,
    broadcasting, form, integer, mask_of, new_operation, signed_integer, unary, x_at, y_at,
)


cdef inline bint and_bits(
    signed_integer* out, const signed_integer* x, const signed_integer* y, const form* f, int64_t count
) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[x_at(i, f)] & y[y_at(i, f)]
    return False


cdef inline bint or_bits(
    signed_integer* out, const signed_integer* x, const signed_integer* y, const form* f, int64_t count
) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[x_at(i, f)] | y[y_at(i, f)]
    return False


cdef inline bint xor_bits(
    signed_integer* out, const signed_integer* x, const signed_integer* y, const form* f, int64_t count
) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[x_at(i, f)] ^ y[y_at(i, f)]
    return False


cdef bint invert(signed_integer* out, const signed_integer* x, void* _y, void* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = ~x[i]
    return False


cdef inline bint shift_left(
    integer* out, const integer* x, const integer* y, const form* f, int64_t count
) noexcept nogil:
    cdef integer places, flags = 0, last = 8 * sizeof(integer) - 1
    cdef int64_t i
    for i in range(count):
        places = y[y_at(i, f)]
        flags |= places
        if sizeof(integer) == 8:  # C shifts only unsigned numbers with wrapping.
            out[i] = (<uint64_t>x[x_at(i, f)] << (places & last)) & -<integer>(places <= last)
        else:
            out[i] = (<uint32_t>x[x_at(i, f)] << (places & last)) & -<integer>(places <= last)
    return flags < 0


cdef inline bint shift_right(
    integer* out, const integer* x, const integer* y, const form* f, int64_t count
) noexcept nogil:
    cdef integer places, flags = 0, last = 8 * sizeof(integer) - 1
    cdef int64_t i
    for i in range(count):
        places = y[y_at(i, f)]
        flags |= places
        if integer in signed_integer:  # The sign fills the places that are left.
            out[i] = x[x_at(i, f)] >> (min(places, last) & last)
        else:
            out[i] = (x[x_at(i, f)] >> (places & last)) & -<integer>(places <= last)
    return flags < 0


cdef const char* copy_bytes(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int size = call.outputs[0].itemsize
    return <char*>memcpy(out, call.inputs[0].data + start * size, count * size)


cdef Operation* conjunctions = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* disjunctions = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* parities = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* inversions = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* left_shifts = new_operation(LIGHT_GRAIN, "negative_shift")
cdef Operation* right_shifts = new_operation(LIGHT_GRAIN, "negative_shift")


cdef inline void define_logic(int dtype, signed_integer* _, const form* f) noexcept:
    conjunctions.loops[dtype][mask_of(f)] = <Loop>and_bits[signed_integer, form]
    disjunctions.loops[dtype][mask_of(f)] = <Loop>or_bits[signed_integer, form]
    parities.loops[dtype][mask_of(f)] = <Loop>xor_bits[signed_integer, form]
    inversions.loops[dtype][0] = <Loop>invert[signed_integer]


cdef inline void define_shifts(int dtype, integer* _, const form* f) noexcept:
    left_shifts.loops[dtype][mask_of(f)] = <Loop>shift_left[integer, form]
    right_shifts.loops[dtype][mask_of(f)] = <Loop>shift_right[integer, form]


cdef inline void define(int dtype, integer* example, signed_integer* same_size) noexcept:
    define_logic(dtype, same_size, <const NoScalar*>NULL)
    define_shifts(dtype, example, <const NoScalar*>NULL)
    if signed_integer is int32_t or signed_integer is int64_t:  # The other dtypes do not repay the build time.
        define_logic(dtype, same_size, <const ScalarY*>NULL)
        define_shifts(dtype, example, <const ScalarY*>NULL)


define(INT8, <int8_t*>NULL, <int8_t*>NULL)
define(INT16, <int16_t*>NULL, <int16_t*>NULL)
define(INT32, <int32_t*>NULL, <int32_t*>NULL)
define(INT64, <int64_t*>NULL, <int64_t*>NULL)
define(UINT8, <uint8_t*>NULL, <int8_t*>NULL)
define(UINT16, <uint16_t*>NULL, <int16_t*>NULL)
define(UINT32, <uint32_t*>NULL, <int32_t*>NULL)
define(UINT64, <uint64_t*>NULL, <int64_t*>NULL)

KERNELS = {
    "BitwiseAnd": broadcasting(conjunctions),
    "BitwiseOr": broadcasting(disjunctions),
    "BitwiseXor": broadcasting(parities),
    "Invert": unary(inversions),
    "LeftShift": broadcasting(left_shifts),
    "RightShift": broadcasting(right_shifts),
    "Bitcast": producer(NULL, copy_bytes, ("input",)),
}
