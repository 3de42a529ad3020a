"""Importing TensorFlow and tfjs graphs."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

from graphop.api.graph import Graph, new_recorder
from graphop.api.library import default_library
from graphop.base.errors import GraphError, Location, Problem
from graphop.base.forks import import_module
from graphop.compiler.environment import compiling


def from_tensorflow(source: Any, outputs: Iterable[str] | None = None) -> Graph:
    """Takes a concrete function, a GraphDef, or the path of a frozen graph or of a tfjs `model.json`.

    `outputs` names nodes, or tensors as in "top:1". By default they are a function's results, or the nodes that
    nothing reads. The graph's `spec.doc` lists the nodes whose results can differ from TensorFlow's.
    """
    location = Location(os.fspath(source) if isinstance(source, str | os.PathLike) else "<tensorflow>")
    names = None if outputs is None else [outputs] if isinstance(outputs, str) else list(map(str, outputs))
    library = default_library()
    try:
        model = import_module("graphop.frontends.tensorflow.model").read_model(source, names)
        with compiling():
            name = import_module("graphop.ir.recorder").valid_name(model.name)
            recorder = new_recorder(name, location, library)
            translator = import_module("graphop.frontends.tensorflow.translator").Translator(recorder)
            graph = Graph(translator.translate(model), library, warns_of_same_seed=True)
    except Problem as problem:
        raise GraphError([problem.diagnostic(location)]) from None
    for warning in (*translator.warnings, *graph.warnings):
        warnings.warn(str(warning), stacklevel=2)
    return graph
