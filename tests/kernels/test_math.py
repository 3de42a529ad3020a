import itertools
import operator
import re
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from oracles import ORACLES, same_bits
from oracles.conversion import fits
from oracles.math import ULPS
from oracles.operands import FLOATS, HALVES, INTEGERS, quietly, special_floats, values

import graphop
from graphop import ops

WIDE_FLOATS = [np.float32, np.float64]
FUNCTIONS = ["Exp", "Log", "Sigmoid", "Softplus", "Tanh", "Log1p", "Expm1", "Elu", "Rsqrt", "Sin", "Cos", "Tan"]
needs_long_doubles = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="no float is wider than float64")


def check(op, *inputs, **attrs):
    ORACLES[op].compare(getattr(ops, op)(**attrs)(*inputs), ORACLES[op].model(*inputs, **attrs))


def failure(op, *inputs, **attrs):
    with pytest.raises(graphop.InputError) as caught:
        getattr(ops, op)(**attrs)(*inputs)
    return caught.value


def every_half(dtype):
    return np.arange(2**16, dtype=np.uint16).view(dtype)


@quietly
def ulps_from(found, exact):
    rounded = exact.astype(found.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(found[~finite], rounded[~finite])
    return (np.abs(found - exact) / np.spacing(np.abs(rounded)))[finite].max()


@needs_long_doubles
@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_keep_the_tolerance_in_their_spec(op, dtype):
    rng = np.random.default_rng(0)
    limit = 1.05 * -np.log(np.finfo(dtype).smallest_subnormal)
    whole_range = rng.uniform(-limit, limit, 20_000)
    x = np.concatenate([whole_range, np.exp(-np.abs(whole_range)), rng.uniform(-4, 4, 40_000)]).astype(dtype)
    assert f"within {ULPS[op]} ulp" in graphop.Library().specs[op].doc
    assert ulps_from(getattr(ops, op)()(x), ORACLES[op].model(x.astype(np.longdouble))) <= ULPS[op]


@needs_long_doubles
@pytest.mark.parametrize(("dtype", "ulps"), [(np.float32, 1), (np.float64, 2)])
def test_pow_keeps_its_tolerance_up_to_overflow(dtype, ulps):
    rng = np.random.default_rng(0)
    limit = -np.log(np.finfo(dtype).smallest_subnormal)
    x = np.concatenate([rng.uniform(0.5, 2, 40_000), np.exp(rng.uniform(-limit, 0.8 * limit, 10_000))]).astype(dtype)
    y = (rng.uniform(-limit, limit, x.size) / np.log(x)).astype(dtype)
    with np.errstate(all="ignore"):
        assert ulps_from(ops.Pow()(x, y), x.astype(np.longdouble) ** y) <= ulps


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_pow_is_exact_where_the_power_is_a_float(dtype):
    pairs = [(x, y) for x in range(2, 200) for y in range(54) if x**y < 2 ** (np.finfo(dtype).nmant + 1)]
    x, y = np.array(pairs, dtype).T
    same_bits(ops.Pow()(-x, y), np.array([(-x) ** y for x, y in pairs], dtype))
    exponents = np.arange(np.finfo(dtype).minexp - np.finfo(dtype).nmant, np.finfo(dtype).maxexp)
    same_bits(ops.Pow()(2, exponents.astype(dtype)), np.ldexp(dtype(1), exponents))


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("exponent", [2, 0.5])
def test_pow_shortcuts_give_the_bits_of_the_general_path(dtype, exponent):
    x = np.concatenate([special_floats(dtype), np.random.default_rng(0).uniform(0, 9, 500).astype(dtype)])
    same_bits(ops.Pow()(x[:, None], [exponent, 3])[:, 0], ops.Pow()(x, exponent))


@pytest.mark.parametrize("dtype", FLOATS)
def test_special_floats(dtype):
    specials = special_floats(dtype)
    exact = ["IsNan", "IsInf", "IsFinite", "Relu", "Sqrt", "Floor", "Ceil", "Round", "Sign", "Neg", "Abs"]
    for op in [*FUNCTIONS, "Erf", "Erfc", "Ndtri", "Lgamma", "LeakyRelu", *exact]:
        check(op, every_half(dtype) if dtype in HALVES else specials)
    for op in [
        "AddV2",
        "Mul",
        "RealDiv",
        "FloorDiv",
        "FloorMod",
        "Pow",
        "Atan2",
        "Minimum",
        "Maximum",
        "Equal",
        "Less",
    ]:
        check(op, specials[:, None], specials)


@pytest.mark.parametrize("dtype", FLOATS)
def test_min_and_max_order_zeros_and_propagate_nan(dtype):
    x, y = np.array([[0.0, -0.0, np.nan, 1], [-0.0, 0.0, 1, np.nan]], dtype)
    same_bits(ops.Minimum()(x, y), np.array([-0.0, -0.0, np.nan, np.nan], dtype))
    same_bits(ops.Maximum()(x, y), np.array([0.0, 0.0, np.nan, np.nan], dtype))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_products_use_no_fma(dtype, libraries):
    x, y = values(np.random.default_rng(0), dtype, (2, 100))
    for library in libraries:
        same_bits(library.ops.Mul()(x, y), ORACLES["Mul"].model(x, y))


def test_leaky_relu_keeps_the_digits_of_alpha():
    assert ops.LeakyRelu()(np.float64(-1)) == -0.2
    assert ops.LeakyRelu(alpha=2.0**-30)(np.float16(-1024)) == -(2.0**-20)


def test_subnormals_are_kept():
    assert ops.AddV2()(np.float32(1e-40), np.float32(1e-40)) == 2 * np.float32(1e-40) > 0


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("scale", [1, 1e-43, 1e25])
def test_remainders_next_to_a_multiple_are_exact(dtype, scale):
    rng = np.random.default_rng(0)
    y = (rng.uniform(1, 2, 5000) * scale).astype(dtype)
    multiples = y * np.floor(2 ** rng.uniform(0, 25, y.size)).astype(dtype)
    for x in [multiples, np.nextafter(multiples, 0), np.nextafter(multiples, np.inf)]:
        check("FloorMod", x, y)
        check("FloorMod", -x, y)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_floor_division_floors_the_exact_quotient(dtype, libraries):
    rng = np.random.default_rng(0)
    y = (rng.uniform(1, 2, 500) * rng.choice([-1, 1], 500)).astype(dtype)
    x = y * np.floor(2 ** rng.uniform(0, ml_dtypes.finfo(dtype).nmant + 1, 500) * rng.choice([-1, 1], 500)).astype(
        dtype
    )
    exact = [Fraction(float(a)) // Fraction(float(b)) for a, b in zip(x, y, strict=True)]
    for library in libraries:
        same_bits(library.ops.FloorDiv()(x, y), np.array(exact).astype(dtype))


def edge_integers(dtype):
    info = np.iinfo(dtype)
    edges = {
        sign * 2**power + step
        for power in [0, 7, 8, 15, 16, 31, 32, 36, 37, 50, 51, 63, 64]
        for sign in [1, -1]
        for step in [-1, 0, 1]
    }
    return np.array(sorted(edge for edge in edges if info.min <= edge <= info.max), dtype)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("op", ["FloorDiv", "FloorMod"])
def test_integer_division_at_the_edges(op, dtype):
    edges = edge_integers(dtype)
    for y in edges[edges != 0]:
        for bound in [2**50, 2**51, np.inf]:
            x = edges[np.abs(edges.astype(float)) < bound]
            check(op, x[x > np.iinfo(dtype).min] if op == "FloorDiv" and y == -1 else x, np.asarray(y))


@pytest.mark.parametrize("dtype", INTEGERS[:4])
@pytest.mark.parametrize(
    ("op", "exact"), [("AddV2", operator.add), ("Sub", operator.sub), ("Mul", operator.mul), ("Pow", operator.pow)]
)
def test_exactly_the_signed_results_that_do_not_fit_are_errors(op, exact, dtype, libraries):
    info, edges = np.iinfo(dtype), edge_integers(dtype).tolist()
    roots = [sign * int(info.max ** (1 / n) + step) for n in [2, 3, 7] for sign in [1, -1] for step in [0, 1]]
    others = [0, 1, 2, 3, 7, info.bits - 2, info.bits - 1, info.bits, 127] if op == "Pow" else edges + roots
    pairs = list(itertools.product(edges + roots, others))
    fitting = [(x, y, exact(x, y)) for x, y in pairs if info.min <= exact(x, y) <= info.max]
    nearest = sorted(set(pairs) - {row[:2] for row in fitting}, key=lambda pair: abs(exact(*pair)))
    x, y, expected = np.array(fitting, dtype).T
    for library in libraries:
        call = getattr(library.ops, op)()
        same_bits(call(x, y), expected)
        for bad in nearest[:20] + nearest[20::40]:
            with pytest.raises(graphop.InputError, match=rf"x\[5\] is {bad[0]}, .* overflows {info.dtype}"):
                call(np.insert(x, 5, bad[0]), np.insert(y, 5, bad[1]))


@pytest.mark.parametrize("dtype", INTEGERS[:4])
@pytest.mark.parametrize(("op", "others"), [("Neg", []), ("Abs", []), ("FloorDiv", [-1]), ("Mul", [-1])])
def test_the_lowest_integer_has_no_negative(op, others, dtype):
    x = np.ones((300, 500), dtype)
    x[[123, 299], [4, 0]] = np.iinfo(dtype).min
    error = failure(op, x, *others)
    assert error.code == "overflow"
    assert f"x[123, 4] is {np.iinfo(dtype).min}" in str(error)


def test_unsigned_integers_wrap_and_bitcast_reaches_them():
    hashed = ops.Mul()(ops.Bitcast(type="uint32")(np.int32([-1, 3])), 2654435761)
    assert hashed.tolist() == [(2**32 - 1) * 2654435761 % 2**32, 3 * 2654435761 % 2**32]


def test_a_loop_that_overflows_suggests_a_wider_literal():
    text = """
        graph: fibonacci
        nodes:
          step:
            repeat: 60
            carry: {a: ZERO, b: ONE}
            next: {a: b, b: a + b}
        outputs: [step.a]
    """
    with pytest.raises(graphop.GraphopError, match=r"overflows int32.*int64\(0\)"):
        graphop.loads(text.replace("ZERO", "0").replace("ONE", "1"))()
    assert graphop.loads(text.replace("ZERO", "int64(0)").replace("ONE", "int64(1)"))()["step.a"] == 1548008755920


@pytest.mark.parametrize(
    ("op", "bad", "code"),
    [("FloorDiv", 0, "division_by_zero"), ("FloorMod", 0, "division_by_zero"), ("Pow", -2, "negative_exponent")]
    + [(op, -1, "negative_shift") for op in ["LeftShift", "RightShift"]],
)
def test_a_fault_names_the_first_bad_element_of_a_broadcast_input(op, bad, code):
    y = np.ones((300, 1, 7), np.int64)
    y[[200, 299], 0, [5, 0]] = bad
    error = failure(op, np.ones((50, 1), np.int64), y)
    assert error.code == code
    assert f"y[200, 0, 5] is {bad}" in str(error)


def test_dividing_integers_suggests_cast_or_floor_division():
    assert re.search("Cast.*//", str(failure("RealDiv", np.arange(3), 2)))


@pytest.mark.parametrize("target", INTEGERS)
@pytest.mark.parametrize("source", [*INTEGERS, *FLOATS])
def test_cast_to_an_integer_takes_exactly_what_fits(source, target):
    if source in INTEGERS:
        x = edge_integers(source)
    else:
        with np.errstate(all="ignore"):
            bounds = np.array([np.iinfo(target).min - 1.0, np.iinfo(target).min, np.iinfo(target).max + 1.0]).astype(
                source
            )
            x = np.concatenate(
                [bounds, special_floats(source), *(np.nextafter(bounds, source(end)) for end in [-np.inf, np.inf])]
            )
    name, inside = np.dtype(target).name, fits(x, target)
    check("Cast", x[inside], DstT=name)
    assert {failure("Cast", value, DstT=name).code for value in x[~inside]} <= {"out_of_range"}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_cast_to_int64_truncates_at_every_magnitude(dtype):
    rng = np.random.default_rng(0)
    check("Cast", np.ldexp(rng.uniform(-1, 1, 5000), rng.integers(-2, 63, 5000)).astype(dtype), DstT="int64")


def test_cast_names_the_first_value_that_does_not_fit():
    x = np.zeros((400, 500), np.float32)
    x[[123, 399], [4, 0]] = np.nan
    assert "x[123, 4] is nan" in str(failure("Cast", x, DstT="int32"))


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_round_to_nearest_even(dtype):
    check("Cast", every_half(dtype), DstT="float32")
    with np.errstate(all="ignore"):
        exact = every_half(dtype).astype(np.float32)
        ties = exact[:-1] / 2 + exact[1:] / 2
        for x in [exact, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)]:
            check("Cast", x, DstT=np.dtype(dtype).name)


@pytest.mark.parametrize(
    ("x", "target", "expected"),
    [
        (np.float64(1 + 2**-11 + 2**-40), "float16", 1 + 2**-10),
        (np.float64(-1 - 3 * 2**-8 + 2**-40), "bfloat16", -1 - 2**-7),
        (np.float64(65520 - 2**-30), "float16", 65504),
        (np.float64(2**-134 + 2**-170), "bfloat16", 2**-133),
        (np.int32(2**30 + 2**22 + 1), "bfloat16", 2**30 + 2**23),
        (np.int64(-(2**62) - 2**54 - 1), "bfloat16", -(2**62) - 2**55),
        (np.uint64(2**63 + 3 * 2**55 - 1), "bfloat16", 2**63 + 2**56),
    ],
)
def test_cast_to_a_half_rounds_once(x, target, expected):
    assert ops.Cast(DstT=target)(np.full(99, x)).astype(float).tolist() == [expected] * 99


def test_any_byte_but_zero_is_true():
    mask = np.array([0, 1, 2, 255] * 40, np.uint8).view(bool)
    assert ops.Cast(DstT="int32")(mask).tolist() == ops.SelectV2()(mask, 1, 0).tolist() == [0, 1, 1, 1] * 40


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16, np.float32, np.int64, np.complex128])
@pytest.mark.parametrize("shape", [(2, 3, 2, 5, 3), (7, 40, 3, 9), (3, 2, 1100), (700, 2, 2), (90, 16, 8), (50, 4, 16)])
def test_every_way_to_broadcast(dtype, shape):
    for kept in itertools.product([False, True], repeat=len(shape)):
        dims = np.where(kept, shape, 1)
        x = (np.arange(dims.prod()) % 127).astype(dtype).reshape(dims)
        same_bits(ops.SelectV2()(np.ones(shape, bool), x, np.zeros((), dtype)), np.broadcast_to(x, shape).copy())


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize("width", [2, 4, 8, 16, 31, 32, 48, 64, 100, 1500])
def test_a_column_meets_rows_of_any_width(dtype, width):
    rows = np.random.default_rng(0).uniform(1, 2, (1101, width) if width < 64 else (70, width)).astype(dtype)
    column = rows[:, 1:2].copy()
    for op in ["AddV2", "Sub", "Mul", "RealDiv", "Maximum", "Less", "Pow"]:
        for other in [rows, rows[0]]:
            check(op, other, column)
            check(op, column, other)


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
@pytest.mark.parametrize(("centres", "width"), [(16, 8), (10, 8), (5, 8), (12, 2), (3, 4), (3, 16), (16, 3)])
def test_points_meet_centres_alone_and_in_a_region(dtype, centres, width, libraries):
    x, y = (
        np.random.default_rng(0).standard_normal(shape).astype(dtype) for shape in [(1001, 1, width), (centres, width)]
    )
    text = f"""
        graph: offsets
        inputs: {{x: "{x.dtype}[n, 1, width]", y: "{x.dtype}[k, width]"}}
        nodes: {{doubled: x + x, z: (doubled - y) * doubled}}
        outputs: [z]
    """
    for library in libraries:
        same_bits(library.ops.Sub()(y, x), y - x)
        same_bits(graphop.loads(text, library=library)(x=x, y=y)["z"], (2 * x - y) * (2 * x))


