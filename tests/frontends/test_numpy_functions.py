"""What `graphop.function` does with views, arguments, captured values, loops and generators."""

import math
import pickle
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from both_ways import assert_equal, assert_same

import graphop
from graphop.api.draws import METHODS

X = np.arange(12.0).reshape(3, 4) - 3
TABLE, SCALE = np.array([1.0, 10.0, 100.0]), 2


@graphop.function
def price(spot, paths, steps, rng):
    """A call option."""

    def step(t, s):
        return s * np.exp(0.01 * rng.standard_normal(paths))

    final = graphop.repeat(steps, step, spot * np.ones(paths))
    return np.maximum(final - 100, 0).mean()


def count_traces(function):
    return sum(map(len, function._traces.values()))


def refusal(function, *arguments):
    with pytest.raises(graphop.GraphError) as raised:
        graphop.function(function)(*arguments)
    [found] = raised.value.diagnostics
    assert (found.code, found.location.file) == ("untraceable", __file__)
    return found


def test_the_tracer_is_imported_on_first_use():
    code = "import graphop, sys; assert not [m for m in sys.modules if re.search('graphop.*(numpy|function$)', m)]"
    subprocess.run([sys.executable, "-c", f"import re; {code}"], check=True)


def test_an_option_has_its_price_traced_or_not():
    deviation = 0.01 * math.sqrt(20)
    exact = 100 * (math.exp(deviation**2 / 2) * (1 + math.erf(deviation / math.sqrt(2))) / 2 - 0.5)
    for function in (price, price.function):
        assert function(100.0, 40_000, 20, graphop.Generator(1)) == pytest.approx(exact, abs=0.06)


def test_each_call_draws_afresh_and_a_seed_repeats():
    first, second = graphop.Generator(1), graphop.Generator(1)
    results = [price(100.0, 100 + n, 5 + n, first) for n in (0, 0, 1)]
    assert results == [price(100.0, 100 + n, rng=second, steps=5 + n) for n in (0, 0, 1)]
    assert len(set(results)) == 3
    assert count_traces(price) == 1


def test_a_saved_graph_has_the_users_names_and_the_same_bits(tmp_path):
    graph = price.graph(100.0, 1000, 5, graphop.Generator(1))
    graph.save(tmp_path / "price.yaml")
    text = (tmp_path / "price.yaml").read_text()
    assert all(
        part in text for part in ("final:\n    repeat: Maximum(steps, 0)", "index: t\n", " s: ", "A call option.")
    )
    feeds = {"spot": 100.0, "paths": 1000, "steps": 5, "seed": 3}
    assert graphop.load(tmp_path / "price.yaml").run(feeds) == graph.run(feeds)


def test_a_standalone_graph_holds_what_python_needed_and_what_was_captured(tmp_path):
    @graphop.function
    def powers(x, n):
        for _ in range(n):
            x = x * TABLE
        return {"total": x.sum(), "all": x}

    powers.graph(np.ones(3), 2).save(tmp_path / "g.yaml")
    assert_equal(graphop.load(tmp_path / "g.yaml")(x=np.ones(3))["all"], TABLE**2)


def test_it_pickles_by_name():
    assert pickle.loads(pickle.dumps(price)) is price


WRITES = """
y[0] = 1; y[-1, 1:] = x[0, :3]; y[:, 1] += 2; y[y > 2] = 0; y[y > 2] *= 2; y[[0, 2]] = x[0]; y[[0, 0], [1, 1]] += 1
y[...] = x[0]; y[::2, ::-1] = x[:2]; y[:, [3, 0]] = x[:, :2]; y[x[:, 0] > 0] = x[0]; y[..., 0] = 7; y[n] = n
y[-n, n:] = 0.5; np.add.at(y, [0, 0, 2], 1); np.maximum.at(y, ([0, 0], [1, 1]), [5, 4])
np.subtract.at(y[0], [1, 1], x[1, :2]); y.fill(2); np.minimum.at(y, 2, 0); y.sort(0); np.exp(x, out=y); row += 1
row[0] = 9; flipped[0] = 5; y += y[0]; y.T[0] = 4; y[1][2] = 3; y[1:] = y[:-1]; y[0], y[1] = y[1], y[0]; y[[0]][0] = 8
row[:] = row[::-1]; y[[-1]] = 1; y[np.array([-1, 0])] = 2; y //= 2
"""


