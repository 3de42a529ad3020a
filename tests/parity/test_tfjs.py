"""The tfjs reader against tfjs itself. Needs node, and `@tensorflow/tfjs` where NODE_PATH leads to it."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from oracles import same_bits
from tfjs_files import dense_layer, strings, weight, write_model

import graphop
from graphop.frontends.tensorflow.reading import read_graph
from graphop.frontends.tensorflow.tensors import attr_value

# Prints the bytes of the result, or of each weight if there is no input.
SCRIPT = """
const tf = require("@tensorflow/tfjs"), fs = require("fs");
const model = JSON.parse(fs.readFileSync("model.json")), x = JSON.parse(process.argv[1]);
const read = path => new Uint8Array(fs.readFileSync(path)).buffer;
const hex = tensor => Buffer.from(tensor.dataSync().buffer).toString("hex");
(async () => {
  const weightSpecs = model.weightsManifest.flatMap(group => group.weights);
  const weightData = model.weightsManifest.flatMap(group => group.paths).map(read);
  const graph = await tf.loadGraphModel({load: async () => ({...model, weightSpecs, weightData})});
  const found = x ? {y: graph.execute(tf.tensor(x))} : tf.io.decodeWeights(weightData, weightSpecs);
  const numeric = Object.entries(found).filter(([, tensor]) => tensor.dtype != "string");
  console.log(JSON.stringify(Object.fromEntries(numeric.map(([name, tensor]) => [name, hex(tensor)]))));
})();
"""


@pytest.fixture
def tfjs(tmp_path):
    probe = ["node", "-e", "require.resolve('@tensorflow/tfjs')"]
    if not shutil.which("node") or subprocess.run(probe, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("needs node and @tensorflow/tfjs")

    def tfjs(x=None):
        printed = subprocess.check_output(["node", "-e", SCRIPT, json.dumps(x)], cwd=tmp_path)
        return {name: bytes.fromhex(text) for name, text in json.loads(printed.splitlines()[-1]).items()}

    return tfjs


def test_weights_have_the_same_bits(tfjs, tmp_path):
    rng = np.random.default_rng(0)
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    plain = [
        weight("flags", rng.random(7) < 0.5),
        strings("words", b"one", b"", "três".encode()),
        weight("floats", rng.normal(size=(5, 7)).astype(np.float32)),
        weight("scalar", np.array(-7, np.int32)),
        weight("empty", np.zeros((0, 3), np.float32)),
        weight("complex", rng.normal(size=6).astype(np.float32).view(np.complex64)),
        weight("halves", halves[~np.isnan(halves)], "float32"),
    ]
    quantized = [
        weight(f"{dtype}/{stored}/{i}", np.arange(np.iinfo(stored).max + 1).astype(stored), dtype, scale=scale, min=low)
        for dtype in ("float32", "int32")
        for stored in ("uint8", "uint16")
        for i, (scale, low) in enumerate(
            [(0.5, -20), (1, 0), *zip(rng.random(3), rng.normal(size=3) * 50, strict=True)]
        )
    ]
    graph = read_graph(write_model(tmp_path, [plain, quantized], shard_bytes=30_001))
    found = {node.name: attr_value(node.attr["value"]) for node in graph.node if node.name != "words"}
    expected = tfjs()
    assert found.keys() == expected.keys()
    for name, array in found.items():
        same_bits(array.ravel(), np.frombuffer(expected[name], array.dtype))


def test_a_quantized_layer_gives_the_same_result(tfjs, tmp_path):
    rng = np.random.default_rng(1)
    kernel = weight("kernel", rng.integers(256, size=(8, 5), dtype=np.uint8), "float32", scale=0.013, min=-1.6)
    path = dense_layer(tmp_path, kernel, weight("bias", rng.normal(size=5).astype(np.float16), "float32"))
    x = rng.normal(size=(6, 8)).astype(np.float32)
    found = graphop.from_tensorflow(path).run({"x": x})["y"]
    np.testing.assert_allclose(found.ravel(), np.frombuffer(tfjs(x.tolist())["y"], np.float32), atol=2e-6)
