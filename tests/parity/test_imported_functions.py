"""`tf.function`s give TensorFlow's results after import: as they are, frozen, and saved as YAML."""

import warnings

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from parity.functions import (
    B1,
    CASES,
    SEED,
    W1,
    N,
    V,
    X,
    attention,
    counted_loop,
    layer_norm,
    policy,
)
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import graphop


def concrete(function, *arguments):
    """The first axis of a float input is left open."""
    shapes = [
        (None, *each.shape[1:]) if each.dtype == np.float32 and each.ndim > 1 else each.shape for each in arguments
    ]
    specs = [tf.TensorSpec(shape, each.dtype) for shape, each in zip(shapes, arguments, strict=True)]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def imported(source, outputs=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return graphop.from_tensorflow(source, outputs)


def assert_same(results, expected):
    for result, each in zip(results.values(), tf.nest.flatten(expected), strict=True):
        assert (result.dtype, result.shape) == (each.numpy().dtype, each.numpy().shape)
        np.testing.assert_allclose(result, each.numpy(), rtol=2e-5 * (result.dtype.kind == "f"), atol=2e-6)


@pytest.mark.parametrize("name", CASES)
def test_function_matches(name, tmp_path):
    function, arguments = CASES[name]
    tf.random.set_seed(7)
    traced = concrete(function, *arguments)
    first, second = (traced(*map(tf.constant, arguments)) for _ in range(2))
    graph = imported(traced)
    assert_same(graph(*arguments), first)
    assert_same(graph(*arguments), second)

    graph.save(tmp_path / "model.yaml")
    assert_same(graphop.load(tmp_path / "model.yaml")(*arguments), first)

    frozen = convert_variables_to_constants_v2(traced)
    graph = imported(frozen.graph.as_graph_def(), [each.name for each in frozen.outputs])
    feeds = {each.op.name: value for each, value in zip(frozen.inputs, arguments, strict=True)}
    assert_same(graph.run({key: feeds[key] for key in graph.spec.inputs}), first)


def graph_def(text):
    return text_format.Parse(text, tf.compat.v1.GraphDef())


def node(name, op, *inputs, **attrs):
    fields = [f"input: '{each}'" for each in inputs]
    fields += [f"attr {{ key: '{key}' value {{ {value} }} }}" for key, value in attrs.items()]
    return f"node {{ name: '{name}' op: '{op}' {' '.join(fields)} }}"


INPUT = node("x", "Placeholder", dtype="type: DT_FLOAT")


def refusal(source, outputs=None):
    with pytest.raises(graphop.GraphError) as caught:
        graphop.from_tensorflow(source, outputs)
    return caught.value


def test_names():
    spec = imported(concrete(policy, X, SEED)).spec
    assert (list(spec.inputs), list(spec.outputs)) == (["x", "seed"], ["action", "chances"])
    assert list(imported(concrete(attention, X)).spec.outputs) == ["result"]
    assert list(imported(concrete(layer_norm, X)).spec.outputs) == ["result_0", "result_1"]
    frozen = convert_variables_to_constants_v2(concrete(counted_loop, V, N))
    assert list(imported(frozen.graph.as_graph_def()).spec.outputs) == ["Identity", "Identity_1"]


def test_placeholder_with_default():
    two = node("two", "Const", value="tensor { dtype: DT_FLOAT float_val: 2 }")
    scale = node("scale", "PlaceholderWithDefault", "two", dtype="type: DT_FLOAT", shape="shape {}")
    graph = imported(graph_def(INPUT + two + scale + node("y", "Mul", "x", "scale")))
    assert (graph(x=3.0)["y"], graph(x=3.0, scale=5.0)["y"]) == (6, 15)


@pytest.mark.parametrize("name", ["Relu", "Relu6", "Elu", "LeakyRelu", "Sigmoid", "Tanh", "Softplus"])
def test_fused_matmul(name):
    activation = tf.nn.leaky_relu if name == "LeakyRelu" else getattr(tf.nn, name.lower())
    inputs = "".join(node(each, "Placeholder", dtype="type: DT_FLOAT") for each in "xwb")
    fused = node("y", "_FusedMatMul", *"xwb", fused_ops=f"list {{ s: 'BiasAdd' s: '{name}' }}", num_args="i: 1")
    assert_same(imported(graph_def(inputs + fused))(X, W1.numpy(), B1.numpy()), activation(X @ W1 + B1))


@pytest.mark.parametrize("is_frozen", [False, True])
def test_failed_assertion_stops_the_run(is_frozen):
    def checked(n):
        def step(i):
            with tf.control_dependencies([tf.debugging.assert_less(i, 4, name="small")]):
                return (i + 1,)

        return tf.while_loop(lambda i: i < n, step, (0,))

    traced = concrete(checked, N)
    graph = imported(convert_variables_to_constants_v2(traced).graph.as_graph_def() if is_frozen else traced)
    assert list(graph(4).values()) == [4]
    with pytest.raises(graphop.InputError, match="small"):
        graph(5)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_streams_move_on_as_tensorflows_do(is_frozen):
    def function(n):
        outside = tf.random.uniform([2], seed=1)
        return tf.cond(n > 0, lambda: outside + tf.random.uniform([2], seed=2), lambda: tf.zeros(2))

    traced = concrete(function, N)
    graph = imported(convert_variables_to_constants_v2(traced).graph.as_graph_def() if is_frozen else traced)
    for n in (1, 0, 1, 0, 0, 1):
        assert_same(graph(n), traced(tf.constant(n)))


SIZE = [20_000, 2]
PAIR = tf.constant([2.0, 9.0])
LAWS = {
    "gamma": lambda seed: tf.random.gamma(SIZE[:1], PAIR, seed=1),
    "poisson": lambda seed: tf.random.poisson(SIZE[:1], PAIR, seed=1),
    "bounded": lambda seed: tf.transpose(
        tf.raw_ops.ParameterizedTruncatedNormal(
            shape=SIZE[::-1], means=PAIR, stdevs=2.0, minvals=1.0, maxvals=10.0, seed=1
        )
    ),
    "stateless gamma": lambda seed: tf.random.stateless_gamma(SIZE, seed, PAIR, 2.0),
    "stateless poisson": lambda seed: tf.random.stateless_poisson(SIZE, seed, PAIR),
    "stateless binomial": lambda seed: tf.random.stateless_binomial(SIZE, seed, PAIR, 0.3),
    "stateless bounded": lambda seed: tf.random.stateless_parameterized_truncated_normal(
        SIZE, seed, PAIR, 2.0, 1.0, 10.0
    ),
}


@pytest.mark.parametrize("name", LAWS)
def test_other_samplers_keep_their_law(name):
    traced = concrete(LAWS[name], SEED)
    with pytest.warns(UserWarning, match="differ from TensorFlow's"):
        draws = graphop.from_tensorflow(traced)(SEED)["result"]
    expected = traced(tf.constant(SEED)).numpy()
    assert (draws.dtype, draws.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose([draws.mean(0), draws.std(0)], [expected.mean(0), expected.std(0)], rtol=0.05)


def test_reused_seed_runs_with_a_warning():
    traced = concrete(lambda seed: tf.random.stateless_uniform([3], seed) + tf.random.stateless_normal([3], seed), SEED)
    with pytest.warns(UserWarning, match="seed"):
        graph = graphop.from_tensorflow(traced)
    assert_same(graph(SEED), traced(tf.constant(SEED)))


def test_departures_name_their_nodes():
    graph = graphop.from_tensorflow(concrete(lambda x: tf.reduce_sum(x, name="total"), X))
    assert "at 'total', totals are kept in a wider float" in graph.spec.doc


def test_unsupported_ops_are_reported_at_once():
    def function(x):
        B1.assign_add(B1)
        return tf.function(lambda: tf.math.digamma(x, name="inner"))() + tf.math.zeta(x, x, name="outer")

    text = str(refusal(concrete(function, X)))
    assert all(word in text for word in ["'Digamma'", "'inner'", "'Zeta'", "'outer'", "'AssignAddVariableOp'"])


def functions(count, last, calls=1):
    """Each calls the next, and the last one calls `last`."""
    text = ""
    for level in range(count):
        callee = f"f{level + 1}" if level + 1 < count else last
        body = "".join(node(f"y{k + 1}", callee, f"y{k}:y:0" if k else "y0") for k in range(calls))
        ports = "input_arg { name: 'y0' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT }"
        text += f"function {{ signature {{ name: 'f{level}' {ports} }} {body.replace('node {', 'node_def {')}"
        text += f" ret {{ key: 'y' value: 'y{calls}:y:0' }} }}"
    return INPUT + node("y", "f0", "x") + f"library {{ {text} }}"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (node("a", "Neg", "b") + node("b", "Neg", "a"), "cycle"),
        (functions(2, "f0"), "cycle"),
        (functions(500, "Neg"), "limit_exceeded"),
        (node("y", "Neg", "x"), "unknown_name"),
        (INPUT + INPUT, "duplicate_name"),
        (INPUT + node("y", "Neg", "x:1"), "unsupported_model"),
        (INPUT + node("y", "Neg", "x", novel="b: true"), "unsupported_model"),
        (INPUT + node("y", "Cast", "x", DstT="type: DT_HALF", Truncate="b: true"), "unsupported_model"),
        (INPUT + node("y", "Merge", "x", "x"), "unsupported_model"),
        (INPUT + node("y", "TensorListLength", "x"), "unsupported_model"),
        (INPUT + node("y", "Relu6", "x", "x"), "bad_model"),
        ("", "bad_model"),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_bad_models_are_refused(text, code):
    assert refusal(graph_def(text)).code == code


def test_calls_that_multiply_are_refused():
    assert refusal(graph_def(functions(40, "Neg", calls=2))).code == "limit_exceeded"


def test_deep_models_import():
    assert imported(graph_def(functions(60, "Neg")))(2.0)["y"] == -2
    chain = "".join(node(f"y{k + 1}", "Neg", f"y{k}" if k else "x") for k in range(2000))
    assert imported(graph_def(INPUT + chain))(2.0)["y2000"] == 2


def test_bad_arguments_are_refused():
    assert "get_concrete_function" in str(refusal(tf.function(policy)))
    assert refusal(graph_def(INPUT), ["z"]).code == "unknown_output"
