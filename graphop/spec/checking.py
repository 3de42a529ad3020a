"""Checks a call against its spec, with as much as is known: at load, when planning, or with real arrays."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from graphop.base import dtypes, limits
from graphop.base.errors import Problem, listing
from graphop.spec import symbols
from graphop.spec.context import Show
from graphop.spec.evaluator import UNKNOWN, Evaluator, Unknown
from graphop.spec.inference import Argument, Typing, converted, tensors
from graphop.spec.model import Alternative, Port, Requirement, Spec
from graphop.spec.names import dimension_names, names_in
from graphop.spec.symbols import Size, Symbol, Value

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill_in(text: str, names: Mapping[str, Any], show: Show) -> str:
    return _PLACEHOLDER.sub(lambda found: show(names[found[1]]) if found[1] in names else found[0], text)


def unbound(dimension: str) -> Problem:
    return Problem("unbound_dimension", f"no input that was given has the dimension {dimension}")


class Check(Evaluator):
    """Afterwards, `problems` is what is surely wrong, and `conditions` is what the runtime must still test."""

    def __init__(
        self,
        spec: Spec,
        attrs: Mapping[str, Any],
        arguments: Mapping[str, Argument],
        specialize: Callable[[Symbol], Any] | None = None,
        default_float: str = "float32",
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.spec, self.attrs = spec, attrs
        self.typing = Typing(spec, attrs, arguments, default_float, labels or {})
        self.problems = list(self.typing.problems)
        self.is_stuck = False  # Whether a check has failed that later ones may rely on.
        self.is_complete = all(dtype for port in self.typing.inputs.values() for dtype in port)
        self.binders: dict[str, str] = {}  # The port that bound each dimension.
        self.declared_shapes: dict[str, tuple[Size, ...]] = {}
        variables = {name: dtype or UNKNOWN for name, dtype in self.typing.variables.items()}
        left_out = {name: () if port.dynamic else None for name, port in spec.inputs.items()}
        super().__init__({**attrs, **variables, **left_out, **arguments}, specialize)
        if not self.problems:
            self.round_float_literals(arguments)
        # Scalars first, since other ports' shapes may be written in their values.
        given = [(port, value) for name, port in spec.inputs.items() for value in tensors(arguments.get(name))]
        for port, value in sorted(given, key=lambda pair: any(each.dims for each in pair[0].alternatives)):
            if shape := self.attempt(self.match, port, value):
                self.declared_shapes[port.name] = shape
        for requirement in spec.require.values():
            if not self.is_stuck:
                self.attempt(self.test, requirement)

    def attempt(self, step: Callable[..., Any], *operands: Any) -> Any:
        try:
            return step(*operands)
        except Unknown:
            self.is_complete = False
        except Problem as problem:
            self.is_stuck = True
            # A value of the wrong dtype could fail any condition, but its shape is wrong in its own right.
            if not self.typing.problems or problem.code == "shape_mismatch":
                self.problems.append(problem)
        return None

    def round_float_literals(self, arguments: Mapping[str, Argument]) -> None:
        """Conditions must see the numbers that the kernel will."""
        for name, value in arguments.items():
            if isinstance(value, Value) and value.constant is not None and value.constant.size <= limits.RANK:
                dtype = self.typing.inputs[name][0]
                if dtype in dtypes.FLOATS:
                    self.names[name] = Value.of(converted(value, value.constant, dtype), dtype)

    def match(self, port: Port, value: Value) -> tuple[Size, ...]:
        """Binds the port's dimensions, and returns the shape in the terms that the port declares."""
        free = [name for name in dimension_names(port) if name not in self.names]
        try:
            return self.match_shape(port, value)
        except (Unknown, Problem):
            self.names |= dict.fromkeys(free, UNKNOWN)
            raise

    def match_shape(self, port: Port, value: Value) -> tuple[Size, ...]:
        shape = self.shape_of(value)
        is_typed = value.dtype in port.dtypes and not value.is_literal
        candidates = [each for each in port.alternatives if not is_typed or value.dtype in each.dtypes]
        layouts = [layout for each in candidates if (layout := self.lay_out(each, shape)) is not None]
        fits = []
        expected: list[Size] = list(shape)
        for index, layout in enumerate(layouts):
            names = dict(self.names) if len(layouts) > 1 else self.names
            outer, self.names = self.names, names
            for dim, sizes in layout:
                self.bind(dim, sizes, port)
            expected = [size for dim, sizes in layout for size in (sizes if self.is_free(dim) else self.run_of(dim))]
            fits.append(symbols.every(map(symbols.equal, shape, expected)))
            # Alternatives of one rank may differ in what they bind, which then depends on the sizes.
            if index == len(layouts) - 1 or fits[-1] is True:
                break
            if names.keys() != outer.keys() and self.concrete(fits[-1]):
                break
            self.names = outer
        fitting = symbols.some(fits)
        if fitting is not True:
            names, binders = self.names, self.binders

            def describe(show: Show) -> str:
                known = self.mentions([dim for each in port.alternatives for dim in each.dims], names, port.name)
                sources = {name: f" (from {binders[name]})" if name in binders else "" for name in known}
                values = listing((f"{name} is {show(names[name])}{sources[name]}" for name in known), "and")
                where = f", where {values}" if values else ""
                return f"{port.name} has shape {show(shape)}, but must be {port.type}{where}"

            self.require(fitting, "shape_mismatch", describe)
        return tuple(expected) if len(fits) == 1 else shape

    def mentions(self, trees: list[ast.expr], names: Mapping[str, Any], skipped_binder: str = "") -> list[str]:
        nodes = [node for tree in trees for node in ast.walk(tree)]
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        used = dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name) and node not in functions)
        known = [name for name in used if names.get(name, UNKNOWN) is not UNKNOWN]
        return [name for name in known if self.binders.get(name) != skipped_binder]

    def is_free(self, dim: ast.expr) -> bool:
        """Whether the size or run is a name that has no value yet."""
        size = dim.value if isinstance(dim, ast.Starred) else dim
        return isinstance(size, ast.Name) and (size.id == "_" or size.id not in self.names)

    def lay_out(
        self, alternative: Alternative, shape: tuple[Size, ...]
    ) -> list[tuple[ast.expr, tuple[Size, ...]]] | None:
        """Deals the shape's sizes out to the alternative's dims, if the ranks fit."""
        counts = [
            1 if not isinstance(dim, ast.Starred) else None if self.is_free(dim) else len(self.run_of(dim))
            for dim in alternative.dims
        ]
        spare = len(shape) - sum(count or 0 for count in counts)
        if spare < 0 or (spare and None not in counts):
            return None
        layout, start = [], 0
        for dim, count in zip(alternative.dims, counts, strict=True):
            stop = start + (spare if count is None else count)
            layout.append((dim, shape[start:stop]))
            start, spare = stop, 0 if count is None else spare
        return layout

    def run_of(self, dim: ast.expr) -> tuple[Any, ...]:
        found = self.value(dim.value) if isinstance(dim, ast.Starred) else (self.value(dim),)
        if found in (None, (None,)):
            raise unbound(ast.unparse(dim).lstrip("*"))
        if not isinstance(found, tuple) or not all(isinstance(size, int | Symbol) for size in found):
            fix = "a size is a whole number, so divide with //, and * takes a list of them"
            raise Problem("bad_expression", f"`{ast.unparse(dim)[:80]}` gives no sizes", fix)
        return found

    def bind(self, dim: ast.expr, sizes: tuple[Size, ...], port: Port) -> None:
        match dim:
            case ast.Name(name) | ast.Starred(ast.Name(name)) if name != "_" and name not in self.names:
                self.names[name] = sizes if isinstance(dim, ast.Starred) else sizes[0]
                self.binders[name] = port.name

    def test(self, requirement: Requirement) -> None:
        def describe(show: Show) -> str:
            mentioned = self.mentions([requirement.tree], self.names)
            values = listing((f"{name} is {show(self.names[name])}" for name in mentioned), "and")
            facts = f"`{requirement.text}` must hold" + (f", but {values}" if values else "")
            message = fill_in(requirement.message, self.names, show).rstrip(".")
            return f"{message} ({facts})" if message else facts

        self.require(self.value(requirement.tree), requirement.name, describe)

    def output(self, port: Port) -> Value:
        """A new value, with as much of the port's dtype and shape as is known."""
        value = Value(self.typing.output(port), None)
        if not self.is_stuck and len(port.alternatives) == 1:
            value.shape = self.attempt(self.output_shape, port, value)
        self.is_complete &= value.dtype is not None and value.shape is not None
        return value

    def output_shape(self, port: Port, value: Value) -> tuple[Size, ...]:
        sizes: list[Size] = []
        for dim in port.alternatives[0].dims:
            is_open = isinstance(name := getattr(dim, "value", dim), ast.Name) and name.id == "_"
            if is_open and isinstance(dim, ast.Starred):
                raise Unknown
            sizes += [value.dim(len(sizes))] if is_open else self.run_of(dim)
        if len(sizes) > limits.RANK:
            raise limits.exceeded(f"the rank of {port.name}", limits.RANK, "axes")
        shape = tuple(int(size) if isinstance(size, bool) else size for size in sizes)
        if not all(map(symbols.is_natural, shape)):
            self.require(
                symbols.every(symbols.apply("<=", 0, size) for size in shape),
                "negative_size",
                lambda show: f"{port.name} would have shape {show(shape)}, but sizes cannot be negative",
            )
        return shape

    def independent_axes(self, outputs: Sequence[Value]) -> int:
        """The spec's trait of that name, or 0 if it cannot be told."""
        tree, rank = self.spec.traits.independent_axes, min((len(each.shape or ()) for each in outputs), default=0)
        if tree is None or (isinstance(tree, ast.Name) and tree.id == "all"):
            return rank if tree else 0
        try:
            count = self.value(tree)
        except (Unknown, Problem):
            return 0
        return min(count, rank) if isinstance(count, int) else 0

    def known_elements(self) -> tuple[Any, ...] | None:
        """The spec's trait `value`: the output's elements, if they follow from sizes alone."""
        tree = self.spec.traits.value
        if tree is None or not self.spec.inputs.keys().isdisjoint(names_in(tree)):
            return None
        found = self.value(tree)
        return found if isinstance(found, tuple) else (found,)

    def check_result(self, port: Port, value: Value) -> None:
        """Checks what a Python kernel or a graph gives against an output port."""
        expected = self.typing.output(port)
        if value.dtype and value.dtype not in ([expected] if expected else port.dtypes):
            message = f"{port.name} is {value.dtype}, but is declared as {expected or listing(port.dtypes)}"
            self.problems.append(Problem("dtype_mismatch", message, "use Cast, or change the declared type"))
        elif port.variable and not expected:
            self.typing.variables[port.variable] = value.dtype  # The other outputs that share it must agree.
        self.attempt(self.match, port, replace(value, dtype=None))
