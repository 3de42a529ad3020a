"""Op classes, compiled from their specs."""

import inspect
from collections import namedtuple
from contextlib import nullcontext
from functools import cache, lru_cache
from typing import Any, ClassVar, Protocol

from graphop._kernels import Kernel
from graphop.base.errors import Problem
from graphop.base.forks import cached_property
from graphop.compiler.builder import CallSite
from graphop.compiler.nodes import Origin
from graphop.runtime.runners import Convention, Environment, KernelSource, OpRunner
from graphop.runtime.streams import Streams
from graphop.spec.attrs import bind_attrs
from graphop.spec.describe import docstring
from graphop.spec.model import Spec, python_name
from graphop.spec.results import by_output

_NO_STATE = Streams()


class OpSource(KernelSource, Protocol):
    def op_class(self, name: str) -> type["Op"]: ...


@lru_cache(maxsize=1024)
def _shared_routes(library: OpSource, spec: Spec, attrs: str, has_kernel: bool) -> list[Any]:
    """Equal instances share their plans, so that `ops.TopKV2()(x, 3)` plans only once."""
    return []


class Op(OpRunner):
    """Attrs go to the constructor, and inputs to the call."""

    spec: ClassVar[Spec]
    _library: ClassVar[OpSource]
    _results: ClassVar[Any]  # The named tuple for its outputs, unless it has just one.
    _convention: ClassVar[Convention]
    _spelt: ClassVar[dict[str, str]]  # Each attr and input by its name in Python.
    _package: ClassVar[Any]  # As the runtime takes it.
    _no_inputs: ClassVar[list[None]]

    def __init__(self, /, *misplaced: Any, **attrs: Any) -> None:
        spec = self.spec
        try:
            if misplaced:
                fix = f"write {spec.name}({'attrs by name' if spec.attrs else ''})({', '.join(spec.inputs)})"
                raise Problem("misplaced_input", "the class takes attrs, and its instance takes the inputs", fix)
            self.attrs = bind_attrs(spec, {self._spelt.get(name, name): value for name, value in attrs.items()})
        except Problem as problem:
            raise problem.input_error(spec.name) from None
        if spec.stateful or spec.body:
            self._start(Streams() if spec.stateful else _NO_STATE)
        else:  # The usual case takes a short cut, as `ops.AddV2()(x, y)` builds an instance for each call.
            routes = _shared_routes(self._library, spec, repr(self.attrs), True)
            self._set_up(*self._convention, self._no_inputs, self._package, None, routes)

    @cached_property
    def _site(self) -> CallSite:
        return CallSite(self.spec, self.attrs, Origin(self.spec.name))

    def _start(self, streams: Streams) -> None:
        spec, kernel = self.spec, self._library.kernel_for(self.spec)
        if spec.stateful and not isinstance(kernel, Kernel):
            routes = []  # Its programs hold its streams. A compiled kernel is handed one on each call.
        else:
            planned_for = self.attrs | {"seed": 0, "seed2": 0} if spec.stateful else self.attrs
            routes = _shared_routes(self._library, spec, repr(planned_for), kernel is not None)
        super().__init__(Environment(self._library, streams), self._site, self._convention, self._package, routes)

    def reset(self) -> None:
        """Rewinds a stateful op to the start of its stream."""
        self._environment.streams.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        streams = self._environment.streams if self.spec.stateful else None
        return _restore, (self._library, self.spec.name, self.attrs, streams)

    def __repr__(self) -> str:
        changed = {
            name: value for name, value in self.attrs.items() if value not in (None, self.spec.attrs[name].default)
        }
        return f"{self.spec.name}({', '.join(f'{python_name(name)}={value!r}' for name, value in changed.items())})"


class _ListOp(Op):
    """An op with a dynamic output. A program has a fixed number of results, so a Python kernel is called directly."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self._library.kernel_for(self.spec), Kernel):
            results = by_output(self.spec, self.attrs, super().__call__(*args, **kwargs))
        else:
            with self._environment.streams.lock if self.spec.stateful else nullcontext():
                results = self._environment.call_python(self._site, self._arrange(args, kwargs))
        return results[0] if len(results) == 1 else self._results(*results)


def _restore(library: OpSource, name: str, attrs: dict[str, Any], streams: Streams | None) -> Op:
    op = library.op_class(name)(**attrs)
    if streams:
        op._start(streams)
    return op


class _Signature:
    """Gives `inspect.signature` the attrs for the class, and the inputs for an instance."""

    def __get__(self, op: Op | None, owner: type[Op]) -> inspect.Signature:
        parameter, parameters = inspect.Parameter, []
        if op is None:
            for name, attr in owner.spec.attrs.items():
                default = (
                    parameter.empty if attr.required else None if attr.default in owner.spec.types else attr.default
                )
                parameters.append(parameter(python_name(name), parameter.KEYWORD_ONLY, default=default))
            return inspect.Signature(parameters)
        may_be_left_out = True  # Python allows a default only if all that follow have one.
        for name, port in reversed(owner.spec.inputs.items()):
            may_be_left_out &= port.optional
            default = None if may_be_left_out else parameter.empty
            parameters.insert(0, parameter(python_name(name), parameter.POSITIONAL_OR_KEYWORD, default=default))
        return inspect.Signature(parameters)


def compile_op(spec: Spec, library: OpSource) -> type[Op]:
    has_lists = any(port.dynamic for port in spec.outputs.values())
    results = results_type(spec.name, tuple(spec.outputs)) if len(spec.outputs) != 1 else None
    members = {
        "spec": spec,
        "_library": library,
        "_convention": Convention.of(spec),
        "_environment": Environment(library, _NO_STATE),
        "_no_inputs": [None] * len(spec.inputs),
        "_spelt": {python_name(name): name for name in (*spec.inputs, *spec.attrs)},
        "_results": results,
        "_package": tuple if has_lists else results,
        "__signature__": _Signature(),
        "__doc__": docstring(spec),
        "__module__": "graphop.ops",
    }
    return type(spec.name, (_ListOp if has_lists else Op,), members)


@cache
def results_type(op: str, names: tuple[str, ...]) -> type:
    fields = namedtuple("Results", map(python_name, names), rename=True)  # type: ignore[misc]
    pickled_as = {"__reduce__": lambda self: (_restore_results, (op, names, tuple(self)))}
    return type(f"{op}Results", (fields,), {"__slots__": (), **pickled_as})


def _restore_results(op: str, names: tuple[str, ...], arrays: tuple[Any, ...]) -> Any:
    return results_type(op, names)(*arrays)
