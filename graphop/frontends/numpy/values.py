"""The values that a traced function computes with, and the rules that keep their views as NumPy's are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import Location
from graphop.frontends.numpy.trace import current, untraceable, user_location
from graphop.ir.model import Expression
from graphop.spec import symbols
from graphop.spec.symbols import Size, Symbol

_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "f": float, "c": complex}


@dataclass(eq=False)
class Memory:
    """What an array shares with its views."""

    scope: object = field(default_factory=lambda: current().scope)
    owner: str = ""  # An argument or captured array, which cannot be written.
    version: int = 0
    written_at: Location | None = None


@dataclass
class View:
    base: "Tensor"
    read: Callable[[], "Tensor"]
    write: Callable[["Tensor"], None]


class Tensor:
    """A node of the graph, with what NumPy or Python would know of it.

    `is_python` marks a Python number, whose dtype yields to an array's. `known` computes its real value, if that
    follows from the scalar arguments and the sizes alone, and so fixes those for this trace.
    """

    kind: type["Tensor"]  # The subclass that has NumPy's methods.

    def __init__(self, expression: Expression, is_python: bool = False, known: Callable[[], Any] | None = None) -> None:
        self._trace = current()
        self._expression, self.type = expression, self._trace.recorder.type_of(expression)
        if self.type.dtype is None or self.type.shape is None:
            raise untraceable("the dtype or rank of this value is not known before the run", "make its axes constants")
        self.is_python, self.known = is_python, known
        self.memory, self.version = Memory(), 0
        self._view: View | None = None
        self.is_array = False  # Whether it changes in place even if it has no axes, unlike a scalar.
        self.is_natural = False  # Whether it is surely an index from 0.
        if known and not self.type.shape:
            self._trace.traced[self.type] = self

    @property
    def expression(self) -> Expression:
        if self._trace is not current():
            raise untraceable("this value belongs to another trace", "pass it as an argument")
        if self.version == self.memory.version:
            return self._expression
        if self._view is None:
            message = "this array may share memory with a reshaped one that has changed, as their layout decides"
            raise untraceable(message, "call .copy() on the reshaped one", self.memory.written_at)
        return self._view.read().expression

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtypes.numpy_dtype(self.type.dtype or "")

    @property
    def ndim(self) -> int:
        return len(self.type.shape or ())

    @property
    def sizes(self) -> list[Any]:
        """Its shape: numbers, and Python integers of the trace."""
        return [self._size(axis, size) for axis, size in enumerate(self.type.shape or ())]

    def _size(self, axis: int, size: Size) -> Any:
        if not isinstance(size, Symbol):
            return size
        recorder = self._trace.recorder
        node = recorder.index(recorder.pick(self.expression, "shape"), axis, "size")
        return natural(wrap(node, True, lambda: symbols.substitute(size, _known_size)))

    def share_memory(self, base: "Tensor", view: View | None = None) -> "Tensor":
        """Without a `view`, NumPy may or may not have copied, so neither may be read once the other changes."""
        if (self.ndim or self.is_array) and (base.ndim or base.is_array):
            self.memory, self.version, self._view = base.memory, base.memory.version, view
        return self

    def assign(self, value: Any) -> None:
        """Replaces all its elements, as seen by every view."""
        if self.memory.owner:
            fix = f"work on `{self.memory.owner}.copy()`, and return that"
            raise untraceable(f"a traced function cannot write to {self.memory.owner}", fix)
        if self.memory.scope is not self._trace.scope:
            raise untraceable("this writes to an array from outside the step", "carry it, or write to a copy")
        if self._view:
            return self._view.write(value)
        if variable := self._trace.names.get(getattr(self._expression, "name", "")):
            self._trace.names.setdefault(getattr(value.expression, "name", ""), variable)
        self.memory.version += 1
        self.memory.written_at = user_location()
        self._expression, self.known, self.is_natural, self.version = value.expression, None, False, self.memory.version

    def value(self, need: str) -> Any:
        if self.known is None or self.version != self.memory.version:
            fix = "use np.exp, np.minimum, np.where, & and the like, graphop.cond to choose and graphop.repeat to loop"
            raise untraceable(f"{need} needs a value that is only known when the graph runs", fix)
        return self.known()


def _known_size(symbol: Symbol) -> Any:
    value, index = symbol.operands
    trace = current()
    if (source := trace.traced.get(value)) is None:
        raise untraceable("Python needs a size that is only known when the graph runs", "use .shape[0] or .size")
    return trace.fix(source.expression.name, index) if symbol.operation == "dim" else int(source.value("a size"))


def wrap(expression: Expression, is_python: bool = False, known: Callable[[], Any] | None = None) -> Any:
    return Tensor.kind(expression, is_python, known)


def natural(tensor: Any) -> Any:
    tensor.is_natural = True
    return tensor


def as_array(tensor: Any, is_array: bool = True) -> Any:
    tensor.is_array = is_array
    return tensor


def holds_tensors(given: Any) -> bool:
    return isinstance(given, Tensor) or (isinstance(given, list | tuple) and any(map(holds_tensors, given)))


def is_known(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return all(map(is_known, given))
    return not isinstance(given, Tensor) or (given.known is not None and given.version == given.memory.version)


def real_value(given: Any) -> Any:
    if isinstance(given, list | tuple) and holds_tensors(given):
        return type(given)(map(real_value, given))
    return given.value("this") if isinstance(given, Tensor) else given


def promotes_as(given: Any) -> Any:
    """A dtype, or Python's int, float or complex."""
    if type(given) in (int, float, complex):
        return type(given)
    tensor = given if isinstance(given, Tensor) else tensor_of(given) if holds_tensors(given) else np.asarray(given)
    return (
        _PYTHON_TYPES[tensor.dtype.kind]
        if getattr(tensor, "is_python", False) and tensor.dtype != bool
        else tensor.dtype
    )


