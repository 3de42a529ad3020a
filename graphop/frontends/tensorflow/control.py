"""Rules for calls, conditionals and loops."""

from collections import Counter
from typing import Any

import numpy as np

from graphop.base.errors import Problem
from graphop.frontends.tensorflow.lists import TensorList, Writes, rows_of, scattered
from graphop.frontends.tensorflow.nodes import Body, Tensor, unsupported
from graphop.frontends.tensorflow.steps import Rule, Step

_MOST_ROUNDS = np.int32(2**31 - 1)


def _inline(step: Step, key: str, arguments: Any) -> list[Any]:
    results, checks = step.translation.inline(step.node.bodies[key], list(arguments))
    step.checks += checks
    return results


def _as_tensor(step: Step, value: Any) -> Any:
    return rows_of(step, value) if isinstance(value, TensorList) else value


def _like(value: Any, tensor: Any) -> Any:
    return TensorList(tensor) if isinstance(value, TensorList) else tensor


def choose(step: Step, test: Any, if_true: Any, if_false: Any) -> Any:
    if if_true is if_false:
        return if_true
    sides = [_as_tensor(step, each) for each in (if_true, if_false)]
    return _like(if_true, step.recorder.conditional(test, sides[0], sides[1], step.node.name))


def _truth(step: Step, test: Any) -> Any:
    if isinstance(test, TensorList | Writes) or step.recorder.type_of(test).shape not in ((), None):
        raise unsupported("its condition must be a scalar")
    return step.cast(test, "bool")


def _if(step: Step, test: Any, *arguments: Any) -> list[Any]:
    test = _truth(step, test)
    (if_true, true_checks), (if_false, false_checks) = (
        step.translation.inline(step.node.bodies[key], list(arguments)) for key in ("then_branch", "else_branch")
    )
    if len(if_true) != len(if_false):
        raise Problem("bad_model", "its branches give different numbers of results")
    if true_checks or false_checks:
        step.checks.append(choose(step, test, step.all_of(true_checks), step.all_of(false_checks)))
    return [choose(step, test, *pair) for pair in zip(if_true, if_false, strict=True)]


def _while(step: Step, *firsts: Any) -> list[Any]:
    """A variable is left outside if no round changes it, collected if it is a list that is only written, or carried."""
    recorder, test, body = step.recorder, step.node.bodies["cond"], step.node.bodies["body"]
    if not len(firsts) == len(body.parameters) == len(body.results) == len(test.parameters) or len(test.results) != 1:
        raise Problem("bad_model", "its functions do not fit its inputs")
    if _draws(test):
        raise unsupported("a stateful op in a loop's condition is not supported", "draw in the body, and carry that")
    fixed = {k for k, name in enumerate(body.parameters) if body.source(body.results[k]).node == name}
    written = {k for k in _only_written(test, body) - fixed if isinstance(firsts[k], TensorList)}
    carried = {k: f"{body.parameters[k]}_{k}" for k in range(len(firsts)) if k not in fixed | written}
    values = [Writes() if k in written else first for k, first in enumerate(firsts)]

    rounds = _counted_rounds(step, test, body, firsts, fixed)
    is_counted = rounds is not None
    if not is_counted:
        rounds = step.call("SelectV2", _truth(step, _inline(step, "cond", values)[0]), _MOST_ROUNDS, 0)
    carry = {key: _as_tensor(step, firsts[k]) for k, key in carried.items()}
    with recorder.loop(rounds, carry, step.node.name) as loop:
        for k, key in carried.items():
            values[k] = _like(firsts[k], loop.carry[key])
        nexts, checks = step.translation.inline(body, values)
        loop.next = {key: _as_tensor(step, nexts[k]) for k, key in carried.items()}
        for k in written:
            indices, items, _ = zip(*nexts[k].entries, strict=True)
            for key, parts in ((f"indices_{k}", indices), (f"items_{k}", items)):
                loop.collect[key] = parts[0] if len(parts) == 1 else step.call("Pack", list(parts))
        if not is_counted:
            (goes_on,), more_checks = step.translation.inline(test, nexts)
            loop.until, checks = step.call("LogicalNot", _truth(step, goes_on)), checks + more_checks
        if checks:
            loop.collect["checks"] = step.all_of(checks)

    if checks:
        step.checks.append(step.call("All", loop.results["checks"], 0))
    lasts = [_like(first, loop.results[carried[k]]) if k in carried else first for k, first in enumerate(firsts)]
    for k in written:
        where: Any = loop.results[f"indices_{k}"]
        what: Any = loop.results[f"items_{k}"]
        if len(nexts[k].entries) > 1:
            where = step.call("Reshape", where, [-1])
            sizes = [step.call("Shape", where), recorder.index(step.call("Shape", what), slice(2, None))]
            what = step.call("Reshape", what, step.call("ConcatV2", sizes, 0))
        lasts[k] = scattered(step, firsts[k], where, what, any(may_grow for *_, may_grow in nexts[k].entries))
    return lasts


