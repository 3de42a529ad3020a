"""Rules for the ops that compute tensors. One that is a built-in too, with the same signature, needs none."""

import functools
from typing import Any

import numpy as np

from graphop.base.errors import Problem
from graphop.frontends.tensorflow.nodes import unsupported
from graphop.frontends.tensorflow.steps import Ports, Rule, Step
from graphop.spec.built_in import built_in_spec

_INLINE_ELEMENTS = 8
_SAME_AS = {"Add": "AddV2", "BatchMatMul": "BatchMatMulV2", "BiasAddV1": "BiasAdd", "Inv": "Reciprocal"}
_ACTIVATIONS = ("Relu", "Relu6", "Elu", "LeakyRelu", "Sigmoid", "Tanh", "Softplus", "Prelu")


def built_in(step: Step, *inputs: Any, op: str = "", **attrs: Any) -> Any:
    """Maps the inputs by position and the attrs by name."""
    spec = built_in_spec(op or step.node.op)
    attrs |= {key: step.attr(key) for key in spec.attrs if key in step.node.attrs}
    step.require("Truncate", False)
    step.ignore("incompatible_shape_error")  # Such shapes are always an error here.
    if "minval" in spec.inputs:
        step.ignore("dtype")  # The bounds have it.
    operands: list[Any] = list(inputs)
    for position, port in enumerate(spec.inputs.values()):
        if port.dynamic:
            stop = len(inputs) - (len(spec.inputs) - position - 1)
            operands[position:stop] = [operands[position:stop]]
    node = step.call(spec.name, *operands, **attrs)
    first, *others = spec.outputs.values()
    if first.count:
        return [step.recorder.index(node, position, step.node.name) for position in range(attrs[first.count])]
    return Ports({name: step.recorder.pick(node, name) for name in spec.outputs}) if others else node


def constant(step: Step, value: Any) -> Any:
    """A small one is written where it is used, and a large one is named."""
    recorder, operand = step.recorder, step.recorder.operand(value)
    is_small = step.constant(operand, "value").size <= _INLINE_ELEMENTS
    return operand if is_small else recorder.node(step.node.name, operand)


def _const(step: Step) -> Any:
    step.ignore("dtype", "value")
    if step.node.constant is None:
        step.node.constant = step.recorder.operand(step.attr("value"))
    return constant(step, step.node.constant)


def _identity(step: Step, value: Any) -> Any:
    step.ignore("dtype", "message", "shape")
    return value


def _check(step: Step, holds: Any) -> None:
    """A run fails, naming the node, unless all of `holds` is true."""
    truth = step.cast(step.call("All", step.call("Reshape", holds, [-1]), 0), "float32")
    checked = step.call("CheckRange", truth, interval="(0, inf)")
    step.checks.append(step.call("Greater", checked, 0))


def _assert(step: Step, holds: Any) -> list[Any]:
    step.ignore("summarize")
    _check(step, holds)
    return []


def _check_numerics(step: Step, value: Any) -> Any:
    step.ignore("message")
    _check(step, step.call("IsFinite", value))
    return value


def _ensure_shape(step: Step, value: Any) -> Any:
    if (sizes := step.attr("shape")) is not None:
        if step.rank(value) != len(sizes):
            raise Problem("bad_model", f"its input does not have the shape {sizes}")
        wanted = np.array([-1 if size is None else size for size in sizes], np.int64)
        is_same = step.call("Equal", step.call("Shape", value, out_type="int64"), wanted)
        _check(step, step.call("LogicalOr", is_same, wanted < 0))
    return value


def _select(step: Step, test: Any, if_true: Any, if_false: Any) -> Any:
    """The old Select lines a vector up with the first axis."""
    if step.rank(test) == 1 and step.rank(if_true) > 1:
        test = step.call("Reshape", test, [-1] + [1] * (step.rank(if_true) - 1))
    return step.call("SelectV2", test, if_true, if_false)


