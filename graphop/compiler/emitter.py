"""Adds the built-in ops that a piece of syntax stands for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from graphop.compiler.arithmetic import arithmetic
from graphop.compiler.builder import Builder, CallSite, Inlined, Outputs
from graphop.compiler.nodes import Node, Origin
from graphop.ir.operators import OPERATORS, SYNTAX_OF
from graphop.spec.attrs import bind_attrs
from graphop.spec.built_in import built_in_spec
from graphop.spec.evaluator import Evaluator
from graphop.spec.inference import Argument
from graphop.spec.symbols import Scalar, Size, Value


@dataclass
class Emitter:
    builder: Builder
    origin: Origin  # If it names no op, each op's errors name that op.
    caller: Inlined | None
    run: Callable[[CallSite, Mapping[str, Argument]], Outputs]
    labels: Callable[[], Mapping[str, str]] = dict  # What the user calls the inputs of the op, for its errors.

    def site(self, op: str, **attrs: Any) -> CallSite:
        spec, origin = built_in_spec(op), self.origin._replace(op=self.origin.op or op)
        return CallSite(spec, bind_attrs(spec, attrs), origin, "", self.builder.default_float, self.labels, self.caller)

    def __call__(self, op: str, /, *inputs: Argument, **attrs: Any) -> Value:
        site = self.site(op, **attrs)
        [result] = self.run(site, dict(zip(site.spec.inputs, inputs, strict=False))).values()
        assert isinstance(result, Value)
        return result

    def operation(self, op: str, *operands: Value) -> Value:
        """As the op's operator, which on literals alone gives a literal."""
        site, symbol = self.site(op), OPERATORS[SYNTAX_OF[op]][0]
        given = dict(zip(site.spec.inputs, operands, strict=True))
        return arithmetic(self.builder, symbol, site, given, self.run) or self(op, *operands)

    @contextmanager
    def checks(self) -> Iterator[Evaluator]:
        """What it is told to `require` is tested now if it can be, and otherwise in the run."""
        yield (context := Evaluator({}, None))
        if context.conditions:
            self.builder.add(Node(self.origin, conditions=context.conditions))

    def literal(self, integer: Scalar) -> Value:
        return self.builder.literal((), [integer], "int")

    def integers(self, scalars: Sequence[Scalar]) -> Value:
        return self.builder.as_tensor(Value("int64", (len(scalars),), None, tuple(scalars), True), None, self.origin)

    def cast(self, value: Value, dtype: str) -> Value:
        if value.is_literal or value.dtype == dtype:
            return self.builder.as_tensor(value, dtype, self.origin)
        return self("Cast", value, DstT=dtype)

    def reshaped(self, value: Value, shape: Sequence[Size]) -> Value:
        return value if value.shape == tuple(shape) else self._with_shape("Reshape", value, shape)

    def broadcast(self, value: Value, shape: Sequence[Size]) -> Value:
        return self._with_shape("BroadcastTo", value, shape)

    def _with_shape(self, op: str, value: Value, shape: Sequence[Size]) -> Value:
        result = self(op, value, self.integers(shape))
        result.shape = tuple(shape)  # In these very symbols, which the spec's formula may not simplify to.
        return result
