# Matrix products, by the inner loop of np.matmul, which calls NumPy's BLAS.
# simd: baseline

cimport numpy as cnp
from libc.stdint cimport int64_t, uint16_t

from numerics.halves cimport is_half, round_to_halves, widen_halves
from abi.kernel cimport COMPLEX128, FLOAT32, FLOAT64, INT32, INT64, Call, Tensor, attr, kernel, parallel_for, scratch

import numpy as np

ctypedef void (*Loop)(char** operands, const cnp.npy_intp* sizes, const cnp.npy_intp* steps, void* data) noexcept nogil

cdef enum:
    # In multiplications. BLAS gives a larger product its own threads.
    LARGEST_SERIAL = 1 << 18
    GRAIN = 1 << 18
    LOOP_OVERHEAD = 1024  # What starting one product costs, in multiplications.

cdef struct Borrowed:
    Loop loop
    void* data

cdef struct Product:
    const Call* call
    Borrowed borrowed
    bint is_regular  # Neither batch is broadcast, so that the loop can step through them by itself.
    char* operands[3]
    int64_t rows, terms, columns
    cnp.npy_intp steps[9]  # In bytes: between the matrices of each operand, then along each one's two axes.

cdef Borrowed LOOPS[COMPLEX128 + 1]


cdef Borrowed borrow(dtype) except *:
    cdef cnp.ufunc matmul = np.matmul
    cdef int index = np.matmul.types.index("{0}{0}->{0}".format(np.dtype(dtype).char))
    return Borrowed(<Loop><void*>matmul.functions[index], matmul.data[index])


cdef int64_t broadcast_matrix(const Tensor* x, const Tensor* y, int64_t matrix) noexcept nogil:
    """Which of x's matrices goes into this one of y's."""
    cdef int64_t found = 0, step = 1, size
    cdef int back
    for back in range(3, x.rank + 1):
        size = y.shape[y.rank - back]
        if x.shape[x.rank - back] == size:
            found += matrix % size * step
            step *= size
        matrix //= size
    return found


cdef void multiply(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Product* product = <const Product*>context
    cdef const Tensor* y = product.call.outputs[0]
    cdef char* operands[3]
    cdef cnp.npy_intp[4] sizes
    cdef int i
    sizes[:] = [stop - start if product.is_regular else 1, product.rows, product.terms, product.columns]
    while start < stop:
        for i in range(2):
            operands[i] = product.operands[i] + broadcast_matrix(product.call.inputs[i], y, start) * product.steps[i]
        operands[2] = product.operands[2] + start * product.steps[2]
        product.borrowed.loop(operands, sizes, product.steps, product.borrowed.data)
        start += sizes[0]


cdef bint add_operand(Call* call, Product* product, int place, const Tensor* x, bint is_transposed) noexcept nogil:
    """16-bit floats get a float32 stand-in. False if there is no memory for it."""
    cdef int64_t item = 4 if is_half(x.dtype) else x.itemsize, row = x.shape[x.rank - 1] * item
    product.steps[place] = x.shape[x.rank - 2] * row
    product.steps[3 + 2 * place + is_transposed], product.steps[4 + 2 * place - is_transposed] = row, item
    product.operands[place] = x.data
    if is_half(x.dtype):
        product.operands[place] = <char*>scratch(call, max(x.size, 1), item)
        return product.operands[place] != NULL
    return True


cdef void matmul(Call* call) noexcept nogil:
    cdef const Tensor* a = call.inputs[0]
    cdef const Tensor* b = call.inputs[1]
    cdef const Tensor* y = call.outputs[0]
    cdef bint flips_a = attr(call, "transpose_a", False) or attr(call, "adj_x", False)
    cdef bint flips_b = attr(call, "transpose_b", False) or attr(call, "adj_y", False)
    cdef int64_t rows = y.shape[y.rank - 2], terms = a.shape[a.rank - 1 - flips_a], columns = y.shape[y.rank - 1]
    cdef double work = <double>rows * terms * columns
    cdef Product product
    if y.size == 0 or not (
        add_operand(call, &product, 0, a, flips_a)
        and add_operand(call, &product, 1, b, flips_b)
        and add_operand(call, &product, 2, y, False)
    ):
        return
    product.call, product.borrowed = call, LOOPS[<int>(FLOAT32 if is_half(y.dtype) else y.dtype)]
    product.rows, product.terms, product.columns = rows, terms, columns
    cdef int64_t matrices = y.size // (rows * columns)
    product.is_regular = a.size == matrices * rows * terms and b.size == matrices * terms * columns
    if is_half(y.dtype):
        widen_halves(y.dtype, <uint16_t*>a.data, a.size, <float*>product.operands[0])
        widen_halves(y.dtype, <uint16_t*>b.data, b.size, <float*>product.operands[1])
    if work > LARGEST_SERIAL:
        multiply(&product, 0, matrices, 0)
    else:
        parallel_for(call, multiply, &product, matrices, GRAIN // (<int64_t>work + LOOP_OVERHEAD) + 1)
    if is_half(y.dtype):
        round_to_halves(y.dtype, <float*>product.operands[2], y.size, <uint16_t*>y.data)


cnp.import_array()
LOOPS[<int>INT32], LOOPS[<int>INT64] = borrow(np.int32), borrow(np.int64)
LOOPS[<int>FLOAT32], LOOPS[<int>FLOAT64] = borrow(np.float32), borrow(np.float64)

KERNELS = {"BatchMatMulV2": kernel(matmul), "MatMul": kernel(matmul)}
