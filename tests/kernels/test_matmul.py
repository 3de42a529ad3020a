import ml_dtypes
import numpy as np
import pytest

from graphop import InputError, ops


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_products_are_summed_in_float32(dtype):
    ones = np.ones((1, 3072), dtype)
    assert ops.MatMul(transpose_b=True)(ones, ones).astype(np.float32).tolist() == [[3072]]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_a_large_product_is_accurate(dtype, tolerance):
    a, b = np.random.default_rng(0).standard_normal((2, 150, 150)).astype(dtype)
    np.testing.assert_allclose(ops.MatMul()(a, b), a.astype(np.longdouble) @ b, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int64])
def test_a_product_of_no_terms_is_zero(dtype):
    found = ops.BatchMatMulV2()(np.ones((2, 3, 0), dtype), np.ones((0, 4), dtype))
    np.testing.assert_array_equal(found, np.zeros((2, 3, 4), dtype), strict=True)


def test_a_matrix_times_its_own_transpose():
    a = np.arange(12.0).reshape(3, 4)
    np.testing.assert_array_equal(ops.MatMul(transpose_b=True)(a, a), np.einsum("ik,jk", a, a))


@pytest.mark.parametrize("batches", [[(900,), (900,)], [(30, 1), (1, 30)], [(900,), ()]])
def test_many_small_products(batches):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(9, size=(*batch, 3, 3)).astype(np.float32) for batch in batches)
    np.testing.assert_array_equal(ops.BatchMatMulV2()(a, b), a @ b)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_an_integer_product_is_exact_or_an_error(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    fitting = [([high, high, -high], [1, 1, 1]), ([low], [1]), ([high] * 4 + [-high] * 4 + [3], [high] * 8 + [2])]
    for a, b in fitting:
        found = ops.MatMul(transpose_b=True)(np.array([a], dtype), np.array([b], dtype))
        assert found.item() == sum(x * y for x, y in zip(a, b, strict=True))
    for a, b in [([high, 1], [1, 1]), ([low], [-1]), ([low] * 4, [low] * 4)]:
        x = np.zeros((2, 3, len(a)), dtype)
        x[1, 1] = a
        with pytest.raises(InputError, match=r"element 4 of the product.*\[overflow\]"):
            ops.BatchMatMulV2()(x, np.array(b, dtype)[:, None])


@pytest.mark.parametrize("bad", [[[1, 2], [2, 1]], [[0, 0], [0, 1]], [[1, 0], [np.nan, 1]], [[np.inf, 0], [0, 1]]])
@pytest.mark.parametrize("n", [2, 17])
def test_cholesky_names_the_first_matrix_that_has_no_factor(bad, n):
    matrices = np.tile(np.eye(n), (900, 3, 1, 1))
    matrices[700, 1, :2, :2] = matrices[800, 0, :2, :2] = bad
    with pytest.raises(InputError, match=r"input\[700, 1\] is not positive definite"):
        ops.Cholesky()(matrices)


@pytest.mark.parametrize("shape", [(200, 3, 3), (90, 90)])
def test_a_cholesky_factor_multiplies_back(shape):
    a = np.random.default_rng(0).standard_normal(shape)
    factor = ops.Cholesky()(np.tril(a @ a.mT))
    np.testing.assert_array_equal(factor, np.tril(factor))
    np.testing.assert_allclose(factor @ factor.mT, a @ a.mT, atol=1e-11)


@pytest.mark.parametrize("n", [4, 17])
def test_solving_broadcasts_and_names_a_singular_matrix(n):
    rng = np.random.default_rng(0)
    matrices, rhs = rng.standard_normal((3, n, n)), rng.standard_normal((5, 1, n, 2))
    np.testing.assert_allclose(matrices @ ops.MatrixSolve()(matrices, rhs), np.repeat(rhs, 3, 1))
    matrices[2, 1] = 0
    with pytest.raises(InputError, match=r"matrix\[2\] is singular"):
        ops.MatrixSolve()(matrices, rhs)


def test_a_nan_to_solve_for_stays_in_its_column():
    np.testing.assert_array_equal(ops.MatrixSolve()([[2.0]], [[np.nan, 4.0]]), [[np.nan, 2]])
