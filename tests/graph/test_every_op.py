"""Each built-in op does in a graph what it does when called, however little the graph knows of its inputs."""

import zlib

import numpy as np
import pytest
from graph_text import build
from oracles import ORACLES, same_bits

import graphop
from graphop import ops


def spoilt(array, rng):
    if array.dtype.kind == "i" and rng.random() < 0.5:
        return np.asarray(array + 3)
    return array[1:] if array.ndim and rng.random() < 0.5 else array[None]


def declared(array, rng):
    shape = rng.choice(["[...]", str(list(array.shape)), f"[{', '.join('_' * array.ndim)}]"])
    return array.dtype.name + shape.replace("[]", "")


def outcome(call):
    try:
        return call()
    except graphop.GraphopError as error:
        assert error.code != "bad_expression", error


@pytest.mark.parametrize("name", [name for name in ORACLES if name not in ("ConcatV2", "Pack", "Split", "Unpack")])
def test_a_graph_of_one_op(name):
    spec, rng = getattr(ops, name).spec, np.random.default_rng(zlib.crc32(name.encode()))

    def compare(size):
        inputs, attrs = ORACLES[name].call(rng, size)
        attrs = {key: np.asarray(value).tolist() for key, value in attrs.items()} | (
            {"seed": 3} if spec.stateful else {}
        )
        feeds = {port: np.asarray(each) for port, each in zip(spec.inputs, inputs, strict=False) if each is not None}
        feeds = {port: spoilt(each, rng) if rng.random() < 0.15 else each for port, each in feeds.items()}
        ports = "\n".join(f"{port}: {declared(each, rng)}" for port, each in feeds.items())
        written = [f"{port}={port}" for port in feeds] + [f"{key}={value!r}" for key, value in attrs.items()]
        parts = ports, f"result: {name}({', '.join(written)})", ", ".join(f"result.{port}" for port in spec.outputs)
        expected = outcome(lambda: getattr(ops, name)(**attrs)(**feeds))
        found = outcome(lambda: list(build(*parts).run(feeds).values()))
        assert (found is None) == (expected is None), parts
        if found:
            for pair in zip(found, expected if len(found) > 1 else [expected], strict=True):
                same_bits(*pair)

    for size in (0, 1, 5, 5, 12, 12):
        compare(size)
