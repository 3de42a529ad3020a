"""Builds a graph one call after another, for the front ends that walk a program or another format's graph."""

import keyword
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from graphop.base.arrays import take_in
from graphop.base.errors import GraphError, Location, Problem
from graphop.ir.budget import TooLarge
from graphop.ir.builder import GraphBuilder
from graphop.ir.catalog import Catalog
from graphop.ir.model import (
    Conditional,
    Constant,
    Definition,
    Expression,
    Listed,
    Name,
    Pick,
    Pinned,
    Repeat,
    map_key,
    mentioned,
)
from graphop.spec.attrs import dtype_name
from graphop.spec.model import Port, Spec, python_name
from graphop.spec.names import dimension_names
from graphop.spec.reader import plain_port
from graphop.spec.symbols import Value
from graphop.text.expressions import WORDS


class Inference(Protocol):
    """Follows dtypes and shapes as the graph grows. Each method raises a GraphError for what cannot run."""

    def declare_input(self, port: Port) -> None: ...
    def declare_parameter(self, name: str, first: Expression | None) -> None:
        """A loop's carry, or without a first value its index."""

    def define(self, name: str, expression: Expression) -> None: ...
    def type_of(self, expression: Expression) -> Value: ...


@dataclass
class OpenLoop:
    """Inside the `with`, set `next`, and `collect` and `until` if wanted. After it, read `results`."""

    index: Name
    carry: dict[str, Name]
    next: dict[str, Any] = field(default_factory=dict)
    collect: dict[str, Any] = field(default_factory=dict)
    until: Any = None
    results: dict[str, Pick] = field(default_factory=dict)  # Each carry's last value, and each stack.


