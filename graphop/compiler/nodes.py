"""The nodes of a plan, in which subgraphs are inlined and every literal has its dtype."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from graphop._kernels import Kernel
from graphop.base.dtypes import FLOATS, Array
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
    dying: Sequence[Value] = field(default=(), kw_only=True)  # The values to free after it.

    @property
    def blocks(self) -> Sequence["Block"]:
        """The blocks inside it."""
        return ()

    def scalars(self) -> Iterator[Scalar]:
        """Everything that the runtime computes for this node."""
        return (condition.test for condition in self.conditions)

    def reads(self) -> list[Value]:
        """Its inputs, each time it takes one; the tensors that its scalars come from; and what its blocks read."""
        found = [value for value in self.inputs if value is not None]
        found += self.scalar_sources()
        if self.blocks:
            inner = set().union(*(block.own_values() for block in self.blocks))
            used = dict.fromkeys(value for block in self.blocks for value in block.reads())
            found += [value for value in used if value not in inner]
        return found

    def scalar_sources(self) -> set[Value]:
        return {source for scalar in self.scalars() if isinstance(scalar, Symbol) for source in scalar.sources}


@dataclass(eq=False, slots=True)
class Pack(Node):
    """Puts scalars together as a tensor."""

    elements: Sequence[Scalar] = ()

    def scalars(self) -> Iterator[Scalar]:
        return iter(self.elements)


@dataclass(eq=False, slots=True)
class SeedTest(Node):
    """Fails if an earlier test in the run has had its inputs: a sampler's seed, or its key and counter."""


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
    is_in_place: bool = False  # Whether the input that it can overwrite dies here.

    @property
    def has_fixed_sizes(self) -> bool:
        """Whether its outputs' sizes are known before it runs."""
        return not any(is_own_size(size, value) for value in self.outputs for size in value.shape or ())

    @property
    def makes_rows(self) -> bool:
        """Whether it makes a whole row from each element that it reads, as a gather from a table does."""
        return self.kernel.kind == "producer" and 0 < self.independent_axes < len(self.outputs[0].shape or ())

    @property
    def never_fails(self) -> bool:
        """Once its conditions hold."""
        return not self.spec.raises or (self.spec.traits.floats_never_fail and self.outputs[0].dtype in FLOATS)

    def slices(self, port: str, value: Value | None) -> bool:
        """Whether the input leads with the independent axes. Past the first, one with no more axes is shared by all."""
        sliced = self.spec.traits.sliced
        return port in sliced[:1] or (port in sliced and len((value and value.shape) or ()) > self.independent_axes)

    @property
    def overwritten(self) -> int | None:
        """The place of the input whose memory the kernel can write its result in."""
        return self.ports.index(self.kernel.overwrites) if self.kernel.overwrites else None

    def scalars(self) -> Iterator[Scalar]:
        yield from (condition.test for condition in self.conditions)
        yield from self.sizes


@dataclass(eq=False, slots=True, kw_only=True)
class PythonNode(OpNode):
    """A Python kernel, or a built-in whose ranks are known only at run time.

    `function` does its own checks, unless there is a `conform`. Then the program tests the conditions, and
    takes what `function` returns if that has these `sizes` and the outputs' dtypes. A size of -1 is open.
    """

    function: Callable[[list[Array | None]], Any]
    conform: Callable[[list[Array | None], Any], list[Array]] | None = None
    sizes: Sequence[Scalar] = ()

    def scalars(self) -> Iterator[Scalar]:
        yield from (condition.test for condition in self.conditions)
        yield from self.sizes


@dataclass(eq=False, slots=True, kw_only=True)
class Grouping(Node):
    """Among a loop's invariants. Its outputs are its inputs, until the loop sorts all their rows by the first one."""

    scatter: KernelNode


class PlannedCall(Protocol):
    def run(self, inputs: Sequence[Array | None]) -> Any: ...

    def conform(self, inputs: Sequence[Array | None], returned: Any) -> list[Array]:
        """Makes arrays of what `run` returned, or raises if it disagrees with the spec."""


@dataclass(eq=False, slots=True)
class Block:
    """Nodes in running order. `parameters` are set from outside, and `results` are read afterwards."""

    parameters: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    replaced: dict[Value, Value] = field(default_factory=dict)  # Each value that a pass dropped, and its twin.

    def own_values(self) -> set[Value]:
        """Its parameters and what its nodes make, as against what it reads from outside."""
        return {*self.parameters, *(value for node in self.nodes for value in node.outputs)}

    def reads(self) -> list[Value]:
        return [*(value for node in self.nodes for value in node.reads()), *self.results]


@dataclass(eq=False, slots=True, kw_only=True)
class Loop(Node):
    """Inputs: the carries' first values. Outputs: their last values, then the stacks.

    The body takes the index and the carries, and gives the next carries, the collected values, and `until` if any.
    """

    rounds: Scalar
    body: Block
    labels: list[str]  # The name of each output.
    invariants: Block = field(default_factory=Block)  # Runs once, before the first round, if there is one.
    is_region: bool = False  # Whether the whole loop can run as one.

    @property
    def blocks(self) -> Sequence[Block]:
        return self.invariants, self.body

    def scalars(self) -> Iterator[Scalar]:
        yield self.rounds
        yield from (condition.test for condition in self.conditions)
        yield from (size for stack in self.stacks for size in (stack.shape or ())[1:] if not is_own_size(size, stack))

    @property
    def stacks(self) -> Sequence[Value]:
        return self.outputs[len(self.inputs) :]


@dataclass(eq=False, slots=True, kw_only=True)
class Conditional(Node):
    """Runs the first of its branches if `test` holds, and otherwise the second. Its outputs are that one's results."""

    test: Scalar
    branches: tuple[Block, Block]

    @property
    def blocks(self) -> Sequence[Block]:
        return self.branches

    def scalars(self) -> Iterator[Scalar]:
        yield self.test


@dataclass(eq=False, slots=True, kw_only=True)
class Region(Node):
    """Nodes that run together, a tile of rows at a time. Its outputs are those of their values that others read."""

    members: Sequence[KernelNode]
    fallback: Sequence[Node]  # The same work in smaller parts, for sizes that do not suit the region.
    consumer: KernelNode | None = None  # The one reader of its outputs, if that can pull them tile by tile.
    boundary: str = ""  # What ended it, for the profile.


def is_own_size(size: Scalar, value: Value) -> bool:
    """Whether the size is read back from the tensor itself, and so is not known before it is made."""
    return isinstance(size, Symbol) and value in size.sources
