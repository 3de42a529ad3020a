"""Fast sampling and scatter graphs on CPUs, with TensorFlow's exact numbers."""

from graphop import ops
from graphop.api.generator import Generator
from graphop.api.graph import Graph, load, loads
from graphop.api.library import Library
from graphop.api.op import Op
from graphop.api.tensorflow import from_tensorflow
from graphop.base.errors import Diagnostic, GraphError, GraphopError, InputError, SpecError
from graphop.runtime.compiled_kernels import get_include
from graphop.runtime.settings import get_num_threads, set_num_threads, simd_level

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
    "from_tensorflow",
    "get_include",
    "get_num_threads",
    "load",
    "loads",
    "ops",
    "set_num_threads",
    "simd_level",
]
