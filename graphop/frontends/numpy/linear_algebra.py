"""NumPy's products, diagonals and solvers, in terms of ops."""

import operator
from functools import reduce
from typing import Any

import numpy as np

from graphop.frontends.numpy.dispatch import FUNCTIONS, implements
from graphop.frontends.numpy.functions import arange, broadcast_to, copy, eye, moveaxis, ravel, transpose, where
from graphop.frontends.numpy.trace import untraceable
from graphop.frontends.numpy.values import Tensor, call, natural, own_dtype, tensor_of


@implements(np.dot)
def dot(a: Any, b: Any) -> Any:
    a, b = tensor_of(a), tensor_of(b)
    if b.ndim > 2 and a.ndim > 1:
        raise untraceable("np.dot of batches cannot be traced", "use @")
    return a @ b if a.ndim and b.ndim else a * b


FUNCTIONS[np.outer] = lambda a, b: ravel(a)[:, None] * ravel(b)
FUNCTIONS[np.inner] = lambda a, b: dot(a, transpose(b) if np.ndim(b) < 3 else b)


@implements(np.diagonal)
def diagonal(a: Any) -> Any:
    places = natural(arange(np.minimum(*np.shape(a)[:2])))
    return copy(moveaxis(tensor_of(a)[places, places], 0, -1)).share_memory(tensor_of(a))


FUNCTIONS[np.trace] = lambda a: np.sum(diagonal(a), -1)
FUNCTIONS[np.diag] = lambda v: (
    diagonal(v) if np.ndim(v) > 1 else where(eye(np.size(v), dtype=bool), v, own_dtype(v).type(0))
)


def _as_floats(*arrays: Any) -> list[Any]:
    dtype = np.result_type(*(each if (each := own_dtype(array)).kind == "f" else np.float64 for array in arrays))
    return [tensor_of(array, dtype) for array in arrays]


FUNCTIONS[np.linalg.cholesky] = lambda a: call("Cholesky", *_as_floats(a))


@implements(np.linalg.solve)
def solve(a: Any, b: Any) -> Any:
    a, b = _as_floats(a, b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if a.ndim > b.ndim:
        b = broadcast_to(b, (*a.shape[:-2], *b.shape[-2:]))
    return call("MatrixSolve", a if a.ndim == b.ndim else broadcast_to(a, (*b.shape[:-2], *a.shape[-2:])), b)


FUNCTIONS[np.linalg.inv] = lambda a: solve(a, eye(np.shape(a)[-1], dtype=_as_floats(a)[0].dtype))


@implements(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    [x] = _as_floats(x)
    if ord is not None and (ord not in (1, 2, np.inf) or (x.ndim > 1 and not isinstance(axis, int))):
        raise untraceable("this norm cannot be traced", "write it with np.sum")
    if ord is None or ord == 2:
        return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))
    return np.sum(abs(x), axis, keepdims=keepdims) if ord == 1 else np.max(abs(x), axis, keepdims=keepdims)


def _diagonal_numbers(m: Any) -> Any:
    """0 on the main diagonal, and more above it."""
    return arange(np.shape(m)[-1]) - arange(np.shape(m)[-2:][0])[:, None]


FUNCTIONS[np.triu] = lambda m, k=0: where(_diagonal_numbers(m) >= k, m, own_dtype(m).type(0))
FUNCTIONS[np.tril] = lambda m, k=0: where(_diagonal_numbers(m) <= k, m, own_dtype(m).type(0))


@implements(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> None:
    if not isinstance(a, Tensor) or a.ndim != 2 or np.ndim(val):
        raise untraceable("only a matrix's diagonal can be filled, with a scalar", "assign to a[i, i]")
    a.assign(where(_diagonal_numbers(a) == 0, tensor_of(val, a.dtype), a))


@implements(np.einsum)
def einsum(subscripts: Any, *arrays: Any, optimize: Any = False) -> Any:
    """The sum of a product that broadcasts."""
    terms, arrow, kept = str(subscripts).replace(" ", "").partition("->")
    labels, letters = terms.split(","), terms.replace(",", "")
    if not letters.isalpha() or any(len(set(each)) < len(each) for each in labels):
        raise untraceable("np.einsum needs a letter for each axis, once in a term", "name the axes, or use np.diagonal")
    kept = kept if arrow else "".join(sorted(each for each in letters if letters.count(each) == 1))
    order, dtype, factors = list(dict.fromkeys(kept + letters)), np.result_type(*map(own_dtype, arrays)), []
    for label, array in zip(labels, arrays, strict=True):
        array = transpose(tensor_of(array, dtype), [label.index(each) for each in order if each in label])
        factors.append(array[tuple(slice(None) if each in label else None for each in order)])
    product, summed = reduce(operator.mul, factors), tuple(range(len(kept), len(order)))
    return np.sum(product, summed).astype(dtype) if summed else copy(product).share_memory(product)
