# Matrix products and factorisations, by the inner loops of NumPy's ufuncs, which call its BLAS and LAPACK.
# simd: baseline

cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t, uint16_t

from numerics.halves cimport is_half, round_to_halves, widen_halves
from numerics.small_matrices cimport SMALL_SIDE, SmallMatrix, eliminate, factor_cholesky
from numerics.strides cimport contiguous_data
from abi.kernel cimport (
    DTYPE_COUNT, FLOAT32, FLOAT64, INT32, INT64, Call, Tensor, attr, fail, integer_at, kernel, parallel_for, scratch
)

import numpy as np
from numpy.linalg import _umath_linalg

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_rwlock_t:
        pass
    int pthread_rwlock_init(pthread_rwlock_t*, void*)
    int pthread_rwlock_rdlock(pthread_rwlock_t*)
    int pthread_rwlock_wrlock(pthread_rwlock_t*)
    int pthread_rwlock_unlock(pthread_rwlock_t*)
    int pthread_atfork(void (*)() noexcept nogil, void (*)() noexcept nogil, void (*)() noexcept nogil)

cdef extern from * nogil:
    ctypedef long long int128 "__int128"
    bint sum_overflows "__builtin_add_overflow" (int128 left, int128 right, int128* total)

ctypedef void (*Inner)(char** operands, const cnp.npy_intp* sizes, const cnp.npy_intp* steps, void* data) noexcept nogil
# Reports the fault of one matrix of the output, if it has one. `places` says which of each input's went into it.
ctypedef void (*Check)(const Batch* batch, int64_t matrix, const int64_t* places) noexcept nogil

cdef enum:
    # In multiplications. BLAS gives a larger product its own threads.
    LARGEST_SERIAL = 1 << 18
    GRAIN = 1 << 18
    LOOP_OVERHEAD = 1024  # What starting on one matrix costs, in multiplications.

cdef struct UfuncLoop:
    Inner function
    void* data

# The operands are the inputs and then the output.
cdef struct Batch:
    Call* call
    UfuncLoop loop
    Check check
    bint is_regular  # No input is broadcast, so that the loop can step through the matrices by itself.
    char* operands[3]
    cnp.npy_intp sizes[4]  # Of the batch, and then as the ufunc's signature names them.
    cnp.npy_intp steps[9]  # In bytes: between the matrices of each operand, then along each one's two axes.

cdef UfuncLoop[<int>DTYPE_COUNT] MATMUL, CHOLESKY, SOLVE
# OpenBLAS stops its threads before a fork, and deadlocks if they are at work. So a fork waits for this lock.
cdef pthread_rwlock_t blas_in_use


cdef void wait_for_blas() noexcept nogil:
    pthread_rwlock_wrlock(&blas_in_use)


cdef void release_blas() noexcept nogil:
    pthread_rwlock_unlock(&blas_in_use)


cdef void reset_blas_lock() noexcept nogil:
    pthread_rwlock_init(&blas_in_use, NULL)


cdef UfuncLoop find_loop(cnp.ufunc ufunc, dtype) except *:
    code = np.dtype(dtype).char
    cdef int index = (<object>ufunc).types.index(f"{code * ufunc.nin}->{code}")
    return UfuncLoop(<Inner><void*>ufunc.functions[index], ufunc.data[index])


cdef inline int64_t matrix_size(const Tensor* x) noexcept nogil:
    return x.shape[x.rank - 2] * x.shape[x.rank - 1]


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


