# Factorisations of matrices so small that LAPACK's locks and buffers would cost more than the arithmetic.

from libc.math cimport NAN, fabs, sqrt

cdef enum:
    SMALL_SIDE = 16

# A matrix, and beside it the right-hand sides.
cdef struct SmallMatrix:
    double at[SMALL_SIDE][2 * SMALL_SIDE]


cdef inline void factor_cholesky(SmallMatrix* a, int n) noexcept nogil:
    """In place, from the lower triangle. A matrix that is not positive definite gets a NaN on its diagonal."""
    cdef int i, j, k
    cdef double total
    for j in range(n):
        for i in range(j, n):
            total = a.at[i][j]
            for k in range(j):
                total -= a.at[i][k] * a.at[j][k]
            a.at[j][i] = 0
            a.at[i][j] = total / a.at[j][j] if i > j else sqrt(total) if total > 0 else NAN


cdef inline void eliminate(SmallMatrix* a, int n, int width) noexcept nogil:
    """Gaussian elimination with partial pivoting, which leaves the solutions in columns [n, width)."""
    cdef int i, j, k, pivot
    cdef double factor
    for j in range(n):
        pivot = j
        for i in range(j + 1, n):
            pivot = i if fabs(a.at[i][j]) > fabs(a.at[pivot][j]) else pivot
        for k in range(j, width if pivot != j else 0):
            a.at[j][k], a.at[pivot][k] = a.at[pivot][k], a.at[j][k]
        for i in range(j + 1, n):
            factor = a.at[i][j] / a.at[j][j]
            for k in range(j + 1, width):
                a.at[i][k] -= factor * a.at[j][k]
    for j in range(n - 1, -1, -1):
        for k in range(n, width):
            a.at[j][k] /= a.at[j][j]
            for i in range(j):
                a.at[i][k] -= a.at[i][j] * a.at[j][k]
