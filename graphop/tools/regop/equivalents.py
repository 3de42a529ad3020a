"""GraphEngine's ops that a built-in computes, each as a call in GraphEngine's own names for its ports and attrs.

A name alone proves nothing: GraphEngine's Poisson, Normal and Sort are not graphop's. So an entry applies only to a
declaration that has these very names.
"""

from graphop.base import dtypes
from graphop.tools.regop.values import DTYPE_NUMBERS

_UNARY = """Abs Ceil Cholesky Cos Elu Erf Erfc Exp Expm1 Floor Identity Invert IsFinite IsInf IsNan Lgamma Log Log1p
    LogicalNot Ndtri Neg Reciprocal Relu Round Rsqrt Sigmoid Sign Sin Softplus Sqrt Square Squeeze Tan Tanh Bitcast Pack
    Unique UniqueWithCounts Where ZerosLike"""
_BINARY = """AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual
    LogicalAnd LogicalOr Maximum Minimum Mul NotEqual Pow RealDiv SquaredDifference Sub"""
_REDUCTIONS = {f"Reduce{name}": name for name in ("All", "Any", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum")}
_BY_PORTS = {
    "x": _UNARY,
    "x1, x2": _BINARY,
    "x, y": "LeftShift RightShift",
    "x, axis": "Cumprod Cumsum ExpandDims ReverseV2",
    "x, shape": "BroadcastTo Reshape",
    "x, indices": "GatherNd",
    "x, indices, updates": "TensorScatterAdd TensorScatterSub TensorScatterUpdate",
    "input, indices, updates": "TensorScatterMax TensorScatterMin",
    "x, segment_ids, num_segments": "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
    "sorted_x, values": "LowerBound UpperBound",
    "array, size, weights": "Bincount",
    "indices, output_shape, values, default_value": "SparseToDense",
    "indices, x, shape": "ScatterNd",
    "x, bias": "BiasAdd",
    "x, clip_value_min, clip_value_max": "ClipByValue",
    "x, concat_dim": "ConcatV2",
    "x, indices, axis": "GatherV2",
    "x, depth, on_value, off_value": "OneHot",
    "x, paddings": "Pad",
    "condition, then, else_": "SelectV2",
    "x, offsets, size": "Slice",
    "x, begin, end, strides": "StridedSlice",
    "x, multiples": "Tile",
    "x, k": "TopKV2",
    "x, perm": "Transpose",
    "dims, value": "Fill",
}
_NUMBERED = {DTYPE_NUMBERS.index(name): name for name in dtypes.RUNNABLE}
_CAST_DTYPE = "".join(f"{name} if dst_type == {number} else " for number, name in _NUMBERED.items()) + "null"
_INDEX_DTYPE = "out_type=int32 if dtype == 3 else int64"

# An attr that has the name of one of the built-in's is passed on without being listed.
CALLS = {name: f"{name}({ports})" for ports, names in _BY_PORTS.items() for name in names.split()} | {
    "Add": "AddV2(x1, x2)",
    "ArgMaxV2": "ArgMax(x, dimension, output_type=dtype)",
    "ArgMin": "ArgMin(x, dimension, output_type=dtype)",
    "BatchMatMul": "BatchMatMulV2(x1, x2, adj_x=adj_x1, adj_y=adj_x2)",
    "BatchMatMulV2": "BatchMatMulV2(x1, x2, adj_x=adj_x1, adj_y=adj_x2)",
    "Cast": f"Cast(x, DstT={_CAST_DTYPE})",
    "Concat": "ConcatV2(x, concat_dim)",
    "Div": "RealDiv(x1, x2)",
    "Gather": "GatherV2(x, indices)",
    "LogSoftmaxV2": "LogSoftmax(logits)",
    "MatMul": "MatMul(x1, x2, transpose_a=transpose_x1, transpose_b=transpose_x2)",
    "MatMulV2": "MatMul(x1, x2, transpose_a=transpose_x1, transpose_b=transpose_x2)",
    "Multinomial": "Multinomial(logits, num_samples, output_dtype=dtype)",
    "Rint": "Round(x)",
    "Roll": "Roll(x, shifts, dims)",
    "ScatterNonAliasingAdd": "TensorScatterAdd(x, indices, updates)",
    "Select": "SelectV2(condition, x1, x2)",
    "Shape": f"Shape(x, {_INDEX_DTYPE})",
    "Size": f"Size(x, {_INDEX_DTYPE})",
    "SoftmaxV2": "Softmax(x)",
    "TopK": "TopKV2(x, k)",
}
CALLS |= {name: f"{built_in}(x, axes)" for name, built_in in _REDUCTIONS.items()}

# What else a call must meet. The headers leave open what no axes mean, and Select does not broadcast.
CONDITIONS = dict.fromkeys(_REDUCTIONS, "size(axes) > 0") | {
    "Cast": f"dst_type in {sorted(_NUMBERED)}",
    "Roll": "len(dims) > 0",
    "Select": "shape(condition) == shape(x1) == shape(x2)",
    "Shape": "dtype in [3, 9]",
    "Size": "dtype in [3, 9]",
}

# The attrs that the built-in lacks, with the one value at which each does nothing, or None if no value matters.
_NEUTRAL: dict[str, dict[str, str | None]] = {
    "Exp Log": {"base": "-1", "scale": "1", "shift": "0"},
    "Concat ConcatV2 Pack": {"N": None},
    "BatchMatMulV2 MatMulV2": {"offset_x": "0"},
    "Gather GatherNd GatherV2": {
        "is_preprocessed": "false",
        "negative_index_support": "false",
        "validate_indices": None,
    },
    "LogSoftmaxV2 SoftmaxV2": {"axes": "[-1]", "half_to_float": "false"},
    "TopK TopKV2": {"dim": "-1", "largest": "true"},
    " ".join(_REDUCTIONS): {"noop_with_empty_axes": None},
    "Elu": {"alpha": "1", "scale": "1", "input_scale": "1"},
    "Reshape": {"axis": "0", "num_axes": "-1"},
    "Round": {"decimals": "0"},
    "UnsortedSegmentSum": {"is_preprocessed": "false", "check_ids": None},
}
NEUTRAL_ATTRS = {name: attrs for names, attrs in _NEUTRAL.items() for name in names.split()}
