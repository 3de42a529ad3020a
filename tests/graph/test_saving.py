"""Graphs that are recorded call by call, and graphs that are saved and loaded again."""

from pathlib import Path

import numpy as np
import pytest
from graph_text import build, text

import graphop
from graphop.api.graph import Graph, new_recorder
from graphop.base import dtypes
from graphop.base.errors import Location
from graphop.spec.literals import tensor_of

EXAMPLES = sorted(Path(__file__).parents[2].glob("examples/*.yaml"))


def reloaded(graph, folder):
    graph.save(folder / "saved.yaml")
    first = (folder / "saved.yaml").read_text()
    again = graphop.load(folder / "saved.yaml", library=graph.library)
    again.save(folder / "saved.yaml")
    assert (folder / "saved.yaml").read_text() == first
    return again


def bits(results):
    return {name: (array.dtype, array.shape, array.tobytes()) for name, array in results.items()}


def recorder():
    return new_recorder("recorded", Location("model.py", 7), graphop.Library())


def finished(record):
    return Graph(record.finish(), graphop.Library())


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_survive(path, tmp_path):
    graph = graphop.load(path)
    again = reloaded(graph, tmp_path)
    assert (again.spec.doc, again.draw()) == (graph.spec.doc, graph.draw())
    assert [each.given for each in again.spec.examples] == [each.given for each in graph.spec.examples]
    for example in filter(lambda each: not each.fails, graph.spec.examples):
        feeds = {name: tensor_of(value) for name, value in example.given.items()}
        assert bits(again.run(feeds)) == bits(graph.run(feeds))


def random_expression(rng, names, depth):
    if not depth:
        return rng.choice([*names, "-2", "0.1", "1e-30", "-0.0", "n", "float32([1.1, -3, 7.038531e-26])"])
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / (x + {}))", "(-(x - {}))", "((x * 0 + 2) ** Tanh(x + {}))"]
    forms += ["SelectV2(x < {} or not (x != 1 and true), x, {})", "Sum(x * {}, 0, keep_dims=true)", "(x + {})[1]"]
    forms += [
        "({} + StatelessRandomNormal([n]))",
        "({} * float32(Multinomial(ExpandDims(x, 0), 3, seed=4, same_seed=true)[0]))",
    ]
    return rng.choice(forms).format(*(random_expression(rng, names, rng.integers(depth)) for _ in range(2)))


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_survive(seed, tmp_path):
    rng, names, nodes = np.random.default_rng(seed), ["x"], []
    for name in "abcd":
        first, following = (f"x + {random_expression(rng, [*names, *inner], 3)}" for inner in ([], ["s"]))
        loop = f"{name}_: {{repeat: 2, carry: {{s: '{first}'}}, next: {{s: '{following}'}}}}\n{name}: {name}_.s"
        nodes.append(loop if rng.random() < 0.3 else f"{name}: {first}")
        names.append(name)
    graph = build("x: float32[n]\nseed: int64[2]", "\n".join(rng.permutation(nodes)), "a, b, c, d")
    assert bits(reloaded(graph, tmp_path)([0.5, -1, 2], seed)) == bits(graph([0.5, -1, 2], seed))


@pytest.mark.parametrize("dtype", dtypes.RUNNABLE)
def test_constants_keep_their_bits(dtype, tmp_path):
    rng, record, kind = np.random.default_rng(0), recorder(), dtypes.numpy_dtype(dtype)
    for shape in [(), (0, 3), (2, 0), (40,), (20, 30)]:
        raw = rng.integers(0, 2 if dtype == "bool" else 256, (*shape, kind.itemsize), np.uint8)
        record.output("c", raw.view(kind).reshape(shape))
    graph = finished(record)
    assert bits(reloaded(graph, tmp_path)()) == bits(graph())
    assert list(tmp_path.glob("saved.*.npy"))


def test_subgraphs_types_defaults_long_literals_and_odd_text_survive(tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "sub.yaml").write_text(text("x: T[n]", "y: x * Cast(n, DstT=T)", extra="types: {T: [float32, float64]}"))
    extra = 'doc: "1e5\\n# no: [comment"\nuses: {Sub: sub.yaml}\ndefault_float: float64'
    nodes = f"constant_1: Sum(x * {[0.1] * 99}, 0)\ny: Sub(x) + constant_1 + StatelessRandomUniform([1])"
    graph = build(
        "x: {type: 'float64[1]', default: [-.inf]}", nodes, "y: float64[1]\nz: {from: 0.1}", extra, folder=source
    )
    again = reloaded(graph, tmp_path)
    assert again.spec.doc == "1e5\n# no: [comment"
    assert [bits(again(x, 1)) for x in ([3], [0.1])] == [bits(graph(x, 1)) for x in ([3], [0.1])]
    assert again(seed=1)["y"] == -np.inf


def test_a_failed_save_leaves_nothing(tmp_path):
    record = recorder()
    record.output("table", np.arange(100))
    (tmp_path / "taken.yaml").mkdir()
    with pytest.raises(graphop.GraphopError, match="cannot write"):
        finished(record).save(tmp_path / "taken.yaml")
    assert [each.name for each in tmp_path.iterdir()] == ["taken.yaml"]


def test_a_recorded_graph_has_types_loops_and_valid_names(tmp_path):
    record = recorder()
    x = record.input("model/x:0", "float64[n, 3]")
    top = record.call("TopKV2", x, 2, sorted=True)
    assert (record.type_of(record.pick(top, "indices")).dtype, str(record.type_of(x).shape)) == ("int32", "(n, 3)")
    with record.loop(4, {"total": record.call("Sum", record.pick(top, "values"), axis=1)}) as loop:
        noise = record.call("StatelessRandomUniform", [record.named("n")], dtype=np.float64)
        loop.next["total"] = record.operator("AddV2", loop.carry["total"], noise, name="if")
        loop.collect["noise"] = noise
    assert str(record.type_of(loop.results["noise"]).shape) == "(4, n)"
    record.output("total", loop.results["total"])
    record.output("noise", record.call("ConcatV2", [loop.results["noise"], np.zeros((1, 1))], 0))
    graph = finished(record)
    found = graph(model_x_0=[[1, 2, 4]], seed=3)
    assert found["total"] == pytest.approx(6 + found["noise"].sum())
    assert bits(reloaded(graph, tmp_path)([[1, 2, 4]], 3)) == bits(found)
    assert "if_: total + stateless_random_uniform\n" in (tmp_path / "saved.yaml").read_text()


def test_a_recorder_refuses_a_fault_where_it_is_made():
    record = recorder()
    x = record.input("x", "float32[n]")
    with record.loop(2, {}) as loop:
        loop.collect["inner"] = inner = record.call("Neg", x)
    faults = {
        "unknown_op": lambda: record.call("Nope", x),
        "missing_input": lambda: record.call("AddV2", x),
        "unknown_attr": lambda: record.call("Neg", x, fast=True),
        "dtype_mismatch": lambda: record.operator("AddV2", x, np.ones(2)),
        "unknown_name": lambda: record.call("Neg", inner),
    }
    for code, fault in faults.items():
        with pytest.raises(graphop.GraphError, match=rf"model\.py:7.*\[{code}\]"):
            fault()
