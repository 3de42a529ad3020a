"""Calls kernels that are Python functions, and holds them to their specs."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, InputError, Location, Problem, SpecError, listing
from graphop.compiler.feeds import Feeds
from graphop.compiler.nodes import Origin
from graphop.spec.checking import Check
from graphop.spec.inference import check_fits
from graphop.spec.model import Port, Spec, python_name
from graphop.spec.symbols import Value

PythonKernel = Callable[..., Any]


def kernel_location(kernel: Any) -> Location | None:
    code = getattr(inspect.unwrap(kernel), "__code__", None)
    return Location(code.co_filename, code.co_firstlineno) if code else None


def is_redefinition(first: object, second: object) -> bool:
    """Whether it is the same function, or its definition run again, as from a notebook's cell."""
    names = [(getattr(each, "__module__", None), getattr(each, "__qualname__", each)) for each in (first, second)]
    one, other = kernel_location(first), kernel_location(second)
    return first is second or bool(names[0] == names[1] and one and other and (one == other or one.file != other.file))


def _keywords(spec: Spec, kernel: PythonKernel) -> list[str]:
    """The attrs. A stateful op's kernel may also take a `seed`, and need not take the attrs that start its stream."""
    if not spec.stateful:
        return list(spec.attrs)
    try:
        parameters = inspect.signature(kernel).parameters
    except (TypeError, ValueError):
        return list(spec.attrs)
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    offered = dict.fromkeys([*spec.attrs, *{"seed"}.difference(spec.inputs)])
    return [name for name in offered if name not in ("seed", "seed2") or takes_all or name in parameters]


def check_signature(spec: Spec, kernel: PythonKernel) -> Iterator[Diagnostic]:
    """The kernel must take the inputs by position and the attrs by keyword."""
    keywords = list(map(python_name, _keywords(spec, kernel)))
    try:
        signature = inspect.signature(kernel)
        signature.bind(*spec.inputs, **dict.fromkeys(keywords))
        names = list(signature.parameters)[: len(spec.inputs)]
        inputs = [python_name(name) for name in spec.inputs]
        if names != inputs and sorted(names) == sorted(inputs):
            raise TypeError("the inputs are in another order")
    except ValueError:
        return  # Compiled functions need not have a signature.
    except TypeError as error:
        wanted = ", ".join([*map(python_name, spec.inputs), *(["*"] if keywords else []), *keywords])
        message = f"the kernel of {spec.name} does not suit its spec: {error}"
        yield Diagnostic("kernel_signature", message, spec.location, f"make it take ({wanted})")


@dataclass
class BoundKernel:
    """A kernel with its keywords, which are the same for every call with these attrs and dtypes."""

    kernel: PythonKernel
    origin: Origin
    keywords: dict[str, Any]
    next_seed: Callable[[], Array] | None

    @classmethod
    def of(cls, kernel: PythonKernel, check: Check, origin: Origin, next_seed: Callable[[], Array]) -> "BoundKernel":
        attrs, variables, names = check.attrs, check.typing.variables, _keywords(check.spec, kernel)
        keywords = {
            python_name(name): variables.get(name) if attrs.get(name) is None else attrs[name] for name in names
        }
        return cls(kernel, origin, keywords, next_seed if check.spec.stateful and "seed" in names else None)

    def run(self, inputs: Sequence[Any]) -> Any:
        keywords = self.keywords | {"seed": self.next_seed()} if self.next_seed else self.keywords
        try:
            return self.kernel(*inputs, **keywords)
        except InputError as error:
            raise Problem(error.code, str(error)).input_error(str(self.origin), self.origin.location) from error


def read_only_inputs(feeds: Feeds) -> list[Any]:
    inputs = []
    for name, port in feeds.check.spec.inputs.items():
        views = [array.view() for array in feeds.arrays[name]]
        for view in views:
            view.flags.writeable = False
        inputs.append(views if port.dynamic else views[0] if views else None)
    return inputs


def checked_results(feeds: Feeds, returned: Any) -> list[Any]:
    """One array for each output, or a list of them for a dynamic one."""
    spec = feeds.check.spec
    ports = list(spec.outputs.values())
    returned = [returned] if len(ports) == 1 else [] if returned is None else returned
    try:
        if not isinstance(returned, tuple | list) or len(returned) != len(ports):
            raise Problem("", f"it must return {listing(spec.outputs, 'and') or 'nothing'}")
        results = [_checked_output(feeds, port, each) for port, each in zip(ports, returned, strict=True)]
        for problem in feeds.check.problems:
            raise problem
    except Problem as problem:
        message = f"the kernel of {spec.name} disagrees with its spec: {problem.message}"
        raise SpecError([Diagnostic("kernel_result", message, spec.location, "mend the kernel or the spec")]) from None
    return results


def _checked_output(feeds: Feeds, port: Port, returned: Any) -> Array | list[Array]:
    if port.dynamic and not isinstance(returned, tuple | list):
        raise Problem("", f"{port.name} must be a list of arrays")
    if port.count and len(returned) != feeds.check.attrs[port.count]:
        raise Problem(
            "", f"{port.name} has {len(returned)} arrays, but {port.count} is {feeds.check.attrs[port.count]}"
        )
    arrays = []
    for each in returned if port.dynamic else [returned]:
        array, dtype, is_literal = take_in(each)
        if is_literal:
            target = feeds.check.typing.output(port) or dtype
            check_fits(Value.of(array, dtype, True), target)
            array, dtype = dtypes.convert(array, target), target
        feeds.check.check_result(port, Value.of(array, dtype))
        arrays.append(np.array(array))  # The kernel may have returned an input, or an array that it keeps.
    return arrays if port.dynamic else arrays[0]
