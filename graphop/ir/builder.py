"""Builds a graph's definition, and checks its names, calls, attrs and loops. Every front end goes through it."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Location, Problem, suggest
from graphop.ir.budget import NodeBudget
from graphop.ir.catalog import Catalog, find_spec, unknown_op
from graphop.ir.model import Call, Constant, Definition, Expression, Formula, Index, Repeat, Scope, stand_in
from graphop.ir.operators import OPERATORS, SYNTAX_OF
from graphop.ir.ordering import ordered_scope
from graphop.spec.arguments import misnamed, missing
from graphop.spec.attrs import bind_attrs
from graphop.spec.built_in import built_in_spec
from graphop.spec.model import Port, Spec
from graphop.spec.names import dimension_names
from graphop.spec.reader import plain_port
from graphop.spec.seeds import holds_integers, is_sampler

Names = Mapping[str, Location]
_LOOP_NODES = 4  # What a loop costs to read and plan, apart from its body.


class GraphBuilder:
    """What is wrong goes to `findings`, and leaves a stand-in, so that one pass finds every fault.

    `spec` is the signature: a graph's, or that of the op whose body this is. Without a catalog, only the built-in ops
    can be called. A subgraph of None is one that could not be read.
    """

    def __init__(
        self,
        spec: Spec,
        catalog: Catalog | None,
        findings: list[Diagnostic],
        subgraphs: Mapping[str, Definition | None] | None = None,
        default_float: str = "float32",
    ) -> None:
        self.spec, self.catalog, self.findings, self.default_float = spec, catalog, findings, default_float
        self.subgraphs = subgraphs or {}
        self.budget = NodeBudget()
        self.callees: dict[Spec, None] = {}
        ports = spec.inputs.values()
        given = {name: port.location for port in ports for name in dimension_names(port)}
        # The names in force, innermost scope first. The outermost are the signature's.
        self.names = ChainMap(given | {port.name: port.location for port in ports})
        self._gained_seed: Port | None = None

    def report(self, problem: Problem, location: Location, subject: str = "") -> Expression:
        self.findings.append(problem.diagnostic(location, subject))
        return stand_in(location)

    def open_scope(self, nodes: Names, parameters: Names | None = None) -> None:
        """Brings in the names of some nodes, which may come in any order, and a loop's index and carries."""
        taken = self.names if parameters is None else parameters
        for name in filter(taken.__contains__, nodes):
            fix = f"rename one; the other is on line {taken[name].line}"
            self.report(Problem("duplicate_name", f"the name {name} is taken already", fix), nodes[name])
        self.names = self.names.new_child({name: place for name, place in nodes.items() if name not in taken})
        self.names.update(parameters or {})

    def close_scope(self, nodes: dict[str, Expression]) -> Scope:
        places, self.names = self.names, self.names.parents
        return ordered_scope(nodes, places, self.findings)

    def can_call(self, name: str) -> bool:
        return name in self.subgraphs or find_spec(self.catalog, name, self.spec) is not None

    def target(self, name: str) -> Spec | Definition | None:
        """The op or subgraph of that name. Raises a Problem if there is none."""
        if name in self.subgraphs:
            return self.subgraphs[name]
        if (spec := find_spec(self.catalog, name, self.spec)) is None:
            raise unknown_op(self.catalog, name, list(self.subgraphs))
        self.callees[spec] = None
        return spec

    def operation(self, op: str, operands: Sequence[Expression], location: Location) -> Call:
        """The built-in op that an operator stands for, to be written as that operator."""
        spec = built_in_spec(op)
        self.budget.spend(1, location)
        inputs = dict(zip(spec.inputs, operands, strict=False))
        return Call(op, spec, inputs, bind_attrs(spec, {}), location, operator=OPERATORS[SYNTAX_OF[op]][0])

    def index(self, operand: Expression, key: list[Any], location: Location) -> Index:
        self.budget.spend(1, location)
        return Index(operand, key, location)

    def bind_call(
        self,
        name: str,
        target: Spec | Definition,
        positional: Sequence[Expression | None],
        named: Mapping[str, Expression],
        attrs: dict[str, Any],
        location: Location,
        same_seed: bool = False,
    ) -> Expression:
        spec, defaults = (target, {}) if isinstance(target, Spec) else (target.spec, target.defaults)
        self.budget.spend(1 if isinstance(target, Spec) else 1 + target.size, location)
        if problem := misnamed(spec, len(positional), list(named), "put it under `attrs`"):
            return self.report(problem, location, name)
        given = {
            **defaults,
            **{port: each for port, each in zip(spec.inputs, positional, strict=False) if each},
            **named,
        }
        inputs, derives_seed = {}, False
        for port in spec.inputs.values():
            if port.name in given:
                inputs[port.name] = given[port.name]
            elif not port.optional:
                if problem := self._claim_seed(port):
                    inputs[port.name] = self.report(problem, location, name)
                derives_seed |= not problem
        formulas = [key for key, value in attrs.items() if isinstance(value, Formula)]
        try:
            bound = bind_attrs(spec, default_attrs(spec, self.default_float) | attrs, formulas)
        except Problem as problem:
            return self.report(problem, location, name)
        return Call(name, target, inputs, bound, location, same_seed, derives_seed=derives_seed)

    def _claim_seed(self, port: Port) -> Problem | None:
        """Why an input that is left out cannot be derived from the graph's seed, if it cannot."""
        problem = missing(port)
        if port.name != "seed" or not holds_integers(port):
            return problem
        is_input = "seed" in self.spec.inputs
        if any("seed" in scope for scope in self.names.maps[: -1 if is_input else None]):
            other = f"the name seed on line {self.names['seed'].line} is not an input to derive it from"
            return Problem(problem.code, f"{problem.message}, and {other}", "rename that, or pass a seed")
        if not is_input:
            if not self.spec.is_graph:
                return Problem(problem.code, problem.message, "pass one, or give the op an input `seed`")
            self._gained_seed = self._gained_seed or plain_port("seed", "int64[2]", self.spec.location)
        return None

    def checked_loop(self, loop: Repeat, carries: Names, nexts: Names) -> Expression:
        """`carries` and `nexts` are where each was written, with those that could not be read."""

        def report(code: str, message: str, fix: str, location: Location) -> None:
            self.report(Problem(code, message, fix), location)

        self.budget.spend(_LOOP_NODES, loop.location)
        if loop.counter and loop.counter in carries:
            report(
                "duplicate_name", f"{loop.counter} is both the index and a carry", "rename one", carries[loop.counter]
            )
        for name in nexts.keys() - carries.keys():
            report("unknown_name", f"{name} is not a carry", suggest(name, carries) or "add it there", nexts[name])
        for name in carries.keys() - nexts.keys():
            report("missing_key", f"the carry {name} has no next value", "add it under `next`", carries[name])
        for name in loop.collect.keys() & carries.keys():
            fix = f"collect it under another name, as in `collect: {{every_{name}: {name}}}`"
            report("duplicate_name", f"{name} is both carried and collected", fix, loop.collect[name].location)
        return loop if loop.next.keys() == loop.carry.keys() == carries.keys() else stand_in(loop.location)

    def definition(self, scope: Scope, outputs: dict[str, Expression], defaults: dict[str, Constant]) -> Definition:
        spec = self.spec
        if self._gained_seed and "seed" not in spec.inputs:
            spec = replace(spec, inputs=spec.inputs | {"seed": self._gained_seed})
        self.budget.spend(len(spec.inputs) + len(outputs), spec.location)
        return Definition(spec, defaults, scope, outputs, self.budget.spent, self.default_float)


def default_attrs(spec: Spec, default_float: str) -> dict[str, Any]:
    """Those that a graph's `default_float` sets."""
    dtype = spec.attrs.get("dtype")
    is_settable = dtype and dtype.default == "float32" and default_float in (dtype.choices or dtypes.FLOATS)
    return {"dtype": default_float} if is_settable and is_sampler(spec) else {}
