"""Another thread may change any input during a call. The values are then unspecified, but nothing else is."""

import sys
import threading
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
from graph_text import build
from hypothesis import settings
from oracles import ORACLES, same_bits

import graphop
from graphop.runtime.profiles import Watcher
from graphop.tools.conformance.spoiling import edge_values


@contextmanager
def scribbling(rng, arrays):
    """Keeps putting an extreme value in a stretch of one of the arrays, and taking it out again."""
    is_over = threading.Event()
    targets = [(array.reshape(-1), array.flatten(), edge_values(array.dtype)) for array in arrays if array.size]

    def scribble():
        while targets and not is_over.is_set():
            flat, original, edges = targets[rng.integers(len(targets))]
            stretch = slice(rng.integers(len(flat)), None, rng.choice([1, 97, len(flat)]))
            edge = rng.choice(edges)
            for _ in range(10):
                flat[stretch] = edge
                flat[stretch] = original[stretch]

    thread, interval = threading.Thread(target=scribble), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("name", sorted(ORACLES))
def test_inputs_changed_during_a_call_do_no_harm(name, libraries, small_allocations):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for _ in range(settings().max_examples // 20):
        inputs, attrs = ORACLES[name].call(rng, 70_000)  # Enough for the call to release the GIL.
        arrays = [each for x in inputs for each in (x if isinstance(x, list) else [x]) if isinstance(each, np.ndarray)]
        calls = [library.op_class(name) for library in libraries]
        with scribbling(rng, arrays):
            for op_class in calls * 3:
                try:
                    results = op_class(**attrs)(*inputs)
                except graphop.InputError as error:
                    assert name in str(error) or error.code == "input_changed"
                else:
                    assert type(results[0] if isinstance(results, tuple | list) else results) is np.ndarray


@pytest.mark.parametrize(
    ("call", "setting"),
    [
        ("Sum(x, setting)", 0),
        ("ArgMax(x, setting)", 0),
        ("GatherV2(x, [299], setting)", 0),
        ("ConcatV2([x, x], setting)", 0),
        ("Max(x, Reshape(setting, []))", [0]),
        ("Transpose(x, setting)", [0, 1]),
        ("Slice(x, setting, [300, 200])", [0, 0]),
    ],
)
def test_an_axis_cannot_change_between_its_check_and_its_use(call, setting):
    x, setting = np.arange(60_000, dtype=np.float32).reshape(300, 200), np.array(setting, np.int32)
    graph = build("x: float32[_, _]\nsetting: int32[...]", f"y: {call}")
    expected = graph(x, setting)["y"]

    class Meddler(Watcher):
        """Ticks just where another thread would get the GIL."""

        def tick(self, done, total):
            setting[...] = 1

    same_bits(graph.run({"x": x, "setting": setting}, watcher=Meddler())["y"], expected)
    assert setting.all()
