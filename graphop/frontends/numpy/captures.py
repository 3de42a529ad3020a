"""What a traced function sees of its arguments, globals and closure. Nothing outside it is changed.

An array becomes an input that is read on each call. Anything else is watched, and a change causes a new trace.
"""

import builtins
import copy
import enum
import functools
import operator
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.frontends.numpy.arrays import named
from graphop.frontends.numpy.dispatch import FUNCTIONS, apply_function, constants_in
from graphop.frontends.numpy.functions import Concatenator
from graphop.frontends.numpy.python_types import BUILT_INS, MATH
from graphop.frontends.numpy.trace import Arguments, Source, Trace, untraceable
from graphop.frontends.numpy.values import Tensor, as_array, holds_tensors, tensor_of, wrap
from graphop.ir.recorder import valid_name

StandIn = Callable[[Any, Source], Any]  # For graphop's own objects. It gives NotImplemented for any other.
_ARRAYS, _NUMBERS = (np.ndarray, np.memmap), (bool, int, float, complex)
_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, np.generic, np.dtype, enum.Enum, frozenset)
_RANDOM_TYPES = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
_RANDOM_MODULES = ("numpy.random", "random", "secrets", "scipy.stats")
_OPAQUE = {*sys.stdlib_module_names, "numpy", "scipy", "graphop"} - {"__main__"}  # Their code is not rebound.


def kind_of(value: Any) -> Any:
    """All that a trace depends on in an input."""
    return (value.dtype, value.ndim) if type(value) in _ARRAYS else type(value)


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, _PLAIN)


def _module_of(value: Any) -> str:
    owner = getattr(value, "__self__", None) if isinstance(value, BuiltinFunctionType | MethodType) else None
    if isinstance(owner, _RANDOM_TYPES):
        return "random"
    return str(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or "")


