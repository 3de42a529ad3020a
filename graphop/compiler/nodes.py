"""The nodes of a plan, in which subgraphs are inlined and every literal has its dtype."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphop._kernels import Kernel
from graphop.base.dtypes import Array
from graphop.base.errors import Location
from graphop.spec.evaluator import Condition
from graphop.spec.model import Spec
from graphop.spec.symbols import Scalar, Symbol, Value


class Origin(NamedTuple):
    """Where a node comes from: the user's node, as in "walk.drawn" (none for an op call), and its op."""

    op: str
    node: str = ""
    location: Location | None = None
    same_seed: bool = False

    def __str__(self) -> str:
        return f"node {self.node} ({self.op})" if self.node and self.op else self.op or f"node {self.node}"


@dataclass(eq=False, slots=True)
class Node:
    """On its own, only tests its conditions."""

    origin: Origin
    inputs: Sequence[Value | None] = ()
    outputs: Sequence[Value] = ()
    conditions: Sequence[Condition] = ()

    def scalars(self) -> Iterator[Scalar]:
        """Everything that the runtime computes for this node."""
        return (condition.test for condition in self.conditions)

    def reads(self) -> list[Value]:
        """Its inputs, each time it takes one, and then the tensors that its scalars come from."""
        inputs = [value for value in self.inputs if value is not None]
        sources = {source for scalar in self.scalars() if isinstance(scalar, Symbol) for source in scalar.sources}
        return inputs + list(sources) if sources else inputs


@dataclass(eq=False, slots=True)
class Pack(Node):
    """Puts scalars together as a tensor."""

    elements: Sequence[Scalar] = ()

    def scalars(self) -> Iterator[Scalar]:
        return iter(self.elements)


@dataclass(eq=False, slots=True, kw_only=True)
class OpNode(Node):
    spec: Spec | None = None
    attrs: dict[str, Any] = field(default_factory=dict)
    ports: Sequence[str] = ()  # The port of each input.


@dataclass(eq=False, slots=True, kw_only=True)
class KernelNode(OpNode):
    spec: Spec
    kernel: Kernel
    sizes: Sequence[Scalar]  # The outputs' shapes, in line, with 0 where the kernel sets the size.
    independent_axes: int  # As the spec's trait, for this call.
    names: dict[str, Any]  # What the spec's messages may mention.
    stream: Array | None = None

    @property
    def overwritten(self) -> int | None:
        """The place of the input whose memory the kernel can write its result in."""
        return self.ports.index(self.kernel.overwrites) if self.kernel.overwrites else None

    def scalars(self) -> Iterator[Scalar]:
        yield from (condition.test for condition in self.conditions)
        yield from self.sizes


@dataclass(eq=False, slots=True, kw_only=True)
class PythonNode(OpNode):
    """A Python kernel, or a built-in whose ranks are known only at run time. `function` does its own checks."""

    function: Callable[[list[Array | None]], list[Array]]


@dataclass(eq=False, slots=True)
class Block:
    """Nodes in running order. `parameters` are set from outside, and `results` are read afterwards."""

    parameters: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)

    def own_values(self) -> set[Value]:
        """Its parameters and what its nodes make, as against what it reads from outside."""
        return {*self.parameters, *(value for node in self.nodes for value in node.outputs)}


@dataclass(eq=False, slots=True, kw_only=True)
class Loop(Node):
    """Inputs: the carries' first values. Outputs: their last values, then the stacks.

    The body takes the index and the carries, and gives the next carries, the collected values, and `until` if any.
    """

    rounds: Scalar
    body: Block
    labels: list[str]  # The name of each output.

    def scalars(self) -> Iterator[Scalar]:
        yield self.rounds
        yield from (condition.test for condition in self.conditions)
        yield from (size for stack in self.stacks for size in (stack.shape or ())[1:] if not is_own_size(size, stack))

    @property
    def stacks(self) -> Sequence[Value]:
        return self.outputs[len(self.inputs) :]

    def reads(self) -> list[Value]:
        inner = self.body.own_values()
        used = [*(value for node in self.body.nodes for value in node.reads()), *self.body.results]
        return Node.reads(self) + [value for value in dict.fromkeys(used) if value not in inner]


def is_own_size(size: Scalar, value: Value) -> bool:
    """Whether the size is read back from the tensor itself, and so is not known before it is made."""
    return isinstance(size, Symbol) and value in size.sources