def _draws(body: Body) -> bool:
    """Whether it holds a stateful op. A loop's condition is recorded twice, which would repeat that op's stream."""
    seen, waiting = {body}, [body]
    while waiting:
        for node in waiting.pop().ordered():
            if node.op.startswith(("Random", "Parameterized", "TruncatedNormal", "Multinomial")):
                return True
            waiting += set(node.bodies.values()) - seen
            seen.update(node.bodies.values())
    return False


def _only_written(test: Body, body: Body) -> set[int]:
    """The variables whose next value is a chain of writes to them that nothing else reads."""

    def readers(part: Body) -> Counter[str]:
        read = [each for node in part.ordered() if node.op not in ("Identity", "IdentityN") for each in node.inputs]
        return Counter(part.source(each).node for each in (*read, *part.results))

    in_body, in_test, found = readers(body), readers(test), set()
    for k, name in enumerate(body.parameters):
        tensor = body.source(body.results[k])
        while (node := body.producer(tensor)) and node.op == "TensorListSetItem" and node.inputs:
            if in_body[node.name] != 1:
                break
            tensor = body.source(node.inputs[0])
        if tensor.node == name and in_body[name] == 1 and not in_test[test.parameters[k]]:
            found.add(k)
    return found


def _counted_rounds(step: Step, test: Body, body: Body, firsts: tuple[Any, ...], fixed: set[int]) -> Any:
    """The number of rounds, if the condition only compares counters with limits. Such a loop can run by tile."""

    def parameter(part: Body, tensor: Tensor) -> int | None:
        name = part.source(tensor).node
        return part.parameters.index(name) if name in part.parameters else None

    def invariant(part: Body, tensor: Tensor) -> Any:
        if (k := parameter(part, tensor)) is not None:
            return firsts[k] if k in fixed and not isinstance(firsts[k], TensorList) else None
        node = part.nodes[part.source(tensor).node]
        return node.attr("value") if node.op == "Const" else None

    def counts_up(k: int) -> bool:
        node = body.producer(body.source(body.results[k]))
        if not node or node.op not in ("Add", "AddV2") or len(node.inputs) != 2 or parameter(body, node.inputs[0]) != k:
            return False
        stride = invariant(body, node.inputs[1])
        return stride is not None and np.array_equal(step.recorder.type_of(stride).constant, 1)  # type: ignore[arg-type]

    def is_integer(value: Any) -> bool:
        return step.dtype(value) in ("int32", "int64") and step.recorder.type_of(value).shape == ()

    nodes = [node for node in test.ordered() if node.op not in ("Const", "Identity", "NoOp")]
    spans = []
    for node in nodes:
        if node.op not in ("Less", "LogicalAnd") or len(node.inputs) != 2:
            return None
        if node.op == "Less":
            k, limit = parameter(test, node.inputs[0]), invariant(test, node.inputs[1])
            if k is None or limit is None or not counts_up(k) or not is_integer(firsts[k]) or not is_integer(limit):
                return None
            spans.append((firsts[k], limit))
    terms = [test.results[0], *(each for node in nodes if node.op == "LogicalAnd" for each in node.inputs)]
    if {test.source(each).node for each in terms} != {node.name for node in nodes}:
        return None
    rounds = None
    for first, limit in spans:
        span = step.call(
            "Sub", step.call("Maximum", step.cast(limit, "int64"), wide := step.cast(first, "int64")), wide
        )
        rounds = span if rounds is None else step.call("Minimum", rounds, span)
    return rounds


RULES: dict[str, Rule] = {
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], lambda step, *given: _inline(step, "f", given)),
    **dict.fromkeys(["If", "StatelessIf"], _if),
    **dict.fromkeys(["While", "StatelessWhile"], _while),
}
