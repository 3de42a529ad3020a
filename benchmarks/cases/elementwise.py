"""Elementwise ops, and the broadcasts that they share."""

import numpy as np
from scipy import special

from benchmarks.case import Op, Work, case, jax, jnp, tf, torch

SIZE = 2 * 10**6
BOOL, FLOAT, INT = "bool", "float32", "int32"

# Op: its name in NumPy and JAX, in torch, and in ONNX; the number of inputs; their dtype.
UFUNCS = {
    "AddV2": ("add", "add", "Add", 2, FLOAT),
    "Sub": ("subtract", "sub", "Sub", 2, INT),
    "Mul": ("multiply", "mul", "Mul", 2, "float16"),
    "RealDiv": ("divide", "div", "Div", 2, FLOAT),
    "FloorDiv": ("floor_divide", "floor_divide", None, 2, INT),
    "FloorMod": ("remainder", "remainder", "Mod", 2, "int64"),
    "Pow": ("power", "pow", "Pow", 2, FLOAT),
    "Minimum": ("minimum", "minimum", "Min", 2, INT),
    "Maximum": ("maximum", "maximum", "Max", 2, FLOAT),
    "Equal": ("equal", "eq", "Equal", 2, INT),
    "NotEqual": ("not_equal", "ne", None, 2, "int64"),
    "Less": ("less", "lt", "Less", 2, FLOAT),
    "LessEqual": ("less_equal", "le", "LessOrEqual", 2, "float64"),
    "Greater": ("greater", "gt", "Greater", 2, INT),
    "GreaterEqual": ("greater_equal", "ge", "GreaterOrEqual", 2, FLOAT),
    "LogicalAnd": ("logical_and", "logical_and", "And", 2, BOOL),
    "LogicalOr": ("logical_or", "logical_or", "Or", 2, BOOL),
    "LogicalNot": ("logical_not", "logical_not", "Not", 1, BOOL),
    "Neg": ("negative", "neg", "Neg", 1, FLOAT),
    "Abs": ("abs", "abs", "Abs", 1, FLOAT),
    "Floor": ("floor", "floor", "Floor", 1, FLOAT),
    "Ceil": ("ceil", "ceil", "Ceil", 1, FLOAT),
    "Round": ("rint", "round", "Round", 1, FLOAT),
    "Sign": ("sign", "sign", "Sign", 1, FLOAT),
    "BitwiseAnd": ("bitwise_and", "bitwise_and", "BitwiseAnd", 2, INT),
    "BitwiseOr": ("bitwise_or", "bitwise_or", "BitwiseOr", 2, "int16"),
    "BitwiseXor": ("bitwise_xor", "bitwise_xor", "BitwiseXor", 2, "int64"),
    "Invert": ("invert", "bitwise_not", "BitwiseNot", 1, INT),
    "LeftShift": ("left_shift", "bitwise_left_shift", None, 2, INT),
    "RightShift": ("right_shift", "bitwise_right_shift", None, 2, "int64"),
    "Sqrt": ("sqrt", "sqrt", "Sqrt", 1, FLOAT),
    "Exp": ("exp", "exp", "Exp", 1, FLOAT),
    "Log": ("log", "log", "Log", 1, FLOAT),
    "Tanh": ("tanh", "tanh", "Tanh", 1, FLOAT),
    "Log1p": ("log1p", "log1p", None, 1, FLOAT),
    "Expm1": ("expm1", "expm1", None, 1, FLOAT),
    "Sin": ("sin", "sin", "Sin", 1, FLOAT),
    "Cos": ("cos", "cos", "Cos", 1, FLOAT),
    "Tan": ("tan", "tan", "Tan", 1, FLOAT),
    "Atan2": ("arctan2", "atan2", None, 2, FLOAT),
    "Square": ("square", "square", None, 1, FLOAT),
    "Reciprocal": ("reciprocal", "reciprocal", "Reciprocal", 1, FLOAT),
    "IsNan": ("isnan", "isnan", "IsNaN", 1, FLOAT),
    "IsInf": ("isinf", "isinf", "IsInf", 1, FLOAT),
    "IsFinite": ("isfinite", "isfinite", None, 1, FLOAT),
}


def operand(rng: np.random.Generator, dtype: str, *shape: int) -> np.ndarray:
    uniform = rng.random(shape, np.float32)
    if dtype == BOOL:
        return uniform < 0.5
    return (1 + 1000 * uniform if "int" in dtype else 0.1 + 4 * uniform).astype(dtype)


