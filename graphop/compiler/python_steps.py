"""The steps that Python takes during a run: users' kernels, and those whose ranks or dtypes no plan can know."""

import ast
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import Problem
from graphop.compiler.feeds import Feeds
from graphop.compiler.nodes import Origin
from graphop.spec.checking import Check, unbound
from graphop.spec.inference import Argument, tensors
from graphop.spec.model import Port, Spec
from graphop.spec.symbols import Size, Value


def run_step(function: Callable[..., list[Array]], origin: Origin, arrays: list[Array | None]) -> list[Array]:
    try:
        return function(*arrays)
    except Problem as problem:
        raise problem.input_error(str(origin), origin.location) from None


def _as_given(value: Value, array: Any) -> Any:
    return array.tolist() if value.is_literal else array


@dataclass
class OpCall:
    """Calls an op as a user would."""

    spec: Spec
    run: Callable[..., Sequence[Any]]  # From the inputs to the outputs.
    arguments: dict[str, Argument]
    origin: Origin
    picks: list[tuple[str, int | None]] = field(default_factory=list)  # An output, and a place in a dynamic one.

    def __call__(self, arrays: list[Array | None]) -> list[Array]:
        remaining, inputs = iter(arrays), []
        for name, port in self.spec.inputs.items():
            given = [_as_given(value, next(remaining)) for value in tensors(self.arguments[name])]
            inputs.append(given if port.dynamic else given[0] if given else next(remaining))
        by_name = dict(zip(self.spec.outputs, self.run(*inputs), strict=True))
        for name, index in self.picks:
            if index is not None and not -len(by_name[name]) <= index < len(by_name[name]):
                problem = Problem("index_out_of_range", f"{name} has {len(by_name[name])} tensors, so none at {index}")
                raise problem.input_error(str(self.origin), self.origin.location)
        return [by_name[name] if index is None else by_name[name][index] for name, index in self.picks]


def declared_value(port: Port, dtype: str | None, shape: tuple[Size, ...] | None) -> Value:
    """A new value with what is known already, or else with what passing the port's check proves."""
    dtype = dtype or (port.dtypes[0] if len(port.dtypes) == 1 else None)
    all_dims = [alternative.dims for alternative in port.alternatives]
    has_runs = any(isinstance(dim, ast.Starred) for dims in all_dims for dim in dims)
    if shape is not None or has_runs or len(set(map(len, all_dims))) > 1:
        return Value(dtype, shape)
    return Value.of_rank(dtype, len(all_dims[0]))


def _feeds(signature: Check, given: dict[str, Any], origin: Origin) -> Feeds:
    arranged = [given.get(name) for name in signature.spec.inputs]
    return Feeds(signature.spec, signature.attrs, arranged, origin, signature.typing.default_float)


def bind_inputs(
    signature: Check, given: dict[str, Value], dimensions: list[str], origin: Origin, *arrays: Array
) -> list[Array]:
    feeds = _feeds(signature, dict(zip(given, map(_as_given, given.values(), arrays), strict=True)), origin)
    for name in dimensions:
        if name not in feeds.check.names:
            raise unbound(name)
    sizes = [np.array(feeds.check.names[name], np.int64) for name in dimensions]
    return [feeds.arrays[name][0] for name in given] + sizes


def check_output(
    signature: Check, given: Mapping[str, Argument], port: Port, origin: Origin, *arrays: Array
) -> list[Array]:
    """The arrays are the given inputs' and then the result."""
    remaining = iter(arrays)
    inputs = {
        name: [next(remaining) for _ in each] if isinstance(each, tuple) else next(remaining)
        for name, each in given.items()
    }
    check, result = _feeds(signature, inputs, origin).check, arrays[-1]
    check.check_result(port, Value.of(result, dtypes.name_of(result.dtype)))
    for problem in check.problems:
        raise problem
    return [result]


def convert(dtype: str, array: Array) -> list[Array]:
    if array.size and not dtypes.is_convertible(found := dtypes.name_of(array.dtype), dtype):
        raise Problem("dtype_mismatch", f"a value of dtype {found} cannot be {dtype}", "use Cast")
    return [dtypes.convert(array, dtype)]


def convert_like(array: Array, model: Array) -> list[Array]:
    return convert(dtypes.name_of(model.dtype), array)


def check_scalar(kind: str, what: str, dtype: str | None, shape: Sequence[Size] | None) -> None:
    if (dtype and dtypes.KINDS.get(dtype) != kind) or shape:
        message = f"{what} is {dtype or 'a tensor'}{list(shape) if shape else ''}, but must be one {kind}"
        raise Problem("shape_mismatch" if shape else "dtype_mismatch", message, "reduce it" if shape else "use Cast")


def scalar(kind: str, what: str, array: Array) -> list[Array]:
    check_scalar(kind, what, dtypes.name_of(array.dtype), array.shape)
    return [dtypes.convert(array, "bool" if kind == "bool" else "int64")]


def check_elements(elements: Sequence[Value], lists: Container[Value]) -> str | None:
    """The dtype of the tensors in a list, if any is known. `lists` are those that Python stacks."""
    found = list(dict.fromkeys(each.dtype for each in elements if each.dtype and not each.is_literal))
    if len(found) > 1:
        raise Problem("dtype_mismatch", f"the list mixes {' and '.join(found)}", "convert some with Cast")
    for each in elements:
        if each.shape and each.elements is None and each.constant is None and each not in lists:
            fix = "use Pack to stack tensors, or ConcatV2 to join them"
            raise Problem("shape_mismatch", "a list can hold only scalars and other lists", fix)
    if len({each.shape for each in elements if each.shape is not None}) > 1:
        raise Problem("shape_mismatch", "the list is ragged: its rows differ in length", "pad them to one length")
    return found[0] if found else None


def stack(elements: list[Value], *arrays: Array) -> list[Array]:
    pairs = zip(elements, arrays, strict=True)
    found = {each if each.is_literal else Value(array.dtype.name, array.shape): each for each, array in pairs}
    dtype = check_elements(list(found), [value for value, each in found.items() if each.shape])
    return [np.stack([convert(dtype or "", array)[0] for array in arrays])]
