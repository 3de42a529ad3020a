"""One tracing of a function: the graph so far, where its inputs come from, and what must hold to reuse it."""

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import pairwise, takewhile
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from graphop.base.errors import Diagnostic, GraphError, Location
from graphop.ir.model import Expression, Name
from graphop.ir.recorder import Recorder
from graphop.spec.symbols import Size, Symbol, Value

Arguments = tuple[Any, ...]
_LIBRARIES = ("graphop", "numpy", "scipy", "contextlib")
_STORES = ("STORE_FAST", "STORE_DEREF")
_current: ContextVar["Trace | None"] = ContextVar("trace", default=None)


class Source(NamedTuple):
    """Finds a value again on a later call: an argument, a global, or a part of one."""

    name: str
    get: Callable[[Arguments], Any]
    is_argument: bool = False


class Trace:
    """With `is_standalone`, the graph will run without the function, so what that captures becomes constants."""

    def __init__(self, recorder: Recorder, arguments: Arguments, is_standalone: bool) -> None:
        self._recorder, self.arguments, self.is_standalone = recorder, arguments, is_standalone
        self.inputs: dict[str, Source] = {}
        self.input_names: dict[Value, str] = {}
        self.guards: list[Callable[[Arguments], Any]] = []
        self.fixed: dict[tuple[str, int | None], Any] = {}  # What Python needed: an input's value, or one of its sizes.
        self.fixed_beforehand: dict[tuple[str, int | None], Any] = {}  # The same, from an earlier trace of this call.
        self.names: dict[str, str] = {}  # The user's variable for each node that has one.
        self._last_named: dict[tuple[CodeType, int], str] = {}
        self.scope = object()  # Changes inside a loop's step, and a conditional's side.
        self.open_scopes = [self.scope]
        self.traced: dict[Value, Any] = {}  # Each input and each Python scalar, by what the compiler knows of it.

    @property
    def recorder(self) -> Recorder:
        """Pointing at the user's line."""
        self._recorder.location = user_location()
        return self._recorder

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextmanager
    def inner_scope(self) -> Iterator[None]:
        self.open_scopes.append(scope := object())
        self.scope = scope
        try:
            yield
        finally:
            self.open_scopes.pop()
            self.scope = self.open_scopes[-1]

    def fix(self, name: str, axis: int | None = None) -> Any:
        """An input's value, or one of its sizes. The trace is then kept for that alone."""
        if (name, axis) not in self.fixed:
            get = self.inputs[name].get
            if axis is None:
                text = repr(value := get(self.arguments))  # Unlike ==, this tells -0.0 from 0.0, and matches a NaN.
                self.guards.append(lambda arguments: repr(get(arguments)) == text)
            else:
                value = get(self.arguments).shape[axis]
                self.guards.append(lambda arguments: get(arguments).shape[axis] == value)
            self.fixed[name, axis] = value
        return self.fixed[name, axis]

    def keeps_positive(self, size: Size) -> bool:
        """Whether the size is above 0 wherever this trace is used. If it is an input's, a guard sees to that."""
        if not isinstance(size, Symbol):
            return bool(size)
        if size.depth or (name := self.input_names.get(size.operands[0])) is None:
            return False
        get, axis = self.inputs[name].get, size.operands[1]

        def is_positive(arguments: Arguments) -> Any:
            return (get(arguments).shape[axis] if size.operation == "dim" else get(arguments)) > 0

        if (size.operation != "dim" and size.operands[0].shape) or not is_positive(self.arguments):
            return False
        self.guards.append(is_positive)
        return True

    def traced_input(self, tensor: Any) -> Any:
        self.traced[tensor.type], self.input_names[tensor.type] = tensor, tensor.expression.name
        return tensor

    def name_after_variable(self, expression: Expression) -> None:
        """If the user's line is about to assign the value."""
        frame = _user_frame()
        if not frame or not isinstance(expression, Name) or expression.name in self.inputs:
            return
        if (variable := _assignments(frame.f_code).get(frame.f_lasti)) and expression.name not in self.names:
            place = (
                frame.f_code,
                frame.f_lasti,
            )  # A function names each of its steps in turn, and the last is its result.
            self.names.pop(self._last_named.get(place, ""), None)
            self.names[expression.name], self._last_named[place] = variable, expression.name


def current() -> Trace:
    if (trace := _current.get()) is None:
        raise untraceable("this value belongs to a trace that is over", "return it from the function instead")
    return trace


def is_tracing() -> bool:
    return _current.get() is not None


def untraceable(message: str, fix: str, location: Location | None = None) -> GraphError:
    return GraphError([Diagnostic("untraceable", message, location or user_location(), fix)])


def _user_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
    return frame


def user_location() -> Location:
    frame = _user_frame()
    return Location(frame.f_code.co_filename, frame.f_lineno) if frame else Location("<function>")


@lru_cache(maxsize=256)
def _assignments(code: CodeType) -> dict[int, str]:
    """The variable that takes each instruction's result, by any offset in that instruction."""
    found, start = dict[int, str](), 0
    for instruction in dis.get_instructions(code):
        if instruction.opname.startswith(_STORES):
            name = instruction.argval if isinstance(instruction.argval, str) else instruction.argval[0]
            found |= dict.fromkeys(range(start, instruction.offset), name)
        if instruction.opname != "CALL" or sys.version_info >= (3, 12):  # In 3.11, PRECALL may make the call.
            start = instruction.offset
    return found


def variable_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    return code.co_varnames[: code.co_argcount] if code else ()


def unpacked_names(function: Callable[..., Any], parameter: str) -> list[str]:
    """Those in a line such as `x, y = parameter`."""
    steps = list(dis.get_instructions(function.__code__)) if hasattr(function, "__code__") else []
    for place, (load, unpack) in enumerate(pairwise(steps)):
        if load.argval == parameter and unpack.opname == "UNPACK_SEQUENCE":
            stores = takewhile(lambda each: each.opname.startswith(_STORES), steps[place + 2 :])
            return [str(name) for store in stores for name in np.ravel(store.argval)][: unpack.argval]
    return []
