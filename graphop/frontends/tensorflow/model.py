"""Finds what a source computes: its nodes, inputs and outputs, and the functions that they call."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphop.base import limits
from graphop.base.dtypes import Array
from graphop.base.errors import Problem, suggest
from graphop.frontends.tensorflow.frames import raise_loops
from graphop.frontends.tensorflow.nodes import Body, Node, Tensor, read_function, read_nodes, unsupported
from graphop.frontends.tensorflow.reading import as_graph_def, read_graph

PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
_FUNCTION_ATTRS = {
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], ("f",)),
    **dict.fromkeys(["If", "StatelessIf"], ("then_branch", "else_branch")),
    **dict.fromkeys(["While", "StatelessWhile"], ("cond", "body")),
}


@dataclass
class Model:
    name: str
    nodes: dict[str, Node]
    functions: dict[str, Any]
    outputs: list[tuple[str, Tensor]] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)  # By node, if the source lists them.
    captured: dict[str, Array] = field(default_factory=dict)
    effects: list[str] = field(default_factory=list)

    def main(self) -> Body:
        """Its parameters are the captured values, and then the placeholders."""
        results = [tensor for _, tensor in self.outputs]
        body = Body(self.nodes, [*self.captured, *self.inputs], results, self.effects)
        needed = {node.name for node in body.ordered() if node.op in PLACEHOLDERS}
        body.parameters += [name for name in self.nodes if name in needed]
        return body

    def link(self, main: Body) -> list[Node]:
        """Gives each call its functions. Returns every node that can run, once."""
        functions: dict[str, Body] = {}
        found: list[Node] = []
        sizes: dict[Body, int | None] = {}  # With calls expanded. None while it is being visited.

        def function(name: Any) -> Body:
            if not isinstance(name, str) or name not in self.functions:
                raise Problem("unknown_function", f"the model has no function named {name!r}")
            if name not in functions:
                functions[name] = read_function(self.functions[name])
                raise_loops(functions[name].nodes)
            return functions[name]

        def visit(body: Body, depth: int) -> None:
            check_depth(depth)
            sizes[body], size = None, 0
            for node in body.ordered():
                found.append(node)
                if node.op in self.functions:
                    node.bodies, node.op = {"f": function(node.op)}, "PartitionedCall"
                elif not node.bodies:
                    node.bodies = {key: function(node.attr(key)) for key in _FUNCTION_ATTRS.get(node.op, ())}
                size += 1
                for key, inner in node.bodies.items():
                    if inner not in sizes:
                        visit(inner, depth + 1)
                    if (inner_size := sizes[inner]) is None:
                        raise Problem("cycle", f"the node {node.name!r} is a recursive call", "write it as a loop")
                    size += inner_size * (2 if key == "cond" else 1)  # A loop's test is recorded twice.
                if max(size, len(found)) > limits.GRAPH_NODES:
                    raise limits.exceeded("the model, with its calls expanded,", limits.GRAPH_NODES, "nodes")
            sizes[body] = size

        visit(main, 0)
        return found


def check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise limits.exceeded("the nesting of the model's calls and loops", limits.NESTING, "levels")


def read_model(source: Any, outputs: Sequence[str] | None) -> Model:
    if isinstance(source, str | os.PathLike):
        model = _from_graph_def(Path(source).stem, read_graph(Path(source)))
    elif hasattr(source, "structured_outputs") and hasattr(source, "captured_inputs"):
        model = _from_function(source)
    elif type(source).__name__ == "GraphDef":
        model = _from_graph_def("model", as_graph_def(source))
    else:
        is_traceable = hasattr(source, "get_concrete_function")
        fix = "call its get_concrete_function" if is_traceable else "pass a concrete function, a GraphDef or a path"
        raise Problem("bad_model", f"a {type(source).__name__} is not a model", fix)
    if outputs is None and not model.outputs:
        outputs = _unread(model.nodes)
    if outputs is not None:
        model.outputs = [(text.removesuffix(":0"), Tensor.parse(text)) for text in outputs]
    for _, tensor in model.outputs:
        if tensor.node not in model.nodes:
            fix = suggest(tensor.node, model.nodes)
            raise Problem("unknown_output", f"the model has no node named {tensor.node!r}", fix)
    raise_loops(model.nodes)
    if not model.outputs:
        Body(model.nodes, [], [], list(model.nodes)).ordered()  # A cycle is the likely cause.
        raise Problem("bad_model", "the model has no outputs", "name them with `outputs`")
    return model


def _from_graph_def(name: str, graph: Any) -> Model:
    return Model(name, read_nodes(graph.node), {each.signature.name: each for each in graph.library.function})


def _unread(nodes: dict[str, Node]) -> list[str]:
    """The results that nothing reads. Freezing leaves strays, so if any has a tf.function result's name, only those."""
    read = {each.node for node in nodes.values() for each in node.inputs}
    read |= {name for node in nodes.values() if node.op != "NoOp" for name in node.controls}
    switches = {node.name for node in nodes.values() if node.op == "Switch"}
    unread = [
        node.name
        for node in nodes.values()
        if node.name not in read
        and node.op not in ("NoOp", "Assert", "Const", "Switch", *PLACEHOLDERS)
        and not any(each.node in switches for each in node.inputs if node.op == "Identity")
    ]
    return sorted((name for name in unread if re.fullmatch(r"Identity(_\d+)?", name)), key=len) or unread


def _from_function(function: Any) -> Model:
    model = _from_graph_def(function.graph.name, as_graph_def(function.graph.as_graph_def()))
    count = len(function.inputs) - len(function.captured_inputs)
    for tensor in function.inputs[:count]:
        node = model.nodes[tensor.op.name]
        model.inputs[node.name] = node.attr("_user_specified_name", node.name)
    variables = {id(each.handle): each for each in function.variables}
    for tensor, value in zip(function.inputs[count:], function.captured_inputs, strict=True):
        if value.dtype.name in ("resource", "variant", "string") and id(value) not in variables:
            raise unsupported(f"the function captures {tensor.op.name!r}, which is neither numbers nor a variable")
        model.captured[tensor.op.name] = np.asarray(variables.get(id(value), value).numpy())
    names = list(_result_names(function.structured_outputs, ""))
    if len(names) != len(function.outputs):  # A sparse or ragged result is several tensors.
        names = [f"result_{position}" for position in range(len(function.outputs))]
    model.outputs = [(name, Tensor.parse(each.name)) for name, each in zip(names, function.outputs, strict=True)]
    model.effects = [each.name for each in function.graph.control_outputs]
    return model


def _result_names(results: Any, name: str) -> Iterator[str]:
    """In the order in which TensorFlow flattens them."""
    prefix = f"{name}_" if name else ""
    if isinstance(results, Mapping):
        for key in sorted(results):
            yield from _result_names(results[key], f"{prefix}{key}")
    elif isinstance(results, list | tuple):
        for position, each in enumerate(results):
            label = (
                results._fields[position] if hasattr(results, "_fields") else f"{'' if name else 'result_'}{position}"
            )
            yield from _result_names(each, prefix + label)
    elif results is not None:
        yield name or "result"
