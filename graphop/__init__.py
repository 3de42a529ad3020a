"""Fast sampling and scatter graphs on CPUs, with TensorFlow's exact numbers."""

from graphop import ops
from graphop.errors import Diagnostic, GraphError, GraphopError, InputError, SpecError
from graphop.graph.graph import Graph, load, loads
from graphop.library import Library
from graphop.op import Op
from graphop.settings import get_num_threads, set_num_threads, simd_level

__all__ = [
    "Diagnostic",
    "Graph",
    "GraphError",
    "GraphopError",
    "InputError",
    "Library",
    "Op",
    "SpecError",
    "get_num_threads",
    "load",
    "loads",
    "ops",
    "set_num_threads",
    "simd_level",
]