@pytest.mark.parametrize("statement", re.split("; |\n", WRITES.strip()))
def test_a_write_is_seen_by_views_and_not_by_copies(statement):
    names = {"np": np}
    lines = ["y = x.copy()", "row, flipped, kept, one = y[1], y.T[::-1], y + 0, y[0, 0]", statement]
    exec(f"def f(x, n): {'; '.join(lines)}; return y, row, flipped, kept, one", names)
    assert_same(names["f"], X, 1)


def test_a_float_is_truncated_into_an_integer_array_but_not_added_to_it():
    def assign(x):
        y = x.astype(int)
        y[0] = 2.7
        return y

    def add(x):
        y = x.astype(int)
        y += 0.5
        return y

    assert_same(assign, X)
    assert "astype" in refusal(add, X).fix


def test_an_array_with_no_axes_changes_in_place_and_a_scalar_does_not():
    def add(x):
        array, scalar = np.zeros(()), x.sum()
        aliases = array, scalar
        array += x[0, 0]
        scalar += 1
        return aliases

    assert_same(add, X)


def write_argument(x):
    x[0][1:] += 1
    return x


def write_captured(x):
    TABLE[0] = 0
    return x


def write_reshaped(x):
    y = x.copy()
    y.reshape(-1)[0] = 1
    return y


def write_in_step(x):
    y = x.copy()
    return graphop.repeat(2, lambda t, s: y.fill(t) or s, x)


def count_rounds(x):
    seen = []
    return graphop.repeat(3, lambda t, s: seen.append(1) or s, x), len(seen)


def write_split(x):
    y = np.array([1, 2, 3])
    np.array_split(y, 2)[0][0] = 9
    return y


def set_global(x):
    global SCALE
    SCALE = 3
    return x


NUMPY_RNG, LOG = np.random.default_rng(0), []


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (write_argument, "x.copy()"),
        (write_captured, "TABLE.copy()"),
        (write_reshaped, ".copy()"),
        (write_in_step, "carry it"),
        (set_global, "return the new value"),
        (write_split, ".copy()"),
        (lambda x: np.nan_to_num(np.array([np.nan]), copy=False), "other functions"),
        (lambda x: np.ones(3).flat, "index the array"),
        (lambda x: x == "a", "numbers"),
        (count_rounds, "collect=True"),
        (lambda x: LOG.append(1) or x, "return the new value"),
        (lambda x: x + np.random.normal(), "graphop.Generator"),
        (lambda x: x + np.random.default_rng().normal(), "graphop.Generator"),
        (lambda x: x + NUMPY_RNG.normal(), "graphop.Generator"),
        (lambda x: x + random.random(), "graphop.Generator"),
        (lambda x: x + graphop.Generator(1).random(), "argument"),
        (lambda x: x if x.sum() > 0 else -x, "graphop.cond"),
        (lambda x: math.gamma(x[0, 0]), "np.where"),
        (lambda x: np.fft.fft(x), "outside"),
        (lambda x: np.sum(x, where=x > 0), "other functions"),
        (lambda x: x.view(np.int64), "NumPy's functions"),
        (lambda x: graphop.repeat(2, lambda t, s: s + x, 0.0), "np.zeros"),
        (lambda x: graphop.cond(x[0, 0] > 0, lambda: x, lambda: x[0]), "one dtype and rank"),
        (lambda x: None, "return"),
    ],
)
def test_a_refusal_says_what_to_write(function, advice):
    assert advice in refusal(function, X).fix
    assert (TABLE[0], SCALE, LOG) == (1, 2, [])


def test_errors_name_the_users_line():
    assert refusal(write_argument, X).location.line == write_argument.__code__.co_firstlineno + 1

    def pick(x, i):
        x = x + 1
        return x[i]

    with pytest.raises(graphop.InputError, match=rf"functions.py:{pick.__code__.co_firstlineno + 2}:"):
        graphop.function(pick)(X, np.array([5]))


