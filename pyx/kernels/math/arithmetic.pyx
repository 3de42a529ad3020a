"""Sums, products, quotients and extremes of two numbers."""

from cython cimport floating
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport (
    COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, TILE, UINT8, UINT16, UINT32, UINT64,
    VECTOR_BYTES, Call, Lookup, Loop, Tensor,
)
from kernels.math.elementwise cimport (
    LIGHT_GRAIN, SHORT_VECTOR_BYTES, NoScalar, Operation, ScalarX, ScalarY,
    broadcasting, broadcasting_with, by_tiles, fill, form, mask_of, new_operation, number, plan_of, prepare, x_at, y_at,
)
from kernels.math.narrow cimport MINUS, OVER, PLUS, TIMES, Operator, combine_narrow
from kernels.math.overflow cimport checked_difference, checked_product, checked_sum
from numerics.broadcast cimport Broadcast
from numerics.exponential cimport bits_of_double, double_from
from numerics.halves cimport bits_of, float_from


cdef inline number operate(Operator operator, number x, number y, number* flags) noexcept nogil:
    if operator == PLUS:
        return checked_sum(x, y, flags)
    if operator == MINUS:
        return checked_difference(x, y, flags)
    return checked_product(x, y, flags) if operator == TIMES else x / y


cdef inline int64_t operate_in_chunks(
    Operator operator, number* out, const number* x, const number* y, const form* f, int64_t done, int64_t count,
    int size, int chunks,
) noexcept nogil:
    """Takes `chunks` of `size` bytes at a time, both constants, for as long as it can. Gives the elements done."""
    cdef number[16] results
    cdef number flags, first_x = x[0], first_y = y[0]
    cdef int _, i, lanes = size // sizeof(number)
    while count - done >= chunks * lanes:
        for _ in range(chunks):
            for i in range(lanes):
                results[i] = operate(
                    operator, first_x if form is ScalarX else x[done + i], first_y if form is ScalarY else y[done + i],
                    &flags,
                )
            memcpy(out + done, results, size)
            done += lanes
    return done


cdef inline bint operate_on_all(
    Operator operator, number* out, const number* x, const number* y, const form* f, int64_t count
) noexcept nogil:
    """For floats, the compiler's own loop is not unrolled, and takes longer to start than a few elements take."""
    cdef number flags = 0
    cdef int64_t i, done = 0
    if number in floating:
        if count * <int>sizeof(number) >= VECTOR_BYTES:
            done = operate_in_chunks(operator, out, x, y, f, done, count, VECTOR_BYTES, 4)
            done = operate_in_chunks(operator, out, x, y, f, done, count, VECTOR_BYTES, 1)
        if done < count:
            done = operate_in_chunks(operator, out, x, y, f, done, count, SHORT_VECTOR_BYTES, 1)
        for i in range(SHORT_VECTOR_BYTES // <int>sizeof(number) - 1):
            if done + i == count:
                break
            out[done + i] = operate(operator, x[x_at(done + i, f)], y[y_at(done + i, f)], &flags)
    else:
        for i in range(count):
            out[i] = operate(operator, x[x_at(i, f)], y[y_at(i, f)], &flags)
    return flags < 0


cdef inline bint add(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate_on_all(PLUS, out, x, y, f, count)


cdef inline bint subtract(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate_on_all(MINUS, out, x, y, f, count)


cdef inline bint multiply(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate_on_all(TIMES, out, x, y, f, count)


cdef inline bint divide(number* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return operate_on_all(OVER, out, x, y, f, count)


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


cdef Operation* sums = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* differences = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* products = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* quotients = new_operation(LIGHT_GRAIN, NULL)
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
