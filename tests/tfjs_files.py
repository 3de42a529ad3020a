"""Writes small tfjs graph models, laid out as tensorflowjs_converter does."""

import base64
import json

import numpy as np

ENUMS = {"float32": "DT_FLOAT", "int32": "DT_INT32", "bool": "DT_BOOL", "complex64": "DT_COMPLEX64"}


def node(name, op, *inputs, **attrs):
    return {"name": name, "op": op, "input": list(inputs), "attr": attrs}


def shape(sizes):
    return {"dim": [{"size": str(size)} for size in sizes]}


def const(name, dtype, sizes):
    return node(name, "Const", dtype={"type": dtype}, value={"tensor": {"dtype": dtype, "tensorShape": shape(sizes)}})


def weight(name, values, dtype=None, **quantization):
    """Its manifest entry and its bytes. With a `dtype`, the values are quantized ones."""
    entry = {"name": name, "shape": list(values.shape), "dtype": dtype or values.dtype.name}
    return entry | ({"quantization": {"dtype": values.dtype.name, **quantization}} if dtype else {}), values.tobytes()


def strings(name, *texts):
    content = b"".join(len(text).to_bytes(4, "little") + text for text in texts)
    return {"name": name, "shape": [len(texts)], "dtype": "string"}, content


def write_model(folder, groups, nodes=(), shard_bytes=2**22, **topology):
    """Each weight gets a Const node, unless `nodes` or a function has one of its name."""
    manifest, nodes = [], list(nodes)
    functions = topology.get("library", {}).get("function", [])
    taken = {each["name"] for each in [*nodes, *(inner for function in functions for inner in function["nodeDef"])]}
    for number, group in enumerate(groups, 1):
        entries, content = [entry for entry, _ in group], b"".join(content for _, content in group)
        shards = {
            f"group{number}-{at}.bin": content[at : at + shard_bytes] for at in range(0, len(content), shard_bytes)
        }
        for name, shard in shards.items():
            (folder / name).write_bytes(shard)
        manifest.append({"paths": list(shards), "weights": entries})
        for entry in entries:
            if entry["name"] not in taken:
                nodes.append(const(entry["name"], ENUMS.get(entry["dtype"], "DT_STRING"), entry["shape"]))
    topology |= {"node": nodes, "versions": {"producer": 1}}
    model = {"format": "graph-model", "modelTopology": topology, "weightsManifest": manifest}
    (folder / "model.json").write_text(json.dumps(model, indent=1))
    return folder / "model.json"


def dense_layer(folder, kernel, bias, **options):
    """`y = relu(x @ kernel + bias)`, for weights of those names."""
    real, fused = {"type": "DT_FLOAT"}, [base64.b64encode(op).decode() for op in (b"BiasAdd", b"Relu")]
    flags = {"transpose_a": {"b": False}, "transpose_b": {"b": False}, "num_args": {"i": "1"}}
    nodes = [
        node("x", "Placeholder", dtype=real, shape={"shape": shape([-1, kernel[0]["shape"][0]])}),
        node("y", "_FusedMatMul", "x", "kernel", "bias", T=real, fused_ops={"list": {"s": fused}}, **flags),
    ]
    return write_model(folder, [[kernel], [bias]], nodes, **options)


def small_layer(folder):
    kernel = weight("kernel", np.array([[0, 4], [6, 1]], np.uint8), "float32", scale=0.5, min=-1)
    return dense_layer(folder, kernel, weight("bias", np.array([0.25, -1], np.float32)), shard_bytes=5)
