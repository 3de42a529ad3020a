"""Reading frozen graphs and tfjs models, without TensorFlow."""

import json
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from oracles import same_bits
from tfjs_files import const, small_layer, strings, weight, write_model

import graphop
from graphop.base.errors import Problem
from graphop.frontends.tensorflow.protos import AttrValue, all_nodes, text_format
from graphop.frontends.tensorflow.reading import as_graph_def, read_graph
from graphop.frontends.tensorflow.tensors import attr_value


def tensor(dtype, shape, values=""):
    dims = " ".join(f"dim {{size: {size}}}" for size in shape)
    return f"tensor {{dtype: DT_{dtype} tensor_shape {{{dims}}} {values}}}"


def constant(name, value):
    return f'node {{\n  name: "{name}"\n  op: "Const"\n  attr {{key: "value" value {{{value}}}}}\n}}\n'


def value_of(text):
    return attr_value(text_format.Parse(text, AttrValue()))


def constants(path):
    nodes = [node for node in all_nodes(read_graph(path)) if node.op == "Const" and node.name != "words"]
    return {node.name: attr_value(node.attr["value"]) for node in nodes}


def refused(path, code, words):
    with pytest.raises(graphop.GraphError, match=words) as caught:
        read_graph(path)
    assert caught.value.code == code
    assert caught.value.diagnostics[0].location.file == str(path)
    return caught.value.diagnostics[0]


TEXT = constant("a", tensor("FLOAT", [2], "float_val: 1.5")) + constant("é", tensor("INT64", [], "int64_val: -3"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (tensor("HALF", [3], "half_val: [15360, 49152]"), np.array([1, -2, -2], np.float16)),
        (tensor("BFLOAT16", [], "half_val: 16320"), np.array(1.5, ml_dtypes.bfloat16)),
        (tensor("BFLOAT16", [1], r'tensor_content: "\300\077"'), np.array([1.5], ml_dtypes.bfloat16)),
        (tensor("INT8", [2, 2], "int_val: [1, -128]"), np.array([[1, -128], [-128, -128]], np.int8)),
        (tensor("UINT64", [], f"uint64_val: {2**64 - 1}"), np.array(2**64 - 1, np.uint64)),
        (tensor("COMPLEX64", [3], "scomplex_val: [1, 2, 3, 4]"), np.array([1 + 2j, 3 + 4j, 3 + 4j], np.complex64)),
        (tensor("FLOAT", [2], "float_val: -0.0"), np.array([-0.0, -0.0], np.float32)),
        (tensor("DOUBLE", [2]), np.zeros(2)),
        (tensor("INT32", [0, 3]), np.zeros((0, 3), np.int32)),
        (tensor("BOOL", [2], r'tensor_content: "\000\007"'), np.array([False, True])),
    ],
)
def test_constants(text, expected):
    same_bits(value_of(text), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i: -3", -3),
        ("b: false", False),
        ('s: "NHWC"', "NHWC"),
        ("shape {dim {size: -1} dim {size: 0}}", [None, 0]),
        ("shape {unknown_rank: true}", None),
        ('func {name: "body"}', "body"),
        ("list {type: [DT_HALF, DT_INT32_REF, DT_VARIANT]}", [np.dtype("float16"), np.dtype("int32"), "variant"]),
        ("list {}", []),
    ],
)
def test_attrs(text, expected):
    assert repr(value_of(text)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (tensor("FLOAT", [2], 'tensor_content: "abcd"'), "bad_model"),
        (tensor("FLOAT", [1], "float_val: [1, 2]"), "bad_model"),
        (tensor("COMPLEX64", [2], "scomplex_val: 1"), "bad_model"),
        (tensor("FLOAT", [-1]), "bad_model"),
        (tensor("FLOAT", [0, 2**62, 2**62]), "size_overflow"),
        (tensor("FLOAT", [1] * 65), "limit_exceeded"),
        (tensor("FLOAT", [2**30], "float_val: 1"), "limit_exceeded"),
        (tensor("STRING", []), "dtype_not_allowed"),
        ("", "bad_model"),
    ],
)
def test_bad_values(text, code):
    with pytest.raises(Problem) as caught:
        value_of(text)
    assert caught.value.code == code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_and_binary_give_one_graph(tmp_path, encoding):
    (tmp_path / "text.pb").write_text(TEXT, encoding, newline="\r\n")
    graph = read_graph(tmp_path / "text.pb")
    (tmp_path / "binary").write_bytes(graph.SerializeToString())
    assert read_graph(tmp_path / "binary") == graph == as_graph_def(graph)
    assert {name: each.tolist() for name, each in constants(tmp_path / "binary").items()} == {"a": [1.5, 1.5], "é": -3}


def test_files_that_are_not_frozen_graphs(tmp_path):
    path = tmp_path / "saved_model.pb"
    refused(path, "unreadable_file", "No such file")
    refused(tmp_path, "unreadable_file", "is a folder")
    path.write_text(TEXT)
    for content, code, words in [
        (read_graph(path).SerializeToString()[:-3], "bad_model", "cut short"),
        (TEXT[:-3].encode(), "bad_model", "cut short"),
        (b"", "bad_model", "no graph"),
        (TEXT.encode("latin-1"), "bad_encoding", "UTF-8"),
        (b"node {" + b"attr {value {func {" * 2000, "limit_exceeded", "nested"),
        (b'{"a": ' * 100_000, "limit_exceeded", "nested"),
        (b'{"modelTopology": {"no', "json_syntax", "cut short"),
        (b'{"modelTopology": {"model_config": {}}}', "bad_model", "layers model"),
        (rb'{"modelTopology": {"node": [{"attr": {"T": {"type": "\ud800"}}}]}}', "bad_encoding", "surrogate"),
        (b"\x08\x01\x12\x00", "bad_model", "SavedModel"),
    ]:
        path.write_bytes(content)
        refused(path, code, words)
    refused(tmp_path, "bad_model", "SavedModel")
    path.write_text(TEXT.replace("op:", "opp:"))
    assert refused(path, "bad_model", "opp").location.line == 3


