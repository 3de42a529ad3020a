# A reducer that multiplies. It keeps the exponents apart, so that no partial product overflows or underflows.

from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport VECTOR_BYTES
from numerics.exponential cimport power_of_two64
from numerics.reducers cimport LANES, Reducer, Slabs, new_reducer
from numerics.vectors cimport (
    Vector, even_lanes, load_doubles, load_vector, odd_lanes, store_vector, vector_add, vector_and, vector_maximum,
    vector_multiply, vector_repeat, vector_shift_right, vector_subtract, zip_high, zip_low
)

cdef enum:
    # How many can be multiplied in a row, even subnormals, within the normal range of a float64.
    FLOAT32_RUN = 6
    MANTISSA_RUN = 16

# Stands for mantissa * 2**exponent. The mantissa is near 1, or else 0, inf or NaN.
cdef struct Product:
    double mantissa
    int64_t exponent

cdef struct Products:
    Vector mantissas
    Vector exponents

ctypedef fused factor_t:
    float
    double
    Product


cdef inline Products normalised(Vector values, Vector exponents) noexcept nogil:
    """Scales each value to near 1 by a power of two, which is exact and leaves 0, inf and NaN as they are."""
    cdef int64_t unit = <int64_t>1 << 52
    cdef Vector powers = vector_and(values, vector_repeat(2047 * unit))
    cdef Vector scales = vector_subtract(vector_repeat(2046 * unit), powers, unit)
    cdef Products products
    scales = vector_maximum(scales, vector_repeat(unit), <int32_t>0)
    products.mantissas = vector_multiply(values, scales, <double>0)
    exponents = vector_add(exponents, vector_repeat(<int64_t>1023), unit)
    products.exponents = vector_subtract(exponents, vector_shift_right(scales, 52, <uint64_t>0), unit)
    return products


cdef inline Products load_products(const Product* source, int64_t count) noexcept nogil:
    cdef Products products
    cdef Vector low = load_vector(source, 16 * count), high = low
    if 16 * count > VECTOR_BYTES:
        high = load_vector(<const char*>source + VECTOR_BYTES, 16 * count - VECTOR_BYTES)
    products.mantissas, products.exponents = even_lanes(low, high, <int64_t>0), odd_lanes(low, high, <int64_t>0)
    return products


cdef inline void store_products(Product* target, int64_t count, Products products) noexcept nogil:
    store_vector(target, 16 * count, zip_low(products.mantissas, products.exponents))
    if 16 * count > VECTOR_BYTES:
        store_vector(
            <char*>target + VECTOR_BYTES, 16 * count - VECTOR_BYTES, zip_high(products.mantissas, products.exponents)
        )


cdef inline Products times(Products held, const factor_t* factors, int64_t count) noexcept nogil:
    cdef Products other
    if factor_t is float:
        other.mantissas, other.exponents = load_doubles(factors, count), held.exponents
    elif factor_t is double:
        other = normalised(load_vector(factors, 8 * count), held.exponents)
    else:
        other = load_products(factors, count)
        other.exponents = vector_add(other.exponents, held.exponents, <int64_t>0)
    other.mantissas = vector_multiply(held.mantissas, other.mantissas, <double>0)
    return other


cdef inline void multiply_strips(
    const factor_t* factors, Slabs slabs, int strips, int64_t count, Product* totals
) noexcept nogil:
    """For one or two strips of `count` columns, at most a vector of them."""
    cdef int64_t i, row, first = 0, run = FLOAT32_RUN if factor_t is float else MANTISSA_RUN
    cdef Products[2] held
    for i in range(strips):
        held[i].mantissas, held[i].exponents = vector_repeat(<double>1), vector_repeat(<int64_t>0)
        if not slabs.restart:
            held[i] = load_products(totals + i * count, count)
    while first < slabs.rows:
        for row in range(first, min(first + run, slabs.rows)):
            for i in range(strips):
                held[i] = times(held[i], factors + row * slabs.row_step + i * count, count)
        for i in range(strips):
            held[i] = normalised(held[i].mantissas, held[i].exponents)
        first += run
    for i in range(strips):
        store_products(totals + i * count, count, held[i])


cdef inline void multiply_slabs(const factor_t* factors, Slabs slabs, Product* totals) noexcept nogil:
    cdef int64_t _, column, lanes = VECTOR_BYTES // 8
    for _ in range(slabs.count):
        column = 0
        while column + 2 * lanes <= slabs.width:
            multiply_strips(factors + column, slabs, 2, lanes, totals + column)
            column += 2 * lanes
        while column < slabs.width:
            multiply_strips(factors + column, slabs, 1, min(slabs.width - column, lanes), totals + column)
            column += lanes
        factors, totals = factors + slabs.step, totals + slabs.total_step


cdef inline void multiply_lanes(const Product* lanes, int64_t count, Product* totals) noexcept nogil:
    """Of [count, LANES], which leaves no columns for a vector."""
    cdef Product total
    cdef int64_t row, i
    for row in range(count):
        total = lanes[row * LANES]
        for i in range(1, LANES):
            total.mantissa *= lanes[row * LANES + i].mantissa
            total.exponent += lanes[row * LANES + i].exponent
        store_products(totals + row, 1, normalised(vector_repeat(total.mantissa), vector_repeat(total.exponent)))


cdef inline void multiply(const Reducer* reducer, const void* terms, const Slabs* slabs, void* totals) noexcept nogil:
    if reducer.term_size == 4:
        multiply_slabs(<const float*>terms, slabs[0], <Product*>totals)
    elif reducer.term_size == 8:
        multiply_slabs(<const double*>terms, slabs[0], <Product*>totals)
    elif slabs.restart and slabs.width == 1 and slabs.rows == slabs.step == LANES:
        multiply_lanes(<const Product*>terms, slabs.count, <Product*>totals)
    else:
        multiply_slabs(<const Product*>terms, slabs[0], <Product*>totals)


cdef inline Reducer float_product(int term_size) noexcept nogil:
    cdef Reducer reducer = new_reducer(multiply, True, term_size, sizeof(Product), True, 0)
    reducer.sequential = 64  # Lanes of products cost more to combine than those of sums.
    return reducer


cdef inline double value_of(Product product) noexcept nogil:
    """Rounds at most once. Two steps reach every float64."""
    cdef int64_t exponent = max(min(product.exponent, 2046), -2044), last = max(min(exponent, 1023), -1022)
    return product.mantissa * power_of_two64(<uint64_t>(exponent - last)) * power_of_two64(<uint64_t>last)
