"""How a Generator's calls become op calls, each with a seed of its own."""

import math
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from graphop._kernels import runtime
from graphop.api.library import default_library
from graphop.api.op import Op
from graphop.base.dtypes import Array
from graphop.base.errors import InputError

Attrs = tuple[tuple[str, Any], ...]
Call = tuple[Any, ...]  # A name in METHODS, Attrs, the size, and then the parameters.
Reserve = tuple[Iterator[Any], int]  # The results that were drawn ahead for a call, and how many those were.


class Method(NamedTuple):
    """The op behind a method. Its inputs are the method's parameters, with the size among them, and then the seed."""

    op: str
    dtypes: tuple[str | None, ...]  # What NumPy converts each parameter to. None leaves it as it is.
    attrs: Attrs = ()  # A call's own come after these.
    item_axes: int = 0  # Those that follow the size in the result's shape.
    size_place: int | None = -1  # Among the inputs: -1 is after the parameters, and None is nowhere.


def _continuous(op: str, parameters: int, item_axes: int = 0, **attrs: str) -> Method:
    return Method(op, ("float64",) * parameters, (("dtype", "float64"), *attrs.items()), item_axes)


METHODS = {
    "random": _continuous("StandardDraw", 0, family="uniform"),
    "standard_normal": _continuous("StandardDraw", 0, family="normal"),
    "standard_exponential": _continuous("StandardDraw", 0, family="exponential"),
    "standard_cauchy": _continuous("StandardCauchy", 0),
    "uniform": _continuous("Uniform", 2),
    "normal": _continuous("Normal", 2),
    "lognormal": _continuous("Lognormal", 2),
    "exponential": _continuous("Exponential", 1),
    "standard_gamma": _continuous("StandardGamma", 1),
    "gamma": _continuous("Gamma", 2),
    "beta": _continuous("Beta", 2),
    "chisquare": _continuous("Chisquare", 1),
    "standard_t": _continuous("StandardT", 1),
    "laplace": _continuous("Laplace", 2),
    "logistic": _continuous("Logistic", 2),
    "gumbel": _continuous("Gumbel", 2),
    "weibull": _continuous("Weibull", 1),
    "pareto": _continuous("Pareto", 1),
    "dirichlet": _continuous("Dirichlet", 1, item_axes=1),
    "multivariate_normal": _continuous("MultivariateNormal", 2, item_axes=1),
    "poisson": Method("Poisson", ("float64",)),
    "binomial": Method("Binomial", ("int64", "float64")),
    "negative_binomial": Method("NegativeBinomial", ("float64", "float64")),
    "geometric": Method("Geometric", ("float64",)),
    "hypergeometric": Method("Hypergeometric", ("int64", "int64", "int64")),
    "multinomial": Method("MultinomialCounts", ("int64", None), item_axes=1),
    "integers": Method("Integers", (None, None)),
    "choice": Method("Choice", (None, None), size_place=1),
    "permutation": Method("Permutation", (None,), size_place=None),
    "permuted": Method("Permuted", (None,), size_place=None),
}
# A call of an op costs as much as several hundred draws. So a small call of scalars that recurs draws ahead, for twice
# as many calls each time, up to this many elements.
MOST_AHEAD = 1024
_SCALARS = frozenset([float, int, np.float64, type(None)])


def _converted(parameter: Any, dtype: str | None) -> Any:
    """What NumPy would not convert is left for the op to refuse."""
    if dtype is None or type(parameter) in _SCALARS:
        return parameter
    array = np.asarray(parameter)
    return array if array.dtype == dtype or not np.can_cast(array.dtype, dtype, "same_kind") else array.astype(dtype)


class Draws(runtime.Drawer):  # type: ignore[misc]
    """The state of a Generator. Threads need no lock, as each step of an iterator is atomic."""

    def __init__(self, seed: Any = None) -> None:
        if isinstance(seed, Draws):
            self.__dict__ = seed.__dict__
            return
        if isinstance(seed, np.random.Generator | np.random.BitGenerator):
            seed = np.random.default_rng(seed).integers(2**63, size=2)
        self._sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
        # An op's seed is the key and the next of the numbers.
        self._key, first = self._sequence.generate_state(2, np.uint64).view(np.int64).tolist()
        self._numbers = iter(range(first % 2**62, sys.maxsize))
        self._reserves: dict[Call, Reserve] = {}

    def _draw_ahead(self, call: Call, count: int) -> Any:
        method, attrs, size, *parameters = call
        shape = () if size is None else size if isinstance(size, tuple) else (size,)
        count = min(count, MOST_AHEAD // max(math.prod(shape), 1))
        is_independent = METHODS[method].size_place is not None and ("replace", False) not in attrs
        if count < 2 or not is_independent or not (shape or size is None):
            return self._run(call)
        rows = self._run((method, attrs, [count, *shape], *parameters))
        results = iter(rows.tolist() if size is None and method != "integers" else rows)
        first = next(results)
        self._reserves[call] = results, count
        return first

    @staticmethod
    @lru_cache(maxsize=256)
    def _op_for(method: str, attrs: Attrs) -> tuple[Op, int | None]:
        row = METHODS[method]
        return default_library().op_class(row.op)(**dict(row.attrs + attrs)), row.size_place

    @staticmethod
    def _converted(method: str, parameters: list[Any]) -> list[Any]:
        return list(map(_converted, parameters, METHODS[method].dtypes))

    @staticmethod
    def _check_size(method: str, size: Any, result: Array) -> None:
        """An op lets its parameters widen the size. NumPy does not."""
        row = METHODS[method]
        if size is None or row.size_place != -1:
            return
        shape = result.shape[: result.ndim - row.item_axes]
        if shape != ((size,) if type(size) is int else tuple(np.ravel(size))):
            raise InputError(f"{row.op}: size is {size}, but the parameters need it to be {shape}", "shape_mismatch")