def test_what_numpy_refuses_is_an_error_here_too():
    largest, shifted = graphop.function(lambda x: x.max()), graphop.function(lambda x, n: x + n)
    assert_same(largest, X)
    assert_same(shifted, np.ones(2, np.uint8), 255)
    for call in (lambda: largest(X[:0]), lambda: shifted(np.ones(2, np.uint8), 256)):
        with pytest.raises(graphop.InputError):
            call()
    for function in (lambda i: np.repeat(i, i - 2), lambda i: np.bincount(i, i[:0]), lambda i: len(i) << 63):
        with pytest.raises((graphop.GraphopError, OverflowError)):
            graphop.function(function)(np.array([4, 1]))
    with pytest.raises(graphop.InputError, match="size_for_max"):
        graphop.function(lambda x: x[x > 100].max())(X)


def test_an_array_of_another_library_is_refused():
    assert "np.asarray" in refusal(lambda x: x.sum(), np.ma.masked_less(X, 0)).fix


def look_up(i):
    return TABLE[i] * SCALE


def test_captured_arrays_are_read_on_each_call_and_other_changes_trace_again(monkeypatch):
    traced, i = graphop.function(lambda i: look_up(i) + 1), np.array([0, 2])
    for name, value, traces in [("TABLE", np.ones(3), 1), ("TABLE", np.arange(5.0), 1), ("SCALE", 2.5, 2)]:
        monkeypatch.setitem(globals(), name, value)
        assert_same(traced, i)
        TABLE[0] += 1
        assert_same(traced, i)
        assert count_traces(traced) == traces


@dataclass
class Model:
    weights: np.ndarray
    bias: float

    @property
    def twice(self):
        return 2 * self.bias

    @graphop.function
    def predict(self, x):
        return x @ self.weights + self.twice


def test_a_method_follows_its_object():
    model = Model(np.ones(4), 1.0)
    assert_same(Model.predict, model, X)
    model.bias, model.weights[0] = 2.0, 5
    assert_equal(model.predict(X), X @ model.weights + 4)
    assert_same(Model.predict, Model(np.arange(4), 0), X)


def test_an_object_whose_methods_would_go_untraced_is_not_made():
    assert "argument" in refusal(lambda x: Model(x, 1.0).twice, X).fix


def test_a_parameter_cannot_take_the_place_of_the_generators_seed():
    assert "rename" in refusal(lambda seed, rng: seed + rng.random(), 1, graphop.Generator(0)).fix


def test_a_trace_is_kept_for_the_values_that_python_needed():
    traced = graphop.function(lambda x, n, flag, t, mode="a": sum(x[k] for k in range(n)) * t if flag else len(x))
    for rows, n, flag, t in [
        (3, 2, True, 1.0),
        (2, 2, True, 2.0),
        (3, 3, True, 1.0),
        (3, 1, False, 0.0),
        (2, 1, False, 0.0),
    ]:
        assert_same(traced, X[:rows], n, flag, t)
    assert count_traces(traced) == 4


class State(NamedTuple):
    total: float
    row: np.ndarray


def nested(x, n):
    return graphop.repeat(n, lambda i, s: graphop.repeat(i, lambda j, u: u + i * j, s), x)


def share_rows(x, n):
    def step(t, pair):
        one, other = pair
        one += 1
        return (one + other,) * 2

    return graphop.repeat(n, step, (x, x))


def fill_rows(x, n):
    def step(t, y):
        y[t % 3] += t
        return y

    return graphop.repeat(n, step, x), x


@pytest.mark.parametrize(
    "function",
    [
        nested,
        fill_rows,
        share_rows,
        lambda x, n: graphop.repeat(n, lambda t, s: (s[1], s[0] + s[1]), (0, 1)),
        lambda x, n: graphop.repeat(n, lambda t, s: State(s.total + x[0, 0], s.row * 2), State(np.float64(0), x[0])),
        lambda x, n: graphop.repeat(n, lambda t, s: s * 2, x, until=lambda s: s.max() > 20),
        lambda x, n: graphop.repeat(n, lambda t, s: (s + t, {"sum": s.sum(0), "t": t}), x, collect=True),
        lambda x, n: graphop.repeat(n, lambda t, s: graphop.cond(t % 2 == 0, lambda: s + 1, lambda: s * 2), x),
        lambda x, n: graphop.cond(n < 3, lambda: (x[n], 1), lambda: (x[0], 2)),
    ],
)
def test_loops_and_conditionals_do_what_they_do_untraced(function):
    traced = graphop.function(function)
    for n in (-1, 0, 1, 5):
        assert_same(traced, X, n)
    assert count_traces(traced) == 1