def ufunc_work(op: str, *inputs: np.ndarray) -> Work:
    name, torch_name, onnx_name = UFUNCS[op][:3]
    feeds = dict(zip("xy", inputs, strict=False))

    def idiom(library: object, name: str) -> object:
        if len(inputs) == 1:
            return lambda x: getattr(library, name)(x)
        return lambda x, y: getattr(library, name)(x, y)

    return Work(
        Op(op, *inputs),
        feeds,
        numpy=idiom(np, name),
        torch=idiom(torch, torch_name),
        jax=idiom(jnp, name),
        tensorflow=(lambda x: getattr(tf.raw_ops, op)(x=x))
        if len(inputs) == 1
        else (lambda x, y: tf.raw_ops.Atan2(y=x, x=y) if op == "Atan2" else getattr(tf.raw_ops, op)(x=x, y=y)),
        onnxruntime=onnx_name and f"z = {onnx_name}({', '.join(feeds)})",
        exps=inputs[0].size if op == "Exp" else 0,
    )


@case("cos/float64", SIZE, op="Cos", dtype="float64")
@case("exp/float64", SIZE, op="Exp", dtype="float64")
@case("power/float64", SIZE, op="Pow", dtype="float64")
def ufunc(rng: np.random.Generator, n: int, op: str, dtype: str) -> Work:
    inputs = [operand(rng, dtype, n) for _ in range(UFUNCS[op][3])]
    if op.endswith("Shift"):
        inputs[1] %= 20
    return ufunc_work(op, *inputs)


for op, (name, *_, dtype) in UFUNCS.items():
    case(f"{name.replace('_', '-')}/{dtype}", SIZE, op=op, dtype=dtype)(ufunc)