def own_dtype(given: Any) -> np.dtype[Any]:
    """That of `np.asarray(given)`."""
    dtype: np.dtype[Any] = np.dtype(promotes_as(given))
    return dtype


def common_dtype(*given: Any) -> np.dtype[Any]:
    return np.result_type(*(kind() if isinstance(kind := promotes_as(each), type) else kind for each in given))


def tensor_of(given: Any, dtype: Any = None) -> Any:
    """As `np.asarray`."""
    if isinstance(given, Tensor):
        dtype = own_dtype(given) if dtype is None else np.dtype(dtype)
        if given.dtype == dtype and not (given.is_python or given.type.is_literal):
            return given
        known = (lambda: np.asarray(given.value("this"), dtype)[()]) if is_known(given) else None
        made = wrap(operand(given, dtype, is_pinned=True), known=known)
        made.is_natural = given.is_natural
        return made
    if holds_tensors(given):
        dtype = np.result_type(*map(own_dtype, given)) if dtype is None else dtype
        return call("Pack", [tensor_of(each, dtype).expression for each in given])
    array = np.array(given, dtype)
    if dtypes.name_of(array.dtype) not in dtypes.KINDS:
        raise untraceable(f"an array of dtype {array.dtype} cannot be traced", "use numbers")
    return wrap(current().recorder.operand(array), known=lambda: array[()] if array.ndim == 0 else array.copy())


def operand(given: Any, dtype: Any, is_pinned: bool = False) -> Any:
    """For a port of that dtype. Unless it `is_pinned`, a number is left for another input to give it the dtype."""
    dtype, recorder = np.dtype(dtype), current().recorder
    if not isinstance(given, Tensor):
        if type(given) in (int, float, bool) and not is_pinned and dtype.kind in "iuf":
            return np.array(given, dtype).item() if dtype.kind != "f" else float(given)
        return tensor_of(given, dtype).expression
    if given.is_python and given.dtype.kind == "i" and dtype.kind in "iu" and dtype != np.int64:
        given = _fitting(given, dtype)
    if given.type.is_literal:  # A size, which is converted as an integer is.
        return recorder.cast(given.expression if dtype.kind != "b" else recorder.cast(given.expression, "int64"), dtype)
    return given.expression if given.dtype == dtype else recorder.cast(given.expression, dtype)


def _fitting(number: Any, dtype: np.dtype[Any]) -> Any:
    """NumPy refuses a Python integer that the dtype cannot hold, where a cast would wrap it."""
    wide, limits = tensor_of(number, np.int64), np.iinfo(dtype)
    room = np.minimum(wide.astype(float) - limits.min, limits.max - wide.astype(float))
    return checked(wide, room, f"room_in_{dtype}", "[0, inf)")


def checked(result: Any, number: Any, name: str, interval: str) -> Any:
    """The result, after a check at run time that the number is in the interval."""
    check = call("CheckRange", tensor_of(number, float), interval=interval)
    current().names[check.expression.name] = name
    return np.where(check >= 0, result, result)


def operands(given: Sequence[Any], dtype: Any) -> list[Any]:
    """For ports that share a dtype."""
    has_tensor = any(isinstance(each, Tensor) for each in given)
    return [operand(each, dtype, not has_tensor) for each in given]


def plain(given: Any) -> Any:
    """As the recorder takes it, in its own dtype."""
    if isinstance(given, list | tuple) and holds_tensors(given):
        return list(map(plain, given))
    return given.expression if isinstance(given, Tensor) else given


def shape_operand(shape: Any) -> list[Any]:
    if isinstance(shape, Tensor):
        shape = [shape] if shape.ndim == 0 else list(shape)  # type: ignore[call-overload]
    sizes = list(shape) if isinstance(shape, Sequence | np.ndarray) else [shape]
    if any(own_dtype(size).kind not in "iu" for size in sizes):
        raise untraceable("a size must be an integer", "divide with //")
    return [
        operand(size, np.int64)
        if isinstance(size, Tensor) and not size.type.is_literal
        else plain(size)
        if isinstance(size, Tensor)
        else int(size)
        for size in sizes
    ]


def call(op: str, *inputs: Any, **keywords: Any) -> Any:
    return wrap(current().recorder.call(op, *map(plain, inputs), **keywords))
