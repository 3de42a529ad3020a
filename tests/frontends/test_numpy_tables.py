"""Every entry of the tracer's tables, against NumPy."""

import math

import numpy as np
import pytest
import scipy.special
from both_ways import assert_same

import graphop
from graphop.frontends.numpy import arrays, statistics
from graphop.frontends.numpy.functions import FUNCTIONS
from graphop.frontends.numpy.ufuncs import FORMULAS, OPS

_rng = np.random.default_rng(0)
ARGUMENTS = {
    "x": _rng.normal(size=7),
    "m": _rng.normal(size=(3, 4)),
    "f": _rng.normal(size=(3, 4)).astype(np.float32),
    "c": _rng.normal(size=(2, 3, 4)),
    "s": np.array([[4, 1, 0], [1, 3, 1], [0, 1, 5]]),
    "i": np.array([2, 0, 1, 2, 2, 0, 1], np.int32),
    "b": _rng.random((3, 4)) < 0.5,
    "odd": np.array([np.nan, 1, -np.inf, 0, np.inf, np.nan, 1]),
    "none": np.zeros(0, np.int64),
    "n": 3,
    "t": 0.25,
}
CASES = """
np.meshgrid(x, i); np.meshgrid(x, np.arange(n), i, indexing="ij"); np.r_[0, f[0], t]; np.r_[n, 1]; np.diff(m, prepend=0)
np.diff(i, append=[1, 2]); np.triu(m); np.tril(b, -1); np.triu(x); np.fill_diagonal(y := m + 1, t) or y
np.einsum("ij->ji", m); np.einsum("ij,kj", m, f); np.einsum("kij,ij->k", c, m); np.einsum("i,i", i, i)
np.linalg.norm(x, 1); np.nanmean(odd[:2]); np.linalg.norm(m, np.inf, 0); np.maximum.accumulate(x)
np.minimum.accumulate(c, axis=-1); np.maximum.accumulate(none); np.digitize(x, [-1, 0, 1]); np.digitize(i, [2, 1], True)
np.isin(odd, [1, np.nan]); np.isin(i, none); np.clip(b, 0, i[0]); np.cov(m[:1]); np.array(x, copy=True); 1 << n
np.convolve(np.arange(n), [1, 2]); [1, 2] * n; np.int64(n) * [1]; x[0] + [1, 2]; np.log([1, 2, 3])[i]; np.exp([x[0], t])
np.mean([x, i], 0); np.max([t, 1]); np.ravel([[x[0]]]); np.array([n, 2.5], int); np.cumsum([t, x[0]]); int(str(n))
np.isin(b, [True]); np.ravel(x[::2]); np.histogram(x, 3, density=True); np.bincount(none.astype(np.uint8))
min(x[0], t * x[1], x[2]); max(0.0, float(x[0])); math.sqrt(t) * f; math.floor(x[0]); math.exp(x[0]) + math.pi
math.isnan(odd[0]); math.log(n, 2); [0, 1, 2][math.ceil(t)]; np.full((n, 2), t); np.full(n, 7); np.full((2, 7), x)
np.full(3, 2.7, int); np.full_like(i, t); np.zeros(n); np.zeros((2, n), bool); np.ones(m.shape, np.int8)
np.empty(n).shape; np.empty_like(f).shape; np.zeros_like(f); np.ones_like(i, float); np.asarray(i, float)
np.asanyarray(t); np.ascontiguousarray(m.T); np.array([t, n]); np.copy(x); np.array([[t, 1], [2, x[0]]])
np.array([1, 2]) + n; np.arange(n); np.arange(n, 1); np.arange(9, n, -2); np.arange(0, 1, t)
np.arange(i[0], dtype=float); np.arange(len(x)); np.linspace(0, t, n); np.linspace(x[0], 2, 5, False)
np.linspace(t, 1, 1); np.linspace(f[0, 0], 1, 4); np.eye(n); np.identity(n, dtype=int); np.shape(m); np.ndim(m)
np.size(m); np.size(m, 1); m.size; x.astype(np.result_type(f, t)); np.isscalar(t); np.reshape(m, (2, -1))
m.reshape(n, 2, 2); np.ravel(m.T); m.flatten(); np.transpose(c, (1, 2, 0)); c.T; c.transpose(1, 0, 2)
np.moveaxis(c, 0, -1); np.swapaxes(c, 0, 2); np.expand_dims(m, (0, -1)); np.squeeze(m[:1]); np.squeeze(m[:, None], 1)
np.atleast_1d(t); np.atleast_2d(x); np.broadcast_to(x, (n, 7)); np.broadcast_arrays(x, m[:, :1]); np.concatenate([x, i])
np.concatenate([m, f], 1); np.concatenate([m, x], None); np.concatenate([[0], i]); np.stack([m, b], -1); np.append(i, t)
np.vstack([x, i]); np.hstack([x, t]); np.hstack([m, m]); np.column_stack([x, i]); np.split(m, 2, 1); np.split(x, [2, n])
np.flip(m); np.flip(m, 1); np.roll(m, n); np.roll(m, -1, 0); np.roll(m, (1, 2), (0, 1)); np.tile(x, n)
np.tile(x, (2, 1)); np.repeat(x, n); np.repeat(x, i); np.repeat(m, 2, 1); np.repeat(t, n); np.pad(m, 1)
np.pad(i, (1, n)); np.where(b, f, t); np.where(b, 1, 0); np.where(b, 1.0, n); np.where(i); np.argwhere(b); np.nonzero(b)
np.flatnonzero(b); np.select([x < 0, x > 1], [i, t], 5); np.take(m, i); np.take(m, [-1, 0], 1)
np.take_along_axis(m, np.argsort(m, 0), 0); np.clip(f, 0, t); np.clip(i, None, 1); np.clip(t, x, 1); np.round(x * 10)
np.around(f, 2); np.round(i * 17, -1); np.nan_to_num(odd); np.isclose(odd, 1); np.allclose(m, f); np.diff(m, 2)
np.diff(b, axis=0); np.dot(m, m.T); np.dot(x, i); np.dot(t, f); m @ m[0]; s @ s; c @ m.T; b @ b.T; np.outer(x, i)
np.inner(m, f); np.diagonal(m); np.trace(s); np.diag(x); np.diag(s); np.linalg.cholesky(s); np.linalg.solve(s, m)
np.linalg.solve(s, x[:3]); np.linalg.inv(s); np.linalg.norm(f); np.linalg.norm(m, axis=1, keepdims=True); np.sum(i)
np.sum(b, 0); np.sum(c, (0, -1), keepdims=True); np.sum(f, dtype=float); np.sum(none); np.sum(t); np.prod(i + 1)
np.max(m, 1); np.amax(b); np.min(odd); np.amin(b, 0); np.any(m > 1, 0); np.all(i); np.var(i, ddof=1); np.std(f, 0)
np.argmax(m); np.argmax(b, 1); np.argmax(odd); np.argmin(m, 0, keepdims=True); np.argmin(odd); np.cumsum(b)
np.cumsum(f, 1); np.cumprod(i + 1); np.mean(b); np.mean(f, -1); np.median(i); np.median(m, 1); np.median(odd)
np.ptp(m, 0); np.count_nonzero(i); np.nansum(odd[:2]); np.average(m); np.average(x, weights=i)
np.average(m, 0, x[:3] ** 2); np.quantile(f, t); np.quantile(m, [0.1, 0.9], 1); np.percentile(i, [5, 95])
np.percentile(f, 30); np.cov(m); np.cov(x); np.cov(x, i); np.corrcoef(x, i); np.sort(odd); np.sort(b, 0)
np.sort(m, None); np.argsort(i, kind="stable"); np.argsort(b, stable=True); np.searchsorted(np.sort(x), m)
np.searchsorted(np.sort(i), 1, "right"); np.searchsorted(np.sort(odd), odd); np.interp(m, np.sort(x), i); np.unique(odd)
np.unique(i, return_counts=True); np.unique(none); np.bincount(i); np.bincount(i, x, 5); np.bincount(none)
np.bincount(none, minlength=n); np.bincount(b[0]); np.histogram(x); np.histogram(x, n, (-1, 1))
np.histogram(i, [0, 0.5, 2]); np.histogram(f, 4); np.histogram(x, 3, weights=i); np.histogram(none); np.add.reduce(m)
np.multiply.reduce(m, 1); np.maximum.reduce(m); np.minimum.reduce(m, None); np.logical_and.reduce(b)
np.logical_or.reduce(b); np.logaddexp.reduce(m); np.add.accumulate(m); np.multiply.accumulate(x)
np.subtract.outer(x, m); m.all(); m.any(); m.argmax(1); m.argmin(); m.argsort(); m.clip(0, 1); m.cumprod(); m.cumsum(0)
m.diagonal(); m.dot(m[0]); m.max(); m.mean(0); m.min(axis=1); b.nonzero(); m.prod(); m.ravel(); x.repeat(2); m.round(1)
np.sort(x).searchsorted(t); m[None].squeeze(); m.std(); m.sum(); m.swapaxes(0, 1); m.take(1); m.trace(); m.var()
x[0].item(); x.astype(int); m[-1]; m[n - 4, 1:]; m[:, i]; m[i, i]; m[b]; c[..., ::-2]; c[:, b]; x[[0, -1]]; x[n:]
x[:-n]; x[i[0]]; m[i[:, None], [0, 1]]; x[np.array([-1, 0])]; x[len(x) // 2]; list(m); -i // 2; -i % 2; i / 2; i**2
2**i; 2.0**-i; f**t; f * n; i * t; divmod(x, t); n / 2; n // 2; n**-1; n**2; -n % 2; t**n; n + True; (n > 1) + (t > 0)
~(n > 1); abs(-n); round(t * 10); round(t, 1); b + b; b * 2; ~b; b ^ b[0]; i << n; i >> 1; i & 1; i | n; +i; b < b[0]
np.float32(t) * x[0]; np.int32(n) + i; np.pi * f; np.sqrt(2) * f; f / len(f); i * x.shape[0]; x.shape[0] / 2; np.exp(n)
np.maximum(n, t); max(n, 2); int(t * 8); i == 2**40; i < n; x[:, np.newaxis]; float(x[0]) * f; int(x.sum()); bool(x[0])
isinstance(t, float); isinstance(x, np.ndarray); isinstance(n, int | float); isinstance(x[0], np.floating)
type(n) is int; type(1) is int; f.dtype == float; f.dtype == np.float32; x[x > 0].max(); 1 // (t - 0.15)
"""
CASES = [case.strip() for line in CASES.strip().splitlines() for case in line.split(";")]


