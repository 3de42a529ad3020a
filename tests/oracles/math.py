"""The elementwise ops. Transcendental ones are modelled in more precision than their inputs have."""

from functools import partial

import numpy as np
import scipy.special

from oracles import oracle
from oracles.operands import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    near,
    near_in_float64,
    operands,
    pick,
    precisely,
    quietly,
    reject,
    same_but_subnormals,
    shapes,
    values,
    widened,
    within_ulps,
)

# As each spec states it. Pow's is for float64, and halved for the rest.
ULPS = {"Exp": 1, "Log": 1, "Sigmoid": 3, "Softplus": 2, "Tanh": 3, "Pow": 2, "Log1p": 2, "Expm1": 2, "Elu": 2}
ULPS |= {"Rsqrt": 2, "Sin": 2, "Cos": 2, "Tan": 4, "Atan2": 3, "Erf": 2, "Erfc": 10, "Ndtri": 5, "Lgamma": 10}


@quietly
def overflows(function, *inputs):
    """Where a signed result wraps, which puts it a whole range or more from the result in floats."""
    if inputs[0].dtype.kind != "i":
        return np.False_
    estimate = function(*(x.astype(np.float64) for x in inputs))
    return np.abs(estimate - function(*inputs)) > np.iinfo(inputs[0].dtype).max


def checked(function):
    def model(*inputs):
        reject("overflow", overflows(function, *inputs), inputs[0])
        return function(*inputs)

    return model


def without_overflow(function, inputs):
    """Shrinks the elements that take part in an overflow, so that many results end up close to one."""
    inputs = list(inputs)
    while (bad := overflows(function, *inputs)).any():
        for port, x in enumerate(inputs):
            repeated = tuple(axis for axis in range(-bad.ndim, 0) if axis < -x.ndim or x.shape[axis] == 1)
            inputs[port] = np.where(bad.any(repeated).reshape(x.shape), x >> max(x.itemsize - 2, 1), x)
    return inputs


def safe_operands(function, dtypes, count, rng, size):
    inputs, attrs = operands(dtypes, count, rng, size)
    return without_overflow(function, inputs), attrs


def multiply(x, y):
    if x.dtype.kind != "c":
        return x * y
    parts = [x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real]
    return np.stack(parts, axis=-1).view(x.dtype)[..., 0]


def minimum(x, y):
    return np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y))


def maximum(x, y):
    return np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y))


for op, function, dtypes, count in [
    ("RealDiv", np.divide, FLOATS, 2),
    ("Sign", np.sign, REALS, 1),
    ("Ceil", np.ceil, FLOATS, 1),
    ("Round", np.rint, FLOATS, 1),
    ("Floor", np.floor, FLOATS, 1),
    ("IsNan", np.isnan, FLOATS, 1),
    ("IsInf", np.isinf, FLOATS, 1),
    ("IsFinite", np.isfinite, FLOATS, 1),
    ("Sqrt", np.sqrt, FLOATS, 1),
    ("Equal", np.equal, [bool, *NUMBERS], 2),
    ("NotEqual", np.not_equal, [bool, *NUMBERS], 2),
    ("Less", np.less, REALS, 2),
    ("LessEqual", np.less_equal, REALS, 2),
    ("Greater", np.greater, REALS, 2),
    ("GreaterEqual", np.greater_equal, REALS, 2),
    ("LogicalAnd", np.logical_and, [bool], 2),
    ("LogicalOr", np.logical_or, [bool], 2),
    ("LogicalNot", np.logical_not, [bool], 1),
    ("BitwiseAnd", np.bitwise_and, INTEGERS, 2),
    ("BitwiseOr", np.bitwise_or, INTEGERS, 2),
    ("BitwiseXor", np.bitwise_xor, INTEGERS, 2),
    ("Invert", np.invert, INTEGERS, 1),
]:
    oracle(op, partial(operands, dtypes, count), tensorflow=same_but_subnormals)(widened(function))


def same_product(found, expected):
    """TensorFlow multiplies complex numbers with FMA where the CPU has it."""
    if found.dtype.kind != "c":
        return same_but_subnormals(found, expected)
    np.testing.assert_allclose(found, expected, rtol=4 * np.finfo(found.dtype).eps, strict=True)


