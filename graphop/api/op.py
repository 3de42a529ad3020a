"""Op classes, compiled from their specs."""

import inspect
from collections import namedtuple
from collections.abc import Hashable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from graphop._kernels import Kernel, runtime
from graphop.base.dtypes import Array
from graphop.base.errors import Problem
from graphop.compiler.assembler import assemble
from graphop.compiler.nodes import Block, KernelNode, Origin, is_own_size
from graphop.runtime.feeds import Feeds, Guards, input_error, misnamed
from graphop.runtime.program import Program
from graphop.runtime.python_kernels import call_python_kernel
from graphop.runtime.streams import Streams
from graphop.spec.attrs import bind_attrs
from graphop.spec.checking import Check
from graphop.spec.describe import docstring
from graphop.spec.inference import Argument, tensors
from graphop.spec.model import Spec, python_name
from graphop.spec.symbols import Value

if TYPE_CHECKING:
    from graphop.api.library import Library


def in_line(spec: Spec, arguments: dict[str, Argument]) -> list[tuple[str, Value | None]]:
    """Each input's port and value, as a kernel takes them."""
    return [
        (name, value)
        for name, port in spec.inputs.items()
        for value in tensors(arguments[name]) or ([] if port.dynamic else [None])
    ]


def seeds_of(attrs: dict[str, Any]) -> tuple[int, int]:
    seed, seed2 = (value if isinstance(value := attrs.get(name), int) else 0 for name in ("seed", "seed2"))
    return seed, seed2


@lru_cache(maxsize=1024)
def _shared_routes(library: "Library", op: str, attrs: str) -> list[Any]:
    """Equal instances share their plans, so that `ops.TopKV2()(x, 3)` plans only once."""
    return []


class Op(runtime.Runner):  # type: ignore[misc]
    """Attrs go to the constructor, and inputs to the call."""

    spec: ClassVar[Spec]
    _library: ClassVar["Library"]
    _results: ClassVar[Any]  # The named tuple for its outputs, unless it has just one.
    _places: ClassVar[dict[str, int]]
    _dynamic_places: ClassVar[tuple[int, ...]]
    _spelt: ClassVar[dict[str, str]]  # Each input and attr by its name in Python.

    def __init__(self, /, *misplaced: Any, **attrs: Any) -> None:
        spec = self.spec
        try:
            if misplaced:
                fix = f"write {spec.name}({'attrs by name' if spec.attrs else ''})({', '.join(spec.inputs)})"
                raise Problem("misplaced_input", "the class takes attrs, and its instance takes the inputs", fix)
            self.attrs = bind_attrs(spec, {self._spelt.get(name, name): value for name, value in attrs.items()})
        except Problem as problem:
            raise problem.input_error(spec.name) from None
        planned_for = self.attrs | {"seed": 0, "seed2": 0} if spec.stateful else self.attrs
        routes = _shared_routes(self._library, spec.name, repr(planned_for))
        self._place(Origin(spec.name), Streams() if spec.stateful else None, "", routes)

    def _place(self, origin: Origin, streams: Streams | None, stream_key: Hashable, routes: list[Any]) -> None:
        """Sets where errors point and where the state lives, which for a graph's node is in the graph."""
        self._origin, self._streams, self._stream_key = origin, streams, stream_key
        stream = streams.state(stream_key, seeds_of(self.attrs)) if streams else None
        defaults = [None] * len(self.spec.inputs)
        self._set_up(self._places, defaults, self._dynamic_places, self._results, streams, routes, stream)

    def reset(self) -> None:
        """Rewinds a stateful op to the start of its stream."""
        if self._streams:
            self._streams.reset()

    def _refuse_names(self, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        problem = misnamed(self.spec, len(args), [self._spelt.get(name, name) for name in kwargs])
        raise input_error([problem] if problem else [], self._origin)

    def _plan(self, arranged: list[Any]) -> tuple[Program, bool]:
        """An op call is a plan of one node."""
        spec, kernel = self.spec, self._library.kernel_of(self.spec.name)
        assert isinstance(kernel, Kernel)
        feeds = Feeds(spec, self.attrs, arranged, self._origin)
        arguments: dict[str, Argument] = {}
        inputs: list[Value | None] = []
        arrays: dict[Value, Array] = {}
        for name, port in spec.inputs.items():
            dtypes = feeds.check.typing.inputs.get(name, [])
            values = {
                Value.of_rank(dtype, each.ndim): each for dtype, each in zip(dtypes, feeds.arrays[name], strict=True)
            }
            arrays |= values
            arguments[name] = tuple(values) if port.dynamic else next(iter(values), None)
            inputs += [*values, None] if port.dynamic or not values else values
        guards = Guards(arrays)
        check = Check(spec, self.attrs, arguments, guards.specialize)
        outputs = [check.output(port) for port in spec.outputs.values()]
        if check.problems:
            raise input_error(check.problems, self._origin)
        node = kernel_node(self._origin, kernel, check, arguments, outputs, self._streams, self._stream_key)
        return assemble(Block([], [node], outputs), inputs, guards.tests), not feeds.check.typing.depends_on_values

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._library, self.spec.name, self.attrs, self._streams)

    def __repr__(self) -> str:
        changed = {
            name: value for name, value in self.attrs.items() if value not in (None, self.spec.attrs[name].default)
        }
        return f"{self.spec.name}({', '.join(f'{python_name(name)}={value!r}' for name, value in changed.items())})"


