"""Ops that make, combine and apply masks. As in NumPy, any byte but 0 is true."""

from cython cimport floating
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from abi.kernel cimport (
    BOOL, COMPLEX64, COMPLEX128, DTYPE_COUNT, FLOAT32, FLOAT64,
    INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, Dtype, Loop, itemsize_of,
)
from kernels.math.elementwise cimport (
    LIGHT_GRAIN, NoScalar, Operation, ScalarX, ScalarY,
    broadcasting, form, mask_of, new_operation, number, unary, x_at, y_at,
)
from numerics.items cimport Item1, Item2, Item4, Item8, Item16, item_t

cdef enum:
    LONG_MASK = 32  # The compiler's own loops do fewer elements than this one by one.
    FEW = 4  # So these are written and read together instead, or the reader would stall.

cdef enum Relation:
    LESS
    AT_MOST
    EQUAL
    UNEQUAL


cdef inline bint holds(Relation relation, number x, number y) noexcept nogil:
    return x < y if relation == LESS else x <= y if relation == AT_MOST else x == y if relation == EQUAL else x != y


cdef inline bint compare(
    Relation relation, char* out, const number* x, const number* y, const form* f, int64_t count
) noexcept nogil:
    cdef char[FEW] results
    cdef int64_t i, done = 0
    while number in floating and done + FEW <= count < LONG_MASK:
        for i in range(FEW):
            results[i] = holds(relation, x[x_at(done + i, f)], y[y_at(done + i, f)])
        memcpy(out + done, results, FEW)
        done += FEW
    for i in range(done, count):
        out[i] = holds(relation, x[x_at(i, f)], y[y_at(i, f)])
    return False


