"""One form for a GraphDef's nodes and for its functions'."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphop.base import limits
from graphop.base.errors import Problem
from graphop.frontends.tensorflow.tensors import attr_value
from graphop.ir.model import Expression

unsupported = partial(Problem, "unsupported_model")

# Of the attrs that rules use themselves. A built-in op's spec checks its own.
_KINDS: dict[str, Any] = {
    **dict.fromkeys(["dtype", "element_dtype", "T", "Tout"], np.dtype),
    "_user_specified_name": str,
    "batch_dims": int,
    "fused_ops": list,
    "shape": list | None,
    "value": np.ndarray,
}


class Tensor(NamedTuple):
    """One of a node's outputs. Only functions name the port, and `position` then counts within it."""

    node: str
    position: int = 0
    port: str = ""

    @classmethod
    def parse(cls, text: str) -> "Tensor":
        node, *rest = text.split(":")
        position = rest.pop() if rest and rest[-1].isdecimal() and len(rest[-1]) < 10 else "0"
        return cls(node, int(position), ":".join(rest))


@dataclass(eq=False)
class Node:
    name: str
    op: str
    inputs: list[Tensor]
    controls: list[str] = field(default_factory=list)
    attrs: Mapping[str, Any] = field(default_factory=dict)  # AttrValue messages, which are decoded only if used.
    bodies: dict[str, "Body"] = field(default_factory=dict)  # The functions that it calls, by attr.
    constant: Expression | None = None  # A Const's value, which all the calls of its function share.

    def attr(self, name: str, *default: Any) -> Any:
        if name in self.attrs:
            value = attr_value(self.attrs[name])
            if not isinstance(value, _KINDS.get(name, object)):
                raise unsupported(f"{name}={value!r:.60} is not supported")
            return value
        if not default:
            raise Problem("bad_model", f"the attr {name} is missing")
        return default[0]


@dataclass(eq=False)
class Body:
    """A whole graph, a function, or a part of a loop. `nodes` may hold more than it needs."""

    nodes: dict[str, Node]
    parameters: list[str]
    results: list[Tensor]
    effects: list[str] = field(default_factory=list)  # Nodes that must run though no result needs them.

    def ordered(self) -> list[Node]:
        """The nodes that it needs, each after those that it reads."""
        order: list[Node] = []
        is_done = dict.fromkeys(self.parameters, True)
        stack = [(name, False) for name in reversed([*(each.node for each in self.results), *self.effects])]
        while stack:
            name, is_ready = stack.pop()
            if is_ready:
                is_done[name] = True
                order.append(self.nodes[name])
            elif name not in is_done:
                if name not in self.nodes:
                    raise Problem("unknown_name", f"the model has no node named {name!r}")
                node, is_done[name] = self.nodes[name], False
                needs = [*(each.node for each in node.inputs), *node.controls]
                stack += [(name, True), *((each, False) for each in reversed(needs))]
            elif not is_done[name]:
                raise Problem("cycle", f"the node {name!r} depends on itself")
        return order

    def source(self, tensor: Tensor) -> Tensor:
        """Looks through identities, in a body that is known to have no cycle."""
        while node := self.producer(tensor):
            if node.op not in ("Identity", "IdentityN") or tensor.position >= len(node.inputs):
                break
            tensor = node.inputs[tensor.position]
        return tensor

    def producer(self, tensor: Tensor) -> Node | None:
        return None if tensor.node in self.parameters else self.nodes[tensor.node]


def read_nodes(messages: Iterable[Any]) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for message in messages:
        if message.name in nodes:
            raise Problem("duplicate_name", f"the model has two nodes named {message.name!r}")
        if len(nodes) >= limits.GRAPH_NODES:
            raise limits.exceeded("the model", limits.GRAPH_NODES, "nodes")
        inputs = [Tensor.parse(text) for text in message.input if not text.startswith("^")]
        controls = [text[1:] for text in message.input if text.startswith("^")]
        if message.op == "Assert":
            del inputs[1:]  # The rest only word its message.
        nodes[message.name] = Node(message.name, message.op, inputs, controls, message.attr)
    return nodes


def read_function(function: Any) -> Body:
    signature = function.signature
    results = [Tensor.parse(function.ret.get(each.name, "")) for each in signature.output_arg]
    parameters = [each.name for each in signature.input_arg]
    return Body(read_nodes(function.node_def), parameters, results, sorted(function.control_ret.values()))
