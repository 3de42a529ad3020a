"""The math functions against mpmath, from the least float to the greatest."""

import mpmath
import numpy as np
import pytest
from oracles.math import ULPS
from oracles.operands import quietly

import graphop
from graphop import ops


def ndtri(p):
    """One step of Newton's method doubles the digits of the float64 result, or shows it to be wrong."""
    start = mpmath.mpf(float(ops.Ndtri()(np.float64(p))))
    return start - (mpmath.ncdf(start) - p) / mpmath.npdf(start)


# Op: the exact function, its domain, and the points around which it changes formula or is close to zero.
FUNCTIONS = {
    "Sin": (mpmath.sin, (-np.inf, np.inf), [2**20, 6381956970095103 * 2.0**798, *np.pi * 3.0 ** np.arange(20)]),
    "Cos": (mpmath.cos, (-np.inf, np.inf), [2**20, 6381956970095103 * 2.0**797, *np.pi / 2 * 3.0 ** np.arange(20)]),
    "Tan": (
        mpmath.tan,
        (-np.inf, np.inf),
        [2**20, 6381956970095103 * 2.0**797, *np.pi / 4 * np.arange(1, 2**20, 30001)],
    ),
    "Log1p": (mpmath.log1p, (-1, np.inf), [-1, 2**-24, 2**-53, 2**53]),
    "Expm1": (mpmath.expm1, (-1000, 1000), [1e-18, -40, 0.3466, 88.7228, 709.7827]),
    "Erf": (mpmath.erf, (-1000, 1000), [1, 4, 5.9]),
    "Erfc": (mpmath.erfc, (-1000, 1000), [9.2, 10.05, 26.5, 27.2]),
    "Ndtri": (ndtri, (0, 1), [0.5, 1, 0.5 - 0.1875**0.5, 0.5 + 0.1875**0.5]),
    "Lgamma": (lambda x: mpmath.loggamma(x).real, (-1e15, np.inf), [0.5, 1, 2, 6, -1e-20, -2.4570247382208, -3, -17]),
    "Rsqrt": (lambda x: 1 / mpmath.sqrt(x), (0, np.inf), [1]),
}


@quietly
def samples(rng, dtype, landmarks=()):
    any_bits = np.frombuffer(rng.bytes(150 * np.dtype(dtype).itemsize), dtype)
    moderate = rng.uniform(-1, 1, 300) * np.repeat([1, 7, 30], 100)
    nearby = np.outer(landmarks, 1 + np.finfo(dtype).eps * np.array([-1e5, -3, -1, 0, 1, 3, 1e5]))
    x = np.concatenate([any_bits, moderate, nearby.ravel()]).astype(dtype)
    return x[np.isfinite(x)]


@quietly
def assert_within_ulps(op, inputs, function, slack=lambda *_: 0):
    assert f"within {ULPS[op]} ulp" in graphop.Library().specs[op].doc
    with mpmath.workprec(120):
        for found, *point in zip(getattr(ops, op)()(*inputs), *(x.tolist() for x in inputs), strict=True):
            exact = function(*map(mpmath.mpf, point))
            rounded = found.dtype.type(float(exact))
            allowed = max(ULPS[op] * float(np.spacing(abs(rounded))), slack(*point))
            assert found == rounded or abs(float(found) - exact) <= allowed, point


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_keep_the_tolerance_in_their_spec(op, dtype):
    function, (low, high), landmarks = FUNCTIONS[op]
    x = samples(np.random.default_rng(0), dtype, landmarks)
    x = x[(low < x) & (x < high)]
    if op == "Lgamma":
        assert_within_ulps(op, [x[(x > 0) | (x != np.rint(x))]], function, lambda x: 2e-14 * (x < 0))
    else:
        assert_within_ulps(op, [x], function)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_atan2_keeps_the_tolerance_in_its_spec(dtype):
    rng = np.random.default_rng(0)
    x = samples(rng, dtype, [0.7 * np.finfo(dtype).max, 1e3 * np.finfo(dtype).smallest_subnormal])
    assert_within_ulps("Atan2", [rng.permutation(x), x], mpmath.atan2)
    assert_within_ulps("Atan2", [x * rng.uniform(-1, 1, x.size).astype(dtype), x], mpmath.atan2)


@pytest.mark.parametrize(("op", "odd_one"), [("Cos", 1e30), ("Tan", -1e30), ("Lgamma", -2.5), ("Exp", 700), ("Log", 0)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_rare_argument_leaves_its_neighbours_bits_alone(op, odd_one, dtype):
    x, call = np.random.default_rng(0).uniform(0, 20, 500).astype(dtype), getattr(ops, op)()
    assert call(np.append(x, dtype(odd_one)))[:-1].tobytes() == call(x).tobytes()
