"""Sums, products, quotients and extremes of two numbers."""

from cython cimport floating
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from abi.kernel cimport (
    COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, UINT64,
    END_OF_CHAIN, Call, Link, Lookup, Loop, Tensor,
)
from kernels.math.chains cimport FROM, INTO, MINUS, OVER, PLUS, SQUARED, TIMES, Operator, follow
from kernels.math.elementwise cimport (
    LIGHT_GRAIN, NoScalar, Operation, ScalarX, ScalarY,
    broadcasting, broadcasting_with, by_tiles, fill, form, mask_of, new_operation, number, plan_of, prepare, x_at, y_at,
)
from kernels.math.narrow cimport combine_narrow
from kernels.math.overflow cimport checked_difference, checked_product, checked_sum
from numerics.broadcast cimport Broadcast
from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from
from numerics.inlining cimport flat


cdef inline bint operate(
    Operator operator, Operator reverse, number* out, const number* x, const number* y, const form* f, int64_t count
) noexcept nogil:
    cdef char* operand = <char*>(x if form is ScalarX else y)
    cdef Link link = Link(reverse if form is ScalarX else operator, form is not NoScalar, &operand)
    cdef number a, b, flags = 0
    cdef int64_t i
    if number in floating:
        follow(out, y if form is ScalarX else x, &link, True, count)
    else:
        for i in range(count):
            a, b = x[x_at(i, f)], y[y_at(i, f)]
            if operator == PLUS:
                out[i] = checked_sum(a, b, &flags)
            else:
                out[i] = checked_difference(a, b, &flags) if operator == MINUS else checked_product(a, b, &flags)
    return flags < 0


