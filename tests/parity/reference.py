"""What TensorFlow gives for a graphop call.

A call goes to the op of the same name in tf.raw_ops, unless an adapter here spells it another way. `NoAnswer` means
that the call uses something which TensorFlow lacks. The departures in docs/reproducibility.md are taken out of the
inputs by `within_common_ground`, or stated as adapters, so that the rest of each call is still compared.
"""

import inspect
import math
from functools import cache

import ml_dtypes
import numpy as np
import tensorflow as tf
from oracles import streams
from oracles.conversion import rounded_to_odd
from oracles.math import rounds_up_to_whole
from oracles.scatter import bounded, has_free_order
from tensorflow.python.framework import op_def_registry

import graphop

SPECS = graphop.Library().specs
HALVES = (np.float16, ml_dtypes.bfloat16)
FLOATS = (*HALVES, np.float32, np.float64)
ADAPTERS = {}
STATEFUL_CALLS = 3  # So many are compared in a row.
# Calls that graphop takes and TensorFlow turns down. Any other refusal fails the test.
REFUSALS = [
    "params must be at least a vector",
    "too large for int16 indexing",
    "specified for empty output shape",
    "but params is empty",
]


class NoAnswer(Exception):
    pass


def exists(op):
    return op in ADAPTERS or hasattr(tf.raw_ops, op)


def answer(op, inputs, attrs):
    """The outputs, as a list."""
    try:
        return ADAPTERS.get(op, raw_op)(op, *inputs, **attrs)
    except tf.errors.NotFoundError as error:
        raise NoAnswer("no kernel for this dtype") from error
    except tf.errors.InvalidArgumentError as error:
        for refusal in REFUSALS:
            if refusal in error.message:
                raise NoAnswer(refusal) from error
        raise


def raw_op(op, *inputs, **attrs):
    function, definition = getattr(tf.raw_ops, op), op_def_registry.get(op)
    parameters = list(inspect.signature(function).parameters)
    for name in attrs.keys() - parameters:
        if attrs.pop(name) != SPECS[op].attrs[name].default:
            raise NoAnswer(f"no attr {name}")
    if len(inputs) < len(definition.input_arg) or any(value is None for value in inputs):
        raise NoAnswer("an input is left out")
    allowed = {attr.name: attr.allowed_values.list.type for attr in definition.attr}
    types, tensors = {}, {}
    for name, port, value in zip(parameters[: len(inputs)], definition.input_arg, inputs, strict=True):
        if port.number_attr:
            tensors[name] = [tf.constant(item) for item in value]
            continue
        dtypes = [port.type] if port.type else types.get(port.type_attr) or allowed[port.type_attr]
        tensors[name] = tensor_of(np.asarray(value), dtypes)
        types[port.type_attr] = [tensors[name].dtype]
    result = function(**tensors, **attrs)
    return [np.asarray(output.numpy()) for output in (result if isinstance(result, tuple | list) else [result])]


def tensor_of(array, dtypes):
    """Sizes and indices may be int32 or int64 in graphop where TensorFlow takes only one of them."""
    if not dtypes or tf.as_dtype(array.dtype) in dtypes:
        return tf.constant(array)
    for dtype in {np.int32: [np.int64], np.int64: [np.int32]}.get(array.dtype.type, []):
        if tf.as_dtype(dtype) in dtypes and np.array_equal(array.astype(dtype), array):
            return tf.constant(array.astype(dtype))
    raise NoAnswer(f"no {array.dtype} input")


def adapter(*ops):
    def register(function):
        ADAPTERS.update(dict.fromkeys(ops, function))
        return function

    return register


def widened(op, inputs, attrs, narrow, wide, compute=raw_op):
    """The op on `wide` floats in place of `narrow` ones, rounded once at the end."""
    dtypes = [value.dtype for value in inputs if value is not None and value.dtype in narrow]
    inputs = [value.astype(wide) if value is not None and value.dtype in narrow else value for value in inputs]
    return [output.astype(dtypes[0]) if dtypes else output for output in compute(op, *inputs, **attrs)]


# Departures


NAN_RANKS_DIFFERENTLY = {"ClipByValue", "TopKV2", "ArgMax", "ArgMin", "Max", "Min", "Sort", "LowerBound", "UpperBound"}
NAN_RANKS_DIFFERENTLY |= {"TensorScatterMin", "TensorScatterMax", "UnsortedSegmentMin", "UnsortedSegmentMax"}
NAN_RANKS_DIFFERENTLY |= {"SegmentMin", "SegmentMax"}


