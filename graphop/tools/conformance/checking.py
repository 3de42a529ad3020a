"""Holds a kernel to its op's reference: the op's body, or else the built-in of its name."""

import ast
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import yaml
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.errors import Unsatisfiable

from graphop._kernels import Kernel
from graphop.api.library import Library, default_library, is_built_in
from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, GraphopError, Problem, SpecError
from graphop.compiler.feeds import Feeds
from graphop.compiler.nodes import Origin
from graphop.ir.catalog import find_spec
from graphop.runtime.python_kernels import PythonKernel
from graphop.spec.attrs import bind_attrs
from graphop.spec.model import Attr, Port, Spec, python_name
from graphop.text import expressions
from graphop.tools.conformance.calls import Call, accepted_calls
from graphop.tools.conformance.comparison import difference
from graphop.tools.conformance.shrinking import shrink
from graphop.tools.kernel_modules import failure_location

CALLS = 500
_SETTINGS = settings(
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)


class Mismatch(NamedTuple):
    difference: str
    example: str  # An entry for the spec's `examples`, which the reference passes.


class Reference:
    """Raises a SpecError if the op has none."""

    def __init__(self, library: Library, name: str) -> None:
        if library.namespace and f"{library.namespace}.{name}" in library.specs.own:
            name = f"{library.namespace}.{name}"
        self.spec = spec = library.op_class(name).spec
        library = library.specs.pack_of(name) or library
        namesake = find_spec(None, name.rpartition(".")[2])
        if spec.stateful:
            raise self.error("no_reference", "it is stateful, so no two kernels need agree", "test a stateless form")
        if spec.body or not library.owns(spec):
            self.op = _with_bodies(library).op_class(name)
        elif namesake and _can_stand_in(namesake, spec):
            self.op = default_library().op_class(namesake.name)
        else:
            reason = "the built-in of its name takes other ports or attrs" if namesake else "no built-in has its name"
            raise self.error("no_reference", f"it has no body, and {reason}", "give its spec a `body`")
        guide = _wrapped_op(spec) if spec.body else namesake
        self.outline = _guided(spec, guide) if guide else spec

    def error(self, code: str, reason: str, fix: str) -> SpecError:
        return SpecError([Diagnostic(code, f"cannot test {self.spec.name}: {reason}", self.spec.location, fix)])

    def own(self, call: Call) -> Call:
        """A call that was made from the outline, as the op takes it."""
        attrs = {name: value for name, value in call.attrs.items() if name in self.spec.attrs}
        return Call([*call.inputs, *[None] * len(self.spec.inputs)][: len(self.spec.inputs)], attrs)

    def __call__(self, call: Call) -> tuple[Any, ...]:
        call = self.own(call)
        if self.op.spec is self.spec:
            return call.run(self.op)
        try:
            attrs = bind_attrs(self.spec, call.attrs)
        except Problem as problem:
            raise problem.input_error(self.spec.name) from None
        Feeds(self.spec, attrs, call.inputs, Origin(self.spec.name))
        return call._replace(attrs={name: attrs[name] for name in attrs if name in self.op.spec.attrs}).run(self.op)


def _with_bodies(library: Library) -> Library:
    """A copy that has a kernel only where there is nothing else, as any other may be under test too."""
    copy = Library(*(spec for spec in library.specs.own.values() if not is_built_in(spec)))
    for name, spec in copy.specs.own.items():
        if not spec.body and (kernel := library.kernel_of(name)):
            copy.kernel(name)(kernel)
    return copy


def _can_stand_in(built_in: Spec, spec: Spec) -> bool:
    """Ports go by position. Any attr of the op's own is left at its default."""
    others = list(built_in.inputs.values())[len(spec.inputs) :]
    unshared = [attr for one, other in ((spec, built_in), (built_in, spec)) for attr in _lacking(one, other)]
    has_ports = len(spec.inputs) <= len(built_in.inputs) and len(spec.outputs) == len(built_in.outputs)
    return has_ports and all(port.optional for port in others) and not any(attr.required for attr in unshared)


def _lacking(spec: Spec, other: Spec) -> list[Attr]:
    return [attr for name, attr in spec.attrs.items() if name not in other.attrs]