for op, function, dtypes, count in [
    ("AddV2", np.add, NUMBERS, 2),
    ("Sub", np.subtract, NUMBERS, 2),
    ("Mul", multiply, NUMBERS, 2),
    ("Square", lambda x: multiply(x, x), NUMBERS, 1),
    ("Neg", np.negative, NUMBERS, 1),
    ("Abs", np.abs, REALS, 1),
]:
    compare = same_product if op in ("Mul", "Square") else same_but_subnormals
    oracle(op, partial(safe_operands, function, dtypes, count), tensorflow=compare)(widened(checked(function)))


def squared_difference(x, y):
    return np.square(x - y)


@oracle("SquaredDifference", partial(safe_operands, squared_difference, REALS, 2), tensorflow=same_but_subnormals)
def squared_difference_in_steps(x, y):
    return widened(checked(np.square))(widened(checked(np.subtract))(x, y))


def biased(rng, size):
    dtype, data_format = pick(rng, NUMBERS), pick(rng, ["NHWC", "NCHW"])
    value = values(rng, dtype, (*shapes(rng, size, 1)[0], 1, 1)[: rng.integers(2, 5)] if size > 1 else (size, 1))
    bias = values(rng, dtype, value.shape[-1:] if data_format == "NHWC" else value.shape[1:2])
    value, column = without_overflow(np.add, [value, as_column(bias, value, data_format)])
    return [value, column.ravel()], {"data_format": data_format}


def as_column(bias, value, data_format):
    return bias if data_format == "NHWC" else np.expand_dims(bias, tuple(range(1, value.ndim - 1)))


@oracle("BiasAdd", biased, tensorflow=same_but_subnormals)
def bias_add(value, bias, data_format):
    return widened(checked(np.add))(value, as_column(bias, value, data_format))


@oracle("Relu", partial(operands, REALS, 1), tensorflow=partial(near, 0))
@widened
def relu(x):
    return maximum(x, np.zeros_like(x))


def leaky(rng, size):
    """The slopes are float32s, as TensorFlow's attr is."""
    inputs, _ = operands(FLOATS, 1, rng, size)
    return inputs, {"alpha": float(np.float32(rng.choice([0.2, 0.01, 0, 1, 3, -0.5])))}


@oracle("LeakyRelu", leaky, tensorflow=partial(near, 2))
def leaky_relu(features, alpha=0.2):
    return widened(lambda x: np.where(x > 0, x, x * alpha))(features)


@oracle("ClipByValue", partial(operands, REALS, 3), tensorflow=partial(near, 0))
@widened
def clip_by_value(x, low, high):
    return maximum(minimum(x, high), low)


# Which of two zeros TensorFlow gives depends on their order and dtype.
oracle("Minimum", partial(operands, REALS, 2), tensorflow=partial(near, 0))(widened(minimum))
oracle("Maximum", partial(operands, REALS, 2), tensorflow=partial(near, 0))(widened(maximum))

for op, function in [
    ("Exp", np.exp),
    ("Log", np.log),
    ("Sigmoid", lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))),
    ("Softplus", lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))),
    ("Tanh", np.tanh),
    ("Log1p", np.log1p),
    ("Expm1", np.expm1),
    ("Elu", lambda x: np.where(x < 0, np.expm1(x), x)),
    ("Rsqrt", lambda x: 1 / np.sqrt(x)),
    ("Sin", np.sin),
    ("Cos", np.cos),
    ("Tan", np.tan),
]:
    tensorflow = partial(near, 8, floor=op == "Elu")  # Its Elu subtracts 1 from exp(x), which cancels.
    oracle(op, partial(operands, FLOATS, 1), partial(within_ulps, ULPS[op]), tensorflow)(precisely(function))

# TensorFlow's is not always correctly rounded.
oracle("Reciprocal", partial(operands, FLOATS, 1), tensorflow=partial(near, 2))(widened(np.reciprocal))

oracle("Atan2", partial(operands, FLOATS, 2), partial(within_ulps, ULPS["Atan2"]), partial(near, 8))(
    precisely(np.arctan2)
)


def probabilities(rng, size):
    (x,), attrs = operands(FLOATS, 1, rng, size)
    return [np.where(rng.random(x.shape) < 0.7, rng.random(x.shape).astype(x.dtype), x)], attrs