cdef inline flat add(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate(PLUS, PLUS, out, x, y, f, count)


cdef inline flat subtract(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate(MINUS, FROM, out, x, y, f, count)


cdef inline flat multiply(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate(TIMES, TIMES, out, x, y, f, count)


cdef inline flat divide(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate(OVER, INTO, out, x, y, f, count)


cdef flat run_chain(floating* out, const floating* first, const Link* links, void* _, int64_t count) noexcept nogil:
    follow(out, first, links, False, count)
    return False


cdef inline number settle(number one, number other, bint prefers_plus) noexcept nogil:
    """Settles a comparison made both ways round. The answers differ only for two zeros, or if one is a NaN."""
    cdef uint32_t a32, b32
    cdef uint64_t a64, b64
    if number is float:
        a32, b32 = bits_of(one), bits_of(other)
        return float_from((a32 | b32) ^ (a32 ^ b32) & <uint32_t>prefers_plus << 31)
    elif number is double:
        a64, b64 = bits_of_double(one), bits_of_double(other)
        return double_from((a64 | b64) ^ (a64 ^ b64) & <uint64_t>prefers_plus << 63)
    else:
        return one


cdef inline bint minimum(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    cdef number a, b
    cdef int64_t i
    for i in range(count):
        a, b = x[x_at(i, f)], y[y_at(i, f)]
        out[i] = settle[number](a if a < b else b, b if b < a else a, False)
    return False


cdef inline bint maximum(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    cdef number a, b
    cdef int64_t i
    for i in range(count):
        a, b = x[x_at(i, f)], y[y_at(i, f)]
        out[i] = settle[number](a if a > b else b, b if b > a else a, True)
    return False


cdef bint add_complex(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    return add[floating, NoScalar](out, x, y, NULL, 2 * count)


cdef bint subtract_complex(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    return subtract[floating, NoScalar](out, x, y, NULL, 2 * count)


cdef bint multiply_complex(floating* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    """In a single loop gcc 12 would use FMA, whatever its flags say."""
    cdef floating[2 * TILE] crossed
    cdef int64_t i
    cdef floating a, b, c, d
    if count > TILE:
        return by_tiles(<Loop>multiply_complex[floating], out, x, y, count, 2 * sizeof(floating))
    for i in range(count):
        a, b, c, d = x[2 * i], x[2 * i + 1], y[2 * i], y[2 * i + 1]
        out[2 * i], out[2 * i + 1] = a * c, a * d
        crossed[2 * i], crossed[2 * i + 1] = -b * d, b * c
    for i in range(2 * count):
        out[i] += crossed[i]
    return False


cdef const char* fill_sum(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    if combine_narrow(PLUS, call, start, count, out):
        return out
    return fill(call, start, count, out)


cdef const char* fill_difference(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    if combine_narrow(MINUS, call, start, count, out):
        return out
    return fill(call, start, count, out)


cdef const char* fill_product(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    if combine_narrow(TIMES, call, start, count, out):
        return out
    return fill(call, start, count, out)


cdef const char* fill_quotient(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    if combine_narrow(OVER, call, start, count, out):
        return out
    return fill(call, start, count, out)


cdef void prepare_product(Call* call) noexcept nogil:
    """Passes on a gather's offer when each of its rows has one factor, as in weighted message passing."""
    cdef const Tensor* out = call.outputs[0]
    cdef int port = call.inputs[0].data == NULL
    cdef const Tensor* factors = call.inputs[port]
    cdef const Tensor* rows = call.inputs[1 - port]
    cdef const Broadcast* layout = &plan_of(call).layouts[port]
    prepare(call)
    call.lookup.width = 0
    if rows.is_tile or factors.is_tile or rows.data != NULL or factors.data == NULL:
        return
    cdef const Lookup* offer = &rows.producer.lookup
    if out.dtype in (FLOAT32, FLOAT64) and rows.size == out.size == factors.size * offer.width and factors.size > 1:
        if offer.scales == NULL and (offer.width == 1 or layout.repeats and layout.width == offer.width):
            call.lookup = offer[0]
            call.lookup.scales = factors.data


cdef Operation* linked_operation(int on_x, int on_y, int on_both) except NULL:
    """Takes its operators for a running value that is its first input, its second, or both."""
    cdef Operation* operation = new_operation(LIGHT_GRAIN, NULL)
    operation.chains[<int>FLOAT32], operation.chains[<int>FLOAT64] = <Loop>run_chain[float], <Loop>run_chain[double]
    operation.links[1], operation.links[2], operation.links[3] = on_x, on_y, on_both
    return operation


cdef Operation* sums = linked_operation(PLUS, PLUS, END_OF_CHAIN)
cdef Operation* differences = linked_operation(MINUS, FROM, END_OF_CHAIN)
cdef Operation* products = linked_operation(TIMES, TIMES, SQUARED)
cdef Operation* quotients = linked_operation(OVER, INTO, END_OF_CHAIN)
cdef Operation* minima = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* maxima = new_operation(LIGHT_GRAIN, NULL)


cdef inline void define_form(int dtype, number* _, const form* f) noexcept:
    sums.loops[dtype][mask_of(f)] = <Loop>add[number, form]
    differences.loops[dtype][mask_of(f)] = <Loop>subtract[number, form]
    products.loops[dtype][mask_of(f)] = <Loop>multiply[number, form]
    minima.loops[dtype][mask_of(f)] = <Loop>minimum[number, form]
    maxima.loops[dtype][mask_of(f)] = <Loop>maximum[number, form]
    if number in floating:
        quotients.loops[dtype][mask_of(f)] = <Loop>divide[number, form]


cdef void define(int dtype, number* example) noexcept:
    define_form(dtype, example, <const NoScalar*>NULL)
    if number in floating or number is int32_t or number is int64_t:  # The other dtypes do not repay the build time.
        define_form(dtype, example, <const ScalarX*>NULL)
        define_form(dtype, example, <const ScalarY*>NULL)


cdef void define_complex(int dtype, floating* _) noexcept:
    sums.loops[dtype][0] = <Loop>add_complex[floating]
    differences.loops[dtype][0] = <Loop>subtract_complex[floating]
    products.loops[dtype][0] = <Loop>multiply_complex[floating]


define(INT8, <int8_t*>NULL)
define(INT16, <int16_t*>NULL)
define(INT32, <int32_t*>NULL)
define(INT64, <int64_t*>NULL)
define(UINT8, <uint8_t*>NULL)
define(UINT16, <uint16_t*>NULL)
define(UINT32, <uint32_t*>NULL)
define(UINT64, <uint64_t*>NULL)
define(FLOAT32, <float*>NULL)
define(FLOAT64, <double*>NULL)
define_complex(COMPLEX64, <float*>NULL)
define_complex(COMPLEX128, <double*>NULL)

KERNELS = {
    "AddV2": broadcasting_with(prepare, fill_sum, sums),
    "Sub": broadcasting_with(prepare, fill_difference, differences),
    "Mul": broadcasting_with(prepare_product, fill_product, products),
    "RealDiv": broadcasting_with(prepare, fill_quotient, quotients),
    "Minimum": broadcasting(minima),
    "Maximum": broadcasting(maxima),
}