def function_of(expression):
    names = [name for name in compile(expression, "", "eval").co_names if name in ARGUMENTS]
    return eval(f"lambda {', '.join(names)}: {expression}", {"np": np, "math": math}), [
        ARGUMENTS[name] for name in names
    ]


@pytest.mark.parametrize("expression", CASES)
def test_an_expression_gives_numpys_result(expression):
    function, arguments = function_of(expression)
    assert_same(function, *arguments)


def test_the_expressions_cover_the_tables():
    names = [f"{each.__name__}(" for each in FUNCTIONS] + [f".{each}(" for each in arrays._METHODS]
    names += [f"{each}.reduce(" for each in statistics.REDUCTIONS] + [
        f"{each}.accumulate(" for each in statistics.SCANS
    ]
    assert [name for name in names if name not in " ".join(CASES)] == []


EDGES = [0.0, -0.0, 1e-20, 0.3, -0.5, 0.501, 1, -1, 2.5, -7, 30, 1e30, -1e30, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("name", [*OPS, *FORMULAS])
def test_a_ufunc_gives_numpys_values_and_dtypes(name):
    ufunc = getattr(np, name, None) or getattr(scipy.special, name)
    traced, count = graphop.function(lambda *given: ufunc(*given)), 0
    for values in (
        np.array(EDGES),
        np.array(EDGES, np.float32),
        np.array([1, 2, 3, 7], np.int32),
        np.array([True, True]),
    ):
        given = [values] if ufunc.nin == 1 else [values[:, None], values[None]]
        try:
            with np.errstate(all="ignore"):
                ufunc(*given)
        except TypeError:
            continue
        if name != "reciprocal" or values.dtype.kind == "f":
            assert_same(traced, *given)
        count += 1
    assert count
