import copy
import pickle
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import probes
import pytest
from graph_text import build, load_error, run_error

import graphop
from graphop import ops
from graphop.api.library import default_library
from graphop.base.limits import EXPRESSION_DEPTH

EXAMPLES = Path(__file__).parents[1] / "examples"
LOGITS = np.zeros((2, 1000), np.float32)


def copied(thing):
    return pickle.loads(pickle.dumps(thing))


def assert_same(results, expected):
    np.testing.assert_equal(results, expected)


@pytest.mark.parametrize("name", default_library().specs)
def test_every_op_keeps_its_attrs(name):
    op_class = getattr(ops, name)
    example = next(each for each in op_class.spec.examples if not each.fails)
    op = op_class(**{key: value for key, value in example.given.items() if key in op_class.spec.attrs})
    assert (type(copied(op)), copied(op).attrs) == (op_class, op.attrs)
    assert copied(op_class) is op_class


def test_results_keep_their_names():
    results = copied(copied(ops.TopKV2())([1.0, 3.0, 2.0], 2))
    assert (results.values.tolist(), results.indices.tolist()) == ([3, 2], [1, 2])


@pytest.mark.parametrize("duplicate", [copied, copy.deepcopy])
def test_a_seeded_stream_goes_on_from_where_it_was(duplicate):
    loop = "w:\n  repeat: 2\n  nodes:\n    d: Multinomial(x, 8, seed=3)\n  collect: [d]"
    graph = build("x: float32[b, c]", f"{loop}\ny: w.d + Multinomial(x, 8, seed=4)")
    for original, inputs in [(ops.Multinomial(seed=7), (LOGITS, 8)), (graph, (LOGITS,))]:
        first = original(*inputs)
        twin = duplicate(original)
        assert_same([twin(*inputs), twin(*inputs)], [original(*inputs), original(*inputs)])
        twin.reset()
        assert_same(twin(*inputs), first)


def test_copies_of_an_unseeded_stream_do_not_repeat_each_other():
    op, graph = ops.Multinomial(), build("x: float32[b, c]", "y: Multinomial(x, 8)")
    op(LOGITS, 8)
    draws = [each(LOGITS, 8) for each in (copied(op), copied(op), op)]
    draws += [each(LOGITS)["y"] for each in (copied(graph), copied(graph), graph)]
    assert len({each.tobytes() for each in draws}) == 6


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_gives_the_same_results(path):
    graph = graphop.load(path)
    given = next(each.given for each in graph.spec.examples if not each.fails)
    assert_same(copied(graph).run(given), graph.run(given))


def test_a_graph_needs_none_of_its_files(tmp_path):
    np.save(tmp_path / "table.npy", np.arange(5.0))
    (tmp_path / "twice.yaml").write_text("graph: twice\ninputs: {x: float64}\nnodes: {y: x * 2}\noutputs: [y]")
    nodes = "table: {file: table.npy}\ny: Twice(table[i])"
    pickled = pickle.dumps(build("i: int32", nodes, extra="uses: {Twice: twice.yaml}", folder=tmp_path, optimize=False))
    for file in tmp_path.iterdir():
        file.unlink()
    graph = pickle.loads(pickled)
    assert (graph(i=3)["y"], graph.optimize) == (6, False)


def test_constants_are_realigned_after_travelling_out_of_band(tmp_path):
    np.save(tmp_path / "table.npy", np.arange(1000.0))
    buffers = []
    graph = build("x: float64", "table: {file: table.npy}\ny: Sum(table * x)", folder=tmp_path)
    pickled = pickle.dumps(graph, 5, buffer_callback=buffers.append)
    graph = pickle.loads(pickled, buffers=[memoryview(b"." + each.raw())[1:] for each in buffers])
    assert graph._nodes["table"].constant.flags.aligned
    assert graph(x=2)["y"] == 999_000


@pytest.mark.parametrize("module", [pickle, cloudpickle])
def test_the_deepest_expression_pickles(module):
    graph = build("x: int32", "y: x" + " + 1" * (EXPRESSION_DEPTH - 2))
    assert pickle.loads(module.dumps(graph))(x=2)["y"] == EXPRESSION_DEPTH


def test_a_new_process_imports_the_module_that_holds_the_library():
    things = probes.library, probes.library.ops.Probe(), build("x: int32", "y: Probe(x)", library=probes.library)
    script = """if True:
        import pickle, sys
        library, op, graph = pickle.load(sys.stdin.buffer)
        print(library.ops.Probe()(1)[0], op(2)[0], graph(x=3)["y"][0], graph.library is library)
    """
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, input=pickle.dumps(things), cwd=Path(__file__).parent) == b"1 2 3 True\n"


def test_a_notebooks_kernel_travels_by_value_even_if_it_uses_its_library():
    library = graphop.Library(probes.library.specs["Probe"])

    @library.kernel("Probe")
    def probe(x):
        return library.ops.Fill()([3], x.astype(np.int64))

    graph = pickle.loads(cloudpickle.dumps(build("x: int32", "y: Probe(x)", library=library)))
    assert graph(x=4)["y"].tolist() == [4, 4, 4]


def test_errors_keep_their_codes_and_diagnostics():
    with pytest.raises(graphop.SpecError) as unknown:
        ops.Gather  # noqa: B018
    for error in (load_error("x: int32", "y: z + w"), run_error(build("x: int32", "y: x"), x=0.5), unknown.value):
        twin = copied(error)
        assert (type(twin), str(twin), vars(twin)) == (type(error), str(error), vars(error))
