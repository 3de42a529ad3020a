import ml_dtypes
import numpy as np
import pytest

from graphop import ops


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
