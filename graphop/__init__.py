"""Fast sampling and scatter graphs on CPUs, with TensorFlow's exact numbers."""

import typing as _typing

from graphop import ops
from graphop.api.generator import Generator
from graphop.api.graph import Graph, load, loads
from graphop.api.library import Library
from graphop.api.op import Op
from graphop.api.tensorflow import from_tensorflow
from graphop.base.errors import Diagnostic, GraphError, GraphopError, InputError, SpecError
from graphop.base.forks import import_module as _import_module
from graphop.runtime.compiled_kernels import get_include
from graphop.runtime.settings import get_num_threads, set_num_threads, simd_level

if _typing.TYPE_CHECKING:
    from graphop import testing as testing
    from graphop.api.function import cond, function, repeat
else:

    def __getattr__(name):
        if name == "testing":
            return _import_module("graphop.testing")
        if name not in ("cond", "function", "repeat"):
            raise AttributeError(f"module 'graphop' has no attribute {name!r}")
        return getattr(_import_module("graphop.api.function"), name)


__all__ = [
    "Diagnostic",
    "Generator",
    "Graph",
    "GraphError",
    "GraphopError",
    "InputError",
    "Library",
    "Op",
    "SpecError",
    "cond",
    "from_tensorflow",
    "function",
    "get_include",
    "get_num_threads",
    "load",
    "loads",
    "ops",
    "repeat",
    "set_num_threads",
    "simd_level",
]