def _relu6(step: Step, x: Any) -> Any:
    return step.call("Minimum", step.call("Relu", x), 6)


def _prelu(step: Step, x: Any, slope: Any) -> Any:
    return step.call("SelectV2", step.call("Less", x, 0), step.call("Mul", x, slope), x)


def _selu(step: Step, x: Any) -> Any:
    below = step.call("Mul", step.call("Expm1", x), 1.7580993408473766)
    return step.call("SelectV2", step.call("Less", x, 0), below, step.call("Mul", x, 1.0507009873554805))


def _fused_matmul(step: Step, a: Any, b: Any, bias: Any, *slope: Any) -> Any:
    fused = step.attr("fused_ops")
    step.ignore("num_args", "epsilon", "leakyrelu_alpha")
    if fused not in (["BiasAdd"], *(["BiasAdd", each] for each in _ACTIVATIONS)) or len(slope) != ("Prelu" in fused):
        raise unsupported(f"fused_ops={fused!r} with {1 + len(slope)} arguments is not supported")
    y = step.call("BiasAdd", built_in(step, a, b, op="MatMul"), bias)
    if fused[-1] == "LeakyRelu":
        return step.call("LeakyRelu", y, alpha=step.attr("leakyrelu_alpha", 0.2))
    if fused[-1] in RULES:
        return RULES[fused[-1]](step, y, *slope)
    return step.call(fused[-1], y) if fused[1:] else y


def _batch_matmul_v3(step: Step, x: Any, y: Any) -> Any:
    step.ignore("Ta", "Tb")
    dtype = step.attr("Tout")
    return built_in(step, step.cast(x, dtype), step.cast(y, dtype), op="BatchMatMulV2")


def _divide(step: Step, x: Any, y: Any) -> Any:
    """Integers round towards zero."""
    if "int" not in step.dtype(x):
        return step.call("RealDiv", x, y)
    floor = step.call("FloorDiv", x, y)
    is_inexact = step.call("NotEqual", step.call("FloorMod", x, y), 0)
    was_lowered = step.call("LogicalAnd", is_inexact, step.call("Less", floor, 0))
    return step.call("AddV2", floor, step.cast(was_lowered, step.dtype(x)))


def _zero_where(step: Step, zero: Any, value: Any) -> Any:
    return step.call("SelectV2", step.call("Equal", zero, 0), 0, value)


def _mean(step: Step, x: Any, axis: Any) -> Any:
    if "int" not in step.dtype(x):
        return built_in(step, x, axis)
    total = built_in(step, step.cast(x, "int64"), axis, op="Sum")
    sizes = [step.call("Size", each, out_type="int64") for each in (x, total)]
    count = step.call("FloorDiv", sizes[0], step.call("Maximum", sizes[1], 1))
    return step.cast(_divide(step, total, count), step.dtype(x))


def _split_v(step: Step, value: Any, sizes: Any, axis: Any) -> list[Any]:
    step.ignore("num_split")
    lengths, rank = step.constant(sizes, "sizes").reshape(-1).tolist(), step.rank(value)
    along = int(step.constant(axis, "axis").item())
    if not -rank <= along < rank or lengths.count(-1) > 1 or min(lengths, default=-2) < -1:
        raise Problem("bad_model", f"it cannot split axis {along} into {lengths}")
    length = step.call("GatherV2", step.call("Shape", value), along % rank, 0)
    spare = step.call("Sub", length, sum(each for each in lengths if each != -1))
    _check(step, step.call("GreaterEqual" if -1 in lengths else "Equal", spare, 0))
    parts, start = [], 0
    for position, size in enumerate(lengths):
        # Past the part that takes what is left, the bounds count from the end.
        is_from_end = -1 in lengths[: position + 1]
        stop = -sum(lengths[position + 1 :]) if is_from_end else start + size
        part = slice(start, None if is_from_end and stop == 0 else stop) if size else slice(0, 0)
        parts.append(step.recorder.index(value, (*[slice(None)] * (along % rank), part), step.node.name))
        start = stop
    return parts