def lgamma(x):
    """SciPy's is wrong at -inf, and overflows for the tiniest numbers."""
    return np.where(np.isinf(x), np.inf, np.where(np.abs(x) < 1e-300, -np.log(np.abs(x)), scipy.special.gammaln(x)))


# No long double has these, and SciPy's float64 is the less exact, so it is also allowed `floor` ulp of 1.
# test_math_functions.py holds them to their own tolerances, against mpmath.
for op, function, call, floor in [
    ("Erf", scipy.special.erf, partial(operands, FLOATS, 1), 0),
    ("Erfc", scipy.special.erfc, partial(operands, FLOATS, 1), 1),
    ("Ndtri", scipy.special.ndtri, probabilities, 0),
    ("Lgamma", lgamma, partial(operands, FLOATS, 1), 100),
]:
    compare = partial(near_in_float64, ULPS[op], floor)
    oracle(op, call, compare, partial(near, 16, floor=floor))(widened(function, np.float64, FLOATS))


@quietly
def division(rng, size):
    (x, y), attrs = operands(REALS, 2, rng, size)
    if x.dtype in INTEGERS:
        y = np.where(y == 0, y.dtype.type(1), y)
        x = np.where((x == np.iinfo(x.dtype).min) & (y == -1).any(), x + x.dtype.type(1), x)
    return [x, y], attrs


@quietly
def rounds_up_to_whole(x, y):
    """Where a float quotient comes out whole, though the exact one is just less."""
    quotient, rest = x / y, np.abs(np.fmod(x, y))
    is_whole = (quotient == np.floor(quotient)) & (np.abs(quotient) <= 2 / np.finfo(x.dtype).eps)
    return is_whole & np.where((x < 0) == (y < 0), rest > np.abs(y) - rest, (rest > 0) & (rest < np.abs(y) - rest))


@oracle("FloorDiv", division, tensorflow=same_but_subnormals)
@widened
def floor_div(x, y):
    if x.dtype in FLOATS:
        return np.floor(x / y) - rounds_up_to_whole(x, y)
    reject("division_by_zero", y == 0, x)
    return np.asarray(checked(np.floor_divide)(x, y))


@oracle("FloorMod", division, tensorflow=same_but_subnormals)
@widened
def floor_mod(x, y):
    if x.dtype in INTEGERS:
        reject("division_by_zero", y == 0, x)
    rest = np.fmod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


def powers(rng, size):
    (x, y), attrs = operands(REALS, 2, rng, size)
    if x.dtype in INTEGERS:
        return without_overflow(np.power, [x, np.asarray(np.maximum(y, ~y) if y.dtype.kind == "i" else y)]), attrs
    if rng.random() < 0.5:
        y = rng.choice(rng.choice([2, 0.5, 3, -1, 1.7], rng.integers(1, 3)), y.shape).astype(y.dtype)
    return [x if rng.random() < 0.5 else np.asarray(np.abs(x)), y], attrs


def same_power(found, expected):
    within_ulps(ULPS["Pow"] if found.itemsize == 8 else ULPS["Pow"] // 2, found, expected)


@oracle("Pow", powers, same_power, partial(near, 8))
@precisely
def power(x, y):
    if x.dtype in INTEGERS:
        reject("negative_exponent", y < 0, x)
        return checked(np.power)(x, y)
    # NumPy takes a lone exponent of 0.5 for a square root, which differs from C's pow at -0 and -inf.
    return np.where((y == 0.5) & ((x == 0) | np.isinf(x)), np.abs(x), np.power(x, y))


def shifts(rng, size):
    (x, y), attrs = operands(INTEGERS, 2, rng, size)
    return [x, np.asarray(y % (8 * y.itemsize + rng.choice([0, 3]).item()))], attrs


def shift(function, x, y):
    reject("negative_shift", y < 0, x)
    return np.asarray(function(x, y))


oracle("LeftShift", shifts)(partial(shift, np.left_shift))
oracle("RightShift", shifts)(partial(shift, np.right_shift))


def selection(rng, size):
    dtype = pick(rng, [bool, *NUMBERS])
    return [values(rng, *pair) for pair in zip([bool, dtype, dtype], shapes(rng, size, 3), strict=True)], {}


oracle("SelectV2", selection)(np.where)