def test_a_python_carry_takes_the_dtype_that_the_step_gives_it():
    assert_same(lambda x: graphop.repeat(3, lambda t, s: s + x[t, 0], 0), X.astype(np.float32))
    assert_same(lambda n: graphop.repeat(n, lambda t, s: s + t / 2, 0), 3)


def test_it_calls_ops_graphs_and_other_functions(tmp_path):
    graph = graphop.loads("inputs: {x: 'float64[_, _]'}\nnodes: {y: x * 2}\noutputs: [y]")
    inner = graphop.function(lambda x: x + 1)
    assert_same(lambda x: (graphop.ops.Softmax()(x), graphop.ops.TopKV2()(x, 2).indices, graph(x=x)["y"], inner(x)), X)
    graphop.function(lambda x: graph(x=graph(x=x)["y"])["y"]).graph(X).save(tmp_path / "g.yaml")
    assert_equal(graphop.load(tmp_path / "g.yaml")(X)["result"], 4 * X)


DRAWS = """
random(n); standard_normal(n, np.float32); standard_exponential(n); standard_cauchy(n); uniform(-1, t, n)
normal(t, 2, n); lognormal(0, t, n); exponential(t, n); standard_gamma(t, n); gamma(2, t, n); beta(t, 2, n)
chisquare(3, n); standard_t(4, n); laplace(t, 1, n); logistic(0, t, n); gumbel(1, t, n); weibull(2, n); pareto(3, n)
dirichlet([1, t], n); poisson(t * 9, n); multivariate_normal([0, t], np.eye(2), n); binomial(10, t, n)
negative_binomial(3, t, n); geometric(t, n); integers(5, size=n); hypergeometric(5, 6, 4, n)
multinomial(5, [t, 1 - t], n); integers(-2, 2, n, np.int8, True); choice(4, n); permutation(n)
choice(x[0], n, p=[t, 0, 0, 1 - t]); choice(2 * n, n, False); choice([1, 5], (n, 2)); permuted(np.arange(n))
choice(x, n); normal(np.arange(n) % 2); normal(x, 1, (n, 3, 4)); poisson(np.ones(n, int)); binomial(np.full(n, 4), t)
permutation(np.arange(n)); random(); normal(t); integers(3); choice(4); choice(x[0]); poisson(t); exponential()
permutation(x, 1); uniform(x[0, 0], 9)
"""
DRAWS = re.split("; |\n", DRAWS.strip())


@pytest.mark.parametrize("draw", DRAWS)
def test_a_draw_has_numpys_type_and_law(draw):
    function = eval(f"lambda rng, n, t, x: rng.{draw}", {"np": np})
    found = graphop.function(function)(graphop.Generator(0), 4000, 0.25, X)
    wanted = function(np.random.default_rng(0), 4000, 0.25, X)
    assert (type(found), np.shape(found), np.result_type(found)) == (
        type(wanted),
        np.shape(wanted),
        np.result_type(wanted),
    )
    if np.size(found) >= 4000:
        levels = np.quantile(wanted, [0.1, 0.3, 0.5, 0.7, 0.9])
        np.testing.assert_allclose(*((each.reshape(-1, 1) <= levels).mean(0) for each in (found, wanted)), atol=0.04)


def test_the_draws_cover_the_methods():
    assert {draw.partition("(")[0] for draw in DRAWS} == set(METHODS)


def test_draws_differ_between_calls_rounds_and_children():
    @graphop.function
    def draws(rng):
        deck = np.arange(50)
        rng.shuffle(deck)
        _, rounds = graphop.repeat(3, lambda t, s: (s, rng.random()), 0, collect=True)
        return deck, np.append(rounds, [each.random() for each in (rng, rng, *rng.spawn(2))])

    deck, numbers = draws(graphop.Generator(0))
    assert sorted(deck) == list(range(50)) != list(deck)
    assert len(set(numbers)) == 7