def test_repeated_values_are_limited_over_the_whole_graph(tmp_path):
    large = tensor("FLOAT", [2**24 + 10], "float_val: 1")
    (tmp_path / "a.pbtxt").write_text(
        constant("a", large) + f"library {{function {{{constant('b', large).replace('node', 'node_def')}}}}}"
    )
    refused(tmp_path / "a.pbtxt", "limit_exceeded", "node 'b'")


def test_tfjs_weights(tmp_path):
    groups = [
        [
            weight("flags", np.array([True, False, True])),
            strings("words", b"one", b""),
            weight("wide", np.array([-1, 5], np.int32)),
            weight("f/half", np.array(1.5, np.float16), "float32"),
        ],
        [
            weight("bytes", np.array([[0, 255]], np.uint8), "float32", scale=0.5, min=-1),
            weight("rounded", np.array([0, 1, 3, 60_000], np.uint16), "int32", scale=0.5, min=-1),
        ],
    ]
    library = {"function": [{"signature": {"name": "f"}, "nodeDef": [const("f/half", "DT_FLOAT", [])]}]}
    found = constants(write_model(tmp_path, groups, [const("wide", "DT_INT64", [2])], 7, library=library))
    assert {name: (each.dtype.name, each.tolist()) for name, each in found.items()} == {
        "flags": ("bool", [True, False, True]),
        "wide": ("int64", [-1, 5]),
        "f/half": ("float32", 1.5),
        "bytes": ("float32", [[-1, 126.5]]),
        "rounded": ("int32", [-1, 0, 1, 29_999]),
    }


def test_tfjs_string_attrs_are_base64(tmp_path):
    assert attr_value(read_graph(small_layer(tmp_path)).node[1].attr["fused_ops"]) == ["BiasAdd", "Relu"]


def edit(path, keys, value):
    """Replaces an entry of the manifest's first group."""
    model = json.loads(path.read_text())
    entry = model["weightsManifest"][0]
    for key in keys[:-1]:
        entry = entry[key]
    entry[keys[-1]] = value
    path.write_text(json.dumps(model))
    return path


@pytest.mark.parametrize(
    ("keys", "value", "code", "words"),
    [
        (["paths", 0], "gone.bin", "unreadable_file", "gone.bin"),
        (["paths", 0], "a\0", "unreadable_file", "cannot read"),
        (["paths"], ["group1-0.bin"] * 2, "bad_model", "listed twice"),
        (["paths"], "group1-0.bin", "bad_model", "with a list"),
        (["weights", 0, "shape"], [2**20, 2**20], "bad_model", "group1-0.bin' is cut short"),
        (["weights", 0, "shape"], [3], "bad_model", "more than its weights need"),
        (["weights", 0, "shape"], [4], "bad_model", "its node has"),
        (["weights", 0, "shape"], [-2, -2], "bad_model", "cannot have the shape"),
        (["weights", 0, "name"], "other", "bad_model", "lacks the weight 'kernel'"),
        (["weights", 0, "name"], "bias", "duplicate_name", "bias"),
        (["weights", 0, "dtype"], "object", "bad_model", "cannot have the dtype"),
        (["weights", 0, "quantization", "scale"], None, "bad_model", "scale"),
        (["weights", 0, "quantization", "scale"], 1e300, "value_out_of_range", "kernel"),
        (["weights", 0, "quantization", "scale"], float("nan"), "bad_model", "scale"),
    ],
)
def test_bad_manifests(tmp_path, keys, value, code, words):
    refused(edit(small_layer(tmp_path), keys, value), code, words)


def test_shards_stay_in_the_folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    path, outside = small_layer(folder), tmp_path / "outside.bin"
    (folder / "group1-0.bin").rename(outside)
    (folder / "link.bin").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    for name in ["../outside.bin", "..\\outside.bin", str(outside), "link.bin", "up/outside.bin", outside.as_uri()]:
        refused(edit(path, ["paths", 0], name), "outside_folder", "outside the model's folder")
    os.mkfifo(folder / "pipe")
    refused(edit(path, ["paths", 0], "pipe"), "unreadable_file", "not a file")
    (folder / "below").mkdir()
    outside.rename(folder / "below/a.bin")
    assert constants(edit(path, ["paths", 0], "below/a.bin"))["kernel"].tolist() == [[-1, 1], [2, -0.5]]


def test_reading_needs_the_extra_and_not_tensorflow(tmp_path):
    read = f"from graphop.frontends.tensorflow.reading import read_graph; read_graph({str(small_layer(tmp_path))!r})"
    subprocess.run([sys.executable, "-c", f"import sys; {read}; assert 'tensorflow' not in sys.modules"], check=True)
    without = f"import sys; sys.modules['tensorboard'] = None; {read}"
    assert (
        "pip install '.[tensorflow]'"
        in subprocess.run([sys.executable, "-c", without], capture_output=True, text=True).stderr
    )