def _wrapped_op(spec: Spec) -> Spec | None:
    """The built-in that a body passes all the op's inputs to in order, as those of `import --bind` do."""
    assert spec.body
    every = list(map(python_name, spec.inputs))
    required = [python_name(name) for name, port in spec.inputs.items() if not port.optional]
    for node in (item for item in spec.body.value.values() if isinstance(item.value, str)):
        for call in ast.walk(expressions.parse(node)):
            if isinstance(call, ast.Call) and [ast.unparse(each) for each in call.args] in (every, required):
                return find_spec(None, ast.unparse(call.func))
    return None


def _guided(spec: Spec, guide: Spec) -> Spec:
    """A spec from a header says nothing of shapes, so calls are made from the built-in's, with the op's own dtypes."""
    if any(not port.type.endswith("[...]") for port in spec.inputs.values()) and spec.body:
        return spec
    ports: dict[str, Port] = {}
    for theirs, own in zip(guide.inputs.values(), spec.inputs.values(), strict=False):
        shared = tuple(dtype for dtype in theirs.dtypes if dtype in own.dtypes)
        ports[theirs.name] = replace(theirs, dtypes=shared, optional=theirs.optional and own.optional)
    ports |= {name: replace(port, dtypes=()) for name, port in guide.inputs.items() if name not in ports}
    free = spec.attrs if spec.body else {}
    fixed = {attr.name: replace(attr, choices=(attr.default,)) for attr in _lacking(guide, spec) if not attr.required}
    return replace(guide, inputs=ports, attrs=free | guide.attrs | fixed, location=spec.location)


def find_mismatch(reference: Reference, kernel: Kernel | PythonKernel, calls: int = CALLS) -> Mismatch | None:
    spec = reference.spec
    library = Library(replace(spec, body=None))
    library.kernel(spec.name)(kernel)
    op = library.op_class(spec.name)

    def compare(call: Call) -> str:
        expected = reference(call)
        try:
            with np.errstate(all="ignore"):
                found = call.run(op)
        except SpecError as error:
            return error.diagnostics[0].message
        except Exception as error:
            place = f" at {location}" if (location := failure_location(error)) else ""
            return f"the kernel raises {type(error).__name__}{place}: {error}"
        return difference(spec, reference, call, expected, found)

    def fails(call: Call) -> bool:
        try:
            return bool(compare(call))
        except GraphopError:
            return False

    failures: list[tuple[Call, str]] = []

    @settings(_SETTINGS, max_examples=calls)
    @given(accepted_calls(reference.outline, reference).map(reference.own))
    def search(call: Call) -> None:
        if found := compare(call):
            failures.append((call, found))
            raise _Found

    try:
        search()
        return None
    except _Found:
        call = shrink(spec, failures[0][0], fails)
        return Mismatch(compare(call) or f"now and then, {failures[0][1]}", _example(spec, call, reference(call)))
    except (Unsatisfiable, Problem) as error:
        reason = error.message if isinstance(error, Problem) else "the reference accepts no call that was made up"
        raise reference.error("no_valid_calls", reason, "state its shapes and conditions in its spec") from None


class _Found(BaseException):
    """Ends the search. As it is no Exception, Hypothesis does not run the call again to see it fail."""


def _example(spec: Spec, call: Call, outputs: tuple[Any, ...]) -> str:
    inputs = {name: _written(each) for name, each in zip(spec.inputs, call.inputs, strict=True) if each is not None}
    attrs = {name: value for name, value in call.attrs.items() if value not in (None, spec.attrs[name].default)}
    lines = []
    for key, values in (
        ("given", inputs | attrs),
        ("expect", dict(zip(spec.outputs, map(_written, outputs), strict=True))),
    ):
        lines.append(f"{key}:")
        for name, value in values.items():
            text = yaml.safe_dump({name: value}, default_flow_style=True, sort_keys=False, width=2**30)
            lines.append(f"  {text.strip()[1:-1]}")
    return "- " + "\n  ".join(lines)


def _written(tensor: Array | list[Array]) -> Any:
    if isinstance(tensor, list):
        return list(map(_written, tensor))
    kind = dtypes.KINDS[tensor.dtype.name]
    if kind in ("int", "bool"):
        return {"dtype": tensor.dtype.name, "value": tensor.tolist()}
    # A scalar's str has the fewest digits that give its bits back.
    numbers = [float(str(each)) if kind == "float" else str(each) for each in tensor.flat]
    return {"dtype": tensor.dtype.name, "value": np.array(numbers).reshape(tensor.shape).tolist()}
