# The scalars that sizes and conditions are computed in. An overflow or a division by zero gives an invalid
# number instead of stopping the run, since it may stand in a branch that is not taken.

cdef enum Kind:
    WHOLE
    REAL
    INVALID

cdef struct Number:
    int128 whole
    double real
    Kind kind

cdef int[<int>DTYPE_COUNT] ITEMSIZES
for _dtype in range(DTYPE_COUNT):
    ITEMSIZES[_dtype] = itemsize_of(_dtype)
cdef double LARGEST = 2.0 ** 126  # As in graphop.spec.symbols.


cdef inline void set_whole(Number* number, int128 whole) noexcept nogil:
    number.whole, number.kind = whole, WHOLE


cdef inline void set_real(Number* number, double real) noexcept nogil:
    number.real, number.kind = real, REAL


cdef inline double real_of(const Number* number) noexcept nogil:
    return number.real if number.kind == REAL else <double>number.whole


cdef inline bint is_true(const Number* number) noexcept nogil:
    return number.whole != 0 if number.kind == WHOLE else number.kind == REAL and number.real != 0


cdef inline bint is_short(int128 whole) noexcept nogil:
    return whole == <int64_t>whole


cdef void load_number(Number* number, Dtype dtype, const char* item) noexcept nogil:
    if dtype == INT32:
        set_whole(number, (<const int32_t*>item)[0])
    elif dtype == INT64:
        set_whole(number, (<const int64_t*>item)[0])
    elif dtype == INT8 or dtype == INT16:
        set_whole(number, (<const int8_t*>item)[0] if dtype == INT8 else (<const int16_t*>item)[0])
    elif dtype == BOOL or dtype == UINT8:
        set_whole(number, (<const uint8_t*>item)[0])
    elif dtype == UINT16 or dtype == UINT32:
        set_whole(number, (<const uint16_t*>item)[0] if dtype == UINT16 else (<const uint32_t*>item)[0])
    elif dtype == UINT64:
        set_whole(number, (<const uint64_t*>item)[0])
    elif dtype == FLOAT16:
        set_real(number, widen_float16((<const uint16_t*>item)[0]))
    elif dtype == BFLOAT16:
        set_real(number, widen_bfloat16((<const uint16_t*>item)[0]))
    elif dtype == FLOAT32 or dtype == FLOAT64:
        set_real(number, (<const float*>item)[0] if dtype == FLOAT32 else (<const double*>item)[0])
    else:
        number.kind = INVALID


cdef bint store_number(const Number* number, Dtype dtype, char* item) noexcept nogil:
    """Whether it fits: an integer must stay as it is, and a finite float must stay finite."""
    cdef Number stored
    cdef float single
    if number.kind == INVALID or dtype >= COMPLEX64 or (dtype < FLOAT16 and number.kind == REAL):
        return False
    if dtype == INT64 or dtype == UINT64:
        (<uint64_t*>item)[0] = <uint64_t>number.whole
    elif dtype == INT32 or dtype == UINT32:
        (<uint32_t*>item)[0] = <uint32_t>number.whole
    elif dtype == INT16 or dtype == UINT16:
        (<uint16_t*>item)[0] = <uint16_t>number.whole
    elif dtype < FLOAT16:
        (<uint8_t*>item)[0] = <uint8_t>number.whole
    elif dtype == FLOAT64:
        (<double*>item)[0] = real_of(number)
    elif dtype == FLOAT32:
        (<float*>item)[0] = <float>number.real if number.kind == REAL else <float>number.whole
    else:
        single = round_to_odd(real_of(number))
        (<uint16_t*>item)[0] = round_to_float16(single) if dtype == FLOAT16 else round_to_bfloat16(single)
    load_number(&stored, dtype, item)
    if stored.kind == WHOLE:
        return stored.whole == number.whole
    return isfinite(stored.real) or not isfinite(real_of(number))


cdef enum Operation:
    ADD
    SUBTRACT
    MULTIPLY
    DIVIDE
    FLOOR_DIVIDE
    MODULO
    LESS
    LESS_EQUAL
    EQUAL
    CEILING
    TO_FLOAT32

OPERATIONS = ["+", "-", "*", "/", "//", "%", "<", "<=", "==", "ceil", "float32"]


cdef inline double largest_result(Operation operation, double left, double right) noexcept nogil:
    return (left + 1) * (right + 1) if operation == MULTIPLY else left + right


cdef inline void compute_wholes(Operation operation, Number* result, int128 left, int128 right) noexcept nogil:
    cdef int128 quotient
    if operation == LESS or operation == LESS_EQUAL or operation == EQUAL:
        set_whole(result, (left < right and operation != EQUAL) or (left == right and operation != LESS))
    elif operation == CEILING:
        set_whole(result, left)
    elif not (is_short(left) and is_short(right)) and largest_result(operation, fabs(left), fabs(right)) >= LARGEST:
        result.kind = INVALID
    elif operation == ADD or operation == SUBTRACT:
        set_whole(result, left + right if operation == ADD else left - right)
    elif operation == MULTIPLY:
        set_whole(result, left * right)
    elif right == 0:
        result.kind = INVALID
    else:
        quotient = left // right
        quotient -= quotient * right != left and (left < 0) != (right < 0)
        set_whole(result, quotient if operation == FLOOR_DIVIDE else left - quotient * right)


cdef void compute_reals(Operation operation, Number* result, double left, double right) noexcept nogil:
    if operation == LESS or operation == LESS_EQUAL or operation == EQUAL:
        set_whole(result, (left < right and operation != EQUAL) or (left == right and operation != LESS))
    elif operation == CEILING and fabs(left) < LARGEST:
        set_whole(result, <int128>ceil(left))
    elif operation == TO_FLOAT32:
        set_real(result, <float>left)
    elif operation == ADD or operation == SUBTRACT:
        set_real(result, left + right if operation == ADD else left - right)
    elif operation == MULTIPLY:
        set_real(result, left * right)
    elif operation == DIVIDE:
        set_real(result, left / right)
    elif operation == CEILING or right == 0:
        result.kind = INVALID
    else:
        set_real(result, floor(left / right) if operation == FLOOR_DIVIDE else left - floor(left / right) * right)


cdef inline void compute(Operation operation, Number* result, const Number* left, const Number* right) noexcept nogil:
    if left.kind == WHOLE and right.kind == WHOLE and operation != DIVIDE and operation != TO_FLOAT32:
        compute_wholes(operation, result, left.whole, right.whole)
    elif left.kind == INVALID or right.kind == INVALID:
        result.kind = INVALID
    else:
        compute_reals(operation, result, real_of(left), real_of(right))


cdef int set_number(Number* number, object value) except -1:
    if isinstance(value, float):
        set_real(number, value)
    elif abs(value) < LARGEST:
        set_whole(number, (<int128><int64_t>(value >> 64) << 32 << 32) + <uint64_t>(value & 0xFFFFFFFFFFFFFFFF))
    else:
        number.kind = INVALID
    return 0
