"""Ops of a user's own, with Python kernels."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphop

SPECS = """
op: Join
types: {T: [float32, int32]}
inputs:
  parts: {type: "T[_]", dynamic: true}
  gap: {type: T, optional: true}
outputs:
  y: T[_]
---
op: Split
types: {T: [float32, int32]}
inputs:
  x: T[n]
attrs:
  count: int
outputs:
  parts: {type: "T[n // count]", dynamic: true}
  size: int32
require:
  divisible: count > 0 and n % count == 0
---
op: Scale
inputs:
  from: float32[*dims]
  by: float32
attrs:
  lambda: {type: float, default: 1}
  dtype: {type: dtype, default: float32}
outputs:
  y: dtype[*dims]
raises:
  zero: It is zero.
---
op: Bincount
inputs: {arr: "int32[n]"}
outputs: {y: int32}
"""


def join(parts, gap):
    return np.concatenate(parts if gap is None else [np.append(part, gap) for part in parts])


def split(x, *, count):
    return np.split(x, count), len(x) // count


@pytest.fixture
def library(tmp_path):
    (tmp_path / "ops.yaml").write_text(SPECS)
    (tmp_path / "mkdocs.yml").write_text("emoji: !!python/name:material.emoji\n")
    library = graphop.Library(tmp_path)
    assert library.kernel("Join")(join) is join
    library.kernel("Split")(split)
    return library


def code_of(call, *args, error=graphop.InputError, **kwargs):
    with pytest.raises(error) as caught:
        call(*args, **kwargs)
    return caught.value.code


def test_specs_are_open_to_look_at(library):
    assert list(library.specs["Join"].inputs) == ["parts", "gap"]
    assert {"Join", "GatherV2"} <= set(dir(library.ops))
    assert str(inspect.signature(library.ops.Scale)) == "(*, lambda_=1.0, dtype='float32')"
    assert str(inspect.signature(library.ops.Join())) == "(parts, gap=None)"


def test_optional_and_dynamic_inputs(library):
    op = library.ops.Join()
    assert_array_equal(op([[1], [2, 3]]), np.int32([1, 2, 3]), strict=True)
    assert_array_equal(op(gap=0, parts=(np.float32([1]), [2])), np.float32([1, 0, 2, 0]), strict=True)
    assert code_of(op, np.int32([1])) == "bad_array"
    assert code_of(op, [np.int32([1]), np.float32([1])]) == "dtype_mismatch"
    assert code_of(op, [[[1]]]) == "shape_mismatch"
    assert code_of(op) == "missing_input"


def test_dynamic_outputs(library):
    parts, size = library.ops.Split(count=2)([1, 2, 3, 4])
    assert_array_equal(parts, np.int32([[1, 2], [3, 4]]), strict=True)
    assert_array_equal(size, np.int32(2), strict=True)
    assert code_of(library.ops.Split(count=3), [1, 2]) == "divisible"


@pytest.mark.parametrize("optimize", [True, False])
def test_a_graph_calls_them_and_pickles(library, optimize):
    text = """
    inputs: {x: "float32[n]"}
    nodes:
      cut: Split(x * 2, count=2)
      y: Join([cut.parts[1], cut.parts[0]], gap=-1) + 1
      plain: Join([x, x])
    outputs: [y, plain]
    """
    graph = pickle.loads(pickle.dumps(graphop.loads(text, library=library, optimize=optimize)))
    results = graph(x=[1, 2, 3, 4])
    assert_array_equal(results["y"], np.float32([7, 9, 0, 3, 5, 0]), strict=True)
    assert_array_equal(results["plain"], [1, 2, 3, 4] * 2)
    assert code_of(graph, x=[1, 2, 3]) == "divisible"


def test_a_kernel_gets_settled_read_only_arguments(library):
    @library.kernel("Scale")
    def scale(from_, by, *, lambda_, dtype):
        assert (from_.dtype, by.shape, lambda_, dtype) == (np.float32, (), 2.0, "float32")
        assert from_.flags.c_contiguous and not from_.flags.writeable
        if not by:
            raise graphop.InputError("by is 0", "zero")
        return from_

    op, x = library.ops.Scale(lambda_=2, dtype=np.float32), np.float32([1, 2])
    assert not np.shares_memory(op(x, 1), x)
    assert op(from_=np.arange(4.0)[::2], by=1).flags.writeable
    assert x.flags.writeable
    assert code_of(op, x, 0) == "zero"


@pytest.mark.parametrize(
    "kernel",
    [
        lambda from_, *, lambda_, dtype: 0,
        lambda from_, by: 0,
        lambda from_, by, *, lambda_, dtype, more: 0,
        lambda by, from_, *, lambda_, dtype: 0,
        "not a function",
    ],
)
def test_a_wrong_signature_is_refused(library, kernel):
    with pytest.raises(graphop.SpecError, match=r"make it take \(from_, by, \*, lambda_, dtype\)") as caught:
        library.kernel("Scale")(kernel)
    assert caught.value.code == "kernel_signature"


@pytest.mark.parametrize("result", [np.float64([1, 2]), np.float32([1]), None, "ab", (np.float32([1, 2]),) * 2])
def test_a_wrong_result_is_refused(library, result):
    library.kernel("Scale")(lambda *inputs, **attrs: result)
    assert code_of(library.ops.Scale(), [1, 2], 1, error=graphop.SpecError) == "kernel_result"


@pytest.mark.parametrize("result", [[np.int32([1])], (np.int32([1]), 1), ([np.int32([1, 2])], 1), ([], 0.5)])
def test_wrong_results_of_several_outputs_are_refused(tmp_path, result):
    (tmp_path / "ops.yaml").write_text(SPECS)
    library = graphop.Library(tmp_path / "ops.yaml")
    library.kernel("Split")(lambda x, count: result)
    assert code_of(library.ops.Split(count=2), [1, 2], error=graphop.SpecError) == "kernel_result"


@pytest.mark.parametrize(
    ("name", "code"), [("Jion", "unknown_op"), ("Join", "duplicate_kernel"), ("Sum", "duplicate_kernel")]
)
def test_a_kernel_needs_a_spec_that_has_none(library, name, code):
    assert code_of(library.kernel(name), lambda parts, gap: 0, error=graphop.SpecError) == code


def test_the_decorator_needs_a_name(library):
    assert code_of(library.kernel, join, error=graphop.SpecError) == "unknown_op"


def test_a_notebook_cell_may_be_run_again(library):
    for number in (1, 2):
        cell = compile(f"@library.kernel('Bincount')\ndef count(arr): return {number}", f"<cell {number}>", "exec")
        exec(cell, {"library": library, "__name__": "__main__"})
        assert library.ops.Bincount()([0]) == number


def test_a_built_in_name_stays_in_its_library_and_borrows_no_kernel(library):
    assert code_of(library.ops.Bincount(), [1]) == "no_kernel"
    assert_array_equal(graphop.ops.Bincount()([1], 2), [0, 1])
    assert not hasattr(graphop.Library().ops, "Join")


def test_a_folder_given_twice_is_read_once(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert graphop.Library(tmp_path, ".").specs.own.keys() == library.specs.own.keys()


def test_a_folder_without_specs_is_an_error(tmp_path):
    assert code_of(graphop.Library, tmp_path, error=graphop.SpecError) == "nothing_found"
    assert code_of(graphop.Library, tmp_path / "absent", error=graphop.SpecError) == "unreadable_file"
