"""The operators and attributes whose op depends on their operands' dtypes or ranks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.compiler.emitter import Emitter
from graphop.spec.evaluator import Unknown
from graphop.spec.symbols import Size, Value

_ON_BOOLS = {"&": "LogicalAnd", "|": "LogicalOr", "^": "NotEqual", "~": "LogicalNot"}
_BATCH_PORTS = {"a": "x", "b": "y"}


def op_on_bools(operator: str, operands: Sequence[Value]) -> str | None:
    """The op that a bitwise operator stands for if its operands are bools."""
    if operator not in _ON_BOOLS:
        return None
    if any(each.dtype in dtypes.FLOATS for each in operands):
        fix = "write a power with **" if operator == "^" else "put each comparison in brackets, as in (x > 0) & (x < 1)"
        raise Problem("dtype_not_allowed", f"{operator} takes integers or bools, but was given a float", fix)
    if all(each.dtype is None for each in operands):
        raise Unknown
    return _ON_BOOLS[operator] if all(each.dtype in ("bool", None) for each in operands) else None


def _shape(tensor: Value) -> tuple[Size, ...]:
    if tensor.shape is None:
        raise Unknown
    return tensor.shape


def _shape_literal(emit: Emitter, tensor: Value) -> Value:
    return emit.builder.literal((len(_shape(tensor)),), _shape(tensor), "int")


def _transposed(emit: Emitter, tensor: Value) -> Value:
    rank = len(_shape(tensor))
    if tensor.is_literal and tensor.constant is not None:
        return replace(tensor, shape=tensor.constant.T.shape, constant=tensor.constant.T.copy(), elements=None)
    return tensor if rank < 2 else emit("Transpose", tensor, emit.integers(range(rank)[::-1]))


ATTRIBUTES = {"T": _transposed, "shape": _shape_literal}


def matmul(
    emit: Emitter, left: Value, right: Value, transposes: Sequence[bool], labels: Callable[[], Mapping[str, str]]
) -> Value:
    """NumPy's `@`. The kernel reads a matrix as its transpose for nothing. `labels` are by MatMul's ports."""
    if not _shape(left) or not _shape(right):
        raise Problem("shape_mismatch", "@ takes vectors and matrices, but was given a scalar", "multiply with *")
    if left.is_literal != right.is_literal:
        model = right if left.is_literal else left
        left, right = (emit.builder.as_tensor_like(each, model, emit.origin) for each in (left, right))
    added = [axis for axis, each in ((-2, left), (-1, right)) if len(_shape(each)) == 1]
    left = emit("ExpandDims", left, emit.literal(0)) if -2 in added else left
    right = emit("ExpandDims", right, emit.literal(1)) if -1 in added else right
    if len(_shape(left)) == len(_shape(right)) == 2:
        multiply = replace(emit, labels=labels)
        product = multiply("MatMul", left, right, transpose_a=transposes[0], transpose_b=transposes[1])
    else:
        multiply = replace(emit, labels=lambda: {_BATCH_PORTS[port]: text for port, text in labels().items()})
        product = multiply("BatchMatMulV2", left, right, adj_x=transposes[0], adj_y=transposes[1])
    return emit("Squeeze", product, axis=added) if added else product
