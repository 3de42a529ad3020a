"""Elementwise ops, and the broadcasts that they share."""

import numpy as np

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
        else (lambda x, y: getattr(tf.raw_ops, op)(x=x, y=y)),
        onnxruntime=onnx_name and f"z = {onnx_name}({', '.join(feeds)})",
        exps=inputs[0].size if op == "Exp" else 0,
    )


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


@case("sigmoid/float32", SIZE)
def sigmoid(rng: np.random.Generator, n: int) -> Work:
    x = rng.standard_normal(n, np.float32)
    return Work(
        Op("Sigmoid", x),
        {"x": x},
        numpy=lambda x: 1 / (1 + np.exp(-x)),
        torch=lambda x: torch.sigmoid(x),
        jax=lambda x: jax.nn.sigmoid(x),
        tensorflow=lambda x: tf.raw_ops.Sigmoid(x=x),
        onnxruntime="y = Sigmoid(x)",
        exps=n,
    )


@case("softplus/float32", SIZE)
def softplus(rng: np.random.Generator, n: int) -> Work:
    x = rng.standard_normal(n, np.float32)
    return Work(
        Op("Softplus", x),
        {"x": x},
        numpy=lambda x: np.log1p(np.exp(x)),
        torch=lambda x: torch.nn.functional.softplus(x),
        jax=lambda x: jax.nn.softplus(x),
        tensorflow=lambda x: tf.raw_ops.Softplus(features=x),
        onnxruntime="y = Softplus(x)",
        exps=n,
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