def within_common_ground(op, value):
    """The input with zero in place of each element that the two libraries are known to treat differently."""
    if isinstance(value, list):
        return [within_common_ground(op, item) for item in value]
    if value is None or value.dtype not in FLOATS:
        return value
    differs = (value != 0) & (np.abs(value) < ml_dtypes.finfo(value.dtype).smallest_normal)
    if op in NAN_RANKS_DIFFERENTLY:
        differs |= np.isnan(value)
    if op in ("UnsortedSegmentMin", "UnsortedSegmentMax"):
        differs |= value == (np.inf if op.endswith("Min") else -np.inf)
    if op in ("SegmentMin", "SegmentMax"):
        differs |= value == 0  # Which of 0.0 and -0.0 TensorFlow keeps depends on its vectors.
    return np.where(differs, value.dtype.type(0), value)


@adapter("MatMul", "BatchMatMulV2")
def halves_add_in_float32(op, *inputs, **attrs):
    return widened(op, inputs, attrs, HALVES, np.float32)


@adapter("ScatterNd", "TensorScatterAdd", "TensorScatterSub", "UnsortedSegmentSum", "UnsortedSegmentProd")
def scattered_totals(op, *inputs, **attrs):
    """TensorFlow's bits for a few updates, and beyond them a bound around its float64 totals."""
    names = list(SPECS[op].inputs)
    port = next(names.index(name) for name in ("updates", "data", "weights") if name in names)
    indices = inputs[0 if op in ("ScatterNd", "Bincount", "DenseBincount") else 1]
    count = math.prod(indices.shape[:-1]) if "Scatter" in op else min(indices.size, inputs[port].size)
    if not has_free_order(inputs[port], count) or attrs.get("binary_output"):
        return widened(op, inputs, attrs, HALVES, np.float32)

    def compute(convert):
        wide = [convert(value) if value.dtype == inputs[port].dtype else value for value in inputs]
        if op == "TensorScatterSub":
            wide[port] = -convert(-inputs[port])  # So that magnitudes add up.
        return raw_op(op, *wide, **attrs)[0]

    return [bounded(compute, inputs[port])]


@adapter("SegmentSum", "SegmentMean", "SparseSegmentSum", "SparseSegmentMean")
def sorted_totals(op, data, *indices):
    """TensorFlow adds a sorted segment in an order of its own, however short it is."""
    if np.issubdtype(data.dtype, np.integer):
        return raw_op(op, data, *indices)
    return [bounded(lambda convert: raw_op(op, convert(data), *indices)[0], data)]


@adapter("SparseReorder")
def sparse_reorder(op, indices, values, shape):
    if len(np.unique(indices, axis=0)) < len(indices):
        raise NoAnswer("TensorFlow's sort is not stable")
    if indices.dtype != np.int64:
        raise NoAnswer("only int64 indices")
    return raw_op(op, indices, values, shape)


@adapter("Sum", "Mean", "Prod", "Cumsum", "Cumprod")
def floats_add_in_float64(op, *inputs, **attrs):
    return widened(op, inputs, attrs, FLOATS, np.float64, reduction)


@adapter("Softmax", "LogSoftmax")
def softmax_in_float64(op, logits):
    """In float32, what TensorFlow makes of a row with NaN or no finite maximum depends on whether oneDNN is on."""
    return widened(op, [logits], {}, FLOATS, np.float64)


@adapter("Where", "Unique", "UniqueWithCounts")
def halves_compare_as_float32(op, x, **attrs):
    """TensorFlow has no Where for float16, and its Unique may keep both zeros of a 16-bit float."""
    if op != "Where" and x.dtype in FLOATS and np.isnan(x).sum() > 1000:
        raise NoAnswer("too many NaNs, which all collide in its hash table")
    first, *others = raw_op(op, x.astype(np.float32) if x.dtype in HALVES else x, **attrs)
    return [first if op == "Where" else first.astype(x.dtype), *others]


@adapter("LogSumExp")
def log_sum_exp(op, x, axis=None, *, keep_dims=False):
    return [tf.reduce_logsumexp(x.astype(np.float64), axis, keep_dims).numpy().astype(x.dtype)]


@adapter("Sort")
def sort(op, values, axis=None, *, direction="ASCENDING"):
    return [tf.sort(values, -1 if axis is None else int(axis), direction).numpy()]


@adapter("FloorDiv", "FloorMod")
def division(op, x, y):
    """Both ops go on from a quotient or a remainder, which TensorFlow flushes to zero if it is subnormal."""
    if x.dtype in FLOATS and x.dtype != np.float16:
        size = np.abs(x / y if op == "FloorDiv" else np.fmod(x, y))
        if ((size > 0) & (size < ml_dtypes.finfo(x.dtype).smallest_normal)).any():
            raise NoAnswer("a subnormal intermediate")
    if op == "FloorDiv" and x.dtype in FLOATS:
        return widened(op, [x, y], {}, HALVES, np.float32, floor_of_the_exact_quotient)
    return raw_op(op, x, y)