cdef void run_matrices(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Batch* batch = <const Batch*>context
    cdef const Call* call = batch.call
    cdef char* operands[3]
    cdef int64_t[3] places
    cdef cnp.npy_intp[4] sizes
    cdef int64_t matrix
    cdef int i
    sizes[:] = [stop - start if batch.is_regular else 1, batch.sizes[1], batch.sizes[2], batch.sizes[3]]
    while start < stop:
        for i in range(call.input_count + 1):
            places[i] = start if i == call.input_count else broadcast_matrix(call.inputs[i], call.outputs[0], start)
            operands[i] = batch.operands[i] + places[i] * batch.steps[i]
        pthread_rwlock_rdlock(&blas_in_use)
        batch.loop.function(operands, sizes, batch.steps, batch.loop.data)
        release_blas()
        for matrix in range(sizes[0] if batch.check != NULL else 0):
            batch.check(batch, start + matrix, places)
            for i in range(call.input_count):
                places[i] += 1
        start += sizes[0]


cdef bint add_operand(Batch* batch, int place, const Tensor* x, bint is_transposed) noexcept nogil:
    """16-bit floats get a float32 stand-in. False if there is no memory for it."""
    cdef int64_t item = 4 if is_half(x.dtype) else x.itemsize
    cdef cnp.npy_intp* steps = &batch.steps[batch.call.input_count + 1 + 2 * place]
    batch.steps[place] = matrix_size(x) * item
    steps[is_transposed], steps[1 - is_transposed] = x.shape[x.rank - 1] * item, item
    batch.is_regular &= x.size == batch.sizes[0] * matrix_size(x)
    if x.strides != NULL and not is_half(x.dtype) and (x.strides[0] == item or x.strides[1] == item):
        batch.operands[place], steps[is_transposed], steps[1 - is_transposed] = x.data, x.strides[0], x.strides[1]
        return True
    cdef char* data = contiguous_data(batch.call, x)
    batch.operands[place] = <char*>scratch(batch.call, max(x.size, 1), item) if is_half(x.dtype) else data
    if batch.call.fault.code == NULL and is_half(x.dtype) and place < batch.call.input_count:
        widen_halves(x.dtype, <uint16_t*>data, x.size, <float*>batch.operands[place])
    return batch.call.fault.code == NULL


cdef void run_batch(Call* call, UfuncLoop loop, Check check, const bint* transposes, bint is_product) noexcept nogil:
    """For an op whose first input is [rows, terms], once transposed, and whose output is [rows, columns]."""
    cdef const Tensor* a = call.inputs[0]
    cdef const Tensor* y = call.outputs[0]
    cdef int64_t rows = y.shape[y.rank - 2], terms = a.shape[a.rank - 1 - transposes[0]], columns = y.shape[y.rank - 1]
    cdef double work = <double>rows * terms * (columns if is_product else max(rows, columns))
    cdef Batch batch
    cdef int i
    if y.size == 0:
        return
    batch.call, batch.loop, batch.check, batch.is_regular = call, loop, check, True
    batch.sizes[:] = [y.size // matrix_size(y), rows, terms if is_product else columns, columns]
    for i in range(call.input_count):
        if not add_operand(&batch, i, call.inputs[i], transposes[i]):
            return
    if not add_operand(&batch, call.input_count, y, False):
        return
    if work > LARGEST_SERIAL and y.dtype != INT32 and y.dtype != INT64:
        run_matrices(&batch, 0, batch.sizes[0], 0)
    else:
        parallel_for(call, run_matrices, &batch, batch.sizes[0], <int64_t>(GRAIN / (work + LOOP_OVERHEAD)) + 1)
    if is_half(y.dtype):
        round_to_halves(y.dtype, <float*>batch.operands[call.input_count], y.size, <uint16_t*>y.data)


cdef double magnitude_bound(const Tensor* x) noexcept nogil:
    """At least the largest magnitude of these integers, and if they are contiguous, at most twice that, plus 1."""
    cdef int64_t i, bits = 0
    if x.strides != NULL:
        return 2.0 ** (8 * x.itemsize)
    for i in range(x.size):
        bits |= integer_at(x, i) ^ (integer_at(x, i) >> 63)
    return <double>bits + 1


cdef inline int64_t integer_of(const Batch* batch, int place, int64_t matrix, int64_t i, int64_t j) noexcept nogil:
    cdef const cnp.npy_intp* steps = &batch.steps[3 + 2 * place]
    cdef const char* item = batch.operands[place] + matrix * batch.steps[place] + i * steps[0] + j * steps[1]
    return (<const int32_t*>item)[0] if batch.call.outputs[0].dtype == INT32 else (<const int64_t*>item)[0]


cdef void check_overflow(const Batch* batch, int64_t matrix, const int64_t* places) noexcept nogil:
    """A total that fits is right even if it wrapped on the way, so this compares each with the exact one."""
    cdef int64_t row, column, k, carries
    cdef int128 total, term
    for row in range(batch.sizes[1]):
        for column in range(batch.sizes[3]):
            total = carries = 0
            for k in range(batch.sizes[2]):
                term = <int128>integer_of(batch, 0, places[0], row, k) * integer_of(batch, 1, places[1], k, column)
                if sum_overflows(total, term, &total):
                    carries += 1 if term > 0 else -1
            if carries or total != integer_of(batch, 2, matrix, row, column):
                fail(batch.call, "overflow", -1, (matrix * batch.sizes[1] + row) * batch.sizes[3] + column, 0)
                return


cdef void matmul(Call* call) noexcept nogil:
    cdef const Tensor* a = call.inputs[0]
    cdef bint[2] transposes
    cdef Check check = NULL
    cdef double bound
    transposes[0] = attr(call, "transpose_a", False) or attr(call, "adj_x", False)
    transposes[1] = attr(call, "transpose_b", False) or attr(call, "adj_y", False)
    if a.dtype == INT32 or a.dtype == INT64:
        bound = magnitude_bound(a) * magnitude_bound(call.inputs[1]) * a.shape[a.rank - 1 - transposes[0]]
        if bound > (INT32_MAX if a.dtype == INT32 else INT64_MAX // 2):  # Halved, for the bound's own rounding.
            check = check_overflow
    run_batch(call, MATMUL[<int>(FLOAT32 if is_half(a.dtype) else a.dtype)], check, transposes, True)


cdef bint is_finite(const Tensor* x, int64_t start, int64_t count, int64_t step) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if not isfinite((<float*>x.data)[start + i * step] if x.itemsize == 4 else (<double*>x.data)[start + i * step]):
            return False
    return True


cdef void check_definite(const Batch* batch, int64_t matrix, const int64_t* places) noexcept nogil:
    """Where LAPACK fails, NumPy fills the result with NaN. A NaN in the input reaches the diagonal too."""
    cdef const Tensor* y = batch.call.outputs[0]
    if not is_finite(y, matrix * matrix_size(y), batch.sizes[1], batch.sizes[1] + 1):
        fail(batch.call, "not_positive_definite", 0, matrix, y.rank - 2)


cdef inline void load(
    SmallMatrix* a, int first, int rows, int columns, const char* source, const cnp.npy_intp* steps, int itemsize
) noexcept nogil:
    cdef const char* item
    cdef int i, j
    for i in range(rows):
        for j in range(columns):
            item = source + i * steps[0] + j * steps[1]
            a.at[i][first + j] = (<const float*>item)[0] if itemsize == 4 else (<const double*>item)[0]


cdef inline void store(const SmallMatrix* a, int first, int rows, int columns, char* out, int itemsize) noexcept nogil:
    cdef int i, j
    for i in range(rows):
        for j in range(columns):
            if itemsize == 4:
                (<float*>out)[i * columns + j] = a.at[i][first + j]
            else:
                (<double*>out)[i * columns + j] = a.at[i][first + j]


cdef void small_cholesky(char** data, const cnp.npy_intp* sizes, const cnp.npy_intp* steps, void* _) noexcept nogil:
    cdef SmallMatrix a
    cdef int n = sizes[1], itemsize = steps[5]
    cdef int64_t matrix
    for matrix in range(sizes[0]):
        load(&a, 0, n, n, data[0] + matrix * steps[0], steps + 2, itemsize)
        factor_cholesky(&a, n)
        store(&a, 0, n, n, data[1] + matrix * steps[1], itemsize)


cdef void small_solve(char** data, const cnp.npy_intp* sizes, const cnp.npy_intp* steps, void* _) noexcept nogil:
    cdef SmallMatrix a
    cdef int n = sizes[1], columns = sizes[2], itemsize = steps[8]
    cdef int64_t matrix
    for matrix in range(sizes[0]):
        load(&a, 0, n, n, data[0] + matrix * steps[0], steps + 3, itemsize)
        load(&a, n, n, columns, data[1] + matrix * steps[1], steps + 5, itemsize)
        eliminate(&a, n, n + columns)
        store(&a, n, n, columns, data[2] + matrix * steps[2], itemsize)


cdef inline UfuncLoop choose_loop(const Tensor* y, Inner small, const UfuncLoop* large) noexcept nogil:
    cdef int64_t side = max(y.shape[y.rank - 2], y.shape[y.rank - 1])
    return UfuncLoop(small, NULL) if side <= SMALL_SIDE else large[<int>y.dtype]


cdef void cholesky(Call* call) noexcept nogil:
    cdef bint transposes = False
    run_batch(call, choose_loop(call.outputs[0], small_cholesky, CHOLESKY), check_definite, &transposes, False)


cdef void check_invertible(const Batch* batch, int64_t matrix, const int64_t* places) noexcept nogil:
    """A result that is not finite is the matrix's fault, unless an input was not finite either."""
    cdef const Tensor* x = batch.call.outputs[0]
    cdef int i
    if is_finite(x, matrix * matrix_size(x), matrix_size(x), 1):
        return
    for i in range(2):
        x = batch.call.inputs[i]
        if not is_finite(x, places[i] * matrix_size(x), matrix_size(x), 1):
            return
    fail(batch.call, "singular_matrix", 0, places[0], batch.call.inputs[0].rank - 2)


cdef void solve(Call* call) noexcept nogil:
    cdef bint[2] transposes = [attr(call, "adjoint", False), False]
    run_batch(call, choose_loop(call.outputs[0], small_solve, SOLVE), check_invertible, transposes, False)


cnp.import_array()
for code, dtype in [(INT32, np.int32), (INT64, np.int64), (FLOAT32, np.float32), (FLOAT64, np.float64)]:
    MATMUL[<int>code] = find_loop(np.matmul, dtype)
    if code in (FLOAT32, FLOAT64):
        CHOLESKY[<int>code] = find_loop(_umath_linalg.cholesky_lo, dtype)
        SOLVE[<int>code] = find_loop(_umath_linalg.solve, dtype)
reset_blas_lock()
pthread_atfork(wait_for_blas, release_blas, reset_blas_lock)  # Registered after OpenBLAS's, so it runs before.

KERNELS = {
    "BatchMatMulV2": kernel(matmul, (), None, NULL, ("x", "y")),
    "Cholesky": kernel(cholesky),
    "MatMul": kernel(matmul, (), None, NULL, ("a", "b")),
    "MatrixSolve": kernel(solve),
}
