"""Records a model's nodes one by one, with its functions inlined."""

import functools
import inspect
from collections import defaultdict
from typing import Any

from graphop.base.errors import Diagnostic, GraphError, Problem, listing
from graphop.frontends.tensorflow import control, distributions, lists, operations
from graphop.frontends.tensorflow.departures import Departure, departures_of
from graphop.frontends.tensorflow.model import Model, check_depth
from graphop.frontends.tensorflow.nodes import Body, Node, Tensor, unsupported
from graphop.frontends.tensorflow.steps import Ports, Rule, Step
from graphop.ir.model import Definition, Expression
from graphop.ir.recorder import Recorder
from graphop.spec.built_in import built_in_files

_RULES = operations.RULES | distributions.RULES | lists.MAKERS | lists.RULES | control.RULES
_PASS_LISTS = {"Identity", "IdentityN", "StopGradient", "Switch", "Merge", *control.RULES}
_signature = functools.cache(inspect.signature)

# The sides of Switch nodes that a value lies on: each one's test and side, by the test's id.
Guards = dict[int, tuple[Any, bool]]


class Translator:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._touched: defaultdict[Departure, dict[str, None]] = defaultdict(dict)
        self.has_conditionals = False
        self._depth = 0

    @property
    def warnings(self) -> list[str]:
        return [self._note(each) for each in self._touched if each.is_warned]

    def _note(self, departure: Departure) -> str:
        return f"at {listing(map(repr, self._touched[departure]), 'and')}, {departure.text}"

    def translate(self, model: Model) -> Definition:
        main = model.main()
        nodes = model.link(main)
        self._check_ops(nodes)
        self.has_conditionals = any(node.op in ("If", "StatelessIf", "Merge") for node in nodes)
        arguments = {name: self._input(model, name) for name in main.parameters if name not in model.captured}
        for name, array in model.captured.items():
            arguments[name] = operations.constant(Step(self, Node(name, "Const", [])), array)
        results, checks = self.inline(main, [arguments[name] for name in main.parameters])
        passed = Step(self, Node("checks", "All", [])).all_of(checks)
        for (name, _), value in zip(model.outputs, results, strict=True):
            if not isinstance(value, Expression):
                raise unsupported(f"the output {name!r} is a TensorArray", "stack it")
            # A node runs only if an output needs it, so the outputs wait for the effects.
            self.recorder.output(name, self.recorder.conditional(passed, value, value, name) if checks else value)
        notes = "".join(f"\n- {self._note(each)}" for each in self._touched)
        return self.recorder.finish("Imported from TensorFlow." + (notes and f" Where results can differ:{notes}"))

    def _check_ops(self, nodes: list[Node]) -> None:
        missing = defaultdict(list)
        for node in nodes:
            if node.op not in _RULES and node.op not in _PASS_LISTS and node.op not in built_in_files():
                missing[node.op].append(repr(node.name))
        messages = [f"the op {op!r} is not supported, at {listing(names, 'and')}" for op, names in missing.items()]
        if messages:
            raise GraphError([Diagnostic("unknown_op", each, self.recorder.location) for each in messages])

    def _input(self, model: Model, name: str) -> Expression:
        node, default = model.nodes[name], None
        try:
            if node.op == "PlaceholderWithDefault":
                whole = Body(model.nodes, [], node.inputs)
                source = whole.producer(whole.source(node.inputs[0])) if whole.ordered() and node.inputs else None
                if not source or source.op != "Const":
                    raise unsupported("its default must be a constant")
                default = source.attr("value")
            shape = node.attr("shape", None)
            sizes = ["..."] if shape is None else ["_" if size is None else str(size) for size in shape]
            type = f"{node.attr('dtype')}[{', '.join(sizes)}]".removesuffix("[]")
        except Problem as problem:
            raise GraphError([problem.diagnostic(self.recorder.location, f"the input {name!r}")]) from None
        return self.recorder.input(model.inputs.get(name, name), type, default)

    def inline(self, body: Body, arguments: list[Any]) -> tuple[list[Any], list[Expression]]:
        if len(arguments) != len(body.parameters):
            raise Problem("bad_model", f"its function takes {len(body.parameters)} inputs, not {len(arguments)}")
        self._depth += 1
        check_depth(self._depth - 1)
        outputs: dict[str, Any] = dict(zip(body.parameters, arguments, strict=True))
        guards: defaultdict[str, Guards] = defaultdict(dict)
        switches: dict[str, Any] = {}
        checks: list[Expression] = []

        def guards_of(tensor: Tensor) -> Guards:
            if (test := switches.get(tensor.node)) is None:
                return guards[tensor.node]
            return guards[tensor.node] | {id(test): (test, _output(Ports(_SIDES), tensor))}

        for node in body.ordered():
            step, subject = Step(self, node), f"the node {node.name!r} ({node.op})"
            try:
                inputs = [_output(outputs[each.node], each) for each in node.inputs]
                sides = [guards_of(each) for each in node.inputs]
                if node.op == "Merge":
                    outputs[node.name], guards[node.name] = _merge(step, inputs, sides)
                    continue
                for each in (*sides, *(guards[name] for name in node.controls)):
                    guards[node.name] |= each
                if node.op == "Switch" and len(inputs) == 2:
                    outputs[node.name], switches[node.name] = Ports(dict.fromkeys(_SIDES, inputs[0])), inputs[1]
                    continue
                outputs[node.name] = self._apply(step, inputs)
                for check in step.checks:
                    for test, side in reversed(guards[node.name].values()):
                        check = control.choose(step, test, *((check, True) if side else (True, check)))
                    checks.append(check)
            except Problem as problem:
                raise GraphError([problem.diagnostic(self.recorder.location, subject)]) from None
            except GraphError as error:
                if node.bodies:
                    raise
                found = [Problem(each.code, each.message, each.fix) for each in error.diagnostics]
                raise GraphError([each.diagnostic(self.recorder.location, subject) for each in found]) from None
        for tensor in body.results:
            if guards_of(tensor):
                raise unsupported(f"{tensor.node!r} has a value on only one side of a conditional")
        self._depth -= 1
        return [_output(outputs[each.node], each) for each in body.results], checks

    def _apply(self, step: Step, inputs: list[Any]) -> Any:
        op = step.node.op
        rule: Rule = _RULES.get(op, operations.built_in)
        try:
            _signature(rule).bind(step, *inputs)
            is_fit = op != "Switch"
        except TypeError:
            is_fit = False
        if not is_fit:
            raise Problem("bad_model", f"it cannot take {len(inputs)} inputs")
        for position, value in enumerate(() if op in _PASS_LISTS else inputs):
            if isinstance(value, Expression) == (op in lists.RULES and position == 0):
                raise unsupported(f"its input {position} is {'not ' * isinstance(value, Expression)}a TensorArray")
        if op.startswith("TensorList"):
            step.ignore("element_dtype")
        result = rule(step, *inputs)
        if step.unread:
            raise unsupported(f"the attr {listing(sorted(step.unread), 'and')} is not supported")
        for departure in departures_of(op, step.dtype(result) if isinstance(result, Expression) else ""):
            self._touched[departure][step.node.name] = None
        return result


_SIDES = {"output_false": False, "output_true": True}


def _output(outputs: Any, tensor: Tensor) -> Any:
    if isinstance(outputs, Ports):
        named = [value for port, value in outputs.values.items() if tensor.port in ("", port)]
    else:
        named = outputs if isinstance(outputs, list) else [outputs]
    if tensor.position >= len(named):
        raise unsupported(f"{tensor.node!r} has no output {tensor.port or tensor.position}")
    return named[tensor.position]


def _merge(step: Step, values: list[Any], sides: list[Guards]) -> tuple[Ports, Guards]:
    """A Merge ends a conditional. Its test is the one whose two sides its inputs lie on."""
    first, second = sides if len(sides) == 2 else ({}, {})
    opposed = [key for key in first if key in second and first[key][1] != second[key][1]]
    if len(opposed) != 1:
        raise unsupported("it is not in the form that tf.cond gives")
    test, side = first[opposed[0]]
    value = control.choose(step, test, *(values if side else values[::-1]))
    return Ports({"output": value}), {key: each for key, each in (first | second).items() if key != opposed[0]}
