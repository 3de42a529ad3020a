"""Tells a front end the dtypes and shapes in a graph while it is still being built."""

import ast
from typing import Any

from graphop.base.errors import GraphError, Location
from graphop.compiler.builder import Builder, Environment
from graphop.compiler.context import Context, Instance
from graphop.compiler.feeds import Guards
from graphop.compiler.lowering import Lowering
from graphop.compiler.nodes import Origin
from graphop.compiler.python_steps import declared_value
from graphop.ir.budget import TooLarge
from graphop.ir.model import Expression
from graphop.spec.checking import Check
from graphop.spec.model import Port, Spec
from graphop.spec.symbols import Value


class TypeInference:
    """Lowers each node as it comes, into a plan that is thrown away."""

    def __init__(self, environment: Environment, default_float: str) -> None:
        self.builder = Builder(environment, Guards({}), [])
        self.builder.default_float = default_float
        self.lowering = Lowering(self.builder, keeps_dead_nodes=True)
        signature = Check(Spec("", Location("")), {}, {})
        self.context = Context(Instance(signature), {"seed": Value("int64", (2,))})

    def declare_input(self, port: Port) -> None:
        names, value = self.context.names, declared_value(port, None, None)
        if value.shape is not None:
            sizes: list[Any] = list(value.shape)
            for axis, dim in enumerate(port.alternatives[0].dims if len(port.alternatives) == 1 else ()):
                if isinstance(dim, ast.Constant):
                    sizes[axis] = dim.value
                elif isinstance(dim, ast.Name) and dim.id != "_" and not isinstance(names.get(dim.id), Value):
                    sizes[axis] = names.setdefault(dim.id, sizes[axis])
                    sizes[axis].name = dim.id
            value.shape = tuple(sizes)
        names[port.name] = value

    def declare_parameter(self, name: str, first: Expression | None) -> None:
        start = self.builder.as_tensor(self.type_of(first), None, Origin("loop")) if first else Value("int32", ())
        self.context.names[name] = Value(start.dtype, start.shape)

    def define(self, name: str, expression: Expression) -> None:
        self._checked(self.lowering.node, name, expression, self.context.at_node(name, expression))

    def type_of(self, expression: Expression) -> Value:
        value: Value = self._checked(self.lowering.tensor, expression, self.context.at_part("", expression))
        return value

    def _checked(self, lower: Any, *arguments: Any) -> Any:
        findings = self.builder.findings = []
        self.builder.budget.spent = 0  # The whole graph is counted when it is planned.
        self.context.instance.ordinals.clear()
        try:
            result = lower(*arguments)
        except TooLarge as error:
            findings.append(error.diagnostic(None))
        if findings:
            raise GraphError(findings)
        return result
