"""Checks a caller's real arguments against a signature, and specialises a plan on them."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import InputError, Problem
from graphop.compiler.nodes import Origin
from graphop.spec import symbols
from graphop.spec.arguments import missing
from graphop.spec.checking import Check
from graphop.spec.evaluator import Unknown
from graphop.spec.inference import Argument, tensors
from graphop.spec.model import Port, Spec
from graphop.spec.symbols import Scalar, Symbol, Value


def input_error(problems: Sequence[Problem], origin: Origin) -> InputError:
    lines = (str(problem.diagnostic(origin.location, str(origin))) for problem in problems)
    return InputError("\n".join(lines), problems[0].code)


def _argument(port: Port, given: Any) -> Argument:
    given = port.default if given is None else given
    if given is None:
        if not port.optional:
            raise missing(port)
        return () if port.dynamic else None
    if port.dynamic and not isinstance(given, list | tuple):
        raise Problem("bad_array", f"{port.name} takes a list of tensors", "put it in a list")
    try:
        values = tuple(Value.of(*take_in(each)) for each in (given if port.dynamic else [given]))
    except Problem as problem:
        raise Problem(problem.code, f"{port.name}: {problem.message}", problem.fix) from None
    return values if port.dynamic else values[0]


class Feeds:
    """One call's arguments, checked in full. Raises an InputError if they are wrong."""

    def __init__(
        self, spec: Spec, attrs: Mapping[str, Any], given: Sequence[Any], origin: Origin, default_float: str = "float32"
    ) -> None:
        problems, arguments = [], {}
        for port, each in zip(spec.inputs.values(), given, strict=True):
            try:
                arguments[port.name] = _argument(port, each)
            except Problem as problem:
                problems.append(problem)
        if not problems:
            self.check = Check(spec, attrs, arguments, None, default_float)
            self.outputs = [self.check.output(port) for port in spec.outputs.values()]
            problems = self.check.problems
        if problems:
            raise input_error(problems, origin)
        self.arrays: dict[str, list[Array]] = {name: [] for name in spec.inputs}  # In the dtypes that they take.
        for name, targets in self.check.typing.inputs.items():
            for value, dtype in zip(tensors(arguments[name]), targets, strict=True):
                assert value.constant is not None and dtype
                self.arrays[name].append(dtypes.convert(value.constant, dtype))


class Guards:
    """The facts about a plan's inputs that it is specialised on. With no `arrays`, as at load, none can be learnt."""

    def __init__(self, arrays: Mapping[Value, Array | None]) -> None:
        self.arrays = arrays
        self.tests: dict[Scalar, None] = {}

    def _known(self, symbol: Symbol) -> Scalar:
        value, index = symbol.operands
        array = self.arrays.get(value)
        if array is None:
            raise Unknown
        number: Scalar = array.shape[index] if symbol.operation == "dim" else array.item(index)
        return number

    def specialize(self, symbol: Symbol) -> Any:
        number = symbols.substitute(symbol, self._known)
        self.tests[symbols.equal(symbol, number)] = None
        return number

    def assume(self, test: Scalar) -> bool:
        """Whether something usual holds. It is taken to, unless the inputs show otherwise."""
        if not isinstance(test, Symbol) or not test.sources <= self.arrays.keys():
            return bool(test)
        try:
            return bool(self.specialize(test))
        except Unknown:
            self.tests[test] = None
        except Problem:
            pass  # The run will report the arithmetic that fails.
        return True