class Captures:
    def __init__(self, trace: Trace, stand_in: StandIn) -> None:
        self.trace, self.stand_in = trace, stand_in
        self.functions: dict[FunctionType, FunctionType] = {}
        self.unchanged: list[tuple[str, Callable[[], bool]]] = []  # What the function must leave as it found it.

    def capture(self, value: Any, source: Source) -> Any:
        get, guards = source.get, self.trace.guards
        if isinstance(value, Tensor):
            return value
        if type(value) in _ARRAYS or (
            source.is_argument and (type(value) in _NUMBERS or isinstance(value, np.number | np.bool_))
        ):
            return self.input(value, source)
        if hasattr(type(value), "__array__") and not isinstance(value, np.generic):
            message = f"{source.name} is a {type(value).__name__}, whose operators and methods are not NumPy's"
            raise untraceable(message, "convert it with np.asarray first")
        if _is_plain(value):
            snapshot, text, given = copy.deepcopy(value), repr(value), copy.deepcopy(value)
            is_frozen = isinstance(value, _PLAIN)
            guards.append(lambda arguments: (is_frozen and get(arguments) is value) or repr(get(arguments)) == text)
            self.unchanged.append((source.name, lambda: repr(given) == repr(snapshot)))
            return given
        if (found := self.stand_in(value, source)) is not NotImplemented:
            return found
        if isinstance(value, list | tuple | dict):
            return self.container(value, source)
        if isinstance(value, MethodType) and _module_of(value).partition(".")[0] not in _OPAQUE:
            return MethodType(*(self.part(value, source, name) for name in ("__func__", "__self__")))
        if isinstance(value, functools.partial):
            function, given, keywords = (self.part(value, source, name) for name in ("func", "args", "keywords"))
            return functools.partial(function, *given, **keywords)
        is_library = isinstance(value, np.ufunc) or _module_of(value).partition(".")[0] in _OPAQUE
        if isinstance(value, FunctionType) and not is_library:
            guards.append(lambda arguments: get(arguments) is value)
            return self.function(value)
        if isinstance(value, _RANDOM_TYPES) or (is_library and (callable(value) or isinstance(value, ModuleType))):
            guards.append(lambda arguments: get(arguments) == value)
            return self.library_object(value, source)
        guards.append(lambda arguments: type(get(arguments)) is type(value))
        return _Watched(self, value, source)

    def part(self, value: Any, source: Source, name: Any, getter: Callable[[Any], Any] = operator.attrgetter) -> Any:
        read = getter(name)
        label = str(name) if getter is operator.attrgetter or isinstance(name, str) else f"{source.name}_{name}"
        return self.capture(read(value), Source(label, lambda arguments: read(source.get(arguments))))

    def container(self, value: Any, source: Source) -> Any:
        def keys(container: Any) -> tuple[Any, ...]:
            return type(container), list(container) if isinstance(container, dict) else range(len(container))

        found = keys(value)
        self.trace.guards.append(lambda arguments: keys(source.get(arguments)) == found)
        parts = [self.part(value, source, key, operator.itemgetter) for key in found[1]]
        made = (
            dict(zip(value, parts, strict=True))
            if isinstance(value, dict)
            else getattr(value, "_make", type(value))(parts)
        )
        before = list(map(id, parts))
        self.unchanged.append(
            (source.name, lambda: list(map(id, made.values() if isinstance(made, dict) else made)) == before)
        )
        return made

    def input(self, value: Any, source: Source) -> Any:
        trace, get, kind = self.trace, source.get, kind_of(value)
        is_python = type(value) in _NUMBERS
        array = np.asarray(value) if is_python else take_in(value).array
        dtype = dtypes.name_of(array.dtype)
        if dtype not in dtypes.KINDS:
            raise untraceable(f"{source.name} does not fit 64 bits", "pass it as a float")
        if trace.is_standalone and not source.is_argument:
            made = tensor_of(array)
        else:
            sizes = [trace.fixed_beforehand.get((valid_name(source.name), axis), "_") for axis in range(array.ndim)]
            node = trace.recorder.input(source.name, f"{dtype}[{', '.join(map(str, sizes))}]".removesuffix("[]"))
            trace.inputs[node.name] = source
            made = trace.traced_input(wrap(node, is_python, None if array.ndim else lambda: trace.fix(node.name)))
        if not source.is_argument or type(value) is np.memmap:
            trace.guards.append(lambda arguments: kind_of(get(arguments)) == kind)
        made.is_array = type(value) in _ARRAYS
        made.memory.owner = source.name * made.is_array
        return made

    def function(self, original: FunctionType) -> FunctionType:
        """A copy that finds stand-ins in its globals, closure and defaults."""
        if original not in self.functions:
            code, cells = original.__code__, original.__closure__ or ()
            names, closure = _Globals(self, original.__globals__), tuple(CellType() for _ in cells)
            made = self.functions[original] = FunctionType(code, names, original.__name__, None, closure)
            whole = Source(original.__name__, lambda _: original)
            made.__defaults__, made.__kwdefaults__ = (
                self.part(original, whole, name) for name in ("__defaults__", "__kwdefaults__")
            )
            for name, cell, copied in zip(code.co_freevars, cells, closure, strict=True):
                with suppress(ValueError):  # The cell is still empty.
                    self._fill(name, cell, copied)
        return self.functions[original]

    def _fill(self, name: str, cell: CellType, copied: CellType) -> None:
        given = copied.cell_contents = self.capture(cell.cell_contents, Source(name, lambda _: cell.cell_contents))
        self.unchanged.append((name, lambda: copied.cell_contents is given))

    def library_object(self, value: Any, source: Source) -> Any:
        module = _module_of(value)
        if isinstance(value, _RANDOM_TYPES) or any(f"{module}.".startswith(f"{each}.") for each in _RANDOM_MODULES):
            return _Frozen(source.name)
        if isinstance(value, ModuleType):
            return _Module(self, value) if module.partition(".")[0] in ("numpy", "scipy", "graphop", "math") else value
        if module == "math":
            return MATH.get(value, value)
        if isinstance(value, np.ufunc):
            return _Ufunc(value)
        if value is np.r_:
            return Concatenator()
        if isinstance(value, type) and value in np.sctypeDict.values():
            return _ScalarType(value)
        if not module.startswith("numpy") or not callable(value) or isinstance(value, type):
            return value

        def function(*given: Any, **keywords: Any) -> Any:
            if holds_tensors([*given, *keywords.values()]) or (value in FUNCTIONS and value.__name__ in _CREATORS):
                result = apply_function(value, given, keywords)
                if value.__name__.removesuffix("_like") in _GIVE_ARRAYS and isinstance(result, Tensor):
                    is_scalar = given and result is given[0] and not (result.ndim or result.is_array)
                    result = as_array(result.copy() if is_scalar else result)  # type: ignore[attr-defined]
                return named(result)
            return constants_in(value(*given, **keywords))

        return function

    def check_unchanged(self) -> None:
        for name, is_unchanged in self.unchanged:
            if not is_unchanged():
                raise untraceable(f"the function changes {name}, which later calls would not", "return the new value")


_CREATORS = ("zeros", "ones", "empty", "full")  # These are not stored as constants.
_GIVE_ARRAYS = (*_CREATORS, "array", "asarray", "asanyarray", "copy", "where", "select")  # Even with no axes.


class _Globals(dict[str, Any]):
    """Captures each global when the function first reads it."""

    def __init__(self, captures: Captures, real: dict[str, Any]) -> None:
        def import_stand_in(*arguments: Any) -> Any:
            module = builtins.__import__(*arguments)
            return captures.capture(module, Source(module.__name__, lambda _: module))

        kept: dict[str, Any] = {name: real[name] for name in ("__name__", "__package__", "__spec__") if name in real}
        super().__init__(kept, __builtins__=vars(builtins) | BUILT_INS | {"__import__": import_stand_in})
        self.captures, self.real = captures, real
        self.given: dict[str, Any] = dict(self)
        captures.unchanged.append(
            ("a global", lambda: all(self.given.get(key, self) is each for key, each in self.items()))
        )

    def __missing__(self, name: str) -> Any:
        real = self.real
        self[name] = self.given[name] = self.captures.capture(real[name], Source(name, lambda _: real[name]))
        return self[name]


