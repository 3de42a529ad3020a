"""A stand-in for NumPy's Generator. Each method has NumPy's arguments and results, and is one call of an op."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from graphop.api.draws import Attrs, Draws
from graphop.base.dtypes import KINDS

_NUMBERS = (float, int)
Size = int | Sequence[int] | None


def _dtype_attr(dtype: DTypeLike) -> Attrs:
    return (("dtype", np.dtype(dtype).name),)


def _as_array(given: Any) -> Any:
    """Leaves alone what NumPy's functions hand over to, as they do with a traced value."""
    return given if hasattr(given, "__array_function__") else np.asarray(given)


def _whole(number: Any) -> Any:
    """NumPy takes a count such as 1e6."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _are_finite(loc: Any, scale: Any) -> bool:
    """Whether they are a valid location and scale, as numbers. Python rescales one draw sooner than an op does."""
    return isinstance(loc, _NUMBERS) and isinstance(scale, _NUMBERS) and scale >= 0 and math.isfinite(loc + scale)


def _is_numeric(array: Any) -> bool:
    return bool(array.dtype.isnative and (array.dtype.kind in "biu" or array.dtype.name in KINDS))


class Generator(Draws):
    """Draws as `numpy.random.default_rng(seed)` does, but other numbers, and faster. Each call moves it on.

    `seed` is None for fresh entropy, an integer that is not negative, a sequence of those, or a SeedSequence.
    """

    def spawn(self, n_children: int) -> list[Self]:
        """New generators, independent of this one and of each other."""
        return [type(self)(sequence) for sequence in self._sequence.spawn(n_children)]

    def _fill(self, method: str, size: Size, dtype: DTypeLike, out: Any, *parameters: Any) -> Any:
        if out is None:
            return self._draw(method, _dtype_attr(dtype), size, *parameters)
        if out.dtype != dtype:
            raise TypeError(f"out is {out.dtype}, but dtype is {np.dtype(dtype)}")
        if size is not None and tuple(np.ravel(size)) != out.shape:
            raise ValueError(f"out has shape {out.shape}, but size is {size}")
        out[...] = self._draw(method, _dtype_attr(dtype), out.shape, *parameters)
        return out

    def random(self, size: Size = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
        """Uniform draws between 0 and 1."""
        if dtype is np.float64 and out is None:
            return self._draw("random", (), size)
        return self._fill("random", size, dtype, out)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw("standard_normal", (), size)
        return self._fill("standard_normal", size, dtype, out)

    def standard_exponential(
        self, size: Size = None, dtype: DTypeLike = np.float64, method: str = "zig", out: Any = None
    ) -> Any:
        """`method` has no effect."""
        if dtype is np.float64 and out is None:
            return self._draw("standard_exponential", (), size)
        return self._fill("standard_exponential", size, dtype, out)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: DTypeLike = np.float64, out: Any = None
    ) -> Any:
        if dtype is np.float64 and out is None:
            return self._draw("standard_gamma", (), size, shape)
        return self._fill("standard_gamma", size, dtype, out, shape)

    def standard_cauchy(self, size: Size = None) -> Any:
        return self._draw("standard_cauchy", (), size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("uniform", (), size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Any:
        if size is None and _are_finite(loc, scale):
            return float(loc) + float(scale) * self._draw("standard_normal", (), None)
        return self._draw("normal", (), size, loc, scale)

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("lognormal", (), size, mean, sigma)

    def exponential(self, scale: Any = 1.0, size: Size = None) -> Any:
        if size is None and _are_finite(0, scale):
            return float(scale) * self._draw("standard_exponential", (), None)
        return self._draw("exponential", (), size, scale)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("gamma", (), size, shape, scale)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Any:
        return self._draw("beta", (), size, a, b)

    def chisquare(self, df: ArrayLike, size: Size = None) -> Any:
        return self._draw("chisquare", (), size, df)

    def standard_t(self, df: ArrayLike, size: Size = None) -> Any:
        return self._draw("standard_t", (), size, df)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("laplace", (), size, loc, scale)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("logistic", (), size, loc, scale)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("gumbel", (), size, loc, scale)

    def weibull(self, a: ArrayLike, size: Size = None) -> Any:
        return self._draw("weibull", (), size, a)

    def pareto(self, a: ArrayLike, size: Size = None) -> Any:
        return self._draw("pareto", (), size, a)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Any:
        return self._draw("poisson", (), size, lam)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Any:
        return self._draw("binomial", (), size, _whole(n), p)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Any:
        return self._draw("negative_binomial", (), size, n, p)

    def geometric(self, p: ArrayLike, size: Size = None) -> Any:
        return self._draw("geometric", (), size, p)

    def hypergeometric(self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None) -> Any:
        return self._draw("hypergeometric", (), size, _whole(ngood), _whole(nbad), _whole(nsample))

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Any:
        return self._draw("dirichlet", (), size, alpha)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> Any:
        return self._draw("multinomial", (), size, _whole(n), pvals)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Any:
        """A `cov` that is not positive semidefinite is always an error. The last three arguments have no effect."""
        return self._draw("multivariate_normal", (), size, mean, cov)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Any:
        low, high = (0, _whole(low)) if high is None else (_whole(low), _whole(high))
        if dtype is np.int64 and not endpoint:
            return self._draw("integers", (), size, low, high)
        if isinstance(high, int) and high == 2**64 and not endpoint:  # No dtype holds it.
            high, endpoint = high - 1, True
        result = self._draw("integers", (*_dtype_attr(dtype), ("endpoint", bool(endpoint))), size, low, high)
        return result.item() if (dtype is int or dtype is bool) and isinstance(result, np.generic) else result

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        attrs = () if replace else (("replace", False),)
        if isinstance(a, int) or (items := _as_array(a)).ndim == 0:
            return self._draw("choice", attrs, size, a, p)
        if size is not None and _is_numeric(items):
            return self._draw("choice", (*attrs, ("axis", axis)), size, items, p)
        return np.take(items, self._draw("choice", attrs, size, np.size(items, axis), p), axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        if isinstance(x, int) or _is_numeric(x := _as_array(x)):
            return self._draw("permutation", (("axis", axis),), None, x)
        return np.take(x, self.permutation(np.size(x, axis)), axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        if _is_numeric(x := _as_array(x)):
            result = self._draw("permuted", (("axis", axis),), None, x)
        else:
            result = np.take(x, self.permuted(np.arange(x.size).reshape(x.shape), axis=axis))
        if out is None:
            return result
        if out.shape != x.shape:
            raise ValueError(f"out has shape {out.shape}, but x has shape {x.shape}")
        np.copyto(out, result, casting="safe")
        return out

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders an array or a mutable sequence in place."""
        if isinstance(x, np.ndarray):
            is_plain = type(x) is np.ndarray and x.ndim > 0  # A subclass may hold more, such as a mask.
            x[...] = self.permutation(x, axis) if is_plain else x.take(self.permutation(x.shape[axis]), axis)
            return
        if axis != 0:
            raise NotImplementedError("only an array can be shuffled along an axis other than 0")
        order = self.permutation(len(x))
        items = x[order] if hasattr(x, "shape") else [x[i] for i in order.tolist()]  # A tensor's rows would be views.
        for place, item in enumerate(items):
            x[place] = item
