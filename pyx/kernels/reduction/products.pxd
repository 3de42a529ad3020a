# A reducer that multiplies. It keeps the exponents apart, so that no partial product overflows or underflows.

from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport VECTOR_BYTES
from numerics.exponential cimport power_of_two64
from numerics.reducers cimport Reducer, Slabs, new_reducer
from numerics.vectors cimport (
    Vector, even_lanes, load_half_vector, load_vector, odd_lanes, store_vector, vector_add, vector_and, vector_maximum,
    vector_multiply, vector_repeat, vector_shift_right, vector_subtract, widen_floats, zip_high, zip_low
)

cdef enum:
    UNNORMALISED = 16  # The mantissas that can be multiplied in a row, even those of subnormals.

# Stands for mantissa * 2**exponent.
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


cdef inline Products times(Products products, Vector factors) noexcept nogil:
    """Scales each factor to near 1 by a power of two, which is exact and leaves 0, inf and NaN as they are."""
    cdef int64_t unit = <int64_t>1 << 52
    cdef Vector powers = vector_and(factors, vector_repeat(2047 * unit))
    cdef Vector scales = vector_subtract(vector_repeat(2046 * unit), powers, unit)
    scales = vector_maximum(scales, vector_repeat(unit), <int32_t>0)
    powers = vector_subtract(vector_repeat(<int64_t>1023), vector_shift_right(scales, 52, <uint64_t>0), unit)
    products.mantissas = vector_multiply(products.mantissas, vector_multiply(factors, scales, <double>0), <double>0)
    products.exponents = vector_add(products.exponents, powers, unit)
    return products


cdef inline Products load_products(const Product* source, int64_t count) noexcept nogil:
    cdef Products products
    cdef Vector low = load_vector(source, 16 * count), high = low
    if 16 * count > VECTOR_BYTES:
        high = load_vector(<const char*>source + VECTOR_BYTES, 16 * count - VECTOR_BYTES)
    products.mantissas, products.exponents = even_lanes(low, high, <int64_t>0), odd_lanes(low, high, <int64_t>0)
    return products


cdef inline void multiply_strip(const factor_t* factors, Slabs slabs, int64_t count, Product* totals) noexcept nogil:
    cdef Products loaded, held
    cdef Vector high
    cdef int64_t row
    held.mantissas, held.exponents = vector_repeat(<double>1), vector_repeat(<int64_t>0)
    if not slabs.restart:
        held = load_products(totals, count)
    for row in range(slabs.rows):
        if row % UNNORMALISED == 0:
            loaded.mantissas, held.mantissas = held.mantissas, vector_repeat(<double>1)
            held = times(held, loaded.mantissas)
        if factor_t is float:
            held = times(held, widen_floats(load_half_vector(factors + row * slabs.row_step, 4 * count)))
        elif factor_t is double:
            held = times(held, load_vector(factors + row * slabs.row_step, 8 * count))
        else:
            loaded = load_products(factors + row * slabs.row_step, count)
            held.exponents = vector_add(held.exponents, loaded.exponents, <int64_t>0)
            held = times(held, loaded.mantissas)
    store_vector(totals, 16 * count, zip_low(held.mantissas, held.exponents))
    if 16 * count > VECTOR_BYTES:
        high = zip_high(held.mantissas, held.exponents)
        store_vector(<char*>totals + VECTOR_BYTES, 16 * count - VECTOR_BYTES, high)


cdef inline void multiply_slabs(const factor_t* factors, Slabs slabs, Product* totals) noexcept nogil:
    cdef int64_t _, strip, lanes = VECTOR_BYTES // 8, whole = slabs.width & -lanes
    for _ in range(slabs.count):
        for strip in range(whole // lanes):
            multiply_strip(factors + strip * lanes, slabs, lanes, totals + strip * lanes)
        if whole < slabs.width:
            multiply_strip(factors + whole, slabs, slabs.width & (lanes - 1), totals + whole)
        factors, totals = factors + slabs.step, totals + slabs.total_step


cdef inline void multiply(const Reducer* reducer, const void* terms, const Slabs* slabs, void* totals) noexcept nogil:
    if reducer.term_size == 4:
        multiply_slabs(<const float*>terms, slabs[0], <Product*>totals)
    elif reducer.term_size == 8:
        multiply_slabs(<const double*>terms, slabs[0], <Product*>totals)
    else:
        multiply_slabs(<const Product*>terms, slabs[0], <Product*>totals)


cdef inline Reducer float_product(int term_size) noexcept nogil:
    return new_reducer(multiply, True, term_size, sizeof(Product), True, 0)


cdef inline double value_of(Product product) noexcept nogil:
    """Rounds at most once. The mantissa lies from 2**-840 to 2**40, so that two steps reach every float64."""
    cdef int64_t exponent = max(min(product.exponent, 2046), -2044), last = max(min(exponent, 1023), -1022)
    return product.mantissa * power_of_two64(<uint64_t>(exponent - last)) * power_of_two64(<uint64_t>last)