@case("broadcast/row", (SIZE // 3, 3), axis=0)
@case("broadcast/column", (SIZE // 32, 32), axis=1)
@case("broadcast/narrow-column", (SIZE // 3, 3), axis=1)
def broadcast(rng: np.random.Generator, rows: int, columns: int, axis: int) -> Work:
    shape = (rows, 1) if axis else (columns,)
    return ufunc_work("Mul", operand(rng, FLOAT, rows, columns), operand(rng, FLOAT, *shape))


# Functions that each library spells its own way. Op: the idioms of NumPy, torch, JAX and TensorFlow, and ONNX's name.
FUNCTIONS = {
    "Sigmoid": (
        lambda x: 1 / (1 + np.exp(-x)),
        lambda x: torch.sigmoid(x),
        lambda x: jax.nn.sigmoid(x),
        lambda x: tf.sigmoid(x),
        "Sigmoid",
    ),
    "Softplus": (
        lambda x: np.log1p(np.exp(x)),
        lambda x: torch.nn.functional.softplus(x),
        lambda x: jax.nn.softplus(x),
        lambda x: tf.nn.softplus(x),
        "Softplus",
    ),
    "Relu": (lambda x: np.maximum(x, 0), lambda x: x.relu(), lambda x: jax.nn.relu(x), lambda x: tf.nn.relu(x), "Relu"),
    "LeakyRelu": (
        lambda x: np.maximum(x, 0.2 * x),
        lambda x: torch.nn.functional.leaky_relu(x, 0.2),
        lambda x: jax.nn.leaky_relu(x, 0.2),
        lambda x: tf.nn.leaky_relu(x),
        "LeakyRelu<alpha=0.2>",
    ),
    "Elu": (
        lambda x: np.where(x < 0, np.expm1(x), x),
        lambda x: torch.nn.functional.elu(x),
        lambda x: jax.nn.elu(x),
        lambda x: tf.nn.elu(x),
        "Elu",
    ),
    "Rsqrt": (lambda x: x**-0.5, lambda x: x.rsqrt(), lambda x: jax.lax.rsqrt(x), lambda x: tf.math.rsqrt(x), None),
    "Erf": (special.erf, lambda x: x.erf(), lambda x: jax.lax.erf(x), lambda x: tf.math.erf(x), "Erf"),
    "Erfc": (special.erfc, lambda x: x.erfc(), lambda x: jax.lax.erfc(x), lambda x: tf.math.erfc(x), None),
    "Lgamma": (special.gammaln, lambda x: x.lgamma(), lambda x: jax.lax.lgamma(x), lambda x: tf.math.lgamma(x), None),
    "Ndtri": (
        special.ndtri,
        lambda x: torch.special.ndtri(x),
        lambda x: jax.scipy.special.ndtri(x),
        lambda x: tf.math.ndtri(x),
        None,
    ),
}


def function(rng: np.random.Generator, n: int, op: str) -> Work:
    x = rng.random(n, np.float32) + 1e-9 if op in ("Rsqrt", "Lgamma", "Ndtri") else rng.standard_normal(n, np.float32)
    *idioms, onnx_name = FUNCTIONS[op]
    return Work(
        Op(op, x),
        {"x": x},
        numpy=lambda x: idioms[0](x),
        torch=idioms[1],
        jax=idioms[2],
        tensorflow=idioms[3],
        onnxruntime=onnx_name and f"y = {onnx_name}(x)",
        exps=n if op in ("Sigmoid", "Softplus", "Elu") else 0,
    )


for op in FUNCTIONS:
    case(f"{op.lower()}/float32", SIZE, op=op)(function)


@case("squared-difference/centres", (SIZE // 128, 16, 8))
def squared_difference(rng: np.random.Generator, points: int, centres: int, width: int) -> Work:
    x, y = operand(rng, FLOAT, points, 1, width), operand(rng, FLOAT, centres, width)
    return Work(
        Op("SquaredDifference", x, y),
        {"x": x, "y": y},
        numpy=lambda x, y: np.square(x - y),
        torch=lambda x, y: (x - y).square_(),
        jax=lambda x, y: jnp.square(x - y),
        tensorflow=lambda x, y: tf.math.squared_difference(x, y),
    )


@case("clip/float32", SIZE)
def clip(rng: np.random.Generator, n: int) -> Work:
    x = operand(rng, FLOAT, n)
    return Work(
        Op("ClipByValue", x, np.float32(1), np.float32(3)),
        {"x": x},
        numpy=lambda x: x.clip(1, 3),
        torch=lambda x: x.clip(1, 3),
        jax=lambda x: x.clip(1, 3),
        tensorflow=lambda x: tf.raw_ops.ClipByValue(t=x, clip_value_min=1.0, clip_value_max=3.0),
    )


@case("bias-add/float32", (SIZE // 200, 200))
def bias_add(rng: np.random.Generator, rows: int, channels: int) -> Work:
    x, y = operand(rng, FLOAT, rows, channels), operand(rng, FLOAT, channels)
    return Work(
        Op("BiasAdd", x, y),
        {"x": x, "y": y},
        numpy=lambda x, y: x + y,
        torch=lambda x, y: x + y,
        jax=lambda x, y: x + y,
        tensorflow=lambda x, y: tf.nn.bias_add(x, y),
        onnxruntime="z = Add(x, y)",
    )


@case("select/mask", SIZE)
def select(rng: np.random.Generator, n: int) -> Work:
    mask, x, other = operand(rng, BOOL, n), operand(rng, FLOAT, n), np.array(-1, np.float32)
    return Work(
        Op("SelectV2", mask, x, other),
        {"mask": mask, "x": x, "other": other},
        numpy=lambda mask, x, other: np.where(mask, x, other),
        torch=lambda mask, x, other: torch.where(mask, x, other),
        jax=lambda mask, x, other: jnp.where(mask, x, other),
        tensorflow=lambda mask, x, other: tf.raw_ops.SelectV2(condition=mask, t=x, e=other),
        onnxruntime="y = Where(mask, x, other)",
    )


@case("cast/to-int32", SIZE, dtype="int32", onnx_code=6)
@case("cast/to-float16", SIZE, dtype="float16", onnx_code=10)
def cast(rng: np.random.Generator, n: int, dtype: str, onnx_code: int) -> Work:
    x = operand(rng, FLOAT, n)
    return Work(
        Op("Cast", x, DstT=dtype),
        {"x": x},
        numpy=lambda x: x.astype(dtype),
        torch=lambda x: x.to(getattr(torch, dtype)),
        jax=lambda x: x.astype(dtype),
        tensorflow=lambda x: tf.raw_ops.Cast(x=x, DstT=dtype),
        onnxruntime=f"y = Cast<to={onnx_code}>(x)",
    )


@case("bitcast/float32", SIZE)
def bitcast(rng: np.random.Generator, n: int) -> Work:
    """NumPy and torch give views; these copy them, as every op gives a new array."""
    x = operand(rng, FLOAT, n)
    return Work(
        Op("Bitcast", x, type=INT),
        {"x": x},
        numpy=lambda x: x.view(INT).copy(),
        torch=lambda x: x.view(torch.int32).clone(),
        jax=lambda x: jax.lax.bitcast_convert_type(x, INT),
    )