class PythonOp(Op):
    """An op whose kernel, if it has one, is a Python function."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        kernel = self._library.kernel_of(self.spec.name)
        feeds = Feeds(self.spec, self.attrs, self._arrange(args, kwargs), self._origin)
        if not callable(kernel):
            raise no_kernel(self.spec).input_error(str(self._origin), self._origin.location)
        results = call_python_kernel(kernel, feeds, self.attrs, self._origin)
        return results[0] if len(results) == 1 else self._results(*results)


def no_kernel(spec: Spec) -> Problem:
    return Problem("no_kernel", "the op has no kernel", f'register one with @library.kernel("{spec.name}")')


def kernel_node(
    origin: Origin,
    kernel: Kernel,
    check: Check,
    arguments: dict[str, Argument],
    outputs: list[Value],
    streams: Streams | None,
    stream_key: Hashable,
) -> KernelNode:
    spec, placed = check.spec, in_line(check.spec, arguments)
    return KernelNode(
        origin,
        [value for _, value in placed],
        outputs,
        check.conditions,
        spec=spec,
        attrs=dict(check.attrs),
        ports=[name for name, _ in placed],
        kernel=kernel,
        sizes=[0 if is_own_size(size, value) else size for value in outputs for size in value.shape or ()],
        independent_axes=check.independent_axes(outputs),
        names=check.names,
        stream=streams.state(stream_key, seeds_of(dict(check.attrs))) if streams and spec.stateful else None,
    )


def _restore(library: "Library", name: str, attrs: dict[str, Any], streams: Streams | None) -> Op:
    op = library.op_class(name)(**attrs)
    if streams:
        op._place(op._origin, streams, "", [])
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


def compile_op(spec: Spec, library: "Library", is_built_in: bool) -> type[Op]:
    places = {spelling: place for place, name in enumerate(spec.inputs) for spelling in (name, python_name(name))}
    members = {
        "spec": spec,
        "_library": library,
        "_places": places,
        "_dynamic_places": tuple(place for place, port in enumerate(spec.inputs.values()) if port.dynamic),
        "_spelt": {python_name(name): name for name in (*spec.inputs, *spec.attrs)},
        "_results": results_type(spec.name, tuple(spec.outputs)) if len(spec.outputs) != 1 else None,
        "__signature__": _Signature(),
        "__doc__": docstring(spec),
        "__module__": "graphop.ops",
    }
    return type(spec.name, (Op if is_built_in else PythonOp,), members)


@cache
def results_type(op: str, names: tuple[str, ...]) -> type:
    fields = namedtuple("Results", map(python_name, names), rename=True)  # type: ignore[misc]
    pickled_as = {"__reduce__": lambda self: (_restore_results, (op, names, tuple(self)))}
    return type(f"{op}Results", (fields,), {"__slots__": (), **pickled_as})


def _restore_results(op: str, names: tuple[str, ...], arrays: tuple[Any, ...]) -> Any:
    return results_type(op, names)(*arrays)
