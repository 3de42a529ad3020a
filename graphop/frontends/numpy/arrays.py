"""Gives traced values the operators, methods and protocols of NumPy's arrays and Python's numbers."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from graphop.frontends.numpy import linear_algebra, statistics  # noqa: F401
from graphop.frontends.numpy.dispatch import apply_function
from graphop.frontends.numpy.functions import copy
from graphop.frontends.numpy.indexing import get_item, set_item
from graphop.frontends.numpy.trace import current, untraceable
from graphop.frontends.numpy.ufuncs import apply_ufunc
from graphop.frontends.numpy.values import (
    Tensor,
    as_array,
    common_dtype,
    is_known,
    own_dtype,
    real_value,
    tensor_of,
    wrap,
)

# fmt: off
_METHODS = {  # Those that are NumPy's function of the same name.
    "all", "any", "argmax", "argmin", "argsort", "clip", "cumprod", "cumsum", "diagonal", "dot", "max", "mean", "min",
    "nonzero", "prod", "ravel", "repeat", "round", "searchsorted", "squeeze", "std", "sum", "swapaxes", "take",
    "trace", "var",
}
_BINARY = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "floordiv": np.floor_divide,
    "mod": np.remainder, "pow": np.power, "matmul": np.matmul, "and": np.bitwise_and, "or": np.bitwise_or,
    "xor": np.bitwise_xor, "lshift": np.left_shift, "rshift": np.right_shift,
}
_OTHER_OPERATORS = {
    "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal,
    "neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert,
}
_SCATTERS = {
    "add": "TensorScatterAdd", "subtract": "TensorScatterSub", "maximum": "TensorScatterMax",
    "minimum": "TensorScatterMin",
}
# fmt: on


def named(result: Any) -> Any:
    if isinstance(result, Tensor):
        current().name_after_variable(result.expression)
    return result


class Array(Tensor):
    __hash__ = None  # type: ignore[assignment]

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(self.sizes)

    @property
    def size(self) -> Any:
        return np.size(self)

    @property
    def T(self) -> Any:
        return named(np.transpose(self))

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return lambda *arguments, **keywords: named(apply_function(getattr(np, name), [self, *arguments], keywords))
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        if name in ("resize", "put", "partition", "setflags") or not is_known(self):
            raise untraceable(f".{name} cannot be traced", "write it with NumPy's functions, or return the array")
        found = getattr(self.value(name), name)
        if isinstance(found, np.ndarray | np.flatiter):  # It would not follow this array's writes, nor this array its.
            raise untraceable(f".{name} cannot be traced", "index the array itself")
        return found

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        converted = tensor_of(self, dtype)
        return named(as_array(converted.copy() if copy and converted is self else converted, self.is_array))

    def copy(self) -> Any:
        return as_array(copy(self), self.is_array)

    def flatten(self) -> Any:
        return named(copy(np.ravel(self)))

    def reshape(self, *shape: Any) -> Any:
        return named(np.reshape(self, shape[0] if len(shape) == 1 else shape))

    def transpose(self, *axes: Any) -> Any:
        return named(np.transpose(self, axes[0] if len(axes) == 1 else axes or None))

    def item(self) -> Any:
        scalar = np.reshape(self, ())
        kind = {"b": np.bool_, "f": np.float64, "c": np.complex128}.get(self.dtype.kind, np.int64)
        return wrap(
            tensor_of(scalar, kind).expression, True, (lambda: self.value("item").item()) if is_known(self) else None
        )

    def fill(self, value: Any) -> None:
        set_item(self, ..., value)

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        self.assign(np.sort(self, axis))

    def __getitem__(self, key: Any) -> Any:
        return named(get_item(self, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        set_item(self, key, value)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of a scalar")
        return operator.index(self.sizes[0])

    def __iter__(self) -> Iterator[Any]:
        return (get_item(self, row) for row in range(len(self)))

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return _operate("floordiv", self, other), _operate("mod", self, other)

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            return round(self.value("round"), digits) if self.is_python else np.round(self, digits)
        return np.rint(self).astype(np.int64).item()

    def __bool__(self) -> bool:
        return bool(self.value("a test such as `if`, `and` or max()"))

    def __index__(self) -> int:
        return operator.index(self.value("an integer for Python, as in range() or a list's index,"))

    def __int__(self) -> int:
        return int(self.value("int()"))

    def __float__(self) -> float:
        return float(self.value("float(), or a function of `math`,"))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.array(self.value("code that is not traced"), dtype)

    def __reduce__(self) -> NoReturn:
        raise untraceable("a traced value cannot be pickled or deep-copied", "use .copy()")

    def __repr__(self) -> str:
        return f"<traced {self.dtype}{list(self.type.shape or ()) or ''}>"

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        return format(self.value("formatting"), spec) if is_known(self) else repr(self)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        return named(apply_function(function, arguments, keywords))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, out: Any = None, **keywords: Any) -> Any:
        name = ufunc.__name__
        if method == "at" and name in _SCATTERS and isinstance(given[0], Tensor):
            if not np.can_cast(common_dtype(given[0], given[2]), given[0].dtype, "same_kind"):
                raise untraceable(f"np.{name}.at cannot put these values in {given[0].dtype}", "use .astype")
            return set_item(given[0], given[1], given[2], _SCATTERS[name])
        if method == "__call__" and keywords.keys() <= {"dtype"}:
            result = apply_ufunc(ufunc, *given, **keywords)
        elif method == "outer" and not keywords:
            result = ufunc(tensor_of(given[0])[(..., *[None] * np.ndim(given[1]))], tensor_of(given[1]))
        elif table := {"reduce": statistics.REDUCTIONS, "accumulate": statistics.SCANS}.get(method, {}).get(name):
            result = table(
                *given, **{"axis": 0} | {key: each for key, each in keywords.items() if (key, each) != ("dtype", None)}
            )
        else:
            used = (
                f"np.{name}" + f".{method}" * (method != "__call__") + f" with {', '.join(keywords)}" * bool(keywords)
            )
            raise untraceable(f"{used} cannot be traced", "write it with np.where and other functions")
        return named(result) if out is None else _write(out[0], result)


def _write(target: Any, result: Any) -> Any:
    if not isinstance(target, Tensor):
        raise untraceable("a traced value cannot be written to an array from outside", "assign it to a new name")
    if not np.can_cast(result.dtype, target.dtype, "same_kind"):
        raise untraceable(f"a result of {result.dtype} cannot be written to {target.dtype}", "use .astype")
    if result.type.shape == target.type.shape:
        target.assign(tensor_of(result, target.dtype))
    else:
        set_item(target, ..., result)
    return target


def _operate(name: str, *given: Any) -> Any:
    """Between Python's numbers, it is Python's operator, and gives another."""
    ufunc = _BINARY.get(name) or _OTHER_OPERATORS[name]
    if not all(
        isinstance(each, Tensor | np.ndarray | np.generic | int | float | complex | list | tuple) for each in given
    ):
        if name in ("eq", "ne") and given[0].ndim:
            raise untraceable(f"an array cannot be compared with {given[1]!r}", "use `is`, or compare it with numbers")
        return NotImplemented
    if any(isinstance(each, list | tuple) for each in given) and any(_repeats(name, each) for each in given):
        return NotImplemented  # As in `[0] * n`.
    if not all(getattr(each, "is_python", type(each) in (bool, int, float, complex)) for each in given):
        if (
            name == "pow"
            and isinstance(given[0], Tensor)
            and (given[0].ndim or given[0].is_array)
            and type(given[1]) in (int, float)
        ):
            shortcut = {2: np.square, 0.5: np.sqrt}.get(given[1])  # As NumPy takes them.
            if shortcut and given[0].dtype.kind == "b":
                return named(tensor_of(given[0], (np.ones(1, bool) ** given[1]).dtype))
            if shortcut and given[0].dtype.kind == "f":
                return named(apply_ufunc(shortcut, given[0]))
        return named(apply_ufunc(ufunc, *given))
    if any(own_dtype(each).kind == "b" for each in given) and not (
        name in ("and", "or", "xor") and all(own_dtype(each).kind == "b" for each in given)
    ):
        numbers = [tensor_of(each, np.int64).item() if own_dtype(each).kind == "b" else each for each in given]
    elif name == "lshift":  # Unlike a shift, a product that overflows is an error.
        return _operate("mul", given[0], 2 ** given[1])
    elif name == "pow" and type(given[1]) is int and given[1] < 0:
        numbers = [given[0], float(given[1])]
    else:
        numbers = list(given)
    function = getattr(operator, f"__{name}__")
    result = wrap(
        apply_ufunc(ufunc, *numbers).expression,
        True,
        (lambda: function(*real_value(given))) if is_known(given) else None,
    )
    result.is_natural = name in ("add", "mul", "floordiv", "mod") and all(_is_natural(each) for each in given)
    return named(result)


def _repeats(name: str, given: Any) -> bool:
    """Whether a list beside this operand stays a list."""
    is_scalar = isinstance(given, Tensor) and not given.ndim
    return is_scalar and (given.is_python or (name == "mul" and given.dtype.kind in "iu"))


def _is_natural(given: Any) -> bool:
    return given.is_natural if isinstance(given, Tensor) else type(given) is int and given >= 0


def _in_place(name: str) -> Callable[[Any, Any], Any]:
    def method(self: Array, other: Any) -> Any:
        result = _operate(name, self, other)
        return _write(self, result) if (self.ndim or self.is_array) and result is not NotImplemented else result

    return method


for _name in (*_BINARY, *_OTHER_OPERATORS):
    setattr(Array, f"__{_name}__", lambda *given, name=_name: _operate(name, *given))
for _name in _BINARY:
    setattr(Array, f"__r{_name}__", lambda self, other, name=_name: _operate(name, other, self))
    setattr(Array, f"__i{_name}__", _in_place(_name))
Tensor.kind = Array