@pytest.mark.parametrize("dtype", WIDE_FLOATS)
def test_narrow_broadcasts_take_arrays_at_any_offset(dtype, libraries):
    numbers = np.arange(300, dtype=dtype)
    for library, op, offset in itertools.product(libraries, ["AddV2", "Sub", "Mul"], range(16)):
        x, y = numbers[offset:][:256].reshape(128, 2), numbers[offset:][:128, None]
        same_bits(getattr(library.ops, op)()(x, y), ORACLES[op].model(x, y))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_fused_chain_gives_the_bits_of_separate_calls(dtype):
    graph = graphop.loads(f"""
        graph: chain
        inputs:
          x: {dtype}[rows, columns]
          scale: {dtype}[rows, 1]
        nodes:
          mixed: Maximum(Tanh(x * scale), Sigmoid(x) - 0.5) / Exp(scale)
          y: Cast(SelectV2(Abs(x) < 1, Pow(Softplus(mixed), Neg(x)), x % 0.75), DstT=float32)
        outputs: [y]
    """)
    x, scale = (np.random.default_rng(0).standard_normal((3001, columns)).astype(dtype) for columns in [7, 1])
    mixed = ops.RealDiv()(ops.Maximum()(ops.Tanh()(x * scale), ops.Sigmoid()(x) - 0.5), ops.Exp()(scale))
    chosen = np.where(np.abs(x) < 1, ops.Pow()(ops.Softplus()(mixed), -x), ops.FloorMod()(x, 0.75))
    same_bits(graph(x=x, scale=scale)["y"], chosen.astype(np.float32))