class _Module:
    def __init__(self, captures: Captures, module: ModuleType) -> None:
        self.__captures, self.__module = captures, module

    def __getattr__(self, name: str) -> Any:
        value, source = getattr(self.__module, name), Source(f"{self.__module.__name__}.{name}", lambda _: None)
        if isinstance(value, _PLAIN):
            return value
        found = self.__captures.stand_in(value, source._replace(get=lambda _: value))
        return self.__captures.library_object(value, source) if found is NotImplemented else found


class _Ufunc:
    """Takes lists of traced values too, and gives an array that a traced value can index."""

    def __init__(self, ufunc: Any) -> None:
        self.__ufunc = ufunc

    def __call__(self, *given: Any, **keywords: Any) -> Any:
        operands = [
            tensor_of(each) if isinstance(each, list | tuple) and holds_tensors(each) else each for each in given
        ]
        return constants_in(self.__ufunc(*operands, **keywords))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__ufunc, name)


class _ScalarType:
    """As np.float32, which is a dtype and converts."""

    def __init__(self, kind: type) -> None:
        self.dtype: np.dtype[Any] = np.dtype(kind)

    def __call__(self, value: Any = 0) -> Any:
        return named(tensor_of(value, self.dtype)) if holds_tensors(value) else constants_in(self.dtype.type(value))

    def __instancecheck__(self, value: Any) -> bool:
        return isinstance(value, self.dtype.type)

    def __subclasscheck__(self, other: Any) -> bool:
        return issubclass(other, self.dtype.type)

    def __eq__(self, other: Any) -> bool:
        return bool(self.dtype == other)

    def __hash__(self) -> int:
        return hash(self.dtype.type)


class _Frozen:
    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, _: str) -> Any:
        return self()

    def __call__(self, *_: Any, **__: Any) -> Any:
        message = f"{self.__name} would draw only once, while the function is traced"
        raise untraceable(message, "pass a graphop.Generator as an argument, and draw from that")


class _Watched:
    """One of the user's objects, classes or modules. Each attribute is captured when it is read."""

    def __init__(self, captures: Captures, value: Any, source: Source) -> None:
        object.__setattr__(self, "state", (captures, value, source, {}))

    def __getattribute__(self, name: str) -> Any:
        captures, value, source, seen = object.__getattribute__(self, "state")
        if name == "__class__":
            return type(value)
        if name not in seen:
            getter = getattr(type(value), name, None)
            if isinstance(getter, property) and isinstance(getter.fget, FunctionType):
                return captures.function(getter.fget)(self)
            seen[name] = captures.part(value, source, name)
        return seen[name]

    def __setattr__(self, name: str, _: Any) -> None:
        raise untraceable(f"the function sets .{name}, which later calls would not", "return the new value")

    def __call__(self, *given: Any, **keywords: Any) -> Any:
        captures, value, source, _ = object.__getattribute__(self, "state")
        if isinstance(value, type):
            if _has_methods(value) and not issubclass(value, Exception):  # They would not see the stand-ins.
                raise untraceable(f"{source.name} has methods, so it cannot be made here", "pass one as an argument")
            captures.trace.guards.append(lambda arguments: source.get(arguments) is value)
            return value(*given, **keywords)
        return _special(self, "__call__")(*given, **keywords)

    def __instancecheck__(self, other: Any) -> bool:
        return isinstance(other, object.__getattribute__(self, "state")[1])

    def __subclasscheck__(self, other: Any) -> bool:
        return issubclass(other, object.__getattribute__(self, "state")[1])

    def __eq__(self, other: Any) -> bool:
        captures, value, source, _ = object.__getattribute__(self, "state")
        captures.trace.guards.append(lambda arguments: source.get(arguments) is value)
        return bool(value == other)

    def __getitem__(self, key: Any) -> Any:
        return _special(self, "__getitem__")(key)

    def __len__(self) -> int:
        return int(_special(self, "__len__")())

    def __bool__(self) -> bool:
        captures, value, source, _ = object.__getattribute__(self, "state")
        return bool(captures.capture(bool(value), Source(source.name, lambda arguments: bool(source.get(arguments)))))


def _has_methods(kind: type) -> bool:
    """Apart from those that a dataclass or named tuple is given."""
    members = (each for base in kind.__mro__ if _module_of(base) not in _OPAQUE for each in vars(base).values())
    functions = (getattr(each, "fget", None) or getattr(each, "__func__", each) for each in members)
    return any(
        isinstance(each, FunctionType)
        and each.__code__.co_filename != "<string>"
        and each.__globals__.get("__name__") not in _OPAQUE
        for each in functions
    )


def _special(watched: _Watched, name: str) -> Any:
    captures, value, source, _ = object.__getattribute__(watched, "state")
    if not isinstance(method := getattr(type(value), name, None), FunctionType):
        raise untraceable(
            f"{source.name} is a {type(value).__name__}, which cannot be traced", "use it outside the function"
        )
    return MethodType(captures.function(method), watched)


def arguments_source(name: str, place: int) -> Source:
    getter: Callable[[Arguments], Any] = operator.itemgetter(place)
    return Source(name, getter, is_argument=True)