class Recorder:
    """Raises a GraphError at the first fault, which points at `location`: set that as you go.

    An operand is an expression that this gave, a number, an array, or a list of them. Numbers are literals.
    Names are hints, which are made valid and unique. A node's name fixes a left-out seed.
    """

    def __init__(
        self, name: str, catalog: Catalog, inference: Inference, location: Location, default_float: str = "float32"
    ) -> None:
        self.location, self._inference = location, inference
        self._builder = GraphBuilder(Spec(name, location, is_graph=True), catalog, [], {}, default_float)
        self._builder.open_scope({})
        self._scopes: list[dict[str, Expression]] = [{}]
        self._defaults: dict[str, Constant] = {}
        self._outputs: dict[str, Expression] = {}
        self._counts = dict.fromkeys(["seed", "_", *WORDS], 1)  # How often each name has been asked for.

    @contextmanager
    def _checked(self) -> Iterator[None]:
        try:
            yield
        except (Problem, TooLarge) as problem:
            self._builder.findings.append(problem.diagnostic(self.location))
        if findings := list(self._builder.findings):
            self._builder.findings.clear()
            raise GraphError(findings)

    def fresh_name(self, hint: str) -> str:
        name = stem = valid_name(hint)
        while name in self._counts:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._counts[name] = 1
        return name

    def input(self, name: str, type: str, default: Any = None, doc: str = "") -> Name:
        """`type` is as in a file, such as "float32[n, _]". `named` makes operands of its dimensions."""
        spec = self._builder.spec
        with self._checked():
            name = name if name == "seed" and name not in spec.inputs else self.fresh_name(name)
            port = replace(plain_port(name, type, self.location), doc=doc)
            for dimension in set(dimension_names(port)) - self._builder.names.maps[-1].keys():
                if dimension in self._counts:
                    raise Problem("duplicate_name", f"the name {dimension} is taken already", "rename the dimension")
                self._counts[dimension] = 1
            self._builder.names.maps[-1].update(dict.fromkeys([name, *dimension_names(port)], self.location))
            spec.inputs[name] = port
            if default is not None:
                self._defaults[name] = Constant(*take_in(take_in(default).array.tolist()), self.location)
        self._inference.declare_input(port)
        return Name(name, self.location)

    def named(self, name: str) -> Name:
        return Name(name, self.location)

    def operand(self, given: Any) -> Expression:
        if isinstance(given, Expression):
            return given
        if isinstance(given, list | tuple) and _holds_tensors(given):
            return Listed(list(map(self.operand, given)), self.location)
        with self._checked():
            array, dtype, is_literal = take_in(given)
        return Constant(array if is_literal else array.copy(), dtype, is_literal, self.location)

    def node(self, hint: str, value: Any) -> Name:
        """Names a value, so that it is computed once however often it is used."""
        expression = self.operand(value)
        with self._checked():
            self._check_in_scope(expression)
            self._builder.budget.spend(1 / 8, self.location)
        name = self.fresh_name(hint)
        self._inference.define(name, expression)
        self._scopes[-1][name], self._builder.names[name] = expression, self.location
        return Name(name, self.location)

    def _check_in_scope(self, expression: Expression) -> None:
        for name in mentioned(expression):
            if name not in self._builder.names and name != "seed":
                fix = "a value leaves a loop only as a carry or a stack" if name in self._counts else ""
                raise Problem("unknown_name", f"there is no input, node or dimension named {name} here", fix)

    def call(
        self, op: str | Definition, /, *inputs: Any, name: str = "", same_seed: bool = False, **keywords: Any
    ) -> Name:
        """Adds a node. Keywords are inputs and attrs, and None leaves an input out."""
        with self._checked():
            label, target = (
                (self.fresh_name(op.spec.name), op) if isinstance(op, Definition) else (op, self._builder.target(op))
            )
            assert target
            spec = target if isinstance(target, Spec) else target.spec
            spelt = {python_name(each): each for each in (*spec.attrs, *spec.inputs)}
            keywords = {spelt.get(key, key): each for key, each in keywords.items()}
            named = {
                key: self.operand(each) for key, each in keywords.items() if key in spec.inputs and each is not None
            }
            attrs = {key: each for key, each in keywords.items() if key not in spec.inputs}
            positional = [None if each is None else self.operand(each) for each in inputs]
            call = self._builder.bind_call(label, target, positional, named, attrs, self.location, same_seed)
        return self.node(name or _snake_case(label), call)

    def operator(self, op: str, *operands: Any, name: str = "") -> Name:
        """As `call`, for a built-in op that has an operator, such as "AddV2". It is saved as `x + y`."""
        with self._checked():
            call = self._builder.operation(op, list(map(self.operand, operands)), self.location)
        return self.node(name or _snake_case(op), call)

    def cast(self, value: Any, dtype: Any) -> Expression:
        """Pins a literal's dtype, or casts a tensor."""
        with self._checked():
            pinned = Pinned(dtype_name(dtype), self.operand(value), self.location)
        return pinned if isinstance(pinned.operand, Constant) else self.node(str(pinned.dtype) + "_value", pinned)

    def pick(self, node: Expression, output: str) -> Pick:
        """One of a node's outputs, or a tensor's "T" or "shape"."""
        return Pick(node, output, self.location)

    def index(self, value: Any, key: Any, name: str = "part") -> Name:
        """`value[key]` as in NumPy, with operands in place of arrays and integers."""
        entries = map_key(self.operand, key if type(key) is tuple else [key])
        with self._checked():
            part = self._builder.index(self.operand(value), entries, self.location)
        return self.node(name, part)

    def conditional(self, test: Any, if_true: Any, if_false: Any, name: str = "choice") -> Name:
        """The nodes that only the untaken side needs are not run."""
        return self.node(
            name, Conditional(self.operand(test), self.operand(if_true), self.operand(if_false), self.location)
        )

    @contextmanager
    def loop(
        self, rounds: Any, carry: Mapping[str, Any], name: str = "loop", index_name: str = "round"
    ) -> Iterator[OpenLoop]:
        """The nodes that are added inside the `with` are its body."""
        location, builder, count = self.location, self._builder, self.operand(rounds)
        names = {key: self.fresh_name(key) for key in carry}
        firsts = {names[key]: self.operand(each) for key, each in carry.items()}
        loop = OpenLoop(self.named(self.fresh_name(index_name)), {key: self.named(each) for key, each in names.items()})
        for parameter in (loop.index.name, *firsts):
            self._inference.declare_parameter(parameter, firsts.get(parameter))
        builder.open_scope({}, dict.fromkeys([loop.index.name, *firsts], location))
        self._scopes.append({})
        try:
            yield loop
        finally:
            body = builder.close_scope(self._scopes.pop())
        stacks = {key: self.fresh_name(key) for key in loop.collect}
        nexts = {names.get(key, key): self.operand(each) for key, each in loop.next.items()}
        collect = {stacks[key]: self.operand(each) for key, each in loop.collect.items()}
        until = None if loop.until is None else self.operand(loop.until)
        with self._checked():
            repeat = Repeat(count, loop.index.name, firsts, body, nexts, collect, until, location)
            checked = builder.checked_loop(repeat, dict.fromkeys(firsts, location), dict.fromkeys(nexts, location))
        node = self.node(name, checked)
        loop.results = {key: self.pick(node, label) for key, label in (names | stacks).items()}

    def type_of(self, value: Any) -> Value:
        """Its dtype and shape, as far as they are known. If `is_literal`, the dtype is only its default."""
        return self._inference.type_of(self.operand(value))

    def output(self, name: str, value: Any) -> str:
        """Gives the output's name, which may be an input's or a node's too."""
        name, expression = valid_name(name), self.operand(value)
        while name in self._outputs:
            name += "_"
        with self._checked():
            self._check_in_scope(expression)
        self._outputs[name] = expression
        self._builder.spec.outputs[name] = plain_port(name, "", self.location)
        return name

    def finish(self, doc: str = "") -> Definition:
        with self._checked():
            if not self._outputs:
                raise Problem("missing_key", "the graph has no outputs")
            self._builder.spec = replace(self._builder.spec, doc=doc)
            definition = self._builder.definition(
                self._builder.close_scope(self._scopes[0]), self._outputs, self._defaults
            )
        return definition


def valid_name(hint: str) -> str:
    name = "".join(each if f"_{each}".isidentifier() else "_" for each in unicodedata.normalize("NFKC", hint))
    name = name if name.isidentifier() else f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) or name.lower() in WORDS else name


def _snake_case(op: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", op.rpartition(".")[2].removesuffix("V2")).lower()


def _holds_tensors(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list is more than numbers."""
    return any(
        isinstance(each, Expression)
        or getattr(each, "ndim", 0)
        or (isinstance(each, list | tuple) and _holds_tensors(each))
        for each in items
    )