def _gather(step: Step, params: Any, indices: Any) -> Any:
    step.ignore("dtype", "validate_indices")
    batch_dims = step.attr("batch_dims", 0)
    if batch_dims < 0:
        raise unsupported("a negative batch_dims is not supported")
    return step.call("GatherV2", params, indices, batch_dims, batch_dims=batch_dims)


def _gather_nd(step: Step, params: Any, indices: Any) -> Any:
    step.ignore("dtype")
    return built_in(step, params, indices, op="GatherNd")


def _shape(step: Step, value: Any) -> Any:
    return built_in(step, value, op="Shape")


def _pad_with(step: Step, value: Any, paddings: Any, filler: Any) -> Any:
    inside = step.call("Pad", step.call("Fill", step.call("Shape", value), np.int32(1)), paddings)
    return step.call("SelectV2", step.call("Equal", inside, 1), step.call("Pad", value, paddings), filler)


def _broadcast_shapes(step: Step, first: Any, second: Any) -> Any:
    both = step.call("LogicalOr", step.call("Fill", first, True), step.call("Fill", second, True))
    return step.call("Shape", both, out_type=step.dtype(first))


RULES: dict[str, Rule] = {
    **{old: functools.partial(built_in, op=new) for old, new in _SAME_AS.items()},
    **dict.fromkeys(["Identity", "StopGradient", "PreventGradient", "Snapshot", "PlaceholderWithDefault"], _identity),
    **dict.fromkeys(["Div", "RealDiv"], _divide),
    "AddN": lambda step, first, *rest: functools.reduce(functools.partial(step.call, "AddV2"), rest, first),
    "Assert": _assert,
    "BatchMatMulV3": _batch_matmul_v3,
    "BroadcastArgs": _broadcast_shapes,
    "CheckNumerics": _check_numerics,
    "Concat": lambda step, axis, *values: step.call("ConcatV2", list(values), axis),
    "Const": _const,
    "DivNoNan": lambda step, x, y: _zero_where(step, y, step.call("RealDiv", x, y)),
    "EnsureShape": _ensure_shape,
    "Gather": _gather,
    "IdentityN": lambda step, *values: list(values),
    "Mean": _mean,
    "MulNoNan": lambda step, x, y: _zero_where(step, y, step.call("Mul", x, y)),
    "NoOp": lambda step: [],
    "OnesLike": lambda step, x: step.call("Fill", step.call("Shape", x), np.ones((), step.attr("T"))),
    "PadV2": _pad_with,
    "Prelu": _prelu,
    "Rank": lambda step, x: step.call("Size", step.call("Shape", x)),
    "Relu6": _relu6,
    "Rint": lambda step, x: step.call("Round", x),
    "Select": _select,
    "Selu": _selu,
    "ShapeN": lambda step, *values: [_shape(step, each) for each in values],
    "Softsign": lambda step, x: step.call("RealDiv", x, step.call("AddV2", step.call("Abs", x), 1)),
    "SplitV": _split_v,
    "Squeeze": lambda step, x: step.call("Squeeze", x, axis=step.attr("squeeze_dims", None) or []),
    "StatelessRandomGetAlg": lambda step: step.recorder.operand(np.int32(1)),
    "Xdivy": lambda step, x, y: _zero_where(step, x, step.call("RealDiv", x, y)),
    "Xlog1py": lambda step, x, y: _zero_where(step, x, step.call("Mul", x, step.call("Log1p", y))),
    "Xlogy": lambda step, x, y: _zero_where(step, x, step.call("Mul", x, step.call("Log", y))),
    "_FusedMatMul": _fused_matmul,
    # A variable is its value at the time of the import. No op that changes one is supported.
    "ReadVariableOp": _identity,
    "ResourceGather": _gather,
    "ResourceGatherNd": _gather_nd,
    "VariableShape": _shape,
}
