"""Turns an idiom into a call without arguments, on the library's own arrays, that returns a finished result."""

import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from benchmarks.case import Graph, LazyModule, Op, Work, graphop, jax, tf, torch

onnx, onnxruntime, mkl_random = map(LazyModule, ["onnx", "onnxruntime", "mkl_random"])

Call = Callable[[], Any]


class Parts(list[np.ndarray]):
    """One result, which its library is spared from joining."""


class EachCore:
    """A generator and a thread for each core."""

    def __init__(self, seeded: Callable[[int], Any]) -> None:
        self.generators = [seeded(core) for core in range(len(os.sched_getaffinity(0)))]
        self.pool = ThreadPoolExecutor(len(self.generators))

    def share(self, draw: Callable[[Any, slice], np.ndarray], count: int) -> Parts:
        """Calls `draw(generator, part)` for each core's part of `range(count)`."""
        cores = len(self.generators)
        first, *parts = (slice(count * core // cores, count * (core + 1) // cores) for core in range(cores))
        others = self.pool.map(draw, self.generators[1:], parts)
        return Parts([draw(self.generators[0], first), *others])


@cache
def numpy_cores() -> EachCore:
    return EachCore(np.random.default_rng)


@cache
def mkl_cores() -> EachCore:
    return EachCore(lambda core: mkl_random.MKLRandomState(core, brng="SFMT19937"))


def arguments(idiom: Callable[..., Any], work: Work, convert: Callable[[Any], Any], **extra: Any) -> list[Any]:
    given = {"rng": np.random.default_rng(1), **extra, **work.inputs}
    values = [given[name] for name in inspect.signature(idiom).parameters]
    return [convert(value) if isinstance(value, np.ndarray | np.generic) else value for value in values]


def bind_numpy(idiom: Callable[..., Any], work: Work) -> Call:
    return partial(idiom, *arguments(idiom, work, np.asarray, cores=numpy_cores()))


def bind_compiled(idiom: Callable[..., Any], work: Work) -> Call:
    """The first call compiles or imports, which is not timed."""
    call = bind_numpy(idiom, work)
    call()
    return call


def bind_mkl(idiom: Callable[..., Any], work: Work) -> Call:
    return partial(idiom, *arguments(idiom, work, np.asarray, cores=mkl_cores(), rng=mkl_cores().generators[0]))


def bind_graphop(idiom: Op | Graph | Callable[..., Any], work: Work) -> Call:
    if isinstance(idiom, Op):
        return partial(getattr(graphop.ops, idiom.name)(**idiom.attrs), *idiom.inputs)
    if isinstance(idiom, Graph):
        load = graphop.load if isinstance(idiom.source, Path) else graphop.loads
        return partial(load(idiom.source).run, idiom.feeds)
    return bind_numpy(idiom, work)


def to_torch(array: np.ndarray) -> Any:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.tensor(array.astype(np.float32)).bfloat16()
    return torch.tensor(array)


def bind_torch(idiom: Callable[..., Any], work: Work) -> Call:
    torch.set_grad_enabled(False)
    return partial(idiom, *arguments(idiom, work, to_torch))


def bind_jax(idiom: Callable[..., Any], work: Work) -> Call:
    # With 64-bit types on, JAX's defaults are 64-bit too, which would slow it where the job does not need them.
    used = [work.inputs.get(name) for name in inspect.signature(idiom).parameters]
    wide = any(isinstance(value, np.ndarray | np.generic) and value.itemsize >= 8 for value in used)
    jax.config.update("jax_enable_x64", work.x64 or wide)
    values = arguments(idiom, work, jax.device_put, key=jax.random.key(1))
    compiled = jax.jit(idiom).lower(*values).compile()
    if isinstance(compiled.out_info, tuple | list):
        return lambda: compiled(*values)[0].block_until_ready()
    return lambda: compiled(*values).block_until_ready()


def bind_tensorflow(idiom: Callable[..., Any], work: Work) -> Call:
    # A single op is quickest eagerly.
    function = tf.function(idiom, autograph=False) if isinstance(work.graphop, Graph) else idiom
    return partial(function, *arguments(idiom, work, tf.constant))


def bind_onnxruntime(text: str, work: Work) -> Call:
    nodes = [onnx.parser.parse_node(line) for line in text.strip().splitlines()]
    used = {name: work.inputs[name] for node in nodes for name in node.input if name in work.inputs}
    feeds = {name: value for name, value in used.items() if isinstance(value, np.ndarray)}
    graph = onnx.helper.make_graph(
        nodes,
        "benchmark",
        [
            onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
            for name, value in feeds.items()
        ],
        [onnx.helper.make_empty_tensor_value_info(name) for name in nodes[-1].output],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in used.items() if name not in feeds],
    )
    model = onnx.helper.make_model_gen_version(graph, opset_imports=[onnx.helper.make_opsetid("", 21)])
    return partial(onnxruntime.InferenceSession(model.SerializeToString()).run, None, feeds)


BINDERS: dict[str, Callable[[Any, Work], Call]] = {
    "graphop": bind_graphop,
    "numpy": bind_numpy,
    "torch": bind_torch,
    "jax": bind_jax,
    "tensorflow": bind_tensorflow,
    "onnxruntime": bind_onnxruntime,
    "mkl": bind_mkl,
    "numba": bind_compiled,
    "scipy": bind_numpy,
    "sklearn": bind_compiled,
    "fast_histogram": bind_numpy,
}


def outputs(result: Any) -> list[np.ndarray]:
    """Any library's result as NumPy arrays."""
    if isinstance(result, Parts):
        return [np.concatenate(result)]
    if isinstance(result, dict | tuple | list):
        return [array for item in (result.values() if isinstance(result, dict) else result) for array in outputs(item)]
    if str(getattr(result, "dtype", "")) == "torch.bfloat16":
        return [result.float().numpy()]
    return [np.asarray(result)]