def floor_of_the_exact_quotient(op, x, y):
    return [np.asarray(raw_op(op, x, y)[0] - rounds_up_to_whole(x, y))]


@adapter("LeftShift", "RightShift")
def shifts_are_not_clamped(op, x, y):
    """TensorFlow shifts by at most one less than the width, so a longer shift takes it two steps."""
    first = np.minimum(y, 8 * y.itemsize - 1)
    return raw_op(op, raw_op(op, x, first)[0], y - first)


@adapter("Cast")
def cast_rounds_once(op, x, DstT):
    return raw_op(op, rounded_to_odd(x) if np.dtype(DstT) in HALVES and x.itemsize >= 4 else x, DstT=DstT)


@adapter("Erf")
def erf_of_huge_numbers(op, x):
    """TensorFlow gives NaN for those."""
    return raw_op(op, np.clip(x, -100, 100).astype(x.dtype))


@adapter("ClipByValue")
def bounds_broadcast(op, *inputs):
    return raw_op(op, *np.broadcast_arrays(*inputs))


# Other spellings


@adapter("Max", "Min", "Any", "All")
def reduction(op, x, axis=None, **attrs):
    return raw_op(op, x, np.arange(x.ndim) if axis is None else axis, **attrs)


@adapter("Bincount", "DenseBincount")
def bincount(op, values, size, weights=None, **attrs):
    weights = np.zeros(0, np.int64) if weights is None else weights
    return scattered_totals(op, values, size, weights, **attrs)


@adapter("StatelessMultinomial")
def multinomial(op, logits, num_samples, seed, **attrs):
    if seed.ndim == 1 or len(seed) == 0:
        return raw_op(op, logits, num_samples, seed if seed.ndim == 1 else np.zeros(2, seed.dtype), **attrs)
    rows = [raw_op(op, row[None], num_samples, own, **attrs)[0] for row, own in zip(logits, seed, strict=True)]
    return [np.concatenate(rows)]


@adapter("StatelessRandomUniformInt", "StatelessRandomUniformIntV2", "StatelessShuffle")
@adapter("RandomUniformInt", "RandomShuffle")
def biased(op, *inputs, unbiased=True, **attrs):
    if unbiased:
        raise NoAnswer("TensorFlow never redraws")
    return raw_op(op, *inputs, **attrs)


@adapter("StatelessRandomNormal", "StatelessRandomNormalV2", "RandomStandardNormal")
def normals(op, *inputs, **attrs):
    [draws] = raw_op(op, *inputs, **attrs)
    pairs = draws.ravel()[: draws.size // 2 * 2].astype(np.float64).reshape(-1, 2)
    if (np.hypot(*pairs.T) > 5.65).any():
        raise NoAnswer("a pair of draws is at TensorFlow's cap")
    return [draws]


@cache
def meets_cap(count, dtype, seed, seed2):
    """In TruncatedNormal's calls. A capped pair may keep one draw, which does not show that it was capped."""
    size, uniform = (2, streams.uniform_doubles) if dtype == "float64" else (4, streams.uniform_floats)
    starts = 256 * count * np.arange(STATEFUL_CALLS)[:, None] + 64 * np.arange(0, count, size)
    tries = (streams.blocks((seed, seed2 << 64), starts.ravel() + attempt) for attempt in range(2))
    return any((uniform(raw)[:, ::2] < 1e-7).any() for raw in tries)


@adapter("TruncatedNormal")
def truncated_normals(op, shape, **attrs):
    if meets_cap(math.prod(shape.tolist()), **attrs):
        raise NoAnswer("a pair of draws is at TensorFlow's cap")
    return raw_op(op, shape, **attrs)


@adapter("FoldIn")
def fold_in(op, seed, data):
    rows = np.broadcast_shapes(seed.shape[:-1], data.shape)
    if np.prod(rows) > 100:
        raise NoAnswer("too many rows to fold one at a time")
    pairs = zip(np.broadcast_to(seed, (*rows, 2)).reshape(-1, 2), np.broadcast_to(data, rows).ravel(), strict=True)
    if data.dtype == np.int32:
        raise NoAnswer("int32 data keep more of the seed")
    folded = [tf.random.fold_in(tf.constant(own), tf.constant(item)) for own, item in pairs]
    return [np.array(folded, data.dtype).reshape(*rows, 2)]