cdef inline bint is_less(char* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return compare(LESS, out, x, y, f, count)


cdef inline bint is_at_most(char* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return compare(AT_MOST, out, x, y, f, count)


cdef inline bint is_equal(char* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return compare(EQUAL, out, x, y, f, count)


cdef inline bint differs(char* out, const number* x, const number* y, const form* f, int64_t count) noexcept nogil:
    return compare(UNEQUAL, out, x, y, f, count)


cdef bint is_equal_complex(char* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = (x[2 * i] == y[2 * i]) & (x[2 * i + 1] == y[2 * i + 1])
    return False


cdef bint differs_complex(char* out, const floating* x, const floating* y, void* _, int64_t count) noexcept nogil:
    is_equal_complex(out, x, y, NULL, count)
    return negate(out, out, NULL, NULL, count)


cdef bint both(char* out, const char* x, const char* y, const char* _, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = (x[i] != 0) & (y[i] != 0)
    return False


cdef bint either(char* out, const char* x, const char* y, const char* _, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = (x[i] | y[i]) != 0
    return False


cdef bint both_or_neither(char* out, const char* x, const char* y, const char* _, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = (x[i] == 0) == (y[i] == 0)
    return False


cdef bint just_one(char* out, const char* x, const char* y, const char* _, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = (x[i] == 0) != (y[i] == 0)
    return False


cdef bint negate(char* out, const char* x, const char* _y, const char* _z, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        out[i] = x[i] == 0
    return False


cdef inline void blend_few(
    item_t* out, const char* mask, const item_t* t, int t_step, const item_t* e, int e_step, int count
) noexcept nogil:
    """For a constant `count`. A conditional might branch, and masks are often random."""
    cdef item_t[FEW] results
    cdef int i
    if item_t is not Item16:
        for i in range(count):
            results[i] = e[i * e_step] ^ (t[i * t_step] ^ e[i * e_step]) & -<item_t>(mask[i] != 0)
        memcpy(out, results, count * sizeof(item_t))


cdef inline void blend(
    item_t* out, const char* mask, const item_t* t, int t_step, const item_t* e, int e_step, int64_t count
) noexcept nogil:
    cdef item_t when_true, when_false
    cdef int64_t _, i, in_vectors = count if item_t is Item16 else count & -LONG_MASK
    for i in range(in_vectors):
        when_true, when_false = t[i * t_step], e[i * e_step]
        out[i] = when_true if mask[i] else when_false
    if item_t is not Item16:
        i = in_vectors
        while count - i >= FEW:
            blend_few(out + i, mask + i, t + i * t_step, t_step, e + i * e_step, e_step, FEW)
            i += FEW
        for _ in range(FEW - 1):
            if i < count:
                blend_few(out + i, mask + i, t + i * t_step, t_step, e + i * e_step, e_step, 1)
                i += 1


cdef inline bint choose(item_t* out, const form* mask, const item_t* t, const item_t* e, int64_t count) noexcept nogil:
    """The form is that of `t` and `e`."""
    blend(out, <const char*>mask, t, x_at(1, mask), e, y_at(1, mask), count)
    return False


cdef inline bint choose_scalar(item_t* out, char* mask, const item_t* t, const item_t* e, int64_t count) noexcept nogil:
    blend(out, mask, t, 0, e, 0, count)
    return False


cdef Operation* less = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* at_most = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* equal = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* unequal = new_operation(LIGHT_GRAIN, NULL)
cdef Operation* selection = new_operation(LIGHT_GRAIN, NULL)


cdef inline void define_form(int dtype, number* _, const form* f) noexcept:
    less.loops[dtype][mask_of(f)] = <Loop>is_less[number, form]
    at_most.loops[dtype][mask_of(f)] = <Loop>is_at_most[number, form]
    if form is not ScalarX:  # People write `x == 0`.
        equal.loops[dtype][mask_of(f)] = <Loop>is_equal[number, form]
        unequal.loops[dtype][mask_of(f)] = <Loop>differs[number, form]


cdef void define(int dtype, number* example) noexcept:
    define_form(dtype, example, <const NoScalar*>NULL)
    if number in floating or number is int32_t or number is int64_t:  # The other dtypes do not repay the build time.
        define_form(dtype, example, <const ScalarX*>NULL)
        define_form(dtype, example, <const ScalarY*>NULL)


cdef void define_complex(int dtype, floating* _) noexcept:
    equal.loops[dtype][0] = <Loop>is_equal_complex[floating]
    unequal.loops[dtype][0] = <Loop>differs_complex[floating]


cdef void define_selection(item_t* _) noexcept:
    cdef int dtype
    for dtype in range(<int>DTYPE_COUNT):
        if itemsize_of(<Dtype>dtype) == sizeof(item_t):
            selection.loops[dtype][0b000] = <Loop>choose[item_t, NoScalar]
            if item_t is Item4 or item_t is Item8:
                selection.loops[dtype][0b010] = <Loop>choose[item_t, ScalarX]
                selection.loops[dtype][0b100] = <Loop>choose[item_t, ScalarY]
                selection.loops[dtype][0b110] = <Loop>choose_scalar[item_t]


cdef Operation* on_bools(Loop loop) except NULL:
    cdef Operation* operation = new_operation(LIGHT_GRAIN, NULL)
    operation.loops[<int>BOOL][0] = loop
    return operation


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
equal.loops[<int>BOOL][0], unequal.loops[<int>BOOL][0] = both_or_neither, just_one
define_selection(<Item1*>NULL)
define_selection(<Item2*>NULL)
define_selection(<Item4*>NULL)
define_selection(<Item8*>NULL)
define_selection(<Item16*>NULL)

KERNELS = {
    "Less": broadcasting(less),
    "LessEqual": broadcasting(at_most),
    "Equal": broadcasting(equal),
    "NotEqual": broadcasting(unequal),
    "LogicalAnd": broadcasting(on_bools(both)),
    "LogicalOr": broadcasting(on_bools(either)),
    "LogicalNot": unary(on_bools(negate)),
    "SelectV2": broadcasting(selection),
}
